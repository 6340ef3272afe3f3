//! Completion and inspection. Neither runs any code.

use std::ops::Range;

use super::Session;
use crate::base::files;
use crate::display::Block;
use crate::library::{self, help};
use crate::script::run::CONSTANTS;
use crate::script::syntax::lexer::{self, KEYWORDS, Kind, Token, is_word_character};
use crate::script::value::access;
use crate::script::{Need, Value};

const MOST_CHOICES: usize = 500;

pub struct Choice {
    pub text: String,
    pub kind: &'static str,
    pub detail: String,
}

pub struct Completions {
    /// The bytes that a choice replaces.
    pub range: Range<usize>,
    pub choices: Vec<Choice>,
}

fn plain<S: Into<String>>(kind: &'static str, names: impl IntoIterator<Item = S>) -> Vec<Choice> {
    names.into_iter().map(|name| Choice { text: name.into(), kind, detail: String::new() }).collect()
}

fn word_start(before: &str) -> usize {
    before.trim_end_matches(is_word_character).len()
}

/// The brackets that are open at the end of the code, innermost first, each with the text of the token before it.
fn open_brackets<'a>(code: &'a str, tokens: &'a [Token]) -> impl Iterator<Item = (&'a str, &'a str)> {
    let open = (0..tokens.len()).rev().filter(|&i| tokens[i].opens(code) && tokens[i].partner.is_none());
    open.map(|i| (tokens[i].text(code), i.checked_sub(1).map_or("", |before| tokens[before].text(code))))
}

impl Session {
    /// The value of the chain of names and constant indices at the end of the code, such as `families[0].table`.
    fn value_at_end(&self, code: &str, tokens: &[Token]) -> Option<Value> {
        let texts: Vec<&str> = tokens[tokens.len().saturating_sub(4)..].iter().map(|token| token.text(code)).collect();
        let base =
            |steps: usize| self.value_at_end(code, &tokens[tokens.len().saturating_sub(100)..tokens.len() - steps]);
        match texts[..] {
            [.., ".", name] => access::property(&base(2)?, name).ok(),
            [.., "[", index, "]"] => {
                access::index(&base(3)?, &Value::from_json(&serde_json::from_str(index).ok()?)).ok()
            }
            [.., name] if tokens.last()?.is_name(code) => self.runtime.lookup(name),
            _ => None,
        }
    }

    pub fn complete(&self, code: &str, cursor: usize) -> Completions {
        let code = &code[..cursor];
        let (start, mut choices) = self.guarded(|_| Ok(self.candidates(code))).unwrap_or((cursor, Vec::new()));
        let mut seen = foldhash::HashSet::default();
        choices.retain(|choice| choice.text.starts_with(&code[start..]) && seen.insert(choice.text.clone()));
        choices.truncate(MOST_CHOICES);
        Completions { range: start..cursor, choices }
    }

    fn candidates(&self, code: &str) -> (usize, Vec<Choice>) {
        let all = lexer::tokens(code);
        match all.split_last() {
            Some((last, _)) if last.kind == Kind::Comment && last.end == code.len() => return (code.len(), Vec::new()),
            Some((last, before)) if last.unfinished && last.end == code.len() && last.start < last.end => {
                return self.in_string(code, before, code.ceil_char_boundary(last.start + 1));
            }
            _ => {}
        }
        let start = word_start(code);
        let tokens = &all[..all.partition_point(|token| token.start < start)];
        let choices = match tokens.split_last().map(|(last, before)| (last.text(code), before)) {
            Some((".", before)) => {
                let names = self.value_at_end(code, before).and_then(|value| library::names(&value).ok());
                let properties =
                    plain("property", names.into_iter().flatten().filter(|name| rhai::is_valid_identifier(name)));
                let has_match = properties.iter().any(|choice| choice.text.starts_with(&code[start..]));
                if has_match { properties } else { self.names(code, &[]) }
            }
            Some(("#{" | ",", _)) if let Some(options) = self.options(code, tokens) => options,
            _ => self.names(code, tokens),
        };
        (start, choices)
    }

    /// Column names after `table["`, the choices of an option after `name: "`, and otherwise files.
    fn in_string(&self, code: &str, before: &[Token], start: usize) -> (usize, Vec<Choice>) {
        match before {
            [base @ .., bracket]
                if bracket.text(code) == "["
                    && let Some(value) = self.value_at_end(code, base) =>
            {
                (start, plain("property", library::names(&value).unwrap_or_default()))
            }
            [.., name, colon]
                if colon.text(code) == ":"
                    && let Some(options) = self.options(code, before) =>
            {
                let kind =
                    options.into_iter().find(|option| option.text == name.text(code)).map(|option| option.detail);
                (start, plain("value", kind.unwrap_or_default().split('"').skip(1).step_by(2)))
            }
            _ => {
                let start = code[start..].rfind('/').map_or(start, |slash| start + slash + 1).max(start);
                let typed = code[..start].rsplit(['"', '\'', '`']).next().unwrap_or_default();
                let entries = std::fs::read_dir(files::folder_of(&std::path::Path::new(typed).join("_")))
                    .into_iter()
                    .flatten()
                    .flatten();
                let name = |entry: std::fs::DirEntry| {
                    format!("{}{}", entry.file_name().to_string_lossy(), if entry.path().is_dir() { "/" } else { "" })
                };
                let mut names: Vec<String> =
                    entries.take(10_000).map(name).filter(|name| !name.starts_with('.')).collect();
                names.sort();
                (start, plain("path", names))
            }
        }
    }

    /// The options of the function whose map of options is open.
    fn options(&self, code: &str, tokens: &[Token]) -> Option<Vec<Choice>> {
        let [("#{", _), ("(", function)] = open_brackets(code, tokens).take(2).collect::<Vec<_>>()[..] else {
            return None;
        };
        let signature = self.runtime.builtin(function)?.signature();
        let optional = signature.parameters.iter().filter(|parameter| parameter.need == Need::Optional);
        Some(
            signature
                .options
                .iter()
                .chain(optional)
                .map(|option| Choice { text: option.name.into(), kind: "param", detail: option.kind.clone() })
                .collect(),
        )
    }

    /// Variables and functions, with those that the unfinished code declares.
    fn names(&self, code: &str, tokens: &[Token]) -> Vec<Choice> {
        let own = |(text, value): (String, Value)| Choice {
            text,
            kind: if matches!(value, Value::Function(_)) { "function" } else { "variable" },
            detail: value.sketch(),
        };
        let mut choices: Vec<Choice> = self.runtime.definitions().into_iter().map(own).collect();
        let declares = |pair: &&[Token]| {
            matches!(pair[0].text(code), "let" | "const" | "fn" | "for" | "|") && pair[1].is_name(code)
        };
        choices.extend(plain("variable", tokens.windows(2).filter(declares).map(|pair| pair[1].text(code))));
        let typed = &code[word_start(code)..];
        let mut builtins: Vec<_> =
            help::declarations().filter(|declaration| declaration.name.starts_with(typed)).collect();
        builtins.sort_by_key(|declaration| declaration.name);
        choices.extend(builtins.into_iter().map(|declaration| Choice {
            text: declaration.name.into(),
            kind: "function",
            detail: declaration.usage(),
        }));
        choices.extend(plain("keyword", KEYWORDS.into_iter().chain(CONSTANTS.map(|constant| constant.0))));
        choices
    }

    /// Help on the name at the cursor or, failing that, on the function whose call the cursor is in.
    pub fn inspect(&self, code: &str, cursor: usize) -> Option<Vec<Block>> {
        let end = code.len() - code[cursor..].trim_start_matches(is_word_character).len();
        let (before, is_called) = (&code[..end], code[end..].starts_with('('));
        let describe = |_: &_| {
            let tokens = lexer::tokens(before);
            let function = |name: &str| self.runtime.lookup(name).filter(|value| matches!(value, Value::Function(_)));
            let word = &before[word_start(before)..];
            let named = if is_called || word.is_empty() { None } else { self.value_at_end(before, &tokens) };
            let enclosing = || {
                open_brackets(before, &tokens)
                    .filter(|bracket| bracket.0 == "(")
                    .find_map(|bracket| function(bracket.1))
            };
            named.or_else(|| function(word)).or_else(enclosing).map(|value| help::describe(&value)).transpose()
        };
        self.guarded(describe).ok()?
    }
}
