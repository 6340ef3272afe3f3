//! Steps that call a function.

use std::rc::Rc;

use rhai::ImmutableString;

use super::expression::{on_number, on_numbers, spelled, values, values_into};
use super::frame::{Frame, Slot, push_small};
use super::out::{Out, Tag};
use super::peek::{Target, attempted};
use super::{Compiler, Operand, step};
use crate::base::Span;
use crate::script::run::evaluate::Values;
use crate::script::run::function::{Code, Function};
use crate::script::run::globals::Global;
use crate::script::run::node::{Callee, Node};
use crate::script::value::access::with_key;
use crate::script::value::operators::Operator;
use crate::script::{Primitive, Value};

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
        let (runtime, local) = (frame.runtime, self.local.map(|place| frame.slots[place].value()));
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
            values_into(&self.arguments, frame, &mut given)?;
            self.call(&given, frame)
        })
    }

    /// Numbers go straight to the mathematics behind a library function, while its name still means that function.
    fn on_numbers<const N: usize>(self, quick: impl Fn([Out; N], &mut Frame) -> Option<Out> + 'static) -> Operand {
        step(move |frame| {
            let mut numbers = [Out::UNIT; N];
            for (position, argument) in self.arguments.iter().enumerate().take(N) {
                numbers[position] = argument.run(frame);
                if !numbers[position].is_numeric() {
                    return self.go_on(&numbers[..=position], frame);
                }
            }
            let found = if self.callee.global.is_replaced() { None } else { quick(numbers, frame) };
            found.map_or_else(|| self.go_on(&numbers, frame), Ok)
        })
    }

    /// Makes the call in full, when some arguments are worked out already.
    #[inline(never)]
    fn go_on(&self, first: &[Out], frame: &mut Frame) -> Result<Out, Out> {
        let mut given = first.iter().map(|&out| frame.take(out)).collect::<Result<Values, Out>>()?;
        values(&self.arguments[first.len()..], frame, &mut given)?;
        self.call(&given, frame)
    }

    fn of_library<const N: usize>(self) -> Operand {
        let Some(declaration) = self.callee.global.builtin else { return self.with_few::<N>() };
        let Some((meaning, defaults)) = declaration.primitive_for(N) else { return self.with_few::<N>() };
        let (span, count) = (self.span, N + defaults.len());
        let mut blank = [0.0; 4];
        blank[N..count].copy_from_slice(&defaults);
        let completed = move |given: [Out; N]| {
            std::array::from_fn::<_, 4, _>(|i| given.get(i).map_or(blank[i], |out| out.number()))
        };
        let are_single = |given: &[Out; N]| given.iter().all(|out| out.is_number());
        match meaning {
            Primitive::Elementary(function) if N == 1 => {
                self.on_numbers::<N>(move |given, _| on_number(function, given[0]))
            }
            Primitive::Pair(operation) if N == 2 => self.on_numbers::<N>(move |given, _| {
                on_numbers(Operator::Arithmetic(operation), given[0], given[N - 1]).filter(|_| are_single(&given))
            }),
            Primitive::Law(family, aspect) => self.on_numbers::<N>(move |given, _| {
                are_single(&given).then(|| aspect.at(family, &completed(given)[..count]).ok().map(Out::float))?
            }),
            Primitive::Draw(family) => self.on_numbers::<N>(move |given, frame| {
                let (numbers, mut draw) = (completed(given), [0.0]);
                let law = (numbers[0] == 1.0).then(|| family.with(&numbers[1..count]).ok())??;
                let outcome = law.draw(&mut frame.runtime.stream(), &mut draw);
                Some(outcome.map_or_else(
                    |error| frame.fail(declaration.explain(error).called_from(span).at(span)),
                    |()| Out::lone(draw[0]),
                ))
            }),
            _ => self.with_few::<N>(),
        }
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
                    out if out.is_storable() => push_small(&mut slots, out),
                    out => slots.push(Slot::Own(frame.take(out)?)),
                }
            }
            let local = |place| {
                Target::Local(place).peek(frame, |value| {
                    if let Value::Function(function) = value { Some(function.clone()) } else { None }
                })
            };
            let is_map = |slot: &Slot| matches!(slot, Slot::Own(Value::Map(_)));
            let may_be_its_own = self.callee.method.is_some() && slots.first().is_some_and(is_map);
            match self.local.map_or_else(|| self.callee.global.callable(), local) {
                Some(Function::Script(closure)) if closure.code.parameters.len() == slots.len() && !may_be_its_own => {
                    if !closure.captured.is_empty() {
                        slots.splice(..0, closure.captured.iter().cloned().map(Slot::Shared));
                    }
                    self.enter(&closure.code, slots, frame)
                }
                _ => self.call(&slots.iter().map(Slot::value).collect::<Values>(), frame),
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
        let (is_own, global) = (callee.global.builtin.is_none() || local.is_some(), callee.global.clone());
        let site = Site { callee, local, arguments: self.all(arguments), unused, span, names: self.names.clone() };
        let general = match arguments.len() {
            _ if is_own => return site.of_own_function(),
            1 => site.of_library::<1>(),
            2 => site.of_library::<2>(),
            3 => site.of_library::<3>(),
            _ => site.with_any(),
        };
        self.containers_first(global, arguments, general)
    }

    /// `len(x)` and `key in map` look at the container where it lies.
    fn containers_first(&self, global: Rc<Global>, arguments: &[Node], general: Operand) -> Operand {
        let borrowed = || arguments.iter().map(|argument| self.borrowed(argument)).collect::<Option<Vec<_>>>();
        match global.builtin.and_then(|declaration| declaration.primitive) {
            Some(Primitive::Length) if let Some(Ok([x])) = borrowed().map(<[_; 1]>::try_from) => {
                let length = |x: &Value| matches!(x, Value::Array(_) | Value::Vector(_)).then(|| x.len())?;
                attempted(
                    move |frame| x.peek(frame, length).filter(|_| !global.is_replaced()).map(|n| Out::int(n as i64)),
                    general,
                )
            }
            Some(Primitive::Contains) if let Some(Ok([map, key])) = borrowed().map(<[_; 2]>::try_from) => {
                // A map's own function of this name would come first.
                let has = |map: &Value, key: &Value| match map {
                    Value::Map(map) if map.find("contains").is_none() => {
                        with_key(key, |key| Some(Out::flag(map.find(key).is_some())))
                    }
                    _ => None,
                };
                attempted(
                    move |frame| {
                        map.peek(frame, |map| key.peek(frame, |key| has(map, key))).filter(|_| !global.is_replaced())
                    },
                    general,
                )
            }
            _ => general,
        }
    }
}
