//! The cells of a table as they are shown, for both the text and the HTML renderer.

use crate::base::words;
use crate::data::{Cell, Table, Vector, number};

const MOST_ROWS: usize = 40;
const ROWS_AT_EACH_END: usize = 10;
const MOST_COLUMNS: usize = 24;
const WIDEST_CELL: usize = 80;

pub struct Column {
    pub name: String,
    pub cells: Vec<String>,
    pub numeric: bool,
}

pub struct Excerpt {
    pub columns: Vec<Column>,
    /// The size of the whole, when some of it is left out or it is empty.
    pub footer: Option<String>,
}

impl Excerpt {
    pub fn new(table: &Table, whole: bool) -> Self {
        let (height, width) = (table.height(), table.width());
        let (tall, wide) = (!whole && height > MOST_ROWS, !whole && width > MOST_COLUMNS);
        let rows: Vec<usize> = if tall {
            (0..ROWS_AT_EACH_END).chain(height - ROWS_AT_EACH_END..height).collect()
        } else {
            (0..height).collect()
        };
        let column = |(name, values): (&str, &Vector)| {
            let mut cells = format_cells(&values.take(&rows), whole);
            if tall {
                cells.insert(ROWS_AT_EACH_END, "⋮".to_owned());
            }
            Column { name: name.to_owned(), cells, numeric: matches!(values, Vector::Numbers(_)) }
        };
        let columns = table.columns().take(if wide { MOST_COLUMNS } else { width }).map(column).collect();
        // A column without a name has a matrix's row names.
        let size = format!(
            "{} × {}",
            words::count(height, "row"),
            words::count(width - usize::from(table.names().next() == Some(" ")), "column")
        );
        Self { columns, footer: (tall || wide || height == 0).then_some(size) }
    }

    pub fn height(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }
}

/// Numbers of a similar size share their decimal places, so that their points line up.
fn format_cells(values: &Vector, whole: bool) -> Vec<String> {
    let Vector::Numbers(numbers) = values else {
        let shown = |cell: Cell| words::shorten(&cell.to_string(), if whole { usize::MAX } else { WIDEST_CELL });
        return values.cells().map(shown).collect();
    };
    let sizes = || numbers.iter().map(|x| x.abs()).filter(|size| size.is_normal());
    let largest = sizes().fold(0.0, f64::max);
    if largest >= 1e15 || sizes().any(|size| size < 1e-3 * largest.min(1.0) || size < 1e-4) {
        return numbers.iter().map(|&x| number::brief(x)).collect();
    }
    let most = (6.0 - largest.log10().floor().max(0.0)).max(2.0) as usize;
    let most = most.max((2.0 - sizes().fold(1.0, f64::min).log10().floor()) as usize);
    let enough = |&decimals: &usize| {
        sizes().all(|x| number::round_decimals(x, decimals as i32) == number::round_significant(x, 14))
    };
    let decimals = (0..most).find(enough).unwrap_or(most);
    numbers.iter().map(|&x| number::fixed(x, decimals)).collect()
}
