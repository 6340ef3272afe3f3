//! Haplotype frequencies from unphased genotypes, by EM (Excoffier and Slatkin 1995). Haplotypes pair at random, and a
//! missing call is summed over.

pub mod association;
mod pairs;

use std::rc::Rc;

use nalgebra::DMatrix;
use rand::RngExt;

use super::Calls;
use super::row::MISSING;
use crate::base::{Result, parallel};
use crate::data::NA;
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::em::{self, EmProblem};
use crate::numeric::likelihood::{Model, Space};
use crate::numeric::optimize::{Run, Settings};
use crate::numeric::{dense, random};
pub use pairs::{Phases, SINGLE};

pub const MOST_VARIANTS: usize = 64;
/// A haplotype that is expected fewer times than this in the whole sample is taken to be absent.
const FEWEST_COPIES: f64 = 1e-4;
const MOST_ERRORS: usize = 3000;

/// People with the same calls.
#[derive(Clone, Debug)]
pub struct Class {
    pub copies: Vec<u8>,
    pub is_haploid: bool,
    pub count: f64,
}

/// The distinct classes, and each person's. Someone with no call at all has none.
pub fn classify(calls: &Calls) -> Result<(Vec<Class>, Vec<Option<usize>>)> {
    if !(2..=MOST_VARIANTS).contains(&calls.variants()) {
        bail!("a haplotype needs from 2 to {MOST_VARIANTS} variants, and there are {}", calls.variants(); "name the variants, or take a `subset`");
    }
    let (rows, mut counts): (Vec<_>, indexmap::IndexMap<_, f64>) =
        ((0..calls.variants()).map(|variant| calls.row(variant)).collect(), Default::default());
    let class = |person: usize| {
        let copies = Some(rows.iter().map(|row| row.copies(person)).collect::<Vec<u8>>())
            .filter(|copies| copies.iter().any(|&copies| copies != MISSING))?;
        let entry = counts.entry((copies, calls.ploidy[0].copies(calls.sexes[person]) == 1));
        Some((entry.index(), *entry.or_default() += 1.0).0)
    };
    let of_person = (0..calls.people()).map(class).collect();
    Ok((
        counts.into_iter().map(|((copies, is_haploid), count)| Class { copies, is_haploid, count }).collect(),
        of_person,
    ))
}

pub struct Estimate {
    pub phases: Phases,
    pub run: Run,
    /// The log-likelihood at the end of each start.
    pub ends: Vec<f64>,
}

impl Phases {
    /// The first start has the variants independent. The others are random, from a stream of their own.
    fn starts(&self, count: usize) -> Vec<Vec<f64>> {
        let mut stream = random::seeded(1);
        let start = |index: usize| {
            let weights: Vec<f64> = self
                .start
                .iter()
                .map(|&weight| if index == 0 { weight } else { weight * (0.05 + stream.random::<f64>()).powi(2) })
                .collect();
            let total: f64 = weights.iter().sum();
            weights.iter().map(|weight| weight / total).collect()
        };
        (0..count).map(start).collect()
    }

    /// Most haplotypes die out early, so every few iterations the pairs that no longer touch any sum are set aside.
    fn climb(&self, start: Vec<f64>, settings: &Settings, accelerate: bool) -> Result<Run> {
        let (mut living, mut run) = (self.clone(), Run::starting(start.clone(), self.ln_likelihood(&start)?));
        while run.is_open(settings) {
            let stage = Settings { max_iterations: (settings.max_iterations - run.iterations()).min(8), ..*settings };
            let more = em::run(&living, run.last().parameters.clone(), &stage, accelerate)?;
            run.converged = more.converged;
            run.steps.extend(more.steps.into_iter().skip(1));
            living.drop_pairs(&run.last().parameters, f64::EPSILON);
        }
        Ok(run)
    }

    pub fn estimate(self, starts: usize, settings: &Settings, accelerate: bool) -> Result<Estimate> {
        let runs = parallel::map(&self.starts(starts), 10 * self.pairs.len(), |start| {
            self.climb(start.clone(), settings, accelerate)
        })?;
        let ends: Vec<f64> = runs.iter().map(|run| run.last().ln_likelihood).collect();
        let is_better = |a: &Run, b: &Run| {
            b.last().ln_likelihood > a.last().ln_likelihood + if a.converged || !b.converged { 1e-6 } else { -1e-6 }
        };
        let run = runs
            .into_iter()
            .reduce(|best, run| if is_better(&best, &run) { run } else { best })
            .expect("there is a start");
        Ok(Estimate { phases: self, run, ends })
    }
}

impl Estimate {
    pub fn frequencies(&self) -> &[f64] {
        &self.run.last().parameters
    }

    /// The haplotypes that occur, commonest first.
    pub fn present(&self) -> Vec<usize> {
        let order = crate::data::Vector::from(self.frequencies().to_vec()).order(true);
        order
            .into_iter()
            .filter(|&haplotype| self.frequencies()[haplotype] * self.phases.chromosomes > FEWEST_COPIES)
            .collect()
    }

    /// For those that are [`Estimate::present`], from the observed information. `None` if that is singular, and NA if
    /// there are too many.
    pub fn standard_errors(&self) -> Option<Vec<f64>> {
        let present = self.present();
        if present.len() > MOST_ERRORS || present.len() == 1 {
            return Some(vec![NA; present.len()]);
        }
        let (phases, frequencies) = self.phases.restricted(&present, self.frequencies());
        let (size, padded) = (present.len(), phases.padded(&frequencies));
        let (mut information, mut slopes) = (DMatrix::<f64>::zeros(size + 1, size + 1), Vec::new());
        for (count, pairs) in phases.classes() {
            let (chance, slot) =
                (Phases::chance(pairs, &padded), |haplotype: u32| (haplotype as usize + size) % (size + 1));
            slopes.clear();
            for &[a, b] in pairs {
                let ways = Phases::ways([a, b]) / chance;
                slopes.extend([(slot(a), ways * padded[b as usize]), (slot(b), ways * padded[a as usize])]);
                information[(slot(a), slot(b))] -= count * ways;
                information[(slot(b), slot(a))] -= count * ways;
            }
            slopes.sort_unstable_by_key(|slope| slope.0);
            let merged: Vec<(usize, f64)> = slopes
                .chunk_by(|a, b| a.0 == b.0)
                .map(|run| (run[0].0, run.iter().map(|slope| slope.1).sum()))
                .collect();
            merged.iter().for_each(|&(j, y)| merged.iter().for_each(|&(i, x)| information[(i, j)] += count * x * y));
        }
        // The commonest haplotype takes up what the others leave.
        let free = |i: usize, j: usize| {
            information[(i + 1, j + 1)] - information[(0, j + 1)] - information[(i + 1, 0)] + information[(0, 0)]
        };
        let covariance = dense::inverse_if_definite(&DMatrix::from_fn(size - 1, size - 1, free))?;
        Some([covariance.sum()].iter().chain(&covariance.diagonal()).map(|variance| variance.sqrt()).collect())
    }

    /// The likelihood of these haplotypes' frequencies, with a term for each class of people.
    pub fn model(&self, haplotypes: &[usize], names: &[String]) -> Result<Model> {
        let (phases, start) = self.phases.restricted(haplotypes, self.frequencies());
        let (phases, total) = (Rc::new(phases), start.iter().sum::<f64>());
        let (own, counts) = (phases.clone(), phases.classes().map(|class| class.0).collect());
        let formula = move |frequencies: Var| {
            let padded = own.padded(&frequencies.elements());
            Ok(Var::join(&own.classes().map(|class| Phases::chance(class.1, &padded)).collect::<Vec<_>>()).log())
        };
        let space = Space::frequencies(names, &start.iter().map(|frequency| frequency / total).collect::<Vec<_>>())?;
        Ok(Model {
            em: Some(phases),
            title: Some("Haplotype frequencies".to_owned()),
            ..Model::new(space, formula).with_counts(counts)
        })
    }
}

impl EmProblem for Phases {
    /// A haplotype's expected copies are its frequency times the slope of the log-likelihood in it.
    fn update(&self, frequencies: &[f64]) -> Result<Vec<f64>> {
        let (padded, mut slopes) = (self.padded(frequencies), vec![0.0; frequencies.len() + 1]);
        for (count, pairs) in self.classes() {
            let scale = count / Self::chance(pairs, &padded);
            for &[a, b] in pairs {
                let weight = scale * Self::ways([a, b]);
                slopes[a as usize] += weight * padded[b as usize];
                slopes[b as usize] += weight * padded[a as usize];
            }
        }
        // Numbers too small to be normal would slow every later step many times over.
        Ok(slopes[1..]
            .iter()
            .zip(frequencies)
            .map(|(slope, frequency)| (slope * frequency / self.chromosomes).max(1e-100))
            .collect())
    }

    fn ln_likelihood(&self, frequencies: &[f64]) -> Result<f64> {
        let padded = self.padded(frequencies);
        Ok(self.classes().map(|(count, pairs)| count * Self::chance(pairs, &padded).ln()).sum())
    }
}
