//! The classical tests and intervals.

pub mod resampling;

use std::rc::Rc;

use nalgebra::DMatrix;

use super::iteration::span;
use super::summaries::check_paired;
use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Matrix, Vector, summary};
use crate::display::Block;
use crate::genetics::alleles::check_count;
use crate::numeric::classical::{self, Adjustment, Alternative};
use crate::numeric::distributions::Distribution;
use crate::numeric::intervals::ProportionInterval;
use crate::script::{Argument, Count, Level, Map, Numbers, Probability, Record, Value};

choices!(Alternative: "two_sided" => Alternative::TwoSided, "less" => Alternative::Less, "greater" => Alternative::Greater);
choices!(Adjustment: "bh" => Adjustment::BenjaminiHochberg, "fdr" => Adjustment::BenjaminiHochberg, "bonferroni" => Adjustment::Bonferroni, "holm" => Adjustment::Holm);

functions! {
    /// A matrix of how often each pair of values occurs. NA gets a row or column of its own.
    /// > cross_table(["case", "case", "control"], [1, 2, 1])
    fn cross_table(rows: Vector, columns: Vector) { cross_table(&rows, &columns)? }

    /// Pearson's test of independence in a matrix of counts, or of a vector of counts against `probabilities`, which are
    /// equal by default. `estimated` parameters each cost a degree of freedom. Unlike R, it makes Yates's correction only
    /// if asked. Properties: `statistic`, `df`, `p_value`, `expected`.
    /// > chisq_test([315, 108, 101, 32], #{ probabilities: [9, 3, 3, 1] / 16 })
    /// > chisq_test([[30, 70], [45, 55]])
    fn chisq_test(counts: Value; probabilities: Option<Numbers>, estimated: Count = 0, correct: bool = false) {
        chi_square(&counts, probabilities, estimated.0, correct)?
    }

    /// Fisher's exact test of a matrix of counts. For a 2 by 2 table it gives the conditional odds ratio too.
    /// Properties: `p_value`, `odds_ratio`, `interval`.
    /// > fisher_test([[3, 1], [1, 3]])
    fn fisher_test(counts: Rc<Matrix>; alternative: Alternative = "two_sided", level: Level = 0.95) {
        let counts = checked(&counts.values)?;
        if counts.shape() == (2, 2) {
            let [estimate, lower, upper] = classical::odds_ratio(counts, alternative.tails(level.0))?;
            let p_value = classical::discrete_p_value(&classical::corner_law(counts), counts[(0, 0)], alternative);
            test("Fisher's exact test", &[("odds_ratio", estimate), ("p_value", p_value)], Some([lower, upper]))
        } else if alternative == Alternative::TwoSided {
            test("Fisher's exact test", &[("p_value", classical::fisher_general(counts)?)], None)
        } else {
            bail!("only a 2 by 2 table has sides");
        }
    }

    /// The exact test that the chance of success is `p`, with Clopper and Pearson's interval. Properties: `estimate`,
    /// `p_value`, `interval`.
    /// > binom_test(78, 124)
    fn binom_test(successes: Count, trials: Count, p: Probability = 0.5; alternative: Alternative = "two_sided", level: Level = 0.95) {
        let [x, n] = proportion(successes, trials)?;
        let p_value = classical::discrete_p_value(&Distribution::Binomial { size: n, p: p.0 }, x, alternative);
        let tails = alternative.tails(level.0);
        let end = |side: usize| if tails[side] == 0.0 { side as f64 } else { ProportionInterval::Exact.of(x, n, 1.0 - 2.0 * tails[side])[side] };
        test("Exact binomial test", &[("estimate", x / n), ("p_value", p_value)], Some([end(0), end(1)]))
    }

    /// An interval for a proportion. Wald's is given as it falls, even outside 0 to 1.
    /// > proportion_interval(1, 8)
    fn proportion_interval(successes: Count, trials: Count; method: ProportionInterval = "wilson", level: Level = 0.95) {
        let [x, n] = proportion(successes, trials)?;
        method.of(x, n, level.0)
    }

    /// Student's test of one mean, or Welch's of the difference between two. Properties: `estimate`, `se`, `statistic`,
    /// `df`, `p_value`, `interval`.
    /// > t_test([5.1, 4.9, 5.6, 5.8], [4.2, 4.8, 4.4])
    fn t_test(x: Numbers, y: Option<Numbers>; null: f64 = 0, alternative: Alternative = "two_sided", level: Level = 0.95) {
        t_test(&x, y.as_deref().map(Vec::as_slice), null, alternative, level.0)?
    }

    /// P-values adjusted for their number. "bh", or "fdr", is Benjamini and Hochberg's.
    /// > p_adjust([0.001, 0.02, 0.04, 0.5], "bh")
    fn p_adjust(p_values: Numbers, method: Option<Adjustment>) {
        if let Some(&bad) = p_values.iter().find(|p| !p.is_nan() && !(0.0..=1.0).contains(*p)) {
            bail!("{} is not a p-value", brief(bad));
        }
        method.ok_or_else(|| error!("say which `method`"; "it is {}", Adjustment::describe()))?.apply(&p_values)
    }
}

pub fn test(title: &str, numbers: &[(&'static str, f64)], interval: Option<[f64; 2]>) -> Record {
    let shown =
        numbers.iter().map(|&(name, value)| (name, brief(value))).chain(interval.map(|ends| ("interval", span(ends))));
    let record =
        numbers.iter().fold(Record::new("test", title).show(Block::fields(shown)), |record, &(name, value)| {
            record.field(name, value)
        });
    interval.into_iter().fold(record, |record, ends| record.field("interval", ends))
}

fn proportion(Count(successes): Count, Count(trials): Count) -> Result<[f64; 2]> {
    if successes > trials || trials == 0 {
        bail!("there cannot be {successes} successes in {trials} trials");
    }
    Ok([successes as f64, check_count("trials", trials as f64)?])
}

fn checked(counts: &DMatrix<f64>) -> Result<&DMatrix<f64>> {
    counts.iter().try_for_each(|&count| check_count("a cell", count).map(drop))?;
    if counts.len() < 2 || counts.sum() == 0.0 {
        bail!("there must be two cells or more, not all empty");
    }
    Ok(counts)
}

fn cross_table(rows: &Vector, columns: &Vector) -> Result<Matrix> {
    check_paired(rows.len(), columns.len())?;
    let [(row_names, down), (column_names, across)] = [rows, columns].map(|values| {
        let (mut groups, mut codes) = (values.groups(), vec![0; values.len()]);
        groups.sort_by(|a, b| values.compare(a[0], b[0], false));
        groups.iter().enumerate().for_each(|(code, members)| members.iter().for_each(|&i| codes[i] = code));
        (groups.iter().map(|members| values.get(members[0]).to_string()).collect::<Vec<_>>(), codes)
    });
    let mut counts = Matrix::from_fn(row_names.len(), column_names.len(), |_, _| 0.0)?;
    down.into_iter().zip(across).for_each(|cell| counts.values[cell] += 1.0);
    Ok(Matrix { row_names: Some(row_names), column_names: Some(column_names), ..counts })
}

fn chi_square(counts: &Value, probabilities: Option<Numbers>, estimated: usize, correct: bool) -> Result<Record> {
    let counts =
        Map::cast(counts).map_or_else(|_| counts.clone(), |map| map.values().cloned().collect::<Vec<_>>().into());
    let table = Rc::<Matrix>::cast(&counts).ok().filter(|table| table.shape().0.min(table.shape().1) > 1);
    let observed = table.as_ref().map_or_else(
        || Numbers::cast(&counts).map(|counts| DMatrix::from_column_slice(counts.len(), 1, &counts)),
        |table| Ok(table.values.clone()),
    )?;
    let (total, cells) = (checked(&observed)?.sum(), observed.len());
    let (expected, df) = match (&table, probabilities) {
        (Some(_), Some(_)) => bail!("`probabilities` are for a vector of counts"),
        (Some(_), None) => {
            (observed.column_sum() * observed.row_sum() / total, (observed.nrows() - 1) * (observed.ncols() - 1))
        }
        (None, shares) => {
            let shares = shares.unwrap_or_else(|| vec![1.0 / cells as f64; cells].into());
            if shares.len() != cells || (summary::sum(&shares) - 1.0).abs() > 1e-8 {
                bail!("`probabilities` needs one value for each count, with a sum of 1");
            }
            (DMatrix::from_column_slice(cells, 1, &shares) * total, cells - 1)
        }
    };
    if !expected.iter().all(|&count| count > 0.0) || estimated >= df || (correct && observed.shape() != (2, 2)) {
        bail!("every expected count must be positive, a degree of freedom must be left, and only a 2 by 2 table takes `correct`"; "drop any empty row or column");
    }
    let statistic = observed
        .zip_map(&expected, |seen, due| ((seen - due).abs() - 0.5 * f64::from(correct)).max(0.0).powi(2) / due)
        .sum();
    let df = (df - estimated) as f64;
    let title = if correct { "Chi-square test, with Yates's correction" } else { "Chi-square test" };
    let sparse = (expected.min() < 5.0)
        .then(|| "an expected count is below 5, so this p-value is unreliable; use an exact test".to_owned());
    let expected = table.map_or_else(
        || Value::from(expected.as_slice().to_vec()),
        |table| table.with_values(expected.as_slice().to_vec()).into(),
    );
    Ok(test(
        title,
        &[("statistic", statistic), ("df", df), ("p_value", Distribution::chi_square(df).tail(statistic, true))],
        None,
    )
    .field("expected", expected)
    .notes(sparse))
}

fn t_test(x: &[f64], y: Option<&[f64]>, null: f64, alternative: Alternative, level: f64) -> Result<Record> {
    let samples = || [x].into_iter().chain(y);
    let spread = |sample: &[f64]| summary::variance(sample) / sample.len() as f64;
    let (estimate, variance) = (summary::mean(x) - y.map_or(0.0, summary::mean), samples().map(spread).sum::<f64>());
    if !variance.is_normal() {
        bail!("each sample needs two values or more, none missing, and they cannot all be equal"; "remove missing values with `drop_missing`");
    }
    let df = 1.0 / samples().map(|sample| (spread(sample) / variance).powi(2) / (sample.len() - 1) as f64).sum::<f64>();
    let (law, se) = (Distribution::StudentT { df }, variance.sqrt());
    let (statistic, tails) = ((estimate - null) / se, alternative.tails(level));
    let p_value = if alternative == Alternative::TwoSided {
        2.0 * law.tail(statistic.abs(), true)
    } else {
        law.tail(statistic, alternative == Alternative::Greater)
    };
    let interval = [0, 1].map(|side| estimate + se * law.quantile(tails[side], side == 1));
    Ok(test(
        "t test",
        &[("estimate", estimate), ("se", se), ("statistic", statistic), ("df", df), ("p_value", p_value)],
        Some(interval),
    ))
}
