//! Allele tables, gene counting and counted recombinants. The published values are checked with the lessons.

use std::collections::HashMap;

use crate::support::{Dice, Notebook, check};

/// Deals the genes into people in every way, and gives the exact and mid p-values. The first `men` have one gene.
fn by_dealing(genes: &[u8], men: usize) -> [f64; 2] {
    fn deal(genes: &mut [u8], fixed: usize, visit: &mut dyn FnMut(&[u8])) {
        if fixed == genes.len() {
            return visit(genes);
        }
        for i in fixed..genes.len() {
            if !genes[fixed..i].contains(&genes[i]) {
                genes.swap(fixed, i);
                deal(genes, fixed + 1, visit);
                genes.swap(fixed, i);
            }
        }
    }
    let table = |genes: &[u8]| {
        let women = genes[men..].chunks(2).map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1])));
        let mut people: Vec<(u8, u8)> = genes[..men].iter().map(|&gene| (gene, 9)).chain(women).collect();
        people.sort();
        people
    };
    let mut ways = HashMap::<_, f64>::new();
    deal(&mut genes.to_vec(), 0, &mut |dealt| *ways.entry(table(dealt)).or_default() += 1.0);
    let (seen, total) = (ways[&table(genes)], ways.values().sum::<f64>());
    [1.0, 0.5].map(|tie| {
        ways.values()
            .map(|&n| {
                if n < seen {
                    n
                } else if n == seen {
                    tie * n
                } else {
                    0.0
                }
            })
            .sum::<f64>()
            / total
    })
}

#[test]
fn the_exact_test_agrees_with_dealing_the_genes() {
    let (notebook, mut dice) = (Notebook::new(), Dice(4));
    for _ in 0..60 {
        let (alleles, men) = (2 + dice.below(2), dice.pick(&[0, 0, 2, 3]));
        let genes: Vec<u8> = (0..men + 2 * (2 + dice.below(3))).map(|_| 1 + dice.below(alleles) as u8).collect();
        let women: Vec<String> = genes[men..].chunks(2).map(|pair| format!("{}/{}", pair[0], pair[1])).collect();
        let males = if men > 0 {
            format!("males: {:?}", genes[..men].iter().map(u8::to_string).collect::<Vec<_>>())
        } else {
            String::new()
        };
        notebook.close(
            &format!("let t = hwe_test({women:?}, #{{ {males} }}); [t.p_value, t.mid_p]"),
            &by_dealing(&genes, men),
            1e-10,
        );
    }
}

#[test]
fn frequencies_come_with_errors_and_intervals() {
    let notebook = Notebook::with(r#"let t = allele_table(#{ "A/a": 1, "a/a": 3 });"#);
    notebook.close("[t.frequency.A, t.se.A]", &[0.125, (7.0f64 / 512.0).sqrt()], 1e-15);
    notebook.close("[t.table.lower[0], t.table.upper[0]]", &[0.022417491, 0.470888182], 1e-9);
    notebook.close(r#"allele_table([0, 1, 1, 2, 2, NA]).frequency["1"]"#, &[0.6], 1e-15);
    assert!(notebook.output().contains("1 person with a missing value"));
    for genotypes in
        [r#""0/1", "1/1", "./.""#, r#""A/G", "G/G", "0/0", "A/?""#, r#""1/2", "2/2", "0/0""#, r#""AG", "GG", "--""#]
    {
        notebook.close(&format!("allele_table([{genotypes}]).frequency"), &[0.25, 0.75], 0.0);
    }
    notebook.close("abo_em(#{ A: 10, B: 0, AB: 0, O: 0 }).estimate", &[1.0, 0.0, 0.0], 0.0);
}

#[test]
fn gene_counting_has_the_closed_form_for_a_dominant_allele() {
    let notebook = Notebook::with(r#"let shown = #{ dark: ["D/D", "D/d"], pale: ["d/d"] };"#);
    notebook.close(
        "let r = gene_counting(#{ dark: 840, pale: 160 }, shown); [r.estimate.d, r.se.d]",
        &[0.4, (0.84f64 / 4000.0).sqrt()],
        1e-8,
    );
    // With 16 pale women in 100 and 30 pale men in 100, the score is zero at the root of 300 q^2 + 70 q - 62.
    let root = (-70.0 + (4900.0f64 + 1200.0 * 62.0).sqrt()) / 600.0;
    notebook.close(
        "gene_counting(#{ dark: 84, pale: 16 }, shown, #{ males: #{ dark: 70, pale: 30 } }).estimate.d",
        &[root],
        1e-8,
    );
}

#[test]
fn em_never_goes_down() {
    let (notebook, mut dice) = (Notebook::new(), Dice(5));
    for _ in 0..50 {
        let [a, ab, b, o] = [0; 4].map(|_| dice.below(400));
        let code = format!(
            "let r = abo_em(#{{ A: {a}, AB: {ab}, B: {b}, O: {o} + 1 }}, #{{ start: [0.01, 0.98, 0.01] }}); min(0, diff(r.trace.loglik))"
        );
        notebook.close(&code, &[0.0], 1e-10);
    }
}

#[test]
fn bad_counts_and_unfinished_fits_give_no_number() {
    check(
        r#"
        abo_em(#{ A: 725, AB: 72, B: 258 }) !! no count for the phenotype `O`
        abo_em(#{ A: 0.3, AB: 0.1, B: 0.2, O: 0.4 }) !! not frequencies
        abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }, #{ max_iterations: 2 }).estimate !! had not converged
        abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }, #{ start: [0, 0.5, 0.5] }) !! positive frequency
        gene_counting(#{ x: 5, y: 5 }, #{ x: ["A/A"], y: ["a/a"] }) !! no phenotype lists `A/a`
        lod_counts(0, 0) !! no meioses
        lod_counts(-1, 5) !! 0 or more
        theta_to_cm(0.6) !! from 0 to 0.5
        "#,
    );
}

#[test]
fn theta_stays_in_its_range() {
    let notebook = Notebook::new();
    notebook.close("let l = lod_counts(30, 10); [l.theta, l.lod, l.p_value]", &[0.5, 0.0, 0.5], 1e-15);
    notebook.close(
        "let l = lod_counts(0, 10); [l.theta, l.lod, l.support]",
        &[0.0, 10.0 * 2f64.log10(), 0.0, 1.0 - 0.1f64.powf(0.1)],
        1e-12,
    );
    notebook.close(r#"lod_counts(0, 10, #{ phase: "unknown", prior: 0.9 }).lod"#, &[(0.9 * 1024f64).log10()], 1e-12);
    notebook.close(
        r#"[cm_to_theta(50), cm_to_theta(50, #{ map: "kosambi" })]"#,
        &[0.5 * (1.0 - (-1f64).exp()), 0.5 * 1f64.tanh()],
        1e-15,
    );
    notebook.close(
        r#"theta_to_cm(cm_to_theta([1, 80], #{ map: "kosambi" }), #{ map: "kosambi" })"#,
        &[1.0, 80.0],
        1e-12,
    );
}
