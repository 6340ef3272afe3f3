//! Which genotypes each person can have at one locus, given the relatives' (genotype elimination).

use super::Shape;

/// The most alleles in one family, after those that it lacks have been lumped into one.
pub const MOST_ALLELES: usize = 126;
/// Stands for whichever allele a person has, when nothing typed descends from them.
pub const ANY: u8 = 126;
/// What a man has from his father at an X-linked locus.
pub const Y: u8 = 127;

/// What was read of a genotype: each allele, if known. A man's one X allele is given twice.
pub type Call = [Option<u8>; 2];

type Set = u128;

pub struct Domains {
    /// Paternal and maternal alleles. A founder's, and anyone's if they are not `ordered`, have the lower first.
    genotypes: Vec<[u8; 2]>,
    /// Where each person's genotypes start, and how many there are.
    spans: Vec<(usize, usize)>,
    /// The alleles that can have come from each side.
    gametes: Vec<[Set; 2]>,
    pub ordered: bool,
}

fn fits([a, b]: [u8; 2], call: Call) -> bool {
    let (a, is) = (if a == Y { b } else { a }, |read: Option<u8>, allele: u8| read.is_none_or(|read| read == allele));
    (is(call[0], a) && is(call[1], b)) || (is(call[0], b) && is(call[1], a))
}

impl Domains {
    /// Every genotype for everyone.
    pub fn full(shape: &Shape, alleles: usize, ordered: bool) -> Self {
        Self::listing(shape, alleles, ordered, &vec![[None; 2]; shape.len()], &vec![true; shape.len()])
    }

    fn listing(shape: &Shape, alleles: usize, ordered: bool, calls: &[Call], matters: &[bool]) -> Self {
        let mut domains = Self {
            genotypes: Vec::with_capacity(3 * shape.len()),
            spans: Vec::with_capacity(shape.len()),
            gametes: Vec::with_capacity(shape.len()),
            ordered,
        };
        for (node, &call) in calls.iter().enumerate() {
            let (start, keeps_order, is_man) =
                (domains.genotypes.len(), ordered && shape.parents[node].is_some(), shape.hemizygous[node]);
            let mut offer = |pair: [u8; 2]| {
                if fits(pair, call) && (keeps_order || is_man || pair[0] <= pair[1]) {
                    domains.genotypes.push(pair);
                }
            };
            match call {
                _ if !matters[node] => offer([if is_man { Y } else { ANY }, ANY]),
                _ if is_man => (0..alleles as u8).for_each(|allele| offer([Y, allele])),
                [Some(a), Some(b)] => [[a, b], [b, a]].into_iter().take(1 + usize::from(a != b)).for_each(offer),
                _ => (0..alleles as u8).for_each(|a| (0..alleles as u8).for_each(|b| offer([a, b]))),
            }
            domains.spans.push((start, domains.genotypes.len() - start));
            domains.gametes.push(domains.sides(node));
        }
        domains
    }

    /// `None` if someone has no genotype left. What remains may still be impossible as a whole.
    pub fn eliminated(shape: &Shape, alleles: usize, ordered: bool, calls: &[Call]) -> Option<Self> {
        let matters = shape.with_ancestors(calls.iter().map(|call| *call != [None; 2]).collect());
        let mut domains = Self::listing(shape, alleles, ordered, calls, &matters);
        // Once up and once down removes nearly all that repeating would.
        for child in (0..shape.len()).rev().chain(0..shape.len()).filter(|&child| matters[child]) {
            let Some(parents) = shape.parents[child] else { continue };
            let offered = |side: usize| {
                let carried =
                    domains.genotypes(parents[side]).iter().fold(0, |set: Set, &[a, b]| set | 1 << a | 1 << b);
                if side == 0 && shape.hemizygous[parents[0]] && !shape.hemizygous[child] {
                    carried & !(1 << Y)
                } else {
                    carried
                }
            };
            let offered = [offered(0), offered(1)];
            let can_get = |[a, b]: [u8; 2]| offered[0] >> a & offered[1] >> b & 1 == 1;
            domains.retain(child, |[a, b]| can_get([a, b]) || (!ordered && can_get([b, a])));
            let sides = domains.sides(child);
            domains.gametes[child] = [sides[0] & offered[0], sides[1] & offered[1]];
            for (parent, needed) in parents.into_iter().zip(domains.gametes[child]) {
                domains.retain(parent, |[a, b]| (needed >> a | needed >> b) & 1 == 1);
            }
        }
        domains.spans.iter().all(|span| span.1 > 0).then_some(domains)
    }

    fn sides(&self, node: usize) -> [Set; 2] {
        let [paternal, maternal] = self
            .genotypes(node)
            .iter()
            .fold([0, 0], |[paternal, maternal]: [Set; 2], &[a, b]| [paternal | 1 << a, maternal | 1 << b]);
        if self.ordered || paternal >> Y == 1 { [paternal, maternal] } else { [paternal | maternal; 2] }
    }

    fn retain(&mut self, node: usize, keeps: impl Fn([u8; 2]) -> bool) {
        let ((start, count), mut kept) = (self.spans[node], 0);
        for index in start..start + count {
            self.genotypes[start + kept] = self.genotypes[index];
            kept += usize::from(keeps(self.genotypes[index]));
        }
        self.spans[node].1 = kept;
    }

    #[inline(always)]
    pub fn genotypes(&self, node: usize) -> &[[u8; 2]] {
        &self.genotypes[self.spans[node].0..][..self.spans[node].1]
    }

    pub fn sizes(&self, node: usize) -> [usize; 3] {
        [self.spans[node].1, self.gametes[node][0].count_ones() as usize, self.gametes[node][1].count_ones() as usize]
    }

    /// The index of the gamete that this allele makes, if the child can have had it from that side.
    #[inline(always)]
    pub fn gamete(&self, child: usize, side: usize, allele: u8) -> Option<u32> {
        let set = self.gametes[child][side];
        if set == 1 << ANY {
            (allele != Y).then_some(0)
        } else {
            (set >> allele & 1 == 1).then(|| (set & ((1 << allele) - 1)).count_ones())
        }
    }
}
