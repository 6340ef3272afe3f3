//! `homework check`: what an author must be sure of before students see an assignment.

use foldhash::HashSet;
use serde_json::Value as Json;

use super::handout::Version;
use super::key::{Asked, Key};
use super::source::{Assignment, Layout, Role, code_tokens};
use super::{pages, submission};
use crate::base::Result;
use crate::data::number::{brief, round_significant};
use crate::library::homework::author::names;
use crate::library::homework::plain::to_json;
use crate::script::Value;
use crate::script::syntax::lexer::Kind;

/// A line of fewer tokens, or a number of fewer digits, could be anyone's.
const TELLING_TOKENS: usize = 10;
const TELLING_DIGITS: usize = 4;

fn squeezed(code: &str) -> String {
    code.split_whitespace().collect()
}

/// The lines of solutions and hidden cells that are in this text.
fn quoted_secrets(key: &Key, text: &str) -> Result<Vec<String>> {
    let (text, mut found) = (squeezed(text), Vec::new());
    let starters = key.asked.iter().filter_map(|asked| asked.question.terms.starter.as_deref());
    let shown = key
        .assignment
        .parts
        .iter()
        .filter(|part| part.role == Role::Shown && part.cell.kind == crate::session::document::Kind::Code);
    let open: String = starters.chain(shown.map(|part| part.cell.source.as_str())).map(squeezed).collect();
    for part in key.assignment.parts.iter().filter(|part| part.role != Role::Shown) {
        let visible = if part.role == Role::Question {
            Layout::of(&part.cell.source)?.visible.map(squeezed).unwrap_or_default()
        } else {
            String::new()
        };
        let is_secret = |line: &&str| {
            code_tokens(line).len() >= TELLING_TOKENS
                && !open.contains(&squeezed(line))
                && !visible.contains(&squeezed(line))
        };
        found.extend(
            part.cell
                .source
                .lines()
                .filter(is_secret)
                .filter(|line| text.contains(&squeezed(line)))
                .map(|line| line.trim().to_owned()),
        );
    }
    Ok(found)
}

fn numbers_in(text: &str) -> impl Iterator<Item = f64> {
    text.split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .filter_map(|word| word.trim_end_matches('.').parse().ok())
}

/// The questions whose answer has a number that is in this text, to four digits or more.
fn quoted_answers<'a>(key: &'a Key, text: &str) -> Vec<&'a str> {
    let is_telling = |number: &f64| round_significant(*number, TELLING_DIGITS - 1) != *number && number.fract() != 0.0;
    let (written, data): (Vec<f64>, HashSet<u64>) = (
        numbers_in(text).filter(is_telling).collect(),
        key.data.iter().flat_map(|datum| numbers_in(&datum.code)).map(f64::to_bits).collect(),
    );
    let is_told = |asked: &&Asked| {
        let own = to_json(&asked.question.solution).map_or(String::new(), |json| json.to_string());
        let rounds_to =
            |exact: f64, written: f64| (TELLING_DIGITS..=17).any(|digits| round_significant(exact, digits) == written);
        numbers_in(&own).filter(is_telling).take(50).any(|exact| {
            written.iter().any(|&written| {
                (written / exact - 1.0).abs() < 1e-3 && !data.contains(&written.to_bits()) && rounds_to(exact, written)
            })
        })
    };
    key.asked
        .iter()
        .filter(|asked| !asked.question.is_written())
        .filter(is_told)
        .map(|asked| asked.question.name.as_str())
        .collect()
}

fn told(key: &Key, text: &str, place: &str) -> Result<Vec<String>> {
    let lines = quoted_secrets(key, text)?.into_iter().map(|line| format!("this hidden line is in {place}: {line}"));
    Ok(lines
        .chain(quoted_answers(key, text).into_iter().map(|name| format!("the answer to `{name}` is in {place}")))
        .collect())
}

/// What is wrong with the student's file. `build` refuses to write one that has any such fault.
pub fn leaks(key: &Key) -> Result<Vec<String>> {
    let hints: Vec<&str> =
        key.asked.iter().flat_map(|asked| names(&asked.question.terms.hints)).map(String::as_str).collect();
    let mut faults = told(key, &(key.script(Version::Starter)? + hints.join("\n").as_str()), "the student's file")?;
    // A cell that students see, and that sets an answer, is most likely a solution that was parted from its question.
    for part in key
        .assignment
        .parts
        .iter()
        .filter(|part| part.role == Role::Shown && part.cell.kind == crate::session::document::Kind::Code)
    {
        let (code, tokens) = (&part.cell.source, code_tokens(&part.cell.source));
        let declared = tokens.windows(2).filter(|pair| {
            matches!(pair[0].text(code), "let" | "const" | "fn")
                && pair[1].kind == Kind::Word
                && (pair[0].start == 0 || code[..pair[0].start].ends_with('\n'))
        });
        let answers = declared
            .map(|pair| pair[1].text(code))
            .filter(|name| key.asked.iter().any(|asked| asked.question.name == *name));
        faults.extend(answers.map(|name| {
            format!("`{name}` is set in a cell that students see; its solution belongs in the cell of its `question`")
        }));
    }
    Ok(faults)
}

fn mistakes(key: &Key, asked: &Asked) -> Result<Vec<String>> {
    let (name, mut faults) = (&asked.question.name, Vec::new());
    for (index, mistake) in asked.question.mistakes.iter().enumerate() {
        let verdict = key.judge(asked, &mistake.answer, &|_| None)?;
        let other = verdict.mistake.map_or("the right answer".to_owned(), |other| format!("mistake {}", other + 1));
        faults.extend(
            (verdict.mistake != Some(index))
                .then(|| format!("`{name}`: mistake {} cannot be told from {other}", index + 1)),
        );
        faults.extend(told(key, &mistake.message, "a mistake's message")?);
    }
    Ok(faults)
}

/// Only the author knows whether a tiny number is a p-value, or what rounding has left of zero.
fn noise(asked: &Asked) -> Option<String> {
    fn is_doubtful(json: &Json) -> bool {
        match json {
            Json::Array(items) => items.iter().any(is_doubtful),
            Json::Object(map) => map.values().any(is_doubtful),
            _ => json.as_f64().is_some_and(|number| (1e-22..1e-11).contains(&number.abs())),
        }
    }
    let (question, closeness) = (&asked.question, &asked.question.closeness);
    let is_stated =
        closeness.tolerance.or(closeness.relative).is_some() || closeness.se.is_some() || closeness.loglik.is_some();
    (question.terms.compare && !is_stated && to_json(&question.solution).is_ok_and(|json| is_doubtful(&json))).then(
        || {
            format!(
                "`{}` has a tiny number; give a `tolerance` if that stands for zero, or `relative` if its digits count",
                question.name
            )
        },
    )
}

/// A right answer must not rest on one sequence of draws.
fn luck(key: &Key, asked: &Asked) -> Result<Option<String>> {
    let other = key
        .ask_again(asked, &[], asked.seed + 1)
        .map_err(|error| super::rendered(&key.session, &error))?
        .solution
        .clone();
    let passes = matches!(other, Value::Function(_)) || key.judge(asked, &other, &|_| None)?.share == 1.0;
    Ok((!passes).then(|| {
        format!(
            "`{}`: the solution fails with other random draws; give it an `se`, or a larger one",
            asked.question.name
        )
    }))
}

fn variant(key: &Key) -> Result<Vec<String>> {
    let mut faults = leaks(key)?;
    for (version, share, label) in [(Version::Solution, 1.0, "solution"), (Version::Starter, 0.0, "starter")] {
        let report = key.mark(submission::pieces(label, &key.script(version)?), Vec::new())?;
        for mark in &report.marks {
            if mark.earned.map_or(mark.answer.is_some() != (share == 1.0) && version == Version::Solution, |earned| {
                earned != share * mark.points
            }) {
                faults.push(
                    format!(
                        "`{}`: the {label} earns {} of {} {}",
                        mark.question,
                        brief(mark.earned.unwrap_or(0.0)),
                        brief(mark.points),
                        mark.remarks.join("; ")
                    )
                    .trim_end()
                    .to_owned(),
                );
            }
        }
        match version {
            Version::Solution => faults.extend(
                report
                    .errors
                    .iter()
                    .map(|error| format!("with just what students are given, the solution fails:\n{error}")),
            ),
            Version::Starter => faults.extend(
                quoted_secrets(
                    key,
                    &html_escape::decode_html_entities(&pages::feedback("", &report, &Default::default())?),
                )?
                .into_iter()
                .map(|line| format!("this hidden line is in the feedback: {line}")),
            ),
        }
    }
    for asked in key.asked.iter().filter(|asked| !asked.question.is_written()) {
        faults.extend(mistakes(key, asked)?.into_iter().chain(noise(asked)));
        faults.extend(asked.draws.then(|| luck(key, asked)).transpose()?.flatten());
        let labels = asked.question.terms.hidden.iter().flat_map(|checks| &checks.0).map(|check| check.0.as_str());
        faults.extend(told(key, &labels.collect::<Vec<_>>().join("\n"), "the label of a hidden check")?);
    }
    Ok(faults.into_iter().chain(visible_checks(key)?).collect())
}

/// They pass in the grader, but a student runs them with only their own variables.
fn visible_checks(key: &Key) -> Result<Option<String>> {
    let transcript = std::rc::Rc::new(std::cell::RefCell::new(crate::script::output::Transcript::default()));
    let ran =
        crate::session::Session::new(transcript.clone()).run_script("solution", &key.script(Version::Solution)?, &[]);
    let blocks = transcript.borrow_mut().take_blocks();
    let lines = blocks
        .iter()
        .filter_map(|block| if let crate::display::Block::Text(text) = block { Some(text.lines()) } else { None });
    let failed = lines.flatten().find(|line| line.starts_with("  FAILED")).filter(|_| ran.is_ok());
    Ok(failed.map(|line| format!("in a student's hands, a visible check fails on the solution:{line}")))
}

pub struct Findings {
    pub questions: usize,
    /// Marked automatically, and by a person.
    pub points: [f64; 2],
    /// Each fault, with the students in whose variant it is.
    pub faults: indexmap::IndexMap<String, Vec<String>>,
}

pub fn check(assignment: &Assignment, students: &[String]) -> Result<Findings> {
    let (mut findings, mut data) =
        (Findings { questions: 0, points: [0.0; 2], faults: Default::default() }, HashSet::default());
    for student in students {
        let key = Key::new(assignment, student)?;
        variant(&key)?.into_iter().for_each(|fault| findings.faults.entry(fault).or_default().push(student.clone()));
        findings.points = [false, true].map(|written| {
            key.asked
                .iter()
                .filter(|asked| asked.question.is_written() == written)
                .map(|asked| asked.question.points)
                .sum::<f64>()
                + 0.0
        });
        findings.questions = key.asked.len();
        data.insert(
            key.asked
                .iter()
                .filter(|asked| !asked.draws)
                .map(|asked| asked.question.solution.to_json().unwrap_or_default())
                .collect::<Vec<_>>(),
        );
    }
    if assignment.settings.personal && students.len() > 1 && data.len() == 1 {
        findings.faults.insert(
            "it is `personal`, but every student has the same answers; a cell of data should not call `set_seed`"
                .to_owned(),
            students.to_vec(),
        );
    }
    Ok(findings)
}
