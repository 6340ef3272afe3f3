//! The autograder that Gradescope runs: the zip that is uploaded, and the results that it writes.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use serde_json::{Value as Json, json};
use zip::write::SimpleFileOptions;

use super::class::mark_apart;
use super::handout::Roster;
use super::inbox::is_submission;
use super::mark::Report;
use super::pages::{UNMARKED, remarks};
use super::source::{Assignment, canonical};
use crate::base::{Result, files};
use crate::formats::table::put_csv;
use crate::library::homework::author::names;

const SETUP: &str = r#"#!/bin/sh
set -eu
program="${AUTOGRADER_ROOT:-/autograder}/source/punnett"
chmod +x "$program"
"$program" --version
"#;

/// The first result stands if the grader is killed.
const RUN: &str = r#"#!/bin/sh
root="${AUTOGRADER_ROOT:-/autograder}"
mkdir -p "$root/results"
echo '{"score": 0, "output": "The grader did not finish. Please tell your instructor."}' > "$root/results/results.json"
exec "$root/source/punnett" homework gradescope "$root"
"#;

const ASSIGNMENT: &str = "assignment";

/// `program` is a Punnett for Linux.
pub fn write_zip(assignment: &Assignment, roster: Option<&Roster>, program: &Path, path: &Path) -> Result<()> {
    let failed = |cause: &dyn std::fmt::Display| error!("cannot make {}: {cause}", path.display());
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, mode: u32, source: &mut dyn std::io::Read| {
        zip.start_file(name, SimpleFileOptions::default().compression_level(Some(1)).unix_permissions(mode))
            .map_err(|cause| failed(&cause))?;
        std::io::copy(source, &mut zip).and_then(|_| zip.flush()).map_err(|cause| failed(&cause))
    };
    add("setup.sh", 0o755, &mut SETUP.as_bytes())?;
    add("run_autograder", 0o755, &mut RUN.as_bytes())?;
    add("punnett", 0o755, &mut files::open(program)?)?;
    add("name", 0o644, &mut assignment.name.as_bytes())?;
    add(&format!("{ASSIGNMENT}/{}.rhai", assignment.name), 0o644, &mut assignment.text.as_bytes())?;
    for file in names(&assignment.settings.files).iter().chain(names(&assignment.settings.private_files)) {
        add(&format!("{ASSIGNMENT}/{file}"), 0o644, &mut files::open(Path::new(file))?)?;
    }
    if let Some(roster) = roster {
        let mut text = Vec::new();
        put_csv(&roster.table, b',', |part| {
            text.extend_from_slice(part);
            Ok(())
        })?;
        add("roster.csv", 0o644, &mut &text[..])?;
    }
    files::write(path, zip.finish().map_err(|cause| failed(&cause))?.get_ref())
}

/// With a roster, the id in the row that has the user's email or student number. Without, the email.
fn student(root: &Path, assignment: &Assignment) -> Result<String> {
    let metadata: Json = serde_json::from_str(&files::read_text(&root.join("submission_metadata.json"))?)
        .map_err(|cause| error!("the metadata are not JSON: {cause}"))?;
    let known: Vec<String> =
        ["email", "sid"].iter().filter_map(|key| metadata["users"][0][key].as_str()).map(canonical).collect();
    let (email, roster) =
        (known.first().ok_or_else(|| error!("the submission has no user"))?, root.join("source/roster.csv"));
    if !roster.exists() || !assignment.settings.personal {
        return Ok(email.clone());
    }
    let roster = Roster::read(&roster)?;
    let row = known.iter().find_map(|wanted| {
        (0..roster.ids.len())
            .find(|&row| roster.table.columns().any(|column| canonical(&column.1.get(row).to_string()) == *wanted))
    });
    row.map(|row| roster.ids[row].clone()).ok_or_else(|| error!("{email} is not on the roster"))
}

fn submissions(folder: &Path, depth: usize) -> Result<Vec<PathBuf>> {
    let visible = files::entries(folder)?
        .into_iter()
        .filter(|path| !path.file_name().unwrap_or_default().to_string_lossy().starts_with(['.', '_']));
    let found = visible.map(|path| {
        if depth > 0 && !path.is_symlink() && path.is_dir() {
            submissions(&path, depth - 1)
        } else {
            Ok(Vec::from_iter(is_submission(&path).then_some(path)))
        }
    });
    Ok(found.collect::<Result<Vec<_>>>()?.concat())
}

fn results(report: &Report) -> Json {
    let test = |(number, mark): (usize, &super::mark::Mark)| {
        let (name, number) = (&mark.question, number.to_string());
        match mark.earned {
            Some(earned) => json!({
                "name": name, "number": number, "score": earned, "max_score": mark.points, "status": if earned == mark.points { "passed" } else { "failed" },
                "output": remarks(mark).join("\n"), "output_format": "text", "visibility": "after_published",
            }),
            None => {
                json!({ "name": format!("{name}: {UNMARKED}"), "number": number, "output": mark.answer.as_deref().unwrap_or("No answer was found."), "output_format": "text", "visibility": "visible" })
            }
        }
    };
    let missing: Vec<&str> =
        report.marks.iter().filter(|mark| mark.answer.is_none()).map(|mark| mark.question.as_str()).collect();
    let receipt = if missing.is_empty() {
        "An answer was found for every question.".to_owned()
    } else {
        format!("No answer was found for: {}.", missing.join(", "))
    };
    let output = [receipt].into_iter().chain(report.notes.iter().cloned()).collect::<Vec<_>>().join("\n");
    json!({ "score": report.score()[0], "output": output, "output_format": "text", "stdout_visibility": "hidden", "tests": (1..).zip(&report.marks).map(test).collect::<Vec<_>>() })
}

/// A failure leaves the result that the script wrote, and its cause goes to the output that only instructors see.
pub fn run(root: &Path) -> Result<()> {
    let assignment = Assignment::open(
        &root.join("source").join(ASSIGNMENT).join(files::read_text(&root.join("source/name"))? + ".rhai"),
    )?;
    let (student, mut paths) = (student(root, &assignment)?, submissions(&root.join("submission"), 3)?);
    paths.truncate(4);
    let report = mark_apart(&assignment, &student, &paths)?;
    if report.marks.is_empty() {
        bail!("{}", report.notes.join("\n"));
    }
    files::write(&root.join("results/results.json"), format!("{:#}\n", results(&report)).as_bytes())
}
