//! Columns cut into short tiles, for fits that are repeated at every variant. All the columns of one tile lie side by
//! side, so a pass reads memory once, and each operation on a tile is a few vector instructions.

use nalgebra::DMatrix;

use crate::base::simd::keep_lanes;

pub const TILE: usize = 32;
pub type Quad = [f64; 4];
pub type Tile = [f64; TILE];

/// The last tile is padded with zeros.
#[derive(Clone)]
pub struct Tiles {
    pub width: usize,
    pub tiles: Vec<Tile>,
}

impl Tiles {
    pub fn from_fn(rows: usize, width: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let tile = |index: usize| {
            let first = index / width * TILE;
            std::array::from_fn(|i| if first + i < rows { value(first + i, index % width) } else { 0.0 })
        };
        Self { width, tiles: (0..rows.div_ceil(TILE) * width).map(tile).collect() }
    }

    pub fn of(matrix: &DMatrix<f64>) -> Self {
        Self::from_fn(matrix.nrows(), matrix.ncols(), |row, column| matrix[(row, column)])
    }

    pub fn column(values: &[f64]) -> Vec<Tile> {
        Self::from_fn(values.len(), 1, |row, _| values[row]).tiles
    }

    #[inline(always)]
    pub fn at(&self, tile: usize) -> &[Tile] {
        &self.tiles[tile * self.width..][..self.width]
    }
}

#[inline(always)]
pub fn tile(f: impl Fn(usize) -> f64) -> Tile {
    let mut values = [0.0; TILE];
    for (i, value) in values.iter_mut().enumerate() {
        *value = f(i);
    }
    values
}

/// Adds each column times its coefficient.
#[inline(always)]
pub fn combine(mut total: Tile, columns: &[Tile], coefficients: &[f64]) -> Tile {
    for (column, &coefficient) in columns.iter().zip(coefficients) {
        for i in 0..TILE {
            total[i] = column[i].mul_add(coefficient, total[i]);
        }
    }
    total
}

/// Adds each column's product with `factor` to its own four partial sums.
#[inline(always)]
pub fn add_products(sums: &mut [Quad], factor: &Tile, columns: &[Tile]) {
    for (sum, column) in sums.iter_mut().zip(columns) {
        keep_lanes();
        let mut partial = *sum;
        for (a, b) in factor.as_chunks::<4>().0.iter().zip(column.as_chunks::<4>().0) {
            for lane in 0..4 {
                partial[lane] = a[lane].mul_add(b[lane], partial[lane]);
            }
        }
        *sum = partial;
    }
}

pub fn total([a, b, c, d]: Quad) -> f64 {
    (a + b) + (c + d)
}

/// Weighted products of every pair among some shared columns, followed by a variant's own.
pub struct Gram {
    size: usize,
    sums: Vec<Quad>,
}

impl Gram {
    pub fn new(size: usize) -> Self {
        Self { size, sums: vec![[0.0; 4]; size * size] }
    }

    /// Products of two shared columns are passed over unless `whole`.
    #[inline(always)]
    pub fn add(&mut self, weights: &Tile, shared: &[Tile], own: &[Tile], whole: bool) {
        for (j, column) in shared.iter().enumerate().take(if whole { shared.len() } else { 0 }) {
            add_products(&mut self.sums[j * self.size..], &tile(|i| weights[i] * column[i]), &shared[..=j]);
        }
        for (j, column) in own.iter().enumerate() {
            let (weighted, sums) = (tile(|i| weights[i] * column[i]), &mut self.sums[(shared.len() + j) * self.size..]);
            add_products(sums, &weighted, shared);
            add_products(&mut sums[shared.len()..], &weighted, &own[..=j]);
        }
    }

    pub fn matrix(&self) -> DMatrix<f64> {
        DMatrix::from_fn(self.size, self.size, |i, j| total(self.sums[i.max(j) * self.size + i.min(j)]))
    }
}

/// The logistic function, to 14 digits, with no branch or call to stop it being vectorised.
#[inline(always)]
pub fn logistic(predictor: &Tile) -> Tile {
    /// Adding this rounds to a whole number, which is then in the lowest bits.
    const ROUNDER: f64 = 1.5 * (1u64 << 52) as f64;
    const INVERSE_FACTORIALS: [f64; 12] = {
        let (mut terms, mut n) = ([1.0; 12], 1);
        while n < 12 {
            terms[n] = terms[n - 1] / n as f64;
            n += 1;
        }
        terms
    };
    let mut means = [0.0; TILE];
    for (mean, predictor) in means.iter_mut().zip(predictor) {
        let x = (-predictor).clamp(-700.0, 700.0);
        let shifted = x.mul_add(std::f64::consts::LOG2_E, ROUNDER);
        let rest = (shifted - ROUNDER).mul_add(-std::f64::consts::LN_2, x);
        // The series is summed as a tree (Estrin's scheme), since each step of a chain would wait for the last.
        let (pair, square) = (|n: usize| rest.mul_add(INVERSE_FACTORIALS[n + 1], INVERSE_FACTORIALS[n]), rest * rest);
        let (four, fourth) = (|n: usize| square.mul_add(pair(n + 2), pair(n)), square * square);
        let series = fourth.mul_add(fourth.mul_add(four(8), four(4)), four(0));
        *mean = series.mul_add(f64::from_bits(shifted.to_bits().wrapping_add(1023) << 52), 1.0).recip();
    }
    means
}
