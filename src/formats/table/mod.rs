//! Tables as people save them: delimited text or a workbook, with whatever surrounds the data.

mod columns;
mod delimited;
mod grid;
mod workbook;
mod write;

use std::path::Path;

pub use columns::Decimal;
pub use delimited::Separator;
pub use write::{put_csv, write_csv};

use crate::base::{Result, files};
use crate::data::Table;
use grid::Grid;

#[derive(Clone, Default)]
pub struct ReadOptions<'a> {
    pub separator: Option<Separator>,
    pub decimal: Option<Decimal>,
    /// The first row is data, and columns are named by position.
    pub headless: bool,
    /// The number of lines above the header, instead of finding it.
    pub skip: Option<usize>,
    pub sheet: Option<&'a str>,
    /// Replaces the usual spellings of a missing value. An empty cell is always missing.
    pub missing: Option<&'a [String]>,
    /// No row is taken for units or totals.
    pub keeps_margins: bool,
    /// Which columns stay text even if they look like numbers.
    pub is_text: Option<&'a dyn Fn(&str) -> bool>,
}

#[derive(Debug)]
pub struct ReadTable {
    pub table: Table,
    /// The line of the file that each row came from.
    pub lines: Vec<usize>,
    /// What was passed over or assumed, for the user to see.
    pub notes: Vec<String>,
}

pub fn read(path: &Path, options: &ReadOptions) -> Result<ReadTable> {
    let named = |error: crate::base::Error| error.within(path.display());
    let grid = match files::extension(path).as_str() {
        "xlsx" | "xlsm" => workbook::read(files::open(path)?, options.sheet).map_err(named)?,
        "xls" | "ods" | "numbers" => bail!("cannot read {}", path.display(); "save the sheet as .xlsx or .csv"),
        extension => {
            let spaced = !matches!(extension, "csv" | "tsv");
            delimited::split(&files::read_text(path)?, options, spaced).map_err(named)?
        }
    };
    convert(grid, options).map_err(named)
}

pub fn parse(text: &str, options: &ReadOptions) -> Result<ReadTable> {
    convert(delimited::split(text, options, true)?, options)
}

fn convert(mut grid: Grid, options: &ReadOptions) -> Result<ReadTable> {
    let (names, rows) = grid.frame(options)?;
    let table = columns::build(&grid, &names, &rows, options)?;
    Ok(ReadTable { table, lines: rows.iter().map(|row| row.line).collect(), notes: grid.notes })
}
