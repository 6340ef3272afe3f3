//! The probability of what was seen at a locus given each inheritance vector, by peeling with the meioses kept as axes.
//! It serves loci at which no vector is ruled out: a trait, or a marker with errors.

use super::bits::{Bits, Meiosis};
use crate::base::Result;
use crate::genetics::peeling::{Entries, Locus, Plan};

/// One peeling gives a block of vectors, whose largest table is about this many numbers, to stay in the cache.
const BLOCK_TABLE: usize = 1 << 16;

pub struct Blocks<'a> {
    bits: &'a Bits,
    plan: Plan,
    /// A block holds every choice of this many low bits.
    pub low: usize,
}

/// A genotype is `paternal * alleles + maternal`. A man's on the X is just his allele.
struct Given<'a> {
    bits: &'a Bits,
    frequencies: &'a [f64],
    evidence: &'a dyn Fn(usize, [usize; 2]) -> f64,
    low: usize,
    /// The higher bits. With `None`, every meiosis is summed over.
    vector: Option<u64>,
}

impl Given<'_> {
    fn genotypes(&self, node: usize) -> impl Iterator<Item = (u32, [usize; 2])> {
        let (alleles, is_man) = (self.frequencies.len(), self.bits.shape.hemizygous[node]);
        (0..self.sizes(node)[0])
            .map(move |state| (state as u32, [if is_man { state } else { state / alleles }, state % alleles]))
    }
}

fn sizes(bits: &Bits, alleles: usize, node: usize) -> [usize; 3] {
    if bits.shape.hemizygous[node] { [alleles, 1, alleles] } else { [alleles * alleles, alleles, alleles] }
}

impl Locus<f64> for Given<'_> {
    fn sizes(&self, node: usize) -> [usize; 3] {
        sizes(self.bits, self.frequencies.len(), node)
    }

    fn meiosis_size(&self, child: usize, side: usize) -> usize {
        1 + usize::from(
            self.vector.is_some()
                && matches!(self.bits.meioses[child][side], Meiosis::Bit(bit) if usize::from(bit) < self.low),
        )
    }

    fn person(&self, node: usize, entries: &mut Entries<f64>) {
        let is_man = self.bits.shape.hemizygous[node];
        entries.extend(self.genotypes(node).map(|(state, [a, b])| match self.bits.shape.parents[node] {
            None => (
                [state, 0, 0],
                (self.evidence)(node, [a, b]) * self.frequencies[b] * if is_man { 1.0 } else { self.frequencies[a] },
            ),
            Some(_) => ([state, if is_man { 0 } else { a as u32 }, b as u32], (self.evidence)(node, [a, b])),
        }));
    }

    fn transmission(&self, child: usize, side: usize, entries: &mut Entries<f64>) {
        let (meiosis, is_kept) = (self.bits.meioses[child][side], self.meiosis_size(child, side) == 2);
        for (state, genes) in self.genotypes(self.bits.shape.parents[child].map_or(child, |parents| parents[side])) {
            let gamete = |value: u8| {
                if side == 0 && self.bits.shape.hemizygous[child] { 0 } else { genes[usize::from(value)] as u32 }
            };
            match self.vector.filter(|_| meiosis != Meiosis::Unseen) {
                Some(_) if is_kept => entries.extend([0, 1].map(|value| ([state, gamete(value), value.into()], 1.0))),
                Some(vector) => entries.push(([state, gamete(meiosis.value(vector)), 0], 1.0)),
                None => entries.extend([0, 1].map(|value| ([state, gamete(value), 0], 0.5))),
            }
        }
    }
}

impl<'a> Blocks<'a> {
    pub fn new(bits: &'a Bits, alleles: usize) -> Result<Self> {
        let low = bits.count.min((BLOCK_TABLE / alleles.pow(4)).max(16).ilog2() as usize);
        let keeps = |child: usize, side: usize| matches!(bits.meioses[child][side], Meiosis::Bit(bit) if usize::from(bit) < low);
        Ok(Self { bits, plan: Plan::keeping(&bits.shape, &|node| sizes(bits, alleles, node), &keeps)?, low })
    }

    /// The log probability with the vector unknown.
    pub fn ln_overall(&self, frequencies: &[f64], evidence: &dyn Fn(usize, [usize; 2]) -> f64) -> Result<f64> {
        let peeled =
            self.plan.run(&Given { bits: self.bits, frequencies, evidence, low: self.low, vector: None }, &1.0)?;
        Ok(peeled.table[0].ln() + peeled.ln_scale)
    }

    /// The probabilities in one block, over the exponential of `ln_unit`.
    pub fn block(
        &self,
        index: usize,
        frequencies: &[f64],
        evidence: &dyn Fn(usize, [usize; 2]) -> f64,
        ln_unit: f64,
    ) -> Result<Vec<f64>> {
        let peeled = self.plan.run(
            &Given { bits: self.bits, frequencies, evidence, low: self.low, vector: Some((index as u64) << self.low) },
            &1.0,
        )?;
        let scale = (peeled.ln_scale - ln_unit).exp();
        Ok(peeled.table.iter().map(|value| value * scale).collect())
    }
}
