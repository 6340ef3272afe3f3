//! Mendelian errors, each narrowed to a set of people whose genotypes cannot all be right, though any fewer could.

use std::sync::Arc;

use super::likelihood::{Prepared, ln_likelihood};
use super::{Study, Typing, UNREAD};
use crate::base::{Result, words};
use crate::genetics::peeling::{Call, Domains, Plan, Shape};

pub struct Conflict {
    pub family: usize,
    pub marker: usize,
    pub people: Vec<usize>,
}

fn is_possible(shape: &Shape, plan: &Plan, alleles: usize, calls: &[Call]) -> Result<bool> {
    // Elimination alone settles a sibship with both parents typed.
    if shape.parents.iter().flatten().all(|parents| *parents == [0, 1] || *parents == [1, 0])
        && calls.iter().take(2).all(|call| call[1].is_some())
    {
        return Ok(Domains::eliminated(shape, alleles, false, calls).is_some());
    }
    Ok(ln_likelihood(shape, plan, &vec![1.0 / alleles as f64; alleles], calls)?.is_finite())
}

/// Sets of nodes with no one in common. Without them, the other calls agree.
pub fn find(shape: &Shape, plan: &Plan, alleles: usize, mut calls: Vec<Call>) -> Result<Vec<Vec<usize>>> {
    let mut found = Vec::new();
    while !is_possible(shape, plan, alleles, &calls)? {
        // Blank ever smaller blocks of people, for as long as the contradiction survives.
        let (mut kept, mut suspects): (_, Vec<usize>) =
            (calls.clone(), (0..calls.len()).filter(|&node| calls[node] != [None; 2]).collect());
        let mut block = suspects.len().div_ceil(2).max(1);
        loop {
            for nodes in suspects.rchunks(block) {
                let mut trial = kept.clone();
                nodes.iter().for_each(|&node| trial[node] = [None; 2]);
                if !is_possible(shape, plan, alleles, &trial)? {
                    kept = trial;
                }
            }
            suspects.retain(|&node| kept[node] != [None; 2]);
            if block == 1 {
                break;
            }
            block = block.div_ceil(2);
        }
        if suspects.is_empty() {
            break;
        }
        suspects.iter().for_each(|&node| calls[node] = [None; 2]);
        found.push(suspects);
    }
    Ok(found)
}

impl Study {
    pub fn conflicts(&self, markers: &[usize]) -> Result<Vec<Conflict>> {
        let at = |family: usize, marker: usize, Prepared { shape, nodes, plan }: &Prepared, typing: &Typing| {
            let (mut calls, mut own) = (typing.calls.clone(), typing.clashes.clone());
            own.dedup();
            own.iter().for_each(|&node| calls[node] = [None; 2]);
            let sets =
                own.into_iter().map(|node| vec![node]).chain(find(shape, plan, typing.frequencies.len(), calls)?);
            let genotypes = self.families[family].at(marker);
            let people = |set: Vec<usize>| {
                (0..nodes.len())
                    .filter(|&person| set.contains(&nodes[person]) && genotypes[person] != [UNREAD; 2])
                    .collect()
            };
            Ok(sets.map(|set| Conflict { family, marker, people: people(set) }).collect::<Vec<_>>())
        };
        Ok(self.each_typing(markers, false, at)?.into_iter().flatten().flatten().collect())
    }

    pub fn require_consistent(&self, markers: &[usize]) -> Result<()> {
        let describe = |Conflict { family, marker, people }: &Conflict| {
            let (family, details) = (&self.families[*family], &self.markers[*marker]);
            let person = |&person: &usize| {
                format!(
                    "{} ({})",
                    family.pedigree.people()[person].id,
                    details.label(family.at(*marker)[person]).unwrap_or_default()
                )
            };
            format!(
                "family {}, marker {}: {} cannot all be right",
                family.name(),
                details.name,
                people.iter().map(person).collect::<Vec<_>>().join(", ")
            )
        };
        match &self.conflicts(markers)?.iter().map(describe).collect::<Vec<_>>()[..] {
            [] => Ok(()),
            faults => bail!(
                "the genotypes break Mendel's laws: {}", words::fault_list(faults);
                "`mendel_errors(study)` lists them; blank them with `blank_errors(study)`, or give a multipoint analysis an `error_rate`"
            ),
        }
    }

    /// With these genotypes unread. Each is a family, a marker and a person.
    pub fn blanked(&self, genotypes: impl IntoIterator<Item = [usize; 3]>) -> Self {
        let mut study = self.clone();
        for [family, marker, person] in genotypes {
            let family = &mut study.families[family];
            Arc::make_mut(&mut family.genotypes)[marker * family.pedigree.people().len() + person] = [UNREAD; 2];
        }
        study
    }
}
