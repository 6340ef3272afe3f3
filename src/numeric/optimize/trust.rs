//! Newton's method in a trust region: each step is damped until it fits in a radius, which grows while the quadratic
//! approximation foretells the gain, and shrinks when it does not.

use nalgebra::{DMatrix, DVector};

use super::ascent::noise;
use super::face::{Ray, newton_step};
use super::{Run, Settings};
use crate::base::{Result, limits};
use crate::numeric::likelihood::{Evaluator, Space};

/// In units of each parameter's own scale.
const FIRST_RADIUS: f64 = 0.5;

pub fn trust_region(evaluator: &mut Evaluator, space: &Space, start: Vec<f64>, settings: &Settings) -> Result<Run> {
    let mut local = evaluator.local(space, &start, true)?;
    let (mut run, mut radius) = (Run::starting(start, local.value), FIRST_RADIUS);
    while run.is_open(settings) && local.is_finite() {
        limits::check()?;
        let point = run.last().parameters.clone();
        let scales = DVector::from_fn(space.len(), |i, _| space.scale(i, point[i]));
        let length = |step: &DVector<f64>| step.component_div(&scales).norm();
        let least = 1e-3 * local.gradient.component_mul(&scales).norm().max(noise(local.value)) / radius;
        let dampings =
            std::iter::successors(Some(least), |damping| Some(2.0 * damping).filter(|more| more.is_finite()));
        let fitting = [0.0].into_iter().chain(dampings).find_map(|damping| {
            let curvature = &local.information + DMatrix::from_diagonal(&scales.map(|scale| damping / scale / scale));
            let (step, has_top) = newton_step(space, &point, &local.gradient, &curvature);
            (has_top && length(&step) <= radius).then_some(step)
        });
        let Some(step) = fitting else { break };
        let ray = Ray::new(space, &point, step);
        let next = ray.at(1.0);
        let step = DVector::from_column_slice(&next) - DVector::from_column_slice(&point);
        let promise = step.dot(&local.gradient) - 0.5 * step.dot(&(&local.information * &step));
        let value = evaluator.value(&next)?;
        let gain = value - local.value;
        if promise <= noise(local.value) && (ray.reach > 1.0 || next == point) {
            if value.is_finite() {
                run.advance(next, value, settings);
            }
            run.converged = true;
            break;
        }
        if gain > 0.75 * promise {
            radius = radius.max(2.0 * length(&step));
        } else if gain.is_nan() || gain < 0.25 * promise {
            radius = length(&step) / 4.0;
        }
        if gain >= 0.0 {
            local = evaluator.local(space, &next, true)?;
            run.advance(next, value, settings);
            run.converged &= ray.reach > 1.0;
        }
    }
    Ok(run)
}
