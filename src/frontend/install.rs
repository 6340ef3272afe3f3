//! `install`.

use std::path::{Path, PathBuf};
use std::process::Command;

use punnett_kernel::spec::{self, Spec};

use super::terminal;
use crate::base::{Result, files};

const LOGO: &str = include_str!("../../kernel/wheel/data/share/jupyter/kernels/punnett/logo-svg.svg");

#[derive(clap::Args)]
#[group(multiple = false)]
pub struct Options {
    /// For this user [default]
    #[arg(long)]
    user: bool,
    /// In the active Python environment
    #[arg(long)]
    sys_prefix: bool,
    /// Under DIR/share/jupyter
    #[arg(long, value_name = "DIR")]
    prefix: Option<PathBuf>,
}

pub fn install(options: &Options) -> Result<()> {
    let data_folder = match &options.prefix {
        Some(prefix) => spec::prefix_folder(prefix),
        None if options.sys_prefix => spec::prefix_folder(&python_prefix()?),
        None => spec::user_folder().ok_or_else(|| error!("there is no home folder"; "use `--prefix DIR`"))?,
    };
    terminal::print(&format!("Installed the kernel `punnett` in {}\n", register(&data_folder)?.display()))
}

/// Writes the kernelspec for this executable under a Jupyter data folder.
pub fn register(data_folder: &Path) -> Result<PathBuf> {
    let executable = files::executable()?;
    let command =
        [executable.to_str().ok_or_else(|| error!("the path {} is not Unicode", executable.display()))?, "kernel"];
    let spec = Spec { name: "punnett", display_name: "Punnett", command: &command, logo_svg: LOGO };
    spec.install(data_folder).map_err(|cause| error!("cannot write under {}: {cause}", data_folder.display()))
}

/// A program on the PATH, or else in the Python environment that pip has put this executable in.
pub fn program(name: &str) -> Option<PathBuf> {
    which::which(name).ok().or_else(|| which::which_in(name, files::executable().ok()?.parent(), ".").ok())
}

pub fn python() -> Result<PathBuf> {
    let found = ["python3", "python", "py"].into_iter().find_map(|name| which::which(name).ok());
    found.ok_or_else(|| error!("there is no Python on the PATH"; "install Python 3, which Jupyter runs on"))
}

fn python_prefix() -> Result<PathBuf> {
    if let Some(prefix) =
        ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os).find(|prefix| !prefix.is_empty())
    {
        return Ok(prefix.into());
    }
    let answer = Command::new(python()?)
        .args(["-c", "import sys; print(sys.prefix)"])
        .output()
        .ok()
        .filter(|answer| answer.status.success());
    let answer = answer.ok_or_else(|| error!("Python did not say where its environment is"; "use `--prefix DIR`"))?;
    Ok(String::from_utf8_lossy(&answer.stdout).trim_end().into())
}
