//! The one ordered channel from a running script to whoever is watching.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::base::Result;
use crate::display::Block;

const QUIET_START: Duration = Duration::from_millis(700);
const BETWEEN_REPORTS: Duration = Duration::from_millis(200);

pub trait Sink {
    /// Text for standard output, with its line break.
    fn print(&mut self, text: &str) -> Result<()>;
    /// A remark for standard error.
    fn note(&mut self, text: &str);
    fn show(&mut self, blocks: &[Block]) -> Result<()>;
    /// How far a long job has come, or `None` when it is over.
    fn progress(&mut self, _state: Option<Progress>) {}
    fn input(&mut self, _prompt: &str) -> Result<String> {
        bail!("there is no one to ask here"; "pass the value in with `--set NAME=VALUE`")
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub label: &'static str,
    pub done: usize,
    pub total: usize,
    pub elapsed: Duration,
}

impl Progress {
    pub fn bar(&self) -> String {
        const WIDTH: usize = 30;
        let share = self.done as f64 / self.total.max(1) as f64;
        let filled = ((share * WIDTH as f64) as usize).min(WIDTH);
        let left = self.elapsed.as_secs_f64() * (1.0 - share) / share.max(1e-9);
        format!(
            "{} {}{} {}/{}, {left:.0} s left",
            self.label,
            "█".repeat(filled),
            "░".repeat(WIDTH - filled),
            self.done,
            self.total
        )
    }
}

pub struct Channel {
    pub sink: Rc<RefCell<dyn Sink>>,
    reporting: Cell<bool>,
}

impl Channel {
    pub fn new(sink: Rc<RefCell<dyn Sink>>) -> Rc<Self> {
        Rc::new(Self { sink, reporting: Cell::new(false) })
    }

    /// Only the outermost job reports.
    pub fn ticker(self: &Rc<Self>, label: &'static str, total: usize) -> Ticker {
        let owner = (!self.reporting.replace(true)).then(|| (self.clone(), Instant::now()));
        Ticker { next_look: if owner.is_some() { 1 } else { usize::MAX }, owner, label, total, due: QUIET_START }
    }
}

/// Shows a progress bar once a job has proved slow, and takes it down when dropped.
pub struct Ticker {
    owner: Option<(Rc<Channel>, Instant)>,
    label: &'static str,
    total: usize,
    next_look: usize,
    due: Duration,
}

impl Ticker {
    #[inline]
    pub fn reach(&mut self, done: usize) {
        if done >= self.next_look {
            self.look(done);
        }
    }

    fn look(&mut self, done: usize) {
        let Some((channel, start)) = &self.owner else { return };
        let elapsed = start.elapsed();
        // Reading the clock costs as much as a short iteration, so do it about every 20 ms.
        self.next_look = done + 1 + (done as f64 * (0.02 / elapsed.as_secs_f64()).min(1.0)) as usize;
        if elapsed >= self.due {
            self.due = elapsed + BETWEEN_REPORTS;
            channel.sink.borrow_mut().progress(Some(Progress { label: self.label, done, total: self.total, elapsed }));
        }
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        let Some((channel, _)) = &self.owner else { return };
        channel.reporting.set(false);
        if self.due > QUIET_START
            && let Ok(mut sink) = channel.sink.try_borrow_mut()
        {
            sink.progress(None);
        }
    }
}

/// Keeps everything, for reports, examples and tests.
#[derive(Debug, Default)]
pub struct Transcript(pub Vec<Entry>);

#[derive(Debug)]
pub enum Entry {
    Printed(String),
    Noted(String),
    Shown(Vec<Block>),
}

impl Sink for Transcript {
    fn print(&mut self, text: &str) -> Result<()> {
        match self.0.last_mut() {
            Some(Entry::Printed(earlier)) => earlier.push_str(text),
            _ => self.0.push(Entry::Printed(text.to_owned())),
        }
        Ok(())
    }

    fn note(&mut self, text: &str) {
        self.0.push(Entry::Noted(text.to_owned()));
    }

    fn show(&mut self, blocks: &[Block]) -> Result<()> {
        self.0.push(Entry::Shown(blocks.to_vec()));
        Ok(())
    }
}

impl Transcript {
    /// Empties the transcript into blocks.
    pub fn take_blocks(&mut self) -> Vec<Block> {
        let blocks = |entry| match entry {
            Entry::Printed(text) => vec![Block::Text(text.trim_end_matches('\n').to_owned())],
            Entry::Noted(text) => vec![Block::Note(text)],
            Entry::Shown(blocks) => blocks,
        };
        self.0.drain(..).flat_map(blocks).collect()
    }
}
