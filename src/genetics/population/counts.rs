//! Counts by variant and by person: frequencies, missing calls and heterozygosity.

use std::ops::Range;

use super::row::{Row, Tally, mask_of, overlap, words_for};
use super::{Calls, Genotypes, Ploidy};
use crate::base::Result;
use crate::base::simd::vectorized;
use crate::genetics::pedigree::Sex;

/// The people of one group at one variant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counts {
    /// Those with two chromosomes, by their copies of the counted allele.
    pub diploid: [u32; 3],
    /// And those with one.
    pub haploid: [u32; 2],
    pub missing: u32,
}

impl Counts {
    /// Copies of the other allele, and of the counted one.
    pub fn alleles(&self) -> [f64; 2] {
        [0, 1].map(|allele| f64::from(2 * self.diploid[2 * allele] + self.diploid[1] + self.haploid[allele]))
    }

    /// NaN if no one is called.
    pub fn frequency(&self) -> f64 {
        let [other, counted] = self.alleles();
        counted / (other + counted)
    }

    /// 0 if no one is called.
    pub fn minor_frequency(&self) -> f64 {
        let [other, counted] = self.alleles();
        other.min(counted) / (other + counted).max(1.0)
    }

    pub fn called(&self) -> u32 {
        self.diploid.iter().chain(&self.haploid).sum()
    }

    pub fn missing_rate(&self) -> f64 {
        f64::from(self.missing) / f64::from(self.missing + self.called())
    }

    /// A haploid call counts as a homozygote.
    pub fn genotypes(&self) -> [u32; 3] {
        [self.diploid[0] + self.haploid[0], self.diploid[1], self.diploid[2] + self.haploid[1]]
    }
}

/// Some of the people.
pub struct Group {
    mask: Vec<u64>,
    size: u32,
    /// Those of them who count on the X, if not all do.
    on_x: Option<Box<Self>>,
}

impl Group {
    pub fn new(calls: &Calls, people: impl IntoIterator<Item = usize>) -> Self {
        let mask = mask_of(calls.people(), people);
        Self { size: mask.iter().map(|word| word.count_ones()).sum(), mask, on_x: None }
    }

    /// For tests, which on the X leave out those of unknown sex.
    pub fn sexed(calls: &Calls, people: &[usize]) -> Self {
        let known = Self::new(calls, people.iter().copied().filter(|&person| calls.sexes[person].is_some()));
        Self { on_x: Some(known.into()), ..Self::new(calls, people.iter().copied()) }
    }

    pub fn everyone(calls: &Calls) -> Self {
        Self::new(calls, 0..calls.people())
    }

    /// The controls, and the cases.
    pub fn by_status(calls: &Calls, status: &[Option<bool>]) -> [Self; 2] {
        [false, true].map(|is_case| {
            Self::sexed(calls, &(0..status.len()).filter(|&person| status[person] == Some(is_case)).collect::<Vec<_>>())
        })
    }

    pub fn count(&self, calls: &Calls, variant: usize, row: &Row) -> Counts {
        if let Some(known) = self.on_x.as_ref().filter(|_| calls.ploidy[variant] == Ploidy::X) {
            return known.count(calls, variant, row);
        }
        let [absent, haploid, diploid] = calls.copies_held(variant);
        let (mut counts, mut size) =
            (Counts { diploid: row.count([&self.mask, diploid]), ..Counts::default() }, self.size);
        if calls.ploidy[variant] != Ploidy::Autosome {
            let [other, _, counted] = row.count([&self.mask, haploid]);
            (counts.haploid, size) = ([other, counted], size - overlap([&self.mask, absent, absent]));
        }
        Counts { missing: size - counts.called(), ..counts }
    }

    pub fn counts(&self, calls: &Calls) -> Result<Vec<Counts>> {
        calls.each(|variant, row| Ok(self.count(calls, variant, row)))
    }
}

impl Genotypes {
    pub fn founder_counts(&self, calls: &Calls) -> Result<Vec<Counts>> {
        Group::new(calls, self.founders()).counts(calls)
    }
}

/// For each person, the number of variants at which `marks` sets their bit in a word.
fn tally_people(calls: &Calls, marks: impl Fn(usize, &Row, &mut [u64]) + Sync) -> Result<Vec<u32>> {
    let words = words_for(calls.people());
    let work = |block: Range<usize>| {
        let (mut row, mut marked, mut totals) = (Row::default(), vec![0; words], vec![0; 64 * words]);
        for run in block.collect::<Vec<_>>().chunks(Tally::CAPACITY.div_ceil(2)) {
            let mut tallies = vec![Tally::default(); words];
            for &variant in run {
                calls.read(variant, &mut row);
                marks(variant, &row, &mut marked);
                vectorized(
                    #[inline(always)]
                    || {
                        for (tally, &word) in tallies.iter_mut().zip(&marked) {
                            tally.add(word);
                        }
                    },
                );
            }
            tallies.iter().zip(totals.chunks_mut(64)).for_each(|(tally, totals)| tally.add_to(totals));
        }
        Ok(totals)
    };
    let mut totals = vec![0; calls.people()];
    calls.scan(work, |more| totals.iter_mut().zip(more).for_each(|(total, more)| *total += more))?;
    Ok(totals)
}

/// For each person, their missing calls and the calls that they should have.
pub fn missing_by_person(calls: &Calls) -> Result<Vec<[u32; 2]>> {
    let missing = tally_people(calls, |variant, row, marked| {
        marked
            .iter_mut()
            .zip(row.called.iter().zip(&calls.copies_held(variant)[0]))
            .for_each(|(marked, (called, absent))| *marked = !(called | absent));
    })?;
    let on_y = calls.of_ploidy(Ploidy::Y).len();
    let due = |sex: &Option<Sex>| (calls.variants() - if Ploidy::Y.copies(*sex) == 0 { on_y } else { 0 }) as u32;
    Ok(missing.into_iter().zip(calls.sexes.iter()).map(|(missing, sex)| [missing, due(sex)]).collect())
}

/// One person's calls, at variants that vary in the founders.
#[derive(Clone, Copy, Debug)]
pub struct Homozygosity {
    pub observed: f64,
    pub expected: f64,
    pub called: f64,
}

impl Homozygosity {
    /// The excess of homozygotes, as an inbreeding coefficient.
    pub fn f(&self) -> f64 {
        (self.observed - self.expected) / (self.called - self.expected)
    }

    /// What F on the X shows.
    pub fn sex(&self, [female_below, male_above]: [f64; 2]) -> Option<Sex> {
        (self.f() < female_below).then_some(Sex::Female).or((self.f() > male_above).then_some(Sex::Male))
    }
}

/// On the autosomes or on the X. Every call counts as diploid, since the recorded sex may be what is in question.
pub fn homozygosity(genotypes: &Genotypes, ploidy: Ploidy) -> Result<Vec<Homozygosity>> {
    let calls = genotypes.calls.with_variants(&genotypes.calls.of_ploidy(ploidy));
    let frequencies: Vec<f64> = genotypes.founder_counts(&calls)?.iter().map(Counts::minor_frequency).collect();
    let varying: Vec<usize> = (0..frequencies.len()).filter(|&variant| frequencies[variant] > 0.0).collect();
    if varying.is_empty() {
        bail!("no variant on the {} varies in the founders", if ploidy == Ploidy::X { "X" } else { "autosomes" });
    }
    let (calls, people) = (calls.with_variants(&varying).with_sexes(vec![None; calls.people()]), calls.people());
    let chance = |variant: usize| 1.0 - 2.0 * frequencies[varying[variant]] * (1.0 - frequencies[varying[variant]]);
    let observed = tally_people(&calls, |_, row, marked| marked.copy_from_slice(&row.homozygous))?;
    let mut totals = vec![[(0..varying.len()).map(chance).sum::<f64>(), varying.len() as f64]; people];
    let lost = |block: Range<usize>| {
        let (mut row, mut lost) = (Row::default(), vec![[0.0; 2]; people]);
        for variant in block {
            calls.read(variant, &mut row);
            row.missing().for_each(|person| lost[person] = [lost[person][0] + chance(variant), lost[person][1] + 1.0]);
        }
        Ok(lost)
    };
    calls.scan(lost, |lost| {
        totals.iter_mut().zip(lost).for_each(|(total, lost)| *total = [total[0] - lost[0], total[1] - lost[1]])
    })?;
    let person = |(observed, [expected, called]): (u32, [f64; 2])| Homozygosity {
        observed: observed.into(),
        expected: if called > 0.0 { expected } else { 0.0 },
        called,
    };
    Ok(observed.into_iter().zip(totals).map(person).collect())
}
