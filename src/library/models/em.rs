//! EM from a script's own E and M steps.

use std::rc::Rc;

use super::scripted::Callback;
use super::{assignments, declare, fitting, point_value};
use crate::base::Result;
use crate::data::number::brief;
use crate::data::{NA, Table, Vector};
use crate::display::Block;
use crate::library::iteration::{Stopping, Trace, unconverged};
use crate::numeric::em::{self, EmProblem};
use crate::numeric::inference::{Fit, Method, Plan};
use crate::numeric::likelihood::{Model, Space};
use crate::script::{Argument, Function, Map, Numbers, Record, Value};

functions! {
    /// EM from your own steps. `e_step(p)` gives whatever expectations `m_step` needs, and `m_step(expected)`, or
    /// `m_step(expected, p)`, gives the new parameters as a map. Given a model, it starts from that model's start, or
    /// from `start`, and the result is a fit. Given a map of starting values, `loglik(p)` is optional, and the result
    /// has `estimate`, `loglik`, `converged`, `falls`, `iterations` and `trace`. Any fall in the log-likelihood is
    /// reported. `accelerate` uses SQUAREM.
    /// > let e_step = |p| 125 * p.t / (2 + p.t);
    /// > em(#{ t: 0.5 }, e_step, |hidden| #{ t: (hidden + 34) / (hidden + 72) })
    fn em(model: Value, e_step: Function, m_step: Function; start: Option<Map>, loglik: Option<Function>, stopping: Stopping) using runtime {
        let [e_step, m_step] = [e_step, m_step].map(|step| Callback::new(runtime, step));
        let result = if let Value::Map(values) = &model && start.is_none() {
            let (space, loglik) = (declare::space_of(values)?, loglik.map(|loglik| Callback::new(runtime, loglik)));
            plain(&Steps { space, e_step, m_step, loglik, model: None }, &stopping)?
        } else if loglik.is_some() {
            bail!("the model has its own log-likelihood"; "leave out `loglik`");
        } else {
            let mut model = (*Rc::<Model>::cast(&model)?).clone();
            model.space.start = super::point_in(&model.space, &start.unwrap_or_default(), Some(&model.space.start))?;
            model.em = Some(Rc::new(Steps { space: model.space.clone(), e_step, m_step, loglik: None, model: Some(model.clone()) }));
            let plan = Plan { method: Method::Em { accelerate: stopping.accelerate }, starts: 1, settings: stopping.settings() };
            let fit = Fit::new(&model, &plan)?;
            let falls = em::falls(&fit.run);
            (fitting::record(runtime, fit.into())?, falls)
        };
        if let Some(first) = result.1.first() {
            runtime.note(format!("the log-likelihood fell in iteration {first}, so these are not true E and M steps for it"));
        }
        result.0.field("falls", Vector::counts(result.1))
    }
}

struct Steps {
    space: Space,
    e_step: Callback,
    m_step: Callback,
    loglik: Option<Callback>,
    model: Option<Model>,
}

impl EmProblem for Steps {
    fn update(&self, parameters: &[f64]) -> Result<Vec<f64>> {
        let point = point_value(&self.space, parameters);
        let arguments = [self.e_step.call(std::slice::from_ref(&point))?, point];
        let next = self.m_step.call(&arguments[..if self.m_step.function.arity() == Some(2) { 2 } else { 1 }])?;
        let values = Map::cast(&next)
            .and_then(|next| assignments(&self.space, &next))
            .map_err(|error| error.within("the M step's result"))?;
        if let Some(i) = (0..parameters.len()).find(|i| !values.iter().any(|pair| pair.0 == *i)) {
            bail!("the M step gave no value for `{}`", self.space.names[i]; "return every parameter, changed or not");
        }
        let mut next = parameters.to_vec();
        values.into_iter().for_each(|(i, value)| next[i] = value);
        Ok(next)
    }

    fn ln_likelihood(&self, parameters: &[f64]) -> Result<f64> {
        match (&self.loglik, &self.model) {
            (Some(loglik), _) => {
                Ok(Numbers::cast(&loglik.call(&[point_value(&self.space, parameters)])?)?.iter().sum())
            }
            (_, Some(model)) => model.total(parameters),
            _ => Ok(NA),
        }
    }
}

fn plain(steps: &Steps, stopping: &Stopping) -> Result<(Record, Vec<usize>)> {
    if stopping.accelerate && steps.loglik.is_none() {
        bail!("`accelerate` needs `loglik`, to check its leaps");
    }
    let run = em::run(steps, steps.space.start.clone(), &stopping.settings(), stopping.accelerate)?;
    let (end, falls) = (run.last().clone(), em::falls(&run));
    let doubt = if !end.parameters.iter().all(|x| x.is_finite())
        || (steps.loglik.is_some() && !end.ln_likelihood.is_finite())
    {
        Some(
            error!("there is no estimate: EM broke down at {}", steps.space.describe(&end.parameters); "look for a weight or variance that fell to 0 in `.trace`"),
        )
    } else {
        let fell = || error!("there is no estimate: the log-likelihood fell in iteration {}", falls[0]; "check the E and M steps against it; `.trace` has each step");
        unconverged(&run).or_else(|| (!falls.is_empty()).then(fell))
    };
    let record = Record::new("EM run", "EM")
        .field_unless(doubt.as_ref(), "estimate", point_value(&steps.space, &end.parameters))
        .field_unless(doubt.as_ref(), "loglik", end.ln_likelihood)
        .field("converged", doubt.is_none());
    let record = match doubt {
        Some(doubt) => record.show(Block::Note(doubt.to_string())),
        None => record
            .show(Block::Table(Table::new([
                ("parameter", Vector::texts(&steps.space.names)),
                ("estimate", end.parameters.into()),
            ])?))
            .show(Block::fields([("loglik", brief(end.ln_likelihood)), ("iterations", run.iterations().to_string())])),
    };
    Ok((Trace { names: steps.space.names.clone(), steps: run.steps }.attach(record)?, falls))
}
