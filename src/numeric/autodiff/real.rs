//! Lets one formula run on plain numbers or be recorded.

use std::ops::{Add, AddAssign, Div, Mul, MulAssign, Sub};

use super::{Operation, Var};
use crate::numeric::arithmetic::{Arithmetic, Elementary};

pub trait Real:
    Copy
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + AddAssign
    + MulAssign
    + 'static
{
    /// The most operations that one computation may reasonably take.
    const MOST_STEPS: f64;

    fn map(self, function: Elementary) -> Self;

    /// Whether it is zero whatever the inputs are.
    fn is_zero(self) -> bool;

    /// A positive number of about the size of the largest, to divide by and later multiply back.
    fn scale_of(values: &[Self]) -> Self;

    fn total(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().fold(0.0.into(), |total, value| total + value)
    }

    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    fn complement(self) -> Self {
        Self::from(1.0) - self
    }

    fn log(self) -> Self {
        self.map(Elementary::Ln)
    }
}

impl Real for f64 {
    const MOST_STEPS: f64 = 5e10;

    fn map(self, function: Elementary) -> Self {
        function.apply(self)
    }

    #[inline]
    fn is_zero(self) -> bool {
        self == 0.0
    }

    fn scale_of(values: &[Self]) -> Self {
        Some(values.iter().copied().fold(0.0, f64::max)).filter(|peak| peak.is_normal()).unwrap_or(1.0)
    }
}

impl Real for Var {
    const MOST_STEPS: f64 = 2e7;

    fn plus_product(self, a: Self, b: Self) -> Self {
        Var::plus_product(self, a, b)
    }

    fn map(self, function: Elementary) -> Self {
        Self::apply(Operation::Unary(function), &[self])
    }

    fn is_zero(self) -> bool {
        self == Self::Constant(0.0)
    }

    fn scale_of(values: &[Self]) -> Self {
        Self::join(values).peak(1)
    }
}

impl From<f64> for Var {
    fn from(x: f64) -> Self {
        Self::Constant(x)
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $operation:ident),*) => {
        $(impl $operator for Var {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                // In a formula of the library a zero is structural, and cannot meet an infinity.
                if Arithmetic::$operation == Arithmetic::Multiply && self.length() == other.length() && (self.is_zero() || other.is_zero()) {
                    return Self::Constant(0.0);
                }
                Self::apply(Operation::Binary(Arithmetic::$operation), &[self, other])
            }
        })*
    };
}

operators!(Add add Add, Sub sub Subtract, Mul mul Multiply, Div div Divide);

impl AddAssign for Var {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl MulAssign for Var {
    fn mul_assign(&mut self, other: Self) {
        *self = *self * other;
    }
}

impl Var {
    pub fn ln_sum_exp(self) -> Self {
        let shift = self.peak(0);
        (self - shift).map(Elementary::Exp).sum().log() + shift
    }
}
