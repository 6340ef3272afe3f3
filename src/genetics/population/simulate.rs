//! Simulated people. Populations drift from common frequencies as in Balding and Nichols (1995). Along a chromosome, a
//! haplotype carries one uniform number that is now and then drawn anew, and has the counted allele wherever that number
//! is below the allele's frequency. So D' between two variants is the chance of no new draw between them.

use std::sync::Arc;

use rand::{Rng, RngExt};

use super::row::{MISSING, pack, put};
use super::{Genotypes, Ploidy, Sample, Store, Variants};
use crate::base::{Result, limits};
use crate::data::{Label, Table, Vector};
use crate::genetics::pedigree::Sex;
use crate::numeric::distributions::Distribution;
use crate::numeric::random::{self, Stream};

/// One centimorgan to a megabase.
const CROSSOVERS_PER_BASE: f64 = 1e-8;

pub struct Design {
    /// The founders of each population.
    pub sizes: Vec<usize>,
    pub variants: usize,
    pub chromosomes: Vec<String>,
    pub fst: f64,
    /// The range of the minor allele's frequency in the ancestors.
    pub frequencies: [f64; 2],
    pub spacing: f64,
    /// The distance over which D' falls by a factor of e.
    pub decay: f64,
    pub missing: f64,
    /// The first founders pair off in order, and so many couples have a child.
    pub children: usize,
}

/// The chance as a bound on 32 random bits.
fn bound(chance: f64) -> u64 {
    (chance * 4_294_967_296.0) as u64
}

impl Design {
    fn samples(&self, founders: usize) -> Vec<Sample> {
        let mut samples: Vec<Sample> =
            (1..=founders + self.children).map(|number| Sample::named(&format!("P{number}"))).collect();
        samples
            .iter_mut()
            .zip([Sex::Male, Sex::Female].into_iter().cycle())
            .for_each(|(sample, sex)| sample.sex = Some(sex));
        for couple in 0..self.children {
            let family = samples[2 * couple].family.clone();
            samples[founders + couple].parents = [0, 1].map(|side| Some(samples[2 * couple + side].id.clone()));
            (samples[2 * couple + 1].family, samples[founders + couple].family) = (family.clone(), family);
        }
        samples
    }

    fn frequencies(&self, stream: &mut Stream) -> Result<Vec<f64>> {
        let [low, high] = self.frequencies;
        let (ancestral, mut drifted) = (low + (high - low) * stream.random::<f64>(), vec![0.0; self.sizes.len()]);
        if self.sizes.len() == 1 || self.fst == 0.0 || ancestral == 0.0 {
            drifted.fill(ancestral);
        } else {
            let weight = (1.0 - self.fst) / self.fst;
            Distribution::Beta { a: weight * ancestral, b: weight * (1.0 - ancestral) }.draw(stream, &mut drifted)?;
        }
        Ok(drifted)
    }

    pub fn draw(&self, stream: &mut Stream) -> Result<Genotypes> {
        let founders = self.sizes.iter().fold(0usize, |total, &size| total.saturating_add(size));
        limits::reserve::<u8>((founders / 2 + self.children + 200).saturating_mul(self.variants.saturating_add(500)))?;
        let mut populations: Vec<usize> = self
            .sizes
            .iter()
            .enumerate()
            .flat_map(|(population, &size)| std::iter::repeat_n(population, size))
            .collect();
        let (samples, each) = (self.samples(founders), self.variants.div_ceil(self.chromosomes.len()));
        let (renewal, crossover) = (
            bound(-libm::expm1(-self.spacing / self.decay)),
            bound(-0.5 * libm::expm1(-2.0 * CROSSOVERS_PER_BASE * self.spacing)),
        );
        let (mut levels, mut sources, mut pairs) =
            (vec![[0; 2]; founders], vec![[0; 2]; self.children], Vec::<[bool; 2]>::new());
        let (mut bytes, mut phase, mut copies, mut bases) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for variant in 0..self.variants {
            limits::check()?;
            let (is_first, ploidy) = (variant % each == 0, Ploidy::of(&self.chromosomes[variant / each]));
            let thresholds: Vec<u64> = self.frequencies(stream)?.into_iter().map(bound).collect();
            pairs.clear();
            for (levels, &population) in levels.iter_mut().zip(&populations) {
                *levels = levels.map(|level| {
                    Some(stream.next_u64())
                        .filter(|bits| is_first || bits >> 32 < renewal)
                        .map_or(level, |bits| bits & 0xffff_ffff)
                });
                pairs.push(levels.map(|level| level < thresholds[population]));
            }
            let is_haploid = |person: usize| ploidy.copies(samples[person].sex) == 1;
            (0..founders).filter(|&person| is_haploid(person)).for_each(|person| pairs[person][0] = pairs[person][1]);
            for (couple, sources) in sources.iter_mut().enumerate() {
                *sources = sources.map(|source| {
                    source ^ usize::from(stream.next_u64() >> 32 < if is_first { bound(0.5) } else { crossover })
                });
                let [paternal, maternal] = [0, 1].map(|side| pairs[2 * couple + side][sources[side]]);
                pairs.push([if is_haploid(founders + couple) { maternal } else { paternal }, maternal]);
            }
            copies.clear();
            copies.extend(pairs.iter().map(|pair| {
                if self.missing > 0.0 && stream.random::<f64>() < self.missing {
                    MISSING
                } else {
                    u8::from(pair[0]) + u8::from(pair[1])
                }
            }));
            let start = bytes.len();
            pack(&mut bytes, &copies);
            phase.resize(bytes.len(), 0);
            pairs
                .iter()
                .enumerate()
                .for_each(|(person, pair)| put(&mut phase[start..], person, 1 + 2 * u8::from(pair[0])));
            bases.push([[0, 2], [2, 0], [1, 3], [3, 1], [0, 1], [2, 3]][random::position(stream, 6)]);
        }
        populations.extend((0..self.children).map(|couple| populations[2 * couple]).collect::<Vec<_>>());
        let (letters, names) = (
            ["A", "C", "G", "T"].map(Label::from),
            self.chromosomes.iter().map(|name| Label::from(&**name)).collect::<Vec<_>>(),
        );
        let alleles =
            |side: usize| Arc::new(bases.iter().map(|pair: &[usize; 2]| Some(letters[pair[side]].clone())).collect());
        let variants = Variants {
            ids: Arc::new((1..=self.variants).map(|number| Some(format!("rs{number}").into())).collect()),
            chromosomes: Arc::new((0..self.variants).map(|variant| Some(names[variant / each].clone())).collect()),
            positions: Arc::new(
                (0..self.variants).map(|variant| ((1 + variant % each) as f64 * self.spacing).round()).collect(),
            ),
            alleles: alleles(0),
            others: alleles(1),
            extra: Table::default(),
        };
        let data = Table::new([(
            "population",
            Vector::texts(populations.iter().map(|population| format!("pop{}", population + 1))),
        )])?;
        Genotypes::new(Store::owned(bytes, Some(phase)), samples, data, variants)
    }
}

/// Each person's sum of effect times copies, measured from the mean. A missing call counts as the mean.
pub fn genetic_values(genotypes: &Genotypes, effects: &[(usize, f64)]) -> Result<Vec<f64>> {
    let (calls, mut values) = (&genotypes.calls, vec![0.0; genotypes.samples.len()]);
    let everyone = super::counts::Group::everyone(calls);
    for &(variant, effect) in effects {
        limits::check()?;
        let row = calls.row(variant);
        let [none, one, two] = everyone.count(calls, variant, &row).genotypes().map(f64::from);
        let mean = (one + 2.0 * two) / (none + one + two);
        let terms = [-mean * effect, (1.0 - mean) * effect, (2.0 - mean) * effect, 0.0];
        values.iter_mut().enumerate().for_each(|(person, value)| *value += terms[usize::from(row.copies(person))]);
    }
    Ok(values)
}
