//! PLINK's binary files (.bed, .bim and .fam), and its text files (.ped and .map) as a matrix of calls.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::merlin::code;
use super::pedigree::{lines, ped_records};
use super::variants::Listing;
use crate::base::files::{self, Draft};
use crate::base::{Result, limits, words};
use crate::data::{Cell, Label, NA, Table, Vector, number};
use crate::genetics::pedigree::{Sex, coding};
use crate::genetics::population::row::{CODES, MISSING, Row, put};
use crate::genetics::population::{Genotypes, Sample, Store, Variants};
use crate::genetics::study::{Marker, UNREAD};

/// Two bytes that mark the format, and one that says each row is a variant.
const MAGIC: [u8; 3] = [0x6c, 0x1b, 0x01];
const PERSON_COLUMNS: usize = 6;

/// The file with this extension that a prefix, or the name of any file of the set, stands for.
fn member(name: &Path, extension: &str) -> PathBuf {
    let is_member = ["bed", "bim", "fam", "ped", "map"].contains(&&*files::extension(name));
    let named = if is_member { name.to_owned() } else { PathBuf::from(format!("{}.{extension}", name.display())) };
    files::companion(&named, extension).unwrap_or_else(|| named.with_extension(extension))
}

fn parsed<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T>) -> Result<T> {
    parse(&files::read_text(path)?).map_err(|error| error.within(path.display()))
}

pub fn read(name: &Path, notes: &mut Vec<String>) -> Result<Genotypes> {
    let (bed, ped) = (member(name, "bed"), member(name, "ped"));
    if files::exists(&ped) && (!files::exists(&bed) || ["ped", "map"].contains(&&*files::extension(name))) {
        let variants = parsed(&member(name, "map"), |text| variant_list(text, false, notes))?;
        return parsed(&ped, |text| from_text(text, variants, notes));
    }
    let (mut file, mut start) = (files::open(&bed)?, Vec::new());
    let failed = |cause: std::io::Error| error!("cannot read {}: {cause}", bed.display());
    let length = file.metadata().map_err(failed)?.len();
    (&mut file).take(3).read_to_end(&mut start).map_err(failed)?;
    match start[..] {
        [0x6c, 0x1b, 0] => {
            bail!("{} has a row for each person, a layout that PLINK gave up", bed.display(); "rewrite it with `plink --make-bed`")
        }
        _ if start != MAGIC => {
            bail!("{} is not a PLINK .bed file: it starts with the bytes {start:02x?}, and not {MAGIC:02x?}", bed.display(); "it must be binary, and not compressed")
        }
        _ => {}
    }
    let variants = parsed(&member(name, "bim"), |text| variant_list(text, true, notes))?;
    let (samples, data) = parsed(&member(name, "fam"), |text| people(&ped_records(text, notes, &mut |_| Ok(()))?))?;
    let (stride, count) = (samples.len().div_ceil(4) as u64, variants.ids.len() as u64);
    if length - 3 != stride * count {
        let place = format!("; it ends at variant {}", (length - 3) / stride + 1);
        bail!(
            "{} has {length} bytes, but {} and {} need {}{}", bed.display(), words::count(samples.len(), "person"),
            words::count(count as usize, "variant"), 3 + stride * count, if length - 3 < stride * count { &place } else { "" };
            "it is cut short, or does not belong with this .bim and .fam"
        );
    }
    let genotypes = Genotypes::new(Store::mapped(&bed, MAGIC.len())?, samples, data, variants)
        .map_err(|error| error.within(name.display()))?;
    check_padding(&genotypes, &bed).map(|()| genotypes)
}

/// A .fam file that lacks a line or two can leave the length right, but then calls lie where there should be zeros.
fn check_padding(genotypes: &Genotypes, bed: &Path) -> Result<()> {
    let (people, sampled) = (genotypes.samples.len(), genotypes.calls.variants().min(200));
    let used = (0..sampled).filter(|&variant| genotypes.calls.padding(variant).is_some_and(|code| code > 1)).count();
    if 4 * used > sampled {
        bail!("{} has calls beyond the {people} people of its .fam file", bed.display(); "a line is missing from the .fam file");
    }
    Ok(())
}

/// A .bim file or, without the alleles, a .map file, whose centimorgans may be left out.
fn variant_list(text: &str, has_alleles: bool, notes: &mut Vec<String>) -> Result<Variants> {
    let (mut listing, mut distances, mut cells) = (Listing::default(), Vec::new(), Vec::new());
    for (line, text) in lines(text) {
        cells.clear();
        cells.extend(text.split_ascii_whitespace());
        let (chromosome, id, cm, position, alleles) = match (&cells[..], has_alleles) {
            ([], _) => continue,
            ([first, ..], _) if first.starts_with('#') => continue,
            (&[chromosome, id, cm, position, allele, other], true) => (chromosome, id, cm, position, [allele, other]),
            (&[chromosome, id, cm, position], false) => (chromosome, id, cm, position, ["0"; 2]),
            (&[chromosome, id, position], false) => (chromosome, id, "0", position, ["0"; 2]),
            _ => {
                bail!("line {line} has {}", words::count(cells.len(), "value"); "each needs chromosome, id, centimorgans and base pairs{}", if has_alleles { ", and two alleles" } else { "" })
            }
        };
        match [cm, position].map(|word| word.parse::<f64>().ok().filter(|number| number.is_finite())) {
            [Some(cm), Some(position)] if position.fract() == 0.0 => {
                (distances.push(cm), listing.push(chromosome, id, position, alleles)).1
            }
            [_, None] if distances.is_empty() && !position.starts_with(|c: char| c.is_ascii_digit()) => {
                notes.push(format!("line {line} of the list of variants was taken for a heading"))
            }
            _ => bail!("line {line}: `{cm}` and `{position}` are not centimorgans and a whole number of base pairs"),
        }
    }
    Ok(listing.finish(Table::new([("cm", distances.into())])?))
}

/// The phenotype is kept as it was written, since only its user knows what it means.
fn people(records: &[(usize, Vec<&str>)]) -> Result<(Vec<Sample>, Table)> {
    let sample = |(line, words): &(usize, Vec<&str>)| {
        if words.len() != records[0].1.len() || words.len() < 5 {
            bail!("line {line} has {}", words::count(words.len(), "value"); "each needs family, id, father, mother, sex and phenotype");
        }
        let sex =
            coding::sex(&Cell::Text(words[4].into())).map_err(|error| error.within(format_args!("line {line}")))?;
        let parents =
            [2, 3].map(|column| Some(words[column]).filter(|id| !["0", ".", "NA", "-9"].contains(id)).map(Label::from));
        Ok(Sample { family: words[0].into(), id: words[1].into(), parents, sex })
    };
    let written = || {
        records.iter().map(|record| {
            record.1.get(5).copied().filter(|word| !word.eq_ignore_ascii_case("na") && word.parse() != Ok(-9.0))
        })
    };
    let numbers: Option<Vector> = written().map(|word| word.map_or(Some(NA), |word| word.parse().ok())).collect();
    let phenotype = numbers.unwrap_or_else(|| written().map(|word| word.map(Label::from)).collect());
    Ok((
        records.iter().map(sample).collect::<Result<_>>()?,
        Table::new((!phenotype.is_all_missing()).then_some(("phenotype", phenotype)))?,
    ))
}

/// The file gives its alleles no order, so the rarer is counted, or of equals the first in the alphabet.
fn from_text(text: &str, mut variants: Variants, notes: &mut Vec<String>) -> Result<Genotypes> {
    let count = variants.ids.len();
    let mut markers: Vec<Marker> =
        (0..count).map(|variant| Marker { name: variants.name(variant), ..Marker::default() }).collect();
    let (mut by_person, mut halves) = (Vec::<Vec<u8>>::new(), 0);
    let records = ped_records(text, notes, &mut |words| {
        if words.len() != PERSON_COLUMNS + 2 * count {
            bail!("it has {}, but the .map file implies {}", words::count(words.len(), "value"), PERSON_COLUMNS + 2 * count; "each line needs six columns, and two alleles for each variant");
        }
        let call = |(pair, marker): (&[&str], &mut Marker)| match [code(marker, pair[0])?, code(marker, pair[1])?] {
            _ if marker.alleles.len() > 2 => {
                bail!("variant {} has the alleles {}", marker.name, words::quoted_list(&marker.alleles); "`read_ped` takes markers with more than two")
            }
            [UNREAD, UNREAD] => Ok(MISSING),
            [UNREAD, _] | [_, UNREAD] => Ok((halves += 1, MISSING).1),
            [a, b] => Ok(a + b),
        };
        by_person.push(words[PERSON_COLUMNS..].chunks(2).zip(&mut markers).map(call).collect::<Result<_>>()?);
        words.truncate(PERSON_COLUMNS);
        Ok(())
    })?;
    let (stride, mut alleles) = (records.len().div_ceil(4), [Vec::new(), Vec::new()]);
    let mut bytes = vec![0; stride * count];
    for (variant, (marker, row)) in markers.iter().zip(bytes.chunks_mut(stride)).enumerate() {
        limits::check()?;
        let excess: i64 = by_person.iter().map(|calls| [-1, 0, 1, 0][usize::from(calls[variant])]).sum();
        let counted = usize::from((excess, marker.alleles.get(1)) < (0, marker.alleles.first()));
        let copies = |second: u8| if counted == 1 || second == MISSING { second } else { 2 - second };
        by_person
            .iter()
            .enumerate()
            .for_each(|(person, calls)| put(row, person, CODES[usize::from(copies(calls[variant]))]));
        [counted, 1 - counted]
            .iter()
            .zip(&mut alleles)
            .for_each(|(&which, list)| list.push(marker.alleles.get(which).map(|allele| Label::from(&**allele))));
    }
    notes.extend(
        (halves > 0).then(|| format!("{} with one allele unread were taken as missing", words::count(halves, "call"))),
    );
    [variants.alleles, variants.others] = alleles.map(Arc::new);
    let (samples, data) = people(&records)?;
    Genotypes::new(Store::owned(bytes, None), samples, data, variants)
}

/// No file is replaced until all three are written.
pub fn write(genotypes: &Genotypes, name: &Path) -> Result<()> {
    let Genotypes { calls, samples, data, variants } = genotypes;
    let line = |cells: &[&str]| match cells.iter().find(|cell| cell.is_empty() || cell.contains(char::is_whitespace)) {
        Some(cell) => bail!("PLINK's files cannot hold {cell:?}, since spaces part their columns"),
        None => Ok(cells.join("\t") + "\n"),
    };
    let [bed, bim, fam] =
        ["bed", "bim", "fam"].map(|extension| Draft::new(&member(name, extension).with_extension(extension)));
    let (mut bed, mut bim, mut fam, mut row) = (bed?, bim?, fam?, Row::default());
    for (person, Sample { family, id, parents, sex }) in samples.iter().enumerate() {
        let phenotype = match data.find("phenotype").map_or(Cell::Missing, |column| column.get(person)) {
            Cell::Missing => "-9".to_owned(),
            Cell::Boolean(is_case) => (1 + u8::from(is_case)).to_string(),
            other => other.to_string(),
        };
        let ([father, mother], sex) = (
            parents.each_ref().map(|parent| parent.as_deref().unwrap_or("0")),
            sex.map_or("0", |sex| if sex == Sex::Male { "1" } else { "2" }),
        );
        fam.put(line(&[family, id, father, mother, sex, &phenotype])?.as_bytes())?;
    }
    bed.put(&MAGIC)?;
    let distances = variants.extra.find("cm").map(Vector::numbers).transpose()?;
    for variant in 0..calls.variants() {
        limits::check()?;
        let [allele, other] =
            [&variants.alleles, &variants.others].map(|alleles| alleles[variant].as_deref().unwrap_or("0"));
        let [cm, position] =
            [distances.as_ref().map_or(0.0, |cm| cm[variant]), variants.positions[variant]].map(number::exact);
        bim.put(
            line(&[
                variants.chromosome(variant),
                variants.ids[variant].as_deref().unwrap_or("."),
                &cm,
                &position,
                allele,
                other,
            ])?
            .as_bytes(),
        )?;
        calls.read_raw(variant, &mut row);
        bed.put(&row.bytes()[..calls.people() / 4])?;
        let spare = calls.people() % 4;
        (spare > 0).then(|| bed.put(&[row.bytes()[calls.people() / 4] & ((1 << (2 * spare)) - 1)])).transpose()?;
    }
    [&mut bed, &mut bim, &mut fam].into_iter().try_for_each(Draft::flush)?;
    [bed, bim, fam].into_iter().try_for_each(Draft::finish)
}
