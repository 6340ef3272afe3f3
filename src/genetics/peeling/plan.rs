//! The order of the sums and products.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::Shape;
use crate::base::{Result, limits};

/// Five to a node: its genotype, its two gametes and the two meioses.
pub(super) const PER_NODE: u32 = 5;
/// A table over more variables than this could not be held, whatever their sizes.
const WIDEST: usize = 48;
/// A table is rescaled once it holds the evidence of this many people, long before it could underflow.
const RESCALE_AFTER: usize = 7;

pub(super) type Variables = SmallVec<[u32; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Source {
    /// The result of an earlier step. Each is used once.
    Table(usize),
    Person(usize),
    Transmission(usize, usize),
}

/// `out = sum of x * y` over the variables that `out` lacks. Without an `x`, that is 1.
#[derive(Debug)]
pub(super) struct Step {
    pub x: Option<usize>,
    pub y: Source,
    pub y_variables: Variables,
    pub out: Variables,
    pub rescale: bool,
}

#[derive(Debug)]
pub struct Plan {
    pub(super) nodes: usize,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
struct Factor {
    source: Source,
    variables: Variables,
    /// People whose evidence it has taken in since it was last rescaled.
    people: usize,
}

struct Planner<'a> {
    steps: Vec<Step>,
    factors: Vec<Option<Factor>>,
    /// The live factors of each variable.
    holders: Vec<BTreeSet<usize>>,
    /// The live table over exactly these variables, into which any other is multiplied at once.
    tables: HashMap<Variables, usize>,
    size: &'a dyn Fn(u32) -> f64,
}

fn is_meiosis(variable: u32) -> bool {
    variable % PER_NODE > 2
}

impl Plan {
    /// `sizes` guesses what [`super::Locus::sizes`] will give. It affects only the speed.
    pub fn new(shape: &Shape, sizes: &dyn Fn(usize) -> [usize; 3]) -> Result<Self> {
        Self::keeping(shape, sizes, &|_, _| false)
    }

    /// A plan whose result is a table over some meioses, of which that of the first child varies fastest.
    pub fn keeping(
        shape: &Shape,
        sizes: &dyn Fn(usize) -> [usize; 3],
        keeps: &dyn Fn(usize, usize) -> bool,
    ) -> Result<Self> {
        let size = |variable: u32| {
            if is_meiosis(variable) {
                2.0
            } else {
                sizes((variable / PER_NODE) as usize)[(variable % PER_NODE) as usize] as f64
            }
        };
        let mut planner = Planner {
            steps: Vec::new(),
            factors: Vec::new(),
            holders: vec![BTreeSet::new(); shape.len() * PER_NODE as usize],
            tables: HashMap::default(),
            size: &size,
        };
        for (node, parents) in shape.parents.iter().enumerate() {
            let own = node as u32 * PER_NODE;
            planner.hold(Factor {
                source: Source::Person(node),
                variables: (own..own + if parents.is_some() { 3 } else { 1 }).collect(),
                people: 1,
            });
            for (side, &parent) in parents.iter().flatten().enumerate() {
                let mut variables: Variables = smallvec![parent as u32 * PER_NODE, own + 1 + side as u32];
                variables.extend(keeps(node, side).then_some(own + 3 + side as u32));
                planner.hold(Factor { source: Source::Transmission(node, side), variables, people: 0 });
            }
        }
        planner.eliminate_all()?;
        Ok(Self { nodes: shape.len(), steps: planner.steps })
    }
}

impl Planner<'_> {
    fn hold(&mut self, factor: Factor) {
        for &variable in &factor.variables {
            self.holders[variable as usize].insert(self.factors.len());
        }
        if let Source::Table(_) = factor.source {
            self.tables.insert(factor.variables.clone(), self.factors.len());
        }
        self.factors.push(Some(factor));
    }

    fn release(&mut self, index: usize) -> Factor {
        let factor = self.factors[index].take().expect("a factor is used once");
        for &variable in &factor.variables {
            self.holders[variable as usize].remove(&index);
        }
        if let Source::Table(_) = factor.source {
            self.tables.remove(&factor.variables);
        }
        factor
    }

    fn volume(&self, variables: impl IntoIterator<Item = u32>) -> f64 {
        variables.into_iter().map(self.size).product()
    }

    /// Lower goes first. An unlooped pedigree always has a variable with at most two neighbours, and taking only those
    /// keeps it so.
    fn priority(&self, variable: u32) -> (bool, u64) {
        let holders = &self.holders[variable as usize];
        if holders.len() > WIDEST {
            return (true, u64::MAX);
        }
        let mut all: SmallVec<[u32; 16]> = holders
            .iter()
            .flat_map(|&index| self.factors[index].iter().flat_map(|factor| factor.variables.iter().copied()))
            .collect();
        all.sort_unstable();
        all.dedup();
        let neighbours = all.iter().filter(|&&other| other != variable && !is_meiosis(other)).count();
        (neighbours > 2, (self.volume(all) / (self.size)(variable).sqrt()).to_bits())
    }

    fn eliminate_all(&mut self) -> Result<()> {
        let summed = (0..self.holders.len() as u32)
            .filter(|&variable| !is_meiosis(variable) && !self.holders[variable as usize].is_empty());
        // Among equals, children go before their parents and elder sibs first, so like sibships repeat like steps.
        let mut queue: BinaryHeap<_> = summed.map(|variable| Reverse((self.priority(variable), variable))).collect();
        while let Some(Reverse((priority, variable))) = queue.pop() {
            limits::check()?;
            if self.holders[variable as usize].is_empty() || priority != self.priority(variable) {
                continue;
            }
            let holders: Vec<usize> = self.holders[variable as usize].iter().copied().collect();
            let factors = holders.into_iter().map(|index| self.release(index)).collect();
            let mut result = self.multiply(factors);
            if let Some(&twin) = self.tables.get(&result.variables) {
                let earlier = self.release(twin);
                result = self.multiply(vec![earlier, result]);
            }
            let changed: Variables = result.variables.iter().copied().filter(|&other| !is_meiosis(other)).collect();
            if changed.len() > WIDEST {
                bail!("it is too entangled for exact work: one sum would have over {:.0e} terms", self.volume(changed));
            }
            self.hold(result);
            queue.extend(changed.into_iter().map(|other| Reverse((self.priority(other), other))));
        }
        let left: Vec<Factor> = self.factors.iter_mut().filter_map(Option::take).collect();
        if left.len() > 1 {
            self.multiply(left);
        }
        Ok(())
    }

    /// The product, summed over each variable as soon as nothing else needs it.
    fn multiply(&mut self, mut factors: Vec<Factor>) -> Factor {
        let is_table = |factor: &Factor| matches!(factor.source, Source::Table(_));
        factors.sort_by(|a, b| self.volume(a.variables.clone()).total_cmp(&self.volume(b.variables.clone())));
        // Starting from a table saves copying a factor into one.
        if factors.len() > 1 && !is_table(&factors[0]) && is_table(&factors[1]) {
            factors.swap(0, 1);
        }
        let mut wanted = HashMap::<u32, usize>::default();
        factors
            .iter()
            .flat_map(|factor| &factor.variables)
            .for_each(|&variable| *wanted.entry(variable).or_default() += 1);
        let (count, mut product) = (factors.len(), None::<Factor>);
        for factor in factors {
            factor.variables.iter().for_each(|variable| *wanted.entry(*variable).or_default() -= 1);
            if product.is_none() && count > 1 && is_table(&factor) {
                product = Some(factor);
                continue;
            }
            // The entries of `y` are visited one by one, so it should be the smaller.
            let (x, y) = match product {
                Some(product)
                    if is_table(&factor)
                        && self.volume(factor.variables.clone()) > self.volume(product.variables.clone()) =>
                {
                    (Some(factor), product)
                }
                product => (product, factor),
            };
            let mut out: Variables = x.iter().chain([&y]).flat_map(|factor| factor.variables.iter().copied()).collect();
            out.retain(|variable| {
                is_meiosis(*variable) || wanted[variable] > 0 || !self.holders[*variable as usize].is_empty()
            });
            out.sort_unstable_by_key(|&variable| (!is_meiosis(variable), variable));
            out.dedup();
            let people = y.people + x.as_ref().map_or(0, |x| x.people);
            product = Some(Factor {
                source: Source::Table(self.steps.len()),
                variables: out.clone(),
                people: if people < RESCALE_AFTER { people } else { 0 },
            });
            let x = x.and_then(|x| if let Source::Table(step) = x.source { Some(step) } else { None });
            self.steps.push(Step { x, y: y.source, y_variables: y.variables, out, rescale: people >= RESCALE_AFTER });
        }
        product.expect("there is at least one factor")
    }
}
