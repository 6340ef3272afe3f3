//! The state of one call, and how a step hands on its outcome.

use std::mem::ManuallyDrop;
use std::sync::Arc;

use rhai::Dynamic;

use crate::base::{Error, Result, Span};
use crate::data::{Vector, number};
use crate::script::run::bridge;
use crate::script::value::access::{self, Change};
use crate::script::{Runtime, Value};

/// A whole word, so that a `Result<Value, Out>` is moved in whole words.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
#[repr(u64)]
pub enum Tag {
    Float,
    Int,
    /// A vector of one number, such as `rnorm(1)` gives.
    Lone,
    Bool,
    /// A vector of one true or false.
    LoneBool,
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
    pub fn lone(x: f64) -> Self {
        Self { tag: Tag::Lone, bits: x.to_bits() }
    }

    #[inline(always)]
    pub fn number_in(value: &Value) -> Option<Self> {
        match value {
            Value::Int(n) => Some(Self::int(*n)),
            Value::Float(x) => Some(Self::float(*x)),
            _ => None,
        }
    }

    /// Any value that fits.
    #[inline(always)]
    pub fn small(value: &Value) -> Option<Self> {
        Self::scalar(value).or_else(|| match value {
            Value::Vector(Vector::Numbers(numbers)) if let [x] = numbers[..] => Some(Self::lone(x)),
            _ => None,
        })
    }

    /// A value that owns no memory.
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

    /// A number, or a vector of one.
    #[inline(always)]
    pub fn is_numeric(self) -> bool {
        self.tag <= Tag::Lone
    }

    /// Whether [`put_small`] and [`push_small`] take it.
    #[inline(always)]
    pub fn is_storable(self) -> bool {
        self.tag <= Tag::Bool
    }

    #[inline(always)]
    pub fn number(self) -> f64 {
        if self.tag == Tag::Int { self.bits as i64 as f64 } else { f64::from_bits(self.bits) }
    }

    #[inline(always)]
    pub fn position(self) -> Option<usize> {
        if self.tag == Tag::Int { self.bits as i64 } else { number::whole(self.number())? }.try_into().ok()
    }
}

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

/// Numbers are written where they go. Making a `Value` and then moving it would stall the processor, since the move
/// reads in one piece what was just written in two.
#[inline(always)]
pub fn put_small(target: &mut Value, number: Out) {
    match (&mut *target, number.tag) {
        (Value::Float(x), Tag::Float) => *x = number.number(),
        (Value::Int(n), Tag::Int) => *n = number.bits as i64,
        (Value::Bool(flag), Tag::Bool) => *flag = number.bits != 0,
        (_, Tag::Bool) => *target = Value::Bool(number.bits != 0),
        (_, Tag::Lone) => put_lone(target, number.number()),
        (Value::Unit, Tag::Float) => std::mem::forget(std::mem::replace(target, Value::Float(number.number()))),
        (Value::Unit, _) => std::mem::forget(std::mem::replace(target, Value::Int(number.bits as i64))),
        (_, Tag::Float) => *target = Value::Float(number.number()),
        _ => *target = Value::Int(number.bits as i64),
    }
}

#[inline(never)]
fn put_lone(target: &mut Value, x: f64) {
    if let Value::Vector(Vector::Numbers(numbers)) = target
        && let Some([old]) = Arc::get_mut(numbers).map(|own| &mut own[..])
    {
        *old = x;
    } else {
        *target = vec![x].into();
    }
}

/// The item is made only once there is room, for the same reason.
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

#[inline(never)]
fn vector_of(lone: Out) -> Value {
    if lone.tag == Tag::Lone { vec![lone.number()].into() } else { Vector::from_iter([lone.bits != 0]).into() }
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
