//! Steps that read or change a variable, or a part of one.

use std::rc::Rc;

use super::expression::{on_numbers, values};
use super::frame::{Frame, Out, Slot, put_number};
use super::{Compiler, Operand, step};
use crate::base::Span;
use crate::data::{Label, Vector};
use crate::numeric::arithmetic::Arithmetic;
use crate::numeric::autodiff::is_recording;
use crate::script::Value;
use crate::script::run::evaluate::{Values, read_index, read_property};
use crate::script::run::globals::Global;
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::access::{self, Change};
use crate::script::value::operators::Operator;

enum Target {
    Local(usize),
    Global(Rc<Global>),
}

impl Target {
    /// Looks at the variable where it lies. `None` if it is shared or has no value.
    #[inline(always)]
    fn peek<T>(&self, frame: &Frame, look: impl FnOnce(&Value) -> Option<T>) -> Option<T> {
        match self {
            Self::Local(place) => {
                if let Slot::Own(value) = &frame.slots[*place] {
                    look(value)
                } else {
                    None
                }
            }
            Self::Global(global) => global.value.borrow().as_ref().and_then(look),
        }
    }
}

/// A whole number in a constant or a variable, with another added: a position that can be read without any effect.
struct Position(Option<Target>, i64);

impl Position {
    #[inline(always)]
    fn read(&self, frame: &Frame) -> Option<usize> {
        let whole = |value: &Value| if let Value::Int(n) = value { Some(*n) } else { None };
        let start = self.0.as_ref().map_or(Some(0), |variable| variable.peek(frame, whole))?;
        start.checked_add(self.1)?.try_into().ok()
    }
}

/// Assigns a number to a variable, or updates one that holds a number. Gives whether it could.
#[inline(always)]
fn change_number(target: &mut Value, how: Change, number: Out) -> bool {
    let changed = match how {
        Change::Set => Some(number),
        Change::Update(operator @ Operator::Arithmetic(_)) => {
            Out::scalar(target).filter(|old| old.is_number()).and_then(|old| on_numbers(operator, old, number))
        }
        _ => None,
    };
    changed.map(|new| put_number(target, new)).is_some()
}

impl Compiler {
    fn target(&self, variable: &Variable) -> Target {
        match variable {
            Variable::Local(name) => Target::Local(self.place(name)),
            Variable::Global(global) => Target::Global(global.clone()),
        }
    }

    fn position(&self, node: &Node) -> Option<Position> {
        match &node.kind {
            Kind::Constant(Value::Int(n)) => Some(Position(None, *n)),
            Kind::Variable(variable) => Some(Position(Some(self.target(variable)), 0)),
            Kind::Binary(Operator::Arithmetic(operation @ (Arithmetic::Add | Arithmetic::Subtract)), operands)
                if let [Kind::Variable(variable), Kind::Constant(Value::Int(n))] =
                    operands.each_ref().map(|operand| &operand.kind) =>
            {
                Some(Position(Some(self.target(variable)), operation.apply_whole(0, *n)?))
            }
            _ => None,
        }
    }

    /// For `x[i][j + 1]` and the like: the variable, and each position.
    fn place_in(&self, node: &Node) -> Option<(Target, Vec<Position>)> {
        match &node.kind {
            Kind::Variable(variable) => Some((self.target(variable), Vec::new())),
            Kind::Index { operands, .. } => {
                let (position, (variable, mut path)) = (self.position(&operands[1])?, self.place_in(&operands[0])?);
                path.push(position);
                Some((variable, path))
            }
            _ => None,
        }
    }

    /// A number in nested arrays or vectors is read where it lies, without a copy of each container on the way.
    pub(super) fn index(&mut self, node: &Node, operands: &[Node; 2], lenient: bool) -> Operand {
        let general = self.general_index(operands, lenient, node.span);
        let Some((variable, mut path)) = self.place_in(node) else { return general };
        let last = path.pop().expect("an index has a position");
        step(move |frame| {
            let found = variable.peek(frame, |mut value| {
                for position in &path {
                    let Value::Array(items) = value else { return None };
                    value = items.get(position.read(frame)?)?;
                }
                match value {
                    Value::Array(items) => Out::scalar(items.get(last.read(frame)?)?),
                    Value::Vector(Vector::Numbers(numbers)) => numbers.get(last.read(frame)?).map(|&x| Out::float(x)),
                    _ => None,
                }
            });
            Ok(found.unwrap_or_else(|| general.run(frame)))
        })
    }

    fn general_index(&mut self, [base, index]: &[Node; 2], lenient: bool, span: Span) -> Operand {
        let Kind::Index { operands, lenient: false } = &base.kind else {
            let (base, index) = (self.node(base), self.node(index));
            return step(move |frame| {
                let (value, index) = (base.value(frame)?, index.value(frame)?);
                frame.finish(read_index(&value, &index, lenient), span)
            });
        };
        let ([outer, first, second], row_span) =
            ([&operands[0], &operands[1], index].map(|part| self.node(part)), base.span);
        step(move |frame| {
            let (outer, first) = (outer.value(frame)?, first.value(frame)?);
            let row = || access::index(&outer, &first).map_err(|error| error.at(row_span));
            let found = if matches!(outer, Value::Matrix(_)) {
                let second = second.value(frame)?;
                access::index_twice(&outer, &first, &second).unwrap_or_else(|| access::index(&row()?, &second))
            } else {
                read_index(&frame.check(row(), span)?, &second.value(frame)?, lenient)
            };
            frame.finish(found, span)
        })
    }

    /// As [`Compiler::index`], for a number in a map.
    pub(super) fn property(&mut self, base: &Node, name: &Label, lenient: bool, span: Span) -> Operand {
        let [name, key] = [name.clone(), name.clone()];
        let general = self.unary(base, span, move |_, base| read_property(&base, &name, lenient));
        let Kind::Variable(variable) = &base.kind else { return general };
        let variable = self.target(variable);
        step(move |frame| {
            let found = variable
                .peek(frame, |value| if let Value::Map(map) = value { Out::scalar(map.find(&key)?) } else { None });
            Ok(found.unwrap_or_else(|| general.run(frame)))
        })
    }

    pub(super) fn change(
        &mut self,
        variable: &Variable,
        path: &[Node],
        how: Change,
        value: &Node,
        span: Span,
    ) -> Operand {
        let (target, value, path) = (self.target(variable), self.node(value), self.all(path));
        step(move |frame| {
            let out = value.run(frame);
            let is_done = path.is_empty()
                && out.is_number()
                && match &target {
                    Target::Local(place) => {
                        if let Slot::Own(own) = &mut frame.slots[*place] {
                            change_number(own, how, out)
                        } else {
                            false
                        }
                    }
                    Target::Global(global) if global.constant.get() || is_recording() => false,
                    Target::Global(global) => {
                        global.value.borrow_mut().as_mut().is_some_and(|own| change_number(own, how, out))
                    }
                };
            if is_done { Ok(Out::UNIT) } else { change_any(&target, &path, how, out, span, frame) }
        })
    }
}

#[inline(never)]
fn change_any(
    target: &Target,
    path: &[Operand],
    how: Change,
    out: Out,
    span: Span,
    frame: &mut Frame,
) -> Result<Out, Out> {
    let (value, mut steps) = (frame.take(out)?, Values::new());
    values(path, frame, &mut steps)?;
    let outcome = match target {
        Target::Local(place) => frame.change(*place, &steps, how, value),
        Target::Global(global) => frame.runtime.change_global(global, &steps, how, value),
    };
    frame.check(outcome, span).map(|()| Out::UNIT)
}
