//! One user's variables, functions and random stream. The kernel, the REPL and the runner are all clients of it.

mod assist;
pub mod document;
pub mod notebook;

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;

pub use assist::{Choice, Completions};

use crate::base::{Result, Span};
use crate::library::TOPICS;
use crate::script::output::Sink;
use crate::script::run::Program;
use crate::script::{Runtime, Value};

/// Room for the deepest recursion that the runtime allows. Only the pages that are used take memory.
const STACK: usize = 256 << 20;

pub struct Session {
    runtime: Rc<Runtime>,
}

impl Session {
    pub fn new(sink: Rc<RefCell<dyn Sink>>) -> Self {
        Self { runtime: Runtime::new(TOPICS, sink) }
    }

    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// Runs `work` on a deep stack, and turns a panic into an error.
    pub fn guarded<T>(&self, work: impl FnOnce(&Runtime) -> Result<T>) -> Result<T> {
        let outcome = stacker::maybe_grow(STACK / 2, STACK, || catch_unwind(AssertUnwindSafe(|| work(&self.runtime))));
        outcome.unwrap_or_else(|panic| {
            let cause = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(error!("internal error: {}", cause.unwrap_or("unknown"); "this is a fault in Punnett; please report it with the code that led to it"))
        })
    }

    /// Runs a cell or a typed line, and gives the value of its last statement. `name?` asks for help.
    pub fn evaluate(&self, name: &str, code: &str) -> Result<Value> {
        let subject = code.trim().strip_prefix('?').or(code.trim().strip_suffix('?')).map(str::trim);
        let code = match subject.filter(|subject| rhai::is_valid_identifier(subject)) {
            Some(subject) if self.runtime.lookup(subject).is_some() => &format!("help({subject})"),
            Some(subject) => &format!("help({subject:?})"),
            None => code,
        };
        self.guarded(|runtime| runtime.run(&runtime.compile(runtime.add_source(name, code))?))
    }

    /// Compiles each cell of a script, so that a syntax error anywhere stops it before it starts.
    pub fn compile(&self, name: &str, script: &str, cells: &[document::Located]) -> Result<Vec<Program>> {
        let whole = self.runtime.add_source(name, script);
        let span = |cell: &document::Located| match cell.cell.kind {
            document::Kind::Code => Span { start: cell.range.start as u32, end: cell.range.end as u32, ..whole },
            _ => Span { end: 0, ..whole },
        };
        self.guarded(|runtime| cells.iter().map(|cell| runtime.compile(span(cell))).collect())
    }

    /// Runs a whole script, and gives the value of its last statement.
    pub fn run_script(&self, name: &str, script: &str, settings: &[(String, Value)]) -> Result<Value> {
        let mut last = Value::Unit;
        self.run_cells(name, script, settings, &mut |runtime, cell, program| {
            if cell.kind == document::Kind::Code {
                runtime.discard(&std::mem::take(&mut last))?;
                last = runtime.run(program)?;
            }
            Ok(())
        })?;
        Ok(last)
    }

    /// Hands each cell of a script to `visit`, which runs it. `settings` override the script's own variables.
    pub fn run_cells(&self, name: &str, script: &str, settings: &[(String, Value)], visit: &mut Visitor) -> Result<()> {
        let cells = document::parse(script);
        let programs = self.compile(name, script, &cells)?;
        for (name, value) in settings {
            self.runtime.preset(name, value.clone()).map_err(|error| error.within("--set"))?;
        }
        self.guarded(|runtime| {
            cells.iter().zip(&programs).try_for_each(|(cell, program)| visit(runtime, &cell.cell, program))
        })
    }
}

pub type Visitor<'a> = dyn FnMut(&Runtime, &document::Cell, &Program) -> Result<()> + 'a;
