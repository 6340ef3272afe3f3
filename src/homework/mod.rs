//! Assignments: one script, from which come the students' files, the key and the marks.
//!
//! Three kinds of process take part. [`class`] starts a marker for each submission. The marker runs the solution to get
//! the [`key`], and judges. It starts a [`worker`], which runs the student's code and never holds anything hidden:
//! answers come back from it as data, and a student's function is called across the pipe.

pub mod check;
pub mod class;
mod compare;
pub mod gradescope;
pub mod handout;
mod inbox;
mod judge;
pub mod key;
mod ledger;
pub mod mark;
mod pages;
mod sandbox;
pub mod source;
mod submission;
mod uses;
pub mod worker;

use std::cell::RefCell;
use std::rc::Rc;

use crate::base::{Error, Result};
use crate::display::Block;
use crate::script::output::Sink;
use crate::session::Session;

struct Silence;

impl Sink for Silence {
    fn print(&mut self, _: &str) -> Result<()> {
        Ok(())
    }

    fn note(&mut self, _: &str) {}

    fn show(&mut self, _: &[Block]) -> Result<()> {
        Ok(())
    }
}

fn silent_session() -> Session {
    Session::new(Rc::new(RefCell::new(Silence)))
}

/// An error with its line of script, for a reader who does not have the session.
fn rendered(session: &Session, error: &Error) -> Error {
    Error::new(session.runtime().render_error(error, false).trim_start_matches("error: "))
}

/// This program, to be started again in another role.
fn itself() -> Result<std::process::Command> {
    crate::base::files::executable().map(std::process::Command::new)
}
