//! What follows from each function's one declaration.

use std::collections::HashSet;

use punnett::library::help::{declarations, reference};
use punnett::script::Need;

use crate::support::{Dice, Folder, Notebook, files_under, project};

#[test]
fn every_function_has_an_example_that_calls_it_and_runs() {
    let (folder, mut names, mut faults) = (Folder::new(), HashSet::new(), Vec::new());
    for declaration in declarations() {
        assert!(names.insert(declaration.name), "{} is declared twice", declaration.name);
        assert!(declaration.example().contains(&format!("{}(", declaration.name)), "{}", declaration.name);
        let output = folder.command(&["eval", &declaration.example(), "--figures", "figures"]).output().unwrap();
        faults.extend((!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap()));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn help_shows_usage_arguments_and_example() {
    let notebook = Notebook::new();
    notebook.run("?pchisq");
    let page = notebook.output();
    assert!(
        page.contains("pchisq(q, df, #{ upper, log })")
            && page.contains("default false")
            && page.contains("pchisq(3.84"),
        "{page}"
    );
    assert!(notebook.session.inspect("1 + pchisq(3, ", 14).is_some());
}

/// `UPDATE_REFERENCE=1` rewrites it.
#[test]
fn the_reference_is_current() {
    let (folder, pages) = (project("docs/reference"), reference());
    if std::env::var_os("UPDATE_REFERENCE").is_some() {
        std::fs::create_dir_all(&folder).unwrap();
        pages.iter().for_each(|(name, text)| std::fs::write(folder.join(name), text).unwrap());
    }
    assert_eq!(files_under(&folder, "md").len(), pages.len());
    for (name, text) in pages {
        assert!(
            std::fs::read_to_string(folder.join(&name)).unwrap() == text,
            "{name} is out of date; run the tests with UPDATE_REFERENCE=1"
        );
    }
}

#[test]
fn the_code_in_the_manual_runs() {
    for page in files_under(&project("docs"), "md")
        .into_iter()
        .filter(|page| page.parent() == Some(&project("docs")))
        .chain([project("README.md")])
    {
        let (folder, text) = (Folder::new(), std::fs::read_to_string(&page).unwrap());
        folder.succeeds(&["examples", "."]);
        let blocks: Vec<&str> = text.split("```rhai\n").skip(1).filter_map(|rest| rest.split("```").next()).collect();
        let script = folder.write(page.file_name().unwrap().to_str().unwrap(), blocks.join("// %%\n"));
        folder.succeeds(&["run", script.to_str().unwrap()]);
    }
}

#[test]
fn no_arguments_make_a_function_panic() {
    let values = [
        "0",
        "1",
        "3",
        "-1",
        "0.5",
        "NA",
        "inf",
        "1e18",
        "true",
        "\"\"",
        "\"a\"",
        "()",
        "[]",
        "[1]",
        "[0.2, 0.5, 0.3]",
        "[1, NA]",
        "[\"a\", \"b\"]",
        "[[1, 2], [2, 5]]",
        "[[], []]",
        "0..0",
        "2..",
        "0..1e15",
        "#{}",
        "#{ a: 1 }",
        "table()",
        "table(#{ a: [1, 2] })",
        "|x| x",
        "|| 1",
        "|a, b| a",
        "nuclear(2)",
        "curve(sqrt, 0, 1)",
        "fit(lod_counts(1, 9))",
        "#{ theta: 0.2 }",
        "\"theta\"",
        "\"a ~ 1\"",
    ];
    let (notebook, mut dice, mut faults) = (Notebook::new(), Dice(7), Vec::new());
    for declaration in
        declarations().filter(|declaration| !["write_", "save_"].iter().any(|verb| declaration.name.starts_with(verb)))
    {
        let signature = declaration.signature();
        let required = signature.parameters.iter().filter(|parameter| parameter.need == Need::Required).count();
        for round in 0..150 {
            let count = required + dice.below(signature.parameters.len() - required + 1);
            let mut arguments: Vec<String> = (0..count).map(|_| dice.pick(&values).to_owned()).collect();
            if round % 3 == 0 && !signature.options.is_empty() {
                arguments.push(format!(
                    "#{{ {}: {} }}",
                    signature.options[dice.below(signature.options.len())].name,
                    dice.pick(&values)
                ));
            }
            let code = format!(
                "let r = {}({}); if type_of(r) != \"range\" {{ show(r); }}",
                declaration.name,
                arguments.join(", ")
            );
            faults.extend(
                notebook
                    .attempt(&code)
                    .err()
                    .filter(|error| error.contains("internal error"))
                    .map(|error| format!("{code}\n{error}")),
            );
            notebook.output();
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
