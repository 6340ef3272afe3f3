//! Profile intervals of a generalised linear model, by Newton's method on the equations of each end (Venzon and
//! Moolgavkar 1988). The log-likelihood is concave, so a solution of them is the end.

use nalgebra::DVector;

use super::{Problem, orthonormalise, weighted_square};
use crate::base::{Result, limits};

const MOST_ITERATIONS: usize = 30;

impl Problem {
    /// For each of these coefficients, where the log-likelihood is `cutoff`^2 / 2 below that of the `estimate`. `None`
    /// where the steps do not settle.
    pub fn profile_intervals(&self, estimate: &[f64], chosen: &[usize], cutoff: f64) -> Result<Vec<Option<[f64; 2]>>> {
        let factors = orthonormalise(&self.design).ok();
        let factors = factors.and_then(|(basis, triangle)| Some((triangle.clone().try_inverse()?, basis, triangle)));
        let Some((unwind, basis, triangle)) = factors else { return Ok(vec![None; chosen.len()]) };
        let offset = DVector::from_column_slice(&self.offset);
        let shape = |position: &DVector<f64>| {
            let state = self.state(&basis * position + &offset);
            Some((state.value, basis.tr_mul(&state.slopes), weighted_square(&basis, &state.observed).cholesky()?))
        };
        let top = triangle * DVector::from_column_slice(estimate);
        let at_top = shape(&top);
        let end = |along: &DVector<f64>, sign: f64| {
            let (mut position, mut here) = (top.clone(), at_top.clone()?);
            let wanted = here.0 - 0.5 * cutoff * cutoff;
            for _ in 0..MOST_ITERATIONS {
                let (value, gradient, curvature) = &here;
                let (rise, outwards) = (curvature.solve(gradient), curvature.solve(along));
                // The quadratic approximation falls to the wanted height this far out from its own top.
                let (spare, variance) = (2.0 * (value - wanted) + gradient.dot(&rise), along.dot(&outwards));
                let step = rise + outwards * (sign * (spare.max(0.0) / variance).sqrt());
                position += &step;
                // The error that is left is about the square of this, in standard errors.
                if spare > 0.0 && (curvature.l().transpose() * step).norm() < 1e-5 {
                    return Some(along.dot(&position));
                }
                here = shape(&position)?;
            }
            None
        };
        let interval = |&index: &usize| {
            let along = unwind.row(index).transpose();
            limits::check().map(|()| end(&along, -1.0).zip(end(&along, 1.0)).map(<[f64; 2]>::from))
        };
        chosen.iter().map(interval).collect()
    }
}
