//! Scripts, notebooks and reports.

use punnett::frontend::examples::FILES;
use punnett::session::notebook::{from_script, to_script};
use serde_json::{Value, json};

use crate::support::{Dice, Folder};

#[test]
fn a_script_survives_becoming_a_notebook() {
    let lines = [
        "// %%",
        "// %% [markdown]",
        "//%% Setup",
        "// %% [raw]",
        r#"// %% {"tags":["a"]}"#,
        "// // %%",
        "// prose $x$",
        "//tight",
        "//",
        "",
        "  ",
        "let x = 1;",
        "fn f() {\n// %%\n}",
        "`a\n// %%\n`",
        "#| echo: false",
        "é 🧬",
    ];
    let mut dice = Dice(8);
    let random = (0..2000).map(|_| {
        (0..dice.below(10)).flat_map(|_| [dice.pick(&lines), dice.pick(&["\n", "\n", "\r\n"])]).collect::<String>()
            + dice.pick(&["", "x"])
    });
    for script in random.chain(FILES.iter().map(|file| file.1.to_owned())) {
        assert_eq!(to_script(&from_script(&script)).unwrap(), script);
    }
}

#[test]
fn a_notebook_survives_becoming_a_script() {
    let cell = |kind: &str, source: &str, metadata: Value| json!({ "cell_type": kind, "source": source, "metadata": metadata });
    let cells = [
        cell("markdown", "# Title\n\n%% not a mark\n    indented", json!({})),
        cell("code", "// %%\nlet x = 1;", json!({ "tags": ["parameters"] })),
        cell("code", "", json!({})),
        cell("raw", "---", json!({ "title": "a {b}" })),
    ];
    let again: Value =
        serde_json::from_str(&from_script(&to_script(&json!({ "cells": cells }).to_string()).unwrap())).unwrap();
    let text =
        |cell: &Value| cell["source"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect::<String>();
    let found: Vec<Value> = again["cells"]
        .as_array()
        .unwrap()
        .iter()
        .map(|c| cell(c["cell_type"].as_str().unwrap(), &text(c), c["metadata"].clone()))
        .collect();
    assert_eq!(found, cells);
}

#[test]
fn convert_replaces_nothing_unasked() {
    let folder = Folder::new();
    folder.write("a.rhai", "print(1)");
    folder.write("a.ipynb", "my results");
    assert!(folder.fails(&["convert", "a.rhai", "a.ipynb"]).contains("--force"));
    folder.succeeds(&["convert", "a.rhai", "a.ipynb", "--force"]);
    assert_eq!(folder.succeeds(&["run", "a.ipynb"]), "1\n");
}

#[test]
fn a_report_is_self_contained_and_keeps_text_as_text() {
    let folder = Folder::new();
    let script = r#"// %% [markdown]
// # A <script>title</script>
// Mathematics: $\frac{a}{b} < \text{<script>}$, and a [link](javascript:alert(1)).
// %%
print("<script>");
plot([1, 2], #{ title: "<script>" });
table(#{ "<script>": ["<script>"] })
"#;
    folder.write("a.rhai", script);
    folder.succeeds(&["run", "a.rhai", "--html", "a.html"]);
    let page = folder.read("a.html");
    assert!(["<mfrac>", "<table", "src=\"data:image/png;base64,", "<h1>"].iter().all(|part| page.contains(part)));
    assert!(
        !page.contains("<script") && !page.contains("href=\"javascript") && !page.contains("src=\"http"),
        "{page:.3000}"
    );
}
