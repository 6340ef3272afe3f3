//! Functions as values, and calling them.

use std::rc::Rc;

use rhai::{Dynamic, ImmutableString, Scope};

use super::Runtime;
use super::bridge::{self, Completion};
use super::node::Node;
use crate::base::{ErrorKind, Result, words};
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

    fn call_script(&self, Closure { code, captured }: &Closure, arguments: &[Value]) -> Result<Value> {
        let depth = self.call_depth.get();
        if depth >= DEEPEST_CALL || stacker::remaining_stack().is_some_and(|left| left < STACK_RESERVE) {
            let error = error!("the recursion is more than {depth} calls deep"; "check that it has a case that stops it, or write a loop");
            return Err(error.with_kind(ErrorKind::Exhausted));
        }
        crate::base::limits::check()?;
        let mut scope = Scope::new();
        let values = captured.iter().cloned().chain(arguments.iter().cloned().map(bridge::to_dynamic));
        for (name, value) in code.captures.iter().chain(&code.parameters).zip(values) {
            scope.push_dynamic(name.as_str(), value);
        }
        self.call_depth.set(depth + 1);
        let outcome = self.run_in(&mut scope, &code.body);
        self.call_depth.set(depth);
        outcome.map(|(Completion::Value(value) | Completion::Return(value))| value)
    }
}
