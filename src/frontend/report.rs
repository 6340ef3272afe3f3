//! `run --html` and a hand-in: one page that needs no network, with prose, mathematics, code and results.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::rc::Rc;

use super::runner::{Job, conclude};
use super::terminal::{self, Terminal};
use crate::base::{Result, files, limits};
use crate::display::html::{self, escape};
use crate::display::{Block, page};
use crate::library::homework::Desk;
use crate::script::output::{Progress, Sink, Transcript};
use crate::script::syntax::lexer;
use crate::session::document::{self, Cell, Kind};
use crate::session::{Session, notebook};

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

/// A page as it grows, cell by cell.
struct Page {
    recorder: Rc<RefCell<Recorder>>,
    body: String,
    title: Option<String>,
}

impl Page {
    fn new(figures: Option<PathBuf>) -> Self {
        let recorder = Recorder {
            transcript: Transcript::default(),
            saves_figures: figures.is_some(),
            terminal: Terminal::new(figures),
        };
        Self { recorder: Rc::new(RefCell::new(recorder)), body: String::new(), title: None }
    }

    /// A cell of code has been run by now. Pictures are looked for in `folder`.
    fn add(&mut self, cell: &Cell, folder: &Path) -> Result<()> {
        match cell.kind {
            Kind::Markdown => {
                self.title = self
                    .title
                    .take()
                    .or_else(|| cell.source.lines().find_map(|line| line.strip_prefix("# ")).map(String::from));
                self.body += &page::prose(&cell.source, Some(folder))?;
            }
            Kind::Raw => self.body += &format!("<pre>{}</pre>\n", escape(&cell.source)),
            Kind::Code => {
                if !cell.source.is_empty() && !hides_code(cell) {
                    self.body += &code_html(&cell.source);
                }
                self.body += &html::render(&self.recorder.borrow_mut().transcript.take_blocks())?;
            }
        }
        Ok(())
    }

    fn write(&self, source: Option<&Path>, destination: &Path) -> Result<()> {
        let name = source.and_then(Path::file_stem).map_or("Report".into(), |stem| stem.to_string_lossy());
        files::write(destination, page::document(self.title.as_deref().unwrap_or(&name), &self.body).as_bytes())
    }
}

/// A script that fails leaves any earlier report as it was.
pub fn write(job: &Job, destination: &Path, figures: Option<PathBuf>) -> Result<ExitCode> {
    let mut page = Page::new(figures);
    let session = job.session(page.recorder.clone());
    let outcome = session.run_cells(job.name, job.script, &job.settings, &mut |runtime, cell, program| {
        runtime.show(&runtime.run(program)?)?;
        page.add(cell, job.path.map_or(Path::new("."), files::folder_of))
    });
    Ok(conclude(&session, outcome.and_then(|()| page.write(job.path, destination))))
}

/// A student's page is written whatever fails, with each error in its place. It runs in the file's own folder, and gives
/// the number of cells that failed.
pub fn hand_in(path: &Path, destination: &Path) -> Result<usize> {
    let text = files::read_text(path)?;
    let cells: Vec<Cell> = match files::extension(path).as_str() {
        "ipynb" => notebook::cells(&text)
            .map_err(|error| error.within(path.display()))?
            .into_iter()
            .map(|cell| cell.0)
            .collect(),
        "rhai" => document::parse(&text).into_iter().map(|located| located.cell).collect(),
        _ => bail!("{} is neither a .rhai nor an .ipynb file", path.display()),
    };
    std::env::set_current_dir(files::folder_of(path))
        .map_err(|cause| error!("cannot enter the folder of {}: {cause}", path.display()))?;
    terminal::catch_interrupts()?;
    let (mut page, mut errors) = (Page::new(None), 0);
    let session = Session::new(page.recorder.clone());
    for (number, cell) in (1..).zip(&cells) {
        let shown = match (cell.kind, cell.source.starts_with("load_homework(")) {
            (Kind::Code, is_opening) => {
                let outcome = session
                    .evaluate(&format!("cell {number}"), &cell.source)
                    .and_then(|value| session.guarded(|runtime| runtime.show(&value)));
                limits::reset();
                let owner = session.runtime().attachment::<Desk>().student.take().filter(|owner| !owner.is_empty());
                page.body.extend(owner.map(|owner| format!("<p>Student: {}</p>\n", escape(&owner))));
                if is_opening && cell.source.lines().count() == 1 {
                    outcome
                } else {
                    page.add(cell, Path::new(".")).and(outcome)
                }
            }
            _ => page.add(cell, Path::new(".")),
        };
        if let Err(error) = shown {
            page.body +=
                &format!("<pre class=\"unread\">{}</pre>\n", escape(&session.runtime().render_error(&error, false)));
            errors += 1;
        }
    }
    page.write(Some(path), destination).map(|()| errors)
}
