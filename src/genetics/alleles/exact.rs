//! The exact Hardy-Weinberg test: given the allele counts, the probability of a table no likelier than the one seen.
//!
//! A table's probability is proportional to its weight, `2^heterozygotes / prod(count!)` (Levene 1949). Tables are
//! enumerated one allele at a time. The total weight of the ways to finish a partial table is known in closed form,
//! so a branch that weighs less than the observed table is added whole. When too many branches remain, the p-value
//! is estimated by shuffling the alleles (Guo and Thompson 1992).

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::AlleleTable;
use crate::base::{Result, limits};
use crate::numeric::{random, special};

/// About a second's work.
const MOST_STEPS: u64 = 60_000_000;
/// Within two standard deviations of the mode, the tails hold enough for a subtraction to lose only one digit.
const CENTRAL: f64 = 2.0;
const SHUFFLES: usize = 100_000;
const MOST_SHUFFLED_COPIES: usize = 100_000;

#[derive(Clone, Copy, Debug)]
pub struct Exact {
    pub p_value: f64,
    /// Counts only half of the tables that are exactly as likely as the one seen.
    pub mid_p: f64,
    /// The Monte Carlo standard error, if the tables were sampled instead of enumerated.
    pub sampling_error: Option<f64>,
}

#[derive(Clone)]
struct Search {
    ln_factorials: Arc<[f64]>,
    observed: f64,
    /// Log weights this close count as tied.
    slack: f64,
    /// The total weight of less likely tables and of tied ones, in units of the observed table's.
    rarer: f64,
    tied: f64,
    steps_left: u64,
}

pub fn exact_test(table: &AlleleTable) -> Result<Exact> {
    let mut copies: Vec<usize> = table.allele_counts().iter().map(|&count| count as usize).filter(|&n| n > 0).collect();
    if copies.len() < 2 || table.diploid_people() == 0.0 {
        return Ok(Exact::CERTAIN);
    }
    // The rarest alleles have the fewest ways to be placed, and are taken from the end.
    copies.sort_unstable_by(|a, b| b.cmp(a));
    let (total, males) = (table.gene_copies(), table.male_people() as usize);
    let mut search = Search::new(total as usize, if copies.len() == 2 && males == 0 { u64::MAX } else { MOST_STEPS });

    let pairs = table.pairs.iter().map(|(&(a, b), &count)| search.ln_weight(count as usize, a != b));
    let singles = table.males.iter().flatten().map(|&count| search.ln_weight(count as usize, false));
    search.observed = pairs.chain(singles).sum();
    let exact = search.enumerate(&mut copies, males);
    limits::check()?;
    if search.steps_left == 0 { search.sample(&copies, males) } else { Ok(exact) }
}

/// The same test, ready for variant after variant.
#[derive(Clone)]
pub struct TwoAlleles(Search);

impl TwoAlleles {
    pub fn new(most_copies: usize) -> Self {
        Self(Search::new(most_copies, u64::MAX))
    }

    /// The counts are by copies of one allele.
    pub fn of(&mut self, diploid: [u32; 3], haploid: [u32; 2]) -> Exact {
        let ([none, one, two], haploid) = (diploid.map(|count| count as usize), haploid.map(|count| count as usize));
        let mut copies = [2 * none + one + haploid[0], 2 * two + one + haploid[1]];
        if copies.contains(&0) || diploid == [0; 3] {
            return Exact::CERTAIN;
        }
        self.0.observed = self.0.ln_weight(one, true)
            + [none, two, haploid[0], haploid[1]].map(|count| self.0.ln_weight(count, false)).iter().sum::<f64>();
        self.0.enumerate(&mut copies, haploid[0] + haploid[1])
    }
}

impl Exact {
    /// When only one table is possible.
    const CERTAIN: Self = Self { p_value: 1.0, mid_p: 0.5, sampling_error: None };
}

impl Search {
    fn new(total: usize, steps_left: u64) -> Self {
        let ln_factorials = (0..=total.min(1 << 16)).map(|n| special::ln_factorial(n as f64)).collect();
        let slack = 1e-9 + 4.0 * f64::EPSILON * special::ln_factorial(total as f64);
        Self { ln_factorials, observed: 0.0, slack, rarer: 0.0, tied: 0.0, steps_left }
    }

    fn enumerate(&mut self, copies: &mut [usize], males: usize) -> Exact {
        (self.rarer, self.tied) = (0.0, 0.0);
        self.place_males(copies, 0, males, 0.0);
        let ln_seen = self.observed - self.ln_pairings(copies, males);
        let share = |weight: f64| (weight.ln() + ln_seen).exp().min(1.0);
        Exact {
            p_value: share(self.rarer + self.tied),
            mid_p: share(self.rarer + self.tied / 2.0),
            sampling_error: None,
        }
    }

    fn ln_factorial(&self, n: usize) -> f64 {
        self.ln_factorials.get(n).copied().unwrap_or_else(|| special::ln_factorial(n as f64))
    }

    fn ln_weight(&self, count: usize, heterozygous: bool) -> f64 {
        (if heterozygous { count as f64 * LN_2 } else { 0.0 }) - self.ln_factorial(count)
    }

    /// The total weight of all tables with these allele counts and this many men.
    fn ln_pairings(&self, copies: &[usize], males: usize) -> f64 {
        let total: usize = copies.iter().sum();
        let orderings = self.ln_factorial(total) - copies.iter().map(|&n| self.ln_factorial(n)).sum::<f64>();
        orderings - self.ln_factorial((total - males) / 2) - self.ln_factorial(males)
    }

    /// Counts a step, and says whether the search may go on.
    fn step(&mut self) -> bool {
        self.steps_left = if limits::check().is_ok() { self.steps_left.saturating_sub(1) } else { 0 };
        self.steps_left > 0
    }

    fn place_males(&mut self, copies: &mut [usize], allele: usize, males: usize, weight: f64) {
        if males == 0 {
            return self.place_allele(copies, weight);
        }
        let room: usize = copies[allele + 1..].iter().sum();
        for count in males.saturating_sub(room)..=males.min(copies[allele]) {
            if !self.step() {
                return;
            }
            copies[allele] -= count;
            self.place_males(copies, allele + 1, males - count, weight + self.ln_weight(count, false));
            copies[allele] += count;
        }
    }

    /// Goes through the ways to pair up the last allele of `copies`.
    fn place_allele(&mut self, copies: &mut [usize], weight: f64) {
        let whole_branch = weight + self.ln_pairings(copies, 0) - self.observed;
        if whole_branch < -self.slack {
            self.rarer += whole_branch.exp();
        } else if let [common, rare] = *copies {
            self.place_last_two(common, rare, weight, whole_branch);
        } else if let [others @ .., last] = copies {
            self.place_heterozygotes(others, 0, *last, weight);
        }
    }

    fn place_heterozygotes(&mut self, others: &mut [usize], partner: usize, left: usize, weight: f64) {
        if partner == others.len() || left == 0 {
            if left.is_multiple_of(2) {
                self.place_allele(others, weight + self.ln_weight(left / 2, false));
            }
            return;
        }
        for count in 0..=left.min(others[partner]) {
            if !self.step() {
                return;
            }
            others[partner] -= count;
            self.place_heterozygotes(others, partner + 1, left - count, weight + self.ln_weight(count, true));
            others[partner] += count;
        }
    }

    /// The weight falls on both sides of the expected number of heterozygotes, so each walk can stop early. If few
    /// tables are likelier than the one seen, it is quicker to take those from the `whole` than to add up the tails.
    fn place_last_two(&mut self, a: usize, b: usize, weight: f64, whole: f64) {
        let most = a.min(b);
        let expected = (a as f64 * b as f64 / (a + b).max(1) as f64) as usize;
        let middle = expected + (most - expected) % 2;
        let is_central = self.ln_relative([a, b], weight, middle) < CENTRAL;
        let above = self.walk([a, b], weight, middle, (most + 2 - middle) / 2, true, is_central);
        let below = self.walk([a, b], weight, middle.saturating_sub(2), middle / 2, false, is_central);
        let [rarer, tied, likelier] = [0, 1, 2].map(|kind| above[kind] + below[kind]);
        self.tied += tied;
        self.rarer += if is_central { (whole.exp() - likelier - tied).max(0.0) } else { rarer };
    }

    /// The log weight of the table with `count` heterozygotes, less that of the one seen.
    fn ln_relative(&self, [a, b]: [usize; 2], weight: f64, count: usize) -> f64 {
        let homozygotes = self.ln_factorial((a - count) / 2) + self.ln_factorial((b - count) / 2);
        weight + self.ln_weight(count, true) - homozygotes - self.observed
    }

    /// Over so many tables from the one with `first` heterozygotes, each with two more or two fewer than the last. Gives
    /// the weights of those that are rarer than the one seen, tied with it and likelier. A central walk ends where the
    /// rarer ones begin, and any other passes the likelier ones by bisection.
    fn walk(
        &mut self,
        [a, b]: [usize; 2],
        weight: f64,
        first: usize,
        tables: usize,
        rises: bool,
        is_central: bool,
    ) -> [f64; 3] {
        let count = |index: usize| if rises { first + 2 * index } else { first - 2 * index };
        let relative = |count: usize| self.ln_relative([a, b], weight, count);
        let (mut from, mut to) = (0, if is_central { 0 } else { tables });
        while from < to {
            let middle = (from + to) / 2;
            (from, to) = if relative(count(middle)) > self.slack { (middle + 1, to) } else { (from, middle) };
        }
        if from == tables {
            return [0.0; 3];
        }
        let (mut term, mut taken) = (relative(count(from)).exp(), 0);
        let ([mut rarer, mut tied, mut likelier], least) =
            ([0.0; 3], if is_central { 1.0 - self.slack } else { 1e-14 });
        // The two kinds of homozygote, and the heterozygotes.
        let [mut x, mut y, mut z] =
            [(a - count(from)) / 2, (b - count(from)) / 2, count(from)].map(|count| count as f64);
        // The very first may lie just short of the mode.
        while taken < tables - from && (term >= least || taken == 0) {
            if term < 1.0 - self.slack {
                rarer += term;
            } else if term <= 1.0 + self.slack {
                tied += 1.0;
            } else {
                likelier += term;
            }
            term *= if rises {
                4.0 * x * y / ((z + 1.0) * (z + 2.0))
            } else {
                z * (z - 1.0) / (4.0 * (x + 1.0) * (y + 1.0))
            };
            [x, y, z] = if rises { [x - 1.0, y - 1.0, z + 2.0] } else { [x + 1.0, y + 1.0, z - 2.0] };
            taken += 1;
        }
        self.steps_left = self.steps_left.saturating_sub(taken as u64 + 1);
        [rarer, tied, likelier]
    }

    /// Uses a stream of its own, so that the test gives the same answer each time and leaves the user's alone.
    fn sample(&self, copies: &[usize], males: usize) -> Result<Exact> {
        if copies.iter().sum::<usize>() > MOST_SHUFFLED_COPIES {
            bail!(
                "this table is too large for the exact test";
                "with so many people, use `#{{ method: \"chisq\" }}` or \"lrt\""
            );
        }
        let alleles = copies.len();
        let mut genes: Vec<usize> =
            (0..alleles).flat_map(|allele| std::iter::repeat_n(allele, copies[allele])).collect();
        let shuffles = SHUFFLES.min(1_000_000_000 / genes.len());
        let mut stream = random::seeded(1);
        let mut counts = vec![0; alleles * (alleles + 1)];
        let (mut rarer, mut tied) = (0.0, 1.0);
        for _ in 0..shuffles {
            limits::check()?;
            random::shuffle(&mut stream, &mut genes);
            let pairs = genes[males..].chunks(2).map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1])));
            let cells = pairs
                .map(|(a, b)| (a * alleles + b, a != b))
                .chain(genes[..males].iter().map(|a| (alleles * alleles + a, false)));
            cells.clone().for_each(|(cell, _)| counts[cell] += 1);
            let weight: f64 = cells.map(|(cell, mixed)| self.ln_weight(std::mem::take(&mut counts[cell]), mixed)).sum();
            rarer += f64::from(weight - self.observed < -self.slack);
            tied += f64::from((weight - self.observed).abs() <= self.slack);
        }
        let tables = shuffles as f64 + 1.0;
        let p_value = (rarer + tied) / tables;
        let sampling_error = Some((p_value * (1.0 - p_value) / tables).sqrt());
        Ok(Exact { p_value, mid_p: (rarer + tied / 2.0) / tables, sampling_error })
    }
}
