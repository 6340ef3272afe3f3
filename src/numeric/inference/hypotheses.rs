//! Likelihood-ratio, score and Wald tests.

use nalgebra::{DMatrix, DVector};

use super::fit::SAME;
use super::{Fit, Status};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::numeric::distributions::Distribution;
use crate::numeric::likelihood::Space;
use crate::numeric::optimize::face::{self, Spectrum};

#[derive(Clone, Debug)]
pub struct Test {
    pub statistic: f64,
    pub df: usize,
    /// Whether the reference is an even mixture of chi-squares on `df` and `df - 1`.
    pub is_mixture: bool,
    /// Why the reference distribution is in doubt.
    pub caveats: Vec<String>,
}

impl Test {
    pub fn plain(statistic: f64, df: usize) -> Self {
        Self { statistic, df, is_mixture: false, caveats: Vec::new() }
    }

    pub fn p_value(&self) -> f64 {
        let tail =
            |df: usize| if df == 0 { 0.0 } else { Distribution::chi_square(df as f64).tail(self.statistic, true) };
        if self.is_mixture { 0.5 * (tail(self.df) + tail(self.df - 1)) } else { tail(self.df) }
    }
}

/// The parameters that the null fixes, and that are free in the wider space, with their positions in that.
fn released(null: &Fit, wider: &Space) -> Vec<(usize, f64)> {
    let space = &null.model.space;
    let fixed = (0..space.len()).filter(|&i| space.fixed[i]);
    fixed
        .filter_map(|i| {
            Some((
                wider.names.iter().position(|name| *name == space.names[i]).filter(|&j| !wider.fixed[j])?,
                space.start[i],
            ))
        })
        .collect()
}

/// `on_boundary` overrides what the fixed values show.
pub fn likelihood_ratio(null: &Fit, alternative: &Fit, on_boundary: Option<bool>) -> Result<Test> {
    [null, alternative].iter().try_for_each(|fit| fit.failure.clone().map_or(Ok(()), Err))?;
    let (wider, narrower) = (&alternative.model.space, &null.model.space);
    let gain = alternative.ln_likelihood() - null.ln_likelihood();
    if let Some((a, b)) = null.observations.zip(alternative.observations).filter(|(a, b)| a != b) {
        bail!("the fits are of different data: {a} and {b} observations"; "drop the incomplete rows first, with `drop_missing`");
    } else if wider.dimension() <= narrower.dimension() {
        bail!("the first fit has {} free parameters and the second {}", narrower.dimension(), wider.dimension(); "give the restricted fit first; compare others with `aic`");
    } else if gain < -SAME {
        bail!("the restricted fit is the better by {}", brief(-gain); "the models are not nested, or the wider fit missed its maximum");
    }
    let edges = released(null, wider).into_iter().filter(|&(i, value)| wider.reach(i).contains(&value)).count();
    let mut test = Test::plain(2.0 * gain.max(0.0), wider.dimension() - narrower.dimension());
    test.is_mixture = on_boundary.unwrap_or(edges == 1);
    if edges > 1 && on_boundary.is_none() {
        test.caveats.push(format!(
            "{edges} parameters are tested on their boundaries, so this p-value is too large; simulate the null"
        ));
    }
    for (fit, side) in [(null, "null"), (alternative, "alternative")] {
        let lost = [fit.named(Status::Flat), fit.named(Status::Unbounded)].concat();
        if !lost.is_empty() {
            test.caveats.push(format!(
                "the chi-square does not apply, since the {side} cannot estimate {}; simulate the null",
                words::quoted_list(&lost)
            ));
        }
    }
    if let names @ [_, ..] = &null.named(Status::Boundary)[..] {
        test.caveats.push(format!(
            "the chi-square is only a guide, since the null has {} on the boundary",
            words::quoted_list(names)
        ));
    }
    Ok(test)
}

/// Rao's test of the values that `null` fixes and `wider` does not. It uses Fisher's information if the model has it.
pub fn score(null: &Fit, wider: &Space) -> Result<Test> {
    let (mut evaluator, point) = (null.evaluator()?, null.point());
    let df = wider.dimension().saturating_sub(null.model.space.dimension());
    if df == 0 {
        bail!("the fit fixes nothing to test"; "fit the null with `fixed`");
    }
    let local = evaluator.local(wider, point, true)?;
    let information = evaluator.expected_information(wider, point)?.unwrap_or(local.information.clone());
    let spectrum = Spectrum::new(&information, &face::basis(wider, &face::active(&null.model.space, point)));
    if !local.is_finite() || !spectrum.is_positive(1e-9) {
        bail!("the information is not positive at the null, so there is no score test"; "use `lrt`");
    }
    let mut test = Test::plain(local.gradient.dot(&(spectrum.inverse(f64::recip) * &local.gradient)), df);
    if released(null, wider).iter().any(|&(i, value)| wider.reach(i).contains(&value)) {
        test.caveats
            .push("the null is on the boundary, and this two-sided test ignores that; `lrt` allows for it".to_owned());
    }
    Ok(test)
}

pub fn wald(fit: &Fit, covariance: &DMatrix<f64>, values: &[(usize, f64)]) -> Result<Test> {
    fit.failure.clone().map_or(Ok(()), Err)?;
    if let Some(&(i, _)) = values.iter().find(|&&(i, _)| fit.standard_errors(covariance)[i].is_nan()) {
        bail!("`{}` has no standard error", fit.model.space.names[i]; "use `lrt`");
    }
    let distance = DVector::from_iterator(values.len(), values.iter().map(|&(i, value)| fit.point()[i] - value));
    let block = DMatrix::from_fn(values.len(), values.len(), |a, b| covariance[(values[a].0, values[b].0)]);
    let spectrum = Spectrum::new(&block, &DMatrix::identity(values.len(), values.len()));
    // The shares of a whole simplex have one degree of freedom fewer than their number.
    let df = spectrum.values.iter().filter(|&&value| value > 1e-10).count();
    Ok(Test::plain(
        distance.dot(&(spectrum.inverse(|value| if value > 1e-10 { value.recip() } else { 0.0 }) * &distance)),
        df,
    ))
}
