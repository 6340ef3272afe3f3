//! The elementwise operations that a tape can hold, with their derivatives.

use std::array::from_fn;

use super::jet::Jet;
use super::laws;
use crate::base::Result;
use crate::numeric::arithmetic::{Arithmetic, Comparison, Elementary};
use crate::numeric::distributions::{Aspect, Family};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Unary(Elementary),
    Binary(Arithmetic),
    /// 1 or 0, or NaN if either side is.
    Compare(Comparison),
    /// The point comes first, then the parameters.
    Law(Family, Aspect),
}

impl Operation {
    /// Whether it has derivatives in the arguments that vary.
    pub fn is_smooth_in(self, varying: &[bool]) -> bool {
        match (self, varying) {
            (_, [_, _, _, _, ..]) => false,
            (Self::Law(family, Aspect::Quantile { log, .. }), [_, parameters @ ..]) => {
                !log && !family.is_discrete() && !parameters.contains(&true)
            }
            (Self::Law(Family::Binomial, _), [point, size, _]) => !point && !size,
            (Self::Law(Family::Poisson, _), [point, _]) => !point,
            _ => true,
        }
    }

    #[inline(always)]
    pub fn apply(self, [x, a, b]: [f64; 3]) -> Result<f64> {
        Ok(match self {
            Self::Unary(function) => function.apply(x),
            Self::Binary(operation) => operation.apply(x, a),
            Self::Compare(_) if x.is_nan() || a.is_nan() => f64::NAN,
            Self::Compare(comparison) => comparison.holds(x, a).into(),
            Self::Law(family, aspect) => return aspect.at(family, &[x, a, b][..=family.parameters()]),
        })
    }

    /// The derivatives at these arguments, where the value is `y`. Only those in `varying` arguments are meaningful.
    #[inline(always)]
    pub(super) fn jet(self, arguments: [f64; 3], y: f64, varying: [bool; 3]) -> Jet {
        let [x, a, b] = arguments;
        let two = |first: [f64; 2], [xx, xa, aa]: [f64; 3]| Jet {
            value: y,
            first: [first[0], first[1], 0.0],
            second: [[xx, xa, 0.0], [xa, aa, 0.0], [0.0; 3]],
        };
        match self {
            Self::Unary(function) => {
                let [slope, curvature] = function.derivatives(x, y);
                two([slope, 0.0], [curvature, 0.0, 0.0])
            }
            Self::Binary(Arithmetic::Add) => two([1.0, 1.0], [0.0; 3]),
            Self::Binary(Arithmetic::Subtract) => two([1.0, -1.0], [0.0; 3]),
            Self::Binary(Arithmetic::Multiply) => two([a, x], [0.0, 1.0, 0.0]),
            Self::Binary(Arithmetic::Divide) => two([1.0 / a, -y / a], [0.0, -1.0 / (a * a), 2.0 * y / (a * a)]),
            Self::Binary(Arithmetic::Power) if a == 2.0 && !varying[1] => two([2.0 * x, 0.0], [2.0, 0.0, 0.0]),
            Self::Binary(Arithmetic::Power) => {
                let falling = |factor: f64, by: f64| if factor == 0.0 { 0.0 } else { factor * x.powf(a - by) };
                let ln = if x == 0.0 || !varying[1] { 0.0 } else { x.ln() };
                two([falling(a, 1.0), y * ln], [falling(a * (a - 1.0), 2.0), falling(1.0 + a * ln, 1.0), y * ln * ln])
            }
            Self::Binary(Arithmetic::Remainder) => two([1.0, -Arithmetic::FloorDivide.apply(x, a)], [0.0; 3]),
            Self::Binary(Arithmetic::Larger | Arithmetic::Smaller) => {
                two(if y == x { [1.0, 0.0] } else { [0.0, 1.0] }, [0.0; 3])
            }
            Self::Binary(Arithmetic::FloorDivide) | Self::Compare(_) => y.into(),
            // Written out, since most likelihoods of measurements spend their time here.
            Self::Law(Family::Normal, Aspect::Density { log }) => {
                let r = b.recip();
                let (z, rr) = ((x - a) * r, r * r);
                let first = [-z * r, z * r, (z * z - 1.0) * r];
                let cross = 2.0 * z * rr;
                let second = [[-rr, rr, cross], [rr, -rr, -cross], [cross, -cross, (1.0 - 3.0 * z * z) * rr]];
                let ln = Jet { value: y, first, second };
                if log { ln } else { ln.chain(y, [y, y]) }
            }
            Self::Law(family, aspect) => law_jet(family, aspect, arguments, y, varying),
        }
    }
}

fn law_jet(family: Family, aspect: Aspect, arguments: [f64; 3], y: f64, varying: [bool; 3]) -> Jet {
    let jets = from_fn(|i| if varying[i] { Jet::variable(arguments[i], i) } else { arguments[i].into() });
    let Ok(law) = family.with(&arguments[1..=family.parameters()]) else { return Jet::variable(y, 0) * f64::NAN };
    let ((low, high), x) = (law.support(), arguments[0]);
    let is_outside = match family {
        // A parameter on its edge shrinks these supports, and then the derivatives still matter.
        Family::Binomial => x < 0.0 || x > arguments[1] || (x == arguments[1] && matches!(aspect, Aspect::Tail { .. })),
        Family::Poisson => x < 0.0,
        _ => {
            x < low || x > high || x.is_infinite() || ((x == low || x == high) && matches!(aspect, Aspect::Tail { .. }))
        }
    };
    let (ln, log) = match aspect {
        Aspect::Quantile { upper, .. } => {
            let score = laws::ln_density(family, [Jet::variable(y, 0), jets[1], jets[2]]).first[0];
            let slope = if upper { -1.0 } else { 1.0 } / law.density(y);
            return jets[0].chain(y, [slope, -score * slope * slope]);
        }
        _ if is_outside => return y.into(),
        Aspect::Density { log } => (laws::ln_density(family, jets), log),
        Aspect::Tail { upper, log } => (laws::ln_tail(family, jets, upper), log),
    };
    if log { ln } else { ln.chain(y, [y, y]) }
}
