//! Between map distance and recombination fraction.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapFunction {
    /// Crossovers fall independently.
    Haldane,
    /// One crossover discourages another nearby.
    Kosambi,
}

impl MapFunction {
    pub fn theta(self, distance_cm: f64) -> f64 {
        match self {
            Self::Haldane => -0.5 * (-distance_cm / 50.0).exp_m1(),
            Self::Kosambi => 0.5 * (distance_cm / 50.0).tanh(),
        }
    }

    pub fn distance_cm(self, theta: f64) -> f64 {
        match self {
            Self::Haldane => -50.0 * (-2.0 * theta).ln_1p(),
            Self::Kosambi => 50.0 * (2.0 * theta).atanh(),
        }
    }
}
