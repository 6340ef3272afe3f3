//! Tests on public data sets, which keep their own licences and are not in the repository.
//! `PUNNETT_PUBLIC_DATA` names the folder that holds them.

#[allow(dead_code)]
#[path = "../integration/support.rs"]
mod support;

mod population;

use std::path::PathBuf;

use punnett::display::Figure;
use support::Notebook;

fn data(name: &str) -> PathBuf {
    let folder =
        std::env::var_os("PUNNETT_PUBLIC_DATA").expect("set PUNNETT_PUBLIC_DATA to the folder of public data sets");
    let path = PathBuf::from(folder).join(name);
    assert!(path.exists(), "{} is missing", path.display());
    path
}

/// Every line of the file is a person with the same parents, and is drawn.
fn is_read_and_drawn(name: &str) -> Notebook {
    let notebook = Notebook::with(&format!("let families = read_pedigrees({:?});", data(name)));
    for line in std::fs::read_to_string(data(name)).unwrap().lines() {
        let [family, id, father, mother] = line.split_whitespace().take(4).collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let row = notebook.run(&format!("let t = families[{family:?}].table; t[t.id == {id:?}][0]"));
        for (column, parent) in [("father", father), ("mother", mother)] {
            assert!(parent == "0" || row[column] == parent, "{line:.40}");
        }
        let figure = notebook.session.evaluate("cell", &format!("plot(families[{family:?}])")).unwrap();
        assert!(figure.downcast::<Figure>().unwrap().svg().unwrap().lines().any(|text| text == id), "{line:.40}");
    }
    notebook
}

#[test]
fn crohn_trios() {
    let notebook = is_read_and_drawn("crohn5q31/crohn5q31.ped");
    notebook.check(
        r#"[len(families), all(families.summary.people == 3), families["IBD054"].IGR1118a_1[0]] ==> [40, true, "1/3"]"#,
    );
}

#[test]
fn hapmap_families() {
    is_read_and_drawn("hapmap2/hapmap2.fam");
}
