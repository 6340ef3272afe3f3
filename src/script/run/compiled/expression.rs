//! Nodes as steps. Each evaluates its parts in the order of `evaluate`.

use rhai::ImmutableString;

use super::frame::{Frame, Out, Tag};
use super::{Compiler, Operand, step};
use crate::base::{Span, limits};
use crate::numeric::arithmetic::{Arithmetic, Comparison, Elementary, specialised};
use crate::script::run::evaluate::{Values, interpolate, is_nothing};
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

/// The operator on two numbers, or `None` for a case that needs [`Operator::apply`].
#[inline(always)]
pub fn on_numbers(operator: Operator, a: Out, b: Out) -> Option<Out> {
    let are_whole = a.tag == Tag::Int && b.tag == Tag::Int;
    match operator {
        Operator::Arithmetic(operation) if are_whole && operation != Arithmetic::Divide => {
            operation.apply_whole(a.bits as i64, b.bits as i64).map(Out::int)
        }
        Operator::Arithmetic(operation) => operators::floats(operation, a.number(), b.number()).ok().map(Out::float),
        Operator::Comparison(comparison) if are_whole => {
            Some(Out::flag(comparison.holds(a.bits as i64, b.bits as i64)))
        }
        Operator::Comparison(comparison) if !a.number().is_nan() && !b.number().is_nan() => {
            Some(Out::flag(comparison.holds(a.number(), b.number())))
        }
        _ => None,
    }
}

#[inline(never)]
fn on_values(operator: Operator, a: Value, b: Out, span: Span, frame: &mut Frame) -> Result<Out, Out> {
    let b = frame.take(b)?;
    frame.finish(operator.apply(&a, &b), span)
}

fn binary(operator: impl Fn() -> Operator + 'static, [left, right]: [Operand; 2], span: Span) -> Operand {
    step(move |frame| {
        let a = left.run(frame);
        if !a.is_number() {
            return on_values(operator(), frame.take(a)?, right.run(frame), span, frame);
        }
        let b = right.run(frame);
        match b.is_number().then(|| on_numbers(operator(), a, b)) {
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

    /// A step that needs the values of all its parts.
    fn strict(
        &mut self,
        parts: &[Node],
        span: Span,
        apply: impl Fn(&Frame, Values) -> crate::base::Result<Value> + 'static,
    ) -> Operand {
        let parts = self.all(parts);
        step(move |frame| {
            let mut given = Values::new();
            values(&parts, frame, &mut given)?;
            frame.finish(apply(frame, given), span)
        })
    }

    pub(super) fn unary(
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
            Kind::Negate(part) => self.unary(part, span, |_, value| operators::elementary(Elementary::Negate, &value)),
            Kind::Not(part) => self.unary(part, span, |_, value| operators::not(&value)),
            Kind::Binary(operator, operands) => {
                let (operator, operands) = (*operator, operands.each_ref().map(|operand| self.node(operand)));
                match operator {
                    Operator::Arithmetic(operation) => {
                        specialised!(operation, Arithmetic[Add Subtract Multiply Divide Power], |operation| {
                            binary(move || Operator::Arithmetic(operation()), operands, span)
                        })
                    }
                    Operator::Comparison(comparison) => {
                        specialised!(comparison, Comparison[Equal Less Greater], |comparison| {
                            binary(move || Operator::Comparison(comparison()), operands, span)
                        })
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
                    let next = |value: Value, operand: &Operand| {
                        if is_nothing(&value) { operand.value(frame) } else { Ok(value) }
                    };
                    let value = operands.iter().try_fold(Value::Unit, next)?;
                    Ok(frame.give(value))
                })
            }
            Kind::Array(items) => self.strict(items, span, |_, items| Ok(items.into_vec().into())),
            Kind::Map(keys, items) => {
                let keys = keys.clone();
                self.strict(items, span, move |_, items| Ok(Map::zip(keys.iter().cloned(), items).into()))
            }
            Kind::Interpolation(parts) => self.strict(parts, span, |_, parts| interpolate(&parts)),
            Kind::Index { operands, lenient } => self.index(node, operands, *lenient),
            Kind::Property { base, name, lenient } => self.property(base, name, *lenient, span),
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
