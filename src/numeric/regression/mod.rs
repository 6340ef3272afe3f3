//! Linear and generalised linear models, by Newton's method on an orthonormal basis of the design.

pub mod logistic;
pub mod mixed;
mod profile;
pub mod tiles;

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};

use super::arithmetic::Elementary;
use super::autodiff::{Operation, Real, Var};
use super::distributions::{Aspect, Distribution, Family};
use super::special::{self, LN_SQRT_TAU, ln_choose, ln_factorial, x_ln_y};
use crate::base::{Result, limits};
use logistic::{Estimate, Logistic};
use tiles::Tiles;

const MOST_ITERATIONS: usize = 200;
/// A column is taken for a combination of the earlier ones if less than this share of its length is its own.
const ALIASED: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Link {
    /// With normal errors.
    Identity,
    Logit,
    Probit,
    /// With Poisson counts.
    Log,
}

#[derive(Clone)]
pub struct Problem {
    pub link: Link,
    pub design: Arc<DMatrix<f64>>,
    /// For a binomial model, the share of successes.
    pub response: Arc<Vec<f64>>,
    /// Numbers of trials for a binomial model, and precisions for a normal one.
    pub weights: Arc<Vec<f64>>,
    pub offset: Arc<Vec<f64>>,
}

pub enum Outcome {
    Solved(Solution),
    /// This column is a combination of those before it.
    Aliased(usize),
}

pub struct Solution {
    pub coefficients: DVector<f64>,
    /// From the expected information, with a normal model's variance estimated without bias.
    pub covariance: DMatrix<f64>,
    pub predictor: DVector<f64>,
    pub deviance: f64,
    pub ln_likelihood: f64,
    pub iterations: usize,
    /// Which coefficients run off to infinity, as they do under separation.
    pub diverging: Vec<bool>,
}

impl Link {
    pub fn mean(self, predictor: f64) -> f64 {
        match self {
            Self::Identity => predictor,
            Self::Logit => special::logistic(predictor),
            Self::Probit => Distribution::STANDARD_NORMAL.tail(predictor, false),
            Self::Log => predictor.exp(),
        }
    }

    /// One observation's log-likelihood less its constant, its slope, and its observed and expected curvature.
    #[inline(always)]
    fn contribution(self, y: f64, eta: f64) -> [f64; 4] {
        match self {
            Self::Identity => [-0.5 * (y - eta).powi(2), y - eta, 1.0, 1.0],
            Self::Logit => unreachable!("`logit_state` does these together"),
            Self::Probit => {
                let (tails, density) = (Distribution::STANDARD_NORMAL.tails(eta), -0.5 * eta * eta - LN_SQRT_TAU);
                let [below, above] = [false, true].map(|upper| (density - tails.ln(upper)).exp());
                let curvature = y * below * (below + eta) + (1.0 - y) * above * (above - eta);
                [
                    y * tails.ln(false) + (1.0 - y) * tails.ln(true),
                    y * below - (1.0 - y) * above,
                    curvature,
                    below * above,
                ]
            }
            Self::Log => {
                let mean = eta.exp();
                [y * eta - mean, y - mean, mean, mean]
            }
        }
    }
}

/// `design = basis * triangle`, by Gram-Schmidt done twice. The error is the first column that adds nothing.
fn orthonormalise(design: &DMatrix<f64>) -> Result<(DMatrix<f64>, DMatrix<f64>), usize> {
    let (mut basis, mut triangle) = (design.clone(), DMatrix::zeros(design.ncols(), design.ncols()));
    for j in 0..design.ncols() {
        let (earlier, mut column) = basis.columns_range_pair_mut(..j, j);
        for _ in 0..2 {
            for (i, unit) in earlier.column_iter().enumerate() {
                let overlap = unit.dot(&column);
                column.axpy(-overlap, &unit, 1.0);
                triangle[(i, j)] += overlap;
            }
        }
        triangle[(j, j)] = column.norm();
        if triangle[(j, j)] <= ALIASED * design.column(j).norm() {
            return Err(j);
        }
        column /= triangle[(j, j)];
    }
    Ok((basis, triangle))
}

/// The columns that are not combinations of those before them.
pub fn independent_columns(design: &DMatrix<f64>) -> Vec<usize> {
    let mut kept: Vec<usize> = (0..design.ncols()).collect();
    while let Err(aliased) = orthonormalise(&design.select_columns(&kept)) {
        kept.remove(aliased);
    }
    kept
}

/// An orthonormal basis of columns that are independent.
pub fn basis_of(design: &DMatrix<f64>) -> DMatrix<f64> {
    orthonormalise(design).expect("dependent columns were taken out").0
}

fn weighted_square(basis: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    let mut square = DMatrix::zeros(basis.ncols(), basis.ncols());
    for (j, column) in basis.column_iter().enumerate() {
        let weighted = column.component_mul(weights);
        for i in 0..=j {
            square[(i, j)] = weighted.dot(&basis.column(i));
            square[(j, i)] = square[(i, j)];
        }
    }
    square
}

struct State {
    predictor: DVector<f64>,
    value: f64,
    slopes: DVector<f64>,
    observed: DVector<f64>,
    expected: DVector<f64>,
}

impl Problem {
    /// One logarithm serves a run of observations with one weight, which more than halves the time of a fit.
    fn logit_state(&self, predictor: DVector<f64>) -> State {
        let odds = predictor.map(|eta| (-eta.abs()).exp());
        let [mut terms, mut slopes, mut curvatures] = [0; 3].map(|_| vec![0.0; predictor.len()]);
        let inputs = self.response.iter().zip(self.weights.iter()).zip(predictor.as_slice()).zip(odds.as_slice());
        for ((((y, weight), eta), odds), ((term, slope), curvature)) in
            inputs.zip(terms.iter_mut().zip(&mut slopes).zip(&mut curvatures))
        {
            let (likelier, excess) = ((1.0 + odds).recip(), y - 0.5 - 0.5f64.copysign(*eta));
            (*term, *slope, *curvature) = (
                weight * excess * eta,
                weight * (excess + (odds * likelier).copysign(*eta)),
                weight * odds * likelier * likelier,
            );
        }
        let mut rest = odds.iter();
        let runs = self.weights.chunks(256).flat_map(|block| block.chunk_by(|a, b| a == b));
        let logs: f64 =
            runs.map(|run| run[0] * rest.by_ref().take(run.len()).map(|odds| 1.0 + odds).product::<f64>().ln()).sum();
        let observed = DVector::from_vec(curvatures);
        State {
            predictor,
            value: crate::data::summary::sum(&terms) - logs,
            slopes: slopes.into(),
            expected: observed.clone(),
            observed,
        }
    }

    fn state(&self, predictor: DVector<f64>) -> State {
        if self.link == Link::Logit {
            return self.logit_state(predictor);
        }
        let [mut terms, mut slopes, mut observed, mut expected] = [0; 4].map(|_| DVector::zeros(predictor.len()));
        for (i, ((&y, &weight), &eta)) in self.response.iter().zip(self.weights.iter()).zip(&predictor).enumerate() {
            [terms[i], slopes[i], observed[i], expected[i]] = self.link.contribution(y, eta).map(|part| weight * part);
        }
        State { predictor, value: crate::data::summary::sum(terms.as_slice()), slopes, observed, expected }
    }

    pub fn solve(&self) -> Result<Outcome> {
        let (basis, triangle) = match orthonormalise(&self.design) {
            Ok(factors) => factors,
            Err(column) => return Ok(Outcome::Aliased(column)),
        };
        let unwind = triangle.try_inverse().ok_or_else(|| error!("the design is singular"))?;
        let offset = DVector::from_column_slice(&self.offset);
        let guess = |(y, offset): (&f64, &f64)| if self.link == Link::Log { (y + 0.5).ln() - offset } else { 0.0 };
        let mut position =
            basis.tr_mul(&DVector::from_iterator(offset.len(), self.response.iter().zip(&offset).map(guess)));
        let mut state = self.state(&basis * &position + &offset);
        let mut diverging = vec![false; basis.ncols()];
        for iteration in 1..=MOST_ITERATIONS {
            limits::check()?;
            let gradient = basis.tr_mul(&state.slopes);
            let factor = weighted_square(&basis, &state.observed)
                .cholesky()
                .ok_or_else(|| error!("the fit broke down"; "look for extreme values, or rescale the predictors"))?;
            let mut step = factor.solve(&gradient);
            let (promise, shift) = (step.dot(&gradient), (&basis * &step).amax());
            let mut next = self.state(&basis * (&position + &step) + &offset);
            while (next.value.is_nan() || next.value < state.value - 1e-12 * (1.0 + state.value.abs()))
                && step.amax() > 1e-300
            {
                step /= 2.0;
                next = self.state(&basis * (&position + &step) + &offset);
            }
            (position, state) = (position + &step, next);
            // Under separation the steps stay long while their gain dies away.
            let is_running_off = self.link != Link::Identity && promise < 1e-9 && shift > 0.02;
            if is_running_off {
                let moves = &unwind * &step;
                diverging =
                    (0..moves.len()).map(|j| moves[j].abs() * self.design.column(j).amax() > 1e-3 * shift).collect();
            }
            if is_running_off || if self.link == Link::Identity { iteration == 2 } else { shift < 1e-6 } {
                let inverse = weighted_square(&basis, &state.expected).cholesky().unwrap_or(factor).inverse();
                return Ok(Outcome::Solved(self.solution(
                    &unwind * position,
                    &unwind * inverse * unwind.transpose(),
                    state,
                    iteration,
                    diverging,
                )));
            }
        }
        bail!("the fit had not converged after {MOST_ITERATIONS} iterations")
    }

    /// Firth's fit of a logistic model whose columns are independent. `None` if it does not converge.
    pub fn firth(&self) -> Result<Option<Estimate>> {
        let Ok((basis, triangle)) = orthonormalise(&self.design) else { return Ok(None) };
        let reach: Vec<f64> = basis.column_iter().map(|column| column.amax()).collect();
        let [response, trials, offset] =
            [&self.response, &self.weights, &self.offset].map(|values| Tiles::column(values));
        let (shared, own) = (&Tiles::of(&basis), &Tiles::from_fn(basis.nrows(), 0, |_, _| 0.0));
        let model = Logistic { shared, own, reach: &reach, response: &response, trials: &trials, offset: &offset };
        Ok(model.firth(DVector::zeros(reach.len()))?.zip(triangle.try_inverse()).map(|(fit, unwind)| Estimate {
            coefficients: &unwind * fit.coefficients,
            covariance: &unwind * fit.covariance * unwind.transpose(),
        }))
    }

    /// As [`Problem::solve`], with Firth's penalty. The log-likelihood is the plain one.
    pub fn solve_penalised(&self) -> Result<Outcome> {
        if let Err(column) = orthonormalise(&self.design) {
            return Ok(Outcome::Aliased(column));
        }
        let Estimate { coefficients, covariance } =
            self.firth()?.ok_or_else(|| error!("Firth's fit did not converge"))?;
        let (state, size) =
            (self.state(&*self.design * &coefficients + DVector::from_column_slice(&self.offset)), coefficients.len());
        Ok(Outcome::Solved(self.solution(coefficients, covariance, state, 0, vec![false; size])))
    }

    fn solution(
        &self,
        coefficients: DVector<f64>,
        mut covariance: DMatrix<f64>,
        state: State,
        iterations: usize,
        diverging: Vec<bool>,
    ) -> Solution {
        let n = self.response.len() as f64;
        let total = |f: &dyn Fn(f64, f64) -> f64| {
            self.response.iter().zip(self.weights.iter()).map(|(&y, &weight)| f(y, weight)).sum::<f64>()
        };
        let (saturated, ln_likelihood) = match self.link {
            Link::Identity => {
                covariance *= -2.0 * state.value / (n - coefficients.len() as f64);
                (
                    0.0,
                    0.5 * total(&|_, weight| weight.ln())
                        - n * (LN_SQRT_TAU + 0.5 + 0.5 * (-2.0 * state.value / n).ln()),
                )
            }
            Link::Log => (total(&|y, _| x_ln_y(y, y) - y), state.value - total(&|y, _| ln_factorial(y))),
            Link::Logit | Link::Probit => {
                let mixed =
                    |f: fn(f64, f64) -> f64| total(&|y, trials| if y == 0.0 || y == 1.0 { 0.0 } else { f(y, trials) });
                let saturated = mixed(|y, trials| trials * (x_ln_y(y, y) + x_ln_y(1.0 - y, 1.0 - y)));
                (saturated, state.value + mixed(|y, trials| ln_choose(trials, (y * trials).round())))
            }
        };
        let deviance = (2.0 * (saturated - state.value)).max(0.0);
        Solution {
            coefficients,
            covariance,
            predictor: state.predictor,
            deviance,
            ln_likelihood,
            iterations,
            diverging,
        }
    }

    /// Each observation's log-likelihood. A normal model's standard deviation follows the coefficients.
    pub fn terms(&self, parameters: Var) -> Var {
        let columns = self.design.ncols();
        let eta = parameters.take(&(0..columns).collect::<Vec<_>>()).transformed(self.design.clone())
            + Var::data(&self.offset);
        let (y, weights) = (Var::data(&self.response), Var::data(&self.weights));
        let density =
            |family, arguments: &[Var]| Var::apply(Operation::Law(family, Aspect::Density { log: true }), arguments);
        let family = match self.link {
            Link::Identity => {
                return density(Family::Normal, &[y, eta, parameters.element(columns) / weights.map(Elementary::Sqrt)]);
            }
            Link::Log => return y * eta - eta.map(Elementary::Exp) - (y + 1.0.into()).map(Elementary::LnGamma),
            Link::Logit => Family::Logistic,
            Link::Probit => Family::Normal,
        };
        let ln_tail = |upper| {
            Var::apply(Operation::Law(family, Aspect::Tail { upper, log: true }), &[eta, 0.0.into(), 1.0.into()])
        };
        let ways =
            self.response.iter().zip(self.weights.iter()).map(|(y, &trials)| ln_choose(trials, (y * trials).round()));
        weights * (y * ln_tail(false) + y.complement() * ln_tail(true)) + Var::data(&Arc::new(ways.collect()))
    }
}
