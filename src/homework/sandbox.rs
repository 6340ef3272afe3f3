//! The marker's end of a worker. One that dies or runs out of time is replaced, and brought back to where it was.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use tempfile::TempDir;

use super::key::Key;
use super::worker::{Reply, Request};
use crate::base::{Result, files};

struct Process {
    child: Child,
    replies: Receiver<String>,
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

pub struct Sandbox {
    process: Option<Process>,
    /// The requests that made its state.
    history: Vec<Request>,
    patience: Duration,
    folder: TempDir,
}

impl Process {
    fn start(folder: &TempDir) -> Result<Self> {
        let mut command = super::itself()?;
        command
            .args(["homework", "worker"])
            .current_dir(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, (sender, replies)) =
            (command.spawn().map_err(|cause| error!("cannot start a process: {cause}"))?, mpsc::channel());
        let output = BufReader::new(child.stdout.take().expect("it was piped"));
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Ok(Self { child, replies })
    }

    /// The error is what to tell the student.
    fn ask(&mut self, request: &Request, patience: Duration) -> Result<Reply, &'static str> {
        const DIED: &str = "error: this stopped the grader's process, perhaps for want of memory";
        let line = serde_json::to_string(request).map_err(|_| DIED)? + "\n";
        self.child.stdin.as_mut().expect("it was piped").write_all(line.as_bytes()).map_err(|_| DIED)?;
        match self.replies.recv_timeout(patience) {
            Ok(line) => serde_json::from_str(&line).map_err(|_| "error: the answer is nested too deeply"),
            Err(RecvTimeoutError::Timeout) => Err("error: this took more time than is allowed"),
            Err(RecvTimeoutError::Disconnected) => Err(DIED),
        }
    }
}

impl Sandbox {
    pub fn new(key: &Key) -> Result<Self> {
        let (folder, settings) = (files::scratch_folder()?, &key.assignment.settings);
        key.copy_data(folder.path())?;
        let data = key.data.iter().map(|datum| (datum.name.clone(), datum.code.clone())).collect();
        let start = Request::Start {
            data,
            questions: key.asked.iter().map(|asked| asked.question.name.clone()).collect(),
            steps: key.steps,
            memory_gb: settings.memory_gb.0,
        };
        let mut sandbox = Self {
            process: None,
            history: Vec::new(),
            patience: Duration::from_secs_f64(settings.seconds.0.min(1e6)),
            folder,
        };
        sandbox
            .ask(start)?
            .error
            .map_or(Ok(sandbox), |error| Err(error!("the data cannot be loaded for a submission: {error}")))
    }

    pub fn ask(&mut self, request: Request) -> Result<Reply> {
        if self.process.is_none() {
            let mut process = Process::start(&self.folder)?;
            self.history
                .iter()
                .try_for_each(|past| process.ask(past, 3 * self.patience).map(drop))
                .map_err(|fault| error!("a part that ran once failed to run again: {fault}"))?;
            self.process = Some(process);
        }
        match self.process.as_mut().expect("it was just started").ask(&request, self.patience) {
            Ok(reply) => {
                self.history.extend(
                    (!matches!(request, Request::Call { .. }) && (!reply.is_exhausted || !reply.answers.is_empty()))
                        .then_some(request),
                );
                Ok(reply)
            }
            Err(fault) => {
                self.process = None;
                Ok(Reply { error: Some(fault.to_owned()), is_exhausted: true, ..Reply::default() })
            }
        }
    }
}
