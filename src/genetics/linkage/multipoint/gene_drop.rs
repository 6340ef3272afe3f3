//! New marker genotypes for a study's families, unlinked to the disease or linked to it at one place.

use std::sync::Arc;

use rand::RngExt;

use super::bits::{Bits, MOST_BITS};
use super::map::Segment;
use super::parametric::Ratios;
use crate::base::{Result, limits};
use crate::genetics::linkage::MapFunction;
use crate::genetics::linkage::disease::Disease;
use crate::genetics::study::{Family, Study, UNREAD};
use crate::numeric::random::Stream;

pub struct Locus<'a> {
    pub disease: &'a Disease,
    pub segment: usize,
    pub position: f64,
    /// The chance that a family is linked.
    pub alpha: f64,
}

/// Ready to draw many times. A genotype that is missing in the study is missing in each draw.
pub struct Dropper<'a> {
    study: &'a Study,
    segments: &'a [Segment],
    locus: Option<Locus<'a>>,
    /// For each family, the running total of each vector's chance at the locus, given the phenotypes.
    linked: Vec<(Bits, Vec<f64>)>,
}

fn pick(cumulative: &[f64], stream: &mut Stream) -> usize {
    let point = stream.random::<f64>() * cumulative[cumulative.len() - 1];
    cumulative.partition_point(|&total| total <= point).min(cumulative.len() - 1)
}

fn running(values: impl Iterator<Item = f64>) -> Vec<f64> {
    values.scan(0.0, |total, value| Some((*total += value, *total).1)).collect()
}

impl<'a> Dropper<'a> {
    pub fn new(study: &'a Study, segments: &'a [Segment], locus: Option<Locus<'a>>) -> Result<Self> {
        let prepare = |family: &Family, locus: &Locus| {
            let bits = Bits::new(&family.pedigree, segments[locus.segment].inheritance, &family.typed(), MOST_BITS)
                .map_err(|error| family.about(None, error))?;
            limits::reserve::<[f64; 3]>(1 << bits.count)?;
            let mut ratios = Ratios::new(family, &bits, locus.disease)?;
            let chances =
                (0..ratios.blocks()).map(|block| Ok(ratios.block(block)?.to_vec())).collect::<Result<Vec<_>>>()?;
            drop(ratios);
            Ok((bits, running(chances.into_iter().flatten())))
        };
        let linked = locus
            .iter()
            .flat_map(|locus| study.families.iter().map(|family| prepare(family, locus)))
            .collect::<Result<_>>()?;
        Ok(Self { study, segments, locus, linked })
    }

    pub fn draw(&self, stream: &mut Stream) -> Result<Study> {
        let (mut study, mut genes) = (self.study.clone(), Vec::new());
        let frequencies: Vec<Vec<f64>> =
            study.markers.iter().map(|marker| running(marker.frequencies.iter().copied())).collect();
        for (index, family) in study.families.iter_mut().enumerate() {
            let size = family.pedigree.people().len();
            for (number, segment) in self.segments.iter().enumerate() {
                limits::check()?;
                let bits = Bits::new(&family.pedigree, segment.inheritance, &[], 0)?;
                let (start, values) = match self
                    .locus
                    .as_ref()
                    .filter(|locus| locus.segment == number && stream.random::<f64>() < locus.alpha)
                {
                    Some(locus) => (
                        segment.locate(locus.position),
                        self.linked[index].0.values(pick(&self.linked[index].1, stream) as u64),
                    ),
                    None => (
                        segment.positions[0],
                        bits.meioses.iter().map(|_| [0; 2].map(|_| u8::from(stream.random::<bool>()))).collect(),
                    ),
                };
                let split = segment.positions.partition_point(|position| position[0] < start[0]);
                for markers in [(split..segment.markers.len()).collect::<Vec<_>>(), (0..split).rev().collect()] {
                    let (mut here, mut values) = (start, values.clone());
                    for marker in markers {
                        let thetas = [1, 2]
                            .map(|map| MapFunction::Haldane.theta((segment.positions[marker][map] - here[map]).abs()));
                        values
                            .iter_mut()
                            .flat_map(|values| values.iter_mut().zip(thetas))
                            .for_each(|(value, theta)| *value ^= u8::from(stream.random::<f64>() < theta));
                        bits.descend(|node, side| values[node][side], &mut genes);
                        let (column, chances) = (segment.markers[marker], &frequencies[segment.markers[marker]]);
                        let alleles: Vec<u8> = (0..2 * genes.len())
                            .map(|gene| {
                                if bits.shape.parents[gene / 2].is_none() && !chances.is_empty() {
                                    pick(chances, stream) as u8
                                } else {
                                    UNREAD
                                }
                            })
                            .collect();
                        let genotypes =
                            Arc::make_mut(&mut family.genotypes)[column * size..][..size].iter_mut().zip(&bits.nodes);
                        for (genotype, &node) in genotypes.filter(|(genotype, _)| **genotype != [UNREAD; 2]) {
                            let [a, b] = genes[node].map(|gene| alleles[gene as usize]);
                            *genotype = [a.min(b), a.max(b)];
                        }
                        here = segment.positions[marker];
                    }
                }
            }
        }
        Ok(study)
    }
}
