//! Roots and maxima of functions of one variable (Brent 1973).

use crate::base::{Result, limits};
use crate::data::number::brief;

pub type Objective<'a> = dyn FnMut(f64) -> Result<f64> + 'a;

/// A zero of `f` between `low` and `high`, where its signs differ. `f` may be infinite at either end.
pub fn root(f: &mut Objective, low: f64, high: f64, tolerance: f64) -> Result<f64> {
    let mut value = |x: f64| match f(x)? {
        y if y.is_nan() => Err(error!("the function is undefined at {}", brief(x))),
        y => Ok(y),
    };
    // `best` is the closest so far, `other` has the opposite sign, and `last` is the `best` before.
    let (mut last, mut best) = ((low, value(low)?), (high, value(high)?));
    if last.1 != 0.0 && best.1 != 0.0 && (last.1 > 0.0) == (best.1 > 0.0) {
        bail!(
            "the function has the same sign at both ends: {} at {}, and {} at {}",
            brief(last.1), brief(low), brief(best.1), brief(high);
            "choose ends on either side of the root"
        );
    }
    let mut other = last;
    let mut steps = [high - low; 2];
    loop {
        limits::check()?;
        if other.1.abs() < best.1.abs() {
            (last, best, other) = (best, other, best);
        }
        let least = 2.0 * f64::EPSILON * best.0.abs() + 0.5 * tolerance.max(1e-300);
        let half = 0.5 * (other.0 - best.0);
        if half.abs() <= least || best.1 == 0.0 {
            return Ok(best.0);
        }
        let secant = -best.1 * (best.0 - last.0) / (best.1 - last.1);
        let guess = if last.0 == other.0 {
            secant
        } else {
            let wide = -best.1 * (best.0 - other.0) / (best.1 - other.1);
            (secant * other.1 - wide * last.1) / (other.1 - last.1)
        };
        let trusted = (0.0..1.5).contains(&(guess / half)) && guess != 0.0 && guess.abs() < 0.5 * steps[0].abs();
        steps = if trusted && steps[0].abs() > least { [steps[1], guess] } else { [half, half] };
        last = best;
        let x = best.0 + if steps[1].abs() > least { steps[1] } else { least.copysign(half) };
        best = (x, value(x)?);
        if (best.1 > 0.0) == (other.1 > 0.0) {
            other = last;
            steps = [best.0 - last.0; 2];
        }
    }
}

/// The best point so far after each step, with its value. An even scan finds the highest of the hills, and golden
/// sections and parabolas then close in on its top. An end is returned exactly if it is the best.
pub fn maximum(f: &mut Objective, low: f64, high: f64, tolerance: f64) -> Result<Vec<(f64, f64)>> {
    const CELLS: usize = 64;
    const GOLDEN: f64 = 0.381_966_011_250_105;
    let mut at =
        |x: f64| limits::check().and_then(|()| f(x)).map(|y| (x, if y.is_nan() { f64::NEG_INFINITY } else { y }));
    let scan = (0..=CELLS)
        .map(|i| at(if i == CELLS { high } else { low + (high - low) * (i as f64 / CELLS as f64) }))
        .collect::<Result<Vec<_>>>()?;
    let top = (0..=CELLS).rev().max_by(|&a, &b| scan[a].1.total_cmp(&scan[b].1)).unwrap_or(0);
    let [mut left, mut best, mut right] = [top.saturating_sub(1), top, (top + 1).min(CELLS)].map(|i| scan[i]);
    if best.1 == f64::NEG_INFINITY {
        bail!("the function is undefined from {} to {}", brief(low), brief(high));
    }
    let (mut path, mut widths) = (vec![best], [f64::INFINITY; 2]);
    loop {
        let (least, width) = (tolerance.max(1.5e-8 * best.0.abs()).max(1e-12 * (high - low)), right.0 - left.0);
        let [a, b] = [left.0 - best.0, right.0 - best.0];
        let wider = if b > -a { b } else { a };
        if wider.abs() <= 2.0 * least {
            return Ok(path);
        }
        let [drop_left, drop_right] = [best.1 - left.1, best.1 - right.1];
        let vertex = 0.5 * (b * b * drop_left - a * a * drop_right) / (b * drop_left - a * drop_right);
        let step =
            if a + least < vertex && vertex < b - least && width < 0.5 * widths[0] { vertex } else { GOLDEN * wider };
        let trial = at(best.0 + if step.abs() < least { least.copysign(wider) } else { step })?;
        match (trial.1 > best.1, trial.0 > best.0) {
            (true, true) => (left, best) = (best, trial),
            (true, false) => (right, best) = (best, trial),
            (false, true) => right = trial,
            (false, false) => left = trial,
        }
        widths = [widths[1], width];
        path.push(best);
    }
}
