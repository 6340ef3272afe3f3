//! The lessons and their data, which are built into the executable.

use std::path::Path;

use super::terminal;
use crate::base::{Result, files};
use crate::session::notebook;

macro_rules! embed {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../scripts/lessons/", $name)))),*] };
}

/// Each file's name and contents. The lessons are in the order of the course.
pub const FILES: &[(&str, &str)] = embed![
    "00-welcome.rhai",
    "01-language.rhai",
    "02-hardy-weinberg.rhai",
    "03-gene-counting.rhai",
    "04-pedigrees.rhai",
    "05-counting-recombinants.rhai",
    "06-likelihood.rhai",
    "07-optimizers.rhai",
    "08-when-em-fails.rhai",
    "09-regression.rhai",
    "10-segregation.rhai",
    "11-family-risks.rhai",
    "12-unknown-phase.rhai",
    "13-genome-scan.rhai",
    "14-disequilibrium.rhai",
    "15-association.rhai",
    "16-genome-wide-study.rhai",
    "data/families.csv",
];

pub fn list_or_copy(folder: Option<&Path>) -> Result<()> {
    let Some(folder) = folder else {
        let line = |(name, text): &(&str, &str)| {
            let title = text.lines().find_map(|line| line.strip_prefix("// # "))?;
            Some(format!("{:<30}{title}\n", name.strip_suffix(".rhai")?))
        };
        terminal::print(&FILES.iter().filter_map(line).collect::<String>())?;
        terminal::remark("\n`punnett examples DIR` copies them out, as scripts and as notebooks.");
        return Ok(());
    };
    let kept = copy(folder, true)?;
    kept.iter().for_each(|name| terminal::remark(&format!("kept your own {name}")));
    terminal::print(&format!("The lessons are in {}\n", folder.display()))
}

/// Writes the files that are not there yet, and names those that are there and differ.
pub fn copy(folder: &Path, with_scripts: bool) -> Result<Vec<String>> {
    let mut kept = Vec::new();
    for &(name, text) in FILES {
        let as_notebook = name.strip_suffix(".rhai").map(|stem| (format!("{stem}.ipynb"), notebook::from_script(text)));
        let as_it_is = (with_scripts || as_notebook.is_none()).then(|| (name.to_owned(), text.to_owned()));
        for (name, text) in as_notebook.into_iter().chain(as_it_is) {
            let path = folder.join(&name);
            if !path.exists() {
                files::create_folder(files::folder_of(&path)).and_then(|()| files::write(&path, text.as_bytes()))?;
            } else if std::fs::read(&path).is_ok_and(|own| own != text.as_bytes()) {
                kept.push(name);
            }
        }
    }
    Ok(kept)
}
