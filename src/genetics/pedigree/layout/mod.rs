//! Where everyone goes in a drawing.
//!
//! Generations are rows, and mates stand side by side. Where that is impossible (mates of different generations, a
//! third mate, a ring of mates), a person appears a second time beside that mate. Rows are ordered so that few lines
//! cross, then spaced so that parents stand over their children.

mod order;
mod rows;
mod spacing;

use super::Pedigree;
use crate::base::Result;

pub const MOST_PEOPLE: usize = 2000;

/// One appearance of a person. Neighbours are at least 1 apart.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub person: usize,
    pub row: usize,
    pub x: f64,
}

/// A couple and their children, as symbols.
#[derive(Clone, Debug)]
pub struct Mating {
    pub partners: [usize; 2],
    pub children: Vec<usize>,
    /// Where the line down to the children leaves the couple.
    pub drop_x: f64,
    /// The height of the sibship's bar between the rows, from 0 at the top. Bars that overlap have different lanes.
    pub lane: usize,
}

#[derive(Clone, Debug)]
pub struct Layout {
    /// Symbol `i` is person `i`, in the place where they are linked to their parents. Repeats follow.
    pub symbols: Vec<Symbol>,
    pub matings: Vec<Mating>,
    /// The number of lanes below each row.
    pub lanes: Vec<usize>,
}

/// A run of mates, which is kept together.
type Chain = Vec<usize>;

impl Layout {
    pub fn new(pedigree: &Pedigree) -> Result<Self> {
        if pedigree.people().len() > MOST_PEOPLE {
            bail!(
                "family {} has {} people, and a drawing can show {MOST_PEOPLE}", pedigree.name(), pedigree.people().len();
                "draw a branch: `pedigree(filter(family.table, ..), #{{ add_parents: true }})`"
            );
        }
        let (mut layout, chains) = rows::assign(pedigree);
        let rows = order::arrange(&layout, chains, pedigree)?;
        spacing::place(&mut layout, &rows)?;
        Ok(layout)
    }

    /// The left and right ends of a sibship's bar.
    pub fn bar(&self, mating: &Mating) -> (f64, f64) {
        let xs = mating.children.iter().map(|&child| self.symbols[child].x);
        xs.fold((mating.drop_x, mating.drop_x), |(left, right), x| (left.min(x), right.max(x)))
    }

    pub fn row_of(&self, mating: &Mating) -> usize {
        self.symbols[mating.partners[0]].row
    }

    /// For each symbol, the mating that it hangs from.
    fn origins(&self) -> Vec<Option<usize>> {
        let mut origins = vec![None; self.symbols.len()];
        for (index, mating) in self.matings.iter().enumerate() {
            mating.children.iter().for_each(|&child| origins[child] = Some(index));
        }
        origins
    }

    /// For each symbol, the matings that it is a partner in.
    fn unions(&self) -> Vec<Vec<usize>> {
        let mut unions = vec![Vec::new(); self.symbols.len()];
        for (index, mating) in self.matings.iter().enumerate() {
            mating.partners.iter().for_each(|&partner| unions[partner].push(index));
        }
        unions
    }
}

/// Disjoint sets.
struct Groups(Vec<usize>);

impl Groups {
    fn new(size: usize) -> Self {
        Self((0..size).collect())
    }

    fn find(&mut self, mut member: usize) -> usize {
        while self.0[member] != member {
            self.0[member] = self.0[self.0[member]];
            member = self.0[member];
        }
        member
    }

    fn join(&mut self, a: usize, b: usize) {
        let (a, b) = (self.find(a), self.find(b));
        self.0[a.max(b)] = a.min(b);
    }
}
