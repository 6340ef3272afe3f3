//! Pictures of likelihood surfaces, and of optimizers on them.

use std::rc::Rc;

use super::Fitted;
use super::comparison::named_fits;
use super::intervals::covering;
use crate::base::{Result, limits};
use crate::data::number::{brief, round_significant};
use crate::data::{NA, summary};
use crate::display::chart::{Chart, Layer, Mark, Surface};
use crate::display::{Color, Figure};
use crate::library::iteration::Trace;
use crate::library::plots::Frame;
use crate::library::vectors::evenly;
use crate::numeric::inference::profile::Profiler;
use crate::numeric::inference::{Fit, Plan};
use crate::numeric::intervals::normal_multiplier;
use crate::numeric::likelihood::{Evaluator, Model, Space};
use crate::script::{Names, Value};

const RELATIVE: &str = "log-likelihood, from its maximum";

functions! {
    /// The paths of fits of one model, on contours of its log-likelihood below the maximum. `fits` is a map or an
    /// array. `parameters` chooses the two axes; the others stay at their best values.
    /// > let model = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }).model;
    /// > plot_paths(#{ EM: fit(model, #{ method: "em" }), Newton: fit(model, #{ method: "newton" }) })
    fn plot_paths(fits: Value, parameters: Option<Names>; frame: Frame) { frame.apply(paths(&named_fits(&fits)?, parameters)?)? }

    /// How far each iteration of each fit is below the highest log-likelihood that any reached.
    /// > let model = abo_em(#{ A: 725, AB: 72, B: 258, O: 1073 }).model;
    /// > plot_gaps(#{ EM: fit(model, #{ method: "em" }), Newton: fit(model, #{ method: "newton" }) })
    fn plot_gaps(fits: Value; frame: Frame) {
        let trace = |(name, fitted): (_, Rc<Fitted>)| (name, Trace { names: Vec::new(), steps: fitted.fit.run.steps.clone() });
        let traces: Vec<_> = named_fits(&fits)?.into_iter().map(trace).collect();
        let top = traces.iter().map(|entry| entry.1.top()).fold(NA, f64::max);
        let layers = traces.into_iter().map(|(label, trace)| Layer { label, ..trace.gap(top).into() }).collect();
        frame.apply(Chart { layers, ..Trace::gap_frame() }.into())?
    }
}

/// The curve or the contours around the maximum.
pub fn of_model(model: &Model) -> Result<Figure> {
    let fitted = Fitted::from(Fit::new(model, &Plan::safe(Plan::STARTS))?);
    let (axes, mut profiler) = (default_axes(&model.space)?, Profiler::new(&fitted.fit)?);
    let grids = axes.iter().map(|&i| covering(&mut profiler, &fitted, i, 81)).collect::<Result<Vec<_>>>()?;
    let top = fitted.fit.point();
    let height = axes.get(1).map_or(0.0, |&i| top[i]);
    Ok(landscape(&fitted.fit, &axes, grids)?.with(Mark::point(top[axes[0]], height).labelled("maximum")).into())
}

fn default_axes(space: &Space) -> Result<Vec<usize>> {
    match space.dimension() {
        0 => bail!("every parameter is fixed, so there is nothing to draw"),
        dimension => Ok(space.free().into_iter().take(dimension.min(2)).collect()),
    }
}

/// The log-likelihood over one or two parameters, with the others where the fit left them.
fn landscape(fit: &Fit, axes: &[usize], grids: Vec<Vec<f64>>) -> Result<Chart> {
    let space = Space { start: fit.point().to_vec(), ..fit.model.space.clone() };
    let mut evaluator = Evaluator::new(&fit.model, &fit.run.steps[0].parameters)?;
    let top = fit.run.steps.iter().map(|step| step.ln_likelihood).filter(|value| value.is_finite()).fold(NA, f64::max);
    let mut height = |values: &[(usize, f64)]| {
        limits::check()
            .and_then(|()| space.fixing(values).map_or(Ok(NA), |held| Ok(evaluator.value(&held.start)? - top)))
    };
    let (x, x_name) = (grids[0].clone(), &space.names[axes[0]]);
    let (&[across, up], [_, y]) = (axes, &grids[..]) else {
        let heights = x.iter().map(|&x| height(&[(axes[0], x)])).collect::<Result<_>>()?;
        return Ok(Chart::new("Log-likelihood", x_name, RELATIVE).with(Mark::line(x, heights).colored(Color::MUTED)));
    };
    let z: Vec<f64> = y
        .iter()
        .flat_map(|&y| x.iter().map(move |&x| [(across, x), (up, y)]))
        .map(|values| height(&values))
        .collect::<Result<_>>()?;
    let depths: Vec<f64> = z.iter().filter(|z| z.is_finite() && **z < 0.0).map(|z| -z).collect();
    let mut levels: Vec<f64> = summary::quantiles(&depths, &[0.9, 0.75, 0.55, 0.35, 0.2, 0.1, 0.04, 0.01])
        .iter()
        .map(|&depth| -round_significant(depth, 1))
        .collect();
    levels.dedup();
    let contours = Mark::Contours { surface: Surface { x, y: y.clone(), z }.into(), levels, names: Vec::new() };
    Ok(Chart::new("Log-likelihood, from its maximum", x_name, &space.names[up])
        .with(contours.colored(Color::MUTED.faded(0.7))))
}

pub fn paths(fits: &[(Option<String>, Rc<Fitted>)], parameters: Option<Names>) -> Result<Figure> {
    let height = |fit: &Fit| if fit.ln_likelihood().is_finite() { fit.ln_likelihood() } else { f64::NEG_INFINITY };
    let best = fits
        .iter()
        .map(|entry| &entry.1.fit)
        .max_by(|a, b| height(a).total_cmp(&height(b)))
        .ok_or_else(|| error!("there are no fits"))?;
    let space = &best.model.space;
    let axes = parameters
        .map_or_else(|| default_axes(space), |names| names.0.iter().map(|name| space.position(name)).collect())?;
    if fits.iter().any(|entry| entry.1.fit.model.space.names != space.names) || !matches!(axes.len(), 1 | 2) {
        bail!("the fits must be of one model, and the picture of one or two of its parameters");
    }
    let visited = |fit: &Fit, i: usize| fit.run.steps.iter().map(|step| step.parameters[i]).collect::<Vec<_>>();
    let grid = |&i: &usize| {
        let all: Vec<f64> = fits.iter().flat_map(|entry| visited(&entry.1.fit, i)).filter(|x| x.is_finite()).collect();
        let [low, high] = [f64::min, f64::max].map(|pick| all.iter().copied().fold(NA, pick));
        let margin = (0.3 * (high - low)).max(0.1 * space.scale(i, high));
        evenly((low - margin).max(space.bounds[i][0]), (high + margin).min(space.bounds[i][1]), 101)
    };
    let mut chart = landscape(best, &axes, axes.iter().map(grid).collect())?;
    for (label, fitted) in fits {
        let heights = || fitted.fit.run.steps.iter().map(|step| step.ln_likelihood - best.ln_likelihood()).collect();
        let path =
            Mark::path(visited(&fitted.fit, axes[0]), axes.get(1).map_or_else(heights, |&i| visited(&fitted.fit, i)));
        chart.layers.push(Layer { label: label.clone(), ..path.into() });
    }
    let end = Mark::point(best.point()[axes[0]], axes.get(1).map_or(0.0, |&i| best.point()[i]));
    Ok(chart.with(end.colored(Color::INK)).into())
}

pub fn profile_curve(
    fitted: &Fitted,
    index: usize,
    x: &[f64],
    heights: Vec<f64>,
    interval: [f64; 2],
    level: f64,
) -> Chart {
    let (name, estimate) = (&fitted.fit.model.space.names[index], fitted.fit.point()[index]);
    let (se, cutoff) = (fitted.fit.standard_errors(&fitted.covariance)[index], -0.5 * normal_multiplier(level).powi(2));
    let lowest = heights.iter().copied().filter(|height| height.is_finite()).fold(1.3 * cutoff, f64::min).max(-12.0);
    let mut chart = Chart::new(format!("Profile likelihood of {name}"), name, RELATIVE)
        .with(Layer { color: Some(Color::series(0)), ..Mark::line(x.to_vec(), heights).labelled("profile") })
        .with(Layer {
            color: Some(Color::series(0)),
            ..Mark::Band([interval[0].max(x[0]), interval[1].min(x[x.len() - 1])])
                .labelled(format!("{}% interval", brief(100.0 * level)))
        })
        .with(Mark::Horizontal(cutoff));
    if se > 0.0 {
        let parabola = Mark::line(x.to_vec(), x.iter().map(|x| -0.5 * ((x - estimate) / se).powi(2)).collect());
        chart.layers.push(Layer { dashed: true, color: Some(Color::series(1)), ..parabola.labelled("Wald") });
    }
    chart.y.range = Some([lowest, -0.06 * lowest]);
    chart
}

/// The contours are the joint confidence regions.
pub fn profile_surface(fit: &Fit, [across, up]: [usize; 2], mut surface: Surface) -> Chart {
    const FLOOR: f64 = -10.0;
    let names = &fit.model.space.names;
    let (shape, mut chart) = (
        std::sync::Arc::new(surface.clone()),
        Chart::new("Profile log-likelihood, with 50%, 95% and 99% regions", &names[across], &names[up]),
    );
    surface.z.iter_mut().filter(|z| **z < FLOOR).for_each(|z| *z = FLOOR);
    chart.layers = vec![
        Mark::Cells(surface.into()).into(),
        Mark::Contours {
            surface: shape,
            levels: [0.01f64, 0.05, 0.5].map(f64::ln).into(),
            names: vec!["99%", "95%", "50%"],
        }
        .into(),
    ];
    chart.with(Mark::point(fit.point()[across], fit.point()[up]).colored(Color::INK))
}
