//! Genetic maps: MERLIN's three or five columns, or PLINK's four.

use foldhash::HashMap;

use crate::base::{Result, words};
use crate::formats::pedigree::records;
use crate::genetics::study::Marker;

/// Places the markers that the map lists. Its rows may come in any order, and may list others.
pub fn read(text: &str, markers: &mut [Marker], notes: &mut Vec<String>) -> Result<()> {
    let mut rows = Vec::new();
    for (line, words) in records(text) {
        let numbers: Option<Vec<f64>> = words
            .iter()
            .skip(2)
            .map(|word| word.replace(',', ".").parse().ok().filter(|x: &f64| x.is_finite()))
            .collect();
        match numbers.filter(|numbers| (1..=3).contains(&numbers.len())) {
            Some(numbers) if rows.first().is_none_or(|first: &(_, _, Vec<f64>)| first.2.len() == numbers.len()) => {
                rows.push((line, words, numbers))
            }
            None if rows.is_empty() => {}
            _ => {
                bail!("line {line} is not like the others"; "each has a chromosome, a marker and its position in cM, then perhaps the female and male positions")
            }
        }
    }
    let is_physical = rows.len() > 1 && rows.iter().all(|row| matches!(row.2[..], [0.0, _]));
    if is_physical {
        notes.push("the map has no genetic positions, so each megabase was taken as 1 cM".to_owned());
    }
    let mut places = HashMap::default();
    for (line, words, numbers) in &rows {
        let position = match numbers[..] {
            [average, female, male] => [average, male, female],
            [_, bases] if is_physical => [bases / 1e6; 3],
            _ => [numbers[0]; 3],
        };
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
