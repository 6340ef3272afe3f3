//! Segregation models against enumeration, the reference cases and simulation.

use crate::peeling::{column, drop_genes, enumerate, mendel};
use crate::support::{Dice, Notebook, family_code, flatten, project, random_family, read_json};

#[test]
fn the_reference_cases_match() {
    for (name, rule) in [
        ("complete-inbred", "\"complete\""),
        ("complete-nuclear", "\"complete\""),
        ("incomplete-nuclear", "#{ pi: 0.4 }"),
        ("multiplex-nuclear", "#{ at_least: 2 }"),
        ("proband-extended", "\"proband\""),
    ] {
        let folder = project("tests/data/segregation").join(name);
        let case = read_json(&folder.join("expected.json"));
        let notebook = Notebook::with(&format!(
            r#"fn model(rule) {{ segregation(read_pedigrees({:?}), #{{ inheritance: "dominant", trait: "affected", locus: "genotype", allele: "A", ascertainment: rule, frame: "nonfounders" }}) }}
            let best = fit(model({rule})); let naive = fit(model("none"));"#,
            folder.join("families.csv")
        ));
        for (code, field, kind) in [
            (&*format!("best.model.at(#{})", case["inputs"]["truth"]), "/loglik_at_truth", "loglik"),
            ("best.estimate", "/estimate", "estimate"),
            ("best.loglik", "/loglik", "loglik"),
            ("sum(family_loglik(best).loglik)", "/loglik", "loglik"),
            ("best.se", "/se", "se"),
            (r#"map(["q", "f", "c"], |name| confint(best, name))"#, "/profile_95", "profile_95"),
            ("naive.estimate", "/ignoring_ascertainment/estimate", "estimate"),
            ("naive.loglik", "/ignoring_ascertainment/loglik", "loglik"),
        ] {
            notebook.close(
                code,
                &flatten(case["expected"].pointer(field).unwrap()),
                case["tolerance"][kind].as_f64().unwrap(),
            );
        }
    }
}

type Rule = (&'static str, fn(usize) -> f64);

const RULES: [Rule; 6] = [
    ("\"none\"", |_| 1.0),
    ("\"complete\"", |r| f64::from(r >= 1)),
    ("#{ at_least: 2 }", |r| f64::from(r >= 2)),
    ("\"single\"", |r| r as f64),
    ("#{ pi: 0.3 }", |r| 1.0 - 0.7f64.powi(r as i32)),
    ("|r| r^2 / (r^2 + 5)", |r| (r * r) as f64 / (r * r + 5) as f64),
];

#[test]
fn likelihoods_and_genotype_chances_agree_with_enumeration() {
    let (mut dice, q, risks, taus) = (Dice(16), 0.2, [0.1, 0.5, 0.8], [0.1, 0.4, 0.7]);
    for round in 0..144 {
        let (people, (rule, chance)) = (random_family(&mut dice, 6, 0.5), RULES[round % 6]);
        let (x_linked, general, given) = (round / 6 % 3 == 1, round / 6 % 3 == 2, round / 18 % 2 == 1);
        let typed: Vec<Option<usize>> = drop_genes(&mut dice, &people, x_linked, 2)
            .iter()
            .enumerate()
            .map(|(i, genes)| (i == 1 || dice.below(3) == 0).then_some(genes[0] + genes[1]))
            .collect();
        let status: Vec<Option<bool>> = (0..people.len())
            .map(|i| if i < 2 { Some(true) } else { dice.pick(&[None, Some(false), Some(true)]) })
            .collect();
        let frame: Vec<bool> = (0..people.len()).map(|i| i < 2 || dice.below(3) > 0).collect();
        let members: Vec<usize> = (0..people.len()).filter(|&i| frame[i] && status[i].is_some()).collect();
        let (mut joint, mut selected, mut last) = (0.0, 0.0, [0.0; 3]);
        let passes = |genes: [usize; 2], allele: usize| {
            if general {
                [1.0 - taus[genes[0] + genes[1]], taus[genes[0] + genes[1]]][allele]
            } else {
                mendel(genes, allele)
            }
        };
        enumerate(&people, x_linked, &[1.0 - q, q], &passes, &mut |genes, prior| {
            let (copies, fits) = (
                |i: usize| genes[i][0] + genes[i][1],
                (0..genes.len()).all(|i| typed[i].is_none_or(|n| n == genes[i][0] + genes[i][1])),
            );
            let shows = |i: usize, affected: bool| if affected { risks[copies(i)] } else { 1.0 - risks[copies(i)] };
            let weight = prior
                * f64::from(fits)
                * (0..genes.len()).map(|i| status[i].map_or(1.0, |affected| shows(i, affected))).product::<f64>();
            joint += weight;
            last[copies(genes.len() - 1)] += weight;
            let outcome = |code: usize| {
                chance(code.count_ones() as usize)
                    * members.iter().enumerate().map(|(bit, &i)| shows(i, code >> bit & 1 == 1)).product::<f64>()
            };
            selected += prior * f64::from(fits || !given) * (0..1 << members.len()).map(outcome).sum::<f64>();
        });
        let expected = (joint * chance(members.iter().filter(|&&i| status[i] == Some(true)).count()) / selected).ln();
        let columns = format!(
            "affected: {}, copies: {}, frame: {frame:?}",
            column(&status, bool::to_string),
            column(&typed, usize::to_string)
        );
        let extras = [
            (x_linked, r#"chromosome: "X","#),
            (general, r#"transmission: "general","#),
            (given, r#"given: "genotypes","#),
        ];
        let extras: String = extras.iter().filter(|extra| extra.0).map(|extra| extra.1).collect();
        let notebook = Notebook::with(&format!(
            r#"let m = segregation({}, #{{ inheritance: "codominant", locus: "copies", frame: "frame", {extras} ascertainment: {rule} }});
            let all = #{{ q: {q}, f0: 0.1, f1: 0.5, f2: 0.8, tau0: 0.1, tau1: 0.4, tau2: 0.7 }}; let point = to_map(m.parameters, map(m.parameters, |name| all[name]));"#,
            family_code(&people, &columns)
        ));
        notebook.close("[m.at(point), family_loglik(m, point).loglik]", &[expected; 2], 1e-11);
        notebook.close(r#"last(risks(m, point).table[["p0", "p1", "p2"]])"#, &last.map(|weight| weight / joint), 1e-11);
    }
}

#[test]
fn the_selectable_outcomes_have_probability_one() {
    let notebook = Notebook::with(
        r#"let shape = annotate(nuclear(["M", "F", "F"]).add_children(3, 4, 1), #{ mz_twin: [NA, NA, NA, "t", "t", NA], age: [70, 65, 40, 38, 38, 15], sex2: [0, 1, 0, 1, 1, 0] });
        fn total(options, point, is_selectable) {
            let outcomes = filter(map(0..64, |code| floor(code / 2^(0..6)) % 2 == 1), is_selectable);
            sum(exp(family_loglik(segregation(pedigrees(map(outcomes, |affected| annotate(shape, #{ affected: affected, proband: (0..6) == 2 }))), options), point).loglik))
        }
        let point = #{ q: 0.2, f: 0.7, c: 0.1 };"#,
    );
    for (rule, chance) in RULES {
        let least = (0..).find(|&r| chance(r) > 0.0).unwrap();
        notebook.close(
            &format!(r#"total(#{{ inheritance: "recessive", ascertainment: {rule} }}, point, |a| sum(a) >= {least})"#),
            &[1.0],
            1e-12,
        );
    }
    notebook.close(
        r#"total(#{ inheritance: "x_dominant", ascertainment: "proband" }, point, |a| a[2])"#,
        &[1.0],
        1e-12,
    );
    let options = r#"#{ inheritance: "dominant", ascertainment: "complete", frame: "nonfounders", age: "age", covariates: "sex2" }"#;
    notebook.close(
        &format!("total({options}, point + #{{ sex2: 0.5, onset_mean: 30, onset_sd: 12 }}, |a| any(a[2..]))"),
        &[1.0],
        1e-12,
    );
}

/// Each estimate is within 4 standard errors of the truth.
#[test]
fn simulating_and_fitting_recovers_the_truth() {
    let notebook = Notebook::with(
        r#"set_seed(17);
        let template = annotate(nuclear(4), #{ affected: true, y: [3.1, 0.2, 4.5, 1, 2, 3], copies: [1, NA, 1, NA, 0, NA], proband: #{ "3": true }, age: [70, 60, 45, 35, 28, 20], class: [1, 2, 1, 2, 1, 2] });
        fn worst(options, truth) {
            let options = options + #{ locus: "copies" };
            let r = fit(segregation(simulate(segregation(template, options), truth, 1500), options), #{ starts: 1 });
            max(abs(r.table.estimate - r.model.start_vector(truth)) / r.table.se)
        }
        fn start_vector(model, truth) { reduce(values(truth), |all, part| concat(all, if type_of(part) == "map" { values(part) } else { part }), []) }
        let usual = #{ q: 0.15, f: 0.7, c: 0.1 };"#,
    );
    let rules = RULES
        .map(|rule| rule.0)
        .into_iter()
        .chain(["\"proband\""])
        .map(|rule| (format!(r#"inheritance: "dominant", ascertainment: {rule}"#), "usual"));
    let others = [
        (r#"inheritance: "x_recessive", ascertainment: #{ pi: "estimate" }"#, "usual + #{ pi: 0.4 }"),
        (
            r#"inheritance: "dominant", ascertainment: "complete", liability: "class""#,
            r#"#{ q: 0.15, f: #{ "1": 0.5, "2": 0.8 }, c: #{ "1": 0.05, "2": 0.2 } }"#,
        ),
        (
            r#"inheritance: "dominant", ascertainment: "complete", age: "age""#,
            "usual + #{ onset_mean: 30, onset_sd: 10 }",
        ),
        (
            r#"inheritance: "codominant", trait: "y", ascertainment: "complete", threshold: 3, covariates: "age""#,
            "#{ q: 0.2, mean2: 4, mean1: 2, mean0: 0, sd: 1, age: 0.02 }",
        ),
        (
            r#"ascertainment: "single", parameters: #{ a: 0, b: 0 }, penetrance: |p, g, who| logistic(p.a + p.b * g + who.age / 50)"#,
            "#{ q: 0.2, a: -3, b: 1.5 }",
        ),
    ];
    for (options, truth) in rules.chain(others.map(|(options, truth)| (options.to_owned(), truth))) {
        let code = format!("worst(#{{ {options} }}, {truth})");
        let code = if options.contains("x_rec") {
            format!(r#"template = annotate(template, #{{ copies: [NA, 1, NA, 1, NA, 1] }}); {code}"#)
        } else {
            code
        };
        notebook.close(&code, &[0.0], 4.0);
    }
}

/// The tutorial's example: each family has a proband and one relative, both typed.
#[test]
fn given_the_genotypes_relatives_are_binomial() {
    let code = r#"let relatives = zip(rep([1, 1, 0, 0], [6, 2, 1, 9]), rep([true, false, true, false], [6, 2, 1, 9]));
        let families = pedigrees(map(relatives, |r| annotate(nuclear(2), #{ copies: [1, 0, 1, r[0]], affected: [NA, NA, true, r[1]], proband: #{ "3": true } })));
        let r = fit(segregation(families, #{ inheritance: "dominant", locus: "copies", ascertainment: "proband", given: "genotypes" }));
        [r.estimate, r.se]"#;
    Notebook::new().close(code, &[0.75, 0.1, 0.153093109, 0.09486833], 1e-8);
}

#[test]
fn bad_families_are_named() {
    Notebook::with(r#"let f = pedigrees([annotate(nuclear(2), #{ affected: [true, false, false, false], g: ["a/a", "a/a", "A/a", NA] })]); let d = #{ inheritance: "dominant" };"#).check(
        r#"
        segregation(f, d) !! `ascertainment` is required
        segregation(f, d + #{ ascertainment: "complete", frame: "nonfounders" }) !! family 1 could not have been selected: it has 0 affected in the frame
        segregation(f, d + #{ ascertainment: "proband" }) !! no one is marked as its proband
        segregation(f, d + #{ ascertainment: "none", locus: "g", allele: "A" }) !! family 1: the genotypes of `1`, `2`, `3` cannot all be right
        segregation(f, d + #{ ascertainment: "none", locus: "g", allele: "B" }) !! unknown allele `B`
        segregation(f, d + #{ ascertainment: |r| 2 * r }) !! a probability
        fit(segregation(f, d + #{ ascertainment: "none" }), #{ fixed: #{ f: 0, c: 0 } }) !! family 1: its data
        "#,
    );
}
