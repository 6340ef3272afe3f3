//! Exact tests on counts, and adjustments for many tests.

use nalgebra::DMatrix;

use super::distributions::Distribution;
use super::scalar;
use super::special::ln_factorial;
use crate::base::{Result, limits};
use crate::data::{Vector, summary};

/// Outcomes whose probabilities differ by less than this share count as equally likely.
const TIE: f64 = 1e-7;
const MOST_TABLES: f64 = 2e9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alternative {
    TwoSided,
    Less,
    Greater,
}

impl Alternative {
    /// The areas that an interval of this level leaves out below and above.
    pub fn tails(self, level: f64) -> [f64; 2] {
        match self {
            Self::TwoSided => [(1.0 - level) / 2.0; 2],
            Self::Less => [0.0, 1.0 - level],
            Self::Greater => [1.0 - level, 0.0],
        }
    }
}

pub fn discrete_p_value(law: &Distribution, seen: f64, alternative: Alternative) -> f64 {
    ln_discrete_p_value(law, seen, alternative).exp()
}

/// For a count with one mode. The two-sided value sums the outcomes that are no more likely than the one seen.
pub fn ln_discrete_p_value(law: &Distribution, seen: f64, alternative: Alternative) -> f64 {
    let (low, high) = law.support();
    match alternative {
        Alternative::Less => return law.tails(seen).ln(false),
        Alternative::Greater => return law.tails(seen - 1.0).ln(true),
        Alternative::TwoSided => {}
    }
    // The first count from `from` to `to` at which `holds` is false, given that it is true up to there.
    let first_not = |mut from: f64, mut to: f64, holds: &dyn Fn(f64) -> bool| {
        while from <= to {
            let middle = ((from + to) / 2.0).floor();
            (from, to) = if holds(middle) { (middle + 1.0, to) } else { (from, middle - 1.0) };
        }
        from
    };
    let (mode, limit) =
        (first_not(low, high - 1.0, &|x| law.ln_density(x + 1.0) > law.ln_density(x)), law.ln_density(seen) + TIE);
    let [left, right] = [
        first_not(low, mode, &|x| law.ln_density(x) <= limit),
        first_not(mode + 1.0, high, &|x| law.ln_density(x) > limit),
    ];
    if left == right {
        0.0
    } else {
        summary::ln_sum_exp(&[law.tails(left - 1.0).ln(false), law.tails(right - 1.0).ln(true)]).min(0.0)
    }
}

/// The law of the top left cell, given the margins.
pub fn corner_law(table: &DMatrix<f64>) -> Distribution {
    Distribution::Hypergeometric {
        marked: table.column(0).sum(),
        unmarked: table.column(1).sum(),
        drawn: table.row(0).sum(),
    }
}

/// The conditional maximum-likelihood odds ratio of a 2 by 2 table, then its exact interval.
pub fn odds_ratio(table: &DMatrix<f64>, tails: [f64; 2]) -> Result<[f64; 3]> {
    let (law, seen) = (corner_law(table), table[(0, 0)]);
    // Tilting moves the law's bulk to the count seen, so only counts within many standard deviations of it matter.
    let (span, (low, high)) = (40.0 * (table.min() + 10.0).sqrt(), law.support());
    let counts: Vec<f64> =
        ((seen - span).max(low) as u64..=(seen + span).min(high) as u64).map(|count| count as f64).collect();
    let base: Vec<f64> = counts.iter().map(|&count| law.ln_density(count)).collect();
    let solve = |target: f64, of: &dyn Fn(f64) -> f64| {
        let mut excess = |ln_ratio: f64| {
            let tilted: Vec<f64> = counts.iter().zip(&base).map(|(count, ln)| ln + (count - seen) * ln_ratio).collect();
            let total = summary::ln_sum_exp(&tilted);
            Ok(counts.iter().zip(tilted).map(|(&count, ln)| of(count) * (ln - total).exp()).sum::<f64>() - target)
        };
        scalar::root(&mut excess, -100.0, 100.0, 1e-14).map(f64::exp)
    };
    let estimate = if low == high {
        f64::NAN
    } else if seen == low {
        0.0
    } else if seen == high {
        f64::INFINITY
    } else {
        solve(0.0, &|count| count - seen)?
    };
    let lower = if seen == low || tails[0] == 0.0 { 0.0 } else { solve(tails[0], &|count| f64::from(count >= seen))? };
    let upper = if seen == high || tails[1] == 0.0 {
        f64::INFINITY
    } else {
        solve(tails[1], &|count| f64::from(count <= seen))?
    };
    Ok([estimate, lower, upper])
}

/// Fisher's test of a table of any shape, by listing every table with its margins.
pub fn fisher_general(table: &DMatrix<f64>) -> Result<f64> {
    let sorted = |margins: Vec<f64>| {
        Vector::from(margins)
            .sorted(false)
            .numbers()
            .map(|margins| margins.iter().map(|&n| n as usize).filter(|&n| n > 0).collect::<Vec<_>>())
    };
    let (rows, columns) =
        (sorted(table.column_sum().as_slice().to_vec())?, sorted(table.row_sum().as_slice().to_vec())?);
    if rows.len().min(columns.len()) < 2 {
        return Ok(1.0);
    }
    let choices = |across: &[usize], down: &[usize]| -> f64 {
        let shares = |&total: &usize| {
            super::special::choose((total + down.len() - 1) as f64, (down.len() - 1) as f64)
                .min(down[..down.len() - 1].iter().map(|&n| n.min(total) as f64 + 1.0).product())
        };
        across[..across.len() - 1].iter().map(shares).product()
    };
    if choices(&rows, &columns).min(choices(&columns, &rows)) > MOST_TABLES || rows.len() * columns.len() > 1000 {
        bail!("there are too many tables with these margins to list"; "use `chisq_test`, which is accurate with large counts, or `permutation_test`");
    }
    limits::reserve::<f64>(table.sum() as usize)?;
    let factorials: Vec<f64> = (0..=table.sum() as usize).map(|n| ln_factorial(n as f64)).collect();
    let constant = rows.iter().chain(&columns).map(|&n| factorials[n]).sum::<f64>() - factorials[factorials.len() - 1];
    let limit = constant - table.iter().map(|&n| factorials[n as usize]).sum::<f64>() + TIE;
    let mut listing = Listing { factorials, rows, limit, total: 0.0 };
    listing.fill(&columns, 0, columns[0], constant)?;
    Ok((listing.total * limit.exp()).min(1.0))
}

struct Listing {
    factorials: Vec<f64>,
    /// What is left of each row's total.
    rows: Vec<usize>,
    limit: f64,
    /// The probability so far, over that at the limit.
    total: f64,
}

impl Listing {
    fn fill(&mut self, columns: &[usize], row: usize, left: usize, ln: f64) -> Result<()> {
        if columns.len() == 1 {
            let ln = ln - self.rows.iter().map(|&n| self.factorials[n]).sum::<f64>();
            self.total += if ln <= self.limit { (ln - self.limit).exp() } else { 0.0 };
            return limits::check();
        } else if row == self.rows.len() {
            return self.fill(&columns[1..], 0, columns[1], ln);
        }
        for count in left.saturating_sub(self.rows[row + 1..].iter().sum())..=left.min(self.rows[row]) {
            self.rows[row] -= count;
            self.fill(columns, row + 1, left - count, ln - self.factorials[count])?;
            self.rows[row] += count;
        }
        Ok(())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Adjustment {
    Bonferroni,
    Holm,
    BenjaminiHochberg,
}

impl Adjustment {
    /// Missing values stay missing, and do not count as tests.
    pub fn apply(self, p_values: &[f64]) -> Vec<f64> {
        let mut order = Vector::from(p_values.to_vec()).order(self == Self::BenjaminiHochberg);
        order.retain(|&i| !p_values[i].is_nan());
        let (tests, mut adjusted, mut last) = (order.len() as f64, p_values.to_vec(), f64::NAN);
        for (passed, i) in order.into_iter().enumerate() {
            last = match self {
                Self::Bonferroni => p_values[i] * tests,
                Self::Holm => last.max(p_values[i] * (tests - passed as f64)),
                Self::BenjaminiHochberg => last.min(p_values[i] * tests / (tests - passed as f64)),
            };
            adjusted[i] = last.min(1.0);
        }
        adjusted
    }
}
