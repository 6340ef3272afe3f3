//! The state of one call, and how a step hands on its outcome.

use std::mem::ManuallyDrop;

use rhai::Dynamic;

use crate::base::{Error, Result, Span};
use crate::script::run::bridge;
use crate::script::value::access::{self, Change};
use crate::script::{Runtime, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Tag {
    Float,
    Int,
    Bool,
    Unit,
    /// Any other value, which waits in the frame. So does the outcome that a `break` or `return` carries, and an error.
    Held,
    Break,
    Continue,
    Return,
    Error,
}

/// Unlike an enum, this is returned in two registers.
#[derive(Clone, Copy)]
pub struct Out {
    pub tag: Tag,
    pub bits: u64,
}

impl Out {
    pub const UNIT: Self = Self::of(Tag::Unit);

    pub const fn of(tag: Tag) -> Self {
        Self { tag, bits: 0 }
    }

    #[inline(always)]
    pub fn float(x: f64) -> Self {
        Self { tag: Tag::Float, bits: x.to_bits() }
    }

    #[inline(always)]
    pub fn int(n: i64) -> Self {
        Self { tag: Tag::Int, bits: n as u64 }
    }

    #[inline(always)]
    pub fn flag(flag: bool) -> Self {
        Self { tag: Tag::Bool, bits: flag.into() }
    }

    #[inline(always)]
    pub fn scalar(value: &Value) -> Option<Self> {
        if let Value::Float(x) = value {
            return Some(Self::float(*x));
        }
        match value {
            Value::Int(n) => Some(Self::int(*n)),
            Value::Bool(flag) => Some(Self::flag(*flag)),
            Value::Unit => Some(Self::UNIT),
            _ => None,
        }
    }

    #[inline(always)]
    pub fn is_number(self) -> bool {
        matches!(self.tag, Tag::Float | Tag::Int)
    }

    #[inline(always)]
    pub fn number(self) -> f64 {
        if self.tag == Tag::Float { f64::from_bits(self.bits) } else { self.bits as i64 as f64 }
    }
}

pub enum Slot {
    Own(Value),
    /// A variable that a closure has captured.
    Shared(Dynamic),
}

impl From<Dynamic> for Slot {
    fn from(dynamic: Dynamic) -> Self {
        if dynamic.is_shared() { Self::Shared(dynamic) } else { Self::Own(bridge::to_value(&dynamic)) }
    }
}

impl From<Slot> for Dynamic {
    fn from(slot: Slot) -> Self {
        match slot {
            Slot::Own(value) => bridge::to_dynamic(value),
            Slot::Shared(dynamic) => dynamic,
        }
    }
}

pub struct Frame<'a> {
    pub runtime: &'a Runtime,
    pub slots: Vec<Slot>,
    held: Value,
    pub carried: Out,
    pub error: Option<Error>,
    /// Empty lists of slots, for the calls that run in this frame.
    pub spare: Vec<Vec<Slot>>,
}

/// An assignment that calls no destructor for a number.
#[inline(always)]
fn put(target: &mut Value, value: Value) {
    if matches!(target, Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Float(_)) {
        std::mem::forget(std::mem::replace(target, value))
    } else {
        *target = value
    }
}

/// Numbers are written where they go. Making a `Value` and then moving it would stall the processor, since the move
/// reads in one piece what was just written in two.
#[inline(always)]
pub fn put_number(target: &mut Value, number: Out) {
    match (&mut *target, number.tag) {
        (Value::Float(x), Tag::Float) => *x = number.number(),
        (Value::Int(n), Tag::Int) => *n = number.bits as i64,
        (Value::Unit, Tag::Float) => std::mem::forget(std::mem::replace(target, Value::Float(number.number()))),
        (Value::Unit, _) => std::mem::forget(std::mem::replace(target, Value::Int(number.bits as i64))),
        (_, Tag::Float) => *target = Value::Float(number.number()),
        _ => *target = Value::Int(number.bits as i64),
    }
}

/// Declares a variable that holds a number. The slot is made only once there is room, for the same reason.
#[inline(always)]
pub fn push_number(slots: &mut Vec<Slot>, number: Out) {
    if number.tag == Tag::Float {
        slots.resize_with(slots.len() + 1, || Slot::Own(Value::Float(number.number())));
    } else {
        slots.resize_with(slots.len() + 1, || Slot::Own(Value::Int(number.bits as i64)));
    }
}

impl<'a> Frame<'a> {
    pub fn new(runtime: &'a Runtime, slots: Vec<Slot>) -> Self {
        Self { runtime, slots, held: Value::Unit, carried: Out::UNIT, error: None, spare: Vec::new() }
    }

    #[inline(always)]
    pub fn give(&mut self, value: Value) -> Out {
        let value = ManuallyDrop::new(value);
        Out::scalar(&value).unwrap_or_else(|| self.hold(ManuallyDrop::into_inner(value)))
    }

    #[inline(always)]
    pub fn hold(&mut self, value: Value) -> Out {
        put(&mut self.held, value);
        Out::of(Tag::Held)
    }

    /// Takes a way out with an outcome, unless that is a way out itself.
    #[inline(always)]
    pub fn carry(&mut self, out: Out, tag: Tag) -> Out {
        if out.tag > Tag::Held {
            return out;
        }
        self.carried = out;
        Out::of(tag)
    }

    #[inline(always)]
    fn release(&mut self) -> Value {
        std::mem::take(&mut self.held)
    }

    #[inline(always)]
    pub fn take(&mut self, out: Out) -> Result<Value, Out> {
        Ok(match out.tag {
            Tag::Float => Value::Float(f64::from_bits(out.bits)),
            Tag::Int => Value::Int(out.bits as i64),
            Tag::Bool => Value::Bool(out.bits != 0),
            Tag::Unit => Value::Unit,
            Tag::Held => self.release(),
            _ => return Err(out),
        })
    }

    #[cold]
    pub fn fail(&mut self, error: Error) -> Out {
        self.error = Some(error);
        Out::of(Tag::Error)
    }

    #[inline(always)]
    pub fn check<T>(&mut self, outcome: Result<T>, span: Span) -> Result<T, Out> {
        outcome.map_err(|error| self.fail(error.at(span)))
    }

    #[inline(always)]
    pub fn finish(&mut self, outcome: Result<Value>, span: Span) -> Result<Out, Out> {
        self.check(outcome, span).map(|value| self.give(value))
    }

    #[inline(always)]
    pub fn read(&mut self, place: usize) -> Out {
        match &self.slots[place] {
            Slot::Own(value) if let Some(out) = Out::scalar(value) => out,
            _ => self.read_any(place),
        }
    }

    #[inline(never)]
    fn read_any(&mut self, place: usize) -> Out {
        self.give(self.local(place))
    }

    #[inline]
    pub fn local(&self, place: usize) -> Value {
        match &self.slots[place] {
            Slot::Own(value) => value.clone(),
            Slot::Shared(shared) => bridge::to_value(shared),
        }
    }

    pub fn change(&mut self, place: usize, path: &[Value], how: Change, value: Value) -> Result<()> {
        match &mut self.slots[place] {
            Slot::Own(target) => access::change(target, path, how, value),
            Slot::Shared(shared) => self.runtime.change_local(shared, path, how, value),
        }
    }

    /// Gives a loop's variable its next value.
    #[inline(always)]
    pub fn advance(&mut self, place: usize, value: Value) {
        match &mut self.slots[place] {
            Slot::Own(Value::Int(old)) if let Value::Int(new) = value => {
                *old = new;
                std::mem::forget(value);
            }
            Slot::Own(target) => put(target, value),
            Slot::Shared(shared) => {
                *shared.write_lock().expect("no lock is held while a script runs") = bridge::to_dynamic(value)
            }
        }
    }

    /// Ends the variables from this place on.
    #[inline(always)]
    pub fn leave(&mut self, place: usize) {
        while self.slots.len() > place && matches!(self.slots.last(), Some(Slot::Own(Value::Float(_) | Value::Int(_))))
        {
            std::mem::forget(self.slots.pop());
        }
        if self.slots.len() > place {
            self.slots.truncate(place);
        }
    }

    /// Makes a variable one that closures share.
    pub fn share(&mut self, place: usize) -> Dynamic {
        let mut shared = std::mem::replace(&mut self.slots[place], Slot::Own(Value::Unit)).into();
        self.runtime.share(&mut shared);
        self.slots[place] = Slot::Shared(shared.clone());
        shared
    }
}
