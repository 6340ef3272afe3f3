//! The pages that grading writes. All that came from a student is escaped, or is prose with no HTML and no pictures.

use super::key::Key;
use super::ledger::Entries;
use super::mark::{Mark, Report};
use crate::base::{Result, words};
use crate::data::number::{brief, round_decimals};
use crate::data::{Table, Vector};
use crate::display::html::{self, escape};
use crate::display::{Block, page};

pub const UNMARKED: &str = "not yet marked";

pub fn standing(mark: &Mark, entries: &Entries) -> Option<f64> {
    entries.get(&mark.question).and_then(|entry| entry.mark).or(mark.earned)
}

/// What a student reads of one question, as plain text.
pub fn remarks(mark: &Mark) -> Vec<String> {
    let answer = match (&mark.answer, mark.earned) {
        (None, _) => Some("No answer was found.".to_owned()),
        (Some(answer), Some(_)) => Some(format!("Your answer: {answer}")),
        (Some(_), None) => None,
    };
    answer.into_iter().chain(mark.remarks.iter().cloned()).collect()
}

pub fn feedback(title: &str, report: &Report, entries: &Entries) -> Result<String> {
    let automatic = report.marks.iter().filter(|mark| mark.earned.is_some()).filter_map(|mark| standing(mark, entries));
    let [score, most] = [round_decimals(automatic.sum::<f64>() + 0.0, 6), report.score()[1]].map(brief);
    let mut body = format!(
        "<h1>{}</h1>\n<p>{}: {score} of {most} on the questions that are marked automatically.</p>\n",
        escape(title),
        escape(&report.student)
    );
    body += &html::render(&report.notes.iter().cloned().map(Block::Note).collect::<Vec<_>>())?;
    for mark in &report.marks {
        let earned = standing(mark, entries).map_or(format!("{UNMARKED}, out"), brief);
        body += &format!("<h2>{}: {earned} of {}</h2>\n", escape(&mark.question), brief(mark.points));
        let written = mark.answer.clone().filter(|_| mark.earned.is_none()).map(Block::Prose);
        let comment = entries
            .get(&mark.question)
            .map(|entry| entry.comment.clone())
            .filter(|comment| !comment.is_empty())
            .map(Block::Note);
        body += &html::render(
            &written.into_iter().chain(remarks(mark).into_iter().map(Block::Text)).chain(comment).collect::<Vec<_>>(),
        )?;
    }
    if !report.errors.is_empty() {
        body += &format!(
            "<h2>Errors in other code</h2>\n{}",
            html::render(&report.errors.iter().cloned().map(Block::Text).collect::<Vec<_>>())?
        );
    }
    Ok(page::document(title, &body))
}

/// Each question's marks across the class.
fn by_question<'a>(
    key: &'a Key,
    reports: &'a [Report],
) -> impl Iterator<Item = (&'a super::key::Asked, Vec<(&'a Report, &'a Mark)>)> {
    key.asked.iter().map(|asked| {
        (
            asked,
            reports
                .iter()
                .filter_map(|report| {
                    Some((report, report.marks.iter().find(|mark| mark.question == asked.question.name)?))
                })
                .collect(),
        )
    })
}

pub fn summary(key: &Key, reports: &[Report]) -> Result<String> {
    let (mut rows, mut mistakes) = (Vec::new(), indexmap::IndexMap::<(&str, &str), usize>::new());
    for (asked, marks) in by_question(key, reports).filter(|question| !question.0.question.is_written()) {
        let count = |holds: fn(&Mark) -> bool| marks.iter().filter(|entry| holds(entry.1)).count() as f64;
        let mean = marks.iter().filter_map(|entry| entry.1.earned).sum::<f64>() / marks.len() as f64;
        rows.push((
            &asked.question.name,
            [
                asked.question.points,
                round_decimals(mean, 2),
                count(|mark| mark.earned == Some(mark.points)),
                count(|mark| mark.mistake.is_some()),
                count(|mark| mark.answer.is_none()),
            ],
        ));
        marks
            .iter()
            .filter_map(|entry| entry.1.mistake.as_deref())
            .for_each(|message| *mistakes.entry((&asked.question.name, message)).or_default() += 1);
    }
    mistakes.sort_by(|_, a, _, b| b.cmp(a));
    let numbers = ["points", "mean", "full marks", "named mistakes", "no answer"]
        .into_iter()
        .enumerate()
        .map(|(place, name)| (name, rows.iter().map(|row| row.1[place]).collect()));
    let table = Table::new([("question", Vector::texts(rows.iter().map(|row| row.0)))].into_iter().chain(numbers))?;
    let item = |text: String| format!("<li>{}</li>\n", escape(&text));
    let common: String = mistakes
        .iter()
        .map(|((question, message), &count)| {
            item(format!("{} on {question}: {message}", words::count(count, "student")))
        })
        .collect();
    let flagged: String = reports
        .iter()
        .flat_map(|report| report.notes.iter().map(|note| item(format!("{}: {note}", report.student))))
        .collect();
    let section = |heading: &str, items: String| {
        if items.is_empty() { items } else { format!("<h2>{heading}</h2>\n<ul>{items}</ul>\n") }
    };
    let (title, table) = (
        format!("{}: {}", key.assignment.title(), words::count(reports.len(), "student")),
        html::render(&[Block::Table(table)])?,
    );
    Ok(page::document(
        &title,
        &format!(
            "<h1>{}</h1>\n{table}{}{}",
            escape(&title),
            section("Common mistakes", common),
            section("To look at", flagged)
        ),
    ))
}

/// For the person who marks: each written question's rubric and model answer, then everyone's answers.
pub fn written(key: &Key, reports: &[Report]) -> Result<String> {
    let mut body =
        "<h1>Written answers</h1>\n<p>Enter marks and comments in marks.csv, then grade again.</p>\n".to_owned();
    for (asked, marks) in by_question(key, reports) {
        let Some(rubric) = &asked.question.terms.rubric else { continue };
        let blocks = [
            Block::fields(rubric.0.iter().map(|(item, points)| (item.as_str(), brief(*points)))),
            Block::Prose(asked.question.solution.to_text()?.trim().to_owned()),
        ];
        body += &format!("<h2>{}</h2>\n{}", escape(&asked.question.name), html::render(&blocks)?);
        for (report, mark) in marks {
            body += &format!(
                "<h3>{}</h3>\n{}",
                escape(&report.student),
                html::render(&[mark.answer.clone().map_or(Block::Note("no answer".to_owned()), Block::Prose)])?
            );
        }
    }
    Ok(page::document("Written answers", &body))
}
