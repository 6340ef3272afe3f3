//! Tables in files.

use std::path::PathBuf;

use crate::base::{Result, files};
use crate::data::Table;
use crate::formats::table::{self, Decimal, ReadOptions, ReadTable, Separator};
use crate::script::{Argument, Count, Names, Runtime, Value};

choices!(Decimal: "." => Decimal::Point, "," => Decimal::Comma);

impl Argument for Separator {
    fn describe() -> String {
        "one character, or \" \" for runs of spaces".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        match String::cast(value)?.as_bytes() {
            b" " => Ok(Self::Spaces),
            &[byte] => Ok(Self::Byte(byte)),
            _ => Err(crate::script::mismatch::<Self>(value)),
        }
    }
}

options! {
    pub struct Layout {
        separator: Option<Separator>,
        decimal: Option<Decimal>,
        skip: Option<Count>,
        sheet: Option<String>,
        missing: Option<Value>,
    }
}

impl Layout {
    /// Runs `read` with these options.
    pub fn apply<T>(&self, read: impl FnOnce(ReadOptions) -> Result<T>) -> Result<T> {
        let codes = |codes: &Value| -> Result<Vec<String>> {
            if codes.is_sequence() {
                codes.items()?.map(|code| code.to_text()).collect()
            } else {
                Ok(vec![codes.to_text()?])
            }
        };
        let missing = self.missing.as_ref().map(codes).transpose()?;
        let (skip, sheet) = (self.skip.map(|skip| skip.0), self.sheet.as_deref());
        read(ReadOptions {
            separator: self.separator,
            decimal: self.decimal,
            skip,
            sheet,
            missing: missing.as_deref(),
            ..ReadOptions::default()
        })
    }
}

functions! {
    /// Reads CSV, TSV, space-separated text (gzipped or not) or an .xlsx sheet. It works out the separator, the decimal
    /// mark and where the header is, and stops if they are ambiguous. `missing` replaces the usual codes for NA, `text`
    /// names columns that stay text, and `skip` is the number of lines above the header.
    /// > write_csv(table(#{ id: ["01", "02"], age: [34, 51] }), "people.csv");
    /// > read_table("people.csv")
    fn read_table(path: PathBuf; header: bool = true, text: Option<Names>, layout: Layout) using runtime {
        read(runtime, &layout, header, text, |options| table::read(&path, options))?
    }

    /// Reads a table from text, as `read_table` reads a file.
    /// > parse_table("id,age\n1,34\n2,51")
    fn parse_table(contents: String; header: bool = true, text: Option<Names>, layout: Layout) using runtime {
        read(runtime, &layout, header, text, |options| table::parse(&contents, options))?
    }

    /// Writes a table at full precision, with commas, or with tabs if the name ends in .tsv. Text that a spreadsheet
    /// would run as a formula gets an apostrophe in front, which `read_table` takes off again.
    /// > write_csv(table(#{ theta: [0.1, 0.2], lod: [0.6, 2.2] }), "lods.csv");
    fn write_csv(table: Value, path: PathBuf) {
        let delimiter = if files::extension(&path) == "tsv" { b'\t' } else { b',' };
        if matches!(path.extension().and_then(|end| end.to_str()), Some("xlsx" | "xls" | "gz")) {
            bail!("it writes plain text, not {}", path.display(); "end the name in .csv or .tsv");
        }
        table::write_csv(&super::build(&table)?, delimiter, &path)?
    }

    /// The whole of a text file.
    /// > write_text("hello", "note.txt");
    /// > read_text("note.txt")
    fn read_text(path: PathBuf) { files::read_text(&path)? }

    /// Writes text to a file, replacing what was there.
    /// > write_text(to_json(lod_counts(12, 28)), "result.json");
    fn write_text(text: String, path: PathBuf) { files::write(&path, text.as_bytes())? }
}

fn read(
    runtime: &Runtime,
    layout: &Layout,
    header: bool,
    text: Option<Names>,
    read: impl Fn(&ReadOptions) -> Result<ReadTable>,
) -> Result<Table> {
    let Names(text) = text.unwrap_or_default();
    let is_text = |name: &str| text.iter().any(|wanted| wanted.to_lowercase() == name.to_lowercase());
    let ReadTable { table, notes, .. } =
        layout.apply(|options| read(&ReadOptions { headless: !header, is_text: Some(&is_text), ..options }))?;
    text.iter().try_for_each(|name| table.column(name).map(drop))?;
    notes.iter().for_each(|note| runtime.note(note));
    Ok(table)
}
