//! Kinship and inbreeding, with founders unrelated and not inbred.
//!
//! A gene drawn from a person comes from a few sources with known weights: half from each parent, all from the
//! mother for a man's X, or all from an identical twin. So the kinship matrix is `L D L'`, where `L` holds the share of
//! genes that each ancestor gives and `D` is what segregation adds (Henderson 1976). One coefficient then needs only
//! a pass over the ancestors of the pair (Meuwissen and Luo 1992).

use std::collections::BTreeMap;

use nalgebra::DMatrix;
use smallvec::{SmallVec, smallvec};

use super::{Chromosome, Pedigree, Sex};
use crate::base::{Result, limits, words};
use crate::data::{Matrix, NA};

#[derive(Clone, Debug)]
pub(super) struct Variances {
    /// Each person's place in the order of descent.
    rank: Vec<usize>,
    segregation: Vec<f64>,
    self_kinship: Vec<f64>,
}

impl Pedigree {
    pub fn is_hemizygous(&self, person: usize, chromosome: Chromosome) -> bool {
        chromosome == Chromosome::X && self.people[person].sex == Some(Sex::Male)
    }

    /// X-linked inheritance needs everyone's sex.
    pub fn check_sexes(&self, people: impl Iterator<Item = usize>, chromosome: Chromosome) -> Result<()> {
        if chromosome == Chromosome::Autosome {
            return Ok(());
        }
        let unknown: Vec<&str> =
            people.map(|i| &self.people[i]).filter(|p| p.sex.is_none()).map(|p| p.id.as_str()).collect();
        if !unknown.is_empty() {
            bail!(
                "family {}: the sex of {} is unknown", self.name, words::quoted_list(&unknown);
                "inheritance on the X chromosome depends on sex; fill it in"
            );
        }
        Ok(())
    }

    fn sources(&self, person: usize, chromosome: Chromosome) -> SmallVec<[(usize, f64); 2]> {
        match (self.people[person].twin_of, self.people[person].parents) {
            (Some(twin), _) => smallvec![(twin, 1.0)],
            (None, Some([_, mother])) if self.is_hemizygous(person, chromosome) => smallvec![(mother, 1.0)],
            (None, Some([father, mother])) => smallvec![(father, 0.5), (mother, 0.5)],
            (None, None) => smallvec![],
        }
    }

    fn trace(&self, a: usize, b: usize, chromosome: Chromosome, variances: &Variances) -> f64 {
        let mut shares = BTreeMap::from([(variances.rank[a], [1.0, 0.0])]);
        shares.entry(variances.rank[b]).or_insert([0.0; 2])[1] = 1.0;
        let mut kinship = 0.0;
        while let Some((rank, [to_a, to_b])) = shares.pop_last() {
            let person = self.descent[rank];
            kinship += to_a * to_b * variances.segregation[person];
            for (source, weight) in self.sources(person, chromosome) {
                let share = shares.entry(variances.rank[source]).or_insert([0.0; 2]);
                *share = [share[0] + weight * to_a, share[1] + weight * to_b];
            }
        }
        kinship
    }

    fn variances(&self, chromosome: Chromosome) -> Result<&Variances> {
        let cache = &self.variances[chromosome as usize];
        if let Some(variances) = cache.get() {
            return Ok(variances);
        }
        let size = self.people.len();
        let mut found = Variances { rank: vec![0; size], segregation: vec![0.0; size], self_kinship: vec![0.0; size] };
        let mut couples = foldhash::HashMap::default();
        for (rank, &person) in self.descent.iter().enumerate() {
            limits::check()?;
            found.rank[person] = rank;
            let (own, twin) = (&found.self_kinship, self.people[person].twin_of);
            (found.self_kinship[person], found.segregation[person]) = match self.sources(person, chromosome)[..] {
                [(source, _)] if twin.is_some() => (own[source], 0.0),
                [(mother, _)] => (1.0, 1.0 - own[mother]),
                [(father, _), (mother, _)] => {
                    let between = || self.trace(father, mother, chromosome, &found);
                    let inbreeding = *couples.entry((father, mother)).or_insert_with(between);
                    (0.5 + 0.5 * inbreeding, 0.5 - 0.25 * (own[father] + own[mother]))
                }
                _ if self.is_hemizygous(person, chromosome) => (1.0, 1.0),
                _ => (0.5, 0.5),
            };
        }
        Ok(cache.get_or_init(|| found))
    }

    /// The probability that a gene drawn from `a` and one drawn from `b` are identical by descent.
    pub fn kinship(&self, a: usize, b: usize, chromosome: Chromosome) -> Result<f64> {
        self.check_sexes([a, b].into_iter(), chromosome)?;
        Ok(self.trace(a, b, chromosome, self.variances(chromosome)?))
    }

    /// The probability that a person's two genes are identical by descent. NA for a man's X, since he has one.
    pub fn inbreeding(&self, person: usize, chromosome: Chromosome) -> Result<f64> {
        self.check_sexes([person].into_iter(), chromosome)?;
        let self_kinship = self.variances(chromosome)?.self_kinship[person];
        Ok(if self.is_hemizygous(person, chromosome) { NA } else { 2.0 * self_kinship - 1.0 })
    }

    pub fn kinship_matrix(&self, chromosome: Chromosome) -> Result<Matrix> {
        let size = self.people.len();
        self.check_sexes(0..size, chromosome)?;
        limits::reserve::<f64>(size * size)?;
        let mut kinship = DMatrix::zeros(size, size);
        for (rank, &person) in self.descent.iter().enumerate() {
            limits::check()?;
            let sources = self.sources(person, chromosome);
            for &other in &self.descent[..rank] {
                let value = sources.iter().fold(0.0, |sum, &(source, weight)| sum + weight * kinship[(other, source)]);
                kinship[(other, person)] = value;
                kinship[(person, other)] = value;
            }
            kinship[(person, person)] = match sources[..] {
                [(twin, _)] if self.people[person].twin_of.is_some() => kinship[(twin, twin)],
                [(father, _), (mother, _)] => 0.5 + 0.5 * kinship[(father, mother)],
                _ if self.is_hemizygous(person, chromosome) => 1.0,
                _ => 0.5,
            };
        }
        Ok(Matrix::labelled(kinship, self.ids()))
    }
}
