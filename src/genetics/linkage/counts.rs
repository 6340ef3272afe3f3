//! Linkage from counted meioses of one doubly heterozygous parent.
//!
//! If the parent's phase is unknown, the two counts may be each other's: the likelihood is then a mixture of the
//! two readings, with their prior probabilities as weights.

use std::f64::consts::{LN_2, LN_10};

use super::LodPeak;
use crate::base::Result;
use crate::data::summary::ln_sum_exp;
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::em::EmProblem;
use crate::numeric::likelihood::{Model, Space};
use crate::numeric::special::x_ln_y;

#[derive(Clone, Copy, Debug)]
pub struct Meioses {
    pub recombinants: f64,
    pub non_recombinants: f64,
    /// The prior probability that the counts are as labelled: 1 when the phase is known.
    pub phase_prior: f64,
}

impl Meioses {
    pub fn total(&self) -> f64 {
        self.recombinants + self.non_recombinants
    }

    /// The log of the joint probability of the data with the labelled phase, and with the other.
    fn ln_phases(&self, theta: f64) -> [f64; 2] {
        let ln = |prior: f64, r: f64| prior.ln() + x_ln_y(r, theta) + x_ln_y(self.total() - r, 1.0 - theta);
        [ln(self.phase_prior, self.recombinants), ln(1.0 - self.phase_prior, self.non_recombinants)]
    }

    pub fn lod(&self, theta: f64) -> f64 {
        if theta == 0.5 { 0.0 } else { (ln_sum_exp(&self.ln_phases(theta)) + self.total() * LN_2) / LN_10 }
    }

    /// The posterior probability that the counts are as labelled.
    pub fn phase_posterior(&self, theta: f64) -> f64 {
        let phases = self.ln_phases(theta);
        (phases[0] - ln_sum_exp(&phases)).exp()
    }

    fn expected_share_recombinant(&self, theta: f64) -> f64 {
        let weight = self.phase_posterior(theta);
        (weight * self.recombinants + (1.0 - weight) * self.non_recombinants) / self.total()
    }

    pub fn model(self, start: f64) -> Result<Model> {
        let mut space = Space::default();
        space.scalar("theta", start, [0.0, 0.5])?;
        let classes = |theta: Var| Var::join(&[theta, theta.complement()]).log();
        let model = if self.phase_prior == 1.0 {
            Model::new(space, move |theta| Ok(classes(theta)))
                .with_counts(vec![self.recombinants, self.non_recombinants])
        } else {
            let reading = move |theta: Var, prior: f64, r: f64| {
                Var::from(prior.ln())
                    + Var::from(r) * theta.log()
                    + Var::from(self.total() - r) * theta.complement().log()
            };
            let readings = move |theta| {
                [
                    reading(theta, self.phase_prior, self.recombinants),
                    reading(theta, 1.0 - self.phase_prior, self.non_recombinants),
                ]
            };
            Model::new(space, move |theta| Ok(Var::join(&readings(theta)).ln_sum_exp()))
        };
        Ok(Model { em: Some(std::rc::Rc::new(self)), ..model })
    }

    pub fn peak(&self) -> Result<LodPeak> {
        // An EM step goes uphill, so its direction is that of the slope.
        let mut peak =
            LodPeak::find(&|theta| Ok((self.lod(theta), self.expected_share_recombinant(theta) - theta)), 1000)?;
        peak.theta = self.update(&[peak.theta])?[0];
        Ok(peak)
    }
}

impl EmProblem for Meioses {
    fn update(&self, theta: &[f64]) -> Result<Vec<f64>> {
        let share = self.expected_share_recombinant(theta[0]);
        Ok(vec![if theta[0] == 0.5 && self.phase_prior < 1.0 { 0.5 } else { share.min(0.5) }])
    }

    fn ln_likelihood(&self, theta: &[f64]) -> Result<f64> {
        Ok(ln_sum_exp(&self.ln_phases(theta[0])))
    }
}
