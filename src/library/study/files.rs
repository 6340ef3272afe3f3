//! Making a study, from files or from tables, and writing one.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use super::StudyValue;
use crate::base::{Result, words};
use crate::data::{Cell, Table, Vector};
use crate::formats::pedigree::PedigreeOptions;
use crate::formats::{linkage, merlin};
use crate::genetics::alleles::split_genotype;
use crate::genetics::pedigree::{Origin, from_table};
use crate::genetics::study::{Marker, Study, UNREAD};
use crate::library::pedigrees::Families;
use crate::library::pedigrees::build::Reading;
use crate::library::tables;
use crate::script::{Argument, Counts, Numbers, Runtime, Value};

functions! {
    /// Reads `NAME.ped` and `NAME.dat` with, if they are there, `NAME.map` and `NAME.freq`. Any may be gzipped. Markers
    /// without frequencies get them by counting. Properties: `families`, `map`, `frequencies`, `table`.
    /// > write_merlin(study(annotate(nuclear(1), #{ m1: ["1/2", "1/1", "1/2"] }), #{ marker: "m1", chromosome: 1, position: 0 }), "trio");
    /// > read_merlin("trio")
    fn read_merlin(name: PathBuf; reading: Reading) using runtime { noted(runtime, merlin::read(&name, merlin::Dialect::Merlin, &options(&reading))?) }

    /// Reads PLINK's `NAME.ped` and `NAME.map` as a study of families. If the map has no centimorgans, a megabase is
    /// taken as one.
    /// > write_text("1 1 0 0 1 1 A G\n1 2 0 0 2 1 A A\n1 3 1 2 2 2 A G", "trio.ped");
    /// > write_text("1 rs1 0.5 500000", "trio.map");
    /// > read_ped("trio")
    fn read_ped(name: PathBuf; reading: Reading) using runtime { noted(runtime, merlin::read(&name, merlin::Dialect::Plink, &options(&reading))?) }

    /// Reads a LINKAGE pedigree file, from before or after `makeped`, with its data file. Loops that were broken are
    /// joined again. The study's `disease` is the data file's model.
    /// > write_text("2 0 0 5\n0 0 0 0\n1 2\n1 2\n0.99 0.01\n1\n0 1 1\n3 2 # D1S1\n0.5 0.5\n0 0\n0.1", "datafile.dat");
    /// > write_text("1 1 0 0 1 2 1 2\n1 2 0 0 2 1 1 1\n1 3 1 2 2 2 1 2", "pedfile.pre");
    /// > read_linkage("pedfile.pre", "datafile.dat").disease
    fn read_linkage(pedigree_file: PathBuf, data_file: PathBuf; reading: Reading) using runtime {
        let (study, disease, notes) = linkage::read(&pedigree_file, &data_file, &options(&reading))?;
        Value::object(StudyValue { disease, ..noted(runtime, (study, notes)).into() })
    }

    /// A study from families, or their table, whose columns hold genotypes such as "1/2". `map` has the columns marker,
    /// chromosome and position (cM), and may have female and male. `frequencies` is a table of marker, allele and
    /// frequency, or the frequencies of every marker, as a map or for alleles 1, 2 and so on. A marker with no column is
    /// untyped, ready for `gene_drop`.
    /// > let family = annotate(nuclear(2), #{ m1: [NA, NA, "a/b", "a/b"] });
    /// > marker_loglik(study(family, #{ marker: "m1", chromosome: 1, position: 0 }, #{ frequencies: #{ a: 0.2, b: 0.8 } }))
    fn study(families: Value, map: Value; frequencies: Option<Value>, reading: Reading) using runtime {
        let people = Families::cast(&families).map_or_else(|_| tables::build(&families), |families| families.table())?;
        noted(runtime, from_tables(&people, &tables::build(&map)?, frequencies, &reading)?)
    }

    /// Writes `NAME.ped`, `NAME.dat`, `NAME.map` and `NAME.freq`.
    /// > write_merlin(study(annotate(nuclear(1), #{ m1: ["1/2", "1/1", "1/2"] }), #{ marker: "m1", chromosome: 1, position: 0 }), "out");
    fn write_merlin(study: Arc<Study>, name: PathBuf) using runtime {
        let lost = merlin::write(&study, &name)?;
        if !lost.is_empty() {
            runtime.note(format!("MERLIN's files hold only numbers, so {} was not written", words::quoted_list(&lost)));
        }
    }
}

fn options(reading: &Reading) -> PedigreeOptions<'static> {
    PedigreeOptions {
        repairs: reading.repairs(false),
        status_coding: reading.status_coding,
        ..PedigreeOptions::default()
    }
}

fn noted(runtime: &Runtime, (study, notes): (Study, Vec<String>)) -> Study {
    notes.iter().for_each(|note| runtime.note(note));
    study
}

fn read_map(map: &Table) -> Result<Vec<Marker>> {
    let named = |names: &[&str]| names.iter().find_map(|name| map.find(name)).map_or_else(|| map.column(names[0]), Ok);
    let (names, chromosomes, average) = (
        named(&["marker", "id", "name", "snp"])?.labels(),
        named(&["chromosome", "chr", "chrom"])?.labels(),
        named(&["position", "cm"])?.numbers()?,
    );
    let [male, female] = [["male", "male_position"], ["female", "female_position"]]
        .map(|names| named(&names).map_or(Ok(average.clone()), Vector::numbers));
    let (male, female) = (male?, female?);
    let marker = |row: usize| Marker {
        name: names[row].clone(),
        chromosome: Marker::chromosome_name(&chromosomes[row]),
        position: [average[row], male[row], female[row]],
        ..Marker::default()
    };
    Ok((0..map.height()).map(marker).collect())
}

fn set_frequencies(markers: &mut [Marker], given: &Value, notes: &mut Vec<String>) -> Result<()> {
    if let Ok(table) = Rc::<Table>::cast(given) {
        let positions: foldhash::HashMap<String, usize> =
            markers.iter().map(|marker| marker.name.clone()).zip(0..).collect();
        let rows = table
            .column("marker")?
            .labels()
            .into_iter()
            .zip(table.column("allele")?.labels())
            .zip(table.column("frequency")?.numbers()?.to_vec());
        for (position, allele, frequency) in
            rows.filter_map(|((marker, allele), frequency)| Some((*positions.get(&marker)?, allele, frequency)))
        {
            markers[position].alleles.push(allele);
            markers[position].frequencies.push(frequency);
        }
    } else {
        let numbered = || {
            Ok::<_, crate::base::Error>(
                (1..).map(|allele: usize| allele.to_string()).zip(Numbers::cast(given)?.to_vec()).collect(),
            )
        };
        let shared = Counts::cast(given).map_or_else(|_| numbered(), |counts| Ok(counts.0))?;
        markers.iter_mut().for_each(|marker| (marker.alleles, marker.frequencies) = shared.iter().cloned().unzip());
    }
    markers
        .iter_mut()
        .filter(|marker| !marker.frequencies.is_empty())
        .try_for_each(|marker| merlin::normalise(marker, notes))
}

fn from_tables(
    people: &Table,
    map: &Table,
    frequencies: Option<Value>,
    reading: &Reading,
) -> Result<(Study, Vec<String>)> {
    let (mut markers, mut notes) = (read_map(map)?, Vec::new());
    frequencies.iter().try_for_each(|given| set_frequencies(&mut markers, given, &mut notes))?;
    crate::base::limits::reserve::<[u8; 4]>(people.height().saturating_mul(markers.len()))?;
    let (count, mut typed) = (markers.len(), Vec::new());
    let mut rows = vec![[UNREAD; 2]; people.height() * count];
    for (index, marker) in markers.iter_mut().enumerate() {
        let Some(column) = people.find(&marker.name) else { continue };
        typed.push(marker.name.clone());
        for members in column.groups() {
            let text = match column.get(members[0]) {
                Cell::Missing => continue,
                Cell::Number(copies @ (0.0 | 1.0 | 2.0)) => ["1/1", "1/2", "2/2"][copies as usize].to_owned(),
                cell => cell.to_string(),
            };
            let (a, b) = split_genotype(&text).map_err(|error| error.within(format_args!("marker {}", marker.name)))?;
            if b.is_none() && marker.chromosome != "X"
                || (a == "0") != (b.unwrap_or(a) == "0") && [a, b.unwrap_or(a)].contains(&"1")
            {
                bail!("marker {} has the genotype `{text}`", marker.name; "write two alleles, as in \"1/2\"; 0 stands for one that was not read, so number them from 1");
            }
            let genotype = [merlin::code(marker, a)?, merlin::code(marker, b.unwrap_or(a))?];
            members.into_iter().for_each(|row| rows[row * count + index] = genotype);
        }
    }
    if let Some(absent) = markers
        .iter()
        .find(|marker| people.find(&marker.name).is_none())
        .filter(|marker| !typed.is_empty() || marker.frequencies.is_empty())
    {
        return Err(crate::base::Error::unknown("column", &absent.name, people.names()));
    }
    let assembly = from_table(
        &people.without(&typed)?,
        Origin { lines: None, status_coding: reading.status_coding },
        reading.repairs(false),
    )?;
    notes.extend(assembly.notes);
    let (study, counted) = Study::new(assembly.families, markers, &rows);
    Ok((merlin::checked(study, &counted, &mut notes)?, notes))
}
