//! New families by gene dropping, drawn again and again until the rule selects one.

use rand::RngExt;

use super::{Ascertainment, Segregation};
use crate::base::{Result, limits};
use crate::numeric::random::{self, Stream};

/// The most people that one family may be expected to cost.
const MOST_DRAWS: f64 = 2e8;

#[derive(Clone, Copy, Default)]
pub struct Simulated {
    pub copies: usize,
    pub affected: bool,
    pub measurement: Option<f64>,
    pub proband: bool,
}

impl Segregation {
    /// One family like each of these templates: with its shape, its covariates and its gaps.
    pub fn simulate(&self, point: &[f64], templates: &[usize], stream: &mut Stream) -> Result<Vec<Vec<Simulated>>> {
        let setting = self.plain(point)?;
        let (mut selection, rule) = (self.selection(&setting), &self.ascertainment);
        if self.given_genotypes
            || (!self.penetrance.is_binary() && !rule.counts_affected() && *rule != Ascertainment::None)
        {
            bail!("a model that is conditional on genotypes or on measurements does not say how they arise"; "simulate from one that is not");
        }
        let mut family = |&template: &usize| {
            let member = &self.sample.membership[template];
            let (group, seen) = (&self.sample.groups[member.group], &member.observations);
            let scale = if *rule == Ascertainment::Single {
                seen.iter().filter(|seen| seen.in_frame).count() as f64
            } else {
                1.0
            };
            let is_held = |person: usize| {
                *rule == Ascertainment::Phenotypes || (*rule == Ascertainment::Probands && seen[person].proband)
            };
            let ln_selected = if rule.counts_affected() {
                selection.ln_selected(group)? - scale.ln()
            } else {
                setting.ln_chance(
                    group,
                    |_| false,
                    |seen| *rule == Ascertainment::Phenotypes || (*rule == Ascertainment::Probands && seen.proband),
                )?
            };
            if ln_selected.is_nan() || seen.len() as f64 / ln_selected.exp() > MOST_DRAWS {
                return Err(self.sample.about(
                    group,
                    error!("only {:.1e} of such families would be selected, too few to simulate", ln_selected.exp()),
                ));
            }
            let (shape, mut genes) = (&group.layout.shape, Vec::new());
            loop {
                limits::check()?;
                genes.clear();
                for (parents, &is_man) in shape.parents.iter().zip(&shape.hemizygous) {
                    let passes = |side: usize| {
                        parents.map_or(setting.frequencies[1], |parents| {
                            setting.transmission.unwrap_or([0.0, 0.5, 1.0])[genes[parents[side]]]
                        })
                    };
                    let [paternal, maternal] = [0, 1].map(|side| usize::from(stream.random::<f64>() < passes(side)));
                    genes.push(if is_man { 2 * maternal } else { paternal + maternal });
                }
                let mut person = |(index, &node): (usize, &usize)| -> Result<Simulated> {
                    let (copies, mut person) = (
                        genes[node],
                        Simulated { proband: is_held(index) && seen[index].proband, ..Simulated::default() },
                    );
                    if let Some(class) = seen[index].class {
                        let measured = self.penetrance.measure(point, class, copies, stream)?;
                        (person.measurement, person.affected) = measured.map_or_else(
                            || (None, stream.random::<f64>() < setting.chances[class].risk[copies]),
                            |(value, affected)| (Some(value), affected),
                        );
                    }
                    Ok(Simulated { copies, ..person })
                };
                let mut people = member.nodes.iter().enumerate().map(&mut person).collect::<Result<Vec<_>>>()?;
                let affected: Vec<usize> =
                    (0..people.len()).filter(|&person| people[person].affected && seen[person].in_frame).collect();
                let is_selected = match rule {
                    Ascertainment::Each(proband) => {
                        affected
                            .iter()
                            .for_each(|&person| people[person].proband = stream.random::<f64>() < proband.value(point));
                        people.iter().any(|person| person.proband)
                    }
                    _ if rule.counts_affected() => stream.random::<f64>() * scale < rule.chance(affected.len(), point),
                    _ => (0..people.len())
                        .all(|person| !is_held(person) || people[person].affected == seen[person].affected),
                };
                if is_selected {
                    if *rule == Ascertainment::Single {
                        people[affected[random::position(stream, affected.len())]].proband = true;
                    }
                    return Ok(people);
                }
            }
        };
        templates.iter().map(&mut family).collect()
    }
}
