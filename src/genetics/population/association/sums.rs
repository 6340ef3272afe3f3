//! The product of packed calls with a matrix that has a row for each person. Two people's codes make four bits, so the
//! 16 sums that they can give are tabulated, and each variant then takes one look-up for the two.

use nalgebra::DMatrix;

use super::Terms;
use crate::base::simd::{Aligned, keep_lanes, vectorized};
use crate::genetics::population::row::{COPIES, Row};

/// Columns are taken this many at a time, which fill three vector registers.
pub const STRIP: usize = 12;
/// The tables for this many bytes of calls fit in the fastest cache.
const BYTES: usize = 8;

pub type Strip = [f64; STRIP];

/// A matrix, padded with zeros to whole strips and to whole tables.
pub struct Strips(Vec<Vec<Strip>>);

#[inline(always)]
pub fn add_scaled(mut total: Strip, factor: f64, more: &Strip) -> Strip {
    for lane in 0..STRIP {
        total[lane] = more[lane].mul_add(factor, total[lane]);
    }
    total
}

#[inline(always)]
fn add(mut total: Strip, more: &Strip) -> Strip {
    for lane in 0..STRIP {
        total[lane] += more[lane];
    }
    total
}

impl Strips {
    pub fn new(matrix: &DMatrix<f64>) -> Self {
        let row = |person: usize, first: usize| {
            std::array::from_fn(|lane| matrix.get((person, first + lane)).copied().unwrap_or(0.0))
        };
        let strip =
            |first: usize| (0..matrix.nrows().next_multiple_of(4 * BYTES)).map(|person| row(person, first)).collect();
        Self((0..matrix.ncols()).step_by(STRIP).map(strip).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn strip(&self, index: usize) -> &[Strip] {
        &self.0[index]
    }

    /// For each variant, the sum of one strip's rows, each times the person's value of the term.
    pub fn sums(&self, strip: usize, terms: &Terms, term: usize, block: &Block) -> Vec<Strip> {
        let mut totals = vec![Aligned([0.0; STRIP]); block.variants];
        let mut tables = [[Aligned([0.0; STRIP]); 16]; 2 * BYTES];
        vectorized(
            #[inline(always)]
            || {
                for (at, (people, words)) in
                    self.0[strip].chunks(4 * BYTES).zip(block.words.chunks(block.variants)).enumerate()
                {
                    for (pair, (table, rows)) in tables.iter_mut().zip(people.as_chunks::<2>().0).enumerate() {
                        let person = |side: usize| (4 * BYTES * at + 2 * pair + side).min(terms.is_haploid.len() - 1);
                        for (high, entries) in table.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                            let second = add_scaled([0.0; STRIP], terms.value(term, person(1), COPIES[high]), &rows[1]);
                            for (low, entry) in entries.iter_mut().enumerate() {
                                entry.0 = add_scaled(second, terms.value(term, person(0), COPIES[low]), &rows[0]);
                            }
                        }
                    }
                    for (total, &word) in totals.iter_mut().zip(words) {
                        keep_lanes();
                        let (mut even, mut odd) = (total.0, [0.0; STRIP]);
                        for ([low, high], byte) in tables.as_chunks().0.iter().zip(word.to_le_bytes()) {
                            (even, odd) =
                                (add(even, &low[usize::from(byte & 15)].0), add(odd, &high[usize::from(byte >> 4)].0));
                        }
                        total.0 = add(even, &odd);
                    }
                }
            },
        );
        totals.into_iter().map(|total| total.0).collect()
    }
}

/// Some variants' codes: the first word of each, then the second of each, and so on.
pub struct Block {
    variants: usize,
    words: Vec<u64>,
}

impl Block {
    pub fn new(rows: &[Row]) -> Self {
        let mut words = vec![0; rows.len() * rows[0].bytes().len() / BYTES];
        // A cache line of each row at a time.
        for (line, words) in words.chunks_mut(8 * rows.len()).enumerate() {
            for (variant, row) in rows.iter().enumerate() {
                for (word, &bytes) in row.bytes().as_chunks().0[8 * line..][..8].iter().enumerate() {
                    words[word * rows.len() + variant] = u64::from_le_bytes(bytes);
                }
            }
        }
        Self { variants: rows.len(), words }
    }
}
