//! Output on a terminal or into a pipe: results on standard output, everything else on standard error.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use crate::base::{Error, ErrorKind, Result, files, limits};
use crate::display::{Block, Figure, text};
use crate::script::output::{Progress, Sink};

/// As a shell reports a process that SIGINT ended.
const INTERRUPTED: u8 = 130;

pub struct Terminal {
    /// Where figures are saved. On a terminal, a temporary folder is made at the first one.
    folder: Option<PathBuf>,
    figures: usize,
    has_bar: bool,
}

pub fn width() -> usize {
    terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into())
}

pub fn wants_color() -> bool {
    io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// Writes to standard output. A reader that has gone, as `head` does, ends the run as an interrupt would.
pub fn print(text: &str) -> Result<()> {
    io::stdout().write_all(text.as_bytes()).map_err(|cause| match cause.kind() {
        io::ErrorKind::BrokenPipe => Error::new("").with_kind(ErrorKind::Interrupted),
        _ => error!("cannot write the output: {cause}"),
    })
}

/// Writes a line to standard error, if that is still open.
pub fn remark(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// Reports an error, rendered with or without colour, and gives the exit code for it.
pub fn fail(error: &Error, render: impl FnOnce(bool) -> String) -> ExitCode {
    if !error.message().is_empty() || error.kind() != ErrorKind::Interrupted {
        remark(&render(wants_color()));
    }
    if error.kind() == ErrorKind::Interrupted { INTERRUPTED.into() } else { ExitCode::FAILURE }
}

/// From now on, Ctrl-C stops the evaluation and not the process.
pub fn catch_interrupts() -> Result<()> {
    ctrlc::set_handler(limits::interrupt).map_err(|cause| error!("cannot catch Ctrl-C: {cause}"))
}

impl Terminal {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, figures: 0, has_bar: false }
    }

    fn figure(&mut self, figure: &Figure) -> Result<()> {
        self.figures += 1;
        if io::stdout().is_terminal() {
            print(&format!("{}\n", figure.preview(width())?))?;
            if self.folder.is_none() {
                let folder = tempfile::Builder::new().prefix("punnett-plots-").tempdir();
                self.folder = Some(folder.map_err(|cause| error!("cannot make a folder for plots: {cause}"))?.keep());
            }
        }
        match &self.folder {
            Some(folder) => {
                let path = folder.join(format!("figure-{:03}.png", self.figures));
                files::create_folder(folder).and_then(|()| figure.save(&path))?;
                remark(&format!("saved {}", path.display()));
            }
            None if self.figures == 1 => {
                self.note("plots are not kept; add `--figures DIR` or `--html FILE`, or call `save_plot`")
            }
            None => {}
        }
        Ok(())
    }
}

impl Sink for Terminal {
    fn print(&mut self, text: &str) -> Result<()> {
        self.progress(None);
        print(text)
    }

    fn note(&mut self, text: &str) {
        self.progress(None);
        remark(&format!("note: {text}"));
    }

    fn show(&mut self, blocks: &[Block]) -> Result<()> {
        self.progress(None);
        blocks.iter().try_for_each(|block| match block {
            Block::Figure(figure) => self.figure(figure),
            _ => print(&format!("{}\n", text::render(std::slice::from_ref(block), !io::stdout().is_terminal()))),
        })
    }

    fn progress(&mut self, state: Option<Progress>) {
        if self.has_bar || (state.is_some() && io::stderr().is_terminal()) {
            self.has_bar = state.is_some();
            let bar: String =
                state.map_or(String::new(), |state| state.bar()).chars().take(width().saturating_sub(1)).collect();
            let _ = write!(io::stderr(), "\r{bar}\x1b[K");
        }
    }

    fn input(&mut self, prompt: &str) -> Result<String> {
        self.progress(None);
        let _ = write!(io::stderr(), "{prompt}");
        let line = io::stdin()
            .lines()
            .next()
            .ok_or_else(|| error!("standard input has ended"; "pass the value with `--set NAME=VALUE`"))?;
        limits::check()?;
        line.map_err(|cause| error!("cannot read standard input: {cause}"))
    }
}
