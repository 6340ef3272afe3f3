//! Answers to the shell channel's requests, one at a time.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::mpsc::Receiver;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::host::{Outgoing, Request};
use crate::{Bundle, Completion, Failure, Host, Language};

/// "Run all" sends its cells one by one, and a quick failure can overtake them. So its reply waits until the client
/// has been silent for `LULL`, or for `LONGEST_WAIT` in all.
const LULL: Duration = Duration::from_millis(30);
const LONGEST_WAIT: Duration = Duration::from_secs(2);

struct Shell<'a, L> {
    language: L,
    host: Host,
    inbox: &'a Receiver<Request>,
    /// Requests that were sent before their client could know of a failure.
    overtaken: VecDeque<Request>,
    history: Vec<String>,
}

pub fn kernel_info<L: Language>() -> Value {
    let mut info = L::info();
    (info["status"], info["protocol_version"], info["debugger"]) = ("ok".into(), "5.3".into(), false.into());
    info
}

pub fn answer<L: Language>(host: Host, inbox: &Receiver<Request>) {
    let mut shell =
        Shell { language: L::new(host.clone()), host, inbox, overtaken: VecDeque::new(), history: Vec::new() };
    loop {
        let is_overtaken = !shell.overtaken.is_empty();
        let Some(request) = shell.overtaken.pop_front().or_else(|| inbox.recv().ok()).map(Arc::new) else { return };
        L::clear_interrupt();
        shell.host.send(Outgoing::Publish(request.status("busy")));
        if let Some(content) = shell.reply(&request, is_overtaken) {
            shell.host.send(Outgoing::Reply(request.reply(content)));
        }
        shell.host.send(Outgoing::Publish(request.status("idle")));
    }
}

fn cursor(request: &Request) -> usize {
    let (code, points) = (request.text("code"), request.content["cursor_pos"].as_u64().unwrap_or(u64::MAX));
    code.char_indices().nth(points as usize).map_or(code.len(), |(byte, _)| byte)
}

fn failure_content(Failure { name, message, traceback }: &Failure) -> Value {
    json!({ "status": "error", "ename": name, "evalue": message, "traceback": traceback.lines().collect::<Vec<_>>() })
}

impl<L: Language> Shell<'_, L> {
    fn reply(&mut self, request: &Arc<Request>, is_overtaken: bool) -> Option<Value> {
        let code = request.text("code");
        Some(match request.kind() {
            "execute_request" if is_overtaken => json!({ "status": "aborted", "execution_count": self.history.len() }),
            "execute_request" => self.execute(request),
            "kernel_info_request" => kernel_info::<L>(),
            "complete_request" => completion_content(code, &self.language.complete(code, cursor(request))),
            "inspect_request" => {
                let found = self.language.inspect(code, cursor(request));
                json!({ "status": "ok", "found": found.is_some(), "data": found.unwrap_or_default().data, "metadata": {} })
            }
            "is_complete_request" => match self.language.continuation(code) {
                Some(indent) => json!({ "status": "incomplete", "indent": indent }),
                None => json!({ "status": "complete" }),
            },
            "history_request" => json!({ "status": "ok", "history": self.recall(request) }),
            "comm_info_request" => json!({ "status": "ok", "comms": {} }),
            "comm_open" => {
                // No target is known, and the protocol asks for such a comm to be closed.
                let close = request.child("comm_close", json!({ "comm_id": request.content["comm_id"], "data": {} }));
                self.host.send(Outgoing::Publish(close));
                return None;
            }
            _ => return None,
        })
    }

    fn execute(&mut self, request: &Arc<Request>) -> Value {
        let (code, silent) = (request.text("code"), request.flag("silent", false));
        if !silent && request.flag("store_history", true) {
            self.history.push(code.to_owned());
        }
        let count = self.history.len();
        self.host.direct_to((!silent).then(|| request.clone()));
        self.host.publish("execute_input", json!({ "code": code, "execution_count": count }));
        let outcome = self.language.execute(code, count).map_err(|failure| failure_content(&failure));
        match &outcome {
            Ok(None) => {}
            Ok(Some(Bundle { data, metadata })) => {
                self.host
                    .publish("execute_result", json!({ "execution_count": count, "data": data, "metadata": metadata }));
            }
            Err(failure) => {
                self.host.publish("error", json!({ "ename": failure["ename"], "evalue": failure["evalue"], "traceback": failure["traceback"] }));
            }
        }
        self.host.direct_to(None);
        let mut reply = outcome.map_or_else(
            |failure| failure,
            |_| json!({ "status": "ok", "payload": [], "user_expressions": self.user_expressions(request) }),
        );
        if reply["status"] == "error" && !silent && request.flag("stop_on_error", true) {
            let start = Instant::now();
            while start.elapsed() < LONGEST_WAIT
                && let Ok(queued) = self.inbox.recv_timeout(LULL)
            {
                self.overtaken.push_back(queued);
            }
        }
        reply["execution_count"] = count.into();
        reply
    }

    fn user_expressions(&mut self, request: &Request) -> Value {
        let evaluate = |(name, code): (&String, &Value)| {
            let content = match self.language.execute(code.as_str().unwrap_or_default(), self.history.len()) {
                Ok(result) => json!({ "status": "ok", "data": result.unwrap_or_default().data, "metadata": {} }),
                Err(failure) => failure_content(&failure),
            };
            (name.clone(), content)
        };
        Value::Object(request.content["user_expressions"].as_object().into_iter().flatten().map(evaluate).collect())
    }

    /// The history is that of this run of the kernel, which is session 1.
    fn recall(&self, request: &Request) -> Vec<Value> {
        let number = |name: &str| request.content[name].as_u64().map(|n| n as usize);
        let mut lines: Vec<(usize, &String)> = (1..).zip(&self.history).collect();
        match request.text("hist_access_type") {
            "range" => lines
                .retain(|line| (number("start").unwrap_or(0)..number("stop").unwrap_or(usize::MAX)).contains(&line.0)),
            "search" => {
                let pattern = wildmatch::WildMatch::new(request.content["pattern"].as_str().unwrap_or("*"));
                let mut seen = std::collections::HashSet::new();
                lines.reverse();
                lines.retain(|line| pattern.matches(line.1) && (seen.insert(line.1) || !request.flag("unique", false)));
                lines.reverse();
            }
            _ => {}
        }
        let entry = |&(line, code): &(usize, &String)| {
            if request.flag("output", false) { json!([1, line, [code, null]]) } else { json!([1, line, code]) }
        };
        lines[lines.len().saturating_sub(number("n").unwrap_or(usize::MAX))..].iter().map(entry).collect()
    }
}

fn completion_content(code: &str, Completion { range, choices }: &Completion) -> Value {
    let [start, end] = [range.start, range.end].map(|byte| code[..byte].chars().count());
    let typed = |(text, kind, signature): &(String, &str, String)| json!({ "start": start, "end": end, "text": text, "type": kind, "signature": signature });
    json!({
        "status": "ok",
        "matches": choices.iter().map(|choice| &choice.0).collect::<Vec<_>>(),
        "cursor_start": start,
        "cursor_end": end,
        "metadata": { "_jupyter_types_experimental": choices.iter().map(typed).collect::<Vec<_>>() },
    })
}
