//! Stochastic gradient ascent. An iteration is one pass over the observations, in shuffled batches.

use nalgebra::DMatrix;

use super::face::{Ray, newton_step};
use super::{Run, Settings, StepRule};
use crate::base::{Result, limits};
use crate::numeric::likelihood::{Evaluator, Space};
use crate::numeric::random::{self, Stream};

/// The rate multiplies the batch's mean score.
pub fn sgd(
    evaluator: &mut Evaluator,
    space: &Space,
    batch: usize,
    rule: StepRule,
    settings: &Settings,
    stream: &mut Stream,
) -> Result<Run> {
    let terms = evaluator.separate_terms("SGD")?;
    let counts = evaluator.all_weights();
    if counts.iter().any(|count| count.fract() != 0.0) {
        bail!("SGD needs whole counts");
    }
    limits::reserve::<usize>(counts.iter().sum::<f64>() as usize)?;
    let mut observations: Vec<usize> =
        (0..terms).flat_map(|term| std::iter::repeat_n(term, counts[term] as usize)).collect();
    let (mut point, unit) = (space.start.clone(), DMatrix::identity(space.len(), space.len()));
    let mut run = Run::starting(point.clone(), evaluator.value(&point)?);
    while run.is_open(settings) && run.last().ln_likelihood.is_finite() {
        let rate = match rule {
            StepRule::Fixed(rate) => rate,
            StepRule::Decaying(rate) => rate / run.steps.len() as f64,
            _ => bail!("SGD cannot backtrack"; "choose `step: \"fixed\"` or \"decaying\""),
        };
        random::shuffle(stream, &mut observations);
        for members in observations.chunks(batch.max(1)) {
            limits::check()?;
            let gradient =
                evaluator.batch_gradient(space, &point, members)? / batch.clamp(1, observations.len()) as f64;
            if gradient.iter().all(|slope| slope.is_finite()) {
                // One batch's noise must not carry the point onto a boundary, where the rest may be impossible.
                let ray = Ray::new(space, &point, newton_step(space, &point, &gradient, &unit).0);
                point = ray.at(rate.min(0.5 * ray.reach));
            }
        }
        run.advance(point.clone(), evaluator.value(&point)?, settings);
    }
    // Using all its passes is how it ends.
    Ok(Run { converged: true, ..run })
}
