//! Expressions after lowering. Names are resolved, and each node knows its place in the source.

use std::rc::Rc;

use rhai::{Expr, ImmutableString};

use super::function::Code;
use super::globals::Global;
use crate::base::Span;
use crate::data::Label;
use crate::script::Value;
use crate::script::value::access::Change;
use crate::script::value::operators::Operator;

pub struct Node {
    pub span: Span,
    pub kind: Kind,
}

pub enum Variable {
    /// Lives in Rhai's scope.
    Local(ImmutableString),
    Global(Rc<Global>),
}

/// The function that a name stands for: a local variable if it holds one, and otherwise the global meaning.
#[derive(Clone)]
pub struct Callee {
    pub local: Option<ImmutableString>,
    pub global: Rc<Global>,
    /// In `x.name(..)`, a function that `x` holds under that name comes first.
    pub method: Option<Label>,
}

pub enum Kind {
    Constant(Value),
    Variable(Variable),
    /// Statements, which Rhai runs.
    Block(Expr),
    Negate(Box<Node>),
    Not(Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    /// `&&` stops at the first false, and `||` at the first true.
    ShortCircuit {
        stop_at: bool,
        operands: Vec<Node>,
    },
    Coalesce(Vec<Node>),
    Array(Vec<Node>),
    Map(Vec<Label>, Vec<Node>),
    Interpolation(Vec<Node>),
    /// With `lenient`, a missing key gives `()`.
    Index {
        operands: Box<[Node; 2]>,
        lenient: bool,
    },
    Property {
        base: Box<Node>,
        name: Label,
        lenient: bool,
    },
    /// With `unused`, the call is a statement of its own.
    Call {
        callee: Callee,
        arguments: Vec<Node>,
        unused: bool,
    },
    Closure(Rc<Code>),
    Define {
        global: Rc<Global>,
        value: Box<Node>,
        constant: bool,
    },
    Change {
        variable: Variable,
        path: Vec<Node>,
        how: Change,
        value: Box<Node>,
    },
    /// A statement whose value nothing receives.
    Discard(Box<Node>),
    Throw(Box<Node>),
    /// Opens the body of a loop, to count a step and look for an interrupt.
    Tick,
    /// Opens a `try`, whose errors a recording would not raise.
    Attempt,
    /// Turns the error that `catch` has put in this variable into a value.
    Caught(ImmutableString),
}

/// What the statement around an expression needs from it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Value,
    Condition,
    /// With `counted`, the loop has a second name, for the position.
    Items {
        counted: bool,
    },
    SwitchKey,
}
