//! Whittemore and Halpern's scores of sharing among the affected, and their exact null distributions.

use std::sync::Arc;

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::base::{Result, limits};
use crate::genetics::linkage::multipoint::bits::{Bits, subsets};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Score {
    All,
    Pairs,
}

/// The values that a family's standardised score can take, with their chances under no linkage.
pub struct Null {
    pub values: Vec<f64>,
    pub chances: Vec<f64>,
}

pub struct Classes {
    pub null: Arc<Null>,
    /// The position of each vector's value, by the bits above the affected.
    pub of_vector: Vec<u32>,
}

/// Each affected person's two founder genes, in sorted order.
type Pattern = SmallVec<[[u16; 2]; 16]>;

/// The mean, over each way to pick one gene from each person, of the product of the factorials of the genes' counts.
/// People with the same two genes are picked from together.
fn score_all(pattern: &[[u16; 2]], counts: &mut [u32]) -> f64 {
    let Some(&first) = pattern.first() else { return 1.0 };
    let (alike, [a, b]) = (pattern.iter().take_while(|&&genes| genes == first).count(), first.map(usize::from));
    let (mut total, mut share) = (0.0, 0.5f64.powi(alike as i32));
    for picked in 0..=alike as u32 {
        let mut add = |gene: usize, times: u32| {
            (0..times).map(|_| (counts[gene] += 1, f64::from(counts[gene])).1).product::<f64>()
        };
        let growth = add(a, picked) * add(b, alike as u32 - picked);
        total += share * growth * score_all(&pattern[alike..], counts);
        counts[a] -= picked;
        counts[b] -= alike as u32 - picked;
        share *= f64::from(alike as u32 - picked) / f64::from(picked + 1);
    }
    total
}

/// The number of pairs of genes, from different people, that are identical by descent.
fn score_pairs(pattern: &[[u16; 2]]) -> f64 {
    let matches = |(i, a): (usize, &[u16; 2])| {
        pattern[..i].iter().flatten().map(|gene| usize::from(*gene == a[0]) + usize::from(*gene == a[1])).sum::<usize>()
    };
    pattern.iter().enumerate().map(matches).sum::<usize>() as f64
}

impl Classes {
    pub fn new(bits: &Bits, affected: &[usize], score: Score) -> Result<Self> {
        let mask = bits.above(affected.iter().copied());
        limits::reserve::<u32>(1 << mask.count_ones())?;
        let (mut genes, mut counts, mut names) = (Vec::new(), vec![0; 2 * affected.len()], Vec::new());
        let (mut by_pattern, mut classes) = (
            HashMap::<Pattern, u32>::default(),
            indexmap::IndexMap::<u64, f64, foldhash::fast::RandomState>::default(),
        );
        let mut class = |vector: u64| {
            limits::check()?;
            bits.descend(|node, side| bits.meioses[node][side].value(vector), &mut genes);
            // Naming the genes as they are met makes alike many patterns that differ only in which founder gene is which.
            names.clear();
            let mut name = |gene: u32| {
                names.iter().position(|&known| known == gene).unwrap_or_else(|| (names.push(gene), names.len() - 1).1)
                    as u16
            };
            let mut pattern: Pattern =
                affected.iter().map(|&node| genes[node].map(&mut name)).map(|[a, b]| [a.min(b), a.max(b)]).collect();
            pattern.sort_unstable();
            let class = *by_pattern.entry(pattern).or_insert_with_key(|pattern| {
                let entry = classes.entry(
                    if score == Score::All { score_all(pattern, &mut counts) } else { score_pairs(pattern) }.to_bits(),
                );
                (entry.index() as u32, entry.or_insert(0.0)).0
            });
            classes[class as usize] += 1.0;
            Ok(class)
        };
        let of_vector = subsets(mask).map(&mut class).collect::<Result<Vec<u32>>>()?;
        let (scores, chances): (Vec<f64>, Vec<f64>) =
            classes.into_iter().map(|(score, count)| (f64::from_bits(score), count / of_vector.len() as f64)).unzip();
        let mean: f64 = scores.iter().zip(&chances).map(|(score, chance)| score * chance).sum();
        let sd = scores.iter().zip(&chances).map(|(score, chance)| (score - mean).powi(2) * chance).sum::<f64>().sqrt();
        Ok(Self {
            null: Arc::new(Null { values: scores.iter().map(|score| (score - mean) / sd).collect(), chances }),
            of_vector,
        })
    }
}
