//! MERLIN's files, and PLINK's text files, which differ only in how they name their columns.

pub mod map;
pub mod model;
mod write;

use std::path::{Path, PathBuf};

use foldhash::HashMap;

pub use write::write;

use super::pedigree::{
    Column, LEADING, PedigreeOptions, declared_columns, is_missing_allele, ped_records, ped_table, plink_columns,
    records,
};
use crate::base::{Error, Result, files, words};
use crate::genetics::pedigree::coding::StatusCoding;
use crate::genetics::pedigree::{Origin, from_table};
use crate::genetics::study::{Marker, Study, UNREAD};

/// Gives each allele of a marker its code as it is first met.
pub fn code(marker: &mut Marker, allele: &str) -> Result<u8> {
    if let Some(code) =
        marker.alleles.iter().position(|known| known.len() == allele.len() && known.bytes().eq(allele.bytes()))
    {
        return Ok(code as u8);
    } else if is_missing_allele(allele) && !(allele == "N" && marker.alleles.iter().any(|known| known == "M")) {
        return Ok(UNREAD);
    }
    // Bases may be written in either case, or as 1 to 4 where the frequencies were listed by number.
    let base = ["A", "C", "G", "T"].iter().position(|base| base.eq_ignore_ascii_case(allele));
    let is_numbered = marker.frequencies.len() == 4 && marker.alleles == ["1", "2", "3", "4"];
    match base.filter(|_| is_numbered) {
        Some(code) => Ok(code as u8),
        None if !marker.frequencies.is_empty() => {
            bail!("marker {} has the allele `{allele}`, which has no frequency", marker.name; "its alleles are {}", words::quoted_list(&marker.alleles))
        }
        None if marker.alleles.len() >= usize::from(UNREAD) => {
            bail!("marker {} has more than {UNREAD} alleles", marker.name)
        }
        None => Ok((marker.alleles.push(allele.to_owned()), marker.alleles.len() as u8 - 1).1),
    }
}

/// Scales the frequencies to sum to 1, and says so if that is more than rounding.
pub fn normalise(marker: &mut Marker, notes: &mut Vec<String>) -> Result<()> {
    let total: f64 = marker.frequencies.iter().sum();
    if !marker.frequencies.iter().all(|&frequency| frequency >= 0.0)
        || !(0.9..=1.1).contains(&total)
        || marker.frequencies.len() > usize::from(UNREAD)
    {
        bail!("the frequencies of marker {} sum to {total:.4}", marker.name; "give at most {UNREAD}, none negative, with a sum of 1");
    } else if (total - 1.0).abs() > 0.005 {
        notes.push(format!("the frequencies of marker {} sum to {total:.3}, and were scaled", marker.name));
    }
    marker.frequencies.iter_mut().for_each(|frequency| *frequency /= total);
    Ok(())
}

/// `M name`, then `F` lines that list the frequencies of alleles 1, 2 and so on, or an `A allele frequency` for each.
fn read_frequencies(text: &str, markers: &mut [Marker], notes: &mut Vec<String>) -> Result<()> {
    let positions: HashMap<String, usize> = markers.iter().map(|marker| marker.name.clone()).zip(0..).collect();
    let (mut unused, mut current) = (Marker::default(), None);
    for (line, words) in records(text) {
        let number = |word: &str| word.parse::<f64>().map_err(|_| error!("line {line}: `{word}` is not a frequency"));
        let marker = current.map(|known: Option<usize>| known.map_or(&mut unused, |position| &mut markers[position]));
        match (&*words[0].to_uppercase(), marker, &words[1..]) {
            ("E" | "END", ..) => break,
            ("M", _, name) => {
                let known = positions.get(&name.join(" ")).copied();
                if known.is_some_and(|position| !markers[position].frequencies.is_empty()) {
                    bail!("line {line}: marker {} is listed twice", name.join(" "));
                }
                current = Some(known);
            }
            ("A", Some(marker), [allele, frequency]) => {
                marker.alleles.push((*allele).to_owned());
                marker.frequencies.push(number(frequency)?);
            }
            ("F", Some(marker), frequencies) => {
                marker.frequencies.extend(frequencies.iter().map(|word| number(word)).collect::<Result<Vec<_>>>()?);
                marker.alleles = (1..=marker.frequencies.len()).map(|allele| allele.to_string()).collect();
            }
            _ => bail!("line {line} is not `M name`, `F frequencies` or `A allele frequency`"),
        }
    }
    for marker in markers.iter_mut().filter(|marker| !marker.frequencies.is_empty()) {
        // Fragment sizes make long lists that are mostly zeros.
        if marker.frequencies.len() > 4 {
            (marker.alleles, marker.frequencies) =
                marker.alleles.drain(..).zip(marker.frequencies.drain(..)).filter(|pair| pair.1 != 0.0).unzip();
        }
        normalise(marker, notes)?;
    }
    Ok(())
}

/// The .ped file that a prefix, or the name of any of a study's files, stands for.
fn ped_path(name: &Path) -> PathBuf {
    let appended = PathBuf::from(format!("{}.ped", name.display()));
    let by_extension =
        || ["ped", "dat", "map"].contains(&&*files::extension(name)).then(|| files::companion(name, "ped"))?;
    files::companion(&appended, "ped").or_else(by_extension).unwrap_or(appended)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Merlin,
    /// A .dat or .freq file of the same name belongs to something else, and is not read.
    Plink,
}

pub fn read(name: &Path, dialect: Dialect, options: &PedigreeOptions) -> Result<(Study, Vec<String>)> {
    let path = ped_path(name);
    let text = files::read_text(&path)?;
    let columns = if dialect == Dialect::Plink { plink_columns(&path) } else { declared_columns(&path) }?.ok_or_else(
        || error!("nothing names the columns of {}", path.display(); "put its MERLIN .dat or PLINK .map beside it"),
    )?;
    let named = |column: &Column| {
        if let Column::Marker(name) = column {
            Some(Marker { name: name.clone(), position: [f64::NAN; 3], ..Marker::default() })
        } else {
            None
        }
    };
    let (mut markers, mut notes): (Vec<Marker>, _) = (columns.iter().filter_map(named).collect(), Vec::new());
    if let Some(file) = files::companion(&path, "map") {
        map::read(&files::read_text(&file)?, dialect, &mut markers, &mut notes)
            .map_err(|error| error.within(file.display()))?;
    }
    if let Some(file) = files::companion(&path, "freq").filter(|_| dialect == Dialect::Merlin) {
        read_frequencies(&files::read_text(&file)?, &mut markers, &mut notes)
            .map_err(|error| error.within(file.display()))?;
    }
    assemble(&text, &columns, markers, options, notes, &mut |_| Ok(())).map_err(|error| error.within(path.display()))
}

/// From the text of a pedigree file. `prepare` can bring a line's words into the usual order first.
pub fn assemble<'a>(
    text: &'a str,
    columns: &[Column],
    mut markers: Vec<Marker>,
    options: &PedigreeOptions,
    mut notes: Vec<String>,
    prepare: &mut dyn FnMut(&mut Vec<&'a str>) -> Result<()>,
) -> Result<(Study, Vec<String>)> {
    let (width, mut rows) = (LEADING.len() + columns.iter().map(Column::width).sum::<usize>(), Vec::new());
    let mut take_genotypes = |words: &mut Vec<&'a str>| {
        prepare(words)?;
        if words.is_empty() {
            return Ok(());
        } else if words.len() < width {
            bail!("it has {}, where {width} are expected", words::count(words.len(), "value"); "each line needs family, id, father, mother, sex and every declared column, with two alleles a marker");
        }
        let (mut read, mut kept, mut each) = (LEADING.len(), LEADING.len(), markers.iter_mut());
        for column in columns {
            match matches!(column, Column::Marker(_)).then(|| each.next()).flatten() {
                Some(marker) => rows.push([code(marker, words[read])?, code(marker, words[read + 1])?]),
                None => (words[kept], kept) = (words[read], kept + 1),
            }
            read += column.width();
        }
        words.drain(kept..read);
        Ok(())
    };
    let mut people = ped_records(text, &mut notes, &mut take_genotypes)?;
    people.retain(|person| !person.1.is_empty());
    let others: Vec<Column> = columns.iter().filter(|column| column.width() == 1).cloned().collect();
    let table = ped_table(&people, &others, &mut notes)?;
    let lines: Vec<usize> = people.iter().map(|person| person.0).collect();
    let assembly = from_table(
        &table,
        Origin { lines: Some(&lines), status_coding: options.status_coding.or(Some(StatusCoding::OneTwo)) },
        options.repairs,
    )?;
    notes.extend(assembly.notes);
    let (study, counted) = Study::new(assembly.families, markers, &rows);
    Ok((checked(study, &counted, &mut notes)?, notes))
}

/// `counted` names the markers whose frequencies came from counting.
pub fn checked(study: Study, counted: &[String], notes: &mut Vec<String>) -> Result<Study> {
    let mut names = foldhash::HashSet::default();
    if let Some(repeated) = study.markers.iter().find(|marker| !names.insert(&marker.name)) {
        bail!("two markers are named {}", repeated.name);
    }
    for (index, marker) in study.markers.iter().enumerate().filter(|(_, marker)| marker.frequencies.contains(&0.0)) {
        if let Some(allele) = study
            .counted_frequencies(index)
            .iter()
            .zip(&marker.frequencies)
            .position(|(seen, given)| *seen > 0.0 && *given == 0.0)
        {
            return Err(Error::new(format!(
                "allele {} of marker {} occurs, but its frequency is 0",
                marker.alleles[allele], marker.name
            )));
        }
    }
    if !counted.is_empty() {
        notes.push(format!(
            "the allele frequencies of {} were counted from everyone typed; `estimate_frequencies` allows for kinship",
            words::count(counted.len(), "marker")
        ));
    }
    Ok(study)
}
