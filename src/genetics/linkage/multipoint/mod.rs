//! Multipoint analysis by the Lander-Green algorithm: a hidden Markov chain of inheritance vectors along a chromosome.
//!
//! A marker's genotypes rule out most vectors, so each marker's numbers are kept only on its [`support`]. A step
//! between two markers works in the smallest cube of bits that holds both supports. That one [`transition`] is dense
//! for sparse data and tiny for informative data.

pub mod bits;
pub mod chain;
pub mod errors;
pub mod gene_drop;
pub mod haplotypes;
pub mod map;
pub mod parametric;
mod peeled;
pub mod recombination;
mod search;
pub mod sharing;
mod support;
mod transition;

use crate::base::{Result, parallel, progress};
use crate::genetics::study::{Family, Study};
use bits::{Bits, MOST_BITS};
use chain::Chain;
use map::Segment;

/// A study's chromosomes, with the places on them where results are wanted.
pub struct Scan<'a> {
    pub study: &'a Study,
    pub segments: &'a [Segment],
    /// The chance that a genotype is replaced by a random one.
    pub error_rate: f64,
}

impl Scan<'_> {
    /// `work` for each family on each chromosome, by chromosome. The vectors cover the meioses of the typed, of those
    /// who are `wanted`, and of their ancestors. Every family's size is checked before any work starts.
    fn each<T: Send>(
        &self,
        most_bits: usize,
        wanted: impl Fn(&Family) -> Result<Vec<bool>> + Sync,
        work: impl Fn(usize, &Chain) -> Result<T> + Sync,
    ) -> Result<Vec<Vec<T>>> {
        let families = &self.study.families;
        let prepare = |family: &Family| {
            let covered: Vec<bool> = family
                .typed()
                .into_iter()
                .zip(wanted(family)?.into_iter().chain(std::iter::repeat(false)))
                .map(|(typed, wanted)| typed || wanted)
                .collect();
            let kinds = [false, true].map(|is_x| self.segments.iter().find(|segment| segment.is_x() == is_x));
            let [autosome, x] = kinds.map(|segment| {
                segment.map(|segment| Bits::new(&family.pedigree, segment.inheritance, &covered, most_bits)).transpose()
            });
            Ok([autosome?, x?])
        };
        let bits = parallel::map(families, families.len() * self.study.markers.len(), |family| {
            prepare(family).map_err(|error| family.about(None, error))
        })?;
        let jobs: Vec<(&Segment, usize)> =
            self.segments.iter().flat_map(|segment| (0..families.len()).map(move |family| (segment, family))).collect();
        let bits_of = |&(segment, family): &(&Segment, usize)| {
            bits[family][usize::from(segment.is_x())].as_ref().expect("each kind in use was prepared")
        };
        let run = |job: &(&Segment, usize)| {
            work(job.1, &Chain { scan: self, family: &families[job.1], bits: bits_of(job), segment: job.0 })
        };
        let steps = 2 * families.len() * self.study.markers.len();
        progress::begin(steps);
        let largest = jobs.iter().map(|job| bits_of(job).count).max().unwrap_or(0);
        // The largest families take turns, since two at once could pass the memory limit.
        let size = if largest + 2 > MOST_BITS { 0 } else { (steps << largest.min(20)).saturating_mul(16) };
        let mut results = parallel::map(&jobs, size, run)?.into_iter();
        Ok(self.segments.iter().map(|_| results.by_ref().take(families.len()).collect()).collect())
    }

    /// The log probability of all of each family's genotypes, by chromosome and family.
    pub fn ln_likelihoods(&self) -> Result<Vec<Vec<f64>>> {
        self.each(
            bits::MOST_SPARSE_BITS,
            |_| Ok(Vec::new()),
            |_, chain| Ok(chain.forward::<false>(false, false)?.ln_likelihood),
        )
    }
}
