//! Pedigree files: a table with a header, or the headless six columns of `.fam` and `.ped`.

use std::path::Path;

use foldhash::HashMap;

use super::table::{self, ReadOptions, ReadTable};
use crate::base::{Result, files, limits, words};
use crate::data::{Label, NA, Table, Vector};
use crate::genetics::pedigree::coding::{self, StatusCoding};
use crate::genetics::pedigree::{self, Assembly, Origin, Repairs, Role};

pub const LEADING: [&str; 5] = ["family", "id", "father", "mother", "sex"];

#[derive(Clone, Default)]
pub struct PedigreeOptions<'a> {
    pub table: ReadOptions<'a>,
    pub repairs: Repairs,
    pub status_coding: Option<StatusCoding>,
}

pub fn read(path: &Path, options: &PedigreeOptions) -> Result<Assembly> {
    let extension = files::extension(path);
    let mut status_coding = options.status_coding;
    let text =
        matches!(extension.as_str(), "fam" | "ped" | "pre" | "tfam").then(|| files::read_text(path)).transpose()?;
    let declared = declared_columns(path)?;
    let source = if let Some(text) = text.filter(|text| declared.is_some() || !has_header(text)) {
        status_coding.get_or_insert(StatusCoding::OneTwo);
        parse_ped(&text, declared, options.status_coding).map_err(|error| error.within(path.display()))?
    } else {
        let is_text = |name: &str| Role::of(name).is_some_and(Role::is_identifier) || name.eq_ignore_ascii_case("pid");
        table::read(path, &ReadOptions { is_text: Some(&is_text), ..options.table.clone() })?
    };
    let origin = Origin { lines: Some(&source.lines), status_coding };
    let mut assembly =
        pedigree::from_table(&source.table, origin, options.repairs).map_err(|e| e.within(path.display()))?;
    assembly.notes.splice(0..0, source.notes);
    Ok(assembly)
}

/// Whether a line near the top names the columns, and there are just as many in the line after it.
fn has_header(text: &str) -> bool {
    let cells = |line: &str| -> Vec<String> {
        if line.contains('\t') {
            line.split('\t').map(String::from).collect()
        } else {
            line.split([' ', ',', ';']).filter(|cell| !cell.is_empty()).map(String::from).collect()
        }
    };
    let lines: Vec<Vec<String>> =
        lines(text).map(|(_, line)| line).filter(|line| !line.trim().is_empty()).take(5).map(cells).collect();
    let names_parents = |names: &[String]| {
        [Role::Father, Role::Mother].iter().all(|&role| names.iter().any(|name| Role::of(name) == Some(role)))
    };
    lines.windows(2).any(|pair| {
        pair[0].len() == pair[1].len()
            && names_parents(&pair[0])
            && !pair[0].iter().any(|cell| cell.parse::<f64>().is_ok())
    })
}

/// A column after the five that describe the family.
#[derive(Clone, Debug, PartialEq)]
pub enum Column {
    Status(String),
    Number(String),
    /// PLINK's sixth column: a status or a measurement, as its values show.
    Phenotype,
    Marker(String),
    Zygosity,
    Skipped,
}

/// The columns of `NAME.ped` as `NAME.dat` (MERLIN) or `NAME.map` (PLINK) gives them, if either is there.
pub fn declared_columns(path: &Path) -> Result<Option<Vec<Column>>> {
    if files::extension(path) != "ped" {
        return Ok(None);
    }
    if let Some(dat) = files::companion(path, "dat") {
        return parse_dat(&files::read_text(&dat)?).map(Some).map_err(|error| error.within(dat.display()));
    }
    plink_columns(path)
}

/// The columns that the PLINK .map beside a .ped file names, if there is one.
pub fn plink_columns(path: &Path) -> Result<Option<Vec<Column>>> {
    let Some(map) = files::companion(path, "map") else { return Ok(None) };
    let text = files::read_text(&map)?;
    let is_marker = |words: &Vec<&str>| words.len() >= 3 && words[2].replace(',', "").parse::<f64>().is_ok();
    let markers = records(&text).map(|(_, words)| words).filter(is_marker);
    Ok(Some([Column::Phenotype].into_iter().chain(markers.map(|words| Column::Marker(words[1].to_owned()))).collect()))
}

pub fn parse_dat(text: &str) -> Result<Vec<Column>> {
    let mut columns = Vec::new();
    for (line, words) in records(text) {
        limits::reserve::<Column>(columns.len())?;
        let (kind, name) = (words[0].to_uppercase(), words[1..].join(" "));
        match kind.as_str() {
            "E" | "END" => break,
            "Z" => columns.push(Column::Zygosity),
            "A" | "M" | "T" | "C" if name.is_empty() => bail!("line {line}: `{kind}` needs a name after it"),
            "A" => columns.push(Column::Status(name)),
            "M" => columns.push(Column::Marker(name)),
            "T" | "C" => columns.push(Column::Number(name)),
            _ => {
                match kind.strip_prefix('S').map(|count| if count.is_empty() { Ok(1) } else { count.parse::<u16>() }) {
                    Some(Ok(count)) => columns.extend(std::iter::repeat_n(Column::Skipped, count.into())),
                    _ => {
                        bail!("line {line}: `{}` is not a kind of column", words[0]; "MERLIN's kinds are A, M, T, C, Z, S and E")
                    }
                }
            }
        }
    }
    Ok(columns)
}

/// The words of each line that is neither blank nor a comment, with the line's number.
pub fn records(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    lines(text)
        .map(|(line, text)| (line, text.split_whitespace().collect::<Vec<_>>()))
        .filter(|(_, words)| is_record(words))
}

pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.split_terminator(if text.contains('\n') { '\n' } else { '\r' }))
}

fn is_record(words: &[&str]) -> bool {
    words.first().is_some_and(|word| !word.starts_with('#'))
}

/// After the leading columns, a slash parts alleles.
fn ped_words(line: &str, separator: u8) -> Vec<&str> {
    let (mut words, mut start) = (Vec::with_capacity(line.len() / 2), 0);
    for (at, byte) in line.bytes().chain([b' ']).enumerate() {
        if byte <= b' ' || byte == separator || byte == b'"' || (byte == b'/' && words.len() >= LEADING.len()) {
            if at > start {
                words.push(&line[start..at]);
            }
            start = at + 1;
        }
    }
    words
}

/// The people of a `.ped` file, each allele a word of its own, and notes on any header or title above them.
/// `digest` sees each person's words first, and may take some away.
pub fn ped_records<'a>(
    text: &'a str,
    notes: &mut Vec<String>,
    digest: &mut dyn FnMut(&mut Vec<&'a str>) -> Result<()>,
) -> Result<Vec<(usize, Vec<&'a str>)>> {
    let mut people = Vec::new();
    // Commas and semicolons part the columns only if spaces do not.
    let is_spaced =
        records(text).take(20).any(|(_, words)| words.len() >= 5 && !words[..4].concat().contains([',', ';']));
    let separator = if is_spaced {
        b' '
    } else if text.contains(';') {
        b';'
    } else {
        b','
    };
    let is_person = |words: &[&str]| words.len() >= 5 && coding::sex(&crate::data::Cell::Text(words[4].into())).is_ok();
    let mut hidden =
        lines(text).filter(|(_, text)| text.trim_start().starts_with('#') && is_person(&ped_words(text, separator)));
    if let Some((line, _)) = hidden.next() {
        notes.push(format!("line {line} and {} more like it start with `#`, and were not read", hidden.count()));
    }
    let mut all =
        lines(text).map(|(line, text)| (line, ped_words(text, separator))).filter(|(_, words)| is_record(words));
    for (line, mut words) in all.by_ref() {
        limits::check()?;
        if words.len() == 1 && words[0].eq_ignore_ascii_case("end") {
            break;
        }
        if people.is_empty() && !is_person(&words) && !words.iter().take(4).skip(2).any(|word| *word == "0") {
            notes.push(format!(
                "line {line} was taken for a heading and skipped: {}",
                words::shorten(&words.join(" "), 60)
            ));
        } else {
            digest(&mut words).map_err(|error| error.within(format_args!("line {line}")))?;
            words.shrink_to_fit();
            people.push((line, words));
        }
    }
    if let Some((line, _)) = all.next() {
        notes.push(format!("line {line} and any after it follow `end`, and were not read"));
    }
    if people.is_empty() {
        bail!("there are no people"; "each line should start with family, id, father, mother and sex");
    }
    Ok(people)
}

fn parse_ped(text: &str, declared: Option<Vec<Column>>, coding: Option<StatusCoding>) -> Result<ReadTable> {
    let mut notes = Vec::new();
    let people = ped_records(text, &mut notes, &mut |_| Ok(()))?;
    let columns = declared.map_or_else(|| undeclared_columns(&people, &mut notes), Ok)?;
    let table = ped_table(&people, &columns, &mut notes)?;
    if coding.is_none()
        && table.find("affected").is_some_and(|status| StatusCoding::shown_by(status) == Some(StatusCoding::ZeroOne))
    {
        bail!(
            "the disease status holds only 0 and 1: either no one is affected (1/2 coding) or 1 means affected";
            "say which with `#{{ status_coding: \"1/2\" }}` or \"0/1\""
        );
    }
    Ok(ReadTable { table, lines: people.iter().map(|person| person.0).collect(), notes })
}

/// With nothing to name them, the only safe reading is PLINK's: a phenotype, then two alleles for each marker.
pub fn undeclared_columns(people: &[(usize, Vec<&str>)], notes: &mut Vec<String>) -> Result<Vec<Column>> {
    let extra = people[0].1.len().saturating_sub(LEADING.len());
    let is_allele = |word: &&str| word.len() == 1 || word.parse::<u32>().is_ok() || is_missing_allele(word);
    if extra > 1
        && (extra.is_multiple_of(2)
            || !people.iter().all(|person| person.1.iter().skip(LEADING.len() + 1).all(is_allele)))
    {
        bail!("the {extra} columns after sex are not a phenotype followed by pairs of alleles"; "name them in a header, or in a MERLIN .dat file beside this one");
    } else if extra > 1 {
        notes.push(format!(
            "no .dat or .map names the columns, so they were read as a phenotype and {}",
            words::count(extra / 2, "marker")
        ));
    }
    Ok((extra > 0)
        .then_some(Column::Phenotype)
        .into_iter()
        .chain((1..=extra / 2).map(|number| Column::Marker(format!("marker_{number}"))))
        .collect())
}

impl Column {
    pub fn width(&self) -> usize {
        if matches!(self, Self::Marker(_)) { 2 } else { 1 }
    }
}

pub fn is_missing_allele(word: &str) -> bool {
    matches!(word, "0" | "00" | "000" | "-9" | "." | "-" | "?" | "x" | "X" | "N" | "NA")
}

/// The people as a table that [`pedigree::from_table`] reads. The first status is the family's `affected`.
pub fn ped_table(people: &[(usize, Vec<&str>)], columns: &[Column], notes: &mut Vec<String>) -> Result<Table> {
    let width = LEADING.len() + columns.iter().map(Column::width).sum::<usize>();
    let longest = people.iter().map(|person| person.1.len()).max().unwrap_or(0);
    let trailing = longest > width && people.iter().all(|person| person.1.len() == longest);
    if let Some((line, words)) = people.iter().find(|person| person.1.len() != width && !trailing) {
        bail!(
            "line {line} has {}, where {width} are expected", words::count(words.len(), "value");
            "each line needs family, id, father, mother, sex and the same further columns, with two alleles a marker"
        );
    } else if trailing && columns.first() == Some(&Column::Phenotype) {
        bail!("each line has {longest} values, but the .map file implies {width}"; "check that the two files belong together");
    } else if trailing {
        notes.push(format!(
            "the last {} of each line were not declared, and were not read",
            words::count(longest - width, "value")
        ));
    }
    let words_at = |position: usize| people.iter().map(move |person| person.1[position]);
    let mut table: Vec<(&str, Vector)> =
        LEADING.iter().enumerate().map(|(i, name)| (*name, Vector::texts(words_at(i)))).collect();
    let mut position = LEADING.len();
    for column in columns {
        limits::check()?;
        let is_status =
            || words_at(position).all(|word| StatusCoding::OneTwo.read(&crate::data::Cell::Text(word.into())).is_ok());
        match column {
            Column::Phenotype if is_status() => table.push(("affected", Vector::texts(words_at(position)))),
            Column::Phenotype => table.push(("phenotype", measurements(people, position, &["-9"])?)),
            Column::Number(name) => table.push((name, measurements(people, position, &[])?)),
            Column::Status(name) => {
                if table.iter().all(|column| column.0 != "affected") {
                    table.push(("affected", Vector::texts(words_at(position))));
                }
                if name != "affected" {
                    table.push((name, Vector::texts(words_at(position))));
                }
            }
            // MERLIN gives identical twins odd numbers, and fraternal twins even ones.
            Column::Zygosity => {
                let identical =
                    |word: &&str| word.eq_ignore_ascii_case("mz") || word.parse::<u32>().is_ok_and(|n| n % 2 == 1);
                table.push((
                    "mz_twin",
                    words_at(position).map(|word| Some(word).filter(identical).map(Label::from)).collect(),
                ));
            }
            Column::Marker(name) => table.push((name, genotypes(words_at(position).zip(words_at(position + 1))))),
            Column::Skipped => {}
        }
        position += column.width();
    }
    Table::new(table)
}

fn measurements(people: &[(usize, Vec<&str>)], position: usize, missing: &[&str]) -> Result<Vector> {
    let read = |(line, words): &(usize, Vec<&str>)| {
        match words[position] {
        word if missing.contains(&word) || (is_missing_allele(word) && word.parse::<i8>().is_err()) => Ok(NA),
        word => word.replacen(',', ".", usize::from(word.rsplit(',').next().is_some_and(|end| end.len() != 3))).parse().map_err(|_| {
            error!("line {line}: `{word}` in column {} is neither a number nor a disease status", position + 1; "write NA if it is unknown")
        }),
    }
    };
    people.iter().map(read).collect()
}

fn genotypes<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)> + Clone) -> Vector {
    // N is an unread base, except in the MN blood group.
    let is_mn = pairs.clone().any(|(a, b)| a == "M" || b == "M");
    let mut known = HashMap::<_, Label>::default();
    let shown = |allele| if is_missing_allele(allele) && !(is_mn && allele == "N") { "?" } else { allele };
    let label = |(a, b)| {
        let pair = (shown(a), shown(b));
        (pair != ("?", "?"))
            .then(|| known.entry(pair).or_insert_with(|| format!("{}/{}", pair.0, pair.1).into()).clone())
    };
    pairs.map(label).collect()
}
