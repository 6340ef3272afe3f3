//! Making vectors, and working on them element by element.

use crate::base::{Result, limits};
use crate::data::{Cell, NA, Vector, number, summary};
use crate::numeric::arithmetic::Arithmetic;
use crate::numeric::autodiff::{Operation, Var};
use crate::script::value::access::take;
use crate::script::value::operators::{Shape, arithmetic, spread};
use crate::script::value::{Range, traced};
use crate::script::{Count, Numbers, Rest, Value};

functions! {
    /// An array or range as a vector: values of one type, stored compactly.
    /// > vector(1..=5)
    fn vector(values: Value) { if traced::is_in(&values) { traced::vector(traced::lift(&values)?) } else { values.to_vector()?.into() } }

    /// Numbers from `from` to `to`, both included, in steps of `by` or in `length` even places.
    /// > seq(0, 0.5, 0.1)
    /// > seq(0, 1, #{ length: 5 })
    fn seq(from: f64, to: f64, by: Option<f64>; length: Option<Count>) { seq(from, to, by, length)? }

    /// Whole numbers from `from` up to, but not including, `to`. With one argument, from 0 up to it.
    /// > range(0, 10, 3)
    fn range(from: i64, to: Option<i64>, by: i64 = 1) { range(from, to, by)? }

    /// A vector of `n` zeros.
    /// > zeros(3)
    fn zeros(n: Count) { repeat(&0.into(), &[n.0 as f64], 1)? }

    /// Repeats `x` so many times, or each element its own number of times. With `each`, every element is repeated
    /// where it stands.
    /// > rep([3, 0], [2, 4])
    /// > rep(["case", "control"], #{ each: 2 })
    fn rep(x: Value, times: Numbers = 1; each: Count = 1) { repeat(&x, &times, each.0)? }

    /// Joins sequences and single values end to end, or stacks tables, which may be in one array.
    /// > concat([1, 2], 3, [4, 5])
    #[returns_copy]
    fn concat(parts: Rest) { concat(&parts.0)? }

    /// Takes from `yes` where the condition is true and from `no` where it is false. NA stays NA.
    /// > ifelse([0.01, 0.2] < 0.05, "reject", "keep")
    fn ifelse(condition: Value, yes: Value, no: Value) { ifelse(&condition, &yes, &no)? }

    /// The positions, from 0, at which a condition is true.
    /// > which([3, 8, 9] > 5)
    fn which(condition: Vector) { Vector::counts(condition.true_positions()?) }

    /// Whether each value is NA or NaN.
    /// > is_missing([1, NA])
    fn is_missing(x: Value) {
        let values = x.to_vector()?;
        Shape::common([&x])?.fill((0..values.len()).map(|i| values.is_missing(i)).collect())?
    }

    /// Whether each value is a number that is neither missing nor infinite.
    /// > is_finite([1, inf, NA])
    fn is_finite(x: Value) {
        Shape::common([&x])?.fill(x.to_vector()?.numbers()?.iter().map(|x| x.is_finite()).collect())?
    }

    /// Puts `value` wherever one is missing.
    /// > fill_missing([1, NA, 3], 0)
    #[returns_copy]
    fn fill_missing(x: Value, value: Value) {
        let values = x.to_vector()?;
        ifelse(&Shape::common([&x])?.fill((0..values.len()).map(|i| values.is_missing(i)).collect())?, &value, &x)?
    }

    /// A vector without its missing values, or a table without the rows that have any.
    /// > drop_missing([1, NA, 3])
    #[returns_copy]
    fn drop_missing(x: Value) {
        match &x {
            Value::Table(table) => {
                let is_complete = |&row: &usize| table.columns().all(|(_, column)| !column.is_missing(row));
                take(&x, &(0..table.height()).filter(is_complete).collect::<Vec<_>>())?
            }
            _ => x.to_vector()?.without_missing().into(),
        }
    }

    /// The positions that would sort `x`. Ties keep their order, and missing values come last.
    /// > let p = [0.3, 0.01, 0.2];
    /// > p[order(p)]
    fn order(x: Vector; descending: bool = false) { Vector::counts(x.order(descending)) }

    /// Ranks from 1, with ties sharing their average.
    /// > rank([10, 30, 10])
    fn rank(x: Vector) { summary::ranks(&x) }

    /// The distinct values, in order of first appearance.
    /// > unique(["A", "B", "A"])
    #[returns_copy]
    fn unique(x: Vector) { x.take(&x.groups().iter().map(|group| group[0]).collect::<Vec<_>>()) }

    /// Running totals.
    /// > cumsum([1, 2, 3])
    fn cumsum(x: Value) { running(&x, Arithmetic::Add)? }

    /// Running products.
    /// > cumprod([0.5, 0.5, 0.5])
    fn cumprod(x: Value) { running(&x, Arithmetic::Multiply)? }

    /// The largest value so far.
    /// > cummax([1, 3, 2])
    fn cummax(x: Value) { running(&x, Arithmetic::Larger)? }

    /// The smallest value so far.
    /// > cummin([3, 1, 2])
    fn cummin(x: Value) { running(&x, Arithmetic::Smaller)? }

    /// Each element less the one before it.
    /// > diff([1, 4, 9])
    fn diff(x: Value) {
        let positions: Vec<usize> = (0..x.len().filter(|_| x.is_sequence()).unwrap_or(0)).collect();
        let steps = positions.len().saturating_sub(1);
        arithmetic(Arithmetic::Subtract, &take(&x, &positions[positions.len() - steps..])?, &take(&x, &positions[..steps])?)?
    }

    /// For each value, which interval between the `breaks` holds it, from 0. An interval includes its lower end, and
    /// the last one its upper end too. A value outside them all gives NA.
    /// > bin([12, 47, 70], [0, 40, 60, inf])
    fn bin(x: Numbers, breaks: Numbers) {
        check_breaks(&breaks)?;
        x.iter().map(|&x| interval_of(x, &breaks).map_or(NA, |i| i as f64)).collect::<Vector>()
    }
}

pub fn check_breaks(breaks: &[f64]) -> Result<()> {
    if breaks.len() < 2 || !breaks.is_sorted_by(|a, b| a < b) {
        bail!("the breaks must be two or more rising numbers");
    }
    Ok(())
}

pub fn interval_of(x: f64, breaks: &[f64]) -> Option<usize> {
    let last = breaks.len() - 1;
    (breaks[0]..=breaks[last]).contains(&x).then(|| breaks.partition_point(|&edge| edge <= x).min(last) - 1)
}

/// `length` numbers from `from` to `to`, which are both hit exactly.
pub fn evenly(from: f64, to: f64, length: usize) -> Vec<f64> {
    let place = |i: usize| {
        if i + 1 == length && i > 0 { to } else { from + (to - from) * i as f64 / (length.max(2) - 1) as f64 }
    };
    (0..length).map(place).collect()
}

fn seq(from: f64, to: f64, by: Option<f64>, length: Option<Count>) -> Result<Vec<f64>> {
    if !(to - from).is_finite() {
        bail!("the ends must be finite numbers");
    }
    let by = match (by, length) {
        (Some(_), Some(_)) => bail!("give `by` or `length`, not both"),
        (_, Some(Count(length))) => return limits::reserve::<f64>(length).map(|()| evenly(from, to, length)),
        _ => by.unwrap_or(1.0),
    };
    let steps = (to - from) / by;
    if !steps.is_finite() || steps < 0.0 {
        bail!("steps of {} never lead from {} to {}", number::exact(by), number::exact(from), number::exact(to); "to count down, give a negative step");
    }
    let count = ((steps + 1e-10) as usize).saturating_add(1);
    limits::reserve::<f64>(count)?;
    // Counting in the decimals that were typed makes the fourth of `seq(0, 1, 0.1)` equal to 0.3.
    let is_exact = |scale: &f64| {
        [from, by].iter().all(|x| (x * scale).round() / scale == *x) && from.abs().max(to.abs()) * scale < 1e15
    };
    Ok(match (0..12).map(|decimals| 10f64.powi(decimals)).find(is_exact) {
        Some(scale) => (0..count).map(|i| ((from * scale).round() + i as f64 * (by * scale).round()) / scale).collect(),
        None => (0..count).map(|i| (from + i as f64 * by).clamp(from.min(to), from.max(to))).collect(),
    })
}

fn range(from: i64, to: Option<i64>, by: i64) -> Result<Value> {
    let (start, end) = to.map_or((0, from), |to| (from, to));
    let count = match by {
        0 => bail!("the step cannot be 0"),
        1 => return Ok(Value::Range(Range { start, end })),
        _ => ((end as f64 - start as f64) / by as f64).ceil() as usize,
    };
    limits::reserve::<Value>(count)?;
    Ok((0..count).map(|i| Value::Int(start.wrapping_add(by.wrapping_mul(i as i64)))).collect::<Vec<_>>().into())
}

fn repeat(x: &Value, times: &[f64], each: usize) -> Result<Value> {
    if let (Value::Int(_) | Value::Float(_), &[times], 1) = (x, times, each)
        && let Some((x, times @ 0..)) = x.as_number().zip(number::whole(times))
    {
        limits::reserve::<f64>(times as usize)?;
        return Ok(vec![x; times as usize].into());
    }
    let as_sequence = || if x.is_sequence() { x.clone() } else { vec![x.clone()].into() };
    let source =
        if traced::is_in(x) { as_sequence() } else { x.to_vector().map_or_else(|_| as_sequence(), Value::from) };
    let length = source.len().unwrap_or(0);
    if let Some(&bad) = times.iter().find(|&&n| n < 0.0 || number::whole(n).is_none()) {
        bail!("cannot repeat something {} times", number::exact(bad));
    } else if times.len() != 1 && times.len() != length {
        bail!("there are {} counts for {length} elements", times.len());
    }
    let total = each as f64 * if let [times] = times { times * length as f64 } else { summary::sum(times) };
    limits::reserve::<[usize; 3]>(total as usize)?;
    let run = |i: usize, times: f64| std::iter::repeat_n(i, each.saturating_mul(times as usize));
    let mut positions = Vec::with_capacity(total as usize);
    match times {
        _ if total == 0.0 => {}
        &[times] => (0..times as usize).for_each(|_| (0..length).for_each(|i| positions.extend(run(i, 1.0)))),
        _ => (0..length).for_each(|i| positions.extend(run(i, times[i]))),
    }
    take(&source, &positions)
}

pub fn concat(parts: &[Value]) -> Result<Value> {
    if let [Value::Array(tables)] = parts
        && let Some(Value::Table(_)) = tables.first()
    {
        return concat(tables);
    }
    if let Some(Value::Table(first)) = parts.first() {
        let mut stacked = (**first).clone();
        parts[1..].iter().try_for_each(|part| stacked.append(&super::tables::build(part)?))?;
        return Ok(stacked.into());
    }
    if parts.iter().any(|part| matches!(part, Value::Vector(_) | Value::Range(_)))
        && !parts.iter().any(traced::is_in)
        && let Ok(vectors) = parts.iter().map(Value::to_vector).collect::<Result<Vec<_>>>()
    {
        let mut joined = Vector::from(Vec::new());
        vectors.iter().try_for_each(|vector| joined.extend(vector))?;
        return Ok(joined.into());
    }
    let mut items = Vec::new();
    for part in parts {
        limits::reserve::<[Value; 2]>(part.len().unwrap_or(1))?;
        if part.is_sequence() { items.extend(part.items()?) } else { items.push(part.clone()) }
    }
    Ok(items.into())
}

fn ifelse(condition: &Value, yes: &Value, no: &Value) -> Result<Value> {
    if let (Value::Bool(flag), false) = (condition, yes.is_sequence() || no.is_sequence()) {
        return Ok(if *flag { yes } else { no }.clone());
    }
    let (shape, condition) = (Shape::common([condition, yes, no])?, condition.to_vector()?);
    let flags = condition.booleans()?;
    if traced::is_in(yes) || traced::is_in(no) {
        let sides = [traced::lift(no)?, traced::lift(yes)?];
        let pick = |i: usize| spread(&flags, i).map_or(Var::Constant(NA), |flag| sides[usize::from(flag)].element(i));
        return Ok(traced::vector(Var::join(&(0..shape.size()).map(pick).collect::<Vec<_>>())));
    }
    let sides = [no.to_vector()?, yes.to_vector()?];
    let pick = |i: usize| {
        let side = spread(&flags, i).map(|flag| &sides[usize::from(flag)]);
        side.map_or(Cell::Missing, |side| side.get(if side.len() == 1 { 0 } else { i }))
    };
    shape.fill(Vector::from_cells((0..shape.size()).map(pick))?)
}

fn running(x: &Value, operation: Arithmetic) -> Result<Value> {
    if traced::is_in(x) {
        let mut values = traced::lift(x)?.elements();
        (1..values.len())
            .for_each(|i| values[i] = Var::apply(Operation::Binary(operation), &[values[i - 1], values[i]]));
        return Ok(traced::vector(Var::join(&values)));
    }
    let mut values = x.to_vector()?.numbers()?.to_vec();
    (1..values.len()).for_each(|i| values[i] = operation.apply(values[i - 1], values[i]));
    Ok(values.into())
}
