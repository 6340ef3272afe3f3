//! `convert`.

use std::path::PathBuf;

use crate::base::{Result, files};
use crate::session::notebook;

#[derive(clap::Args)]
pub struct Options {
    #[arg(value_name = "IN")]
    source: PathBuf,
    #[arg(value_name = "OUT")]
    destination: PathBuf,
    /// Replace OUT if it exists with other contents
    #[arg(long)]
    force: bool,
}

pub fn convert(Options { source, destination, force }: &Options) -> Result<()> {
    let text = files::read_text(source)?;
    let converted = match [source, destination].map(|path| files::extension(path) == "ipynb") {
        [false, true] => notebook::from_script(&text),
        [true, false] => notebook::to_script(&text).map_err(|error| error.within(source.display()))?,
        _ => {
            bail!("one of the two files must be a notebook, and the other a script"; "name them as in `lesson.rhai lesson.ipynb`")
        }
    };
    if !force
        && destination.is_file()
        && std::fs::read(destination).is_ok_and(|old| !old.is_empty() && old != converted.as_bytes())
    {
        bail!("{} exists, and differs", destination.display(); "add `--force` to replace it");
    }
    files::write(destination, converted.as_bytes())
}
