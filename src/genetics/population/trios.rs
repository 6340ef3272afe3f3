//! Children with both parents typed: Mendelian errors, and transmissions for the TDT (Spielman and others 1993).

use std::ops::Range;

use foldhash::HashMap;

use super::row::{MISSING, Row};
use super::{Calls, Genotypes};
use crate::base::Result;

/// The child, the father and the mother.
pub type Trio = [usize; 3];

impl Genotypes {
    /// A parent is looked for in the child's family, and then by id alone if only one person has it.
    pub fn trios(&self) -> Vec<Trio> {
        let mut by_id = HashMap::<&str, Vec<usize>>::default();
        self.samples.iter().enumerate().for_each(|(person, sample)| by_id.entry(&sample.id).or_default().push(person));
        let by_family: HashMap<(&str, &str), usize> =
            self.samples.iter().map(|sample| (&*sample.family, &*sample.id)).zip(0..).collect();
        let is_unique = by_id.len() == self.samples.len();
        let parent = |child: usize, side: usize| {
            let id = self.samples[child].parents[side].as_deref()?;
            by_family
                .get(&(&*self.samples[child].family, id))
                .or_else(|| by_id.get(id).filter(|_| is_unique)?.first())
                .copied()
        };
        (0..self.samples.len()).filter_map(|child| Some([child, parent(child, 0)?, parent(child, 1)?])).collect()
    }
}

/// What one trio shows at one variant.
#[derive(Clone, Copy, Default)]
struct Verdict {
    is_error: bool,
    /// How often a heterozygous parent passed on the other allele, and the counted one.
    passed: [u8; 2],
}

/// `from` says whether the child has a copy from the father, and from the mother.
fn judge([child, father, mother]: [u8; 3], from: [bool; 2]) -> Verdict {
    let parents: Vec<u8> = [father, mother].into_iter().zip(from).filter(|pair| pair.1).map(|pair| pair.0).collect();
    if child == MISSING || parents.is_empty() {
        return Verdict::default();
    }
    let received = if parents.len() == 1 { child / 2 } else { child };
    let count = |copies: u8| parents.iter().filter(|&&own| own == copies).count() as u8;
    let is_error = received < count(2) || received > parents.len() as u8 - count(0);
    if is_error || [father, mother].contains(&MISSING) {
        return Verdict { is_error, passed: [0; 2] };
    }
    Verdict { is_error, passed: [count(1) + count(2) - received, received - count(2)] }
}

#[derive(Default)]
pub struct Inheritance {
    pub errors_by_trio: Vec<usize>,
    pub errors_by_variant: Vec<usize>,
    /// For each variant, how often heterozygous parents passed on the other allele and the counted one. Only trios that
    /// are fully called and have no error count.
    pub passed: Vec<[usize; 2]>,
}

pub fn inheritance(calls: &Calls, trios: &[Trio]) -> Result<Inheritance> {
    use super::Ploidy::{Autosome, Mitochondrial, Pseudoautosomal, X, Y};
    use crate::genetics::pedigree::Sex::{Female, Male};
    let verdicts: [[Verdict; 64]; 4] = std::array::from_fn(|from| {
        std::array::from_fn(|key| {
            judge([0, 2, 4].map(|shift| (key >> shift & 3) as u8), [from & 1 == 1, from & 2 == 2])
        })
    });
    let work = |block: Range<usize>| {
        let (mut row, mut found) =
            (Row::default(), Inheritance { errors_by_trio: vec![0; trios.len()], ..Inheritance::default() });
        for variant in block {
            calls.read(variant, &mut row);
            let (mut errors, mut passed) = (0, [0; 2]);
            for (trio, own_errors) in trios.iter().zip(&mut found.errors_by_trio) {
                let from = match (calls.ploidy[variant], calls.sexes[trio[0]]) {
                    (Autosome | Pseudoautosomal, _) | (X, Some(Female)) => 3,
                    (X, Some(Male)) | (Mitochondrial, _) => 2,
                    (Y, Some(Male)) => 1,
                    _ => 0,
                };
                let verdict = verdicts[from]
                    [usize::from(row.copies(trio[0]) | row.copies(trio[1]) << 2 | row.copies(trio[2]) << 4)];
                *own_errors += usize::from(verdict.is_error);
                errors += usize::from(verdict.is_error);
                passed = [0, 1].map(|allele| passed[allele] + usize::from(verdict.passed[allele]));
            }
            found.errors_by_variant.push(errors);
            found.passed.push(passed);
        }
        Ok(found)
    };
    let mut all = Inheritance { errors_by_trio: vec![0; trios.len()], ..Inheritance::default() };
    calls.scan(work, |more| {
        all.errors_by_trio.iter_mut().zip(more.errors_by_trio).for_each(|(total, more)| *total += more);
        all.errors_by_variant.extend(more.errors_by_variant);
        all.passed.extend(more.passed);
    })?;
    Ok(all)
}
