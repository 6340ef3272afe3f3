//! Tests of Hardy-Weinberg equilibrium.
//!
//! On the X chromosome the null hypothesis also says that men and women share their allele frequencies, and the men
//! count as evidence (Graffelman and Weir 2016).

pub use super::exact::{Exact, exact_test};
use super::{AlleleTable, Genotype};
use crate::numeric::distributions::Distribution;
use crate::numeric::special::x_ln_y;

#[derive(Clone, Copy, Debug)]
pub struct Class {
    pub genotype: Genotype,
    pub observed: f64,
    pub expected: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Asymptotic {
    pub statistic: f64,
    pub df: usize,
    pub p_value: f64,
}

/// Every genotype that can be made from the alleles seen.
pub fn classes(table: &AlleleTable) -> Vec<Class> {
    let frequencies = table.frequencies();
    let pairs = table.alleles.pairs().zip(std::iter::repeat(table.diploid_people()));
    let singles = (0..frequencies.len()).map(Genotype::Single).zip(std::iter::repeat(table.male_people()));
    let class = |(genotype, people): (Genotype, f64)| Class {
        genotype,
        observed: table.observed(genotype),
        expected: people * genotype.probability(&frequencies),
    };
    pairs.chain(singles).map(class).filter(|class| class.expected > 0.0).collect()
}

/// Pearson's statistic, with no continuity correction.
pub fn chi_square_test(table: &AlleleTable) -> Asymptotic {
    asymptotic(table, |class| (class.observed - class.expected).powi(2) / class.expected)
}

pub fn likelihood_ratio_test(table: &AlleleTable) -> Asymptotic {
    asymptotic(table, |class| 2.0 * x_ln_y(class.observed, class.observed / class.expected))
}

fn asymptotic(table: &AlleleTable, term: impl Fn(&Class) -> f64) -> Asymptotic {
    let classes = classes(table);
    let alleles = table.allele_counts().iter().filter(|&&count| count > 0.0).count();
    let totals = usize::from(table.diploid_people() > 0.0) + usize::from(table.male_people() > 0.0);
    let df = classes.len() - totals - (alleles - 1);
    if df == 0 {
        return Asymptotic { statistic: 0.0, df, p_value: 1.0 };
    }
    let statistic = classes.iter().map(term).sum::<f64>().max(0.0);
    Asymptotic { statistic, df, p_value: Distribution::chi_square(df as f64).tail(statistic, true) }
}
