//! The code that a session has seen, kept so that an error can show its line, whichever cell that was in.

use std::rc::Rc;

use nu_ansi_term::{Color, Style};
use unicode_width::UnicodeWidthStr;

use crate::base::{Error, ErrorKind, Span};

const SHOWN_CALLS: usize = 4;
/// Characters shown on each side of the fault in a very long line.
const CONTEXT: usize = 100;

pub struct Source {
    pub name: String,
    pub text: Rc<str>,
}

#[derive(Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    pub fn add(&mut self, name: &str, text: &str) -> Span {
        self.0.push(Source { name: name.to_owned(), text: text.into() });
        Span { source: self.0.len() as u32 - 1, start: 0, end: text.len() as u32 }
    }

    pub fn get(&self, span: Span) -> &Source {
        &self.0[span.source as usize]
    }

    /// The message, the line with a caret under the fault, the calls that led there, and the hint.
    /// No part is black, grey or a bold colour, which dark themes would hide.
    pub fn render(&self, error: &Error, colored: bool) -> String {
        let style = |style: Style, text: &str| if colored { style.paint(text).to_string() } else { text.to_owned() };
        let title = if error.kind() == ErrorKind::Syntax { "syntax error:" } else { "error:" };
        let mut lines = vec![format!("{} {}", style(Color::Red.normal(), title), error.message())];
        for (depth, &span) in error.spans().iter().take(SHOWN_CALLS).enumerate() {
            let Source { name, text } = self.get(span);
            let (start, end) =
                (text.floor_char_boundary(span.start as usize), text.floor_char_boundary(span.end as usize));
            let line_start = text[..start].rfind('\n').map_or(0, |i| i + 1);
            let line_end = text[start..].find(['\r', '\n']).map_or(text.len(), |i| start + i);
            let (line, column) = (1 + text[..start].matches('\n').count(), 1 + text[line_start..start].chars().count());
            let shown_start = text.floor_char_boundary(start.saturating_sub(CONTEXT).max(line_start));
            let shown_end = text.floor_char_boundary((start + CONTEXT).min(line_end));
            let expanded = |part: &str| part.replace('\t', "    ");
            let (margin, bar) = (" ".repeat(line.to_string().len()), style(Color::Cyan.normal(), "|"));
            let carets = "^".repeat(text[start..end.clamp(start, shown_end)].width().max(1));
            let indent = " ".repeat(expanded(&text[shown_start..start]).width());
            lines.push(format!(
                "{margin}{} {name}:{line}:{column}",
                style(Color::Cyan.normal(), if depth == 0 { "-->" } else { " called from" })
            ));
            lines.push(format!("{line} {bar} {}", expanded(&text[shown_start..shown_end])));
            lines.push(format!("{margin} {bar} {indent}{}", style(Color::Red.normal(), &carets)));
        }
        lines.extend(error.hint().map(|hint| format!("{} {hint}", style(Color::Green.normal(), "hint:"))));
        lines.join("\n")
    }
}
