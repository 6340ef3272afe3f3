//! The files that are made from an assignment, for students and for the instructor.

use std::path::Path;

use super::key::{Asked, Key};
use super::source::{Assignment, Layout, Role, SAMPLE, canonical};
use crate::base::{Result, files};
use crate::data::Table;
use crate::data::number::brief;
use crate::formats::table::{self, ReadOptions};
use crate::library::homework::author::names;
use crate::library::homework::plain::quoted;
use crate::library::homework::student::encode;
use crate::script::{Function, Value};
use crate::session::document::{Cell, Kind};
use crate::session::notebook;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Version {
    Starter,
    Solution,
}

fn code_cell(title: &str, source: String) -> Cell {
    Cell { kind: Kind::Code, source, metadata: [("title".to_owned(), title.into())].into_iter().collect() }
}

pub fn points(points: f64) -> String {
    format!("{} point{}", brief(points), if points == 1.0 { "" } else { "s" })
}

/// Without the indentation that its lines share, counted from the second.
fn unindented(text: &str, skip: usize) -> String {
    let margin = text
        .lines()
        .skip(skip)
        .filter(|line| !line.trim().is_empty())
        .map(|line| line.len() - line.trim_start_matches(' ').len())
        .min()
        .unwrap_or(0);
    let lines: Vec<&str> = text
        .lines()
        .enumerate()
        .map(|(index, line)| if index < skip { line } else { line.get(margin..).unwrap_or_default() })
        .collect();
    lines.join("\n").trim_matches('\n').trim_end().to_owned()
}

impl Key<'_> {
    pub fn question_code(&self, asked: &Asked, version: Version) -> Result<String> {
        let (question, layout) = (&asked.question, Layout::of(&self.assignment.parts[asked.part].cell.source)?);
        let (name, terms, mut lines) = (&question.name, &question.terms, Vec::new());
        let banned: Vec<String> = names(&terms.ban).iter().map(|name| format!("`{name}`")).collect();
        let rules = [
            Some(format!("// {}.", points(question.points))),
            (!banned.is_empty()).then(|| format!("Your answer may not use {}.", banned.join(", "))),
            terms.hints.is_some().then(|| format!("For a hint, run hint(\"{name}\").")),
        ];
        lines.push(rules.into_iter().flatten().collect::<Vec<_>>().join(" "));
        lines.extend(
            ('a'..)
                .zip(names(&terms.choices))
                .map(|(letter, choice)| format!("// ({letter}) {}", choice.replace('\n', " "))),
        );
        lines.extend(asked.draws.then(|| format!("set_seed({});", asked.seed)));
        lines.push(match (&terms.starter, &question.solution) {
            _ if version == Version::Solution => layout.solution.to_owned(),
            (Some(starter), _) => unindented(starter, 0),
            (None, _) if question.is_written() => format!("// Write between the quotes, in Markdown, with mathematics between dollar signs.\nlet {name} = #\"\n\n\"#;"),
            (None, _) if terms.choices.is_some() => format!("let {name} = \"\";    // a letter, or an array of letters"),
            (None, Value::Function(Function::Script(closure))) => format!("fn {name}({}) {{\n    NA\n}}", closure.code.parameters.join(", ")),
            (None, _) => format!("let {name} = NA;"),
        });
        lines.push(format!(
            "answer(\"{name}\", {name}{});",
            layout.visible.map_or(String::new(), |checks| format!(", {}", unindented(checks, 1)))
        ));
        Ok(lines.join("\n"))
    }

    pub fn script(&self, version: Version) -> Result<String> {
        let (assignment, mut cells) = (self.assignment, Vec::new());
        for (index, part) in assignment.parts.iter().enumerate() {
            cells.push(match part.role {
                Role::Hidden => continue,
                Role::Shown => part.cell.clone(),
                Role::Settings => {
                    let hinted = self.asked.iter().filter(|asked| asked.question.terms.hints.is_some());
                    let hints =
                        encode(hinted.map(|asked| (asked.question.name.as_str(), names(&asked.question.terms.hints))));
                    let owner = if assignment.settings.personal { &self.student } else { "" };
                    code_cell(
                        "Run this first",
                        format!("load_homework({}, {}, \"{hints}\");", quoted(&assignment.name), quoted(owner)),
                    )
                }
                Role::Data => {
                    let lines = self
                        .data
                        .iter()
                        .filter(|datum| datum.part == index)
                        .map(|datum| format!("let {0} = given(\"{0}\", {1});", datum.name, datum.code));
                    code_cell("Your data", lines.collect::<Vec<_>>().join("\n"))
                }
                Role::Question => {
                    let asked = self.asked.iter().find(|asked| asked.part == index).expect("each such cell asked one");
                    code_cell(&asked.question.name, self.question_code(asked, version)?)
                }
            });
        }
        Ok(cells.iter().enumerate().map(|(index, cell)| cell.write(index + 1 == cells.len())).collect())
    }

    /// Into `student` and `solution` under `out`, each within `subfolder`.
    fn write(&self, out: &Path, subfolder: &str) -> Result<()> {
        for (version, side) in [(Version::Starter, "student"), (Version::Solution, "solution")] {
            let (folder, script, name) = (out.join(side).join(subfolder), self.script(version)?, &self.assignment.name);
            let path = folder.join(format!("{name}.rhai"));
            if path
                .canonicalize()
                .is_ok_and(|path| self.assignment.path.canonicalize().is_ok_and(|source| source == path))
            {
                bail!("this would replace the assignment itself, {}", path.display(); "give `--out` another folder");
            }
            files::create_folder(&folder)
                .and_then(|()| files::write(&path, script.as_bytes()))
                .and_then(|()| self.copy_data(&folder))?;
            (version == Version::Starter)
                .then(|| files::write(&folder.join(format!("{name}.ipynb")), notebook::from_script(&script).as_bytes()))
                .transpose()?;
        }
        Ok(())
    }
}

/// A table with a row for each student, all as text.
pub struct Roster {
    pub table: Table,
    pub ids: Vec<String>,
}

pub fn read_as_text(path: &Path) -> Result<Table> {
    Ok(table::read(
        path,
        &ReadOptions { is_text: Some(&|_| true), missing: Some(&[]), keeps_margins: true, ..ReadOptions::default() },
    )?
    .table)
}

impl Roster {
    pub fn read(path: &Path) -> Result<Self> {
        let (table, mut seen) = (read_as_text(path)?, foldhash::HashSet::default());
        let squeezed = |name: &str| name.to_lowercase().replace([' ', '_', '-'], "");
        let named = ["id", "student", "studentid", "sid", "idnumber", "username", "email", "emailaddress"]
            .into_iter()
            .find_map(|wanted| table.columns().find(|column| squeezed(column.0) == wanted));
        let (_, column) = named
            .ok_or_else(|| error!("{} has no column of ids", path.display(); "head one `id`, `student` or `email`"))?;
        let ids: Vec<String> = column.labels().iter().map(|id| id.trim().to_owned()).collect();
        if ids.is_empty() {
            bail!("{} lists no students", path.display(); "give each a row under the header");
        }
        for (row, id) in ids.iter().enumerate() {
            if column.is_missing(row)
                || id.is_empty()
                || id.starts_with('.')
                || id.contains(|letter: char| letter.is_control() || "/\\:*?\"<>|".contains(letter))
            {
                bail!("{}: the id in row {} is blank, or could not be a file's name", path.display(), row + 1);
            } else if !seen.insert(canonical(id)) {
                bail!("{}: the id {id} is listed twice", path.display());
            }
        }
        Ok(Self { table, ids })
    }
}

/// With a roster, each student's files go in a folder named by their id.
pub fn build(assignment: &Assignment, out: &Path, student: Option<&str>, roster: Option<&Roster>) -> Result<()> {
    let students = roster.map_or_else(
        || vec![(student.unwrap_or(SAMPLE), "")],
        |roster| roster.ids.iter().map(|id| (id.as_str(), id.as_str())).collect(),
    );
    students.into_iter().try_for_each(|(id, subfolder)| {
        let key = Key::new(assignment, id)?;
        super::check::leaks(&key)?.first().map_or(Ok(()), |leak| Err(error!("{leak}")))?;
        key.write(out, subfolder)
    })
}
