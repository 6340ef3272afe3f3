//! Between a script and a Jupyter notebook (nbformat 4.5).

use serde_json::{Map, Value, json};

use super::document::{self, Cell, Kind};
use crate::base::Result;

/// Holds a cell's exact text in the script, where writing the cell afresh would space it differently.
const ORIGINAL: &str = "punnett_script";
/// Records of a run or of the screen, which say nothing about the cell.
const VOLATILE: [&str; 6] = ["execution", "collapsed", "scrolled", "trusted", "ExecuteTime", "vscode"];
const KINDS: [(&str, Kind); 3] = [("code", Kind::Code), ("markdown", Kind::Markdown), ("raw", Kind::Raw)];

pub fn language_info() -> Value {
    // Rhai's syntax is near enough to Rust's for its colours to be right.
    json!({
        "name": "punnett", "version": env!("CARGO_PKG_VERSION"), "mimetype": "text/x-rustsrc", "file_extension": ".rhai",
        "pygments_lexer": "rust", "codemirror_mode": "rust",
    })
}

pub fn from_script(script: &str) -> String {
    let cells = document::parse(script);
    let convert = |(index, located): (usize, &document::Located)| {
        let (cell, text) = (&located.cell, &script[located.range.clone()]);
        let mut metadata = cell.metadata.clone();
        if cell.write(index + 1 == cells.len()) != text {
            metadata.insert(ORIGINAL.to_owned(), text.into());
        }
        let attachments = if cell.kind == Kind::Code { None } else { metadata.shift_remove("attachments") };
        let source: Vec<&str> = cell.source.split_inclusive('\n').collect();
        let mut converted = json!({ "cell_type": KINDS[cell.kind as usize].0, "id": format!("cell-{index}"), "metadata": metadata, "source": source });
        if cell.kind == Kind::Code {
            (converted["execution_count"], converted["outputs"]) = (Value::Null, json!([]));
        } else if let Some(attachments) = attachments {
            converted["attachments"] = attachments;
        }
        converted
    };
    let notebook = json!({
        "cells": cells.iter().enumerate().map(convert).collect::<Vec<_>>(),
        "metadata": { "kernelspec": { "display_name": "Punnett", "language": "punnett", "name": "punnett" }, "language_info": language_info() },
        "nbformat": 4,
        "nbformat_minor": 5,
    });
    format!("{notebook:#}\n")
}

/// Each cell, with the text that it had in a script if it came from one.
pub fn cells(notebook: &str) -> Result<Vec<(Cell, Option<String>)>> {
    let notebook: Value = serde_json::from_str(notebook).map_err(|cause| error!("this is not a notebook: {cause}"))?;
    let cells = notebook["cells"]
        .as_array()
        .ok_or_else(|| error!("this is not a notebook of format 4: it has no list of cells"))?;
    let read = |(index, cell): (usize, &Value)| {
        let kind = KINDS.iter().find(|kind| cell["cell_type"] == kind.0).map(|kind| kind.1);
        let source = match &cell["source"] {
            Value::Array(lines) => lines.iter().map(Value::as_str).collect::<Option<String>>(),
            text => text.as_str().map(String::from),
        };
        let (kind, source) = kind.zip(source).ok_or_else(|| error!("cell {} has no type or no source", index + 1))?;
        let mut metadata: Map<String, Value> = cell["metadata"].as_object().cloned().unwrap_or_default();
        let original = metadata.shift_remove(ORIGINAL).and_then(|text| text.as_str().map(String::from));
        metadata.retain(|key, _| !VOLATILE.contains(&key.as_str()));
        metadata.extend(cell.get("attachments").map(|attachments| ("attachments".to_owned(), attachments.clone())));
        let source = source.replace("\r\n", "\n").trim_start_matches('\n').trim_end().to_owned();
        Ok((Cell { kind, source, metadata }, original))
    };
    cells.iter().enumerate().map(read).collect()
}

/// Fails rather than give a script whose cells are not the notebook's.
pub fn to_script(notebook: &str) -> Result<String> {
    let cells = cells(notebook)?;
    let mut damaged = 0;
    // An original may lack its mark, or its last line break, which matters once cells have been moved.
    for keep_originals in [true, false] {
        let text = |(index, (cell, original)): (usize, &(Cell, Option<String>))| {
            let unedited = original.clone().filter(|original| keep_originals && Cell::read(original) == *cell);
            unedited.unwrap_or_else(|| cell.write(index + 1 == cells.len()))
        };
        let script: String = cells.iter().enumerate().map(text).collect();
        let again = document::parse(&script);
        match (0..cells.len()).find(|&index| again.get(index).is_none_or(|located| located.cell != cells[index].0)) {
            Some(index) => damaged = index + 1,
            None => return Ok(script),
        }
    }
    bail!("cell {damaged} would run on into the next"; "close its string, comment or bracket")
}
