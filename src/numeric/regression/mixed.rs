//! The linear mixed model y = X b + u + e, with var(u) = vg K and var(e) = ve I. In the basis of K's eigenvectors it is
//! a weighted regression, and its likelihood is profiled down to one number: the share of the variance that u has.

use nalgebra::{DMatrix, DVector};

use super::tiles::{self, Gram, TILE, Tile, Tiles, add_products, tile};
use crate::base::Result;
use crate::base::simd::vectorized;
use crate::numeric::scalar;

pub const LARGEST_SHARE: f64 = 1.0 - 1e-5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Criterion {
    Restricted,
    Full,
}

/// Everything is rotated.
#[derive(Clone, Copy)]
pub struct Mixed<'a> {
    pub rows: usize,
    /// K's eigenvalues, scaled to a mean of 1.
    pub spectrum: &'a [Tile],
    /// The response, then the covariates.
    pub shared: &'a Tiles,
    pub own: &'a Tiles,
    pub criterion: Criterion,
}

pub struct Profiled {
    pub share: f64,
    /// Less a constant.
    pub ln_likelihood: f64,
    pub slope: f64,
    pub coefficients: DVector<f64>,
    /// The coefficients' covariance, over ve.
    pub unscaled: DMatrix<f64>,
    pub residual_squares: f64,
    pub residual_df: f64,
}

impl Mixed<'_> {
    pub fn at(&self, share: f64) -> Result<Profiled> {
        let (ratio, size) = (share / (1.0 - share), self.shared.width + self.own.width);
        let (mut plain, mut tilted, mut trace, mut ln_determinant) =
            (Gram::new(size), Gram::new(size), [[0.0; 4]], 0.0);
        vectorized(
            #[inline(always)]
            || {
                // No variance passes 1e10, so a product of 24 cannot overflow.
                for (run, spectra) in self.spectrum.chunks(24).enumerate() {
                    let mut products = [1.0; TILE];
                    for (at, spectrum) in (24 * run..).zip(spectra) {
                        let variances = tile(|i| ratio.mul_add(spectrum[i], 1.0));
                        let weights = tile(|i| variances[i].recip());
                        products = tile(|i| products[i] * variances[i]);
                        add_products(&mut trace, &weights, std::slice::from_ref(spectrum));
                        plain.add(&weights, self.shared.at(at), self.own.at(at), true);
                        tilted.add(
                            &tile(|i| weights[i] * weights[i] * spectrum[i]),
                            self.shared.at(at),
                            self.own.at(at),
                            true,
                        );
                    }
                    ln_determinant += products.iter().map(|product| product.ln()).sum::<f64>();
                }
            },
        );
        let (plain, tilted, design) = (plain.matrix(), tilted.matrix(), (size - 1, size - 1));
        let factor =
            plain.view((1, 1), design).into_owned().cholesky().ok_or_else(|| error!("the design is singular"))?;
        let (coefficients, unscaled) = (factor.solve(&plain.column(0).rows(1, size - 1)), factor.inverse());
        let residual = coefficients.clone().insert_row(0, -1.0);
        let (residual_squares, residual_df) = (residual.dot(&(&plain * &residual)), (self.rows + 1 - size) as f64);
        let (df, ln_lost, trace_lost) = match self.criterion {
            Criterion::Full => (self.rows as f64, 0.0, 0.0),
            Criterion::Restricted => (residual_df, factor.ln_determinant(), unscaled.dot(&tilted.view((1, 1), design))),
        };
        let slope = 0.5
            * (df * residual.dot(&(&tilted * &residual)) / residual_squares - tiles::total(trace[0]) + trace_lost)
            / (1.0 - share).powi(2);
        let ln_likelihood = -0.5 * (ln_determinant + ln_lost + df * residual_squares.ln());
        Ok(Profiled { share, ln_likelihood, slope, coefficients, unscaled, residual_squares, residual_df })
    }

    /// The first top uphill from `start`. `curvature` is a guess, for the length of the first step.
    pub fn climb(&self, start: f64, curvature: f64) -> Result<Profiled> {
        let mut seen = vec![self.at(start)?];
        let mut step = (1.2 * seen[0].slope / curvature).clamp(-0.1, 0.1);
        loop {
            let here = &seen[seen.len() - 1];
            let (from, to) = (here.share, (here.share + step).clamp(0.0, LARGEST_SHARE));
            if to == from || step.is_nan() {
                return Ok(seen.swap_remove(seen.len() - 1));
            }
            seen.push(self.at(to)?);
            if seen[seen.len() - 1].slope * step <= 0.0 {
                let mut slope = |share: f64| match seen.iter().find(|point| point.share == share) {
                    Some(point) => Ok(point.slope),
                    None => self.at(share).map(|point| (point.slope, seen.push(point)).0),
                };
                let top = scalar::root(&mut slope, from, to, 1e-7)?;
                return seen.into_iter().find(|point| point.share == top).map_or_else(|| self.at(top), Ok);
            }
            step *= 3.0;
        }
    }

    /// The highest top, with the curvature there.
    pub fn maximum(&self) -> Result<(Profiled, f64)> {
        let tops =
            [0.02, 0.2, 0.5, 0.8, 0.98].into_iter().map(|start| self.climb(start, 1.0)).collect::<Result<Vec<_>>>()?;
        let best =
            tops.into_iter().max_by(|a, b| a.ln_likelihood.total_cmp(&b.ln_likelihood)).expect("there are starts");
        let [low, high] = [(best.share - 1e-5).max(0.0), (best.share + 1e-5).min(LARGEST_SHARE)];
        Ok((best, (self.at(low)?.slope - self.at(high)?.slope) / (high - low)))
    }

    /// The shares on each side of a top at which the log-likelihood has fallen by `drop`, or else the ends.
    pub fn interval(&self, top: &Profiled, drop: f64) -> Result<[f64; 2]> {
        let mut excess = |share: f64| Ok(self.at(share)?.ln_likelihood - top.ln_likelihood + drop);
        let mut end = |far: f64| {
            if excess(far)? >= 0.0 { Ok(far.round()) } else { scalar::root(&mut excess, top.share, far, 1e-9) }
        };
        Ok([end(0.0)?, end(LARGEST_SHARE)?])
    }
}
