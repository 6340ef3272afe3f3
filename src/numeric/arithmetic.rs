//! What each operation on numbers means. Scalars, vectors and derivatives all take it from here.

use super::special;
use crate::data::summary;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    /// Takes the sign of the divisor, as in R and Python.
    Remainder,
    FloorDivide,
    Larger,
    Smaller,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

/// A function of one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Elementary {
    Negate,
    Abs,
    Sign,
    Floor,
    Ceil,
    Trunc,
    Sqrt,
    Exp,
    Expm1,
    Ln,
    Ln1p,
    Log10,
    Log2,
    Sin,
    Cos,
    Tan,
    Asin,
    Acos,
    Atan,
    Tanh,
    Atanh,
    Gamma,
    LnGamma,
    Logistic,
    Logit,
}

/// Runs `$body` with `$constant` bound to the operation as a constant, so that a loop in it is compiled, and
/// vectorised, for that operation alone.
macro_rules! specialised {
    ($operation:expr, $kind:ident [$($variant:ident)*], |$constant:ident| $body:expr) => {
        match $operation {
            $($kind::$variant => {
                let $constant = || $kind::$variant;
                $body
            })*
            #[allow(unreachable_patterns)]
            other => {
                let $constant = move || other;
                $body
            }
        }
    };
}
pub(crate) use specialised;

impl Arithmetic {
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power if b == 2.0 => a * a,
            Self::Power => a.powf(b),
            Self::Remainder => remainder(a, b),
            Self::FloorDivide if b == 0.0 || !a.is_finite() => a / b,
            Self::FloorDivide => ((a - remainder(a, b)) / b).round(),
            Self::Larger => summary::larger(a, b),
            Self::Smaller => summary::smaller(a, b),
        }
    }

    /// The exact result, if it is a whole number that fits.
    #[inline(always)]
    pub fn apply_whole(self, a: i64, b: i64) -> Option<i64> {
        let borrows = |rest: i64| rest != 0 && (rest < 0) != (b < 0);
        match self {
            Self::Add => a.checked_add(b),
            Self::Subtract => a.checked_sub(b),
            Self::Multiply => a.checked_mul(b),
            Self::Divide => None,
            Self::Power => a.checked_pow(b.try_into().ok()?),
            Self::Remainder => a.checked_rem(b).map(|rest| if borrows(rest) { rest + b } else { rest }),
            Self::FloorDivide => Some(a.checked_div(b)? - i64::from(borrows(a % b))),
            Self::Larger => Some(a.max(b)),
            Self::Smaller => Some(a.min(b)),
        }
    }
}

fn remainder(a: f64, b: f64) -> f64 {
    let rest = a % b;
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest + 0.0 }
}

impl Comparison {
    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        match self {
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            Self::Less => a < b,
            Self::LessOrEqual => a <= b,
            Self::Greater => a > b,
            Self::GreaterOrEqual => a >= b,
        }
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Equal | Self::NotEqual)
    }
}

impl Elementary {
    /// The first and second derivatives at `x`, where the value is `y`.
    #[inline(always)]
    pub fn derivatives(self, x: f64, y: f64) -> [f64; 2] {
        let logarithm = |x: f64, unit: f64| [unit / x, -unit / (x * x)];
        let arcsine = |sign: f64| [sign / (1.0 - x * x).sqrt(), sign * x / (1.0 - x * x).powf(1.5)];
        match self {
            Self::Negate => [-1.0, 0.0],
            Self::Abs => [Self::Sign.apply(x), 0.0],
            Self::Sign | Self::Floor | Self::Ceil | Self::Trunc => [0.0; 2],
            Self::Sqrt => [0.5 / y, -0.25 / (x * y)],
            Self::Exp => [y; 2],
            Self::Expm1 => [x.exp(); 2],
            Self::Ln => logarithm(x, 1.0),
            Self::Ln1p => logarithm(1.0 + x, 1.0),
            Self::Log10 => logarithm(x, std::f64::consts::LOG10_E),
            Self::Log2 => logarithm(x, std::f64::consts::LOG2_E),
            Self::Sin => [x.cos(), -y],
            Self::Cos => [-x.sin(), -y],
            Self::Tan => [1.0 + y * y, 2.0 * y * (1.0 + y * y)],
            Self::Asin => arcsine(1.0),
            Self::Acos => arcsine(-1.0),
            Self::Atan => [1.0 / (1.0 + x * x), -2.0 * x / (1.0 + x * x).powi(2)],
            Self::Tanh => [x.cosh().powi(-2), -2.0 * y * x.cosh().powi(-2)],
            Self::Atanh => [1.0 / (1.0 - x * x), 2.0 * x / (1.0 - x * x).powi(2)],
            Self::Gamma => {
                let [digamma, trigamma] = special::digamma_trigamma(x);
                [y * digamma, y * (digamma * digamma + trigamma)]
            }
            Self::LnGamma => special::digamma_trigamma(x),
            Self::Logistic => {
                let rest = special::logistic(-x);
                [y * rest, y * rest * (rest - y)]
            }
            Self::Logit => [1.0 / (x * (1.0 - x)), (2.0 * x - 1.0) / (x * (1.0 - x)).powi(2)],
        }
    }

    #[inline(always)]
    pub fn apply(self, x: f64) -> f64 {
        match self {
            Self::Negate => -x,
            Self::Abs => x.abs(),
            Self::Sign if x == 0.0 || x.is_nan() => x,
            Self::Sign => x.signum(),
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Trunc => x.trunc(),
            Self::Sqrt => x.sqrt(),
            Self::Exp => x.exp(),
            Self::Expm1 => x.exp_m1(),
            Self::Ln => x.ln(),
            Self::Ln1p => x.ln_1p(),
            Self::Log10 => x.log10(),
            Self::Log2 => x.log2(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Tan => x.tan(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            Self::Tanh => x.tanh(),
            Self::Atanh => x.atanh(),
            Self::Gamma => libm::tgamma(x),
            Self::LnGamma => special::ln_gamma(x),
            Self::Logistic => special::logistic(x),
            Self::Logit => (x / (1.0 - x)).ln(),
        }
    }
}
