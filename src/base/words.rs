//! Small pieces of English for messages.

const LISTED: usize = 16;

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn nearest<'a, S: AsRef<str>>(name: &str, candidates: &'a [S]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    let slip = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let distance = strsim::osa_distance(&name, &candidate);
        let extends =
            length.min(candidate.len()) >= 3 && (candidate.starts_with(&name) || name.starts_with(&candidate));
        let close = distance <= (length + 1) / 3 && distance < length;
        (close || extends).then_some((!close, distance))
    };
    let scored = candidates.iter().map(AsRef::as_ref).filter_map(|candidate| Some((slip(candidate)?, candidate)));
    scored.min().map(|(_, candidate)| candidate)
}

/// "`a`, `b`, `c`", cut short when long.
pub fn quoted_list<S: AsRef<str>>(items: &[S]) -> String {
    let shown: Vec<String> = items.iter().take(LISTED).map(|item| format!("`{}`", item.as_ref())).collect();
    match items.len().saturating_sub(LISTED) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// "1 row", "2 rows".
pub fn count(n: usize, noun: &str) -> String {
    match (n, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "person") => format!("{n} people"),
        (_, "family") => format!("{n} families"),
        _ => format!("{n} {noun}s"),
    }
}

/// `text` cut to `limit` characters, with an ellipsis if any were lost.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The position of the only candidate that is `name` in some letter case.
pub fn position_ignoring_case<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<usize> {
    let folded = |text: &'a str| text.chars().flat_map(char::to_lowercase);
    let wanted = name.chars().flat_map(char::to_lowercase);
    let mut matches = candidates.enumerate().filter(|(_, candidate)| folded(candidate).eq(wanted.clone()));
    let (position, _) = matches.next()?;
    matches.next().is_none().then_some(position)
}

/// One fault as it is, or several on lines of their own, cut short when there are many.
pub fn fault_list(faults: &[String]) -> String {
    match faults {
        [only] => only.clone(),
        _ => {
            let more = faults.len().checked_sub(LISTED + 1).map(|more| format!("and {} more", more + 1));
            let lines: Vec<&str> = faults.iter().take(LISTED).chain(&more).map(String::as_str).collect();
            format!("there are {} faults\n  {}", faults.len(), lines.join("\n  "))
        }
    }
}
