//! What a newcomer from R or Python types, and is told.

use crate::support::{Notebook, check};

#[test]
fn a_habit_that_would_give_a_wrong_answer_is_an_error() {
    check(
        r#"let x = []; x += [1]; !! x.push(item)
        [0] * 5 !! rep(0, n)
        let x = []; for i in 0..3 { x.append(i) } !! x.push(..)
        let r = 0; if true { let r = 5; } !! remove `let`
        let a = [1]; for v in a { v = v * 2; } !! is a copy
        [1, NA] == NA !! is_missing
        let p = 1; print("p = ${p}") !! backticks
        #{ a: 1 } + #{ a: 2 } !! the key `a`
        let total = 0; for v in [1, 2] { v *= 2; total += v; } total ==> 6"#,
    );
    assert!(Notebook::new().attempt("// A title\rprint(1)").unwrap_err().contains("CR alone"));
}

#[test]
fn an_error_names_our_way_to_write_it() {
    check(
        r#"[x * 2 for x in v] !! map
        let f = function(x) x^2 !! closure
        let t = table(#{ sex: ["F"] }); len(t) ==> 1
        t[t.sex = "F"] !! `==`
        t[t.sex == "F", ] !! no comma
        for i in range(3): print(i) !! braces
        print(f"p={p}") !! backtick
        library(ggplot2) !! built in
        glm(t, "sex ~ 1", #{ family: binomial }) !! in quotes
        lm("y ~ x", t) !! data come first
        plot([1], #{ xlab: "x" }) !! `x_label`
        log(#{ f: 0.5 }) !! `x.f`"#,
    );
}

#[test]
fn a_fit_says_when_its_formula_is_no_log_likelihood() {
    let said = |model: &str| {
        let notebook = Notebook::new();
        let outcome = notebook.attempt(&format!("fit(log_likelihood({model})).estimate"));
        [notebook.output(), outcome.err().unwrap_or_default()].concat()
    };
    let one = |formula: &str| said(&format!("#{{ f: probability(0.5) }}, |p| {formula}"));
    assert!(one("p.f^6 * (1 - p.f)^2").contains("take its log"));
    assert!(one("dbinom([1, 2, 2], 2, p.f)").contains("take its log"));
    assert!(one("-dbinom(6, 8, p.f, #{ log: true })").contains("remove the minus"));
    let normal = "#{ m: real(0), s: positive(1) }, |p| -sum(dnorm([1, 2, 4], p.m, p.s, #{ log: true }))";
    assert!(said(normal).contains("remove the minus"));
    assert_eq!(one("6 * log(p.f) + 2 * log(1 - p.f)"), "");
    assert_eq!(one("log(p.f * dbeta([0.02, 0.3, 0.6, 0.8, 0.45, 0.2], 0.5, 1) + 1 - p.f)"), "");
    assert_eq!(said("#{ mean: positive(5) }, |p| 90 * log(p.mean) - 10 * p.mean"), "");
}
