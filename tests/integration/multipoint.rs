//! Multipoint analysis against a sum over every inheritance vector, and against algebra.

use crate::support::{Dice, Member, Notebook, check, family_code, random_family};

const FREQUENCIES: [f64; 3] = [0.5, 0.3, 0.2];
const POSITIONS: [f64; 3] = [0.0, 7.0, 19.0];
const PENETRANCE: [f64; 3] = [0.05, 0.5, 0.9];

/// Each person's two founder genes under a vector, which has two bits for each child. A man on the X has his mother's
/// twice.
fn descend(people: &[Member], x_linked: bool, mut vector: usize) -> Vec<[usize; 2]> {
    let (mut genes, mut founders) = (Vec::<[usize; 2]>::new(), 0);
    for person in people {
        let own = match person.parents {
            Some([father, mother]) => ([genes[father][vector & 1], genes[mother][vector >> 1 & 1]], vector >>= 2).0,
            None => ([founders, founders + 1], founders += 2).0,
        };
        genes.push(if x_linked && person.male { [own[1]; 2] } else { own });
    }
    genes
}

/// The sum over all founder alleles of their probability times each person's evidence.
fn chance(genes: &[[usize; 2]], frequencies: &[f64], evidence: &dyn Fn(usize, [usize; 2]) -> f64) -> f64 {
    let (count, kinds) = (genes.iter().flatten().max().unwrap() + 1, frequencies.len());
    let term = |code: usize| {
        let allele = |gene: usize| code / kinds.pow(gene as u32) % kinds;
        let seen: f64 = genes.iter().enumerate().map(|(person, own)| evidence(person, own.map(allele))).product();
        seen * (0..count).map(|gene| frequencies[allele(gene)]).product::<f64>()
    };
    (0..kinds.pow(count as u32)).map(term).sum()
}

/// The sum over all paths of vectors, by the whole transition matrix. Each locus has a position and a chance by vector.
fn total(mut loci: Vec<(f64, Vec<f64>)>) -> f64 {
    loci.sort_by(|a, b| a.0.total_cmp(&b.0));
    let size = loci[0].1.len();
    let mut forward: Vec<f64> = loci[0].1.iter().map(|chance| chance / size as f64).collect();
    for pair in loci.windows(2) {
        let theta = 0.5 * (1.0 - (-0.02 * (pair[1].0 - pair[0].0)).exp());
        let step = |flips: u32| theta.powi(flips as i32) * (1.0 - theta).powi((size.ilog2() - flips) as i32);
        let arriving = |to: usize| (0..size).map(|from| forward[from] * step((from ^ to).count_ones())).sum::<f64>();
        forward = (0..size).map(|to| arriving(to) * pair[1].1[to]).collect();
    }
    forward.iter().sum()
}

#[test]
fn lods_agree_with_a_sum_over_all_inheritance_vectors() {
    let (mut dice, mut tried) = (Dice(51), 0);
    while tried < 24 {
        let people = random_family(&mut dice, 6, 0.5);
        let children = people.iter().filter(|person| person.parents.is_some()).count();
        if people.len() - children > 3 || children > 4 {
            continue;
        }
        tried += 1;
        let (x_linked, rate) = (tried % 3 == 0, if tried % 4 == 0 { 0.03 } else { 0.0 });
        let vectors: Vec<_> = (0..1 << (2 * children)).map(|vector| descend(&people, x_linked, vector)).collect();
        let (mut markers, mut columns) = (Vec::new(), String::new());
        for (marker, position) in POSITIONS.into_iter().enumerate() {
            let alleles: Vec<usize> = (0..6).map(|_| dice.below(3)).collect();
            let truth = &vectors[dice.below(vectors.len())];
            let calls: Vec<_> =
                truth.iter().map(|own| (dice.uniform() < 0.65).then(|| own.map(|gene| alleles[gene]))).collect();
            let evidence = |person: usize, [a, b]: [usize; 2]| {
                let Some([x, y]) = calls[person] else { return 1.0 };
                let other =
                    if x_linked && people[person].male { 1.0 } else { FREQUENCIES[y] * if x == y { 1.0 } else { 2.0 } };
                (1.0 - rate) * f64::from([a, b] == [x, y] || [a, b] == [y, x]) + rate * FREQUENCIES[x] * other
            };
            markers.push((position, vectors.iter().map(|genes| chance(genes, &FREQUENCIES, &evidence)).collect()));
            let texts: Vec<String> = calls
                .iter()
                .map(|call| call.map_or("NA".into(), |[a, b]| format!("\"{}/{}\"", a + 1, b + 1)))
                .collect();
            columns += &format!("m{marker}: [{}], ", texts.join(", "));
        }
        let affected: Vec<bool> = (0..people.len()).map(|person| person == 2 || dice.below(2) == 0).collect();
        let risk = |person: usize, [a, b]: [usize; 2]| {
            if affected[person] { PENETRANCE[a + b] } else { 1.0 - PENETRANCE[a + b] }
        };
        let disease: Vec<f64> = vectors.iter().map(|genes| chance(genes, &[0.9, 0.1], &risk)).collect();
        let (alone, places) = (total(markers.clone()), [-6.0, 0.0, 3.0, 7.0, 25.0]);
        let lod = |place: f64| {
            (total([markers.clone(), vec![(place, disease.clone())]].concat())
                / alone
                / total(vec![(0.0, disease.clone())]))
            .log10()
        };
        let notebook = Notebook::with(&format!(
            "let places = #{{ marker: [\"m0\", \"m1\", \"m2\"], chromosome: {}, position: {POSITIONS:?} }};
             let data = study({}, places, #{{ frequencies: {FREQUENCIES:?} }});
             let disease = disease_model(#{{ frequency: 0.1, penetrance: {PENETRANCE:?} }});
             let scan = multipoint(data, disease, #{{ positions: {places:?}, error_rate: {rate} }});
             let one = subset(data, #{{ markers: \"m0\" }});",
            if x_linked { 23 } else { 1 },
            family_code(&people, &format!("{columns} affected: {affected:?}")),
        ));
        notebook.close("scan.table.lod", &places.map(lod), 1e-10);
        notebook.close("scan.marker_loglik", &[alone.ln()], 1e-10);
        let two_point =
            notebook.numbers("two_point(one, disease, #{ theta: (1 - exp(-0.02 * [0, 12])) / 2 }).table.lod");
        notebook.close("multipoint(one, disease, #{ positions: [0, 12] }).table.lod", &two_point, 1e-10);
    }
}

/// A father whose phase is known from his parents, and ten children, two of whom are recombinant.
const BACKCROSS: &str = r#"
    let people = #{ id: 1..=14, father: concat([0, 0, 1, 0], rep(3, 10)), mother: concat([0, 0, 2, 0], rep(4, 10)), sex: concat(["M", "F", "M", "F"], rep("M", 10)) };
    let a = concat(["1/1", "2/2", "1/2", "2/2"], rep(["1/2", "2/2"], [5, 5]));
    let b = concat(["1/1", "2/2", "1/2", "2/2"], rep(["2/2", "1/2", "2/2", "1/2"], [1, 4, 4, 1]));
    fn cross(columns, position) {
        study(pedigree(people + columns), #{ marker: keys(columns), chromosome: 1, position: position }, #{ frequencies: [0.5, 0.5] })
    }
    let data = cross(#{ a: a, b: b }, [0, 10]);
"#;

#[test]
fn crossovers_are_counted_mapped_and_placed() {
    let (notebook, theta) = (Notebook::with(BACKCROSS), 0.5 * (1.0 - (-0.2f64).exp()));
    notebook.run("let gap = recombinations(data)[0]; let phased = haplotypes(data).table;");
    // The homozygous parents' meioses say nothing, so each has the map's own chance.
    notebook.close("gap.expected - gap.predicted", &[2.0 - 10.0 * theta], 1e-6);
    notebook.close("estimate_map(data, #{ tol: 1e-8 }).map.position", &[0.0, -50.0 * 0.6f64.ln()], 1e-4);
    notebook.check(r#"phased[phased.crossover].id ==> ["5", "14"]"#);
}

#[test]
fn a_close_double_crossover_is_doubted_and_an_impossible_one_is_named() {
    let notebook = Notebook::with(BACKCROSS);
    notebook.run("let doubted = unlikely_genotypes(cross(#{ a: a, b: b, c: a }, [0, 1, 2]), #{ threshold: 0.3 });");
    notebook.check(r#"doubted.id ==> ["5", "14"]"#);
    let error = notebook.attempt("information_content(cross(#{ a: a, b: b }, 0))").unwrap_err();
    assert!(
        error.contains("family 1: markers a and b") && error.contains("`5`") && error.contains("error_rate"),
        "{error}"
    );
    notebook.run("b[0] = \"2/2\";");
    let error = notebook.attempt("information_content(cross(#{ a: a, b: b }, [0, 5]))").unwrap_err();
    assert!(error.contains("marker b") && error.contains("blank_errors"), "{error}");
}

#[test]
fn a_large_family_is_refused_by_name() {
    let family = r#"annotate(nuclear(16), #{ m: "1/2" })"#;
    let code = format!(r#"information_content(study({family}, #{{ marker: "m", chromosome: 1, position: 0 }}))"#);
    let error = Notebook::new().attempt(&code).unwrap_err();
    assert!(error.contains("family 1") && error.contains("30 bits") && error.contains("two_point"), "{error}");
}

#[test]
fn dropped_genes_share_as_the_locus_demands() {
    // Sibs with a rare recessive disease share both genes at it, one parent's with chance psi nearby, and half elsewhere.
    let notebook = Notebook::with(
        r#"set_seed(3);
        let pairs = pedigrees(replicate(1500, || annotate(nuclear(2), #{ affected: [false, false, true, true] })));
        let design = study(pairs, #{ marker: ["a", "b", "c"], chromosome: [1, 1, 2], position: [0, 20, 0] }, #{ frequencies: rep(0.005, 200) });
        let disease = disease_model(#{ frequency: 1e-4, penetrance: [0, 0, 1] });
        let data = gene_drop(design, disease, #{ chromosome: 1, position: 0 });
        let shared = ibd(data);
        let sibs = shared[shared.id1 == "3"];"#,
    );
    let psi = 0.5 * (1.0 + (-0.8f64).exp());
    notebook.close("map(0..3, |place| mean(sibs.p2[3 * seq(0, 1499) + place]))", &[1.0, psi * psi, 0.25], 0.04);
    check(
        r#"thin_markers(study(annotate(nuclear(1), #{ a: "1/2", b: "1/2", c: "1/2" }), #{ marker: ["a", "b", "c"], chromosome: 1, position: [0, 0.1, 2] }), 1).map.marker ==> ["a", "c"]"#,
    );
}
