//! The one EM driver: iterate an update until the parameters stand still, and keep every step.

use crate::base::{Result, limits};

/// A point visited by an iterative fit.
#[derive(Clone, Debug)]
pub struct Step {
    pub parameters: Vec<f64>,
    pub ln_likelihood: f64,
}

pub trait EmProblem {
    /// One E step followed by one M step.
    fn update(&self, parameters: &[f64]) -> Result<Vec<f64>>;
    fn ln_likelihood(&self, parameters: &[f64]) -> Result<f64>;
}

#[derive(Clone, Copy, Debug)]
pub struct EmSettings {
    /// Stop once no parameter changes by this much in an iteration.
    pub tolerance: f64,
    pub max_iterations: usize,
}

#[derive(Clone, Debug)]
pub struct EmRun {
    /// The start, then the point after each iteration.
    pub steps: Vec<Step>,
    pub converged: bool,
}

impl EmRun {
    pub fn last(&self) -> &Step {
        &self.steps[self.iterations()]
    }

    pub fn iterations(&self) -> usize {
        self.steps.len() - 1
    }
}

pub fn largest_change(from: &[f64], to: &[f64]) -> f64 {
    from.iter().zip(to).map(|(from, to)| (to - from).abs()).fold(0.0, crate::data::summary::larger)
}

pub fn run(problem: &dyn EmProblem, start: Vec<f64>, settings: EmSettings) -> Result<EmRun> {
    let step = |parameters: Vec<f64>| -> Result<Step> {
        Ok(Step { ln_likelihood: problem.ln_likelihood(&parameters)?, parameters })
    };
    let mut run = EmRun { steps: vec![step(start)?], converged: false };
    while !run.converged && run.iterations() < settings.max_iterations {
        limits::check()?;
        let next = problem.update(&run.last().parameters)?;
        run.converged = largest_change(&run.last().parameters, &next) < settings.tolerance;
        run.steps.push(step(next)?);
    }
    Ok(run)
}
