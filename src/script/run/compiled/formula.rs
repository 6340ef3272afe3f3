//! Arithmetic on variables, their parts and constants, tried first in plain floats.
//!
//! A variable that holds anything unexpected is read as NaN, which every operation here passes on. Nothing here has an
//! effect, so on NaN the expression is simply worked out again in full.

use super::frame::{Frame, Slot};
use super::peek::{DEEPEST, Patience, Target};
use super::{Compiler, Operand};
use crate::numeric::arithmetic::{Arithmetic, Elementary, specialised};
use crate::script::Value;
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::operators::Operator;

pub type Formula = Box<dyn Fn(&Frame) -> f64>;

enum Term {
    Constant(f64),
    /// The flag says whether a whole number will do, because the other operand makes the result a float.
    Variable(Target, bool),
    Formula(Formula),
}

/// It makes no call, so that a step which only reads variables needs no stack frame.
#[inline(always)]
fn float(value: &Value, may_be_whole: bool) -> f64 {
    if let Value::Float(x) = value {
        return *x;
    }
    std::hint::cold_path();
    if let (Value::Int(n), true) = (value, may_be_whole) { *n as f64 } else { f64::NAN }
}

/// Compiles `$body` once for each kind of term, with `$read` to read it.
macro_rules! reading {
    ($term:expr, |$read:ident| $body:expr) => {
        match $term {
            Term::Constant(x) => {
                let $read = move |_: &Frame| x;
                $body
            }
            Term::Variable(Target::Local(place), whole) => {
                let $read = move |frame: &Frame| match frame.slots.get(place) {
                    Some(Slot::Own(value)) => float(value, whole),
                    _ => f64::NAN,
                };
                $body
            }
            Term::Variable(Target::Global(global), whole) => {
                let $read = move |_: &Frame| match global.value.try_borrow().as_deref() {
                    Ok(Some(value)) => float(value, whole),
                    _ => f64::NAN,
                };
                $body
            }
            Term::Formula($read) => $body,
        }
    };
}

fn combined(operation: impl Fn() -> Arithmetic + 'static, left: Term, right: Term) -> Formula {
    reading!(left, |left| reading!(right, |right| Box::new(move |frame| operation().apply(left(frame), right(frame)))))
}

impl Compiler {
    fn is_captured(&self, variable: &Variable) -> bool {
        matches!(variable, Variable::Local(name) if self.place(name) < self.captures)
    }

    fn term(&self, node: &Node, may_be_whole: bool, depth: usize) -> Option<Term> {
        Some(match &node.kind {
            Kind::Constant(value) => Term::Constant(Some(float(value, may_be_whole)).filter(|x| !x.is_nan())?),
            Kind::Variable(variable) if !self.is_captured(variable) => {
                Term::Variable(self.target(variable), may_be_whole)
            }
            Kind::Variable(_) | Kind::Index { .. } | Kind::Property { .. } => {
                let (part, stored) = (self.part(node, depth)?, move |value: &Value| Some(float(value, may_be_whole)));
                Term::Formula(Box::new(move |frame| part.peek(frame, stored, Some).unwrap_or(f64::NAN)))
            }
            _ => Term::Formula(self.formula(node, depth.checked_sub(1)?)?),
        })
    }

    fn formula(&self, node: &Node, depth: usize) -> Option<Formula> {
        let (operation, [left, right]) = match &node.kind {
            Kind::Negate(part) => {
                return Some(reading!(self.term(part, false, depth)?, |part| Box::new(move |frame| {
                    Elementary::Negate.apply(part(frame))
                })));
            }
            Kind::Binary(Operator::Arithmetic(operation), operands) => (*operation, &**operands),
            _ => return None,
        };
        let passes_nan = match operation {
            Arithmetic::Add | Arithmetic::Subtract | Arithmetic::Multiply | Arithmetic::Divide => true,
            Arithmetic::Power => {
                matches!(&right.kind, Kind::Constant(power) if power.as_number().is_some_and(|power| power != 0.0))
            }
            _ => false,
        };
        // One side must be a float, unless it is a division. That is the side that is likelier to be one.
        let rank = |node: &Node| match node.kind {
            Kind::Constant(Value::Int(_)) => 0,
            Kind::Variable(_) => 1,
            Kind::Index { .. } | Kind::Property { .. } => 2,
            _ => 3,
        };
        let (is_division, is_left_float) = (operation == Arithmetic::Divide, rank(left) >= rank(right));
        let left = self.term(Some(left).filter(|_| passes_nan)?, is_division || !is_left_float, depth)?;
        if operation == Arithmetic::Power && matches!(right.kind, Kind::Constant(Value::Int(2))) {
            return Some(reading!(left, |left| Box::new(move |frame| Arithmetic::Power.apply(left(frame), 2.0))));
        }
        let right = self.term(right, is_division || is_left_float, depth)?;
        Some(
            specialised!(operation, Arithmetic[Add Subtract Multiply Divide Power], |operation| combined(operation, left, right)),
        )
    }

    /// `general`, with the node's formula in front of it if it has one.
    pub(super) fn floats_first(&self, node: &Node, general: Operand) -> Operand {
        let Some(formula) = self.formula(node, DEEPEST) else { return general };
        Operand::Formula(formula, Patience::default(), general.into_step())
    }
}
