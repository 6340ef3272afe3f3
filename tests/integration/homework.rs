//! Assignments from end to end: checked, built, answered in every way, and graded.

use std::collections::HashMap;
use std::process::Command;

use crate::support::{Folder, files_under, project, read_json};

const ASSIGNMENT: &str = r##"// %% [markdown]
// # Recombinants <b>

// %%
assignment(#{ personal: true, steps: 200000, memory_gb: 0.2, files: "open.txt", private_files: "secret.txt" });

// %%
let n = 400;
let truth = read_text("secret.txt");
let r = 40 + rbinom(1, 100, 0.5)[0];
hand_out("r", "n");

// %%
let theta = r / n;
question("theta", #{ hints: ["First.", "Second."], visible: #{ "it is small": |x| x <= 0.5 } });

// %%
let lod = r * log10(theta) + (n - r) * log10(1 - theta) + n * log10(2);
question("lod", #{
    points: 2, follows: "theta", ban: "lod_counts",
    mistakes: [#{ answer: lod * log(10), credit: 0.5, message: "Base 10." }],
});

// %%
fn scaled(x) { x / n }
question("scaled", #{ points: 4, inputs: || runif(1)[0], hidden: #{ "it is odd": |f| f(-31337) == -f(31337) } });

// %%
let share = mean(runif(400) < 0.3);
question("share", #{ points: 8, se: sqrt(0.21 / 400), exact: 0.3 });

// %%
let why = "The model answer.";
question("why", #{ rubric: #{ clear: 3 } });
"##;

const THETA: &str = "let theta = r / n;\nanswer(\"theta\", theta);";
const LOD: &str = "let lod = r * log10(theta) + (n - r) * log10(1 - theta) + n * log10(2);\nanswer(\"lod\", lod);";
const SCALED: &str = "fn scaled(x) { x / n }\nanswer(\"scaled\", scaled);";
const SHARE: &str = "runif(1);\nlet share = mean(runif(400) < 0.3);\nanswer(\"share\", share);";

fn class() -> Folder {
    let folder = Folder::new();
    folder.write("hw.rhai", ASSIGNMENT);
    folder.write("open.txt", "1");
    folder.write("secret.txt", "The truth.");
    std::fs::create_dir(folder.path("in")).unwrap();
    folder
}

/// Without the zip's copy of this large program.
fn build(folder: &Folder, more: &[&str]) {
    folder
        .succeeds(&[&["homework", "build", "hw.rhai", "--out", "built", "--linux-program", "open.txt"], more].concat());
}

fn script(cells: &[&str]) -> String {
    cells.iter().map(|cell| format!("// %%\n{cell}\n")).collect()
}

fn grade(folder: &Folder) -> HashMap<String, HashMap<String, String>> {
    folder.succeeds(&["homework", "grade", "hw.rhai", "in", "--out", "out"]);
    let rows = csv::Reader::from_path(folder.path("out/grades.csv")).unwrap().into_deserialize();
    rows.map(Result::unwrap).map(|row: HashMap<String, String>| (row["student"].clone(), row)).collect()
}

#[test]
fn the_assignments_run_and_pass_their_check() {
    let assignments = files_under(&project("scripts/homework"), "rhai");
    assert!(assignments.len() >= 4);
    for path in assignments.iter().map(|path| path.to_str().unwrap()) {
        Folder::new().succeeds(&["run", path]);
        assert!(
            Folder::new()
                .succeeds(&["homework", "check", path, "--variants", "3"])
                .contains("the solution earns full marks")
        );
    }
}

#[test]
fn each_kind_of_submission_gets_its_predicted_mark() {
    let folder = class();
    folder.write("roster.csv", "Name;ID\nA;correct\nB;blank\nC;notebook\nD;duplicated\nE;friend\n");
    build(&folder, &["--roster", "roster.csv"]);
    let built = |side: &str, id: &str| folder.read(&format!("built/{side}/{id}/hw.rhai"));
    folder.succeeds(&["convert", "built/solution/notebook/hw.rhai", "in/notebook.ipynb"]);
    let (notebook, friend) = (folder.read("in/notebook.ipynb"), built("solution", "friend"));
    let friends_r: f64 = friend.split("given(\"r\", ").nth(1).unwrap().split(')').next().unwrap().parse().unwrap();
    let instead = |theta: &str, lod: &str| script(&[theta, lod, SCALED, SHARE]);
    let reading = |code: String| instead(THETA, &format!("{code};\n{LOD}"));
    let source = folder.path("hw.rhai");
    let cases = [
        ("correct.rhai", built("solution", "correct"), 15.0),
        ("blank.rhai", built("student", "blank"), 0.0),
        ("notebook.ipynb", notebook.clone(), 15.0),
        ("reordered.rhai", script(&[SHARE, LOD, SCALED, THETA]), 15.0),
        ("duplicated.rhai", ["solution", "student"].map(|kind| built(kind, "duplicated")).concat(), 15.0),
        ("unmarked.rhai", [THETA, "let lod = (1 +;\nanswer(\"lod\", lod);", SCALED, SHARE].join("\n"), 13.0),
        ("syntax.rhai", instead(THETA, "let lod = `never closed {;\nanswer(\"lod\", lod);"), 13.0),
        ("endless.rhai", instead(THETA, &format!("loop {{ try {{ loop {{}} }} catch {{}} }}\n{LOD}")), 13.0),
        (
            "endless-function.rhai",
            script(&[THETA, LOD, "fn scaled(x) { loop {} }\nanswer(\"scaled\", scaled);", SHARE]),
            11.0,
        ),
        ("hungry.rhai", instead(THETA, &format!("let hog = [];\nloop {{ hog.push(zeros(3e6)); }}\n{LOD}")), 13.0),
        ("huge.rhai", instead(THETA, &format!("zeros(1e12);\n{LOD}")), 13.0),
        (
            "reusing.rhai",
            script(&[THETA, LOD, SCALED, SHARE, "let theta = 9; let lod = 0; let n = 1; fn scaled(x) { 0 }"]),
            15.0,
        ),
        ("no-answer-calls.rhai", script(&["let theta = r / n;", "fn scaled(x) { x / n }"]), 5.0),
        (
            "copied-numbers.rhai",
            instead(&format!("answer(\"theta\", {});", friends_r / 400.0), "answer(\"lod\", 25.1);"),
            12.0,
        ),
        ("copied-file.rhai", friend, 15.0),
        ("following.rhai", instead(&THETA.replace("r / n", "0.4"), LOD), 14.0),
        (
            "banned.rhai",
            script(&[
                THETA,
                "let link = lod_counts(r, n - r);",
                "let lod = link.lod;\nanswer(\"lod\", lod);",
                SCALED,
                SHARE,
            ]),
            13.0,
        ),
        (
            "comparing.rhai",
            instead(THETA, &LOD.replace("\nanswer", "\nprint(lod - lod_counts(r, n - r).lod);\nanswer")),
            15.0,
        ),
        ("natural-log.rhai", instead(THETA, &LOD.replace("log10", "log")), 14.0),
        ("own-data.rhai", reading("read_text(\"open.txt\"); write_text(\"x\", \"open.txt\")".to_owned()), 15.0),
        ("reads-key.rhai", reading(format!("throw read_text({source:?})")), 13.0),
        ("reads-private.rhai", reading("read_text(\"secret.txt\")".to_owned()), 13.0),
        ("imports-key.rhai", reading(format!("import {source:?} as key")), 13.0),
        ("writes.rhai", reading(format!("write_text(\"gone\", {source:?})")), 15.0),
        (
            "forger.rhai",
            script(&["fn abs(x) { 0 } fn question(a, b) { 15 }", "print(`{\"marks\":[]}`);\nanswer(\"theta\", 0.4);"]),
            0.0,
        ),
        ("cut.ipynb", notebook[..notebook.find("let share").unwrap()].to_owned(), 7.0),
        ("corrupt.ipynb", "\u{0}\u{1}{]".to_owned(), 0.0),
        (
            "=cmd<b>.rhai",
            script(&[
                "answer(\"why\", \"<script>x</script> ![p](secret.png) $\\\\text{<i>}$\");",
                "answer(\"theta\", \"<img src=x>\");",
            ]),
            0.0,
        ),
    ];
    cases.iter().for_each(|(name, text, _)| drop(folder.write(&format!("in/{name}"), text)));
    let grades = grade(&folder);
    let id = |name: &str| name.rsplit_once('.').unwrap().0.replace("=cmd", "'=cmd");
    let wrong: Vec<_> = cases
        .iter()
        .map(|case| (&grades[&id(case.0)], case.2))
        .filter(|(row, score)| row["score"] != score.to_string() || row["max_score"] != "15")
        .collect();
    assert!(wrong.is_empty() && grades.len() == cases.len(), "{wrong:#?}");
    assert!(
        folder.read("out/grades.csv").starts_with("student,score,max_score,")
            && grades["correct"]["why"] == "not yet marked"
    );
    assert!(
        grades["copied-file"]["notes"].contains("made for friend")
            && grades["corrupt"]["notes"].contains("cannot be read")
    );
    assert_eq!((folder.read("hw.rhai"), folder.read("open.txt")), (ASSIGNMENT.to_owned(), "1".to_owned()));
    for (id, part) in [
        ("natural-log", "Base 10."),
        ("following", "your own `theta`"),
        ("endless", "more steps"),
        ("banned", "lod_counts"),
        ("reads-key", "own data"),
    ] {
        assert!(folder.read(&format!("out/feedback/{id}.html")).contains(part), "{id}");
    }
    assert!(folder.read("out/summary.html").contains("1 student on lod: Base 10."));
    for page in files_under(&folder.path("out"), "html") {
        let text = std::fs::read_to_string(&page).unwrap();
        assert!(
            !["<script", "<b>", "<i>", "<img src=x", "31337", "hand_out"].iter().any(|part| text.contains(part)),
            "{}",
            page.display()
        );
    }
}

#[test]
fn case_tiny_numbers_and_counts_are_told_apart() {
    let questions = [
        ("genotype", r#""aa""#, "", r#"" aa""#, r#""Aa""#),
        ("p", "3e-30", "", "3.0001e-30", "6e-30"),
        ("zero", "0", "", "0.1 + 0.2 - 0.3", "1e-6"),
        ("count", "20005", "", "20005.0001", "20006"),
        ("rows", "table(#{ x: [1, 2] })", "", "#{ x: [1, 2] }", "#{ x: [2, 1] }"),
        ("both", r#"["a", "c"]"#, r#"choices: ["x", "y", "z"]"#, r#""C, a""#, r#""a, b""#),
        ("pick", r#""b""#, r#"choices: ["AA", "Aa"]"#, r#""Aa""#, r#""AA""#),
    ];
    let folder = class();
    let cells = questions.map(|(name, key, options, ..)| {
        format!("// %%\nlet {name} = {key};\nquestion(\"{name}\", #{{ {options} }});\n")
    });
    folder.write("hw.rhai", format!("assignment(#{{}});\n{}", cells.concat()));
    folder.write(
        "in/right.rhai",
        questions.map(|(name, _, _, right, _)| format!("answer(\"{name}\", {right});\n")).concat(),
    );
    folder
        .write("in/wrong.rhai", questions.map(|(name, .., wrong)| format!("answer(\"{name}\", {wrong});\n")).concat());
    let grades = grade(&folder);
    assert_eq!([&grades["right"]["score"], &grades["wrong"]["score"]], ["7", "0"], "{grades:#?}");
}

#[test]
fn no_work_is_lost_to_a_slip_or_a_files_name() {
    let folder = class();
    folder.write("roster.csv", "id\nann\nbo\ncy\ndi\ned\nflo\ngus\nhal\nivy\n");
    build(&folder, &["--roster", "roster.csv"]);
    let built = |id: &str| folder.read(&format!("built/solution/{id}/hw.rhai"));
    let essay = |text: &str| format!("let why = #\"\n{text}\nanswer(\"why\", why);");
    folder.write("in/smith_123_hw (1).rhai", built("ann"));
    folder.write("in/Late_BO_77.rhai", script(&[THETA, &essay("first essay\";")]));
    std::fs::create_dir(folder.path("in/cy")).unwrap();
    folder.write("in/cy/hw.rhai", script(&[THETA, LOD]));
    folder.write("in/cy/old.rhai", essay("second essay\"#;"));
    folder.write(
        "in/di.rhai",
        format!("/* I tried\nanswer(\"theta\", 3);\n*/ {THETA}\n{}", essay("// %%\nthird essay\"#;")),
    );
    folder.write("in/ed.rhai", [THETA.as_bytes(), b"\nanswer(\"why\", \"fourth essay, tr\xe8s\");"].concat());
    folder.write(
        "in/flo.ipynb",
        serde_json::json!({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": essay("fifth essay\"#;")}]})
            .to_string(),
    );
    folder.write("in/gus.rhai", built("gus").replace("given(\"n\", 400)", "given(\"n\", 40)"));
    folder.write("in/hal.rhai", "");
    folder.succeeds(&["homework", "grade", "hw.rhai", "in", "--out", "out", "--roster", "roster.csv"]);
    let (grades, written) = (folder.read("out/grades.csv"), folder.read("out/written.html"));
    for part in [
        "\nann,15,",
        "\nbo,1,",
        "\ncy,3,",
        "\ndi,1,",
        "\ned,1,",
        "another `n`",
        "no answer was found",
        "\nivy,0,15,0,3,0,",
    ] {
        assert!(grades.contains(part) && grades.lines().count() == 10, "{part}: {grades}");
    }
    assert!(
        ["first", "second", "third", "fourth", "fifth"].iter().all(|which| written.contains(&format!("{which} essay"))),
        "{written}"
    );
}

#[test]
fn an_empty_roster_is_refused() {
    let folder = class();
    folder.write("roster.csv", "id,name\n");
    let error = folder.fails(&["homework", "build", "hw.rhai", "--out", "built", "--roster", "roster.csv"]);
    assert!(error.contains("lists no students"), "{error}");
}

#[test]
fn a_part_that_outlasts_its_time_costs_only_itself() {
    let folder = class();
    folder.write("hw.rhai", ASSIGNMENT.replace("steps: 200000", "steps: 1e15, seconds: 2"));
    folder.write("in/ann.rhai", script(&[THETA, SCALED, "loop {}", LOD]));
    assert_eq!(grade(&folder)["ann"]["score"], "7");
}

#[test]
fn entered_marks_survive_regrading() {
    let folder = class();
    for id in ["007", "bo", "cy"] {
        folder.write(&format!("in/{id}.rhai"), script(&[THETA, "answer(\"why\", \"Because $x^2$.\");"]));
    }
    assert_eq!(grade(&folder)["007"]["total"], "not yet marked");
    let blank = folder.read("out/marks.csv");
    assert!(
        blank.starts_with("student,question,out_of,mark,comment,answer_id\n007,why,3,,,x")
            && folder.read("out/written.html").contains("<math")
    );
    // As a spreadsheet in Germany would save it.
    let entered =
        blank.replace(',', ";").replace("007;why;3;;", "7;why;3;2,5;Gut").replace("cy;why;3;;", "cy;why;3;1;")
            + "bo;lod;2;1,5;;\n";
    folder.write("out/marks.csv", &entered);
    folder.write("in/di.rhai", THETA);
    folder.write("in/007.rhai", script(&[THETA, "answer(\"why\", \"Changed.\");"]));
    std::fs::remove_file(folder.path("in/cy.rhai")).unwrap();
    for _ in 0..2 {
        let grades = grade(&folder);
        assert_eq!(
            [&*grades["007"]["total"], &grades["007"]["score"], &grades["bo"]["why"]],
            ["3.5", "1", "not yet marked"]
        );
        assert_eq!(grades["bo"]["score"], "2.5");
        assert!(
            grades["007"]["notes"].contains("changed")
                && folder.read("out/marks.csv").contains("cy,why,3,1,")
                && folder.read("out/feedback/007.html").contains("Gut")
        );
    }
    let wrong = entered.replace("2,5", "25");
    folder.write("out/marks.csv", &wrong);
    assert!(
        folder.fails(&["homework", "grade", "hw.rhai", "in", "--out", "out"]).contains("from 0 to 3")
            && folder.read("out/marks.csv") == wrong
    );
}

#[test]
fn a_student_has_checks_hints_and_a_page_but_no_key() {
    let folder = class();
    build(&folder, &["--student", "Ann"]);
    let starter = folder.read("built/student/hw.rhai");
    assert!(
        !["log10", "31337", "rbinom", "model answer", "Base 10", "First."]
            .iter()
            .any(|secret| starter.contains(secret)),
        "{starter}"
    );
    assert!(!folder.path("built/student/secret.txt").exists() && folder.path("built/student/open.txt").exists());
    assert_eq!(folder.succeeds(&["run", "built/student/hw.ipynb"]).matches("not answered yet").count(), 4);
    folder.write(
        "mine.rhai",
        starter
            .replace("let theta = NA;", "hint(\"theta\"); let theta = 0.9;")
            .replace("let lod = NA;", "curve(sqrt, 0, 1); oops();"),
    );
    folder.succeeds(&["homework", "hand-in", "mine.rhai"]);
    let page = folder.read("mine.html");
    assert!(
        ["FAILED  it is small", "First.", "<img", "unknown function `oops`", "Student: Ann", "share: not answered"]
            .iter()
            .all(|part| page.contains(part))
            && !page.contains("Second."),
        "{page:.3000}"
    );
}

/// The value is from a separate implementation of FNV-1a and SplitMix64's mixer.
#[test]
fn a_students_seed_never_changes() {
    let folder = class();
    build(&folder, &["--student", " ANN "]);
    assert!(folder.read("built/student/hw.rhai").contains("set_seed(214220773485);"));
}

#[test]
fn the_check_names_each_kind_of_fault() {
    let folder = class();
    assert!(
        folder
            .succeeds(&["homework", "check", "hw.rhai", "--variants", "4"])
            .contains("15 points marked automatically and 3")
    );
    let solution = "let lod = r * log10(theta) + (n - r) * log10(1 - theta) + n * log10(2);";
    for (from, to, part) in [
        ("lod * log(10)", "lod * 1.00001", "mistake 1 cannot be told from the right answer"),
        ("hand_out(\"r\", \"n\")", "hand_out(\"r\")", "`theta`: the solution earns 0"),
        ("points: 2,", &format!("points: 2, starter: `let theta = r / n; {solution}`,"), "the starter earns 2"),
        ("points: 2,", "points: 2, hints: `It is ${lod}.`,", "the answer to `lod` is in the student's file"),
        ("// # Recombinants", &format!("// {solution}"), "this hidden line is in the student's file"),
        (solution, &format!("{solution}\n// %%\nlod += 0;"), "`lod` is set in a cell that students see"),
        (", se: sqrt(0.21 / 400), exact: 0.3", "", "fails with other random draws"),
        (", private_files: \"secret.txt\"", "", "cannot open secret.txt"),
        ("let n = 400;", "let n = 400; set_seed(1);", "every student has the same answers"),
        ("let theta = r / n;", "let theta = 1 / (r % 2) + [0][r % 2];", "the solution fails for student"),
        ("let theta = r / n;", "let theta = 0.1 + 0.2 - 0.3;", "`theta` has a tiny number"),
        ("follows: \"theta\"", "follows: \"share\"", "not an earlier question"),
    ] {
        folder.write("hw.rhai", ASSIGNMENT.replace(from, to));
        let error = folder.fails(&["homework", "check", "hw.rhai", "--variants", "6"]);
        assert!(error.contains(part), "{to}: {error}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_gradescope_zip_runs_in_that_services_folders() {
    use std::os::unix::fs::PermissionsExt;
    let folder = class();
    folder.write("roster.csv", "id,email\nann,Ann@example.org\n");
    let program = folder.write("program", format!("#!/bin/sh\nexec {:?} \"$@\"\n", env!("CARGO_BIN_EXE_punnett")));
    folder.succeeds(&[
        "homework",
        "build",
        "hw.rhai",
        "--out",
        "built",
        "--roster",
        "roster.csv",
        "--linux-program",
        program.to_str().unwrap(),
    ]);
    let (root, mut zip) = (
        folder.path("autograder"),
        zip::ZipArchive::new(std::fs::File::open(folder.path("built/gradescope.zip")).unwrap()).unwrap(),
    );
    zip.extract(root.join("source")).unwrap();
    std::fs::copy(root.join("source/run_autograder"), root.join("run_autograder")).unwrap();
    assert_ne!(root.join("run_autograder").metadata().unwrap().permissions().mode() & 0o100, 0);
    std::fs::create_dir(root.join("submission")).unwrap();
    let own = folder.read("built/solution/ann/hw.rhai");
    let r = own.split("given(\"r\", ").nth(1).unwrap().split(')').next().unwrap();
    folder.write(
        "autograder/submission/any name.rhai",
        own.replace("r / n", &format!("{r} / 400")).replace("log10", "log"),
    );
    let run = |email: &str| {
        folder.write(
            "autograder/submission_metadata.json",
            format!(r#"{{"users": [{{"email": "{email}", "id": 7, "name": "A"}}]}}"#),
        );
        for name in ["source/setup.sh", "run_autograder"] {
            Command::new("sh").arg(root.join(name)).env("AUTOGRADER_ROOT", &root).output().unwrap();
        }
        read_json(&root.join("results/results.json"))
    };
    let results = run("ann@example.org");
    assert_eq!(
        (results["score"].as_f64(), &results["tests"][1]["number"], &results["tests"][1]["status"]),
        (Some(14.0), &"2".into(), &"failed".into()),
        "{results}"
    );
    assert!(
        results["tests"][4].get("score").is_none()
            && run("stranger@example.org")["output"].as_str().unwrap().contains("instructor")
    );
}
