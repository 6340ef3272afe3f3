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
