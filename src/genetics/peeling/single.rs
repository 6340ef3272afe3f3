//! One locus on its own.

use super::{ANY, Counted, Domains, Entries, Locus, Peeled, Plan, Shape, Weight, Y};
use crate::base::Result;
use crate::numeric::autodiff::Real;

/// The chance that a founder has this genotype, whose order does not count.
#[inline]
pub fn founder_chance<R: Real>(frequencies: &[R], [a, b]: [u8; 2]) -> R {
    match (a, b) {
        (_, ANY) => 1.0.into(),
        (Y, _) => frequencies[usize::from(b)],
        _ => frequencies[usize::from(a)] * frequencies[usize::from(b)] * R::from(if a == b { 1.0 } else { 2.0 }),
    }
}

/// A weight that can be made from a number, and multiplied by one.
pub trait Scalable<R>: Weight {
    fn times(&self, factor: R) -> Self;
}

impl<R: Real> Scalable<R> for R {
    fn times(&self, factor: R) -> Self {
        *self * factor
    }
}

impl<R: Real> Scalable<R> for Counted<R> {
    fn times(&self, factor: R) -> Self {
        Self { terms: self.terms.iter().map(|&term| term * factor).collect(), ..*self }
    }
}

pub struct Single<'a, R, W> {
    pub shape: &'a Shape,
    pub domains: &'a Domains,
    pub frequencies: &'a [R],
    /// For two alleles: the chance of passing on allele 1, by the number of its copies. `None` is Mendel's.
    pub transmission: Option<[R; 3]>,
    /// The probability of what was seen of a person, given a genotype.
    pub evidence: &'a dyn Fn(usize, [u8; 2]) -> W,
    pub one: W,
}

impl<R: Real, W: Scalable<R>> Single<'_, R, W> {
    pub fn peel(&self, plan: &Plan) -> Result<Peeled<W>> {
        plan.run(self, &self.one)
    }
}

impl<R: Real> Single<'_, R, R> {
    pub fn ln_likelihood(&self, plan: &Plan) -> Result<R> {
        self.peel(plan).map(|peeled| peeled.table[0].log() + peeled.ln_scale)
    }
}

impl<R: Real, W: Scalable<R>> Locus<W> for Single<'_, R, W> {
    fn sizes(&self, node: usize) -> [usize; 3] {
        self.domains.sizes(node)
    }

    fn person(&self, node: usize, entries: &mut Entries<W>) {
        for (index, &[a, b]) in (0..).zip(self.domains.genotypes(node)) {
            let seen = (self.evidence)(node, [a, b]);
            if self.shape.parents[node].is_none() {
                entries.push(([index, 0, 0], seen.times(founder_chance(self.frequencies, [a, b]))));
                continue;
            }
            for [a, b] in [[a, b], [b, a]].into_iter().take(1 + usize::from(a != b && a != Y && !self.domains.ordered))
            {
                entries.extend(
                    self.domains
                        .gamete(node, 0, a)
                        .zip(self.domains.gamete(node, 1, b))
                        .map(|(a, b)| ([index, a, b], seen.clone())),
                );
            }
        }
    }

    fn transmission(&self, child: usize, side: usize, entries: &mut Entries<W>) {
        let parent = self.shape.parents[child].map_or(child, |parents| parents[side]);
        for (index, &[a, b]) in (0..).zip(self.domains.genotypes(parent)) {
            let mut pass = |allele: u8, chance: R| {
                entries.extend(
                    self.domains.gamete(child, side, allele).map(|gamete| ([index, gamete, 0], self.one.times(chance))),
                )
            };
            match self.transmission {
                _ if a == Y => pass(if self.shape.hemizygous[child] { Y } else { b }, 1.0.into()),
                Some(chances) => {
                    let chance = chances[usize::from(a + b)];
                    pass(0, chance.complement());
                    pass(1, chance);
                }
                None if a == b => pass(a, 1.0.into()),
                None => [a, b].into_iter().for_each(|allele| pass(allele, 0.5.into())),
            }
        }
    }
}
