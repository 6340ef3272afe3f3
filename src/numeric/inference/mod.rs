//! From a model to an estimate that can be trusted, and from that to intervals and tests.

mod diagnosis;
mod fit;
pub mod hypotheses;
pub mod profile;
mod remarks;
pub mod resampling;

pub use diagnosis::Status;
pub use fit::{Fit, Method, Plan};
