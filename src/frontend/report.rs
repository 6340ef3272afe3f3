//! `run --html`: one page that needs no network, with prose, mathematics, code and results.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use super::runner::{Job, conclude};
use super::terminal::Terminal;
use crate::base::{Result, files};
use crate::display::html::{self, escape};
use crate::display::{Block, page};
use crate::script::output::{Progress, Sink, Transcript};
use crate::script::syntax::lexer;
use crate::session::document::{Cell, Kind};

/// Keeps the output for the page. Printed text and notes reach the terminal too.
struct Recorder {
    transcript: Transcript,
    terminal: Terminal,
    saves_figures: bool,
}

impl Sink for Recorder {
    fn print(&mut self, text: &str) -> Result<()> {
        self.transcript.print(text).and_then(|()| self.terminal.print(text))
    }

    fn note(&mut self, text: &str) {
        self.transcript.note(text);
        self.terminal.note(text);
    }

    fn show(&mut self, blocks: &[Block]) -> Result<()> {
        let figures = blocks.iter().filter(|block| self.saves_figures && matches!(block, Block::Figure(_)));
        self.terminal.show(&figures.cloned().collect::<Vec<_>>()).and_then(|()| self.transcript.show(blocks))
    }

    fn progress(&mut self, state: Option<Progress>) {
        self.terminal.progress(state);
    }

    fn input(&mut self, prompt: &str) -> Result<String> {
        self.terminal.input(prompt)
    }
}

pub fn code_html(code: &str) -> String {
    let span = |(text, class): (&str, lexer::Class)| match class {
        lexer::Class::Plain => escape(text),
        _ => format!("<span class=\"{}\">{}</span>", format!("{class:?}").to_lowercase(), escape(text)),
    };
    format!(
        "<pre class=\"code\"><code>{}</code></pre>\n",
        lexer::classify(code).into_iter().map(span).collect::<String>()
    )
}

fn hides_code(cell: &Cell) -> bool {
    cell.source
        .lines()
        .any(|line| line.strip_prefix("#|").is_some_and(|option| option.replace(' ', "") == "echo:false"))
}

/// A script that fails leaves any earlier report as it was.
pub fn write(job: &Job, destination: &Path, figures: Option<PathBuf>) -> Result<ExitCode> {
    let recorder = Recorder {
        transcript: Transcript::default(),
        saves_figures: figures.is_some(),
        terminal: Terminal::new(figures),
    };
    let recorder = Rc::new(RefCell::new(recorder));
    let session = job.session(recorder.clone());
    let (mut body, mut title) = (String::new(), None);
    let outcome = session.run_cells(job.name, job.script, &job.settings, &mut |runtime, cell, program| {
        match cell.kind {
            Kind::Markdown => {
                title = title
                    .take()
                    .or_else(|| cell.source.lines().find_map(|line| line.strip_prefix("# ")).map(String::from));
                body.push_str(&page::prose(&cell.source, job.path.map_or(Path::new("."), files::folder_of))?);
            }
            Kind::Raw => body.push_str(&format!("<pre>{}</pre>\n", escape(&cell.source))),
            Kind::Code => {
                runtime.show(&runtime.run(program)?)?;
                if !cell.source.is_empty() && !hides_code(cell) {
                    body.push_str(&code_html(&cell.source));
                }
                body.push_str(&html::render(&recorder.borrow_mut().transcript.take_blocks())?);
            }
        }
        Ok(())
    });
    let name = job.path.and_then(Path::file_stem).map_or("Report".into(), |stem| stem.to_string_lossy());
    let written = outcome
        .and_then(|()| files::write(destination, page::document(title.as_deref().unwrap_or(&name), &body).as_bytes()));
    Ok(conclude(&session, written))
}
