//! Scans of variants, against one regression at a time and against algebra.

use crate::support::{Notebook, assert_close};

/// With 14 covariates the sums take two strips, and with 60% missing the called are summed instead.
fn study(seed: u64, people: usize, missing: f64, covariates: usize) -> Notebook {
    Notebook::with(&format!(
        r#"set_seed({seed});
        let g = simulate_genotypes({people}, 8, #{{ chromosome: [1, "X"], missing: {missing}, maf: [0.3, 0.5] }});
        let t = simulate_trait(g, #{{ effects: #{{ rs2: 0.8 }} }});
        t.case = t.trait + rnorm({people}) > 0.5;
        t.male = g.samples.sex == "male";
        let terms = "1";
        for j in 0..{covariates} {{ t[`c${{j}}`] = rnorm({people}) + 0.1 * t.trait; terms += ` + c${{j}}`; }}
        t.trait[2] = NA;"#
    ))
}

#[test]
fn every_coding_equals_a_regression_on_the_called() {
    let codings = [("additive", "x"), ("dominant", "x > 0"), ("recessive", "x > 1"), ("genotypic", "x")];
    for (seed, people, missing, covariates) in [(1, 257, 0.0, 0), (2, 301, 0.05, 14), (3, 500, 0.6, 3)] {
        let notebook = study(seed, people, missing, covariates);
        for ((coding, value), (response, family)) in codings
            .into_iter()
            .flat_map(|coding| [("trait", "gaussian"), ("case", "binomial")].map(|model| (coding, model)))
        {
            let found = notebook.numbers(&format!(
                r#"let hits = association(g, t, "{response} ~ " + terms, #{{ family: "{family}", coding: "{coding}", male_x: 1 }}).table;
                hits.to_array().map(|row| [row.n, row.beta, row.se])"#
            ));
            let expected = notebook.numbers(&format!(
                r#"g.variants.to_array().map(|row| {{
                    let x = g[row.id];
                    let dose = 1 * ({value}) / (1 + t.male * (row.chromosome == "X" && "{value}" == "x"));
                    let more = if row.chromosome == "X" {{ " + male" }} else {{ "" }} + if "{coding}" == "genotypic" {{ " + het" }} else {{ "" }};
                    let one = glm(derive(t, #{{ x: dose, het: x == 1 }}), "{response} ~ x + " + terms + more, #{{ family: "{family}" }});
                    [one.n, one.estimate.x, one.se.x]
                }})"#
            ));
            assert_close(
                &found,
                &expected,
                if family == "gaussian" { 1e-10 } else { 3e-6 },
                &format!("{coding} {family} {people}"),
            );
        }
    }
}

#[test]
fn the_genotypic_test_is_the_f_test_of_both_terms() {
    let notebook = study(4, 200, 0.0, 1);
    notebook.run(
        r#"let row = association(g, t, "trait ~ c0", #{ family: "gaussian", coding: "genotypic" }).table[0];
        t.x = g["rs1"]; t.het = t.x == 1;
        let wide = lm(t, "trait ~ c0 + x + het"); let narrow = lm(t, "trait ~ c0");
        let f = (narrow.sigma^2 * narrow.df_residual / wide.sigma^2 - wide.df_residual) / 2;"#,
    );
    notebook.close(
        "[row.p_value, row.p_dominance]",
        &notebook.numbers("[pf(f, 2, wide.df_residual, #{ upper: true }), wide.p_value.het]"),
        1e-10,
    );
}

#[test]
fn a_result_does_not_depend_on_the_other_variants() {
    let notebook = Notebook::with(
        r#"set_seed(5);
        let g = simulate_genotypes(90, 600, #{ missing: 0.03, maf: [0.01, 0.5] });
        let t = simulate_trait(g, #{ heritability: 0.5 }); t.case = t.trait > 0;
        let k = relationship_matrix(g);"#,
    );
    for (response, options) in [
        ("trait", r#"family: "gaussian""#),
        ("case", r#"family: "binomial""#),
        ("trait", r#"family: "gaussian", relationship: k"#),
    ] {
        notebook.run(&format!(
            r#"fn scan(g) {{ association(g, t, "{response} ~ sex", #{{ {options} }}).table }} let whole = scan(g);"#
        ));
        notebook.check("all([[0], [299], 255..590].map(|some| to_json(scan(subset(g, #{ variants: some }))) == to_json(whole[some]))) ==> true");
    }
}

/// For a 2 by 2 table, Firth's estimate is the log odds ratio with a half added to each cell.
#[test]
fn separation_is_met_by_firths_method() {
    let notebook = Notebook::with(
        r#"let g = genotypes(#{ v: rep([1, 0, 0], [6, 14, 30]), same: rep(1, 50) });
        let t = table(#{ id: 1..=50, case: rep([1, 0], [20, 30]), v: g["v"] });
        let found = association(g, t, "case ~ 1", #{ family: "binomial" }).table;"#,
    );
    let expected = (6.5f64 * 30.5 / (0.5 * 14.5)).ln();
    notebook.close(
        r#"[found.beta[0], glm(t, "case ~ v", #{ family: "binomial", firth: true }).estimate.v]"#,
        &[expected; 2],
        1e-7,
    );
    notebook.close("found.se[0]", &[(49.0f64 / (6.0 * 6.5 * 0.5) + 45.0 * 45.0 / (44.0 * 14.5 * 30.5)).sqrt()], 1e-6);
    notebook.check(
        r#"found.note ==> ["firth", "no variation"]
        association(g, t, "case ~ 1", #{ family: "binomial", firth: false }).table[0].note ==> "separation"
        association(g, t, "case ~ v", #{ family: "binomial" }).table.note ==> ["no variation", "no variation"]
        association(g, t, "case ~ v", #{ family: "gaussian" }).table.note ==> ["no variation", "no variation"]"#,
    );
}

#[test]
fn the_mixed_model_maximises_the_restricted_likelihood() {
    let notebook = Notebook::with(
        r#"set_seed(8);
        let g = simulate_genotypes(40, 60, #{ children: 20 });
        let t = simulate_trait(g, #{ heritability: 0.6 }); let y = t.trait;
        let k = relationship_matrix(g);
        fn gls(x, h) {
            let v = h * k / mean(diag(k)) + (1 - h) * identity(60);
            let a = matmul(transpose(x), solve(v, x));
            let beta = solve(a, matmul(transpose(x), solve(v, y)));
            let r = y - matmul(x, beta);
            let s2 = sum(r * solve(v, r)) / (60 - ncol(x));
            #{ beta: beta, se: sqrt(s2 * diag(inverse(a))), loglik: -(log(det(v)) + log(det(a)) + (60 - ncol(x)) * log(s2)) / 2 }
        }
        fn best(x) { maximize(|h| gls(x, h).loglik, 0, 0.99).x }
        let x = cbind(rep(1, 60), g["rs7"]); let direct = gls(x, best(x));
        let row = association(g, t, "trait ~ 1", #{ family: "gaussian", relationship: k }).table[6];"#,
    );
    notebook.close("[row.beta, row.se]", &notebook.numbers("[direct.beta[1], direct.se[1]]"), 1e-5);
    notebook.close(
        r#"heritability(g, t, "trait ~ 1", k).estimate"#,
        &notebook.numbers("best(cbind(rep(1, 60)))"),
        1e-5,
    );
    notebook.run(
        r#"k = identity(60);
        for child in 0..20 { for parent in [2 * child, 2 * child + 1] { k[40 + child][parent] = 0.5; k[parent][40 + child] = 0.5; } }"#,
    );
    notebook.close(
        r#"heritability(g, t, "trait ~ 1", pedigrees(g.samples)).estimate"#,
        &notebook.numbers("best(cbind(rep(1, 60)))"),
        1e-5,
    );
}

#[test]
fn tests_on_counts_agree_with_the_classical_ones() {
    let notebook = study(9, 150, 0.1, 0);
    notebook.run(
        r#"fn row(test) { case_control(g, #{ traits: t, status: "case", test: test }).table[1] }
        let called = !is_missing(g["rs2"]); let x = g["rs2"][called]; let y = t.case[called];
        let alleles = [[sum(x[y]), sum(2 - x[y])], [sum(x[!y]), sum(2 - x[!y])]];"#,
    );
    let expected = notebook.numbers("[len(x) * cor(x, y)^2, chisq_test(alleles).statistic, chisq_test(cross_table(y, x)).statistic, fisher_test(alleles).p_value]");
    notebook.close(
        r#"[row("trend").statistic, row("allelic").statistic, row("genotypic").statistic, row("fisher").p_value]"#,
        &expected,
        1e-10,
    );
}

#[test]
fn the_tdt_counts_transmissions() {
    let notebook = Notebook::with(
        r#"let g = genotypes(#{ v: concat(rep(1, 124), rep(0, 124), rep([1, 0], [78, 46])) });
        g = set_samples(g, #{ id: 1..=372, father: concat(zeros(248), 1..=124), mother: concat(zeros(248), 125..=248), phenotype: rep([0, 2], [248, 124]) });
        let row = tdt(g).table[0];"#,
    );
    notebook.close(
        "[row.transmitted, row.untransmitted, row.statistic, row.p_value]",
        &[78.0, 46.0, 8.258064516, 0.004057136],
        1e-9,
    );
}

#[test]
fn tiny_p_values_keep_their_logarithm_and_can_be_drawn() {
    let notebook = Notebook::with(
        r#"set_seed(1); let g = simulate_genotypes(2000, 5);
        let hits = association(g, simulate_trait(g, #{ effects: #{ rs1: 9 } }), "trait ~ 1", #{ family: "gaussian" }); let row = hits.top[0];
        plot(hits); qq_plot(hits); regional_plot(hits);"#,
    );
    let expected = notebook.numbers("-(log(2) + pt(-row.beta / row.se, 1998, #{ log: true })) / log(10)");
    assert!(expected[0] > 400.0);
    notebook.close("row.minus_log10_p", &expected, 1e-7);
}

#[test]
fn power_follows_r_squared() {
    // At 5%, a shift of 1.959964 + 0.841621 gives 80%.
    let notebook = Notebook::new();
    notebook.close("tag_power(7.848879 * 99, 0.02, #{ r2: 0.5, alpha: 0.05 })", &[0.8], 1e-5);
    notebook.close("tag_power(1000, 0.02, #{ r2: 0, alpha: 0.05 })", &[0.05], 1e-12);
}

/// In a small sample the full likelihood has a false peak where all variance is genetic.
#[test]
fn the_mixed_models_tests_agree_on_noise() {
    let notebook = Notebook::with(
        r#"set_seed(1); let g = simulate_genotypes(60, 1000); let k = relationship_matrix(g); let some = subset(g, #{ variants: 0..150 });
        fn heights(t, test) { association(some, t, "trait ~ 1", #{ family: "gaussian", relationship: k, test: test }).table.minus_log10_p }
        let excess = replicate(12, || { let t = simulate_trait(g); max(heights(t, "lrt") - heights(t, "wald")) });"#,
    );
    assert!(notebook.numbers("max(excess)")[0] < 1.5, "{:?}", notebook.numbers("excess"));
}
