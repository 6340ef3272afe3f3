//! Counts, relatedness, components, disequilibrium and haplotypes, against slow versions on plain numbers.

use crate::support::{Notebook, assert_close};

/// `g` is a view of some people, and the result has each variant's dosages.
fn simulated(seed: u64, people: usize, variants: usize, options: &str) -> (Notebook, Vec<Vec<f64>>) {
    let notebook = Notebook::with(&format!(
        "set_seed({seed}); let all = simulate_genotypes({people}, {variants}, #{{ {options} }});
        let kept = runif(nrow(all.samples)) < 0.9; let g = subset(all, #{{ samples: kept }});"
    ));
    let dosages = notebook.numbers("all.variants.id.to_array().map(|id| all[id][kept])");
    let size = dosages.len() / variants;
    (notebook, dosages.chunks(size).map(<[f64]>::to_vec).collect())
}

fn both_called(pairs: impl Iterator<Item = (f64, f64)>) -> Vec<(f64, f64)> {
    pairs.filter(|(x, y)| !(x + y).is_nan()).collect()
}

fn r_squared(a: &[f64], b: &[f64]) -> f64 {
    let pairs = both_called(a.iter().copied().zip(b.iter().copied()));
    let mean = |f: &dyn Fn(f64, f64) -> f64| pairs.iter().map(|&(x, y)| f(x, y)).sum::<f64>() / pairs.len() as f64;
    let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
    mean(&|x, y| (x - x0) * (y - y0)).powi(2) / (mean(&|x, _| (x - x0).powi(2)) * mean(&|_, y| (y - y0).powi(2)))
}

#[test]
fn counts_and_kinship_on_a_view() {
    for (seed, people, variants, missing) in [(1, 150, 700, 0.4), (2, 70, 65, 0.0), (3, 5, 17_000, 0.02)] {
        let (notebook, rows) = simulated(seed, people, variants, &format!("missing: {missing}"));
        let size = rows[0].len();
        let counts: Vec<f64> = rows.iter().map(|row| row.iter().filter(|x| !x.is_nan()).sum()).collect();
        notebook.close("variant_stats(g).count", &counts, 0.0);
        let gaps: Vec<f64> =
            (0..size).map(|person| rows.iter().filter(|row| row[person].is_nan()).count() as f64).collect();
        notebook.close("sample_stats(g).n_missing", &gaps, 0.0);
        let king = |(a, b): (usize, usize)| {
            let pairs = both_called(rows.iter().map(|row| (row[a], row[b])));
            let heterozygous = pairs
                .iter()
                .filter(|pair| pair.0 == 1.0)
                .count()
                .min(pairs.iter().filter(|pair| pair.1 == 1.0).count());
            0.5 - pairs.iter().map(|(x, y)| (x - y).powi(2)).sum::<f64>() / (4 * heterozygous) as f64
        };
        notebook.close(
            "king(g).kinship",
            &(0..size).flat_map(|a| (a + 1..size).map(move |b| (a, b))).map(king).collect::<Vec<_>>(),
            1e-12,
        );
    }
}

#[test]
fn the_scans_exact_test_is_that_of_the_tables() {
    let notebook = Notebook::with("let g = genotypes(#{ v: rep([2, 1, 0], [298, 489, 213]) });");
    notebook.close(
        "[variant_stats(g).hwe_p, variant_stats(g, #{ mid_p: true }).hwe_p]",
        &[0.655663489, 0.633096533],
        1e-9,
    );
    notebook.run(r#"g = genotypes(#{ v: rep([2, 0, 2, 1, 0], [399, 205, 230, 314, 107]) }, #{ chromosome: "X" })"#);
    notebook.close(
        r#"variant_stats(set_samples(g, #{ id: 1..=1255, sex: rep(["M", "F"], [604, 651]) })).hwe_p"#,
        &[0.020857982],
        1e-9,
    );
}

#[test]
fn components_are_eigenvectors_of_the_relationships() {
    // The last has fewer variants than the search has room for.
    for (people, variants, missing) in [(50, 90, "mean"), (620, 301, "mean"), (620, 150, "pairwise"), (620, 7, "mean")]
    {
        let (notebook, rows) = simulated(4, people, variants, "missing: 0.05, maf: [0.2, 0.5]");
        let standardised = |row: &Vec<f64>| {
            let called: Vec<f64> = row.iter().copied().filter(|x| !x.is_nan()).collect();
            let mean = called.iter().sum::<f64>() / called.len() as f64;
            row.iter().map(|x| (x - mean) / (mean * (1.0 - mean / 2.0)).sqrt()).collect::<Vec<_>>()
        };
        let (z, size): (Vec<Vec<f64>>, _) = (rows.iter().map(standardised).collect(), rows[0].len());
        let matrix = nalgebra::DMatrix::from_fn(size, size, |a, b| {
            let (total, called) = z
                .iter()
                .map(|row| row[a] * row[b])
                .filter(|x| !x.is_nan())
                .fold((0.0, 0), |(total, called), x| (total + x, called + 1));
            total / if missing == "mean" { variants } else { called } as f64
        });
        let mut values = matrix.symmetric_eigenvalues().as_slice().to_vec();
        values.sort_by(|a, b| b.total_cmp(a));
        notebook.close(
            &format!("let found = pca(g, #{{ components: 3, missing: {missing:?} }}); found.eigenvalues"),
            &values[..3],
            1e-6 * values[0],
        );
        let third = nalgebra::DVector::from(notebook.numbers("found.scores.PC3"));
        assert!((&matrix * &third - values[2] * &third).norm() < 2e-5 * values[2] && (third.norm() - 1.0).abs() < 1e-9);
    }
}

#[test]
fn windows_and_pruning_miss_no_pair() {
    for (seed, missing) in [(1, 0.0), (2, 0.01), (3, 0.3)] {
        let (notebook, rows) =
            simulated(seed, 300, 300, &format!("missing: {missing}, chromosome: 1, maf: [0.02, 0.5], ld_kb: 100"));
        let pairs = (0..300).flat_map(|a| (a + 1..(a + 20).min(300)).map(move |b| (a, b)));
        let expected: Vec<f64> = pairs.map(|(a, b)| r_squared(&rows[a], &rows[b])).filter(|&r2| r2 >= 0.1).collect();
        notebook.close(
            r#"ld_pairs(g, #{ window: 20, min: 0.1, measure: "genotype_r2" }).genotype_r2"#,
            &expected,
            1e-12,
        );
        let kept: Vec<usize> = notebook
            .numbers("ld_prune(g, #{ window: 20, step: 1, r2: 0.1 }).variants.position / 1e4 - 1")
            .iter()
            .map(|&place| place as usize)
            .collect();
        let is_clash = |a: usize, b: usize| a != b && a.abs_diff(b) < 20 && r_squared(&rows[a], &rows[b]) > 0.1;
        assert!(kept.iter().all(|&a| kept.iter().all(|&b| !is_clash(a, b))));
        assert!((0..300).all(|a| kept.contains(&a) || (0..300).any(|b| is_clash(a, b))));
    }
}

#[test]
fn the_two_kinds_of_r_squared_have_two_names() {
    let notebook = Notebook::with("let found = ld([[143, 35, 3], [17, 5, 0], [2, 0, 0]]);");
    notebook.close(
        "[found.haplotypes, found.d_prime]",
        &[0.828941555, 0.107643811, 0.058863323, 0.004551311, -0.360304844],
        1e-8,
    );
    let [a, b] = [[2.0, 2.0, 2.0, 1.0, 1.0, 0.0], [2.0, 1.0, 0.0, 2.0, 1.0, 2.0]]
        .map(|copies| copies.into_iter().zip([143, 35, 3, 17, 5, 2]).flat_map(|(x, n)| vec![x; n]).collect::<Vec<_>>());
    notebook.close("found.genotype_r2", &[r_squared(&a, &b)], 1e-12);
    notebook.close("last(found.trace.AB)", &[0.828941555], 1e-7);
}

/// Small tables often have two peaks, or one on the edge.
#[test]
fn two_snp_frequencies_are_at_the_highest_peak() {
    let (notebook, mut dice) = (Notebook::new(), crate::support::Dice(7));
    for _ in 0..300 {
        let mut n = [[0; 3]; 3].map(|row| row.map(|_| dice.below(3) * dice.below(3)));
        n[1][1] = 1 + dice.below(12);
        let ln_likelihood = |p: &[f64]| {
            let chance = |cell: usize| {
                (0..16)
                    .filter(|pair| (pair / 8 + pair % 4 / 2, pair / 4 % 2 + pair % 2) == (cell / 3, cell % 3))
                    .map(|pair| p[pair / 4] * p[pair % 4])
                    .sum::<f64>()
            };
            (0..9)
                .filter(|cell| n[cell / 3][cell % 3] > 0)
                .map(|cell| n[cell / 3][cell % 3] as f64 * chance(cell).ln())
                .sum::<f64>()
        };
        let p = notebook.numbers(&format!("ld({n:?}, #{{ max_iterations: 1 }}).haplotypes"));
        let (a, b) = (p[0] + p[1], p[0] + p[2]);
        let grid =
            (0..=200).map(|i| (a + b - 1.0).max(0.0) + f64::from(i) / 200.0 * (a.min(b) - (a + b - 1.0).max(0.0)));
        let best = grid.map(|x| ln_likelihood(&[x, a - x, b - x, 1.0 - a - b + x])).fold(f64::MIN, f64::max);
        assert!(ln_likelihood(&p) >= best - 1e-9, "{n:?} gave {p:?}");
    }
}

#[test]
fn haplotype_em_is_a_fixed_point_of_the_sum_over_all_pairs() {
    let (notebook, rows) = simulated(5, 120, 4, "missing: 0.1, chromosome: 1");
    let found = notebook.run("let found = haplotype_em(g); found.estimate");
    let counted = notebook.run("g.variants.allele");
    let haplotypes: Vec<(Vec<f64>, f64)> = found
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, p)| ((0..4).map(|i| f64::from(counted[i] == name[i..=i])).collect(), p.as_f64().unwrap()))
        .collect();
    let (mut ln_likelihood, mut copies) = (0.0, vec![0.0; haplotypes.len()]);
    for person in 0..rows[0].len() {
        let fits = |a: &[f64], b: &[f64]| (0..4).all(|i| rows[i][person].is_nan() || rows[i][person] == a[i] + b[i]);
        let shares: Vec<f64> = haplotypes
            .iter()
            .map(|(a, p)| haplotypes.iter().filter(|(b, _)| fits(a, b)).map(|(_, q)| p * q).sum())
            .collect();
        ln_likelihood += shares.iter().sum::<f64>().ln();
        copies
            .iter_mut()
            .zip(&shares)
            .for_each(|(copies, share)| *copies += share / shares.iter().sum::<f64>() / rows[0].len() as f64);
    }
    notebook.close("found.loglik", &[ln_likelihood], 1e-5);
    notebook.close("found.table.frequency", &copies, 1e-7);
    notebook.close("found.table.se", &notebook.numbers("fit(found.model, #{ starts: 1 }).table.se"), 1e-5);
}

#[test]
fn long_haplotypes_and_those_of_the_x_are_recovered() {
    for (variants, options) in [(26, "chromosome: 1, ld_kb: 600, missing: 0.01"), (4, r#"chromosome: "X""#)] {
        let notebook = Notebook::with(&format!(
            r#"set_seed(2); let g = simulate_genotypes(400, {variants}, #{{ {options} }});
            let t = head(join(haplotype_em(g, #{{ starts: 1 }}).table, count_haplotypes(g), "haplotype"), 3);"#
        ));
        assert_close(&notebook.numbers("t.frequency"), &notebook.numbers("t.frequency_right"), 0.025, options);
    }
}

#[test]
fn simulation_has_the_disequilibrium_drift_and_inheritance_that_it_promises() {
    let notebook = Notebook::with(
        r#"set_seed(1); let g = simulate_genotypes(4000, 40, #{ chromosome: 1, maf: [0.3, 0.5] });
        let two = simulate_genotypes([200, 200], 3000, #{ fst: 0.1, chromosome: [1, 2, "X"], ld_kb: 1, children: 30 });
        let p = ["pop1", "pop2"].map(|name| variant_stats(subset(two, #{ samples: two.samples.population == name })).frequency);"#,
    );
    notebook.close("mean((1..40).map(|v| ld(g, v - 1, v, #{ phased: true }).d_prime))", &[(-1.0f64 / 3.0).exp()], 0.01);
    notebook.close("mean((p[0] - p[1])^2) / mean(p[0] * (1 - p[1]) + p[1] * (1 - p[0]))", &[0.1], 0.012);
    notebook.check("mendel_errors(two).total ==> 0\nnrow(king(two, #{ min: 0.177 })) ==> 60\nany(sex_check(two).conflict) ==> false");
}

#[test]
fn quality_control_finds_each_planted_fault() {
    let notebook = Notebook::with(
        r#"set_seed(11);
        let source = simulate_genotypes([300, 1], 4000, #{ chromosome: [1, 2, 3, 4, 5, 6, 7, "X"], ld_kb: 1, fst: 0.15, maf: [0.2, 0.5] });
        let m = dosages(source); let autosomal = source.variants.chromosome != "X";
        m[10] = ifelse(runif(4000) < 0.1, NA, m[10]);
        m[20] = m[21]; m[20][5] = NA;
        m[30] = ifelse(runif(4000) < 0.4 & autosomal, 1, m[30]);
        let t = rename(table(m), #{ row: "id" });
        let status = table(#{ id: t.id, case: (0..301) >= 200 });
        t.rs1 = ifelse(runif(301) < 0.1, NA, t.rs1);
        t.rs2 = 2 * rbinom(301, 1, 0.5);
        t.rs3 = 1 * ((0..301) == 50);
        t.rs4 = ifelse(status.case, 2 * rbinom(301, 1, 0.5), rbinom(301, 2, 0.5));
        let people = select(source.samples, ["id", "sex"]); people.sex[20] = "female"; people.sex[40] = "female";
        let g = set_samples(genotypes(t, #{ chromosome: source.variants.chromosome, allele: "A", other: "G" }), people);
        let reference = table(#{ id: ["rs5", "rs6", "rs7"], allele: ["A", "C", "G"], other: ["C", "T", "A"] });
        let report = qc(g, #{ traits: status, status: "case", reference: reference, heterozygosity: 5 });
        let lost = to_map(report.removed_variants.id, report.removed_variants.filter);"#,
    );
    notebook.check(
        r#"report.removed_samples.id ==> ["P41", "P11", "P31", "P21", "P301"]
        report.removed_samples.filter ==> ["sex", "sample call rate", "heterozygosity", "relatives", "ancestry"]
        [lost.rs1, lost.rs2, lost.rs3, lost.rs5] ==> ["variant call rate", "Hardy-Weinberg", "minor allele frequency", "alleles"]
        "rs4" in report.genotypes.variants.id ==> true
        nrow(report.genotypes.variants) + nrow(report.removed_variants) ==> 4000
        check_alleles(g, reference).status[4..8] ==> ["mismatch", "flipped and swapped", "swapped", "absent"]
        check_alleles(genotypes(#{ v: [1] }, #{ allele: "a", other: "T" }), table(#{ CHROM: "chr1", POS: 1000, REF: "T", ALT: "A" })).status ==> ["ambiguous"]
        qc(g, #{ missing: 2 }) !! write 2% as 0.02"#,
    );
}

#[test]
fn quality_control_blames_the_right_side() {
    Notebook::with("set_seed(1); let g = simulate_genotypes(40, 3000, #{ chromosome: [1..=9, \"X\"], ld_kb: 1 });").check(
        r#"qc(set_samples(g, #{ id: "P2", sex: "M" }), #{ heterozygosity: false }).removed_samples.filter ==> ["sex"]
        let unsexed = qc(set_samples(g, #{ id: g.samples.id, sex: NA }), #{ hwe: 1e-4 }).removed_variants; any(unsexed.filter == "Hardy-Weinberg" & unsexed.chromosome == "X") ==> false
        let m = dosages(g, 0..300); for row in 0..10 { m[row] = ifelse((0..300) < 240, NA, m[row]); } nrow(qc(genotypes(rename(table(m), #{ row: "id" }))).removed_samples) ==> 10
        let named = set_samples(g, #{ id: g.samples.id[2..], father: 101..=138, mother: 201..=238 }); variant_stats(named)[0].n_alleles ==> 80
        set_samples(g, #{ id: "P1", population: "new" }).samples.population[0..2] ==> ["new", "pop1"]"#,
    );
}
