//! Searches that use no derivatives.

use nalgebra::DVector;

use super::face::{Ray, basis};
use super::{Run, Settings, Step};
use crate::base::{Result, limits};
use crate::numeric::likelihood::{Evaluator, Space};
use crate::numeric::scalar;

const MOST_GRID_POINTS: f64 = 1e7;

/// Nelder and Mead's simplex. A trial outside the constraints is judged at a nearby point inside, less a penalty for
/// the distance, so the simplex never collapses onto a boundary. It restarts until that gains nothing.
pub fn nelder_mead(evaluator: &mut Evaluator, space: &Space, settings: &Settings) -> Result<Run> {
    let directions = basis(space, &[]);
    let mut run = Run::starting(space.start.clone(), evaluator.value(&space.start)?);
    let mut judge = |trial: DVector<f64>| -> Result<(f64, DVector<f64>, Step)> {
        let inside = space.feasible(trial.as_slice()).unwrap_or_else(|| space.start.clone());
        let distance: f64 = (0..space.len()).map(|i| (trial[i] - inside[i]).abs() / space.scale(i, inside[i])).sum();
        let ln_likelihood = evaluator.value(&inside)?;
        Ok((ln_likelihood - distance * distance, trial, Step { parameters: inside, ln_likelihood }))
    };
    while run.is_open(settings) {
        let (origin, before) = (DVector::from_vec(run.last().parameters.clone()), run.last().ln_likelihood);
        let mut corners = vec![judge(origin.clone())?];
        for direction in directions.column_iter() {
            corners
                .push(judge(&origin + 0.05 * space.scale(direction.iamax(), origin[direction.iamax()]) * direction)?);
        }
        let worst = corners.len() - 1;
        while run.iterations() < settings.max_iterations {
            limits::check()?;
            corners.sort_by(|a, b| b.0.total_cmp(&a.0));
            let size = corners.iter().map(|corner| (&corner.1 - &corners[0].1).amax()).fold(0.0, f64::max);
            if size < settings.tolerance || corners[0].0 - corners[worst].0 <= 1e-15 * corners[0].0.abs().max(1.0) {
                run.converged = corners[0].2.ln_likelihood < before + 1e-9;
                break;
            }
            let centre = corners[..worst].iter().map(|corner| &corner.1).sum::<DVector<f64>>() / worst as f64;
            let away = &centre - &corners[worst].1;
            let reflected = judge(&centre + &away)?;
            if reflected.0 > corners[worst - 1].0 {
                let expanded = if reflected.0 > corners[0].0 { Some(judge(&centre + 2.0 * &away)?) } else { None };
                corners[worst] = expanded.filter(|expanded| expanded.0 > reflected.0).unwrap_or(reflected);
            } else {
                let contracted = judge(&centre + if reflected.0 > corners[worst].0 { 0.5 } else { -0.5 } * &away)?;
                if contracted.0 > reflected.0.max(corners[worst].0) {
                    corners[worst] = contracted;
                } else {
                    (1..=worst).try_for_each(|i| {
                        judge(0.5 * (&corners[0].1 + &corners[i].1)).map(|shrunk| corners[i] = shrunk)
                    })?;
                }
            }
            run.steps.extend(corners.iter().max_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.2.clone()));
        }
    }
    Ok(run)
}

/// Tries every combination of the values `given` for some numbers. With none given, it lays an even grid over the
/// bounds, and then finer ones around the best point, one for each iteration.
pub fn grid(evaluator: &mut Evaluator, space: &Space, given: &[(usize, Vec<f64>)], settings: &Settings) -> Result<Run> {
    let is_given = |i: usize| given.iter().any(|axis| axis.0 == i);
    let dependent: Vec<usize> = space
        .simplexes
        .iter()
        .filter_map(|simplex| simplex.iter().copied().rfind(|&i| !space.fixed[i] && !is_given(i)))
        .collect();
    let free: Vec<usize> = space.free().into_iter().filter(|i| !dependent.contains(i) && !is_given(*i)).collect();
    let mut windows: Vec<[f64; 2]> = free.iter().map(|&i| space.reach(i)).collect();
    if let Some((&i, _)) =
        free.iter().zip(&windows).find(|(_, [low, high])| !(high - low).is_finite() || !given.is_empty())
    {
        bail!("there are no grid values for `{}`", space.names[i]; "give some for each free parameter, as in `grid: #{{ {}: seq(0, 1, 0.01) }}`", space.names[i]);
    }
    let mut run = Run::starting(space.start.clone(), evaluator.value(&space.start)?);
    let cells = (2000f64.powf(1.0 / free.len().max(1) as f64) as usize).clamp(8, 100);
    while run.is_open(settings) {
        let even = |(&i, [low, high]): (&usize, &[f64; 2])| {
            (i, (0..=cells).map(|k| low + (high - low) * (k as f64 / cells as f64)).collect())
        };
        let axes: Vec<(usize, Vec<f64>)> = given.iter().cloned().chain(free.iter().zip(&windows).map(even)).collect();
        let size: f64 = axes.iter().map(|axis| axis.1.len() as f64).product();
        if size > MOST_GRID_POINTS {
            bail!("the grid has {size:.1e} points, and the limit is {MOST_GRID_POINTS:e}"; "fix some parameters, or use another method");
        }
        let mut best: Option<Step> = None;
        for mut code in 0..size as usize {
            limits::check()?;
            let digit = |(i, values): &(usize, Vec<f64>)| {
                let value = values[code % values.len()];
                code /= values.len();
                (*i, value)
            };
            if let Ok(Space { start, .. }) = space.fixing(&axes.iter().map(digit).collect::<Vec<_>>()) {
                let ln_likelihood = evaluator.value(&start)?;
                best = best
                    .filter(|best| best.ln_likelihood >= ln_likelihood)
                    .or(Some(Step { parameters: start, ln_likelihood }));
            }
        }
        let best = best.ok_or_else(|| error!("no point of the grid keeps to the model's constraints"))?;
        for (&i, window) in free.iter().zip(&mut windows) {
            let (margin, [low, high]) = ((window[1] - window[0]) * (3.0 / cells as f64), space.reach(i));
            *window = [(best.parameters[i] - margin).max(low), (best.parameters[i] + margin).min(high)];
        }
        run.converged =
            windows.iter().all(|[low, high]| high - low < settings.tolerance.max(1e-9 * high.abs().max(1.0)));
        run.steps.push(best);
    }
    Ok(run)
}

/// For a model that can move in only one way.
pub fn brent(evaluator: &mut Evaluator, space: &Space, settings: &Settings) -> Result<Run> {
    let directions = basis(space, &[]);
    let [back, on] = match directions.ncols() {
        1 => [-1.0, 1.0].map(|sign| Ray::new(space, &space.start, sign * directions.column(0))),
        _ => bail!("Brent's method needs exactly one free parameter"),
    };
    if !(back.reach + on.reach).is_finite() {
        bail!("Brent's method needs a parameter with two bounds"; "declare it with `between`");
    }
    let at = |t: f64| if t < 0.0 { back.at(-t) } else { on.at(t) };
    let mut run = Run::starting(space.start.clone(), evaluator.value(&space.start)?);
    let path = scalar::maximum(&mut |t| evaluator.value(&at(t)), -back.reach, on.reach, settings.tolerance)?;
    run.steps.extend(path.into_iter().map(|(t, ln_likelihood)| Step { parameters: at(t), ln_likelihood }));
    Ok(Run { converged: true, ..run })
}
