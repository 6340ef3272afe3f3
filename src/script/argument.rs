//! The types that a declared function can take. Each converts a value, checks it and describes itself.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::{Call, Function, Map, Need, Parameter, Value};
use crate::base::{Error, Result, limits};
use crate::data::{Cell, Matrix, Table, Vector};

pub trait Argument: Sized {
    const NEED: Need = Need::Required;

    /// Completes "expected ...".
    fn describe() -> String;

    fn cast(value: &Value) -> Result<Self>;

    fn absent() -> Option<Self> {
        None
    }

    fn declare(list: &mut Vec<Parameter>, name: &'static str, default: Option<Value>) {
        let need = if default.is_some() { Need::Optional } else { Self::NEED };
        list.push(Parameter { name, kind: Self::describe(), default: default.map(|value| value.sketch()), need });
    }

    #[inline]
    fn read(call: &mut Call, name: &'static str, default: Option<fn() -> Value>) -> Result<Self> {
        match (call.next(name), default) {
            (Some(value), _) => Self::cast(value).map_err(|error| error.within(format_args!("`{name}`"))),
            (None, Some(default)) => Self::cast(&default()),
            (None, None) => {
                Self::absent().ok_or_else(|| error!("the option `{name}` is required"; "it is {}", Self::describe()))
            }
        }
    }
}

#[cold]
pub fn mismatch<T: Argument>(value: &Value) -> Error {
    error!("expected {}, found {}", T::describe(), value.describe())
}

/// A whole number that is not negative.
#[derive(Clone, Copy)]
pub struct Count(pub usize);

#[derive(Clone, Copy)]
pub struct Positive(pub f64);

#[derive(Clone, Copy)]
pub struct Probability(pub f64);

/// A confidence level.
#[derive(Clone, Copy)]
pub struct Level(pub f64);

pub type Numbers = Arc<Vec<f64>>;

/// One name or several.
#[derive(Clone, Default)]
pub struct Names(pub Vec<String>);

/// Labels that may be numbers or text, even in one array: `[1, 2, "X"]`.
#[derive(Clone)]
pub struct Labels(pub Vec<String>);

/// A number for each name.
#[derive(Clone)]
pub struct Counts(pub Vec<(String, f64)>);

/// All the arguments that are left.
pub struct Rest(pub Vec<Value>);

/// A range takes no memory, but most functions would spell it out.
#[inline]
fn holdable(value: &Value) -> Result<Value> {
    if let Value::Range(range) = value {
        limits::reserve::<f64>(range.len())?;
    }
    Ok(value.clone())
}

/// Implements [`Argument`] from a conversion that gives `None` for the wrong kind of value.
macro_rules! arguments {
    ($($type:ty, $description:literal, |$value:ident| $cast:expr;)*) => {
        $(impl Argument for $type {
            fn describe() -> String {
                $description.to_owned()
            }

            #[inline]
            fn cast($value: &Value) -> Result<Self> {
                $cast.ok_or_else(|| mismatch::<Self>($value))
            }
        })*
    };
}

arguments! {
    Value, "any value", |value| Some(holdable(value)?);
    f64, "a number", |value| value.as_number();
    i64, "a whole number", |value| value.as_whole();
    Count, "a whole number, 0 or more", |value| value.as_whole().and_then(|n| n.try_into().ok()).map(Count);
    Positive, "a positive number", |value| value.as_number().filter(|x| *x > 0.0 && x.is_finite()).map(Positive);
    Probability, "a probability, from 0 to 1", |value| value.as_number().filter(|p| (0.0..=1.0).contains(p)).map(Probability);
    Level, "a level between 0 and 1, such as 0.95", |value| value.as_number().filter(|p| *p > 0.0 && *p < 1.0).map(Level);
    bool, "true or false", |value| if let Some(Cell::Boolean(flag)) = value.as_cell() { Some(flag) } else { None };
    String, "text", |value| if let Some(Cell::Text(text)) = value.as_cell() { Some(text.to_string()) } else { None };
    PathBuf, "a file's path", |value| String::cast(value).ok().map(PathBuf::from);
    Cell, "a single value", |value| value.as_cell();
    Map, "a map", |value| if let Value::Map(map) = value { Some(map.clone()) } else { None };
    Function, "a function", |value| if let Value::Function(function) = value { Some(function.clone()) } else { None };
    Rc<Table>, "a table", |value| match value {
        Value::Table(table) => Some(table.clone()),
        Value::Text(text) if text.contains('~') => return Err(mismatch::<Self>(value).with_hint("the data come first, and then the formula")),
        _ => None,
    };
    Vector, "a vector", |value| Some(value.to_vector()?);
    Numbers, "numbers", |value| Some(value.to_vector()?.numbers()?);
    Names, "a name, or an array of names", |value| value.to_vector().ok().filter(|names| names.is_empty() || matches!(names, Vector::Texts(_))).map(|names| Names(names.labels()));
    Labels, "a label, or several", |value| Some(Labels(match value {
        Value::Array(items) => items.iter().map(|item| Ok(item.to_vector()?.labels())).collect::<Result<Vec<_>>>()?.concat(),
        _ => value.to_vector()?.labels(),
    }));
    [f64; 2], "two numbers, as in [0, 1]", |value| <[f64; 2]>::try_from(&Numbers::cast(value)?[..]).ok().filter(|ends| ends.iter().all(|end| !end.is_nan()));
}

impl Argument for Counts {
    fn describe() -> String {
        "a map of numbers".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let entry = |(name, value): (&str, &Value)| {
            Ok((name.to_owned(), f64::cast(value).map_err(|e| e.within(format_args!("`{name}`")))?))
        };
        Map::cast(value).map_err(|_| mismatch::<Self>(value))?.iter().map(entry).collect::<Result<_>>().map(Self)
    }
}

impl Argument for Rc<Matrix> {
    fn describe() -> String {
        "a matrix".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        match value {
            Value::Matrix(matrix) => Ok(matrix.clone()),
            Value::Table(table) => Matrix::from_table(table).map(Rc::new),
            Value::Array(rows) if rows.iter().all(Value::is_sequence) => {
                let rows = rows.iter().map(Numbers::cast).collect::<Result<Vec<_>>>()?;
                Matrix::from_rows(&rows.iter().map(|row| row.as_slice()).collect::<Vec<_>>()).map(Rc::new)
            }
            _ => Err(mismatch::<Self>(value).with_hint("write it as rows, as in `[[1, 2], [3, 4]]`")),
        }
    }
}

impl<T: Argument> Argument for Option<T> {
    const NEED: Need = Need::Optional;

    fn describe() -> String {
        T::describe()
    }

    #[inline]
    fn cast(value: &Value) -> Result<Self> {
        T::cast(value).map(Some)
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

impl Argument for Rest {
    const NEED: Need = Need::Rest;

    fn describe() -> String {
        "any number of values".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        Ok(Self(vec![value.clone()]))
    }

    fn read(call: &mut Call, _: &'static str, _: Option<fn() -> Value>) -> Result<Self> {
        std::mem::take(&mut call.positional).iter().map(holdable).collect::<Result<_>>().map(Self)
    }
}
