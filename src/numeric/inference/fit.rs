//! Runs an optimizer from one start or several, and judges where it ends.

use nalgebra::DMatrix;
use rand::RngExt;

use super::diagnosis::{Diagnosis, Status};
use crate::base::{Error, Result, words};
use crate::data::NA;
use crate::data::number::brief;
use crate::numeric::likelihood::{Evaluator, Model, Space};
use crate::numeric::optimize::{self, Curvature, Run, Settings, StepRule};
use crate::numeric::{em, random};

/// A point whose log-likelihood is this close to the top is within about 0.015 standard errors of it.
const CLOSE_ENOUGH: f64 = 1e-4;
/// For SGD, whose steps never settle: about 0.15 standard errors.
const ROUGHLY: f64 = 1e-2;
/// Log-likelihoods that differ by less belong to the same maximum.
pub(super) const SAME: f64 = 1e-5;

#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// Newton's method, which also steps off saddles.
    Safe,
    Ascent(Curvature, StepRule),
    Sgd {
        batch: usize,
        rule: StepRule,
        seed: u64,
    },
    TrustRegion,
    NelderMead,
    Grid(Vec<(usize, Vec<f64>)>),
    Brent,
    Em {
        accelerate: bool,
    },
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub method: Method,
    /// The model's own start, and then scattered ones. They come from a stream of their own, so a fit is repeatable.
    pub starts: usize,
    pub settings: Settings,
}

impl Plan {
    pub const STARTS: usize = 8;

    pub fn safe(starts: usize) -> Self {
        Self { method: Method::Safe, starts, settings: Method::Safe.settings() }
    }
}

impl Method {
    pub fn settings(&self) -> Settings {
        let (tolerance, max_iterations) = match self {
            Self::Em { .. } => (1e-10, 100_000),
            Self::Ascent(Curvature::Unit, _) | Self::NelderMead => (0.0, 20_000),
            Self::Sgd { .. } => (0.0, 100),
            _ => (0.0, 2000),
        };
        Settings { tolerance, max_iterations }
    }
}

#[derive(Clone)]
pub struct Fit {
    pub model: Model,
    pub plan: Plan,
    pub run: Run,
    /// Where each start led, and whether that is a maximum.
    pub ends: Vec<(optimize::Step, bool)>,
    /// Why there is no estimate.
    pub failure: Option<Error>,
    pub notes: Vec<String>,
    /// Why the formula may not be a log-likelihood at all.
    pub suspicion: Option<&'static str>,
    /// The number of observations, if the model tells them apart.
    pub observations: Option<f64>,
    /// Why the derivatives are finite differences, if they are.
    pub untraced: Option<String>,
    pub(super) diagnosis: Diagnosis,
}

/// One run of Newton's method, for the inner steps of profiles and bootstraps.
pub(super) fn climb(evaluator: &mut Evaluator, space: &Space, start: Vec<f64>) -> Result<Run> {
    optimize::ascend(evaluator, space, start, Curvature::Observed, StepRule::Adaptive, &Method::Safe.settings())
}

/// Up to `count` points, away from `centre`, at which the log-likelihood is finite.
pub(super) fn scattered(
    evaluator: &mut Evaluator,
    space: &Space,
    centre: &[f64],
    count: usize,
) -> Result<Vec<Vec<f64>>> {
    let (mut stream, mut points) = (random::seeded(0), Vec::new());
    // Each round is a Latin hypercube, so every parameter's range is covered evenly.
    for _ in 0..if space.dimension() > 0 { 10 } else { 0 } {
        let wanted = count - points.len();
        let strata = (0..space.len())
            .map(|_| random::sample(&mut stream, wanted, wanted, false, None))
            .collect::<Result<Vec<_>>>()?;
        for row in 0..wanted {
            let shares: Vec<f64> = strata
                .iter()
                .map(|order| (order[row] as f64 + stream.random_range(0.25..0.75)) / wanted as f64)
                .collect();
            if let Some(point) = space.scatter(centre, &shares)
                && evaluator.value(&point)?.is_finite()
            {
                points.push(point);
            }
        }
    }
    Ok(points)
}

fn run_from(
    evaluator: &mut Evaluator,
    start: Vec<f64>,
    Plan { method, settings, .. }: &Plan,
    earlier: &[(Run, Diagnosis)],
) -> Result<(Run, Diagnosis)> {
    let model = evaluator.model;
    let space = &Space { start: start.clone(), ..model.space.clone() };
    let mut run = match method {
        _ if space.dimension() == 0 => {
            Run { converged: true, ..Run::starting(start.clone(), evaluator.value(&start)?) }
        }
        Method::Safe => optimize::ascend(evaluator, space, start, Curvature::Observed, StepRule::Adaptive, settings)?,
        Method::Ascent(curvature, rule) => optimize::ascend(evaluator, space, start, *curvature, *rule, settings)?,
        Method::Sgd { batch, rule, seed } => {
            optimize::sgd(evaluator, space, *batch, *rule, settings, &mut random::seeded(*seed))?
        }
        Method::TrustRegion => optimize::trust_region(evaluator, space, space.start.clone(), settings)?,
        Method::NelderMead => optimize::nelder_mead(evaluator, space, settings)?,
        Method::Grid(values) => optimize::grid(evaluator, space, values, settings)?,
        Method::Brent => optimize::brent(evaluator, space, settings)?,
        Method::Em { .. } if space.fixed.contains(&true) => {
            bail!("EM cannot hold parameters fixed"; "use another method")
        }
        Method::Em { accelerate } => {
            let problem = model
                .em
                .as_deref()
                .ok_or_else(|| error!("this model has no EM steps"; "give yours to `em(model, e_step, m_step)`"))?;
            em::run(problem, start, settings, *accelerate)?
        }
    };
    let is_same_peak = |(other, diagnosis): &&(Run, Diagnosis)| {
        let gaps = other.last().parameters.iter().zip(&run.last().parameters).map(|(a, b)| a - b);
        diagnosis.higher.is_none()
            && gaps.zip(&diagnosis.status).enumerate().all(|(i, (gap, &status))| {
                status == Status::Fixed || (status == Status::Regular && gap * gap < 1e-14 * diagnosis.inverse[(i, i)])
            })
    };
    if let Some((_, diagnosis)) = earlier.iter().find(is_same_peak) {
        return Ok((run, diagnosis.clone()));
    }
    for _ in 0..20 {
        let end = settled(evaluator, &run)?;
        if end != run.last().parameters {
            run.steps.push(optimize::Step { ln_likelihood: evaluator.value(&end)?, parameters: end });
            run.converged = true;
        }
        let diagnosis = Diagnosis::new(evaluator, &model.space, &run.last().parameters)?;
        let Some(higher) = diagnosis.higher.clone().filter(|_| *method == Method::Safe && run.converged) else {
            return Ok((run, diagnosis));
        };
        let onwards = climb(evaluator, space, higher)?;
        run = Run { steps: [run.steps, onwards.steps].concat(), converged: onwards.converged };
    }
    Ok((Run { converged: false, ..run.clone() }, Diagnosis::new(evaluator, &model.space, &run.last().parameters)?))
}

/// EM, and Newton on a level slope, only creep towards a boundary. This puts a point on one that it has all but reached.
fn settled(evaluator: &mut Evaluator, run: &Run) -> Result<Vec<f64>> {
    let (space, mut point) = (&evaluator.model.space, run.last().parameters.clone());
    if !point.iter().all(|x| x.is_finite()) || (!run.converged && run.iterations() < 1000) {
        return Ok(point);
    }
    let mut value = evaluator.value(&point)?;
    for wall in space.constraints() {
        let Some(mover) = wall.members().find(|&i| !space.fixed[i]) else { continue };
        let slack = wall.slack(&point);
        if slack > 0.0 && slack < 1e-4 * space.scale(mover, point[mover]) {
            let mut moved = point.clone();
            moved[mover] = match (wall.above, wall.below) {
                (Some(high), Some(low)) => point[high + low - mover],
                (above, _) => space.bounds[mover][usize::from(above.is_none())],
            };
            if let Some(moved) = space.feasible(&moved)
                && let there = evaluator.value(&moved)?
                && there.is_finite()
                && there >= value - 1e-14 * value.abs().max(1.0)
            {
                (point, value) = (moved, there);
            }
        }
    }
    Ok(point)
}

fn failure(run: &Run, diagnosis: &Diagnosis, plan: &Plan, space: &Space) -> Option<Error> {
    let (end, iterations) = (run.last(), words::count(run.iterations(), "iteration"));
    let tolerance = if matches!(plan.method, Method::Sgd { .. }) { ROUGHLY } else { CLOSE_ENOUGH };
    let error = match &plan.method {
        _ if !diagnosis.local.value.is_finite() => error!(
            "after {iterations} the log-likelihood is {}, at {}", brief(end.ln_likelihood), space.describe(&end.parameters);
            "take smaller steps; if it has no upper limit, as when a variance shrinks onto one point, bound that parameter"
        ),
        Method::Grid(values) if !values.is_empty() => return None,
        _ if !run.converged && run.iterations() >= plan.settings.max_iterations => {
            error!("it had not converged after {iterations}"; "raise `max_iterations`, or try another start or method")
        }
        _ if diagnosis.higher.is_some() => {
            error!("it stopped at {}, which is not a maximum", space.describe(&end.parameters); "try another start, or the default method")
        }
        _ if diagnosis.shortfall > tolerance => error!(
            "it stopped short of a maximum after {iterations}, at {}", space.describe(&end.parameters);
            "try the default method, a smaller `tol` or another `rate`; if the log-likelihood has a corner, a jump or no upper limit, bound its parameters"
        ),
        _ => return None,
    };
    Some(error.prefixed("there is no estimate"))
}

impl Fit {
    pub fn new(model: &Model, plan: &Plan) -> Result<Self> {
        let space = &model.space;
        let mut evaluator = Evaluator::new(model, &space.start)?;
        evaluator.require_finite(&space.start)?;
        let mut outcomes = vec![run_from(&mut evaluator, space.start.clone(), plan, &[])?];
        let centre = if outcomes[0].1.shortfall < ROUGHLY && !outcomes[0].1.status.contains(&Status::Unbounded) {
            &outcomes[0].0.last().parameters
        } else {
            &space.start
        };
        for start in scattered(&mut evaluator, space, &centre.clone(), plan.starts.saturating_sub(1))? {
            outcomes.push(run_from(&mut evaluator, start, plan, &outcomes[..1])?);
        }
        let ends: Vec<_> = outcomes
            .iter()
            .map(|(run, diagnosis)| (run.last().clone(), failure(run, diagnosis, plan, space).is_none()))
            .collect();
        let top = ends.iter().filter(|end| end.1).map(|end| end.0.ln_likelihood).fold(f64::NEG_INFINITY, f64::max);
        let best = ends
            .iter()
            .position(|end| end.1 && end.0.ln_likelihood > top - 1e-9 * (1.0 + top.abs()).min(1e3))
            .unwrap_or(0);
        let starts: Vec<_> = outcomes.iter().map(|outcome| outcome.0.steps[0].clone()).collect();
        let (mut run, mut diagnosis) = outcomes.swap_remove(best);
        if !evaluator.verify(&run.last().parameters)? {
            (run, diagnosis) = run_from(&mut evaluator, run.steps.swap_remove(0).parameters, plan, &[])?;
        }
        let observations = evaluator.separate_terms("").ok().map(|_| evaluator.all_weights().iter().sum());
        let (failure, untraced) = (failure(&run, &diagnosis, plan, space), evaluator.untraced);
        let mut fit = Self {
            model: model.clone(),
            plan: plan.clone(),
            run,
            ends,
            failure,
            notes: Vec::new(),
            observations,
            untraced,
            diagnosis,
            suspicion: None,
        };
        fit.suspicion = fit.suspect(&starts);
        fit.failure = fit.failure.map(|failure| fit.suspicion.into_iter().fold(failure, Error::with_hint));
        fit.notes = fit.remarks();
        fit.notes.extend(fit.suspicion.map(String::from));
        Ok(fit)
    }

    pub fn point(&self) -> &[f64] {
        &self.run.last().parameters
    }

    pub fn ln_likelihood(&self) -> f64 {
        self.run.last().ln_likelihood
    }

    pub fn status(&self) -> &[Status] {
        &self.diagnosis.status
    }

    pub fn information(&self) -> &DMatrix<f64> {
        &self.diagnosis.local.information
    }

    /// The best of some given points is not the top, so the curvature there says nothing sure.
    pub(super) fn is_on_grid(&self) -> bool {
        matches!(&self.plan.method, Method::Grid(values) if !values.is_empty())
            && self.diagnosis.shortfall > CLOSE_ENOUGH
    }

    pub fn covariance(&self) -> DMatrix<f64> {
        self.diagnosis.masked(&self.diagnosis.inverse).map(|x| if self.is_on_grid() { NA } else { x })
    }

    /// The sandwich, which holds even if the model is wrong, so long as the observations are independent.
    pub fn robust_covariance(&self) -> Result<DMatrix<f64>> {
        let mut evaluator = self.evaluator()?;
        evaluator.separate_terms("a robust standard error")?;
        let meat = evaluator.score_products(&self.model.space, self.point(), &evaluator.all_weights())?;
        Ok(self.diagnosis.masked(&(&self.diagnosis.inverse * meat * &self.diagnosis.inverse)))
    }

    /// NA for a parameter that is fixed, or has none that can be trusted.
    pub fn standard_errors(&self, covariance: &DMatrix<f64>) -> Vec<f64> {
        (0..self.point().len())
            .map(|i| if self.status()[i] == Status::Regular { covariance[(i, i)].sqrt() } else { NA })
            .collect()
    }

    /// For work that starts from the estimate. It fails if there is none, or if the data are no longer those fitted.
    pub fn evaluator(&self) -> Result<Evaluator<'_>> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut evaluator = Evaluator::new(&self.model, &self.run.steps[0].parameters)?;
        let (then, now) = (self.diagnosis.local.value, evaluator.value(self.point())?);
        if (now - then).abs() > 1e-9 * (1.0 + then.abs()) {
            bail!("a variable that the log-likelihood reads has changed since this fit"; "fit it again, or give the new data another name");
        }
        Ok(evaluator)
    }

    pub fn named(&self, status: Status) -> Vec<&str> {
        self.model
            .space
            .names
            .iter()
            .zip(self.status())
            .filter(|pair| *pair.1 == status)
            .map(|pair| pair.0.as_str())
            .collect()
    }
}
