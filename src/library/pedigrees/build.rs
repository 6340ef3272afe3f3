//! Reading pedigrees, and building them in a script. Every change is checked as a file would be.

use std::path::PathBuf;
use std::rc::Rc;

use super::{Families, Id};
use crate::base::{Result, files, words};
use crate::data::{Cell, Table, Vector};
use crate::formats::pedigree::{self as file, PedigreeOptions};
use crate::genetics::pedigree::coding::{self, StatusCoding};
use crate::genetics::pedigree::{Assembly, Origin, Pedigree, Repairs, Role, Sex, UnknownParent, examples, from_table};
use crate::library::tables::{self, files::Layout};
use crate::script::{Argument, Count, Map, Runtime, Value};

const LARGEST_EXAMPLE: usize = 1000;

choices!(UnknownParent: "shared" => UnknownParent::Shared, "separate" => UnknownParent::Separate);
choices!(StatusCoding: "0/1" => StatusCoding::ZeroOne, "1/2" => StatusCoding::OneTwo);

options! {
    #[derive(Default)]
    pub struct Reading { add_parents: Option<bool>, unknown_parent: Option<UnknownParent>, status_coding: Option<StatusCoding> }
}

impl Reading {
    pub fn repairs(&self, add_parents: bool) -> Repairs {
        Repairs { unknown_parent: self.unknown_parent, add_parents: self.add_parents.unwrap_or(add_parents) }
    }

    pub fn families(&self, runtime: &Runtime, table: &Table) -> Result<Families> {
        Ok(report(
            runtime,
            from_table(table, Origin { lines: None, status_coding: self.status_coding }, self.repairs(false))?,
        ))
    }

    fn family(&self, runtime: &Runtime, table: &Table) -> Result<Value> {
        let families = self.families(runtime, table)?;
        match &families.values[..] {
            [only] => Ok(only.clone()),
            many => bail!("the table holds {} families", many.len(); "use `pedigrees` to get them all"),
        }
    }
}

pub fn report(runtime: &Runtime, Assembly { families, notes }: Assembly) -> Families {
    notes.iter().for_each(|note| runtime.note(note));
    Families::new(families.into_iter().map(Rc::new).collect())
}

functions! {
    /// Reads families from a table with a header (CSV, TSV or .xlsx), or from a .fam or .ped file. A table needs the
    /// columns id, father and mother, and may have family, sex, affected, proband, deceased, mz_twin and any others.
    /// All faults are listed at once. `add_parents` makes a founder of a parent who has no row (the default for .fam).
    /// `unknown_parent` says whether children who lack the same parent share one. Take a family by position or name.
    /// > write_csv(cousins().table, "families.csv");
    /// > let families = read_pedigrees("families.csv");
    /// > plot(families[0]);
    fn read_pedigrees(path: PathBuf; reading: Reading, layout: Layout) using runtime {
        let (repairs, status_coding) = (reading.repairs(files::extension(&path) == "fam"), reading.status_coding);
        report(runtime, layout.apply(|table| file::read(&path, &PedigreeOptions { table, repairs, status_coding }))?)
    }

    /// One family from a table, a map of columns or an array of rows, with the columns of `read_pedigrees`. A founder's
    /// parents are NA or 0. Properties: `name`, `size`, `ids`, `founders`, `table`, and each column.
    /// > pedigree(#{ id: [1, 2, 3], father: [0, 0, 1], mother: [0, 0, 2], sex: ["M", "F", "F"] })
    fn pedigree(people: Value; reading: Reading) using runtime { reading.family(runtime, &people_table(&people)?)? }

    /// A set of families, from a table with a `family` column or from an array of pedigrees. Those of an array are
    /// numbered from 1 if their names repeat. Properties: `names`, `summary`, `table`.
    /// > pedigrees([nuclear(2), cousins()])
    fn pedigrees(people: Value; reading: Reading) using runtime {
        match Families::cast(&people) {
            Ok(families) => distinctly_named(families),
            Err(_) => reading.families(runtime, &people_table(&people)?)?,
        }
    }

    /// Father 1, mother 2, and children from 3 on. `children` is their number, or their sexes.
    /// > nuclear(["M", "F", "F"])
    fn nuclear(children: Value = 1) { examples::nuclear(&sexes(&children)?)? }

    /// Two cousins, who are the last two people, with their ancestors. Degree 1 is first cousins and 0 is sibs. With
    /// `child`, they have one.
    /// > plot(cousins(1, #{ child: true }))
    fn cousins(degree: Count = 1; child: bool = false) { examples::cousins(small(degree.0)?, child)? }

    /// The children of two brothers and two sisters. With `child`, they have one.
    /// > plot(double_first_cousins())
    fn double_first_cousins(; child: bool = false) { examples::double_first_cousins(child)? }

    /// Two people who share one parent, of the sex `shared`. With `child`, they have one.
    /// > plot(half_sibs(#{ shared: "female" }))
    fn half_sibs(; shared: Sex = "male", child: bool = false) { examples::half_sibs(shared, child)? }

    /// The family with one more person. `details` gives any of father, mother, sex, affected and other columns.
    /// > nuclear(2).add_person("5", #{ sex: "F" }).add_person("6", #{ father: "3", mother: "5", affected: true })
    #[returns_copy]
    fn add_person(family: Rc<Pedigree>, id: Id, details: Map = Map::default()) using runtime {
        let mut person = details;
        person.insert("id".into(), id.0.into());
        Reading::default().family(runtime, &with_people(&family, &[person])?)?
    }

    /// The family with children of these parents, numbered on from the highest id. `children` is their number, or their
    /// sexes. A parent who is not in the family joins it as a founder.
    /// > nuclear(2).add_children("3", "wife", ["M", "F"])
    #[returns_copy]
    fn add_children(family: Rc<Pedigree>, father: Id, mother: Id, children: Value = 1) using runtime {
        Reading::default().family(runtime, &with_children(&family, [&father.0, &mother.0], &sexes(&children)?)?)?
    }

    /// The family, or families, with columns added or replaced, as `derive` does for a table. A column may also be a map
    /// from ids to values; the other people keep what they had.
    /// > annotate(nuclear(2), #{ affected: [false, true, true, false], genotype: #{ "2": "A/a", "3": "A/a" } })
    #[returns_copy]
    fn annotate(families: Value, columns: Map) using runtime {
        let mut table = Families::cast(&families)?.table()?;
        for (name, recipe) in columns.iter() {
            let name = Role::of(name).map_or(name, |role| role.name());
            let recipe = if let Value::Map(by_id) = recipe { by_person(&table, name, by_id)?.into() } else { recipe.clone() };
            table = tables::derive(runtime, &table, &Map::zip([name], [recipe]))?;
        }
        match families.downcast::<Pedigree>() {
            Some(_) => Reading::default().family(runtime, &table)?,
            None => Reading::default().families(runtime, &table)?.into(),
        }
    }
}

fn small(count: usize) -> Result<usize> {
    if count > LARGEST_EXAMPLE { Err(error!("{count} is past the limit of {LARGEST_EXAMPLE}")) } else { Ok(count) }
}

/// A number of children alternate, starting with a son.
fn sexes(children: &Value) -> Result<Vec<Sex>> {
    if !children.is_sequence() && !matches!(children, Value::Text(_)) {
        return Ok([Sex::Male, Sex::Female].into_iter().cycle().take(small(Count::cast(children)?.0)?).collect());
    }
    children
        .to_vector()?
        .cells()
        .map(|cell| coding::sex(&cell)?.ok_or_else(|| error!("give each child's sex as \"M\" or \"F\"")))
        .collect()
}

fn distinctly_named(families: Families) -> Families {
    if Vector::texts(families.family_names()).groups().len() == families.pedigrees.len() {
        return families;
    }
    Families::new(
        (1..).zip(&families.pedigrees).map(|(number, family)| Rc::new(family.renamed(number.to_string()))).collect(),
    )
}

/// Ids may mix numbers and text, and a row may leave out what it has nothing to say about.
fn people_table(people: &Value) -> Result<Table> {
    let as_id = |value: Value| {
        if value.is_na() || matches!(value, Value::Unit) {
            Ok(Value::NA)
        } else {
            Id::cast(&value).map(|id| id.0.into())
        }
    };
    let column = |name: &str, values: Vec<Value>| -> Result<Value> {
        let is_id = Role::of(name).is_some_and(Role::is_identifier);
        Ok(if is_id { values.into_iter().map(as_id).collect::<Result<Vec<_>>>()?.into() } else { values.into() })
    };
    let mut columns = Map::default();
    match people {
        Value::Map(given) => {
            for (name, values) in given.iter() {
                columns.insert(
                    name.into(),
                    if values.is_sequence() { column(name, values.items()?.collect())? } else { values.clone() },
                );
            }
        }
        Value::Array(rows) => {
            let rows = rows.iter().map(Map::cast).collect::<Result<Vec<_>>>()?;
            for name in rows.iter().flat_map(Map::keys).collect::<indexmap::IndexSet<_>>() {
                columns.insert(
                    name.into(),
                    column(name, rows.iter().map(|row| row.find(name).cloned().unwrap_or(Value::NA)).collect())?,
                );
            }
        }
        _ => return tables::build(people),
    }
    tables::build(&columns.into())
}

/// The columns that describe a family take many spellings, so the old and the new rows meet as text.
fn with_people(family: &Pedigree, people: &[Map]) -> Result<Table> {
    let normalised = |row: &Map| -> Value {
        let entry = |(name, value): (&str, &Value)| match (Role::of(name), value.as_cell()) {
            (Some(role), Some(cell)) if cell != Cell::Missing => (role.name().to_owned(), cell.to_string().into()),
            (role, _) => (role.map_or(name, |role| role.name()).to_owned(), value.clone()),
        };
        Value::Map([("family".to_owned(), family.name().into())].into_iter().chain(row.iter().map(entry)).collect())
    };
    let table = family.table()?;
    let old: Vec<Map> = (0..table.height()).map(|row| Map::row(&table, row)).collect();
    people_table(&old.iter().chain(people).map(normalised).collect::<Vec<_>>().into())
}

fn with_children(family: &Pedigree, parents: [&str; 2], sexes: &[Sex]) -> Result<Table> {
    let ids = family.ids();
    let highest =
        ids.iter().map(String::as_str).chain(parents).filter_map(|id| id.parse::<u32>().ok()).max().unwrap_or(0);
    let newcomers = parents.into_iter().zip([Sex::Male, Sex::Female]).filter(|(id, _)| family.position(id).is_err());
    let mut people: Vec<Map> = newcomers.map(|(id, sex)| Map::zip(["id", "sex"], [id, sex.word()])).collect();
    if people.len() == 2 {
        bail!("neither parent is in the family"; "its people are {}", words::quoted_list(&ids));
    }
    let child = |(id, sex): (u64, &Sex)| {
        Map::zip(["id", "father", "mother", "sex"], [&*id.to_string(), parents[0], parents[1], sex.word()])
    };
    people.extend((u64::from(highest) + 1..).zip(sexes).map(child));
    with_people(family, &people)
}

fn by_person(table: &Table, name: &str, values: &Map) -> Result<Vector> {
    let ids = table.column("id")?.labels();
    let mut column = table.find(name).cloned().unwrap_or_else(|| vec![crate::data::NA; ids.len()].into());
    let mut rows = foldhash::HashMap::<&str, Vec<usize>>::default();
    ids.iter().enumerate().for_each(|(row, id)| rows.entry(id).or_default().push(row));
    for (id, value) in values.iter() {
        match rows.remove(id).unwrap_or_default()[..] {
            [row] => column.set(row, Cell::cast(value)?)?,
            [] => return Err(crate::base::Error::unknown("person", id, &ids)),
            _ => bail!("several families have a person `{id}`"; "annotate one family at a time"),
        }
    }
    Ok(column)
}
