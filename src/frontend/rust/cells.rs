//! `%%rust` cells. evcxr runs on a thread of its own, while the kernel's thread passes on what the cell prints, looks
//! for an interrupt, and answers the `get` and `set` of `prelude.rs`.
//!
//! Values cross in a file, as MessagePack, since JSON would turn an infinity into NA.

use std::path::PathBuf;
use std::process::Child;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use evcxr::{CommandContext, EvalCallbacks, EvalContextOutputs, EvalOutputs};
use indexmap::IndexMap;
use punnett_kernel::{Bundle, Host, Stream};

use crate::base::{Error, Result, files, limits};
use crate::library::gather;
use crate::script::{Runtime, Value};

const DEPENDENCIES: &str =
    ":cache 500\n:dep serde = { version = \"1\", features = [\"derive\"] }\n:dep rmp-serde = \"1\"";
/// Ends a line that the cell left open.
const NO_LINE_END: char = '\u{1}';
const STACK: usize = 64 << 20;

enum Event {
    Started(EvalContextOutputs, Arc<Mutex<Child>>),
    Asked(String, Sender<String>),
    Ended(Result<EvalOutputs>),
}

pub struct RustCells {
    cells: Sender<String>,
    events: Receiver<Event>,
    process: Option<(EvalContextOutputs, Arc<Mutex<Child>>)>,
    exchange: PathBuf,
    is_prepared: bool,
    _folder: tempfile::TempDir,
}

/// The code of a cell that starts with the line `%%rust`.
pub fn code_of(cell: &str) -> Option<&str> {
    cell.trim_start().strip_prefix("%%rust").filter(|code| code.is_empty() || code.starts_with(char::is_whitespace))
}

fn explain(error: evcxr::Error) -> Error {
    match error {
        evcxr::Error::CompilationErrors(errors) => {
            let one = |error: &evcxr::CompilationError| {
                let spans = error.spanned_messages().iter().filter_map(|message| {
                    Some(format!("  line {}: {}", message.span.as_ref()?.start_line, message.label))
                });
                let help = error.help().into_iter().chain(error.evcxr_extra_hint().map(String::from));
                [error.message()]
                    .into_iter()
                    .chain(spans)
                    .chain(help.map(|help| format!("  help: {help}")))
                    .collect::<Vec<_>>()
                    .join("\n")
            };
            Error::new(errors.iter().map(one).collect::<Vec<_>>().join("\n"))
        }
        evcxr::Error::SubprocessTerminated(cause) => {
            error!("{cause}"; "the Rust variables are lost, but not the script's")
        }
        other => Error::new(other.to_string()),
    }
}

fn work(cells: &Receiver<String>, events: &Sender<Event>) -> Option<()> {
    let ask = |request: String| {
        let (answer, answered) = mpsc::channel();
        let _ = events.send(Event::Asked(request, answer));
        answered.recv().unwrap_or_default()
    };
    let mut context = None;
    for code in cells {
        if context.is_none() {
            match CommandContext::new() {
                Ok((new, outputs)) => {
                    events.send(Event::Started(outputs, context.insert(new).process_handle())).ok()?
                }
                Err(cause) => {
                    let error =
                        error!("cannot start Rust: {cause}"; "a `%%rust` cell needs `cargo` and `rustc` on the PATH");
                    events.send(Event::Ended(Err(error))).ok()?;
                    continue;
                }
            }
        }
        let mut callbacks = EvalCallbacks { input_reader: &|request| ask(request.prompt) };
        events
            .send(Event::Ended(context.as_mut()?.execute_with_callbacks(&code, &mut callbacks).map_err(explain)))
            .ok()?;
    }
    Some(())
}

impl RustCells {
    pub fn new() -> Result<Self> {
        let ((cells, inbox), (outbox, events), folder) = (mpsc::channel(), mpsc::channel(), files::scratch_folder()?);
        let thread = std::thread::Builder::new().name("evcxr".into()).stack_size(STACK);
        thread.spawn(move || work(&inbox, &outbox)).map_err(|cause| error!("cannot start a thread: {cause}"))?;
        Ok(Self {
            cells,
            events,
            process: None,
            exchange: folder.path().join("value"),
            is_prepared: false,
            _folder: folder,
        })
    }

    pub fn run(&mut self, code: &str, runtime: &Runtime, host: &Host) -> Result<Option<Bundle>> {
        if !self.is_prepared {
            let path = format!("const PUNNETT_EXCHANGE: &str = {:?};", self.exchange);
            self.evaluate(&[DEPENDENCIES, &path, include_str!("prelude.rs")].join("\n"), runtime, host)?;
            self.is_prepared = true;
        }
        // The hook is set with each cell, since the process may have been replaced. It goes after evcxr's own commands,
        // such as `:dep`, and on no line of its own.
        let is_heading = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with([':', '/']);
        let (heading, code) = code.split_at(code.split_inclusive('\n').take_while(is_heading).map(str::len).sum());
        let code = format!("{heading}{}{code}", if code.is_empty() { "" } else { "punnett_start(); " });
        let shown = self.evaluate(&code, runtime, host)?.content_by_mime_type;
        Ok((!shown.is_empty())
            .then(|| shown.into_iter().fold(Bundle::default(), |all, (kind, content)| all.with(&kind, content))))
    }

    fn evaluate(&mut self, code: &str, runtime: &Runtime, host: &Host) -> Result<EvalOutputs> {
        let gone = || error!("evcxr has stopped"; "restart the kernel");
        self.cells.send(code.to_owned()).map_err(|_| gone())?;
        let (mut panic, mut is_killed) = (None, false);
        loop {
            let event = self.events.recv_timeout(Duration::from_millis(10));
            if let Some((outputs, process)) = &self.process {
                for (lines, stream) in [(&outputs.stdout, Stream::Stdout), (&outputs.stderr, Stream::Stderr)] {
                    let ended =
                        |line: String| line.strip_suffix(NO_LINE_END).map_or_else(|| format!("{line}\n"), String::from);
                    lines
                        .try_iter()
                        .take(lines.len())
                        .map(ended)
                        .filter(|text| !text.is_empty())
                        .for_each(|text| host.write(stream, &text));
                }
                // Only once, since evcxr puts a new process in the place of the old.
                if !is_killed
                    && !matches!(event, Ok(Event::Ended(_)))
                    && limits::check().is_err()
                    && let Ok(mut process) = process.try_lock()
                {
                    is_killed = process.kill().is_ok();
                }
            }
            match event {
                Ok(Event::Started(outputs, process)) => self.process = Some((outputs, process)),
                Ok(Event::Asked(request, answer)) => {
                    let outcome = match request.split_once(' ') {
                        Some(("get", name)) => self.give(name, runtime),
                        Some(("set", name)) => self.receive(name, runtime),
                        _ => files::read_text(&self.exchange)
                            .map(|cause| panic = Some(error!("the Rust cell panicked: {cause}"))),
                    };
                    let _ =
                        answer.send(outcome.err().map_or(String::new(), |error| error.to_string().replace('\n', "; ")));
                }
                Ok(Event::Ended(outcome)) => {
                    limits::check()
                        .map_err(|error| error.with_hint("the Rust variables are lost, but not the script's"))?;
                    return panic.map_or(outcome, Err);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(gone()),
            }
        }
    }

    fn give(&self, name: &str, runtime: &Runtime) -> Result<()> {
        let known = || runtime.definitions().into_iter().map(|definition| definition.0);
        let value = runtime.variable(name).ok_or_else(|| Error::unknown("variable", name, known()))?;
        files::write(&self.exchange, &rmp_serde::to_vec(&value).map_err(|cause| error!("`{name}`: {cause}"))?)
    }

    fn receive(&self, name: &str, runtime: &Runtime) -> Result<()> {
        if !rhai::is_valid_identifier(name) {
            bail!("{name:?} cannot be the name of a variable");
        }
        let plain: Plain = rmp_serde::from_read(std::io::BufReader::new(files::open(&self.exchange)?))
            .map_err(|_| error!("a script cannot hold `{name}`"; "use numbers, booleans, text, sequences, and structs or maps with text keys"))?;
        runtime.define(name, plain.into());
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(untagged)]
enum Plain {
    Missing(()),
    Bool(bool),
    Int(i64),
    Float(f64),
    Text(String),
    List(Vec<Plain>),
    Map(IndexMap<String, Plain>),
}

impl From<Plain> for Value {
    fn from(plain: Plain) -> Self {
        match plain {
            Plain::Missing(()) => Self::NA,
            Plain::Bool(flag) => flag.into(),
            Plain::Int(n) => n.into(),
            Plain::Float(x) => x.into(),
            Plain::Text(text) => text.into(),
            Plain::List(items) => gather(items.into_iter().map(Self::from).collect()),
            Plain::Map(entries) => Self::Map(entries.into_iter().collect()),
        }
    }
}
