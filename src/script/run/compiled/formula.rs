//! Arithmetic on variables and constants, tried first in plain floats.
//!
//! A variable that holds anything unexpected is read as NaN, which every operation here passes on. Nothing here has an
//! effect, so on NaN the expression is simply worked out again in full.

use std::cell::Cell;
use std::rc::Rc;

use super::frame::{Frame, Out, Slot};
use super::{Compiler, Operand};
use crate::numeric::arithmetic::{Arithmetic, Elementary, specialised};
use crate::script::Value;
use crate::script::run::globals::Global;
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::operators::Operator;

/// Each node tries its own formula, so this keeps the work of compiling linear.
const DEEPEST: usize = 8;
/// After so many misses the expression is taken to be about whole numbers or vectors.
const PATIENCE: u8 = 16;

type Formula = Box<dyn Fn(&Frame) -> f64>;

/// The flag says whether a whole number will do, because the other operand makes the result a float.
enum Term {
    Constant(f64),
    Local(usize, bool),
    Global(Rc<Global>, bool),
    Formula(Formula),
}

#[inline(always)]
fn float(value: &Value, may_be_whole: bool) -> f64 {
    #[inline(never)]
    fn other(value: &Value, may_be_whole: bool) -> f64 {
        if let (Value::Int(n), true) = (value, may_be_whole) { *n as f64 } else { f64::NAN }
    }
    if let Value::Float(x) = value { *x } else { other(value, may_be_whole) }
}

/// Compiles `$body` once for each kind of term, with `$read` to read it.
macro_rules! reading {
    ($term:expr, |$read:ident| $body:expr) => {
        match $term {
            Term::Constant(x) => {
                let $read = move |_: &Frame| x;
                $body
            }
            Term::Local(place, whole) => {
                let $read = move |frame: &Frame| match frame.slots.get(place) {
                    Some(Slot::Own(value)) => float(value, whole),
                    _ => f64::NAN,
                };
                $body
            }
            Term::Global(global, whole) => {
                let $read =
                    move |_: &Frame| global.value.borrow().as_ref().map_or(f64::NAN, |value| float(value, whole));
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
    fn term(&self, node: &Node, may_be_whole: bool, depth: usize) -> Option<Term> {
        Some(match &node.kind {
            Kind::Constant(value) => Term::Constant(Some(float(value, may_be_whole)).filter(|x| !x.is_nan())?),
            Kind::Variable(Variable::Local(name)) => Term::Local(self.place(name), may_be_whole),
            Kind::Variable(Variable::Global(global)) => Term::Global(global.clone(), may_be_whole),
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
            _ => 2,
        };
        let (is_division, is_left_float) = (operation == Arithmetic::Divide, rank(left) >= rank(right));
        let left = self.term(Some(left).filter(|_| passes_nan)?, is_division || !is_left_float, depth)?;
        let right = self.term(right, is_division || is_left_float, depth)?;
        Some(
            specialised!(operation, Arithmetic[Add Subtract Multiply Divide Power], |operation| combined(operation, left, right)),
        )
    }

    /// `general`, with the node's formula in front of it if it has one.
    pub(super) fn floats_first(&self, node: &Node, general: Operand) -> Operand {
        let Some(formula) = self.formula(node, DEEPEST) else { return general };
        let (patience, general) = (Cell::new(PATIENCE), general.into_step());
        Operand::Step(Box::new(move |frame| {
            if patience.get() > 0 {
                let x = formula(frame);
                if !x.is_nan() {
                    return Out::float(x);
                }
                patience.set(patience.get() - 1);
            }
            general(frame)
        }))
    }
}
