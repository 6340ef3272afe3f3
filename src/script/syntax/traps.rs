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
    let is_magic = |token: &&Token| token.kind == Kind::Symbol && code[token.start..].starts_with("%%rust");
    if let Some(&token) = tokens.iter().find(is_magic) {
        let error = error!(
            "Rust cannot run here";
            "`%%rust` is the first line of a cell in Jupyter, never of homework, and needs a build that has it: `cargo install --locked --path . --features rust-cells`"
        );
        return Some((error, token));
    }
    let hides_code = |token: &&Token| token.text(code).starts_with("//") && token.text(code).trim_end().contains('\r');
    if let Some(&token) = tokens.iter().find(hides_code) {
        let error = error!("this comment would hide the lines after it, which end in CR alone"; "save the file with LF or CRLF line ends");
        return Some((error, Token { end: token.start + 2, ..token }));
    }
    let is_known = |name: &str| is_variable(name) || variables.contains(name);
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
            "NA" if matches!(before.text(code), "==" | "!=") => {
                error!("a comparison with NA is always NA"; "write `is_missing(x)`, or `!is_missing(x)`")
            }
            _ if word.starts_with('"')
                && word
                    .split("${")
                    .skip(1)
                    .any(|rest| rest.split_once('}').is_some_and(|(name, _)| is_known(name))) =>
            {
                error!("`${{..}}` is filled in only between backticks"; "write the string with ` at each end")
            }
            _ if token.kind == Kind::Comment && before.ends_value(code) && matches!(gap, "" | " ") => {
                let divisor = word.strip_prefix("//").unwrap_or_default().trim();
                if !reads_as_divisor(divisor, &is_known) {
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
