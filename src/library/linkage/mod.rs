//! Linkage analysis.

pub mod counts;
