//! The bootstrap and permutation tests of any statistic.

use super::test;
use crate::base::{Result, limits};
use crate::data::summary;
use crate::display::chart::{Axis, Chart, Mark};
use crate::library::collections::length;
use crate::library::plots;
use crate::numeric::classical::Alternative;
use crate::numeric::random;
use crate::script::value::access::take;
use crate::script::{Argument, Count, Function, Level, Record, Runtime, Value};

functions! {
    /// Applies `statistic` to resamples of the elements or rows of `data`. The interval is of percentiles. Properties:
    /// `estimate`, `se`, `bias`, `interval`, `replicates`.
    /// > set_seed(1);
    /// > bootstrap(rexp(40), median)
    fn bootstrap(data: Value, statistic: Function, replicates: Count = 2000; level: Level = 0.95) using runtime {
        let (estimate, draws) = resample(runtime, "bootstrap", &data, true, replicates.0, |data| runtime.call(&statistic, &[data]))?;
        let ends = summary::quantiles(&draws, &[(1.0 - level.0) / 2.0, (1.0 + level.0) / 2.0]);
        let numbers = [("estimate", estimate), ("se", summary::variance(&draws).sqrt()), ("bias", summary::mean(&draws) - estimate)];
        with_draws(test("Bootstrap", &numbers, Some([ends[0], ends[1]])), estimate, draws)
    }

    /// Shuffles `labels` against `data`, and compares `statistic(data, labels)` with its value as observed, which counts
    /// as one of the shuffles. The two-sided p-value is twice the smaller side. For a statistic such as a chi-square, choose
    /// "greater". Properties: `statistic`, `p_value`, `replicates`.
    /// > set_seed(1);
    /// > permutation_test([5.1, 4.9, 5.6, 4.2, 4.8, 4.4], [1, 1, 1, 0, 0, 0], |y, g| mean(y[g == 1]) - mean(y[g == 0]))
    fn permutation_test(data: Value, labels: Value, statistic: Function, replicates: Count = 9999; alternative: Alternative = "two_sided") using runtime {
        let (seen, draws) = resample(runtime, "permutations", &labels, false, replicates.0, |labels| runtime.call(&statistic, &[data.clone(), labels]))?;
        // Sums in another order differ by rounding, and are ties all the same.
        let slack = 1e-12 * summary::quantiles(&draws.iter().map(|draw| draw.abs()).collect::<Vec<_>>(), &[0.75])[0];
        let side = |sign: f64| (1 + draws.iter().filter(|&draw| sign * (draw - seen) >= -slack).count()) as f64 / (1 + draws.len()) as f64;
        let p_value = match alternative {
            Alternative::Greater => side(1.0),
            Alternative::Less => side(-1.0),
            Alternative::TwoSided => (2.0 * side(1.0).min(side(-1.0))).min(1.0),
        };
        with_draws(test("Permutation test", &[("statistic", seen), ("p_value", p_value)], None), seen, draws)
    }
}

/// The statistic of the data as they are, and of each resample.
fn resample(
    runtime: &Runtime,
    label: &'static str,
    data: &Value,
    replace: bool,
    times: usize,
    statistic: impl Fn(Value) -> Result<Value>,
) -> Result<(f64, Vec<f64>)> {
    if times < 2 {
        bail!("there must be at least 2 replicates");
    }
    limits::reserve::<f64>(times)?;
    let number = |data: Value| match f64::cast(&statistic(data)?).map_err(|error| error.within("the statistic"))? {
        x if x.is_nan() => Err(
            error!("the statistic is missing or undefined for the data, or for a resample of it"; "make it give a number in every case"),
        ),
        x => Ok(x),
    };
    let data = if let Value::Array(_) = data {
        data.to_vector().map_or_else(|_| data.clone(), Value::from)
    } else {
        data.clone()
    };
    let (seen, size, mut ticker) = (number(data.clone())?, length(&data)?, runtime.ticker(label, times));
    let draw = |done| {
        ticker.reach(done);
        limits::check()?;
        let positions = random::sample(&mut runtime.stream(), size, size, replace, None)?;
        number(take(&data, &positions)?)
    };
    Ok((seen, (0..times).map(draw).collect::<Result<_>>()?))
}

fn with_draws(record: Record, seen: f64, draws: Vec<f64>) -> Record {
    record.field("replicates", draws.clone()).picture("histogram", move |runtime| {
        let chart = Chart {
            x: Axis::named("statistic"),
            ..plots::histogram(runtime, &draws, None, None, &Default::default())?
        };
        Ok(chart.with(Mark::Vertical(seen).labelled("observed")).into())
    })
}
