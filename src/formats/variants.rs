//! A list of variants as a reader builds it, with each chromosome's and allele's name held once.

use std::sync::Arc;

use foldhash::HashMap;

use crate::data::{Label, Table};
use crate::genetics::population::{Variants, chromosome_name};

#[derive(Default)]
pub struct Listing {
    /// Ids, chromosomes, counted alleles and other alleles.
    labels: [Vec<Option<Label>>; 4],
    positions: Vec<f64>,
    /// As it was last written, and its name.
    chromosome: Option<(String, Label)>,
    alleles: HashMap<Label, Label>,
}

impl Listing {
    /// The counted allele is first.
    pub fn push(&mut self, chromosome: &str, id: &str, position: f64, alleles: [&str; 2]) {
        self.chromosome.take_if(|last| last.0 != chromosome);
        let name = self
            .chromosome
            .get_or_insert_with(|| (chromosome.to_owned(), chromosome_name(chromosome).into()))
            .1
            .clone();
        let [allele, other] = alleles.map(|allele| match self.alleles.get(allele) {
            None if matches!(allele, "0" | ".") => None,
            None => Some(self.alleles.entry(allele.into()).or_insert_with_key(Label::clone).clone()),
            known => known.cloned(),
        });
        self.labels
            .iter_mut()
            .zip([(id != ".").then(|| id.into()), Some(name), allele, other])
            .for_each(|(list, label)| list.push(label));
        self.positions.push(position);
    }

    pub fn finish(self, extra: Table) -> Variants {
        let [ids, chromosomes, alleles, others] = self.labels.map(Arc::new);
        Variants { ids, chromosomes, positions: self.positions.into(), alleles, others, extra }
    }
}
