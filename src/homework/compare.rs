//! Whether an answer is the expected one. What is said of a difference gives away its shape, but never a value.

use serde_json::Value as Json;

use crate::base::words;

const RELATIVE: f64 = 1e-4;
/// What rounding may leave of zero.
const NEXT_TO_NOTHING: f64 = 1e-10;

#[derive(Clone, Copy)]
pub struct Slack {
    pub absolute: f64,
    /// Without one, a count must be exact, and any other number right to four digits.
    pub relative: Option<f64>,
    pub any_order: bool,
}

fn kind(json: &Json) -> String {
    match json {
        Json::Null => "NA".to_owned(),
        Json::Bool(_) => "true or false".to_owned(),
        Json::Number(_) => "a number".to_owned(),
        Json::String(word) if matches!(word.as_str(), "inf" | "-inf") => "a number".to_owned(),
        Json::String(word) => if word == "nan" { "NaN" } else { "text" }.to_owned(),
        Json::Array(items) if items.first().is_some_and(Json::is_object) => "a table".to_owned(),
        Json::Array(_) => "a vector".to_owned(),
        Json::Object(map) => format!("a map of {}", words::quoted_list(&map.keys().collect::<Vec<_>>())),
    }
}

/// A vector of one stands for its element, and a result for its table or estimate.
pub fn unwrapped<'a>(expected: &Json, given: &'a Json) -> &'a Json {
    match (expected, given) {
        (Json::Array(_), Json::Object(map)) => map.get("table").unwrap_or(given),
        (Json::Object(wanted), Json::Object(map)) if !wanted.contains_key("estimate") => {
            map.get("estimate").filter(|estimate| estimate.is_object()).unwrap_or(given)
        }
        (Json::Array(_), _) => given,
        (_, Json::Array(items)) if items.len() == 1 => &items[0],
        _ => given,
    }
}

/// A map of columns, as a table's rows.
fn as_rows(map: &serde_json::Map<String, Json>) -> Option<Json> {
    let columns: Vec<&Vec<Json>> = map.values().map(Json::as_array).collect::<Option<_>>()?;
    let height = columns.first()?.len();
    let row =
        |row: usize| Json::Object(map.keys().cloned().zip(columns.iter().map(|column| column[row].clone())).collect());
    columns.iter().all(|column| column.len() == height).then(|| (0..height).map(row).collect())
}

impl Slack {
    /// Lets any number pass, so that only the shape is compared.
    pub const SHAPE: Self = Self { absolute: f64::INFINITY, relative: Some(0.0), any_order: false };

    fn allows(self, right: f64, given: f64) -> bool {
        let are_counts = right.fract() == 0.0 && given.fract() == 0.0 && right.abs() < 1e9;
        let relative = self.relative.unwrap_or(if are_counts { 0.0 } else { RELATIVE });
        (right - given).abs() <= self.absolute + if right == 0.0 { NEXT_TO_NOTHING } else { relative * right.abs() }
    }

    /// `None` if they agree. `place` names the part in hand.
    pub fn difference(self, place: &str, expected: &Json, given: &Json) -> Option<String> {
        let wrong = |is_right: bool| (!is_right).then(|| format!("{place} is not right"));
        match (expected, unwrapped(expected, given)) {
            (Json::Number(a), Json::Number(b)) => {
                wrong(a.as_f64().zip(b.as_f64()).is_some_and(|(a, b)| self.allows(a, b)))
            }
            (Json::String(a), Json::String(b)) => wrong(a.trim() == b.trim()),
            (Json::Array(wanted), Json::Object(map))
                if wanted.first().is_some_and(Json::is_object)
                    && let Some(rows) = as_rows(map) =>
            {
                self.difference(place, expected, &rows)
            }
            (Json::Array(wanted), given) if wanted.len() == 1 && !given.is_array() => {
                self.difference(place, &wanted[0], given)
            }
            (Json::Array(wanted), Json::Array(items)) if wanted.len() != items.len() => {
                Some(format!("{place} has the wrong length, {}", items.len()))
            }
            (Json::Array(wanted), Json::Array(items)) if self.any_order => {
                let (mut left, inner): (Vec<&Json>, _) = (items.iter().collect(), Self { any_order: false, ..self });
                wrong(wanted.iter().all(|one| {
                    left.iter()
                        .position(|item| inner.difference("", one, item).is_none())
                        .map(|found| left.remove(found))
                        .is_some()
                }))
            }
            (Json::Array(wanted), Json::Array(items)) => {
                wanted.iter().zip(items).enumerate().find_map(|(index, (one, item))| {
                    self.difference("", one, item)
                        .and_then(|_| self.difference(&format!("{place}[{index}]"), one, item))
                })
            }
            (Json::Object(wanted), Json::Object(map)) => wanted.iter().find_map(|(key, one)| {
                let found = map.get(key).or_else(|| {
                    map.values().nth(
                        words::position_ignoring_case(key, map.keys().map(String::as_str))
                            .filter(|&at| map.keys().nth(at).is_some_and(|own| !wanted.contains_key(own)))?,
                    )
                });
                found.map_or_else(
                    || Some(format!("{place} has no `{key}`")),
                    |item| self.difference(&format!("{place}.{key}"), one, item),
                )
            }),
            (expected, given) if kind(expected) == kind(given) || expected.is_null() => wrong(expected == given),
            (expected, given) => Some(format!("{place} should be {}, but is {}", kind(expected), kind(given))),
        }
    }
}
