//! Habits from R and Python that Rhai would accept and read as something else.

use std::cell::LazyCell;

use super::lexer::{Kind, Token, is_word_character};
use crate::base::Error;

pub fn find(code: &str, tokens: &[Token], is_variable: &dyn Fn(&str) -> bool) -> Option<(Error, Token)> {
    let variables = LazyCell::new(|| {
        let is_use = |near: &&[Token]| {
            near[1].is_name(code) && near[0].text(code) != "." && !matches!(near[2].text(code), "(" | ":")
        };
        tokens.windows(3).filter(is_use).map(|near| near[1].text(code)).collect::<foldhash::HashSet<_>>()
    });
    for pair in tokens.windows(2) {
        let (before, token) = (pair[0], pair[1]);
        let (word, gap) = (token.text(code), &code[before.end..token.start]);
        let error = match word {
            "<-" if token.kind == Kind::Symbol => error!(
                "`<-` is not assignment here";
                "write `let {0} = ...` to make a variable, or `{0} < -1`, with a space, to compare", before.text(code)
            ),
            "+" if before.text(code) == ";" && token.kind == Kind::Symbol => {
                error!("this statement starts with `+`"; "to continue the sum, remove the `;` before it")
            }
            _ if token.kind == Kind::Comment && before.ends_value(code) && matches!(gap, "" | " ") => {
                let divisor = word.strip_prefix("//").unwrap_or_default().trim();
                if !reads_as_divisor(divisor, &|name| is_variable(name) || variables.contains(name)) {
                    continue;
                }
                error!(
                    "`//` starts a comment, but this looks like a division";
                    "write `7 div 2` to divide and round down; if it is a comment, put `;` or two spaces before it"
                )
            }
            _ => continue,
        };
        return Some((error, Token { end: token.end.min(token.start + 2), ..token }));
    }
    None
}

/// Whether a comment is a formula in whole numbers and known variables, and not prose or an expected result.
fn reads_as_divisor(comment: &str, is_variable: &dyn Fn(&str) -> bool) -> bool {
    let tokens = super::lexer::tokens(comment);
    let tokens: Vec<Token> = tokens.into_iter().filter(|token| token.kind != Kind::Comment).collect();
    let is_term = |(index, token): (usize, &Token)| match token.kind {
        Kind::Number => index > 0 || token.text(comment).bytes().all(|byte| byte.is_ascii_digit()),
        Kind::Word => {
            is_variable(token.text(comment))
                || comment[token.end..].starts_with('(')
                || comment[..token.start].ends_with('.')
        }
        _ => token.kind == Kind::Symbol,
    };
    let is_prose = tokens.windows(2).any(|pair| pair.iter().all(|token| token.kind != Kind::Symbol));
    comment.starts_with(|c| is_word_character(c) || c == '(') && !is_prose && tokens.iter().enumerate().all(is_term)
}
