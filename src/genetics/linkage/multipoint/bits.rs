//! Which meioses make up a family's inheritance vector. A bit is 1 if the parent passed on their maternal gene.

use crate::base::Result;
use crate::genetics::pedigree::{Chromosome, Pedigree};
use crate::genetics::peeling::Shape;

pub const MOST_BITS: usize = 26;
/// For work that needs only the vectors which the markers allow.
pub const MOST_SPARSE_BITS: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meiosis {
    Bit(u8),
    /// A founder's first, since a founder's two genes can be named either way; or a man's one gene on the X.
    Fixed(u8),
    /// No one who is covered descends from it.
    Unseen,
}

/// A crossover in a founder's fixed meiosis renames their genes, which flips all their bits at once.
#[derive(Clone, Copy, Debug)]
pub struct Founder {
    pub node: usize,
    pub side: usize,
    pub mask: u64,
}

pub struct Bits {
    pub shape: Shape,
    /// Each person's node.
    pub nodes: Vec<usize>,
    pub meioses: Vec<[Meiosis; 2]>,
    /// Those who have any bits.
    pub founders: Vec<Founder>,
    /// The bits of fathers, and of mothers.
    pub sides: [u64; 2],
    pub count: usize,
}

impl Bits {
    pub fn new(pedigree: &Pedigree, inheritance: Chromosome, covered: &[bool], most: usize) -> Result<Self> {
        let (shape, nodes) = Shape::of(pedigree, inheritance)?;
        let mut marked = vec![false; shape.len()];
        nodes.iter().zip(covered).for_each(|(&node, &covered)| marked[node] |= covered);
        let marked = shape.with_ancestors(marked);
        let (mut meioses, mut masks, mut sides, mut count) =
            (vec![[Meiosis::Unseen; 2]; shape.len()], vec![None; shape.len()], [0; 2], 0usize);
        for (child, parents) in shape.parents.iter().enumerate() {
            for (side, &parent) in parents.iter().flatten().enumerate() {
                meioses[child][side] = match &mut masks[parent] {
                    _ if shape.hemizygous[parent] => Meiosis::Fixed(1),
                    _ if !marked[child] => Meiosis::Unseen,
                    first @ None if shape.parents[parent].is_none() => {
                        (*first = Some(Founder { node: parent, side, mask: 0 }), Meiosis::Fixed(0)).1
                    }
                    founder => {
                        let bit = 1u64.checked_shl(count as u32).unwrap_or(0);
                        founder.iter_mut().for_each(|founder| founder.mask |= bit);
                        (sides[side], count) = (sides[side] | bit, count + 1);
                        Meiosis::Bit((count - 1) as u8)
                    }
                };
            }
        }
        if count > most {
            bail!(
                "it has {count} bits, even without its uninformative people, and the limit is {most}; it would need {:.1e} GB", 32.0 * 2f64.powi(count as i32 - 30);
                "`two_point` takes a family of any size; or leave out the unaffected who have no children, or split the family"
            );
        }
        Ok(Self {
            shape,
            nodes,
            meioses,
            founders: masks.into_iter().flatten().filter(|founder| founder.mask != 0).collect(),
            sides,
            count,
        })
    }

    pub fn all(&self) -> u64 {
        self.sides[0] | self.sides[1]
    }

    /// Every meiosis's value in this vector.
    pub fn values(&self, vector: u64) -> Vec<[u8; 2]> {
        self.meioses.iter().map(|meioses| meioses.map(|meiosis| meiosis.value(vector))).collect()
    }

    /// The founder genes that each node carries: a founder's own are `2 * node` and the next. A man has his one X
    /// gene twice.
    pub fn descend(&self, value: impl Fn(usize, usize) -> u8, genes: &mut Vec<[u32; 2]>) {
        genes.clear();
        for (node, parents) in self.shape.parents.iter().enumerate() {
            let own = [0, 1].map(|side| {
                parents.map_or((2 * node + side) as u32, |parents| genes[parents[side]][usize::from(value(node, side))])
            });
            genes.push(if self.shape.hemizygous[node] { [own[1]; 2] } else { own });
        }
    }

    /// The bits on which these nodes' genes depend.
    pub fn above(&self, nodes: impl IntoIterator<Item = usize>) -> u64 {
        let mut marked = vec![false; self.shape.len()];
        nodes.into_iter().for_each(|node| marked[node] = true);
        self.shape
            .with_ancestors(marked)
            .into_iter()
            .zip(&self.meioses)
            .filter(|pair| pair.0)
            .flat_map(|pair| pair.1)
            .fold(0, |mask, meiosis| mask | meiosis.mask())
    }
}

impl Meiosis {
    #[inline]
    pub fn value(self, vector: u64) -> u8 {
        match self {
            Self::Bit(bit) => (vector >> bit & 1) as u8,
            Self::Fixed(value) => value,
            Self::Unseen => 0,
        }
    }

    pub fn mask(self) -> u64 {
        if let Self::Bit(bit) = self { 1 << bit } else { 0 }
    }
}

/// Packs the bits under a mask together, a run at a time.
pub struct Packer(smallvec::SmallVec<[(u64, u32); 8]>);

impl Packer {
    #[inline]
    pub fn new(mut mask: u64) -> Self {
        let (mut runs, mut filled) = (smallvec::SmallVec::new(), 0);
        while mask != 0 {
            let run = mask & !(mask + (mask & mask.wrapping_neg()));
            runs.push((run, run.trailing_zeros() - filled));
            (mask, filled) = (mask ^ run, filled + run.count_ones());
        }
        Self(runs)
    }

    #[inline(always)]
    pub fn pack(&self, vector: u64) -> usize {
        self.0.iter().fold(0, |packed, &(run, shift)| packed | (vector & run) >> shift) as usize
    }
}

/// Every choice among these bits, in rising order.
#[inline(always)]
pub fn subsets(mask: u64) -> impl Iterator<Item = u64> {
    std::iter::successors(Some(0), move |&subset: &u64| {
        Some(subset.wrapping_sub(mask) & mask).filter(|&next| next != 0)
    })
}
