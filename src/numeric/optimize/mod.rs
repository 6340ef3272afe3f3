//! Ways to climb a log-likelihood. Each keeps its steps, and none judges where it ends: `inference` does that.

mod ascent;
pub mod face;
mod search;
mod stochastic;
mod trust;

pub use ascent::{Curvature, StepRule, ascend};
pub use search::{brent, grid, nelder_mead};
pub use stochastic::sgd;
pub use trust::trust_region;

/// A point visited by an iterative fit.
#[derive(Clone, Debug)]
pub struct Step {
    pub parameters: Vec<f64>,
    pub ln_likelihood: f64,
}

#[derive(Clone, Debug)]
pub struct Run {
    /// The start, then the point after each iteration.
    pub steps: Vec<Step>,
    /// Whether it stopped by its own rule, and not for want of iterations.
    pub converged: bool,
}

impl Run {
    pub fn starting(parameters: Vec<f64>, ln_likelihood: f64) -> Self {
        Self { steps: vec![Step { parameters, ln_likelihood }], converged: false }
    }

    pub fn last(&self) -> &Step {
        &self.steps[self.iterations()]
    }

    pub fn iterations(&self) -> usize {
        self.steps.len() - 1
    }

    pub fn is_open(&self, settings: &Settings) -> bool {
        !self.converged && self.iterations() < settings.max_iterations
    }

    /// Adds a step. The run has converged if no parameter changed by the tolerance.
    pub fn advance(&mut self, parameters: Vec<f64>, ln_likelihood: f64, settings: &Settings) {
        self.converged = largest_change(&self.last().parameters, &parameters) < settings.tolerance;
        self.steps.push(Step { parameters, ln_likelihood });
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// Stop once no parameter changes by this much in an iteration.
    pub tolerance: f64,
    pub max_iterations: usize,
}

pub fn largest_change(from: &[f64], to: &[f64]) -> f64 {
    from.iter().zip(to).map(|(from, to)| (to - from).abs()).fold(0.0, crate::data::summary::larger)
}
