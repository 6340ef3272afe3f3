//! Linkage between loci, seen through their passage in families.

pub mod counts;
mod curve;
mod map_function;

pub use curve::{LodPeak, lod_p_value};
pub use map_function::MapFunction;
