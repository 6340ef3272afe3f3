//! The one peeling engine: the Elston-Stewart algorithm as variable elimination, exact on any pedigree.
//!
//! Each person has three variables: a genotype, and the two gametes that made it. Three kinds of factor tie them
//! together, and a [`Locus`] supplies their entries. A [`Plan`] orders the sums once for a pedigree's [`Shape`], and
//! can then be run for any locus with any kind of [`Weight`].

mod contract;
mod domains;
mod plan;
pub mod single;
mod weights;

pub use contract::Peeled;
pub use domains::{ANY, Call, Domains, MOST_ALLELES, Y};
pub use plan::Plan;
pub use weights::{Counted, LANES, Lanes, Weight};

use super::pedigree::{Chromosome, Pedigree};
use crate::base::Result;

/// A pedigree as inheritance sees it. Parents come before their children, and identical twins are one node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Shape {
    pub parents: Vec<Option<[usize; 2]>>,
    /// True for men, at an X-linked locus.
    pub hemizygous: Vec<bool>,
}

impl Shape {
    /// With each person's node.
    pub fn of(pedigree: &Pedigree, chromosome: Chromosome) -> Result<(Self, Vec<usize>)> {
        Self::in_order(pedigree, pedigree.descent(), chromosome)
    }

    /// Of only these people, who must include their own parents and come after them. The others' nodes are out of range.
    pub fn in_order(pedigree: &Pedigree, order: &[usize], chromosome: Chromosome) -> Result<(Self, Vec<usize>)> {
        pedigree.check_sexes(order.iter().copied(), chromosome)?;
        let (mut shape, mut nodes) = (Self::default(), vec![usize::MAX; pedigree.people().len()]);
        for &index in order {
            let person = &pedigree.people()[index];
            let first = person.twin_of.unwrap_or(index);
            if nodes[first] == usize::MAX {
                nodes[first] = shape.len();
                shape.parents.push(person.parents.map(|parents| parents.map(|parent| nodes[parent])));
                shape.hemizygous.push(pedigree.is_hemizygous(index, chromosome));
            }
            nodes[index] = nodes[first];
        }
        Ok((shape, nodes))
    }

    pub fn len(&self) -> usize {
        self.parents.len()
    }

    pub fn is_empty(&self) -> bool {
        self.parents.is_empty()
    }

    /// The marked nodes and all their ancestors.
    pub fn with_ancestors(&self, mut marked: Vec<bool>) -> Vec<bool> {
        for node in (0..self.len()).rev() {
            if let Some(parents) = self.parents[node].filter(|_| marked[node]) {
                parents.iter().for_each(|&parent| marked[parent] = true);
            }
        }
        marked
    }
}

/// The entries of a factor that are not zero: up to three indices, and a weight.
pub type Entries<W> = Vec<([u32; 3], W)>;

/// Side 0 is the father's and side 1 the mother's.
pub trait Locus<W> {
    /// How many values the person's genotype, paternal gamete and maternal gamete can take.
    fn sizes(&self, node: usize) -> [usize; 3];

    /// For each genotype and the gametes that make it, the probability of what was seen. A founder has no gametes, and
    /// this includes the prior instead.
    fn person(&self, node: usize, entries: &mut Entries<W>);

    /// For each of the parent's genotypes and each gamete, the chance that the child gets it. The third index is the
    /// value of the meiosis, in a plan that keeps those.
    fn transmission(&self, child: usize, side: usize, entries: &mut Entries<W>);

    /// 2 if the result is wanted for each value of this meiosis.
    fn meiosis_size(&self, _child: usize, _side: usize) -> usize {
        1
    }
}
