//! The quick way to run code: a function's body, or a top-level statement, becomes a tree of Rust closures.
//!
//! Local variables have places fixed in advance, and numbers pass from step to step in registers. What each operation
//! means still comes from `value` and `numeric`. A statement that has no step of its own goes back to Rhai.

mod call;
mod expression;
mod formula;
mod frame;
mod out;
mod peek;
mod place;
mod statement;
mod switch;

use std::rc::Rc;

use rhai::{Dynamic, ImmutableString};

use super::Runtime;
use super::bridge::Completion;
use super::globals::Global;
use super::node::Node;
use crate::base::{Result, Span};
use crate::script::Value;
use frame::Frame;
pub use frame::Slot;
use out::{Out, Tag};

type Step = Box<dyn Fn(&mut Frame) -> Out>;

/// The commonest operands need no call.
enum Operand {
    Scalar(Out),
    Local(usize),
    /// The step is for when it is not a variable.
    Global(Rc<Global>, Step),
    /// The step is for when the formula gives NaN.
    Formula(formula::Formula, peek::Patience, Step),
    Step(Step),
}

impl Operand {
    #[inline(always)]
    fn run(&self, frame: &mut Frame) -> Out {
        if let Self::Step(step) = self { step(frame) } else { self.read(frame) }
    }

    #[inline(always)]
    fn read(&self, frame: &mut Frame) -> Out {
        match self {
            Self::Scalar(out) => *out,
            Self::Local(place) => frame.read(*place),
            Self::Global(global, step) => {
                let scalar = global.value.borrow().as_ref().and_then(Out::small);
                scalar.unwrap_or_else(|| step(frame))
            }
            Self::Formula(formula, patience, step) => patience
                .attempt(|| Some(formula(frame)).filter(|x| !x.is_nan()))
                .map_or_else(|| step(frame), Out::float),
            Self::Step(step) => step(frame),
        }
    }

    fn into_step(self) -> Step {
        match self {
            Self::Step(step) => step,
            other => Box::new(move |frame| other.run(frame)),
        }
    }

    /// The value, or the way out that was taken instead.
    #[inline(always)]
    fn value(&self, frame: &mut Frame) -> Result<Value, Out> {
        let out = self.run(frame);
        frame.take(out)
    }
}

/// `Err` is a way out too, which lets a step use `?`.
fn step(work: impl Fn(&mut Frame) -> Result<Out, Out> + 'static) -> Operand {
    Operand::Step(Box::new(move |frame| work(frame).unwrap_or_else(|out| out)))
}

#[derive(Default)]
struct Compiler {
    /// The local variables in scope, each at its place in the frame.
    names: Rc<Vec<ImmutableString>>,
    /// How many of the first of them a closure shares with the code around it.
    captures: usize,
    interpreted: Vec<(Span, &'static str)>,
}

impl Compiler {
    fn place(&self, name: &ImmutableString) -> usize {
        self.names.iter().rposition(|known| known == name).expect("lowering found it in scope")
    }
}

pub struct Compiled {
    body: Operand,
    /// The statements that are left to Rhai, each with its keyword.
    pub interpreted: Vec<(Span, &'static str)>,
}

impl Compiled {
    pub fn new(body: &Node, locals: Vec<ImmutableString>, captures: usize) -> Self {
        let mut compiler = Compiler { names: Rc::new(locals), captures, ..Compiler::default() };
        Self { body: compiler.node(body), interpreted: compiler.interpreted }
    }

    /// As a top-level statement.
    pub fn run(&self, runtime: &Runtime) -> Result<Completion> {
        let mut frame = Frame::new(runtime, Vec::new());
        let out = self.body.run(&mut frame);
        frame.conclude(out).map(if out.tag == Tag::Return { Completion::Return } else { Completion::Value })
    }

    /// As the body of a function.
    #[inline]
    pub fn call(&self, runtime: &Runtime, captured: &[Dynamic], arguments: &[Value]) -> Result<Value> {
        let mut frame = Frame::new(runtime, runtime.spare_slots.take());
        frame.slots.extend(captured.iter().cloned().map(Slot::Shared));
        for argument in arguments {
            match Out::number_in(argument) {
                Some(number) => frame::push_small(&mut frame.slots, number),
                None => frame.slots.push(Slot::Own(argument.clone())),
            }
        }
        let out = self.body.run(&mut frame);
        frame.leave(0);
        runtime.spare_slots.set(std::mem::take(&mut frame.slots));
        frame.conclude(out)
    }
}
