//! Logistic regression at each variant, started from the fit that has none. A variant at which that does not converge
//! briskly goes to the solver of `glm`, which tells separation from a slow climb.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::{Design, Finding, Firth, Remark, Terms, Tester};
use crate::base::simd::vectorized;
use crate::base::{Result, limits};
use crate::genetics::population::counts::Group;
use crate::genetics::population::row::{COPIES, Row, members};
use crate::numeric::regression::logistic::{Estimate, Logistic, Null};
use crate::numeric::regression::tiles::{TILE, Tile, Tiles};
use crate::numeric::regression::{Link, Outcome, Problem, basis_of, independent_columns};

pub struct Binary<'a> {
    design: &'a Design,
    firth: Firth,
    terms: Terms,
    /// Everyone, the controls and the cases.
    groups: [Group; 3],
    shared: Tiles,
    reach: Vec<f64>,
    response: Vec<Tile>,
    offset: Vec<Tile>,
    /// `None` if the covariates alone separate.
    null: Option<Null>,
}

fn problem(design: DMatrix<f64>, response: Vec<f64>, offset: Vec<f64>) -> Problem {
    Problem {
        link: Link::Logit,
        design: Arc::new(design),
        weights: vec![1.0; response.len()].into(),
        response: response.into(),
        offset: offset.into(),
    }
}

impl<'a> Binary<'a> {
    pub fn new(design: &'a Design, firth: Firth) -> Result<Self> {
        let (basis, status) =
            (basis_of(&design.covariates), design.response.iter().map(|&y| Some(y == 1.0)).collect::<Vec<_>>());
        let null = match problem(basis.clone(), design.response.clone(), design.offset.clone()).solve()? {
            Outcome::Solved(fit) if !fit.diverging.contains(&true) => {
                fit.covariance.try_inverse().map(|information| Null {
                    coefficients: fit.coefficients,
                    people: status.len(),
                    information,
                    means: Tiles::column(fit.predictor.map(|predictor| Link::Logit.mean(predictor)).as_slice()),
                })
            }
            _ if firth == Firth::Never => {
                bail!("the covariates alone separate the cases from the controls"; "drop the one that does, or leave `firth` out")
            }
            _ => None,
        };
        let ([controls, cases], terms) = (Group::by_status(&design.calls, &status), Terms::new(design));
        Ok(Self {
            groups: [Group::everyone(&design.calls), controls, cases],
            shared: Tiles::of(&basis),
            reach: basis.column_iter().map(|column| column.amax()).chain(vec![2.0; terms.len()]).collect(),
            response: Tiles::column(&design.response),
            offset: Tiles::column(&design.offset),
            design,
            firth,
            terms,
            null,
        })
    }

    /// Writes the terms, less their means, which keeps them apart from the intercept.
    fn expand(&self, row: &Row, means: [f64; 2], own: &mut Tiles) {
        for (term, values) in self.terms.values.iter().enumerate() {
            let values = values.map(|values| COPIES.map(|copies| values[usize::from(copies)] - means[term]));
            let pairs: [[f64; 2]; 16] = std::array::from_fn(|codes| [values[0][codes & 3], values[0][codes >> 2]]);
            vectorized(
                #[inline(always)]
                || {
                    for (tile, bytes) in
                        own.tiles[term..].iter_mut().step_by(own.width).zip(row.bytes().as_chunks::<{ TILE / 4 }>().0)
                    {
                        for (four, byte) in tile.as_chunks_mut::<4>().0.iter_mut().zip(bytes) {
                            let ([a, b], [c, d]) = (pairs[usize::from(byte & 15)], pairs[usize::from(byte >> 4)]);
                            *four = [a, b, c, d];
                        }
                    }
                },
            );
            for person in members(self.design.calls.copies_held(0)[1].iter().copied()) {
                own.tiles[person / TILE * own.width + term][person % TILE] =
                    self.terms.value(term, person, row.copies(person)) - means[term];
            }
        }
    }

    /// Whether some term is never lower in one of the two groups than in the other.
    fn plainly_separates(&self, variant: usize, row: &Row) -> bool {
        let counts = [1, 2].map(|group| self.groups[group].count(&self.design.calls, variant, row));
        (0..self.terms.len()).any(|term| {
            let span = |counts| {
                self.terms.classes(counts).fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], (_, values)| {
                    [low.min(values[term]), high.max(values[term])]
                })
            };
            let [controls, cases] = counts.each_ref().map(span);
            controls[1] <= cases[0] || cases[1] <= controls[0]
        })
    }

    /// On the called alone, and without any covariate that is redundant among them.
    fn carefully(&self, row: &Row) -> Result<(Option<Estimate>, Remark)> {
        let (people, shared): (Vec<usize>, _) = (members(row.called.iter().copied()).collect(), self.shared.width);
        let value = |i: usize, j: usize| {
            if j < shared {
                self.design.covariates[(people[i], j)]
            } else {
                self.terms.value(j - shared, people[i], row.copies(people[i]))
            }
        };
        let (all, take) = (DMatrix::from_fn(people.len(), shared + self.terms.len(), value), |values: &[f64]| {
            people.iter().map(|&person| values[person]).collect()
        });
        let kept = independent_columns(&all);
        let problem = problem(all.select_columns(&kept), take(&self.design.response), take(&self.design.offset));
        if people.len() <= kept.len() || problem.response.iter().all(|&y| y == problem.response[0]) {
            return Ok((None, Remark::TooFew));
        } else if !(shared..all.ncols()).all(|term| kept.contains(&term)) {
            return Ok((None, Remark::Constant));
        }
        let plain = (self.firth != Firth::Always).then(|| problem.solve()).transpose();
        match plain.or_else(|error| if error.is_catchable() { Ok(None) } else { Err(error) })? {
            Some(Outcome::Solved(fit)) if !fit.diverging.contains(&true) => {
                Ok((Some(Estimate { coefficients: fit.coefficients, covariance: fit.covariance }), Remark::None))
            }
            _ if self.firth == Firth::Never => Ok((None, Remark::Separated)),
            _ => Ok(problem.firth()?.map_or((None, Remark::Separated), |fit| (Some(fit), Remark::Firth))),
        }
    }

    fn fit(&self, variant: usize, row: &Row, own: &mut Tiles, trials: &mut [Tile]) -> Result<Finding> {
        let counts = self.groups[0].count(&self.design.calls, variant, row);
        let called = counts.called() as usize;
        let Some(means) = self.terms.means(&counts) else { return Ok(Finding::blank(called, Remark::Constant)) };
        let needs_firth = self.firth == Firth::Always || self.plainly_separates(variant, row);
        if needs_firth && self.firth == Firth::Never {
            return Ok(Finding::blank(called, Remark::Separated));
        }
        self.expand(row, means, own);
        row.missing().for_each(|person| trials[person / TILE][person % TILE] = 0.0);
        let model = Logistic {
            shared: &self.shared,
            own,
            reach: &self.reach,
            response: &self.response,
            trials,
            offset: &self.offset,
        };
        let quick = match &self.null {
            Some(null) if needs_firth => model
                .firth(null.coefficients.clone().resize_vertically(self.reach.len(), 0.0))?
                .map(|fit| (Some(fit), Remark::Firth)),
            Some(null) => model.newton(null, called).map(|fit| (Some(fit), Remark::None)),
            None => None,
        };
        row.missing().for_each(|person| trials[person / TILE][person % TILE] = 1.0);
        Ok(match quick.map_or_else(|| self.carefully(row), Ok)? {
            (Some(Estimate { coefficients, covariance }), remark) => {
                let first = coefficients.len() - self.terms.len();
                Finding {
                    remark,
                    ..Finding::wald(
                        called,
                        &coefficients.as_slice()[first..],
                        |a, b| covariance[(first + a, first + b)],
                        None,
                    )
                }
            }
            (None, remark) => Finding::blank(called, remark),
        })
    }
}

impl Tester for Binary<'_> {
    fn test(&self, first: usize, rows: &[Row]) -> Result<Vec<Finding>> {
        let (mut own, mut trials) = (
            Tiles::from_fn(self.design.response.len(), self.terms.len(), |_, _| 0.0),
            Tiles::column(&vec![1.0; self.design.response.len()]),
        );
        (first..)
            .zip(rows)
            .map(|(variant, row)| limits::check().and_then(|()| self.fit(variant, row, &mut own, &mut trials)))
            .collect()
    }
}
