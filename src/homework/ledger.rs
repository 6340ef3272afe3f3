//! marks.csv, in which a person enters marks for written answers, or overrules an automatic one. Rows are only ever added to it.

use std::path::Path;

use foldhash::HashMap;

use super::handout::read_as_text;
use super::mark::{Mark, Report};
use super::source::canonical;
use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Cell, Table, Vector};
use crate::formats::table::write_csv;

const COLUMNS: [&str; 6] = ["student", "question", "out_of", "mark", "comment", "answer_id"];

#[derive(Clone, Default)]
pub struct Entry {
    pub mark: Option<f64>,
    pub comment: String,
    /// Whether the answer is no longer the one that was marked.
    pub is_stale: bool,
}

/// By question.
pub type Entries = HashMap<String, Entry>;

pub struct Ledger {
    header: Vec<String>,
    rows: Vec<Vec<String>>,
    /// Where each of [`COLUMNS`] is.
    places: [usize; 6],
    by_key: HashMap<[String; 2], usize>,
    has_changed: bool,
}

/// It starts with a letter, so that a spreadsheet leaves it alone.
fn fingerprint(mark: &Mark) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(mark.answer.as_deref().unwrap_or_default().as_bytes());
    format!("x{:08x}", sum.sum())
}

impl Ledger {
    pub fn read(path: &Path) -> Result<Self> {
        let table = if path.exists() {
            read_as_text(path)?
        } else {
            Table::new(COLUMNS.map(|name| (name, Vector::texts([""; 0]))))?
        };
        let header: Vec<String> = table.names().map(String::from).collect();
        let mut places = [0; 6];
        for (place, name) in places.iter_mut().zip(COLUMNS) {
            *place = header.iter().position(|own| own.eq_ignore_ascii_case(name)).ok_or_else(
                || error!("{} has lost its column `{name}`", path.display(); "put it back; nothing was changed"),
            )?;
        }
        let text = |cell: Cell| if cell == Cell::Missing { String::new() } else { cell.to_string() };
        let (rows, mut by_key): (Vec<Vec<String>>, _) = (
            (0..table.height()).map(|row| table.columns().map(|column| text(column.1.get(row))).collect()).collect(),
            HashMap::default(),
        );
        for (index, row) in rows.iter().enumerate() {
            if by_key.insert([0, 1].map(|column| canonical(&row[places[column]])), index).is_some() {
                bail!("{} has two rows for {} on `{}`", path.display(), row[places[0]], row[places[1]]; "keep one; nothing was changed");
            }
        }
        Ok(Self { header, rows, places, by_key, has_changed: false })
    }

    /// What has been entered for a student. A written answer without a row gets one.
    pub fn entries(&mut self, report: &Report) -> Result<Entries> {
        let mut entries = Entries::default();
        for mark in &report.marks {
            let key = [canonical(&report.student), canonical(&mark.question)];
            if mark.earned.is_some() && !self.by_key.contains_key(&key) {
                continue;
            }
            let index = *self.by_key.entry(key).or_insert(self.rows.len());
            self.rows.resize(self.rows.len().max(index + 1), vec![String::new(); self.header.len()]);
            let (row, [student, question, out_of, entered, comment, id]) = (&mut self.rows[index], self.places);
            let given = Some(row[entered].trim().replace(',', "."))
                .filter(|text| !text.is_empty() && !text.eq_ignore_ascii_case("NA"));
            let invalid = || error!("marks.csv gives {} the mark `{}` on `{}`", report.student, row[entered], mark.question; "write a number from 0 to {}; nothing was changed", brief(mark.points));
            let given = given
                .map(|text| text.parse().ok().filter(|points| (0.0..=mark.points).contains(points)).ok_or_else(invalid))
                .transpose()?;
            if given.is_none() && (row[id] != fingerprint(mark) || row[out_of] != brief(mark.points)) {
                [row[student], row[question], row[out_of], row[id]] =
                    [report.student.clone(), mark.question.clone(), brief(mark.points), fingerprint(mark)];
                self.has_changed = true;
            }
            entries.insert(
                mark.question.clone(),
                Entry {
                    mark: given.or(mark.earned).or(report.is_absent.then_some(0.0)),
                    comment: row[comment].clone(),
                    is_stale: !row[id].is_empty() && row[id] != fingerprint(mark),
                },
            );
        }
        Ok(entries)
    }

    /// Gives back to each id the leading zeros that a spreadsheet has taken, where only one student can be meant.
    pub fn restore_zeros(&mut self, reports: &[Report]) {
        let mut full: HashMap<&str, Vec<&str>> = HashMap::default();
        reports
            .iter()
            .for_each(|report| full.entry(report.student.trim_start_matches('0')).or_default().push(&report.student));
        let [student, question, ..] = self.places;
        for (index, row) in self.rows.iter_mut().enumerate() {
            if let Some(&[id]) = full.get(row[student].as_str()).map(Vec::as_slice)
                && *self.by_key.entry([canonical(id), canonical(&row[question])]).or_insert(index) == index
            {
                row[student] = id.to_owned();
            }
        }
    }

    /// The marks here that are for no question of any of these students.
    pub fn strays(&self, reports: &[Report]) -> Vec<String> {
        let keys = reports.iter().flat_map(|report| report.marks.iter().map(|mark| [&report.student, &mark.question]));
        let used: foldhash::HashSet<&usize> =
            keys.filter_map(|key| self.by_key.get(&key.map(|part| canonical(part)))).collect();
        let [student, question, _, entered, ..] = self.places;
        let unused =
            self.rows.iter().enumerate().filter(|(index, row)| !row[entered].is_empty() && !used.contains(index));
        unused.map(|(_, row)| format!("{} on {}", row[student], row[question])).collect()
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let columns = self
            .header
            .iter()
            .enumerate()
            .map(|(place, name)| (name, Vector::texts(self.rows.iter().map(|row| &row[place]))));
        if self.has_changed { write_csv(&Table::new(columns)?, b',', path) } else { Ok(()) }
    }
}
