//! The linear mixed model at each variant. The variance ratio is fitted again with the variant in the model, starting
//! from its value without. A missing call counts as the mean, since dropping a person would need a new decomposition.

use nalgebra::DMatrix;

use super::sums::{Block, STRIP, Strips, add_scaled};
use super::{Design, Finding, Remark, Terms, Tester, linear, ln_p_value};
use crate::base::simd::vectorized;
use crate::base::{Result, limits};
use crate::data::NA;
use crate::genetics::population::Calls;
use crate::genetics::population::counts::Group;
use crate::genetics::population::row::Row;
use crate::numeric::dense;
use crate::numeric::regression::basis_of;
use crate::numeric::regression::mixed::{Criterion, LARGEST_SHARE, Mixed, Profiled};
use crate::numeric::regression::tiles::{TILE, Tile, Tiles};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// By restricted maximum likelihood.
    Wald,
    LikelihoodRatio,
    Score,
}

/// A trait and its covariates, in the basis of the relationship matrix's eigenvectors.
pub struct Components {
    rows: usize,
    spectrum: Vec<Tile>,
    /// The matrix's mean diagonal, by which the spectrum was divided.
    scale: f64,
    shared: Tiles,
    none: Tiles,
}

#[derive(Clone, Copy, Debug)]
pub struct Heritability {
    /// The genetic share of the variance that the covariates leave.
    pub share: f64,
    /// NA on a boundary.
    pub se: f64,
    pub interval: [f64; 2],
    pub genetic: f64,
    pub residual: f64,
    /// Twice the gain in the restricted log-likelihood over no genetic variance.
    pub statistic: f64,
}

impl Components {
    /// With the eigenvectors.
    pub fn new(design: &Design, relationships: &DMatrix<f64>) -> Result<(Self, DMatrix<f64>)> {
        let ((values, vectors), rows) = (dense::eigen(relationships)?, design.response.len());
        if values[0] <= 0.0 || values[rows - 1] < -1e-5 * values[0] {
            bail!("the relationship matrix has the negative eigenvalue {:.2e}", values[rows - 1]; "make it with `relationship_matrix`, with missing calls as the mean");
        } else if values[0] - values[rows - 1] <= 1e-9 * values[0] {
            bail!("no one in the analysis is related, so genetic variance cannot be told from the rest");
        }
        let (basis, scale) = (basis_of(&design.covariates), values.iter().sum::<f64>() / rows as f64);
        let (residual, mut columns) = (linear::residual(design, &basis)?, basis.insert_column(0, 0.0));
        columns.set_column(0, &residual);
        let spectrum = Tiles::column(&values.iter().map(|value| value.max(0.0) / scale).collect::<Vec<_>>());
        let shared = Tiles::of(&dense::product(dense::view(&vectors).transpose(), dense::view(&columns)));
        Ok((Self { rows, spectrum, scale, shared, none: Tiles::from_fn(rows, 0, |_, _| 0.0) }, vectors))
    }

    fn model<'a>(&'a self, own: &'a Tiles, criterion: Criterion) -> Mixed<'a> {
        Mixed { rows: self.rows, spectrum: &self.spectrum, shared: &self.shared, own, criterion }
    }

    /// The interval ends where the restricted log-likelihood has fallen by `drop`.
    pub fn heritability(&self, drop: f64) -> Result<Heritability> {
        let model = self.model(&self.none, Criterion::Restricted);
        let (top, curvature) = model.maximum()?;
        let residual = top.residual_squares / top.residual_df;
        Ok(Heritability {
            share: if top.share == LARGEST_SHARE { 1.0 } else { top.share },
            se: if top.share > 0.0 && top.share < LARGEST_SHARE { curvature.sqrt().recip() } else { NA },
            interval: model.interval(&top, drop)?,
            genetic: residual * top.share / (1.0 - top.share) / self.scale,
            residual,
            statistic: (2.0 * (top.ln_likelihood - model.at(0.0)?.ln_likelihood)).max(0.0),
        })
    }
}

pub struct Rotated {
    calls: Calls,
    terms: Terms,
    everyone: Group,
    test: Test,
    pub components: Components,
    vectors: Strips,
    /// The fit without any variant, by the criterion that the test needs, and its curvature.
    null: Profiled,
    curvature: f64,
    restricted_share: f64,
}

impl Rotated {
    pub fn new(design: &Design, relationships: &DMatrix<f64>, test: Test) -> Result<Self> {
        let (components, vectors) = Components::new(design, relationships)?;
        let (restricted, curvature) = components.model(&components.none, Criterion::Restricted).maximum()?;
        let (restricted_share, curvature) = (restricted.share, curvature.max(1.0));
        // A centred matrix has a zero eigenvalue, which gives the full likelihood a false peak where the share is 1.
        let null = if test == Test::Wald {
            restricted
        } else {
            components.model(&components.none, Criterion::Full).climb(restricted_share, curvature)?
        };
        let (calls, everyone) = (design.calls.clone(), Group::everyone(&design.calls));
        Ok(Self {
            calls,
            terms: Terms::new(design),
            everyone,
            test,
            components,
            vectors: Strips::new(&vectors),
            null,
            curvature,
            restricted_share,
        })
    }

    fn fit(&self, called: usize, own: &Tiles) -> Result<Finding> {
        let (terms, first) = (own.width, self.components.shared.width - 1);
        let (restricted, full) =
            (self.components.model(own, Criterion::Restricted), self.components.model(own, Criterion::Full));
        let fit = restricted.climb(self.restricted_share, self.curvature)?;
        let raw =
            |term: usize| own.tiles[term..].iter().step_by(terms).flatten().map(|value| value * value).sum::<f64>();
        if (0..terms).any(|term| fit.unscaled[(first + term, first + term)] * raw(term) * (1.0 - fit.share) > 1e10) {
            return Ok(Finding::blank(called, Remark::Constant));
        }
        let covariance =
            |a: usize, b: usize| fit.unscaled[(first + a, first + b)] * fit.residual_squares / fit.residual_df;
        let mut finding =
            Finding::wald(called, &fit.coefficients.as_slice()[first..], covariance, Some(fit.residual_df));
        finding.ln_p[0] = match self.test {
            Test::Wald => finding.ln_p[0],
            Test::LikelihoodRatio => {
                // If the variant's fit has climbed to another peak, the null must be given the same chance.
                let wide = full.climb(self.null.share, self.curvature)?;
                let there = self.components.model(&self.components.none, Criterion::Full).at(wide.share)?;
                ln_p_value(
                    (2.0 * (wide.ln_likelihood - there.ln_likelihood.max(self.null.ln_likelihood))).max(0.0),
                    terms,
                    None,
                )
            }
            Test::Score => {
                let explained = 1.0 - full.at(self.null.share)?.residual_squares / self.null.residual_squares;
                ln_p_value(self.components.rows as f64 * explained.max(0.0), terms, Some(fit.residual_df))
            }
        };
        Ok(finding)
    }
}

impl Tester for Rotated {
    fn test(&self, first: usize, rows: &[Row]) -> Result<Vec<Finding>> {
        let (block, people, terms) = (Block::new(rows), self.calls.people(), self.terms.len());
        let counts: Vec<_> =
            (first..).zip(rows).map(|(variant, row)| self.everyone.count(&self.calls, variant, row)).collect();
        let (means, missing): (Vec<_>, Vec<Vec<usize>>) =
            counts.iter().zip(rows).map(|(counts, row)| (self.terms.means(counts), row.missing().collect())).unzip();
        let mut rotated = vec![Tiles::from_fn(people, terms, |_, _| 0.0); rows.len()];
        for (strip, term) in (0..self.vectors.len()).flat_map(|strip| (0..terms).map(move |term| (strip, term))) {
            limits::check()?;
            let sums = self.vectors.sums(strip, &self.terms, term, &block);
            vectorized(
                #[inline(always)]
                || {
                    for (index, (mut sum, own)) in sums.into_iter().zip(&mut rotated).enumerate() {
                        let mean = means[index].map_or(0.0, |means| means[term]);
                        for &person in &missing[index] {
                            sum = add_scaled(sum, mean, &self.vectors.strip(strip)[person]);
                        }
                        for (place, value) in (strip * STRIP..people).zip(sum) {
                            own.tiles[place / TILE * terms + term][place % TILE] = value;
                        }
                    }
                },
            );
        }
        let finding = |index: usize| {
            let blank = Finding::blank(counts[index].called() as usize, Remark::Constant);
            let fit = means[index].map_or(Ok(blank), |_| self.fit(blank.people as usize, &rotated[index]));
            fit.or_else(|error| if error.is_catchable() { Ok(blank) } else { Err(error) })
        };
        (0..rows.len()).map(finding).collect()
    }
}
