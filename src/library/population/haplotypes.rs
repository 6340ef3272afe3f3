//! Haplotypes of several variants: their frequencies, and their association with a trait.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::disequilibrium::{alike, founder_calls};
use super::traits::Family;
use super::traits::Traits;
use super::views::chosen_variants;
use super::{column, or_missing};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::data::{NA, Table, Vector};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::population::haplotypes::association::{Copies, score_test};
use crate::genetics::population::haplotypes::{self, Estimate, MOST_VARIANTS, Phases};
use crate::genetics::population::row::MISSING;
use crate::genetics::population::{Calls, Genotypes};
use crate::library::iteration::{Trace, unconverged};
use crate::numeric::distributions::Distribution;
use crate::numeric::optimize::{Settings, Step};
use crate::numeric::regression::{Link, Outcome, Problem};
use crate::script::{Count, Map, Positive, Probability, Record, Runtime, Value};

/// The trace and the bar chart have the commonest.
const MOST_SHOWN: usize = 20;

options! {
    /// EM stops once no frequency changes by `tol`. It is accelerated by default from three variants up.
    pub struct Search { starts: Count = 4, tol: Positive = 1e-9, max_iterations: Count = 10_000, accelerate: Option<bool> }
}

functions! {
    /// The frequencies of the haplotypes of these variants in the founders, by EM from several starts. Phase is taken as
    /// unknown, and a missing call is summed over. Properties: `table` (haplotype, frequency, se), `estimate`, `loglik`, `n`,
    /// `converged`, `iterations`, `trace` (of the 20 commonest), `model`. Its plots are "frequencies" and those of a trace.
    /// > haplotype_em(simulate_genotypes(200, 3, #{ chromosome: 1 }), ["rs1", "rs2", "rs3"])
    fn haplotype_em(genotypes: Rc<Genotypes>, variants: Option<Value>; search: Search) using runtime {
        let variants = chosen_variants(&genotypes, variants.as_ref())?;
        let (classes, of_person) = haplotypes::classify(&founder_calls(runtime, &genotypes, &variants)?)?;
        frequencies(search.run(Phases::new(&classes)?)?, &Spelling::of(&genotypes, &variants), &of_person)?
    }

    /// The `count` and `frequency` of each haplotype in the founders, from the phase that came with the genotypes.
    /// > count_haplotypes(simulate_genotypes(200, 3, #{ chromosome: 1 }))
    fn count_haplotypes(genotypes: Rc<Genotypes>, variants: Option<Value>) using runtime {
        let variants = chosen_variants(&genotypes, variants.as_ref())?;
        let (counts, spelling) = (counted(&founder_calls(runtime, &genotypes, &variants)?)?, Spelling::of(&genotypes, &variants));
        let (names, counts, total): (_, Vector, f64) = (Vector::texts(counts.keys().map(|&bits| spelling.name(bits))), counts.values().copied().collect(), counts.values().sum());
        Table::new([("haplotype", names), ("count", counts.clone()), ("frequency", column(&counts.numbers()?, |count| count / total))])?.take(&counts.order(true))
    }

    /// Haplotypes against a trait, with the formula and options of `association`. The score test allows for unknown phase:
    /// `statistic`, `df` and `p_value` are for all haplotypes, and `table` has each against the rest (z, p_value). Those
    /// rarer than `min_frequency` are pooled. `regression` has each one's effect against the commonest, from each person's
    /// expected copies.
    /// > let g = simulate_genotypes(300, 3, #{ chromosome: 1 });
    /// > haplotype_test(g, 0..3, simulate_trait(g, #{ effects: #{ rs2: 0.5 } }), "trait ~ 1", #{ family: "gaussian" })
    fn haplotype_test(genotypes: Rc<Genotypes>, variants: Value, traits: Rc<Table>, formula: String; family: Family, min_frequency: Probability = 0.01, reading: Traits, search: Search) using runtime {
        let (variants, analysis) = (chosen_variants(&genotypes, Some(&variants))?, reading.analysis(runtime, &genotypes, &traits, &formula, family.0)?);
        let (classes, of_person) = haplotypes::classify(&alike(genotypes.calls.with_variants(&variants).with_samples(&analysis.people))?)?;
        let estimate = search.run(Phases::new(&classes)?)?;
        unconverged(&estimate.run).map_or(Ok(()), Err)?;
        test(runtime, &estimate, &Spelling::of(&genotypes, &variants), &analysis.problem, &of_person, min_frequency.0)?.field("excluded", analysis.excluded)
    }
}

impl Search {
    pub fn run(&self, phases: Phases) -> Result<Estimate> {
        if !(1..=1000).contains(&self.starts.0) {
            bail!("`starts` must be from 1 to 1000");
        }
        let accelerate = self.accelerate.unwrap_or(phases.haplotypes.len() > 4);
        phases.estimate(
            self.starts.0,
            &Settings { tolerance: self.tol.0, max_iterations: self.max_iterations.0 },
            accelerate,
        )
    }
}

/// Each variant's other allele and counted one.
#[derive(Clone)]
pub struct Spelling(pub Vec<[String; 2]>);

impl Spelling {
    fn of(genotypes: &Genotypes, variants: &[usize]) -> Self {
        let sides = [&genotypes.variants.others, &genotypes.variants.alleles];
        Self(
            variants
                .iter()
                .map(|&variant| sides.map(|alleles| alleles[variant].as_deref().unwrap_or("?").to_owned()))
                .collect(),
        )
    }

    fn name(&self, bits: u64) -> String {
        let alleles: Vec<&str> =
            self.0.iter().enumerate().map(|(variant, alleles)| &*alleles[(bits >> variant & 1) as usize]).collect();
        alleles.join(if self.0.as_flattened().iter().all(|allele| allele.len() == 1) { "" } else { "-" })
    }

    fn names(&self, estimate: &Estimate, haplotypes: &[usize]) -> Vec<String> {
        haplotypes.iter().map(|&haplotype| self.name(estimate.phases.haplotypes[haplotype])).collect()
    }
}

/// Among those who are called at every variant. Leaving out the unphased would favour homozygotes, so they are an error.
pub fn counted(calls: &Calls) -> Result<BTreeMap<u64, f64>> {
    if calls.variants() > MOST_VARIANTS {
        bail!("a haplotype has at most {MOST_VARIANTS} variants");
    }
    let (rows, mut counts): (Vec<_>, _) =
        ((0..calls.variants()).map(|variant| calls.row(variant)).collect(), BTreeMap::new());
    for person in (0..calls.people()).filter(|&person| rows.iter().all(|row| row.copies(person) != MISSING)) {
        let (mixed, mut pair) = (rows.iter().filter(|row| row.copies(person) == 1).count(), [0; 2]);
        for (variant, copies) in rows.iter().map(|row| row.copies(person)).enumerate() {
            let plain = (copies != 1 || mixed == 1).then_some([copies > 0, copies > 1]);
            let alleles = plain.or_else(|| calls.phase(variant, person)).ok_or_else(|| error!("the phase of these variants is not known in everyone"; "estimate it, with `haplotype_em` or with `ld` without `phased`"))?;
            pair = [0, 1].map(|side| pair[side] | u64::from(alleles[side]) << variant);
        }
        pair.into_iter()
            .take(calls.ploidy[0].copies(calls.sexes[person]).into())
            .for_each(|bits| *counts.entry(bits).or_default() += 1.0);
    }
    Ok(counts)
}

/// Adds what every EM run has.
pub fn with_history(record: Record, estimate: &Rc<Estimate>, spelling: &Spelling) -> Result<Record> {
    let all = if estimate.phases.haplotypes.len() <= 4 {
        Vector::from(estimate.frequencies().to_vec()).order(true)
    } else {
        estimate.present()
    };
    let (shown, own, names) = (&all[..all.len().min(MOST_SHOWN)], estimate.clone(), spelling.names(estimate, &all));
    let steps = estimate
        .run
        .steps
        .iter()
        .map(|step| Step { parameters: shown.iter().map(|&haplotype| step.parameters[haplotype]).collect(), ..*step })
        .collect();
    let trace = Trace { names: names[..shown.len()].to_vec(), steps };
    trace.attach(
        record
            .field("loglik", estimate.run.last().ln_likelihood)
            .field("converged", estimate.run.converged)
            .later("model", move || own.model(&all, &names).map(Value::from)),
    )
}

fn frequencies(estimate: Estimate, spelling: &Spelling, of_person: &[Option<usize>]) -> Result<Record> {
    let (present, doubt, people) = (estimate.present(), unconverged(&estimate.run), of_person.iter().flatten().count());
    let (names, shares, errors) = (
        spelling.names(&estimate, &present),
        column(&present, |&haplotype| estimate.frequencies()[haplotype]),
        estimate.standard_errors(),
    );
    let (best, values) = (estimate.run.last().ln_likelihood, shares.numbers()?);
    let lower = estimate.ends.iter().filter(|&&end| end < best - 1e-3).count();
    let notes = [
        (people < of_person.len())
            .then(|| format!("{} had no call at these variants", words::count(of_person.len() - people, "person"))),
        (lower > 0).then(|| {
            format!("{lower} of {} starts ended lower; more `starts` may find a higher peak", estimate.ends.len())
        }),
        errors.is_none().then(|| {
            "the data cannot tell some haplotypes apart, so other frequencies fit as well and there are no SEs"
                .to_owned()
        }),
        estimate
            .phases
            .is_trimmed
            .then(|| "pairs of haplotypes with a chance below 1e-9 were dropped on the way".to_owned()),
    ];
    let table = Table::new([
        ("haplotype", Vector::texts(&names)),
        ("frequency", shares),
        ("se", errors.unwrap_or_else(|| vec![NA; names.len()]).into()),
    ])?;
    let bars = values
        .iter()
        .take(MOST_SHOWN)
        .zip(0..)
        .map(|(&share, place)| [f64::from(place) - 0.4, f64::from(place) + 0.4, share])
        .collect();
    let mut chart = Chart::new("Haplotype frequencies", "haplotype", "frequency").with(Mark::Bars(bars));
    chart.x.categories = Some(names.iter().take(MOST_SHOWN).cloned().collect());
    let record =
        Record::new("haplotype estimate", format!("Haplotype frequencies in {}", words::count(people, "person")))
            .field_unless(doubt.as_ref(), "table", table.clone())
            .field_unless(doubt.as_ref(), "estimate", Map::zip(names, values.iter().copied()))
            .field("n", people);
    let record = match doubt {
        Some(doubt) => record.show(Block::Note(doubt.to_string())),
        None => record
            .show(Block::Table(table))
            .show(Block::fields([("loglik", brief(best))]))
            .notes(notes.into_iter().flatten())
            .picture("frequencies", move |_| Ok(chart.clone().into())),
    };
    with_history(record, &Rc::new(estimate), spelling)
}

/// The effect of each column but the first, which is the baseline.
fn regression(null: &Problem, people: &[&Copies], names: Vec<String>) -> Result<Table> {
    let covariates = null.design.ncols();
    let design = nalgebra::DMatrix::from_fn(people.len(), covariates + names.len(), |row, j| {
        if j < covariates { null.design[(row, j)] } else { people[row].mean[j + 1 - covariates] }
    });
    let Outcome::Solved(fit) = (Problem { design: design.into(), ..null.clone() }).solve()? else {
        bail!("some haplotypes cannot be told from the covariates or from each other"; "raise `min_frequency`")
    };
    let law = if null.link == Link::Identity {
        Distribution::StudentT { df: (people.len() - fit.coefficients.len()) as f64 }
    } else {
        Distribution::STANDARD_NORMAL
    };
    let effects: Vec<[f64; 2]> = (covariates..fit.coefficients.len())
        .map(|j| if fit.diverging[j] { [NA; 2] } else { [fit.coefficients[j], fit.covariance[(j, j)].sqrt()] })
        .collect();
    let p_values = column(&effects, |[beta, se]| 2.0 * law.tail((beta / se).abs(), true));
    Table::new([
        ("haplotype", Vector::texts(names)),
        ("beta", column(&effects, |effect| effect[0])),
        ("se", column(&effects, |effect| effect[1])),
        ("p_value", p_values),
    ])
}

fn test(
    runtime: &Runtime,
    estimate: &Estimate,
    spelling: &Spelling,
    whole: &Problem,
    of_person: &[Option<usize>],
    least: f64,
) -> Result<Record> {
    let (present, rows): (_, Vec<usize>) =
        (estimate.present(), (0..of_person.len()).filter(|&row| of_person[row].is_some()).collect());
    let common = &present[..present.partition_point(|&haplotype| estimate.frequencies()[haplotype] >= least).min(200)];
    if common.is_empty() || present.len() < 2 {
        bail!("there are {}, and {} as common as `min_frequency`", words::count(present.len(), "haplotype"), common.len(); "use other variants, or fewer");
    } else if rows.len() < of_person.len() {
        runtime.note(format!(
            "left out {} with no call at these variants",
            words::count(of_person.len() - rows.len(), "person")
        ));
    }
    let take = |values: &[f64]| std::sync::Arc::new(rows.iter().map(|&row| values[row]).collect());
    let null = Problem {
        design: whole.design.select_rows(&rows).into(),
        response: take(&whole.response),
        weights: take(&whole.weights),
        offset: take(&whole.offset),
        link: whole.link,
    };
    // The rare haplotypes are the score test's baseline, and one more column of the regression.
    let copies = |rare: Option<usize>| {
        let mut columns = vec![rare; estimate.frequencies().len()];
        common.iter().enumerate().for_each(|(place, &haplotype)| columns[haplotype] = Some(place));
        estimate.copies(&columns, common.len() + usize::from(rare.is_some()))
    };
    let (scored, pooled) = (copies(None), copies((common.len() < present.len()).then_some(common.len())));
    let [scored, pooled] =
        [&scored, &pooled].map(|classes| of_person.iter().flatten().map(|&class| &classes[class]).collect::<Vec<_>>());
    let (found, names) = (score_test(&null, &scored)?, spelling.names(estimate, common));
    let p_value = or_missing(Distribution::chi_square(found.df as f64).tail(found.statistic, true));
    let p_values = column(&found.z, |z| 2.0 * Distribution::STANDARD_NORMAL.tail(z.abs(), true));
    let table = Table::new([
        ("haplotype", Vector::texts(&names)),
        ("frequency", column(common, |&haplotype| estimate.frequencies()[haplotype])),
        ("z", column(&found.z, |z| *z)),
        ("p_value", p_values),
    ])?;
    let effects = regression(
        &null,
        &pooled,
        names[1..].iter().cloned().chain((common.len() < present.len()).then(|| "rare".to_owned())).collect(),
    );
    Ok(Record::new("haplotype test", format!("Haplotype score test in {}", words::count(rows.len(), "person")))
        .show(Block::fields([
            ("statistic", brief(found.statistic)),
            ("df", found.df.to_string()),
            ("p_value", brief(p_value)),
        ]))
        .show(Block::Table(table.clone()))
        .field("statistic", found.statistic)
        .field("df", found.df)
        .field("p_value", p_value)
        .field("table", table)
        .later("regression", move || effects.clone().map(Value::from)))
}
