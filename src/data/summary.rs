//! Summaries of numbers. A missing value in the data makes the summary missing.

use super::{NA, Vector};

/// Pairwise summation in eight lanes: the error grows with the log of the length, and the order is fixed.
pub fn sum_by(values: &[f64], f: impl Fn(f64) -> f64 + Copy) -> f64 {
    if values.len() > 256 {
        let (left, right) = values.split_at(values.len() / 2);
        return sum_by(left, f) + sum_by(right, f);
    }
    let mut lanes = [0.0; 8];
    let (chunks, rest) = values.as_chunks::<8>();
    for chunk in chunks {
        lanes.iter_mut().zip(chunk).for_each(|(lane, &x)| *lane += f(x));
    }
    rest.iter().fold(lanes.iter().sum(), |total, &x| total + f(x))
}

pub fn sum(values: &[f64]) -> f64 {
    sum_by(values, |x| x)
}

pub fn mean(values: &[f64]) -> f64 {
    let n = values.len() as f64;
    let rough = sum(values) / n;
    // A second pass makes the mean of equal values exactly that value, so that their variance is exactly zero.
    if rough.is_finite() && values.iter().all(|&x| x == values[0]) { values[0] } else { rough }
}

/// With divisor n - 1.
pub fn covariance(x: &[f64], y: &[f64]) -> f64 {
    if x.len() < 2 {
        return NA;
    }
    let (mean_x, mean_y) = (mean(x), mean(y));
    let products: Vec<f64> = x.iter().zip(y).map(|(x, y)| (x - mean_x) * (y - mean_y)).collect();
    sum(&products) / (x.len() - 1) as f64
}

pub fn variance(values: &[f64]) -> f64 {
    covariance(values, values)
}

pub fn correlation(x: &[f64], y: &[f64]) -> f64 {
    (covariance(x, y) / (variance(x).sqrt() * variance(y).sqrt())).clamp(-1.0, 1.0)
}

/// The larger of the two, or whichever is missing.
pub fn larger(a: f64, b: f64) -> f64 {
    if a.is_nan() || a >= b { a } else { b }
}

pub fn smaller(a: f64, b: f64) -> f64 {
    if a.is_nan() || a <= b { a } else { b }
}

/// Interpolates between order statistics: type 7 of Hyndman and Fan, the default of R and NumPy.
pub fn quantiles(values: &[f64], probabilities: &[f64]) -> Vec<f64> {
    if values.is_empty() || values.iter().any(|x| x.is_nan()) {
        return vec![NA; probabilities.len()];
    }
    let mut values = values.to_vec();
    let presorted = probabilities.len() > 8;
    if presorted {
        values.sort_unstable_by(f64::total_cmp);
    }
    let last = values.len() - 1;
    let mut ranked = |k: usize| if presorted { values[k] } else { *values.select_nth_unstable_by(k, f64::total_cmp).1 };
    let quantile = |&p: &f64| {
        let position = p * last as f64;
        let (weight, low) = (position.fract(), ranked(position as usize));
        let high = if weight > 0.0 { ranked(position as usize + 1) } else { low };
        if high == low { low } else { (1.0 - weight) * low + weight * high }
    };
    probabilities.iter().map(quantile).collect()
}

/// Ranks from 1, with ties sharing their average. Missing values stay missing.
pub fn ranks(values: &Vector) -> Vec<f64> {
    let mut ranks = vec![NA; values.len()];
    let mut before = 0;
    for ties in values.order(false).chunk_by(|&a, &b| values.key(a) == values.key(b)) {
        if !values.is_missing(ties[0]) {
            ties.iter().for_each(|&index| ranks[index] = before as f64 + (ties.len() + 1) as f64 / 2.0);
        }
        before += ties.len();
    }
    ranks
}

/// `ln(sum(exp(values)))`, without overflow or underflow.
pub fn ln_sum_exp(values: &[f64]) -> f64 {
    let largest = values.iter().copied().fold(f64::NEG_INFINITY, larger);
    if largest.is_finite() { largest + sum_by(values, |x| (x - largest).exp()).ln() } else { largest }
}
