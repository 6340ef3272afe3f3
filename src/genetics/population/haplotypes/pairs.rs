//! The pairs of haplotypes that each class of people could have. They are extended a variant at a time. When they grow
//! too many, EM is run on the variants so far, and the pairs that it makes all but impossible are dropped.

use foldhash::HashMap;

use super::Class;
use crate::base::{Result, limits};
use crate::genetics::population::row::MISSING;
use crate::numeric::autodiff::Real;
use crate::numeric::em;
use crate::numeric::optimize::Settings;

/// In a pair, this stands for the chromosome that a haploid person lacks. Haplotype `h` is `h + 1`.
pub const SINGLE: u32 = 0;
const TRIM_ABOVE: usize = 300_000;
const MOST_PAIRS: usize = 5_000_000;
/// The share of its class's chance below which a pair is dropped.
const NEGLIGIBLE: f64 = 1e-9;

#[derive(Clone)]
pub struct Phases {
    /// A bit for each variant, set for the counted allele.
    pub haplotypes: Vec<u64>,
    pub(super) pairs: Vec<[u32; 2]>,
    /// Each class's number of people, and the end of its pairs.
    classes: Vec<(f64, usize)>,
    pub(super) start: Vec<f64>,
    pub chromosomes: f64,
    pub is_trimmed: bool,
}

impl Phases {
    pub fn new(classes: &[Class]) -> Result<Self> {
        if classes.is_empty() {
            bail!("no one is called at these variants");
        }
        let mut phases = Self {
            haplotypes: vec![0],
            pairs: classes.iter().map(|class| [if class.is_haploid { SINGLE } else { 1 }, 1]).collect(),
            classes: classes.iter().map(|class| class.count).zip(1..).collect(),
            start: vec![1.0],
            chromosomes: classes.iter().map(|class| class.count * if class.is_haploid { 1.0 } else { 2.0 }).sum(),
            is_trimmed: false,
        };
        let mut allowed = TRIM_ABOVE;
        for variant in 0..classes[0].copies.len() {
            if phases.pairs.len() > allowed {
                phases.trim()?;
                allowed = TRIM_ABOVE.max(2 * phases.pairs.len());
            }
            phases.extend(classes, variant)?;
        }
        Ok(phases)
    }

    pub fn classes(&self) -> impl Iterator<Item = (f64, &[[u32; 2]])> {
        self.classes
            .iter()
            .scan(0, |start, &(count, end)| Some((count, &self.pairs[std::mem::replace(start, end)..end])))
    }

    /// The frequencies as the pairs number them.
    pub fn padded<R: Real>(&self, frequencies: &[R]) -> Vec<R> {
        [&[R::from(1.0)], frequencies].concat()
    }

    #[inline(always)]
    pub fn ways([a, b]: [u32; 2]) -> f64 {
        if a == b || a == SINGLE { 1.0 } else { 2.0 }
    }

    #[inline(always)]
    pub fn chance<R: Real>(pairs: &[[u32; 2]], padded: &[R]) -> R {
        R::total(pairs.iter().map(|&[a, b]| R::from(Self::ways([a, b])) * padded[a as usize] * padded[b as usize]))
    }

    /// With each pair replaced by those that `replace` gives for it, its class and its class's pairs.
    fn rewrite(&mut self, mut replace: impl FnMut(usize, &[[u32; 2]], &mut Vec<[u32; 2]>)) {
        let mut pairs = Vec::new();
        self.classes = self
            .classes()
            .enumerate()
            .map(|(class, (count, own))| (replace(class, own, &mut pairs), (count, pairs.len())).1)
            .collect();
        self.pairs = pairs;
    }

    fn extend(&mut self, classes: &[Class], variant: usize) -> Result<()> {
        limits::check()?;
        let called = || classes.iter().filter(|class| class.copies[variant] != MISSING);
        let share = (0.5 + called().map(|class| class.count * f64::from(class.copies[variant])).sum::<f64>())
            / (1.0 + 2.0 * called().map(|class| class.count).sum::<f64>());
        let (mut names, mut longer) = (HashMap::<(u32, u8), u32>::default(), Vec::new());
        self.rewrite(|class, own, pairs| {
            let copies = classes[class].copies[variant];
            for (&[a, b], [x, y]) in
                own.iter().flat_map(|pair| [[0, 0], [0, 1], [1, 0], [1, 1]].map(|alleles| (pair, alleles)))
            {
                let is_repeat = (a == b && x > y) || (a == SINGLE && x != y);
                if !is_repeat && (copies == MISSING || copies == x + y) {
                    let mut name = |stem: u32, allele: u8| {
                        *names
                            .entry((stem, allele))
                            .or_insert_with(|| (longer.push((stem as usize - 1, allele)), longer.len() as u32).1)
                    };
                    pairs.push([if a == SINGLE { SINGLE } else { name(a, x) }, name(b, y)]);
                }
            }
        });
        if self.pairs.len() > MOST_PAIRS {
            bail!("the first {} variants allow over {MOST_PAIRS} pairs of haplotypes", variant + 1; "use fewer variants, or leave out people with many missing calls");
        }
        self.start = longer
            .iter()
            .map(|&(stem, allele)| self.start[stem] * if allele == 1 { share } else { 1.0 - share })
            .collect();
        self.haplotypes =
            longer.iter().map(|&(stem, allele)| self.haplotypes[stem] | u64::from(allele) << variant).collect();
        Ok(())
    }

    fn trim(&mut self) -> Result<()> {
        let run = em::run(self, self.start.clone(), &Settings { tolerance: 1e-6, max_iterations: 40 }, false)?;
        (self.start, self.is_trimmed) = (run.last().parameters.clone(), true);
        self.drop_pairs(&run.last().parameters, NEGLIGIBLE);
        Ok(())
    }

    /// Those with less than this share of their class's chance.
    pub(super) fn drop_pairs(&mut self, frequencies: &[f64], share: f64) {
        let padded = self.padded(frequencies);
        self.rewrite(|_, own, pairs| {
            let least = share * Self::chance(own, &padded);
            pairs.extend(own.iter().filter(|&&pair| Self::chance(&[pair], &padded) >= least));
        });
    }

    /// With only these haplotypes, and their frequencies.
    pub fn restricted(&self, kept: &[usize], frequencies: &[f64]) -> (Self, Vec<f64>) {
        let (mut names, start) = (
            vec![None; self.haplotypes.len() + 1],
            kept.iter().map(|&haplotype| frequencies[haplotype]).collect::<Vec<_>>(),
        );
        names[SINGLE as usize] = Some(SINGLE);
        kept.iter().zip(1..).for_each(|(&haplotype, name)| names[haplotype + 1] = Some(name));
        let mut phases = Self {
            haplotypes: kept.iter().map(|&haplotype| self.haplotypes[haplotype]).collect(),
            start: start.clone(),
            ..self.clone()
        };
        phases.rewrite(|_, own, pairs| {
            pairs.extend(own.iter().filter_map(|&[a, b]| Some([names[a as usize]?, names[b as usize]?])))
        });
        (phases, start)
    }
}
