//! Families with marker genotypes, a map and allele frequencies.

pub mod conflicts;
pub mod likelihood;

use std::sync::Arc;

use super::pedigree::{Chromosome, Pedigree};
use super::peeling::{Call, MOST_ALLELES};
use crate::base::{Error, Result};

/// An allele that was not read. Any other code is a position in the marker's list.
pub const UNREAD: u8 = u8::MAX;

#[derive(Clone, Debug, Default)]
pub struct Marker {
    pub name: String,
    pub chromosome: String,
    /// In centimorgans: averaged over the sexes, then in men, then in women. NaN if it is not on the map.
    pub position: [f64; 3],
    pub alleles: Vec<String>,
    pub frequencies: Vec<f64>,
}

impl Marker {
    pub fn inheritance(&self) -> Chromosome {
        if self.chromosome == "X" { Chromosome::X } else { Chromosome::Autosome }
    }

    /// "chr1" is "1", and 23 is the X.
    pub fn chromosome_name(text: &str) -> String {
        match text.to_uppercase().trim_start_matches("CHR").trim_start_matches('0') {
            "23" => "X".to_owned(),
            "" => "0".to_owned(),
            name => name.to_owned(),
        }
    }

    pub fn label(&self, genotype: [u8; 2]) -> Option<String> {
        let name = |allele: u8| self.alleles.get(usize::from(allele)).map_or("?", String::as_str);
        (genotype != [UNREAD; 2]).then(|| format!("{}/{}", name(genotype[0]), name(genotype[1])))
    }
}

#[derive(Clone)]
pub struct Family {
    pub pedigree: Arc<Pedigree>,
    /// Everyone's genotype at the first marker, then at the second, and so on.
    pub genotypes: Arc<Vec<[u8; 2]>>,
}

/// One family's genotypes at one marker. The alleles that it lacks are lumped into the last.
#[derive(Default)]
pub struct Typing {
    /// By node.
    pub calls: Vec<Call>,
    /// The marker's code for each allele that is seen.
    pub seen: Vec<u8>,
    pub frequencies: Vec<f64>,
    /// Nodes whose own genotypes cannot be right: twins who differ, and heterozygous men on the X.
    pub clashes: Vec<usize>,
}

impl Family {
    pub fn name(&self) -> &str {
        self.pedigree.name()
    }

    pub fn at(&self, marker: usize) -> &[[u8; 2]] {
        let size = self.pedigree.people().len();
        &self.genotypes[marker * size..][..size]
    }

    pub fn typed(&self) -> Vec<bool> {
        let size = self.pedigree.people().len();
        (0..size)
            .map(|person| self.genotypes.iter().skip(person).step_by(size).any(|genotype| *genotype != [UNREAD; 2]))
            .collect()
    }

    pub fn about(&self, marker: Option<&Marker>, error: Error) -> Error {
        error.within(format_args!(
            "family {}{}",
            self.name(),
            marker.map_or(String::new(), |marker| format!(", marker {}", marker.name))
        ))
    }
}

impl Typing {
    /// Fills this in. `nodes` has each person's node, and `hemizygous` a flag for each node.
    pub fn read(&mut self, genotypes: &[[u8; 2]], marker: &Marker, nodes: &[usize], hemizygous: &[bool]) -> Result<()> {
        self.calls.clear();
        self.calls.resize(hemizygous.len(), [None; 2]);
        self.seen.clear();
        self.clashes.clear();
        for (&[a, b], &node) in genotypes.iter().zip(nodes).filter(|(genotype, _)| **genotype != [UNREAD; 2]) {
            let mut code = |allele: u8| {
                (allele != UNREAD).then(|| {
                    self.seen
                        .iter()
                        .position(|&seen| seen == allele)
                        .unwrap_or_else(|| (self.seen.push(allele), self.seen.len() - 1).1) as u8
                })
            };
            let (mut call, earlier) = ([code(a.min(b)), code(a.max(b))], self.calls[node]);
            if hemizygous[node] {
                call[1] = call[1].or(call[0]);
            }
            // A twin's call must agree with the other's, and may complete it.
            let merged = match (earlier, call) {
                ([None, _], _) => Some(call),
                ([Some(known), None], [first, None]) => Some([Some(known), first.filter(|&first| first != known)]),
                ([part, None], whole) | (whole, [part, None]) => whole.contains(&part).then_some(whole),
                _ => call
                    .iter()
                    .all(|allele| earlier.contains(allele))
                    .then_some(earlier)
                    .filter(|_| earlier.iter().all(|allele| call.contains(allele))),
            };
            match merged.filter(|call| !hemizygous[node] || call[0] == call[1]) {
                Some(call) => self.calls[node] = call,
                None => self.clashes.push(node),
            }
        }
        if self.seen.len() >= MOST_ALLELES {
            bail!("it has {} different alleles, and the limit is {}", self.seen.len(), MOST_ALLELES - 1);
        }
        let mut frequencies = std::mem::take(&mut self.frequencies);
        frequencies.clear();
        frequencies.extend(self.lumped(&marker.frequencies));
        self.frequencies = frequencies;
        Ok(())
    }

    pub fn lumped<'a, R: crate::numeric::autodiff::Real>(
        &'a self,
        frequencies: &'a [R],
    ) -> impl Iterator<Item = R> + 'a {
        let others = (0..frequencies.len())
            .filter(|&allele| !self.seen.contains(&(allele as u8)))
            .map(|allele| frequencies[allele]);
        self.seen
            .iter()
            .map(|&allele| frequencies[usize::from(allele)])
            .chain((self.seen.len() < frequencies.len() || self.seen.is_empty()).then(|| R::total(others)))
    }
}

#[derive(Clone)]
pub struct Study {
    pub families: Vec<Family>,
    pub markers: Vec<Marker>,
}

impl Study {
    /// `rows` has, for each row of the table that the pedigrees came from, a genotype at each marker. Markers that
    /// have no frequencies get them by counting everyone's alleles, and are named in the second result.
    pub fn new(pedigrees: Vec<Pedigree>, markers: Vec<Marker>, rows: &[[u8; 2]]) -> (Self, Vec<String>) {
        let family = |pedigree: Pedigree| {
            let rows_of: Vec<Option<usize>> = pedigree.people().iter().map(|person| person.row()).collect();
            let genotypes = (0..markers.len())
                .flat_map(|marker| rows_of.iter().map(move |row| (marker, row)))
                .map(|(marker, row)| row.map_or([UNREAD; 2], |row| rows[row * markers.len() + marker]));
            Family { genotypes: Arc::new(genotypes.collect()), pedigree: Arc::new(pedigree) }
        };
        let mut study = Self { families: pedigrees.into_iter().map(family).collect(), markers };
        let lacking: Vec<usize> =
            (0..study.markers.len()).filter(|&marker| study.markers[marker].frequencies.is_empty()).collect();
        lacking.iter().for_each(|&marker| study.markers[marker].frequencies = study.counted_frequencies(marker));
        let names = lacking.iter().map(|&marker| study.markers[marker].name.clone()).collect();
        (study, names)
    }

    pub fn counted_frequencies(&self, marker: usize) -> Vec<f64> {
        let (mut counts, inheritance) =
            (vec![0.0; self.markers[marker].alleles.len()], self.markers[marker].inheritance());
        for family in &self.families {
            for (person, genotype) in family.at(marker).iter().enumerate() {
                let genes = if family.pedigree.is_hemizygous(person, inheritance) { 1 } else { 2 };
                genotype
                    .iter()
                    .filter(|&&allele| allele != UNREAD)
                    .take(genes)
                    .for_each(|&allele| counts[usize::from(allele)] += 1.0);
            }
        }
        let total: f64 = counts.iter().sum();
        counts.iter().map(|count| if total > 0.0 { count / total } else { 1.0 / counts.len() as f64 }).collect()
    }

    pub fn marker(&self, name: &str) -> Result<usize> {
        self.markers
            .iter()
            .position(|marker| marker.name == name)
            .ok_or_else(|| Error::unknown("marker", name, self.markers.iter().map(|marker| &marker.name)))
    }

    pub fn with_markers(&self, kept: &[usize]) -> Self {
        let family = |family: &Family| Family {
            genotypes: Arc::new(kept.iter().flat_map(|&marker| family.at(marker)).copied().collect()),
            ..family.clone()
        };
        Self {
            families: self.families.iter().map(family).collect(),
            markers: kept.iter().map(|&marker| self.markers[marker].clone()).collect(),
        }
    }
}
