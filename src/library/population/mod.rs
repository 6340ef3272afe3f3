//! Genotypes as a script value, and the functions of a genome-wide study.

pub mod association;
pub mod checks;
pub mod disequilibrium;
pub mod files;
pub mod haplotypes;
mod matching;
pub mod pictures;
pub mod relatives;
pub mod report;
pub mod simulation;
mod traits;
pub mod views;

use std::rc::Rc;

use crate::base::{Result, words};
use crate::data::{Label, NA, Table, Vector};
use crate::display::{Block, Figure};
use crate::genetics::population::Genotypes;
use crate::genetics::population::counts::Counts;
use crate::genetics::population::row::MISSING;
use crate::library::plots::{Style, histogram};
use crate::script::{Argument, Object, PlotRequest, Runtime, Value, mismatch};

impl From<Genotypes> for Value {
    fn from(genotypes: Genotypes) -> Self {
        Self::object(genotypes)
    }
}

impl Argument for Rc<Genotypes> {
    fn describe() -> String {
        "genotypes".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let hint = "read them with `read_plink` or `read_vcf`; those that passed `qc` are its `.genotypes`";
        let genotypes = value.downcast::<Genotypes>().ok_or_else(|| mismatch::<Self>(value).with_hint(hint))?;
        genotypes.calls.verify().map(|()| genotypes)
    }
}

/// Each person's copies of the counted allele.
fn dosages(genotypes: &Genotypes, variant: usize) -> Vec<f64> {
    let row = genotypes.calls.row(variant);
    (0..genotypes.samples.len())
        .map(|person| Some(row.copies(person)).filter(|&copies| copies != MISSING).map_or(NA, f64::from))
        .collect()
}

/// A quantity that is undefined is missing.
fn or_missing(value: f64) -> f64 {
    if value.is_nan() { NA } else { value }
}

fn column<T>(items: &[T], f: impl Fn(&T) -> f64) -> Vector {
    items.iter().map(|item| or_missing(f(item))).collect()
}

fn sample_table(genotypes: &Genotypes) -> Result<Table> {
    let parent = |side: usize| genotypes.samples.iter().map(|sample| sample.parents[side].clone()).collect();
    let described = [
        ("father", parent(0)),
        ("mother", parent(1)),
        ("sex", sexes(genotypes.samples.iter().map(|sample| sample.sex))),
    ];
    genotypes.sample_table(
        described.into_iter().chain(genotypes.data.columns().map(|(name, column)| (name, column.clone()))),
    )
}

fn sexes(sexes: impl Iterator<Item = Option<crate::genetics::pedigree::Sex>>) -> Vector {
    sexes.map(|sex| sex.map(|sex| Label::from(sex.word()))).collect()
}

/// Says who was counted, when that is not everyone.
fn note_founders(runtime: &Runtime, genotypes: &Genotypes) {
    let (founders, people) = (genotypes.founders().len(), genotypes.samples.len());
    if founders < people {
        runtime.note(format!("alleles are counted in the {founders} founders of {people} people"));
    }
}

fn plain_histogram(
    runtime: &Runtime,
    values: &[f64],
    title: &str,
    measure: &str,
) -> Result<crate::display::chart::Chart> {
    let finite: Vec<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let chart = histogram(
        runtime,
        &finite,
        Some(vec![30.0].into()),
        None,
        &Style::cast(&crate::script::Map::default().into())?,
    )?;
    crate::display::chart::Chart::new(title, measure, "count").overlaid(&chart)
}

impl Object for Genotypes {
    fn kind(&self) -> &'static str {
        "genotypes"
    }

    fn names(&self) -> Vec<String> {
        ["samples", "variants"].map(String::from).into()
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        let extra = self.variants.extra.columns().map(|(name, column)| (name, column.clone()));
        Some(
            match name {
                "samples" => sample_table(self),
                "variants" => self
                    .variants
                    .table([("other", Vector::Texts(self.variants.others.clone()))].into_iter().chain(extra)),
                _ => return None,
            }
            .map(Value::from),
        )
    }

    fn lookup(&self, name: &str) -> Result<Value> {
        self.calls.verify()?;
        self.property(name).unwrap_or_else(|| Ok(dosages(self, self.variants.find(&[name.to_owned()])?[0]).into()))
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let chromosomes: indexmap::IndexSet<&str> =
            self.variants.chromosomes.chunk_by(|a, b| a == b).filter_map(|run| run[0].as_deref()).collect();
        let having = |sex| self.samples.iter().filter(|sample| sample.sex == sex).count();
        use crate::genetics::pedigree::Sex::{Female, Male};
        Ok(vec![
            Block::Heading(format!(
                "Genotypes of {} at {}",
                words::count(self.samples.len(), "person"),
                words::count(self.calls.variants(), "variant")
            )),
            Block::fields([
                ("chromosomes", words::shorten(&chromosomes.into_iter().collect::<Vec<_>>().join(", "), 120)),
                (
                    "sex",
                    format!("{} male, {} female, {} unknown", having(Some(Male)), having(Some(Female)), having(None)),
                ),
                ("founders", self.founders().len().to_string()),
            ]),
        ])
    }

    fn figure(&self, runtime: &Runtime, _: &PlotRequest) -> Result<Figure> {
        self.calls.verify()?;
        let frequencies: Vec<f64> = self.founder_counts(&self.calls)?.iter().map(Counts::minor_frequency).collect();
        Ok(plain_histogram(runtime, &frequencies, "Variants by frequency", "minor allele frequency")?.into())
    }
}
