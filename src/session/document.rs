//! A script as cells. `// %%` opens a code cell and `// %% [markdown]` a cell of prose, whose lines are comments.
//! A title may follow the mark, and then a cell's metadata as JSON.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::script::syntax::lexer;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Code,
    Markdown,
    Raw,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Cell {
    pub kind: Kind,
    pub source: String,
    pub metadata: Map<String, Value>,
}

pub struct Located {
    pub cell: Cell,
    /// Its bytes in the script, mark included. The ranges of all the cells cover the script.
    pub range: Range<usize>,
}

/// What follows the mark, if this line is one.
pub fn mark(line: &str) -> Option<&str> {
    let rest = line.strip_prefix("//")?.trim_start_matches(' ').strip_prefix("%%")?;
    (rest.is_empty() || rest.starts_with(char::is_whitespace)).then(|| rest.trim())
}

/// Whether a line is a mark behind any number of `// `. One more is put in front to keep it from being read as one.
fn is_marklike(line: &str) -> bool {
    mark(line).is_some()
        || line
            .strip_prefix("// ")
            .is_some_and(|rest| rest.trim_start_matches(['/', ' ']).starts_with("%%") && is_marklike(rest))
}

/// Where the comments start that begin a line outside all brackets and strings.
fn top_level_comments(code: &str) -> impl Iterator<Item = usize> {
    let mut inside_until = 0;
    lexer::tokens(code).into_iter().filter_map(move |token| {
        inside_until = inside_until.max(token.partner.unwrap_or(0));
        let starts_line = token.start == 0 || code.as_bytes()[token.start - 1] == b'\n';
        (token.kind == lexer::Kind::Comment && starts_line && token.start >= inside_until).then_some(token.start)
    })
}

fn line_at(text: &str, start: usize) -> &str {
    text[start..].lines().next().unwrap_or_default()
}

pub fn parse(script: &str) -> Vec<Located> {
    let marks = top_level_comments(script).filter(|&start| start > 0 && mark(line_at(script, start)).is_some());
    let starts: Vec<usize> = [0].into_iter().chain(marks).chain([script.len()]).collect();
    let mut cells = Vec::new();
    for range in starts.windows(2).map(|ends| ends[0]..ends[1]).filter(|range| !range.is_empty()) {
        let text = &script[range.clone()];
        let is_comment = |line: &&str| line.trim().is_empty() || line.trim_start().starts_with("//");
        // Code that follows prose without a mark of its own is still code.
        let length = match header(text).0 {
            Kind::Code => text.len(),
            _ => text.split_inclusive('\n').take_while(is_comment).map(str::len).sum(),
        };
        let parts = [range.start..range.start + length, range.start + length..range.end];
        cells.extend(
            parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .map(|range| Located { cell: Cell::read(&script[range.clone()]), range }),
        );
    }
    cells
}

fn header(text: &str) -> (Kind, Map<String, Value>) {
    let rest = mark(line_at(text, 0)).unwrap_or_default();
    let json = rest.match_indices('{').take(4).find_map(|(at, _)| Some((at, serde_json::from_str(&rest[at..]).ok()?)));
    let (end, mut metadata): (usize, Map<String, Value>) = json.unwrap_or((rest.len(), Map::new()));
    let kinds = [("[markdown]", Kind::Markdown), ("[md]", Kind::Markdown), ("[raw]", Kind::Raw)];
    let (word, kind) = kinds.into_iter().find(|(word, _)| rest[..end].contains(word)).unwrap_or(("", Kind::Code));
    let title = rest[..end].replacen(word, "", 1);
    if !title.trim().is_empty() {
        metadata.insert("title".to_owned(), title.trim().into());
    }
    (kind, metadata)
}

/// `code` with `change` applied to each comment line that is, or hides, a mark.
fn remark(code: &str, change: impl Fn(&str) -> String) -> String {
    let (mut changed, mut copied) = (String::new(), 0);
    for start in top_level_comments(code).filter(|&start| is_marklike(line_at(code, start))) {
        changed.extend([&code[copied..start], &change(line_at(code, start))]);
        copied = start + line_at(code, start).len();
    }
    [&changed, &code[copied..]].concat()
}

impl Cell {
    /// From the text of one cell, with its mark if it has one.
    pub fn read(text: &str) -> Self {
        let (kind, metadata) = header(text);
        let body = text.lines().skip(usize::from(mark(line_at(text, 0)).is_some())).collect::<Vec<_>>().join("\n");
        let body = remark(&body, |line| line.strip_prefix("// ").unwrap_or(line).to_owned());
        let uncommented = |line: &str| {
            let line = line.trim_start().strip_prefix("//").unwrap_or_default();
            line.strip_prefix(' ').unwrap_or(line).to_owned()
        };
        let source =
            if kind == Kind::Code { body } else { body.lines().map(uncommented).collect::<Vec<_>>().join("\n") };
        Self { kind, source: source.trim_start_matches('\n').trim_end().to_owned(), metadata }
    }

    /// The cell's text in a script, with a blank line after it unless it is the last.
    pub fn write(&self, is_last: bool) -> String {
        let mut metadata = self.metadata.clone();
        let is_plain = |title: &&Value| {
            title.as_str().is_some_and(|title| title == title.trim() && !title.contains(['{', '[', '\n', '\r']))
        };
        let title = metadata.get("title").filter(is_plain).cloned().inspect(|_| drop(metadata.shift_remove("title")));
        let json = if metadata.is_empty() { String::new() } else { Value::Object(metadata).to_string() };
        let kind = ["", "[markdown]", "[raw]"][self.kind as usize];
        let words = ["// %%", title.as_ref().and_then(Value::as_str).unwrap_or_default(), kind, &json];
        let commented = |line: &str| if line.is_empty() { "//\n".to_owned() } else { format!("// {line}\n") };
        let body: String = match self.kind {
            Kind::Code => self.source.lines().flat_map(|line| [line, "\n"]).collect(),
            _ => self.source.lines().map(commented).collect(),
        };
        let mark = words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        format!("{mark}\n{}{}", remark(&body, |line| format!("// {line}")), if is_last { "" } else { "\n" })
    }
}
