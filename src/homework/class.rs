//! `homework grade`: a folder of submissions, each marked by a process of its own.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::handout::Roster;
use super::inbox::students;
use super::key::Key;
use super::ledger::{Entries, Ledger};
use super::mark::Report;
use super::pages::{self, UNMARKED, standing};
use super::source::{Assignment, SAMPLE};
use crate::base::{Result, files, parallel, words};
use crate::data::number::{exact, round_decimals};
use crate::data::{Table, Vector};
use crate::formats::table::write_csv;

/// A marker that fails gives a report with no marks at all, which is not the same as zero.
pub fn mark_apart(assignment: &Assignment, student: &str, paths: &[PathBuf]) -> Result<Report> {
    let mut command = super::itself()?;
    command
        .args(["--threads", "1", "homework", "mark", &format!("--student={student}"), "--"])
        .arg(&assignment.path)
        .args(paths)
        .stdin(Stdio::null());
    let output = command.output().map_err(|cause| error!("cannot start a process: {cause}"))?;
    let failure = || {
        format!(
            "NOT MARKED, since the assignment's own code failed ({}): {}",
            output.status,
            words::shorten(String::from_utf8_lossy(&output.stderr).trim(), 600)
        )
    };
    Ok(serde_json::from_slice(&output.stdout).unwrap_or_else(|_| Report {
        student: student.to_owned(),
        notes: vec![failure()],
        ..Report::default()
    }))
}

fn grades(key: &Key, reports: &[Report], entries: &[Entries]) -> Result<Table> {
    let shown = |points: Option<f64>| points.map_or(UNMARKED.to_owned(), |points| exact(round_decimals(points, 6)));
    let earned =
        |row: usize, name: &str| standing(reports[row].marks.iter().find(|mark| mark.question == name)?, &entries[row]);
    let questions = |written: bool| {
        key.asked.iter().map(|asked| &asked.question).filter(move |question| question.is_written() == written)
    };
    let sum =
        |row: usize, written: bool| questions(written).map(|question| earned(row, &question.name)).sum::<Option<f64>>();
    let column = |f: &dyn Fn(usize) -> Option<f64>| Vector::texts((0..reports.len()).map(|row| shown(f(row))));
    let most = |written: bool| column(&|_| Some(questions(written).map(|question| question.points).sum()));
    let mut columns = vec![
        ("student", Vector::texts(reports.iter().map(|report| &report.student))),
        ("score", column(&|row| sum(row, false))),
        ("max_score", most(false)),
    ];
    if questions(true).next().is_some() {
        columns.extend([
            ("written", column(&|row| sum(row, true))),
            ("max_written", most(true)),
            ("total", column(&|row| Some(sum(row, false)? + sum(row, true)?))),
        ]);
    }
    columns.extend(
        key.asked.iter().map(|asked| (asked.question.name.as_str(), column(&|row| earned(row, &asked.question.name)))),
    );
    let stale = |entries: &Entries| {
        let mut names: Vec<&String> = entries.iter().filter(|entry| entry.1.is_stale).map(|entry| entry.0).collect();
        names.sort();
        (!names.is_empty()).then(|| format!("{} changed after it was marked", words::quoted_list(&names)))
    };
    columns.push((
        "notes",
        Vector::texts(reports.iter().zip(entries).map(|(report, entries)| {
            report.notes.iter().cloned().chain(stale(entries)).collect::<Vec<_>>().join("; ")
        })),
    ));
    Table::new(columns)
}

pub struct Graded {
    pub reports: Vec<Report>,
    pub unmarked_answers: usize,
    pub notes: Vec<String>,
}

pub fn grade(assignment: &Assignment, folder: &Path, roster: Option<&Roster>, out: &Path) -> Result<Graded> {
    let (key, mut notes) = (Key::new(assignment, SAMPLE)?, Vec::new());
    let (students, marks_file) = (students(folder, roster, &mut notes)?, out.join("marks.csv"));
    Ledger::read(&marks_file)?;
    let reports = parallel::map(&students, usize::MAX, |(student, paths)| mark_apart(assignment, student, paths))?;
    // It is read again, since someone may have saved it in the meantime.
    let mut ledger = Ledger::read(&marks_file)?;
    ledger.restore_zeros(&reports);
    let entries = reports.iter().map(|report| ledger.entries(report)).collect::<Result<Vec<_>>>()?;
    notes.extend(Some(ledger.strays(&reports)).filter(|strays| !strays.is_empty()).map(|strays| {
        format!(
            "marks.csv has marks that match no submission or question, which were kept: {}",
            words::quoted_list(&strays)
        )
    }));
    files::create_folder(&out.join("feedback"))?;
    write_csv(&grades(&key, &reports, &entries)?, b',', &out.join("grades.csv"))?;
    ledger.write(&marks_file)?;
    for (report, entries) in reports.iter().zip(&entries) {
        // The cause of a failure quotes the assignment, so it is for the instructor alone.
        let shown = if report.marks.is_empty() {
            &Report { notes: vec!["this has not been marked yet".to_owned()], ..report.clone() }
        } else {
            report
        };
        files::write(
            &out.join("feedback").join(format!("{}.html", report.student)),
            pages::feedback(assignment.title(), shown, entries)?.as_bytes(),
        )?;
    }
    files::write(&out.join("summary.html"), pages::summary(&key, &reports)?.as_bytes())?;
    key.asked
        .iter()
        .any(|asked| asked.question.is_written())
        .then(|| files::write(&out.join("written.html"), pages::written(&key, &reports)?.as_bytes()))
        .transpose()?;
    Ok(Graded {
        reports,
        unmarked_answers: entries.iter().flat_map(Entries::values).filter(|entry| entry.mark.is_none()).count(),
        notes,
    })
}
