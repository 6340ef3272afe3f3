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
