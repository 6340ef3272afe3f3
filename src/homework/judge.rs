//! One answer against one question.

use std::cell::RefCell;

use serde_json::Value as Json;

use super::compare::{Slack, unwrapped};
use super::key::{Asked, Key};
use crate::base::{Result, limits, words};
use crate::library::homework::author::{Question, names};
use crate::library::homework::plain::{self, from_json, literal, to_json};
use crate::numeric::random;
use crate::script::{Argument, Runtime, Value};

/// How far below the maximum a fit's log-likelihood may be.
const LOGLIK: f64 = 1e-3;

#[derive(Default)]
pub struct Verdict {
    /// Of the points.
    pub share: f64,
    pub remarks: Vec<String>,
    /// The position of the named mistake that it is.
    pub mistake: Option<usize>,
}

struct Hearing<'a> {
    runtime: &'a Runtime,
    question: &'a Question,
    answer: &'a Value,
    seed: u64,
    /// What the answer, if it is a function, gave on each input so far.
    outputs: RefCell<Vec<Result<Json>>>,
}

impl Hearing<'_> {
    /// With `is_exact`, only the answer has Monte Carlo error.
    fn slack(&self, is_exact: bool) -> Slack {
        let closeness = &self.question.closeness;
        let noise =
            closeness.se.map(|se| closeness.within.0 * se.0 * if is_exact { 1.0 } else { std::f64::consts::SQRT_2 });
        let is_default = closeness.tolerance.is_none() && noise.is_none();
        Slack {
            absolute: closeness.tolerance.unwrap_or(0.0) + noise.unwrap_or(0.0),
            relative: closeness.relative.or((!is_default).then_some(0.0)),
            any_order: closeness.any_order,
        }
    }

    fn data_difference(&self, expected: &Value, given: &Json, place: &str, is_exact: bool) -> Result<Option<String>> {
        let wanted = to_json(expected)?;
        let Some(loglik) = &self.question.closeness.loglik else {
            return Ok(self.slack(is_exact).difference(place, &wanted, given));
        };
        if let Some(misshapen) = Slack::SHAPE.difference(place, &wanted, given) {
            return Ok(Some(misshapen));
        }
        let at = |point: &Json| f64::cast(&self.runtime.call(loglik, &[from_json(point)])?);
        let (best, tolerance) = (at(&wanted)?, self.question.closeness.tolerance.unwrap_or(LOGLIK));
        // A point that beats the maximum has broken a constraint, such as a sum of 1.
        let is_near = at(unwrapped(&wanted, given)).is_ok_and(|own| (own - best).abs() <= tolerance);
        Ok((!is_near).then(|| format!("{place} is not at the maximum of the likelihood")))
    }

    fn function_difference(&self, expected: &Value) -> Result<Option<String>> {
        let (Value::Function(expected), Value::Function(given), Some(inputs)) =
            (expected, self.answer, &self.question.terms.inputs)
        else {
            return Ok(Some("the answer should be a function".to_owned()));
        };
        for trial in 0..self.question.terms.trials.0 {
            *self.runtime.stream() = random::seeded(self.seed + trial as u64);
            let drawn = self.runtime.call(inputs, &[])?;
            let arguments: Vec<Value> = match &drawn {
                Value::Array(items) if Some(items.len()) == expected.arity() => items.to_vec(),
                _ if expected.arity() == Some(1) => vec![drawn.clone()],
                _ => bail!("`inputs` must give an array with one value for each parameter"),
            };
            if self.outputs.borrow().len() == trial {
                self.outputs
                    .borrow_mut()
                    .push(self.runtime.call(given, &arguments).and_then(|output| to_json(&output)));
            }
            let shown = arguments.iter().map(literal).collect::<Result<Vec<_>>>()?.join(", ");
            let call = format!("{}({})", self.question.name, words::shorten(&shown, 1500));
            let fault = match &self.outputs.borrow()[trial] {
                Err(error) => Some(format!("{call} failed:\n{}", error.message())),
                Ok(output) => self
                    .data_difference(&self.runtime.call(expected, &arguments)?, output, "that", false)?
                    .map(|fault| format!("{call} gave {}, and {fault}", from_json(output).sketch())),
            };
            if fault.is_some() {
                return Ok(fault);
            }
        }
        Ok(None)
    }

    fn difference(&self, expected: &Value, is_exact: bool) -> Result<Option<String>> {
        match (expected, self.answer) {
            (Value::Function(_), _) => self.function_difference(expected),
            (_, Value::Function(_)) => Ok(Some("the answer should be a value, but is a function".to_owned())),
            _ if self.question.terms.choices.is_some() => Ok(match self.question.chosen(self.answer) {
                None => Some("the answer is not the letter of a choice".to_owned()),
                chosen => (chosen != self.question.chosen(expected)).then(|| "that is not the right choice".to_owned()),
            }),
            _ => self.data_difference(expected, &to_json(self.answer)?, "the answer", is_exact),
        }
    }

    fn verdict(&self) -> Result<Verdict> {
        let (question, exact) = (self.question, self.question.closeness.exact.as_ref());
        let difference = if question.terms.compare {
            self.difference(exact.unwrap_or(&question.solution), exact.is_some())?
        } else {
            None
        };
        for (index, mistake) in
            question.mistakes.iter().enumerate().filter(|_| difference.is_some() || !question.terms.compare)
        {
            if self.difference(&mistake.answer, exact.is_some())?.is_none() {
                return Ok(Verdict {
                    share: mistake.credit.0,
                    remarks: vec![mistake.message.clone()],
                    mistake: Some(index),
                });
            }
        }
        *self.runtime.stream() = random::seeded(self.seed);
        // An error's text could carry a hidden check's values out, so only the label is told.
        let checks = [&question.terms.visible, &question.terms.hidden]
            .into_iter()
            .flatten()
            .flat_map(|checks| checks.run(self.runtime, self.answer));
        let failed = checks
            .filter(|(_, holds)| !matches!(holds, Ok(true)))
            .map(|(label, _)| format!("this does not hold: {label}"));
        let remarks: Vec<String> = difference.into_iter().chain(failed).collect();
        Ok(Verdict { share: f64::from(remarks.is_empty()), remarks, mistake: None })
    }
}

impl Key<'_> {
    fn hear(&self, question: &Question, answer: &Value) -> Result<Verdict> {
        let seed = self.assignment.seed(&self.student, &format!("inputs {}", question.name));
        self.session
            .guarded(|runtime| Hearing { runtime, question, answer, seed, outputs: RefCell::default() }.verdict())
    }

    /// `earlier` finds the student's answer to another question. An error is the assignment's fault.
    pub fn judge(&self, asked: &Asked, answer: &Value, earlier: &dyn Fn(&str) -> Option<Json>) -> Result<Verdict> {
        let (question, answer) = (&asked.question, &plain::normalised(answer)?);
        self.session.runtime().restore(&asked.after);
        let direct = limits::metered(&mut { self.steps }, || self.hear(question, answer))
            .map_err(|error| super::rendered(&self.session, &error))?;
        let own_version = |name: &String| {
            let (right, given) = (
                to_json(&self.asked.iter().find(|other| other.question.name == *name)?.question.solution).ok()?,
                earlier(name)?,
            );
            (Slack::SHAPE.difference("", &right, &given).is_none() && right != given)
                .then(|| from_json(unwrapped(&right, &given)))
        };
        let followed: Vec<(&str, Value)> = names(&question.terms.follows)
            .iter()
            .filter_map(|name| Some((name.as_str(), own_version(name)?)))
            .collect();
        if direct.share == 1.0 || followed.is_empty() {
            return Ok(direct);
        }
        // The solution may well fail on a wrong number, and then there is nothing to follow.
        match limits::metered(&mut { self.steps }, || {
            self.ask_again(asked, &followed, asked.seed).and_then(|question| self.hear(&question, answer))
        }) {
            Ok(mut verdict) if verdict.share > direct.share => {
                verdict.remarks.push(format!(
                    "marked from your own {}",
                    words::quoted_list(&followed.iter().map(|entry| entry.0).collect::<Vec<_>>())
                ));
                Ok(verdict)
            }
            _ => Ok(direct),
        }
    }
}
