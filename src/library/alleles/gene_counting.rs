//! Allele frequencies from phenotypes, by EM.

use super::{comparison_chart, counts};
use crate::base::{Error, Result};
use crate::data::number::brief;
use crate::data::{NA, Table, Vector};
use crate::display::Block;
use crate::genetics::alleles::gene_counting::{Class, GeneCounting};
use crate::library::iteration::{Stopping, Trace, unconverged};
use crate::numeric::distributions::Distribution;
use crate::numeric::em;
use crate::script::{Argument, Counts, Map, Names, Numbers, Record, Value};

functions! {
    /// ABO allele frequencies by gene counting. `start` is "equal", "smart" (from the shares of O and AB), or
    /// frequencies for A, B and O. It stops once no frequency changes by `tol`. The result is that of `gene_counting`.
    /// > let abo = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }, #{ start: "smart", tol: 1e-6 });
    /// > [abo.estimate.A, abo.iterations]
    fn abo_em(phenotypes: Value; start: Value = "equal", stopping: Stopping) using runtime {
        let problem = GeneCounting::abo(&counts(runtime, &phenotypes, |names| Ok(names.clone()))?)?;
        let is_smart = matches!(&start, Value::Text(word) if word.eq_ignore_ascii_case("smart"));
        let start = if is_smart { problem.smart_abo_start() } else { starting_point(&problem, &start, &["equal", "smart"])? };
        estimate("ABO gene counting", problem, start, &stopping)?
    }

    /// Allele frequencies by EM, for any map from each phenotype to the genotypes that show it. `phenotypes` is a map
    /// of counts, or one phenotype for each person. With `males`, the locus is X-linked. Properties: `estimate`, `se`,
    /// `table`, `loglik` (without the multinomial constant), `expected`, `goodness_of_fit`, `converged`, `start`,
    /// `iterations`, `trace`.
    /// > gene_counting(#{ positive: 840, negative: 160 }, #{ positive: ["D/D", "D/d"], negative: ["d/d"] })
    fn gene_counting(phenotypes: Value, genotypes: Map; males: Option<Value>, start: Value = "equal", stopping: Stopping) using runtime {
        let listed = |(name, value): (&str, &Value)| Ok((name.to_owned(), Names::cast(value)?.0));
        let tally = |value: &Value| counts(runtime, value, |names| Ok(names.clone()));
        let (shown, males) = (genotypes.iter().map(listed).collect::<Result<Vec<_>>>()?, males.as_ref().map(tally));
        let problem = GeneCounting::new(&shown, &tally(&phenotypes)?, males.transpose()?.as_deref())?;
        let start = starting_point(&problem, &start, &["equal"])?;
        estimate("Gene counting", problem, start, &stopping)?
    }
}

fn starting_point(problem: &GeneCounting, start: &Value, words: &[&str]) -> Result<Vec<f64>> {
    let names = problem.alleles.names();
    let start = match start {
        Value::Text(word) if word.eq_ignore_ascii_case("equal") => return Ok(problem.equal_start()),
        Value::Text(word) => return Err(Error::unknown("start", word, words)),
        Value::Map(_) => {
            let mut frequencies = vec![NA; names.len()];
            for (name, frequency) in Counts::cast(start)?.0 {
                frequencies
                    [problem.alleles.position(&name).ok_or_else(|| Error::unknown("allele", &name, &names))?] =
                    frequency;
            }
            frequencies
        }
        _ => Numbers::cast(start)?.to_vec(),
    };
    let total: f64 = start.iter().sum();
    if start.len() != names.len() || !start.iter().all(|&p| p > 0.0) || (total - 1.0).abs() > 0.011 {
        bail!("`start` needs a positive frequency for each of {}, with a sum of 1", names.join(", "); "EM never moves a frequency away from 0");
    }
    Ok(start.iter().map(|p| p / total).collect())
}

fn estimate(title: &str, problem: GeneCounting, start: Vec<f64>, stopping: &Stopping) -> Result<Record> {
    let run = em::run(&problem, start, stopping.settings())?;
    let (names, end) = (problem.alleles.names(), run.last().clone());
    let errors = problem.standard_errors(&end.parameters);
    let doubt = unconverged(&run).or_else(|| {
        errors.is_none().then(|| {
            error!(
                "EM stopped at a point that is not a single peak of the likelihood, so there is no estimate";
                "try another `start`; if that gives other values with the same `loglik`, these phenotypes cannot tell the alleles apart"
            )
        })
    });
    let se = errors.unwrap_or_else(|| vec![NA; names.len()]);
    let table = Table::new([
        ("allele", Vector::texts(&names)),
        ("estimate", end.parameters.clone().into()),
        ("se", se.clone().into()),
    ])?;
    let label = |class: &Class| format!("{}{}", class.phenotype, if class.hemizygous { " (male)" } else { "" });
    let expected = Table::new([
        ("phenotype", Vector::texts(problem.classes.iter().map(label))),
        ("observed", problem.classes.iter().map(|class| class.count).collect()),
        ("expected", problem.classes.iter().map(|class| problem.expected(class, &end.parameters)).collect()),
    ])?;
    let (statistic, df) = problem.goodness_of_fit(&end.parameters);
    let p_value = if df > 0 { Distribution::chi_square(df as f64).tail(statistic, true) } else { NA };
    let mut fields = vec![("loglik", brief(end.ln_likelihood)), ("iterations", run.iterations().to_string())];
    fields.extend(
        (df > 0).then(|| ("goodness_of_fit", format!("{} on {df} df, p = {}", brief(statistic), brief(p_value)))),
    );
    let record = Record::new("gene count", title)
        .field_unless(doubt.as_ref(), "estimate", Map::zip(names.clone(), end.parameters))
        .field_unless(doubt.as_ref(), "se", Map::zip(names.clone(), se))
        .field_unless(doubt.as_ref(), "table", table.clone())
        .field_unless(doubt.as_ref(), "expected", expected.clone())
        .field_unless(
            doubt.as_ref(),
            "goodness_of_fit",
            Map::zip(["statistic", "df", "p_value"], [statistic, df as f64, p_value]),
        )
        .field("loglik", end.ln_likelihood)
        .field("converged", run.converged);
    let record = match doubt {
        Some(doubt) => record.show(Block::Note(doubt.to_string())),
        None => record.show(Block::Table(table)).show(Block::fields(fields)),
    };
    let record = Trace { names, steps: run.steps }.attach(record)?;
    Ok(record.picture("counts", move |_| Ok(comparison_chart("Phenotype counts against the fit", &expected)?.into())))
}
