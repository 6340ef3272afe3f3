//! The one EM driver: iterate an update until the parameters stand still, and keep every step.

use super::optimize::{Run, Settings};
use crate::base::{ErrorKind, Result, limits};

pub trait EmProblem {
    /// One E step followed by one M step.
    fn update(&self, parameters: &[f64]) -> Result<Vec<f64>>;

    /// NaN if it is not known.
    fn ln_likelihood(&self, parameters: &[f64]) -> Result<f64>;
}

/// With `accelerate`, an iteration is a cycle of SQUAREM, which takes three updates.
pub fn run(problem: &dyn EmProblem, start: Vec<f64>, settings: &Settings, accelerate: bool) -> Result<Run> {
    let mut run = Run::starting(start.clone(), problem.ln_likelihood(&start)?);
    let mut is_alive = true;
    while run.is_open(settings) && is_alive {
        limits::check()?;
        let point = &run.last().parameters;
        let next = if accelerate { squarem(problem, point)? } else { problem.update(point)? };
        // A variance that has reached 0 ends the run, and leaves its trace to be read.
        let value = next.iter().all(|x| x.is_finite()).then(|| problem.ln_likelihood(&next)).transpose();
        let value = value.or_else(|error| if error.kind() == ErrorKind::Domain { Ok(None) } else { Err(error) })?;
        is_alive = value.is_some();
        let value = value.unwrap_or(f64::NAN);
        run.advance(next, value, settings);
    }
    Ok(run)
}

/// The iterations in which the log-likelihood fell by more than rounding, which a true EM step cannot do.
pub fn falls(run: &Run) -> Vec<usize> {
    let value = |iteration: usize| run.steps[iteration].ln_likelihood;
    (1..run.steps.len()).filter(|&i| value(i) < value(i - 1) - 1e-11 * (1.0 + value(i - 1).abs())).collect()
}

/// Varadhan and Roland's squared extrapolation (2008). A leap that is no better than two plain steps is shortened.
fn squarem(problem: &dyn EmProblem, point: &[f64]) -> Result<Vec<f64>> {
    let once = problem.update(point)?;
    let twice = problem.update(&once)?;
    let (step, bend): (Vec<f64>, Vec<f64>) =
        (0..point.len()).map(|i| (once[i] - point[i], twice[i] - 2.0 * once[i] + point[i])).unzip();
    let size = |vector: &[f64]| vector.iter().map(|x| x * x).sum::<f64>().sqrt();
    let (mut leap, floor) = (size(&step) / size(&bend), problem.ln_likelihood(&twice)?);
    while leap.is_finite() && leap > 1.01 {
        let far: Vec<f64> = (0..point.len()).map(|i| point[i] + 2.0 * leap * step[i] + leap * leap * bend[i]).collect();
        // A leap must not carry a frequency or a variance through zero.
        if far.iter().zip(&twice).all(|(far, near)| far * near > 0.0 || far == near) {
            match problem.update(&far).and_then(|settled| Ok((problem.ln_likelihood(&settled)?, settled))) {
                Ok((value, settled)) if value >= floor => return Ok(settled),
                Err(error) if !error.is_catchable() => return Err(error),
                _ => {}
            }
        }
        leap = 0.5 * (leap + 1.0);
    }
    Ok(twice)
}
