//! Logistic fits that start near their answer: Newton's method, and Firth's (1993) penalised likelihood, whose estimate
//! is finite under separation.

use nalgebra::{DMatrix, DVector};

use super::tiles::{self, Gram, TILE, Tile, Tiles, add_products, combine, tile};
use crate::base::simd::vectorized;
use crate::base::{Result, limits};

/// A fit ends when a step could move no predictor by more than this. The information is that from before the step.
const SETTLED: f64 = 1e-5;
const MOST_STEPS: usize = 12;
const MOST_FIRTH_STEPS: usize = 1000;

/// Its columns are the shared ones, then its own.
pub struct Logistic<'a> {
    pub shared: &'a Tiles,
    pub own: &'a Tiles,
    /// The largest size of a value in each column.
    pub reach: &'a [f64],
    /// The share of successes.
    pub response: &'a [Tile],
    /// 0 for a row that is left out.
    pub trials: &'a [Tile],
    pub offset: &'a [Tile],
}

/// The fit of the shared columns alone, to everyone.
pub struct Null {
    pub coefficients: DVector<f64>,
    pub people: usize,
    pub information: DMatrix<f64>,
    pub means: Vec<Tile>,
}

/// At the null fit the means are known. If no one is left out, the shared columns' gradient is zero too.
type AtNull<'a> = Option<(&'a [Tile], bool)>;

pub struct Estimate {
    pub coefficients: DVector<f64>,
    pub covariance: DMatrix<f64>,
}

impl Logistic<'_> {
    #[inline(always)]
    fn means(&self, at: usize, coefficients: &[f64]) -> Tile {
        let shared = combine(self.offset[at], self.shared.at(at), coefficients);
        tiles::logistic(&combine(shared, self.own.at(at), &coefficients[self.shared.width..]))
    }

    /// The gradient and the information, when `adjust` has changed each tile's residuals and weights.
    #[inline(always)]
    fn sweep(
        &self,
        coefficients: &[f64],
        whole: bool,
        known_means: AtNull,
        mut adjust: impl FnMut(usize, &Tile, &mut Tile, &mut Tile),
    ) -> (DVector<f64>, DMatrix<f64>) {
        let (mut gradient, mut information) = (vec![[0.0; 4]; coefficients.len()], Gram::new(coefficients.len()));
        for (at, (response, trials)) in self.response.iter().zip(self.trials).enumerate() {
            let means = if let Some((known, _)) = known_means { known[at] } else { self.means(at, coefficients) };
            let (mut residuals, mut weights) =
                (tile(|i| trials[i] * (response[i] - means[i])), tile(|i| trials[i] * means[i] * (1.0 - means[i])));
            adjust(at, &means, &mut residuals, &mut weights);
            if !matches!(known_means, Some((_, true))) {
                add_products(&mut gradient, &residuals, self.shared.at(at));
            }
            add_products(&mut gradient[self.shared.width..], &residuals, self.own.at(at));
            information.add(&weights, self.shared.at(at), self.own.at(at), whole);
        }
        (DVector::from_iterator(gradient.len(), gradient.into_iter().map(tiles::total)), information.matrix())
    }

    /// The gradient and the information, which unless `whole` lacks the block of the shared columns.
    fn derivatives(&self, coefficients: &DVector<f64>, whole: bool, means: AtNull) -> (DVector<f64>, DMatrix<f64>) {
        vectorized(
            #[inline(always)]
            || self.sweep(coefficients.as_slice(), whole, means, |_, _, _, _| {}),
        )
    }

    fn shift(&self, step: &DVector<f64>) -> f64 {
        step.iter().zip(self.reach).map(|(step, reach)| step.abs() * reach).sum()
    }

    /// The first steps borrow the shared columns' information from the null fit, since that is most of a step's work.
    /// The estimate is of its own columns alone, and is `None` if it does not converge briskly.
    pub fn newton(&self, null: &Null, people: usize) -> Option<Estimate> {
        let (near, start) = (
            &null.information * (people as f64 / null.people as f64),
            null.coefficients.clone().resize_vertically(self.reach.len(), 0.0),
        );
        let (mut coefficients, mut whole, mut last_shift) = (start, false, 0.0);
        for count in 0..MOST_STEPS {
            let (gradient, mut information) =
                self.derivatives(&coefficients, whole, (count == 0).then_some((&null.means, people == null.people)));
            if !whole {
                information.view_mut((0, 0), near.shape()).copy_from(&near);
            }
            let factor = information.cholesky()?;
            let step = factor.solve(&gradient);
            let shift = Some(self.shift(&step)).filter(|&shift| shift < 10.0)?;
            coefficients += step;
            if whole && shift < SETTLED {
                let (first, size) = (self.shared.width, self.own.width);
                let corner = factor.l_dirty().view((first, first), (size, size)).lower_triangle();
                let covariance = (&corner * corner.transpose()).try_inverse()?;
                return Some(Estimate { coefficients: coefficients.remove_rows(0, first), covariance });
            }
            // At the rate so far, would the next step be the last?
            whole |= count == 3 || shift * shift < SETTLED * last_shift || shift < SETTLED;
            last_shift = shift;
        }
        None
    }

    /// Its covariance is from the ordinary information at the penalised estimate. `None` if that is singular.
    pub fn firth(&self, start: DVector<f64>) -> Result<Option<Estimate>> {
        let (mut coefficients, mut rate, mut last) = (start, 1.0, DVector::zeros(self.reach.len()));
        for _ in 0..MOST_FIRTH_STEPS {
            limits::check()?;
            let Some(factor) = self.derivatives(&coefficients, true, None).1.cholesky() else { break };
            let Some(whitener) = factor.l().transpose().try_inverse() else { break };
            let (gradient, curvature) = self.penalised(&coefficients, &whitener);
            let Some(step) = curvature.cholesky().map(|curvature| curvature.solve(&gradient)) else { break };
            let shift = self.shift(&step);
            if shift < 1e-2 * SETTLED {
                return Ok(Some(Estimate { coefficients: coefficients + step, covariance: factor.inverse() }));
            }
            // The curvature is approximate, so a step that turns back is taken as a sign of overshooting.
            rate =
                if gradient.dot(&last) < -0.25 * gradient.dot(&step) { 0.5 * rate } else { f64::min(1.0, 1.25 * rate) };
            coefficients += &step * (rate * f64::min(1.0, 5.0 / shift));
            last = step;
        }
        Ok(None)
    }

    /// The penalty acts as half a success and half a failure, times its leverage, added to each row.
    fn penalised(&self, coefficients: &DVector<f64>, whitener: &DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let (size, split) = (coefficients.len(), self.shared.width);
        vectorized(
            #[inline(always)]
            || {
                self.sweep(
                    coefficients.as_slice(),
                    true,
                    None,
                    #[inline(always)]
                    |at, means, residuals, weights| {
                        let mut squares = [0.0; TILE];
                        for (j, direction) in whitener.as_slice().chunks(size).enumerate() {
                            let along = combine(
                                combine([0.0; TILE], self.shared.at(at), &direction[..=j]),
                                self.own.at(at),
                                &direction[split.min(j + 1)..=j],
                            );
                            squares = tile(|i| along[i].mul_add(along[i], squares[i]));
                        }
                        let leverages = tile(|i| weights[i] * squares[i]);
                        *residuals = tile(|i| residuals[i] + leverages[i] * (0.5 - means[i]));
                        *weights = tile(|i| weights[i] + leverages[i] * means[i] * (1.0 - means[i]));
                    },
                )
            },
        )
    }
}
