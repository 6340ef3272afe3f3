//! `doctor`: follows the steps by which Jupyter finds and starts the kernel, and explains the first that fails.

use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::{install, terminal};
use crate::base::{Result, files};

const PATIENCE: Duration = Duration::from_secs(60);
const VERSION: &str = concat!("punnett ", env!("CARGO_PKG_VERSION"));

fn passed(finding: impl std::fmt::Display) -> Result<()> {
    terminal::print(&format!("ok: {finding}\n"))
}

/// What a program prints. The error is the last thing that it said.
fn output_of(command: &mut Command, input: &str) -> Result<String> {
    let mut run = || {
        let [mut given, mut output, mut errors] = [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        given.write_all(input.as_bytes()).and_then(|()| given.rewind())?;
        let mut child =
            command.stdin(Stdio::from(given)).stdout(output.try_clone()?).stderr(errors.try_clone()?).spawn()?;
        let start = Instant::now();
        while child.try_wait()?.is_none() {
            if start.elapsed() > PATIENCE {
                child.kill().and_then(|()| child.wait())?;
                return Ok(Err(error!("it gave no answer in {} seconds", PATIENCE.as_secs())));
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        let (has_succeeded, mut bytes) = (child.wait()?.success(), Vec::new());
        let said = if has_succeeded { &mut output } else { &mut errors };
        said.rewind().and_then(|()| said.read_to_end(&mut bytes))?;
        let said = String::from_utf8_lossy(&bytes).trim().to_owned();
        Ok(if has_succeeded { Ok(said) } else { Err(error!("{}", said.lines().last().unwrap_or("it failed"))) })
    };
    run().unwrap_or_else(|cause: std::io::Error| Err(error!("{cause}")))
}

#[derive(serde::Deserialize)]
struct Folders {
    data: Vec<PathBuf>,
    runtime: [PathBuf; 1],
}

#[derive(serde::Deserialize)]
struct Kernelspec {
    argv: Vec<String>,
}

pub fn examine() -> Result<()> {
    passed(format_args!("this is {VERSION}, at {}", files::executable()?.display()))?;
    let jupyter = install::program("jupyter").ok_or_else(|| {
        error!("there is no `jupyter` on the PATH"; "activate the environment that has Jupyter, or run `punnett lab`, which sets up its own")
    })?;
    let folders = output_of(Command::new(&jupyter).args(["--paths", "--json"]), "")
        .and_then(|answer| serde_json::from_str::<Folders>(&answer).map_err(|cause| error!("{cause}")))
        .map_err(|cause| error!("{} does not run: {cause}", jupyter.display(); "its Python may have been moved or upgraded; install Jupyter again"))?;
    passed(format_args!("Jupyter is {}", jupyter.display()))?;

    let [runtime] = &folders.runtime;
    std::fs::create_dir_all(runtime).and_then(|()| tempfile::tempfile_in(runtime)).map_err(|cause| {
        error!("Jupyter cannot write in {}: {cause}", runtime.display(); "make that folder your own, or set JUPYTER_RUNTIME_DIR to another")
    })?;
    let mut specs = folders
        .data
        .iter()
        .map(|folder| folder.join("kernels").join("punnett").join("kernel.json"))
        .filter(|spec| spec.exists());
    let spec = specs.next().ok_or_else(
        || error!("this Jupyter has no kernel named `punnett`"; "run `punnett install`, and reload the browser's page"),
    )?;
    let remedy = match specs.next() {
        Some(hidden) => format!("it hides {}; delete its folder to use that one", hidden.display()),
        None => "delete its folder, and run `punnett install`".to_owned(),
    };
    check_spec(&spec, &jupyter).map_err(|cause| error!("{}: {cause}", spec.display(); "{remedy}"))?;
    passed(format_args!("the kernel is registered in {}", files::folder_of(&spec).display()))?;

    let answer = output_of(Command::new(&jupyter).args(["run", "--kernel=punnett"]), "print(6 * 7)");
    answer.and_then(|answer| if answer == "42" { Ok(()) } else { Err(error!("it printed {answer:?}")) }).map_err(|cause| {
        error!("Jupyter could not run a cell: {cause}"; "upgrade it with `pip install -U jupyter_client`, and check that no firewall blocks 127.0.0.1")
    })?;
    passed("Jupyter starts the kernel and runs a cell")
}

/// Runs what the kernelspec runs, and asks its version.
fn check_spec(spec: &Path, jupyter: &Path) -> Result<()> {
    let Kernelspec { argv } =
        serde_json::from_str(&files::read_text(spec)?).map_err(|cause| error!("it is damaged: {cause}"))?;
    let Some([program, arguments @ ..]) = argv.iter().position(|word| word == "kernel").map(|end| &argv[..end]) else {
        bail!("it does not start Punnett");
    };
    let program = if program == "python" {
        // Jupyter puts its own Python there. If that does not lie beside it, only starting the kernel can tell.
        let Ok(python) = which::which_in("python", jupyter.parent(), ".") else { return Ok(()) };
        python
    } else {
        program.into()
    };
    let version = output_of(Command::new(&program).args(arguments).arg("--version"), "")
        .map_err(|cause| error!("it starts {}, which does not run: {cause}", program.display()))?;
    if version != VERSION {
        bail!("it starts {version}, and not {VERSION}");
    }
    Ok(())
}
