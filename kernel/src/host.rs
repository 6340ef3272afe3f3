//! The language's line to the client.

use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jupyter_protocol::{JupyterMessage, JupyterMessageContent, UnknownMessage};
use serde_json::{Map, Value, json};

/// A cell that prints faster than the client reads waits here.
const QUEUE: usize = 4096;

/// One thing to show, in several media types.
#[derive(Default)]
pub struct Bundle {
    pub data: Map<String, Value>,
    pub metadata: Map<String, Value>,
}

impl Bundle {
    pub fn with(mut self, media_type: &str, content: String) -> Self {
        self.data.insert(media_type.to_owned(), content.into());
        self
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// A message from a client. Its content stays JSON, so that a missing field can take its default.
pub(crate) struct Request {
    pub envelope: JupyterMessage,
    pub content: Value,
}

impl Request {
    pub fn kind(&self) -> &str {
        &self.envelope.header.msg_type
    }

    pub fn child(&self, kind: &str, content: Value) -> JupyterMessage {
        let content = JupyterMessageContent::UnknownMessage(UnknownMessage { msg_type: kind.to_owned(), content });
        JupyterMessage::new(content, Some(&self.envelope))
    }

    pub fn reply(&self, content: Value) -> JupyterMessage {
        self.child(&self.kind().replace("_request", "_reply"), content)
    }

    pub fn status(&self, state: &str) -> JupyterMessage {
        self.child("status", json!({ "execution_state": state }))
    }

    pub fn flag(&self, name: &str, default: bool) -> bool {
        self.content[name].as_bool().unwrap_or(default)
    }

    pub fn text(&self, name: &str) -> &str {
        self.content[name].as_str().unwrap_or_default()
    }
}

pub(crate) enum Outgoing {
    Publish(JupyterMessage),
    Reply(JupyterMessage),
    Ask(JupyterMessage),
    Text(Arc<Request>, Stream, String),
}

#[derive(Clone)]
pub struct Host {
    outbox: tokio::sync::mpsc::Sender<Outgoing>,
    answers: Arc<Mutex<Receiver<String>>>,
    running: Arc<Mutex<Option<Arc<Request>>>>,
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Host {
    pub(crate) fn new() -> (Self, tokio::sync::mpsc::Receiver<Outgoing>, Sender<String>) {
        let ((outbox, outgoing), (answer, answers)) = (tokio::sync::mpsc::channel(QUEUE), mpsc::channel());
        (Self { outbox, answers: Arc::new(Mutex::new(answers)), running: Arc::default() }, outgoing, answer)
    }

    pub(crate) fn send(&self, message: Outgoing) {
        // This fails only once the sockets have closed, when the process is about to end.
        let _ = self.outbox.blocking_send(message);
    }

    /// Output belongs to this request from now on. With none, it is dropped.
    pub(crate) fn direct_to(&self, request: Option<Arc<Request>>) {
        *lock(&self.running) = request;
    }

    fn running(&self) -> Option<Arc<Request>> {
        lock(&self.running).clone()
    }

    pub(crate) fn publish(&self, kind: &str, content: Value) {
        if let Some(request) = self.running() {
            self.send(Outgoing::Publish(request.child(kind, content)));
        }
    }

    pub fn write(&self, stream: Stream, text: &str) {
        if let Some(request) = self.running() {
            self.send(Outgoing::Text(request, stream, text.to_owned()));
        }
    }

    /// With an `id`, [`Host::update`] can replace it later.
    pub fn display(&self, Bundle { data, metadata }: Bundle, id: Option<&str>) {
        let transient = id.map_or(json!({}), |id| json!({ "display_id": id }));
        self.publish("display_data", json!({ "data": data, "metadata": metadata, "transient": transient }));
    }

    pub fn update(&self, Bundle { data, metadata }: Bundle, id: &str) {
        self.publish(
            "update_display_data",
            json!({ "data": data, "metadata": metadata, "transient": { "display_id": id } }),
        );
    }

    /// A line typed by the user. `None` if the client takes no input, or once `is_interrupted`.
    pub fn input(&self, prompt: &str, is_interrupted: impl Fn() -> bool) -> Option<String> {
        let request = self.running().filter(|request| request.flag("allow_stdin", false))?;
        let answers = lock(&self.answers);
        // A late answer to an interrupted question is not the answer to this one.
        answers.try_iter().for_each(drop);
        self.send(Outgoing::Ask(request.child("input_request", json!({ "prompt": prompt, "password": false }))));
        loop {
            match answers.recv_timeout(Duration::from_millis(30)) {
                Err(RecvTimeoutError::Timeout) if !is_interrupted() => {}
                answer => return answer.ok(),
            }
        }
    }
}
