//! The executable.

use std::fs::File;

use crate::support::{Folder, read_json};

#[test]
fn results_go_to_standard_output_and_the_rest_to_standard_error() {
    let folder = Folder::new();
    let script = folder.write("a.rhai", "print(1 / 2); note(\"careful\"); 7;\nthrow \"no good\";");
    let output = folder.command(&["run", "-"]).stdin(File::open(script).unwrap()).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(1), &b"0.5\n"[..]));
    assert!(errors.starts_with("note: careful\nerror: no good\n --> <stdin>:2:1"), "{errors}");
    assert_eq!(folder.succeeds(&["eval", "-2^2"]), "-4\n");
    assert!(folder.fails(&["run", "b.rhai"]).contains("did you mean a.rhai?"));
}

#[test]
fn a_syntax_error_anywhere_stops_a_script_before_it_starts() {
    let folder = Folder::new();
    folder.write("a.rhai", "write_text(\"x\", \"made\");\n// %%\nlet = 1;");
    assert!(folder.fails(&["run", "a.rhai"]).contains("a.rhai:3:5") && !folder.path("made").exists());
}

#[test]
fn set_overrides_a_variable() {
    let folder = Folder::new();
    folder.write("a.rhai", "let n = 10; let n = n + 1; print(to_json([n, name, p]));");
    assert_eq!(
        folder.succeeds(&["run", "a.rhai", "--set", "n=2", "--set", "name=007", "--set", "p=[0.5]"]),
        "[3,\"007\",[0.5]]\n"
    );
    assert!(folder.fails(&["run", "a.rhai", "--set", "nmae=x"]).contains("did you mean `name`?"));
}

#[test]
fn figures_are_saved_in_order() {
    let folder = Folder::new();
    folder.succeeds(&["eval", "for i in 0..2 { plot([i, 2]); }", "--figures", "out"]);
    for name in ["out/figure-001.png", "out/figure-002.png"] {
        assert!(std::fs::read(folder.path(name)).unwrap().starts_with(b"\x89PNG"));
    }
}

#[test]
fn install_needs_no_jupyter() {
    let folder = Folder::new();
    let mut user = folder.command(&["install"]);
    assert!(user.env("PATH", "").env("JUPYTER_DATA_DIR", folder.path("user")).output().unwrap().status.success());
    assert!(
        folder
            .command(&["install", "--sys-prefix"])
            .env("VIRTUAL_ENV", folder.path("venv"))
            .output()
            .unwrap()
            .status
            .success()
    );
    folder.succeeds(&["install", "--prefix", "prefix"]);
    for data in ["user", "venv/share/jupyter", "prefix/share/jupyter"] {
        assert_eq!(
            read_json(&folder.path(data).join("kernels/punnett/kernel.json"))["argv"][0],
            env!("CARGO_BIN_EXE_punnett")
        );
    }
}

#[test]
fn examples_never_replace_a_users_copy() {
    let folder = Folder::new();
    folder.write("00-welcome.rhai", "mine");
    folder.succeeds(&["examples", "."]);
    assert_eq!(folder.read("00-welcome.rhai"), "mine");
    assert!(folder.path("00-welcome.ipynb").exists() && folder.succeeds(&["examples"]).contains("Gene counting"));
}

#[test]
fn growth_without_end_meets_the_memory_limit() {
    for code in [
        "let a = []; loop { a.push([1, 2]); }",
        "let s = \"ab\"; loop { s += s; }",
        "let a = [1]; loop { a = concat(a, a); }",
    ] {
        assert!(Folder::new().fails(&["eval", code, "--memory", "0.1"]).contains("out of memory"));
    }
}
