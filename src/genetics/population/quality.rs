//! Quality control as a run of filters, each on what the ones before it left.

use super::association::tables::differential_missingness;
use super::counts::{self, Counts, Group};
use super::relatedness::{Bands, one_of_each};
use super::strand::Agreement;
use super::structure::{Centred, Missing};
use super::{Genotypes, Ploidy, trios, windows};
use crate::base::{Result, parallel};
use crate::data::number::brief;
use crate::data::summary;
use crate::genetics::alleles::exact::TwoAlleles;

/// The checks on people need this many common variants, or their noise would remove good samples.
const FEWEST_VARIANTS: usize = 1000;
const FEWEST_ON_X: usize = 100;
const COMMON: f64 = 0.05;
/// So that a few failed variants do not count against everyone. If over a tenth fail, the fault may be in the people.
const FAILED_VARIANT: f64 = 0.2;
pub const SEX_LIMITS: [f64; 2] = [0.2, 0.8];

/// A filter with `None` is not run.
pub struct Thresholds {
    pub sample_missing: Option<f64>,
    pub missing: Option<f64>,
    pub sex: bool,
    pub mendel: Option<f64>,
    pub heterozygosity: Option<f64>,
    pub kinship: Option<f64>,
    pub ancestry: Option<f64>,
    pub differential: Option<f64>,
    pub hwe: Option<f64>,
    pub maf: Option<f64>,
}

pub struct Step {
    pub name: &'static str,
    pub is_of_people: bool,
    pub rule: String,
    /// What was measured, its value for everything that was tested, and where it was cut.
    pub measure: &'static str,
    pub values: Vec<f64>,
    pub cuts: Vec<f64>,
    /// The position in the input of each one removed, and why.
    pub removed: Vec<(usize, String)>,
}

pub struct Control {
    pub genotypes: Genotypes,
    /// The positions in the input of the variants that are left, and of the people.
    pub kept: [Vec<usize>; 2],
    pub steps: Vec<Step>,
    pub notes: Vec<String>,
}

/// The exact test of each variant, or NaN if no one diploid is called. On the X it also tests that men and women have the same frequencies.
pub fn hwe_p_values(counts: &[Counts], people: usize, mid_p: bool) -> Result<Vec<f64>> {
    let test = TwoAlleles::new(2 * people);
    let run = |counts: &[Counts]| {
        let mut test = test.clone();
        Ok(counts
            .iter()
            .map(|counts| (counts.diploid != [0; 3]).then(|| test.of(counts.diploid, counts.haploid)))
            .map(|exact| exact.map_or(f64::NAN, |exact| if mid_p { exact.mid_p } else { exact.p_value }))
            .collect::<Vec<_>>())
    };
    Ok(parallel::map(&counts.chunks(2048).collect::<Vec<_>>(), 100 * counts.len(), |counts| run(counts))?.concat())
}

/// The largest distance of each row from the mean of a column, in standard deviations.
pub fn outlying(scores: &nalgebra::DMatrix<f64>) -> Vec<f64> {
    let spreads: Vec<(f64, f64)> = scores
        .as_slice()
        .chunks(scores.nrows())
        .map(|column| (summary::mean(column), summary::variance(column).sqrt()))
        .collect();
    scores
        .row_iter()
        .map(|row| row.iter().zip(&spreads).map(|(score, (mean, sd))| ((score - mean) / sd).abs()).fold(0.0, f64::max))
        .collect()
}

fn step(
    name: &'static str,
    is_of_people: bool,
    measure: &'static str,
    values: Vec<f64>,
    [low, high]: [Option<f64>; 2],
) -> Step {
    let bounds: Vec<String> = [("below", low), ("above", high)]
        .into_iter()
        .filter_map(|(side, cut)| Some(format!("{side} {}", brief(cut?))))
        .collect();
    let fails = |value: f64| low.is_some_and(|low| value < low) || high.is_some_and(|high| value > high);
    let removed = (0..values.len())
        .filter(|&index| fails(values[index]))
        .map(|index| (index, format!("{measure} {}", brief(values[index]))))
        .collect();
    Step {
        name,
        is_of_people,
        rule: format!("{measure} {}", bounds.join(" or ")),
        measure,
        values,
        cuts: low.into_iter().chain(high).collect(),
        removed,
    }
}

impl Control {
    /// The step's positions are among those left.
    fn apply(&mut self, mut step: Step) -> Result<()> {
        let kept = &mut self.kept[usize::from(step.is_of_people)];
        let stay: Vec<usize> = (0..kept.len())
            .filter(|index| step.removed.binary_search_by_key(index, |entry| entry.0).is_err())
            .collect();
        if stay.is_empty() {
            bail!("the filter on {} would remove all that are left, for {}", step.name, step.rule; "change its threshold, or set that to false");
        } else if !step.removed.is_empty() {
            step.removed.iter_mut().for_each(|entry| entry.0 = kept[entry.0]);
            *kept = stay.iter().map(|&index| kept[index]).collect();
            self.genotypes = if step.is_of_people {
                self.genotypes.with_samples(&stay)
            } else {
                self.genotypes.with_variants(&stay)
            };
        }
        self.steps.push(step);
        Ok(())
    }

    fn missing_rates(&self) -> Result<Vec<f64>> {
        Ok(Group::everyone(&self.genotypes.calls)
            .counts(&self.genotypes.calls)?
            .iter()
            .map(Counts::missing_rate)
            .collect())
    }

    fn common(&self, ploidy: Ploidy) -> Result<Genotypes> {
        let (calls, counts) = (&self.genotypes.calls, self.genotypes.founder_counts(&self.genotypes.calls)?);
        Ok(self.genotypes.with_variants(
            &calls
                .of_ploidy(ploidy)
                .into_iter()
                .filter(|&variant| counts[variant].minor_frequency() >= COMMON)
                .collect::<Vec<_>>(),
        ))
    }

    fn call_rates(&mut self, thresholds: &Thresholds) -> Result<()> {
        if let Some(most) = thresholds.sample_missing {
            let rates = self.missing_rates()?;
            let are_few = 10 * rates.iter().filter(|&&rate| rate > FAILED_VARIANT).count() <= rates.len();
            let working: Vec<usize> =
                (0..rates.len()).filter(|&variant| !are_few || rates[variant] <= FAILED_VARIANT).collect();
            let rates = counts::missing_by_person(&self.genotypes.calls.with_variants(&working))?
                .iter()
                .map(|&[missing, due]| f64::from(missing) / f64::from(due))
                .collect();
            // On a small panel one missing call would pass the threshold.
            self.apply(step(
                "sample call rate",
                true,
                "missing",
                rates,
                [None, Some(most.max(2.0 / working.len() as f64))],
            ))?;
        }
        thresholds.missing.map_or(Ok(()), |most| {
            self.apply(step("variant call rate", false, "missing", self.missing_rates()?, [None, Some(most)]))
        })
    }

    fn sex(&mut self) -> Result<()> {
        let common = self.common(Ploidy::X)?;
        if common.calls.variants() < FEWEST_ON_X || common.samples.iter().all(|sample| sample.sex.is_none()) {
            self.notes.push(format!(
                "sex was not checked: that needs recorded sexes and {FEWEST_ON_X} common variants on the X"
            ));
            return Ok(());
        }
        let found = counts::homozygosity(&common, Ploidy::X)?;
        let clash = |person: usize| {
            let (recorded, shown) = (common.samples[person].sex?, found[person].sex(SEX_LIMITS)?);
            (recorded != shown).then(|| {
                (person, format!("recorded as {}, with F {} on the X", recorded.word(), brief(found[person].f())))
            })
        };
        let (removed, values) =
            ((0..found.len()).filter_map(clash).collect(), found.iter().map(counts::Homozygosity::f).collect());
        self.apply(Step {
            rule: "the X shows the other sex".to_owned(),
            removed,
            ..step("sex", true, "F on the X", values, SEX_LIMITS.map(Some))
        })
    }

    fn mendel(&mut self, most: f64) -> Result<()> {
        let trios = self.genotypes.trios();
        if trios.is_empty() {
            return Ok(());
        }
        let errors = trios::inheritance(&self.genotypes.calls, &trios)?.errors_by_variant;
        // One error may be a wrong parent, which says nothing of the variant.
        let (rates, most) = (
            errors.iter().map(|&errors| errors as f64 / trios.len() as f64).collect(),
            most.max(1.0 / trios.len() as f64),
        );
        self.apply(step("Mendelian errors", false, "share of trios in error", rates, [None, Some(most)]))
    }

    fn people(&mut self, thresholds: &Thresholds) -> Result<()> {
        let common = self.common(Ploidy::Autosome)?;
        let mut order: Vec<usize> = (0..common.calls.variants()).collect();
        order.sort_by(|&a, &b| common.variants.compare(a, b));
        let common = common.with_variants(&order);
        let independent = common.with_variants(&windows::prune(&common, 50, 5, 0.2)?);
        let (variants, people) = (independent.calls.variants(), self.kept[1].clone());
        if variants < FEWEST_VARIANTS {
            self.notes.push(format!("heterozygosity, relatives and ancestry were not checked: they need {FEWEST_VARIANTS} common variants that are not in LD, and there are {variants}"));
            return Ok(());
        }
        let left = |own: &Self, genotypes: &Genotypes| {
            genotypes.with_samples(
                &own.kept[1].iter().filter_map(|person| people.binary_search(person).ok()).collect::<Vec<_>>(),
            )
        };
        if let Some(deviations) = thresholds.heterozygosity {
            let f: Vec<f64> =
                counts::homozygosity(&independent, Ploidy::Autosome)?.iter().map(counts::Homozygosity::f).collect();
            let known: Vec<f64> = f.iter().copied().filter(|f| f.is_finite()).collect();
            let cuts = [-1.0, 1.0]
                .map(|side| Some(summary::mean(&known) + side * deviations * summary::variance(&known).sqrt()));
            self.apply(step("heterozygosity", true, "F", f, cuts))?;
        }
        if let Some(wanted) = thresholds.kinship {
            // Between unrelated people the estimate has a standard deviation of about 0.7 over the root of the variants.
            let (most, rest) = (wanted.max(4.0 / (variants as f64).sqrt()), left(self, &common));
            let (pairs, names) = (Bands::new(&rest.calls)?.pairs(|pair| pair.king() > most)?, rest.sample_names());
            let why = |(person, pair): (usize, super::relatedness::Pair)| {
                (
                    person,
                    format!("kinship {} with {}", brief(pair.king()), names[pair.people[0] + pair.people[1] - person]),
                )
            };
            let removed = one_of_each(&rest, &pairs)?.into_iter().map(why).collect();
            self.apply(Step {
                removed,
                ..step("relatives", true, "kinship", pairs.iter().map(|pair| pair.king()).collect(), [None, Some(most)])
            })?;
        }
        // No one of n people can be further than the root of n from their mean.
        if let Some(most) = thresholds.ancestry.filter(|most| most * most < self.kept[1].len() as f64) {
            let rest = left(self, &independent);
            let scores = Centred::new(&rest, &rest.founders(), true)?
                .components(4.min(rest.samples.len() - 1), Missing::Mean)?
                .1;
            self.apply(step("ancestry", true, "SDs out on a PC", outlying(&scores), [None, Some(most)]))?;
        }
        Ok(())
    }

    fn variants(&mut self, thresholds: &Thresholds, status: Option<&[Option<bool>]>) -> Result<()> {
        let status: Option<Vec<Option<bool>>> =
            status.map(|status| self.kept[1].iter().map(|&person| status[person]).collect());
        if let (Some(least), Some(status)) = (thresholds.differential, &status) {
            let (calls, groups) = (&self.genotypes.calls, Group::by_status(&self.genotypes.calls, status));
            let p_values = calls.each(|variant, row| {
                Ok(differential_missingness(&groups.each_ref().map(|group| group.count(calls, variant, row))).exp())
            })?;
            self.apply(step("differential missingness", false, "p", p_values, [Some(least), None]))?;
        }
        if let Some(least) = thresholds.hwe {
            let (calls, mut tested) = (&self.genotypes.calls, self.genotypes.founders());
            let has_controls =
                status.as_ref().is_some_and(|status| tested.iter().any(|&person| status[person] == Some(false)));
            tested
                .retain(|&person| !has_controls || status.as_ref().is_some_and(|status| status[person] == Some(false)));
            let p_values = hwe_p_values(&Group::sexed(calls, &tested).counts(calls)?, calls.people(), false)?;
            let step = step("Hardy-Weinberg", false, "p", p_values, [Some(least), None]);
            self.apply(Step {
                rule: format!(
                    "{} in {} {}",
                    step.rule,
                    tested.len(),
                    if has_controls { "control founders" } else { "founders" }
                ),
                ..step
            })?;
        }
        let Some(least) = thresholds.maf else { return Ok(()) };
        let frequencies =
            self.genotypes.founder_counts(&self.genotypes.calls)?.iter().map(Counts::minor_frequency).collect();
        self.apply(step("minor allele frequency", false, "MAF", frequencies, [Some(least), None]))
    }

    /// `agreements` has each variant's standing against a reference.
    pub fn run(
        genotypes: &Genotypes,
        thresholds: &Thresholds,
        status: Option<&[Option<bool>]>,
        agreements: Option<&[Agreement]>,
    ) -> Result<Self> {
        let kept = [(0..genotypes.calls.variants()).collect(), (0..genotypes.calls.people()).collect()];
        let mut control = Self { genotypes: genotypes.clone(), kept, steps: Vec::new(), notes: Vec::new() };
        if let Some(agreements) = agreements {
            let removed = (0..agreements.len())
                .filter(|&variant| agreements[variant] == Agreement::Mismatch)
                .map(|variant| (variant, "other alleles".to_owned()))
                .collect();
            control.apply(Step {
                rule: "not the reference's on either strand".to_owned(),
                removed,
                ..step("alleles", false, "", Vec::new(), [None; 2])
            })?;
        }
        // Sex goes first, since the heterozygous calls of a woman who is recorded as a man count as missing.
        thresholds.sex.then(|| control.sex()).transpose()?;
        control.call_rates(thresholds)?;
        thresholds.mendel.map(|most| control.mendel(most)).transpose()?;
        if [thresholds.heterozygosity, thresholds.kinship, thresholds.ancestry].iter().any(Option::is_some) {
            control.people(thresholds)?;
        }
        control.variants(thresholds, status)?;
        Ok(control)
    }
}
