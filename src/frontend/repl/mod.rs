//! The REPL.

mod editor;

use std::cell::RefCell;
use std::io::{self, IsTerminal};
use std::process::ExitCode;
use std::rc::Rc;

use reedline::Signal;

use super::runner::conclude;
use super::terminal::{self, Terminal};
use crate::base::{Result, limits};
use crate::script::syntax::lexer;
use crate::session::Session;

pub const BANNER: &str =
    concat!("Punnett ", env!("CARGO_PKG_VERSION"), ". `help()` lists the functions, and `?name` describes one.");

thread_local! {
    /// The line editor's helpers must be `Send`, which a session is not, but they all run on this thread.
    static SESSION: Session = Session::new(Rc::new(RefCell::new(Terminal::new(None))));
}

pub fn start() -> Result<ExitCode> {
    if !io::stdin().is_terminal() {
        return read_piped();
    }
    terminal::catch_interrupts()?;
    terminal::remark(&format!("{BANNER} Ctrl-D leaves."));
    let (mut editor, mut count) = (editor::new(), 0);
    loop {
        limits::reset();
        match editor.read_line(&editor::Prompt).map_err(|cause| error!("cannot read from the terminal: {cause}"))? {
            Signal::Success(line) if is_farewell(&line) => break,
            Signal::Success(line) => {
                count += 1;
                // Saved now, in case the evaluation ends the process. History that cannot be saved is no reason to stop.
                let _ = editor.sync_history();
                evaluate(count, &line);
            }
            Signal::CtrlD => break,
            _ => {}
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn is_farewell(line: &str) -> bool {
    matches!(line.trim().trim_end_matches(';'), "quit" | "exit" | "quit()" | "exit()" | "q()")
}

fn evaluate(count: usize, code: &str) -> ExitCode {
    SESSION.with(|session| {
        conclude(session, session.guarded(|runtime| runtime.show(&session.evaluate(&format!("input {count}"), code)?)))
    })
}

/// Lines from a pipe are taken as if typed. It goes on after an error, and then ends with a failure.
fn read_piped() -> Result<ExitCode> {
    let (mut code, mut count, mut outcome) = (String::new(), 0, ExitCode::SUCCESS);
    loop {
        let has_ended =
            io::stdin().read_line(&mut code).map_err(|cause| error!("cannot read standard input: {cause}"))? == 0;
        if is_farewell(&code) {
            return Ok(outcome);
        } else if has_ended || !lexer::is_unfinished(&code) {
            count += 1;
            limits::reset();
            if evaluate(count, &std::mem::take(&mut code)) != ExitCode::SUCCESS {
                outcome = ExitCode::FAILURE;
            }
        }
        if has_ended {
            return Ok(outcome);
        }
    }
}
