//! Text, and numbers as text.

use crate::base::{Result, limits};
use crate::data::{Cell, Label, Vector, number};
use crate::script::value::operators::Shape;
use crate::script::{Count, Rest, Value};

#[derive(Clone, Copy)]
enum Notation {
    Fixed,
    Significant,
    Scientific,
    Percent,
}

choices!(Notation: "fixed" => Notation::Fixed, "significant" => Notation::Significant, "scientific" => Notation::Scientific, "percent" => Notation::Percent);

functions! {
    /// A number as text with so many decimal places, or significant digits. Without `digits`, as tables show it.
    /// > format(1.4294, 2)
    /// > format(0.005148931, 2, #{ style: "scientific" })
    fn format(x: Value, digits: Option<Count>; style: Notation = "fixed") {
        let digits = digits.map(|digits| digits.0.min(340));
        let written = |x: &f64| match (style, digits) {
            (Notation::Percent, _) if x.is_finite() => format!("{}%", number::fixed(100.0 * x, digits.unwrap_or(1))),
            (Notation::Scientific, _) => number::scientific(*x, digits.unwrap_or(3)),
            (Notation::Significant, Some(digits)) => number::significant(*x, digits.clamp(1, 17)),
            (_, Some(digits)) => number::fixed(*x, digits),
            (_, None) => number::brief(*x),
        };
        let shape = if x.as_number().is_some() { Shape::Scalar } else { text_shape(&x)? };
        shape.fill(Vector::texts(x.to_vector()?.numbers()?.iter().map(written)))?
    }

    /// Joins values into text, element by element, with `separator` between them.
    /// > paste("rs", [1, 2, 3], #{ separator: "" })
    fn paste(parts: Rest; separator: String = " ") {
        let shape = Shape::common(&parts.0)?;
        limits::reserve::<[Label; 4]>(shape.size())?;
        let columns = parts.0.iter().map(|part| Ok(part.to_vector()?.labels())).collect::<Result<Vec<_>>>()?;
        let row = |i: usize| columns.iter().map(|column| &*column[i % column.len()]).collect::<Vec<_>>().join(&separator);
        if let Shape::Matrix(_) = shape {
            bail!("a matrix cannot hold text");
        }
        shape.fill(Vector::texts((0..shape.size()).map(row)))?
    }

    /// The pieces of text between separators, or between runs of spaces. An empty separator gives the characters.
    /// > split("A/a", "/")
    fn split(text: String, separator: Option<String>) {
        match separator.as_deref() {
            None => Vector::texts(text.split_whitespace()),
            Some("") => Vector::texts(text.chars().map(String::from)),
            Some(separator) => Vector::texts(text.split(separator)),
        }
    }

    /// Text without the spaces at its ends.
    /// > trim("  AB ")
    #[returns_copy]
    fn trim(text: Value) { each(&text, |text| Cell::Text(text.trim().into()))? }

    /// Text in capitals.
    /// > to_upper("ab")
    #[returns_copy]
    fn to_upper(text: Value) { each(&text, |text| Cell::Text(text.to_uppercase().into()))? }

    /// Text in small letters.
    /// > to_lower("AB")
    #[returns_copy]
    fn to_lower(text: Value) { each(&text, |text| Cell::Text(text.to_lowercase().into()))? }

    /// Text with every `old` changed to `new`.
    /// > replace("A|G", "|", "/")
    #[returns_copy]
    fn replace(text: Value, old: String, new: String) {
        let places: usize = text.to_vector()?.labels().iter().map(|text| text.matches(&old).count()).sum();
        limits::reserve::<[u8; 2]>(places.saturating_mul(new.len()))?;
        each(&text, |text| Cell::Text(text.replace(&old, &new).into()))?
    }

    /// Whether text begins with `prefix`.
    /// > starts_with(["rs12", "chr1:500"], "rs")
    fn starts_with(text: Value, prefix: String) { each(&text, |text| Cell::Boolean(text.starts_with(&prefix)))? }

    /// Whether text ends with `suffix`.
    /// > ends_with("study.ped", ".ped")
    fn ends_with(text: Value, suffix: String) { each(&text, |text| Cell::Boolean(text.ends_with(&suffix)))? }

    /// A value as text, with spaces before it to make `width` characters. A negative width puts them after.
    /// > pad(format(0.3, 2), 8)
    fn pad(value: Value, width: i64) {
        let (text, size) = (value.to_text()?, width.unsigned_abs().min(10_000) as usize);
        if width < 0 { format!("{text:<size$}") } else { format!("{text:>size$}") }
    }
}

fn text_shape(value: &Value) -> Result<Shape<'_>> {
    Ok(match Shape::common([value])? {
        shape @ Shape::Matrix(_) => Shape::Vector(shape.size()),
        shape => shape,
    })
}

fn each(value: &Value, f: impl Fn(&str) -> Cell) -> Result<Value> {
    let apply = |cell| match cell {
        Cell::Text(text) => Ok(f(&text)),
        Cell::Missing => Ok(Cell::Missing),
        _ => Err(error!("expected text, found {}", value.describe(); "convert it with `to_string`")),
    };
    text_shape(value)?.fill(Vector::from_cells(value.to_vector()?.cells().map(apply).collect::<Result<Vec<_>>>()?)?)
}
