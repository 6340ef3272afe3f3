//! How a step hands on its outcome, and how a small one is stored.

use std::sync::Arc;

use crate::data::{Vector, number};
use crate::script::Value;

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

    /// Whether [`put_small`] and `push_small` take it.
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

#[inline(never)]
pub fn vector_of(lone: Out) -> Value {
    if lone.tag == Tag::Lone { vec![lone.number()].into() } else { Vector::from_iter([lone.bits != 0]).into() }
}
