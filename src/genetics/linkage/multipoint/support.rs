//! The inheritance vectors that one marker allows.

use smallvec::SmallVec;

use super::bits::subsets;
use crate::base::{Result, limits};

/// Each base, with every choice of the free bits. Numbers on it are listed base by base.
#[derive(Clone)]
pub struct Support {
    /// Bits that the marker says nothing about. They are 0 in every base.
    pub free: u64,
    pub bases: SmallVec<[u64; 4]>,
    /// The bits that differ between any two of its vectors.
    pub varying: u64,
}

impl Support {
    pub fn new(free: u64, bases: SmallVec<[u64; 4]>) -> Self {
        Self { varying: bases.iter().fold(free, |varying, base| varying | (base ^ bases[0])), free, bases }
    }

    pub fn whole(all: u64) -> Self {
        Self::new(all, smallvec::smallvec![0])
    }

    pub fn size(&self) -> usize {
        self.bases.len() << self.free.count_ones()
    }

    #[inline(always)]
    pub fn vectors(&self) -> impl Iterator<Item = u64> {
        self.bases.iter().flat_map(|&base| subsets(self.free).map(move |subset| base | subset))
    }
}

pub type Numbers = SmallVec<[f64; 4]>;

pub fn filled(value: f64, size: usize) -> Result<Numbers> {
    limits::reserve::<f64>(size)?;
    Ok(smallvec::smallvec![value; size])
}

/// The probability of a marker's genotypes.
#[derive(Clone)]
pub struct Emission {
    pub support: Support,
    /// One for each base, or one for each vector.
    pub chances: Numbers,
}

impl Emission {
    #[inline]
    pub fn weigh(&self, values: &mut [f64]) {
        if values.len() == self.chances.len() {
            values.iter_mut().zip(&self.chances).for_each(|(value, chance)| *value *= chance);
        } else {
            values
                .chunks_mut(1 << self.support.free.count_ones())
                .zip(&self.chances)
                .for_each(|(run, chance)| run.iter_mut().for_each(|value| *value *= chance));
        }
    }
}

/// A number for each vector of a support.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    pub support: &'a Support,
    pub values: &'a [f64],
}

impl Field<'_> {
    /// Visits each vector whose number is not zero.
    #[inline(always)]
    pub fn for_each(self, mut visit: impl FnMut(u64, f64)) {
        let free = self.support.free;
        for (&base, run) in self.support.bases.iter().zip(self.values.chunks(1 << free.count_ones())) {
            let mut subset = 0u64;
            for &value in run {
                if value != 0.0 {
                    visit(base | subset, value);
                }
                subset = subset.wrapping_sub(free) & free;
            }
        }
    }

    pub fn total(self) -> f64 {
        crate::data::summary::sum(self.values)
    }
}
