//! Finding the genotyped people in a table.

use foldhash::{HashMap, HashSet};

use crate::base::{Result, words};
use crate::data::{Table, Vector};
use crate::genetics::pedigree::Role;
use crate::genetics::population::Genotypes;
use crate::script::Runtime;

pub fn role_column(table: &Table, role: Role) -> Option<(&str, &Vector)> {
    table.columns().find(|column| Role::of(column.0) == Some(role))
}

pub struct Matching {
    /// Each genotyped person's row.
    pub rows: Vec<Option<usize>>,
    pub id_column: String,
    /// The ids of the rows that belong to no one.
    pub strangers: Vec<String>,
}

fn examples(ids: &[String]) -> String {
    words::quoted_list(&ids[..ids.len().min(3)]) + if ids.len() > 3 { ", ..." } else { "" }
}

/// The column of ids: the one that is named, or else, of those that could be, the one that matches most people.
fn id_column<'a>(genotypes: &Genotypes, table: &'a Table, named: Option<&'a str>) -> Result<(&'a str, &'a Vector)> {
    if let Some(name) = named {
        return Ok((table.names().find(|own| own.eq_ignore_ascii_case(name)).unwrap_or(name), table.column(name)?));
    }
    let known: HashSet<&str> = genotypes.samples.iter().map(|sample| &*sample.id).collect();
    let mut candidates: Vec<_> = table.columns().filter(|column| Role::of(column.0) == Some(Role::Id)).collect();
    candidates.sort_by_cached_key(|column| {
        std::cmp::Reverse(column.1.labels().iter().filter(|id| known.contains(id.as_str())).count())
    });
    candidates.first().copied().ok_or_else(|| error!("the table has no column of ids, so its people cannot be matched"; "name one `id` or `IID`, or say which with `#{{ id: \"name\" }}`"))
}

impl Matching {
    /// By id alone if that tells everyone apart, and otherwise by family and id. It says who did not match.
    pub fn new(runtime: &Runtime, genotypes: &Genotypes, table: &Table, id: Option<&str>) -> Result<Self> {
        let (id_column, ids) = id_column(genotypes, table, id)?;
        let (mut own, mut theirs) =
            (genotypes.samples.iter().map(|sample| sample.id.to_string()).collect::<Vec<_>>(), ids.labels());
        let repeated = |ids: &[String]| {
            let mut seen = HashSet::default();
            ids.iter().find(|&id| id != "NA" && !seen.insert(id)).cloned()
        };
        let is_known = |id: &String| own.contains(id);
        if let Some(id) = repeated(&own).or_else(|| repeated(&theirs)) {
            match role_column(table, Role::Family) {
                Some((_, families)) => {
                    theirs =
                        families.labels().iter().zip(theirs).map(|(family, id)| format!("{family}:{id}")).collect();
                    own = genotypes.samples.iter().map(|sample| format!("{}:{}", sample.family, sample.id)).collect();
                }
                None if repeated(&own).is_some() && is_known(&id) => {
                    bail!("the id {id} is in several families"; "give the table a column `family` or `FID`")
                }
                None => {}
            }
        }
        if let Some(id) = repeated(&theirs) {
            bail!("person {id} has several rows in the table"; "keep one row for each person; if ids such as 1.10 were read as numbers, read them with `text`");
        }
        let mut places: HashMap<&String, usize> =
            theirs.iter().zip(0..).filter(|&(_, row)| !ids.is_missing(row)).collect();
        let rows: Vec<Option<usize>> = own.iter().map(|id| places.remove(id)).collect();
        let strangers: Vec<String> = (0..theirs.len())
            .filter(|&row| ids.is_missing(row) || places.contains_key(&theirs[row]))
            .map(|row| theirs[row].clone())
            .collect();
        let absent: Vec<String> =
            own.iter().zip(&rows).filter(|pair| pair.1.is_none()).map(|pair| pair.0.clone()).collect();
        if absent.len() == own.len() {
            bail!("no id matches: the genotypes have {}, and column `{id_column}` has {}", examples(&own), examples(&theirs); "make them the same, or name another column with `id`");
        }
        for (lost, text) in
            [(&absent, "genotyped but not in the table"), (&strangers, "in the table but not genotyped")]
                .into_iter()
                .filter(|entry| !entry.0.is_empty())
        {
            runtime.note(format!("{} {text}: {}", words::count(lost.len(), "person"), examples(lost)));
        }
        Ok(Self { rows, id_column: id_column.to_owned(), strangers })
    }
}
