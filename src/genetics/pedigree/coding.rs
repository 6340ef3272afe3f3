//! The many ways in which files write sex, disease status and yes or no.

use super::Sex;
use crate::base::Result;
use crate::data::{Cell, Vector};

const UNKNOWN: [&str; 8] = ["", "?", ".", "-", "-9", "x", "na", "unknown"];
const YES: [&str; 4] = ["yes", "y", "true", "t"];
const NO: [&str; 4] = ["no", "n", "false", "f"];

/// What the digits in a disease-status column mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatusCoding {
    /// 0 is unaffected, 1 affected.
    ZeroOne,
    /// 1 is unaffected, 2 affected and 0 unknown, as in LINKAGE and PLINK.
    OneTwo,
}

fn word(cell: &Cell) -> String {
    cell.to_string().trim().to_lowercase()
}

pub fn sex(cell: &Cell) -> Result<Option<Sex>> {
    match word(cell).as_str() {
        "1" | "m" | "male" | "man" => Ok(Some(Sex::Male)),
        "2" | "f" | "female" | "woman" => Ok(Some(Sex::Female)),
        "0" | "3" | "u" | "other" => Ok(None),
        other if UNKNOWN.contains(&other) => Ok(None),
        _ => bail!("sex is `{cell}`; write M or 1 for male, F or 2 for female, or NA"),
    }
}

/// A mark such as proband or deceased, where a blank means no.
pub fn mark(cell: &Cell, what: &str) -> Result<bool> {
    match word(cell).as_str() {
        other if YES.contains(&other) || ["1", "x", "dead", what].contains(&other) => Ok(true),
        other if NO.contains(&other) || UNKNOWN.contains(&other) || ["0", "alive"].contains(&other) => Ok(false),
        _ => bail!("{what} is `{cell}`; write yes or no"),
    }
}

pub fn denies_twin(label: &str) -> bool {
    let label = label.to_lowercase();
    NO.contains(&&*label) || matches!(&*label, "dz" | "none" | "na" | "unknown" | "fraternal")
}

/// Why the words of a status column could be read in two ways, if they could.
pub fn ambiguity(column: &Vector) -> Option<&'static str> {
    let words: foldhash::HashSet<String> = column.cells().map(|cell| word(&cell)).collect();
    if words.contains("x") && words.iter().all(|word| UNKNOWN.contains(&&**word)) && words.len() > 1 {
        Some("has only `x` and blanks, and `x` could mean affected or unknown")
    } else {
        (words.contains("u") && NO.iter().any(|no| words.contains(*no)))
            .then_some("has `U` beside a word for no, so it could mean unaffected or unknown")
    }
}

impl StatusCoding {
    /// The coding that the digits in a column show, if they show one. A column of nothing but 1 could be either.
    pub fn shown_by(column: &Vector) -> Option<Self> {
        let has = |digit: &str| column.cells().any(|cell| word(&cell) == digit);
        match (has("0"), has("1"), has("2")) {
            (true, true, false) => Some(Self::ZeroOne),
            (false, true, false) => None,
            _ => Some(Self::OneTwo),
        }
    }

    pub fn read(self, cell: &Cell) -> Result<Option<bool>> {
        match (self, word(cell).as_str()) {
            (Self::ZeroOne, "1") | (Self::OneTwo, "2") | (_, "a" | "aff" | "affected" | "case") => Ok(Some(true)),
            (Self::ZeroOne, "0") | (Self::OneTwo, "1") | (_, "u" | "unaff" | "unaffected" | "control" | "normal") => {
                Ok(Some(false))
            }
            (_, other) if YES.contains(&other) || NO.contains(&other) => Ok(Some(YES.contains(&other))),
            (_, other) if other == "0" || UNKNOWN.contains(&other) => Ok(None),
            _ => bail!("the disease status is `{cell}`; write yes, no or NA"),
        }
    }
}
