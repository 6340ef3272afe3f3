//! Regression, tests and matrices.

use crate::support::{Notebook, check, project};

#[test]
fn agree_with_r() {
    let notebook = Notebook::with(&format!("let d = read_table({:?});", project("tests/data/statistics/people.csv")));
    for line in std::fs::read_to_string(project("tests/data/statistics/expected.txt")).unwrap().lines() {
        let (code, numbers) = line.split_once(" ==> ").unwrap();
        let (found, expected): (_, Vec<f64>) =
            (notebook.numbers(code), numbers.split_whitespace().map(|x| x.parse().unwrap()).collect());
        let agrees = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= 1e-8 * b.abs();
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(agrees),
            "{code}\n{found:?}\n{expected:?}"
        );
    }
    assert!(notebook.output().contains("leaves out 2 of 120 rows"));
}

#[test]
fn separation_gives_no_finite_estimate() {
    let notebook = Notebook::with(
        "let d = table(#{ y: [0, 0, 1, 0, 1, 1, 1, 1], g: [0, 0, 0, 0, 0, 1, 1, 1], x: [1, 2, 5, 3, 6, 7, 8, 9] });",
    );
    for options in [r#"family: "binomial""#, r#"family: "binomial", link: "probit""#] {
        notebook.check(&format!(
            r#"
            let r = glm(d, "y ~ g", #{{ {options} }}); [r.separated, r.estimate.g, r.p_value.g, confint(r, "g")[1]] ==> [["g"], null, null, "inf"]
            glm(d, "y ~ x", #{{ {options} }}).separated ==> ["intercept", "x"]
            fit(glm(d, "y ~ x", #{{ {options} }})).estimate ==> {{"intercept": null, "x": null}}
            "#
        ));
    }
    notebook.close(r#"glm(d, "y ~ g", #{ family: "binomial" }).estimate.intercept"#, &[(2.0f64 / 3.0).ln()], 1e-8);
    notebook.check(r#"glm(d, "1 - y ~ g", #{ family: "poisson" }).separated ==> ["g"]"#);
}

#[test]
fn a_regression_that_cannot_be_trusted_is_refused() {
    Notebook::with(
        r#"let d = table(#{ y: [1, 2, 2, 1], x: [1, 2, 3, 5], z: [2, 4, 6, 10], age: ["34", "51", "4o", "29"] });"#,
    )
    .check(
        r#"
        lm(d, "y ~ x + z") !! `z` is constant, or a combination
        lm(d, "y ~ x^2") !! I(age^2)
        lm(d, "y ~ age") !! "4o"
        lm(d, "y ~ ag") !! did you mean `age`?
        glm(d, "y ~ x", #{ family: "binomial" }) !! y == 2
        glm(d, "y ~ x") !! `family` is required
        lrt(lm(d[0..3], "y ~ 1"), lm(d, "y ~ x")) !! different data
        "#,
    );
    check(
        "
        solve([[1, 2, 3], [4, 5, 6], [7, 8, 9]]) !! singular
        cholesky([[1, 2], [2, 1]]) !! not positive definite
        eigen([[1, 2], [3, 4]]) !! not symmetric
        matmul([[1, 2]], [1, 2, 3]) !! 2 columns
        chisq_test([[0.3, 0.7], [0.4, 0.6]]) !! not frequencies
        ",
    );
}

#[test]
fn resampling_has_the_known_answers() {
    let notebook = Notebook::with("set_seed(1); let x = rnorm(50);");
    notebook.close("bootstrap(x, mean, 20000).se / sqrt(var(x) * 49 / 50 / 50)", &[1.0], 0.02);
    // One of the 20 ways to split six people is as extreme.
    notebook.close(r#"permutation_test([5, 6, 7, 1, 2, 3], [1, 1, 1, 0, 0, 0], |y, g| sum(y * g), #{ alternative: "greater" }).p_value"#, &[0.05], 0.008);
    notebook.close("let z = rmvnorm(40000, [1, -1], [[4, 1], [1, 1]]); [col_means(z), cov(column(z, 0), column(z, 1)), var(column(z, 0)) / 4]", &[1.0, -1.0, 1.0, 1.0], 0.04);
}

/// At each end, the fit with that coefficient held is worse by the chi-square's 95% point.
#[test]
fn a_regression_interval_ends_where_the_deviance_says() {
    let notebook = Notebook::with(
        r#"set_seed(3); let t = table(#{ x: rnorm(60), z: runif(60) });
        t.case = rbinom(60, 1, logistic(t.x)); t.count = rpois(60, exp(t.x / 2));"#,
    );
    for (y, options) in
        [("case", r#""binomial""#), ("case", r#""binomial", link: "probit""#), ("count", r#""poisson""#)]
    {
        let code = format!(
            r#"let regress = |t, terms| glm(t, "{y} ~ " + terms, #{{ family: {options} }}); let whole = regress(t, "x + z");
            confint(whole, "x").map(|end| {{ t.held = end * t.x; regress(t, "z + offset(held)").deviance - whole.deviance }})"#
        );
        notebook.close(&code, &[3.841458820694124; 2], 1e-7);
    }
}

#[test]
fn the_streams_of_seeds_are_unrelated() {
    let notebook =
        Notebook::with("fn draws(seed) { replicate(4000, |k| { set_seed(seed, #{ stream: k }); runif(1)[0] }) }");
    notebook.close(
        "let a = draws(1); [mean(a), 12 * var(a), cor(a, draws(2)), cor(a[1..], a[0..3999])]",
        &[0.5, 1.0, 0.0, 0.0],
        0.05,
    );
    notebook.check("len(unique(concat(draws(1), draws(2)))) ==> 8000");
}

#[test]
fn a_system_is_solved_whatever_the_sizes_of_its_rows() {
    check(
        "solve([[1, 1e20], [1, 1]], [1e20, 2]) ==> [1, 1]
        solve([[49, 0], [0, 49]], [49, 98]) ==> [1, 2]
        inverse([[2, 0], [1, 4]]) ==> [[0.5, 0], [-0.125, 0.25]]
        solve([[0, 0], [1, 2]], [1, 1]) !! singular",
    );
}
