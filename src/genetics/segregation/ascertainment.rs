//! The chance that a family is selected. Each contribution is P(data) P(selected | data) / P(selected).

use std::rc::Rc;

use foldhash::HashMap;
use smallvec::smallvec;

use super::sample::{Group, Layout, Observation};
use super::{Segregation, Setting, Transmission};
use crate::base::{Result, words};
use crate::genetics::peeling::{Call, Counted, Weight};
use crate::genetics::study::conflicts;
use crate::numeric::autodiff::Real;

/// The chance that an affected person in the frame becomes a proband.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Proband {
    Known(f64),
    /// The position of a parameter. The proband marks are then part of the data.
    Estimated(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Ascertainment {
    None,
    /// So many affected in the frame, or more. With 1 it is complete ascertainment.
    AtLeast(usize),
    /// In proportion to the number affected.
    Single,
    Each(Proband),
    /// A chance for each number affected. The last holds for any larger number.
    ByCount(Vec<f64>),
    /// Conditional on the phenotypes of the people marked as probands.
    Probands,
    /// Conditional on all the phenotypes.
    Phenotypes,
}

impl Ascertainment {
    pub fn counts_affected(&self) -> bool {
        !matches!(self, Self::None | Self::Probands | Self::Phenotypes)
    }

    /// The chance of selection with so many affected in the frame. For single ascertainment, a multiple of it.
    pub fn chance<R: Real>(&self, affected: usize, parameters: &[R]) -> R {
        match self {
            Self::AtLeast(least) => f64::from(affected >= *least).into(),
            Self::Single => (affected as f64).into(),
            Self::Each(proband) => R::total((0..affected).scan(proband.value(parameters), |first, _| {
                Some(std::mem::replace(first, *first * proband.value(parameters).complement()))
            })),
            Self::ByCount(chances) => chances[affected.min(chances.len() - 1)].into(),
            Self::None | Self::Probands | Self::Phenotypes => 1.0.into(),
        }
    }

    /// The log probability of the selection, and of the proband marks if they are data, given the phenotypes.
    pub fn ln_chance<R: Real>(&self, affected: usize, probands: usize, parameters: &[R]) -> R {
        match self {
            Self::Each(Proband::Estimated(position)) => {
                let power =
                    |count: usize, base: R| if count == 0 { 0.0.into() } else { R::from(count as f64) * base.log() };
                power(probands, parameters[*position]) + power(affected - probands, parameters[*position].complement())
            }
            _ => self.chance(affected, parameters).log(),
        }
    }

    /// Why a family with these numbers in its frame cannot have been selected.
    pub fn objection(&self, affected: usize, probands: usize) -> Option<String> {
        match self {
            Self::Each(Proband::Estimated(_)) => (probands == 0 || probands > affected)
                .then(|| format!("it has {} among {affected} affected", words::count(probands, "proband"))),
            _ => (self.chance::<f64>(affected, &[]) == 0.0).then(|| format!("it has {affected} affected")),
        }
    }
}

impl Proband {
    pub fn value<R: Real>(self, parameters: &[R]) -> R {
        match self {
            Self::Known(chance) => chance.into(),
            Self::Estimated(position) => parameters[position],
        }
    }
}

fn tally(group: &Group) -> [usize; 2] {
    let affected = || group.people.iter().filter(|seen| seen.in_frame && seen.affected);
    [affected().count(), affected().filter(|seen| seen.proband).count()]
}

type Circumstances = (*const Layout, Vec<(usize, Option<usize>, u8)>);

/// Remembers denominators, which many families share.
pub(super) struct Selection<'a, R> {
    model: &'a Segregation,
    setting: &'a Setting<'a, R>,
    known: HashMap<Circumstances, R>,
}

impl<R: Real> Selection<'_, R> {
    /// What is added to the log probability of the family's data.
    pub fn correction(&mut self, group: &Group) -> Result<R> {
        let (rule, typed) = (&self.model.ascertainment, self.model.given_genotypes);
        let denominator = match rule {
            Ascertainment::None if !typed => return Ok(0.0.into()),
            Ascertainment::None => self.setting.ln_chance(group, |_| true, |_| false)?,
            Ascertainment::Probands => self.setting.ln_chance(group, |_| typed, |seen| seen.proband)?,
            Ascertainment::Phenotypes => self.setting.ln_chance(group, |_| false, |_| true)?,
            _ => self.ln_selected(group)?,
        };
        let [affected, probands] = tally(group);
        Ok(rule.ln_chance(affected, probands, self.setting.parameters) - denominator)
    }

    pub fn ln_selected(&mut self, group: &Group) -> Result<R> {
        let (model, setting) = (self.model, self.setting);
        let relevant = |node: usize, seen: &Observation| {
            let risk = seen.class.filter(|_| seen.in_frame).map(|class| model.penetrance.risk_class(class));
            (node, risk, if model.given_genotypes { seen.genotypes } else { Observation::UNTYPED })
        };
        let key = (
            Rc::as_ptr(&group.layout),
            (0..group.layout.shape.len())
                .flat_map(|node| group.at(node).iter().map(move |seen| relevant(node, seen)))
                .collect(),
        );
        if let Some(&known) = self.known.get(&key) {
            return Ok(known);
        }
        // With a chance for each person, what is counted is probands. The mean count is the term for 1 of a product of
        // (1 + risk x).
        let (most, share) = match &model.ascertainment {
            Ascertainment::AtLeast(least) => (*least, 1.0.into()),
            Ascertainment::Each(proband) => (1, proband.value(setting.parameters)),
            Ascertainment::ByCount(chances) => (chances.len() - 1, 1.0.into()),
            _ => (1, 1.0.into()),
        };
        let one = Counted { terms: smallvec![R::from(1.0)], most, pools: model.ascertainment != Ascertainment::Single };
        let evidence = |node: usize, copies: usize| {
            let factor = |product: Counted<R>, seen: &Observation| {
                let terms =
                    match seen.class.filter(|_| seen.in_frame).map(|class| share * setting.chances[class].risk[copies])
                    {
                        _ if model.given_genotypes && !seen.allows(copies) => smallvec![],
                        Some(risk) => smallvec![if one.pools { risk.complement() } else { 1.0.into() }, risk],
                        None => return product,
                    };
                let mut next = one.zero();
                next.add_product(&product, &Counted { terms, ..one });
                next
            };
            group.at(node).iter().fold(one.clone(), factor)
        };
        let peeled = setting.peel(&group.layout, one.clone(), &evidence)?;
        let chance = |count: usize| {
            if let Ascertainment::Each(_) = model.ascertainment {
                R::from(count as f64)
            } else {
                model.ascertainment.chance(count, &[])
            }
        };
        let total = R::total(peeled.table[0].terms.iter().enumerate().map(|(count, &term)| term * chance(count)));
        Ok(*self.known.entry(key).or_insert(total.log() + peeled.ln_scale))
    }
}

impl Segregation {
    pub(super) fn selection<'a, R: Real>(&'a self, setting: &'a Setting<R>) -> Selection<'a, R> {
        Selection { model: self, setting, known: HashMap::default() }
    }

    /// Lists every family that could not have been selected, or whose genotypes are impossible.
    pub fn check(&self) -> Result<()> {
        let mut faults = Vec::new();
        let problems = self.sample.groups.iter().map(|group| self.problem(group)).collect::<Result<Vec<_>>>()?;
        for (family, member) in self.sample.families.iter().zip(&self.sample.membership) {
            let (objection, clashes) = &problems[member.group];
            faults.extend(
                objection
                    .iter()
                    .map(|objection| format!("family {} could not have been selected: {objection}", family.name())),
            );
            for clash in clashes {
                let is_named = |&person: &usize| {
                    clash.contains(&member.nodes[person])
                        && member.observations[person].genotypes != Observation::UNTYPED
                };
                let ids: Vec<&str> =
                    (0..member.nodes.len()).filter(is_named).map(|person| &*family.people()[person].id).collect();
                faults.push(format!(
                    "family {}: the genotypes of {} cannot all be right",
                    family.name(),
                    words::quoted_list(&ids)
                ));
            }
        }
        if !faults.is_empty() {
            bail!("{}", words::fault_list(&faults); "check the rule, the `frame` and the data; blank a wrong genotype, or leave the family out with `filter`");
        }
        Ok(())
    }

    fn problem(&self, group: &Group) -> Result<(Option<String>, Vec<Vec<usize>>)> {
        let [affected, probands] = tally(group);
        let marked = || group.people.iter().filter(|seen| seen.proband);
        let is_estimated = matches!(self.ascertainment, Ascertainment::Each(Proband::Estimated(_)));
        let objection = match &self.ascertainment {
            Ascertainment::Probands if marked().count() == 0 => Some("no one is marked as its proband".to_owned()),
            Ascertainment::Probands
                if marked().any(|seen| seen.class.is_none() || (!seen.affected && self.penetrance.is_binary())) =>
            {
                Some("a proband is not known to be affected".to_owned())
            }
            _ if is_estimated && marked().count() > probands => {
                Some("a proband is unaffected, or outside the frame".to_owned())
            }
            rule => rule.objection(affected, probands).map(|objection| format!("{objection} in the frame")),
        };
        let shape = &group.layout.shape;
        let allowed: Vec<u8> = (0..shape.len())
            .map(|node| {
                group
                    .at(node)
                    .iter()
                    .fold(if shape.hemizygous[node] { 0b101 } else { 0b111 }, |all, seen| all & seen.genotypes)
            })
            .collect();
        let call = |allowed: &u8| -> Call {
            match allowed {
                0b001 => [Some(0); 2],
                0b010 => [Some(0), Some(1)],
                0b100 => [Some(1); 2],
                0b011 => [Some(0), None],
                0b110 => [Some(1), None],
                _ => [None; 2],
            }
        };
        let mut clashes: Vec<Vec<usize>> =
            (0..shape.len()).filter(|&node| allowed[node] == 0).map(|node| vec![node]).collect();
        if self.transmission == Transmission::Mendelian {
            clashes.extend(conflicts::find(shape, &group.layout.plan, 2, allowed.iter().map(call).collect())?);
        }
        Ok((objection, clashes))
    }
}
