//! Random draws. Changing a method here changes what every seed gives.

use rand::RngExt;
use rand::distr::{Distribution as Sampler, Open01};
use rand_distr::{Beta, Binomial, FisherF, Gamma, Poisson, StandardNormal, StudentT};

use super::Distribution;
use crate::base::{Error, Result, limits};
use crate::numeric::random::Stream;

impl Distribution {
    /// Fills `out` with independent draws. Filling it in pieces gives the same values.
    pub fn draw(&self, stream: &mut Stream, out: &mut [f64]) -> Result<()> {
        match *self {
            Self::Normal { mean, sd } => fill(out, || mean + sd * stream.sample::<f64, _>(StandardNormal)),
            Self::Uniform { min, max } => fill(out, || min + (max - min) * stream.sample::<f64, _>(Open01)),
            Self::Logistic { location, scale } => fill(out, || {
                let u: f64 = stream.sample(Open01);
                location + scale * libm::log(u / (1.0 - u))
            }),
            Self::Binomial { size, p } if size <= 4.0 => {
                fill(out, || (0..size as u32).map(|_| u32::from(stream.random::<f64>() < p)).sum::<u32>().into())
            }
            Self::Binomial { size, p } => {
                let sampler = Binomial::new(size as u64, p).map_err(refused)?;
                fill(out, || sampler.sample(stream) as f64)
            }
            Self::Poisson { mean: 0.0 } => fill(out, || 0.0),
            Self::Poisson { mean } => fill_from(out, Poisson::new(mean).map_err(refused)?, stream),
            Self::StudentT { df } => fill_from(out, StudentT::new(df).map_err(refused)?, stream),
            Self::F { df1, df2 } => fill_from(out, FisherF::new(df1, df2).map_err(refused)?, stream),
            Self::Beta { a, b } => fill_from(out, Beta::new(a, b).map_err(refused)?, stream),
            Self::Gamma { shape, rate } => fill_from(out, Gamma::new(shape, 1.0 / rate).map_err(refused)?, stream),
            Self::Hypergeometric { marked, unmarked, drawn } => {
                let mode = ((drawn + 1.0) * (marked + 1.0) / (marked + unmarked + 2.0)).floor();
                let peak = self.density(mode);
                let rise = |k: f64| (marked - k) * (drawn - k) / ((k + 1.0) * (unmarked - drawn + k + 1.0));
                fill(out, || outwards_from_mode(stream.random(), mode, peak, rise))
            }
        }
    }
}

fn refused(cause: impl std::fmt::Display) -> Error {
    error!("cannot draw with these parameters: {cause}")
}

fn fill(out: &mut [f64], mut next: impl FnMut() -> f64) -> Result<()> {
    out.chunks_mut(1024).try_for_each(|chunk| {
        chunk.fill_with(&mut next);
        limits::check()
    })
}

fn fill_from(out: &mut [f64], sampler: impl Sampler<f64>, stream: &mut Stream) -> Result<()> {
    fill(out, || sampler.sample(stream))
}

/// Inversion that visits the likeliest outcomes first. `rise(k)` is `P(k + 1) / P(k)`.
fn outwards_from_mode(uniform: f64, mode: f64, peak: f64, rise: impl Fn(f64) -> f64) -> f64 {
    let (mut left, mut last) = (uniform - peak, mode);
    let (mut below, mut above) = ((mode - 1.0, peak / rise(mode - 1.0)), (mode + 1.0, peak * rise(mode)));
    while left > 0.0 && below.1.max(above.1) > 1e-18 {
        let (outcome, probability) = if below.1 > above.1 { below } else { above };
        if outcome < mode {
            below = (outcome - 1.0, probability / rise(outcome - 1.0));
        } else {
            above = (outcome + 1.0, probability * rise(outcome));
        }
        (left, last) = (left - probability, outcome);
    }
    last
}
