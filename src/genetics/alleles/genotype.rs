//! Genotypes and how they are written.

use indexmap::IndexSet;

use crate::base::Result;
use crate::numeric::autodiff::Real;

pub const MOST_ALLELES: usize = 1000;

/// Alleles by index into [`Alleles`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Genotype {
    /// Unordered, and stored with the lower index first.
    Pair(usize, usize),
    /// A man's one allele on the X chromosome.
    Single(usize),
}

impl Genotype {
    pub fn alleles(self) -> impl Iterator<Item = usize> {
        match self {
            Self::Pair(a, b) => [a, b].into_iter().take(2),
            Self::Single(a) => [a, a].into_iter().take(1),
        }
    }

    /// Under Hardy-Weinberg equilibrium.
    pub fn probability<R: Real>(self, frequencies: &[R]) -> R {
        match self {
            Self::Pair(a, b) => frequencies[a] * frequencies[b] * R::from(if a == b { 1.0 } else { 2.0 }),
            Self::Single(a) => frequencies[a],
        }
    }
}

/// Splits "A/a", "A|a", "A a" or the two letters "Aa". Anything else is one allele.
pub fn split_genotype(text: &str) -> Result<(&str, Option<&str>)> {
    let text = text.trim();
    let letters: Vec<(usize, char)> = text.char_indices().take(3).collect();
    let (first, second) = match (text.split_once(['/', '|']).or_else(|| text.split_once(' ')), &letters[..]) {
        (Some((first, second)), _) => (first.trim(), Some(second.trim())),
        (None, &[(_, a), (cut, b)]) if a.is_alphabetic() && b.is_alphabetic() => (&text[..cut], Some(&text[cut..])),
        _ => (text, None),
    };
    if first.is_empty() || second.is_some_and(|second| second.is_empty() || second.contains(['/', '|'])) {
        bail!("`{text}` is not a genotype"; "write two alleles with a slash between them, as in \"A/a\"");
    }
    Ok((first, second))
}

/// The code that stands for an untyped allele among these. `0` does so only beside other codes than 0/1 numbering.
pub fn is_untyped(allele: &str, all: &[&str]) -> bool {
    let is_number = |allele: &&str| allele.parse::<u32>().is_ok();
    let others = || all.iter().filter(|other| !matches!(**other, "0" | "." | "?" | "-" | "NA"));
    match allele {
        "." | "?" | "NA" => true,
        "0" => !others().all(is_number),
        "-" => others().filter(|other| **other != "+").count() > 1,
        _ => false,
    }
}

/// The names of a locus's alleles, in order of first mention. Letter case matters: `A` is not `a`.
#[derive(Clone, Debug, Default)]
pub struct Alleles(IndexSet<String>);

impl Alleles {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn names(&self) -> Vec<String> {
        self.0.iter().cloned().collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.get_index_of(name)
    }

    fn insert(&mut self, name: &str) -> Result<usize> {
        let (index, _) = self.0.insert_full(name.to_owned());
        if index >= MOST_ALLELES {
            bail!("the locus has more than {MOST_ALLELES} alleles"; "check that these are genotypes, not identifiers");
        }
        Ok(index)
    }

    /// Reads a genotype, adding any allele that is new.
    pub fn parse(&mut self, text: &str) -> Result<Genotype> {
        if let Some(known) = self.position(text.trim()) {
            return Ok(Genotype::Single(known));
        }
        let (first, second) = split_genotype(text)?;
        let a = self.insert(first)?;
        Ok(second
            .map(|second| self.insert(second))
            .transpose()?
            .map_or(Genotype::Single(a), |b| Genotype::Pair(a.min(b), a.max(b))))
    }

    pub fn label(&self, genotype: Genotype) -> String {
        genotype.alleles().map(|allele| self.0[allele].as_str()).collect::<Vec<_>>().join("/")
    }

    pub fn pairs(&self) -> impl Iterator<Item = Genotype> + use<> {
        let count = self.len();
        (0..count).flat_map(move |a| (a..count).map(move |b| Genotype::Pair(a, b)))
    }
}
