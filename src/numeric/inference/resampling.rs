//! The bootstrap of a fit: observations are drawn with replacement within each sample, and the model is refitted.

use super::Fit;
use super::fit::climb;
use crate::base::{Result, limits};
use crate::numeric::random::{self, Stream};

/// The estimates of the replicates that converged. `progress` hears how many have been tried.
pub fn bootstrap(
    fit: &Fit,
    replicates: usize,
    stream: &mut Stream,
    progress: &mut dyn FnMut(usize),
) -> Result<Vec<Vec<f64>>> {
    let (mut evaluator, space) = (fit.evaluator()?, &fit.model.space);
    let (samples, counts) = (fit.model.samples(evaluator.separate_terms("the bootstrap")?), evaluator.all_weights());
    limits::reserve::<f64>(replicates.saturating_mul(space.len() + 3))?;
    let mut estimates = Vec::new();
    for done in 0..replicates {
        progress(done);
        let mut weights = Vec::new();
        for sample in samples.iter().map(|sample| &counts[sample.clone()]).filter(|sample| !sample.is_empty()) {
            let size = sample.iter().sum::<f64>().round();
            weights.extend(if size > 0.0 { random::multinomial(stream, size, sample)? } else { sample.to_vec() });
        }
        evaluator.weights = Some(weights);
        let run = climb(&mut evaluator, space, space.inward(fit.point(), 1e-6))?;
        estimates.extend(run.converged.then(|| run.last().parameters.clone()));
    }
    Ok(estimates)
}
