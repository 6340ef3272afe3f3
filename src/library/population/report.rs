//! Quality control in one call, and its report.

use std::rc::Rc;
use std::sync::Arc;

use super::checks::agreements;
use super::plain_histogram;
use super::traits::Status;
use crate::base::{Result, words};
use crate::data::{Table, Vector};
use crate::display::chart::Mark;
use crate::display::{Block, Figure};
use crate::genetics::population::Genotypes;
use crate::genetics::population::quality::{Control, Step, Thresholds};
use crate::genetics::population::strand::Agreement;
use crate::script::{Argument, Record, Runtime, Value, mismatch};

/// A filter's threshold, unless it is switched off.
struct Threshold(Option<f64>);

impl Argument for Threshold {
    fn describe() -> String {
        "a threshold, or false".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        match value {
            Value::Bool(false) => Ok(Self(None)),
            _ => value
                .as_number()
                .filter(|number| *number >= 0.0)
                .map(|number| Self(Some(number)))
                .ok_or_else(|| mismatch::<Self>(value)),
        }
    }
}

functions! {
    /// Quality control. In order, it removes: variants whose alleles are not those of a `reference` (see `check_alleles`);
    /// people whose X shows the other `sex`; people and then variants with too many calls missing; variants with Mendelian
    /// errors in over this share of trios; people so many SDs out in `heterozygosity`; one of each pair above this
    /// `kinship`; people so many SDs out in `ancestry`; and variants that fail the tests of `differential` missingness or of
    /// Hardy-Weinberg in controls, or are rarer than `maf`. `false` switches a filter off. The `status` is a column of
    /// `traits`, or else the .fam file's phenotype. Properties: `genotypes`, `steps`, `removed_samples`, `removed_variants`.
    /// > qc(simulate_genotypes(100, 500, #{ missing: 0.005 }))
    fn qc(
        genotypes: Rc<Genotypes>;
        missing: Threshold = 0.02, hwe: Threshold = 1e-6, maf: Threshold = 0.01, sample_missing: Threshold = 0.02, sex: bool = true,
        mendel: Threshold = 0.1, heterozygosity: Threshold = 3, kinship: Threshold = 0.0884, ancestry: Threshold = 6,
        differential: Threshold = 1e-5, reference: Option<Rc<Table>>, status: Status
    ) using runtime {
        if let Some(share) = [&missing, &sample_missing, &mendel, &hwe, &differential, &maf].into_iter().find_map(|share| share.0.filter(|&share| share > 1.0)) {
            bail!("the threshold {share} is not a share"; "write 2% as 0.02");
        }
        let thresholds = Thresholds {
            missing: missing.0, hwe: hwe.0, maf: maf.0, sample_missing: sample_missing.0, sex, mendel: mendel.0,
            heterozygosity: heterozygosity.0, kinship: kinship.0, ancestry: ancestry.0, differential: differential.0,
        };
        let (genotypes, status) = (&*genotypes, status.find(runtime, &genotypes)?);
        let standings = reference.map(|reference| agreements(genotypes, &reference)).transpose()?;
        let mut control = runtime.watch(|| Control::run(genotypes, &thresholds, status.as_deref(), standings.as_deref()))?;
        for standing in [Agreement::Ambiguous, Agreement::Swapped, Agreement::Flipped, Agreement::FlippedAndSwapped, Agreement::Absent] {
            let count = standings.iter().flatten().filter(|&&own| own == standing).count();
            control.notes.extend((count > 0).then(|| format!("{}, against the reference, and kept unchanged: {}", standing.word(), words::count(count, "variant"))));
        }
        if status.is_none() {
            control.notes.push("no one is known to be a case, so Hardy-Weinberg was tested in all founders, and missingness not by status".to_owned());
        }
        report(runtime, genotypes, control)?
    }
}

fn picture(runtime: &Runtime, step: &Step) -> Result<Figure> {
    let shown = |value: f64| if step.measure == "p" { -value.max(1e-20).log10() } else { value };
    let (values, measure): (Vec<f64>, _) = (
        step.values.iter().map(|&value| shown(value)).collect(),
        if step.measure == "p" { "-log10 p (cut off at 20)" } else { step.measure },
    );
    let chart = plain_histogram(runtime, &values, &format!("{}: {} removed", step.name, step.removed.len()), measure)?;
    Ok(step.cuts.iter().fold(chart, |chart, &cut| chart.with(Mark::Vertical(shown(cut)))).into())
}

fn report(runtime: &Runtime, before: &Genotypes, Control { genotypes, steps, notes, .. }: Control) -> Result<Record> {
    let summary = Table::new([
        ("filter", Vector::texts(steps.iter().map(|step| step.name))),
        ("removed", Vector::counts(steps.iter().map(|step| step.removed.len()))),
        ("of", Vector::texts(steps.iter().map(|step| if step.is_of_people { "people" } else { "variants" }))),
        ("rule", Vector::texts(steps.iter().map(|step| &step.rule))),
    ])?;
    let removed = |people: bool| {
        let each = || {
            steps
                .iter()
                .filter(|step| step.is_of_people == people)
                .flat_map(|step| step.removed.iter().map(move |entry| (step.name, entry)))
        };
        let (places, columns): (Vec<usize>, _) = (
            each().map(|(_, entry)| entry.0).collect(),
            [
                ("filter", Vector::texts(each().map(|entry| entry.0))),
                ("reason", Vector::texts(each().map(|(_, entry)| &entry.1))),
            ],
        );
        if people {
            before.with_samples(&places).sample_table(columns)
        } else {
            before.with_variants(&places).variants.table(columns)
        }
    };
    let figures = steps
        .iter()
        .filter(|step| step.values.iter().any(|value| value.is_finite() && *value != 0.0))
        .map(|step| picture(runtime, step))
        .collect::<Result<Vec<_>>>()?;
    let (has_pictures, panels) = (!figures.is_empty(), Figure::Panels { columns: figures.len().clamp(1, 3), figures });
    let sizes = |f: fn(&Genotypes) -> usize| format!("{} of {}", f(&genotypes), f(before));
    let record = Record::new("quality report", "Quality control")
        .show(Block::fields([
            ("people kept", sizes(|own| own.samples.len())),
            ("variants kept", sizes(|own| own.calls.variants())),
        ]))
        .show(Block::Table(summary.clone()))
        .notes(notes)
        .field("genotypes", genotypes)
        .field("steps", summary)
        .field("removed_samples", removed(true)?)
        .field("removed_variants", removed(false)?);
    Ok(if has_pictures {
        record.show(Block::Figure(Arc::new(panels.clone()))).picture("filters", move |_| Ok(panels.clone()))
    } else {
        record
    })
}
