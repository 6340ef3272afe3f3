//! What an assignment and a student's file call. The `homework` layer reads what these calls leave on the desk.

pub mod author;
pub mod plain;
pub mod student;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use indexmap::IndexMap;

use crate::base::{Error, Result};
use crate::script::run::Snapshot;
use crate::script::value::operators::truth;
use crate::script::{Argument, Function, Map, Runtime, Value};
use author::{Question, Settings};

/// An answer, with the variables as they were when it was given.
#[derive(Clone)]
pub struct Captured {
    pub value: Value,
    pub surroundings: Snapshot,
}

#[derive(Default)]
pub struct Desk {
    pub settings: RefCell<Option<Settings>>,
    /// What has been asked and handed out since these were last taken.
    pub questions: RefCell<Vec<Rc<Question>>>,
    pub handed_out: RefCell<Vec<String>>,
    /// In the grader, answers are kept instead of being checked, and the data are the grader's own.
    pub is_grading: Cell<bool>,
    pub answers: RefCell<Vec<(String, Captured)>>,
    pub data: RefCell<IndexMap<String, Value>>,
    /// Whose file it says that it is.
    pub student: RefCell<Option<String>>,
    /// A datum that the file has otherwise than the grader.
    pub other_datum: RefCell<Option<String>>,
    /// Each question's hints, and how many have been shown.
    hints: RefCell<IndexMap<String, (Vec<String>, usize)>>,
}

/// Tests of an answer, each under the words that a student reads.
#[derive(Clone, Default)]
pub struct Checks(pub Vec<(String, Function)>);

impl Argument for Checks {
    fn describe() -> String {
        "a map from what must hold to a function of the answer".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        Map::cast(value)?
            .iter()
            .map(|(label, check)| Ok((label.to_owned(), Function::cast(check)?)))
            .collect::<Result<_>>()
            .map(Self)
    }
}

impl Checks {
    /// Each one's label, and whether it holds or what error it met.
    pub fn run<'a>(
        &'a self,
        runtime: &'a Runtime,
        answer: &'a Value,
    ) -> impl Iterator<Item = (&'a str, Result<bool, Error>)> {
        self.0.iter().map(move |(label, check)| {
            (label.as_str(), runtime.call(check, std::slice::from_ref(answer)).and_then(|holds| truth(&holds)))
        })
    }
}
