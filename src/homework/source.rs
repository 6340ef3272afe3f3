//! An assignment's file, as cells that students see and cells that they do not.

use std::ops::Range;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{rendered, silent_session};
use crate::base::{Result, Span, files};
use crate::library::homework::Desk;
use crate::library::homework::author::{Settings, names};
use crate::script::syntax::lexer::{self, Token};
use crate::session::document::{self, Cell, Kind};

/// The id whose data are built when no student is named.
pub const SAMPLE: &str = "sample";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Prose, or code that students are given.
    Shown,
    Settings,
    Data,
    Question,
    Hidden,
}

pub struct Part {
    pub role: Role,
    pub cell: Cell,
    pub range: Range<usize>,
}

pub struct Assignment {
    /// The file's name without its ending.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
    pub parts: Vec<Part>,
    pub settings: Settings,
    _stage: TempDir,
}

pub fn code_tokens(code: &str) -> Vec<Token> {
    lexer::tokens(code).into_iter().filter(|token| token.kind != lexer::Kind::Comment).collect()
}

/// The tokens that name this function in a call.
pub fn calls(code: &str, function: &str) -> Vec<Token> {
    let tokens = code_tokens(code);
    tokens
        .windows(2)
        .filter(|pair| pair[0].text(code) == function && pair[1].text(code) == "(")
        .map(|pair| pair[0])
        .collect()
}

/// Spaces and letter case do not make another student.
pub fn canonical(student: &str) -> String {
    student.trim().to_lowercase()
}

fn role(cell: &Cell) -> Result<Role> {
    let is_hidden = cell
        .metadata
        .get("title")
        .and_then(|title| title.as_str())
        .is_some_and(|title| title.to_lowercase().starts_with("hidden"));
    let kinds = [("assignment", Role::Settings), ("hand_out", Role::Data), ("question", Role::Question)];
    let found: Vec<Role> = kinds
        .into_iter()
        .filter(|_| cell.kind == Kind::Code)
        .flat_map(|(function, role)| calls(&cell.source, function).into_iter().map(move |_| role))
        .collect();
    match found[..] {
        [] => Ok(if is_hidden { Role::Hidden } else { Role::Shown }),
        [only] => Ok(only),
        _ if found.iter().all(|&role| role == Role::Data) => Ok(Role::Data),
        _ => {
            bail!("one cell has several calls of `assignment`, `hand_out` or `question`"; "give each its own cell, with `// %%` before it")
        }
    }
}

impl Assignment {
    /// The process then works in a folder with copies of just the declared files, as it would on any other machine.
    pub fn open(path: &Path) -> Result<Self> {
        let (text, stage) = (files::read_text(path)?.replace("\r\n", "\n"), files::scratch_folder()?);
        let path = std::path::absolute(path).map_err(|cause| error!("cannot find {}: {cause}", path.display()))?;
        let text = if files::extension(&path) == "ipynb" { crate::session::notebook::to_script(&text)? } else { text };
        let part = |located: document::Located| {
            let line = 1 + text[..located.range.start].matches('\n').count();
            Ok(Part {
                role: role(&located.cell)
                    .map_err(|error| error.within(format_args!("{}, line {line}", path.display())))?,
                cell: located.cell,
                range: located.range,
            })
        };
        let (parts, name) = (
            document::parse(&text).into_iter().map(part).collect::<Result<Vec<_>>>()?,
            path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
        );
        let opening = parts
            .iter()
            .find(|part| part.cell.kind == Kind::Code && !code_tokens(&part.cell.source).is_empty())
            .filter(|part| part.role == Role::Settings);
        let Some(opening) = opening.filter(|_| parts.iter().any(|part| part.role == Role::Question)) else {
            bail!("{} is not an assignment", path.display(); "its first cell of code calls `assignment()`, and at least one other calls `question`");
        };
        let session = silent_session();
        let span = Span {
            start: opening.range.start as u32,
            end: opening.range.end as u32,
            ..session.runtime().add_source(&format!("{name}.rhai"), &text)
        };
        session.guarded(|runtime| runtime.run(&runtime.compile(span)?)).map_err(|error| rendered(&session, &error))?;
        let settings = session
            .runtime()
            .attachment::<Desk>()
            .settings
            .take()
            .ok_or_else(|| error!("`assignment` was not called"))?;
        names(&settings.files)
            .iter()
            .chain(names(&settings.private_files))
            .try_for_each(|file| files::copy(&files::folder_of(&path).join(file), &stage.path().join(file)))?;
        std::env::set_current_dir(stage.path()).map_err(|cause| error!("cannot enter a temporary folder: {cause}"))?;
        Ok(Self { name, path, text, parts, settings, _stage: stage })
    }

    pub fn title(&self) -> &str {
        let prose = self.parts.iter().filter(|part| part.cell.kind == Kind::Markdown && part.role == Role::Shown);
        prose.flat_map(|part| part.cell.source.lines()).find_map(|line| line.strip_prefix("# ")).unwrap_or(&self.name)
    }

    /// The seed of one stream of one student. Students' data rest on it, so it must never change: it is FNV-1a of the three
    /// texts, mixed as in SplitMix64.
    pub fn seed(&self, student: &str, stream: &str) -> u64 {
        let text = format!(
            "{}\0{}\0{stream}",
            self.settings.seed,
            if self.settings.personal { canonical(student) } else { String::new() }
        );
        let hash = text
            .bytes()
            .fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3));
        let hash = (hash ^ hash >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let hash = (hash ^ hash >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        (hash ^ hash >> 31) >> 24
    }
}

/// A question's cell.
pub struct Layout<'a> {
    /// The code before the call of `question`.
    pub solution: &'a str,
    /// The text of the map of visible checks.
    pub visible: Option<&'a str>,
}

impl<'a> Layout<'a> {
    pub fn of(code: &'a str) -> Result<Self> {
        let (call, tokens) = (calls(code, "question")[0], code_tokens(code));
        let inside = &tokens[tokens.partition_point(|token| token.start <= call.start)..];
        let close = inside[0].partner.unwrap_or(code.len());
        if !code[..call.start].trim_end_matches([' ', '\t']).ends_with('\n')
            || inside.iter().any(|token| token.start > close && token.text(code) != ";")
        {
            bail!("`question` must start a line, after the solution, and end its cell");
        }
        let mut depth = 0;
        let is_option = |pair: &[Token]| {
            depth += i32::from(pair[0].opens(code)) - i32::from(pair[0].closes(code));
            depth == 2 && pair[0].text(code).trim_matches('"') == "visible" && pair[1].text(code) == ":"
        };
        let visible = inside.windows(2).position(is_option).map(|at| inside[at + 2]).map(|map| {
            match map.partner.filter(|_| map.text(code) == "#{") {
                Some(end) => Ok(&code[map.start..=end]),
                None => bail!("`visible` must be written out as a map, since its text is copied for students"),
            }
        });
        Ok(Self { solution: code[..call.start].trim_end(), visible: visible.transpose()? })
    }
}
