//! Values with named properties: results, pedigrees, models, plots.

use std::any::Any;
use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::Value;
use crate::base::{Error, Result};
use crate::display::{Block, Figure};
use crate::script::Runtime;

/// The options of `plot` that say what to draw, as opposed to how to frame it.
#[derive(Clone, Default)]
pub struct PlotRequest {
    pub kind: Option<String>,
    pub labels: Option<Value>,
    pub shade: Option<Value>,
}

pub trait Object: Any {
    /// Its name in `type_of` and in messages.
    fn kind(&self) -> &'static str;

    fn names(&self) -> Vec<String> {
        Vec::new()
    }

    /// `None` if there is no such property; an error if there is one that cannot be trusted.
    fn property(&self, _name: &str) -> Option<Result<Value>> {
        None
    }

    fn blocks(&self) -> Result<Vec<Block>>;

    fn figure(&self, _runtime: &Runtime, _request: &PlotRequest) -> Result<Figure> {
        bail!("a {} has no picture of its own", self.kind(); "plot its numbers, as in `scatter_plot(x, y)`")
    }

    /// The members of a collection.
    fn items(&self) -> Option<&[Value]> {
        None
    }

    /// What `object["name"]` gives.
    fn lookup(&self, name: &str) -> Result<Value> {
        self.property(name).unwrap_or_else(|| Err(Error::unknown("property", name, self.names())))
    }

    fn plus(&self, _other: &Value) -> Option<Result<Value>> {
        None
    }
}

struct Field {
    known: OnceCell<Value>,
    compute: Box<dyn Fn() -> Result<Value>>,
}

impl Field {
    fn get(&self) -> Result<Value> {
        self.known
            .get()
            .cloned()
            .map_or_else(|| (self.compute)().map(|value| self.known.get_or_init(|| value).clone()), Ok)
    }
}

type Painter = Box<dyn Fn(&Runtime) -> Result<Figure>>;

/// A result: its properties, how it shows itself, and its pictures.
pub struct Record {
    kind: &'static str,
    fields: Vec<(&'static str, Field)>,
    blocks: Vec<Block>,
    pictures: Vec<(&'static str, Painter)>,
    source: Option<Rc<dyn Any>>,
}

impl Record {
    pub fn new(kind: &'static str, heading: impl Into<String>) -> Self {
        Self {
            kind,
            fields: Vec::new(),
            blocks: vec![Block::Heading(heading.into())],
            pictures: Vec::new(),
            source: None,
        }
    }

    pub fn field(self, name: &'static str, value: impl Into<Value>) -> Self {
        self.field_unless(None, name, value)
    }

    /// With a `doubt`, reading the property fails with that error.
    pub fn field_unless(self, doubt: Option<&Error>, name: &'static str, value: impl Into<Value>) -> Self {
        let outcome = doubt.cloned().map_or_else(|| Ok(value.into()), Err);
        self.later(name, move || outcome.clone())
    }

    /// A property that is worked out when it is first read.
    pub fn later(mut self, name: &'static str, compute: impl Fn() -> Result<Value> + 'static) -> Self {
        self.fields.retain(|field| field.0 != name);
        self.fields.push((name, Field { known: OnceCell::new(), compute: Box::new(compute) }));
        self
    }

    pub fn show(mut self, block: Block) -> Self {
        self.blocks.push(block);
        self
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = String>) -> Self {
        self.blocks.extend(notes.into_iter().map(Block::Note));
        self
    }

    /// The first picture is the one that `plot` draws when not asked for a `kind`.
    pub fn picture(mut self, kind: &'static str, paint: impl Fn(&Runtime) -> Result<Figure> + 'static) -> Self {
        self.pictures.push((kind, Box::new(paint)));
        self
    }

    /// Keeps the Rust value behind the result, for functions that take the result further.
    pub fn holding<T: Any>(self, source: Rc<T>) -> Self {
        Self { source: Some(source), ..self }
    }

    pub fn held_by<T: Any>(value: &Value) -> Option<Rc<T>> {
        value.downcast::<Self>()?.source.clone()?.downcast().ok()
    }
}

impl Object for Record {
    fn kind(&self) -> &'static str {
        self.kind
    }

    fn names(&self) -> Vec<String> {
        self.fields.iter().map(|field| field.0.to_owned()).collect()
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        self.fields.iter().find(|field| field.0 == name).map(|field| field.1.get())
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(self.blocks.clone())
    }

    fn figure(&self, runtime: &Runtime, request: &PlotRequest) -> Result<Figure> {
        if self.pictures.is_empty() {
            bail!("a {} has no picture of its own", self.kind; "plot its numbers, as in `scatter_plot(x, y)`");
        }
        let wanted = request.kind.as_deref().unwrap_or(self.pictures[0].0);
        let picture = self.pictures.iter().find(|picture| picture.0 == wanted);
        picture.ok_or_else(|| Error::unknown("kind of plot", wanted, self.pictures.iter().map(|picture| picture.0)))?.1(
            runtime,
        )
    }
}

impl Object for Figure {
    fn kind(&self) -> &'static str {
        "plot"
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        Ok(vec![Block::Figure(Arc::new(self.clone()))])
    }

    fn figure(&self, _: &Runtime, _: &PlotRequest) -> Result<Figure> {
        Ok(self.clone())
    }

    fn plus(&self, other: &Value) -> Option<Result<Value>> {
        Some(match (self, &*other.downcast::<Self>()?) {
            (Self::Chart(below), Self::Chart(above)) => {
                below.clone().overlaid(above).map(|chart| Self::Chart(chart).into())
            }
            _ => {
                Err(error!("only charts can be drawn over each other"; "put these side by side with `panels([a, b])`"))
            }
        })
    }
}
