//! Genotype counts, allele frequencies and Hardy-Weinberg tests.

pub mod gene_counting;

use std::rc::Rc;

use crate::base::{Result, words};
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::Block;
use crate::display::chart::{Axis, Chart, Mark};
use crate::genetics::alleles::gene_counting::GeneCounting;
use crate::genetics::alleles::hardy_weinberg::{self, Asymptotic, Class};
use crate::genetics::alleles::{AlleleTable, Genotype, is_untyped, split_genotype};
use crate::numeric::intervals::ProportionInterval;
use crate::script::{Argument, Counts, Level, Map, Record, Runtime, Value};

#[derive(Clone, Copy, PartialEq)]
enum Method {
    ChiSquare,
    LikelihoodRatio,
    Exact,
}

choices!(Method: "exact" => Method::Exact, "chisq" => Method::ChiSquare, "lrt" => Method::LikelihoodRatio);
choices!(ProportionInterval: "wilson" => ProportionInterval::Wilson, "wald" => ProportionInterval::Wald, "exact" => ProportionInterval::Exact);

functions! {
    /// Allele frequencies from codominant genotypes, with standard errors and intervals. `genotypes` is a map of
    /// counts, or one genotype for each person, as "A/B" or as 0, 1 or 2 copies of an allele "1". At an X-linked locus
    /// it holds the women, and `males` the men. Properties: `frequency`, `se`, `table`, `genotypes`, `alleles`, `n`,
    /// `heterozygosity`, `expected_heterozygosity`, `model`.
    /// > let mn = allele_table(#{ "M/M": 298, "M/N": 489, "N/N": 213 });
    /// > mn.frequency.M
    fn allele_table(genotypes: Value; males: Option<Value>, level: Level = 0.95, interval: ProportionInterval = "wilson") using runtime {
        frequencies(counted(runtime, &genotypes, males)?, level.0, interval)?
    }

    /// Tests Hardy-Weinberg proportions in an allele table, or in anything that `allele_table` takes. On the X it also
    /// tests that the sexes have the same frequencies. The chi-square has no continuity correction. An exact test with
    /// too many tables to list samples them, from a fixed seed, and gives `sampling_error`. Properties: `p_value`,
    /// `statistic`, `df`, `mid_p`, `inbreeding`, `table`.
    /// > hwe_test(#{ "M/M": 298, "M/N": 489, "N/N": 213 }, #{ method: "chisq" }).p_value
    /// > hwe_test(#{ "A/A": 230, "A/B": 314, "B/B": 107 }, #{ males: #{ A: 399, B: 205 } })
    fn hwe_test(genotypes: Value; method: Method = "exact", mid_p: bool = false, males: Option<Value>) using runtime {
        hwe_test(&*counted(runtime, &genotypes, males)?, method, mid_p)?
    }
}

/// A map of counts as it is, or a vector of observations counted.
pub fn counts(runtime: &Runtime, value: &Value, label: fn(&Vector) -> Result<Vector>) -> Result<Vec<(String, f64)>> {
    if !value.is_sequence() {
        return Ok(Counts::cast(value)?.0);
    }
    let all = value.to_vector()?;
    let known = label(&all.without_missing())?;
    if known.len() < all.len() {
        runtime.note(format!(
            "{} with a missing value could not be counted",
            words::count(all.len() - known.len(), "person")
        ));
    }
    let sorted = known.sorted(false);
    Ok(sorted.groups().iter().map(|rows| (sorted.get(rows[0]).to_string(), rows.len() as f64)).collect())
}

fn genotype_names(genotypes: &Vector) -> Result<Vector> {
    let Vector::Numbers(copies) = genotypes else { return Ok(genotypes.clone()) };
    let name = |copies: &f64| match copies {
        0.0 => Ok("0/0"),
        1.0 => Ok("0/1"),
        2.0 => Ok("1/1"),
        _ => Err(
            error!("a person cannot have {copies} copies of an allele"; "give counts in a map, as in `#{{ \"A/A\": 298, \"A/a\": 489, \"a/a\": 213 }}`"),
        ),
    };
    Ok(Vector::texts(copies.iter().map(name).collect::<Result<Vec<_>>>()?))
}

/// Without the genotypes that have a code for an untyped allele.
fn typed(runtime: &Runtime, counts: Vec<(String, f64)>) -> Result<Vec<(String, f64)>> {
    let is_blank =
        |name: &str| matches!(name, "00" | "--" | "??" | "NN" | "NA") && !counts.iter().any(|other| other.0 == "MN");
    let pairs = counts
        .iter()
        .map(|(name, _)| if is_blank(name) { Ok(("?", None)) } else { split_genotype(name) })
        .collect::<Result<Vec<_>>>()?;
    let mut alleles: Vec<&str> = pairs.iter().flat_map(|&(a, b)| [a].into_iter().chain(b)).collect();
    alleles.sort_unstable();
    alleles.dedup();
    // In LINKAGE coding 0 is only ever paired with itself, and real alleles start at 1.
    let zero_is_apart = pairs.iter().any(|&(a, b)| b.is_some_and(|b| a != b))
        && !pairs.iter().any(|&(a, b)| b.is_some_and(|b| (a == "0") != (b == "0")));
    let is_lost = |allele: &str| is_untyped(allele, &alleles) || (allele == "0" && zero_is_apart);
    let (lost, kept): (Vec<_>, Vec<_>) =
        counts.iter().zip(&pairs).partition(|(_, (a, b))| is_lost(a) || b.is_some_and(is_lost));
    if !lost.is_empty() {
        let (people, codes) =
            (lost.iter().map(|entry| entry.0.1).sum::<f64>(), lost.iter().map(|entry| &entry.0.0).collect::<Vec<_>>());
        runtime.note(format!(
            "{} with {} could not be counted, being untyped",
            words::count(people as usize, "person"),
            words::quoted_list(&codes)
        ));
    }
    Ok(kept.into_iter().map(|entry| entry.0.clone()).collect())
}

fn counted(runtime: &Runtime, genotypes: &Value, males: Option<Value>) -> Result<Rc<AlleleTable>> {
    match Record::held_by(genotypes) {
        Some(_) if males.is_some() => bail!("give `males` to `allele_table`"),
        Some(table) => Ok(table),
        None => {
            // Men are coded 0 and 1, or 0 and 2.
            let males = males.map(|males| {
                counts(runtime, &males, |men| match men {
                    Vector::Numbers(copies) if copies.iter().all(|&n| n == 0.0 || n == 1.0) => Ok(men.clone()),
                    _ => genotype_names(men),
                })
            });
            let males = males.transpose()?.map(|males| typed(runtime, males)).transpose()?;
            AlleleTable::new(&typed(runtime, counts(runtime, genotypes, genotype_names)?)?, males.as_deref())
                .map(Rc::new)
        }
    }
}

fn class_table(table: &AlleleTable, classes: &[Class]) -> Result<Table> {
    let label = |class: &Class| match class.genotype {
        Genotype::Single(_) => format!("{} (male)", table.alleles.label(class.genotype)),
        pair => table.alleles.label(pair),
    };
    Table::new([
        ("genotype", Vector::texts(classes.iter().map(label))),
        ("observed", classes.iter().map(|class| class.observed).collect()),
        ("expected", classes.iter().map(|class| class.expected).collect()),
    ])
}

/// Observed beside expected, from a table whose first column names the classes.
pub fn comparison_chart(title: &str, classes: &Table) -> Result<Chart> {
    let (name, labels) = classes.columns().next().ok_or_else(|| error!("there is nothing to draw"))?;
    let mut chart = Chart::new(title, name, "people");
    chart.x.categories = Some(labels.labels());
    for (column, left) in [("observed", -0.38), ("expected", 0.0)] {
        let bar = |(i, &height): (usize, &f64)| [i as f64 + left, i as f64 + left + 0.38, height];
        chart = chart.with(
            Mark::Bars(classes.column(column)?.numbers()?.iter().enumerate().map(bar).collect()).labelled(column),
        );
    }
    Ok(chart)
}

fn frequencies(counts: Rc<AlleleTable>, level: f64, interval: ProportionInterval) -> Result<Record> {
    let (names, copies, frequency, se) =
        (counts.alleles.names(), counts.allele_counts(), counts.frequencies(), counts.standard_errors());
    let (lower, upper): (Vec<f64>, Vec<f64>) =
        copies.iter().map(|&count| <(f64, f64)>::from(interval.of(count, counts.gene_copies(), level))).unzip();
    let table = Table::new([
        ("allele", Vector::texts(&names)),
        ("count", copies.into()),
        ("frequency", frequency.clone().into()),
        ("se", se.clone().into()),
        ("lower", lower.clone().into()),
        ("upper", upper.clone().into()),
    ])?;
    let x = (0..names.len()).map(|i| i as f64).collect::<Vec<_>>().into();
    let mut chart =
        Chart::new(format!("Allele frequencies, with {}% intervals", brief(100.0 * level)), "", "frequency")
            .with(Mark::ErrorBars { x, y: frequency.clone().into(), lower: lower.into(), upper: upper.into() });
    chart.x = Axis { categories: Some(names.clone()), ..Axis::named("allele") };
    let locus = if counts.males.is_some() { " at an X-linked locus" } else { "" };
    Ok(Record::new(
        "allele table",
        format!("Allele frequencies in {}{locus}", words::count(counts.people() as usize, "person")),
    )
    .field("frequency", Map::zip(names.clone(), frequency))
    .field("se", Map::zip(names.clone(), se))
    .field("table", table.clone())
    .field("genotypes", class_table(&counts, &hardy_weinberg::classes(&counts))?)
    .field("alleles", names)
    .field("n", counts.people())
    .field("model", GeneCounting::codominant(&counts).model(&counts.frequencies())?)
    .field("heterozygosity", counts.observed_heterozygosity())
    .field("expected_heterozygosity", counts.expected_heterozygosity())
    .show(Block::Table(table))
    .picture("frequencies", move |_| Ok(chart.clone().into()))
    .holding(counts))
}

fn hwe_test(counts: &AlleleTable, method: Method, use_mid_p: bool) -> Result<Record> {
    let classes = hardy_weinberg::classes(counts);
    let table = class_table(counts, &classes)?;
    let asymptotic = |title: &str, Asymptotic { statistic, df, p_value }| {
        if use_mid_p {
            bail!("`mid_p` belongs to the exact test");
        }
        let sparse = classes.iter().any(|class| class.expected > 0.0 && class.expected < 5.0);
        Ok(Record::new("test", format!("Hardy-Weinberg {title} test"))
            .field("p_value", p_value)
            .field("statistic", statistic)
            .field("df", df)
            .show(Block::fields([("statistic", brief(statistic)), ("df", df.to_string()), ("p_value", brief(p_value))]))
            .notes(
                sparse.then(|| {
                    "an expected count is below 5, so this p-value is unreliable; use the exact test".to_owned()
                }),
            ))
    };
    let record = match method {
        Method::ChiSquare => asymptotic("chi-square", hardy_weinberg::chi_square_test(counts))?,
        Method::LikelihoodRatio => asymptotic("likelihood-ratio", hardy_weinberg::likelihood_ratio_test(counts))?,
        Method::Exact => {
            let exact = hardy_weinberg::exact_test(counts)?;
            let p_value = if use_mid_p { exact.mid_p } else { exact.p_value };
            Record::new(
                "test",
                if use_mid_p { "Hardy-Weinberg exact test (mid-p)" } else { "Hardy-Weinberg exact test" },
            )
            .field("p_value", p_value)
            .field("mid_p", exact.mid_p)
            .field("sampling_error", exact.sampling_error.unwrap_or(0.0))
            .show(Block::fields([("p_value", brief(p_value)), ("mid_p", brief(exact.mid_p))]))
            .notes(
                exact
                    .sampling_error
                    .map(|se| format!("the tables were sampled; the p-value's standard error is {se:.1e}")),
            )
        }
    };
    Ok(record
        .field("inbreeding", 1.0 - counts.observed_heterozygosity() / counts.expected_heterozygosity())
        .field("table", table.clone())
        .show(Block::Table(table.clone()))
        .picture("counts", move |_| Ok(comparison_chart("Genotype counts against Hardy-Weinberg", &table)?.into())))
}
