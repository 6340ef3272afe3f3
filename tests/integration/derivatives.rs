//! The tape against the interpreter, and its derivatives against finite differences.

use crate::support::{Dice, Notebook, assert_close};

/// Smooth in `@`, `#` and `$`, each of which stands for a value between 0 and 1.
const FORMS: &[&str] = &[
    "@ + #",
    "@ - #",
    "@ * #",
    "@ / #",
    "@^#",
    "@^2",
    "@^3",
    "2^@",
    "-@",
    "abs(@ - 2)",
    "sqrt(@)",
    "exp(@)",
    "expm1(@)",
    "log(@)",
    "log1p(@)",
    "log10(@)",
    "log2(@)",
    "log(@, 2 + #)",
    "sin(@)",
    "cos(@)",
    "tan(@)",
    "asin(@)",
    "acos(@)",
    "atan(@)",
    "tanh(@)",
    "atanh(@)",
    "gamma(@)",
    "lgamma(@)",
    "lgamma(@ - 2)",
    "logit(@)",
    "lbeta(@, #)",
    "lchoose(5 + @, 2 + #)",
    "(7 + @) % (3 + # / 9)",
    "max(@, # + 1)",
    "pmin(@, # + 1)",
    "if @ > # + 1 { @ } else { # * @ }",
    "helper(@, #)",
    "sum(data * @)",
    "mean(exp(data * @) * #)",
    "sd([@, # + 1, 3])",
    "prod([@, #, $])",
    "log_sum_exp([@, #, -$])",
    "log_sum_exp(data * @)",
    "cumsum([@, #, $])[1]",
    "last(cumprod(data * @))",
    "sum(ifelse(data > 1, log(data - 1) * @, #))",
    "sum([@, #, $][[0, 2, 2]])",
    "sum(concat(data * @, #)[1..])",
    "sum(rep([@, #], 2))",
    "sum(diff(data * @))",
    "matmul([data, data^2], [@, #, $])[1]",
    "sum(map(data, |x| x^@))",
    "{ let v = zeros(2); v[0] = @; v.push(#); v[1] += $; sum(v^2) }",
    "{ let s = 0; let done = data.map(|x| { s += x * @; }); s }",
    "dnorm(@, #, $)",
    "dnorm(@, #, $, #{ log: true })",
    "pnorm(@, #, $)",
    "pnorm(9 + @, #, $, #{ upper: true, log: true }) / 99",
    "qnorm(@)",
    "qchisq(@, 3, #{ upper: true })",
    "dchisq(@, 1 + #)",
    "pchisq(@, 3)",
    "pchisq(9 * @, 5 * #, #{ upper: true })",
    "dt(@, 1 + #)",
    "pt(@ - #, 2 + $)",
    "pt(0 * @, 2 + #)",
    "pt(@, 4)",
    "df(@, 1 + #, 2 + $)",
    "pf(@, 1 + #, 2 + $)",
    "dbinom(2, 5, @)",
    "dbinom(0, 5, @, #{ log: true })",
    "pbinom(2, 5, @)",
    "dpois(2, @)",
    "ppois(1, @, #{ upper: true })",
    "dbeta(@, 1 + #, $)",
    "pbeta(@, 3 * #, 3 * $)",
    "pbeta(@, 2, 3, #{ log: true })",
    "dgamma(@, #, $)",
    "pgamma(6 * @, 2 * #, $)",
    "dexp(@, #)",
    "pexp(@, #)",
    "dlogis(@, #, $)",
    "plogis(@, #, $, #{ upper: true })",
    "dunif(0, -@, #)",
    "punif(0, -@, #)",
    "sum(dnorm(data, @, #))",
    "sum(ppois([0, 1, 3], data * @))",
];

fn expression(dice: &mut Dice, form: &str, depth: usize) -> String {
    let mut operand = || match depth {
        0 => dice.pick(&["p.a", "p.b", "p.v[0]", "p.v[1]", "p.v[2]"]).to_owned(),
        _ => {
            let form = dice.pick(FORMS);
            format!("(0.2 + 0.6 * logistic({}))", expression(dice, form, depth - 1))
        }
    };
    let form = form.replace("#{", "OPTIONS");
    form.split_inclusive(['@', '#', '$'])
        .map(|part| {
            part.strip_suffix(['@', '#', '$']).map_or(part.to_owned(), |before| format!("{before}{}", operand()))
        })
        .collect::<String>()
        .replace("OPTIONS", "#{")
}

#[test]
fn derivatives_agree_with_finite_differences_of_the_interpreter() {
    let notebook = Notebook::with(
        "let data = [0.5, 1.5, 2];
        fn helper(x, y) { let total = 0; for k in 1..4 { total += x^k / y; } total }
        fn point(x) { #{ a: x[0], b: x[1], v: x[2..] } }
        fn slopes(f, x) { map(0..5, |i| { let h = 1e-3 * ((0..5) == i); (8 * (f(x + h) - f(x - h)) - f(x + 2 * h) + f(x - 2 * h)) / 12e-3 }) }",
    );
    let mut dice = Dice(10);
    for (index, form) in FORMS.iter().chain(FORMS).enumerate() {
        let (body, x) = (expression(&mut dice, form, index / FORMS.len()), [0; 5].map(|_| 0.25 + 0.5 * dice.uniform()));
        notebook.run(&format!(
            "let x = {x:?}; let f = |p| {body}; let plain = |x| f(point(x)); let model = log_likelihood(point(x), f);"
        ));
        let exact = notebook.numbers("[score(model, point(x)), -information(model, point(x))]");
        let rough = notebook.numbers("[slopes(plain, x), slopes(|x| slopes(plain, x), x)]");
        assert_close(&exact, &rough, 1e-6 * rough.iter().fold(1.0, |most: f64, x| most.max(x.abs())), &body);
        // With no iterations a fit is one recording; with one, it is a replay elsewhere.
        let replayed = notebook.run(
            r#"let r = fit(model, #{ method: "gradient", step: "fixed", rate: 1e-4, max_iterations: 1 }); r.exact"#,
        );
        assert_eq!(replayed, true, "{body}");
        notebook.close("if r.iterations > 0 { r.trace.loglik[0] - f(r.last) } else { 0 }", &[0.0], 1e-12);
    }
}

#[test]
fn what_cannot_be_traced_is_interpreted_with_the_same_answer() {
    let notebook = Notebook::with("let calls = 0; let kept = []; let bump = { let n = 0; || { n += 1; n } };");
    for oddity in [
        "calls += 1;",
        "kept.push(p.f);",
        "bump();",
        "set_seed(1); runif(1);",
        "print(p.f);",
        "let s = `${p.f}`;",
        "let s = sort([p.f, p.c])[0];",
        "switch p.f { 2 => return 0, _ => 0 };",
        "try { dnorm(0, 0, -p.f); return 0; } catch { }",
        "let j = to_json(p);",
        "let m = matrix([[p.f]]);",
        "if identical(p.f, 2) { return 0; }",
        "let r = round(p.f, 2);",
        "let inner = fit(lod_counts(1, 9));",
    ] {
        notebook.run(&format!(
            "let r = fit(log_likelihood(#{{ f: probability(0.5), c: probability(0.2) }}, |p| {{
                {oddity} 6 * log(p.f) + 2 * log(1 - p.f) + log(p.c) + 9 * log(1 - p.c)
            }}), #{{ starts: 2 }});"
        ));
        notebook.close("[r.exact, r.estimate, r.se]", &[0.0, 0.75, 0.1, 0.153093109, 0.09486833], 1e-7);
    }
    notebook.check("all(kept, |f| f >= 0 && f <= 1) ==> true");
    notebook.check("fit(log_likelihood(#{ a: 0 }, |p| -(p.a - rnorm(1))^2)) !! different values at one point");
}

#[test]
fn a_branch_is_followed_wherever_the_fit_goes() {
    let model = "log_likelihood(#{ m: -30 }, |p| { let s = 0; for y in [1, 2, 4, 40] { let r = abs(y - p.m); s -= if r < 2 { r^2 / 2 } else { 2 * r - 2 }; } s })";
    Notebook::new().close(&format!("let r = fit({model}); [r.exact, r.estimate.m]"), &[1.0, 3.0], 1e-9);
}
