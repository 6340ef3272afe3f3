//! A student's file, cut into parts that can each fail alone.

use std::path::Path;

use super::source::code_tokens;
use crate::base::{Result, files, words};
use crate::script::syntax::lexer::{self, Token};
use crate::session::document::{self, Kind};
use crate::session::notebook;

const LARGEST_FILE: u64 = 100 << 20;
const MOST_CODE: usize = 4 << 20;
const MOST_PARTS: usize = 1000;

#[derive(Clone)]
pub struct Piece {
    /// The cell or the file, and how many lines of that come before it.
    pub place: String,
    pub line: usize,
    pub code: String,
}

impl Piece {
    /// Those that it answers, even if a string that is never closed has swallowed the call.
    pub fn questions(&self) -> Vec<String> {
        let by_lines = || {
            self.code
                .lines()
                .filter(|line| line.starts_with("answer("))
                .flat_map(|line| named_in(line, "answer"))
                .collect()
        };
        Some(named_in(&self.code, "answer")).filter(|names| !names.is_empty()).unwrap_or_else(by_lines)
    }
}

/// Whose file it says that it is.
pub fn owner(path: &Path) -> Option<String> {
    read(path, &mut Vec::new()).ok()?.iter().find_map(|Piece { code, .. }| {
        let tokens = code_tokens(code);
        let call = tokens.windows(5).find(|call| call[0].text(code) == "load_homework")?;
        serde_json::from_str(call[4].text(code)).ok()
    })
}

/// The names that calls of this function give first, as in `answer("name", ..)`.
pub fn named_in(code: &str, function: &str) -> Vec<String> {
    let tokens = code_tokens(code);
    let name = |call: &[Token]| {
        Some(call[2].text(code).strip_prefix('"')?.strip_suffix('"')?.to_owned())
            .filter(|_| call[0].text(code) == function && call[1].text(code) == "(")
    };
    tokens.windows(3).filter_map(name).collect()
}

/// Cuts before each cell mark and after each `answer` that starts a line. It goes by lines, since a bracket or a string
/// that is never closed would otherwise swallow all that follows. Block comments and essays that are closed stay whole.
pub fn pieces(place: &str, text: &str) -> Vec<Piece> {
    let (mut cuts, mut offset) = (vec![0], 0);
    for line in text.split_inclusive('\n') {
        let start = offset;
        offset += line.len();
        if document::mark(line.trim_end()).is_some() {
            cuts.push(start);
        } else if line.starts_with("answer(") && cuts.len() <= 2 * MOST_PARTS {
            let call = &text[start..text.floor_char_boundary(start + 20_000)];
            let close = code_tokens(call).get(1).and_then(|open| open.partner).map_or(start, |close| start + close);
            cuts.extend(text[close..].find('\n').map(|end| close + end + 1));
        }
    }
    let is_whole = |token: &Token| {
        let own = token.text(text);
        !token.unfinished
            && (own.starts_with("/*") || own.strip_prefix("#\"").is_some_and(|rest| !rest.contains("#\"")))
    };
    let whole: Vec<Token> = lexer::tokens(text).into_iter().filter(is_whole).collect();
    cuts.retain(|&cut| {
        whole.get(whole.partition_point(|token| token.end <= cut)).is_none_or(|token| cut <= token.start)
    });
    cuts.push(text.len());
    cuts.sort_unstable();
    let mut line = 0;
    let piece = |ends: &[usize]| {
        let code = text[ends[0]..ends[1]].to_owned();
        Piece { place: place.to_owned(), line: (line, line += code.matches('\n').count()).0, code }
    };
    cuts.windows(2).map(piece).filter(|piece| !code_tokens(&piece.code).is_empty()).collect()
}

/// The cells that can still be made out in a notebook that is no longer JSON.
fn salvage(text: &str) -> Vec<String> {
    let source = |(at, key): (usize, &str)| {
        let is_code = text[..at]
            .rfind("\"cell_type\"")
            .is_some_and(|kind| text[kind + 11..].trim_start_matches([':', ' ']).starts_with("\"code\""));
        let mut values = serde_json::Deserializer::from_str(text[at + key.len()..].trim_start().strip_prefix(':')?)
            .into_iter::<Vec<String>>();
        values.next()?.ok().filter(|_| is_code).map(|lines| lines.concat())
    };
    text.match_indices("\"source\"").take(MOST_PARTS).filter_map(source).collect()
}

/// Whether a cell of text is an answer whose kind was changed, which takes just one key in Jupyter.
fn was_code(source: &str) -> bool {
    source.lines().any(|line| line.starts_with("answer(\"")) && !source.contains("```")
}

pub fn read(path: &Path, notes: &mut Vec<String>) -> Result<Vec<Piece>> {
    if !path.symlink_metadata().is_ok_and(|file| file.is_file() && file.len() <= LARGEST_FILE) {
        bail!("it is not a plain file of at most {} MB", LARGEST_FILE >> 20);
    }
    let text = files::read_loosely(path)?.replace("\r\n", "\n");
    let cells: Vec<(usize, String)> = match text.trim_start().starts_with('{') && text.contains("\"cell_type\"")
        || files::extension(path) == "ipynb"
    {
        false => vec![(0, text)],
        true => match notebook::cells(&text) {
            Ok(cells) => (1..)
                .zip(cells)
                .filter(|(_, cell)| cell.0.kind == Kind::Code || was_code(&cell.0.source))
                .map(|(number, cell)| (number, cell.0.source))
                .collect(),
            Err(error) => {
                let cells = Some(salvage(&text)).filter(|cells| !cells.is_empty()).ok_or(error)?;
                notes.push(format!(
                    "the notebook is damaged; {} of code could still be read",
                    words::count(cells.len(), "cell")
                ));
                (1..).zip(cells).collect()
            }
        },
    };
    if cells.iter().map(|cell| cell.1.len()).sum::<usize>() > MOST_CODE {
        bail!("it has more than {} MB of code", MOST_CODE >> 20);
    }
    let all: Vec<Piece> = cells
        .iter()
        .flat_map(|(number, code)| {
            pieces(&if *number == 0 { "script".to_owned() } else { format!("cell {number}") }, code)
        })
        .collect();
    if all.len() > MOST_PARTS {
        bail!("it has more than {MOST_PARTS} cells and answers");
    }
    Ok(all)
}
