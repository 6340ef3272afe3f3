//! Distributions, random streams and the machinery of fitting.

pub mod arithmetic;
pub mod autodiff;
pub mod classical;
pub mod dense;
pub mod distributions;
pub mod em;
pub mod inference;
pub mod intervals;
pub mod krylov;
pub mod likelihood;
pub mod optimize;
pub mod random;
pub mod regression;
pub mod scalar;
pub mod special;
