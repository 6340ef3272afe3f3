//! A test at each variant. Nothing is carried from one variant to the next, so a result is the same to the last bit
//! whichever others are in the run.

mod linear;
mod logistic;
pub mod mixed;
mod sums;
pub mod tables;

use std::f64::consts::{LN_2, LN_10};

use nalgebra::DMatrix;

use super::row::{MISSING, Row};
use super::{Calls, Ploidy};
use crate::base::Result;
use crate::data::NA;
use crate::genetics::pedigree::Sex;
use crate::numeric::distributions::Distribution;
use crate::numeric::regression::independent_columns;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    Additive,
    Dominant,
    Recessive,
    /// Additive, with a second term for heterozygotes.
    Genotypic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firth {
    Never,
    UnderSeparation,
    Always,
}

#[derive(Clone, Copy)]
pub enum Model<'a> {
    Linear,
    Logistic(Firth),
    /// The relationships are among the people in the analysis.
    Mixed(&'a DMatrix<f64>, mixed::Test),
}

/// The people in one analysis. The first covariate is the intercept.
#[derive(Clone)]
pub struct Design {
    pub calls: Calls,
    pub response: Vec<f64>,
    pub covariates: DMatrix<f64>,
    pub offset: Vec<f64>,
    pub coding: Coding,
    /// What one copy counts as in someone who has just one chromosome.
    pub haploid_dose: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Remark {
    #[default]
    None,
    Firth,
    /// The coded genotype is constant, or a combination of the covariates.
    Constant,
    Separated,
    TooFew,
}

impl Remark {
    pub fn word(self) -> Option<&'static str> {
        [None, Some("firth"), Some("no variation"), Some("separation"), Some("too few people")][self as usize]
    }
}

/// The effects of the first and, if there is one, the second term.
#[derive(Clone, Copy, Debug)]
pub struct Finding {
    pub people: u32,
    pub remark: Remark,
    pub beta: [f64; 2],
    pub se: [f64; 2],
    /// The natural logs of the p-values of all the terms, and of the second alone.
    pub ln_p: [f64; 2],
}

/// Of a Wald statistic on `terms` degrees of freedom: by the F distribution if the variance was estimated.
fn ln_p_value(statistic: f64, terms: usize, residual_df: Option<f64>) -> f64 {
    match (terms, residual_df) {
        (1, None) => Distribution::STANDARD_NORMAL.tails(statistic.sqrt()).ln(true) + LN_2,
        (_, None) => Distribution::chi_square(terms as f64).tails(statistic).ln(true),
        (_, Some(df2)) => Distribution::F { df1: terms as f64, df2 }.tails(statistic / terms as f64).ln(true),
    }
}

impl Finding {
    pub fn blank(people: usize, remark: Remark) -> Self {
        Self { people: people as u32, remark, beta: [NA; 2], se: [NA; 2], ln_p: [NA; 2] }
    }

    fn wald(people: usize, beta: &[f64], covariance: impl Fn(usize, usize) -> f64, residual_df: Option<f64>) -> Self {
        let mut finding = Self::blank(people, Remark::None);
        for (term, &beta) in beta.iter().enumerate() {
            (finding.beta[term], finding.se[term]) = (beta, covariance(term, term).sqrt());
        }
        let z = [0, 1].map(|term| finding.beta[term] / finding.se[term]);
        finding.ln_p = if beta.len() == 1 {
            [ln_p_value(z[0] * z[0], 1, residual_df), NA]
        } else {
            let r = covariance(0, 1) / (finding.se[0] * finding.se[1]);
            [
                ln_p_value((z[0] * z[0] - 2.0 * r * z[0] * z[1] + z[1] * z[1]) / (1.0 - r * r), 2, residual_df),
                ln_p_value(z[1] * z[1], 1, residual_df),
            ]
        };
        finding
    }
}

/// The median statistic over its value under the null hypothesis.
pub fn inflation(minus_log10_p: &[f64], df: f64) -> f64 {
    let tested: Vec<f64> = minus_log10_p.iter().copied().filter(|value| !value.is_nan()).collect();
    let law = Distribution::chi_square(df);
    if tested.is_empty() {
        NA
    } else {
        law.quantile_of_ln(-LN_10 * crate::data::summary::quantiles(&tested, &[0.5])[0], true) / law.quantile(0.5, true)
    }
}

/// One term's value for each number of copies, with 0 for a missing call: in a diploid person, and in a haploid one.
type Values = [[f64; 4]; 2];

/// How the variants of one ploidy become terms.
struct Terms {
    values: Vec<Values>,
    is_haploid: Vec<bool>,
}

impl Terms {
    fn new(design: &Design) -> Self {
        let additive = [[0.0, 1.0, 2.0, 0.0], [0.0, 0.0, design.haploid_dose, 0.0]];
        let values = match design.coding {
            Coding::Additive => vec![additive],
            Coding::Dominant => vec![[[0.0, 1.0, 1.0, 0.0]; 2]],
            Coding::Recessive => vec![[[0.0, 0.0, 1.0, 0.0]; 2]],
            Coding::Genotypic => vec![additive, [[0.0, 1.0, 0.0, 0.0]; 2]],
        };
        Self {
            values,
            is_haploid: design.calls.sexes.iter().map(|&sex| design.calls.ploidy[0].copies(sex) == 1).collect(),
        }
    }

    fn len(&self) -> usize {
        self.values.len()
    }

    #[inline(always)]
    fn value(&self, term: usize, person: usize, copies: u8) -> f64 {
        self.values[term][usize::from(self.is_haploid[person])][usize::from(copies & MISSING)]
    }

    /// For each kind of call that occurs, how many have it and its value in each term.
    fn classes(&self, counts: &super::counts::Counts) -> impl Iterator<Item = (f64, [f64; 2])> {
        let kinds = [
            (counts.diploid[0], 0, 0),
            (counts.diploid[1], 0, 1),
            (counts.diploid[2], 0, 2),
            (counts.haploid[0], 1, 0),
            (counts.haploid[1], 1, 2),
        ];
        let values = |ploidy: usize, copies: usize| {
            [0, 1].map(|term| self.values.get(term).map_or(0.0, |values| values[ploidy][copies]))
        };
        kinds
            .into_iter()
            .filter(|kind| kind.0 > 0)
            .map(move |(count, ploidy, copies)| (f64::from(count), values(ploidy, copies)))
    }

    /// Each term's mean among the called, unless the terms and a constant are dependent.
    fn means(&self, counts: &super::counts::Counts) -> Option<[f64; 2]> {
        let sum =
            |f: &dyn Fn([f64; 2]) -> f64| self.classes(counts).map(|(count, values)| count * f(values)).sum::<f64>();
        let (n, x, y) = (sum(&|_| 1.0), sum(&|[x, _]| x), sum(&|[_, y]| y));
        let [xx, xy, yy] =
            [n * sum(&|[x, _]| x * x) - x * x, n * sum(&|[x, y]| x * y) - x * y, n * sum(&|[_, y]| y * y) - y * y];
        (xx > 0.0 && (self.len() == 1 || xx * yy > (1.0 + 1e-12) * xy * xy)).then_some([x / n, y / n])
    }
}

/// A model fitted without any variant, and ready to test them.
trait Tester: Sync {
    fn test(&self, first: usize, rows: &[Row]) -> Result<Vec<Finding>>;
}

impl Design {
    /// For the variants of one ploidy: on the X the people of known sex, with sex as a covariate, and on the Y the men.
    fn part(&self, variants: &[usize], ploidy: Ploidy) -> (Self, Vec<usize>) {
        let is_kept = |sex: Option<Sex>| match ploidy {
            Ploidy::X => sex.is_some(),
            _ => ploidy.copies(sex) > 0,
        };
        let people: Vec<usize> = (0..self.response.len()).filter(|&person| is_kept(self.calls.sexes[person])).collect();
        let (calls, mut covariates) =
            (self.calls.with_variants(variants).with_samples(&people), self.covariates.select_rows(&people));
        if ploidy == Ploidy::X {
            let last = covariates.ncols();
            covariates = covariates.insert_column(last, 0.0);
            covariates
                .column_mut(last)
                .iter_mut()
                .zip(calls.sexes.iter())
                .for_each(|(value, &sex)| *value = f64::from(sex == Some(Sex::Male)));
        }
        let take = |values: &[f64]| people.iter().map(|&person| values[person]).collect();
        let covariates = covariates.select_columns(&independent_columns(&covariates));
        (Self { calls, covariates, response: take(&self.response), offset: take(&self.offset), ..*self }, people)
    }

    /// The response, less the offset.
    fn adjusted(&self) -> nalgebra::DVector<f64> {
        self.response.iter().zip(&self.offset).map(|(y, offset)| y - offset).collect::<Vec<_>>().into()
    }

    /// Hands each variant's finding to `keep`. They come in order within each ploidy.
    pub fn scan(&self, model: Model, mut keep: impl FnMut(usize, Finding)) -> Result<()> {
        for ploidy in Ploidy::ALL {
            let variants = self.calls.of_ploidy(ploidy);
            if variants.is_empty() {
                continue;
            }
            let (part, people) = self.part(&variants, ploidy);
            if people.len() < part.covariates.ncols() + 3 || part.response.iter().all(|&y| y == part.response[0]) {
                variants.iter().for_each(|&variant| keep(variant, Finding::blank(people.len(), Remark::TooFew)));
                continue;
            }
            let tester: Box<dyn Tester> = match model {
                Model::Linear => Box::new(linear::Linear::new(&part)?),
                Model::Logistic(firth) => Box::new(logistic::Binary::new(&part, firth)?),
                Model::Mixed(relationships, test) => Box::new(mixed::Rotated::new(
                    &part,
                    &relationships.select_rows(&people).select_columns(&people),
                    test,
                )?),
            };
            let mut places = variants.iter();
            part.calls.scan(
                |block| tester.test(block.start, &block.map(|variant| part.calls.row(variant)).collect::<Vec<_>>()),
                |findings| {
                    findings.into_iter().zip(places.by_ref()).for_each(|(finding, &variant)| keep(variant, finding))
                },
            )?;
        }
        Ok(())
    }
}
