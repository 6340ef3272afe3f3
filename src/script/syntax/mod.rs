//! From source text to Rhai's syntax tree, and from a fault back to the line that caused it.

mod hints;
pub mod lexer;
mod rewrite;
mod source;
mod traps;

use rhai::{AST, Engine, Position, Token as RhaiToken};

pub use hints::for_unknown_name;
pub use rewrite::{FUNCTION_SUFFIX, GROUP};
pub use source::{Source, Sources};

use crate::base::{Error, ErrorKind, Result, Span};
use lexer::{Kind, Token};
use rewrite::Rewritten;

/// Rhai counts lines in 16 bits.
const MOST_LINES: usize = 65_000;
/// Each bracket, and each operator of a chain such as `a + b + c`, counts as a level or two.
const DEEPEST_EXPRESSION: usize = 4000;

pub fn configure(engine: &mut Engine) {
    const PRECEDENCE_OF_DIVISION: u8 = 180;
    engine.set_max_expr_depths(DEEPEST_EXPRESSION, DEEPEST_EXPRESSION);
    engine.register_custom_operator("div", PRECEDENCE_OF_DIVISION).expect("`div` is not a word of Rhai's");
    // Rhai marks this hook as deprecated only to say that it may change.
    #[allow(deprecated)]
    engine.on_parse_token(|token, _, _| match token {
        RhaiToken::XOr => RhaiToken::PowerOf,
        RhaiToken::XOrAssign => RhaiToken::PowerOfAssign,
        // Words that Rhai keeps for later, such as `var` and `case`, are everyday words in statistics.
        RhaiToken::Reserved(word) if rhai::is_valid_identifier(&word) => RhaiToken::Identifier(word),
        other => other,
    });
}

/// One piece of code with its tokens, which tie Rhai's positions to the text as the user wrote it.
pub struct Parsed<'a> {
    pub ast: AST,
    pub map: SourceMap<'a>,
}

pub struct SourceMap<'a> {
    text: &'a str,
    /// Without comments.
    tokens: Vec<Token>,
    rewritten: Rewritten,
    origin: Span,
}

/// Parses the text that lies at `origin`. `is_variable` knows the variables of earlier code.
pub fn parse<'a>(
    engine: &Engine,
    text: &'a str,
    origin: Span,
    is_variable: &dyn Fn(&str) -> bool,
) -> Result<Parsed<'a>> {
    let all_tokens = lexer::tokens(text);
    let tokens: Vec<Token> = all_tokens.iter().copied().filter(|token| token.kind != Kind::Comment).collect();
    let map = SourceMap { text, rewritten: Rewritten::new(text, &all_tokens, &tokens), tokens, origin };
    let syntax = |error: Error, token: Token| error.with_kind(ErrorKind::Syntax).at(map.span_of(token));
    if map.rewritten.lines() > MOST_LINES {
        bail!("the code has more than {MOST_LINES} lines in one piece"; "divide it with `// %%` marks, or read the data from a file");
    }
    if let Some((error, token)) = traps::find(text, &all_tokens, is_variable) {
        return Err(syntax(error, token));
    }
    match engine.compile(&map.rewritten.text) {
        Ok(ast) => Ok(Parsed { ast, map }),
        Err(fault) => {
            let (error, token) = hints::explain(&fault, text, &map.tokens, map.rewritten.original_offset(fault.1));
            Err(syntax(error, token))
        }
    }
}

impl SourceMap<'_> {
    fn span_of(&self, token: Token) -> Span {
        Span {
            source: self.origin.source,
            start: self.origin.start + token.start as u32,
            end: self.origin.start + token.end as u32,
        }
    }

    fn token_at(&self, position: Position) -> usize {
        let offset = self.rewritten.original_offset(position);
        self.tokens.partition_point(|token| token.end <= offset)
    }

    pub fn span(&self, position: Position) -> Span {
        self.token_span(self.token_at(position))
    }

    pub fn token_span(&self, index: usize) -> Span {
        self.tokens.get(index).or(self.tokens.last()).map_or(self.origin, |&token| self.span_of(token))
    }

    /// Whether the call with this name has a semicolon after it.
    pub fn ends_with_semicolon(&self, name: Span) -> bool {
        let closing = self
            .tokens
            .get(self.tokens.partition_point(|&token| self.span_of(token).start < name.end))
            .and_then(|opening| opening.partner);
        let after = |closing| self.tokens.get(self.tokens.partition_point(|token| token.start <= closing));
        closing.and_then(after).is_some_and(|token| token.text(self.text) == ";")
    }

    /// Whether the statement at `position` reads as the rest of a formula that began with the block before it.
    pub fn continues_block(&self, position: Position) -> bool {
        let text = |index: usize| self.tokens.get(index).map_or("", |token| token.text(self.text));
        let mut first = self.token_at(position);
        // Rhai's tree has lost any opening bracket or plus sign.
        while matches!(text(first.wrapping_sub(1)), "(" | "+") {
            first -= 1;
        }
        let closing = first.wrapping_sub(1);
        if text(closing) != "}" {
            return false;
        }
        let opening = self.tokens.partition_point(|token| Some(token.start) < self.tokens[closing].partner);
        let is_choice =
            text(opening.wrapping_sub(1)) == "else" || (opening..closing).take(8).any(|index| text(index) == "=>");
        let is_on_same_line = !self.text[self.tokens[closing].end..self.tokens[first].start].contains('\n');
        let gives_value = is_choice && !matches!(text(closing - 1), ";" | "{" | "}");
        text(first) == "+" || (gives_value && (text(first) == "-" || (text(first) == "[" && is_on_same_line)))
    }
}
