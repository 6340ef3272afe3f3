//! A forgiving lexer, for what must work on unfinished code or before Rhai sees it: rewriting, hints, colouring,
//! completion and cell marks.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Word,
    Number,
    /// A string, or the stretch of a backtick string between interpolations.
    Text,
    Comment,
    Symbol,
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: usize,
    pub end: usize,
    /// For a bracket, where its partner starts.
    pub partner: Option<usize>,
    /// A string or comment that is never closed.
    pub unfinished: bool,
}

pub const KEYWORDS: [&str; 23] = [
    "let", "const", "fn", "if", "else", "for", "in", "while", "loop", "do", "until", "break", "continue", "return",
    "switch", "try", "catch", "throw", "import", "as", "div", "true", "false",
];

const LONG_SYMBOLS: [&str; 28] = [
    "..=", "**=", "#{", "..", "**", "==", "!=", "<=", ">=", "&&", "||", "=>", "->", "<-", "::", "??", "?.", "?[", "+=",
    "-=", "*=", "/=", "%=", "^=", "&=", "|=", "++", "%%",
];

impl Token {
    pub fn text(self, code: &str) -> &str {
        &code[self.start..self.end]
    }

    pub fn opens(self, code: &str) -> bool {
        self.kind == Kind::Symbol && matches!(self.text(code), "(" | "[" | "{" | "#{" | "?[" | "${")
    }

    pub fn closes(self, code: &str) -> bool {
        self.kind == Kind::Symbol && matches!(self.text(code), ")" | "]" | "}")
    }

    pub fn is_name(self, code: &str) -> bool {
        self.kind == Kind::Word && !KEYWORDS.contains(&self.text(code))
    }

    /// Whether a value can end with this token, so that an operator after it is binary.
    pub fn ends_value(self, code: &str) -> bool {
        self.is_name(code)
            || matches!(self.kind, Kind::Number | Kind::Text)
            || matches!(self.text(code), ")" | "]" | "true" | "false")
    }
}

pub fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn tokens(code: &str) -> Vec<Token> {
    let mut tokens: Vec<Token> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    let (mut start, mut in_template) = (0, false);
    loop {
        if !in_template {
            start = code.len() - code[start..].trim_start().len();
        }
        let rest = &code[start..];
        if rest.is_empty() && !in_template {
            return tokens;
        }
        let starts_line = || code[..start].trim_end_matches([' ', '\t']).chars().next_back().is_none_or(|c| c == '\n');
        let (kind, length) = if std::mem::take(&mut in_template) {
            (Kind::Text, template(rest, 0))
        } else if rest.starts_with("//")
            || (rest.starts_with("#|") && starts_line())
            || (start == 0 && rest.starts_with("#!"))
        {
            (Kind::Comment, Some(rest.find('\n').unwrap_or(rest.len())))
        } else {
            scan(rest)
        };
        let to_line_end = kind == Kind::Text && rest.starts_with(['"', '\'']);
        let end = start + length.unwrap_or_else(|| rest.find('\n').filter(|_| to_line_end).unwrap_or(rest.len()));
        let mut token = Token { kind, start, end, partner: None, unfinished: length.is_none() };
        if token.opens(code) {
            open.push(tokens.len());
        } else if token.closes(code)
            && let Some(opener) = open.pop()
        {
            in_template = tokens[opener].text(code) == "${";
            (token.partner, tokens[opener].partner) = (Some(tokens[opener].start), Some(start));
        }
        tokens.push(token);
        start = end;
    }
}

/// The kind of the token at the start of `rest`, and its length if it is finished.
fn scan(rest: &str) -> (Kind, Option<usize>) {
    let bytes = rest.as_bytes();
    let first = rest.chars().next().unwrap_or(' ');
    let hashes = bytes.iter().take_while(|&&byte| byte == b'#').count();
    match first {
        '/' if rest.starts_with("/*") => (Kind::Comment, block_comment(bytes)),
        '"' | '\'' => (Kind::Text, quoted(bytes)),
        '`' => (Kind::Text, template(rest, 1)),
        '#' if bytes.get(hashes) == Some(&b'"') => {
            let ending = format!("\"{}", &rest[..hashes]);
            (Kind::Text, rest[hashes + 1..].find(&ending).map(|inside| inside + 2 * ending.len()))
        }
        '$' if rest.starts_with("${") => (Kind::Symbol, Some(2)),
        '0'..='9' => (Kind::Number, Some(number(bytes))),
        '.' if bytes.get(1).is_some_and(u8::is_ascii_digit) => (Kind::Number, Some(number(bytes))),
        _ if is_word_character(first) => (Kind::Word, Some(rest.find(|c| !is_word_character(c)).unwrap_or(rest.len()))),
        _ => (
            Kind::Symbol,
            Some(LONG_SYMBOLS.iter().find(|symbol| rest.starts_with(**symbol)).map_or(first.len_utf8(), |s| s.len())),
        ),
    }
}

fn number(bytes: &[u8]) -> usize {
    let mut seen_point = false;
    let continues = |&i: &usize| match bytes[i] {
        b'.' => {
            !std::mem::replace(&mut seen_point, true)
                && bytes.get(i + 1).is_none_or(|&next| next != b'.' && !next.is_ascii_alphabetic())
        }
        b'+' | b'-' => matches!(bytes[i - 1], b'e' | b'E') && !bytes.starts_with(b"0x"),
        other => other.is_ascii_alphanumeric() || other == b'_',
    };
    (0..bytes.len()).take_while(continues).count()
}

fn quoted(bytes: &[u8]) -> Option<usize> {
    let mut i = 1;
    loop {
        match *bytes.get(i)? {
            b'\\' if bytes[i + 1..].starts_with(b"\r\n") => i += 3,
            b'\\' => i += 2,
            b'\n' => return None,
            quote if quote == bytes[0] => return Some(i + 1),
            _ => i += 1,
        }
    }
}

/// Up to the closing backtick, or to just before the next `${`.
fn template(rest: &str, mut i: usize) -> Option<usize> {
    loop {
        match rest.as_bytes().get(i..)? {
            [] => return None,
            [b'`', b'`', ..] | [b'\\', b'$', ..] => i += 2,
            [b'`', ..] => return Some(i + 1),
            [b'$', b'{', ..] => return Some(i),
            _ => i += 1,
        }
    }
}

/// Block comments nest.
fn block_comment(bytes: &[u8]) -> Option<usize> {
    let (mut i, mut depth) = (2, 1);
    while depth > 0 {
        match bytes.get(i..i + 2)? {
            b"/*" => (i, depth) = (i + 2, depth + 1),
            b"*/" => (i, depth) = (i + 2, depth - 1),
            _ => i += 1,
        }
    }
    Some(i)
}

/// Whether more lines could finish the code: a bracket, comment or backtick string is open, or an operator dangles.
pub fn is_unfinished(code: &str) -> bool {
    let tokens = tokens(code);
    if let Some(token) = tokens.iter().find(|token| token.unfinished) {
        return !token.text(code).starts_with(['"', '\'']);
    }
    let unmatched = |token: &&Token| token.partner.is_none() && (token.opens(code) || token.closes(code));
    let dangles = |last: &Token| {
        (last.kind == Kind::Symbol && !last.closes(code) && !matches!(last.text(code), ";" | "?"))
            || last.text(code) == "else"
    };
    match tokens.iter().find(unmatched) {
        Some(bracket) => bracket.opens(code),
        None => tokens.iter().rfind(|token| token.kind != Kind::Comment).is_some_and(dangles),
    }
}

/// How a stretch of code is coloured.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Plain,
    Keyword,
    Number,
    Text,
    Comment,
    Function,
}

/// The whole of the code, in stretches.
pub fn classify(code: &str) -> Vec<(&str, Class)> {
    let (mut stretches, mut end) = (Vec::new(), 0);
    for token in tokens(code) {
        let class = match token.kind {
            Kind::Word if !token.is_name(code) => Class::Keyword,
            Kind::Word if code[token.end..].starts_with('(') => Class::Function,
            Kind::Word | Kind::Symbol => continue,
            Kind::Number => Class::Number,
            Kind::Text => Class::Text,
            Kind::Comment => Class::Comment,
        };
        stretches.extend([(&code[end..token.start], Class::Plain), (token.text(code), class)]);
        end = token.end;
    }
    stretches.push((&code[end..], Class::Plain));
    stretches
}
