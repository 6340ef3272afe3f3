//! Functions as values, and calling them.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use rhai::{Dynamic, ImmutableString, Scope};

use super::Runtime;
use super::bridge::{self, Completion};
use super::compiled::Compiled;
use super::node::Node;
use crate::base::{ErrorKind, Result, Span, words};
use crate::script::value::drop_deep;
use crate::script::{Declaration, Value};

const DEEPEST_CALL: usize = 5000;
/// Room for the deepest expression that one call can hold.
const STACK_RESERVE: usize = 16 << 20;

#[derive(Clone)]
pub enum Function {
    Builtin(&'static Declaration),
    Script(Rc<Closure>),
}

pub struct Code {
    pub name: Option<String>,
    pub parameters: Vec<ImmutableString>,
    /// The local variables of the surrounding code that the body uses.
    pub captures: Vec<ImmutableString>,
    pub body: Node,
    pub compiled: OnceCell<Compiled>,
}

impl Code {
    fn locals(&self) -> impl Iterator<Item = &ImmutableString> {
        self.captures.iter().chain(&self.parameters)
    }

    #[inline]
    pub(super) fn compiled(&self) -> &Compiled {
        self.compiled.get_or_init(|| Compiled::new(&self.body, self.locals().cloned().collect(), self.captures.len()))
    }
}

pub struct Closure {
    pub code: Rc<Code>,
    /// Shared with the scope that they came from.
    pub captured: Vec<Dynamic>,
}

impl Drop for Closure {
    fn drop(&mut self) {
        drop_deep(std::mem::take(&mut self.captured));
    }
}

impl Function {
    pub(super) fn closure(code: Rc<Code>, captured: Vec<Dynamic>) -> Self {
        Self::Script(Rc::new(Closure { code, captured }))
    }

    /// The place and keyword of each statement in it that Rhai's interpreter runs.
    pub fn interpreted_parts(&self) -> &[(Span, &'static str)] {
        if let Self::Script(closure) = self { &closure.code.compiled().interpreted } else { &[] }
    }

    pub fn signature(&self) -> String {
        match self {
            Self::Builtin(declaration) => declaration.usage(),
            Self::Script(closure) => match (&closure.code.name, closure.code.parameters.join(", ")) {
                (Some(name), parameters) => format!("{name}({parameters})"),
                (None, parameters) => format!("|{parameters}|"),
            },
        }
    }

    /// How many arguments a function written in a script takes.
    pub fn arity(&self) -> Option<usize> {
        if let Self::Script(closure) = self { Some(closure.code.parameters.len()) } else { None }
    }
}

pub struct OpenCall<'a>(&'a Cell<usize>);

impl Drop for OpenCall<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() - 1);
    }
}

impl Runtime {
    #[inline]
    pub fn call(&self, function: &Function, arguments: &[Value]) -> Result<Value> {
        match function {
            Function::Builtin(declaration) => declaration.call(self, arguments),
            Function::Script(closure) if closure.code.parameters.len() == arguments.len() => {
                self.call_script(closure, arguments)
            }
            Function::Script(closure) => bail!(
                "`{}` takes {}, but is given {}",
                function.signature(),
                words::count(closure.code.parameters.len(), "argument"),
                arguments.len()
            ),
        }
    }

    /// Counts a call in, until what it gives is dropped.
    #[inline]
    pub(super) fn begin_call(&self) -> Result<OpenCall<'_>> {
        let depth = self.call_depth.get();
        if depth >= DEEPEST_CALL || stacker::remaining_stack().is_some_and(|left| left < STACK_RESERVE) {
            let error = error!("the recursion is more than {depth} calls deep"; "check that it has a case that stops it, or write a loop");
            return Err(error.with_kind(ErrorKind::Exhausted));
        }
        crate::base::limits::check()?;
        self.call_depth.set(depth + 1);
        Ok(OpenCall(&self.call_depth))
    }

    fn call_script(&self, Closure { code, captured }: &Closure, arguments: &[Value]) -> Result<Value> {
        let _call = self.begin_call()?;
        if self.is_compiling.get() {
            return code.compiled().call(self, captured, arguments);
        }
        let (mut scope, given) = (Scope::new(), arguments.iter().cloned().map(bridge::to_dynamic));
        for (name, value) in code.locals().zip(captured.iter().cloned().chain(given)) {
            scope.push_dynamic(name.as_str(), value);
        }
        self.interpret(&mut scope, &code.body).map(|(Completion::Value(value) | Completion::Return(value))| value)
    }
}
