//! Confidence intervals for a proportion.

use super::distributions::Distribution;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProportionInterval {
    Wald,
    Wilson,
    /// Clopper and Pearson's, from the binomial tails.
    Exact,
}

/// How many standard errors reach from the middle of a two-sided interval to its end.
pub fn normal_multiplier(level: f64) -> f64 {
    Distribution::STANDARD_NORMAL.quantile((1.0 - level) / 2.0, true)
}

impl ProportionInterval {
    /// Wald's interval is returned as it falls, even outside 0 to 1, since that is what there is to learn from it.
    pub fn of(self, successes: f64, trials: f64, level: f64) -> [f64; 2] {
        let (p, failures, z) = (successes / trials, trials - successes, normal_multiplier(level));
        let [lower, upper] = match self {
            Self::Wald => return [-z, z].map(|z| p + z * (p * (1.0 - p) / trials).sqrt()),
            Self::Wilson => [-z, z].map(|z| {
                (successes + z * z / 2.0 + z * (successes * failures / trials + z * z / 4.0).sqrt()) / (trials + z * z)
            }),
            Self::Exact => {
                [(successes, failures + 1.0, false), (successes + 1.0, failures, true)].map(|(a, b, upper)| {
                    if a.min(b) > 0.0 { Distribution::Beta { a, b }.quantile((1.0 - level) / 2.0, upper) } else { p }
                })
            }
        };
        [if successes == 0.0 { 0.0 } else { lower }, if failures == 0.0 { 1.0 } else { upper }]
    }
}
