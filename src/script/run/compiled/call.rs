//! Steps that call a function.

use std::rc::Rc;

use rhai::ImmutableString;

use super::expression::{spelled, values};
use super::frame::{Frame, Out, Slot, Tag, push_number, put_number};
use super::{Compiler, Operand, step};
use crate::base::Span;
use crate::script::Value;
use crate::script::run::evaluate::Values;
use crate::script::run::function::{Code, Function};
use crate::script::run::node::{Callee, Node};

struct Site {
    callee: Callee,
    /// The place of a local variable with the function's name.
    local: Option<usize>,
    arguments: Vec<Operand>,
    unused: bool,
    span: Span,
    names: Rc<Vec<ImmutableString>>,
}

impl Site {
    #[inline(always)]
    fn call(&self, given: &[Value], frame: &mut Frame) -> Result<Out, Out> {
        let (runtime, local) = (frame.runtime, self.local.map(|place| frame.local(place)));
        match runtime.call_site(&self.callee, local, given, self.unused, self.span) {
            Some(Ok(Value::Float(x))) => Ok(Out::float(x)),
            Some(outcome) => frame.finish(outcome, self.span),
            None => {
                Err(frame
                    .fail(runtime.unknown_name(&self.callee.global, "function", &spelled(&self.names)).at(self.span)))
            }
        }
    }

    fn with_few<const N: usize>(self) -> Operand {
        step(move |frame| {
            let mut given = [const { Value::Unit }; N];
            for (target, argument) in given.iter_mut().zip(&self.arguments) {
                match argument.run(frame) {
                    out if out.is_number() => put_number(target, out),
                    out => *target = frame.take(out)?,
                }
            }
            self.call(&given, frame)
        })
    }

    fn with_any(self) -> Operand {
        step(move |frame| {
            let mut given = Values::new();
            values(&self.arguments, frame, &mut given)?;
            self.call(&given, frame)
        })
    }

    /// The arguments go straight into the slots of the user's own function, if that is what the name turns out to mean.
    fn of_own_function(self) -> Operand {
        step(move |frame| {
            let mut slots = frame.spare.pop().unwrap_or_default();
            for argument in &self.arguments {
                match argument.run(frame) {
                    out if out.is_number() => push_number(&mut slots, out),
                    out => slots.push(Slot::Own(frame.take(out)?)),
                }
            }
            match self.callee.global.callable() {
                Some(Function::Script(closure))
                    if closure.captured.is_empty() && closure.code.parameters.len() == slots.len() =>
                {
                    self.enter(&closure.code, slots, frame)
                }
                _ => {
                    let own = |slot: Slot| if let Slot::Own(value) = slot { Some(value) } else { None };
                    self.call(&slots.into_iter().filter_map(own).collect::<Values>(), frame)
                }
            }
        })
    }

    #[inline(always)]
    fn enter(&self, code: &Code, slots: Vec<Slot>, frame: &mut Frame) -> Result<Out, Out> {
        let _call = frame.check(frame.runtime.begin_call(), self.span)?;
        let outer = std::mem::replace(&mut frame.slots, slots);
        let out = code.compiled().body.run(frame);
        frame.leave(0);
        frame.spare.push(std::mem::replace(&mut frame.slots, outer));
        if out.tag == Tag::Error {
            frame.error = frame.error.take().map(|error| error.called_from(self.span));
        }
        Ok(if out.tag == Tag::Return { frame.carried } else { out })
    }
}

impl Compiler {
    pub(super) fn call(&mut self, callee: Callee, arguments: &[Node], unused: bool, span: Span) -> Operand {
        let local = callee.local.as_ref().map(|name| self.place(name));
        let is_own = callee.global.builtin.is_none() && callee.method.is_none() && local.is_none();
        let site = Site { callee, local, arguments: self.all(arguments), unused, span, names: self.names.clone() };
        match arguments.len() {
            _ if is_own => site.of_own_function(),
            1 => site.with_few::<1>(),
            2 => site.with_few::<2>(),
            3 => site.with_few::<3>(),
            _ => site.with_any(),
        }
    }
}
