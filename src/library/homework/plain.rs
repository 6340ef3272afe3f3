//! Values as they pass between processes and into students' files.

use serde_json::Value as Json;

use crate::base::{Result, limits};
use crate::data::{Cell, Vector};
use crate::library::pedigrees::Families;
use crate::library::random::gather;
use crate::script::{Argument, Value};

pub fn to_json(value: &Value) -> Result<Json> {
    serde_json::from_str(&value.to_json()?).map_err(|cause| error!("this value cannot be an answer: {cause}"))
}

/// Lists of single values are vectors, and lists of maps are tables. A result has become a map of its properties.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::String(word) if matches!(word.as_str(), "inf" | "-inf" | "nan") => word.parse::<f64>().ok().into(),
        Json::Array(items) => gather(items.iter().map(from_json).collect()),
        Json::Object(map) => Value::Map(map.iter().map(|(key, value)| (key.as_str(), from_json(value))).collect()),
        _ => Value::from_json(json),
    }
}

/// As a check sees it, in the student's notebook and in the grader alike.
pub fn normalised(value: &Value) -> Result<Value> {
    if let Value::Function(_) = value { Ok(value.clone()) } else { Ok(from_json(&to_json(value)?)) }
}

/// NA, nothing, or text with nothing in it.
pub fn is_blank(value: &Value) -> bool {
    matches!(value, Value::Unit) || value.is_na() || matches!(value, Value::Text(text) if text.trim().is_empty())
}

pub fn quoted(text: &str) -> String {
    let escaped = |letter: char| match letter {
        '"' | '\\' => format!("\\{letter}"),
        _ if letter.is_control() => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

fn list(items: impl Iterator<Item = Value>) -> Result<String> {
    Ok(format!("[{}]", items.map(|item| literal(&item)).collect::<Result<Vec<_>>>()?.join(", ")))
}

fn map<'a>(entries: impl Iterator<Item = (&'a str, Value)>) -> Result<String> {
    let key = |key: &str| {
        if rhai::is_valid_identifier(key) && !crate::script::syntax::lexer::KEYWORDS.contains(&key) {
            key.to_owned()
        } else {
            quoted(key)
        }
    };
    Ok(format!(
        "#{{ {} }}",
        entries
            .map(|(name, value)| Ok(format!("{}: {}", key(name), literal(&value)?)))
            .collect::<Result<Vec<_>>>()?
            .join(", ")
    ))
}

/// Code that gives the same value, but for a vector, which comes back as an array.
pub fn literal(value: &Value) -> Result<String> {
    limits::check()?;
    Ok(match value {
        Value::Unit | Value::Bool(_) | Value::Int(_) | Value::Float(_) | Value::Range(_) => value.to_text()?,
        Value::Text(text) => quoted(text),
        Value::Array(items) => list(items.iter().cloned())?,
        Value::Vector(vector) => list(vector.cells().map(Value::from))?,
        Value::Map(entries) => map(entries.iter().map(|(key, value)| (key, value.clone())))?,
        Value::Table(table) => {
            format!("table({})", map(table.columns().map(|(name, column)| (name, column.clone().into())))?)
        }
        Value::Matrix(matrix) => format!("matrix({})", list((0..matrix.shape().0).map(|row| matrix.row(row).into()))?),
        _ => match Families::cast(value) {
            Ok(families) => format!(
                "{}({})",
                if value.type_name() == "pedigree" { "pedigree" } else { "pedigrees" },
                literal(&families.table()?.into())?
            ),
            Err(_) => {
                bail!("{} cannot be written out for a student", value.describe(); "give its numbers, or make it in a cell that students see")
            }
        },
    })
}

/// One text or several.
pub fn texts(value: &Value) -> Option<Vec<String>> {
    value
        .to_vector()
        .ok()
        .filter(|texts| matches!(texts, Vector::Texts(_)) && texts.cells().all(|cell| cell != Cell::Missing))
        .map(|texts| texts.labels())
}
