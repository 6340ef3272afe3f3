//! The language: Rhai's syntax and control flow, over values and operators that a statistician can trust.
//!
//! Rhai parses the code ([`syntax`]) and runs its statements: blocks, `let`, branches, loops, `switch`, `try` and
//! `return`. Every expression in between is lowered to a node of our own, so that no stock operator, container or
//! function of Rhai's is ever reached. [`value`] says what the operations mean, and [`run`] carries them out.

#[macro_use]
mod declaration;
mod argument;
pub mod output;
pub mod run;
pub mod syntax;
pub mod value;

pub use argument::{Argument, Count, Counts, Labels, Level, Names, Numbers, Positive, Probability, Rest, mismatch};
pub use declaration::{Call, Declaration, Need, Parameter, Primitive, Signature, Topic, plain_name};
pub use run::Runtime;
pub use value::{Array, Function, Map, Object, PlotRequest, Record, Value};
