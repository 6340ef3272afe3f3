//! Relatedness of every pair of people, from counts of their shared genotypes on the autosomes.
//!
//! Two counts need a pass over all variants. The others differ from each person's own totals only where the other
//! person is missing, so they are counted there alone, for 64 partners at once.

use std::collections::BTreeSet;

use super::counts::Counts;
use super::row::{Row, Tally, members, shared_homozygotes, transpose, words_for};
use super::{Calls, Genotypes};
use crate::base::simd::vectorized;
use crate::base::{Result, limits, parallel, progress};

/// Two bands are compared over this many words at a time, which stay in the cache.
const STRETCH: usize = 256;

/// Two people, at the variants called in both.
#[derive(Clone, Copy, Debug)]
pub struct Pair {
    pub people: [usize; 2],
    pub called: u32,
    pub heterozygous: [u32; 2],
    pub both_heterozygous: u32,
    /// Opposite homozygotes.
    pub ibs0: u32,
}

impl Pair {
    pub fn ibs(&self) -> [u32; 3] {
        let one = self.heterozygous[0] + self.heterozygous[1] - 2 * self.both_heterozygous;
        [self.ibs0, one, self.called - self.ibs0 - one]
    }

    /// The robust estimator for people of different families (Manichaikul and others 2010).
    pub fn king(&self) -> f64 {
        let heterozygous =
            Some(self.heterozygous[0].min(self.heterozygous[1])).filter(|&count| count > 0).map_or(f64::NAN, f64::from);
        0.5 - (4.0 * f64::from(self.ibs0) + f64::from(self.ibs()[1])) / (4.0 * heterozygous)
    }
}

/// The calls of 64 people.
struct Band {
    /// For each variant, who is homozygous and who is missing.
    by_variant: Vec<[u64; 2]>,
    /// For each person in turn, a plane over the variants: homozygous, double and missing.
    planes: [Vec<u64>; 3],
    /// Each person's homozygous and missing calls.
    totals: Vec<[u32; 2]>,
}

pub struct Bands {
    people: usize,
    variants: usize,
    bands: Vec<Band>,
}

impl Band {
    fn new(calls: &Calls) -> Self {
        let (words, mut row) = (words_for(calls.variants()), Row::default());
        let mut band = Self {
            by_variant: Vec::with_capacity(calls.variants()),
            planes: [0; 3].map(|_| vec![0; 64 * words]),
            totals: Vec::new(),
        };
        for word in 0..calls.variants().div_ceil(64) {
            let mut squares = [[0; 64]; 3];
            for (bit, variant) in (64 * word..calls.variants()).take(64).enumerate() {
                calls.read(variant, &mut row);
                (squares[0][bit], squares[1][bit], squares[2][bit]) =
                    (row.homozygous[0], row.double[0], !row.called[0]);
                band.by_variant.push([row.homozygous[0], !row.called[0]]);
            }
            for (square, plane) in squares.iter_mut().zip(&mut band.planes) {
                transpose(square);
                square.iter().enumerate().for_each(|(person, &bits)| plane[person * words + word] = bits);
            }
        }
        band.totals = (0..calls.people())
            .map(|person| [0, 2].map(|plane| band.plane(plane, person).iter().map(|word| word.count_ones()).sum()))
            .collect();
        band
    }

    #[inline(always)]
    fn plane(&self, plane: usize, person: usize) -> &[u64] {
        let words = self.planes[plane].len() / 64;
        &self.planes[plane][person * words..][..words]
    }

    /// Where each of these people is missing, how often each of the others is homozygous, and how often missing.
    #[inline(always)]
    fn gaps(&self, others: &Self) -> Vec<[[u32; 64]; 2]> {
        let (mut all, mut places) = (vec![[[0; 64]; 2]; self.totals.len()], Vec::new());
        for (person, totals) in all.iter_mut().enumerate().filter(|(person, _)| self.totals[*person][1] > 0) {
            places.clear();
            members(self.plane(2, person).iter().copied()).for_each(|variant| places.push(variant));
            for run in places.chunks(Tally::CAPACITY) {
                let mut tallies = [Tally::default(); 2];
                for &variant in run {
                    let words = others.by_variant[variant];
                    tallies[0].add(words[0]);
                    tallies[1].add(words[1]);
                }
                tallies[0].add_to(&mut totals[0]);
                tallies[1].add_to(&mut totals[1]);
            }
        }
        all
    }

    #[inline(always)]
    fn shared(&self, others: &Self) -> Vec<[[u32; 2]; 64]> {
        let (mut all, words) = (vec![[[0; 2]; 64]; self.totals.len()], self.planes[0].len() / 64);
        for stretch in (0..words).step_by(STRETCH).map(|first| first..(first + STRETCH).min(words)) {
            for (a, counts) in all.iter_mut().enumerate() {
                let own = [&self.plane(0, a)[stretch.clone()], &self.plane(1, a)[stretch.clone()]];
                for (b, counts) in counts.iter_mut().enumerate().take(others.totals.len()) {
                    let more = shared_homozygotes(
                        own,
                        [&others.plane(0, b)[stretch.clone()], &others.plane(1, b)[stretch.clone()]],
                    );
                    *counts = [counts[0] + more[0], counts[1] + more[1]];
                }
            }
        }
        all
    }
}

impl Bands {
    pub fn new(calls: &Calls) -> Result<Self> {
        limits::reserve::<[u64; 5]>(calls.people().div_ceil(64) * calls.variants())?;
        let everyone: Vec<usize> = (0..calls.people()).collect();
        let bands =
            parallel::map(&everyone.chunks(64).collect::<Vec<_>>(), calls.people() * calls.variants(), |people| {
                Ok(Band::new(&calls.with_samples(people)))
            })?;
        Ok(Self { people: calls.people(), variants: calls.variants(), bands })
    }

    /// Gives each pair of bands, the earlier first, to `work`.
    fn each<T: Send>(&self, work: impl Fn([usize; 2], [&Band; 2]) -> Vec<T> + Sync) -> Result<Vec<T>> {
        let count = self.bands.len();
        progress::begin(count * (count + 1) / 2);
        let with_later = |&a: &usize| {
            let mut found = Vec::new();
            for b in a..count {
                limits::check()?;
                found.extend(work([64 * a, 64 * b], [&self.bands[a], &self.bands[b]]));
                progress::advance(1);
            }
            Ok(found)
        };
        Ok(parallel::map(&(0..count).collect::<Vec<_>>(), self.people * self.variants, with_later)?
            .into_iter()
            .flatten()
            .collect())
    }

    /// The pairs that are `wanted`, in order.
    pub fn pairs(&self, wanted: impl Fn(&Pair) -> bool + Sync) -> Result<Vec<Pair>> {
        let mut pairs = self.each(|firsts, [left, right]| {
            let (shared, left_gaps, right_gaps) = vectorized(
                #[inline(always)]
                || (left.shared(right), left.gaps(right), right.gaps(left)),
            );
            let pair = |(a, b): (usize, usize)| {
                let called = self.variants as u32 + left_gaps[a][1][b] - left.totals[a][1] - right.totals[b][1];
                let homozygous = [left.totals[a][0] - right_gaps[b][0][a], right.totals[b][0] - left_gaps[a][0][b]];
                let both_heterozygous = called + shared[a][b][0] - homozygous[0] - homozygous[1];
                Pair {
                    people: [firsts[0] + a, firsts[1] + b],
                    called,
                    heterozygous: homozygous.map(|own| called - own),
                    both_heterozygous,
                    ibs0: shared[a][b][1],
                }
            };
            let places = (0..left.totals.len()).flat_map(|a| (0..right.totals.len()).map(move |b| (a, b)));
            places.filter(|(a, b)| firsts[0] + a < firsts[1] + b).map(pair).filter(&wanted).collect()
        })?;
        pairs.sort_unstable_by_key(|pair| pair.people);
        Ok(pairs)
    }

    /// Calls `visit` with each pair, the earlier first, and the number of variants called in both.
    pub fn called_together(&self, mut visit: impl FnMut([usize; 2], u32)) -> Result<()> {
        for (a, left) in self.bands.iter().enumerate() {
            let gaps = |right: &Band| {
                Ok(vectorized(
                    #[inline(always)]
                    || left.gaps(right),
                ))
            };
            for (b, gaps) in (a..).zip(parallel::map(&self.bands[a..], self.people * self.variants, gaps)?) {
                for (i, gaps) in gaps.iter().enumerate() {
                    let partners = self.bands[b].totals.iter().enumerate().skip(if a == b { i } else { 0 });
                    partners.for_each(|(j, totals)| {
                        visit(
                            [64 * a + i, 64 * b + j],
                            self.variants as u32 + gaps[1][j] - left.totals[i][1] - totals[1],
                        )
                    });
                }
            }
        }
        Ok(())
    }
}

/// The method of moments for the chances of sharing 0, 1 and 2 genes (Purcell and others 2007).
pub struct Moments {
    /// The mean chances of IBS 0 and 1 given no gene shared, and of IBS 1 given one.
    expected: [f64; 3],
}

impl Moments {
    /// Products of allele frequencies are estimated without bias, by drawing genes without replacement.
    pub fn new(counts: &[Counts]) -> Result<Self> {
        let chances = |[x, y]: [f64; 2]| {
            let falling = |n: f64, k: i32| (0..k).map(|i| n - f64::from(i)).product::<f64>();
            let moment = |a: i32, b: i32| falling(x, a) * falling(y, b) / falling(x + y, a + b);
            [2.0 * moment(2, 2), 4.0 * (moment(3, 1) + moment(1, 3)), 2.0 * (moment(2, 1) + moment(1, 2))]
        };
        let each: Vec<[f64; 3]> =
            counts.iter().map(Counts::alleles).filter(|[x, y]| x + y >= 4.0).map(chances).collect();
        let expected = [0, 1, 2].map(|kind| each.iter().map(|chances| chances[kind]).sum::<f64>() / each.len() as f64);
        if expected[0].is_nan() || expected[0] <= 0.0 {
            bail!("there are too few founders to estimate allele frequencies"; "`king` needs none");
        }
        Ok(Self { expected })
    }

    pub fn sharing(&self, pair: &Pair) -> [f64; 3] {
        let ([none, one, _], [e00, e10, e11]) =
            (pair.ibs().map(|count| f64::from(count) / f64::from(pair.called)), self.expected);
        let (z0, z1) = (none / e00, (one - none / e00 * e10) / e11);
        let raw = [z0, z1, 1.0 - z0 - z1];
        let kept = match raw.iter().position(|&z| z > 1.0) {
            Some(certain) => std::array::from_fn(|shared| f64::from(shared == certain)),
            None => raw.map(|z| if z < 0.0 { 0.0 } else { z }),
        };
        kept.map(|z| z / kept.iter().sum::<f64>())
    }

    pub fn pi_hat(&self, pair: &Pair) -> f64 {
        let [_, one, two] = self.sharing(pair);
        two + 0.5 * one
    }
}

/// People to leave out so that none of these pairs remains, each with a relative. Whoever has the most relatives goes
/// first; among equals, the one with more missing calls, and then the later one.
pub fn one_of_each(genotypes: &Genotypes, pairs: &[Pair]) -> Result<Vec<(usize, Pair)>> {
    let (missing, mut relatives) =
        (super::counts::missing_by_person(&genotypes.calls)?, vec![Vec::new(); genotypes.samples.len()]);
    pairs.iter().for_each(|pair| pair.people.iter().for_each(|&person| relatives[person].push(*pair)));
    let mut degrees: Vec<usize> = relatives.iter().map(Vec::len).collect();
    let key = |person: usize, degree: usize| (degree, missing[person][0], person);
    let (mut queue, mut removed): (BTreeSet<_>, _) =
        ((0..degrees.len()).map(|person| key(person, degrees[person])).collect(), Vec::new());
    while let Some((1.., _, person)) = queue.pop_last() {
        let mut closest = None::<Pair>;
        for pair in &relatives[person] {
            let other = pair.people[0] + pair.people[1] - person;
            if queue.remove(&key(other, degrees[other])) {
                degrees[other] -= 1;
                queue.insert(key(other, degrees[other]));
                closest = closest.filter(|closest| closest.king() >= pair.king()).or(Some(*pair));
            }
        }
        removed.extend(closest.map(|pair| (person, pair)));
    }
    removed.sort_unstable_by_key(|entry| entry.0);
    Ok(removed)
}
