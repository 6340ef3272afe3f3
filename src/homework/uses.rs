//! Which banned functions an answer comes from, by following names from statement to statement. So a student may
//! compare their own result with the built-in one, as long as that does not flow into the answer.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::source::code_tokens;
use super::submission::named_in;
use crate::script::syntax::lexer::{self, Token};

type Names = BTreeSet<String>;

#[derive(Default)]
pub struct Uses {
    banned: Names,
    /// The banned functions that each variable's value came from.
    origins: HashMap<String, Names>,
    /// The names in each of the student's functions, which mean whatever they do when it is called.
    bodies: HashMap<String, Names>,
    pub answers: HashMap<String, Names>,
}

fn statements<'a>(code: &str, tokens: &'a [Token]) -> Vec<&'a [Token]> {
    let mut depth = 0;
    let goes_on = |last: &Token, next: &Token| {
        depth += i32::from(last.opens(code)) - i32::from(last.closes(code));
        let starts_anew =
            next.kind == lexer::Kind::Word && !["else", "catch", "until", "in", "div"].contains(&next.text(code));
        depth > 0 || !(last.text(code) == ";" || (last.text(code) == "}" && starts_anew))
    };
    tokens.chunk_by(goes_on).collect()
}

/// The names that a statement declares within itself.
fn locals<'a>(code: &'a str, tokens: &[Token]) -> HashSet<&'a str> {
    let (mut found, mut until) = (HashSet::default(), None);
    for (index, token) in tokens.iter().enumerate() {
        let before = |back: usize| index.checked_sub(back).map(|at| tokens[at]);
        match token.text(code) {
            text if until == Some(text) => until = None,
            text if token.is_name(code)
                && (until.is_some()
                    || (index > 1 && before(1).is_some_and(|word| matches!(word.text(code), "let" | "const")))) =>
            {
                _ = found.insert(text);
            }
            "for" => until = Some("in"),
            "(" if before(2).is_some_and(|word| word.text(code) == "fn") => until = Some(")"),
            "|" if !before(1).is_some_and(|last| last.ends_value(code)) => until = Some("|"),
            _ => {}
        }
    }
    found
}

impl Uses {
    pub fn new(banned: impl Iterator<Item = String>) -> Self {
        Self { banned: banned.collect(), ..Self::default() }
    }

    /// The top-level names that it reads. A call of a function is written with `(` after the name.
    fn mentions(code: &str, tokens: &[Token]) -> Names {
        let (locals, text) =
            (locals(code, tokens), |index: usize| tokens.get(index).map_or("", |token| token.text(code)));
        let mut names = Names::new();
        for (index, token) in tokens.iter().enumerate() {
            if token.kind == lexer::Kind::Text && text(index).contains('~') && !text(index).starts_with(['#', '`']) {
                let formula = text(index).trim_matches(['"', '\'']).replace(['"', '\''], " ");
                names.extend(
                    Self::mentions(&formula, &code_tokens(&formula)).into_iter().filter(|name| name.ends_with('(')),
                );
            } else if token.is_name(code) && text(index + 1) == "(" && text(index.wrapping_sub(1)) != "fn" {
                names.insert(format!("{}(", text(index)));
            } else if token.is_name(code)
                && !locals.contains(text(index))
                && text(index + 1) != ":"
                && !matches!(text(index.wrapping_sub(1)), "." | "let" | "const" | "fn")
            {
                names.insert(text(index).to_owned());
            }
        }
        names
    }

    pub fn reached(&self, names: &Names) -> Names {
        let (mut found, mut seen, mut queue) = (Names::new(), HashSet::default(), names.iter().collect::<Vec<_>>());
        while let Some(mention) = queue.pop() {
            let (name, is_call) = mention.strip_suffix('(').map_or((mention.as_str(), false), |name| (name, true));
            let is_own = self.bodies.contains_key(name) || (!is_call && self.origins.contains_key(name));
            found.extend(
                self.banned
                    .get(name)
                    .filter(|_| !is_own)
                    .into_iter()
                    .chain(self.origins.get(name).into_iter().flatten())
                    .cloned(),
            );
            queue.extend(self.bodies.get(name).filter(|_| seen.insert(name)).into_iter().flatten());
        }
        found
    }

    pub fn observe(&mut self, code: &str) {
        let tokens = if self.banned.is_empty() { Vec::new() } else { code_tokens(code) };
        for statement in statements(code, &tokens) {
            let (mentions, text) = (Self::mentions(code, statement), |index: usize| {
                statement.get(index).map_or("", |token| token.text(code))
            });
            let (reached, locals) = (self.reached(&mentions), locals(code, statement));
            named_in(&code[statement[0].start..statement[statement.len() - 1].end], "answer")
                .into_iter()
                .for_each(|question| drop(self.answers.insert(question, reached.clone())));
            let starts = (0..statement.len()).filter(|&index| {
                statement[index].is_name(code)
                    && !locals.contains(text(index))
                    && (index == 0
                        || matches!(text(index - 1), ";" | "{" | "}" | "=>")
                        || (index > 1 && text(index - 2) == "push"))
            });
            let is_changed = |&start: &usize| {
                (start > 1 && text(start - 2) == "push")
                    || (start + 1..statement.len())
                        .map(text)
                        .take_while(|word| !matches!(*word, ";" | "{" | "}"))
                        .take(40)
                        .any(|word| {
                            word == "push"
                                || (word.ends_with('=') && !matches!(word, "==" | "!=" | "<=" | ">=" | "..="))
                        })
            };
            let changed: Vec<usize> = starts.filter(is_changed).collect();
            let (declared, is_function) = (
                matches!(text(0), "let" | "const" | "fn").then(|| text(1)),
                text(0) == "fn" || matches!(text(3), "|" | "||"),
            );
            changed.into_iter().for_each(|index| {
                self.origins.entry(text(index).to_owned()).or_default().extend(reached.iter().cloned())
            });
            match declared.or((text(1) == "=").then(|| text(0))) {
                Some(name) if is_function => {
                    drop((self.origins.remove(name), self.bodies.insert(name.to_owned(), mentions)))
                }
                Some(name) if text(1) == "=" => {
                    drop(self.origins.insert(name.to_owned(), self.reached(&Self::mentions(code, &statement[2..]))))
                }
                Some(name) => drop(self.origins.insert(name.to_owned(), reached)),
                None => {}
            }
        }
    }
}
