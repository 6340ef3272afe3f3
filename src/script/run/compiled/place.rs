//! Steps that read or change a part of a variable, or assign to the whole.

use std::rc::Rc;
use std::sync::Arc;

use super::expression::{on_numbers, values, values_into};
use super::frame::{Frame, Slot};
use super::out::{Out, Tag, put_small};
use super::peek::{DEEPEST, Target};
use super::{Compiler, Operand, step};
use crate::base::Span;
use crate::data::Vector;
use crate::numeric::autodiff::is_recording;
use crate::script::Value;
use crate::script::run::evaluate::{Row, Values, read_index};
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::access::{self, Change};
use crate::script::value::operators::Operator;

/// What a number becomes, or `None` for a case that needs [`access::change`].
#[inline(always)]
fn changed(old: impl FnOnce() -> Option<Out>, how: Change, number: Out) -> Option<Out> {
    match how {
        Change::Set => Some(number),
        Change::Update(operator @ Operator::Arithmetic(_)) if number.is_numeric() => {
            on_numbers(operator, old()?, number)
        }
        _ => None,
    }
}

#[inline(always)]
fn change_element(element: &mut f64, how: Change, number: Out) -> Option<()> {
    *element = Some(changed(|| Some(Out::float(*element)), how, number).filter(|new| new.is_numeric())?.number())
        .filter(|x| !x.is_nan())?;
    Some(())
}

/// Changes a number that is already there. On `None` nothing has changed.
#[inline(always)]
fn change_number(mut target: &mut Value, mut path: &[Value], how: Change, number: Out) -> Option<()> {
    let position = |key: &Value| Out::number_in(key)?.position();
    while let [key, rest @ ..] = path {
        target = match (target, rest) {
            (Value::Array(items), _) => items.to_mut().get_mut(position(key)?)?,
            (Value::Map(map), _) => access::with_key(key, |key| map.find_mut(key))?,
            (Value::Vector(Vector::Numbers(numbers)), []) => {
                return change_element(Arc::make_mut(numbers).get_mut(position(key)?)?, how, number);
            }
            (Value::Matrix(matrix), [column]) => {
                let place = (position(key)?, position(column)?);
                return change_element(Rc::make_mut(matrix).values.get_mut(place)?, how, number);
            }
            _ => return None,
        };
        path = rest;
    }
    if let (Change::Push, Value::Array(items)) = (how, &mut *target) {
        // Growing is left to the general way, which looks at the budget.
        let items = Some(items.to_mut()).filter(|items| !items.len().is_power_of_two())?;
        items.resize_with(items.len() + 1, || Value::Unit);
        put_small(items.last_mut()?, number);
        return Some(());
    }
    let new = changed(|| Out::small(target).filter(|old| old.is_numeric()), how, number)?;
    put_small(target, new);
    Some(())
}

struct Assignment {
    target: Target,
    how: Change,
    span: Span,
}

impl Assignment {
    #[inline(always)]
    fn of_number(&self, path: &[Value], number: Out, frame: &mut Frame) -> Option<()> {
        match &self.target {
            Target::Local(place) => match &mut frame.slots[*place] {
                Slot::Own(own) => change_number(own, path, self.how, number),
                Slot::Lone(x) if path.is_empty() => {
                    let new = changed(|| Some(Out::lone(*x)), self.how, number).filter(|new| new.tag == Tag::Lone)?;
                    *x = new.number();
                    Some(())
                }
                _ => None,
            },
            Target::Global(global) if global.constant.get() || is_recording() => None,
            Target::Global(global) => change_number(global.value.borrow_mut().as_mut()?, path, self.how, number),
        }
    }

    #[inline(never)]
    fn of_value(&self, path: &[Value], value: Value, frame: &mut Frame) -> Result<Out, Out> {
        let outcome = match &self.target {
            Target::Local(place) => frame.change(*place, path, self.how, value),
            Target::Global(global) => frame.runtime.change_global(global, path, self.how, value),
        };
        frame.check(outcome, self.span).map(|()| Out::UNIT)
    }

    #[inline(always)]
    fn finish(&self, path: &[Value], out: Out, frame: &mut Frame) -> Result<Out, Out> {
        if out.is_storable() && self.of_number(path, out, frame).is_some() {
            return Ok(Out::UNIT);
        }
        self.of_value(path, frame.take(out)?, frame)
    }

    fn along_few<const N: usize>(self, path: Vec<Operand>, value: Operand) -> Operand {
        step(move |frame| {
            let (out, mut keys) = (value.run(frame), [const { Value::Unit }; N]);
            // Working out the path may need the frame's one place for a value.
            let held = if out.is_storable() { None } else { Some(frame.take(out)?) };
            values_into(&path, frame, &mut keys)?;
            match held {
                Some(value) => self.of_value(&keys, value, frame),
                None => self.finish(&keys, out, frame),
            }
        })
    }

    fn along_any(self, path: Vec<Operand>, value: Operand) -> Operand {
        step(move |frame| {
            let (value, mut keys) = (value.value(frame)?, Values::new());
            values(&path, frame, &mut keys)?;
            let out = frame.give(value);
            self.finish(&keys, out, frame)
        })
    }
}

impl Compiler {
    /// `general`, after a look for the part where it lies, which saves a copy of each container on the way.
    pub(super) fn in_place(&self, node: &Node, general: Operand) -> Operand {
        let Some(part) = self.part(node, DEEPEST) else { return general };
        let general = general.into_step();
        Operand::Step(Box::new(move |frame| {
            let mut held = None;
            let copy = |value: &Value| {
                Out::small(value).or_else(|| {
                    held = Some(value.clone());
                    None
                })
            };
            match (part.peek(frame, copy, |x| Some(Out::float(x))), held) {
                (Some(out), _) => out,
                (_, Some(value)) => frame.hold(value),
                _ => general(frame),
            }
        }))
    }

    pub(super) fn index(&mut self, [base, index]: &[Node; 2], lenient: bool, span: Span) -> Operand {
        let Kind::Index { operands, lenient: false } = &base.kind else {
            let (base, index) = (self.node(base), self.node(index));
            return step(move |frame| {
                let out = base.run(frame);
                if let (Tag::Lone, Operand::Scalar(Out { tag: Tag::Int, bits: 0 })) = (out.tag, &index) {
                    return Ok(Out::float(out.number()));
                }
                let (value, index) = (frame.take(out)?, index.value(frame)?);
                frame.finish(read_index(&value, &index, lenient), span)
            });
        };
        let ([outer, first, second], row_span) =
            ([&operands[0], &operands[1], index].map(|part| self.node(part)), base.span);
        step(move |frame| {
            let row = Row::new(outer.value(frame)?, first.value(frame)?, row_span);
            let found = frame.check(row, span)?.index(&second.value(frame)?, lenient);
            frame.finish(found, span)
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
        let (assignment, value) = (Assignment { target: self.target(variable), how, span }, self.node(value));
        let constant = |node: &Node| if let Kind::Constant(key) = &node.kind { Some(key.clone()) } else { None };
        match (path.len(), path.iter().map(constant).collect::<Option<Vec<Value>>>()) {
            (0, _) => step(move |frame| assignment.finish(&[], value.run(frame), frame)),
            (_, Some(keys)) => step(move |frame| assignment.finish(&keys, value.run(frame), frame)),
            (1, _) => assignment.along_few::<1>(self.all(path), value),
            (2, _) => assignment.along_few::<2>(self.all(path), value),
            _ => assignment.along_any(self.all(path), value),
        }
    }
}
