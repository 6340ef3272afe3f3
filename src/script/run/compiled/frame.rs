//! The state of one call.

use std::mem::ManuallyDrop;

use rhai::Dynamic;

use super::out::{Out, Tag, vector_of};
use crate::base::{Error, Result, Span};
use crate::script::run::bridge;
use crate::script::value::access::{self, Change};
use crate::script::{Runtime, Value};

pub enum Slot {
    Own(Value),
    Lone(f64),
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
            Slot::Lone(x) => bridge::to_dynamic(vec![x].into()),
            Slot::Shared(dynamic) => dynamic,
        }
    }
}

impl Slot {
    #[inline]
    pub fn value(&self) -> Value {
        match self {
            Self::Own(value) => value.clone(),
            Self::Lone(x) => vec![*x].into(),
            Self::Shared(shared) => bridge::to_value(shared),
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

/// The item is made only once there is room, so that it is written where it goes.
#[inline(always)]
fn push_with<T>(items: &mut Vec<T>, make: impl FnOnce() -> T) {
    if items.len() == items.capacity() {
        items.reserve(1);
    }
    // The test tells the compiler that `push` need not grow the vector.
    if items.len() < items.capacity() {
        items.push(make());
    }
}

/// Declares a variable.
#[inline(always)]
pub fn push_small(slots: &mut Vec<Slot>, number: Out) {
    match number.tag {
        Tag::Float => push_with(slots, || Slot::Own(Value::Float(number.number()))),
        Tag::Int => push_with(slots, || Slot::Own(Value::Int(number.bits as i64))),
        Tag::Bool => push_with(slots, || Slot::Own(Value::Bool(number.bits != 0))),
        _ => push_with(slots, || Slot::Lone(number.number())),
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
            Tag::Lone | Tag::LoneBool => vector_of(out),
            Tag::Held => self.release(),
            _ => return Err(out),
        })
    }

    /// The value of a whole body.
    #[inline(always)]
    pub fn conclude(&mut self, out: Out) -> Result<Value> {
        let out = if out.tag == Tag::Return { self.carried } else { out };
        self.take(out).map_err(|_| self.error.take().unwrap_or_else(|| error!("this `break` is in no loop")))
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
        match &self.slots[place] {
            Slot::Lone(x) => Out::lone(*x),
            Slot::Own(value) if let Some(out) = Out::small(value) => out,
            slot => self.give(slot.value()),
        }
    }

    pub fn change(&mut self, place: usize, path: &[Value], how: Change, value: Value) -> Result<()> {
        match &mut self.slots[place] {
            Slot::Own(target) => access::change(target, path, how, value),
            Slot::Shared(shared) => self.runtime.change_local(shared, path, how, value),
            lone => {
                *lone = Slot::Own(lone.value());
                self.change(place, path, how, value)
            }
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
            lone => *lone = Slot::Own(value),
        }
    }

    /// As [`Frame::advance`], from a value that stays where it is.
    #[inline(always)]
    pub fn advance_to(&mut self, place: usize, value: &Value) {
        match (&mut self.slots[place], value) {
            (Slot::Own(Value::Float(old)), Value::Float(new)) => *old = *new,
            (Slot::Own(Value::Int(old)), Value::Int(new)) => *old = *new,
            (Slot::Own(Value::Array(old)), Value::Array(new)) => *old = new.clone(),
            (Slot::Own(Value::Map(old)), Value::Map(new)) => *old = new.clone(),
            (Slot::Own(Value::Text(old)), Value::Text(new)) => *old = new.clone(),
            _ => self.advance(place, value.clone()),
        }
    }

    /// Ends the variables from this place on.
    #[inline(always)]
    pub fn leave(&mut self, place: usize) {
        while self.slots.len() > place
            && matches!(
                self.slots.last(),
                Some(Slot::Own(Value::Float(_) | Value::Int(_) | Value::Bool(_)) | Slot::Lone(_))
            )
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
