//! Small changes to the text before Rhai parses it, with the way back to the original positions.

use rhai::Position;

use super::lexer::{Kind, Token};

/// A call that stands for a pair of brackets, which Rhai's tree would forget. It tells `(-x)^2` from `-x^2`.
pub const GROUP: &str = "__group";
/// Follows each `fn` name, with the index of its token. Rhai then sees no two alike, and their order is known.
pub const FUNCTION_SUFFIX: &str = "__fn";

struct Edit {
    start: usize,
    end: usize,
    text: String,
}

pub struct Rewritten {
    pub text: String,
    /// The start of each line, and whether its bytes are its characters.
    lines: Vec<(usize, bool)>,
    /// For each edit: where it starts and ends here, and in the original.
    anchors: Vec<([usize; 2], [usize; 2])>,
}

impl Rewritten {
    pub fn new(code: &str, with_comments: &[Token], tokens: &[Token]) -> Self {
        let replace = |token: &Token, text: String| Edit { start: token.start, end: token.end, text };
        // Quarto's `#|` options and a `#!` line are not comments to Rhai.
        let foreign =
            with_comments.iter().filter(|token| token.kind == Kind::Comment && token.text(code).starts_with('#'));
        let mut edits: Vec<Edit> = foreign.map(|token| replace(token, String::new())).collect();
        for (index, token) in tokens.iter().enumerate() {
            let word = token.text(code);
            let word_at = |index: usize| tokens.get(index).map_or("", |token| token.text(code));
            let (before, after) = (word_at(index.wrapping_sub(1)), word_at(index + 1));
            match token.kind {
                Kind::Number => {
                    let number = number(word, is_case_label(code, &tokens[index + 1..]));
                    // Rhai would fold the sign into the number first.
                    let grouped = before == "-" && matches!(after, "^" | "**" | ".");
                    if grouped || number != word {
                        edits.push(replace(token, if grouped { format!("{GROUP}({number})") } else { number }));
                    }
                }
                Kind::Text
                    if word.starts_with('\'')
                        && !token.unfinished
                        && !(before == "}" && tokens[index - 1].end == token.start) =>
                {
                    edits.push(replace(token, double_quoted(word)));
                }
                Kind::Word if before == "fn" => edits.push(replace(token, format!("{word}{FUNCTION_SUFFIX}{index}"))),
                // Rhai would move a constant into a sorted template, and the map's order would be lost.
                Kind::Symbol
                    if word == ":"
                        && let Some(end) = end_of_literal(code, &tokens[index + 1..]) =>
                {
                    edits
                        .extend([replace(token, format!(":{GROUP}(")), Edit { start: end, end, text: ")".to_owned() }]);
                }
                Kind::Symbol if word == ")" && matches!(after, "^" | "**") => {
                    let opening = tokens.partition_point(|other| Some(other.start) < token.partner);
                    if token.partner.is_some() && (opening == 0 || !tokens[opening - 1].is_name(code)) {
                        edits.push(replace(&tokens[opening], format!(" {GROUP}(")));
                    }
                }
                _ => {}
            }
        }
        edits.sort_by_key(|edit| edit.start);
        Self::apply(code, &edits)
    }

    fn apply(code: &str, edits: &[Edit]) -> Self {
        let (mut text, mut anchors, mut copied) = (String::with_capacity(code.len()), Vec::new(), 0);
        for edit in edits {
            text.push_str(&code[copied..edit.start]);
            anchors.push(([text.len(), text.len() + edit.text.len()], [edit.start, edit.end]));
            text.push_str(&edit.text);
            copied = edit.end;
        }
        text.push_str(&code[copied..]);
        let lines =
            text.split('\n').map(|line| (line.as_ptr() as usize - text.as_ptr() as usize, line.is_ascii())).collect();
        Self { text, lines, anchors }
    }

    pub fn lines(&self) -> usize {
        self.lines.len()
    }

    pub fn original_offset(&self, position: Position) -> usize {
        let column = position.position().unwrap_or(1) - 1;
        let offset = match position.line().and_then(|line| self.lines.get(line - 1)) {
            Some(&(start, true)) => (start + column).min(self.text.len()),
            Some(&(start, false)) => {
                self.text[start..].char_indices().nth(column).map_or(self.text.len(), |(i, _)| start + i)
            }
            None => self.text.len(),
        };
        match self.anchors[..self.anchors.partition_point(|anchor| anchor.0[0] <= offset)].last() {
            Some(([_, end], [start, _])) if offset < *end => *start,
            Some(([_, end], [_, original_end])) => original_end + offset - end,
            None => offset,
        }
    }
}

/// Where the map's value that opens these tokens ends, if it starts as a constant would.
fn end_of_literal(code: &str, tokens: &[Token]) -> Option<usize> {
    let first = tokens.first()?;
    if first.kind == Kind::Word && !matches!(first.text(code), "true" | "false")
        || matches!(first.text(code), "|" | "||")
    {
        return None;
    }
    let mut index = 0;
    while !(tokens.get(index)?.closes(code) || matches!(tokens[index].text(code), "," | ":" | ";")) {
        let last = tokens[index].partner.unwrap_or(tokens[index].start);
        index = tokens.partition_point(|token| token.start <= last);
    }
    matches!(tokens[index].text(code), "," | "}").then_some(tokens[index.checked_sub(1)?].end)
}

/// Whether the number before these tokens is one of the values in a `switch` arm.
fn is_case_label(code: &str, following: &[Token]) -> bool {
    let next =
        following.iter().take(200).find(|token| token.kind != Kind::Number && !matches!(token.text(code), "|" | "-"));
    next.is_some_and(|token| matches!(token.text(code), "=>" | "if"))
        && following.first().is_some_and(|token| token.text(code) != "-")
}

/// `.5` and `1E6` as Rhai spells them. A whole case label becomes an integer, as does the value that is switched on.
fn number(word: &str, is_case_label: bool) -> String {
    match word.parse::<f64>().ok() {
        Some(x)
            if is_case_label
                && word.parse::<i64>().is_err()
                && let Some(whole) = crate::data::number::whole(x) =>
        {
            whole.to_string()
        }
        Some(_) => format!(
            "{}{}{}",
            if word.starts_with('.') { "0" } else { "" },
            word.to_lowercase(),
            if word.ends_with('.') { "0" } else { "" }
        ),
        None => word.to_owned(),
    }
}

/// To Rhai, single quotes hold one character; to R and Python users they hold a string.
fn double_quoted(word: &str) -> String {
    let mut text = String::from('"');
    let mut letters = word[1..word.len() - 1].chars();
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
            (_, Some('\'')) => text.push('\''),
            (_, Some(escaped)) => text.extend(['\\', escaped]),
            ('"', _) => text.push_str("\\\""),
            _ => text.push(letter),
        }
    }
    text + "\""
}
