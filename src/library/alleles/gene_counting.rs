//! Allele frequencies from phenotypes, by EM.

use super::{comparison_chart, counts};
use crate::base::{Error, Result};
use crate::data::number::brief;
use crate::data::{NA, Table, Vector};
use crate::display::Block;
use crate::genetics::alleles::gene_counting::{Class, GeneCounting};
use crate::library::iteration::{Stopping, Trace};
use crate::numeric::distributions::Distribution;
use crate::numeric::inference::{Fit, Method, Plan, Status};
use crate::script::{Argument, Counts, Map, Names, Numbers, Record, Value};

functions! {
    /// ABO allele frequencies by gene counting. `start` is "equal", "smart" (from the shares of O and AB), or
    /// frequencies for A, B and O. It stops once no frequency changes by `tol`. The result is that of `gene_counting`.
    /// > let abo = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }, #{ start: "smart", tol: 1e-6 });
    /// > [abo.estimate.A, abo.iterations]
    fn abo_em(phenotypes: Value; start: Value = "equal", stopping: Stopping) using runtime {
        let problem = GeneCounting::abo(&counts(runtime, &phenotypes, phenotype_names)?)?;
        let is_smart = matches!(&start, Value::Text(word) if word.eq_ignore_ascii_case("smart"));
        let start = if is_smart { problem.smart_abo_start() } else { starting_point(&problem, &start, &["equal", "smart"])? };
        estimate("ABO gene counting", problem, start, &stopping)?
    }

    /// Allele frequencies by EM, for any map from each phenotype to the genotypes that show it. `phenotypes` is a map
    /// of counts, or one phenotype for each person. With `males`, the locus is X-linked. Properties: `estimate`, `se`,
    /// `table`, `loglik` (without the multinomial constant), `expected`, `goodness_of_fit`, `converged`, `start`,
    /// `iterations`, `trace`, `model`.
    /// > gene_counting(#{ positive: 840, negative: 160 }, #{ positive: ["D/D", "D/d"], negative: ["d/d"] })
    fn gene_counting(phenotypes: Value, genotypes: Map; males: Option<Value>, start: Value = "equal", stopping: Stopping) using runtime {
        let listed = |(name, value): (&str, &Value)| Ok((name.to_owned(), Names::cast(value)?.0));
        let tally = |value: &Value| counts(runtime, value, phenotype_names);
        let (shown, males) = (genotypes.iter().map(listed).collect::<Result<Vec<_>>>()?, males.as_ref().map(tally));
        let problem = GeneCounting::new(&shown, &tally(&phenotypes)?, males.transpose()?.as_deref())?;
        let start = starting_point(&problem, &start, &["equal"])?;
        estimate("Gene counting", problem, start, &stopping)?
    }
}

fn phenotype_names(phenotypes: &Vector) -> Result<Vector> {
    match phenotypes {
        Vector::Numbers(codes) if codes.iter().any(|&code| code > 9.0) => {
            bail!("counts need their phenotypes' names"; "give a map, as in `#{{ A: 725, AB: 72, B: 258, O: 1073 }}`")
        }
        _ => Ok(phenotypes.clone()),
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
    let model = problem.model(&start)?;
    let fit = Fit::new(
        &model,
        &Plan { method: Method::Em { accelerate: stopping.accelerate }, starts: 1, settings: stopping.settings() },
    )?;
    let (names, run, end) = (problem.alleles.names(), fit.run.clone(), fit.run.last().clone());
    let ridge = || error!("these phenotypes cannot tell the frequencies apart, so there is no estimate"; "other values fit as well as `.trace` does");
    let doubt = fit.failure.clone().or_else(|| fit.status().contains(&Status::Flat).then(ridge));
    let se = fit.standard_errors(&fit.covariance());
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
        .field("converged", fit.failure.is_none())
        .field("model", model);
    let record = match doubt {
        Some(doubt) => record.show(Block::Note(doubt.to_string())),
        None => record.show(Block::Table(table)).show(Block::fields(fields)).notes(fit.notes),
    };
    let record = Trace { names, steps: run.steps }.attach(record)?;
    Ok(record.picture("counts", move |_| Ok(comparison_chart("Phenotype counts against the fit", &expected)?.into())))
}
