//! Nodes as steps. Each evaluates its parts in the order of `evaluate`.

use rhai::ImmutableString;

use super::frame::Frame;
use super::out::{Out, Tag, put_small};
use super::peek::{Borrowed, attempted};
use super::{Compiler, Operand, step};
use crate::base::{Span, limits};
use crate::numeric::arithmetic::{Arithmetic, Comparison, Elementary, specialised};
use crate::script::run::evaluate::{Values, interpolate, is_nothing, read_property};
use crate::script::run::function::Function;
use crate::script::run::node::{Kind, Node, Variable};
use crate::script::value::operators::{self, Operator};
use crate::script::{Map, Value};

#[inline(always)]
pub fn values(operands: &[Operand], frame: &mut Frame, into: &mut Values) -> Result<(), Out> {
    for operand in operands {
        into.push(operand.value(frame)?);
    }
    Ok(())
}

/// As [`values`], for places that hold nothing yet.
#[inline(always)]
pub fn values_into(operands: &[Operand], frame: &mut Frame, places: &mut [Value]) -> Result<(), Out> {
    for (place, operand) in places.iter_mut().zip(operands) {
        match operand.run(frame) {
            out if out.is_storable() => put_small(place, out),
            out => std::mem::forget(std::mem::replace(place, frame.take(out)?)),
        }
    }
    Ok(())
}

/// The operator on two numeric operands, or `None` for a case that needs [`Operator::apply`].
#[inline(always)]
pub fn on_numbers(operator: Operator, a: Out, b: Out) -> Option<Out> {
    let are_whole = a.tag == Tag::Int && b.tag == Tag::Int;
    let shaped =
        |out: Out, lone: Tag| if a.tag == Tag::Lone || b.tag == Tag::Lone { Out { tag: lone, ..out } } else { out };
    match operator {
        Operator::Arithmetic(operation) if are_whole && operation != Arithmetic::Divide => {
            operation.apply_whole(a.bits as i64, b.bits as i64).map(Out::int)
        }
        Operator::Arithmetic(operation) => {
            operators::floats(operation, a.number(), b.number()).ok().map(|x| shaped(Out::float(x), Tag::Lone))
        }
        Operator::Comparison(comparison) if are_whole => {
            Some(Out::flag(comparison.holds(a.bits as i64, b.bits as i64)))
        }
        Operator::Comparison(comparison) if !a.number().is_nan() && !b.number().is_nan() => {
            Some(shaped(Out::flag(comparison.holds(a.number(), b.number())), Tag::LoneBool))
        }
        _ => None,
    }
}

/// The function of a numeric operand, or `None` for a case that needs [`operators::elementary`].
#[inline(always)]
pub fn on_number(function: Elementary, x: Out) -> Option<Out> {
    if x.tag == Tag::Int {
        return Out::number_in(&operators::elementary(function, &Value::Int(x.bits as i64)).ok()?);
    }
    x.is_numeric().then(|| Out { bits: function.apply(x.number()).to_bits(), ..x })
}

#[inline(never)]
fn on_values(operator: Operator, a: Value, b: Out, span: Span, frame: &mut Frame) -> Result<Out, Out> {
    let b = frame.take(b)?;
    frame.finish(operator.apply(&a, &b), span)
}

fn binary(operator: impl Fn() -> Operator + 'static, [left, right]: [Operand; 2], span: Span) -> Operand {
    step(move |frame| {
        let a = left.run(frame);
        if !a.is_numeric() {
            return on_values(operator(), frame.take(a)?, right.run(frame), span, frame);
        }
        let b = right.run(frame);
        match b.is_numeric().then(|| on_numbers(operator(), a, b)) {
            Some(Some(out)) => Ok(out),
            _ => on_values(operator(), frame.take(a)?, b, span, frame),
        }
    })
}

pub fn spelled(names: &[ImmutableString]) -> Vec<String> {
    names.iter().map(ToString::to_string).collect()
}

impl Compiler {
    pub(super) fn all(&mut self, nodes: &[Node]) -> Vec<Operand> {
        nodes.iter().map(|node| self.node(node)).collect()
    }

    /// A step that makes a container of the values of its parts.
    fn listed(&mut self, parts: &[Node], make: impl Fn(Vec<Value>) -> Value + 'static) -> Operand {
        let parts = self.all(parts);
        step(move |frame| {
            let mut items: Vec<Value> = parts.iter().map(|_| Value::Unit).collect();
            values_into(&parts, frame, &mut items)?;
            Ok(frame.hold(make(items)))
        })
    }

    fn unary(
        &mut self,
        part: &Node,
        span: Span,
        apply: impl Fn(&Frame, Value) -> crate::base::Result<Value> + 'static,
    ) -> Operand {
        let part = self.node(part);
        step(move |frame| {
            let value = part.value(frame)?;
            frame.finish(apply(frame, value), span)
        })
    }

    fn prefix(
        &mut self,
        part: &Node,
        span: Span,
        quick: impl Fn(Out) -> Option<Out> + 'static,
        general: fn(&Value) -> crate::base::Result<Value>,
    ) -> Operand {
        let part = self.node(part);
        step(move |frame| {
            let out = part.run(frame);
            quick(out).map_or_else(|| frame.take(out).and_then(|value| frame.finish(general(&value), span)), Ok)
        })
    }

    /// Text is compared where it lies.
    fn texts_first(&self, comparison: Comparison, [left, right]: &[Node; 2], general: Operand) -> Operand {
        let Some((left, right)) = self.borrowed(left).zip(self.borrowed(right)) else { return general };
        let is_number = |operand: &Borrowed| matches!(operand, Borrowed::Constant(Value::Int(_) | Value::Float(_)));
        if !comparison.is_equality() || is_number(&left) || is_number(&right) {
            return general;
        }
        let compare = move |a: &Value, b: &Value| match (a, b) {
            (Value::Text(a), Value::Text(b)) => Some(Out::flag(comparison.holds(a, b))),
            _ => None,
        };
        attempted(move |frame| left.peek(frame, |a| right.peek(frame, |b| compare(a, b))), general)
    }

    pub(super) fn node(&mut self, node: &Node) -> Operand {
        let general = self.general(node);
        self.floats_first(node, general)
    }

    fn general(&mut self, node: &Node) -> Operand {
        let span = node.span;
        match &node.kind {
            Kind::Constant(value) if let Some(out) = Out::scalar(value) => Operand::Scalar(out),
            Kind::Constant(value) => {
                let value = value.clone();
                step(move |frame| Ok(frame.hold(value.clone())))
            }
            Kind::Variable(Variable::Local(name)) => Operand::Local(self.place(name)),
            Kind::Variable(Variable::Global(global)) => {
                let (own, names) = (global.clone(), self.names.clone());
                let read = move |frame: &mut Frame| match own.get() {
                    Some(value) => frame.give(value),
                    None => frame.fail(frame.runtime.unknown_name(&own, "variable", &spelled(&names)).at(span)),
                };
                Operand::Global(global.clone(), Box::new(read))
            }
            Kind::Block(block) => self.embedded(block),
            Kind::Tick => step(move |frame| frame.check(limits::check(), span).map(|()| Out::UNIT)),
            Kind::Negate(part) => self.prefix(
                part,
                span,
                |out| on_number(Elementary::Negate, out),
                |value| operators::elementary(Elementary::Negate, value),
            ),
            Kind::Not(part) => {
                let negation = |out: Out| {
                    matches!(out.tag, Tag::Bool | Tag::LoneBool).then_some(Out { bits: out.bits ^ 1, ..out })
                };
                self.prefix(part, span, negation, operators::not)
            }
            Kind::Binary(operator, nodes) => {
                let (operator, operands) = (*operator, nodes.each_ref().map(|operand| self.node(operand)));
                match operator {
                    Operator::Arithmetic(operation) => {
                        specialised!(operation, Arithmetic[Add Subtract Multiply Divide Power], |operation| {
                            binary(move || Operator::Arithmetic(operation()), operands, span)
                        })
                    }
                    Operator::Comparison(comparison) => {
                        let general = specialised!(comparison, Comparison[Equal Less Greater], |comparison| {
                            binary(move || Operator::Comparison(comparison()), operands, span)
                        });
                        self.texts_first(comparison, nodes, general)
                    }
                    _ => binary(move || operator, operands, span),
                }
            }
            Kind::ShortCircuit { stop_at, operands } => {
                let (stop_at, conditions): (_, Vec<_>) =
                    (*stop_at, operands.iter().map(|operand| self.condition(operand)).collect());
                step(move |frame| {
                    for condition in &conditions {
                        if condition.holds(frame)? == stop_at {
                            return Ok(Out::flag(stop_at));
                        }
                    }
                    Ok(Out::flag(!stop_at))
                })
            }
            Kind::Coalesce(operands) => {
                let operands = self.all(operands);
                step(move |frame| {
                    let mut out = Out::UNIT;
                    for operand in &operands {
                        if out.tag > Tag::Unit || out.tag == Tag::Lone || !is_nothing(&frame.take(out)?) {
                            break;
                        }
                        out = operand.run(frame);
                    }
                    Ok(out)
                })
            }
            Kind::Array(items) => self.listed(items, Value::from),
            Kind::Map(keys, items) => {
                let shape = Map::zip(keys.iter().cloned(), std::iter::repeat(()));
                self.listed(items, move |values| shape.with_values(values).into())
            }
            Kind::Interpolation(parts) => {
                let parts = self.all(parts);
                step(move |frame| {
                    let mut given = Values::new();
                    values(&parts, frame, &mut given)?;
                    frame.finish(interpolate(&given), span)
                })
            }
            Kind::Index { operands, lenient } => {
                let general = self.index(operands, *lenient, span);
                self.in_place(node, general)
            }
            Kind::Property { base, name, lenient } => {
                let (name, lenient) = (name.clone(), *lenient);
                let general = self.unary(base, span, move |_, base| read_property(&base, &name, lenient));
                self.in_place(node, general)
            }
            Kind::Call { callee, arguments, unused } => self.call(callee.clone(), arguments, *unused, span),
            Kind::Closure(code) => {
                let (code, places): (_, Vec<usize>) =
                    (code.clone(), code.captures.iter().map(|name| self.place(name)).collect());
                step(move |frame| {
                    let captured = places.iter().map(|&place| frame.share(place)).collect();
                    Ok(frame.give(Function::closure(code.clone(), captured).into()))
                })
            }
            Kind::Define { global, value, constant } => {
                let (global, value, constant) = (global.clone(), self.node(value), *constant);
                step(move |frame| global.declare(constant, || value.value(frame)).map(|()| Out::UNIT))
            }
            Kind::Change { variable, path, how, value } => self.change(variable, path, *how, value, span),
            Kind::Discard(statement) => {
                self.unary(statement, span, |frame, value| frame.runtime.discard(&value).map(Value::from))
            }
            Kind::Throw(value) => self.unary(value, span, |frame, value| Err(frame.runtime.throw(value))),
            Kind::Attempt | Kind::Caught(_) => unreachable!("they are parts of a `try`, which Rhai runs"),
        }
    }
}
