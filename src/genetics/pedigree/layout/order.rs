//! Orders each row so that few lines cross, by sweeps that move each chain towards its relatives in the row before
//! (the barycentre method of Sugiyama, Tagawa and Toda 1981), from several starts.

use super::{Chain, Layout};
use crate::base::{Result, limits};
use crate::genetics::pedigree::Pedigree;
use crate::numeric::random;

const SWEEPS: usize = 8;

struct Arranger<'a> {
    layout: &'a Layout,
    origins: Vec<Option<usize>>,
    unions: Vec<Vec<usize>>,
    /// The first of each symbol's identical twins, or the symbol itself.
    birth: Vec<usize>,
    rows: Vec<Vec<Chain>>,
    /// Each symbol's place in its row.
    places: Vec<f64>,
}

pub fn arrange(layout: &Layout, rows: Vec<Vec<Chain>>, pedigree: &Pedigree) -> Result<Vec<Vec<Chain>>> {
    let size = layout.symbols.len();
    let birth = (0..size)
        .map(|symbol| pedigree.people().get(symbol).and_then(|person| person.twin_of).unwrap_or(symbol))
        .collect();
    let mut arranger =
        Arranger { layout, origins: layout.origins(), unions: layout.unions(), birth, rows, places: vec![0.0; size] };
    let mut stream = random::seeded(1);
    let mut best = (usize::MAX, Vec::new());
    for attempt in 0..(40_000 / size).clamp(4, 200) {
        limits::check()?;
        for row in 0..arranger.rows.len() {
            let mut chains = std::mem::take(&mut arranger.rows[row]);
            if attempt == 0 {
                chains.sort_by_key(|chain| arranger.birth_order(chain));
            } else {
                random::shuffle(&mut stream, &mut chains);
                chains.iter_mut().filter(|_| random::position(&mut stream, 2) == 0).for_each(|chain| chain.reverse());
            }
            arranger.rows[row] = chains;
            arranger.number(row);
        }
        for _ in 0..SWEEPS {
            (1..arranger.rows.len()).for_each(|row| arranger.sort(row, true));
            let cost = arranger.cost();
            if cost < best.0 {
                best = (cost, arranger.rows.clone());
            }
            if cost == 0 {
                return Ok(best.1);
            }
            (0..arranger.rows.len() - 1).rev().for_each(|row| arranger.sort(row, false));
        }
    }
    Ok(best.1)
}

impl Arranger<'_> {
    fn birth_order(&self, chain: &Chain) -> usize {
        let born = chain.iter().find(|&&symbol| self.origins[symbol].is_some());
        self.birth[*born.unwrap_or(&chain[0])]
    }

    fn number(&mut self, row: usize) {
        self.rows[row].iter().flatten().enumerate().for_each(|(place, &symbol)| self.places[symbol] = place as f64);
    }

    fn middle(&self, mating: usize) -> f64 {
        self.layout.matings[mating].partners.iter().map(|&partner| self.places[partner]).sum::<f64>() / 2.0
    }

    /// Where a chain is pulled by its parents or by its children: pairs of a place in the chain and a place in the
    /// other row.
    fn pulls(&self, chain: &Chain, by_parents: bool) -> Vec<(f64, f64)> {
        let mut pulls = Vec::new();
        for (place, &symbol) in chain.iter().enumerate() {
            if by_parents {
                pulls.extend(self.origins[symbol].map(|mating| (place as f64, self.middle(mating))));
            } else {
                let children = self.unions[symbol].iter().flat_map(|&mating| &self.layout.matings[mating].children);
                pulls.extend(children.map(|&child| (place as f64, self.places[child])));
            }
        }
        pulls
    }

    /// Chains that nothing pulls keep their slots.
    fn sort(&mut self, row: usize, by_parents: bool) {
        let mut chains = std::mem::take(&mut self.rows[row]);
        let (mut slots, mut moving) = (Vec::new(), Vec::new());
        for (slot, chain) in chains.iter_mut().enumerate() {
            let pulls = self.pulls(chain, by_parents);
            if pulls.is_empty() {
                continue;
            }
            let centre = pulls.iter().map(|pull| pull.1).sum::<f64>() / pulls.len() as f64;
            if pulls.iter().map(|(place, target)| place * (target - centre)).sum::<f64>() < -1e-9 {
                chain.reverse();
            }
            slots.push(slot);
            moving.push((centre, std::mem::take(chain)));
        }
        moving.sort_by(|a, b| a.0.total_cmp(&b.0));
        slots.into_iter().zip(moving).for_each(|(slot, (_, chain))| chains[slot] = chain);
        self.rows[row] = chains;
        self.number(row);
    }

    /// Pairs of children who stand in the opposite order to their parents, and identical twins who stand apart.
    fn cost(&self) -> usize {
        let mut cost = 0;
        for row in &self.rows {
            let mut earlier: Vec<f64> = Vec::new();
            for &symbol in row.iter().flatten() {
                cost += usize::from((self.places[symbol] - self.places[self.birth[symbol]]).abs() > 1.0);
                if let Some(mating) = self.origins[symbol] {
                    let place = earlier.partition_point(|&middle| middle <= self.middle(mating));
                    cost += earlier.len() - place;
                    earlier.insert(place, self.middle(mating));
                }
            }
        }
        cost
    }
}
