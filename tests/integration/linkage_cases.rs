//! The cases of `tests/data/linkage`, whose values come from pedprobr, paramlink2, FASTLINK and MERLIN.

use serde_json::Value;

use crate::support::{Notebook, flatten, project, read_json};

/// `code` gives, for a case's inputs, each expected field with the script for it.
fn check_cases(prefix: &str, count: usize, code: impl Fn(&Value) -> Vec<(&'static str, String)>) {
    let folders = std::fs::read_dir(project("tests/data/linkage")).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> =
        folders.filter(|folder| folder.file_name().unwrap().to_str().unwrap().starts_with(prefix)).collect();
    assert_eq!(cases.len(), count);
    for folder in cases {
        let case = read_json(&folder.join("expected.json"));
        let notebook = Notebook::with(&format!(
            "let data = read_merlin({:?}); let disease = read_disease_model({:?});",
            folder.join("input"),
            folder.join("input.model")
        ));
        let fields = code(&case["inputs"]);
        assert_eq!(fields.len(), case["expected"].as_object().unwrap().len());
        for (field, code) in fields {
            notebook.close(
                &format!("{code} // {folder:?}").replace(" // ", "  // "),
                &flatten(&case["expected"][field]),
                case["tolerance"][field].as_f64().unwrap(),
            );
        }
    }
}

#[test]
fn marker_likelihoods() {
    check_cases("likelihood-", 5, |_| vec![("ln_likelihood", "marker_loglik(data).loglik".to_owned())]);
}

#[test]
fn two_point_lods() {
    check_cases("twopoint-", 4, |inputs| {
        vec![(
            "lod",
            format!("sort(two_point(data, disease, #{{ theta: {} }}).table, \"theta\").lod", inputs["thetas"]),
        )]
    });
}

#[test]
fn multipoint_lods() {
    check_cases("multipoint-", 4, |inputs| {
        let scan = format!("multipoint(data, disease, #{{ positions: {} }})", inputs["positions_cm"]);
        let fields = [
            ("lod", "table.lod"),
            ("alpha", "table.alpha"),
            ("hlod", "table.hlod"),
            ("family_lod", "by_family.lod"),
            ("marker_ln_likelihood", "marker_loglik"),
        ];
        fields.map(|(field, property)| (field, format!("{scan}.{property}"))).into()
    });
}

#[test]
fn allele_sharing() {
    check_cases("npl", 1, |inputs| {
        let code = |score: &str, model: &str, column: &str| {
            let options = format!("score: {score:?}, model: {model:?}, positions: {}", inputs["positions_cm"]);
            format!("npl(data, #{{ {options} }}).table.{column}")
        };
        vec![
            ("all_z", code("all", "linear", "z")),
            ("all_linear_delta", code("all", "linear", "delta")),
            ("all_linear_lod", code("all", "linear", "lod")),
            ("all_exponential_delta", code("all", "exponential", "delta")),
            ("all_exponential_lod", code("all", "exponential", "lod")),
            ("pairs_z", code("pairs", "linear", "z")),
            ("pairs_linear_delta", code("pairs", "linear", "delta")),
            ("pairs_linear_lod", code("pairs", "linear", "lod")),
            ("pairs_exponential_delta", code("pairs", "exponential", "delta")),
            ("pairs_exponential_lod", code("pairs", "exponential", "lod")),
        ]
    });
}

#[test]
fn identity_by_descent_and_information() {
    check_cases("ibd", 1, |inputs| {
        let pairs = format!("map({}, |pair| #{{ id1: pair[0], id2: pair[1] }})", inputs["pairs"]);
        let table = format!("ibd(data, #{{ pairs: {pairs}, positions: {} }})", inputs["positions_cm"]);
        vec![("ibd", format!("map({table}, |row| [row.p0, row.p1, row.p2])"))]
    });
    check_cases("information", 1, |inputs| {
        let positions = &inputs["positions_cm"];
        vec![("information", format!("information_content(data, #{{ positions: {positions} }}).table.information"))]
    });
}
