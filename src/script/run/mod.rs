//! Runs code: the engine, the top-level variables and the functions.

mod bridge;
mod compiled;
mod evaluate;
mod function;
mod globals;
mod lower;
mod node;
mod purity;

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::sync::mpsc;
use std::time::Duration;

use foldhash::HashMap;
use rhai::Engine;

pub use function::Function;
pub use globals::{CONSTANTS, Snapshot};

use super::output::{Channel, Sink, Ticker};
use super::syntax::{self, Sources};
use super::{Declaration, Topic, Value};
use crate::base::{Error, Result, Span, files, progress};
use crate::display::Figure;
use crate::numeric::random::{self, Stream};
use globals::Globals;
use lower::{Item, Lowering};

/// Code that has been parsed and can be run.
pub struct Program(Vec<(Span, Item)>);

pub struct Runtime {
    itself: Weak<Self>,
    engine: Engine,
    purity: purity::Purity,
    topics: &'static [Topic],
    builtins: HashMap<&'static str, &'static Declaration>,
    globals: Globals,
    sources: RefCell<Sources>,
    channel: Rc<Channel>,
    stream: RefCell<Stream>,
    call_depth: Cell<usize>,
    /// Room for a call's variables, kept from the last call.
    spare_slots: Cell<Vec<compiled::Slot>>,
    /// Without it Rhai runs every statement, which gives the same results slowly.
    pub is_compiling: Cell<bool>,
    /// The value of the last `throw`, for the `catch` that receives its error.
    thrown: RefCell<Value>,
    /// The script being run, then the files that are being imported from it.
    files: RefCell<Vec<PathBuf>>,
    attachments: RefCell<Vec<Rc<dyn Any>>>,
}

impl Runtime {
    pub fn new(topics: &'static [Topic], sink: Rc<RefCell<dyn Sink>>) -> Rc<Self> {
        Rc::new_cyclic(|runtime| Self {
            itself: runtime.clone(),
            purity: purity::Purity::default(),
            engine: bridge::engine(runtime.clone()),
            topics,
            builtins: topics
                .iter()
                .flat_map(Topic::declarations)
                .map(|declaration| (declaration.name, declaration))
                .collect(),
            globals: Globals::default(),
            sources: RefCell::default(),
            channel: Channel::new(sink),
            stream: RefCell::new(random::unseeded()),
            call_depth: Cell::new(0),
            spare_slots: Cell::default(),
            is_compiling: Cell::new(std::env::var_os("PUNNETT_INTERPRET").is_none()),
            thrown: RefCell::default(),
            files: RefCell::default(),
            attachments: RefCell::default(),
        })
    }

    pub fn topics(&self) -> &'static [Topic] {
        self.topics
    }

    pub fn builtin(&self, name: &str) -> Option<&'static Declaration> {
        self.builtins.get(name).copied()
    }

    pub fn note(&self, text: impl AsRef<str>) {
        self.sink().note(text.as_ref());
    }

    pub fn show(&self, value: &Value) -> Result<()> {
        let blocks = value.blocks()?;
        if blocks.is_empty() { Ok(()) } else { self.sink().show(&blocks) }
    }

    /// As [`Runtime::show`], but a long vector is not cut short.
    pub fn show_whole(&self, value: &Value) -> Result<()> {
        if value.is_sequence() { self.show(&value.to_text()?.into()) } else { self.show(value) }
    }

    /// A statement's value is dropped, unless it is a plot: `plot(x);` draws wherever it stands.
    pub fn discard(&self, value: &Value) -> Result<()> {
        let Some(figure) = value.downcast::<Figure>() else { return Ok(()) };
        if matches!(&*figure, Figure::Chart(chart) if chart.has_only_guides()) {
            self.note("this line is drawn alone; add it to a plot with `+`, as in `plot(x, y) + abline(0, 1)`");
        }
        self.show(value)
    }

    pub fn ticker(&self, label: &'static str, total: usize) -> Ticker {
        self.channel.ticker(label, total)
    }

    /// Does native work on another thread, so that this one can show its progress.
    pub fn watch<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        let (running, ended) = mpsc::channel::<()>();
        progress::begin(0);
        std::thread::scope(|scope| {
            let worker = scope.spawn(move || {
                let _running = running;
                work()
            });
            let (mut ticker, mut reached) = (None, 0);
            while ended.recv_timeout(Duration::from_millis(100)) == Err(mpsc::RecvTimeoutError::Timeout) {
                let percent = (100.0 * progress::share()) as usize;
                // Each stage of the work has a bar of its own.
                if percent < std::mem::replace(&mut reached, percent) {
                    ticker = None;
                }
                ticker.get_or_insert_with(|| self.ticker("percent", 100)).reach(percent);
            }
            worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// For values that call back into scripts, and that this runtime's variables may hold.
    pub fn downgrade(&self) -> Weak<Self> {
        self.itself.clone()
    }

    /// This runtime's one value of a type, for library functions that remember something between calls.
    pub fn attachment<T: Any + Default>(&self) -> Rc<T> {
        let found = self.attachments.borrow().iter().find_map(|attached| attached.clone().downcast().ok());
        found.unwrap_or_else(|| {
            let made = Rc::<T>::default();
            self.attachments.borrow_mut().push(made.clone());
            made
        })
    }

    /// Imports are looked for beside this file.
    pub fn set_script_path(&self, path: &Path) {
        *self.files.borrow_mut() = vec![path.to_owned()];
    }

    pub fn add_source(&self, name: &str, text: &str) -> Span {
        self.sources.borrow_mut().add(name, text)
    }

    pub fn render_error(&self, error: &Error, colored: bool) -> String {
        self.sources.borrow().render(error, colored)
    }

    /// As `file:line`.
    pub fn locate(&self, span: Span) -> String {
        let sources = self.sources.borrow();
        let source = sources.get(span);
        format!(
            "{}:{}",
            source.name,
            1 + source.text.bytes().take(span.start as usize).filter(|&byte| byte == b'\n').count()
        )
    }

    pub fn compile(&self, code: Span) -> Result<Program> {
        self.compile_in(code, "")
    }

    /// The top-level names of a module start with `prefix`.
    fn compile_in(&self, code: Span, prefix: &str) -> Result<Program> {
        let text = self.sources.borrow().get(code).text.clone();
        let is_variable = |name: &str| self.variable(name).is_some();
        let parsed = syntax::parse(&self.engine, &text[code.start as usize..code.end as usize], code, &is_variable)?;
        Lowering::new(self, &parsed, prefix).program().map(Program)
    }

    /// Runs each statement in turn, and gives the value of the last.
    pub fn run(&self, Program(items): &Program) -> Result<Value> {
        // A function may be called above its definition, where that cannot change what the name means.
        for (_, item) in items {
            if let Item::Function(global, function) = item
                && !global.is_defined()
                && global.builtin.is_none()
            {
                global.define_function(function.clone());
            }
        }
        let mut value = Value::Unit;
        for (span, item) in items {
            self.discard(&std::mem::take(&mut value))?;
            match item {
                Item::Function(global, function) => global.define_function(function.clone()),
                Item::Import { path, prefix } => self.import(path, prefix).map_err(|error| error.called_from(*span))?,
                Item::Statement(node) => match self.run_statement(node).map_err(|error| error.at(*span))? {
                    bridge::Completion::Value(result) => value = result,
                    bridge::Completion::Return(result) => return Ok(result),
                },
            }
        }
        Ok(value)
    }

    fn import(&self, name: &str, prefix: &str) -> Result<()> {
        let folder = self.files.borrow().last().and_then(|file| file.parent().map(Path::to_owned)).unwrap_or_default();
        let path = folder.join(if name.ends_with(".rhai") { name.to_owned() } else { format!("{name}.rhai") });
        let text = files::read_text(&path)?;
        if self.files.borrow().iter().any(|open| open.canonicalize().ok() == path.canonicalize().ok()) {
            bail!("{} imports itself", path.display(); "move what the files share into a third one");
        }
        let code = self.add_source(&path.display().to_string(), &text);
        self.files.borrow_mut().push(path);
        let outcome = self.compile_in(code, prefix).and_then(|program| self.run(&program));
        self.files.borrow_mut().pop();
        outcome.map(drop)
    }
}
