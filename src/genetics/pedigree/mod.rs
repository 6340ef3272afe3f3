//! Families: who is whose child, and what was recorded about each person.

mod assemble;
pub mod coding;
mod columns;
pub mod examples;
mod identity;
mod kinship;
pub mod layout;

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;

pub use assemble::{Assembly, Repairs, UnknownParent};
pub use columns::{Origin, Role, from_table};
pub use identity::ibd_from_jacquard;

use crate::base::{Error, Result};
use crate::data::{Label, Table, Vector};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sex {
    Male,
    Female,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Chromosome {
    Autosome,
    X,
}

#[derive(Clone, Debug, Default)]
pub struct Person {
    pub id: String,
    pub sex: Option<Sex>,
    /// The father's and the mother's positions in the pedigree. A founder has neither.
    pub parents: Option<[usize; 2]>,
    pub affected: Option<bool>,
    pub proband: bool,
    pub deceased: bool,
    /// The first-listed of this person's identical twins, unless that is this person.
    pub twin_of: Option<usize>,
    /// The row in the shared table of other columns. A stand-in parent has none.
    row: Option<usize>,
}

/// One valid family. People keep the order in which they were given, and stand-in parents follow them.
#[derive(Clone, Debug)]
pub struct Pedigree {
    name: String,
    people: Vec<Person>,
    positions: HashMap<String, usize>,
    /// Everyone, with parents before their children and the first of identical twins before the others.
    descent: Vec<usize>,
    /// The other columns of the source, shared by all of its families.
    data: Arc<Table>,
    variances: [OnceLock<kinship::Variances>; 2],
}

impl Person {
    /// The row of the table that the person came from.
    pub fn row(&self) -> Option<usize> {
        self.row
    }
}

impl Sex {
    pub fn word(self) -> &'static str {
        match self {
            Self::Male => "male",
            Self::Female => "female",
        }
    }
}

impl Pedigree {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn renamed(&self, name: String) -> Self {
        Self { name, ..self.clone() }
    }

    pub fn people(&self) -> &[Person] {
        &self.people
    }

    pub fn descent(&self) -> &[usize] {
        &self.descent
    }

    pub fn ids(&self) -> Vec<String> {
        self.people.iter().map(|person| person.id.clone()).collect()
    }

    pub fn position(&self, id: &str) -> Result<usize> {
        let unknown = || Error::unknown("person", id, self.ids()).within(format_args!("family {}", self.name));
        self.positions.get(id).copied().ok_or_else(unknown)
    }

    pub fn founders(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.people.len()).filter(|&person| self.people[person].parents.is_none())
    }

    /// Each couple with its children, in order of the first child.
    pub fn matings(&self) -> Vec<([usize; 2], Vec<usize>)> {
        let mut matings = indexmap::IndexMap::<[usize; 2], Vec<usize>>::new();
        for (child, person) in self.people.iter().enumerate() {
            if let Some(parents) = person.parents {
                matings.entry(parents).or_default().push(child);
            }
        }
        matings.into_iter().collect()
    }

    /// The names of the columns that came with the family, beyond those that describe it.
    pub fn data_names(&self) -> impl Iterator<Item = &str> {
        self.data.names()
    }

    /// A column of [`Pedigree::table`], with one value for each person.
    pub fn column(&self, name: &str) -> Result<Vector> {
        match self.data.find(name) {
            Some(column) => Ok(column.gather(self.people.iter().map(|person| person.row))),
            None => Role::of(name).map_or_else(|| self.table()?.column(name).cloned(), |role| Ok(self.described(role))),
        }
    }

    fn described(&self, role: Role) -> Vector {
        let people = || self.people.iter();
        let id = |person: usize| Label::from(self.people[person].id.as_str());
        match role {
            Role::Family => Vector::texts(people().map(|_| &self.name)),
            Role::Id => Vector::texts(people().map(|person| &person.id)),
            Role::Father | Role::Mother => {
                people().map(|person| Some(id(person.parents?[usize::from(role == Role::Mother)]))).collect()
            }
            Role::Sex => people().map(|person| person.sex.map(|sex| Label::from(sex.word()))).collect(),
            Role::Affected => people().map(|person| person.affected).collect(),
            Role::Proband => people().map(|person| person.proband).collect(),
            Role::Deceased => people().map(|person| person.deceased).collect(),
            Role::Twin => {
                let mut twins: Vec<Option<Label>> = people().map(|person| person.twin_of.map(id)).collect();
                people().filter_map(|person| person.twin_of).for_each(|first| twins[first] = Some(id(first)));
                twins.into_iter().collect()
            }
        }
    }

    /// A row for each person, in a form from which [`from_table`] builds the same family.
    pub fn table(&self) -> Result<Table> {
        let others = self
            .data
            .columns()
            .map(|(name, column)| (name, column.gather(self.people.iter().map(|person| person.row))));
        Table::new(Role::all().map(|role| (role.name(), self.described(role))).chain(others))
    }
}
