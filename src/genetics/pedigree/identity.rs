//! Jacquard's coefficients, by following two people's four genes back to the founders.

use std::collections::BTreeMap;

use super::{Chromosome, Pedigree};
use crate::base::{Result, limits};

/// The chances of sharing 0, 1 and 2 genes. They are defined only if neither person is inbred.
pub fn ibd_from_jacquard(states: &[f64; 9]) -> Option<[f64; 3]> {
    states[..6].iter().all(|&chance| chance == 0.0).then_some([states[8], states[7], states[6]])
}

fn state([a, b, c, d]: [usize; 4]) -> usize {
    let shared = [a, b].iter().filter(|gene| [c, d].contains(gene)).count();
    match (a == b, c == d, shared) {
        (true, true, _) => usize::from(shared == 0),
        (true, false, _) => 2 + usize::from(shared == 0),
        (false, true, _) => 4 + usize::from(shared == 0),
        (false, false, _) => 8 - shared,
    }
}

impl Pedigree {
    /// The nine condensed states. On the X, a man's one gene counts as both of his.
    pub fn jacquard(&self, pair: [usize; 2], chromosome: Chromosome) -> Result<[f64; 9]> {
        self.check_sexes(pair.into_iter(), chromosome)?;
        // Founders come first, so the largest gene is always the one to follow next.
        let order: Vec<usize> = self
            .founders()
            .chain(self.descent.iter().copied().filter(|&person| self.people[person].parents.is_some()))
            .collect();
        let mut ranks = vec![0; order.len()];
        order.iter().enumerate().for_each(|(rank, &person)| ranks[person] = rank);
        let gene = |person: usize, side: usize| {
            2 * ranks[self.people[person].twin_of.unwrap_or(person)]
                + if self.is_hemizygous(person, chromosome) { 1 } else { side }
        };
        let keyed = |[a, b, c, d]: [usize; 4]| (a.max(b).max(c).max(d), [a.min(b), a.max(b), c.min(d), c.max(d)]);
        let mut pending =
            BTreeMap::from([(keyed([gene(pair[0], 0), gene(pair[0], 1), gene(pair[1], 0), gene(pair[1], 1)]), 1.0)]);
        let mut states = [0.0; 9];
        while let Some(((latest, genes), chance)) = pending.pop_last() {
            limits::check()?;
            let Some(parents) = self.people[order[latest / 2]].parents else {
                states[state(genes)] += chance;
                continue;
            };
            for source in [0, 1].map(|side| gene(parents[latest % 2], side)) {
                *pending.entry(keyed(genes.map(|gene| if gene == latest { source } else { gene }))).or_insert(0.0) +=
                    0.5 * chance;
            }
        }
        Ok(states)
    }
}
