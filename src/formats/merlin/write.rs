//! A study as MERLIN's .ped, .dat, .map and .freq.

use std::fmt::Write;
use std::path::Path;

use crate::base::{Result, files};
use crate::data::{Cell, Vector, number};
use crate::genetics::study::Study;

fn word(text: &str) -> Result<&str> {
    if text.is_empty() || text.contains(|c: char| c.is_whitespace() || c == '"') || text.starts_with('#') {
        bail!("{text:?} cannot be one word of a MERLIN file"; "rename it without spaces or quotes");
    }
    Ok(text)
}

/// Numbers are written as covariates. The result names the columns that the format has no place for.
pub fn write(study: &Study, prefix: &Path) -> Result<Vec<String>> {
    let first = &study.families.first().ok_or_else(|| error!("the study has no families"))?.pedigree;
    let (numeric, lost): (Vec<&str>, Vec<&str>) =
        first.data_names().partition(|name| matches!(first.column(name), Ok(Vector::Numbers(_))));
    let has_twins =
        study.families.iter().flat_map(|family| family.pedigree.people()).any(|person| person.twin_of.is_some());
    let (mut ped, mut map, mut freq) = (String::new(), "CHROMOSOME MARKER POSITION".to_owned(), String::new());
    // A model file names the status by the name that it had.
    let status = lost.iter().copied().find(|name| {
        study.families.iter().all(|family| {
            crate::genetics::linkage::disease::statuses(&family.pedigree, Some(name)).ok()
                == crate::genetics::linkage::disease::statuses(&family.pedigree, None).ok()
        })
    });
    let mut dat = format!("{}A {}\n", if has_twins { "Z zygosity\n" } else { "" }, word(status.unwrap_or("affected"))?);
    numeric.iter().try_for_each(|name| word(name).map(|name| dat.extend(["C ", name, "\n"])))?;
    let by_sex =
        study.markers.iter().any(|marker| marker.position[1] != marker.position[2] && !marker.position[0].is_nan());
    map.push_str(if by_sex { " FEMALE_POSITION MALE_POSITION\n" } else { "\n" });
    for marker in &study.markers {
        let [average, male, female] = marker.position.map(number::exact);
        dat.extend(["M ", word(&marker.name)?, "\n"]);
        map.push_str(&format!(
            "{} {} {}\n",
            marker.chromosome,
            marker.name,
            if by_sex { format!("{average} {female} {male}") } else { average }
        ));
        freq.extend(["M ", &marker.name, "\n"]);
        for (allele, frequency) in marker.alleles.iter().zip(&marker.frequencies) {
            if crate::formats::pedigree::is_missing_allele(allele) {
                bail!("marker {} has an allele `{allele}`, which MERLIN reads as missing", marker.name; "rename it");
            }
            freq.push_str(&format!("A {} {}\n", word(allele)?, number::exact(*frequency)));
        }
    }
    for family in &study.families {
        let (people, columns) = (
            family.pedigree.people(),
            numeric.iter().map(|name| family.pedigree.column(name)).collect::<Result<Vec<_>>>()?,
        );
        for (index, person) in people.iter().enumerate() {
            let [father, mother] = person.parents.map_or(["0"; 2], |parents| parents.map(|parent| &*people[parent].id));
            let _ = write!(
                ped,
                "{} {} {father} {mother} {}",
                word(family.name())?,
                word(&person.id)?,
                person.sex.map_or(0, |sex| sex as u8 + 1)
            );
            if has_twins {
                let set = person.twin_of.or(people.iter().any(|other| other.twin_of == Some(index)).then_some(index));
                let _ = write!(ped, " {}", set.map_or(0, |first| 2 * first + 1));
            }
            ped.push_str(person.affected.map_or(" 0", |affected| if affected { " 2" } else { " 1" }));
            columns.iter().map(|column| column.get(index)).for_each(|cell| {
                ped.extend([" ", &if cell == Cell::Missing { "x".to_owned() } else { cell.to_string() }])
            });
            for (position, marker) in study.markers.iter().enumerate() {
                let [a, b] = family.at(position)[index]
                    .map(|allele| marker.alleles.get(usize::from(allele)).map_or("0", String::as_str));
                ped.extend([" ", a, "/", b]);
            }
            ped.push('\n');
        }
    }
    let is_mapped = study.markers.iter().all(|marker| !marker.position[0].is_nan());
    for (extension, text) in
        [("ped", ped), ("dat", dat), ("freq", freq)].into_iter().chain(is_mapped.then_some(("map", map)))
    {
        files::write(Path::new(&format!("{}.{extension}", prefix.display())), text.as_bytes())?;
    }
    Ok(lost.into_iter().filter(|&name| Some(name) != status).map(String::from).collect())
}
