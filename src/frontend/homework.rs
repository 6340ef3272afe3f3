//! The `homework` commands.

use std::path::{Path, PathBuf};

use super::{report, terminal};
use crate::base::{Result, words};
use crate::data::number::brief;
use crate::homework::handout::{self, Roster};
use crate::homework::key::Key;
use crate::homework::source::{Assignment, SAMPLE};
use crate::homework::{check, class, gradescope, worker};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Prove that the solution earns full marks and the starter none, and that nothing hidden leaks
    Check {
        file: PathBuf,
        /// How many students' data to try, if each has their own
        #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
        variants: u16,
        /// Try the data of just these students
        #[arg(long, value_name = "CSV")]
        roster: Option<PathBuf>,
    },
    /// Write the students' files, the solution and the autograder for Gradescope
    Build {
        file: PathBuf,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Use this student's data
        #[arg(long, value_name = "ID", conflicts_with = "roster")]
        student: Option<String>,
        /// Write a folder for each student of this table, which has a column `id`
        #[arg(long, value_name = "CSV")]
        roster: Option<PathBuf>,
        /// A Punnett for x86-64 Linux, for Gradescope [default: this one, on Linux]
        #[arg(long, value_name = "FILE")]
        linux_program: Option<PathBuf>,
    },
    /// Mark a folder of ID.rhai and ID.ipynb files
    Grade {
        file: PathBuf,
        submissions: PathBuf,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// Give a row to each student of this table, even if they handed nothing in
        #[arg(long, value_name = "CSV")]
        roster: Option<PathBuf>,
    },
    /// For students: run your script or notebook, and write it as one web page beside it
    HandIn { file: PathBuf },
    #[command(hide = true)]
    Mark {
        #[arg(long)]
        student: String,
        file: PathBuf,
        submissions: Vec<PathBuf>,
    },
    #[command(hide = true)]
    Worker,
    #[command(hide = true)]
    Gradescope { root: PathBuf },
}

/// Opening an assignment changes the working folder.
fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(|cause| error!("cannot find {}: {cause}", path.display()))
}

fn roster(path: Option<PathBuf>) -> Result<Option<Roster>> {
    path.as_deref().map(Roster::read).transpose()
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Check { file, variants, roster: path } => verify(roster(path)?, &Assignment::open(&file)?, variants),
        Command::Build { file, out, student, roster: path, linux_program } => {
            let own =
                cfg!(all(target_os = "linux", target_arch = "x86_64")).then(|| std::env::current_exe().ok()).flatten();
            let (roster, target, program) =
                (roster(path)?, absolute(&out)?, linux_program.as_deref().map(absolute).transpose()?.or(own));
            let assignment = Assignment::open(&file)?;
            handout::build(&assignment, &target, student.as_deref(), roster.as_ref())?;
            match program {
                Some(program) => {
                    gradescope::write_zip(&assignment, roster.as_ref(), &program, &target.join("gradescope.zip"))?
                }
                None => terminal::remark("note: gradescope.zip was not made, since it needs `--linux-program`"),
            }
            if assignment.settings.personal && student.is_none() && roster.is_none() {
                terminal::remark(&format!(
                    "note: each student has their own data, and these are those of `{SAMPLE}`; to hand out, build with `--roster`"
                ));
            }
            terminal::print(&format!("Hand out what is in {}, and keep the rest.\n", out.join("student").display()))
        }
        Command::Grade { file, submissions, out, roster: path } => {
            let (roster, submissions, target) = (roster(path)?, absolute(&submissions)?, absolute(&out)?);
            announce(&class::grade(&Assignment::open(&file)?, &submissions, roster.as_ref(), &target)?, &out)
        }
        Command::HandIn { file } => {
            let (page, errors) =
                (file.with_extension("html"), report::hand_in(&file, &absolute(&file.with_extension("html"))?)?);
            (errors > 0).then(|| {
                terminal::remark(&format!("note: {} failed, as the page shows", words::count(errors, "cell")))
            });
            terminal::print(&format!("Wrote {}. The grader needs {} itself.\n", page.display(), file.display()))
        }
        Command::Mark { student, file, submissions } => {
            let report = Key::new(&Assignment::open(&file)?, &student)?.mark_files(&submissions)?;
            terminal::print(
                &serde_json::to_string(&report).map_err(|cause| error!("cannot write the report: {cause}"))?,
            )
        }
        Command::Worker => worker::serve(),
        Command::Gradescope { root } => gradescope::run(&absolute(&root)?),
    }
}

fn verify(roster: Option<Roster>, assignment: &Assignment, variants: u16) -> Result<()> {
    let mut students = roster.map_or_else(
        || [SAMPLE.to_owned()].into_iter().chain((1..variants).map(|number| format!("student{number}"))).collect(),
        |roster| roster.ids,
    );
    students.truncate(if assignment.settings.personal { usize::MAX } else { 1 });
    let found = check::check(assignment, &students)?;
    let whose = |ids: &[String]| {
        if ids.len() == students.len() { String::new() } else { format!(" (for {})", words::quoted_list(ids)) }
    };
    if !found.faults.is_empty() {
        bail!(
            "{}",
            words::fault_list(
                &found.faults.iter().map(|(fault, ids)| format!("{fault}{}", whose(ids))).collect::<Vec<_>>()
            )
        );
    }
    let ([automatic, written], questions, tried) =
        (found.points.map(brief), words::count(found.questions, "question"), words::count(students.len(), "variant"));
    terminal::print(&format!(
        "{}: {questions}, with {automatic} points marked automatically and {written} by a person.\n\
         In {tried}, the solution earns full marks and the starter none, each mistake is told apart, and nothing hidden leaks.\n",
        assignment.name
    ))
}

fn announce(graded: &class::Graded, out: &Path) -> Result<()> {
    graded.notes.iter().for_each(|note| terminal::remark(&format!("note: {note}")));
    let flagged = graded.reports.iter().filter(|report| !report.notes.is_empty()).count();
    terminal::print(&format!(
        "Marked {}, {flagged} with a note: see {}\n",
        words::count(graded.reports.len(), "student"),
        out.join("grades.csv").display()
    ))?;
    if graded.unmarked_answers > 0 {
        terminal::print(&format!(
            "Not yet marked: {}. Read written.html, fill in marks.csv, and grade again.\n",
            words::count(graded.unmarked_answers, "written answer")
        ))?;
    }
    let failed: Vec<&String> =
        graded.reports.iter().filter(|report| report.marks.is_empty()).map(|report| &report.student).collect();
    if !failed.is_empty() {
        bail!("the assignment's own code failed for {}", words::quoted_list(&failed); "the cause is in the notes of {}", out.join("grades.csv").display());
    }
    Ok(())
}
