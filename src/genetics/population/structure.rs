//! The genomic relationship matrix and its principal components. Products are in single precision, over short runs that
//! are summed in double, which leaves about seven digits.

use std::ops::Range;

use faer::MatRef;
use nalgebra::DMatrix;

use super::counts::Counts;
use super::relatedness::Bands;
use super::row::{COPIES, MISSING, Row};
use super::{Calls, Genotypes};
use crate::base::simd::{Aligned, vectorized};
use crate::base::{Result, limits, parallel, progress};
use crate::numeric::dense;
use crate::numeric::krylov::{self, WIDTH};

/// The variants in one product, and the people in one thread's part of it.
const DEPTH: usize = 512;
const PANEL: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    /// A missing call counts as the mean.
    Mean,
    /// Each pair is averaged over the variants called in both.
    Pairwise,
}

/// The autosomal variants that vary, as deviations from their means.
pub struct Centred {
    pub calls: Calls,
    /// For each variant, the value of each two-bit code.
    values: Vec<[f32; 4]>,
}

impl Centred {
    /// The means are those of `reference`. With `scaled`, each variant is divided by its binomial standard deviation.
    pub fn new(genotypes: &Genotypes, reference: &[usize], scaled: bool) -> Result<Self> {
        let calls = genotypes.calls.autosomes()?;
        let counts = super::counts::Group::new(&calls, reference.iter().copied()).counts(&calls)?;
        let varying: Vec<usize> =
            (0..counts.len()).filter(|&variant| counts[variant].minor_frequency() > 0.0).collect();
        if varying.is_empty() {
            bail!("no variant on the autosomes varies");
        }
        let values = |counts: &Counts| {
            let p = counts.frequency();
            let spread = if scaled { (2.0 * p * (1.0 - p)).sqrt() } else { 1.0 };
            COPIES.map(|copies| if copies == MISSING { 0.0 } else { ((f64::from(copies) - 2.0 * p) / spread) as f32 })
        };
        Ok(Self {
            values: varying.iter().map(|&variant| values(&counts[variant])).collect(),
            calls: calls.with_variants(&varying),
        })
    }

    /// The mean product of each pair's values.
    pub fn relationships(&self, missing: Missing) -> Result<DMatrix<f64>> {
        let (people, variants, mut row) = (self.calls.people(), self.calls.variants(), Row::default());
        limits::reserve::<f64>(people.saturating_mul(people))?;
        let (mut matrix, mut block) = (DMatrix::<f64>::zeros(people, people), Vec::new());
        progress::begin(variants);
        for (run, values) in self.values.chunks(DEPTH).enumerate() {
            block.clear();
            for (variant, values) in (run * DEPTH..).zip(values) {
                self.calls.read(variant, &mut row);
                let end = block.len() + people;
                block.extend(
                    row.bytes()[..people.div_ceil(4)]
                        .iter()
                        .flat_map(|byte| [0, 2, 4, 6].map(|shift| values[usize::from(byte >> shift & 3)])),
                );
                block.truncate(end);
            }
            let block = MatRef::from_column_major_slice(&block, people, values.len());
            parallel::update(matrix.as_mut_slice(), PANEL * people, people * people, |panel, columns| {
                let below = block.subrows(panel * PANEL, people - panel * PANEL);
                let products = dense::flat_product(below, below.subrows(0, columns.len() / people).transpose());
                for (column, products) in columns.chunks_mut(people).zip(products.chunks(below.nrows())) {
                    column[panel * PANEL..]
                        .iter_mut()
                        .zip(products)
                        .for_each(|(total, &product)| *total += f64::from(product));
                }
            })?;
            progress::advance(values.len());
        }
        match missing {
            Missing::Mean => matrix /= variants as f64,
            Missing::Pairwise => {
                Bands::new(&self.calls)?.called_together(|[a, b], called| matrix[(b, a)] /= f64::from(called.max(1)))?
            }
        }
        matrix.fill_upper_triangle_with_lower_triangle();
        Ok(matrix)
    }

    /// The largest eigenvalues of [`Centred::relationships`], and their vectors.
    pub fn components(&self, count: usize, missing: Missing) -> Result<(Vec<f64>, DMatrix<f64>)> {
        let people = self.calls.people();
        if count == 0 || count >= people || count > self.calls.variants() {
            bail!("{count} components cannot come from {people} people and {} variants that vary", self.calls.variants(); "set `components`");
        } else if people <= 2 * krylov::basis_size(count) {
            let (values, vectors) = dense::eigen(&self.relationships(missing)?)?;
            return Ok((values[..count].to_vec(), vectors.columns(0, count).into_owned()));
        } else if missing == Missing::Pairwise {
            let matrix = self.relationships(missing)?;
            return krylov::largest(people, count, &|block| {
                Ok(dense::product(dense::view(&matrix), dense::view(block)))
            });
        }
        let packed = Packed::new(self)?;
        krylov::largest(people, count, &|block| packed.times(block))
    }
}

type Lanes = [f32; WIDTH];

/// The matrix as an operator that never expands a call. One byte has a person's codes at four variants, so vectors are
/// summed into 256 bins by it, and the result is looked up in a table of 256.
struct Packed<'a> {
    values: &'a [[f32; 4]],
    /// For each run of 12 variants, three bytes for each person.
    runs: Vec<Vec<[u8; BYTES]>>,
}

/// This many sets of bins fit in the fastest cache.
const BYTES: usize = 3;
const RUN: usize = 4 * BYTES;
/// The runs that are summed in single precision.
const RUNS_AT_ONCE: usize = 128;

#[inline(always)]
fn add(a: Lanes, b: Lanes) -> Lanes {
    scale_and_add(a, 1.0, b)
}

#[inline(always)]
fn scale_and_add(mut a: Lanes, factor: f32, b: Lanes) -> Lanes {
    for lane in 0..WIDTH {
        a[lane] += factor * b[lane];
    }
    a
}

impl<'a> Packed<'a> {
    fn new(centred: &'a Centred) -> Result<Self> {
        let (calls, people) = (&centred.calls, centred.calls.people());
        limits::reserve::<u8>(people * calls.variants() / 4)?;
        let run = |&first: &usize| {
            let (mut row, mut bytes) = (Row::default(), vec![[0; BYTES]; people.next_multiple_of(4)]);
            for (place, variant) in (first..calls.variants()).take(RUN).enumerate() {
                calls.read(variant, &mut row);
                for (four, byte) in bytes.as_chunks_mut::<4>().0.iter_mut().zip(row.bytes()) {
                    (0..4).for_each(|person| four[person][place / 4] |= (byte >> (2 * person) & 3) << (place % 4 * 2));
                }
            }
            Ok(bytes)
        };
        Ok(Self {
            values: &centred.values,
            runs: parallel::map(&(0..calls.variants()).step_by(RUN).collect::<Vec<_>>(), usize::MAX, run)?,
        })
    }

    /// Turns the sum of the vectors in each bin into what a person in that bin receives.
    #[inline(always)]
    fn respond(&self, first: usize, bins: &mut [Lanes; 256]) {
        let mut halves = [[[0.0; WIDTH]; 16]; 2];
        for (high, bins) in bins.as_chunks::<16>().0.iter().enumerate() {
            for (low, &bin) in bins.iter().enumerate() {
                (halves[0][low], halves[1][high]) = (add(halves[0][low], bin), add(halves[1][high], bin));
            }
        }
        for (half, sums) in halves.iter_mut().enumerate() {
            let values = [0, 1].map(|variant| self.values.get(first + 2 * half + variant).copied().unwrap_or_default());
            let mut loadings = [[0.0; WIDTH]; 2];
            for (codes, &sum) in sums.iter().enumerate() {
                loadings = [
                    scale_and_add(loadings[0], values[0][codes & 3], sum),
                    scale_and_add(loadings[1], values[1][codes >> 2], sum),
                ];
            }
            for (codes, sum) in sums.iter_mut().enumerate() {
                *sum = scale_and_add(
                    scale_and_add([0.0; WIDTH], values[0][codes & 3], loadings[0]),
                    values[1][codes >> 2],
                    loadings[1],
                );
            }
        }
        for (codes, bin) in bins.iter_mut().enumerate() {
            *bin = add(halves[0][codes & 15], halves[1][codes >> 4]);
        }
    }

    #[inline(always)]
    fn part(&self, runs: Range<usize>, vectors: &[Lanes]) -> Vec<Lanes> {
        let mut totals = vec![[0.0; WIDTH]; vectors.len()];
        for run in runs {
            let Aligned(bins) = &mut Aligned([[[0.0; WIDTH]; 256]; BYTES]);
            for (bytes, &vector) in self.runs[run].iter().zip(vectors) {
                for (bins, &byte) in bins.iter_mut().zip(bytes) {
                    bins[usize::from(byte)] = add(bins[usize::from(byte)], vector);
                }
            }
            for (place, bins) in bins.iter_mut().enumerate() {
                self.respond(run * RUN + 4 * place, bins);
            }
            for (bytes, total) in self.runs[run].iter().zip(&mut totals) {
                let mut sum = *total;
                for (bins, &byte) in bins.iter().zip(bytes) {
                    sum = add(sum, bins[usize::from(byte)]);
                }
                *total = sum;
            }
        }
        totals
    }

    fn times(&self, block: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        let vectors: Vec<Lanes> = block.row_iter().map(|row| std::array::from_fn(|lane| row[lane] as f32)).collect();
        let mut totals = vec![0.0; block.len()];
        for batch in (0..self.runs.len()).step_by(RUNS_AT_ONCE).collect::<Vec<_>>().chunks(32) {
            let part = |&first: &usize| {
                Ok(vectorized(
                    #[inline(always)]
                    || self.part(first..(first + RUNS_AT_ONCE).min(self.runs.len()), &vectors),
                ))
            };
            for part in parallel::map(batch, usize::MAX, part)? {
                totals.iter_mut().zip(part.as_flattened()).for_each(|(total, &more)| *total += f64::from(more));
            }
        }
        Ok(DMatrix::from_row_slice(block.nrows(), WIDTH, &totals) / self.values.len() as f64)
    }
}
