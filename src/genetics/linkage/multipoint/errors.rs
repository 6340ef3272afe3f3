//! Genotypes that obey Mendel's laws, but that the flanking markers make unlikely.

use super::Scan;
use super::bits::MOST_BITS;
use super::support::Field;
use crate::base::Result;
use crate::genetics::peeling::single::founder_chance;
use crate::genetics::study::UNREAD;

pub struct Suspect {
    pub family: usize,
    pub marker: usize,
    pub person: usize,
    pub probability: f64,
}

impl Scan<'_> {
    /// The genotypes whose chance of being wrong is at least `least`. Each is taken to be a random one with chance
    /// `rate`, with the other markers right and at most one error in a family at this one.
    pub fn suspects(&self, rate: f64, least: f64) -> Result<Vec<Suspect>> {
        let each = self.each(
            MOST_BITS,
            |_| Ok(Vec::new()),
            |family, chain| {
                let (mut suspects, mut flanks, mut onward, mut before) =
                    (Vec::new(), Vec::new(), Vec::new(), Vec::new());
                chain.sweep(false, |gap, space| {
                    // The gap to a marker's right came just before the one to its left.
                    if let Some((index, _)) = gap.right {
                        chain.from_side(gap.left, chain.segment.positions[index], &mut before)?;
                        flanks.clear();
                        flanks.extend(before.iter().zip(&onward).map(|(a, b)| a * b));
                        chain.read(index, &mut space.typing)?;
                        let (mut calls, frequencies) = (space.typing.calls.clone(), &space.typing.frequencies);
                        let mut likelihood = |calls: &[_]| -> Result<f64> {
                            let (emission, mut total) = (space.search.emission(chain.bits, calls, frequencies)?, 0.0);
                            let mut chances = vec![1.0; emission.support.size()];
                            emission.weigh(&mut chances);
                            Field { support: &emission.support, values: &chances }
                                .for_each(|vector, chance| total += chance * flanks[vector as usize]);
                            Ok(total)
                        };
                        let (whole, mut odds) = (likelihood(&calls)?, vec![0.0; calls.len()]);
                        for node in 0..calls.len() {
                            let call @ [Some(a), Some(b)] = calls[node] else { continue };
                            calls[node] = [None; 2];
                            let random = founder_chance(
                                frequencies,
                                [if chain.bits.shape.hemizygous[node] { crate::genetics::peeling::Y } else { a }, b],
                            );
                            odds[node] = rate / (1.0 - rate) * random * likelihood(&calls)? / whole;
                            calls[node] = call;
                        }
                        let (marker, total) = (chain.segment.markers[index], 1.0 + odds.iter().sum::<f64>());
                        let people = chain.bits.nodes.iter().enumerate().filter(|&(person, &node)| {
                            odds[node] / total >= least && chain.family.at(marker)[person] != [UNREAD; 2]
                        });
                        suspects.extend(people.map(|(person, &node)| Suspect {
                            family,
                            marker,
                            person,
                            probability: odds[node] / total,
                        }));
                    }
                    gap.left.map_or(Ok(()), |(index, _)| {
                        chain.from_side(gap.right, chain.segment.positions[index], &mut onward)
                    })
                })?;
                Ok(suspects)
            },
        )?;
        Ok(each.into_iter().flatten().flatten().collect())
    }
}
