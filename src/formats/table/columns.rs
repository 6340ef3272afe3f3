//! Gives each column its type, and settles whether the decimal mark is a point or a comma.

use foldhash::HashMap;

use super::grid::{Grid, Row};
use super::write::unguard;
use super::{ReadOptions, Separator};
use crate::base::{Result, limits};
use crate::data::{Label, NA, Table, Vector};

const MISSING: [&str; 9] = ["NA", "N/A", "#N/A", "<NA>", "NULL", "NaN", ".", "?", "-"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    Point,
    Comma,
}

impl Decimal {
    /// Reads a number, which may have its thousands grouped. Codes such as `007` and whole numbers too long for a
    /// float are not numbers, since reading them as such would lose something.
    fn parse(self, text: &str) -> Option<f64> {
        let (mark, grouping) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let unsigned = text.strip_prefix(['-', '+', '\u{2212}']).unwrap_or(text);
        let sign = if text.starts_with(['-', '\u{2212}']) { -1.0 } else { 1.0 };
        match unsigned.as_bytes() {
            [b'0', b'0'..=b'9', ..] => return None,
            digits
                if digits.len() > 15
                    && digits.iter().all(u8::is_ascii_digit)
                    && digits > b"9007199254740992".as_slice() =>
            {
                return None;
            }
            digits if digits.len() > 16 && digits.iter().all(u8::is_ascii_digit) => return None,
            [b'0'..=b'9' | b'.' | b',', ..] => {}
            _ => return unsigned.eq_ignore_ascii_case("inf").then_some(sign * f64::INFINITY),
        }
        if self == Self::Point
            && let Ok(x) = unsigned.parse::<f64>()
        {
            return x.is_finite().then_some(sign * x);
        }
        let (whole, fraction) = unsigned.split_once(mark).unwrap_or((unsigned, ""));
        let groups: Vec<&str> = whole.split([grouping, '\u{a0}', '\u{202f}', '\'']).collect();
        let grouped =
            (1..=3).contains(&groups[0].len()) && groups[0] != "0" && groups[1..].iter().all(|group| group.len() == 3);
        if groups.len() > 1 && !grouped {
            return None;
        }
        let plain = if unsigned.contains(mark) { format!("{}.{fraction}", groups.concat()) } else { groups.concat() };
        plain.parse::<f64>().ok().filter(|x| x.is_finite()).map(|x| sign * x)
    }
}

pub fn looks_numeric(text: &str) -> bool {
    Decimal::Point.parse(text).or_else(|| Decimal::Comma.parse(text)).is_some()
}

struct Column<'a> {
    grid: &'a Grid,
    rows: &'a [Row],
    position: usize,
    missing: Option<&'a [String]>,
}

/// The ways in which a column can be read as numbers.
enum Reading {
    Text,
    /// It has no marks, so both ways agree.
    Plain(Vec<f64>),
    Only(Decimal, Vec<f64>),
    /// As in `1.234`: with a decimal point, and with a decimal comma.
    Either(Vec<f64>, Vec<f64>),
    /// As in `1,2` or `120,124`, which may as well be two alleles.
    Pairs(Vec<f64>),
}

impl Column<'_> {
    fn cells(&self) -> impl Iterator<Item = Option<&str>> {
        let is_missing = |cell: &str| match self.missing {
            Some(spellings) => spellings.iter().any(|spelling| {
                spelling == cell || spelling.parse::<f64>().is_ok_and(|code| cell.replace(',', ".").parse() == Ok(code))
            }),
            None => {
                !cell.as_bytes()[0].is_ascii_digit()
                    && MISSING.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell))
            }
        };
        self.rows.iter().map(move |row| {
            Some(self.grid.cell(row, self.position)).filter(|cell| !cell.is_empty() && !is_missing(cell))
        })
    }

    fn numbers(&self, decimal: Decimal) -> Option<Vec<f64>> {
        self.cells().map(|cell| cell.map_or(Some(NA), |cell| decimal.parse(cell))).collect()
    }

    fn reading(&self) -> Reading {
        let with_point = self.numbers(Decimal::Point);
        if !self.cells().flatten().any(|cell| cell.contains(['.', ','])) {
            return with_point.map_or(Reading::Text, Reading::Plain);
        }
        match (with_point, self.numbers(Decimal::Comma)) {
            (Some(point), Some(comma)) => Reading::Either(point, comma),
            (Some(point), None) => Reading::Only(Decimal::Point, point),
            (None, Some(comma)) if self.holds_pairs() => Reading::Pairs(comma),
            (None, Some(comma)) => Reading::Only(Decimal::Comma, comma),
            (None, None) => Reading::Text,
        }
    }

    fn holds_pairs(&self) -> bool {
        let is_pair = |cell: &str| cell.split_once(',').is_some_and(|(a, b)| a.len() == b.len());
        self.grid.separator != Some(Separator::Byte(b';')) && self.cells().flatten().all(is_pair)
    }

    fn booleans(&self) -> Option<Vector> {
        let read = |cell: &str| {
            [false, true].into_iter().find(|&flag| cell.eq_ignore_ascii_case(if flag { "true" } else { "false" }))
        };
        self.cells().map(|cell| cell.map_or(Some(None), |cell| read(cell).map(Some))).collect()
    }

    /// A dash or a question mark among text is a value, such as a strand, not a missing one.
    fn texts(&self) -> Vector {
        let mut known = HashMap::<&str, Label>::default();
        let cells = self.cells().zip(self.rows).map(|(cell, row)| {
            cell.or_else(|| {
                Some(self.grid.cell(row, self.position))
                    .filter(|cell| self.missing.is_none() && ["-", "?"].contains(cell))
            })
        });
        let mut share = |cell| match known.get(cell) {
            Some(label) => label.clone(),
            None if known.len() > 4096 => Label::from(unguard(cell)),
            None => known.entry(cell).or_insert(Label::from(unguard(cell))).clone(),
        };
        cells.map(|cell| cell.map(&mut share)).collect()
    }

    /// The mark in a column that reads both ways, when nothing else in the file tells.
    fn assume_decimal(&self, name: &str) -> Result<Decimal> {
        let has_comma = self.cells().flatten().any(|cell| cell.contains(','));
        if !has_comma && self.grid.separator != Some(Separator::Byte(b';')) {
            return Ok(Decimal::Point);
        }
        let mut cells = self.rows.iter().map(|row| (row.line, self.grid.cell(row, self.position)));
        let (line, cell) = cells.find(|(_, cell)| cell.len() > 1 && cell.contains(['.', ','])).unwrap_or_default();
        let [point, comma] = [Decimal::Point, Decimal::Comma].map(|decimal| decimal.parse(cell).unwrap_or(NA));
        bail!(
            "line {line}: `{cell}` in column `{name}` is ambiguous: it is {point} with a decimal point, or {comma} with a decimal comma";
            "say which mark the file uses with `#{{ decimal: \".\" }}` or `#{{ decimal: \",\" }}`"
        )
    }
}

pub fn build(grid: &Grid, names: &[(usize, String)], rows: &[Row], options: &ReadOptions) -> Result<Table> {
    limits::reserve::<Label>(rows.len().saturating_mul(names.len()))?;
    let mut columns = Vec::new();
    for (position, name) in names {
        limits::check()?;
        let column = Column { grid, rows, position: *position, missing: options.missing };
        let forced = options.is_text.is_some_and(|is_text| is_text(name));
        columns.push((name, if forced { Reading::Text } else { column.reading() }, forced, column));
    }
    let shows = |decimal| columns.iter().any(|column| matches!(column.1, Reading::Only(only, _) if only == decimal));
    let has_points = |(_, reading, _, column): &(_, Reading, bool, Column)| {
        matches!(reading, Reading::Either(..)) && column.cells().flatten().any(|cell| cell.contains('.'))
    };
    let has_point = shows(Decimal::Point) || columns.iter().any(has_points);
    let commas_are_lists = has_point
        && options.decimal.is_none()
        && matches!(grid.separator, Some(separator) if separator != Separator::Byte(b';'));
    let decimal = options.decimal.or(match (shows(Decimal::Point), shows(Decimal::Comma)) {
        // A workbook's own numbers always come with a point.
        _ if grid.separator.is_none() => None,
        (true, false) => Some(Decimal::Point),
        // Outside a file with semicolons, a cell such as `1,2` may as well be a list.
        (false, true) if !commas_are_lists => Some(Decimal::Comma),
        _ => None,
    });
    let mut typed = Vec::new();
    for (name, reading, forced, column) in columns {
        let vector = match reading {
            Reading::Plain(numbers) => numbers.into(),
            Reading::Only(Decimal::Comma, _) | Reading::Pairs(_) if commas_are_lists => column.texts(),
            Reading::Pairs(numbers) if decimal == Some(Decimal::Comma) => numbers.into(),
            Reading::Pairs(_) if decimal.is_none() => bail!(
                "`{}` in column `{name}` is ambiguous: it is a number with a decimal comma, or a pair", column.cells().flatten().next().unwrap_or_default();
                "for numbers add `#{{ decimal: \",\" }}`; to keep it as text add `#{{ decimal: \".\" }}`; genotypes are written 1/2"
            ),
            Reading::Only(only, numbers) if options.decimal.is_none_or(|chosen| chosen == only) => numbers.into(),
            Reading::Either(point, comma) => match decimal.map_or_else(|| column.assume_decimal(name), Ok)? {
                Decimal::Point => point.into(),
                Decimal::Comma => comma.into(),
            },
            _ => column.booleans().filter(|_| !forced).unwrap_or_else(|| column.texts()),
        };
        typed.push((unguard(name), vector));
    }
    Table::new(typed)
}
