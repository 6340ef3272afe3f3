//! Linkage between loci, seen through their passage in families.

pub mod counts;
mod curve;
pub mod disease;
mod map_function;
pub mod multipoint;
pub mod two_point;

pub use curve::{LodPeak, lod_p_value};
pub use map_function::MapFunction;
