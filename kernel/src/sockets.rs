//! The five sockets.

use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::Duration;

use jupyter_protocol::{ConnectionInfo, IoPubWelcome, JupyterMessage, UnknownMessage};
use jupyter_zmq_client::{
    self as zmq, KernelIoPubXPubConnection, KernelShellConnection, RawMessage, Result, SubscriptionEvent,
};
use serde_json::{Value, json};
use tokio::time::{Instant, sleep, sleep_until};
use zeromq::{SocketRecv, SocketSend};

use crate::host::{Outgoing, Request, Stream};

/// Printed text is gathered for this long, so that a flood of lines makes few messages.
const GATHER: Duration = Duration::from_millis(40);
const LONGEST_TEXT: usize = 1 << 20;
/// Time for the last messages to leave before the process ends.
const FAREWELL: Duration = Duration::from_millis(50);

pub struct Links {
    pub requests: Sender<Request>,
    pub answers: Sender<String>,
    pub outbox: tokio::sync::mpsc::Receiver<Outgoing>,
    pub info: Value,
    pub interrupt: fn(),
}

struct Gathered {
    request: Arc<Request>,
    stream: Stream,
    text: String,
    due: Instant,
}

struct Publisher {
    connection: KernelIoPubXPubConnection,
    gathered: Option<Gathered>,
}

impl Publisher {
    async fn flush(&mut self) {
        if let Some(Gathered { request, stream, text, .. }) = self.gathered.take() {
            let name = if stream == Stream::Stdout { "stdout" } else { "stderr" };
            self.send(request.child("stream", json!({ "name": name, "text": text }))).await;
        }
    }

    async fn send(&mut self, mut message: JupyterMessage) {
        message.zmq_identities = vec![message.header.msg_type.clone().into()];
        deliver(self.connection.send(message)).await;
    }

    async fn publish(&mut self, message: JupyterMessage) {
        self.flush().await;
        self.send(message).await;
    }

    async fn write(&mut self, request: Arc<Request>, stream: Stream, text: String) {
        match &mut self.gathered {
            Some(so_far) if so_far.stream == stream && so_far.text.len() < LONGEST_TEXT => so_far.text.push_str(&text),
            _ => {
                self.flush().await;
                self.gathered = Some(Gathered { request, stream, text, due: Instant::now() + GATHER });
            }
        }
    }
}

/// A client that has gone away is no reason to stop serving the others.
async fn deliver(sending: impl Future<Output = Result<()>>) {
    if let Err(cause) = sending.await {
        eprintln!("could not send a message: {cause}");
    }
}

/// The next message that is well formed and rightly signed. Any other is passed over.
async fn receive(connection: &mut KernelShellConnection) -> Request {
    loop {
        let Ok(frames) = connection.socket.recv().await else { continue };
        let Ok(RawMessage { zmq_identities, jparts }) = RawMessage::from_multipart(frames, &connection.mac) else {
            continue;
        };
        if let (Ok(header), Ok(content)) = (serde_json::from_slice(&jparts[0]), serde_json::from_slice(&jparts[3])) {
            let envelope =
                JupyterMessage { zmq_identities, header, ..JupyterMessage::new(UnknownMessage::default(), None) };
            return Request { envelope, content };
        }
    }
}

/// Ends when the Jupyter server that started this kernel has died.
async fn orphaned() {
    #[cfg(unix)]
    if std::env::var_os("JPY_PARENT_PID").is_some() {
        let parent = std::os::unix::process::parent_id();
        while std::os::unix::process::parent_id() == parent {
            sleep(Duration::from_secs(1)).await;
        }
        return;
    }
    std::future::pending().await
}

pub async fn run(info: ConnectionInfo, mut links: Links) -> Result<()> {
    let session = JupyterMessage::new(UnknownMessage::default(), None).header.session;
    let mut iopub =
        Publisher { connection: zmq::create_kernel_iopub_xpub_connection(&info, &session).await?, gathered: None };
    let mut stdin = zmq::create_kernel_stdin_connection(&info, &session).await?;
    let mut control = zmq::create_kernel_control_connection(&info, &session).await?;
    let mut shell = zmq::create_kernel_shell_connection(&info, &session).await?;
    let mut heartbeat = zmq::create_kernel_heartbeat_connection(&info).await?.socket;
    tokio::spawn(async move {
        loop {
            if let Ok(beat) = heartbeat.recv().await {
                let _ = heartbeat.send(beat).await;
            }
        }
    });
    let mut orphaned = std::pin::pin!(orphaned());
    loop {
        let due = iopub.gathered.as_ref().map(|gathered| gathered.due);
        let (request, on_shell) = tokio::select! {
            request = receive(&mut control) => (request, false),
            request = receive(&mut shell) => (request, true),
            answer = receive(&mut stdin) => {
                let _ = links.answers.send(answer.text("value").to_owned());
                continue;
            }
            Ok(SubscriptionEvent::Subscribe(topic)) = iopub.connection.recv_subscription() => {
                iopub.publish(JupyterMessage::new(IoPubWelcome::new(topic), None)).await;
                continue;
            }
            () = sleep_until(due.unwrap_or_else(Instant::now)), if due.is_some() => {
                iopub.flush().await;
                continue;
            }
            outgoing = links.outbox.recv() => {
                match outgoing {
                    Some(Outgoing::Text(request, stream, text)) => iopub.write(request, stream, text).await,
                    Some(Outgoing::Publish(message)) => iopub.publish(message).await,
                    Some(Outgoing::Reply(message)) => (iopub.flush().await, deliver(shell.send(message)).await).1,
                    Some(Outgoing::Ask(message)) => (iopub.flush().await, deliver(stdin.send(message)).await).1,
                    None => return Ok(()),
                }
                continue;
            }
            () = &mut orphaned => return Ok(()),
        };
        let reply = match request.kind() {
            "shutdown_request" => json!({ "status": "ok", "restart": request.flag("restart", false) }),
            _ if on_shell => {
                let _ = links.requests.send(request);
                continue;
            }
            "interrupt_request" => json!({ "status": "ok" }),
            "kernel_info_request" => links.info.clone(),
            _ => continue,
        };
        if request.kind() != "kernel_info_request" {
            (links.interrupt)();
        }
        iopub.publish(request.status("busy")).await;
        deliver(if on_shell { &mut shell } else { &mut control }.send(request.reply(reply))).await;
        iopub.publish(request.status("idle")).await;
        if request.kind() == "shutdown_request" {
            sleep(FAREWELL).await;
            return Ok(());
        }
    }
}
