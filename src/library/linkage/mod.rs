//! Linkage analysis.

pub mod counts;
pub mod disease;
pub mod two_point;
