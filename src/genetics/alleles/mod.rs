//! Counts at one locus in unrelated people.

pub mod exact;
pub mod gene_counting;
mod genotype;
pub mod hardy_weinberg;

use std::collections::BTreeMap;

pub use genotype::{Alleles, Genotype, is_untyped, split_genotype};

use crate::base::Result;
use crate::data::number;

pub const MOST_PEOPLE: f64 = 1e10;

/// Genotype counts for codominant alleles. At an X-linked locus `pairs` are the women.
#[derive(Clone, Debug)]
pub struct AlleleTable {
    pub alleles: Alleles,
    /// People by pair of alleles, the lower index first.
    pub pairs: BTreeMap<(usize, usize), f64>,
    /// Hemizygous men by allele, at an X-linked locus.
    pub males: Option<Vec<f64>>,
}

/// Checks a count of people, naming what was counted.
pub fn check_count(name: &str, count: f64) -> Result<f64> {
    if count.fract() != 0.0 || !(0.0..=MOST_PEOPLE).contains(&count) {
        bail!(
            "the count of `{name}` is {}", number::exact(count);
            "give numbers of people, not frequencies: whole numbers from 0 to 1e10"
        );
    }
    Ok(count)
}

impl AlleleTable {
    /// From `(genotype, count)`. The two orders of a heterozygote are added together.
    pub fn new(counts: &[(String, f64)], males: Option<&[(String, f64)]>) -> Result<Self> {
        let mut alleles = Alleles::default();
        let mut pairs = BTreeMap::new();
        for (name, count) in counts {
            let Genotype::Pair(a, b) = alleles.parse(name)? else {
                bail!(
                    "`{name}` is not a genotype of two alleles";
                    "write it as \"A/B\"; men at an X-linked locus go in `#{{ males: #{{ A: .., B: .. }} }}`, and \
                     phenotype counts go to `gene_counting`"
                );
            };
            *pairs.entry((a, b)).or_insert(0.0) += check_count(name, *count)?;
        }
        let mut male_counts = Vec::new();
        for (name, count) in males.unwrap_or_default() {
            let allele = match alleles.parse(name)? {
                Genotype::Single(a) => a,
                Genotype::Pair(a, b) if a == b => a,
                Genotype::Pair(..) => bail!("a man cannot be `{name}` at an X-linked locus, since he has one allele"),
            };
            male_counts.resize(alleles.len(), 0.0);
            male_counts[allele] += check_count(name, *count)?;
        }
        male_counts.resize(alleles.len(), 0.0);
        let table = Self { alleles, pairs, males: males.map(|_| male_counts) };
        if table.people() == 0.0 {
            bail!("the table has no people"; "give counts, as in #{{ \"M/M\": 298, \"M/N\": 489, \"N/N\": 213 }}");
        }
        Ok(table)
    }

    pub fn diploid_people(&self) -> f64 {
        self.pairs.values().sum()
    }

    pub fn male_people(&self) -> f64 {
        self.males.iter().flatten().sum()
    }

    pub fn people(&self) -> f64 {
        self.diploid_people() + self.male_people()
    }

    pub fn gene_copies(&self) -> f64 {
        2.0 * self.diploid_people() + self.male_people()
    }

    pub fn allele_counts(&self) -> Vec<f64> {
        let mut counts = self.males.clone().unwrap_or_else(|| vec![0.0; self.alleles.len()]);
        for (&(a, b), count) in &self.pairs {
            counts[a] += count;
            counts[b] += count;
        }
        counts
    }

    pub fn frequencies(&self) -> Vec<f64> {
        let copies = self.gene_copies();
        self.allele_counts().iter().map(|count| count / copies).collect()
    }

    /// Treats the gene copies as independent, which they are under Hardy-Weinberg equilibrium.
    pub fn standard_errors(&self) -> Vec<f64> {
        let copies = self.gene_copies();
        self.frequencies().iter().map(|p| (p * (1.0 - p) / copies).sqrt()).collect()
    }

    pub fn observed(&self, genotype: Genotype) -> f64 {
        match genotype {
            Genotype::Pair(a, b) => self.pairs.get(&(a, b)).copied().unwrap_or(0.0),
            Genotype::Single(a) => self.males.as_ref().map_or(0.0, |males| males[a]),
        }
    }

    pub fn observed_heterozygosity(&self) -> f64 {
        self.pairs.iter().filter(|((a, b), _)| a != b).map(|(_, count)| count).sum::<f64>() / self.diploid_people()
    }

    pub fn expected_heterozygosity(&self) -> f64 {
        1.0 - self.frequencies().iter().map(|p| p * p).sum::<f64>()
    }
}
