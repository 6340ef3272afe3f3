//! How the phenotype depends on the genotype.

use crate::base::Result;
use crate::numeric::arithmetic::Elementary;
use crate::numeric::autodiff::{Operation, Real, Tape, Var};
use crate::numeric::distributions::{Aspect, Family};
use crate::numeric::random::Stream;

/// For one class of person, by the number of copies of the allele.
#[derive(Clone, Copy, Debug)]
pub struct Chances<R> {
    /// The probability or density of the phenotype, over the exponential of `ln_scale`.
    pub seen: [R; 3],
    pub ln_scale: R,
    /// The chance of being affected.
    pub risk: [R; 3],
}

impl<R: Real> Chances<R> {
    pub fn binary(risk: [R; 3], affected: bool) -> Self {
        Self { seen: if affected { risk } else { risk.map(R::complement) }, ln_scale: 0.0.into(), risk }
    }
}

/// People with the same phenotype and covariates form a class.
pub trait Penetrance {
    fn recorded(&self, parameters: Var) -> Result<Vec<Chances<Var>>>;

    fn plain(&self, point: &[f64]) -> Result<Vec<Chances<f64>>> {
        let flatten = |class: &Chances<Var>| [&class.seen[..], &[class.ln_scale], &class.risk].concat();
        let tape = Tape::record(point, |parameters| {
            Ok(Var::join(&self.recorded(parameters)?.iter().flat_map(flatten).collect::<Vec<_>>()))
        })?;
        Ok(tape
            .terms()
            .chunks(7)
            .map(|x| Chances { seen: [x[0], x[1], x[2]], ln_scale: x[3], risk: [x[4], x[5], x[6]] })
            .collect())
    }

    /// The same number for classes that differ only in their phenotype.
    fn risk_class(&self, class: usize) -> usize;

    fn is_binary(&self) -> bool {
        true
    }

    /// Whether it comes from a script, which a recording might not follow.
    fn is_scripted(&self) -> bool {
        false
    }

    /// For a measurement: one drawn for this class and genotype, and whether it counts as affected.
    fn measure(
        &self,
        _point: &[f64],
        _class: usize,
        _copies: usize,
        _stream: &mut Stream,
    ) -> Result<Option<(f64, bool)>> {
        Ok(None)
    }
}

/// What is known of a person apart from the phenotype.
#[derive(Clone, Debug)]
pub struct Profile {
    pub liability: usize,
    /// Less their means.
    pub covariates: Vec<f64>,
    pub age: f64,
}

/// The built-in penetrances. Each number here is the position of a parameter.
pub struct Standard {
    /// For each liability class, the penetrance or mean of each genotype.
    pub levels: Vec<[usize; 3]>,
    /// Added to the log odds, or to the mean.
    pub effects: Vec<usize>,
    /// The mean and standard deviation of a normal age at onset.
    pub onset: Option<[usize; 2]>,
    /// For a measurement: its standard deviation, and the value above which a person counts as affected.
    pub measurement: Option<(usize, f64)>,
    pub profiles: Vec<Profile>,
    /// Each class's profile and phenotype, which for a disease is 0 or 1.
    pub classes: Vec<(usize, f64)>,
}

fn normal(aspect: Aspect, x: f64, mean: Var, sd: Var) -> Var {
    Var::apply(Operation::Law(Family::Normal, aspect), &[x.into(), mean, sd])
}

impl Standard {
    fn shift<R: Real>(&self, profile: &Profile, parameters: &[R]) -> R {
        R::total(self.effects.iter().zip(&profile.covariates).map(|(&effect, &x)| parameters[effect] * x.into()))
    }

    fn chances(&self, profile: &Profile, phenotype: f64, parameters: &[Var]) -> Chances<Var> {
        let (levels, shift) =
            (self.levels[profile.liability].map(|level| parameters[level]), self.shift(profile, parameters));
        if let Some((sd, threshold)) = self.measurement {
            let logs =
                levels.map(|mean| normal(Aspect::Density { log: true }, phenotype, mean + shift, parameters[sd]));
            let (ln_scale, above) = (Var::join(&logs).peak(0), Aspect::Tail { upper: true, log: false });
            let risk = levels.map(|mean| {
                if threshold.is_nan() {
                    f64::NAN.into()
                } else {
                    normal(above, threshold, mean + shift, parameters[sd])
                }
            });
            return Chances { seen: logs.map(|ln| (ln - ln_scale).map(Elementary::Exp)), ln_scale, risk };
        }
        let odds = shift.map(Elementary::Exp);
        let by_age = self.onset.filter(|_| profile.age.is_finite()).map_or(1.0.into(), |[mean, sd]| {
            normal(Aspect::Tail { upper: false, log: false }, profile.age, parameters[mean], parameters[sd])
        });
        let adjusted = |level: Var| {
            if self.effects.is_empty() { level } else { level * odds / (level.complement() + level * odds) }
        };
        Chances::binary(levels.map(|level| adjusted(level) * by_age), phenotype == 1.0)
    }
}

impl Penetrance for Standard {
    fn recorded(&self, parameters: Var) -> Result<Vec<Chances<Var>>> {
        let parameters = parameters.elements();
        Ok(self
            .classes
            .iter()
            .map(|&(profile, phenotype)| self.chances(&self.profiles[profile], phenotype, &parameters))
            .collect())
    }

    fn risk_class(&self, class: usize) -> usize {
        self.classes[class].0
    }

    fn is_binary(&self) -> bool {
        self.measurement.is_none()
    }

    fn measure(&self, point: &[f64], class: usize, copies: usize, stream: &mut Stream) -> Result<Option<(f64, bool)>> {
        let (Some((sd, threshold)), profile, mut value) =
            (self.measurement, &self.profiles[self.classes[class].0], [0.0])
        else {
            return Ok(None);
        };
        Family::Normal
            .with(&[point[self.levels[profile.liability][copies]] + self.shift(profile, point), point[sd]])?
            .draw(stream, &mut value)?;
        Ok(Some((value[0], value[0] > threshold)))
    }
}
