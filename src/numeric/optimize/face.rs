//! Moving inside linear constraints: which of them hold a point back, and the directions that are left.

use nalgebra::{DMatrix, DVector};

use crate::numeric::likelihood::{Constraint, Space};

/// Columns that span the moves which keep the equalities, and keep each of `held` as it is.
pub fn basis(space: &Space, held: &[Constraint]) -> DMatrix<f64> {
    // Numbers that move together share a class. Class `n` does not move.
    let n = space.len();
    let mut class: Vec<usize> = (0..n).map(|i| if space.fixed[i] { n } else { i }).collect();
    for constraint in held {
        let [a, b] = [constraint.above, constraint.below].map(|side| side.map_or(n, |i| class[i]));
        class.iter_mut().filter(|own| **own == a.min(b)).for_each(|own| *own = a.max(b));
    }
    // In each simplex the last number that can move makes up for the others.
    let mut partner = vec![None; n];
    for simplex in &space.simplexes {
        let last = simplex.iter().copied().rfind(|&i| class[i] < n);
        simplex.iter().for_each(|&i| partner[i] = last);
    }
    let leaders: Vec<usize> = (0..n).filter(|&i| class[i] == i && partner[i] != Some(i)).collect();
    DMatrix::from_fn(n, leaders.len(), |i, j| {
        f64::from(class[i] == leaders[j]) - f64::from(partner[leaders[j]] == Some(i))
    })
}

pub fn active(space: &Space, point: &[f64]) -> Vec<Constraint> {
    space.constraints().into_iter().filter(|constraint| constraint.slack(point) <= 0.0).collect()
}

/// Removes from a direction what would break an equality.
fn level(space: &Space, direction: &mut DVector<f64>) {
    (0..space.len()).filter(|&i| space.fixed[i]).for_each(|i| direction[i] = 0.0);
    for simplex in &space.simplexes {
        let free = || simplex.iter().copied().filter(|&i| !space.fixed[i]);
        let mean = free().map(|i| direction[i]).sum::<f64>() / free().count() as f64;
        free().for_each(|i| direction[i] -= mean);
    }
}

/// The active constraints against which the gradient pushes by more than `least`. The pushes are the Lagrange
/// multipliers, found by Hildreth's coordinate ascent, which copes with constraints that repeat each other.
pub fn binding(space: &Space, active: &[Constraint], gradient: &DVector<f64>, least: f64) -> Vec<Constraint> {
    let normal = |constraint: &Constraint| {
        let mut normal = DVector::from_fn(space.len(), |i, _| {
            f64::from(constraint.above == Some(i)) - f64::from(constraint.below == Some(i))
        });
        level(space, &mut normal);
        normal
    };
    let normals: Vec<DVector<f64>> = active.iter().map(normal).collect();
    let (mut rest, mut pushes) = (gradient.clone(), vec![0.0; active.len()]);
    level(space, &mut rest);
    for _ in 0..500 {
        let mut largest = 0f64;
        for (normal, push) in normals.iter().zip(&mut pushes).filter(|(normal, _)| normal.norm_squared() > 0.0) {
            let change = (-normal.dot(&rest) / normal.norm_squared()).max(-*push);
            rest.axpy(change, normal, 1.0);
            *push += change;
            largest = largest.max(change.abs());
        }
        if largest <= 1e-14 * gradient.amax() {
            break;
        }
    }
    active.iter().zip(pushes).filter(|(_, push)| *push > least).map(|(constraint, _)| *constraint).collect()
}

/// A curvature matrix in the directions of a basis, scaled to a unit diagonal, as its principal axes.
pub struct Spectrum {
    pub values: DVector<f64>,
    /// Unit eigenvectors, in the scaled coordinates.
    pub vectors: DMatrix<f64>,
    /// From those coordinates to the parameters.
    pub to_parameters: DMatrix<f64>,
}

impl Spectrum {
    pub fn new(curvature: &DMatrix<f64>, basis: &DMatrix<f64>) -> Self {
        let reduced = basis.tr_mul(&(curvature * basis));
        let scales = reduced.diagonal().map(|d| if d.abs() > 1e-280 { d.abs().sqrt().recip() } else { 1.0 });
        let scaled = DMatrix::from_fn(scales.len(), scales.len(), |i, j| reduced[(i, j)] * scales[i] * scales[j]);
        let eigen = if scaled.is_empty() { None } else { scaled.try_symmetric_eigen(f64::EPSILON, 100_000) };
        let (values, vectors) = eigen.map_or_else(
            || (scales.map(|_| 0.0), DMatrix::identity(scales.len(), scales.len())),
            |eigen| (eigen.eigenvalues, eigen.eigenvectors),
        );
        Self { values, vectors, to_parameters: basis * DMatrix::from_diagonal(&scales) }
    }

    /// The matrix with the same axes, and `invert` of each value along them.
    pub fn inverse(&self, invert: impl Fn(f64) -> f64) -> DMatrix<f64> {
        let axes = &self.to_parameters * &self.vectors;
        &axes * DMatrix::from_diagonal(&self.values.map(invert)) * axes.transpose()
    }

    pub fn is_positive(&self, least: f64) -> bool {
        self.values.iter().all(|&value| value > least)
    }
}

/// The step to the top of a quadratic with this gradient and curvature, along the constraints that hold the point,
/// and whether that quadratic has a top. If it has none, each curvature is taken by its size, so the step goes uphill.
pub fn newton_step(
    space: &Space,
    point: &[f64],
    gradient: &DVector<f64>,
    curvature: &DMatrix<f64>,
) -> (DVector<f64>, bool) {
    const FLATTEST: f64 = 1e-11;
    let active = active(space, point);
    let mut held = binding(space, &active, gradient, 0.0);
    loop {
        let spectrum = Spectrum::new(curvature, &basis(space, &held));
        let along = spectrum.vectors.tr_mul(&spectrum.to_parameters.tr_mul(gradient));
        let step = &spectrum.to_parameters
            * (&spectrum.vectors * along.zip_map(&spectrum.values, |slope, value| slope / value.abs().max(FLATTEST)));
        let outward = |constraint: &&Constraint| !held.contains(constraint) && constraint.along(step.as_slice()) < 0.0;
        match active.iter().filter(outward).min_by(|a, b| a.along(step.as_slice()).total_cmp(&b.along(step.as_slice())))
        {
            Some(&blocking) => held.push(blocking),
            None => return (step, spectrum.is_positive(FLATTEST)),
        }
    }
}

/// A line from a point, which ends where it first meets a constraint.
pub struct Ray<'a> {
    space: &'a Space,
    origin: &'a [f64],
    direction: DVector<f64>,
    pub reach: f64,
    wall: Option<Constraint>,
}

impl<'a> Ray<'a> {
    pub fn new(space: &'a Space, origin: &'a [f64], direction: DVector<f64>) -> Self {
        let meetings =
            space.constraints().into_iter().filter(|constraint| constraint.along(direction.as_slice()) < 0.0);
        let first = meetings
            .map(|wall| (wall.slack(origin).max(0.0) / -wall.along(direction.as_slice()), wall))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        Self {
            space,
            origin,
            direction,
            reach: first.map_or(f64::INFINITY, |first| first.0),
            wall: first.map(|first| first.1),
        }
    }

    /// At its end, the point is on the constraint exactly.
    pub fn at(&self, distance: f64) -> Vec<f64> {
        let mut point: Vec<f64> =
            self.origin.iter().zip(&self.direction).map(|(x, d)| x + distance.min(self.reach) * d).collect();
        match self.wall.filter(|_| distance >= self.reach).map(|wall| (wall.above, wall.below, wall.offset)) {
            Some((Some(high), Some(low), _)) if self.space.fixed[low] => point[high] = point[low],
            Some((Some(high), Some(low), _)) => point[low] = point[high],
            Some((Some(i), None, offset)) => point[i] = offset,
            Some((None, Some(i), offset)) => point[i] = -offset,
            _ => {}
        }
        self.space.feasible(&point).unwrap_or(point)
    }
}
