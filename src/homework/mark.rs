//! One submission, from its file to its marks.

use std::cell::RefCell;
use std::path::Path;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::handout::Version;
use super::key::{Asked, Key};
use super::sandbox::Sandbox;
use super::source::{canonical, code_tokens};
use super::submission::{self, Piece, named_in};
use super::uses::Uses;
use super::worker::{Answer, Reply, Request};
use crate::base::{Error, Result, words};
use crate::library::homework::author::names;
use crate::library::homework::plain::{from_json, literal};
use crate::script::{Function, Rest, Value};

/// After this many parts have run out of steps, memory or time, the rest are not run.
const MOST_RUNAWAYS: usize = 20;
const MOST_CALLS: u64 = 20_000;
const LONGEST_PROSE: usize = 50_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Mark {
    pub question: String,
    pub points: f64,
    /// `None` for a written answer, which a person marks.
    pub earned: Option<f64>,
    /// In short or, if it is written, in full.
    pub answer: Option<String>,
    pub remarks: Vec<String>,
    /// The message of the named mistake that it is.
    pub mistake: Option<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub student: String,
    pub marks: Vec<Mark>,
    /// What the instructor should know, as well as the student.
    pub notes: Vec<String>,
    /// Errors in code that gives no answer.
    pub errors: Vec<String>,
    pub is_absent: bool,
}

impl Report {
    /// The points earned and possible, without written answers.
    pub fn score(&self) -> [f64; 2] {
        self.marks
            .iter()
            .filter_map(|mark| Some([mark.earned?, mark.points]))
            .fold([0.0; 2], |total, own| [total[0] + own[0], total[1] + own[1]])
            .map(|sum| (sum * 1e6).round() / 1e6)
    }
}

/// The line to a student's function, while its question is judged.
#[derive(Default)]
struct Line(RefCell<Option<(Sandbox, String, u64)>>);

functions! {
    /// Stands for the student's function, which stays in the worker.
    fn answer(arguments: Rest) using runtime {
        let line = runtime.attachment::<Line>();
        let Some((sandbox, question, calls)) = &mut *line.0.borrow_mut() else { bail!("no submission is open") };
        *calls += 1;
        if *calls > MOST_CALLS {
            bail!("the function was called too often");
        }
        let mut reply = sandbox.ask(Request::Call { question: question.clone(), arguments: literal(&arguments.0.into())?, seed: *calls })?;
        *calls += MOST_CALLS * u64::from(reply.is_exhausted);
        match reply.answers.pop() {
            Some((_, Answer::Data(json))) => from_json(&json),
            _ => return Err(Error::new(reply.error.unwrap_or_else(|| "it gave a function".to_owned()))),
        }
    }
}

/// What running a submission gave.
#[derive(Default)]
struct Outcome {
    /// Each answer, with the banned functions that it came from.
    answers: HashMap<String, (Answer, Vec<String>)>,
    /// For a question whose part failed: the error, and that part's code.
    errors: HashMap<String, [String; 2]>,
    doubt: Option<String>,
}

fn words_of(code: &str) -> Vec<&str> {
    code_tokens(code).iter().map(|token| token.text(code)).collect()
}

impl Key<'_> {
    pub fn blank_report(&self, note: String) -> Report {
        Report {
            student: self.student.clone(),
            marks: self.asked.iter().map(blank_mark).collect(),
            notes: vec![note],
            ..Report::default()
        }
    }

    /// A cell that is still the starter must not undo a copy of it that was filled in.
    fn without_spare_starters(&self, mut pieces: Vec<Piece>) -> Result<Vec<Piece>> {
        let answered: Vec<Vec<String>> = pieces.iter().map(|piece| named_in(&piece.code, "answer")).collect();
        for asked in self
            .asked
            .iter()
            .filter(|asked| answered.iter().filter(|names| names.contains(&asked.question.name)).count() > 1)
        {
            let starter = self.question_code(asked, Version::Starter)?;
            let is_starter = |piece: &Piece| words_of(&piece.code) == words_of(&starter);
            if pieces
                .iter()
                .any(|piece| named_in(&piece.code, "answer").contains(&asked.question.name) && !is_starter(piece))
            {
                pieces.retain(|piece| !is_starter(piece));
            }
        }
        Ok(pieces)
    }

    /// A sign that the student worked on other data than the key's.
    fn doubt(&self, reply: &Reply) -> Option<String> {
        let is_other =
            |owner: &&String| self.assignment.settings.personal && canonical(owner) != canonical(&self.student);
        let owner = reply.student.as_ref().filter(is_other);
        let owner =
            owner.map(|owner| format!("the file was made for {owner}, and was marked on the data of {}", self.student));
        owner.or_else(|| {
            let name = reply.other_datum.as_ref()?;
            Some(format!(
                "the file has another `{name}` than the key: it or the assignment has changed since it was handed out"
            ))
        })
    }

    /// Parts run in order. One that lacks a name is tried again once others have run, since cells get moved.
    fn run_pieces(&self, sandbox: &mut Sandbox, pieces: Vec<Piece>, report: &mut Report) -> Result<Outcome> {
        let mut uses = Uses::new(self.asked.iter().flat_map(|asked| names(&asked.question.terms.ban)).cloned());
        let (mut waiting, mut outcome, mut runaways) = (self.without_spare_starters(pieces)?, Outcome::default(), 0);
        for round in 0.. {
            let (count, mut errors) = (waiting.len(), Vec::new());
            for piece in std::mem::take(&mut waiting) {
                let (questions, Piece { place, line, code }) = (piece.questions(), piece.clone());
                let seed = self.assignment.seed(&self.student, questions.first().map_or("", String::as_str));
                if runaways == MOST_RUNAWAYS {
                    report.notes.push(format!(
                        "{MOST_RUNAWAYS} parts ran out of steps, memory or time, so the rest were not run"
                    ));
                    return Ok(outcome);
                }
                let reply = sandbox.ask(Request::Run { place, line, code, seed })?;
                uses.observe(&piece.code);
                runaways += usize::from(reply.is_exhausted);
                outcome.doubt = outcome.doubt.or_else(|| self.doubt(&reply));
                for (question, answer) in reply.answers {
                    let used = uses
                        .answers
                        .get(&question)
                        .cloned()
                        .unwrap_or_else(|| uses.reached(&[question.clone()].into()));
                    outcome.answers.insert(question, (answer, used.into_iter().collect()));
                }
                match reply.error {
                    Some(error) if reply.lacks_name => {
                        errors.push((piece.clone(), error));
                        waiting.push(piece);
                    }
                    Some(error) => outcome.record(&piece, error, report),
                    None => {}
                }
            }
            if waiting.is_empty() || waiting.len() == count || round == 20 {
                errors.into_iter().for_each(|(piece, error)| outcome.record(&piece, error, report));
                break;
            }
        }
        // The line with `answer` may have been deleted.
        for question in self.asked.iter().map(|asked| &asked.question.name) {
            if !outcome.answers.contains_key(question)
                && !outcome.errors.contains_key(question)
                && !uses.answers.contains_key(question)
            {
                let (taken, used) = (
                    sandbox.ask(Request::Take { question: question.clone() })?.answers,
                    uses.reached(&[question.clone()].into()),
                );
                outcome.answers.extend(
                    taken.into_iter().map(|(question, answer)| (question, (answer, used.iter().cloned().collect()))),
                );
            }
        }
        Ok(outcome)
    }

    fn mark_one(&self, asked: &Asked, outcome: &Outcome) -> Result<Mark> {
        let (question, mut mark) = (&asked.question, blank_mark(asked));
        let Some((answer, used)) = outcome.answers.get(&question.name) else {
            let Some([error, code]) = outcome.errors.get(&question.name) else { return Ok(mark) };
            // A slip in the quotes must not keep an essay from its marker.
            let answer = question.is_written().then(|| words::shorten(code.trim(), LONGEST_PROSE));
            return Ok(Mark { remarks: vec![error.clone()], answer, ..mark });
        };
        let (value, shown) = match answer {
            Answer::Function(signature) => (Function::Builtin(&FUNCTIONS[0]).into(), words::shorten(signature, 200)),
            Answer::Data(serde_json::Value::String(text)) if question.is_written() => {
                (Value::Unit, words::shorten(text.trim(), LONGEST_PROSE))
            }
            Answer::Data(json) => (from_json(json), from_json(json).sketch()),
        };
        let banned: Vec<&String> = used.iter().filter(|name| names(&question.terms.ban).contains(name)).collect();
        mark.answer = Some(shown);
        if !banned.is_empty() {
            mark.remarks.push(format!("this answer comes from {}, which it may not use", words::quoted_list(&banned)));
        } else if !question.is_written() {
            let earlier = |name: &str| {
                if let (Answer::Data(json), _) = outcome.answers.get(name)? { Some(json.clone()) } else { None }
            };
            let verdict = self
                .judge(asked, &value, &earlier)
                .map_err(|error| error.prefixed(format_args!("question `{}`", question.name)))?;
            let mistake = verdict.mistake.and(verdict.remarks.first().cloned());
            mark = Mark { earned: Some(verdict.share * question.points), remarks: verdict.remarks, mistake, ..mark };
        }
        Ok(mark)
    }

    pub fn mark(&self, pieces: Vec<Piece>, notes: Vec<String>) -> Result<Report> {
        let (mut sandbox, mut report) =
            (Sandbox::new(self)?, Report { student: self.student.clone(), notes, ..Report::default() });
        let (outcome, line) =
            (self.run_pieces(&mut sandbox, pieces, &mut report)?, self.session.runtime().attachment::<Line>());
        line.0.replace(Some((sandbox, String::new(), 0)));
        let mark = |asked: &Asked| {
            line.0.borrow_mut().iter_mut().for_each(|open| (open.1, open.2) = (asked.question.name.clone(), 0));
            self.mark_one(asked, &outcome)
        };
        let marks = self.asked.iter().map(mark).collect::<Result<_>>();
        line.0.take();
        report.marks = marks?;
        report.notes.extend(outcome.doubt);
        report.notes.extend(
            report.marks.iter().all(|mark| mark.answer.is_none()).then(|| "no answer was found in the file".to_owned()),
        );
        Ok(report)
    }

    /// Of several files from one student, the best counts, with any written answers that only the others have.
    pub fn mark_files(&self, paths: &[impl AsRef<Path>]) -> Result<Report> {
        let mut reports = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let mut notes =
                Vec::from_iter((paths.len() > 1).then(|| format!("of {} files, {name} earned most", paths.len())));
            reports.push(match submission::read(path, &mut notes) {
                Ok(pieces) => self.mark(pieces, notes)?,
                Err(error) => self.blank_report(format!("{name} cannot be read: {}", error.message())),
            });
        }
        let worth =
            |report: &Report| (report.score()[0], report.marks.iter().filter(|mark| mark.answer.is_some()).count());
        let better = |first: Report, second: Report| {
            let (mut best, other) = if worth(&second) > worth(&first) { (second, first) } else { (first, second) };
            for (own, spare) in
                best.marks.iter_mut().zip(other.marks).filter(|(own, _)| own.earned.is_none() && own.answer.is_none())
            {
                *own = spare;
            }
            best
        };
        let absent = || Report { is_absent: true, ..self.blank_report("nothing was handed in".to_owned()) };
        Ok(reports.into_iter().reduce(better).unwrap_or_else(absent))
    }
}

impl Outcome {
    fn record(&mut self, piece: &Piece, error: String, report: &mut Report) {
        let unanswered: Vec<String> =
            piece.questions().into_iter().filter(|question| !self.answers.contains_key(question)).collect();
        report.errors.extend((unanswered.is_empty() && report.errors.len() < 20).then(|| error.clone()));
        self.errors.extend(unanswered.into_iter().map(|question| (question, [error.clone(), piece.code.clone()])));
    }
}

fn blank_mark(asked: &Asked) -> Mark {
    Mark {
        question: asked.question.name.clone(),
        points: asked.question.points,
        earned: (!asked.question.is_written()).then_some(0.0),
        ..Mark::default()
    }
}
