//! Densities, tail areas, quantiles and draws, with R's parameters.
//!
//! statrs supplies the inverse error function. Its densities, tails and quantiles lose their accuracy far out or
//! with large parameters, so those are built on [`special`](super::special), in logs throughout.

mod draw;
mod quantile;

use std::f64::consts::LN_2;

pub use super::special::Tails;
use super::special::{
    LN_SQRT_TAU, beta_at_logit, beta_tails, choose, gamma_tails, ln_beta, ln_beta_kernel, ln_binomial, ln_logistic,
    ln_poisson, logistic, normal_tails, normal_upper, series,
};
use crate::base::{Error, ErrorKind, Result};
use crate::data::number;

/// The largest shape, size or count. A tail area takes time in proportion to the square root of it.
pub const LARGEST_PARAMETER: f64 = 1e12;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Family {
    Normal,
    ChiSquare,
    StudentT,
    F,
    Binomial,
    Poisson,
    Beta,
    Gamma,
    Exponential,
    Logistic,
    Uniform,
    Hypergeometric,
}

/// A distribution whose parameters are valid. Build one with [`Family::with`].
#[derive(Clone, Copy, Debug)]
pub enum Distribution {
    Normal { mean: f64, sd: f64 },
    StudentT { df: f64 },
    F { df1: f64, df2: f64 },
    Binomial { size: f64, p: f64 },
    Poisson { mean: f64 },
    Beta { a: f64, b: f64 },
    Gamma { shape: f64, rate: f64 },
    Logistic { location: f64, scale: f64 },
    Uniform { min: f64, max: f64 },
    Hypergeometric { marked: f64, unmarked: f64, drawn: f64 },
}

#[cold]
fn outside(name: &str, x: f64, what: &str) -> Error {
    error!("`{name}` must be {what}, but is {}", number::exact(x)).with_kind(ErrorKind::Domain)
}

#[inline]
fn require(name: &str, x: f64, holds: bool, what: &str) -> Result<f64> {
    if holds { Ok(x) } else { Err(outside(name, x, what)) }
}

fn finite(name: &str, x: f64) -> Result<f64> {
    require(name, x, x.is_finite(), "finite")
}

fn positive(name: &str, x: f64) -> Result<f64> {
    require(name, x, x > 0.0 && x.is_finite(), "positive and finite")
}

fn shape(name: &str, x: f64) -> Result<f64> {
    require(name, x, x > 0.0 && x <= LARGEST_PARAMETER, "positive and at most 1e12")
}

fn count(name: &str, x: f64) -> Result<f64> {
    let whole = nearly_whole(x).filter(|n| (0.0..=LARGEST_PARAMETER).contains(n));
    require(name, whole.unwrap_or(x), whole.is_some(), "a whole number from 0 to 1e12")
}

/// Forgives the rounding in a count that was computed, such as `0.1 * 30`.
#[inline]
fn nearly_whole(x: f64) -> Option<f64> {
    let nearest = (x + 0.5f64.copysign(x)) as i64 as f64;
    ((x - nearest).abs() <= 1e-9).then_some(nearest)
}

/// Which of the d, p and q functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Density { log: bool },
    Tail { upper: bool, log: bool },
    Quantile { upper: bool, log: bool },
}

impl Aspect {
    #[inline(always)]
    pub fn of(self, law: &Distribution, x: f64) -> Result<f64> {
        Ok(match self {
            _ if x.is_nan() => x,
            Self::Density { log: false } => law.density(x),
            Self::Density { log: true } => law.ln_density(x),
            Self::Tail { upper, log: false } => law.tail(x, upper),
            Self::Tail { upper, log: true } => law.tails(x).ln(upper),
            Self::Quantile { upper, log: false } => {
                law.quantile(require("p", x, (0.0..=1.0).contains(&x), "from 0 to 1")?, upper)
            }
            Self::Quantile { upper, log: true } => law.quantile_of_ln(require("p", x, x <= 0.0, "0 or less")?, upper),
        })
    }

    /// At a point followed by the parameters. If any of them is missing, so is the result.
    #[inline(always)]
    pub fn at(self, family: Family, arguments: &[f64]) -> Result<f64> {
        match arguments.iter().find(|x| x.is_nan()) {
            Some(&missing) => Ok(missing),
            None => self.of(&family.with(&arguments[1..])?, arguments[0]),
        }
    }
}

impl Family {
    #[inline(always)]
    pub fn parameters(self) -> usize {
        match self {
            Self::ChiSquare | Self::StudentT | Self::Poisson | Self::Exponential => 1,
            Self::Hypergeometric => 3,
            _ => 2,
        }
    }

    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Binomial | Self::Poisson | Self::Hypergeometric)
    }

    /// The member of this family with these parameters, in R's order.
    #[inline(always)]
    pub fn with(self, parameters: &[f64]) -> Result<Distribution> {
        Ok(match (self, parameters) {
            (Self::Normal, &[mean, sd]) => {
                Distribution::Normal { mean: finite("mean", mean)?, sd: positive("sd", sd)? }
            }
            (Self::ChiSquare, &[df]) => Distribution::chi_square(shape("df", df)?),
            (Self::StudentT, &[f64::INFINITY]) => Distribution::STANDARD_NORMAL,
            (Self::StudentT, &[df]) => Distribution::StudentT { df: shape("df", df)? },
            (Self::F, &[df1, f64::INFINITY]) => {
                Distribution::Gamma { shape: shape("df1", df1)? / 2.0, rate: df1 / 2.0 }
            }
            (Self::F, &[df1, df2]) => Distribution::F { df1: shape("df1", df1)?, df2: shape("df2", df2)? },
            (Self::Binomial, &[size, p]) => Distribution::Binomial {
                size: count("size", size)?,
                p: require("prob", p, (0.0..=1.0).contains(&p), "from 0 to 1")?,
            },
            (Self::Poisson, &[mean]) => Distribution::Poisson {
                mean: require("lambda", mean, (0.0..=LARGEST_PARAMETER).contains(&mean), "from 0 to 1e12")?,
            },
            (Self::Beta, &[a, b]) => Distribution::Beta { a: shape("shape1", a)?, b: shape("shape2", b)? },
            (Self::Gamma, &[a, rate]) => {
                Distribution::Gamma { shape: shape("shape", a)?, rate: positive("rate", rate)? }
            }
            (Self::Exponential, &[rate]) => Distribution::Gamma { shape: 1.0, rate: positive("rate", rate)? },
            (Self::Logistic, &[location, scale]) => {
                Distribution::Logistic { location: finite("location", location)?, scale: positive("scale", scale)? }
            }
            (Self::Uniform, &[min, max]) => Distribution::Uniform {
                min: finite("min", min)?,
                max: require("max", max, max > min && (max - min).is_finite(), "finite and above `min`")?,
            },
            (Self::Hypergeometric, &[m, n, k]) => {
                let (marked, unmarked, drawn) = (count("m", m)?, count("n", n)?, count("k", k)?);
                require("k", k, drawn <= marked + unmarked, "at most `m + n`")?;
                Distribution::Hypergeometric { marked, unmarked, drawn }
            }
            _ => bail!("the {self:?} distribution does not take {} parameters", parameters.len()),
        })
    }
}

impl Distribution {
    pub const STANDARD_NORMAL: Self = Self::Normal { mean: 0.0, sd: 1.0 };

    pub fn chi_square(df: f64) -> Self {
        Self::Gamma { shape: df / 2.0, rate: 0.5 }
    }

    pub fn is_discrete(&self) -> bool {
        matches!(self, Self::Binomial { .. } | Self::Poisson { .. } | Self::Hypergeometric { .. })
    }

    /// The smallest and the largest outcome.
    pub fn support(&self) -> (f64, f64) {
        match *self {
            Self::Normal { .. } | Self::StudentT { .. } | Self::Logistic { .. } => (f64::NEG_INFINITY, f64::INFINITY),
            Self::Poisson { mean: 0.0 } | Self::Binomial { p: 0.0, .. } => (0.0, 0.0),
            Self::Binomial { size, p: 1.0 } => (size, size),
            Self::Binomial { size, .. } => (0.0, size),
            Self::F { .. } | Self::Gamma { .. } | Self::Poisson { .. } => (0.0, f64::INFINITY),
            Self::Beta { .. } => (0.0, 1.0),
            Self::Uniform { min, max } => (min, max),
            Self::Hypergeometric { marked, unmarked, drawn } => ((drawn - unmarked).max(0.0), drawn.min(marked)),
        }
    }

    #[inline(always)]
    pub fn density(&self, x: f64) -> f64 {
        match *self {
            Self::Normal { mean, sd } => (-0.5 * ((x - mean) / sd).powi(2) - LN_SQRT_TAU).exp() / sd,
            Self::Uniform { min, max } if (min..=max).contains(&x) => 1.0 / (max - min),
            // The textbook product is exact for a fair coin, and quick for genotypes.
            Self::Binomial { size, p }
                if size <= 20.0 && p > 1e-10 && (0.0..=size).contains(&x) && x.fract() == 0.0 =>
            {
                choose(size, x) * p.powi(x as i32) * (1.0 - p).powi((size - x) as i32)
            }
            _ => self.ln_density(x).exp(),
        }
    }

    pub fn ln_density(&self, x: f64) -> f64 {
        if x.is_nan() {
            return x;
        }
        let (low, high) = self.support();
        let x = if self.is_discrete() { nearly_whole(x).unwrap_or(f64::INFINITY) } else { x };
        if x < low || x > high || x.is_infinite() {
            return f64::NEG_INFINITY;
        }
        // At an end of the range a density goes as a power of the distance from it.
        let edge = |shape: f64, ln: f64| if shape == 1.0 { ln } else { (1.0 - shape) * f64::INFINITY };
        match *self {
            Self::Normal { mean, sd } => -0.5 * ((x - mean) / sd).powi(2) - LN_SQRT_TAU - sd.ln(),
            Self::StudentT { df } => {
                let z = x.abs() / df.sqrt();
                let ln_spread = if z < 1e100 { (z * z).ln_1p() } else { 2.0 * z.ln() };
                -0.5 * (df + 1.0) * ln_spread - 0.5 * df.ln() - ln_beta(0.5 * df, 0.5)
            }
            Self::F { df1, .. } if x == 0.0 => edge(df1 / 2.0, 0.0),
            Self::F { df1, df2 } => beta_at_logit(df1 / 2.0, df2 / 2.0, ln_odds(x, df1 / df2)).1 - x.ln(),
            Self::Binomial { size, p } => ln_binomial(x, size - x, p, 1.0 - p),
            Self::Poisson { mean } => ln_poisson(x, mean),
            Self::Beta { a, b } if x == 0.0 => edge(a, b.ln()),
            Self::Beta { a, b } if x == 1.0 => edge(b, a.ln()),
            Self::Beta { a, b } => ln_beta_kernel(a, b, x, 1.0 - x) - x.ln() - (-x).ln_1p(),
            Self::Gamma { shape, rate } if x == 0.0 => edge(shape, rate.ln()),
            Self::Gamma { shape, rate } if shape < 1.0 => ln_poisson(shape, x * rate) + shape.ln() - x.ln(),
            Self::Gamma { shape, rate } => ln_poisson(shape - 1.0, x * rate) + rate.ln(),
            Self::Logistic { location, scale } => {
                let z = (x - location) / scale;
                ln_logistic(z) + ln_logistic(-z) - scale.ln()
            }
            Self::Uniform { min, max } => -(max - min).ln(),
            Self::Hypergeometric { .. } if low == high => 0.0,
            Self::Hypergeometric { marked, unmarked, drawn } => {
                let total = marked + unmarked;
                let term = |x: f64, n: f64| ln_binomial(x, n - x, drawn / total, (total - drawn) / total);
                term(x, marked) + term(drawn - x, unmarked) - term(drawn, total)
            }
        }
    }

    /// `P(X <= x)`, or `P(X > x)` when `upper`.
    #[inline]
    pub fn tail(&self, x: f64, upper: bool) -> f64 {
        let towards = |z: f64| if upper { z } else { -z };
        match *self {
            _ if x.is_nan() => x,
            Self::Normal { mean, sd } => normal_upper(towards((x - mean) / sd)),
            Self::Logistic { location, scale } => logistic(-towards((x - location) / scale)),
            Self::Uniform { min, max } => (if upper { max - x } else { x - min } / (max - min)).clamp(0.0, 1.0),
            _ => self.tails(x).area(upper),
        }
    }

    pub fn tails(&self, x: f64) -> Tails {
        let (low, high) = self.support();
        let x = if self.is_discrete() { (x + 1e-9).floor() } else { x };
        if x.is_nan() {
            return Tails::from_ln(x, false);
        } else if x >= high {
            return Tails::ABOVE;
        } else if x < low || x == f64::NEG_INFINITY {
            return Tails::BELOW;
        }
        match *self {
            Self::Normal { mean, sd } => normal_tails((x - mean) / sd),
            Self::StudentT { df } => {
                let both = beta_at_logit(0.5, df / 2.0, 2.0 * ln_odds(x.abs(), df.sqrt().recip())).0;
                Tails::from_ln(both.ln(true) - LN_2, x > 0.0)
            }
            Self::F { df1, df2 } => beta_at_logit(df1 / 2.0, df2 / 2.0, ln_odds(x, df1 / df2)).0,
            Self::Binomial { size, p } => beta_tails(x + 1.0, size - x, p, 1.0 - p).mirrored(),
            Self::Poisson { mean } => gamma_tails(x + 1.0, mean).mirrored(),
            Self::Beta { a, b } => beta_tails(a, b, x, 1.0 - x),
            // One degree of freedom is the commonest case by far, and the error function is quicker.
            Self::Gamma { shape: 0.5, rate } if x * rate > 0.1 => {
                Tails::from_ln(normal_tails((2.0 * x * rate).sqrt()).ln(true) + LN_2, true)
            }
            Self::Gamma { shape, rate } => gamma_tails(shape, x * rate),
            Self::Logistic { location, scale } => {
                Tails::from_ln(ln_logistic(-(x - location).abs() / scale), x > location)
            }
            Self::Uniform { min, max } => {
                Tails::from_ln(((x - min).min(max - x) / (max - min)).ln(), max - x < x - min)
            }
            Self::Hypergeometric { marked, unmarked, drawn } if (x + 0.5) * (marked + unmarked) > drawn * marked => {
                Self::Hypergeometric { marked: unmarked, unmarked: marked, drawn }
                    .hypergeometric_lower(drawn - x - 1.0)
                    .mirrored()
            }
            Self::Hypergeometric { .. } => self.hypergeometric_lower(x),
        }
    }

    /// Sums downwards from an `x` below the mean, where the terms fall.
    fn hypergeometric_lower(&self, x: f64) -> Tails {
        let Self::Hypergeometric { marked, unmarked, drawn } = *self else { unreachable!() };
        let ratio = |k: f64| k * (unmarked - drawn + k) / ((marked - k + 1.0) * (drawn - k + 1.0));
        Tails::from_ln(self.ln_density(x) + series(1.0, |n| ratio(x + 1.0 - n)).ln(), false)
    }
}

/// `ln(x * factor)`, even if the product would overflow.
fn ln_odds(x: f64, factor: f64) -> f64 {
    if (x * factor).is_normal() { (x * factor).ln() } else { x.ln() + factor.ln() }
}
