//! Splits text into cells, and finds the separator.

use super::ReadOptions;
use super::columns::looks_numeric;
use super::grid::{Grid, SAMPLE_ROWS, commonest};
use crate::base::{Result, limits};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// Any run of spaces and tabs.
    Spaces,
}

/// In order of preference: a comma that is as regular as a semicolon is a decimal comma.
const CANDIDATES: [Separator; 5] =
    [Separator::Byte(b'\t'), Separator::Byte(b';'), Separator::Byte(b','), Separator::Byte(b'|'), Separator::Spaces];
/// Occurs in no text, and so leaves each line whole.
const ONE_COLUMN: Separator = Separator::Byte(0);

/// `spaced` says that the file's name does not promise a separator, so that spaces are as likely as any other.
pub fn split(text: &str, options: &ReadOptions, spaced: bool) -> Result<Grid> {
    if text.contains('\0') {
        bail!("this is not a text file"; "save it as CSV in UTF-8, or as .xlsx");
    }
    let separator = match options.separator {
        Some(separator) => separator,
        None => detect(text, options, spaced)?,
    };
    let (grid, stray_quote) = split_by(text, separator, usize::MAX)?;
    if let Some(line) = stray_quote {
        bail!("a quotation mark on line {line} is not closed, and swallows the lines after it"; "close it, or write a literal one twice inside quotes");
    }
    Ok(grid)
}

/// The separator that gives the most lines the same number of cells.
fn detect(text: &str, options: &ReadOptions, spaced: bool) -> Result<Separator> {
    let skip = options.skip.unwrap_or(0);
    let mut best = (0, ONE_COLUMN);
    for separator in CANDIDATES {
        let (grid, _) = split_by(text, separator, skip.saturating_add(SAMPLE_ROWS))?;
        let rows: Vec<_> = grid.rows.iter().filter(|row| row.line > skip && !grid.is_comment(row)).collect();
        let (width, agreeing) = commonest(rows.iter().map(|row| row.width).filter(|&width| width > 1));
        let split = rows.iter().filter(|row| row.width > 1).count();
        let Some(first) = rows.iter().find(|row| row.width == width) else { continue };
        // Under a header of one cell, `1,5` is one number and `Ann Lee` one name.
        let under_one_name = rows[0].width == 1
            && !options.headless
            && (grid.filled(first).all(looks_numeric)
                || (separator == Separator::Spaces && (!spaced || split > agreeing)));
        let convincing = separator != Separator::Spaces || best.1 == ONE_COLUMN || (spaced && agreeing > best.0 + 2);
        if agreeing > best.0 && (2 * split > rows.len() || split > 2) && convincing && !under_one_name {
            best = (agreeing, separator);
        }
    }
    Ok(best.1)
}

/// Also gives the line of a quotation mark that swallowed later rows.
fn split_by(text: &str, separator: Separator, most_rows: usize) -> Result<(Grid, Option<usize>)> {
    let mut grid = Grid::new(Some(separator));
    let Separator::Byte(delimiter) = separator else {
        let lines = text.split_terminator(if text.contains('\n') { '\n' } else { '\r' });
        for (index, line) in lines.enumerate().take(most_rows) {
            limits::check()?;
            grid.push(index + 1, spaced_cells(line));
        }
        return Ok((grid, None));
    };
    let mut reader =
        csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let mut record = csv::StringRecord::new();
    let (mut line, mut counted, mut stray_quote) = (1, 0, None);
    let ending = if text.contains('\n') { b'\n' } else { b'\r' };
    while grid.rows.len() < most_rows && reader.read_record(&mut record).map_err(|cause| error!("{cause}"))? {
        limits::check()?;
        // The reader's position is before any blank lines that it passed over.
        let rest = &text.as_bytes()[record.position().map_or(0, |position| position.byte() as usize)..];
        let start = text.len() - rest.len() + rest.iter().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        line += text.as_bytes()[counted..start].iter().filter(|&&byte| byte == ending).count();
        counted = start;
        if record.as_slice().contains(char::from(ending)) && stray_quote.is_none() {
            let written = &text[start..reader.position().byte() as usize];
            stray_quote = has_stray_quote(&record, written, [delimiter, ending].map(char::from)).then_some(line);
        }
        grid.push(line, record.iter().map(unquote));
    }
    Ok((grid, stray_quote))
}

/// Whether a record of several lines is badly quoted, or has a whole row on each of them. Two lines of an address may
/// look like that by chance, so they count only if the closing mark starts a cell, as a ditto mark does.
fn has_stray_quote(record: &csv::StringRecord, written: &str, [delimiter, ending]: [char; 2]) -> bool {
    let mut long_cells = record.iter().filter(|cell| cell.contains(ending));
    let are_rows =
        written.trim_end_matches(['\r', '\n']).split(ending).all(|line| line.split(delimiter).count() == record.len());
    long_cells.any(|cell| {
        !written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")))
            || (are_rows
                && ((record.len() > 2 && cell.matches(ending).count() > 1) || cell.ends_with(delimiter))
                && record.len() > 1)
    })
}

/// The reader keeps quotes that follow a space, as in `a, "b"`.
fn unquote(cell: &str) -> &str {
    cell.strip_prefix(" \"").and_then(|inner| inner.trim_end().strip_suffix('"')).unwrap_or(cell)
}

fn spaced_cells(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        line = line.trim_start();
        let quoted = line.strip_prefix('"').and_then(|inner| inner.split_once('"'));
        let (cell, rest) = quoted.or_else(|| line.split_once([' ', '\t'])).unwrap_or((line, ""));
        (!std::mem::replace(&mut line, rest).is_empty()).then_some(cell)
    })
}
