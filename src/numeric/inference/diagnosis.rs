//! Is this point a maximum, and which standard errors does it support?

use nalgebra::DMatrix;

use crate::base::Result;
use crate::data::NA;
use crate::numeric::likelihood::{Evaluator, Local, Space};
use crate::numeric::optimize::face::{self, Ray, Spectrum};

/// Later kinds are the graver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Regular,
    /// The log-likelihood is far from a parabola within one standard error.
    Irregular,
    Boundary,
    /// It can move, perhaps with others, at no cost.
    Flat,
    /// The log-likelihood does not fall however far it goes.
    Unbounded,
    Fixed,
}

#[derive(Clone, Debug)]
pub struct Diagnosis {
    pub local: Local,
    /// What one more Newton step would gain.
    pub shortfall: f64,
    /// A better point close by, if this is a saddle or a minimum.
    pub higher: Option<Vec<f64>>,
    pub status: Vec<Status>,
    /// The inverse information along the directions that have any, with the boundary held.
    pub inverse: DMatrix<f64>,
}

/// The log-likelihood a step away from the point on each side.
struct Probe {
    drop: f64,
    /// The share of the step that the constraints allowed.
    share: f64,
}

impl Diagnosis {
    pub fn new(evaluator: &mut Evaluator, space: &Space, point: &[f64]) -> Result<Self> {
        let local = evaluator.local(space, point, true)?;
        let status = space.fixed.iter().map(|&fixed| if fixed { Status::Fixed } else { Status::Regular }).collect();
        let mut diagnosis = Self {
            local,
            shortfall: f64::INFINITY,
            higher: None,
            status,
            inverse: DMatrix::from_element(space.len(), space.len(), NA),
        };
        if diagnosis.local.is_finite() {
            diagnosis.examine(evaluator, space, point)?;
        }
        Ok(diagnosis)
    }

    fn mark(&mut self, index: usize, status: Status) {
        self.status[index] = self.status[index].max(status);
    }

    fn examine(&mut self, evaluator: &mut Evaluator, space: &Space, point: &[f64]) -> Result<()> {
        let flat = if evaluator.untraced.is_some() { 1e-6 } else { 1e-9 };
        let Local { value, gradient, information } = self.local.clone();
        let step = face::newton_step(space, point, &gradient, &information).0;
        let share = Ray::new(space, point, step.clone()).reach.min(1.0);
        self.shortfall = step.dot(&gradient) * share * (1.0 - 0.5 * share);

        let active = face::active(space, point);
        active.iter().flat_map(|constraint| constraint.members()).for_each(|i| self.mark(i, Status::Boundary));
        self.inverse = Spectrum::new(&information, &face::basis(space, &active))
            .inverse(|value| if value > flat { value.recip() } else { 0.0 });
        // What is left of a simplex may be unable to move at all.
        for i in space.free() {
            if space.simplexes.iter().any(|simplex| {
                simplex.contains(&i) && simplex.iter().all(|&j| j == i || self.status[j] != Status::Regular)
            }) {
                self.mark(i, if active.is_empty() { Status::Fixed } else { Status::Boundary });
            }
        }

        // A constraint that the gradient does not push against may hide a ridge or a saddle, so it is let go.
        let spectrum =
            Spectrum::new(&information, &face::basis(space, &face::binding(space, &active, &gradient, 1e-7)));
        for (axis, &curvature) in spectrum.vectors.column_iter().zip(&spectrum.values) {
            let direction =
                &spectrum.to_parameters * axis.map(|x| if x.abs() < 1e-4 && curvature.abs() <= flat { 0.0 } else { x });
            let standard_error = curvature.abs().max(flat).sqrt().recip();
            let mut probe = |length: f64| -> Result<Probe> {
                let ray = Ray::new(space, point, length * &direction);
                let share = if ray.reach > 1.0 { 1.0 } else { 0.5 * ray.reach };
                let drop = value - evaluator.value(&ray.at(share))?;
                if drop < -1e-7 - 2.0 * self.shortfall.min(1.0) - 1e-13 * value.abs() && self.higher.is_none() {
                    self.higher = Some(ray.at(share));
                }
                Ok(Probe { drop, share })
            };
            let sides = [probe(standard_error)?, probe(-standard_error)?];
            if curvature <= flat {
                [0.1, -0.1, 1e-2, -1e-2, 1e-3, -1e-3, 1e-5, -1e-5]
                    .into_iter()
                    .try_for_each(|share| probe(share * standard_error).map(drop))?;
            }
            let is_level = |side: &Probe| side.drop.abs() < if side.share == 1.0 { 1e-3 } else { 1e-9 };
            let tried = || sides.iter().filter(|side| side.share > 0.0);
            let status = match tried().filter(|side| is_level(side) && side.share == 1.0).count() {
                1 if tried().any(|side| side.drop > 0.1) && curvature > flat => Status::Unbounded,
                _ if curvature.abs() <= flat || (curvature > 0.0 && tried().count() > 0 && tried().all(is_level)) => {
                    Status::Flat
                }
                _ if curvature > 0.0
                    && tried().count() > 0
                    && tried().all(|side| side.drop > 50.0 * side.share.powi(2)) =>
                {
                    Status::Irregular
                }
                _ => continue,
            };
            let involved = &spectrum.to_parameters
                * axis.map(|x| if x.abs() < if status == Status::Flat { 1e-4 } else { 0.05 } { 0.0 } else { x });
            (0..space.len()).filter(|&i| involved[i].abs() > 1e-9 * involved.amax()).for_each(|i| self.mark(i, status));
        }
        self.look_onwards(evaluator, space, point)
    }

    /// When several parameters run off together, only the way that they came shows it.
    fn look_onwards(&mut self, evaluator: &mut Evaluator, space: &Space, point: &[f64]) -> Result<()> {
        let suspects: Vec<usize> = (0..space.len())
            .filter(|&i| {
                matches!(self.status[i], Status::Irregular | Status::Flat)
                    && space.bounds[i].iter().any(|end| end.is_infinite())
            })
            .collect();
        let mut drop_at = |factor: f64| -> Result<f64> {
            let mut scaled = point.to_vec();
            suspects.iter().for_each(|&i| scaled[i] *= factor);
            space.feasible(&scaled).map_or(Ok(f64::INFINITY), |scaled| Ok(self.local.value - evaluator.value(&scaled)?))
        };
        if !suspects.is_empty() && drop_at(2.0)?.abs() < 1e-6 && drop_at(0.01)? > 1e-3 {
            suspects.iter().for_each(|&i| self.mark(i, Status::Unbounded));
        }
        Ok(())
    }

    /// `matrix`, with NA wherever a parameter has no standard error, and 0 where it is fixed.
    pub fn masked(&self, matrix: &DMatrix<f64>) -> DMatrix<f64> {
        let entry = |i: usize, j: usize| match self.status[i].max(self.status[j]) {
            Status::Regular => matrix[(i, j)],
            Status::Fixed => 0.0,
            _ => NA,
        };
        DMatrix::from_fn(matrix.nrows(), matrix.ncols(), entry)
    }
}
