//! What a model says of one family's members. Selection depends only on what was seen, so it plays no part here.

use super::penetrance::Chances;
use super::sample::{Group, Layout};
use super::{Segregation, Setting};
use crate::base::Result;
use crate::genetics::pedigree::Chromosome;
use crate::numeric::autodiff::{Real, Tape, Var};

impl Segregation {
    /// Each node's chances of 0, 1 and 2 copies, given all the data. The likelihood is linear in a node's evidence, so
    /// these are its derivatives in a factor of 1 on each genotype, and one reverse sweep gives them all.
    fn posteriors(
        &self,
        point: &[f64],
        chances: &[Chances<f64>],
        group: &Group,
        layout: &Layout,
    ) -> Result<Vec<[f64; 3]>> {
        let parameters: Vec<Var> = point.iter().map(|&x| x.into()).collect();
        let setting: Setting<Var> = self.setting(&parameters, Vec::new());
        let fit = |node: usize, copies: usize| -> f64 {
            group
                .at(node)
                .iter()
                .map(|seen| {
                    f64::from(seen.allows(copies)) * seen.class.map_or(1.0, |class| chances[class].seen[copies])
                })
                .product()
        };
        let mut tape = Tape::record(&vec![1.0; 3 * layout.shape.len()], |factors| {
            let peeled = setting.peel(layout, Var::from(1.0), &|node, copies| {
                factors.element(3 * node + copies) * fit(node, copies).into()
            })?;
            Ok(peeled.table[0].log() + peeled.ln_scale)
        })
        .map_err(|error| self.sample.about(group, error))?;
        if !tape.terms()[0].is_finite() {
            return Err(self.sample.about(group, error!("its data cannot happen under these parameters")));
        }
        Ok(tape
            .gradient(None)?
            .as_slice()
            .chunks(3)
            .map(|chances| [0, 1, 2].map(|copies| chances[copies].clamp(0.0, 1.0)))
            .collect())
    }

    /// For each family, each person's chances of 0, 1 and 2 copies.
    pub fn genotype_chances(&self, point: &[f64]) -> Result<Vec<Vec<[f64; 3]>>> {
        let chances = self.penetrance.plain(point)?;
        let by_group = self
            .sample
            .groups
            .iter()
            .map(|group| self.posteriors(point, &chances, group, &group.layout))
            .collect::<Result<Vec<_>>>()?;
        Ok(self
            .sample
            .membership
            .iter()
            .map(|member| member.nodes.iter().map(|&node| by_group[member.group][node]).collect())
            .collect())
    }

    /// The chances of 0, 1 and 2 copies for another child of these two people.
    pub fn child_chances(&self, point: &[f64], family: usize, parents: [usize; 2], is_son: bool) -> Result<[f64; 3]> {
        let member = &self.sample.membership[family];
        let group = &self.sample.groups[member.group];
        let mut shape = group.layout.shape.clone();
        shape.parents.push(Some(parents.map(|parent| member.nodes[parent])));
        shape.hemizygous.push(is_son && self.sample.chromosome == Chromosome::X);
        let chances = self.posteriors(point, &self.penetrance.plain(point)?, group, &Layout::new(shape)?)?;
        Ok(chances[chances.len() - 1])
    }

    /// For each family, the log of the full-likelihood Bayes factor of Thompson, Easton and Goldgar (2003): how much
    /// the phenotypes raise the chance of the relatives' genotypes, given the proband's.
    pub fn ln_bayes_factors(&self, point: &[f64]) -> Result<Vec<f64>> {
        let setting = self.plain(point)?;
        let factor = |group: &Group| {
            if !group.people.iter().any(|seen| seen.proband)
                || group.people.iter().any(|seen| seen.proband && seen.allows(0))
            {
                return Err(self.sample.about(group, error!("it needs a proband, who is typed as a carrier")));
            }
            let given_proband = |causal: bool| -> Result<f64> {
                Ok(setting.ln_chance(group, |_| true, |_| causal)?
                    - setting.ln_chance(group, |seen| seen.proband, |_| causal)?)
            };
            Ok(given_proband(true)? - given_proband(false)?)
        };
        let by_group = self.sample.groups.iter().map(factor).collect::<Result<Vec<_>>>()?;
        Ok(self.sample.membership.iter().map(|member| by_group[member.group]).collect())
    }
}
