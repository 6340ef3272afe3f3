//! Values as text and as blocks.

use super::{DEEPEST_VALUE, Range, Value};
use crate::base::{Result, limits, words};
use crate::data::{Vector, number};
use crate::display::{Block, text};

/// A cell's value shows this many elements of a sequence. `print` shows them all.
const SHOWN_ITEMS: usize = 100;
const LINE: usize = 72;

impl Value {
    /// For a message: "the number 3", "a vector of 5 numbers".
    pub fn describe(&self) -> String {
        match self {
            Self::Unit => "nothing, `()`".to_owned(),
            _ if self.is_na() => "NA".to_owned(),
            Self::Bool(flag) => format!("the boolean {flag}"),
            Self::Int(_) | Self::Float(_) => format!("the number {}", self.sketch()),
            Self::Text(_) => format!("the text {}", self.sketch()),
            Self::Array(items) => format!("an array of {}", words::count(items.len(), "element")),
            Self::Vector(vector @ Vector::Texts(_)) => format!("a vector of {}", words::count(vector.len(), "string")),
            Self::Vector(vector) => format!("a vector of {} {}", vector.len(), vector.element_type()),
            Self::Matrix(matrix) => format!("a {} by {} matrix", matrix.shape().0, matrix.shape().1),
            _ if self.type_name().starts_with(['a', 'e', 'i', 'o']) => format!("an {}", self.type_name()),
            _ => format!("a {}", self.type_name()),
        }
    }

    /// One short line.
    pub fn sketch(&self) -> String {
        let mut line = String::new();
        // With so few items and levels, only an interrupt can fail, and then what was written will do.
        let _ = self.write_literal(&mut line, 6, 3);
        words::shorten(&line, 60)
    }

    /// What `print` writes.
    pub fn to_text(&self) -> Result<String> {
        Ok(match self {
            Self::Text(text) => text.to_string(),
            Self::Table(_) | Self::Matrix(_) | Self::Object(_) => text::render(&self.blocks()?, true),
            _ => self.literal(usize::MAX)?,
        })
    }

    pub fn blocks(&self) -> Result<Vec<Block>> {
        Ok(match self {
            Self::Unit => Vec::new(),
            Self::Text(text) => vec![Block::Text(text.to_string())],
            Self::Table(table) => vec![Block::Table((**table).clone())],
            Self::Matrix(matrix) => vec![Block::Table(matrix.to_table(Some(" "))?)],
            Self::Object(object) => object.blocks()?,
            _ => vec![Block::Text(self.literal(SHOWN_ITEMS)?)],
        })
    }

    fn literal(&self, most_items: usize) -> Result<String> {
        let mut text = String::new();
        self.write_literal(&mut text, most_items, DEEPEST_VALUE)?;
        Ok(text)
    }

    fn write_literal(&self, out: &mut String, most_items: usize, depth: usize) -> Result<()> {
        limits::check()?;
        let short = match self {
            Self::Unit => "()".to_owned(),
            Self::Traced(_) => number::exact(self.as_number().unwrap_or(f64::NAN)),
            Self::Bool(flag) => flag.to_string(),
            Self::Int(n) => n.to_string(),
            Self::Float(x) => number::exact(*x),
            Self::Text(text) => format!("{text:?}"),
            Self::Range(Range { start, end: Range::OPEN }) => format!("{start}.."),
            Self::Range(Range { start, end }) => format!("{start}..{end}"),
            Self::Function(function) => function.signature(),
            Self::Table(table) => format!(
                "<table of {} × {}>",
                words::count(table.height(), "row"),
                words::count(table.width(), "column")
            ),
            Self::Matrix(matrix) => format!("<{} by {} matrix>", matrix.shape().0, matrix.shape().1),
            Self::Object(object) => format!("<{}>", object.kind()),
            _ if depth == 0 => "…".to_owned(),
            Self::Array(_) | Self::Vector(_) | Self::Map(_) => return self.write_items(out, most_items, depth - 1),
        };
        out.push_str(&short);
        Ok(())
    }

    fn write_items(&self, out: &mut String, most_items: usize, depth: usize) -> Result<()> {
        let map = if let Self::Map(map) = self { Some(map) } else { None };
        let (open, close) = if map.is_none() {
            ("[", "]")
        } else if self.is_empty() {
            ("#{", "}")
        } else {
            ("#{ ", " }")
        };
        out.push_str(open);
        let items = self.items()?;
        let length = items.len();
        for (position, item) in items.enumerate() {
            // A notebook would break the line inside a number.
            let is_full = || most_items == SHOWN_ITEMS && out.rsplit('\n').next().is_some_and(|line| line.len() > LINE);
            out.push_str(if position == 0 {
                ""
            } else if is_full() {
                ",\n "
            } else {
                ", "
            });
            if position == most_items || out.len() / 200 > most_items {
                out.push_str(&format!("… {} more", length - position));
                break;
            }
            match (map, &item) {
                (Some(map), Self::Text(key)) => {
                    out.push_str(&if rhai::is_valid_identifier(key) {
                        format!("{key}: ")
                    } else {
                        format!("{key:?}: ")
                    });
                    map.get(key)?.write_literal(out, most_items, depth)?;
                }
                _ => item.write_literal(out, most_items, depth)?,
            }
        }
        out.push_str(close);
        Ok(())
    }
}

impl std::fmt::Debug for Value {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.sketch())
    }
}
