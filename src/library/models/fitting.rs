//! `fit`, and how a fit shows itself.

use std::rc::Rc;

use nalgebra::DMatrix;
use rand::Rng;

use super::{Fitted, assignments, pictures, point_in, point_value};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::data::{Matrix, NA, Table, Vector};
use crate::display::Block;
use crate::library::iteration::Trace;
use crate::numeric::inference::{Fit, Method, Plan, Status};
use crate::numeric::likelihood::{Model, Space};
use crate::numeric::optimize::{Curvature, Settings, StepRule};
use crate::script::{Argument, Count, Map, Numbers, Positive, Record, Runtime, Value};

const MOST_STARTS: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Name {
    Safe,
    Ascent(Curvature),
    TrustRegion,
    Sgd,
    NelderMead,
    Grid,
    Brent,
    Em,
}

choices!(Name:
    "safe" => Name::Safe, "newton" => Name::Ascent(Curvature::Observed), "scoring" => Name::Ascent(Curvature::Expected),
    "bfgs" => Name::Ascent(Curvature::Secant), "gradient" => Name::Ascent(Curvature::Unit), "sgd" => Name::Sgd,
    "trust_region" => Name::TrustRegion, "nelder_mead" => Name::NelderMead, "grid" => Name::Grid, "brent" => Name::Brent, "em" => Name::Em,
);

type Rule = fn(f64) -> StepRule;
choices!(Rule: "backtracking" => StepRule::Backtracking, "fixed" => StepRule::Fixed, "decaying" => StepRule::Decaying);

options! {
    pub struct Search {
        method: Name = "safe",
        start: Option<Map>,
        fixed: Option<Map>,
        starts: Option<Count>,
        tol: Option<Positive>,
        max_iterations: Option<Count>,
        step: Option<Rule>,
        rate: Option<Positive>,
        batch: Option<Count>,
        grid: Option<Map>,
        accelerate: Option<bool>,
    }
}

functions! {
    /// Maximises a model. The default runs Newton's method from 8 starts, checks that the best end is a maximum, and
    /// says what is doubtful. Any other `method` runs from one start. `step` and `rate` set the steps of the methods
    /// that use a gradient, `batch` is for SGD, `grid` has values for each parameter, and `accelerate` is for EM.
    /// `robust` gives sandwich standard errors. Properties: `estimate`, `se`, `loglik`, `table`, `covariance`,
    /// `correlation`, `information`, `aic`, `df`, `converged`, `boundary`, `unidentified`, `notes`, `starts`, `start`,
    /// `last`, `iterations`, `trace`, `exact`, `model`. If it has not converged, reading `estimate` is an error. Its
    /// plots are "convergence", "gap", "trace" and "path".
    /// > let model = log_likelihood(#{ f: probability(0.5), c: probability(0.2) }, |p| {
    /// >     6 * log(p.f) + 2 * log(1 - p.f) + log(p.c) + 9 * log(1 - p.c)
    /// > });
    /// > fit(model)
    /// > plot(fit(model, #{ method: "gradient" }), #{ kind: "path" })
    fn fit(model: Rc<Model>; search: Search, robust: bool = false) using runtime {
        let fit = search.run(runtime, &model)?;
        let covariance = if robust && fit.failure.is_none() { fit.robust_covariance()? } else { fit.covariance() };
        record(runtime, Fitted { covariance, ..fit.into() })?
    }
}

impl Search {
    pub fn run(&self, runtime: &Runtime, model: &Model) -> Result<Fit> {
        let mut space = model.space.fixing(&assignments(&model.space, &self.fixed.clone().unwrap_or_default())?)?;
        if let Some(start) = &self.start {
            let free = assignments(&space, start)?.into_iter().filter(|&(i, _)| !space.fixed[i]);
            let values: Vec<(usize, f64)> = free.collect();
            // Shares that do not quite sum to what is left are scaled, as they are when declared.
            let is_whole =
                |set: &Vec<usize>| set.iter().all(|i| space.fixed[*i] || values.iter().any(|pair| pair.0 == *i));
            space.start = if space.simplexes.iter().any(is_whole) {
                let mut point = space.start.clone();
                values.iter().try_for_each(|&(i, value)| space.check(i, value).map(|()| point[i] = value))?;
                space.feasible(&point).unwrap_or(point)
            } else {
                point_in(
                    &space,
                    &values.iter().map(|&(i, value)| (space.names[i].as_str(), value)).collect(),
                    Some(&space.start),
                )?
            };
        }
        let method = self.method(runtime, &space)?;
        let usual = method.settings();
        let settings = Settings {
            tolerance: self.tol.map_or(usual.tolerance, |tol| tol.0),
            max_iterations: self.max_iterations.map_or(usual.max_iterations, |most| most.0),
        };
        let starts = self.starts.map_or(if method == Method::Safe { Plan::STARTS } else { 1 }, |starts| starts.0);
        if !(1..=MOST_STARTS).contains(&starts) {
            bail!("`starts` must be from 1 to {MOST_STARTS}");
        }
        Fit::new(&Model { space, ..model.clone() }, &Plan { method, starts, settings })
    }

    fn method(&self, runtime: &Runtime, space: &Space) -> Result<Method> {
        let steps = matches!(self.method, Name::Ascent(_) | Name::Sgd);
        let uses = [
            ("step", self.step.is_some(), steps),
            ("rate", self.rate.is_some(), steps),
            ("batch", self.batch.is_some(), self.method == Name::Sgd),
            ("grid", self.grid.is_some(), self.method == Name::Grid),
            ("accelerate", self.accelerate.is_some(), self.method == Name::Em),
        ];
        if let Some((option, ..)) = uses.iter().find(|(_, is_given, is_used)| *is_given && !is_used) {
            bail!("this method has no use for `{option}`"; "choose the `method` that it is meant for");
        }
        let rule = |usual: Rule, rate: f64| self.step.unwrap_or(usual)(self.rate.map_or(rate, |rate| rate.0));
        Ok(match self.method {
            Name::Safe => Method::Safe,
            Name::Ascent(Curvature::Unit)
                if self.rate.is_none() && rule(StepRule::Backtracking, 1.0) != StepRule::Backtracking(1.0) =>
            {
                bail!("this kind of step needs a `rate`"; "about 1 over the number of observations is a start")
            }
            Name::Ascent(curvature) => Method::Ascent(curvature, rule(StepRule::Backtracking, 1.0)),
            Name::Sgd => Method::Sgd {
                batch: self.batch.map_or(32, |batch| batch.0),
                rule: rule(StepRule::Decaying, 0.1),
                seed: runtime.stream().next_u64(),
            },
            Name::TrustRegion => Method::TrustRegion,
            Name::NelderMead => Method::NelderMead,
            Name::Grid => {
                let axis =
                    |(name, values): (&str, &Value)| Ok((space.position(name)?, Numbers::cast(values)?.to_vec()));
                Method::Grid(self.grid.iter().flat_map(Map::iter).map(axis).collect::<Result<_>>()?)
            }
            Name::Brent => Method::Brent,
            Name::Em => Method::Em { accelerate: self.accelerate.unwrap_or(false) },
        })
    }
}

fn title(method: &Method) -> &'static str {
    match method {
        Method::Safe | Method::Ascent(Curvature::Observed, _) => "Newton-Raphson",
        Method::Ascent(Curvature::Expected, _) => "Fisher scoring",
        Method::Ascent(Curvature::Secant, _) => "BFGS",
        Method::Ascent(Curvature::Unit, _) => "gradient ascent",
        Method::Sgd { .. } => "SGD",
        Method::TrustRegion => "Newton-Raphson in a trust region",
        Method::NelderMead => "Nelder-Mead",
        Method::Grid(_) => "grid search",
        Method::Brent => "Brent's method",
        Method::Em { accelerate: false } => "EM",
        Method::Em { accelerate: true } => "SQUAREM",
    }
}

/// NA for a parameter that ran off.
pub fn estimates(fit: &Fit) -> Vec<f64> {
    fit.point().iter().zip(fit.status()).map(|(&x, &status)| if status == Status::Unbounded { NA } else { x }).collect()
}

fn table(fit: &Fit, se: &[f64]) -> Result<Table> {
    let word = |status: &Status| match status {
        Status::Regular => "",
        Status::Irregular => "irregular",
        Status::Boundary => "on the boundary",
        Status::Flat => "not identifiable",
        Status::Unbounded => "not finite",
        Status::Fixed => "fixed",
    };
    Table::new([
        ("parameter", Vector::texts(&fit.model.space.names)),
        ("estimate", estimates(fit).into()),
        ("se", se.to_vec().into()),
        ("remark", Vector::texts(fit.status().iter().map(word))),
    ])
}

fn ends(fit: &Fit) -> Result<Table> {
    let trace = Trace {
        names: fit.model.space.names.clone(),
        steps: [fit.run.steps[0].clone()].into_iter().chain(fit.ends.iter().map(|end| end.0.clone())).collect(),
    };
    let mut table = trace.table()?.without(&["change".into(), "iteration".into()])?;
    table.set_column("is_maximum", fit.ends.iter().map(|end| end.1).collect())?;
    Ok(table)
}

/// A script may read the estimate without ever showing the fit, so the gravest doubt is noted at once.
pub fn record(runtime: &Runtime, fitted: Fitted) -> Result<Record> {
    if let (Some(suspicion), None) = (fitted.fit.suspicion, &fitted.fit.failure) {
        runtime.note(suspicion);
    }
    if let (names @ [_, ..], None) = (&fitted.fit.named(Status::Flat)[..], &fitted.fit.failure) {
        runtime.note(format!("these data cannot identify {}", words::quoted_list(names)));
    }
    quiet_record(fitted)
}

impl TryFrom<Fit> for Value {
    type Error = crate::base::Error;

    fn try_from(fit: Fit) -> Result<Self> {
        quiet_record(fit.into()).map(Self::from)
    }
}

pub fn quiet_record(fitted: Fitted) -> Result<Record> {
    let fitted = Rc::new(fitted);
    let Fitted { fit, covariance, .. } = &*fitted;
    let (space, doubt, se) = (&fit.model.space, fit.failure.as_ref(), fit.standard_errors(covariance));
    let (table, aic) = (table(fit, &se)?, 2.0 * (space.dimension() as f64 - fit.ln_likelihood()));
    let labelled = |matrix: DMatrix<f64>| Matrix::labelled(matrix, space.names.clone());
    let named = |kinds: &[Status]| Vector::texts(kinds.iter().flat_map(|&status| fit.named(status)));
    let starts = if fit.ends.len() > 1 { format!(", from {} starts", fit.ends.len()) } else { String::new() };
    let subject = fit.model.title.as_ref().map_or("Fit".to_owned(), |title| format!("{title}: fit"));
    let record = Record::new("fit", format!("{subject} by {}{starts}", title(&fit.plan.method)))
        .field_unless(doubt, "estimate", point_value(space, &estimates(fit)))
        .field_unless(doubt, "se", point_value(space, &se))
        .field_unless(doubt, "loglik", fit.ln_likelihood())
        .field_unless(doubt, "table", table.clone())
        .field_unless(doubt, "covariance", labelled(covariance.clone()))
        .field_unless(
            doubt,
            "correlation",
            labelled(DMatrix::from_fn(se.len(), se.len(), |i, j| covariance[(i, j)] / se[i] / se[j])),
        )
        .field_unless(doubt, "information", labelled(fit.information().clone()))
        .field_unless(doubt, "aic", aic)
        .field("df", space.dimension())
        .field("converged", doubt.is_none())
        .field("boundary", named(&[Status::Boundary]))
        .field("unidentified", named(&[Status::Flat, Status::Unbounded]))
        .field("notes", fit.notes.clone())
        .field("starts", ends(fit)?)
        .field("last", point_value(space, fit.point()))
        .field("exact", fit.untraced.is_none())
        .field("model", fit.model.clone());
    let record = match doubt {
        Some(failure) => record.show(Block::Note(failure.to_string())),
        None => record
            .show(Block::Table(if fit.status().iter().all(|&status| status == Status::Regular) {
                table.without(&["remark".into()])?
            } else {
                table
            }))
            .show(Block::fields([
                ("loglik", brief(fit.ln_likelihood())),
                ("aic", brief(aic)),
                ("iterations", fit.run.iterations().to_string()),
            ])),
    };
    let record =
        Trace { names: space.names.clone(), steps: fit.run.steps.clone() }.attach(record.notes(fit.notes.clone()))?;
    let shown = fitted.clone();
    Ok(record
        .field("start", point_value(space, &fit.run.steps[0].parameters))
        .picture("path", move |_| pictures::paths(&[(None, shown.clone())], None))
        .holding(fitted.clone()))
}
