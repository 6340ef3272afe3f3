//! Running scripts, and comparing what they give.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::rc::Rc;

use punnett::display::text;
use punnett::script::output::Transcript;
use punnett::session::Session;
use serde_json::Value as Json;

pub struct Notebook {
    pub session: Session,
    transcript: Rc<RefCell<Transcript>>,
}

impl Notebook {
    pub fn new() -> Self {
        let transcript = Rc::new(RefCell::new(Transcript::default()));
        Self { session: Session::new(transcript.clone()), transcript }
    }

    pub fn with(code: &str) -> Self {
        let notebook = Self::new();
        notebook.run(&format!("{code}\n;()"));
        notebook
    }

    /// The cell's value as JSON, or its error as the user sees it.
    pub fn attempt(&self, code: &str) -> Result<Json, String> {
        let json = self.session.guarded(|_| self.session.evaluate("cell", code)?.to_json());
        json.map(|json| serde_json::from_str(&json).unwrap())
            .map_err(|error| self.session.runtime().render_error(&error, false))
    }

    #[track_caller]
    pub fn run(&self, code: &str) -> Json {
        self.attempt(code).unwrap_or_else(|error| panic!("{error}"))
    }

    /// All that was printed, noted or shown since the last call.
    pub fn output(&self) -> String {
        text::render(&self.transcript.borrow_mut().take_blocks(), true)
    }

    #[track_caller]
    pub fn numbers(&self, code: &str) -> Vec<f64> {
        flatten(&self.run(code))
    }

    #[track_caller]
    pub fn close(&self, code: &str, expected: &[f64], tolerance: f64) {
        assert_close(&self.numbers(code), expected, tolerance, code);
    }

    /// Each line is `code ==> JSON`, or `code !! part of the error`.
    #[track_caller]
    pub fn check(&self, lines: &str) {
        let fault = |line: &str| {
            let outcome = match (line.split_once(" ==> "), line.split_once(" !! ")) {
                (Some((code, json)), _) => {
                    Some(self.attempt(code)).filter(|found| *found != Ok(serde_json::from_str(json).expect(line)))
                }
                (_, Some((code, part))) => Some(self.attempt(code))
                    .filter(|found| !found.as_ref().is_err_and(|error| prose(error).contains(part))),
                _ => panic!("no expectation in: {line}"),
            };
            outcome.map(|found| format!("{line}\n  gave {}", found.map_or_else(|error| error, |json| json.to_string())))
        };
        let faults: Vec<String> =
            lines.lines().map(str::trim).filter(|line| !line.is_empty()).filter_map(fault).collect();
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }
}

/// An error without the lines of source that it quotes.
fn prose(error: &str) -> String {
    error
        .lines()
        .filter(|line| !line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|'))
        .collect::<Vec<_>>()
        .join("\n")
}

#[track_caller]
pub fn check(lines: &str) {
    Notebook::new().check(lines);
}

/// Every number in the value, in order. Missing values are NaN.
pub fn flatten(json: &Json) -> Vec<f64> {
    match json {
        Json::Array(items) => items.iter().flat_map(flatten).collect(),
        Json::Object(map) => map.values().flat_map(flatten).collect(),
        Json::String(text) => vec![text.parse().unwrap_or_else(|_| panic!("{text} is not a number"))],
        Json::Bool(flag) => vec![f64::from(*flag)],
        other => vec![other.as_f64().unwrap_or(f64::NAN)],
    }
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64, what: &str) {
    let agrees = |(a, b): (&f64, &f64)| a == b || (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(agrees),
        "{what}\n   found {found:?}\nexpected {expected:?}"
    );
}

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn read_json(path: &Path) -> Json {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Every file under a folder with this extension, sorted.
pub fn files_under(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    let expand = |path: PathBuf| if path.is_dir() { files_under(&path, extension) } else { vec![path] };
    entries.into_iter().flat_map(expand).filter(|path| path.extension().is_some_and(|own| own == extension)).collect()
}

/// A temporary folder in which to write files and run the executable.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_punnett"));
        command.args(arguments).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.command(arguments).output().unwrap();
        assert!(status.success(), "{arguments:?}: {}", String::from_utf8_lossy(&stderr));
        String::from_utf8(stdout).unwrap()
    }

    #[track_caller]
    pub fn fails(&self, arguments: &[&str]) -> String {
        let Output { status, stderr, .. } = self.command(arguments).output().unwrap();
        assert_eq!(status.code(), Some(1), "{arguments:?}");
        String::from_utf8(stderr).unwrap()
    }
}

/// A generator for test inputs that owes nothing to the product's own (SplitMix64).
pub struct Dice(pub u64);

impl Dice {
    pub fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((z ^ (z >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.uniform() * bound as f64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// A person of a random family. Parents come before their children.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    pub male: bool,
    pub parents: Option<[usize; 2]>,
}

/// A connected family of at least `size`, in which `looping` is the chance that a mate is already a member.
pub fn random_family(dice: &mut Dice, size: usize, looping: f64) -> Vec<Member> {
    let mut people = vec![Member { male: true, parents: None }];
    while people.len() < size {
        let one = people.len() - 1 - dice.below(people.len()).min(dice.below(people.len()));
        let others: Vec<usize> = (0..people.len()).filter(|&other| people[other].male != people[one].male).collect();
        let mate = if dice.uniform() < looping && !others.is_empty() {
            dice.pick(&others)
        } else {
            people.push(Member { male: !people[one].male, parents: None });
            people.len() - 1
        };
        let parents = Some(if people[one].male { [one, mate] } else { [mate, one] });
        for _ in 0..(1 + dice.below(3)).min(size.saturating_sub(people.len()).max(1)) {
            people.push(Member { male: dice.below(2) == 0, parents });
        }
    }
    people
}

/// Script that builds the family, with ids from 1, and any further columns.
pub fn family_code(people: &[Member], columns: &str) -> String {
    let parent = |side: usize| {
        people.iter().map(|person| person.parents.map_or(0, |parents| parents[side] + 1)).collect::<Vec<_>>()
    };
    let sexes: Vec<&str> = people.iter().map(|person| if person.male { "M" } else { "F" }).collect();
    format!(
        "pedigree(#{{ id: 1..={}, father: {:?}, mother: {:?}, sex: {sexes:?}, {columns} }})",
        people.len(),
        parent(0),
        parent(1)
    )
}
