//! Distributions, random streams and the machinery of fitting.

pub mod arithmetic;
pub mod distributions;
pub mod em;
pub mod intervals;
pub mod random;
pub mod scalar;
pub mod special;
