//! Numbers that depend on a likelihood's parameters, while it is being recorded.
//!
//! Operators and the smooth functions pass them on. Anything else that looks at one spoils the recording, and the
//! likelihood is then interpreted.

use std::cell::Cell;

use smallvec::SmallVec;

use super::Value;
use super::operators::Shape;
use crate::base::Result;
use crate::data::{Vector, number};
use crate::numeric::arithmetic::Comparison;
use crate::numeric::autodiff::{self, Operation, Var};

pub const LOOKED_AT: &str = "it uses a parameter in a way that has no derivative";

thread_local! {
    static STRICT: Cell<bool> = const { Cell::new(false) };
}

#[derive(Clone, Copy)]
pub struct Traced {
    pub var: Var,
    pub is_vector: bool,
}

pub fn scalar(var: Var) -> Value {
    if var.varies() { Value::Traced(Traced { var, is_vector: false }) } else { var.peek(0).into() }
}

pub fn vector(var: Var) -> Value {
    Value::Traced(Traced { var, is_vector: true })
}

/// Whether this is a traced number or vector, or an array with one in it.
#[inline]
pub fn is_in(value: &Value) -> bool {
    match value {
        Value::Traced(_) => true,
        Value::Array(items) => autodiff::is_recording() && items.iter().any(|item| matches!(item, Value::Traced(_))),
        _ => false,
    }
}

pub fn lift(value: &Value) -> Result<Var> {
    match value {
        Value::Traced(traced) => Ok(traced.var),
        Value::Int(_) | Value::Float(_) => Ok(Var::Constant(value.as_number().unwrap_or(f64::NAN))),
        Value::Array(items)
            if is_in(value) && items.iter().all(|item| !item.is_sequence() || item.len() == Some(1)) =>
        {
            Ok(Var::join(&items.iter().map(lift).collect::<Result<Vec<_>>>()?))
        }
        _ => Ok(Var::data(&value.to_vector()?.numbers()?)),
    }
}

fn is_vector(arguments: &[&Value]) -> Result<bool> {
    match Shape::common(arguments.iter().copied())? {
        Shape::Matrix(_) => bail!("it puts parameters in a matrix"),
        shape => Ok(!matches!(shape, Shape::Scalar)),
    }
}

pub fn apply(operation: Operation, arguments: &[&Value]) -> Result<Value> {
    let (is_vector, vars) =
        (is_vector(arguments)?, arguments.iter().map(|value| lift(value)).collect::<Result<SmallVec<[Var; 4]>>>()?);
    if !operation.is_smooth_in(&vars.iter().map(|var| var.varies()).collect::<SmallVec<[bool; 4]>>()) {
        bail!("{LOOKED_AT}");
    }
    let var = Var::apply(operation, &vars);
    if STRICT.get()
        && let Some(element) = (0..var.length()).find(|&element| !var.peek(element).is_finite())
    {
        let inputs: Vec<String> = vars.iter().map(|var| number::brief(var.peek(element))).collect();
        let place = if is_vector { format!(" at element {element}") } else { String::new() };
        bail!("this gives {}{place}, from {}", number::exact(var.peek(element)), inputs.join(" and "));
    }
    Ok(if is_vector { vector(var) } else { scalar(var) })
}

pub fn compare(comparison: Comparison, a: &Value, b: &Value) -> Result<Value> {
    let (is_vector, outcomes) = (is_vector(&[a, b])?, lift(a)?.compare(comparison, lift(b)?));
    match outcomes[..] {
        _ if is_vector => Ok(outcomes.into_iter().collect::<Vector>().into()),
        [Some(outcome)] => Ok(outcome.into()),
        _ => bail!("it compares a parameter with a missing value"),
    }
}

/// Runs `work` so that the first operation whose result is not finite is an error.
pub fn strictly<T>(work: impl FnOnce() -> T) -> T {
    STRICT.set(true);
    let outcome = work();
    STRICT.set(false);
    outcome
}
