//! Optimizers, and what a fit says of itself.

use crate::support::{Dice, Notebook, check};

const ABO: &str = "let abo = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }).model;";

#[test]
fn every_method_finds_the_abo_maximum_from_every_start() {
    let notebook = Notebook::with(ABO);
    for start in ["", "A: 0.01, B: 0.98, O: 0.01", "A: 0.9"] {
        for (method, tolerance) in [
            ("safe", 1e-9),
            ("newton", 1e-9),
            ("trust_region", 1e-9),
            ("scoring", 1e-8),
            ("bfgs", 1e-8),
            ("gradient", 1e-6),
            ("nelder_mead", 1e-6),
            ("grid", 1e-6),
            ("em", 1e-9),
        ] {
            let code = format!("let r = fit(abo, #{{ method: {method:?}, start: #{{ {start} }} }}); r.estimate");
            notebook.close(&code, &[0.209130655, 0.080801008, 0.710068337], tolerance);
            notebook.close("[r.loglik, r.se]", &[-2303.550481, 0.006629, 0.004267, 0.007366], 1e-6);
        }
    }
    notebook.close(
        r#"set_seed(1); fit(abo, #{ method: "sgd", rate: 0.02 }).estimate"#,
        &[0.209130655, 0.080801008, 0.710068337],
        1e-3,
    );
    notebook.close(r#"fit(lod_counts(1, 4, #{ phase: "unknown" }), #{ method: "brent" }).estimate"#, &[0.211325], 1e-6);
    notebook.close(
        r#"fit(lod_counts(12, 28), #{ method: "grid", grid: #{ theta: [0.1, 0.25, 0.5] } }).estimate"#,
        &[0.25],
        0.0,
    );
}

#[test]
fn em_matches_dempster_laird_and_rubin() {
    let notebook = Notebook::with(
        "let model = log_likelihood(#{ t: probability(0.5) }, |p| log([2 + p.t, 1 - p.t, 1 - p.t, p.t] / 4), #{ counts: [125, 18, 20, 34] });
        let e = |p| 125 * p.t / (2 + p.t); let m = |x| #{ t: (x + 34) / (x + 72) };",
    );
    notebook.close(
        "let r = em(model, e, m); [r.estimate.t, r.trace.t[0], em(#{ t: 0.5 }, e, m).estimate.t]",
        &[0.626821498, 0.608247423, 0.626821498],
        1e-9,
    );
    notebook.close("r.se.t", &[0.0514673], 1e-7);
    notebook.close(
        "let s = em(model, e, m, #{ accelerate: true }); [s.estimate.t, s.iterations < r.iterations / 2]",
        &[0.626821498, 1.0],
        1e-9,
    );
    notebook.close("information(model, #{ t: 0.5 }, #{ expected: true })", &[197.0 / 4.0 * (0.4 + 4.0 + 2.0)], 1e-10);
    notebook.check(
        "let wrong = em(model, e, |x| #{ t: x / 200 }); wrong.falls[0] ==> 1\nwrong.estimate !! there is no estimate",
    );
    assert!(notebook.output().contains("fell in iteration 1"));
}

/// Independent binomials under f >= c are maximised by pooling them if they are out of order.
#[test]
fn a_maximum_on_a_boundary_is_reached_exactly() {
    let (notebook, mut dice) = (Notebook::new(), Dice(11));
    for round in 0..120 {
        let [n, m] = [0; 2].map(|_| 1 + dice.below(5));
        let ([x, y], method) =
            ([dice.below(n + 1), dice.below(m + 1)].map(|x| x as f64), ["safe", "newton", "bfgs"][round % 3]);
        let [f, c] =
            if x / n as f64 >= y / m as f64 { [x / n as f64, y / m as f64] } else { [(x + y) / (n + m) as f64; 2] };
        let code = format!(
            r#"let r = fit(log_likelihood(#{{ f: probability(0.6), c: probability(0.3) }}, |p| {{
                {x} * log(p.f) + ({n} - {x}) * log(1 - p.f) + {y} * log(p.c) + ({m} - {y}) * log(1 - p.c)
            }}, #{{ constraints: "f >= c" }}), #{{ method: {method:?} }}); r.estimate"#
        );
        notebook.close(&code, &[f, c], 1e-7);
        let found = notebook.numbers("[r.estimate, r.se]");
        for (i, truth) in [f, c].into_iter().enumerate() {
            let is_on_edge = truth == 0.0 || truth == 1.0;
            assert!(
                (!is_on_edge || found[i] == truth) && found[2 + i].is_nan() == (is_on_edge || f == c),
                "{code}: {found:?}"
            );
        }
    }
    notebook.close(
        "fit(log_likelihood(#{ p: simplex([1, 1, 1, 1]) }, |t| sum([3, 0, 1, 0] * log(t.p)))).estimate",
        &[0.75, 0.0, 0.25, 0.0],
        1e-12,
    );
}

#[test]
fn scale_does_not_matter() {
    for scale in [1e-6, 1.0, 1e6] {
        let notebook = Notebook::with(&format!("let y = [1, 2, 4, 9] * {scale:e};"));
        let code = format!(
            "let r = fit(log_likelihood(#{{ mu: 0, s: positive(1) }}, |p| dnorm(y, p.mu, p.s, #{{ log: true }}))); concat(values(r.estimate), values(r.se)) / {scale:e}"
        );
        notebook.close(&code, &[4.0, 9.5f64.sqrt(), (9.5f64 / 4.0).sqrt(), (9.5f64 / 8.0).sqrt()], 1e-7);
    }
}

#[test]
fn a_fit_names_what_it_cannot_stand_behind() {
    check(
        r#"
        let r = fit(log_likelihood(#{ a: 0, b: 0, c: 0 }, |p| -(p.a + p.b - 1)^2 - p.c^2 / 2)); [r.unidentified, r.se] ==> [["a", "b"], {"a": null, "b": null, "c": 1}]
        fit(log_likelihood(#{ a: positive(1), b: positive(1) }, |p| dpois(7, p.a * p.b, #{ log: true }))).unidentified ==> ["a", "b"]
        fit(log_likelihood(#{ a: 0, unused: probability(0.5) }, |p| -p.a^2)).unidentified ==> ["unused"]
        fit(log_likelihood(#{ b: 0 }, |p| 5 * log(logistic(p.b)))).estimate.b ==> null
        fit(log_likelihood(#{ x: 0 }, |p| -(p.x^2 - 1)^2), #{ starts: 1 }).loglik > -1e-20 ==> true
        fit(log_likelihood(#{ x: 0 }, |p| -(p.x^2 - 1)^2), #{ method: "newton" }).estimate !! not a maximum
        let r = fit(log_likelihood(#{ x: -1 }, |p| p.x - 3 * (p.x^2 - 1)^2)); [r.estimate.x > 1, "starts disagree" in r.notes[0]] ==> [true, true]
        fit(log_likelihood(#{ x: 0 }, |p| p.x)).estimate !! there is no estimate
        fit(log_likelihood(#{ s: positive(1) }, |p| dnorm(0, 0, p.s, #{ log: true }))).estimate !! there is no estimate
        fit(lod_counts(12, 28), #{ method: "gradient", step: "fixed", rate: 1e-9, tol: 1e-6 }).estimate !! stopped short
        confint(fit(lod_counts(12, 28), #{ method: "newton", max_iterations: 1 })) !! had not converged
        "#,
    );
}

#[test]
fn bad_input_is_explained() {
    let notebook = Notebook::new();
    let error = notebook
        .attempt("fit(log_likelihood(#{ p: probability(1) }, |t| {\n 3 * log(t.p) + log(1 - t.p)\n}))")
        .unwrap_err();
    assert!(
        error.contains("is -inf at p = 1: `log`: this gives -inf, from 0")
            || error.contains("is -inf at p = 1: this gives -inf, from 0"),
        "{error}"
    );
    assert!(error.contains("cell:2:17"), "{error}");
    notebook.check(
        r#"
        fit(log_likelihood(#{ m: 0 }, |p| dnorm([1, NA], p.m, #{ log: true }))) !! at element 1, from NA
        fit(log_likelihood(#{ m: 0 }, |p| p.mm)) !! did you mean `m`?
        fit(log_likelihood(#{ m: 0 }, |p| if p.m > 2 { throw "too far" } else { -(p.m - 5)^2 })) !! too far
        log_likelihood(#{ p: probability(2) }, |t| 0) !! from 0 to 1
        lod_counts(1, 9).model.at(#{}) !! no value for `theta`
        fit(lod_counts(1, 9), #{ fixed: #{ theta: 0.7 } }) !! cannot be 0.7
        fit(lod_counts(1, 9), #{ rate: 1 }) !! no use for `rate`
        confint(log_likelihood(#{ m: 0 }, |p| -p.m^2), #{ method: "bootstrap" }) !! a term for each observation
        let y = 1; let r = fit(log_likelihood(#{ m: 0 }, |p| -(p.m - y)^2)); y = 5; confint(r) !! has changed since this fit
        "#,
    );
}

#[test]
fn models_add_and_share_parameters() {
    let notebook = Notebook::with(
        "fn normal(y, spread) { log_likelihood(#{ m: 0 } + spread, |p| dnorm(y, p.m, p[keys(spread)[0]], #{ log: true })) }",
    );
    notebook.close(
        "fit(normal([-1, 1], #{ s: positive(2) }) + normal([-3, 3], #{ t: positive(2) })).estimate",
        &[0.0, 1.0, 3.0],
        1e-9,
    );
    notebook.close("fit(lod_counts(1, 9).model + lod_counts(5, 5).model).estimate", &[0.3], 1e-12);
}

#[test]
fn tests_and_intervals_have_their_closed_forms() {
    let notebook = Notebook::with(&format!(
        "{ABO} let model = lod_counts(12, 28).model; let best = fit(model); let null = fit(model, #{{ fixed: #{{ theta: 0.2 }} }});"
    ));
    notebook.close("lrt(fit(model, #{ fixed: #{ theta: 0.5 } }), best).p_value", &[0.005148931], 1e-9);
    let ratio = 24.0 * 1.5f64.ln() + 56.0 * 0.875f64.ln();
    notebook.close(
        "[lrt(null, best).statistic, score_test(null).statistic, wald_test(best, #{ theta: 0.2 }).statistic]",
        &[ratio, 2.5, 0.4 / 0.21],
        1e-10,
    );
    notebook.close(r#"confint(best, "theta", #{ level: pchisq(2 * log(10), 1) })"#, &[0.163323733, 0.466309173], 1e-9);
    notebook.close(
        "let d = delta_method(best, |p| logit(p.theta)); [d.estimate, d.se]",
        &[(3.0f64 / 7.0).ln(), (1.0f64 / 12.0 + 1.0 / 28.0).sqrt()],
        1e-10,
    );
    notebook.close(
        r#"set_seed(1); confint(best, "theta", #{ method: "bootstrap" }) - qbinom([0.025, 0.975], 40, 0.3) / 40"#,
        &[0.0, 0.0],
        0.026,
    );
    notebook.close(
        "compare(#{ null: null, best: best }).delta_aic",
        &[0.0, 2.0 - ratio].map(|delta| delta + (ratio - 2.0).max(0.0)),
        1e-10,
    );
    // A share of a multinomial has the profile of a binomial.
    let shares = r#"confint(allele_table(#{ "a/a": 1, "b/b": 2, "c/c": 2 }), "a") - confint(log_likelihood(#{ a: probability(0.5) }, |p| log(dbinom(2, 10, p.a))), "a")"#;
    notebook.close(shares, &[0.0, 0.0], 1e-9);
    notebook.close(
        "[maximize(|t| t * exp(-t), 0, 9).x, minimize(|t| t, 2, 3).x, find_root(|x| x^2 - 2, 0, 2).x]",
        &[1.0, 2.0, 2f64.sqrt()],
        1e-7,
    );
}

/// 95% of 600 has a standard error of 0.9 points.
#[test]
fn profile_intervals_have_their_nominal_coverage() {
    let code = r#"set_seed(12);
        let covered = replicate(600, || {
            let y = rgamma(60, 2, 0.5);
            let best = fit(log_likelihood(#{ shape: positive(1), rate: positive(1) }, |p| (p.shape - 1) * sum(log(y)) - p.rate * sum(y) + 60 * (p.shape * log(p.rate) - lgamma(p.shape))), #{ starts: 1 });
            let ends = confint(best);
            to_map(ends.parameter, ends.lower < [2, 0.5] & [2, 0.5] < ends.upper)
        });
        [mean(covered.shape), mean(covered.rate)]"#;
    Notebook::new().close(code, &[0.95, 0.95], 0.027);
}

#[test]
fn a_trust_region_crosses_a_wrong_curvature_and_reaches_a_boundary() {
    let estimate = |model: &str| format!(r#"fit(log_likelihood({model}), #{{ method: "trust_region" }}).estimate"#);
    let notebook = Notebook::new();
    notebook.close(&estimate("#{ m: real(40) }, |p| -log(1 + (p.m - 3)^2)"), &[3.0], 1e-9);
    notebook.close(
        &estimate("#{ x: real(-1.2), y: real(1) }, |p| -100 * (p.y - p.x^2)^2 - (1 - p.x)^2"),
        &[1.0; 2],
        1e-7,
    );
    let edge = "#{ f: probability(0.5), c: probability(0.9) }, |p| 8 * log(p.f) + log(p.c) + 9 * log(1 - p.c)";
    notebook.close(&estimate(edge), &[1.0, 0.1], 1e-9);
}
