//! Genetic maps: MERLIN's three or five columns, or PLINK's three or four. A heading may name the male and female columns.

use foldhash::HashMap;

use super::Dialect;
use crate::base::{Result, words};
use crate::formats::pedigree::records;
use crate::genetics::study::Marker;

const FURTHEST_CM: f64 = 1e5;

/// Whether the heading says that the last column is a genetic position.
fn is_in_cm(heading: &[String]) -> bool {
    heading.last().is_some_and(|name| name.contains("male") || name.contains("cm"))
}

/// Places the markers that the map lists. Its rows may come in any order, and may list others.
pub fn read(text: &str, dialect: Dialect, markers: &mut [Marker], notes: &mut Vec<String>) -> Result<()> {
    let (mut rows, mut heading) = (Vec::new(), Vec::<String>::new());
    for (line, words) in records(text) {
        let number = |(column, word): (usize, &&str)| {
            let is_grouped = (words.len() == 4 || dialect == Dialect::Plink)
                && !is_in_cm(&heading)
                && column + 1 == words.len()
                && word.split(',').skip(1).all(|group| group.len() == 3);
            word.replace(',', if is_grouped && !word.starts_with('0') { "" } else { "." })
                .parse()
                .ok()
                .filter(|x: &f64| x.is_finite())
        };
        let numbers: Option<Vec<f64>> = words.iter().enumerate().skip(2).map(number).collect();
        match numbers.filter(|numbers| (1..=3).contains(&numbers.len())) {
            Some(numbers) if rows.first().is_none_or(|first: &(_, _, Vec<f64>)| first.2.len() == numbers.len()) => {
                rows.push((line, words, numbers))
            }
            None if rows.is_empty() => heading = words.iter().skip(2).map(|word| word.to_lowercase()).collect(),
            _ => {
                bail!("line {line} is not like the others"; "each has a chromosome, a marker and its position in cM, then perhaps the female and male positions")
            }
        }
    }
    let headed = |sex: &str| heading.iter().position(|word| word.trim_start_matches("sex_").starts_with(sex));
    let by_sex =
        headed("male").zip(headed("female")).filter(|_| rows.first().is_some_and(|row| row.2.len() == heading.len()));
    let has_no_distances = |numbers: &[f64]| match numbers {
        [only] => dialect == Dialect::Plink && only.fract() == 0.0 && !is_in_cm(&heading),
        _ => matches!(numbers, [0.0, _]),
    };
    let is_physical = by_sex.is_none() && rows.iter().all(|row| has_no_distances(&row.2));
    if is_physical && rows.len() > 1 {
        notes.push("the map has no genetic positions, so each megabase was taken as 1 cM".to_owned());
    }
    let mut places = HashMap::default();
    for (line, words, numbers) in &rows {
        let position = match (&numbers[..], by_sex) {
            ([a, b], Some((male, female))) => [0.5 * (a + b), numbers[male], numbers[female]],
            (_, Some((male, female))) => [numbers[3 - male - female], numbers[male], numbers[female]],
            (&[average, female, male], _) => [average, male, female],
            ([_, bases], _) | ([bases], _) if is_physical && (rows.len() > 1 || numbers.len() == 1) => [bases / 1e6; 3],
            _ => [numbers[0]; 3],
        };
        if position[0] >= FURTHEST_CM {
            bail!("line {line}: {} is too far to be centimorgans", position[0]; "for base pairs, write four columns: chromosome, marker, 0 and base pairs");
        }
        if places.insert(words[1], (Marker::chromosome_name(words[0]), position)).is_some() {
            bail!("line {line}: marker {} is listed twice", words[1]);
        }
    }
    for marker in markers.iter_mut() {
        if let Some(place) = places.remove(&*marker.name) {
            (marker.chromosome, marker.position) = place;
        }
    }
    match &markers.iter().filter(|marker| marker.position[0].is_nan()).map(|marker| &marker.name).collect::<Vec<_>>()[..]
    {
        [] => Ok(()),
        absent => {
            bail!("it does not place {}", words::quoted_list(absent); "add them, or mark them `S2` in the .dat file to skip them")
        }
    }
}
