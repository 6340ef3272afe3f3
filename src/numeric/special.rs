//! Special functions that keep their relative accuracy in the far tails and for very large parameters.
//!
//! Densities use the saddle-point form of Loader (2000), which has no cancellation between large logarithms. The
//! incomplete beta function uses the continued fraction of DiDonato and Morris (1992).

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, TAU};

pub const LN_SQRT_TAU: f64 = 0.918_938_533_204_672_8;
/// Below this log, a positive number is about to underflow, and series in it equal their first term.
const LN_TINY: f64 = -660.0;

pub fn ln_gamma(x: f64) -> f64 {
    libm::lgamma(x)
}

pub fn ln_factorial(n: f64) -> f64 {
    ln_gamma(n + 1.0)
}

/// `ln Γ(1 + a)`, accurate for tiny `a`.
fn ln_gamma_1p(a: f64) -> f64 {
    const ZETA_OVER_K: [f64; 4] =
        [0.822_467_033_424_113_2, 0.400_685_634_386_531_4, 0.270_580_808_427_784_5, 0.207_385_551_028_674];
    if a > 1e-3 {
        return ln_gamma(1.0 + a);
    }
    -a * (std::f64::consts::EULER_GAMMA - a * ZETA_OVER_K.iter().rev().fold(0.0, |rest, term| term - a * rest))
}

/// What Stirling's formula leaves out of `ln n!`.
fn stirling_error(n: f64) -> f64 {
    if n < 15.0 {
        return ln_gamma(n + 1.0) - (n + 0.5) * n.ln() + n - LN_SQRT_TAU;
    }
    const SERIES: [f64; 6] = [1. / 12., 1. / 360., 1. / 1260., 1. / 1680., 1. / 1188., 691. / 360_360.];
    SERIES.iter().rev().fold(0.0, |rest, term| term - rest / (n * n)) / n
}

/// `x ln(x / mean) + mean - x`.
fn deviance(x: f64, mean: f64) -> f64 {
    let v = (x - mean) / (x + mean);
    if v.is_nan() || v.abs() >= 0.2 {
        let ratio = x / mean;
        return x * if ratio.is_normal() { ratio.ln() } else { x.ln() - mean.ln() } + mean - x;
    }
    let series = (1..=12).rev().fold(0.0, |rest, k| (rest + 1.0 / f64::from(2 * k + 1)) * v * v);
    (x - mean) * v + 2.0 * x * v * series
}

pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (a, b) = if a < b { (a, b) } else { (b, a) };
    if b < 15.0 || a <= 0.0 {
        return ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b);
    }
    let errors = stirling_error(b) - stirling_error(a + b);
    ln_gamma(a) + errors + a - a * (a + b).ln() - (b - 0.5) * (a / b).ln_1p()
}

pub fn ln_choose(n: f64, k: f64) -> f64 {
    match k {
        _ if k < 0.0 || k > n => f64::NEG_INFINITY,
        _ if k == 0.0 || k == n => 0.0,
        _ => -(n + 1.0).ln() - ln_beta(n - k + 1.0, k + 1.0),
    }
}

/// Exact whenever the result is a whole number that a float can hold.
pub fn choose(n: f64, k: f64) -> f64 {
    if (n < 0.0 || n.fract() != 0.0) && k.fract() == 0.0 && (0.0..1e4).contains(&k) {
        return (0..k as u32).map(f64::from).map(|i| (n - i) / (i + 1.0)).product();
    }
    let rough = ln_choose(n, k).exp();
    if n.fract() != 0.0 || k.fract() != 0.0 || !(1.0..1e18).contains(&rough) {
        return rough;
    }
    (1..=k.min(n - k) as u128).fold(1, |product, i| product * (n as u128 + 1 - i) / i) as f64
}

/// `x ln y`, taken as 0 when `x` is 0.
pub fn x_ln_y(x: f64, y: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x * y.ln() }
}

/// `ln(1 - e^x)` for `x <= 0`.
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -LN_2 { (-x.exp_m1()).ln() } else { (-x.exp()).ln_1p() }
}

pub fn logistic(x: f64) -> f64 {
    if x > LN_TINY { 1.0 / (1.0 + (-x).exp()) } else { x.exp() }
}

pub fn ln_logistic(x: f64) -> f64 {
    if x > 0.0 { -(-x).exp().ln_1p() } else { x - x.exp().ln_1p() }
}

/// The log of `p`, where `q` is `1 - p` computed without cancellation.
fn ln_share(p: f64, q: f64) -> f64 {
    if q < 0.5 { (-q).ln_1p() } else { p.ln() }
}

/// The log of the Poisson probability of `x`, which need not be whole.
pub fn ln_poisson(x: f64, mean: f64) -> f64 {
    if x < 15.0 {
        return x_ln_y(x, mean) - mean - ln_gamma_1p(x);
    }
    -0.5 * (TAU * x).ln() - stirling_error(x) - deviance(x, mean)
}

/// The log of the binomial probability of `x` successes and `y` failures, which need not be whole.
pub fn ln_binomial(x: f64, y: f64, p: f64, q: f64) -> f64 {
    let n = x + y;
    match (x, y) {
        (0.0, 0.0) => 0.0,
        (0.0, _) => n * ln_share(q, p),
        (_, 0.0) => n * ln_share(p, q),
        _ => {
            let errors = stirling_error(n) - stirling_error(x) - stirling_error(y);
            errors - deviance(x, n * p) - deviance(y, n * q) - 0.5 * (TAU * x * (y / n)).ln()
        }
    }
}

/// Both tail areas at a point, held as the log of one that was computed directly.
#[derive(Clone, Copy, Debug)]
pub struct Tails {
    ln: f64,
    upper: bool,
}

impl Tails {
    /// To the left of every outcome.
    pub const BELOW: Self = Self { ln: f64::NEG_INFINITY, upper: false };
    /// At or to the right of every outcome.
    pub const ABOVE: Self = Self { ln: f64::NEG_INFINITY, upper: true };

    pub fn from_ln(ln: f64, upper: bool) -> Self {
        Self { ln: if ln > 0.0 { 0.0 } else { ln }, upper }
    }

    pub fn ln(self, upper: bool) -> f64 {
        if upper == self.upper { self.ln } else { ln_1m_exp(self.ln) }
    }

    pub fn area(self, upper: bool) -> f64 {
        if upper == self.upper { self.ln.exp() } else { 0.0 - self.ln.exp_m1() }
    }

    pub fn mirrored(self) -> Self {
        Self { upper: !self.upper, ..self }
    }

    /// The log of the smaller tail, and whether that is the upper one.
    pub fn smaller(self) -> (f64, bool) {
        let upper = self.upper == (self.ln <= -LN_2);
        (self.ln(upper), upper)
    }
}

pub fn normal_upper(z: f64) -> f64 {
    0.5 * libm::erfc(z * FRAC_1_SQRT_2)
}

pub fn normal_tails(z: f64) -> Tails {
    let far = z.abs();
    let ln = if far < 30.0 {
        normal_upper(far).ln()
    } else {
        let mills = (1..=8).rev().fold(1.0, |rest, k| 1.0 - f64::from(2 * k - 1) * rest / (far * far));
        -0.5 * far * far - LN_SQRT_TAU + (mills / far).ln()
    };
    Tails::from_ln(ln, z > 0.0)
}

/// `b0 + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `term(m)` gives `(a_m, b_m)`.
fn continued_fraction(b0: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { 1e-300 } else { x };
    let mut value = nonzero(b0);
    let (mut c, mut d) = (value, 0.0);
    for m in 1..100_000_000 {
        let (a, b) = term(f64::from(m));
        d = 1.0 / nonzero(b + a * d);
        c = nonzero(b + a / c);
        value *= c * d;
        if value.is_nan() || (c * d - 1.0).abs() <= 2.0 * f64::EPSILON {
            return value;
        }
    }
    f64::NAN
}

/// The sum of a series that starts at `first`, where `ratio(n)` gives term `n` over term `n - 1`.
pub fn series(first: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut term, mut sum, mut n) = (first, first, 1.0);
    while term.abs() > 1e-19 * sum.abs() {
        term *= ratio(n);
        sum += term;
        n += 1.0;
    }
    sum
}

/// The regularised incomplete gamma function.
pub fn gamma_tails(shape: f64, x: f64) -> Tails {
    if x <= 0.0 {
        Tails::BELOW
    } else if x == f64::INFINITY {
        Tails::ABOVE
    } else if x >= shape + 1.0 {
        let fraction = continued_fraction(x - shape + 1.0, |m| (m * (shape - m), x - shape + 1.0 + 2.0 * m));
        Tails::from_ln(ln_poisson(shape, x) + shape.ln() - fraction.ln(), true)
    } else if shape < 1.0 {
        // Every term here is of the order of the shape, so the small upper tail survives.
        let sum = series(-x / (shape + 1.0), |n| -x * (shape + n) / ((shape + n + 1.0) * (n + 1.0)));
        Tails::from_ln(shape * x.ln() - ln_gamma_1p(shape) + (shape * sum).ln_1p(), false)
    } else {
        Tails::from_ln(ln_poisson(shape, x) + series(1.0, |n| x / (shape + n)).ln(), false)
    }
}

/// The tails at `e^u`, and the log density of `u`.
pub fn gamma_at_ln(shape: f64, u: f64) -> (Tails, f64) {
    if u < LN_TINY {
        let ln = shape * u - ln_gamma_1p(shape);
        return (Tails::from_ln(ln, false), ln + shape.ln());
    }
    (gamma_tails(shape, u.exp()), ln_poisson(shape, u.exp()) + shape.ln())
}

/// `ln(x^a y^b / B(a, b))`, with `y = 1 - x`.
pub fn ln_beta_kernel(a: f64, b: f64, x: f64, y: f64) -> f64 {
    if a.min(b) < 15.0 {
        return a * ln_share(x, y) + b * ln_share(y, x) - ln_beta(a, b);
    }
    ln_binomial(a, b, x, y) + (a * b / (a + b)).ln()
}

/// The regularised incomplete beta function at `x`, with `y = 1 - x`.
pub fn beta_tails(a: f64, b: f64, x: f64, y: f64) -> Tails {
    let ln_lower = |a: f64, b: f64, x: f64, y: f64| {
        let lambda = a * y - b * x + 1.0;
        let fraction = continued_fraction(a * lambda / (a + 1.0), |m| {
            let (before, width) = (a + (m - 1.0), a + (2.0 * m - 1.0));
            let step = m * (b - m) * x / width;
            (before * (before + b) * step * x / width, m + step + (a + m) * (lambda + m * (1.0 + y)) / (width + 2.0))
        });
        ln_beta_kernel(a, b, x, y) - fraction.ln()
    };
    if x <= 0.0 {
        Tails::BELOW
    } else if y <= 0.0 {
        Tails::ABOVE
    } else if x * (b + 1.0) < y * (a + 1.0) {
        Tails::from_ln(ln_lower(a, b, x, y), false)
    } else {
        Tails::from_ln(ln_lower(b, a, y, x), true)
    }
}

/// The tails at the point whose logit is `u`, and the log density of `u`.
pub fn beta_at_logit(a: f64, b: f64, u: f64) -> (Tails, f64) {
    if -u.abs() < LN_TINY {
        let near = if u < 0.0 { a } else { b };
        let ln_density = -near * u.abs() - ln_beta(a, b);
        return (Tails::from_ln(ln_density - near.ln(), u > 0.0), ln_density);
    }
    let (x, y) = (logistic(u), logistic(-u));
    (beta_tails(a, b, x, y), ln_beta_kernel(a, b, x, y))
}

/// The first and second derivatives of [`ln_gamma`], by recurrence up to where the asymptotic series is exact.
pub fn digamma_trigamma(mut x: f64) -> [f64; 2] {
    use std::f64::consts::PI;
    const BERNOULLI: [f64; 6] = [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0];
    if x < 0.0 {
        let [digamma, trigamma] = digamma_trigamma(1.0 - x);
        return [digamma - PI / (PI * x).tan(), (PI / (PI * x).sin()).powi(2) - trigamma];
    }
    let [mut digamma, mut trigamma] = [0.0; 2];
    while x < 12.0 {
        (digamma, trigamma, x) = (digamma - x.recip(), trigamma + x.powi(-2), x + 1.0);
    }
    for (k, number) in (1..).zip(BERNOULLI) {
        let term = number * x.powi(-2 * k);
        (digamma, trigamma) = (digamma - term / f64::from(2 * k), trigamma + term / x);
    }
    [digamma + x.ln() - 0.5 / x, trigamma + x.recip() + 0.5 * x.powi(-2)]
}
