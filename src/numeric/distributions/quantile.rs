//! Quantiles, found from the log of the smaller tail so that neither end passes through `1 - p`.

use std::f64::consts::{LN_2, SQRT_2};

use statrs::function::erf::erfc_inv;

use super::{Distribution, Tails};
use crate::numeric::special::{LN_SQRT_TAU, beta_at_logit, gamma_at_ln, logistic, normal_tails};

impl Distribution {
    /// The point with area `p` below it, or above it when `upper`.
    pub fn quantile(&self, p: f64, upper: bool) -> f64 {
        match *self {
            _ if p.is_nan() => p,
            Self::Uniform { min, max } if upper => max - p * (max - min),
            Self::Uniform { min, max } => min + p * (max - min),
            Self::Normal { mean, sd } if p > 1e-300 => {
                mean + sd * SQRT_2 * erfc_inv(2.0 * p) * if upper { 1.0 } else { -1.0 }
            }
            _ if p > 0.5 => self.inverse(Tails::from_ln((1.0 - p).ln(), !upper), 2.0 * f64::EPSILON / (1.0 - p)),
            _ => self.inverse(Tails::from_ln(p.ln(), upper), 0.0),
        }
    }

    pub fn quantile_of_ln(&self, ln_p: f64, upper: bool) -> f64 {
        if ln_p.is_nan() { ln_p } else { self.inverse(Tails::from_ln(ln_p, upper), 0.0) }
    }

    /// `doubt` is the relative error that the smaller tail carries from having been written as its complement.
    fn inverse(&self, target: Tails, doubt: f64) -> f64 {
        let (ln_p, upper) = target.smaller();
        let (low, high) = self.support();
        if ln_p == f64::NEG_INFINITY {
            return if upper { high } else { low };
        }
        let sign = if upper { 1.0 } else { -1.0 };
        let logit = |a: f64, b: f64, target| solve(target, (a / b).ln(), |u| beta_at_logit(a, b, u));
        match *self {
            Self::Normal { mean, sd } => mean + sd * sign * normal_distance(ln_p),
            Self::StudentT { .. } if ln_p >= -LN_2 => 0.0,
            Self::StudentT { df } => {
                sign * df.sqrt() * (0.5 * logit(0.5, df / 2.0, Tails::from_ln(ln_p + LN_2, true))).exp()
            }
            Self::F { df1, df2 } => (logit(df1 / 2.0, df2 / 2.0, target) + (df2 / df1).ln()).exp(),
            Self::Beta { a, b } => logistic(logit(a, b, target)),
            Self::Gamma { shape, rate } => {
                let start = if upper { (shape - ln_p).ln() } else { shape.ln() };
                solve(target, start, |u| gamma_at_ln(shape, u)).exp() / rate
            }
            Self::Logistic { location, scale } => location + scale * (target.ln(false) - target.ln(true)),
            Self::Uniform { min, max } => (if upper { max } else { min }) - sign * ln_p.exp() * (max - min),
            Self::Binomial { .. } | Self::Poisson { .. } | Self::Hypergeometric { .. } => {
                // The slack lets a tail area that was computed here find its way back to its own outcome.
                let slack = 64.0 * f64::EPSILON * (1.0 - ln_p) + doubt.min(0.1);
                first_whole(low, high, |x| sign * (self.tails(x).ln(upper) - ln_p) <= slack)
            }
        }
    }
}

/// The `z >= 0` whose upper tail has the log `ln_p`.
fn normal_distance(ln_p: f64) -> f64 {
    if ln_p > -600.0 {
        return SQRT_2 * erfc_inv(2.0 * ln_p.exp());
    }
    let rough = SQRT_2 * (-ln_p).sqrt();
    let start = rough - (rough.ln() + LN_SQRT_TAU) / rough;
    if rough > 1e8 { start } else { (0..4).fold(start, |z, _| z + (normal_tails(z).ln(true) - ln_p) / (z + 1.0 / z)) }
}

/// Newton's method on the log of the smaller tail, kept inside a bracket. `at` gives the tails and the log density
/// of a variable whose density is log-concave, so that the steps close in from one side.
fn solve(target: Tails, start: f64, at: impl Fn(f64) -> (Tails, f64)) -> f64 {
    // Past this the answer underflows or overflows whichever way the caller transforms it.
    const REACH: f64 = 1600.0;
    let (ln_p, upper) = target.smaller();
    let (mut low, mut high, mut u) = (-REACH, REACH, start);
    let mut previous = f64::INFINITY;
    for _ in 0..300 {
        let (tails, ln_density) = at(u);
        let ln_tail = tails.ln(upper);
        let excess = if upper { ln_p - ln_tail } else { ln_tail - ln_p };
        if excess > 0.0 {
            high = u
        } else {
            low = u
        }
        let step = excess * (ln_tail - ln_density).exp();
        if step.abs() <= 4.0 * f64::EPSILON * u.abs().max(1.0) {
            return u - step;
        }
        let newton = u - step > low && u - step < high && step.abs() < 0.9 * previous;
        let next = if newton { u - step } else { 0.5 * (low + high) };
        if next <= low || next >= high || (!newton && step.abs() < 1e-13) {
            break;
        }
        (previous, u) = ((next - u).abs(), next);
    }
    u
}

/// The first whole number from `low` to `high` at which `reached` holds.
fn first_whole(mut low: f64, mut high: f64, reached: impl Fn(f64) -> bool) -> f64 {
    if high.is_infinite() {
        high = 1.0;
        while high.is_finite() && !reached(high) {
            high *= 2.0;
        }
    }
    while low < high {
        let middle = (0.5 * (low + high)).floor();
        if middle >= high || middle + 1.0 == middle {
            break;
        }
        if reached(middle) { high = middle } else { low = middle + 1.0 }
    }
    high
}
