//! Tests on the counts of cases and controls, which take no covariates.

use nalgebra::DMatrix;

use crate::data::NA;
use crate::genetics::population::counts::Counts;
use crate::numeric::classical::{self, Alternative};
use crate::numeric::distributions::Distribution;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TableTest {
    /// Cochran and Armitage's, which does not need Hardy-Weinberg proportions.
    Trend,
    Allelic,
    Genotypic,
    /// On the alleles.
    Fisher,
}

/// The natural log of the two-sided p-value.
pub fn ln_fisher(rows: [[f64; 2]; 2]) -> f64 {
    classical::ln_discrete_p_value(
        &classical::corner_law(&DMatrix::from_row_slice(2, 2, rows.as_flattened())),
        rows[0][0],
        Alternative::TwoSided,
    )
}

/// Pearson's statistic and its degrees of freedom, over the columns that are not empty.
fn pearson(controls: &[f64], cases: &[f64]) -> (f64, f64) {
    let share = cases.iter().sum::<f64>() / (cases.iter().sum::<f64>() + controls.iter().sum::<f64>());
    let columns =
        controls.iter().zip(cases).map(|(control, case)| (control + case, case)).filter(|column| column.0 > 0.0);
    columns.fold((0.0, -1.0), |(statistic, df), (size, case)| {
        (statistic + (case - share * size).powi(2) / (size * share * (1.0 - share)), df + 1.0)
    })
}

impl TableTest {
    /// The statistic, and the natural log of its p-value. On the X the trend and genotypic tests use the women alone.
    pub fn of(self, groups: &[Counts; 2]) -> [f64; 2] {
        let ([controls, cases], alleles) =
            (groups.map(|counts| counts.diploid.map(f64::from)), groups.map(|counts| counts.alleles()));
        let (statistic, df) = match self {
            Self::Allelic | Self::Fisher => pearson(&alleles[0], &alleles[1]),
            Self::Genotypic => pearson(&controls, &cases),
            Self::Trend => {
                let sums =
                    |counts: [f64; 3]| [counts.iter().sum(), counts[1] + 2.0 * counts[2], counts[1] + 4.0 * counts[2]];
                let ([n, x, xx], [y, xy, _]) =
                    (sums([0, 1, 2].map(|copies| controls[copies] + cases[copies])), sums(cases));
                (n * (n * xy - x * y).powi(2) / ((n * xx - x * x) * y * (n - y)), 1.0)
            }
        };
        match self {
            _ if df < 1.0 || statistic.is_nan() => [NA; 2],
            Self::Fisher => [NA, ln_fisher(alleles)],
            _ => [statistic, Distribution::chi_square(df).tails(statistic).ln(true)],
        }
    }
}

/// The counted allele's odds in cases over its odds in controls.
pub fn odds_ratio([controls, cases]: &[Counts; 2]) -> f64 {
    let ([a, b], [c, d]) = (controls.alleles(), cases.alleles());
    Some(a * d / (b * c)).filter(|ratio| !ratio.is_nan()).unwrap_or(NA)
}

/// The natural log of Fisher's p-value for missing calls by status.
pub fn differential_missingness(groups: &[Counts; 2]) -> f64 {
    if groups.iter().all(|counts| counts.missing == 0) {
        0.0
    } else {
        ln_fisher(groups.map(|counts| [counts.missing, counts.called()].map(f64::from)))
    }
}

/// The TDT's statistic, and the natural log of its p-value by the chi-square or, if `exact`, the binomial.
pub fn transmission([other, counted]: [f64; 2], exact: bool) -> [f64; 2] {
    let (size, statistic) = (other + counted, (counted - other).powi(2) / (other + counted));
    match exact {
        _ if size == 0.0 => [NA; 2],
        true => [
            statistic,
            classical::ln_discrete_p_value(&Distribution::Binomial { size, p: 0.5 }, counted, Alternative::TwoSided),
        ],
        false => [statistic, Distribution::chi_square(1.0).tails(statistic).ln(true)],
    }
}

/// The chance that a chi-square test on 1 df rejects at `level`, given its non-centrality.
pub fn power(noncentrality: f64, level: f64) -> f64 {
    let (law, shift) = (Distribution::STANDARD_NORMAL, noncentrality.sqrt());
    let cut = law.quantile(0.5 * level, true);
    law.tail(cut - shift, true) + law.tail(cut + shift, true)
}
