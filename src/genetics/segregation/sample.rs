//! The families as the likelihood sees them. Those alike in shape share a plan, and those alike in all are counted once.

use std::rc::Rc;

use foldhash::HashMap;

use crate::base::{Error, Result};
use crate::genetics::pedigree::{Chromosome, Pedigree};
use crate::genetics::peeling::{Domains, Plan, Shape};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Observation {
    /// Which of the penetrance's classes holds this person's phenotype and covariates. `None` if they are unknown.
    pub class: Option<usize>,
    pub affected: bool,
    /// A bit for each number of copies that the genotype allows.
    pub genotypes: u8,
    /// Whether the person could have brought the family into the study.
    pub in_frame: bool,
    pub proband: bool,
}

impl Observation {
    pub const UNTYPED: u8 = 0b111;

    pub fn allows(&self, copies: usize) -> bool {
        self.genotypes >> copies & 1 == 1
    }
}

pub struct Layout {
    pub shape: Shape,
    pub domains: Domains,
    pub plan: Plan,
}

impl Layout {
    pub(super) fn new(shape: Shape) -> Result<Self> {
        let domains = Domains::full(&shape, 2, false);
        Ok(Self { plan: Plan::new(&shape, &|node| domains.sizes(node))?, domains, shape })
    }
}

/// Identical families.
pub struct Group {
    pub layout: Rc<Layout>,
    /// By node. A node has several people if they are identical twins.
    pub people: Vec<Observation>,
    starts: Vec<usize>,
    pub count: usize,
    /// The first of the families.
    pub family: usize,
}

impl Group {
    pub fn at(&self, node: usize) -> &[Observation] {
        self.starts.get(node + 1).map_or(&[], |&end| &self.people[self.starts[node]..end])
    }
}

pub struct Member {
    pub group: usize,
    /// For each person.
    pub nodes: Vec<usize>,
    pub observations: Vec<Observation>,
}

pub struct Sample {
    pub families: Vec<Rc<Pedigree>>,
    pub chromosome: Chromosome,
    pub groups: Vec<Group>,
    pub membership: Vec<Member>,
}

/// Parents in their order, then the childless by parents and by what was seen of them, so that the order of sibs in a
/// file does not tell two families apart.
fn canonical_order(family: &Pedigree, observations: &[Observation], chromosome: Chromosome) -> Vec<usize> {
    let (people, mut is_parent) = (family.people(), vec![false; observations.len()]);
    people.iter().flat_map(|person| person.parents).flatten().for_each(|parent| is_parent[parent] = true);
    let mut order = family.descent().to_vec();
    order.sort_by_key(|&person| {
        (!is_parent[person])
            .then(|| (people[person].parents, family.is_hemizygous(person, chromosome), observations[person]))
    });
    order
}

impl Sample {
    pub fn new(
        families: Vec<Rc<Pedigree>>,
        observations: Vec<Vec<Observation>>,
        chromosome: Chromosome,
    ) -> Result<Self> {
        let (mut layouts, mut known) = (HashMap::<Shape, Rc<Layout>>::default(), HashMap::default());
        let (mut groups, mut membership) = (Vec::<Group>::new(), Vec::new());
        for (index, (family, observations)) in families.iter().zip(observations).enumerate() {
            let named = |error: Error| error.within(format_args!("family {}", family.name()));
            let (shape, nodes) =
                Shape::in_order(family, &canonical_order(family, &observations, chromosome), chromosome)?;
            let layout = match layouts.get(&shape) {
                Some(layout) => layout.clone(),
                None => layouts.entry(shape.clone()).or_insert(Rc::new(Layout::new(shape).map_err(named)?)).clone(),
            };
            let mut placed: Vec<(usize, Observation)> =
                nodes.iter().copied().zip(observations.iter().copied()).collect();
            placed.sort_unstable();
            let group = *known.entry((Rc::as_ptr(&layout), placed)).or_insert_with_key(|(_, placed)| {
                let starts =
                    (0..=layout.shape.len()).map(|node| placed.partition_point(|entry| entry.0 < node)).collect();
                groups.push(Group {
                    people: placed.iter().map(|entry| entry.1).collect(),
                    starts,
                    layout,
                    count: 0,
                    family: index,
                });
                groups.len() - 1
            });
            groups[group].count += 1;
            membership.push(Member { group, nodes, observations });
        }
        Ok(Self { families, chromosome, groups, membership })
    }

    pub(super) fn about(&self, group: &Group, error: Error) -> Error {
        error.within(format_args!("family {}", self.families[group.family].name()))
    }
}
