//! The process that runs a student's code. It is told nothing hidden, reads only its own folder and writes no file.
//! Scripts cannot reach its standard output, which carries a line of JSON for each request.

use std::io::{BufRead, Write};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use super::silent_session;
use crate::base::{Error, Result, files, limits, parallel, words};
use crate::library::homework::{Captured, Desk, plain};
use crate::numeric::random;
use crate::script::run::Snapshot;
use crate::script::{Argument, Function, Value};
use crate::session::Session;

const LARGEST_ANSWER: usize = 8 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub enum Request {
    /// The data are names and expressions.
    Start { data: Vec<(String, String)>, questions: Vec<String>, steps: u64, memory_gb: f64 },
    /// `line` lines of its place come before the code.
    Run { place: String, line: usize, code: String, seed: u64 },
    /// Takes the variable with a question's name as the answer.
    Take { question: String },
    /// Calls an answer on the array that some code gives.
    Call { question: String, arguments: String, seed: u64 },
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Answer {
    Data(Json),
    /// With its signature. It stays in the worker.
    Function(String),
}

#[derive(Default, Serialize, Deserialize)]
pub struct Reply {
    pub answers: Vec<(String, Answer)>,
    pub error: Option<String>,
    /// Whether the error was a name that other code may yet define, and whether it was a budget that ran out.
    pub lacks_name: bool,
    pub is_exhausted: bool,
    pub student: Option<String>,
    pub other_datum: Option<String>,
}

struct Worker {
    session: Session,
    questions: Vec<String>,
    steps: u64,
    pristine: Snapshot,
    /// Each answer that is a function, with the steps that its calls have left.
    functions: HashMap<String, (Captured, u64)>,
}

fn as_answer(value: &Value) -> Result<Answer> {
    match value {
        Value::Function(function) => Ok(Answer::Function(function.signature())),
        _ if value.to_json()?.len() > LARGEST_ANSWER => bail!("the answer takes more than {} MB", LARGEST_ANSWER >> 20),
        _ => plain::to_json(value).map(Answer::Data),
    }
}

impl Worker {
    fn start(&mut self, data: Vec<(String, String)>) -> Result<()> {
        let desk = self.session.runtime().attachment::<Desk>();
        desk.is_grading.set(true);
        for (name, code) in data {
            let value = self.session.evaluate("data", &code)?;
            self.session.runtime().define(&name, value.clone());
            desk.data.borrow_mut().insert(name, value);
        }
        Ok(())
    }

    fn keep(&mut self, question: String, captured: Captured, reply: &mut Reply) -> Result<()> {
        if self.questions.contains(&question) && !plain::is_blank(&captured.value) {
            let answer = limits::metered(&mut { self.steps }, || self.session.guarded(|_| as_answer(&captured.value)))?;
            if let Answer::Function(_) = answer {
                self.functions.insert(question.clone(), (captured, self.steps));
            }
            reply.answers.push((question, answer));
        }
        Ok(())
    }

    fn run(&mut self, place: &str, code: &str, reply: &mut Reply) -> Result<()> {
        let (before, desk) = (self.session.runtime().snapshot(), self.session.runtime().attachment::<Desk>());
        let outcome = limits::metered(&mut { self.steps }, || {
            self.session.guarded(|runtime| runtime.run(&runtime.compile(runtime.add_source(place, code))?).map(drop))
        });
        // What has filled the memory must go, or it would fail every later part.
        if outcome.as_ref().is_err_and(|error| !error.is_catchable()) {
            self.session.runtime().restore(&before);
            limits::reset();
        }
        reply.student = desk.student.take().map(|student| words::shorten(&student, 200));
        reply.other_datum = desk.other_datum.take();
        let kept: Vec<Result<()>> =
            desk.answers.take().into_iter().map(|(question, captured)| self.keep(question, captured, reply)).collect();
        outcome.and(kept.into_iter().collect())
    }

    fn call(&mut self, question: &str, arguments: &str, seed: u64) -> Result<Answer> {
        let (runtime, (captured, steps)) = (
            self.session.runtime(),
            self.functions.get_mut(question).ok_or_else(|| error!("the answer is not a function"))?,
        );
        runtime.restore(&self.pristine);
        let arguments: Vec<Value> = self.session.evaluate("input", arguments)?.items()?.collect();
        runtime.restore(&captured.surroundings);
        *runtime.stream() = random::seeded(seed);
        limits::metered(steps, || {
            self.session.guarded(|runtime| as_answer(&runtime.call(&Function::cast(&captured.value)?, &arguments)?))
        })
    }

    fn serve(&mut self, request: Request, reply: &mut Reply) -> Result<()> {
        match request {
            Request::Start { data, questions, steps, memory_gb } => {
                (self.questions, self.steps) = (questions, steps);
                limits::set_memory_budget(memory_gb);
                self.start(data)
            }
            Request::Run { place, line, code, seed } => {
                *self.session.runtime().stream() = random::seeded(seed);
                self.run(&place, &("\n".repeat(line.min(30_000)) + code.as_str()), reply)
            }
            Request::Take { question } => {
                let captured = Captured {
                    value: self.session.runtime().definition(&question).unwrap_or_default(),
                    surroundings: self.session.runtime().snapshot(),
                };
                self.keep(question, captured, reply)
            }
            Request::Call { question, arguments, seed } => {
                self.call(&question, &arguments, seed).map(|answer| reply.answers.push((question, answer)))
            }
        }
    }
}

/// Answers requests until its input ends.
pub fn serve() -> Result<()> {
    files::confine();
    parallel::cap_threads(1);
    let session = silent_session();
    let mut worker = Worker {
        pristine: session.runtime().snapshot(),
        session,
        questions: Vec::new(),
        steps: 0,
        functions: HashMap::default(),
    };
    let failed = |cause: &dyn std::fmt::Display| Error::new(format!("the grader's pipe failed: {cause}"));
    for line in std::io::stdin().lock().lines() {
        let (request, mut reply) = (
            serde_json::from_str(&line.map_err(|cause| failed(&cause))?).map_err(|cause| failed(&cause))?,
            Reply::default(),
        );
        if let Err(error) = worker.serve(request, &mut reply) {
            reply.lacks_name =
                error.message().starts_with("unknown variable") || error.message().starts_with("unknown function");
            (reply.is_exhausted, reply.error) = (
                !error.is_catchable(),
                Some(words::shorten(&worker.session.runtime().render_error(&error, false), 2000)),
            );
        }
        let line = serde_json::to_string(&reply).map_err(|cause| failed(&cause))? + "\n";
        std::io::stdout().write_all(line.as_bytes()).map_err(|cause| failed(&cause))?;
    }
    Ok(())
}
