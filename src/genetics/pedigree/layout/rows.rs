//! Puts people in rows, and mates in chains.

use super::{Chain, Groups, Layout, Mating, Symbol};
use crate::genetics::pedigree::Pedigree;

type Matings = [([usize; 2], Vec<usize>)];

/// The layout without positions, and the chains of each row.
pub fn assign(pedigree: &Pedigree) -> (Layout, Vec<Vec<Chain>>) {
    let size = pedigree.people().len();
    let families = pedigree.matings();
    let rows = generations(size, &families);
    let mut symbols: Vec<Symbol> = (0..size).map(|person| Symbol { person, row: rows[person], x: 0.0 }).collect();
    let mut neighbours = vec![Vec::new(); size + 2 * families.len()];
    let mut appearances: Vec<Vec<usize>> = (0..size).map(|person| vec![person]).collect();
    let mut chained = Groups::new(neighbours.len());
    let mut matings = Vec::new();
    for (parents, children) in families {
        let row = rows[children[0]] - 1;
        let mut first = None;
        let partners = parents.map(|person| {
            let free = |&symbol: &usize| {
                symbols[symbol].row == row
                    && neighbours[symbol].len() < 2
                    && first.is_none_or(|first| chained.find(first) != chained.find(symbol))
            };
            let symbol = appearances[person].iter().copied().find(free).unwrap_or_else(|| {
                symbols.push(Symbol { person, row, x: 0.0 });
                appearances[person].push(symbols.len() - 1);
                symbols.len() - 1
            });
            first = Some(symbol);
            symbol
        });
        chained.join(partners[0], partners[1]);
        neighbours[partners[0]].push(partners[1]);
        neighbours[partners[1]].push(partners[0]);
        matings.push(Mating { partners, children, drop_x: 0.0, lane: 0 });
    }
    let depth = rows.iter().max().map_or(0, |last| last + 1);
    let mut chains = vec![Vec::new(); depth];
    let mut seen = vec![false; symbols.len()];
    let is_woman =
        |symbol: &Symbol| pedigree.people()[symbol.person].sex == Some(crate::genetics::pedigree::Sex::Female);
    for end in (0..symbols.len()).filter(|&symbol| neighbours[symbol].len() < 2) {
        let mut chain = Vec::new();
        let mut next = Some(end).filter(|&end| !seen[end]);
        while let Some(symbol) = next {
            seen[symbol] = true;
            chain.push(symbol);
            next = neighbours[symbol].iter().copied().find(|&mate| !seen[mate]);
        }
        if is_woman(&symbols[end]) && chain.len() == 2 {
            chain.reverse();
        }
        if !chain.is_empty() {
            chains[symbols[end].row].push(chain);
        }
    }
    (Layout { symbols, matings, lanes: vec![1; depth] }, chains)
}

/// Each person's row. Sibs share one, below both parents, and mates share one unless that contradicts descent.
fn generations(size: usize, matings: &Matings) -> Vec<usize> {
    let mut level = Groups::new(size);
    for (_, children) in matings {
        children.iter().for_each(|&child| level.join(children[0], child));
    }
    let mut offsets = Offsets((0..size).map(|person| (level.find(person), 0)).collect());
    let mut has_parents = vec![false; size];
    matings.iter().flat_map(|mating| &mating.1).for_each(|&child| has_parents[child] = true);
    // Tie parents exactly one row above their children, as long as the ties so far allow it. Blood relatives go
    // first, so that it is the person who marries across generations who is drawn twice.
    let ties = |married_in: bool| {
        let all = matings.iter().flat_map(|(parents, children)| parents.map(|parent| (parent, children[0])));
        all.filter(|&(parent, _)| has_parents[parent] != married_in).collect::<Vec<_>>()
    };
    for (parent, child) in ties(false).into_iter().chain(ties(true)) {
        offsets.tie(parent, child);
    }
    let mut top = vec![0; size];
    let placed: Vec<(usize, i64)> = (0..size).map(|person| offsets.find(person)).collect();
    placed.iter().for_each(|&(root, offset)| top[root] = offset.min(top[root]));
    let mut rows: Vec<usize> = placed.iter().map(|&(root, offset)| (offset - top[root]) as usize).collect();
    // A tie that was refused may have left a sibship level with a parent, or above one.
    while let Some(row) =
        matings.iter().position(|(parents, children)| rows[children[0]] <= rows[parents[0]].max(rows[parents[1]]))
    {
        for (parents, children) in &matings[row..] {
            let below = rows[children[0]].max(rows[parents[0]].max(rows[parents[1]]) + 1);
            children.iter().for_each(|&child| rows[child] = below);
        }
    }
    // A founder belongs just above their highest children.
    let mut highest = vec![usize::MAX; size];
    for (parents, children) in matings {
        parents.iter().for_each(|&parent| highest[parent] = highest[parent].min(rows[children[0]]));
    }
    (0..size)
        .map(
            |person| {
                if has_parents[person] || highest[person] == usize::MAX { rows[person] } else { highest[person] - 1 }
            },
        )
        .collect()
}

/// Disjoint sets in which each member knows how many rows it lies below its representative.
struct Offsets(Vec<(usize, i64)>);

impl Offsets {
    fn find(&self, mut member: usize) -> (usize, i64) {
        let mut offset = 0;
        while self.0[member].0 != member {
            offset += self.0[member].1;
            member = self.0[member].0;
        }
        (member, offset)
    }

    fn tie(&mut self, parent: usize, child: usize) {
        let ((upper, parent_offset), (lower, child_offset)) = (self.find(parent), self.find(child));
        if upper != lower {
            self.0[lower] = (upper, parent_offset + 1 - child_offset);
        }
    }
}
