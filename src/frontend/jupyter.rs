//! A session behind the Jupyter kernel.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

use punnett_kernel::{Bundle, Completion, Failure, Host, Language, Stream};
use serde_json::json;

use crate::base::{ErrorKind, Result, limits};
use crate::display::{Block, Figure, html, text};
use crate::script::output::{Progress, Sink};
use crate::script::syntax::lexer;
use crate::session::{Session, notebook};

/// A drawing wider than this scrolls instead of shrinking until it cannot be read.
const WIDEST_FITTED: u32 = 1400;

pub fn serve(connection_file: &Path) -> Result<()> {
    super::terminal::catch_interrupts()?;
    punnett_kernel::serve::<Kernel>(connection_file)
        .map_err(|cause| error!("cannot serve {}: {cause}", connection_file.display()))
}

fn bundle(blocks: &[Block]) -> Result<Bundle> {
    let plain = Bundle::default().with("text/plain", text::render(blocks, false));
    Ok(match blocks {
        [Block::Text(_)] => plain,
        [Block::Figure(figure)] => {
            let png = figure.png()?;
            let mut bundle = plain.with("image/png", png.base64());
            bundle.metadata.insert(
                "image/png".into(),
                json!({ "width": png.width, "height": png.height, "unconfined": png.width > WIDEST_FITTED && !matches!(**figure, Figure::Panels { .. }) }),
            );
            bundle
        }
        _ => plain.with("text/html", html::render(blocks)?),
    })
}

struct Notebook {
    host: Host,
    /// The display that holds the progress bar, once this cell has had one.
    bar: Option<String>,
}

impl Sink for Notebook {
    fn print(&mut self, text: &str) -> Result<()> {
        self.host.write(Stream::Stdout, text);
        Ok(())
    }

    fn note(&mut self, text: &str) {
        self.host.write(Stream::Stderr, &format!("note: {text}\n"));
    }

    fn show(&mut self, blocks: &[Block]) -> Result<()> {
        self.host.display(bundle(blocks)?, None);
        Ok(())
    }

    fn progress(&mut self, state: Option<Progress>) {
        let bar = state.map_or_else(Bundle::default, |state| Bundle::default().with("text/plain", state.bar()));
        match &self.bar {
            Some(id) => self.host.update(bar, id),
            None => self
                .host
                .display(bar, Some(self.bar.insert(format!("progress-{:x}", getrandom::u64().unwrap_or_default())))),
        }
    }

    fn input(&mut self, prompt: &str) -> Result<String> {
        let answer = self.host.input(prompt, || limits::check().is_err());
        limits::check()?;
        answer.ok_or_else(|| error!("this client takes no input"; "give the value in the code"))
    }
}

struct Kernel {
    session: Session,
    notebook: Rc<RefCell<Notebook>>,
    #[cfg(feature = "rust-cells")]
    rust: Option<super::rust::cells::RustCells>,
}

impl Language for Kernel {
    fn info() -> serde_json::Value {
        json!({
            "implementation": "punnett",
            "implementation_version": env!("CARGO_PKG_VERSION"),
            "language_info": notebook::language_info(),
            "banner": super::repl::BANNER,
            "help_links": [],
        })
    }

    fn interrupt() {
        limits::interrupt();
    }

    fn clear_interrupt() {
        limits::reset();
    }

    fn new(host: Host) -> Self {
        let notebook = Rc::new(RefCell::new(Notebook { host, bar: None }));
        Self {
            session: Session::new(notebook.clone()),
            notebook,
            #[cfg(feature = "rust-cells")]
            rust: None,
        }
    }

    fn execute(&mut self, code: &str, count: usize) -> Result<Option<Bundle>, Failure> {
        self.notebook.borrow_mut().bar = None;
        let result = self.session.guarded(|_| {
            #[cfg(feature = "rust-cells")]
            if let Some(code) = super::rust::cells::code_of(code) {
                let cells = self.rust.take().map_or_else(super::rust::cells::RustCells::new, Ok)?;
                let host = self.notebook.borrow().host.clone();
                return self.rust.insert(cells).run(code, self.session.runtime(), &host);
            }
            let blocks = self.session.evaluate(&format!("cell {count}"), code)?.blocks()?;
            (!blocks.is_empty()).then(|| bundle(&blocks)).transpose()
        });
        result.map_err(|error| Failure {
            name: match error.kind() {
                ErrorKind::Syntax => "SyntaxError",
                ErrorKind::Interrupted => "KeyboardInterrupt",
                _ => "Error",
            }
            .to_owned(),
            message: error.message().to_owned(),
            traceback: self.session.runtime().render_error(&error, true),
        })
    }

    fn complete(&self, code: &str, cursor: usize) -> Completion {
        let found = self.session.complete(code, cursor);
        Completion {
            range: found.range,
            choices: found.choices.into_iter().map(|choice| (choice.text, choice.kind, choice.detail)).collect(),
        }
    }

    fn inspect(&self, code: &str, cursor: usize) -> Option<Bundle> {
        Some(Bundle::default().with("text/plain", text::render(&self.session.inspect(code, cursor)?, false)))
    }

    fn continuation(&self, code: &str) -> Option<String> {
        lexer::is_unfinished(code).then(|| "    ".to_owned())
    }
}
