//! Genotypes of many people at many variants with two alleles, and the analyses of a genome-wide study.

pub mod association;
pub mod calls;
pub mod counts;
pub mod disequilibrium;
pub mod haplotypes;
pub mod quality;
pub mod relatedness;
pub mod row;
pub mod simulate;
pub mod strand;
pub mod structure;
pub mod trios;
pub mod windows;

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::pedigree::Sex;
use crate::base::{Error, Result, words};
use crate::data::{Label, Table, Vector};
pub use calls::{Calls, Ploidy, Store};

#[derive(Clone, Debug)]
pub struct Sample {
    pub family: Label,
    pub id: Label,
    /// The father's and the mother's ids, whether or not they were typed.
    pub parents: [Option<Label>; 2],
    pub sex: Option<Sex>,
}

impl Sample {
    /// Someone of whom only the id is known.
    pub fn named(id: &str) -> Self {
        let id = Label::from(id);
        Self { family: id.clone(), id, parents: [None, None], sex: None }
    }
}

pub type Labels = Arc<Vec<Option<Label>>>;

/// A column for each fact, so that a result's table shares them.
#[derive(Clone, Default)]
pub struct Variants {
    pub ids: Labels,
    pub chromosomes: Labels,
    /// In base pairs.
    pub positions: Arc<Vec<f64>>,
    /// The allele that is counted.
    pub alleles: Labels,
    pub others: Labels,
    /// What else the source said: `cm`, or a VCF's `record`.
    pub extra: Table,
}

impl Variants {
    pub fn chromosome(&self, variant: usize) -> &str {
        self.chromosomes[variant].as_deref().unwrap_or_default()
    }

    /// Its id or, if it has none, its place.
    pub fn name(&self, variant: usize) -> String {
        self.ids[variant]
            .as_deref()
            .map_or_else(|| format!("{}:{}", self.chromosome(variant), self.positions[variant]), String::from)
    }

    /// The positions of these ids, in the order given.
    pub fn find(&self, ids: &[String]) -> Result<Vec<usize>> {
        let mut found: HashMap<&str, Vec<usize>> = ids.iter().map(|id| (id.as_str(), Vec::new())).collect();
        for (variant, id) in self.ids.iter().enumerate() {
            id.as_deref().and_then(|id| found.get_mut(id)).into_iter().for_each(|places| places.push(variant));
        }
        let place = |id: &String| match found[id.as_str()][..] {
            [only] => Ok(only),
            [] => Err(Error::unknown("variant", id, self.ids.iter().flatten().take(20_000))),
            ref several => {
                bail!("{} are named {id}", words::count(several.len(), "variant"); "choose by position, from {several:?}, or by a condition on `.variants`")
            }
        };
        ids.iter().map(place).collect()
    }

    fn take(&self, kept: &[usize]) -> Self {
        let labels = |labels: &Labels| Arc::new(kept.iter().map(|&variant| labels[variant].clone()).collect());
        Self {
            ids: labels(&self.ids),
            chromosomes: labels(&self.chromosomes),
            positions: Arc::new(kept.iter().map(|&variant| self.positions[variant]).collect()),
            alleles: labels(&self.alleles),
            others: labels(&self.others),
            extra: self.extra.take(kept),
        }
    }

    /// A table that says which variant each row is, and then has these columns.
    pub fn table<'a>(&self, columns: impl IntoIterator<Item = (&'a str, Vector)>) -> Result<Table> {
        let texts = |labels: &Labels| Vector::Texts(labels.clone());
        let leading = [
            ("id", texts(&self.ids)),
            ("chromosome", texts(&self.chromosomes)),
            ("position", Vector::Numbers(self.positions.clone())),
            ("allele", texts(&self.alleles)),
        ];
        Table::new(leading.into_iter().chain(columns))
    }

    /// By chromosome, numbered ones first, and then by position.
    pub fn compare(&self, a: usize, b: usize) -> std::cmp::Ordering {
        chromosome_rank(self.chromosome(a))
            .cmp(&chromosome_rank(self.chromosome(b)))
            .then(self.positions[a].total_cmp(&self.positions[b]))
    }

    /// Each chromosome's stretch of variants, if they are in order along the genome.
    pub fn stretches(&self) -> Result<Vec<Range<usize>>> {
        let (mut stretches, mut seen, mut start) = (Vec::new(), foldhash::HashSet::default(), 0);
        for run in self.chromosomes.chunk_by(|a, b| a == b) {
            let stretch = start..start + run.len();
            // The X interrupts its pseudoautosomal ends.
            let is_scattered = !seen.insert(self.chromosome(start)) && self.chromosome(start) != "XY";
            let backward =
                stretch.clone().skip(1).find(|&variant| self.positions[variant] < self.positions[variant - 1]);
            if let Some(variant) = is_scattered.then_some(start).or(backward) {
                bail!("variant {} is out of order on chromosome {}", self.name(variant), self.chromosome(variant); "put the variants in order with `sort_variants`");
            }
            start = stretch.end;
            stretches.push(stretch);
        }
        Ok(stretches)
    }
}

/// One spelling for each chromosome: no "chr", and PLINK's 23 to 26 by name.
pub fn chromosome_name(text: &str) -> String {
    let name = super::study::Marker::chromosome_name(text);
    match name.split('.').next().unwrap_or_default() {
        "NC_000023" => "X".to_owned(),
        "24" | "NC_000024" => "Y".to_owned(),
        "25" | "PAR1" | "PAR2" => "XY".to_owned(),
        "26" | "M" | "NC_012920" => "MT".to_owned(),
        _ => name,
    }
}

/// A key that puts numbered chromosomes first.
pub fn chromosome_rank(name: &str) -> (u32, &str) {
    (name.parse().unwrap_or(u32::MAX - u32::from(name != "MT")), name)
}

/// A copy shares the calls, and so does a view of some people or variants.
#[derive(Clone)]
pub struct Genotypes {
    pub calls: Calls,
    pub samples: Arc<Vec<Sample>>,
    /// Further columns about the people, such as a .fam file's `phenotype`.
    pub data: Table,
    pub variants: Variants,
}

impl Genotypes {
    pub fn new(store: Store, samples: Vec<Sample>, data: Table, variants: Variants) -> Result<Self> {
        if samples.is_empty() || variants.ids.is_empty() {
            bail!(
                "there are {} and {}",
                words::count(samples.len(), "person"),
                words::count(variants.ids.len(), "variant")
            );
        }
        let mut seen = foldhash::HashSet::default();
        if let Some(repeated) = samples.iter().find(|sample| !seen.insert((&sample.family, &sample.id))) {
            bail!("person {} of family {} is listed twice", repeated.id, repeated.family; "give each their own id");
        }
        let ploidy = (0..variants.ids.len()).map(|variant| Ploidy::of(variants.chromosome(variant))).collect();
        let calls = Calls::new(store, ploidy, samples.iter().map(|sample| sample.sex).collect());
        Ok(Self { calls, samples: samples.into(), data, variants })
    }

    pub fn with_variants(&self, kept: &[usize]) -> Self {
        Self { calls: self.calls.with_variants(kept), variants: self.variants.take(kept), ..self.clone() }
    }

    /// With each chromosome's variants together, as other programs need. With `joins_x`, the X and its pseudoautosomal
    /// ends are one, in order of position.
    pub fn contiguous(&self, joins_x: bool) -> Self {
        let (mut first, variants) = (HashMap::default(), &self.variants);
        let key = |variant: usize| match variants.chromosome(variant) {
            "X" | "XY" if joins_x => (*first.entry("X").or_insert(variant), variants.positions[variant] as i64),
            name => (*first.entry(name).or_insert(variant), 0),
        };
        let (keys, mut order): (Vec<_>, Vec<usize>) =
            ((0..variants.ids.len()).map(key).collect(), (0..variants.ids.len()).collect());
        order.sort_by_key(|&variant| keys[variant]);
        if keys.is_sorted() { self.clone() } else { self.with_variants(&order) }
    }

    pub fn with_samples(&self, kept: &[usize]) -> Self {
        let samples = Arc::new(kept.iter().map(|&sample| self.samples[sample].clone()).collect());
        Self { calls: self.calls.with_samples(kept), samples, data: self.data.take(kept), ..self.clone() }
    }

    /// The same people, described anew.
    pub fn described(&self, samples: Vec<Sample>, data: Table) -> Self {
        let calls = self.calls.with_sexes(samples.iter().map(|sample| sample.sex).collect());
        Self { calls, samples: samples.into(), data, ..self.clone() }
    }

    /// Those with no parent named. If they are too few to stand for the rest, it is those with no parent among the
    /// genotyped, and of brothers and sisters just the first.
    pub fn founders(&self) -> Vec<usize> {
        let (everyone, mut couples) = (0..self.samples.len(), foldhash::HashSet::default());
        let founders: Vec<usize> =
            everyone.clone().filter(|&person| self.samples[person].parents == [None, None]).collect();
        if founders.len() >= 50 || 4 * founders.len() >= self.samples.len() {
            return founders;
        }
        let typed: foldhash::HashSet<[&str; 2]> =
            self.samples.iter().map(|sample| [&*sample.family, &*sample.id]).collect();
        let is_first = |&person: &usize| {
            let Sample { family, parents, .. } = &self.samples[person];
            *parents == [None, None]
                || (!parents.iter().flatten().any(|parent| typed.contains(&[&**family, &**parent]))
                    && couples.insert((family, parents)))
        };
        Some(everyone.clone().filter(is_first).collect::<Vec<_>>())
            .filter(|first| !first.is_empty())
            .unwrap_or_else(|| everyone.collect())
    }

    /// Each person's id or, if some id is in two families, `family:id`.
    pub fn sample_names(&self) -> Vec<String> {
        let mut seen = foldhash::HashSet::default();
        let is_unique = self.samples.iter().all(|sample| seen.insert(&sample.id));
        self.samples
            .iter()
            .map(|sample| if is_unique { sample.id.to_string() } else { format!("{}:{}", sample.family, sample.id) })
            .collect()
    }

    /// A table that says who each row is, and then has these columns.
    pub fn sample_table<'a>(&self, columns: impl IntoIterator<Item = (&'a str, Vector)>) -> Result<Table> {
        let column =
            |f: fn(&Sample) -> &Label| self.samples.iter().map(|sample| Some(f(sample).clone())).collect::<Vector>();
        Table::new(
            [("family", column(|sample| &sample.family)), ("id", column(|sample| &sample.id))]
                .into_iter()
                .chain(columns),
        )
    }
}
