//! A model's values and derivatives, from a tape where that can be trusted, and otherwise by interpretation.

use std::ops::Range;

use nalgebra::{DMatrix, DVector};

use super::{Model, Space, differences};
use crate::base::{Error, ErrorKind, Result};
use crate::data::{number, summary};
use crate::numeric::autodiff::Tape;

/// How far inside a boundary to look for the limit of a formula that is undefined on it, as `0 * log(0)` is.
const HAIR: f64 = 1e-13;

/// The log-likelihood near a point. Rows and columns of fixed parameters are zero.
#[derive(Clone, Debug)]
pub struct Local {
    pub value: f64,
    pub gradient: DVector<f64>,
    /// Minus the Hessian. It is empty unless it was asked for.
    pub information: DMatrix<f64>,
}

impl Local {
    pub fn is_finite(&self) -> bool {
        self.value.is_finite() && self.gradient.iter().chain(&self.information).all(|x| x.is_finite())
    }
}

/// It lasts for one task, since the variables that a script's formula reads may change between tasks.
pub struct Evaluator<'a> {
    pub model: &'a Model,
    tape: Option<Tape>,
    /// Why there is no tape.
    pub untraced: Option<String>,
    /// The model's counts, or others in a bootstrap.
    pub weights: Option<Vec<f64>>,
    terms: usize,
}

fn undefined_if_outside<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == ErrorKind::Domain { Ok(None) } else { Err(error) })
}

/// A term that has no weight may be infinite.
pub(super) fn weighted_sum(mut terms: Vec<f64>, weights: Option<&[f64]>) -> f64 {
    terms
        .iter_mut()
        .zip(weights.unwrap_or_default())
        .for_each(|(term, &weight)| *term = if weight == 0.0 { 0.0 } else { *term * weight });
    summary::sum(&terms)
}

fn agree(a: &[f64], b: &[f64]) -> bool {
    a.len() == b.len()
        && a.iter()
            .zip(b)
            .all(|(a, b)| a == b || (a - b).abs() <= 1e-9 * (1.0 + a.abs()) || !(a.is_finite() || b.is_finite()))
}

impl<'a> Evaluator<'a> {
    pub fn new(model: &'a Model, point: &[f64]) -> Result<Self> {
        let mut evaluator = Self { model, tape: None, untraced: None, weights: model.counts.clone(), terms: 0 };
        evaluator.terms = evaluator.terms(point)?.len();
        model.check_terms(evaluator.terms)?;
        evaluator.verify(point)?;
        if evaluator.untraced.is_some() && !agree(&evaluator.terms(point)?, &evaluator.terms(point)?) {
            bail!("the log-likelihood gives different values at one point"; "draw random numbers outside it, and do not let it change what it reads");
        }
        Ok(evaluator)
    }

    /// Holds the tape to plain evaluation, and gives it up if they differ. True if nothing has changed.
    pub fn verify(&mut self, point: &[f64]) -> Result<bool> {
        if undefined_if_outside(self.position(point))? == Some(true)
            && let Some(plain) = self.model.formula.interpret(point).map(undefined_if_outside).transpose()?.flatten()
            && self.tape.as_ref().is_some_and(|tape| !agree(tape.terms(), &plain))
        {
            (self.tape, self.untraced) = (None, Some("it does something that a recording misses".to_owned()));
            return Ok(false);
        }
        Ok(true)
    }

    /// Brings the tape to this point, recording it anew if need be. False if there is no tape.
    fn position(&mut self, point: &[f64]) -> Result<bool> {
        if self.untraced.is_some() || self.tape.as_mut().map_or(Ok(false), |tape| tape.replay(point))? {
            return Ok(self.untraced.is_none());
        }
        match Tape::record(point, |parameters| self.model.formula.record(parameters)) {
            Ok(tape) => self.tape = Some(tape),
            Err(error) if !error.is_catchable() => return Err(error),
            Err(error) => {
                self.model.formula.interpret(point).unwrap_or_else(|| Err(error.clone()))?;
                (self.tape, self.untraced) = (None, Some(error.message().to_owned()));
            }
        }
        Ok(self.untraced.is_none())
    }

    fn tape_at(&mut self, point: &[f64]) -> Result<Option<&mut Tape>> {
        Ok(if self.position(point)? { self.tape.as_mut() } else { None })
    }

    pub fn terms(&mut self, point: &[f64]) -> Result<Vec<f64>> {
        let terms = match self.tape_at(point)? {
            Some(tape) => tape.terms().to_vec(),
            None => self.model.formula.terms(point)?,
        };
        if self.terms > 0 && terms.len() != self.terms {
            bail!("the log-likelihood has {} terms at one point and {} at another", self.terms, terms.len(); "return their `sum`");
        }
        Ok(terms)
    }

    /// The number of terms, if each is an observation or a class of like ones.
    pub fn separate_terms(&self, purpose: &str) -> Result<usize> {
        if self.model.has_total || (self.terms < 2 && self.model.counts.is_none()) {
            bail!("{purpose} needs a term for each observation"; "let the log-likelihood return a vector, without `sum`");
        }
        Ok(self.terms)
    }

    pub fn weight(&self, term: usize) -> f64 {
        self.weights.as_ref().map_or(1.0, |weights| weights[term])
    }

    /// NaN where a distribution's parameter leaves its domain.
    pub fn total(&mut self, point: &[f64]) -> Result<f64> {
        Ok(undefined_if_outside(self.terms(point))?
            .map_or(f64::NAN, |terms| weighted_sum(terms, self.weights.as_deref())))
    }

    fn is_on_edge(space: &Space, point: &[f64]) -> bool {
        point.iter().zip(&space.bounds).any(|(x, bounds)| bounds.contains(x))
            || space.orders.iter().any(|&[high, low]| point[high] == point[low])
    }

    /// Fixed values are moved too.
    fn just_inside(space: &Space, point: &[f64]) -> Vec<f64> {
        Space { fixed: vec![false; space.len()], ..space.clone() }.inward(point, HAIR)
    }

    /// The log-likelihood, or its limit on a boundary. Where it is undefined, minus infinity.
    pub fn value(&mut self, point: &[f64]) -> Result<f64> {
        let (space, mut value) = (&self.model.space, self.total(point)?);
        if value.is_nan() && Self::is_on_edge(space, point) {
            let inside = Self::just_inside(space, point);
            let closer: Vec<f64> = inside.iter().zip(point).map(|(inside, x)| x + 0.1 * (inside - x)).collect();
            let [near, nearer] = [self.total(&inside)?, self.total(&closer)?];
            value = if (nearer - near).abs() < 1e-3 { nearer } else { (nearer - near) * f64::INFINITY };
        }
        Ok(if value.is_nan() { f64::NEG_INFINITY } else { value })
    }

    /// Fails, naming the point and if possible the operation, unless the log-likelihood is finite.
    pub fn require_finite(&mut self, point: &[f64]) -> Result<f64> {
        let value = self.value(point)?;
        if value.is_finite() {
            return Ok(value);
        }
        let problem = format!(
            "the log-likelihood is {} at {}",
            number::exact(self.total(point)?),
            self.model.space.describe(point)
        );
        let error =
            self.model.formula.explain(point).map_or_else(|| Error::new(&problem), |cause| cause.prefixed(&problem));
        Err(error
            .or_hint(|| "choose a start at which the data are possible, and declare each parameter's range".to_owned()))
    }

    /// In the parameters that are free in `space`.
    pub fn local(&mut self, space: &Space, point: &[f64], with_information: bool) -> Result<Local> {
        let value = self.value(point)?;
        let mut local =
            Local { value, gradient: DVector::from_element(point.len(), f64::NAN), information: DMatrix::zeros(0, 0) };
        let inside = Self::is_on_edge(space, point).then(|| Self::just_inside(space, point));
        let points: Vec<&[f64]> = [point].into_iter().chain(inside.as_deref()).collect();
        for (exact, &point) in
            [true, false].into_iter().flat_map(|exact| points.iter().map(move |point| (exact, point)))
        {
            if !value.is_finite() || local.is_finite() {
                break;
            }
            let found = if exact {
                self.exact(space, point, with_information)
            } else {
                self.differenced(space, point, with_information).map(Some)
            };
            if let Some((gradient, hessian)) = undefined_if_outside(found)?.flatten() {
                local = Local { value, gradient, information: -hessian };
                (0..space.len()).filter(|&i| space.fixed[i]).for_each(|i| local.gradient[i] = 0.0);
            }
        }
        Ok(local)
    }

    fn exact(
        &mut self,
        space: &Space,
        point: &[f64],
        with_hessian: bool,
    ) -> Result<Option<(DVector<f64>, DMatrix<f64>)>> {
        let is_positioned = self.position(point)?;
        let (Some(tape), weights) = (self.tape.as_mut().filter(|_| is_positioned), self.weights.as_deref()) else {
            return Ok(None);
        };
        Ok(Some(if with_hessian {
            tape.hessian(weights, &space.free())?
        } else {
            (tape.gradient(weights)?, DMatrix::zeros(0, 0))
        }))
    }

    fn differenced(
        &mut self,
        space: &Space,
        centre: &[f64],
        with_hessian: bool,
    ) -> Result<(DVector<f64>, DMatrix<f64>)> {
        let total = &mut |point: &[f64]| Ok(DVector::from_element(1, self.total(point)?));
        let steps = differences::steps(space, centre, total)?;
        let gradient =
            &mut |point: &[f64]| Ok(differences::jacobian(space, centre, &steps, point, 1, total)?.row(0).transpose());
        let hessian = if with_hessian {
            differences::jacobian(space, centre, &steps, centre, centre.len(), gradient)?
        } else {
            DMatrix::zeros(0, 0)
        };
        Ok((gradient(centre)?, (&hessian + hessian.transpose()) / 2.0))
    }

    /// Each term's gradient, as a row.
    pub fn scores(&mut self, space: &Space, point: &[f64]) -> Result<DMatrix<f64>> {
        let is_defined = self.terms(point).is_ok_and(|terms| terms.iter().all(|term| term.is_finite()));
        let point = &if is_defined { point.to_vec() } else { Self::just_inside(space, point) };
        if let Some(tape) = self.tape_at(point)? {
            return tape.jacobian();
        }
        let rows = self.terms;
        let terms = &mut |point: &[f64]| self.terms(point).map(DVector::from_vec);
        let steps = differences::steps(space, point, terms)?;
        differences::jacobian(space, point, &steps, point, rows, terms)
    }

    /// The sum of the scores' outer products, each with its weight.
    pub fn score_products(&mut self, space: &Space, point: &[f64], weights: &[f64]) -> Result<DMatrix<f64>> {
        let mut scores = self.scores(space, point)?;
        for (mut row, &weight) in scores.row_iter_mut().zip(weights) {
            if weight > 0.0 { row *= weight.sqrt() } else { row.fill(0.0) }
        }
        (0..space.len()).filter(|&i| space.fixed[i]).for_each(|i| scores.column_mut(i).fill(0.0));
        Ok(scores.tr_mul(&scores))
    }

    pub fn all_weights(&self) -> Vec<f64> {
        (0..self.terms).map(|term| self.weight(term)).collect()
    }

    /// Fisher's information, if the terms of each sample are the log probabilities of all its possible classes.
    pub fn expected_information(&mut self, space: &Space, point: &[f64]) -> Result<Option<DMatrix<f64>>> {
        let Some(counts) = self.weights.clone() else { return Ok(None) };
        let probabilities: Vec<f64> = self.terms(point)?.iter().map(|term| term.exp()).collect();
        let expected = |sample: Range<usize>| {
            let (size, probabilities) = (summary::sum(&counts[sample.clone()]), &probabilities[sample]);
            ((summary::sum(probabilities) - 1.0).abs() < 1e-9)
                .then(|| probabilities.iter().map(|p| size * p).collect::<Vec<_>>())
        };
        let expected: Option<Vec<Vec<f64>>> = self.model.samples(self.terms).into_iter().map(expected).collect();
        expected.map(|expected| self.score_products(space, point, &expected.concat())).transpose()
    }

    /// The gradient of the sum of these terms, some of which may be repeated.
    pub fn batch_gradient(&mut self, space: &Space, point: &[f64], batch: &[usize]) -> Result<DVector<f64>> {
        if let Some(mut small) = self.tape.as_ref().and_then(|tape| tape.restricted(batch)) {
            small.replay(point)?;
            return small.gradient(None);
        }
        let mut weights = vec![0.0; self.terms];
        batch.iter().for_each(|&term| weights[term] += 1.0);
        let all = self.weights.replace(weights);
        let local = self.local(space, point, false);
        self.weights = all;
        Ok(local?.gradient)
    }
}
