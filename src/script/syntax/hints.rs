//! Rhai's syntax errors in the user's terms, with advice for those who come from R or Python.

use rhai::{LexError, ParseError, ParseErrorType};

use super::lexer::{Kind, Token};
use crate::base::Error;

/// Names from other languages, with what to write here.
const FOREIGN_NAMES: &[(&[&str], &str)] = &[
    (&["TRUE", "True", "T"], "write `true`"),
    (&["FALSE", "False", "F"], "write `false`"),
    (&["NULL", "None", "null", "nil"], "write `NA` for a missing value, or `()` for no value"),
    (&["pi"], "the constant is `PI`"),
    (&["c", "list"], "write the values in square brackets: `[1, 2, 3]`; `concat` joins sequences"),
    (&["length", "size"], "use `len`"),
    (&["function", "def", "lambda"], "write `fn name(x) { .. }`, or a closure `|x| ..`"),
    (&["cat", "println", "printf"], "use `print`"),
    (&["sprintf", "paste0", "str"], "put values in a backtick string, as in `p = ${format(p, 3)}`"),
    (&["sapply", "lapply", "apply"], "use `map(values, |x| ..)`"),
    (&["read_csv", "read", "fread"], "use `read_table`"),
    (&["data_frame", "DataFrame", "tibble"], "use `table(#{ name: values, .. })`"),
    (&["is_na", "isna", "isnan"], "use `is_missing`"),
    (&["seed", "set"], "use `set_seed`"),
    (&["hist"], "use `histogram`"),
    (&["std", "stdev"], "use `sd`"),
    (&["is", "as"], "dots are not part of names: write `is_missing(x)`, `to_float(x)` or `to_string(x)`"),
    (&["optimize", "optim", "uniroot"], "use `maximize` or `find_root`, or `fit` for a likelihood"),
    (&["chol"], "use `cholesky`, which gives the lower triangle"),
    (&["pow"], "write `x^y`"),
    (&["pop"], "read `last(x)`, then write `x = head(x, len(x) - 1);`"),
    (&["library", "require", "np", "pd", "math"], "everything is built in; `help()` lists it"),
    (&["ggplot2", "dplyr", "tidyverse", "numpy", "pandas", "plt"], "everything is built in; `help()` lists it"),
    (&["binomial", "gaussian", "poisson"], "a choice goes in quotes, as in `#{ family: \"binomial\" }`"),
    (&["chisq", "fisher", "wilcox", "binom"], "dots are not part of names: write `chisq_test(x)`"),
    (&["coef", "coefficients"], "read the fit's `.estimate`"),
    (&["anova"], "compare two fits with `lrt(smaller, larger)`"),
    (&["this"], "pass the object as an argument"),
    (&["Fn"], "a function's name is already a value: `map(x, sqrt)`"),
];

pub fn for_unknown_name(name: &str) -> Option<&'static str> {
    FOREIGN_NAMES.iter().find(|(names, _)| names.contains(&name)).map(|entry| entry.1)
}

/// The error, and the token to point at. `offset` is where Rhai gave up.
pub fn explain(fault: &ParseError, code: &str, tokens: &[Token], offset: usize) -> (Error, Token) {
    let index = tokens.partition_point(|token| token.end <= offset);
    let end = tokens.last().map_or(0, |last| last.end);
    let here = tokens.get(index).copied().unwrap_or(Token {
        kind: Kind::Symbol,
        start: end,
        end,
        partner: None,
        unfinished: false,
    });
    let line_start = code[..here.start].rfind('\n').map_or(0, |i| i + 1);
    let on_line = |token: &Token| token.start >= line_start;
    let near = &tokens[index.saturating_sub(2).min(tokens.len())..(index + 1).min(tokens.len())];
    if let Some(&token) = near.iter().find(|token| token.text(code) == "for" && on_line(token))
        && enclosing(code, tokens, token).is_some_and(|bracket| matches!(bracket.text(code), "[" | "("))
    {
        return (error!("there are no comprehensions"; "write `values.filter(|x| x > 0).map(|x| 2 * x)`"), token);
    }
    // The body of an R function comes well after the word.
    let foreign = tokens[..index.min(tokens.len())]
        .windows(2)
        .rfind(|pair| on_line(&pair[0]) && pair[0].text(code) == "function" && pair[1].text(code) == "(");
    if let Some((hint, token)) = near
        .iter()
        .rev()
        .chain(foreign.map(|pair| &pair[0]))
        .filter(|token| on_line(token))
        .find_map(|&token| Some((habit(code, tokens, token)?, token)))
    {
        return (error!("unexpected `{}`", token.text(code); "{hint}"), token);
    }
    if let Some(&token) = tokens[..(index + 1).min(tokens.len())].iter().find(|token| token.unfinished) {
        return (error!("this string is never closed"; "end it with the quote that opens it"), token);
    }
    let unclosed = tokens.iter().rfind(|token| token.opens(code) && token.partner.is_none());
    let before = index.checked_sub(1).map(|index| tokens[index]);
    let error = match (&*fault.0, unclosed) {
        (ParseErrorType::ExprTooDeep, _) => {
            error!("this expression is nested too deeply"; "split it into steps with `let`")
        }
        (_, Some(&bracket)) if index >= tokens.len() || here.text(code) == ";" => {
            return (error!("this `{}` is never closed", bracket.text(code)), bracket);
        }
        _ if here.closes(code) && here.partner.is_none() => error!("this `{}` closes nothing", here.text(code)),
        (ParseErrorType::MissingToken(wanted, _), _)
            if wanted == ";"
                && let Some(before) = before =>
        {
            if code[before.end..here.start].contains('\n') {
                let end = Token { start: before.end, ..before };
                return (
                    error!("expected `;` at the end of this statement"; "every statement but the last ends with a semicolon"),
                    end,
                );
            }
            let hint = match (before.kind, here.text(code)) {
                (Kind::Number, ",") => "write a number without commas: `1000` or `1_000`",
                (Kind::Number, _) => "to multiply, write `*`, as in `2 * p * (1 - p)`",
                (_, "(") => "to multiply, write `*`; to call a function that an expression gives, write `call(f, x)`",
                _ => "an operator, a comma or a semicolon is missing before it",
            };
            error!("unexpected `{}`", here.text(code); "{hint}")
        }
        (ParseErrorType::MissingToken(wanted, purpose), _) => {
            let error = error!(
                "expected `{wanted}` {}",
                purpose.replace('\'', "`").split(super::FUNCTION_SUFFIX).next().unwrap_or_default()
            );
            match (wanted.as_str(), here.text(code)) {
                ("{", "=") => error.with_hint("to compare, write `==`"),
                (_, "=") if purpose.contains("parameters") => {
                    error!("a parameter cannot have a default"; "take a map of options, and write `options.n ?? 10`")
                }
                ("]", "=") => error.with_hint("to compare, write `==`"),
                (_, "=") => error.with_hint("arguments have no names; options go last, in a map: `#{ upper: true }`"),
                ("{", _) => error.with_hint("the body of `if`, `for`, `while` and `fn` goes in braces"),
                (_, "in") => error.with_hint("write `for x in values { .. }`, without round brackets"),
                ("]", ",") => {
                    error.with_hint("index one step at a time, with no comma: `m[i][j]`, or `people[people.age > 30]`")
                }
                _ if before.is_some_and(|before| before.kind == Kind::Number) && here.kind != Kind::Number => {
                    error.with_hint("to multiply, write `*`")
                }
                _ => error,
            }
        }
        (ParseErrorType::WrongFnDefinition, _) => {
            error!("`fn` is allowed only at the top level"; "here, write a closure: `let f = |x| ..;`")
        }
        (ParseErrorType::UnexpectedEOF, _) => error!("the code ends in the middle of an expression"),
        (ParseErrorType::BadInput(LexError::UnexpectedInput(_)), _) => error!("unexpected `{}`", here.text(code)),
        (ParseErrorType::BadInput(LexError::MalformedNumber(_)), _) => {
            error!("`{}` is not a number", here.text(code); "to multiply, write `*`")
        }
        (ParseErrorType::BadInput(LexError::MalformedEscapeSequence(escape)), _) => {
            error!("`{escape}` is not an escape"; "write `/` in paths, or double the backslash")
        }
        (other, _) => {
            let message = other.to_string().replace('\'', "`");
            let mut letters = message.chars();
            Error::new(letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect::<String>())
        }
    };
    (error, here)
}

fn enclosing<'a>(code: &str, tokens: &'a [Token], token: Token) -> Option<&'a Token> {
    tokens.iter().rfind(|other| {
        other.opens(code) && other.start < token.start && other.partner.is_none_or(|end| end > token.start)
    })
}

/// Advice if this token, near a syntax error, is a habit from another language.
fn habit(code: &str, tokens: &[Token], token: Token) -> Option<&'static str> {
    let ends_line = code[token.end..].lines().next().is_none_or(|rest| rest.trim().is_empty());
    let rest = &code[token.start..];
    Some(match token.text(code) {
        "#" => "comments start with `//`",
        "$" => "write `people.age` or `people[\"age\"]`",
        "%%" => "the remainder is `%`",
        "%" if rest.starts_with("%in%") || code[..token.end].ends_with("%in%") => "write `x in values`",
        "%" if rest.starts_with("%*%") => "the matrix product is `matmul(a, b)`",
        "%" if rest.starts_with("%/%") => "write `7 div 2`",
        "%" if rest.starts_with("%>%") => "chain with a dot: `x.sort().head(3)`",
        "@" => "the matrix product is `matmul(a, b)`",
        "++" => "write `x += 1`",
        "~" => "a formula goes in quotes: \"y ~ x\"",
        "and" => "write `&&`, or `&` for vectors",
        "or" => "write `||`, or `|` for vectors",
        "not" => "write `!`",
        "elif" => "write `else if`",
        "def" | "function" | "lambda" => "write `fn name(x) { .. }`, or a closure `|x| ..`",
        "“" | "”" | "‘" | "’" => "use plain quotes: \"text\"",
        "−" | "–" => "use a plain minus sign: -",
        "f" if rest.starts_with("f\"") || rest.starts_with("f'") => "put values in a backtick string, as in `p = ${p}`",
        ":" if ends_line || (code[..token.start].ends_with(')') && rest.starts_with(": ")) => {
            "a block goes in braces: `if x > 0 { .. }`"
        }
        ":" => match enclosing(code, tokens, token)
            .map(|bracket| (bracket.text(code), code[bracket.end..token.start].trim().contains([' ', ';'])))
        {
            Some(("#{", _)) => return None,
            Some(("{", false)) => "a map starts with `#{`",
            _ => "a range is `0..10`, or `1..=10` with its end",
        },
        _ => return None,
    })
}
