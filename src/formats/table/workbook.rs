//! One sheet of an Excel workbook, as cells of text.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader, SheetVisible, Xlsx, XlsxError};

use super::grid::Grid;
use crate::base::{Error, Result, limits, words};

fn damaged(cause: XlsxError) -> Error {
    error!("this is not a readable workbook ({cause})"; "open it and save it again as .xlsx or .csv")
}

/// The named sheet, or else the first visible one that is not empty.
pub fn read(file: File, sheet: Option<&str>) -> Result<Grid> {
    let mut workbook = Xlsx::new(BufReader::new(file)).map_err(damaged)?;
    let names = workbook.sheet_names();
    if let Some(sheet) = sheet {
        let position = words::position_ignoring_case(sheet, names.iter().map(String::as_str));
        return read_sheet(&mut workbook, &names[position.ok_or_else(|| Error::unknown("sheet", sheet, &names))?]);
    }
    let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    for name in visible.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        let mut grid = read_sheet(&mut workbook, &name)?;
        if grid.rows.is_empty() {
            continue;
        }
        if names.len() > 1 {
            grid.notes.push(format!(
                "read the sheet `{name}` out of {}; choose another with `sheet`",
                words::quoted_list(&names)
            ));
        }
        return Ok(grid);
    }
    bail!("the workbook is empty")
}

/// Cell by cell, since one stray value in a far corner would make the whole rectangle enormous.
fn read_sheet(workbook: &mut Xlsx<BufReader<File>>, name: &str) -> Result<Grid> {
    const LAST_COLUMN: u32 = 16_383;
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let mut grid = Grid::new(None);
    let (mut line, mut cells) = (0, Vec::new());
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        limits::check()?;
        let (row, column) = cell.get_position();
        if row as usize + 1 != line {
            grid.push(line, cells.drain(..));
            line = row as usize + 1;
        }
        let text = text_of(cell.get_value());
        if column > LAST_COLUMN {
            bail!("row {line} has a cell past the last column of a worksheet");
        } else if !text.is_empty() {
            cells.resize(cells.len().max(column as usize + 1), String::new());
            cells[column as usize] = text;
        }
    }
    grid.push(line, cells.drain(..));
    Ok(grid)
}

fn text_of(value: &DataRef) -> String {
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(n) => n.to_string(),
        DataRef::Float(x) => crate::data::number::exact(*x),
        DataRef::Bool(flag) => flag.to_string(),
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => text.clone(),
        DataRef::DateTime(stamp) => match stamp.as_datetime() {
            Some(moment) => moment.to_string().trim_end_matches(" 00:00:00").to_owned(),
            None => stamp.to_string(),
        },
        DataRef::Error(error) => error.to_string(),
    }
}
