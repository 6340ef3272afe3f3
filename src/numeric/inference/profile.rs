//! The profile log-likelihood: the best that the other parameters can do, with some held at given values.

use super::fit::{Fit, SAME, climb, scattered};
use crate::base::Result;
use crate::data::number::brief;
use crate::numeric::intervals::normal_multiplier;
use crate::numeric::likelihood::{Evaluator, Space};
use crate::numeric::optimize::Step;
use crate::numeric::scalar;

/// Scattered starts with which each end of an interval is checked.
const CHECKS: usize = 4;

pub struct Profiler<'a> {
    fit: &'a Fit,
    evaluator: Evaluator<'a>,
    /// The points found so far, the nearest of which starts the next search.
    known: Vec<Vec<f64>>,
}

impl<'a> Profiler<'a> {
    pub fn new(fit: &'a Fit) -> Result<Self> {
        let rivals = fit
            .ends
            .iter()
            .filter(|end| end.1 && end.0.ln_likelihood < fit.ln_likelihood() - SAME)
            .map(|end| end.0.parameters.clone());
        Ok(Self { fit, evaluator: fit.evaluator()?, known: [fit.point().to_vec()].into_iter().chain(rivals).collect() })
    }

    /// `None` if no point has these values. With `thorough`, scattered starts are tried too.
    pub fn at(&mut self, values: &[(usize, f64)], thorough: bool) -> Result<Option<Step>> {
        let space = &self.fit.model.space;
        let distance = |point: &&Vec<f64>| {
            values.iter().map(|&(i, value)| ((point[i] - value) / space.scale(i, value)).powi(2)).sum::<f64>()
        };
        let nearest =
            self.known.iter().rev().min_by(|a, b| distance(a).total_cmp(&distance(b))).cloned().unwrap_or_default();
        let Ok(held) = (Space { start: nearest, ..space.clone() }).fixing(values) else { return Ok(None) };
        let mut best = climb(&mut self.evaluator, &held, held.start.clone())?;
        // A start on a boundary may be impossible now, or may be a trap.
        let mut starts = Vec::new();
        if !best.last().ln_likelihood.is_finite()
            || held.constraints().iter().any(|wall| wall.slack(&held.start) <= 0.0)
        {
            starts.push(held.inward(&held.start, 0.05));
        }
        if thorough || (starts.is_empty() && !best.converged) {
            starts.extend(held.feasible(self.fit.point()));
            starts.extend(scattered(&mut self.evaluator, &held, &held.start, CHECKS)?);
        }
        for start in starts {
            let run = climb(&mut self.evaluator, &held, start)?;
            if run.last().ln_likelihood > best.last().ln_likelihood + 1e-9
                && (run.converged || !best.converged)
                && (!thorough || run.last().ln_likelihood < self.fit.ln_likelihood() + SAME)
            {
                best = run;
            }
        }
        let end = best.last().clone();
        if end.ln_likelihood > self.fit.ln_likelihood() + 0.02 {
            bail!(
                "the log-likelihood is {} higher at {} than at the estimate", brief(end.ln_likelihood - self.fit.ln_likelihood()), space.describe(&end.parameters);
                "the fit is not the highest maximum; fit again with the default method, from that `start`"
            );
        }
        self.known.extend(end.ln_likelihood.is_finite().then(|| end.parameters.clone()));
        Ok(Some(end))
    }

    /// The square root of twice the drop, which is close to a straight line in the parameter.
    fn depth(&mut self, index: usize, value: f64, thorough: bool) -> Result<f64> {
        let height = self.at(&[(index, value)], thorough)?.map_or(f64::NEG_INFINITY, |step| step.ln_likelihood);
        Ok((2.0 * (self.fit.ln_likelihood() - height)).max(0.0).sqrt())
    }

    pub fn interval(&mut self, index: usize, level: f64) -> Result<[f64; 2]> {
        self.within(index, normal_multiplier(level))
    }

    /// The stretch around the estimate in which the depth is at most `cutoff`. It may end at a bound, or not at all.
    pub fn within(&mut self, index: usize, cutoff: f64) -> Result<[f64; 2]> {
        let (space, estimate) = (&self.fit.model.space, self.fit.point()[index]);
        if space.fixed[index] {
            bail!("`{}` is fixed in this fit", space.names[index]);
        }
        let se = self.fit.standard_errors(&self.fit.covariance())[index];
        let first_step = if se > 0.0 { cutoff * se } else { 0.02 * space.scale(index, estimate) };
        let [low, high] = space.reach(index);
        Ok([self.end(index, -first_step, low, cutoff)?, self.end(index, first_step, high, cutoff)?])
    }

    fn end(&mut self, index: usize, mut step: f64, limit: f64, cutoff: f64) -> Result<f64> {
        let (mut inside, tolerance) = (self.fit.point()[index], 1e-11 * step.abs());
        for _ in 0..40 {
            if inside == limit {
                break;
            }
            let trial = if step > 0.0 { (inside + step).min(limit) } else { (inside + step).max(limit) };
            if self.depth(index, trial, false)? <= cutoff {
                (inside, step) = (trial, 2.0 * step);
                continue;
            }
            // Another mode of the other parameters may carry the interval further.
            let from = inside;
            inside = scalar::root(
                &mut |value| Ok(if value == from { -cutoff } else { self.depth(index, value, false)? - cutoff }),
                from,
                trial,
                tolerance,
            )?;
            if self.fit.plan.starts == 1
                || self.fit.model.space.dimension() == 1
                || self.depth(index, inside, true)? > cutoff - 1e-4
            {
                return Ok(inside);
            }
        }
        Ok(limit)
    }
}
