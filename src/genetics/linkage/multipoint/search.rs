//! A marker's support, by a depth-first search over meioses and founder alleles that stops at each contradiction.

use smallvec::SmallVec;

use super::bits::{Bits, Meiosis};
use super::support::{Emission, Support};
use crate::base::{Result, limits};
use crate::genetics::peeling::Call;

pub const UNSET: u8 = u8::MAX;

/// Buffers that last from marker to marker.
#[derive(Default)]
pub struct Search {
    /// The typed, each straight after any ancestors who are not yet listed.
    order: Vec<usize>,
    listed: Vec<bool>,
    pub meioses: Vec<[Meiosis; 2]>,
    genes: Vec<[u32; 2]>,
    alleles: Vec<u8>,
    leaves: Vec<(u64, f64)>,
}

struct Walk<'a, F> {
    bits: &'a Bits,
    order: &'a [usize],
    meioses: &'a [[Meiosis; 2]],
    calls: &'a [Call],
    frequencies: &'a [f64],
    genes: &'a mut [[u32; 2]],
    alleles: &'a mut [u8],
    leaf: F,
}

impl<F: FnMut(u64, f64, &[u8]) -> Result<()>> Walk<'_, F> {
    fn place(&mut self, step: usize, vector: u64, chance: f64) -> Result<()> {
        let Some(&node) = self.order.get(step) else { return (self.leaf)(vector, chance, self.alleles) };
        let Some([father, mother]) = self.bits.shape.parents[node] else {
            self.genes[node] = [2 * node as u32 + u32::from(self.bits.shape.hemizygous[node]), 2 * node as u32 + 1];
            return self.observe(step, vector, chance);
        };
        let [paternal, maternal] = self.meioses[node];
        for choice in super::bits::subsets(paternal.mask() | maternal.mask()) {
            let from_mother = self.genes[mother][usize::from(maternal.value(choice))];
            self.genes[node] = [
                if self.bits.shape.hemizygous[node] {
                    from_mother
                } else {
                    self.genes[father][usize::from(paternal.value(choice))]
                },
                from_mother,
            ];
            self.observe(step, vector | choice, chance)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn observe(&mut self, step: usize, vector: u64, chance: f64) -> Result<()> {
        let [Some(a), second] = self.calls[self.order[step]] else { return self.place(step + 1, vector, chance) };
        for b in second.map_or(0..self.frequencies.len() as u8, |b| b..b + 1) {
            self.assign(step, [a, b], vector, chance)?;
            if a != b {
                self.assign(step, [b, a], vector, chance)?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn assign(&mut self, step: usize, [a, b]: [u8; 2], vector: u64, mut chance: f64) -> Result<()> {
        let [x, y] = self.genes[self.order[step]].map(|gene| gene as usize);
        let before = [self.alleles[x], self.alleles[y]];
        if (before[0] != a && before[0] != UNSET) || (before[1] != b && before[1] != UNSET) || (x == y && a != b) {
            return Ok(());
        }
        chance *= if before[0] == UNSET { self.frequencies[usize::from(a)] } else { 1.0 };
        chance *= if before[1] == UNSET && x != y { self.frequencies[usize::from(b)] } else { 1.0 };
        (self.alleles[x], self.alleles[y]) = (a, b);
        let outcome = self.place(step + 1, vector, chance);
        [self.alleles[x], self.alleles[y]] = before;
        outcome
    }
}

impl Search {
    fn list(&mut self, bits: &Bits, node: usize) {
        if !std::mem::replace(&mut self.listed[node], true) {
            bits.shape.parents[node].into_iter().flatten().for_each(|parent| self.list(bits, parent));
            self.order.push(node);
        }
    }

    fn arrange(&mut self, bits: &Bits, calls: &[Call]) {
        self.order.clear();
        self.listed.clear();
        self.listed.resize(calls.len(), false);
        // Children first, so that a founder's phase is settled as soon as it is guessed.
        for is_founder in [false, true] {
            (0..calls.len())
                .filter(|&node| calls[node][0].is_some() && bits.shape.parents[node].is_none() == is_founder)
                .for_each(|node| self.list(bits, node));
        }
        self.genes.resize(calls.len(), [0; 2]);
        self.alleles.clear();
        self.alleles.resize(2 * calls.len(), UNSET);
    }

    /// Calls `leaf` with each vector, chance and set of founder alleles that fits, over the bits left in `meioses`.
    pub fn walk(
        &mut self,
        bits: &Bits,
        calls: &[Call],
        frequencies: &[f64],
        leaf: impl FnMut(u64, f64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        self.arrange(bits, calls);
        Walk {
            bits,
            order: &self.order,
            meioses: &self.meioses,
            calls,
            frequencies,
            genes: &mut self.genes,
            alleles: &mut self.alleles,
            leaf,
        }
        .place(0, 0, 1.0)
    }

    /// It has no bases if the genotypes are impossible.
    pub fn emission(&mut self, bits: &Bits, calls: &[Call], frequencies: &[f64]) -> Result<Emission> {
        // It does not matter which gene a homozygous parent passed on.
        let is_homozygous = |node: usize| calls[node][1].is_some() && calls[node][0] == calls[node][1];
        let meioses = |(own, parents): (&[Meiosis; 2], &Option<[usize; 2]>)| {
            [0, 1].map(|side| {
                if parents.is_some_and(|parents| is_homozygous(parents[side])) { Meiosis::Fixed(1) } else { own[side] }
            })
        };
        self.meioses.clear();
        self.meioses.extend(bits.meioses.iter().zip(&bits.shape.parents).map(meioses));
        let mut leaves = std::mem::take(&mut self.leaves);
        leaves.clear();
        self.walk(bits, calls, frequencies, |vector, chance, _| {
            match leaves.last_mut() {
                Some(last) if last.0 == vector => last.1 += chance,
                _ => leaves.push((vector, chance)),
            }
            limits::check()
        })?;
        leaves.sort_unstable_by_key(|leaf| leaf.0);
        let (bases, chances): (SmallVec<_>, _) = leaves
            .chunk_by(|a, b| a.0 == b.0)
            .map(|run| (run[0].0, run.iter().map(|leaf| leaf.1).sum::<f64>()))
            .unzip();
        self.leaves = leaves;
        let used =
            self.order.iter().flat_map(|&node| self.meioses[node]).fold(0, |used, meiosis| used | meiosis.mask());
        Ok(Emission { support: Support::new(bits.all() & !used, bases), chances })
    }
}
