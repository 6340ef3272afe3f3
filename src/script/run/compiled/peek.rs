//! Reads a variable, or a part of one, where it lies.
//!
//! Nothing here has an effect or makes an error. On anything unusual it gives `None`, and the expression is worked out
//! in full.

use std::cell::Cell;
use std::rc::Rc;

use super::expression::on_numbers;
use super::frame::{Frame, Slot};
use super::out::Out;
use super::{Compiler, Operand};
use crate::data::{Label, Vector};
use crate::script::Value;
use crate::script::run::bridge;
use crate::script::run::globals::Global;
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::access;
use crate::script::value::operators::Operator;

/// Each node makes its own attempt, so this keeps the work linear.
pub const DEEPEST: usize = 8;
const MOST_MISSES: u8 = 16;

pub enum Target {
    Local(usize),
    Global(Rc<Global>),
}

impl Target {
    #[inline(always)]
    pub fn peek<T>(&self, frame: &Frame, look: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        match self {
            Self::Local(place) => match frame.slots.get(*place)? {
                Slot::Own(value) => look(value),
                Slot::Shared(shared) => bridge::look(shared, look),
                Slot::Lone(_) => None,
            },
            Self::Global(global) => global.value.borrow().as_ref().and_then(look),
        }
    }
}

/// What stands between brackets, or after a dot.
enum Key {
    Constant(Value),
    Name(Label),
    Variable(Target),
    Computed(Computation),
}

type Computation = Box<dyn Fn(&Frame) -> Option<Out>>;

impl Key {
    #[inline(always)]
    fn number(&self, frame: &Frame) -> Option<Out> {
        match self {
            Self::Constant(value) => Out::number_in(value),
            Self::Name(_) => None,
            Self::Variable(variable) => variable.peek(frame, Out::number_in),
            Self::Computed(compute) => compute(frame),
        }
    }

    #[inline(always)]
    fn position(&self, frame: &Frame) -> Option<usize> {
        self.number(frame)?.position()
    }

    #[inline(always)]
    fn find<'a>(&self, container: &'a Value, frame: &Frame) -> Option<&'a Value> {
        match (container, self) {
            (Value::Array(items), _) => items.get(self.position(frame)?),
            (Value::Map(map), Self::Name(name)) => map.find(name),
            (Value::Map(map), Self::Constant(key)) => access::with_key(key, |key| map.find(key)),
            (Value::Map(map), Self::Variable(key)) => key.peek(frame, |key| access::with_key(key, |key| map.find(key))),
            _ => None,
        }
    }
}

/// Such as `x[i][j + 1]` or `counts.A`.
pub struct Part {
    variable: Target,
    path: Vec<Key>,
}

impl Part {
    /// What `stored` makes of an element of an array or map, or `number` of one of a vector or matrix.
    #[inline(always)]
    pub fn peek<T>(
        &self,
        frame: &Frame,
        stored: impl FnOnce(&Value) -> Option<T>,
        number: fn(f64) -> Option<T>,
    ) -> Option<T> {
        self.variable.peek(frame, |mut value| {
            let mut path = &self.path[..];
            while let [key, rest @ ..] = path {
                match (key.find(value, frame), value, rest) {
                    (Some(found), ..) => (value, path) = (found, rest),
                    (_, Value::Vector(Vector::Numbers(numbers)), []) => {
                        return numbers.get(key.position(frame)?).copied().and_then(number);
                    }
                    (_, Value::Matrix(matrix), [column]) => {
                        return matrix
                            .values
                            .get((key.position(frame)?, column.position(frame)?))
                            .copied()
                            .and_then(number);
                    }
                    _ => return None,
                }
            }
            stored(value)
        })
    }
}

/// Counts the misses of an attempt, which is given up after too many.
#[derive(Default)]
pub struct Patience(Cell<u8>);

impl Patience {
    #[inline(always)]
    pub fn attempt<T>(&self, attempt: impl FnOnce() -> Option<T>) -> Option<T> {
        if self.0.get() >= MOST_MISSES {
            return None;
        }
        attempt().or_else(|| {
            self.0.set(self.0.get() + 1);
            None
        })
    }
}

/// `general`, after an attempt that has no effect.
pub fn attempted(attempt: impl Fn(&Frame) -> Option<Out> + 'static, general: Operand) -> Operand {
    let (patience, general) = (Patience::default(), general.into_step());
    Operand::Step(Box::new(move |frame| patience.attempt(|| attempt(frame)).unwrap_or_else(|| general(frame))))
}

/// An operand that can be looked at without a copy.
pub enum Borrowed {
    Constant(Value),
    Part(Part),
}

impl Borrowed {
    #[inline(always)]
    pub fn peek<T>(&self, frame: &Frame, look: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        match self {
            Self::Constant(value) => look(value),
            Self::Part(part) => part.peek(frame, look, |_| None),
        }
    }
}

impl Compiler {
    pub(super) fn borrowed(&self, node: &Node) -> Option<Borrowed> {
        if let Kind::Constant(value) = &node.kind {
            Some(Borrowed::Constant(value.clone()))
        } else {
            self.part(node, DEEPEST).map(Borrowed::Part)
        }
    }

    pub(super) fn target(&self, variable: &Variable) -> Target {
        match variable {
            Variable::Local(name) => Target::Local(self.place(name)),
            Variable::Global(global) => Target::Global(global.clone()),
        }
    }

    fn key(&self, node: &Node, depth: usize) -> Option<Key> {
        Some(match &node.kind {
            Kind::Constant(value) => Key::Constant(value.clone()),
            Kind::Variable(variable) => Key::Variable(self.target(variable)),
            Kind::Binary(operator @ Operator::Arithmetic(_), operands) => {
                let (operator, depth) = (*operator, depth.checked_sub(1)?);
                let (left, right) = (self.key(&operands[0], depth)?, self.key(&operands[1], depth)?);
                Key::Computed(Box::new(move |frame| on_numbers(operator, left.number(frame)?, right.number(frame)?)))
            }
            _ => {
                let part = self.part(node, depth)?;
                Key::Computed(Box::new(move |frame| part.peek(frame, Out::number_in, |x| Some(Out::float(x)))))
            }
        })
    }

    pub(super) fn part(&self, node: &Node, depth: usize) -> Option<Part> {
        let depth = depth.checked_sub(1)?;
        let (base, key) = match &node.kind {
            Kind::Variable(variable) => return Some(Part { variable: self.target(variable), path: Vec::new() }),
            Kind::Index { operands, .. } => (&operands[0], self.key(&operands[1], depth)?),
            Kind::Property { base, name, .. } => (&**base, Key::Name(name.clone())),
            _ => return None,
        };
        let mut part = self.part(base, depth)?;
        part.path.push(key);
        Some(part)
    }
}
