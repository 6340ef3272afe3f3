//! What an assignment declares.

use std::path::Path;
use std::rc::Rc;

use super::{Checks, Desk, plain};
use crate::base::{Error, Result, files};
use crate::data::number::brief;
use crate::display::Block;
use crate::numeric::random;
use crate::script::{Argument, Count, Counts, Function, Names, Positive, Probability, Rest, Runtime, Value};

/// Columns of grades.csv, which no question may be named after.
const RESERVED: [&str; 7] = ["student", "score", "max_score", "written", "max_written", "total", "notes"];

options! {
    #[derive(Clone)]
    pub struct Settings {
        personal: bool = false, seed: i64 = 1, files: Option<Names>, private_files: Option<Names>, steps: Option<Count>,
        memory_gb: Positive = 1, seconds: Positive = 60,
    }
}

options! {
    pub struct Mistake { answer: Value, message: String, credit: Probability = 0.0 }
}

options! {
    /// How near is near enough.
    pub struct Closeness {
        tolerance: Option<f64>, relative: Option<f64>, any_order: bool = false, se: Option<Positive>, exact: Option<Value>,
        within: Positive = 4, loglik: Option<Function>,
    }
}

options! {
    pub struct Terms {
        points: Option<Positive>, starter: Option<String>, hints: Option<Names>, visible: Option<Checks>, hidden: Option<Checks>,
        compare: bool = true, inputs: Option<Function>, trials: Count = 20, choices: Option<Names>, rubric: Option<Counts>,
        mistakes: Option<Value>, follows: Option<Names>, ban: Option<Names>,
    }
}

pub struct Question {
    pub name: String,
    pub solution: Value,
    pub points: f64,
    pub terms: Terms,
    pub closeness: Closeness,
    pub mistakes: Vec<Mistake>,
}

functions! {
    /// Opens an assignment, in a cell of its own. With `personal`, each student gets other data, from their id and the
    /// `seed`. `files` are data that students get, and `private_files` those that only the solution reads. `steps`,
    /// `memory_gb` and `seconds` limit each part of a submission. See the manual's page on homework.
    /// > assignment(#{ personal: true, seed: 8878 });
    fn assignment(; settings: Settings) using runtime {
        if let Some(name) = names(&settings.files).iter().chain(names(&settings.private_files)).find(|name| !files::stays_inside(Path::new(name))) {
            bail!("{name} is not in the assignment's folder"; "move it there, and name it without `..`");
        }
        *runtime.stream() = random::seeded(settings.seed as u64);
        drop(runtime.attachment::<Desk>().settings.replace(Some(settings)))
    }

    /// Gives students the values of these variables. The cell that calls it stays hidden.
    /// > let recombinants = rbinom(1, 40, 0.2)[0];
    /// > hand_out("recombinants");
    fn hand_out(variables: Rest) using runtime {
        for name in variables.0.iter().map(Names::cast).collect::<Result<Vec<_>>>()?.into_iter().flat_map(|names| names.0) {
            defined(runtime, &name)?;
            runtime.attachment::<Desk>().handed_out.borrow_mut().push(name);
        }
    }

    /// Makes its cell a question, whose solution is the variable or function with this name. It ends the cell, and students
    /// see none of that but the `starter`, `hints`, `choices` and `visible` checks. The manual's page on homework explains
    /// each option.
    /// > let lod = log10(0.3^12 * 0.7^28 / 0.5^40);
    /// > question("lod", #{ points: 2, mistakes: [#{ answer: lod * log(10), credit: 0.5, message: "Use base 10." }] });
    fn question(name: String; terms: Terms, closeness: Closeness) using runtime {
        let question = Question::new(runtime, name, terms, closeness)?;
        runtime.sink().show(&[Block::Text(format!("{} [{}]: {}", question.name, brief(question.points), question.solution.sketch()))])?;
        runtime.attachment::<Desk>().questions.borrow_mut().push(Rc::new(question))
    }
}

pub fn names(names: &Option<Names>) -> &[String] {
    names.as_ref().map_or(&[], |names| &names.0)
}

fn defined(runtime: &Runtime, name: &str) -> Result<Value> {
    runtime.definition(name).ok_or_else(|| {
        Error::unknown("variable", name, runtime.definitions().into_iter().map(|definition| definition.0))
    })
}

impl Question {
    fn new(runtime: &Runtime, name: String, terms: Terms, closeness: Closeness) -> Result<Self> {
        let (solution, listed) = (
            defined(runtime, &name)?,
            terms
                .mistakes
                .iter()
                .flat_map(|list| if let Value::Array(items) = list { items.to_vec() } else { vec![list.clone()] }),
        );
        let mistake = |value: Value| {
            let stray = crate::script::Map::cast(&value)?
                .keys()
                .find(|key| !["answer", "message", "credit"].contains(key))
                .map(String::from);
            stray.map_or_else(
                || Mistake::cast(&value),
                |key| Err(Error::unknown("option", &key, ["answer", "message", "credit"])),
            )
        };
        let mistakes = listed.map(mistake).collect::<Result<Vec<_>>>().map_err(|error| error.within("`mistakes`"))?;
        let (rubric, is_function) = (
            terms.rubric.as_ref().map(|rubric| rubric.0.iter().map(|item| item.1).sum::<f64>()),
            matches!(solution, Value::Function(_)),
        );
        let has_checks = [&terms.visible, &terms.hidden].into_iter().flatten().any(|checks| !checks.0.is_empty());
        let faults = [
            (RESERVED.contains(&&*name.to_lowercase()), "its name is that of a column of the grades"),
            (plain::is_blank(&solution), "its solution is NA or empty"),
            (
                rubric.is_some_and(|total| total <= 0.0 || terms.points.is_some()),
                "a `rubric` gives the points, which must be positive",
            ),
            (
                rubric.is_some() && (has_checks || !mistakes.is_empty()),
                "a written answer is marked by a person, and takes no checks or mistakes",
            ),
            (
                is_function != terms.inputs.is_some() && (terms.compare || !is_function),
                "a function, and only a function, needs `inputs` on which to be tried",
            ),
            (!terms.compare && !has_checks, "with `compare: false` it needs checks"),
            (!(1..=1000).contains(&terms.trials.0), "`trials` must be from 1 to 1000"),
            (closeness.exact.is_some() && closeness.se.is_none(), "`exact` goes with `se`"),
            (
                [closeness.tolerance, closeness.relative]
                    .into_iter()
                    .flatten()
                    .any(|slack| !(0.0..f64::INFINITY).contains(&slack)),
                "a tolerance cannot be negative",
            ),
            (
                mistakes.iter().any(|mistake| matches!(mistake.answer, Value::Function(_)) != is_function),
                "a mistake's answer must be a function just when the solution is",
            ),
            (names(&terms.choices).len() > 26, "it has more than 26 choices"),
        ];
        if let Some((_, fault)) = faults.into_iter().find(|fault| fault.0) {
            bail!("question `{name}`: {fault}");
        } else if let Some(banned) = names(&terms.ban).iter().find(|banned| runtime.builtin(banned).is_none()) {
            return Err(Error::unknown(
                "function",
                banned,
                runtime
                    .topics()
                    .iter()
                    .flat_map(crate::script::Topic::declarations)
                    .map(|declaration| declaration.name),
            ));
        }
        let question = Self {
            points: rubric.or(terms.points.map(|points| points.0)).unwrap_or(1.0),
            name,
            solution,
            terms,
            closeness,
            mistakes,
        };
        if question.terms.choices.is_some() && question.chosen(&question.solution).is_none() {
            bail!("question `{}`: its solution is not the letter or the text of one of its `choices`", question.name);
        }
        Ok(question)
    }

    pub fn is_written(&self) -> bool {
        self.terms.rubric.is_some()
    }

    /// The positions of the choices that an answer names, by letter or in full.
    pub fn chosen(&self, answer: &Value) -> Option<std::collections::BTreeSet<usize>> {
        let choices = names(&self.terms.choices);
        let places = |text: &String| -> Option<Vec<usize>> {
            let mut alike = (0..choices.len()).filter(|&place| choices[place].eq_ignore_ascii_case(text.trim()));
            let exact = choices.iter().position(|choice| choice == text.trim());
            if let Some(place) = exact.or_else(|| alike.next().filter(|_| alike.next().is_none())) {
                return Some(vec![place]);
            }
            let letters = text.split([' ', '(', ')', '.', ',', ';']).filter(|word| !word.is_empty());
            letters
                .map(|letter| ('a'..).take(choices.len()).position(|own| letter.to_lowercase() == own.to_string()))
                .collect()
        };
        Some(plain::texts(answer)?.iter().map(places).collect::<Option<Vec<_>>>()?.concat().into_iter().collect())
    }
}
