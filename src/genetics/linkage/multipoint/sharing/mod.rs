//! What the markers say of identity by descent: among the affected, between pairs, and in all.

pub mod kong_cox;
mod scores;

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
pub use scores::{Null, Score};

use super::Scan;
use super::bits::{Bits, MOST_BITS, Packer, subsets};
use crate::base::{Result, limits};
use crate::genetics::linkage::disease::statuses;
use crate::genetics::study::Family;
use scores::Classes;

/// One family's scores along one chromosome.
pub struct Sharing {
    pub null: Arc<Null>,
    /// The standardised score's mean at each place.
    pub means: Vec<f64>,
    /// At each place in turn, the chance of each of the null's values. It is empty unless asked for.
    pub chances: Vec<f64>,
}

/// By pair and place: the chances of sharing 0, 1 and 2 genes.
pub type PairSharing = Vec<Vec<[f64; 3]>>;

/// The bits that the people's meioses would have if no one were trimmed.
fn full_bits(bits: &Bits) -> usize {
    let parents: Vec<usize> = bits
        .shape
        .parents
        .iter()
        .flatten()
        .flatten()
        .copied()
        .filter(|&parent| !bits.shape.hemizygous[parent])
        .collect();
    parents.len()
        - parents.iter().filter(|&&parent| bits.shape.parents[parent].is_none()).collect::<foldhash::HashSet<_>>().len()
}

impl Scan<'_> {
    /// By chromosome, family and score. A family whose score cannot vary has `None`.
    pub fn sharing(
        &self,
        column: Option<&str>,
        scores: &[Score],
        with_chances: bool,
    ) -> Result<Vec<Vec<Vec<Option<Sharing>>>>> {
        let affected = |family: &Family| {
            Ok(statuses(&family.pedigree, column)?.iter().map(|&status| status == Some(true)).collect::<Vec<_>>())
        };
        let known = Mutex::new(HashMap::<_, Arc<Classes>>::default());
        self.each(MOST_BITS, affected, |_, chain| {
            let (bits, places) = (chain.bits, chain.segment.places.len());
            let nodes: Vec<usize> =
                bits.nodes.iter().zip(affected(chain.family)?).filter(|pair| pair.1).map(|pair| *pair.0).collect();
            let classes_of = |&score: &Score| {
                let (key, known) = ((bits.shape.clone(), bits.meioses.clone(), nodes.clone(), score), || {
                    known.lock().unwrap_or_else(PoisonError::into_inner)
                });
                let found = known().get(&key).cloned();
                let classes = found.map_or_else(|| Classes::new(bits, &nodes, score).map(Arc::new), Ok)?;
                Ok(if classes.of_vector.len() > 1 << 16 {
                    classes
                } else {
                    known().entry(key).or_insert(classes).clone()
                })
            };
            let all = scores.iter().map(classes_of).collect::<Result<Vec<_>>>()?;
            limits::reserve::<f64>(
                all.iter().map(|classes| classes.null.values.len() * places).sum::<usize>() * usize::from(with_chances),
            )?;
            let start = |classes: &Arc<Classes>| Sharing {
                null: classes.null.clone(),
                means: vec![0.0; places],
                chances: vec![0.0; places * classes.null.values.len() * usize::from(with_chances)],
            };
            let (mut results, packer, mut tally): (Vec<Sharing>, _, _) =
                (all.iter().map(start).collect(), Packer::new(bits.above(nodes.iter().copied())), Vec::new());
            chain.posteriors(|place, posterior| {
                for (classes, result) in all.iter().zip(&mut results) {
                    tally.clear();
                    tally.resize(classes.null.values.len(), 0.0);
                    posterior
                        .for_each(|vector, weight| tally[classes.of_vector[packer.pack(vector)] as usize] += weight);
                    let inverse = tally.iter().sum::<f64>().recip();
                    result.means[place] =
                        inverse * tally.iter().zip(&classes.null.values).map(|(weight, z)| weight * z).sum::<f64>();
                    result
                        .chances
                        .iter_mut()
                        .skip(place * tally.len())
                        .zip(&tally)
                        .for_each(|(chance, weight)| *chance = weight * inverse);
                }
                Ok(())
            })?;
            Ok(results.into_iter().map(|result| (result.null.values.len() > 1).then_some(result)).collect())
        })
    }

    /// By chromosome and family. `pairs` has each family's people.
    pub fn ibd(&self, pairs: &[Vec<[usize; 2]>]) -> Result<Vec<Vec<PairSharing>>> {
        let by_name: HashMap<&str, &Vec<[usize; 2]>> =
            self.study.families.iter().map(Family::name).zip(pairs).collect();
        let wanted = |family: &Family| {
            Ok((0..family.pedigree.people().len())
                .map(|person| by_name[family.name()].iter().any(|pair| pair.contains(&person)))
                .collect())
        };
        self.each(MOST_BITS, wanted, |family, chain| {
            let (bits, mut genes) = (chain.bits, Vec::new());
            let mut table = |pair: &[usize; 2]| {
                let [first, second] = pair.map(|person| bits.nodes[person]);
                let mask = bits.above([first, second]);
                let shared = |vector: u64| {
                    bits.descend(|node, side| bits.meioses[node][side].value(vector), &mut genes);
                    let ([a, b], [c, d]) = (genes[first], genes[second]);
                    let count = (u8::from(a == c) + u8::from(b == d)).max(u8::from(a == d) + u8::from(b == c));
                    if bits.shape.hemizygous[first] || bits.shape.hemizygous[second] { count.min(1) } else { count }
                };
                limits::check().map(|()| (Packer::new(mask), subsets(mask).map(shared).collect::<Vec<u8>>()))
            };
            let tables = pairs[family].iter().map(&mut table).collect::<Result<Vec<_>>>()?;
            let mut chances = vec![vec![[0.0; 3]; chain.segment.places.len()]; tables.len()];
            chain.posteriors(|place, posterior| {
                let inverse = posterior.total().recip();
                for ((packer, shared), chances) in tables.iter().zip(&mut chances) {
                    posterior.for_each(|vector, weight| {
                        chances[place][usize::from(shared[packer.pack(vector)])] += weight * inverse
                    });
                }
                Ok(())
            })?;
            Ok(chances)
        })
    }

    /// By chromosome and place: the share of the inheritance vectors' entropy that the markers remove.
    pub fn information(&self) -> Result<Vec<Vec<f64>>> {
        let each = self.each(
            MOST_BITS,
            |_| Ok(Vec::new()),
            |_, chain| {
                let mut gains = vec![0.0; chain.segment.places.len()];
                chain.posteriors(|place, posterior| {
                    let total = posterior.total();
                    let entropy = total.log2()
                        - posterior
                            .values
                            .iter()
                            .filter(|&&weight| weight > 0.0)
                            .map(|weight| weight * weight.log2())
                            .sum::<f64>()
                            / total;
                    gains[place] = (chain.bits.count as f64 - entropy).max(0.0);
                    Ok(())
                })?;
                Ok((gains, full_bits(chain.bits)))
            },
        )?;
        let combine = |(families, segment): (&Vec<(Vec<f64>, usize)>, &super::map::Segment)| {
            let most = families.iter().map(|family| family.1).sum::<usize>() as f64;
            (0..segment.places.len())
                .map(|place| families.iter().map(|family| family.0[place]).sum::<f64>() / most)
                .collect()
        };
        Ok(each.iter().zip(self.segments).map(combine).collect())
    }
}
