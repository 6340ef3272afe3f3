//! Intervals, profiles and functions of the parameters.

use std::rc::Rc;

use super::scripted::Scripted;
use super::{Fitted, fitting, pictures, point_value};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::data::{NA, Table, Vector, summary};
use crate::display::Block;
use crate::display::chart::Surface;
use crate::library::iteration::{Trace, span};
use crate::library::vectors::evenly;
use crate::numeric::distributions::Distribution;
use crate::numeric::inference::profile::Profiler;
use crate::numeric::inference::{Status, resampling};
use crate::numeric::intervals::normal_multiplier;
use crate::numeric::likelihood::{Evaluator, Model};
use crate::numeric::optimize::Step;
use crate::script::{Argument, Count, Function, Level, Map, Names, Numbers, Record, Runtime, Value};

/// A profile is drawn out to where its depth is this many standard errors.
const REACH: f64 = 3.3;
const MOST_POINTS: usize = 1_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Profile,
    Wald,
    Bootstrap,
}

choices!(Method: "profile" => Method::Profile, "wald" => Method::Wald, "bootstrap" => Method::Bootstrap);

functions! {
    /// The confidence interval of one parameter, as two numbers, or a table for several or all. It is by profile
    /// likelihood, except that `lm` has exact t intervals. A Wald interval is given as it falls, even outside the
    /// parameter's range. The bootstrap resamples observations and gives percentiles.
    /// > let best = fit(log_likelihood(#{ f: probability(0.5) }, |p| dbinom(6, 8, p.f, #{ log: true })));
    /// > [confint(best, "f"), confint(best, "f", #{ method: "wald" })]
    fn confint(fit: Rc<Fitted>, parameters: Option<Names>; level: Level = 0.95, method: Option<Method>, replicates: Count = 2000) using runtime {
        let space = &fit.fit.model.space;
        let chosen = match &parameters {
            Some(Names(names)) => names.iter().map(|name| space.positions(name)).collect::<Result<Vec<_>>>()?.concat(),
            None => space.free().into_iter().filter(|&i| fit.residual_df.is_none() || i + 1 < space.len()).collect(),
        };
        let ends = intervals(runtime, &fit, &chosen, level.0, method, replicates.0)?;
        if let ([only], Some(_)) = (&ends[..], parameters) {
            return Ok((*only).into());
        }
        let estimates = fitting::estimates(&fit.fit);
        Table::new([
            ("parameter", Vector::texts(chosen.iter().map(|&i| &space.names[i]))),
            ("estimate", chosen.iter().map(|&i| estimates[i]).collect()),
            ("lower", ends.iter().map(|ends| ends[0]).collect()),
            ("upper", ends.iter().map(|ends| ends[1]).collect()),
        ])?
    }

    /// The profile log-likelihood of one parameter, or its surface over two: the best that the others can do. `values`
    /// is a vector for one parameter, or a map with a vector for each. Properties: `table` (every parameter, `loglik`
    /// and `drop`), and for one parameter `interval`.
    /// > let abo = fit(abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }));
    /// > plot(profile(abo, "A"));
    /// > plot(profile(abo, ["A", "B"]));
    fn profile(fit: Rc<Fitted>, parameters: Names; values: Option<Value>, points: Option<Count>, level: Level = 0.95) using runtime {
        profile(runtime, &fit, &parameters.0, values, points, level.0)?
    }

    /// A function of the parameters, with its standard error by the delta method and its Wald interval. If `f` gives a
    /// vector or a map, so does each property. Properties: `estimate`, `se`, `interval` (for one number), `table`.
    /// > let abo = fit(abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }));
    /// > delta_method(abo, |p| 2 * p.A * p.O)
    fn delta_method(fit: Rc<Fitted>, f: Function; level: Level = 0.95) using runtime { delta_method(runtime, &fit, f, level.0)? }
}

fn intervals(
    runtime: &Runtime,
    fitted: &Fitted,
    chosen: &[usize],
    level: f64,
    method: Option<Method>,
    replicates: usize,
) -> Result<Vec<[f64; 2]>> {
    let (fit, tail) = (&fitted.fit, (1.0 - level) / 2.0);
    fit.failure.clone().map_or(Ok(()), Err)?;
    let se = fit.standard_errors(&fitted.covariance);
    let is_plain =
        (se.iter().zip(fit.standard_errors(&fit.covariance()))).all(|(own, plain)| own.to_bits() == plain.to_bits());
    // A profile believes the model, which a fit with robust errors does not.
    match method.unwrap_or(if is_plain { Method::Profile } else { Method::Wald }) {
        Method::Wald => {
            let width = fitted
                .residual_df
                .map_or_else(|| normal_multiplier(level), |df| Distribution::StudentT { df }.quantile(tail, true));
            Ok(chosen.iter().map(|&i| [-width, width].map(|width| fit.point()[i] + width * se[i])).collect())
        }
        Method::Profile => {
            let (mut profiler, mut ticker) = (Profiler::new(fit)?, runtime.ticker("confint", chosen.len()));
            let known = match &fitted.regression {
                Some(problem) => problem.profile_intervals(fit.point(), chosen, normal_multiplier(level))?,
                None => vec![None; chosen.len()],
            };
            let interval = |(done, &i): (usize, &usize)| {
                ticker.reach(done);
                known[done].map_or_else(|| profiler.interval(i, level), Ok)
            };
            chosen.iter().enumerate().map(interval).collect()
        }
        Method::Bootstrap => {
            let (mut stream, mut ticker) = (runtime.stream().clone(), runtime.ticker("bootstrap", replicates));
            let estimates = resampling::bootstrap(fit, replicates, &mut stream, &mut |done| ticker.reach(done))?;
            *runtime.stream() = stream;
            if estimates.len() * 10 < replicates.max(1) * 9 {
                bail!("only {} of {replicates} replicates converged", estimates.len(); "use the profile interval");
            } else if estimates.len() < replicates {
                runtime.note(format!(
                    "{} did not converge, and were left out",
                    words::count(replicates - estimates.len(), "replicate")
                ));
            }
            let ends = |&i: &usize| match summary::quantiles(
                &estimates.iter().map(|point| point[i]).collect::<Vec<_>>(),
                &[tail, 1.0 - tail],
            )[..]
            {
                [lower, upper] if fit.status()[i] == Status::Regular => [lower, upper],
                _ => [NA; 2],
            };
            Ok(chosen.iter().map(ends).collect())
        }
    }
}

/// Values that cover the profile's hill. Where that has no end, they stop some way from the estimate.
pub fn covering(profiler: &mut Profiler, fitted: &Fitted, index: usize, points: usize) -> Result<Vec<f64>> {
    let (estimate, [low, high]) = (fitted.fit.point()[index], profiler.within(index, REACH)?);
    let far = 3.0 * fitted.fit.model.space.scale(index, estimate);
    Ok(evenly(
        if low.is_finite() { low } else { estimate - far },
        if high.is_finite() { high } else { estimate + far },
        points,
    ))
}

fn profile(
    runtime: &Runtime,
    fitted: &Fitted,
    names: &[String],
    values: Option<Value>,
    points: Option<Count>,
    level: f64,
) -> Result<Record> {
    let (fit, space) = (&fitted.fit, &fitted.fit.model.space);
    let indices = names.iter().map(|name| space.position(name)).collect::<Result<Vec<_>>>()?;
    if !matches!(indices[..], [_] | [_, _]) || indices.first() == indices.get(1) {
        bail!("a profile is of one parameter, or of two");
    }
    let points = points.map_or(if names.len() == 1 { 61 } else { 31 }, |points| points.0);
    if !(2..=1000).contains(&points) {
        bail!("`points` must be from 2 to 1000"; "for more, give `values`");
    }
    let mut profiler = Profiler::new(fit)?;
    let mut axis = |(name, &index): (&String, &usize)| match &values {
        None => covering(&mut profiler, fitted, index, points),
        Some(Value::Map(map)) => Ok(Numbers::cast(map.get(name)?)?.to_vec()),
        Some(values) => Ok(Numbers::cast(values)?.to_vec()),
    };
    let axes = names.iter().zip(&indices).map(&mut axis).collect::<Result<Vec<_>>>()?;
    let size: usize = axes.iter().map(Vec::len).product();
    if !(1..=MOST_POINTS).contains(&size) || axes.iter().any(|axis| !axis.is_sorted_by(|a, b| a < b)) {
        bail!("`values` must rise, and give from 1 to {MOST_POINTS} points");
    }
    let held = |cell: usize| {
        indices
            .iter()
            .zip(&axes)
            .zip([cell % axes[0].len(), cell / axes[0].len()])
            .map(|((&i, axis), k)| (i, axis[k]))
            .collect::<Vec<_>>()
    };
    // Working outwards from the estimate gives each search a start close by.
    let distance = |&cell: &usize| {
        held(cell)
            .iter()
            .zip(&axes)
            .map(|(&(i, value), axis)| ((value - fit.point()[i]) / (axis[axis.len() - 1] - axis[0])).powi(2))
            .sum::<f64>()
    };
    let mut order: Vec<usize> = (0..size).collect();
    order.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
    let (mut steps, mut ticker) = (vec![fit.run.last().clone(); size + 1], runtime.ticker("profile", size));
    for (done, cell) in order.into_iter().enumerate() {
        ticker.reach(done);
        let mut outside = Step { parameters: vec![NA; space.len()], ln_likelihood: NA };
        held(cell).into_iter().for_each(|(i, value)| outside.parameters[i] = value);
        steps[cell + 1] = profiler.at(&held(cell), false)?.unwrap_or(outside);
    }
    let heights: Vec<f64> = steps[1..].iter().map(|step| step.ln_likelihood - fit.ln_likelihood()).collect();
    let mut table =
        Trace { names: space.names.clone(), steps }.table()?.without(&["change".into(), "iteration".into()])?;
    table.set_column("drop", heights.iter().map(|height| 0.0 - height).collect())?;
    let record = Record::new("profile", format!("Profile of {}", names.join(" and "))).field("table", table.clone());
    let (record, chart) = match &axes[..] {
        [x, y] => (
            record.show(Block::Table(table)),
            pictures::profile_surface(
                fit,
                [indices[0], indices[1]],
                Surface { x: x.clone(), y: y.clone(), z: heights },
            ),
        ),
        _ => {
            let interval = profiler.interval(indices[0], level)?;
            let fields = [
                ("estimate", brief(fit.point()[indices[0]])),
                ("interval", format!("{} ({}%)", span(interval), brief(100.0 * level))),
            ];
            (
                record.field("interval", interval).show(Block::fields(fields)),
                pictures::profile_curve(fitted, indices[0], &axes[0], heights, interval, level),
            )
        }
    };
    Ok(record.picture("profile", move |_| Ok(chart.clone().into())))
}

fn delta_method(runtime: &Runtime, fitted: &Fitted, f: Function, level: f64) -> Result<Record> {
    let (fit, space) = (&fitted.fit, &fitted.fit.model.space);
    fit.failure.clone().map_or(Ok(()), Err)?;
    let shape = runtime.call(&f, &[point_value(space, &fitting::estimates(fit))])?;
    let quantities = Model::new(space.clone(), Scripted::new(runtime, space, f));
    let (estimates, slopes) = (
        quantities.formula.terms(&fitting::estimates(fit))?,
        Evaluator::new(&quantities, fit.point())?.scores(space, fit.point())?,
    );
    let error = |row: usize| {
        let used = || space.free().into_iter().filter(|&i| slopes[(row, i)] != 0.0);
        used()
            .flat_map(|i| used().map(move |j| (i, j)))
            .map(|(i, j)| slopes[(row, i)] * fitted.covariance[(i, j)] * slopes[(row, j)])
            .sum::<f64>()
            .abs()
            .sqrt()
    };
    let se: Vec<f64> = (0..estimates.len()).map(error).collect();
    let end = |sign: f64| {
        estimates.iter().zip(&se).map(|(x, se)| x + sign * normal_multiplier(level) * se).collect::<Vec<_>>()
    };
    let like = |numbers: &[f64]| match &shape {
        Value::Map(map) => Map::zip(map.keys(), numbers.iter().copied()).into(),
        _ if shape.is_sequence() => Value::from(numbers.to_vec()),
        _ => numbers[0].into(),
    };
    let labels = if let Value::Map(map) = &shape { Vector::texts(map.keys()) } else { Vector::counts(0..se.len()) };
    let table = Table::new([
        ("quantity", labels),
        ("estimate", estimates.clone().into()),
        ("se", se.clone().into()),
        ("lower", end(-1.0).into()),
        ("upper", end(1.0).into()),
    ])?;
    Ok(Record::new("estimate", "Delta method")
        .field("estimate", like(&estimates))
        .field("se", like(&se))
        .field("interval", if se.len() == 1 { [end(-1.0), end(1.0)].concat().into() } else { Value::NA })
        .field("table", table.clone())
        .show(Block::Table(if se.len() == 1 { table.without(&["quantity".into()])? } else { table })))
}
