//! Linkage analysis.

pub mod counts;
pub mod disease;
pub mod haplotypes;
pub mod maps;
pub mod multipoint;
mod scan;
pub mod sharing;
pub mod simulation;
pub mod two_point;
