//! Cells as text, and where among them the table lies.

use foldhash::HashMap;

use super::columns::looks_numeric;
use super::{ReadOptions, Separator};
use crate::base::{Result, words};

/// How far down the file to look for the header and the table's width.
pub const SAMPLE_ROWS: usize = 200;

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub line: usize,
    first: usize,
    pub width: usize,
    /// The width without empty cells at the end.
    pub extent: usize,
}

/// A column's position and name.
pub type Heading = (usize, String);

/// Rows of trimmed cells. Empty rows are left out.
#[derive(Debug, Default)]
pub struct Grid {
    cells: csv::StringRecord,
    pub rows: Vec<Row>,
    /// `None` for a workbook, whose rows end at their last value.
    pub separator: Option<Separator>,
    pub notes: Vec<String>,
}

/// The commonest value, the larger if two are tied, with its count.
pub fn commonest(values: impl Iterator<Item = usize>) -> (usize, usize) {
    let mut counts = HashMap::default();
    values.for_each(|value| *counts.entry(value).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(value, count)| (count, value)).unwrap_or((0, 0))
}

impl Grid {
    pub fn new(separator: Option<Separator>) -> Self {
        Self { separator, ..Self::default() }
    }

    pub fn push<S: AsRef<str>>(&mut self, line: usize, cells: impl Iterator<Item = S>) {
        let mut row = Row { line, first: self.cells.len(), width: 0, extent: 0 };
        for cell in cells {
            let cell = cell.as_ref().trim();
            self.cells.push_field(cell);
            row.width += 1;
            row.extent = if cell.is_empty() { row.extent } else { row.width };
        }
        if row.extent > 0 {
            self.rows.push(row);
        }
    }

    pub fn cell(&self, row: &Row, column: usize) -> &str {
        if column < row.width { &self.cells[row.first + column] } else { "" }
    }

    pub fn filled(&self, row: &Row) -> impl Iterator<Item = &str> {
        let row = *row;
        (0..row.extent).map(move |column| self.cell(&row, column)).filter(|cell| !cell.is_empty())
    }

    fn has_number(&self, row: &Row) -> bool {
        self.filled(row).any(looks_numeric)
    }

    /// Whether another row of words, and so perhaps the header, follows this one.
    fn is_above_header(&self, row: &Row) -> bool {
        let (above, below) = self.rows.split_at(self.rows.partition_point(|other| other.line <= row.line));
        let has_hash = |row: &Row| self.cell(row, 0).starts_with('#');
        below.first().is_some_and(|next| {
            (has_hash(next) && above.iter().take(SAMPLE_ROWS).all(has_hash))
                || (!self.has_number(next) && below.iter().take(SAMPLE_ROWS).any(|row| self.has_number(row)))
        })
    }

    pub fn is_comment(&self, row: &Row) -> bool {
        let first = self.cell(row, 0);
        first.starts_with("# ")
            || first.starts_with("##")
            || (first.starts_with('#')
                && self.separator == Some(Separator::Spaces)
                && (first == "#" || self.is_above_header(row)))
    }

    /// The column names, by position, and the rows of data.
    pub fn frame(&mut self, options: &ReadOptions) -> Result<(Vec<Heading>, Vec<Row>)> {
        let skip = options.skip.unwrap_or(0);
        let mut rows: Vec<Row> = self.rows.iter().copied().filter(|row| row.line > skip).collect();
        let (usual_width, _) =
            commonest(rows.iter().filter(|row| !self.is_comment(row)).take(SAMPLE_ROWS).map(|row| row.width));
        // A line with a cell for every column may be data that happens to start with a hash.
        let is_data = |row: &Row| {
            row.width == usual_width && self.filled(row).count() > 1 && self.separator != Some(Separator::Spaces)
        };
        rows.retain(|row| !self.is_comment(row) || is_data(row));
        if rows.is_empty() {
            bail!("there is no table here, only empty lines");
        }
        let mut header = vec![String::new(); usual_width];
        if !options.headless {
            let position = if options.skip.is_some() { 0 } else { self.find_header(&rows) };
            for title in rows.drain(..position) {
                let text = words::shorten(&self.filled(&title).collect::<Vec<_>>().join(" "), 60);
                self.notes.push(format!("line {} was taken for a title and skipped: {text}", title.line));
            }
            header = self.read_header(&rows.remove(0), &rows, options)?;
        } else if self.separator.is_none() {
            header.resize(rows.iter().map(|row| row.width).max().unwrap_or(0), String::new());
        }
        if !options.keeps_margins {
            self.drop_margins(&mut rows);
        }
        self.check_widths(&header, &rows)?;
        let used = |&(column, ref name): &(usize, String)| {
            !name.is_empty() || rows.iter().any(|row| !self.cell(row, column).is_empty())
        };
        let named =
            |(column, name): (usize, String)| (column, if name.is_empty() { format!("column_{column}") } else { name });
        let names = header.into_iter().enumerate().filter(used).map(named).collect();
        Ok((names, rows))
    }

    /// Leaves out a first row of units and a last row of totals, either of which would pass for an observation.
    fn drop_margins(&mut self, rows: &mut Vec<Row>) {
        let is_unit = |cell: &str| {
            (cell.starts_with('(') && cell.ends_with(')') || cell.starts_with('[') && cell.ends_with(']'))
                && !cell.contains(|c: char| c.is_ascii_digit())
        };
        let is_total = |cell: &str| {
            ["total", "totals", "grand total", "sum"].contains(&cell.trim_end_matches(':').to_lowercase().as_str())
        };
        // Bare units show by having no name in the first column, and words wherever the rows below have numbers.
        let are_words_above_numbers = |first: &Row, second: &Row| {
            let numeric: Vec<usize> =
                (1..second.extent).filter(|&column| looks_numeric(self.cell(second, column))).collect();
            let is_word = |&column: &usize| {
                !self.cell(first, column).is_empty()
                    && !looks_numeric(self.cell(first, column))
                    && self.cell(first, column) != "NA"
            };
            self.cell(first, 0).is_empty()
                && !self.cell(second, 0).is_empty()
                && !numeric.is_empty()
                && numeric.iter().all(is_word)
        };
        let units = matches!(&rows[..], [first, second, ..] if are_words_above_numbers(first, second) || (self.filled(first).all(is_unit) && !self.filled(second).any(is_unit)));
        let totals = match &rows[..] {
            [others @ .., last] if others.len() > 1 && self.filled(last).skip(1).all(looks_numeric) => {
                let is_labelled = |row: &Row| self.filled(row).next().is_some_and(is_total);
                is_labelled(last) && self.has_number(last) && !others.iter().any(is_labelled)
            }
            _ => false,
        };
        for (row, what) in [(totals.then(|| rows.pop()).flatten(), "totals"), (units.then(|| rows.remove(0)), "units")]
        {
            self.notes.extend(row.map(|row| format!("line {} was taken for {what} and left out", row.line)));
        }
    }

    /// The first row that is as wide as the data.
    fn find_header(&self, rows: &[Row]) -> usize {
        let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
        let (usual, _) = commonest(sample.iter().map(|row| row.extent));
        let (usual_width, _) = commonest(sample.iter().map(|row| row.width));
        let spaced = self.separator == Some(Separator::Spaces);
        let fits = |row: &Row| {
            // The last column may lack its heading.
            let reaches = row.extent >= usual
                || (row.extent + 1 == usual
                    && row.width == usual_width
                    && self.filled(row).count() == row.extent
                    && row.extent > 1);
            if spaced { row.width == usual_width } else { reaches && self.filled(row).count() * 2 >= usual }
        };
        let Some(first) = sample.iter().position(|row| fits(row) && !self.is_comment(row)) else { return 0 };
        // A row of words above a row with numbers is a header that does not fit, not a title.
        let wordy = |row: &Row| self.filled(row).count() > 1 && !self.has_number(row);
        if self.has_number(&sample[first])
            && let Some(header) = sample[..first].iter().rposition(wordy)
        {
            return header;
        }
        // A title can have as many cells as the header. Then a blank line parts them, and numbers come later.
        match sample[first..] {
            [title, header, data, ..]
                if header.line > title.line + 1 && fits(&header) && wordy(&header) && self.has_number(&data) =>
            {
                first + 1
            }
            _ => first,
        }
    }

    fn read_header(&self, header: &Row, data: &[Row], options: &ReadOptions) -> Result<Vec<String>> {
        // Identifiers and years can head columns, but not the first one as well as half of the others.
        let numbers = self.filled(header).filter(|cell| looks_numeric(cell)).count();
        let first_is_like_data = looks_numeric(self.cell(header, 0))
            || self.filled(header).any(|cell| looks_numeric(cell) && cell.contains(['.', ',']));
        // Years that head columns are not like the numbers below them, as a first row of counts is.
        let is_year = |cell: &str| cell.parse::<u32>().is_ok_and(|year| (1900..2100).contains(&year));
        let is_like_next = data.first().is_some_and(|next| {
            (0..header.extent)
                .all(|column| looks_numeric(self.cell(header, column)) == looks_numeric(self.cell(next, column)))
        });
        let is_ordinal = self
            .filled(header)
            .filter_map(|cell| cell.parse::<u32>().ok())
            .collect::<Vec<_>>()
            .windows(2)
            .all(|pair| pair[1] == pair[0] + 1)
            && numbers > 1;
        let could_be_data = first_is_like_data || (is_like_next && !is_ordinal && !self.filled(header).any(is_year));
        if options.skip.is_none() && could_be_data && 2 * numbers >= header.extent {
            bail!(
                "line {} should name the columns, but it holds numbers", header.line;
                "if the file has no header add `#{{ header: false }}`; if this is the header add `#{{ skip: {} }}`", header.line - 1
            );
        }
        let mut names: Vec<String> = (0..header.width).map(|column| self.cell(header, column).to_owned()).collect();
        if let Some(repeat) = data.iter().find(|row| row.extent > 1 && self.filled(row).eq(self.filled(header))) {
            bail!("line {} repeats the header", repeat.line; "remove it, or keep one table in each file");
        }
        if names[0].len() > 1 && names[0].starts_with('#') {
            names[0] = names[0][1..].trim().to_owned();
        }
        // R's `write.table` gives its row names no heading.
        let row_names = |row: &Row| row.width == header.width + 1;
        let from_r = matches!(self.separator, Some(Separator::Spaces | Separator::Byte(b'\t')));
        if from_r
            && data.iter().all(row_names)
            && let Some(full) = data.iter().find(|row| row.extent == row.width)
        {
            if 2 * data.iter().filter(|row| row.extent == row.width).count() <= data.len() {
                bail!(
                    "line {} has a value more than the header: either the rows have names, as R writes them, or it is a stray one", full.line;
                    "give the first column a heading, or remove the value"
                );
            }
            names.insert(0, "row".to_owned());
        } else if self.separator.is_none() {
            names.resize(data.iter().map(|row| row.width).fold(names.len(), usize::max), String::new());
        }
        Ok(names)
    }

    fn check_widths(&self, header: &[String], rows: &[Row]) -> Result<()> {
        let named = header.iter().rposition(|name| !name.is_empty()).map_or(header.len(), |last| last + 1);
        let ragged: Vec<&Row> = rows
            .iter()
            .filter(|row| row.extent > header.len() || (row.width < named && self.separator.is_some()))
            .collect();
        let Some(first) = ragged.first() else { return Ok(()) };
        let lines: Vec<String> = ragged[1..].iter().take(8).map(|row| row.line.to_string()).collect();
        let others = if lines.is_empty() { String::new() } else { format!(" (see also line {})", lines.join(", ")) };
        let advice = match self.separator {
            _ if first.width < named => "write NA for a missing value, and remove any notes below the table",
            Some(Separator::Byte(b',')) => {
                "put quotes around values that hold a comma; decimal commas need another separator"
            }
            _ => "put quotes around values that hold the separator, or name it with `#{ separator: .. }`",
        };
        bail!("line {} has {}, but the table has {}{others}", first.line, words::count(first.width, "value"), words::count(named, "column"); "{advice}")
    }
}
