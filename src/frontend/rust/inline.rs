//! evcxr shows a cell's value by calling its `evcxr_display`. The methods are inherent, so a notebook needs no import.

use std::cell::RefCell;
use std::rc::Rc;

use crate::base::{Error, Result};
use crate::data::{Matrix, Table};
use crate::display::{Block, Figure, html, text};
use crate::frontend::terminal::Terminal;
use crate::genetics::pedigree::Pedigree;
use crate::numeric::inference::Fit;
use crate::script::Value;
use crate::session::Session;

fn new_session() -> Session {
    Session::new(Rc::new(RefCell::new(Terminal::new(None))))
}

fn send(blocks: Result<Vec<Block>>) {
    // evcxr takes a line with its own marks for an order, even in the user's data. A word joiner is not seen.
    let part = |media_type: &str, content: String| {
        evcxr_runtime::mime_type(media_type).text(content.replace("EVCXR_", "EVCXR\u{2060}_"));
    };
    match blocks.and_then(|blocks| Ok((html::render(&blocks)?, text::render(&blocks, false)))) {
        Ok((html, plain)) => {
            part("text/html", html);
            part("text/plain", plain);
        }
        Err(error) => eprintln!("error: {error}"),
    }
}

impl Value {
    pub fn evcxr_display(&self) {
        send(self.blocks());
    }

    /// The value of a script's last statement. What it prints or notes goes to the terminal's streams.
    pub fn of_script(code: &str) -> Result<Self> {
        let session = new_session();
        let value = session.evaluate("script", code);
        value.map_err(|error| Error::new(session.runtime().render_error(&error, false)))
    }

    /// What `plot` draws in a script.
    pub fn plot(&self) -> Result<Figure> {
        let session = new_session();
        session.runtime().define("value", self.clone());
        crate::script::Argument::cast(&session.evaluate("plot", "plot(value)")?)
    }
}

impl Table {
    pub fn evcxr_display(&self) {
        Value::from(self.clone()).evcxr_display();
    }
}

impl Matrix {
    pub fn evcxr_display(&self) {
        Value::from(self.clone()).evcxr_display();
    }
}

impl Figure {
    pub fn evcxr_display(&self) {
        Value::from(self.clone()).evcxr_display();
    }
}

impl Pedigree {
    pub fn evcxr_display(&self) {
        Value::from(self.clone()).evcxr_display();
    }

    pub fn plot(&self) -> Result<Figure> {
        Value::from(self.clone()).plot()
    }
}

impl Fit {
    pub fn evcxr_display(&self) {
        send(Value::try_from(self.clone()).and_then(|fit| fit.blocks()));
    }

    pub fn plot(&self) -> Result<Figure> {
        Value::try_from(self.clone())?.plot()
    }
}
