//! What a student's file calls.

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;

use super::{Captured, Checks, Desk, plain};
use crate::base::{Error, Result};
use crate::display::Block;
use crate::script::{Runtime, Value};

functions! {
    /// Gives your answer to a question, and runs its visible checks. The grader takes the value as it is at this call, so
    /// you can use the variable again afterwards. Of several calls the last counts, unless it gives NA.
    /// > answer("theta", 12 / 40, #{ "it is from 0 to 0.5": |x| x >= 0 && x <= 0.5 });
    fn answer(question: String, value: Value, checks: Option<Checks>) using runtime {
        let desk = runtime.attachment::<Desk>();
        if desk.is_grading.get() {
            let mut answers = desk.answers.borrow_mut();
            answers.retain(|answer| answer.0 != question);
            answers.push((question, Captured { value, surroundings: runtime.snapshot() }));
        } else {
            let blocks = report(runtime, &question, &value, &checks.unwrap_or_default())?;
            runtime.sink().show(&blocks)?;
        }
    }

    /// Shows the hints for a question, one more at each call.
    /// > load_homework("lab", "ann", "eyJ0aGV0YSI6WyJDb3VudC4iXX0=");
    /// > hint("theta");
    fn hint(question: String) using runtime {
        let desk = runtime.attachment::<Desk>();
        let mut all = desk.hints.borrow_mut();
        let unknown = Error::unknown("question with hints", &question, all.keys()).or_hint(|| "run the file's first cell".to_owned());
        let Some((hints, shown)) = all.get_mut(&question) else { return if desk.is_grading.get() { Ok(Value::Unit) } else { Err(unknown) } };
        *shown = hints.len().min(*shown + 1);
        runtime.sink().show(&(0..*shown).map(|stage| Block::Prose(format!("Hint {} of {}: {}", stage + 1, hints.len(), hints[stage]))).collect::<Vec<_>>())?
    }

    /// The first line of a student's file. It says whose the file is, and holds the hints out of casual sight.
    /// > load_homework("lab", "ann", "e30=");
    fn load_homework(assignment: String, student: String, hints: String) using runtime {
        let desk = runtime.attachment::<Desk>();
        let hints: Vec<(String, Vec<String>)> = decode(&hints).ok_or_else(|| error!("this line of `{assignment}` has been changed"; "copy it again from the file that you were given"))?;
        desk.student.replace(Some(student));
        drop(desk.hints.replace(hints.into_iter().map(|(question, hints)| (question, (hints, 0))).collect::<IndexMap<_, _>>()))
    }

    /// Data that were handed out. It gives `value`, except that the grader gives its own copy.
    /// > let n = given("n", 40);
    fn given(name: String, value: Value) using runtime {
        let desk = runtime.attachment::<Desk>();
        let Some(own) = desk.data.borrow().get(&name).cloned() else { return Ok(value) };
        if plain::literal(&own).ok() != plain::literal(&value).ok() {
            desk.other_datum.borrow_mut().get_or_insert(name);
        }
        own
    }
}

pub fn encode<'a>(hints: impl Iterator<Item = (&'a str, &'a [String])>) -> String {
    BASE64_STANDARD.encode(
        serde_json::Value::Object(hints.map(|(question, hints)| (question.to_owned(), hints.into())).collect())
            .to_string(),
    )
}

fn decode(text: &str) -> Option<Vec<(String, Vec<String>)>> {
    let map: std::collections::BTreeMap<String, Vec<String>> =
        serde_json::from_slice(&BASE64_STANDARD.decode(text).ok()?).ok()?;
    Some(map.into_iter().collect())
}

fn report(runtime: &Runtime, question: &str, value: &Value, checks: &Checks) -> Result<Vec<Block>> {
    if plain::is_blank(value) {
        return Ok(vec![Block::Text(format!("{question}: not answered yet"))]);
    } else if let (Value::Text(text), []) = (value, &checks.0[..]) {
        return Ok(vec![Block::Heading(format!("{question}:")), Block::Prose(text.to_string())]);
    }
    // Checks may draw random numbers, which must not change what the student's later code gets.
    let (seen, stream, mut lines) =
        (plain::normalised(value)?, runtime.stream().clone(), vec![format!("{question} = {}", value.sketch())]);
    for (label, outcome) in checks.run(runtime, &seen) {
        lines.push(match outcome {
            Ok(holds) => format!("  {}  {label}", if holds { "ok    " } else { "FAILED" }),
            Err(error) if error.is_catchable() => format!("  FAILED  {label} ({})", error.message()),
            Err(error) => return Err(error),
        });
    }
    *runtime.stream() = stream;
    Ok(vec![Block::Text(lines.join("\n"))])
}
