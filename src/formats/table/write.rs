//! CSV that reads back as it was written, and that a spreadsheet will not run.

use crate::base::{Result, limits};
use crate::data::{Cell, Table};

/// Whether a spreadsheet would take this text for a formula, once any guarding apostrophes were gone.
fn is_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    bare.len() > 1 && bare.starts_with(['=', '+', '-', '@', '\t', '\r'])
}

fn guard(text: &str) -> String {
    if is_formula(text) { format!("'{text}") } else { text.to_owned() }
}

pub(super) fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}

pub fn to_csv(table: &Table, delimiter: u8) -> Result<Vec<u8>> {
    let failed = |cause: csv::Error| error!("cannot write the table: {cause}");
    let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
    writer.write_record(table.names().map(guard)).map_err(failed)?;
    for row in 0..table.height() {
        limits::check()?;
        let cells = table.columns().map(|(_, column)| match column.get(row) {
            Cell::Text(text) => guard(&text),
            other => other.to_string(),
        });
        writer.write_record(cells).map_err(failed)?;
    }
    writer.into_inner().map_err(|cause| failed(cause.into_error().into()))
}
