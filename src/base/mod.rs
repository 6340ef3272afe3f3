//! What every layer needs: errors, limits, threads and safe writing of files.

#[macro_use]
mod error;
pub mod files;
pub mod limits;
pub mod parallel;
pub mod progress;
pub mod simd;
pub mod words;

pub use error::{Error, ErrorKind, Result, Span};
