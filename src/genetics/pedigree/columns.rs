//! Pedigrees from a table with a row for each person.

use std::sync::Arc;

use super::assemble::{Assembly, Entry, Faults, Repairs, assemble};
use super::coding::{self, StatusCoding};
use super::{Person, Sex};
use crate::base::{Result, words};
use crate::data::{Cell, Table, Vector};

/// What a column says about the family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Family,
    Id,
    Father,
    Mother,
    Sex,
    Affected,
    Proband,
    Deceased,
    Twin,
}

/// Each role's own name comes first. Letter case, spaces and punctuation do not matter.
const SPELLINGS: [(Role, &[&str]); 9] = [
    (Role::Family, &["family", "familyid", "famid", "fam", "pedigree", "pedigreeid", "pedid", "ped", "kindred", "fid"]),
    (
        Role::Id,
        &[
            "id",
            "iid",
            "individual",
            "individualid",
            "indid",
            "indiv",
            "ind",
            "person",
            "personid",
            "subject",
            "subjectid",
            "sample",
            "sampleid",
            "name",
        ],
    ),
    (Role::Father, &["father", "fatherid", "dad", "dadid", "pat", "patid", "paternalid", "sire", "fa"]),
    (
        Role::Mother,
        &["mother", "motherid", "mom", "momid", "mum", "mumid", "mat", "matid", "maternalid", "dam", "mo", "mid"],
    ),
    (Role::Sex, &["sex", "gender"]),
    (Role::Affected, &["affected", "affection", "affectionstatus", "affectedstatus", "aff", "diseasestatus"]),
    (Role::Proband, &["proband", "isproband"]),
    (Role::Deceased, &["deceased", "dead"]),
    (Role::Twin, &["mztwin", "mztwins", "identicaltwin"]),
];

/// Other names under which a column is taken as disease status, if everything in it reads as one. It stays in the
/// data as well. "Status" is not among them, since it just as often means alive or dead.
const LOOSE_STATUS: [&str; 5] = ["phenotype", "pheno", "pheno1", "disease", "trait"];

/// Where a table's rows came from.
#[derive(Clone, Copy, Debug, Default)]
pub struct Origin<'a> {
    /// The line of the file for each row.
    pub lines: Option<&'a [usize]>,
    pub status_coding: Option<StatusCoding>,
}

fn squeezed(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

impl Role {
    pub fn all() -> impl Iterator<Item = Self> {
        SPELLINGS.into_iter().map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        if self == Self::Twin { "mz_twin" } else { SPELLINGS[self as usize].1[0] }
    }

    pub fn of(column_name: &str) -> Option<Self> {
        let find =
            |name: &str| SPELLINGS.iter().find(|(_, spellings)| spellings.contains(&name)).map(|&(role, _)| role);
        find(column_name).or_else(|| find(&squeezed(column_name)))
    }

    /// Whether the column holds identifiers, in which `01` is not `1`.
    pub fn is_identifier(self) -> bool {
        matches!(self, Self::Family | Self::Id | Self::Father | Self::Mother | Self::Twin)
    }
}

/// The name of the column that plays each role.
fn find_roles(table: &Table) -> Result<[Option<String>; 9]> {
    let squeezed_names: Vec<(String, &str)> = table.names().map(|name| (squeezed(name), name)).collect();
    let spelled =
        |spelling: &str| squeezed_names.iter().find(|(name, _)| name == spelling).map(|(_, name)| (*name).to_owned());
    let mut found = SPELLINGS.map(|(_, spellings)| spellings.iter().find_map(|spelling| spelled(spelling)));
    // In PLINK `fid` is the family, but beside `mid` and no other father it is the father, as in pedtools.
    if found[Role::Father as usize].is_none() && spelled("mid").is_some() {
        let father = spelled("pid").or_else(|| spelled("fid"));
        found[Role::Family as usize].take_if(|family| Some(&*family) == father.as_ref());
        found[Role::Father as usize] = father;
    }
    let lacking: Vec<&str> = [Role::Id, Role::Father, Role::Mother]
        .into_iter()
        .filter(|&role| found[role as usize].is_none())
        .map(Role::name)
        .collect();
    if !lacking.is_empty() {
        bail!(
            "no column for {} among {}", words::quoted_list(&lacking), words::quoted_list(&table.names().collect::<Vec<_>>());
            "a pedigree table needs the columns id, father and mother, and may have family, sex, affected, proband, \
             deceased and mz_twin; a file without a header should end in .ped or .fam"
        );
    }
    Ok(found)
}

/// The status column, if there is one, with the coding of its digits.
fn find_status<'a>(
    table: &'a Table,
    named: Option<&'a str>,
    origin: Origin,
    notes: &mut Vec<String>,
) -> Result<Option<(&'a Vector, StatusCoding)>> {
    let reads_as_status = |column: &Vector| column.cells().all(|cell| StatusCoding::OneTwo.read(&cell).is_ok());
    let says_affected = |column: &Vector| {
        matches!(column, Vector::Texts(_))
            && column.cells().any(|cell| cell.to_string().eq_ignore_ascii_case("affected"))
    };
    let loose = || {
        table.columns().find(|(name, column)| {
            (LOOSE_STATUS.contains(&squeezed(name).as_str()) || says_affected(column)) && reads_as_status(column)
        })
    };
    let Some(name) = named.or_else(|| loose().map(|(name, _)| name)) else { return Ok(None) };
    let column = table.column(name)?;
    if let Some(problem) = coding::ambiguity(column) {
        bail!("column `{name}` {problem}"; "write yes, no or NA");
    }
    let coding = match (origin.status_coding, StatusCoding::shown_by(column)) {
        (Some(coding), _) | (None, Some(coding @ StatusCoding::OneTwo)) => coding,
        (None, Some(StatusCoding::ZeroOne)) => {
            notes.push(format!("`{name}` holds only 0 and 1, so 1 was read as affected; `status_coding: \"1/2\"` reads it as unaffected"));
            StatusCoding::ZeroOne
        }
        (None, None) => bail!(
            "column `{name}` holds only 1, which means affected in 0/1 coding and unaffected in 1/2 coding";
            "say which with `#{{ status_coding: \"0/1\" }}` or \"1/2\""
        ),
    };
    Ok(Some((column, coding)))
}

/// Builds every family, or fails with a list of all that is wrong.
pub fn from_table(table: &Table, origin: Origin, repairs: Repairs) -> Result<Assembly> {
    let roles = find_roles(table)?;
    if table.height() == 0 {
        bail!("there are no people");
    }
    let mut notes = Vec::new();
    let status = find_status(table, roles[Role::Affected as usize].as_deref(), origin, &mut notes)?;
    let columns = roles.each_ref().map(|name| table.find(name.as_deref()?));
    let ids: foldhash::HashSet<String> = columns[Role::Id as usize].map(Vector::labels).into_iter().flatten().collect();
    let mut faults = Faults::new(origin.lines);
    let mut entries = Vec::new();
    for row in 0..table.height() {
        let cell = |role: Role| columns[role as usize].map_or(Cell::Missing, |column| column.get(row));
        let text = |role| {
            Some(cell(role)).filter(|cell| *cell != Cell::Missing).map(|cell| cell.to_string().trim().to_owned())
        };
        // A parent column with gaps leaves pandas as floats.
        let undone = |id: String| id.strip_suffix(".0").filter(|_| !ids.contains(&id)).map_or(id.clone(), String::from);
        let reference =
            |role| text(role).map(undone).filter(|id| !["", "0", ".", "-", "-9", "?", "NA"].contains(&id.as_str()));
        let family = if columns[Role::Family as usize].is_some() { text(Role::Family) } else { Some("1".to_owned()) };
        let (Some(family), Some(id)) = (family.clone(), reference(Role::Id)) else {
            faults.add_row(
                row,
                if family.is_none() { "the family is blank" } else { "the id is blank or 0, which stands for no one" },
            );
            continue;
        };
        let mut problems = Vec::new();
        let person = Person {
            sex: noted::<Option<Sex>>(coding::sex(&cell(Role::Sex)), &mut problems),
            affected: status.and_then(|(column, coding)| noted(coding.read(&column.get(row)), &mut problems)),
            proband: noted(coding::mark(&cell(Role::Proband), "proband"), &mut problems),
            deceased: noted(coding::mark(&cell(Role::Deceased), "deceased"), &mut problems),
            row: Some(row),
            id,
            ..Person::default()
        };
        problems.iter().for_each(|problem| faults.add(&family, &person, problem));
        let twin = reference(Role::Twin).filter(|label| !coding::denies_twin(label));
        entries.push(Entry { family, person, parents: [reference(Role::Father), reference(Role::Mother)], twin });
    }
    if let Some(sex) =
        columns[Role::Sex as usize].filter(|sex| StatusCoding::shown_by(sex) == Some(StatusCoding::ZeroOne))
    {
        notes.push(format!(
            "sex holds only 0 and 1, so {} with 0 were read as of unknown sex; female is 2 or F",
            sex.labels().iter().filter(|code| *code == "0").count()
        ));
    }
    if let Some(name) = table.names().find(|name| {
        matches!(&*squeezed(name), "twin" | "twins" | "zygosity") && columns[Role::Twin as usize].is_none()
    }) {
        notes.push(format!("`{name}` was kept as data; identical twins share a label in a column `mz_twin`"));
    }
    let data = Arc::new(table.without(&roles.into_iter().flatten().collect::<Vec<_>>())?);
    let mut assembly = assemble(entries, &data, repairs, faults)?;
    assembly.notes.extend(notes);
    Ok(assembly)
}

fn noted<T: Default>(result: Result<T>, problems: &mut Vec<String>) -> T {
    result.unwrap_or_else(|error| {
        problems.push(error.message().to_owned());
        T::default()
    })
}
