//! Expected recombinations between neighbouring markers, and the map that they lead to by EM.

use super::Scan;
use super::bits::MOST_BITS;
use super::map::Segment;
use super::transition::transfer;
use crate::base::Result;
use crate::genetics::linkage::MapFunction;
use crate::numeric::em::EmProblem;

/// A family's likelihood is a polynomial in the odds of recombination, so its log slope is the expected count. A central
/// difference of this size gives that to about 8 digits.
const NUDGE: f64 = 1e-4;
/// An unlinked pair stays at a finite distance.
const LARGEST_THETA: f64 = 0.4999;

/// For fathers and for mothers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Crossings {
    pub recombinations: [f64; 2],
    /// Those that the genotypes could say anything about.
    pub meioses: [f64; 2],
}

impl Scan<'_> {
    /// By chromosome and gap, summed over the families.
    pub fn recombinations(&self) -> Result<Vec<Vec<Crossings>>> {
        let each = self.each(
            MOST_BITS,
            |_| Ok(Vec::new()),
            |_, chain| {
                let meioses = [0, 1].map(|side| {
                    f64::from(chain.bits.sides[side].count_ones())
                        + chain.bits.founders.iter().filter(|founder| founder.side == side).count() as f64
                });
                let mut gaps = vec![Crossings { meioses, ..Crossings::default() }; chain.segment.markers.len() - 1];
                chain.sweep(true, |gap, space| {
                    let Some(((index, left), (_, right))) = gap.left.zip(gap.right) else { return Ok(()) };
                    for side in 0..2 {
                        let mut ln_at = |nudge: f64| -> Result<f64> {
                            let mut rates = chain.rates(index, index + 1);
                            rates.odds[side] *= nudge.exp();
                            Ok(transfer::<false>(chain.bits, right, &rates, left.support, &mut space.cube)?
                                .iter()
                                .zip(left.values)
                                .map(|(a, b)| a * b)
                                .sum::<f64>()
                                .ln())
                        };
                        gaps[index].recombinations[side] = ((ln_at(NUDGE)? - ln_at(-NUDGE)?) / (2.0 * NUDGE)).max(0.0);
                    }
                    Ok(())
                })?;
                Ok(gaps)
            },
        )?;
        let add = |a: Crossings, b: &Crossings| Crossings {
            recombinations: [0, 1].map(|side| a.recombinations[side] + b.recombinations[side]),
            meioses: [0, 1].map(|side| a.meioses[side] + b.meioses[side]),
        };
        let total = |(families, segment): (&Vec<Vec<Crossings>>, &Segment)| {
            (1..segment.markers.len())
                .map(|gap| families.iter().map(|family| &family[gap - 1]).fold(Crossings::default(), add))
                .collect()
        };
        Ok(each.iter().zip(self.segments).map(total).collect())
    }
}

/// Its parameters are the recombination fractions of each gap in turn: one, or with `by_sex` the male and the female.
pub struct MapProblem<'a> {
    pub scan: &'a Scan<'a>,
    pub by_sex: bool,
}

impl MapProblem<'_> {
    fn maps(&self) -> &'static [usize] {
        if self.by_sex { &[1, 2] } else { &[0] }
    }

    /// From the study's own map. EM cannot leave 0, so no gap starts there.
    pub fn start(&self) -> Vec<f64> {
        let gaps = self.scan.segments.iter().flat_map(|segment| segment.positions.windows(2));
        gaps.flat_map(|ends| {
            self.maps().iter().map(|&map| MapFunction::Haldane.theta(ends[1][map] - ends[0][map]).clamp(1e-3, 0.45))
        })
        .collect()
    }

    pub fn segments(&self, thetas: &[f64]) -> Vec<Segment> {
        let (mut segments, mut gaps) = (self.scan.segments.to_vec(), thetas.chunks(self.maps().len()));
        for segment in &mut segments {
            for (index, thetas) in (1..segment.positions.len()).zip(&mut gaps) {
                let [male, female] = [thetas[0], thetas[thetas.len() - 1]]
                    .map(|theta| MapFunction::Haldane.distance_cm(theta.clamp(0.0, LARGEST_THETA)));
                let steps = [if segment.is_x() { female } else { 0.5 * (male + female) }, male, female];
                segment.positions[index] = [0, 1, 2].map(|map| segment.positions[index - 1][map] + steps[map]);
            }
        }
        segments
    }
}

impl EmProblem for MapProblem<'_> {
    fn update(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        let gaps = Scan { segments: &self.segments(thetas), ..*self.scan }.recombinations()?.concat();
        let shares = gaps.iter().flat_map(|gap| {
            self.maps().iter().map(|&map| {
                if map == 0 {
                    gap.recombinations.iter().sum::<f64>() / gap.meioses.iter().sum::<f64>()
                } else {
                    gap.recombinations[map - 1] / gap.meioses[map - 1]
                }
            })
        });
        Ok(shares
            .zip(thetas)
            .map(|(share, &theta)| if share.is_nan() { theta } else { share.clamp(1e-12, LARGEST_THETA) })
            .collect())
    }

    fn ln_likelihood(&self, thetas: &[f64]) -> Result<f64> {
        Ok(Scan { segments: &self.segments(thetas), ..*self.scan }.ln_likelihoods()?.iter().flatten().sum())
    }
}
