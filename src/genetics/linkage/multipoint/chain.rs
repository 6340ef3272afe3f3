//! The forward and backward passes for one family on one chromosome.

use std::collections::hash_map::Entry;

use super::Scan;
use super::bits::Bits;
use super::map::Segment;
use super::peeled::Blocks;
use super::search::Search;
use super::support::{Emission, Field, Numbers, Support, filled};
use super::transition::{Rates, spread, transfer};
use crate::base::{Error, Result, limits, progress, words};
use crate::genetics::study::{Family, Study, Typing};

/// The forward pass keeps this many bytes, or three whole vectors if that is more. Past that it keeps checkpoints, and
/// the backward pass computes each stretch again.
const KEPT_BYTES: usize = 32 << 20;

pub struct Chain<'a> {
    pub scan: &'a Scan<'a>,
    pub family: &'a Family,
    pub bits: &'a Bits,
    pub segment: &'a Segment,
}

/// One marker, with the chance of each vector given it and those before it.
#[derive(Clone)]
pub struct Stage {
    /// Its place among the chromosome's markers.
    pub index: usize,
    emission: Emission,
    forward: Numbers,
    /// From the stage before.
    rates: Option<Rates>,
}

impl Stage {
    pub fn field(&self) -> Field<'_> {
        Field { support: &self.emission.support, values: &self.forward }
    }
}

pub struct Forward {
    pub ln_likelihood: f64,
    /// The last stage of each stretch that was not kept.
    checkpoints: Vec<Stage>,
    last_stretch: Vec<Stage>,
    keeps_blank: bool,
}

#[derive(Default)]
pub struct Workspace<'a> {
    pub typing: Typing,
    pub search: Search,
    pub cube: Vec<f64>,
    blocks: foldhash::HashMap<usize, Blocks<'a>>,
    unreported: usize,
}

/// The stretch between two markers, or beyond the first or the last.
pub struct Gap<'a> {
    /// The marker on the left, and each vector's chance given it and those before it.
    pub left: Option<(usize, Field<'a>)>,
    /// The marker on the right, and the chance of it and those after it given each vector.
    pub right: Option<(usize, Field<'a>)>,
    /// What the right side gives to the vectors on the left.
    pub pulled: &'a [f64],
}

fn normalise(values: &mut [f64]) -> f64 {
    let total = if values.len() < 16 { values.iter().sum() } else { crate::data::summary::sum(values) };
    let inverse = total.recip();
    values.iter_mut().for_each(|value| *value *= inverse);
    total
}

impl<'a> Chain<'a> {
    pub fn rates(&self, a: usize, b: usize) -> Rates {
        Rates::between(self.segment.positions[a], self.segment.positions[b])
    }

    pub fn read(&self, index: usize, typing: &mut Typing) -> Result<()> {
        let (marker, details) = (self.segment.markers[index], &self.scan.study.markers[self.segment.markers[index]]);
        typing
            .read(self.family.at(marker), details, &self.bits.nodes, &self.bits.shape.hemizygous)
            .map_err(|error| self.family.about(Some(details), error))
    }

    /// With the log of a factor that was taken out.
    fn emission(&self, index: usize, space: &mut Workspace<'a>) -> Result<(Emission, f64)> {
        self.read(index, &mut space.typing)?;
        let Typing { calls, frequencies, clashes, .. } = &space.typing;
        if self.scan.error_rate > 0.0 {
            return self.emission_with_errors(index, space);
        }
        match space.search.emission(self.bits, calls, frequencies)? {
            emission if !emission.chances.is_empty() && clashes.is_empty() => Ok((emission, 0.0)),
            _ => {
                let alone = Study { families: vec![self.family.clone()], markers: self.scan.study.markers.clone() };
                Err(alone
                    .require_consistent(&self.segment.markers)
                    .err()
                    .unwrap_or_else(|| self.family.about(None, error!("its genotypes are impossible"))))
            }
        }
    }

    fn emission_with_errors(&self, index: usize, space: &mut Workspace<'a>) -> Result<(Emission, f64)> {
        let (Typing { seen, frequencies, .. }, rate, bits) = (&space.typing, self.scan.error_rate, self.bits);
        // Twins' genotypes may differ here, so each person's is read on its own.
        let mut readings = vec![Vec::new(); bits.shape.len()];
        for (genotype, &node) in self.family.at(self.segment.markers[index]).iter().zip(&bits.nodes) {
            let alleles: Vec<usize> =
                genotype.iter().filter_map(|allele| seen.iter().position(|known| known == allele)).collect();
            readings[node].extend((!alleles.is_empty()).then_some(alleles));
        }
        let evidence = |node: usize, [a, b]: [usize; 2]| -> f64 {
            let chance = |alleles: &Vec<usize>| match alleles[..] {
                [x, y] if x != y => {
                    (1.0 - rate) * f64::from([a, b] == [x, y] || [a, b] == [y, x])
                        + rate * 2.0 * frequencies[x] * frequencies[y]
                }
                [x, ..] if bits.shape.hemizygous[node] => (1.0 - rate) * f64::from(b == x) + rate * frequencies[x],
                [x, _] => (1.0 - rate) * f64::from([a, b] == [x; 2]) + rate * frequencies[x].powi(2),
                _ => {
                    (1.0 - rate) * f64::from(a == alleles[0] || b == alleles[0])
                        + rate * (1.0 - (1.0 - frequencies[alleles[0]]).powi(2))
                }
            };
            readings[node].iter().map(chance).product()
        };
        let mut peel = || {
            if let Entry::Vacant(place) = space.blocks.entry(frequencies.len()) {
                place.insert(Blocks::new(bits, frequencies.len())?);
            }
            let (blocks, mut chances) = (&space.blocks[&frequencies.len()], filled(0.0, 1 << bits.count)?);
            let ln_unit = blocks.ln_overall(frequencies, &evidence)?;
            for (index, block) in chances.chunks_mut(1 << blocks.low).enumerate() {
                block.copy_from_slice(&blocks.block(index, frequencies, &evidence, ln_unit)?);
            }
            Ok((Emission { support: Support::whole(bits.all()), chances }, ln_unit))
        };
        peel().map_err(|error| self.family.about(None, error))
    }

    fn report(&self, space: &mut Workspace, steps: usize) {
        space.unreported += steps;
        if space.unreported << self.bits.count.min(12) >= 1 << 12 {
            progress::advance(std::mem::take(&mut space.unreported));
        }
    }

    /// The next stage and the log of its share of the likelihood. A marker that says nothing has no stage, unless blank
    /// ones are kept.
    fn advance<const MAX: bool>(
        &self,
        index: usize,
        before: Option<&Stage>,
        keeps_blank: bool,
        space: &mut Workspace<'a>,
    ) -> Result<(Option<Stage>, [f64; 2])> {
        limits::check()?;
        let (emission, ln_unit) = self.emission(index, space)?;
        if !keeps_blank
            && emission.support.free == self.bits.all()
            && let [chance] = emission.chances[..]
        {
            return Ok((None, [chance, ln_unit]));
        }
        let rates = before.map(|before| self.rates(before.index, index));
        let mut forward = match before.zip(rates) {
            Some((before, rates)) => {
                transfer::<MAX>(self.bits, before.field(), &rates, &emission.support, &mut space.cube)
            }
            None => filled(0.5f64.powi(self.bits.count as i32), emission.support.size()),
        }
        .map_err(|error| error.prefixed(format_args!("family {}", self.family.name())))?;
        emission.weigh(&mut forward);
        match (normalise(&mut forward), before) {
            (total, Some(before)) if !total.is_normal() => {
                Err(self.impossible_recombination(before, index, &emission.support))
            }
            (total, _) => Ok((Some(Stage { index, emission, forward, rates }), [total, ln_unit])),
        }
    }

    fn impossible_recombination(&self, before: &Stage, index: usize, support: &Support) -> Error {
        let (small, mut from) = (Rates { stay: [1.0; 2], odds: [1e-3; 2] }, Vec::new());
        before.field().for_each(|vector, _| from.extend((from.len() < 256).then_some(vector)));
        let changes = support
            .bases
            .iter()
            .take(4096)
            .flat_map(|base| from.iter().map(move |vector| (base ^ vector) & !support.free));
        let mut change = changes
            .max_by(|a, b| {
                small.odds_to_change::<true>(self.bits, *a).total_cmp(&small.odds_to_change::<true>(self.bits, *b))
            })
            .unwrap_or(0);
        let mut flipped = Vec::new();
        for founder in &self.bits.founders {
            if 2 * (change & founder.mask).count_ones() > (founder.mask & !support.free).count_ones() + 1 {
                change ^= founder.mask & !support.free;
                flipped.push(founder);
            }
        }
        let crosses = |&(_, &node): &(usize, &usize)| {
            let is_first = |founder: &&super::bits::Founder| {
                self.bits.shape.parents[node].is_some_and(|parents| parents[founder.side] == founder.node)
                    && self.bits.meioses[node][founder.side] == super::bits::Meiosis::Fixed(0)
            };
            self.bits.meioses[node].iter().any(|meiosis| meiosis.mask() & change != 0) || flipped.iter().any(is_first)
        };
        let children: Vec<&str> = self
            .bits
            .nodes
            .iter()
            .enumerate()
            .filter(crosses)
            .map(|(person, _)| &*self.family.pedigree.people()[person].id)
            .collect();
        let [first, second] =
            [before.index, index].map(|index| &self.scan.study.markers[self.segment.markers[index]].name);
        let error = error!(
            "markers {first} and {second} are at one place on the map, but need a recombination, most simply in {}", words::quoted_list(&children);
            "move one of them, blank a genotype with `blank_errors(study, table)`, or give an `error_rate`"
        );
        self.family.about(None, error)
    }

    pub fn forward<const MAX: bool>(&self, keeps: bool, keeps_blank: bool) -> Result<Forward> {
        let (mut pass, mut space) = (
            Forward { ln_likelihood: 0.0, checkpoints: Vec::new(), last_stretch: Vec::new(), keeps_blank },
            Workspace::default(),
        );
        let (mut bytes, mut product, allowance) =
            (0, 1.0, if keeps { KEPT_BYTES.max(24usize.saturating_mul(1 << self.bits.count)) } else { 0 });
        for index in 0..self.segment.markers.len() {
            let (stage, [share, ln_unit]) =
                self.advance::<MAX>(index, pass.last_stretch.last(), keeps_blank, &mut space)?;
            // Few logarithms are needed, and small families would spend their time on them.
            (product, pass.ln_likelihood) = if product * share < 1e-100 {
                (1.0, pass.ln_likelihood + product.ln() + share.ln() + ln_unit)
            } else {
                (product * share, pass.ln_likelihood + ln_unit)
            };
            if let Some(stage) = stage {
                if bytes > allowance {
                    pass.checkpoints.extend(pass.last_stretch.pop().filter(|_| keeps));
                    (bytes, _) = (0, pass.last_stretch.clear());
                }
                bytes += 8 * (stage.forward.len() + stage.emission.chances.len() + stage.emission.support.bases.len());
                pass.last_stretch.push(stage);
            }
            self.report(&mut space, 1);
        }
        pass.ln_likelihood += f64::ln(product);
        Ok(pass)
    }

    /// Hands over the stages from the last to the first.
    pub fn unwind<const MAX: bool>(
        &self,
        mut pass: Forward,
        mut visit: impl FnMut(Stage, &mut Workspace<'a>) -> Result<()>,
    ) -> Result<()> {
        let (mut space, mut stretch, mut reached) =
            (Workspace::default(), pass.last_stretch, self.segment.markers.len());
        loop {
            while let Some(stage) = stretch.pop() {
                limits::check()?;
                self.report(&mut space, std::mem::replace(&mut reached, stage.index) - stage.index);
                visit(stage, &mut space)?;
            }
            let Some(end) = pass.checkpoints.pop() else { return Ok(()) };
            for index in pass.checkpoints.last().map_or(0, |start| start.index + 1)..end.index {
                let (stage, _) = self.advance::<MAX>(
                    index,
                    stretch.last().or(pass.checkpoints.last()),
                    pass.keeps_blank,
                    &mut space,
                )?;
                stretch.extend(stage);
            }
            stretch.push(end);
        }
    }

    /// Visits each gap, from right to left, and gives the log-likelihood.
    pub fn sweep(
        &self,
        keeps_blank: bool,
        mut visit: impl FnMut(Gap, &mut Workspace<'a>) -> Result<()>,
    ) -> Result<f64> {
        let (pass, mut right) = (self.forward::<false>(true, keeps_blank)?, None::<Stage>);
        let ln_likelihood = pass.ln_likelihood;
        self.unwind::<false>(pass, |mut stage, space| {
            let mut pulled = match right.as_ref().and_then(|right| Some((right.field(), right.rates?))) {
                Some((field, rates)) => {
                    transfer::<false>(self.bits, field, &rates, &stage.emission.support, &mut space.cube)?
                }
                None => filled(1.0, stage.forward.len())?,
            };
            visit(
                Gap {
                    left: Some((stage.index, stage.field())),
                    right: right.as_ref().map(|right| (right.index, right.field())),
                    pulled: &pulled,
                },
                space,
            )?;
            stage.emission.weigh(&mut pulled);
            normalise(&mut pulled);
            stage.forward = pulled;
            right = Some(stage);
            Ok(())
        })?;
        visit(
            Gap { left: None, right: right.as_ref().map(|right| (right.index, right.field())), pulled: &[] },
            &mut Workspace::default(),
        )?;
        Ok(ln_likelihood)
    }

    /// What one side says of every vector at a place, up to a factor.
    pub fn from_side(&self, side: Option<(usize, Field)>, place: [f64; 3], cube: &mut Vec<f64>) -> Result<()> {
        let Some((index, field)) = side else {
            limits::reserve::<f64>(1 << self.bits.count)?;
            cube.clear();
            cube.resize(1 << self.bits.count, 1.0);
            return Ok(());
        };
        spread::<false>(
            self.bits,
            field,
            &Rates::between(self.segment.positions[index], place),
            self.bits.all(),
            0,
            cube,
        )
        .map(drop)
    }

    /// Visits each place's index with each vector's chance there, up to a factor, and gives the log-likelihood.
    pub fn posteriors(&self, mut visit: impl FnMut(usize, Field) -> Result<()>) -> Result<f64> {
        let (whole, mut product, mut left_to_do) =
            (Support::whole(self.bits.all()), Vec::new(), self.segment.places.len());
        self.sweep(false, |gap, space| {
            let from = gap.left.map_or([f64::NEG_INFINITY; 3], |(index, _)| self.segment.positions[index]);
            while let Some(&place) = self.segment.places[..left_to_do].last().filter(|place| place[0] >= from[0]) {
                left_to_do -= 1;
                limits::check()?;
                let support = match gap.left.filter(|_| place == from) {
                    Some((_, field)) => {
                        product.clear();
                        product.extend(field.values.iter().zip(gap.pulled).map(|(a, b)| a * b));
                        field.support
                    }
                    None => {
                        self.from_side(gap.left, place, &mut product)?;
                        self.from_side(gap.right, place, &mut space.cube)?;
                        product.iter_mut().zip(&space.cube).for_each(|(a, b)| *a *= b);
                        &whole
                    }
                };
                visit(left_to_do, Field { support, values: &product })?;
            }
            Ok(())
        })
    }
}
