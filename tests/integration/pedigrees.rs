//! Building, checking and measuring pedigrees.

use crate::support::{Dice, Folder, Member, Notebook, family_code, flatten, project, random_family, read_json};

#[test]
fn kinship_matches_ribd() {
    let case = project("tests/data/linkage/kinship");
    let expected = &read_json(&case.join("expected.json"))["expected"];
    let notebook = Notebook::with(&format!("let family = read_pedigrees({:?})[0];", case.join("input.ped")));
    notebook.close("kinship(family)", &flatten(&expected["kinship"]), 1e-12);
    notebook.close(r#"kinship(family, #{ chromosome: "X" })"#, &flatten(&expected["kinship_x"]), 1e-12);
    notebook.close("inbreeding(family).inbreeding", &flatten(&expected["inbreeding"]), 1e-12);
}

/// The textbook recursion, with nothing remembered.
fn recursive_kinship(people: &[Member], a: usize, b: usize, x_linked: bool) -> f64 {
    let (younger, other, phi) = (a.max(b), a.min(b), |a, b| recursive_kinship(people, a, b, x_linked));
    match (people[younger].parents, x_linked && people[younger].male, a == b) {
        (_, true, true) => 1.0,
        (None, _, same) => 0.5 * f64::from(same),
        (Some([father, mother]), _, true) => 0.5 * (1.0 + phi(father, mother)),
        (Some([_, mother]), true, _) => phi(mother, other),
        (Some([father, mother]), ..) => 0.5 * (phi(father, other) + phi(mother, other)),
    }
}

#[test]
fn kinship_agrees_with_the_recursion() {
    let mut dice = Dice(6);
    for round in 0..40 {
        let (people, x_linked) = (random_family(&mut dice, 16, 0.5), round % 2 == 1);
        let (n, chromosome) = (people.len(), if x_linked { "X" } else { "autosome" });
        let expected: Vec<f64> = (0..n * n).map(|i| recursive_kinship(&people, i / n, i % n, x_linked)).collect();
        let notebook = Notebook::with(&format!(
            "let f = {}; let on = #{{ chromosome: {chromosome:?} }};",
            family_code(&people, "")
        ));
        notebook.close("kinship(f, on)", &expected, 1e-14);
        notebook.close("map(f.ids, |a| map(f.ids, |b| kinship(f, a, b, on)))", &expected, 1e-14);
    }
}

#[test]
fn families_are_built_and_changed_in_scripts() {
    crate::support::check(
        r#"
        let f = nuclear(2).add_children(3, "wife", ["F"]); [f.ids, kinship(f, 5, 4)] ==> [["1", "2", "3", "4", "wife", "5"], 0.125]
        add_person(nuclear(1), "x", #{ father: 1, mother: 2, affected: true, age: 7 }).age ==> [null, null, null, 7]
        annotate(nuclear(1), #{ affected: #{ "3": true } }).affected ==> [null, null, true]
        kinship(annotate(nuclear(["M", "M"]), #{ mz_twin: [NA, NA, "a", "a"] }), 3, 4) ==> 0.5
        pedigrees([nuclear(1), nuclear(2)])["2"].size ==> 4
        kinship(nuclear(1), 1, 9) !! unknown person `9`
        add_person(nuclear(1), 4, #{ father: 2, mother: 1 }) !! father
        "#,
    );
}

#[test]
fn every_fault_is_listed_by_line_and_person() {
    let folder = Folder::new();
    let rows = "family,id,father,mother,sex\nA,1,,,M\nA,2,,,M\nA,3,1,2,F\nA,3,,,F\nA,4,1,99,W\nB,1,3,2,M\nB,2,,,F\nB,3,1,2,M\n";
    let error = Notebook::new().attempt(&format!("read_pedigrees({:?})", folder.write("bad.csv", rows))).unwrap_err();
    for part in ["line 5", "line 6", "mother 99", "`W`", "mother", "own ancestor"] {
        assert!(error.contains(part), "{part} is not in\n{error}");
    }
}

#[test]
fn an_unknown_parent_is_a_choice() {
    let table = r#"#{ id: [1, 2, 3], father: [0, 0, 0], mother: [0, 1, 1] }"#;
    crate::support::check(&format!(
        r#"
        pedigree({table}) !! unknown_parent
        kinship(pedigree({table}, #{{ unknown_parent: "shared" }}), 2, 3) ==> 0.25
        kinship(pedigree({table}, #{{ unknown_parent: "separate" }}), 2, 3) ==> 0.125
        "#
    ));
}
