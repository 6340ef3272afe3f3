//! A Jupyter kernel for any language that implements [`Language`].
//!
//! One thread owns the sockets, so heartbeats, interrupts and shutdown are answered while a cell runs. Another owns
//! the language. All that it sends goes through one queue, which keeps its order.

mod host;
mod requests;
mod sockets;
pub mod spec;

use std::io;
use std::path::Path;

pub use host::{Bundle, Host, Stream};
use serde_json::Value;

pub struct Failure {
    pub name: String,
    pub message: String,
    /// The whole text to show, which may have ANSI colours.
    pub traceback: String,
}

pub struct Completion {
    /// The bytes of the code that a choice replaces.
    pub range: std::ops::Range<usize>,
    /// Each choice's text, its kind, and a signature or summary.
    pub choices: Vec<(String, &'static str, String)>,
}

/// Positions are in bytes; the kernel converts them from and to the protocol's code points.
pub trait Language: 'static {
    /// The fields of `kernel_info_reply` that describe the language and its implementation.
    fn info() -> Value;
    /// Asks the running cell to stop. It is called from another thread.
    fn interrupt();
    /// Forgets an interrupt that came while nothing was running.
    fn clear_interrupt();

    fn new(host: Host) -> Self;
    /// Runs a cell, and gives its result if it has one to show.
    fn execute(&mut self, code: &str, count: usize) -> Result<Option<Bundle>, Failure>;
    fn complete(&self, code: &str, cursor: usize) -> Completion;
    fn inspect(&self, code: &str, cursor: usize) -> Option<Bundle>;
    /// The indent for the next line if the code is unfinished.
    fn continuation(&self, code: &str) -> Option<String>;
}

/// Serves the sockets of a connection file until a client asks for shutdown.
pub fn serve<L: Language>(connection_file: &Path) -> io::Result<()> {
    let connection = serde_json::from_slice(&std::fs::read(connection_file)?)?;
    let (host, outbox, answers) = Host::new();
    let (requests, inbox) = std::sync::mpsc::channel();
    std::thread::Builder::new().name("language".into()).spawn(move || requests::answer::<L>(host, &inbox))?;
    let links =
        sockets::Links { requests, answers, outbox, info: requests::kernel_info::<L>(), interrupt: L::interrupt };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    runtime.block_on(sockets::run(connection, links)).map_err(io::Error::other)
}
