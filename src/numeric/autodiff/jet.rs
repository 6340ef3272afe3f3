//! A number with its first and second derivatives in three variables: the arguments of one operation.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Neg, Sub};

use crate::numeric::arithmetic::Elementary;

#[derive(Clone, Copy, Debug, Default)]
pub struct Jet {
    pub value: f64,
    pub first: [f64; 3],
    pub second: [[f64; 3]; 3],
}

impl From<f64> for Jet {
    #[inline]
    fn from(value: f64) -> Self {
        Self { value, ..Self::default() }
    }
}

impl Jet {
    pub fn variable(value: f64, index: usize) -> Self {
        Self { first: from_fn(|i| f64::from(i == index)), ..value.into() }
    }

    pub fn is_constant(&self) -> bool {
        self.first == [0.0; 3]
    }

    /// A function of this number, given the function's value and two derivatives.
    #[inline]
    pub fn chain(self, value: f64, [slope, curvature]: [f64; 2]) -> Self {
        if self.is_constant() && self.second == [[0.0; 3]; 3] {
            return value.into();
        }
        let second = from_fn(|i| from_fn(|j| slope * self.second[i][j] + curvature * self.first[i] * self.first[j]));
        Self { value, first: self.first.map(|d| slope * d), second }
    }

    pub fn apply(self, function: Elementary) -> Self {
        let value = function.apply(self.value);
        self.chain(value, function.derivatives(self.value, value))
    }

    pub fn ln(self) -> Self {
        self.apply(Elementary::Ln)
    }

    pub fn ln_gamma(self) -> Self {
        self.apply(Elementary::LnGamma)
    }

    /// `self * ln(y)`, which is 0 for every `y` if `self` is the constant 0.
    pub fn times_ln(self, y: Self) -> Self {
        if self.value == 0.0 && self.is_constant() { self } else { self * y.ln() }
    }

    /// The largest of the value and its derivatives.
    pub fn size(&self) -> f64 {
        self.second.iter().flatten().chain(&self.first).fold(self.value.abs(), |size, d| size.max(d.abs()))
    }
}

impl<T: Into<Self>> Add<T> for Jet {
    type Output = Self;

    fn add(self, other: T) -> Self {
        let other: Self = other.into();
        let second = from_fn(|i| from_fn(|j| self.second[i][j] + other.second[i][j]));
        Self { value: self.value + other.value, first: from_fn(|i| self.first[i] + other.first[i]), second }
    }
}

impl Neg for Jet {
    type Output = Self;

    fn neg(self) -> Self {
        self.chain(-self.value, [-1.0, 0.0])
    }
}

impl<T: Into<Self>> Sub<T> for Jet {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self.add(other.into().neg())
    }
}

impl<T: Into<Self>> Mul<T> for Jet {
    type Output = Self;

    #[expect(clippy::suspicious_arithmetic_impl, reason = "the product rule")]
    fn mul(self, other: T) -> Self {
        let (a, b): (Self, Self) = (self, other.into());
        let second = |i: usize, j: usize| {
            a.value * b.second[i][j] + b.value * a.second[i][j] + a.first[i] * b.first[j] + a.first[j] * b.first[i]
        };
        Self {
            value: a.value * b.value,
            first: from_fn(|i| a.value * b.first[i] + b.value * a.first[i]),
            second: from_fn(|i| from_fn(|j| second(i, j))),
        }
    }
}

impl<T: Into<Self>> Div<T> for Jet {
    type Output = Self;

    fn div(self, other: T) -> Self {
        let other: Self = other.into();
        let inverse = other.value.recip();
        self.mul(other.chain(inverse, [-inverse.powi(2), 2.0 * inverse.powi(3)]))
    }
}
