//! `run` and `eval`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use super::report;
use super::terminal::{self, Terminal};
use crate::base::{Result, files};
use crate::script::Value;
use crate::session::{Session, notebook};

#[derive(clap::Args, Default)]
pub struct Options {
    /// Give a top-level variable this value in place of the script's own: a number, true or false, JSON, or text
    #[arg(long = "set", value_name = "NAME=VALUE")]
    settings: Vec<String>,
    /// Write a self-contained report with the prose, code, results and plots
    #[arg(long, value_name = "OUT")]
    html: Option<PathBuf>,
    /// Save the plots in this folder, as figure-001.png and so on
    #[arg(long, value_name = "DIR")]
    figures: Option<PathBuf>,
}

pub struct Job<'a> {
    pub name: &'a str,
    pub script: &'a str,
    pub path: Option<&'a Path>,
    pub settings: Vec<(String, Value)>,
}

fn setting(text: &str) -> Result<(String, Value)> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| error!("`--set {text}` has no value"; "write `--set NAME=VALUE`"))?;
    let number = || value.parse::<f64>().ok().filter(|_| value.contains('.')).map(Value::from);
    let parsed = serde_json::from_str(value).ok().map(|json| Value::from_json(&json)).or_else(number);
    Ok((name.trim().to_owned(), parsed.unwrap_or_else(|| value.into())))
}

pub fn run_file(path: &Path, options: &Options) -> Result<ExitCode> {
    if path == Path::new("-") {
        return run("<stdin>", &files::decode(std::io::stdin())?, None, false, options);
    }
    if options.html.as_ref().is_some_and(|report| {
        report.canonicalize().is_ok_and(|report| path.canonicalize().is_ok_and(|path| path == report))
    }) {
        bail!("the report would replace {}", path.display(); "give `--html` another name");
    }
    let text = files::read_text(path)?;
    let script = if files::extension(path) == "ipynb" {
        notebook::to_script(&text).map_err(|error| error.within(path.display()))?
    } else {
        text
    };
    run(&path.display().to_string(), &script, Some(path), false, options)
}

pub fn evaluate(code: &str, options: &Options) -> Result<ExitCode> {
    run("<eval>", code, None, true, options)
}

fn run(name: &str, script: &str, path: Option<&Path>, show_value: bool, options: &Options) -> Result<ExitCode> {
    let job =
        Job { name, script, path, settings: options.settings.iter().map(|text| setting(text)).collect::<Result<_>>()? };
    if let Some(destination) = &options.html {
        return report::write(&job, destination, options.figures.clone());
    }
    let session = job.session(Rc::new(RefCell::new(Terminal::new(options.figures.clone()))));
    let outcome = session.run_script(name, script, &job.settings);
    let outcome =
        session.guarded(|runtime| if show_value { runtime.show_whole(&outcome?) } else { runtime.discard(&outcome?) });
    let code = conclude(&session, outcome);
    // The process is about to end, and freeing large values first would only take time.
    std::mem::forget(session);
    Ok(code)
}

impl Job<'_> {
    pub fn session(&self, sink: Rc<RefCell<dyn crate::script::output::Sink>>) -> Session {
        let session = Session::new(sink);
        self.path.into_iter().for_each(|path| session.runtime().set_script_path(path));
        session
    }
}

pub fn conclude(session: &Session, outcome: Result<()>) -> ExitCode {
    outcome.map_or_else(
        |error| terminal::fail(&error, |colored| session.runtime().render_error(&error, colored)),
        |()| ExitCode::SUCCESS,
    )
}
