//! Operators on values. A combination of types that has no sure meaning is an error.

use std::sync::Arc;

use super::{DEEPEST_VALUE, Range, Value, traced};
use crate::base::{Error, Result, limits, parallel};
use crate::data::{Cell, Key, Matrix, NA, Vector, is_na, number};
use crate::numeric::arithmetic::{Arithmetic, Comparison, Elementary, specialised};
use crate::numeric::autodiff::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Arithmetic(Arithmetic),
    Comparison(Comparison),
    And,
    Or,
    In,
    Range { inclusive: bool },
}

const SYMBOLS: [(&str, Operator); 18] = [
    ("+", Operator::Arithmetic(Arithmetic::Add)),
    ("-", Operator::Arithmetic(Arithmetic::Subtract)),
    ("*", Operator::Arithmetic(Arithmetic::Multiply)),
    ("/", Operator::Arithmetic(Arithmetic::Divide)),
    ("^", Operator::Arithmetic(Arithmetic::Power)),
    ("%", Operator::Arithmetic(Arithmetic::Remainder)),
    ("div", Operator::Arithmetic(Arithmetic::FloorDivide)),
    ("==", Operator::Comparison(Comparison::Equal)),
    ("!=", Operator::Comparison(Comparison::NotEqual)),
    ("<", Operator::Comparison(Comparison::Less)),
    ("<=", Operator::Comparison(Comparison::LessOrEqual)),
    (">", Operator::Comparison(Comparison::Greater)),
    (">=", Operator::Comparison(Comparison::GreaterOrEqual)),
    ("&", Operator::And),
    ("|", Operator::Or),
    ("in", Operator::In),
    ("..", Operator::Range { inclusive: false }),
    ("..=", Operator::Range { inclusive: true }),
];

impl Operator {
    pub fn parse(symbol: &str) -> Option<Self> {
        let symbol = if symbol == "**" { "^" } else { symbol };
        SYMBOLS.iter().find(|entry| entry.0 == symbol).map(|entry| entry.1)
    }

    fn symbol(self) -> &'static str {
        SYMBOLS.iter().find(|entry| entry.1 == self).map_or("max` or `min", |entry| entry.0)
    }

    #[inline]
    pub fn apply(self, a: &Value, b: &Value) -> Result<Value> {
        match self {
            Self::Arithmetic(operation) => arithmetic(operation, a, b),
            Self::Comparison(comparison) => compare(comparison, a, b),
            Self::And | Self::Or => logic(self, a, b),
            Self::In => contains(b, a),
            Self::Range { inclusive } => range(a, b, inclusive),
        }
    }

    #[cold]
    fn refuse(self, a: &Value, b: &Value) -> Error {
        let error = error!("cannot apply `{}` to {} and {}", self.symbol(), a.describe(), b.describe());
        let either = |test: fn(&Value) -> bool| test(a) || test(b);
        let is_boolean = |value: &Value| matches!(value, Value::Bool(_) | Value::Vector(Vector::Booleans(_)));
        error.with_hint(match self {
            _ if either(|value| matches!(value, Value::Unit)) => "a function or block gave no value here",
            _ if either(|value| matches!(value, Value::Function(_))) => {
                "call the function, as in `f(x)`; or give the variable a value with `let`"
            }
            _ if either(|value| matches!(value, Value::Table(_))) => "take one column, as in `people[\"age\"]`",
            _ if either(|value| matches!(value, Value::Map(_) | Value::Object(_))) => {
                "take one of its properties, as in `result.p_value`"
            }
            Self::And | Self::Or => "`&` and `|` combine booleans; compare first, as in `x > 0 & y > 0`",
            Self::Comparison(comparison) if comparison.is_equality() && either(is_boolean) => {
                "compare it with `true` or `false`, or use it as it is"
            }
            Self::Comparison(_) if either(is_boolean) => {
                "comparisons do not chain: write `0 < p && p < 1`, or with `&` for vectors"
            }
            _ => "convert text to a number with `to_float`, or build text with `${x}` between backticks",
        })
    }
}

/// The shape that an elementwise operation gives its result.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    Scalar,
    Vector(usize),
    Matrix(&'a Matrix),
}

impl<'a> Shape<'a> {
    /// Single values, and vectors of one element, go with any shape.
    pub fn common(values: impl IntoIterator<Item = &'a Value>) -> Result<Self> {
        let (mut shape, mut lone_vector) = (Self::Scalar, false);
        for value in values {
            let own = match value {
                _ if value.is_sequence() && value.len() == Some(1) => {
                    lone_vector = true;
                    continue;
                }
                Value::Matrix(matrix) => Self::Matrix(matrix),
                _ if value.is_sequence() => Self::Vector(value.len().unwrap_or(0)),
                _ => continue,
            };
            match (shape, own) {
                (Self::Scalar, _) => shape = own,
                (Self::Vector(a), Self::Vector(b)) if a != b => {
                    bail!("the lengths differ: {a} and {b}"; "elementwise operations need equal lengths; `concat` joins, and `rep` repeats")
                }
                (Self::Matrix(a), Self::Matrix(b)) if a.shape() != b.shape() => {
                    bail!("the shapes differ: {:?} and {:?}", a.shape(), b.shape(); "`*` is elementwise; the matrix product is `matmul`")
                }
                (Self::Matrix(_), Self::Vector(_)) | (Self::Vector(_), Self::Matrix(_)) => {
                    bail!("cannot combine a matrix with a vector element by element"; "the matrix product is `matmul`")
                }
                _ => {}
            }
        }
        Ok(if lone_vector && matches!(shape, Self::Scalar) { Self::Vector(1) } else { shape })
    }

    pub fn size(self) -> usize {
        match self {
            Self::Scalar => 1,
            Self::Vector(length) => length,
            Self::Matrix(matrix) => matrix.values.len(),
        }
    }

    pub fn fill(self, values: Vector) -> Result<Value> {
        Ok(match self {
            Self::Scalar => values.get(0).into(),
            Self::Vector(_) => values.into(),
            Self::Matrix(matrix) => matrix.with_values(Arc::unwrap_or_clone(values.numbers()?)).into(),
        })
    }
}

/// The element of an operand that may be a single value.
#[inline(always)]
pub fn spread<T: Copy>(values: &[T], index: usize) -> T {
    values[if values.len() == 1 { 0 } else { index }]
}

fn is_plain(value: &Value) -> bool {
    value.is_sequence() || matches!(value, Value::Matrix(_)) || value.as_cell().is_some()
}

#[inline]
pub fn arithmetic(operation: Arithmetic, a: &Value, b: &Value) -> Result<Value> {
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => floats(operation, *a, *b).map(Value::Float),
        (Value::Float(a), Value::Int(b)) => floats(operation, *a, *b as f64).map(Value::Float),
        (Value::Int(a), Value::Float(b)) => floats(operation, *a as f64, *b).map(Value::Float),
        (Value::Int(a), Value::Int(b)) => {
            operation.apply_whole(*a, *b).map_or_else(|| inexact(operation, *a, *b), |n| Ok(Value::Int(n)))
        }
        _ => general_arithmetic(operation, a, b),
    }
}

#[inline(always)]
pub fn floats(operation: Arithmetic, a: f64, b: f64) -> Result<f64> {
    if operation == Arithmetic::Remainder && a.abs() > number::EXACT_INTEGERS {
        bail!(
            "the remainder of {} would be meaningless, since a float that large has lost its last digits",
            number::exact(a)
        );
    }
    let result = operation.apply(a, b);
    // Which of NA and NaN the processor passes on depends on the order that the compiler gave them.
    Ok(if result.is_nan() && (is_na(a) || is_na(b)) { NA } else { result })
}

fn inexact(operation: Arithmetic, a: i64, b: i64) -> Result<Value> {
    match operation {
        Arithmetic::Divide | Arithmetic::Power => Ok(operation.apply(a as f64, b as f64).into()),
        Arithmetic::Remainder | Arithmetic::FloorDivide if b == 0 => bail!("division by zero"),
        _ => bail!(
            "{a} {} {b} is too large for an integer", Operator::Arithmetic(operation).symbol();
            "start from a float, such as `1.0`, to go on with 16 significant digits"
        ),
    }
}

/// For operands that are not both scalars. One is then a vector of one, as `rnorm(1)` gives.
#[inline]
fn lone_numbers(a: &Value, b: &Value) -> Option<(f64, f64)> {
    let lone = |value: &Value| if matches!(value, Value::Traced(_)) { None } else { value.as_number() };
    lone(a).zip(lone(b))
}

fn general_arithmetic(operation: Arithmetic, a: &Value, b: &Value) -> Result<Value> {
    let refuse = || Operator::Arithmetic(operation).refuse(a, b);
    let adding = operation == Arithmetic::Add;
    match (a, b) {
        _ if let Some((x, y)) = lone_numbers(a, b) => return Ok(vec![floats(operation, x, y)?].into()),
        _ if traced::is_in(a) || traced::is_in(b) => return traced::apply(Operation::Binary(operation), &[a, b]),
        // A map of counts or frequencies, with one number.
        (Value::Map(map), Value::Int(_) | Value::Float(_)) => {
            return each_entry(map, |value| arithmetic(operation, value, b));
        }
        (Value::Int(_) | Value::Float(_), Value::Map(map)) => {
            return each_entry(map, |value| arithmetic(operation, a, value));
        }
        (Value::Bool(a), _) => return arithmetic(operation, &Value::Int((*a).into()), b).map_err(|_| refuse()),
        (Value::Text(_), Value::Text(_)) if adding => return join_text(a, b),
        // Text that reads as a number was almost surely meant as one.
        (Value::Text(text), other) | (other, Value::Text(text)) => {
            let joins = adding && (text.trim().parse::<f64>().is_err() || text.ends_with(' '));
            return if joins && !matches!(other, Value::Vector(Vector::Texts(_))) {
                join_text(a, b)
            } else {
                Err(refuse())
            };
        }
        (Value::Int(_), Value::Bool(b)) => return arithmetic(operation, a, &Value::Int((*b).into())),
        (Value::Map(a), Value::Map(b)) if adding && !b.keys().any(|key| a.find(key).is_some()) => {
            return Ok(Value::Map(a.iter().chain(b.iter()).map(|(key, value)| (key, value.clone())).collect()));
        }
        (Value::Map(a), Value::Map(b)) if adding && let Some(key) = b.keys().find(|key| a.find(key).is_some()) => {
            bail!("both maps have the key `{key}`"; "`+` joins maps whose keys differ; to add their values, go through the keys")
        }
        (Value::Array(a), Value::Array(b)) if adding && a.len() + b.len() == 1 => {
            bail!("`+` adds element by element, and does not join arrays"; "add an element with `x.push(item)`, or join with `concat`")
        }
        (Value::Object(object), _) if adding => return object.plus(b).unwrap_or_else(|| Err(refuse())),
        _ if !is_plain(a) || !is_plain(b) => return Err(refuse()),
        _ => {}
    }
    let shape = Shape::common([a, b])?;
    let (x, y) = (a.to_vector()?.numbers()?, b.to_vector()?.numbers()?);
    if operation == Arithmetic::Remainder {
        x.iter().try_for_each(|&x| floats(operation, x, 1.0).map(drop))?;
    }
    let values = specialised!(operation, Arithmetic[Add Subtract Multiply Divide], |operation| {
        parallel::zip_with(&x, &y, shape.size(), |x, y| operation().apply(x, y))
    });
    shape.fill(values?.into())
}

fn each_entry(map: &super::Map, f: impl Fn(&Value) -> Result<Value>) -> Result<Value> {
    let entry = |(key, value): (&str, &Value)| {
        if is_plain(value) && !matches!(value, Value::Text(_)) {
            Ok((key.to_owned(), f(value)?))
        } else {
            Err(error!("`{key}` is {}, not a number", value.describe()))
        }
    };
    map.iter().map(entry).collect::<Result<_>>().map(Value::Map)
}

fn join_text(a: &Value, b: &Value) -> Result<Value> {
    let size = |value: &Value| if let Value::Text(text) = value { text.len() } else { 0 };
    limits::reserve::<[u8; 3]>(size(a) + size(b))?;
    if let (Value::Text(a), Value::Text(b)) = (a, b) {
        return Ok([&**a, &**b].concat().into());
    }
    Ok([a.to_text()?, b.to_text()?].concat().into())
}

pub fn elementary(function: Elementary, value: &Value) -> Result<Value> {
    let whole = |n: i64| match function {
        Elementary::Negate => n.checked_neg(),
        Elementary::Abs => n.checked_abs(),
        Elementary::Floor | Elementary::Ceil | Elementary::Trunc => Some(n),
        _ => None,
    };
    match value {
        Value::Float(x) => Ok(function.apply(*x).into()),
        Value::Vector(Vector::Numbers(lone)) if let [x] = lone[..] => Ok(vec![function.apply(x)].into()),
        _ if traced::is_in(value) => traced::apply(Operation::Unary(function), &[value]),
        Value::Int(n) => Ok(whole(*n).map_or_else(|| function.apply(*n as f64).into(), Value::Int)),
        _ => {
            specialised!(function, Elementary[Negate Abs Sqrt Exp Ln], |function| map_numbers(value, |x| function().apply(x)))
        }
    }
}

/// `f` of each number, in the shape of `value`.
pub fn map_numbers(value: &Value, f: impl Fn(f64) -> f64 + Sync) -> Result<Value> {
    if let Value::Float(_) | Value::Int(_) = value {
        return Ok(value.as_number().map(f).into());
    } else if !is_plain(value) && !matches!(value, Value::Map(_) | Value::Table(_)) || matches!(value, Value::Text(_)) {
        bail!("expected a number, found {}", value.describe());
    }
    let numbers = value.to_vector()?.numbers()?;
    Shape::common([value])?.fill(parallel::zip_with(&numbers, &[0.0], numbers.len(), |x, _| f(x))?.into())
}

#[inline]
pub fn compare(comparison: Comparison, a: &Value, b: &Value) -> Result<Value> {
    let numbers = |a: f64, b: f64| Ok(if is_na(a) || is_na(b) { Value::NA } else { comparison.holds(a, b).into() });
    match (a, b) {
        (Value::Int(a), Value::Int(b)) => Ok(comparison.holds(a, b).into()),
        (Value::Float(a), Value::Float(b)) => numbers(*a, *b),
        (Value::Float(a), Value::Int(b)) => numbers(*a, *b as f64),
        (Value::Int(a), Value::Float(b)) => numbers(*a as f64, *b),
        (Value::Text(a), Value::Text(b)) => Ok(comparison.holds(a, b).into()),
        _ => general_comparison(comparison, a, b),
    }
}

fn general_comparison(comparison: Comparison, a: &Value, b: &Value) -> Result<Value> {
    let refuse = || Operator::Comparison(comparison).refuse(a, b);
    match (a, b) {
        _ if let Some((x, y)) = lone_numbers(a, b).filter(|(x, y)| !x.is_nan() && !y.is_nan()) => {
            return Ok(Vector::from_iter([comparison.holds(x, y)]).into());
        }
        (Value::Unit, _) | (_, Value::Unit) | (Value::Map(_), Value::Map(_)) if comparison.is_equality() => {
            return Ok((identical(a, b)? == (comparison == Comparison::Equal)).into());
        }
        _ if traced::is_in(a) || traced::is_in(b) => return traced::compare(comparison, a, b),
        _ if !is_plain(a) || !is_plain(b) => return Err(refuse()),
        _ => {}
    }
    let shape = Shape::common([a, b])?;
    let (x, y) = (a.to_vector()?, b.to_vector()?);
    let flags: Vector = match (&x, &y) {
        // In a vector NaN counts as missing: a false among thousands would go unseen.
        (Vector::Numbers(x), Vector::Numbers(y)) => {
            specialised!(comparison, Comparison[Less LessOrEqual Greater GreaterOrEqual], |comparison| {
                let pairs = (0..shape.size()).map(|i| (spread(x, i), spread(y, i)));
                pairs.map(|(x, y)| (!x.is_nan() && !y.is_nan()).then_some(comparison().holds(x, y))).collect()
            })
        }
        (Vector::Booleans(_), Vector::Booleans(_)) if !comparison.is_equality() => return Err(refuse()),
        _ if !x.is_like(&y) => return Err(refuse()),
        _ => {
            let (x, y): (Vec<Key>, Vec<Key>) = (x.keys().collect(), y.keys().collect());
            let pairs = (0..shape.size()).map(|i| (spread(&x, i), spread(&y, i)));
            pairs.map(|(x, y)| (x != Key::Missing && y != Key::Missing).then(|| comparison.holds(x, y))).collect()
        }
    };
    shape.fill(flags)
}

/// Three-valued: false and NA is false, true or NA is true.
fn logic(operator: Operator, a: &Value, b: &Value) -> Result<Value> {
    let shape = Shape::common([a, b])?;
    let operand = |value: &Value| {
        value.to_vector().and_then(|vector| Ok(vector.booleans()?.into_owned())).map_err(|_| operator.refuse(a, b))
    };
    let (x, y, decisive) = (operand(a)?, operand(b)?, Some(operator == Operator::Or));
    let pairs = (0..shape.size()).map(|i| (spread(&x, i), spread(&y, i)));
    shape.fill(pairs.map(|(x, y)| if x == decisive || y == decisive { decisive } else { x.and(y) }).collect())
}

pub fn not(value: &Value) -> Result<Value> {
    match value {
        Value::Bool(flag) => Ok(Value::Bool(!flag)),
        _ => Shape::common([value])?
            .fill(value.to_vector()?.booleans()?.iter().map(|flag| flag.map(|flag| !flag)).collect()),
    }
}

/// The value of a condition, which must be exactly true or false.
#[inline]
pub fn truth(value: &Value) -> Result<bool> {
    if let Value::Bool(flag) = value { Ok(*flag) } else { general_truth(value) }
}

fn general_truth(value: &Value) -> Result<bool> {
    match value.as_cell() {
        Some(Cell::Boolean(flag)) => Ok(flag),
        Some(Cell::Missing) => {
            bail!("the condition is NA, so it is neither true nor false"; "test for that first, with `is_missing(x)`")
        }
        _ if value.is_sequence() => bail!(
            "the condition is {}, not one true or false", value.describe();
            "use `all(..)` or `any(..)`; element by element, use `&`, `|` and `ifelse`"
        ),
        _ => bail!("the condition is {}, not true or false", value.describe(); "compare it, as in `x != 0`"),
    }
}

fn range(from: &Value, to: &Value, inclusive: bool) -> Result<Value> {
    let end = |value: &Value| {
        let hint = "round it with `floor`, or use `seq(from, to, step)`";
        value.as_whole().ok_or_else(|| error!("a range needs whole numbers, found {}", value.describe(); "{hint}"))
    };
    let start = if matches!(from, Value::Unit) { 0 } else { end(from)? };
    let end = if matches!(to, Value::Unit) { Range::OPEN } else { end(to)?.saturating_add(inclusive.into()) };
    Ok(Value::Range(Range { start, end }))
}

/// Whether `item` is in `collection`, or each element of it if it is a sequence.
pub fn contains(collection: &Value, item: &Value) -> Result<Value> {
    let refuse = || error!("cannot look for {} in {}", item.describe(), collection.describe());
    match (collection, item) {
        (Value::Text(text), Value::Text(part)) => return Ok(text.contains(&**part).into()),
        (Value::Map(map), _) => return Ok(map.find(&super::access::key(item)?).is_some().into()),
        (Value::Table(table), Value::Text(name)) => return Ok(table.find(name).is_some().into()),
        (Value::Range(range), Value::Int(n)) => return Ok((range.start..range.end).contains(n).into()),
        (Value::Range(_), Value::Float(x)) if x.fract().abs() > 0.0 => {
            return Err(refuse().with_hint("a range holds whole numbers only; write `low <= x && x < high`"));
        }
        _ if !collection.is_sequence() => return Err(refuse()),
        _ => {}
    }
    let (Ok(members), Ok(wanted)) = (collection.to_vector(), item.to_vector()) else {
        return collection
            .items()?
            .try_fold(false, |found, member| Ok(found || identical(&member, item)?))
            .map(Value::Bool);
    };
    if !members.is_like(&wanted) {
        return Err(refuse());
    }
    let found = if wanted.len() == 1 {
        [members.keys().any(|key| key == wanted.key(0))].into_iter().collect()
    } else {
        let members: foldhash::HashSet<Key> = members.keys().collect();
        wanted.keys().map(|key| members.contains(&key)).collect()
    };
    Shape::common([item])?.fill(found)
}

/// Whether two values hold the same data. NA equals NA, and an array equals the vector of its elements.
pub fn identical(a: &Value, b: &Value) -> Result<bool> {
    same(a, b, DEEPEST_VALUE)
}

fn same(a: &Value, b: &Value, depth: usize) -> Result<bool> {
    limits::check()?;
    let depth = depth.checked_sub(1).ok_or_else(|| error!("the values are nested more than {DEEPEST_VALUE} deep"))?;
    let tabular = matches!((a, b), (Value::Table(_), Value::Table(_)) | (Value::Matrix(_), Value::Matrix(_)));
    Ok(match (a, b) {
        (Value::Unit, Value::Unit) => true,
        (Value::Int(a), Value::Int(b)) => a == b,
        (Value::Object(_), Value::Object(_)) => a.type_name() == b.type_name() && a.to_json()? == b.to_json()?,
        (Value::Map(a), Value::Map(b)) if a.len() == b.len() => a.iter().try_fold(true, |so_far, (key, x)| {
            Ok::<_, Error>(so_far && b.find(key).map_or(Ok(false), |y| same(x, y, depth))?)
        })?,
        _ if tabular || (a.is_sequence() && b.is_sequence()) => {
            let mut pairs = a.items()?.zip(b.items()?);
            a.len() == b.len()
                && pairs
                    .find_map(|(x, y)| Some(same(&x, &y, depth)).filter(|same| !matches!(same, Ok(true))))
                    .unwrap_or(Ok(true))?
        }
        (Value::Float(a), Value::Float(b)) if a.is_nan() && b.is_nan() => is_na(*a) == is_na(*b),
        _ => a.as_cell().is_some() && a.as_cell() == b.as_cell(),
    })
}
