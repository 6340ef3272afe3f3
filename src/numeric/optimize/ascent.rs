//! Newton-Raphson, Fisher scoring, BFGS and gradient ascent: one iteration, with four ideas of the curvature.

use nalgebra::{DMatrix, DVector};

use super::face::{Ray, newton_step};
use super::{Run, Settings};
use crate::base::{Result, limits};
use crate::numeric::likelihood::{Evaluator, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Curvature {
    Observed,
    /// Fisher's information or, if the model does not give it, the scores' outer products.
    Expected,
    /// Learned from the changes in the gradient.
    Secant,
    Unit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepRule {
    Fixed(f64),
    /// The rate over the square root of the iteration.
    Decaying(f64),
    /// Halves the rate until the step gains enough.
    Backtracking(f64),
    /// Backtracks, but also goes further while that gains, and is wary of landing on a boundary.
    Adaptive,
}

/// The smallest change in a log-likelihood of this size that is not rounding.
pub(super) fn noise(value: f64) -> f64 {
    16.0 * f64::EPSILON * value.abs().max(1.0)
}

pub fn ascend(
    evaluator: &mut Evaluator,
    space: &Space,
    start: Vec<f64>,
    kind: Curvature,
    rule: StepRule,
    settings: &Settings,
) -> Result<Run> {
    let mut local = evaluator.local(space, &start, kind == Curvature::Observed)?;
    let mut run = Run::starting(start, local.value);
    let mut curvature = DMatrix::identity(space.len(), space.len());
    let mut last_length = None;
    while run.is_open(settings) && local.is_finite() {
        limits::check()?;
        let point = run.last().parameters.clone();
        match kind {
            Curvature::Observed => curvature.clone_from(&local.information),
            Curvature::Expected => curvature = expected(evaluator, space, &point)?,
            Curvature::Secant | Curvature::Unit => {}
        }
        let (mut direction, has_top) = newton_step(space, &point, &local.gradient, &curvature);
        let is_blind = kind == Curvature::Secant && run.iterations() == 0;
        if !has_top || is_blind {
            let boldest = (0..space.len()).map(|i| direction[i].abs() / space.scale(i, point[i])).fold(0.0, f64::max);
            direction /= (boldest * if is_blind { 10.0 } else { 1.0 }).max(1.0);
        }
        let (slope, ray) = (direction.dot(&local.gradient), Ray::new(space, &point, direction));
        let length = match rule {
            _ if slope <= 0.0 || slope.is_nan() => None,
            StepRule::Fixed(rate) => Some(rate),
            StepRule::Decaying(rate) => Some(rate / (run.steps.len() as f64).sqrt()),
            StepRule::Backtracking(rate) if kind == Curvature::Unit => {
                search(evaluator, &ray, local.value, slope, last_length.map_or(rate, |last| 2.0 * last), false)?
            }
            StepRule::Backtracking(rate) => search(evaluator, &ray, local.value, slope, rate, false)?,
            StepRule::Adaptive => search(evaluator, &ray, local.value, slope, 1.0, true)?,
        };
        let Some(length) = length else {
            run.converged = true;
            break;
        };
        let (next, is_stopped_short) = (ray.at(length), length >= ray.reach);
        let is_last =
            !is_stopped_short && slope * if kind == Curvature::Unit { length } else { 1.0 } < noise(local.value);
        if is_last {
            let value = evaluator.value(&next)?;
            run.advance(next, value, settings);
            run.converged = true;
            break;
        }
        let after = evaluator.local(space, &next, kind == Curvature::Observed)?;
        if kind == Curvature::Secant {
            update_secant(
                &mut curvature,
                &(DVector::from_column_slice(&next) - DVector::from_vec(point.clone())),
                &local.gradient - &after.gradient,
                is_blind,
            );
        }
        run.advance(next, after.value, settings);
        run.converged &= !is_stopped_short;
        (local, last_length) = (after, if is_stopped_short { last_length } else { Some(length) });
    }
    Ok(run)
}

fn expected(evaluator: &mut Evaluator, space: &Space, point: &[f64]) -> Result<DMatrix<f64>> {
    evaluator.separate_terms("scoring")?;
    evaluator
        .expected_information(space, point)?
        .map_or_else(|| evaluator.score_products(space, point, &evaluator.all_weights()), Ok)
}

/// Armijo's rule. `None` if no step gains anything.
fn search(
    evaluator: &mut Evaluator,
    ray: &Ray,
    here: f64,
    slope: f64,
    first: f64,
    adapts: bool,
) -> Result<Option<f64>> {
    let mut length = first.min(ray.reach);
    let mut gain_at = |length: f64| evaluator.value(&ray.at(length)).map(|value| value - here);
    let mut gain = gain_at(length)?;
    while gain < 1e-4 * length * slope - noise(here) || (gain == f64::INFINITY && length >= ray.reach) {
        length /= 2.0;
        if length * slope < noise(here) / 1e3 {
            return Ok(None);
        }
        gain = gain_at(length)?;
    }
    // A quadratic gains half of what the slope promises, so more than that means that the top is further on.
    let factor = if length >= ray.reach {
        0.5
    } else if length == first && gain > 0.6 * slope {
        2.0
    } else {
        return Ok(Some(length));
    };
    for _ in 0..if adapts { 30 } else { 0 } {
        let other = gain_at(factor * length)?;
        if other <= gain + noise(here) || factor * length >= ray.reach {
            break;
        }
        (length, gain) = (factor * length, other);
    }
    Ok(Some(length))
}

/// BFGS, with Powell's damping to keep the matrix positive. `fall` is the drop in the gradient over `step`.
fn update_secant(curvature: &mut DMatrix<f64>, step: &DVector<f64>, mut fall: DVector<f64>, is_first: bool) {
    if is_first && step.dot(&fall) > 0.0 {
        *curvature *= step.dot(&fall) / step.norm_squared();
    }
    let predicted = &*curvature * step;
    let (expected, seen) = (step.dot(&predicted), step.dot(&fall));
    if expected > 0.0 && seen.is_finite() {
        if seen < 0.2 * expected {
            let share = 0.8 * expected / (expected - seen);
            fall = share * fall + (1.0 - share) * &predicted;
        }
        *curvature += &fall * fall.transpose() / step.dot(&fall) - &predicted * predicted.transpose() / expected;
    }
}
