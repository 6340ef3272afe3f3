//! Pictures of a function of two variables.

use std::rc::Rc;
use std::sync::Arc;

use super::style::Frame;
use crate::base::{Result, limits};
use crate::data::{Matrix, summary};
use crate::display::chart::{Axis, Chart, Mark, Surface, round_steps};
use crate::script::{Argument, Numbers, Runtime, Value};

const MOST_CELLS: usize = 1 << 20;

functions! {
    /// A matrix as coloured cells. Given `x` and `y`, `z` is a function of both, or a matrix with a row for each `x`.
    /// > heat_map(kinship(cousins()))
    /// > heat_map(|p, q| p * q, seq(0, 1, 0.05), seq(0, 1, 0.05))
    fn heat_map(z: Value, x: Option<Numbers>, y: Option<Numbers>; frame: Frame) using runtime {
        let chart = match (x, y) {
            (None, None) => matrix_map(&*checked(&z)?),
            (Some(x), Some(y)) => Chart::default().with(Mark::Cells(surface(runtime, &z, &x, &y)?)),
            _ => bail!("give both `x` and `y`, or neither"),
        };
        frame.apply(chart.into())?
    }

    /// Lines of equal height. `z` is a function of `x` and `y`, or a matrix with a row for each `x`.
    /// > let grid = seq(0.02, 0.98, 0.02);
    /// > contour(|f, c| 6 * log(f) + 2 * log(1 - f) + log(c) + 9 * log(1 - c), grid, grid)
    fn contour(z: Value, x: Numbers, y: Numbers; levels: Option<Numbers>, filled: bool = false, frame: Frame) using runtime {
        let surface = surface(runtime, &z, &x, &y)?;
        let levels = levels.map_or_else(|| round_levels(&surface.z), |levels| levels.to_vec());
        let chart = if filled { Chart::default().with(Mark::Cells(surface.clone())) } else { Chart::default() };
        frame.apply(chart.with(Mark::Contours { surface, levels, names: Vec::new() }).into())?
    }
}

fn check_size(rows: usize, columns: usize) -> Result<()> {
    if !(1..=MOST_CELLS).contains(&rows.saturating_mul(columns)) {
        bail!("the grid is {rows} by {columns}, and must have from 1 to {MOST_CELLS} cells");
    }
    Ok(())
}

fn checked(z: &Value) -> Result<Rc<Matrix>> {
    let matrix = Rc::<Matrix>::cast(z)?;
    check_size(matrix.shape().0, matrix.shape().1).map(|()| matrix)
}

/// Laid out as it prints, with the first row on top.
pub fn matrix_map(matrix: &Matrix) -> Chart {
    let places = |count: usize| (0..count).map(|i| i as f64).collect();
    let surface = Surface {
        x: places(matrix.shape().1),
        y: places(matrix.shape().0),
        z: matrix.values.transpose().as_slice().to_vec(),
    };
    let axis = |names| Axis { categories: Some(names), ..Axis::default() };
    Chart { x: axis(matrix.column_labels()), y: axis(matrix.row_labels()), ..Chart::default() }
        .with(Mark::Cells(surface.into()))
}

fn surface(runtime: &Runtime, z: &Value, x: &[f64], y: &[f64]) -> Result<Arc<Surface>> {
    check_size(x.len(), y.len())?;
    if [x, y]
        .iter()
        .any(|grid| grid.len() < 2 || !grid.is_sorted_by(|a, b| a < b) || !grid.iter().all(|at| at.is_finite()))
    {
        bail!("`x` and `y` must each be two or more rising numbers"; "make them with `seq`");
    }
    let heights = if let Value::Function(f) = z {
        let height =
            |(x, y): (f64, f64)| limits::check().and_then(|()| f64::cast(&runtime.call(f, &[x.into(), y.into()])?));
        y.iter().flat_map(|&y| x.iter().map(move |&x| (x, y))).map(height).collect::<Result<_>>()?
    } else {
        let matrix = checked(z)?;
        if matrix.shape() != (x.len(), y.len()) {
            bail!("`z` is {}, for {} values of `x` and {} of `y`", z.describe(), x.len(), y.len(); "it needs a row for each `x`");
        }
        matrix.values.as_slice().to_vec()
    };
    Ok(Surface { x: x.to_vec(), y: y.to_vec(), z: heights }.into())
}

/// Spread over the bulk of the heights, since a log-likelihood plunges at its edges.
fn round_levels(heights: &[f64]) -> Vec<f64> {
    let finite: Vec<f64> = heights.iter().copied().filter(|z| z.is_finite()).collect();
    match summary::quantiles(&finite, &[0.05, 0.995])[..] {
        [low, high] if high > low => round_steps(low, high, 10.0),
        _ => Vec::new(),
    }
}
