//! A folder of what was handed in, sorted by student.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::handout::Roster;
use super::source::canonical;
use super::submission;
use crate::base::{Result, files, words};

pub fn is_submission(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("rhai") || ending.eq_ignore_ascii_case("ipynb"))
}

fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim().to_owned()
}

fn visible_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(files::entries(folder)?.into_iter().filter(|path| !name_of(path).starts_with('.')).collect())
}

/// The listed student whom a name made by a course's web site stands for: the one whose id is a word of it, or else the
/// one for whom the file was made.
fn recognised<'a>(roster: &'a Roster, name: &str, path: &Path) -> Option<&'a String> {
    let name = canonical(name);
    let is_word = |id: &&String| {
        name.match_indices(&canonical(id)).any(|(start, found)| {
            !name[..start].ends_with(char::is_alphanumeric)
                && !name[start + found.len()..].starts_with(char::is_alphanumeric)
        })
    };
    let named: Vec<&String> = roster.ids.iter().filter(is_word).collect();
    let owner =
        submission::owner(path).and_then(|owner| roster.ids.iter().find(|id| canonical(id) == canonical(&owner)));
    match named[..] {
        [only] if owner.is_none_or(|owner| owner == only) => Some(only),
        // A friend's file must not count for the friend, nor a number in a name for a stranger.
        _ => owner.filter(|owner| named.is_empty() || named.contains(owner)),
    }
}

/// Each student, with their files. An id is the name of a file, or of a folder of files.
pub fn students(
    folder: &Path,
    roster: Option<&Roster>,
    notes: &mut Vec<String>,
) -> Result<Vec<(String, Vec<PathBuf>)>> {
    let mut all: IndexMap<String, (String, Vec<PathBuf>)> =
        roster.iter().flat_map(|roster| &roster.ids).map(|id| (canonical(id), (id.clone(), Vec::new()))).collect();
    let (mut passed_over, mut matched, listed) = (Vec::new(), Vec::new(), all.len());
    for entry in visible_entries(folder)? {
        let (name, mut paths) = if entry.symlink_metadata().is_ok_and(|entry| entry.is_dir()) {
            (name_of(&entry), visible_entries(&entry)?)
        } else {
            (name_of(&entry.with_extension("")), vec![entry.clone()])
        };
        paths.retain(|path| is_submission(path));
        if paths.is_empty() && files::extension(&entry) != "html" {
            passed_over.push(name_of(&entry));
        }
        for path in paths {
            let is_listed = all.get_index_of(&canonical(&name)).is_some_and(|place| place < listed);
            let other = roster.filter(|_| !is_listed).and_then(|roster| recognised(roster, &name, &path));
            matched.extend(other.map(|id| format!("{} for {id}", name_of(&entry))));
            let id = other.unwrap_or(&name);
            all.entry(canonical(id)).or_insert((id.clone(), Vec::new())).1.push(path);
        }
    }
    let strangers = all.values().skip(listed).filter(|_| roster.is_some()).map(|entry| entry.0.clone()).collect();
    let remarks = [
        ("matched to the roster", matched),
        ("marked, but not on the roster", strangers),
        ("not marked, since they are not .rhai or .ipynb files", passed_over),
    ];
    notes.extend(
        remarks
            .iter()
            .filter(|(_, names)| !names.is_empty())
            .map(|(remark, names)| format!("{remark}: {}", words::quoted_list(names))),
    );
    if all.values().all(|entry| entry.1.is_empty()) {
        bail!("{} has no submissions", folder.display(); "each is a file named ID.rhai or ID.ipynb, or is in a folder named ID");
    }
    Ok(all.into_values().collect())
}
