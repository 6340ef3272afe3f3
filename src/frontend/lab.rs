//! `lab`: finds JupyterLab or sets up a private one, and starts it with the kernel registered.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use super::{examples, install, terminal};
use crate::base::{Result, files};
use crate::session::notebook;

const LESSONS: &str = "punnett-lessons";
const STARTER: &str = "00-welcome.ipynb";

#[derive(clap::Args)]
pub struct Options {
    /// A notebook, a folder, or a script to open as a notebook [default: the lessons, copied into ./punnett-lessons]
    file: Option<PathBuf>,
    /// Print the address, and do not open a browser
    #[arg(long)]
    no_browser: bool,
    #[arg(long)]
    port: Option<u16>,
    /// More arguments for JupyterLab
    #[arg(last = true)]
    jupyter: Vec<OsString>,
}

pub fn open(options: &Options, threads: Option<NonZeroUsize>, memory: f64) -> Result<ExitCode> {
    let home = dirs::data_local_dir()
        .ok_or_else(|| error!("there is no home folder to keep Jupyter's files in"))?
        .join("punnett");
    let target = std::path::absolute(target(options.file.as_deref())?)
        .map_err(|cause| error!("cannot find the current folder: {cause}"))?;
    // Registered apart from the user's own kernels, which stay as they are.
    let data_folder = home.join("jupyter");
    install::register(&data_folder)?;
    let inherited = std::env::var_os("JUPYTER_PATH").unwrap_or_default();
    let search_path =
        [data_folder].into_iter().chain(std::env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty()));

    let mut lab = jupyter_lab(&home.join("lab"))?;
    lab.env(
        "JUPYTER_PATH",
        std::env::join_paths(search_path).map_err(|cause| error!("cannot set JUPYTER_PATH: {cause}"))?,
    );
    lab.env("PUNNETT_MEMORY_GB", memory.to_string())
        .envs(threads.map(|threads| ("PUNNETT_THREADS", threads.to_string())));
    // The token is given here so that no configuration file can turn it off, and not as an argument, which others see.
    let token = std::env::var("JUPYTER_TOKEN").ok().filter(|token| !token.is_empty()).map_or_else(new_token, Ok)?;
    let settings = private_settings(&token)?;
    terminal::remark(&format!("Starting JupyterLab. Where its address has `token=...`, the token is {token}"));
    lab.arg("--config").arg(settings.path()).args([
        "--ip=127.0.0.1",
        "--allow-root",
        "--MappingKernelManager.default_kernel_name=punnett",
    ]);
    lab.args(options.no_browser.then_some("--no-browser")).args(options.port.map(|port| format!("--port={port}")));
    if std::env::current_dir().is_ok_and(|here| target.starts_with(here)) && target.is_file() {
        lab.arg("--ServerApp.root_dir=.");
    }
    // Ctrl-C reaches JupyterLab too, which asks before it stops.
    terminal::catch_interrupts()?;
    let status =
        lab.arg(&target).args(&options.jupyter).status().map_err(|cause| error!("cannot start JupyterLab: {cause}"))?;
    Ok(if status.success() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn new_token() -> Result<String> {
    (0..3)
        .map(|_| getrandom::u64().map(|part| format!("{part:016x}")))
        .collect::<Result<_, _>>()
        .map_err(|cause| error!("cannot make a token: {cause}"))
}

/// A configuration file that only this user can read.
fn private_settings(token: &str) -> Result<tempfile::NamedTempFile> {
    let settings = serde_json::json!({ "IdentityProvider": { "token": token } });
    let file = tempfile::Builder::new().prefix("punnett-lab-").suffix(".json").tempfile();
    file.and_then(|file| std::fs::write(&file, settings.to_string()).map(|()| file))
        .map_err(|cause| error!("cannot write JupyterLab's settings: {cause}"))
}

/// What to open. Nothing that exists is replaced.
fn target(file: Option<&Path>) -> Result<PathBuf> {
    let Some(file) = file else {
        examples::copy(Path::new(LESSONS), false)?;
        return Ok(Path::new(LESSONS).join(STARTER));
    };
    let (notebook, script) = match files::extension(file).as_str() {
        "rhai" => (file.with_extension("ipynb"), files::read_text(file)?),
        "ipynb" => (file.to_owned(), "// %%\n".to_owned()),
        _ if file.is_dir() => return Ok(file.to_owned()),
        _ => return files::open(file).map(|_| file.to_owned()),
    };
    if !notebook.exists() {
        files::write(&notebook, notebook::from_script(&script).as_bytes())?;
    } else if notebook != file {
        terminal::remark(&format!(
            "note: opening {}, which exists; `punnett convert --force` renews it",
            notebook.display()
        ));
    }
    Ok(notebook)
}

fn has_lab(python: &Path) -> bool {
    let probe = "import importlib.util, sys; sys.exit(importlib.util.find_spec('jupyterlab') is None)";
    Command::new(python).args(["-c", probe]).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
}

fn jupyter_lab(environment: &Path) -> Result<Command> {
    if let Some(program) = install::program("jupyter-lab") {
        return Ok(Command::new(program));
    }
    let private = environment.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" });
    let finished = environment.join("finished");
    let python = match install::python() {
        _ if finished.exists() && has_lab(&private) => private,
        Ok(python) if has_lab(&python) => python,
        python => {
            terminal::remark(&format!("Setting up JupyterLab in {}. This is done once.", environment.display()));
            set_up(
                Command::new(python?).args(["-m", "venv", "--clear"]).arg(environment),
                "on Debian or Ubuntu, install python3-venv",
            )?;
            set_up(
                Command::new(&private).args(["-m", "pip", "install", "--quiet", "jupyterlab>=4,<5"]),
                "check the network, and try again",
            )?;
            files::write(&finished, b"")?;
            private
        }
    };
    let mut lab = Command::new(python);
    lab.args(["-m", "jupyterlab"]);
    Ok(lab)
}

fn set_up(step: &mut Command, remedy: &str) -> Result<()> {
    if !step.status().is_ok_and(|status| status.success()) {
        bail!("could not set up JupyterLab: {step:?} failed"; "{remedy}; or install JupyterLab yourself, and put it on the PATH");
    }
    Ok(())
}
