//! Maxima and roots of a script's function of one number.

use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::chart::{Chart, Mark};
use crate::display::{Block, Color};
use crate::library::vectors::evenly;
use crate::numeric::scalar;
use crate::script::{Argument, Function, Record, Runtime};

functions! {
    /// The highest point of `f` from `low` to `high`. It scans the range, then closes in to about 8 digits. Properties:
    /// `x`, `value`, `trace`.
    /// > maximize(|t| 12 * log(t) + 28 * log(1 - t), 0, 0.5)
    fn maximize(f: Function, low: f64, high: f64) using runtime { extreme(runtime, f, [low, high], 1.0)? }

    /// The lowest point of `f` from `low` to `high`, found as by `maximize`.
    /// > minimize(|x| (x - 2)^2, 0, 5).x
    fn minimize(f: Function, low: f64, high: f64) using runtime { extreme(runtime, f, [low, high], -1.0)? }

    /// A zero of `f` between `low` and `high`, where its signs differ, by Brent's method. Properties: `x`, `value`,
    /// `trace`.
    /// > find_root(|x| pchisq(x, 1) - 0.95, 0, 10).x
    fn find_root(f: Function, low: f64, high: f64) using runtime {
        check_range([low, high])?;
        let mut path = Vec::new();
        let x = scalar::root(&mut |x| value(runtime, &f, x).inspect(|&y| path.push((x, y))), low, high, 0.0)?;
        let (end, least) = ((x, value(runtime, &f, x)?), path[0].1.abs().min(path[1].1.abs()));
        if end.1 != 0.0 && end.1.abs() > 1e-3 * least {
            bail!("the function jumps across zero at {}, and has no root there", brief(x));
        }
        path.push(end);
        record("Root", f, [low, high], path)?
    }
}

fn check_range([low, high]: [f64; 2]) -> Result<()> {
    if low < high && (high - low).is_finite() {
        Ok(())
    } else {
        Err(error!("`low` and `high` must be finite, and in that order"))
    }
}

fn value(runtime: &Runtime, f: &Function, x: f64) -> Result<f64> {
    f64::cast(&runtime.call(f, &[x.into()])?).map_err(|error| error.within("the function's result"))
}

fn extreme(runtime: &Runtime, f: Function, range: [f64; 2], sign: f64) -> Result<Record> {
    check_range(range)?;
    let path = scalar::maximum(&mut |x| Ok(sign * value(runtime, &f, x)?), range[0], range[1], 0.0)?;
    record(
        if sign > 0.0 { "Maximum" } else { "Minimum" },
        f,
        range,
        path.into_iter().map(|(x, y)| (x, sign * y)).collect(),
    )
}

fn record(title: &'static str, f: Function, [low, high]: [f64; 2], path: Vec<(f64, f64)>) -> Result<Record> {
    let ((x, y), (xs, ys)): (_, (Vec<f64>, Vec<f64>)) = (path[path.len() - 1], path.into_iter().unzip());
    Ok(Record::new("search", title)
        .field("x", x)
        .field("value", y)
        .field(
            "trace",
            Table::new([
                ("step", Vector::counts(0..xs.len())),
                ("x", xs.clone().into()),
                ("value", ys.clone().into()),
            ])?,
        )
        .show(Block::fields([("x", brief(x)), ("value", brief(y))]))
        .notes((x == low || x == high).then(|| "this is an end of the range".to_owned()))
        .picture("path", move |runtime| {
            let grid = evenly(low, high, 301);
            let curve = Mark::line(grid.clone(), grid.iter().map(|&x| value(runtime, &f, x)).collect::<Result<_>>()?);
            let steps = Mark::Points { x: xs.clone().into(), y: ys.clone().into() };
            Ok(Chart::new(title, "x", "f(x)")
                .with(curve)
                .with(steps.labelled("steps"))
                .with(Mark::point(x, y).colored(Color::INK))
                .into())
        }))
}
