//! What values look like. A value describes itself as [`Block`]s; only the renderers here know text, HTML and pixels.

pub mod chart;
mod figure;
pub mod html;
mod image;
pub mod page;
pub mod pedigree;
mod preview;
mod scene;
mod table;
pub mod text;

use std::sync::Arc;

pub use figure::Figure;
pub use image::Png;
pub use scene::Color;

use crate::data::Table;

#[derive(Clone, Debug)]
pub enum Block {
    Heading(String),
    /// Shown in a fixed-width font, with its line breaks.
    Text(String),
    /// Markdown with mathematics. It may be a stranger's, so its pictures are not fetched.
    Prose(String),
    Fields(Vec<(String, String)>),
    Table(Table),
    /// Something that the reader should know before trusting the rest.
    Note(String),
    Figure(Arc<Figure>),
}

impl Block {
    pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> Self {
        Self::Fields(fields.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
    }
}
