//! The classical segregation ratio: each sib is affected with one probability.

use super::{Ascertainment, Proband};
use crate::base::Result;
use crate::numeric::autodiff::{Operation, Real, Var};
use crate::numeric::distributions::{Aspect, Family};
use crate::numeric::likelihood::{Model, Space};

#[derive(Clone, Copy, Debug)]
pub struct Sibship {
    pub size: usize,
    pub affected: usize,
    pub probands: usize,
    pub families: f64,
}

/// The parameter `p` is at position 0, and an estimated `pi` at 1.
pub fn model(sibships: Vec<Sibship>, rule: Ascertainment) -> Result<Model> {
    let mut space = Space::default();
    space.scalar("p", 0.25, Space::UNIT)?;
    if let Ascertainment::Each(Proband::Estimated(_)) = rule {
        space.scalar("pi", 0.5, Space::UNIT)?;
    } else if !rule.counts_affected() && rule != Ascertainment::None {
        bail!("counts of sibs need a rule on the number affected"; "for one proband in each sibship, choose \"single\"");
    }
    for (row, sibship) in sibships.iter().enumerate().filter(|(_, sibship)| sibship.families > 0.0) {
        let objection = if sibship.affected > sibship.size {
            Some("it has more affected than sibs".to_owned())
        } else {
            rule.objection(sibship.affected, sibship.probands)
        };
        objection.map_or(Ok(()), |objection| {
            Err(error!("the sibship in row {row} could not have been selected: {objection}"))
        })?;
    }
    let counts = sibships.iter().map(|sibship| sibship.families).collect();
    let formula = move |parameters: Var| {
        let parameters = parameters.elements();
        let binomial = |count: usize, size: usize, log| {
            Var::apply(
                Operation::Law(Family::Binomial, Aspect::Density { log }),
                &[(count as f64).into(), (size as f64).into(), parameters[0]],
            )
        };
        let term = |&Sibship { size, affected, probands, .. }: &Sibship| {
            let selected =
                Var::total((0..=size).map(|count| binomial(count, size, false) * rule.chance(count, &parameters)));
            binomial(affected, size, true) + rule.ln_chance(affected, probands.min(affected), &parameters)
                - selected.log()
        };
        Ok(Var::join(&sibships.iter().map(term).collect::<Vec<_>>()))
    };
    Ok(Model { title: Some("Segregation ratio".to_owned()), ..Model::new(space, formula).with_counts(counts) })
}
