//! Exact derivatives. A computation on [`Var`]s is recorded once as a [`Tape`], which is then replayed at other
//! points, with its gradient by a reverse sweep and its Hessian by forward sweeps over that.

mod jet;
mod laws;
mod operation;
mod real;
mod record;
mod sweeps;
mod tape;

pub use operation::Operation;
pub use real::Real;
pub use record::{Var, is_recording, spoil};
pub use tape::Tape;
