//! The one kind of model under every optimizer, interval and test: a formula for log-likelihood terms, over a space
//! of parameters.

mod differences;
mod evaluator;
mod space;

use std::ops::Range;
use std::rc::Rc;

pub use evaluator::{Evaluator, Local};
pub use space::{Block, Constraint, Shape, Space};

use super::autodiff::{Tape, Var};
use super::em::EmProblem;
use crate::base::{Result, words};

pub trait Formula: std::any::Any {
    /// The terms, from all the parameters as one vector.
    fn record(&self, parameters: Var) -> Result<Var>;

    /// The terms, computed without a tape, by a formula that a tape might not follow faithfully.
    fn interpret(&self, _point: &[f64]) -> Option<Result<Vec<f64>>> {
        None
    }

    /// Why the terms are not finite at this point, if the formula can tell.
    fn explain(&self, _point: &[f64]) -> Option<crate::base::Error> {
        None
    }

    fn terms(&self, point: &[f64]) -> Result<Vec<f64>> {
        self.interpret(point)
            .unwrap_or_else(|| Ok(Tape::record(point, |parameters| self.record(parameters))?.terms().to_vec()))
    }
}

impl<F: Fn(Var) -> Result<Var> + 'static> Formula for F {
    fn record(&self, parameters: Var) -> Result<Var> {
        self(parameters)
    }
}

#[derive(Clone)]
pub struct Model {
    pub space: Space,
    pub formula: Rc<dyn Formula>,
    /// How many independent observations each term stands for. Without them, each stands for one.
    pub counts: Option<Vec<f64>>,
    /// The terms of each separate sample, if there are several.
    pub samples: Vec<Range<usize>>,
    /// Whether some term is a whole sample's total, so that observations cannot be told apart.
    pub has_total: bool,
    pub em: Option<Rc<dyn EmProblem>>,
    /// What it is a model of, for its display.
    pub title: Option<String>,
}

impl Model {
    pub fn new(space: Space, formula: impl Formula + 'static) -> Self {
        Self {
            space,
            formula: Rc::new(formula),
            counts: None,
            samples: Vec::new(),
            has_total: false,
            em: None,
            title: None,
        }
    }

    pub fn with_counts(self, counts: Vec<f64>) -> Self {
        Self { counts: Some(counts), ..self }
    }

    /// The log-likelihood, with no tape kept.
    pub fn total(&self, point: &[f64]) -> Result<f64> {
        let terms = self.formula.terms(point)?;
        self.check_terms(terms.len())?;
        Ok(evaluator::weighted_sum(terms, self.counts.as_deref()))
    }

    fn check_terms(&self, terms: usize) -> Result<()> {
        match &self.counts {
            Some(counts) if counts.len() != terms => {
                bail!("the log-likelihood has {}, but there are {} counts", words::count(terms, "term"), counts.len())
            }
            _ => Ok(()),
        }
    }

    /// The terms of each sample, among so many in all.
    pub fn samples(&self, terms: usize) -> Vec<Range<usize>> {
        if self.samples.is_empty() { std::iter::once(0..terms).collect() } else { self.samples.clone() }
    }

    /// The model for both sets of data. Parameters of one name are shared.
    pub fn plus(&self, other: &Self) -> Result<Self> {
        let (space, positions) = self.space.merged(&other.space)?;
        let (mut counts, mut samples, mut has_total) = (Vec::new(), Vec::new(), false);
        for model in [self, other] {
            let (offset, terms) = (counts.len(), model.formula.terms(&model.space.start)?.len());
            samples.extend(model.samples(terms).into_iter().map(|sample| sample.start + offset..sample.end + offset));
            counts.extend(model.counts.clone().unwrap_or_else(|| vec![1.0; terms]));
            has_total |= model.has_total || (terms == 1 && model.counts.is_none());
        }
        let parts = [(self.formula.clone(), (0..self.space.len()).collect()), (other.formula.clone(), positions)];
        Ok(Self { samples, has_total, ..Self::new(space, Sum(parts)).with_counts(counts) })
    }
}

/// Each formula, with the positions of its parameters.
struct Sum([(Rc<dyn Formula>, Vec<usize>); 2]);

fn select(point: &[f64], positions: &[usize]) -> Vec<f64> {
    positions.iter().map(|&position| point[position]).collect()
}

impl Formula for Sum {
    fn record(&self, parameters: Var) -> Result<Var> {
        Ok(Var::join(
            &self
                .0
                .iter()
                .map(|(formula, positions)| formula.record(parameters.take(positions)))
                .collect::<Result<Vec<_>>>()?,
        ))
    }

    fn interpret(&self, point: &[f64]) -> Option<Result<Vec<f64>>> {
        Some(
            self.0
                .iter()
                .map(|(formula, positions)| formula.terms(&select(point, positions)))
                .collect::<Result<Vec<_>>>()
                .map(|parts| parts.concat()),
        )
    }

    fn explain(&self, point: &[f64]) -> Option<crate::base::Error> {
        self.0.iter().find_map(|(formula, positions)| formula.explain(&select(point, positions)))
    }
}
