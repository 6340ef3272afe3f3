//! One student's data and right answers, got by running the assignment.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::source::{Assignment, Layout, Role};
use super::{rendered, silent_session};
use crate::base::{Result, Span, files, limits};
use crate::library::homework::Desk;
use crate::library::homework::author::{Question, names};
use crate::library::homework::plain::{literal, quoted};
use crate::numeric::random;
use crate::script::Value;
use crate::script::run::{Program, Snapshot};
use crate::session::Session;
use crate::session::document::Kind;

/// A submission's part may take this many steps, and this many times those of the whole solution besides.
const STEPS: u64 = 20_000_000;
const TIMES_THE_SOLUTION: u64 = 20;
/// A longer value goes in a file, if it is of a kind that has one.
const LONGEST_LITERAL: usize = 2000;

pub struct Asked {
    pub question: Rc<Question>,
    /// Its place among the assignment's parts.
    pub part: usize,
    /// The seed of its stream, and whether the solution draws from that.
    pub seed: u64,
    pub draws: bool,
    program: Program,
    before: Snapshot,
    pub after: Snapshot,
}

pub struct Datum {
    pub name: String,
    pub part: usize,
    /// The expression that gives a student its value.
    pub code: String,
}

pub struct Key<'a> {
    pub assignment: &'a Assignment,
    pub student: String,
    pub session: Session,
    pub data: Vec<Datum>,
    pub asked: Vec<Asked>,
    /// What a part of a submission may take.
    pub steps: u64,
}

impl<'a> Key<'a> {
    /// Its data files replace those of any earlier key.
    pub fn new(assignment: &'a Assignment, student: &str) -> Result<Self> {
        let mut key = Self {
            assignment,
            student: student.to_owned(),
            session: silent_session(),
            data: Vec::new(),
            asked: Vec::new(),
            steps: 0,
        };
        let mut steps = u64::MAX;
        limits::metered(&mut steps, || key.run()).map_err(|error| {
            rendered(&key.session, &error).prefixed(format_args!("the solution fails for student {student}"))
        })?;
        key.steps =
            assignment.settings.steps.map_or(STEPS + TIMES_THE_SOLUTION * (u64::MAX - steps), |steps| steps.0 as u64);
        Ok(key)
    }

    fn run(&mut self) -> Result<()> {
        let Assignment { name, text, parts, .. } = self.assignment;
        let (whole, desk) = (
            self.session.runtime().add_source(&format!("{name}.rhai"), text),
            self.session.runtime().attachment::<Desk>(),
        );
        let mut unnamed = 0;
        for (index, part) in parts.iter().enumerate().filter(|(_, part)| part.cell.kind == Kind::Code) {
            let (span, runtime) =
                (Span { start: part.range.start as u32, end: part.range.end as u32, ..whole }, self.session.runtime());
            // A question's stream goes by its name, so that adding one changes no other.
            let name = super::submission::named_in(&part.cell.source, "question")
                .pop()
                .filter(|_| part.role == Role::Question);
            let seed = self.assignment.seed(
                &self.student,
                &name.unwrap_or_else(|| {
                    format!("data {}", (unnamed, unnamed += usize::from(part.role == Role::Data)).0)
                }),
            );
            let (program, before) = (self.session.guarded(|runtime| runtime.compile(span))?, runtime.snapshot());
            *runtime.stream() = random::seeded(seed);
            self.session.guarded(|runtime| runtime.run(&program))?;
            let (draws, asked) = (*runtime.stream() != random::seeded(seed), desk.questions.take());
            match (part.role, &asked[..]) {
                (Role::Question, [question]) => {
                    self.admit(question, &part.cell.source).map_err(|error| error.at(span))?;
                    self.asked.push(Asked {
                        question: question.clone(),
                        part: index,
                        seed,
                        draws,
                        program,
                        before,
                        after: runtime.snapshot(),
                    });
                }
                (Role::Shown, []) if draws && super::source::calls(&part.cell.source, "set_seed").is_empty() => {
                    return Err(error!("students see this cell, and would draw other numbers in it than the key"; "end it with `hand_out`, or start it with `set_seed`").at(span));
                }
                (role, []) if role != Role::Question => {}
                _ => return Err(error!("`question` must be called once, at the end of its own cell").at(span)),
            }
            for name in desk.handed_out.take() {
                let code = self.export(&name).map_err(|error| error.within(format_args!("`{name}`")).at(span))?;
                // The key goes on with just what the student will have.
                self.session.runtime().define(&name, self.session.evaluate("data", &code)?);
                self.data.push(Datum { name, part: index, code });
            }
        }
        Ok(())
    }

    fn admit(&self, question: &Question, code: &str) -> Result<()> {
        let (name, layout) = (&question.name, Layout::of(code)?);
        let is_data = |earlier: &Asked| {
            !earlier.question.is_written() && !matches!(earlier.question.solution, Value::Function(_))
        };
        if self.asked.iter().any(|earlier| earlier.question.name.eq_ignore_ascii_case(name))
            || self.data.iter().any(|datum| datum.name == *name)
        {
            bail!("the name `{name}` is taken by an earlier question, or by data");
        } else if question.terms.visible.is_some() != layout.visible.is_some() {
            bail!("`visible` must be written out in the call of `question`, since its text is copied for students");
        } else if let Some(followed) = names(&question.terms.follows)
            .iter()
            .find(|followed| !self.asked.iter().any(|earlier| earlier.question.name == **followed && is_data(earlier)))
        {
            bail!("`{name}` follows `{followed}`, which is not an earlier question whose answer is data");
        }
        Ok(())
    }

    fn data_folder(&self) -> PathBuf {
        format!("{}-data", self.assignment.name).into()
    }

    fn export(&self, name: &str) -> Result<String> {
        let value = self.session.runtime().definition(name).unwrap_or_default();
        if self.data.iter().any(|datum| datum.name == name) {
            bail!("it is handed out twice");
        }
        let inline = literal(&value);
        let (write, read, ending) = match value.type_name() {
            _ if inline.as_ref().is_ok_and(|code| code.len() <= LONGEST_LITERAL) => return inline,
            "genotypes" => ("write_plink", "read_plink", ""),
            "study" => ("write_merlin", "read_merlin", ""),
            "table" => ("write_csv", "read_table", ".csv"),
            _ if inline.as_ref().is_ok_and(|code| code.starts_with("pedigrees")) => {
                ("write_csv", "read_pedigrees", ".csv")
            }
            _ => return inline,
        };
        let (path, part) = (
            quoted(&format!("{}/{name}{ending}", self.data_folder().display())),
            if read == "read_pedigrees" { ".table" } else { "" },
        );
        files::create_folder(&self.data_folder())?;
        self.session.evaluate("data", &format!("{write}({name}{part}, {path})"))?;
        Ok(format!("{read}({path})"))
    }

    /// Puts the files that a student gets into a folder.
    pub fn copy_data(&self, folder: &Path) -> Result<()> {
        let made = if self.data_folder().is_dir() { files::entries(&self.data_folder())? } else { Vec::new() };
        names(&self.assignment.settings.files)
            .iter()
            .map(PathBuf::from)
            .chain(made)
            .try_for_each(|file| files::copy(&file, &folder.join(&file)))
    }

    /// The question as it would be with other earlier answers, or another seed. The variables are left as after it.
    pub fn ask_again(&self, asked: &Asked, earlier: &[(&str, Value)], seed: u64) -> Result<Rc<Question>> {
        self.session.guarded(|runtime| {
            runtime.restore(&asked.before);
            earlier.iter().for_each(|(name, value)| runtime.define(name, value.clone()));
            *runtime.stream() = random::seeded(seed);
            runtime.run(&asked.program)?;
            runtime.attachment::<Desk>().questions.take().pop().ok_or_else(|| error!("`question` was not called"))
        })
    }
}
