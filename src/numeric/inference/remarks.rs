//! What a fit has to say of itself.

use super::diagnosis::Status;
use super::fit::{Fit, Method, SAME};
use crate::base::words;
use crate::data::number::brief;
use crate::numeric::{em, optimize};

impl Fit {
    /// A log-likelihood is nearly always negative at some of the scattered `starts`.
    pub(super) fn suspect(&self, starts: &[optimize::Step]) -> Option<&'static str> {
        let (top, most) = (self.ln_likelihood(), self.observations.unwrap_or(1.0));
        let are_chances = |step: &optimize::Step| {
            self.model
                .formula
                .terms(&step.parameters)
                .is_ok_and(|terms| terms.iter().all(|term| (0.0..=1.0).contains(term)))
        };
        if self.model.title.is_some() || !starts.iter().all(|start| start.ln_likelihood >= 0.0) || top <= 0.0 {
            None
        } else if top <= most
            && starts.len() > 1
            && starts.iter().any(|start| start.ln_likelihood < top)
            && starts.iter().all(are_chances)
        {
            Some("every value is from 0 to 1, as a likelihood's are: if it is one, take its log")
        } else if self.failure.is_some()
            || self.status().contains(&Status::Unbounded)
            || self.ends.iter().any(|end| end.0.ln_likelihood == f64::INFINITY)
        {
            Some(
                "`fit` maximises: if this is a negative log-likelihood, as for `optim` or SciPy, remove the minus sign",
            )
        } else {
            None
        }
    }

    pub(super) fn remarks(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if let [first, ..] = em::falls(&self.run)[..]
            && matches!(self.plan.method, Method::Em { .. })
        {
            notes.push(format!(
                "the log-likelihood fell in iteration {first}, which EM cannot do: check the E and M steps against it"
            ));
        }
        if self.failure.is_some() {
            return notes;
        }
        for (status, remark) in [
            (
                Status::Boundary,
                "on the boundary, so with no standard error (the others' take it as fixed; use a profile interval)",
            ),
            (
                Status::Flat,
                "not identifiable, since the likelihood is flat along a ridge here and other values fit as well",
            ),
            (Status::Unbounded, "with no finite estimate, since the likelihood never falls as they run off"),
            (
                Status::Irregular,
                "with no standard error, since the likelihood is far from a parabola (use a profile interval)",
            ),
        ] {
            notes.extend(
                Some(self.named(status))
                    .filter(|names| !names.is_empty())
                    .map(|names| format!("{remark}: {}", words::quoted_list(&names))),
            );
        }
        let (top, se) = (self.ln_likelihood(), self.standard_errors(&self.covariance()));
        let lower: Vec<f64> = self
            .ends
            .iter()
            .filter(|end| end.1 && end.0.ln_likelihood < top - SAME)
            .map(|end| end.0.ln_likelihood)
            .collect();
        if let Some(second) = lower.iter().copied().reduce(f64::max) {
            notes.push(format!("the starts disagree: {} of {} ended at a lower maximum, the best of them {} below this one; see `.starts`", lower.len(), self.ends.len(), brief(top - second)));
        }
        let is_apart = |end: &[f64]| (0..se.len()).any(|i| (end[i] - self.point()[i]).abs() > 0.5 * se[i]);
        if let Some((twin, _)) = self
            .ends
            .iter()
            .find(|(end, is_top)| *is_top && end.ln_likelihood >= top - SAME && is_apart(&end.parameters))
        {
            notes.push(format!(
                "another start found an equally high maximum, at {}",
                self.model.space.describe(&twin.parameters)
            ));
        }
        if let Some((wild, _)) = self.ends.iter().find(|(end, is_top)| !is_top && end.ln_likelihood > top + SAME) {
            notes.push(format!(
                "one start climbed higher without reaching a maximum, towards {}",
                self.model.space.describe(&wild.parameters)
            ));
        }
        notes.extend(self.is_on_grid().then(|| {
            "this is the best point of the grid and not the maximum, so it has no standard errors".to_owned()
        }));
        notes.extend(self.untraced.as_ref().map(|reason| {
            format!("the log-likelihood was interpreted, with derivatives by finite differences: {reason}")
        }));
        notes
    }
}
