//! Derivatives by finite differences, for a formula that no tape can follow.

use nalgebra::{DMatrix, DVector};

use super::Space;
use crate::base::Result;

/// Offsets in steps, with their weights. The error is of fourth order in the step.
const CENTRAL: [(f64, f64); 4] = [(-2.0, 1.0 / 12.0), (-1.0, -2.0 / 3.0), (1.0, 2.0 / 3.0), (2.0, -1.0 / 12.0)];
const ONE_SIDED: [(f64, f64); 5] = [(0.0, -25.0 / 12.0), (1.0, 4.0), (2.0, -3.0), (3.0, 4.0 / 3.0), (4.0, -0.25)];

pub type Function<'a> = dyn FnMut(&[f64]) -> Result<DVector<f64>> + 'a;

/// For each number, a step that is small beside its distance from a bound and beside the width of the peak.
pub fn steps(space: &Space, point: &[f64], f: &mut Function) -> Result<Vec<f64>> {
    let here = f(point)?.sum();
    let mut step = |i: usize| {
        let [below, above] = [point[i] - space.bounds[i][0], space.bounds[i][1] - point[i]];
        let (room, scale) = (below.min(above), space.scale(i, point[i]));
        if room <= 1e-9 * scale {
            return Ok(1e-5 * scale * if below < above { 1.0 } else { -1.0 });
        }
        let mut step = (1e-3 * scale).min(room / 100.0);
        for _ in 0..6 {
            let mut at = |offset: f64| f(&moved(point, i, offset)).map(|terms| terms.sum());
            if (at(step)? + at(-step)? - 2.0 * here).abs() < 1e-3 {
                break;
            }
            step /= 4.0;
        }
        Ok(step)
    };
    (0..point.len()).map(|i| if space.fixed[i] { Ok(0.0) } else { step(i) }).collect()
}

fn moved(point: &[f64], index: usize, offset: f64) -> Vec<f64> {
    let mut point = point.to_vec();
    point[index] += offset;
    point
}

/// A row for each of the function's `rows` values. `centre` is where the steps were chosen.
pub fn jacobian(
    space: &Space,
    centre: &[f64],
    steps: &[f64],
    point: &[f64],
    rows: usize,
    f: &mut Function,
) -> Result<DMatrix<f64>> {
    let mut jacobian = DMatrix::zeros(rows, point.len());
    for i in space.free() {
        let is_inside = (centre[i] - space.bounds[i][0]).min(space.bounds[i][1] - centre[i]) > 10.0 * steps[i].abs();
        for &(offset, weight) in if is_inside { &CENTRAL[..] } else { &ONE_SIDED } {
            jacobian.column_mut(i).axpy(weight / steps[i], &f(&moved(point, i, offset * steps[i]))?, 1.0);
        }
    }
    Ok(jacobian)
}
