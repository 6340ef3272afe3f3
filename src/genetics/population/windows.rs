//! Disequilibrium between the variants that are near each other, and pruning by it.

use std::collections::VecDeque;
use std::ops::Range;

use super::counts::Group;
use super::disequilibrium::{Gametes, Joint};
use super::row::{Row, shared_homozygotes};
use super::{Calls, Genotypes};
use crate::base::simd::vectorized;
use crate::base::{Result, limits, parallel, progress};

/// A variant, with its calls coded -1, 0 and 1.
struct Member {
    variant: usize,
    row: Row,
    missing: f64,
    called: f64,
    sum: f64,
    squares: f64,
    minor_frequency: f64,
}

impl Member {
    fn new(calls: &Calls, everyone: &Group, variant: usize) -> Self {
        let row = calls.row(variant);
        let counts = everyone.count(calls, variant, &row);
        let ([none, _, two], called) = (counts.genotypes().map(f64::from), f64::from(counts.called()));
        Self {
            variant,
            row,
            missing: calls.people() as f64 - called,
            called,
            sum: two - none,
            squares: two + none,
            minor_frequency: counts.minor_frequency(),
        }
    }

    /// The sum of squared deviations.
    #[inline(always)]
    fn spread(&self) -> f64 {
        self.squares - self.sum * self.sum / self.called
    }

    /// The least that it can be once `lost` people are taken out. None is further from the mean than 1 + |mean|.
    #[inline(always)]
    fn least_spread(&self, lost: f64) -> f64 {
        self.spread()
            - lost * (1.0 + (self.sum / self.called).abs()).powi(2) * self.called / (self.called - lost).max(0.0)
    }
}

/// The squared correlation of the allele counts, unless it is surely below `least`. Without missing calls the sum of
/// products settles it. With them it gives a bound, and most pairs are far enough below to need nothing more.
#[inline(always)]
fn genotype_r2(calls: &Calls, [a, b]: [&Member; 2], least: f64) -> Option<f64> {
    let [both, opposite] = shared_homozygotes([&a.row.homozygous, &a.row.double], [&b.row.homozygous, &b.row.double]);
    let (products, people) = (f64::from(both) - 2.0 * f64::from(opposite), a.called + a.missing);
    if a.missing + b.missing == 0.0 {
        let scatter = |member: &Member| people * member.squares - member.sum * member.sum;
        return Some((people * products - a.sum * b.sum).powi(2) / (scatter(a) * scatter(b)))
            .filter(|&r2| r2 >= least || least <= 0.0);
    }
    // Among those called in both, each sum has moved by at most the other's missing calls.
    let (most, fewest) = (a.called.min(b.called), people - a.missing - b.missing);
    let slack = (a.sum.abs() * a.missing
        + b.sum.abs() * b.missing
        + a.missing * b.missing
        + (a.sum * b.sum).abs() * (1.0 - fewest / most))
        / fewest;
    let spreads = [a.least_spread(b.missing), b.least_spread(a.missing)];
    let is_below = fewest > 0.0
        && spreads[0].min(spreads[1]) > 0.0
        && ((products - a.sum * b.sum / most).abs() + slack).powi(2) < least * spreads[0] * spreads[1];
    (!is_below)
        .then(|| Joint::new(calls, a.variant, [&a.row, &b.row]).correlation().powi(2))
        .filter(|&r2| r2 >= least || least <= 0.0)
}

#[derive(Clone, Copy)]
pub struct Window {
    /// Two variants are in one if their places in the list differ by less than this.
    pub variants: usize,
    pub base_pairs: f64,
}

impl Window {
    /// Hands `keep` the `measure` of each pair of a chromosome that is in a window, among the founders.
    fn visit<T: Send>(
        self,
        genotypes: &Genotypes,
        measure: impl Fn(&Calls, [&Member; 2]) -> Option<T> + Sync,
        mut keep: impl FnMut([usize; 2], T),
    ) -> Result<()> {
        let (calls, stretches, positions) = (
            genotypes.calls.with_samples(&genotypes.founders()),
            genotypes.variants.stretches()?,
            &genotypes.variants.positions,
        );
        let everyone = Group::everyone(&calls);
        let end = |first: usize| {
            let limit = stretches[stretches.partition_point(|stretch| stretch.end <= first)]
                .end
                .min(first.saturating_add(self.variants));
            first + positions[first..limit].partition_point(|position| position - positions[first] <= self.base_pairs)
        };
        let work = |block: Range<usize>| {
            let members: Vec<Member> = (block.start..end(block.end - 1).max(block.end))
                .map(|variant| Member::new(&calls, &everyone, variant))
                .collect();
            let mut found = Vec::new();
            for (index, a) in members.iter().enumerate().take(block.len()) {
                limits::check()?;
                vectorized(
                    #[inline(always)]
                    || {
                        for b in members[..end(a.variant) - block.start].iter().skip(index + 1) {
                            if let Some(value) = measure(&calls, [a, b]) {
                                found.push(([a.variant, b.variant], value));
                            }
                        }
                    },
                );
            }
            Ok(found)
        };
        calls.scan(work, |found| found.into_iter().for_each(|(pair, value)| keep(pair, value)))
    }

    fn each_genotype_r2(self, genotypes: &Genotypes, least: f64, keep: &mut dyn FnMut([usize; 2], f64)) -> Result<()> {
        self.visit(
            genotypes,
            #[inline(always)]
            |calls, pair| genotype_r2(calls, pair, least),
            keep,
        )
    }

    /// For each band of distance that has any pairs: their number, their total distance and their total r squared.
    pub fn by_distance(self, genotypes: &Genotypes, bands: usize) -> Result<Vec<[f64; 3]>> {
        let (mut totals, positions) = (vec![[0.0; 3]; bands], &genotypes.variants.positions);
        self.each_genotype_r2(genotypes, 0.0, &mut |[a, b], r2| {
            let distance = positions[b] - positions[a];
            let total = &mut totals[((distance / self.base_pairs * bands as f64).ceil() as usize).clamp(1, bands) - 1];
            *total = if r2.is_nan() { *total } else { [total[0] + 1.0, total[1] + distance, total[2] + r2] };
        })?;
        Ok(totals.into_iter().filter(|total| total[0] > 0.0).collect())
    }

    /// With a `least` of 0, a pair that has no correlation is kept, as NaN.
    pub fn genotype_r2(self, genotypes: &Genotypes, least: f64) -> Result<Vec<([usize; 2], f64)>> {
        let mut all = Vec::new();
        self.each_genotype_r2(genotypes, least, &mut |pair, r2| all.push((pair, r2))).map(|()| all)
    }

    /// The haplotype frequencies of the pairs whose r squared is at least `least`.
    pub fn gametes(self, genotypes: &Genotypes, least: f64) -> Result<Vec<([usize; 2], Gametes)>> {
        let (mut all, is_kept) = (Vec::new(), |gametes: &Gametes| gametes.r().powi(2) >= least || least <= 0.0);
        let measure = |calls: &Calls, [a, b]: [&Member; 2]| {
            Some(Joint::new(calls, a.variant, [&a.row, &b.row]).gametes()).filter(is_kept)
        };
        self.visit(genotypes, measure, |pair, gametes| all.push((pair, gametes))).map(|()| all)
    }
}

/// The variants to keep so that no two in a window have a genotype r squared above `most` in the founders. The window
/// moves on by `step` variants. Of a pair, the rarer goes; so does a variant that does not vary.
pub fn prune(genotypes: &Genotypes, window: usize, step: usize, most: f64) -> Result<Vec<usize>> {
    let calls = genotypes.calls.with_samples(&genotypes.founders());
    let (everyone, least) = (Group::everyone(&calls), most * (1.0 + 1e-9) + 1e-12);
    progress::begin(calls.variants());
    let chromosome = |stretch: &Range<usize>| {
        let (mut live, mut kept, mut read) = (VecDeque::<Member>::new(), Vec::new(), stretch.start);
        for start in stretch.clone().step_by(step) {
            limits::check()?;
            while let Some(passed) = live.pop_front_if(|member| member.variant < start) {
                kept.push(passed.variant);
            }
            let (old, end) = (live.len(), stretch.end.min(start.saturating_add(window)));
            live.extend(
                (read..end)
                    .map(|variant| Member::new(&calls, &everyone, variant))
                    .filter(|member| member.minor_frequency > 0.0),
            );
            progress::advance(end - std::mem::replace(&mut read, end));
            let removed = vectorized(
                #[inline(always)]
                || thin(&calls, live.make_contiguous(), old, least),
            );
            let mut removed = removed.into_iter();
            live.retain(|_| removed.next() == Some(false));
        }
        kept.extend(live.iter().map(|member| member.variant));
        Ok(kept)
    };
    Ok(parallel::map(&genotypes.variants.stretches()?, calls.people() * calls.variants(), chromosome)?.concat())
}

/// Marks the members to remove. The first `old` have been compared with each other already. Each member in turn goes on
/// to its next clash, and the rounds are repeated until there is none.
#[inline(always)]
fn thin(calls: &Calls, members: &[Member], old: usize, least: f64) -> Vec<bool> {
    let (mut removed, mut next): (_, Vec<usize>) =
        (vec![false; members.len()], (1..=members.len()).map(|after| after.max(old)).collect());
    loop {
        let mut has_clash = false;
        for (i, a) in members.iter().enumerate() {
            while !removed[i] && next[i] < members.len() {
                let (j, b) = (next[i], &members[next[i]]);
                next[i] += 1;
                if !removed[j] && genotype_r2(calls, [a, b], least).is_some() {
                    (removed[if a.minor_frequency < b.minor_frequency { i } else { j }], has_clash) = (true, true);
                    break;
                }
            }
        }
        if !has_clash {
            return removed;
        }
    }
}
