//! Imports go one way.

use crate::support::{files_under, project};

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let root = std::fs::read_to_string(project("src/lib.rs")).unwrap();
    let layers: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("pub mod ")?.strip_suffix(';')).collect();
    let first = |name| layers.iter().position(|layer| *layer == name).unwrap();
    for (index, layer) in layers.iter().enumerate() {
        let mut barred: Vec<String> = layers[index + 1..].iter().map(|later| format!("crate::{later}")).collect();
        barred.extend((index < first("script")).then(|| "rhai::".to_owned()));
        barred.extend((*layer != "display").then(|| "plotters::".to_owned()));
        barred.push("crate::{".to_owned());
        for file in files_under(&project("src").join(layer), "rs") {
            let text = std::fs::read_to_string(&file).unwrap();
            assert_eq!(barred.iter().find(|import| text.contains(*import)), None, "{}", file.display());
        }
    }
}
