//! Tests of one model against another, and information criteria.

use std::rc::Rc;

use super::declare::released;
use super::{Fitted, assignments};
use crate::base::Result;
use crate::data::number::brief;
use crate::data::{NA, Table, Vector};
use crate::display::Block;
use crate::numeric::inference::Fit;
use crate::numeric::inference::hypotheses::{self, Test};
use crate::numeric::likelihood::Model;
use crate::script::{Argument, Map, Record, Runtime, Value};

functions! {
    /// The likelihood-ratio test of a restricted fit against a wider one. If the null fixes one parameter on the edge of
    /// its range, the reference is an even mixture of two chi-squares; `boundary` says so, or denies it, for other
    /// nested models. Properties: `statistic`, `df`, `p_value`, `boundary`, `notes`.
    /// > let model = lod_counts(12, 28).model;
    /// > lrt(fit(model, #{ fixed: #{ theta: 0.5 } }), fit(model))
    fn lrt(null: Rc<Fitted>, alternative: Rc<Fitted>; boundary: Option<bool>) using runtime {
        record(runtime, "Likelihood-ratio test", hypotheses::likelihood_ratio(&null.fit, &alternative.fit, boundary)?)
    }

    /// The score test of the values that a fit holds fixed, which needs no wider fit. `model` is the alternative, if that
    /// keeps some of them fixed. Properties: `statistic`, `df`, `p_value`.
    /// > score_test(fit(lod_counts(12, 28), #{ fixed: #{ theta: 0.2 } }))
    fn score_test(null: Rc<Fitted>, model: Option<Rc<Model>>) using runtime {
        let wider = model.map_or_else(|| released(&null.fit.model.space), |model| model.space.clone());
        if wider.names != null.fit.model.space.names {
            bail!("the model and the fit have different parameters");
        }
        record(runtime, "Score test", hypotheses::score(&null.fit, &wider)?)
    }

    /// The Wald test that parameters have these values. Properties: `statistic`, `df`, `p_value`.
    /// > wald_test(fit(lod_counts(12, 28)), #{ theta: 0.2 })
    fn wald_test(fit: Rc<Fitted>, values: Map) using runtime {
        let values = assignments(&fit.fit.model.space, &values)?;
        if values.is_empty() {
            bail!("there is nothing to test"; "give the null values, as in `#{{ beta: 0 }}`");
        }
        record(runtime, "Wald test", hypotheses::wald(&fit.fit, &fit.covariance, &values)?)
    }

    /// Akaike's criterion: twice the number of free parameters, less twice the log-likelihood. Lower is better.
    /// > aic(fit(lod_counts(12, 28)))
    fn aic(fit: Rc<Fitted>) { aic(&fit.fit)? }

    /// A table of fits to the same data, given as a map: `df`, `loglik`, `aic`, and the likelihood-ratio test of each
    /// against the widest, which holds only if it is nested in that one.
    /// > let model = lod_counts(12, 28).model;
    /// > compare(#{ unlinked: fit(model, #{ fixed: #{ theta: 0.5 } }), linked: fit(model) })
    fn compare(fits: Map) {
        let fitted = fits.values().map(Rc::<Fitted>::cast).collect::<Result<Vec<_>>>()?;
        compare(&fits.keys().zip(&fitted).map(|(name, fitted)| (name, &fitted.fit)).collect::<Vec<_>>())?
    }
}

fn aic(fit: &Fit) -> Result<f64> {
    fit.failure.clone().map_or(Ok(2.0 * (fit.model.space.dimension() as f64 - fit.ln_likelihood())), Err)
}

fn record(runtime: &Runtime, title: &str, test: Test) -> Record {
    let reference = if test.is_mixture {
        format!("{} and {}, mixed evenly: the null is on a boundary", test.df - 1, test.df)
    } else {
        test.df.to_string()
    };
    test.caveats.iter().for_each(|caveat| runtime.note(caveat));
    Record::new("test", title)
        .field("statistic", test.statistic)
        .field("df", test.df)
        .field("p_value", test.p_value())
        .field("boundary", test.is_mixture)
        .field("notes", test.caveats.clone())
        .show(Block::fields([
            ("statistic", brief(test.statistic)),
            ("df", reference),
            ("p_value", brief(test.p_value())),
        ]))
        .notes(test.caveats)
}

fn compare(fits: &[(&str, &Fit)]) -> Result<Table> {
    let dimension = |fit: &Fit| fit.model.space.dimension();
    let widest =
        fits.iter().map(|entry| entry.1).max_by_key(|fit| dimension(fit)).ok_or_else(|| error!("there are no fits"))?;
    if fits.iter().any(|entry| entry.1.observations.zip(widest.observations).is_some_and(|(a, b)| a != b)) {
        bail!("the fits are of different numbers of observations"; "drop the incomplete rows first, with `drop_missing`");
    }
    let test =
        |fit: &Fit| (dimension(fit) < dimension(widest)).then(|| hypotheses::likelihood_ratio(fit, widest, None));
    comparison_table(fits, fits.iter().map(|entry| test(entry.1)).collect())
}

/// `tests` has each fit's test against a wider one, if it has any. A p-value that is in doubt has a remark beside it.
pub fn comparison_table(fits: &[(&str, &Fit)], tests: Vec<Option<Result<Test>>>) -> Result<Table> {
    let criteria =
        fits.iter().map(|(name, fit)| aic(fit).map_err(|error| error.within(name))).collect::<Result<Vec<_>>>()?;
    let lowest = criteria.iter().copied().fold(f64::INFINITY, f64::min);
    let column =
        |f: fn(&Test) -> f64| tests.iter().map(|test| if let Some(Ok(test)) = test { f(test) } else { NA }).collect();
    let remark = |test: &Option<Result<Test>>| match test {
        Some(Ok(test)) if test.is_mixture && test.caveats.is_empty() => "boundary mixture".to_owned(),
        Some(Ok(test)) => test.caveats.join("; "),
        Some(Err(error)) => error.message().to_owned(),
        None => String::new(),
    };
    Table::new([
        ("model", Vector::texts(fits.iter().map(|entry| entry.0))),
        ("df", Vector::counts(fits.iter().map(|entry| entry.1.model.space.dimension()))),
        ("loglik", fits.iter().map(|entry| entry.1.ln_likelihood()).collect()),
        ("aic", criteria.clone().into()),
        ("delta_aic", criteria.iter().map(|aic| aic - lowest).collect()),
        ("statistic", column(|test| test.statistic)),
        ("p_value", column(Test::p_value)),
        ("remark", Vector::texts(tests.iter().map(remark))),
    ])
}

/// Fits by name: a map, an array, or one fit.
pub fn named_fits(fits: &Value) -> Result<Vec<(Option<String>, Rc<Fitted>)>> {
    let fits: Vec<(Option<String>, Value)> = match fits {
        Value::Map(map) => map.iter().map(|(name, fit)| (Some(name.to_owned()), fit.clone())).collect(),
        Value::Array(fits) => fits.iter().map(|fit| (None, fit.clone())).collect(),
        one => vec![(None, one.clone())],
    };
    let held = |(name, value): (Option<String>, Value)| {
        Ok((
            name,
            Record::held_by(&value)
                .ok_or_else(|| error!("expected a fit, found {}", value.describe(); "make each with `fit`"))?,
        ))
    };
    if fits.is_empty() { Err(error!("there are no fits")) } else { fits.into_iter().map(held).collect() }
}
