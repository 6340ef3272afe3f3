//! CSV that reads back as it was written, and that a spreadsheet will not run.

use std::path::Path;

use crate::base::files::Draft;
use crate::base::{Result, parallel};
use crate::data::{Table, Vector, number};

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

pub fn write_csv(table: &Table, delimiter: u8, path: &Path) -> Result<()> {
    let mut draft = Draft::new(path)?;
    put_csv(table, delimiter, |part| draft.put(part))?;
    draft.finish()
}

/// Hands the text to `put` a part at a time.
pub fn put_csv(table: &Table, delimiter: u8, mut put: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    const ROWS: usize = 512;
    let failed = |cause: csv::Error| error!("cannot write the table: {cause}");
    let part = |&first: &usize| {
        let (mut writer, mut record) =
            (csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new()), csv::ByteRecord::new());
        if first == 0 {
            writer.write_record(table.names().map(guard)).map_err(failed)?;
        }
        for row in (first..table.height()).take(ROWS) {
            record.clear();
            for (_, column) in table.columns() {
                match column {
                    Vector::Numbers(values) => {
                        number::with_exact(values[row], |text| record.push_field(text.as_bytes()))
                    }
                    Vector::Texts(values) => match values[row].as_deref().unwrap_or("NA") {
                        text if is_formula(text) => record.push_field(guard(text).as_bytes()),
                        text => record.push_field(text.as_bytes()),
                    },
                    Vector::Booleans(_) => record.push_field(column.get(row).to_string().as_bytes()),
                }
            }
            writer.write_byte_record(&record).map_err(failed)?;
        }
        writer.into_inner().map_err(|cause| failed(cause.into_error().into()))
    };
    for batch in (0..table.height().max(1)).step_by(ROWS).collect::<Vec<_>>().chunks(16) {
        parallel::map(batch, table.height() * table.width(), part)?.iter().try_for_each(|part| put(part))?;
    }
    Ok(())
}
