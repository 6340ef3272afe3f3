//! Kong and Cox's likelihoods for excess sharing (1997), with equal weights for the families.

use std::f64::consts::LN_10;
use std::sync::Arc;

use super::{Null, Sharing};
use crate::base::Result;
use crate::numeric::distributions::Distribution;
use crate::numeric::scalar;

const LARGEST_EXPONENT: f64 = 9.999;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Linear,
    Exponential,
}

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub z: f64,
    pub delta: f64,
    /// It takes the sign of `delta`.
    pub lod: f64,
}

impl Evidence {
    /// One-sided, from the LOD.
    pub fn p_value(&self) -> f64 {
        Distribution::STANDARD_NORMAL.tail((2.0 * LN_10 * self.lod.abs()).sqrt().copysign(self.lod), true)
    }
}

/// The families of one chromosome, with those that share a null distribution side by side.
pub struct Pool<'a> {
    kinds: Vec<(&'a Null, Vec<&'a Sharing>)>,
    /// The linear model's limits, within which no vector's chance is negative.
    limits: [f64; 2],
}

/// The sum of the logs of positive numbers that are near 1.
fn sum_of_logs(factors: impl Iterator<Item = f64>) -> f64 {
    let (sum, product) = factors.fold((0.0, 1.0), |(sum, product): (f64, f64), x| {
        if (1e-150..1e150).contains(&product) { (sum, product * x) } else { (sum + product.ln(), x) }
    });
    sum + product.ln()
}

impl<'a> Pool<'a> {
    pub fn new(families: impl Iterator<Item = &'a Sharing>) -> Self {
        let mut kinds = indexmap::IndexMap::<*const Null, (&Null, Vec<&Sharing>)>::new();
        families.for_each(|family| {
            kinds.entry(Arc::as_ptr(&family.null)).or_insert((&family.null, Vec::new())).1.push(family)
        });
        let extreme =
            |pick: fn(f64, f64) -> f64| kinds.values().flat_map(|kind| &kind.0.values).copied().fold(0.0, pick);
        Self { limits: [-1.0 / extreme(f64::max), -1.0 / extreme(f64::min)], kinds: kinds.into_values().collect() }
    }

    pub fn at(&self, place: usize, form: Form) -> Result<Evidence> {
        let means: Vec<f64> = self.kinds.iter().flat_map(|kind| &kind.1).map(|family| family.means[place]).collect();
        let z = means.iter().sum::<f64>() / (means.len() as f64).sqrt();
        if z.is_nan() || z.abs() < 1e-12 {
            return Ok(Evidence { z: 0.0, delta: 0.0, lod: 0.0 });
        }
        let (delta, ln) = if form == Form::Linear {
            let slope = |delta: f64| means.iter().map(|mean| mean / (1.0 + delta * mean).max(1e-300)).sum();
            let delta = climb(slope, self.limits[usize::from(z > 0.0)])?;
            (delta, sum_of_logs(means.iter().map(|mean| 1.0 + delta * mean)))
        } else {
            let rows = |(null, families): &(&Null, Vec<&Sharing>)| {
                families
                    .iter()
                    .flat_map(|family| &family.chances[place * null.values.len()..][..null.values.len()])
                    .copied()
                    .collect()
            };
            let chances: Vec<Vec<f64>> = self.kinds.iter().map(rows).collect();
            let delta = climb(|delta| self.tilted(&chances, delta, false), LARGEST_EXPONENT.copysign(z))?;
            (delta, self.tilted(&chances, delta, true))
        };
        Ok(Evidence { z, delta, lod: (ln / LN_10).max(0.0).copysign(delta) })
    }

    /// The exponential model's log-likelihood, or else its slope.
    fn tilted(&self, chances: &[Vec<f64>], delta: f64, is_value: bool) -> f64 {
        let kind = |((null, families), chances): (&(&Null, Vec<&Sharing>), &Vec<f64>)| {
            let top = null.values.iter().map(|z| delta * z).fold(f64::NEG_INFINITY, f64::max);
            let tilts: Vec<f64> = null.values.iter().map(|z| (delta * z - top).max(-700.0).exp()).collect();
            let moments = |chances: &[f64]| {
                chances.iter().zip(&tilts).zip(&null.values).fold((0.0, 0.0), |(total, moment), ((chance, tilt), z)| {
                    (total + chance * tilt, moment + chance * tilt * z)
                })
            };
            let (each, (total, moment)) = (chances.chunks(tilts.len()).map(moments), moments(&null.chances));
            if is_value {
                each.map(|own| (own.0 / total).ln()).sum::<f64>()
            } else {
                each.map(|own| own.1 / own.0).sum::<f64>() - families.len() as f64 * moment / total
            }
        };
        self.kinds.iter().zip(chances).map(kind).sum()
    }
}

/// The first top on the way from 0 to `limit`, or that limit.
fn climb(slope: impl Fn(f64) -> f64, limit: f64) -> Result<f64> {
    let mut from = 0.0;
    for to in [0.03, 0.1, 0.3, 1.0].map(|share| share * limit) {
        if slope(to) * limit < 0.0 {
            return scalar::root(&mut |delta| Ok(slope(delta)), from, to, 1e-9);
        }
        from = to;
    }
    Ok(limit)
}
