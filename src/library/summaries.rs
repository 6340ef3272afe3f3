//! From many values to one. A missing value makes the answer missing, unless `drop_missing` is set.

use crate::base::Result;
use crate::data::{NA, Table, Vector, summary};
use crate::numeric::arithmetic::{Arithmetic, Comparison, Elementary};
use crate::numeric::autodiff::{Operation, Var};
use crate::script::value::operators::{arithmetic, elementary, map_numbers};
use crate::script::value::traced;
use crate::script::{Argument, Function, Numbers, Primitive, Rest, Runtime, Value};

#[derive(Clone, Copy)]
enum Correlation {
    Pearson,
    Spearman,
}

choices!(Correlation: "pearson" => Correlation::Pearson, "spearman" => Correlation::Spearman);

functions! {
    /// The total. True counts as 1.
    /// > sum([0.2, 0.04, 0.01] < 0.05)
    fn sum(x: Value; drop_missing: bool = false) {
        fold(&x, drop_missing, Var::sum, summary::sum)?
    }

    /// The product.
    /// > prod([0.5, 0.25])
    fn prod(x: Value; drop_missing: bool = false) {
        fold(&x, drop_missing, |x| x.elements().into_iter().fold(1.0.into(), |a, b| a * b), |x| x.iter().product())?
    }

    /// The average. Of a condition, it is the share that is true.
    /// > mean([34, NA, 50], #{ drop_missing: true })
    fn mean(x: Value; drop_missing: bool = false) { fold(&x, drop_missing, traced_mean, summary::mean)? }

    /// The sample variance, with divisor n - 1.
    /// > var([1, 2, 3, 4])
    fn var(x: Value; drop_missing: bool = false) { fold(&x, drop_missing, traced_variance, summary::variance)? }

    /// The sample standard deviation, with divisor n - 1.
    /// > sd([1, 2, 3, 4])
    fn sd(x: Value; drop_missing: bool = false) {
        elementary(Elementary::Sqrt, &fold(&x, drop_missing, traced_variance, summary::variance)?)?
    }

    /// The middle value.
    /// > median([5, 1, 3, 10])
    fn median(x: Value; drop_missing: bool = false) { summary::quantiles(&numbers(&x, drop_missing)?, &[0.5])[0] }

    /// Sample quantiles, interpolated as R and NumPy do by default.
    /// > quantile(1..=100, [0.025, 0.975])
    fn quantile(x: Value, probabilities: Value; drop_missing: bool = false) {
        let wanted = Numbers::cast(&probabilities)?;
        if !wanted.iter().all(|p| (0.0..=1.0).contains(p)) {
            bail!("the probabilities must be from 0 to 1"; "write 0.95 for the 95th percentile");
        }
        let found = summary::quantiles(&numbers(&x, drop_missing)?, &wanted);
        if probabilities.is_sequence() { Value::from(found) } else { map_numbers(&probabilities, |_| found[0])? }
    }

    /// The largest of all the values given. `pmax` compares element by element.
    /// > max(0, [3, 9, 4])
    #[primitive(Primitive::Pair(Arithmetic::Larger))]
    fn max(values: Rest; drop_missing: bool = false) { extreme(&values.0, Arithmetic::Larger, drop_missing)? }

    /// The smallest of all the values given. `pmin` compares element by element.
    /// > min(0.5, 12 / 40)
    #[primitive(Primitive::Pair(Arithmetic::Smaller))]
    fn min(values: Rest; drop_missing: bool = false) { extreme(&values.0, Arithmetic::Smaller, drop_missing)? }

    /// The position, from 0, of the first largest value. Missing values are passed over.
    /// > which_max([1.2, 3.4, 0.5])
    fn which_max(x: Vector) { first_in_order(&x, true)? }

    /// The position, from 0, of the first smallest value. Missing values are passed over.
    /// > which_min([1.2, 3.4, 0.5])
    fn which_min(x: Vector) { first_in_order(&x, false)? }

    /// Whether every value is true, or passes `test`.
    /// > all(diff([-9, -5, -4]) >= 0)
    fn all(x: Value, test: Option<Function>) using runtime { settle(runtime, &x, test, false)? }

    /// Whether some value is true, or passes `test`.
    /// > any([1, 5], |x| x > 3)
    fn any(x: Value, test: Option<Function>) using runtime { settle(runtime, &x, test, true)? }

    /// The sample covariance, with divisor n - 1.
    /// > cov([1, 2, 3], [2, 4, 7])
    fn cov(x: Numbers, y: Numbers; drop_missing: bool = false) {
        let [x, y] = pairs(&x, &y, drop_missing)?;
        summary::covariance(&x, &y)
    }

    /// The correlation.
    /// > cor([1, 2, 3], [2, 4, 7])
    fn cor(x: Numbers, y: Numbers; method: Correlation = "pearson", drop_missing: bool = false) {
        let [x, y] = pairs(&x, &y, drop_missing)?.map(|side| match method {
            Correlation::Pearson => side,
            Correlation::Spearman => summary::ranks(&side.into()),
        });
        summary::correlation(&x, &y)
    }

    /// `log(sum(exp(x)))`, without overflow or underflow.
    /// > log_sum_exp([-1000, -1001])
    fn log_sum_exp(x: Value) { fold(&x, false, Var::ln_sum_exp, summary::ln_sum_exp)? }

    /// A table of each distinct value and how often it occurs, in sorted order, with NA last.
    /// > tally(["A/A", "A/a", "A/A"])
    fn tally(x: Vector) {
        let groups = x.groups();
        let values = x.take(&groups.iter().map(|group| group[0]).collect::<Vec<_>>());
        let table = Table::new([("value", values.clone()), ("count", Vector::counts(groups.iter().map(Vec::len)))])?;
        table.take(&values.order(false))
    }

    /// A table that describes each column of a table, or a vector: its size, missing values, mean and quartiles.
    /// > summary(table(#{ age: [34, 51, NA, 47], sex: ["F", "M", "F", "F"] }))
    fn summary(x: Value) {
        match x {
            Value::Table(table) => describe(&table)?,
            _ => describe(&Table::new([("x", x.to_vector()?)])?)?,
        }
    }
}

fn numbers(x: &Value, drop_missing: bool) -> Result<Numbers> {
    let all = Numbers::cast(x)?;
    Ok(if drop_missing { all.iter().copied().filter(|x| !x.is_nan()).collect::<Vec<_>>().into() } else { all })
}

/// One summary, in a form for recording and a form for plain numbers.
fn fold(x: &Value, drop_missing: bool, recorded: fn(Var) -> Var, plain: fn(&[f64]) -> f64) -> Result<Value> {
    if !traced::is_in(x) {
        return Ok(plain(&numbers(x, drop_missing)?).into());
    }
    let all = traced::lift(x)?;
    let present = || {
        all.compare(Comparison::Equal, all)
            .iter()
            .enumerate()
            .filter_map(|(i, known)| known.map(|_| i))
            .collect::<Vec<_>>()
    };
    Ok(traced::scalar(recorded(if drop_missing { all.take(&present()) } else { all })))
}

fn traced_mean(x: Var) -> Var {
    x.sum() / Var::from(x.length() as f64)
}

fn traced_variance(x: Var) -> Var {
    let deviations = x - traced_mean(x);
    (deviations * deviations).sum() / Var::from(x.length() as f64 - 1.0)
}

fn extreme(values: &[Value], operation: Arithmetic, drop_missing: bool) -> Result<Value> {
    let mut best: Option<Value> = None;
    for value in values {
        let own = match value {
            Value::Int(_) | Value::Float(_) if !drop_missing => Some(value.clone()),
            _ if traced::is_in(value) && !drop_missing => traced::lift(value)?
                .elements()
                .into_iter()
                .reduce(|a, b| Var::apply(Operation::Binary(operation), &[a, b]))
                .map(traced::scalar),
            _ => numbers(value, drop_missing)?.iter().copied().reduce(|a, b| operation.apply(a, b)).map(Value::from),
        };
        best = match (best, own) {
            (Some(best), Some(own)) => Some(arithmetic(operation, &best, &own)?),
            (best, own) => best.or(own),
        };
    }
    best.ok_or_else(|| error!("there are no values to compare"; "add a value to fall back on, as in `max(0, x)`"))
}

fn first_in_order(x: &Vector, descending: bool) -> Result<usize> {
    let present = (0..x.len()).filter(|&i| !x.is_missing(i));
    present.min_by(|&a, &b| x.compare(a, b, descending)).ok_or_else(|| error!("there are no values to compare"))
}

/// `decisive` if any flag is, then NA if any flag is missing, and otherwise the opposite.
fn settle(runtime: &Runtime, x: &Value, test: Option<Function>, decisive: bool) -> Result<Option<bool>> {
    let flags = match test {
        Some(test) => Value::from(super::collections::apply(runtime, x, &test)?).to_vector()?,
        None => x.to_vector()?,
    };
    let flags = flags.booleans()?;
    Ok(if flags.contains(&Some(decisive)) { Some(decisive) } else { (!flags.contains(&None)).then_some(!decisive) })
}

pub fn check_paired(x: usize, y: usize) -> Result<()> {
    if x != y {
        bail!("the lengths differ: {x} and {y}"; "give one value of each for every observation");
    }
    Ok(())
}

fn pairs(x: &[f64], y: &[f64], drop_missing: bool) -> Result<[Vec<f64>; 2]> {
    check_paired(x.len(), y.len())?;
    let kept = x.iter().zip(y).filter(|(x, y)| !drop_missing || !(x.is_nan() || y.is_nan()));
    Ok(kept.map(|(x, y)| (*x, *y)).unzip().into())
}

fn describe(table: &Table) -> Result<Table> {
    let present: Vec<Vector> = table.columns().map(|(_, column)| column.without_missing()).collect();
    let numbers: Vec<Numbers> = present.iter().map(|column| column.numbers().unwrap_or_default()).collect();
    let statistic = |f: &dyn Fn(&[f64]) -> f64| -> Vector {
        numbers.iter().map(|x| if x.is_empty() { NA } else { f(x) }).collect()
    };
    let quantile = |p: f64| statistic(&|x| summary::quantiles(x, &[p])[0]);
    Table::new([
        ("column", Vector::texts(table.names())),
        ("type", Vector::texts(table.columns().map(|(_, column)| column.element_type()))),
        ("missing", Vector::counts(present.iter().map(|column| table.height() - column.len()))),
        ("distinct", Vector::counts(present.iter().map(|column| column.groups().len()))),
        ("mean", statistic(&summary::mean)),
        ("sd", statistic(&|x| summary::variance(x).sqrt())),
        ("min", quantile(0.0)),
        ("q25", quantile(0.25)),
        ("median", quantile(0.5)),
        ("q75", quantile(0.75)),
        ("max", quantile(1.0)),
    ])
}
