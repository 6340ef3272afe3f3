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
    /// Where each stretch of a chromosome starts, and its number, or 0.
    numbered: Vec<(usize, u32)>,
    alleles: HashMap<Label, Label>,
}

impl Listing {
    /// The counted allele is first.
    pub fn push(&mut self, chromosome: &str, id: &str, position: f64, alleles: [&str; 2]) {
        if self.chromosome.take_if(|last| last.0 != chromosome).is_some() || self.chromosome.is_none() {
            let number = chromosome.trim_start_matches(char::is_alphabetic).parse().ok().filter(|&number| number < 100);
            self.numbered.push((self.positions.len(), number.unwrap_or(0)));
        }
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

    /// A chromosome past 26 shows that the species is not ours, and then 23 to 26 are autosomes too.
    pub fn finish(mut self, extra: Table) -> Variants {
        if self.numbered.iter().any(|stretch| stretch.1 > 26) {
            let ends = self.numbered.iter().skip(1).map(|stretch| stretch.0).chain([self.positions.len()]);
            for (&(start, number), end) in self.numbered.iter().zip(ends).filter(|(stretch, _)| stretch.1 > 22) {
                self.labels[1][start..end].fill(Some(number.to_string().into()));
            }
        }
        let [ids, chromosomes, alleles, others] = self.labels.map(Arc::new);
        Variants { ids, chromosomes, positions: self.positions.into(), alleles, others, extra }
    }
}
