//! Peeling against a sum over every assignment of genotypes.

use crate::support::{Dice, Member, Notebook, family_code, random_family};

/// Calls `visit` with each person's (paternal, maternal) alleles and their probability. A man on the X has his maternal
/// allele twice. `passes` is the chance that a parent with these alleles passes on the first.
pub fn enumerate(
    people: &[Member],
    x_linked: bool,
    frequencies: &[f64],
    passes: &dyn Fn([usize; 2], usize) -> f64,
    visit: &mut dyn FnMut(&[[usize; 2]], f64),
) {
    let mut pending = vec![(Vec::<[usize; 2]>::new(), 1.0)];
    while let Some((genes, chance)) = pending.pop() {
        let Some(person) = people.get(genes.len()) else {
            visit(&genes, chance);
            continue;
        };
        let gets = |side: usize, allele: usize| {
            person.parents.map_or(frequencies[allele], |parents| passes(genes[parents[side]], allele))
        };
        for (a, b) in (0..frequencies.len()).flat_map(|a| (0..frequencies.len()).map(move |b| (a, b))) {
            let step = gets(1, b) * if x_linked && person.male { f64::from(a == b) } else { gets(0, a) };
            if step > 0.0 {
                pending.push(([&genes[..], &[[a, b]]].concat(), chance * step));
            }
        }
    }
}

pub fn mendel(genes: [usize; 2], allele: usize) -> f64 {
    genes.iter().filter(|&&own| own == allele).count() as f64 / 2.0
}

/// Genes that obey Mendel's laws.
pub fn drop_genes(dice: &mut Dice, people: &[Member], x_linked: bool, alleles: usize) -> Vec<[usize; 2]> {
    let mut genes: Vec<[usize; 2]> = Vec::new();
    for person in people {
        let [a, b] = [0, 1]
            .map(|side| person.parents.map_or(dice.below(alleles), |parents| genes[parents[side]][dice.below(2)]));
        genes.push([if x_linked && person.male { b } else { a }, b]);
    }
    genes
}

pub fn column<T>(values: &[Option<T>], text: impl Fn(&T) -> String) -> String {
    format!(
        "[{}]",
        values.iter().map(|value| value.as_ref().map_or("NA".to_owned(), &text)).collect::<Vec<_>>().join(", ")
    )
}

#[test]
fn marker_likelihoods_and_errors_agree_with_enumeration() {
    let (mut dice, frequencies) = (Dice(13), [0.5, 0.3, 0.2]);
    for round in 0..150 {
        let (people, x_linked) = (random_family(&mut dice, 6, 0.5), round % 3 == 0);
        let mut genes = drop_genes(&mut dice, &people, x_linked, 3);
        if round % 2 == 0 {
            genes[dice.below(people.len())] = [dice.below(3); 2];
        }
        // Some are untyped, and some women have only one allele read.
        let calls: Vec<Option<(usize, Option<usize>)>> = genes
            .iter()
            .zip(&people)
            .map(|(genes, person)| {
                (dice.below(3) > 0).then(|| (genes[0], (person.male || dice.below(5) > 0).then_some(genes[1])))
            })
            .collect();
        let likelihood = |calls: &[Option<(usize, Option<usize>)>]| {
            let fits = |(genes, call): (&[usize; 2], &Option<(usize, Option<usize>)>)| {
                call.is_none_or(|(a, b)| b.map_or(genes.contains(&a), |b| *genes == [a, b] || *genes == [b, a]))
            };
            let mut total = 0.0;
            enumerate(&people, x_linked, &frequencies, &mendel, &mut |genes, chance| {
                total += chance * f64::from(genes.iter().zip(calls).all(fits))
            });
            total
        };
        let genotypes =
            column(&calls, |(a, b)| format!("\"{}/{}\"", a + 1, b.map_or("?".to_owned(), |b| (b + 1).to_string())));
        let chromosome = if x_linked { "\"X\"" } else { "1" };
        let notebook = Notebook::with(&format!(
            "let s = study({}, #{{ marker: \"m\", chromosome: {chromosome}, position: 0 }}, #{{ frequencies: {frequencies:?} }});",
            family_code(&people, &format!("m: {genotypes}"))
        ));
        let blamed = notebook.numbers("let e = mendel_errors(s); to_float(e.id[e.error == 1]) - 1");
        if likelihood(&calls) > 0.0 {
            assert!(blamed.is_empty());
            notebook.close("marker_loglik(s).loglik", &[likelihood(&calls).ln()], 1e-11);
            continue;
        }
        let only = |spared: Option<f64>| {
            (0..calls.len())
                .map(|i| calls[i].filter(|_| blamed.contains(&(i as f64)) && Some(i as f64) != spared))
                .collect::<Vec<_>>()
        };
        assert!(
            likelihood(&only(None)) == 0.0 && blamed.iter().all(|&spared| likelihood(&only(Some(spared))) > 0.0),
            "{genotypes}: {blamed:?}"
        );
        notebook.check("marker_loglik(s) !! cannot all be right\nlen(marker_loglik(blank_errors(s))) ==> 1");
    }
}

#[test]
fn frequencies_from_pedigrees_count_each_founder_gene_once() {
    let code = r#"let f = annotate(nuclear(4), #{ m: ["1/2", "2/2", "1/2", "1/2", "1/2", "1/2"] });
        estimate_frequencies(study(f, #{ marker: "m", chromosome: 1, position: 0 })).frequencies.frequency"#;
    Notebook::new().close(code, &[0.25, 0.75], 1e-10);
}

#[test]
fn jacquard_states_give_kinship_and_inbreeding() {
    let mut dice = Dice(14);
    for round in 0..40 {
        let people = random_family(&mut dice, 14, 0.6);
        let ([a, b], chromosome) = ([0; 2].map(|_| 1 + dice.below(people.len())), ["autosome", "X"][round % 2]);
        let notebook = Notebook::with(&format!(
            "let f = {}; let on = #{{ chromosome: {chromosome:?} }}; let d = jacquard(f, {a}, {b}, on);",
            family_code(&people, "")
        ));
        let code = format!(
            "[sum(d) - 1, sum(d * [1, 0, 0.5, 0, 0.5, 0, 0.5, 0.25, 0]) - kinship(f, {a}, {b}, on), sum(d[0..4]) - (inbreeding(f, {a}, on) ?? 1)]"
        );
        notebook.close(&code, &[0.0; 3], 1e-14);
    }
}

#[test]
fn thousands_of_people_do_not_underflow_and_a_tangle_is_refused() {
    let mut dice = Dice(15);
    let (tree, tangle) = (random_family(&mut dice, 5000, 0.0), random_family(&mut dice, 600, 0.7));
    let model = |people| {
        format!(
            r#"segregation({}, #{{ inheritance: "dominant", ascertainment: "complete" }})"#,
            family_code(people, "affected: true")
        )
    };
    // With equal penetrances the genotypes do not matter.
    Notebook::new().close(
        &format!("{}.at(#{{ q: 0.1, f: 0.01, c: 0.01 }})", model(&tree)),
        &[tree.len() as f64 * 0.01f64.ln()],
        1e-7,
    );
    assert!(Notebook::new().attempt(&model(&tangle)).unwrap_err().contains("family 1: it is too entangled"));
}
