//! LOD scores under a disease model, with and without heterogeneity.

use std::f64::consts::LN_10;

use super::Scan;
use super::bits::{Bits, MOST_BITS};
use super::peeled::Blocks;
use super::support::Field;
use crate::base::Result;
use crate::genetics::linkage::disease::Disease;
use crate::genetics::linkage::two_point::impossible_phenotypes;
use crate::genetics::study::Family;
use crate::numeric::scalar;

/// The probability of the phenotypes given each vector, over their probability alone. A block is computed when it is
/// first needed, so informative markers call for few.
pub struct Ratios<'a> {
    blocks: Blocks<'a>,
    frequencies: [f64; 2],
    evidence: Vec<[f64; 3]>,
    ln_overall: f64,
    known: Vec<Vec<f64>>,
}

impl<'a> Ratios<'a> {
    pub fn new(family: &Family, bits: &'a Bits, disease: &Disease) -> Result<Self> {
        let (evidence, frequencies) = (
            disease.node_evidence(&family.pedigree, &bits.nodes, &bits.shape.hemizygous)?,
            [1.0 - disease.frequency, disease.frequency],
        );
        let blocks = Blocks::new(bits, 2).map_err(|error| family.about(None, error))?;
        let ln_overall = blocks
            .ln_overall(&frequencies, &|node, [a, b]| evidence[node][a + b])
            .map_err(|error| family.about(None, error))?;
        if !ln_overall.is_finite() {
            return Err(family.about(None, impossible_phenotypes()));
        }
        Ok(Self { known: vec![Vec::new(); 1 << (bits.count - blocks.low)], blocks, frequencies, evidence, ln_overall })
    }

    pub fn blocks(&self) -> usize {
        self.known.len()
    }

    pub fn block(&mut self, index: usize) -> Result<&[f64]> {
        if self.known[index].is_empty() {
            self.known[index] = self.blocks.block(
                index,
                &self.frequencies,
                &|node, [a, b]| self.evidence[node][a + b],
                self.ln_overall,
            )?;
        }
        Ok(&self.known[index])
    }

    fn mean(&mut self, posterior: Field) -> Result<f64> {
        let (low, mut total, mut outcome) = (self.blocks.low, 0.0, Ok(()));
        if posterior.values.len() == self.known.len() << low && posterior.support.bases.len() == 1 {
            for (index, weights) in posterior.values.chunks(1 << low).enumerate() {
                total += nalgebra::DVectorView::from(weights).dot(&nalgebra::DVectorView::from(self.block(index)?));
            }
        } else {
            posterior.for_each(|vector, weight| match self.block(vector as usize >> low) {
                Ok(block) => total += weight * block[vector as usize & ((1 << low) - 1)],
                Err(error) => outcome = Err(error),
            });
        }
        outcome.map(|()| total / posterior.total())
    }
}

pub struct FamilyLods {
    /// By disease model and place.
    pub lods: Vec<Vec<f64>>,
    pub marker_ln_likelihood: f64,
}

impl Scan<'_> {
    /// By chromosome and family.
    pub fn lods(&self, diseases: &[Disease]) -> Result<Vec<Vec<FamilyLods>>> {
        self.each(
            MOST_BITS,
            |_| Ok(Vec::new()),
            |_, chain| {
                let mut ratios = diseases
                    .iter()
                    .map(|disease| Ratios::new(chain.family, chain.bits, disease))
                    .collect::<Result<Vec<_>>>()?;
                let mut lods = vec![vec![0.0; chain.segment.places.len()]; diseases.len()];
                let marker_ln_likelihood = chain.posteriors(|place, posterior| {
                    ratios
                        .iter_mut()
                        .zip(&mut lods)
                        .try_for_each(|(ratios, lods)| ratios.mean(posterior).map(|ratio| lods[place] = ratio.log10()))
                })?;
                Ok(FamilyLods { lods, marker_ln_likelihood })
            },
        )
    }
}

/// The share of linked families that fits these LODs best, and the LOD with it.
pub fn heterogeneity(lods: &[f64]) -> Result<[f64; 2]> {
    // Each family's likelihood ratio, or its inverse if that is the smaller, so that none overflows.
    let ratios: Vec<(f64, f64)> = lods
        .iter()
        .map(|&lod| if lod > 0.0 { (1.0, (-LN_10 * lod).exp()) } else { ((LN_10 * lod).exp(), 1.0) })
        .collect();
    let slope = |alpha: f64| {
        ratios
            .iter()
            .map(|(linked, unlinked)| (linked - unlinked) / (alpha * linked + (1.0 - alpha) * unlinked))
            .sum::<f64>()
    };
    let alpha = match (slope(0.0) > 1e-12, slope(1.0) < 0.0) {
        (false, _) => return Ok([0.0; 2]),
        (true, false) => 1.0,
        (true, true) => scalar::root(&mut |alpha| Ok(slope(alpha)), 0.0, 1.0, 1e-12)?,
    };
    Ok([
        alpha,
        ratios
            .iter()
            .zip(lods)
            .map(|((linked, unlinked), lod)| (alpha * linked + (1.0 - alpha) * unlinked).log10() + lod.max(0.0))
            .sum(),
    ])
}
