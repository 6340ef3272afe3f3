//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;

use super::words;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Builds an [`Error`] from a format string and, after a semicolon, a hint.
macro_rules! error {
    ($message:literal $(, $arg:expr)* $(,)?; $($hint:tt)+) => {
        $crate::base::Error::new(format!($message $(, $arg)*)).with_hint(format!($($hint)+))
    };
    ($($message:tt)+) => { $crate::base::Error::new(format!($($message)+)) };
}

/// Returns early with [`error!`].
macro_rules! bail {
    ($($error:tt)+) => { return Err(error!($($error)+)) };
}

/// A stretch of bytes in one of a session's sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub source: u32,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failure,
    Syntax,
    /// A distribution's parameter is out of range. To an optimizer this is only a point to avoid.
    Domain,
    /// Raised by a script's own `throw`.
    Thrown,
    Interrupted,
    /// Memory or recursion ran out.
    Exhausted,
}

#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    spans: Vec<Span>,
}

impl Error {
    #[cold]
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind: ErrorKind::Failure, message: message.into(), hint: None, spans: Vec::new() }))
    }

    /// There is no `what` called `name`. The hint offers the nearest of `known`, or lists them.
    #[cold]
    pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known: Vec<S> = known.into_iter().collect();
        let error = Self::new(format!("unknown {what} `{name}`"));
        match words::nearest(name, &known) {
            Some(nearest) => error.with_hint(format!("did you mean `{nearest}`?")),
            None if known.is_empty() => error,
            None => error.with_hint(format!("choose from {}", words::quoted_list(&known))),
        }
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Sets the hint, unless a more specific one is there already.
    pub fn or_hint(self, hint: impl FnOnce() -> String) -> Self {
        if self.0.hint.is_some() || !self.is_catchable() { self } else { self.with_hint(hint()) }
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Puts `context: ` before the message, unless the error already points at its own line of script.
    pub fn within(mut self, context: impl fmt::Display) -> Self {
        if self.0.spans.is_empty() && matches!(self.0.kind, ErrorKind::Failure | ErrorKind::Domain) {
            self = self.prefixed(context);
        }
        self
    }

    pub fn prefixed(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Says where the error happened, unless that is known already.
    pub fn at(self, span: Span) -> Self {
        if self.0.spans.is_empty() { self.called_from(span) } else { self }
    }

    pub fn called_from(mut self, span: Span) -> Self {
        if self.0.spans.last() != Some(&span) {
            self.0.spans.push(span);
        }
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The place of the fault, then the calls that led to it, innermost first.
    pub fn spans(&self) -> &[Span] {
        &self.0.spans
    }

    /// Whether a script's `try`, or a search that tolerates bad points, may carry on after this error.
    pub fn is_catchable(&self) -> bool {
        !matches!(self.0.kind, ErrorKind::Interrupted | ErrorKind::Exhausted)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        self.hint().map_or(Ok(()), |hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}
