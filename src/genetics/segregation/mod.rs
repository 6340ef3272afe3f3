//! Segregation analysis: one locus with two alleles, a penetrance, and the rule by which families were selected.

mod ascertainment;
pub mod penetrance;
mod prediction;
pub mod ratio;
mod sample;
mod simulate;

use std::rc::Rc;

pub use ascertainment::{Ascertainment, Proband};
pub use sample::{Observation, Sample};

use super::peeling::single::{Scalable, Single};
use super::peeling::{Peeled, Y};
use crate::base::{Error, Result, limits};
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::likelihood::Formula;
use penetrance::{Chances, Penetrance};
use sample::{Group, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transmission {
    Mendelian,
    /// A child's genotype does not depend on the parents'.
    Environmental,
    /// The position of the first of three parameters: the chances of passing on the allele, with 0, 1 and 2 copies.
    General(usize),
}

pub struct Segregation {
    pub sample: Sample,
    /// The position of the allele's frequency among the parameters, if the data depend on it.
    pub frequency: Option<usize>,
    pub transmission: Transmission,
    pub penetrance: Rc<dyn Penetrance>,
    pub ascertainment: Ascertainment,
    /// Whether the likelihood is conditional on the genotypes that were typed.
    pub given_genotypes: bool,
}

/// The model at one point.
struct Setting<'a, R> {
    parameters: &'a [R],
    frequencies: [R; 2],
    transmission: Option<[R; 3]>,
    /// For each class of person.
    chances: Vec<Chances<R>>,
}

/// A man who has the allele on his X counts as having two copies.
fn copies([a, b]: [u8; 2]) -> usize {
    usize::from(if a == Y { 2 * b } else { a + b })
}

impl<R: Real> Setting<'_, R> {
    /// `evidence` is of a node, for each number of copies.
    fn peel<W: Scalable<R>>(&self, layout: &Layout, one: W, evidence: &dyn Fn(usize, usize) -> W) -> Result<Peeled<W>> {
        let evidence = &|node, genotype| evidence(node, copies(genotype));
        Single {
            shape: &layout.shape,
            domains: &layout.domains,
            frequencies: &self.frequencies,
            transmission: self.transmission,
            evidence,
            one,
        }
        .peel(&layout.plan)
    }

    /// The log probability of the genotypes and phenotypes that the two tests choose.
    fn ln_chance(
        &self,
        group: &Group,
        genotype: impl Fn(&Observation) -> bool,
        phenotype: impl Fn(&Observation) -> bool,
    ) -> Result<R> {
        let evidence = |node: usize, copies: usize| {
            let factor = |seen: &Observation| match seen.class {
                _ if genotype(seen) && !seen.allows(copies) => 0.0.into(),
                Some(class) if phenotype(seen) => self.chances[class].seen[copies],
                _ => 1.0.into(),
            };
            group.at(node).iter().fold(R::from(1.0), |product, seen| product * factor(seen))
        };
        let peeled = self.peel(&group.layout, R::from(1.0), &evidence)?;
        let removed = group
            .people
            .iter()
            .filter(|seen| phenotype(seen))
            .filter_map(|seen| Some(self.chances[seen.class?].ln_scale));
        Ok(peeled.table[0].log() + peeled.ln_scale + R::total(removed))
    }
}

impl Segregation {
    fn setting<'a, R: Real>(&self, parameters: &'a [R], chances: Vec<Chances<R>>) -> Setting<'a, R> {
        let frequency = self.frequency.map_or(0.5.into(), |position| parameters[position]);
        let transmission = match self.transmission {
            Transmission::Mendelian => None,
            Transmission::Environmental => Some([frequency; 3]),
            Transmission::General(first) => Some([0, 1, 2].map(|copies| parameters[first + copies])),
        };
        Setting { parameters, frequencies: [frequency.complement(), frequency], transmission, chances }
    }

    fn plain<'a>(&self, point: &'a [f64]) -> Result<Setting<'a, f64>> {
        Ok(self.setting(point, self.penetrance.plain(point)?))
    }

    /// One term for each group of identical families.
    fn ln_likelihoods<R: Real>(&self, setting: &Setting<R>) -> Result<Vec<R>> {
        let mut selection = self.selection(setting);
        let term = |group: &Group| {
            limits::check()?;
            let term =
                setting.ln_chance(group, |_| true, |_| true).and_then(|data| Ok(data + selection.correction(group)?));
            term.map_err(|error| self.sample.about(group, error))
        };
        self.sample.groups.iter().map(term).collect()
    }

    /// Each family's contribution, in the order given.
    pub fn by_family(&self, point: &[f64]) -> Result<Vec<f64>> {
        let terms = self.ln_likelihoods(&self.plain(point)?)?;
        Ok(self.sample.membership.iter().map(|member| terms[member.group]).collect())
    }
}

impl Formula for Segregation {
    fn record(&self, parameters: Var) -> Result<Var> {
        Ok(Var::join(
            &self.ln_likelihoods(&self.setting(&parameters.elements(), self.penetrance.recorded(parameters)?))?,
        ))
    }

    fn interpret(&self, point: &[f64]) -> Option<Result<Vec<f64>>> {
        self.penetrance.is_scripted().then(|| self.ln_likelihoods(&self.plain(point)?))
    }

    fn explain(&self, point: &[f64]) -> Option<Error> {
        let group = self.ln_likelihoods(&self.plain(point).ok()?).ok()?.iter().position(|term| !term.is_finite())?;
        Some(self.sample.about(&self.sample.groups[group], error!("its data, or its selection, cannot happen there")))
    }
}
