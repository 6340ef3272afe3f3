//! Rhai's statements as steps.

use std::rc::Rc;

use rhai::{ASTFlags, EvalAltResult, Expr, FlowControl, Scope, Stmt, StmtBlock};

use super::frame::{Frame, Slot, push_small};
use super::out::{Out, Tag};
use super::switch::has_guards;
use super::{Compiler, Operand, Step, step};
use crate::base::Span;
use crate::data::{Cell, Vector};
use crate::script::Value;
use crate::script::run::bridge::{self, Embedded};
use crate::script::run::node::{Kind, Node};
use crate::script::value::Range;
use crate::script::value::operators::truth;

pub struct Condition(Operand, Span);

impl Condition {
    #[inline(always)]
    pub fn holds(&self, frame: &mut Frame) -> Result<bool, Out> {
        let out = self.0.run(frame);
        if matches!(out.tag, Tag::Bool | Tag::LoneBool) { Ok(out.bits != 0) } else { self.judge(frame, out) }
    }

    #[inline(never)]
    fn judge(&self, frame: &mut Frame, out: Out) -> Result<bool, Out> {
        let value = frame.take(out)?;
        frame.check(truth(&value), self.1)
    }
}

/// Runs a loop's body once. `Err` is what the whole loop gives, if that ends it.
#[inline(always)]
fn turn(body: &Operand, frame: &mut Frame) -> Result<(), Out> {
    let out = body.run(frame);
    if out.tag == Tag::Unit {
        return Ok(());
    }
    match frame.take(out) {
        Ok(_) | Err(Out { tag: Tag::Continue, .. }) => Ok(()),
        Err(Out { tag: Tag::Break, .. }) => Err(frame.carried),
        Err(out) => Err(out),
    }
}

/// The commonest kinds of `for`, which need no value to be made for each turn.
fn count(
    turns: usize,
    advance: impl Fn(&mut Frame, usize, usize),
    body: &Operand,
    frame: &mut Frame,
) -> Result<Out, Out> {
    let (place, mut ticker) = (frame.slots.len(), frame.runtime.ticker("for", turns));
    push_small(&mut frame.slots, Out::int(0));
    let outcome = (0..turns).try_for_each(|done| {
        ticker.reach(done);
        advance(frame, place, done);
        turn(body, frame)
    });
    frame.leave(place);
    outcome.map(|()| Out::UNIT)
}

impl Compiler {
    pub(super) fn condition(&mut self, node: &Node) -> Condition {
        Condition(self.node(node), node.span)
    }

    pub(super) fn embedded(&mut self, expression: &Expr) -> Operand {
        match expression {
            Expr::Stmt(block) => self.block(block),
            _ => self.node(&Embedded::of(expression).0),
        }
    }

    fn block(&mut self, block: &StmtBlock) -> Operand {
        let outer = self.names.clone();
        let mut steps: Vec<Operand> = block.statements().iter().map(|statement| self.statement(statement)).collect();
        let (in_scope, has_own) = (outer.len(), self.names.len() > outer.len());
        self.names = outer;
        let last = steps.pop().unwrap_or(Operand::Scalar(Out::UNIT));
        if steps.is_empty() && !has_own {
            return last;
        }
        let steps: Vec<Step> = steps.into_iter().map(Operand::into_step).collect();
        let run = move |frame: &mut Frame| {
            for statement in &steps {
                let out = statement(frame);
                if out.tag != Tag::Unit {
                    frame.take(out)?;
                }
            }
            Ok(last.run(frame))
        };
        step(move |frame| {
            let outcome = run(frame);
            frame.leave(in_scope);
            outcome
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Operand {
        match statement {
            Stmt::Noop(_) => Operand::Scalar(Out::UNIT),
            Stmt::Expr(expression) => self.embedded(expression),
            Stmt::Block(block) => self.block(block),
            Stmt::Var(declaration, ..) => {
                let value = self.embedded(&declaration.1);
                Rc::make_mut(&mut self.names).push(declaration.0.name.clone());
                step(move |frame| {
                    let out = value.run(frame);
                    if out.is_storable() {
                        push_small(&mut frame.slots, out);
                    } else {
                        let value = frame.take(out)?;
                        frame.slots.push(Slot::Own(value));
                    }
                    Ok(Out::UNIT)
                })
            }
            Stmt::If(flow, _) => {
                let ((condition, body), branch) = (self.flow(flow), self.block(&flow.branch));
                step(move |frame| Ok(if condition.holds(frame)? { &body } else { &branch }.run(frame)))
            }
            Stmt::While(flow, _) => {
                let (condition, body) = self.flow(flow);
                step(move |frame| {
                    while condition.holds(frame)? {
                        turn(&body, frame)?;
                    }
                    Ok(Out::UNIT)
                })
            }
            Stmt::Do(flow, flags, _) => {
                let ((condition, body), stop_at) = (self.flow(flow), flags.contains(ASTFlags::NEGATED));
                step(move |frame| {
                    loop {
                        turn(&body, frame)?;
                        if condition.holds(frame)? == stop_at {
                            return Ok(Out::UNIT);
                        }
                    }
                })
            }
            Stmt::For(parts, _) => self.each(parts),
            Stmt::Switch(parts, _) if !has_guards(&parts.1) => self.switch(parts),
            Stmt::BreakLoop(value, flags, _) if flags.contains(ASTFlags::BREAK) => {
                self.exit(value.as_deref(), Tag::Break)
            }
            Stmt::BreakLoop(..) => Operand::Scalar(Out::of(Tag::Continue)),
            Stmt::Return(value, flags, _) if !flags.contains(ASTFlags::BREAK) => {
                self.exit(value.as_deref(), Tag::Return)
            }
            _ => self.interpret(statement),
        }
    }

    fn flow(&mut self, flow: &FlowControl) -> (Condition, Operand) {
        (self.condition(&Embedded::of(&flow.expr).0), self.block(&flow.body))
    }

    fn exit(&mut self, value: Option<&Expr>, tag: Tag) -> Operand {
        let value = value.map_or(Operand::Scalar(Out::UNIT), |value| self.embedded(value));
        step(move |frame| {
            let out = value.run(frame);
            Ok(frame.carry(out, tag))
        })
    }

    fn each(&mut self, (item, counter, flow): &(rhai::Ident, Option<rhai::Ident>, FlowControl)) -> Operand {
        let (subject, outer, counted) = (Embedded::of(&flow.expr).0, self.names.clone(), counter.is_some());
        let (source, span, first) = (self.node(&subject), subject.span, outer.len());
        Rc::make_mut(&mut self.names).extend(counter.iter().chain([item]).map(|variable| variable.name.clone()));
        let (body, last) = (self.block(&flow.body), self.names.len() - 1);
        self.names = outer;
        step(move |frame| {
            let source = source.value(frame)?;
            match &source {
                _ if counted => {}
                Value::Range(range) if range.end != Range::OPEN => {
                    let advance = |frame: &mut Frame, place, done| {
                        frame.advance(place, Value::Int(range.start.wrapping_add(done as i64)))
                    };
                    return count(range.len(), advance, &body, frame);
                }
                Value::Array(items) => {
                    return count(
                        items.len(),
                        |frame, place, done| frame.advance_to(place, &items[done]),
                        &body,
                        frame,
                    );
                }
                Value::Vector(Vector::Numbers(numbers)) => {
                    let advance = |frame: &mut Frame, place, done: usize| {
                        frame.advance_to(place, &Cell::number(numbers[done]).into())
                    };
                    return count(numbers.len(), advance, &body, frame);
                }
                _ => {}
            }
            let items = frame.check(frame.runtime.loop_items(&source, counted), span)?;
            drop(source);
            frame.slots.resize_with(last + 1, || Slot::Own(Value::Unit));
            let outcome = items.enumerate().try_for_each(|(position, item)| {
                if counted {
                    frame.advance(first, position.into());
                }
                frame.advance(last, item);
                turn(&body, frame)
            });
            frame.leave(first);
            outcome.map(|()| Out::UNIT)
        })
    }

    /// The local variables go to Rhai with the statement, and come back.
    fn interpret(&mut self, statement: &Stmt) -> Operand {
        self.interpreted.extend(match statement {
            Stmt::Switch(parts, _) => Some((Embedded::of(&parts.0).0.span, "switch")),
            Stmt::TryCatch(flow, _) if let [Stmt::Expr(attempt), ..] = flow.body.statements() => {
                Some((Embedded::of(attempt).0.span, "try"))
            }
            _ => None,
        });
        let block = Expr::Stmt(Box::new(bridge::block_of(vec![statement.clone()])));
        let (node, names) = (Node { span: Span::default(), kind: Kind::Block(block) }, self.names.clone());
        step(move |frame| {
            let mut scope = Scope::new();
            for (name, slot) in names.iter().zip(frame.slots.drain(..)) {
                scope.push_dynamic(name.as_str(), slot.into());
            }
            let outcome = frame.runtime.evaluate_in(&mut scope, &node);
            frame.slots.extend(scope.into_iter().take(names.len()).map(|(_, value, _)| value.into()));
            let mut carry = |value: &rhai::Dynamic, tag: Tag| {
                let out = frame.give(bridge::to_value(value));
                frame.carry(out, tag)
            };
            Ok(match outcome.map_err(|escape| *escape) {
                Ok(value) => frame.give(value),
                Err(EvalAltResult::LoopBreak(false, ..)) => Out::of(Tag::Continue),
                Err(EvalAltResult::LoopBreak(true, value, _)) => carry(&value, Tag::Break),
                Err(EvalAltResult::Return(value, _)) => carry(&value, Tag::Return),
                Err(other) => frame.fail(bridge::to_error(other)),
            })
        })
    }
}
