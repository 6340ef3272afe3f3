//! Pedigrees as script values: one family, or a set of them.

pub mod build;
pub mod drawing;
pub mod relatedness;

use std::cell::OnceCell;
use std::rc::Rc;

use crate::base::{Error, Result, words};
use crate::data::{Table, Vector};
use crate::display::{Block, Figure};
use crate::genetics::pedigree::{Chromosome, Pedigree, Sex};
use crate::library::study::StudyValue;
use crate::script::{Argument, Object, PlotRequest, Runtime, Value, mismatch};

choices!(Chromosome: "autosome" => Chromosome::Autosome, "X" => Chromosome::X);
choices!(Sex: "male" => Sex::Male, "female" => Sex::Female, "M" => Sex::Male, "F" => Sex::Female);

/// Any number of families. An argument may be one pedigree, a set, or an array of pedigrees.
pub struct Families {
    pub pedigrees: Vec<Rc<Pedigree>>,
    values: Vec<Value>,
    /// `names`, `summary` and `table`, once they have been asked for, and the position of each name.
    properties: [OnceCell<Result<Value>>; 3],
    positions: OnceCell<foldhash::HashMap<String, usize>>,
}

/// A person's id, which may be typed as a number.
pub struct Id(pub String);

impl Argument for Id {
    fn describe() -> String {
        "a person's id".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        value
            .as_cell()
            .filter(|_| !value.is_na())
            .map(|cell| Self(cell.to_string()))
            .ok_or_else(|| mismatch::<Self>(value))
    }
}

impl Argument for Rc<Pedigree> {
    fn describe() -> String {
        "a pedigree".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        match &Families::cast(value).map_err(|_| mismatch::<Self>(value))?.pedigrees[..] {
            [only] => Ok(only.clone()),
            many => {
                bail!("expected one pedigree, found {}", many.len(); "choose one by position or by name, as in `families[0]`")
            }
        }
    }
}

impl Argument for Families {
    fn describe() -> String {
        "one pedigree or several".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let members = match value {
            Value::Array(items) => items.iter().map(Value::downcast).collect(),
            _ if let Some(families) = value.downcast::<Self>() => Some(families.pedigrees.clone()),
            _ if let Some(study) = value.downcast::<StudyValue>() => return Self::cast(&study.families()),
            _ => value.downcast().map(|only| vec![only]),
        };
        members
            .map(Self::new)
            .ok_or_else(|| mismatch::<Self>(value).with_hint("make them with `read_pedigrees` or `pedigrees`"))
    }
}

impl From<Pedigree> for Value {
    fn from(pedigree: Pedigree) -> Self {
        Self::object(pedigree)
    }
}

impl From<Families> for Value {
    fn from(families: Families) -> Self {
        Self::object(families)
    }
}

fn count_affected(pedigree: &Pedigree) -> usize {
    pedigree.people().iter().filter(|person| person.affected == Some(true)).count()
}

impl Object for Pedigree {
    fn kind(&self) -> &'static str {
        "pedigree"
    }

    fn names(&self) -> Vec<String> {
        ["name", "size", "ids", "founders", "table"].map(String::from).into()
    }

    /// Any column of `table` is a property too.
    fn property(&self, name: &str) -> Option<Result<Value>> {
        Some(Ok(match name {
            "name" => self.name().into(),
            "size" | "len" => self.people().len().into(),
            "ids" => self.ids().into(),
            "founders" => Vector::texts(self.founders().map(|person| &self.people()[person].id)).into(),
            "table" => return Some(self.table().map(Value::from)),
            _ => self.column(name).ok()?.into(),
        }))
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let table = self.table()?;
        let is_blank = |column: &Vector| {
            column.is_all_missing()
                || column.booleans().is_ok_and(|flags| flags.iter().all(|flag| *flag == Some(false)))
        };
        let hidden = ["affected", "proband", "deceased", "mz_twin"].into_iter().filter(|name| {
            table.find(name).is_some_and(|c| c.is_all_missing() || (*name != "affected" && is_blank(c)))
        });
        let shown = table.without(&hidden.chain(["family"]).map(String::from).collect::<Vec<_>>())?;
        let (people, founders) =
            (words::count(self.people().len(), "person"), words::count(self.founders().count(), "founder"));
        Ok(vec![Block::Heading(format!("Family {}: {people}, {founders}", self.name())), Block::Table(shown)])
    }

    fn figure(&self, _: &Runtime, request: &PlotRequest) -> Result<Figure> {
        drawing::draw(self, request, None)
    }
}

impl Families {
    pub fn new(pedigrees: Vec<Rc<Pedigree>>) -> Self {
        Self {
            values: pedigrees.iter().map(|pedigree| Value::Object(pedigree.clone())).collect(),
            pedigrees,
            properties: Default::default(),
            positions: OnceCell::new(),
        }
    }

    pub fn family_names(&self) -> Vec<String> {
        self.pedigrees.iter().map(|pedigree| pedigree.name().to_owned()).collect()
    }

    pub fn table(&self) -> Result<Table> {
        let mut all = Table::default();
        self.pedigrees.iter().try_for_each(|pedigree| all.append(&pedigree.table()?))?;
        Ok(all)
    }

    /// One column for everyone, family after family.
    pub fn column(&self, name: &str) -> Result<Vector> {
        let mut all = Vector::from(Vec::new());
        self.pedigrees.iter().try_for_each(|pedigree| all.extend(&pedigree.column(name)?))?;
        Ok(all)
    }

    fn summary(&self) -> Result<Table> {
        let count = |f: fn(&Pedigree) -> usize| Vector::counts(self.pedigrees.iter().map(|pedigree| f(pedigree)));
        Table::new([
            ("family", Vector::texts(self.family_names())),
            ("people", count(|pedigree| pedigree.people().len())),
            ("founders", count(|pedigree| pedigree.founders().count())),
            ("affected", count(count_affected)),
        ])
    }
}

impl Object for Families {
    fn kind(&self) -> &'static str {
        "set of families"
    }

    fn names(&self) -> Vec<String> {
        ["names", "summary", "table"].map(String::from).into()
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        Some(match name {
            "names" => self.properties[0].get_or_init(|| Ok(self.family_names().into())).clone(),
            "summary" => self.properties[1].get_or_init(|| self.summary().map(Value::from)).clone(),
            "table" => self.properties[2].get_or_init(|| self.table().map(Value::from)).clone(),
            _ => return None,
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let people = self.pedigrees.iter().map(|pedigree| pedigree.people().len()).sum();
        let heading = format!("{}, {}", words::count(self.pedigrees.len(), "family"), words::count(people, "person"));
        Ok(vec![Block::Heading(heading), Block::Table(self.summary()?)])
    }

    fn figure(&self, _: &Runtime, request: &PlotRequest) -> Result<Figure> {
        self.draw(request)
    }

    fn items(&self) -> Option<&[Value]> {
        Some(&self.values)
    }

    fn lookup(&self, name: &str) -> Result<Value> {
        let position =
            self.positions.get_or_init(|| self.family_names().into_iter().zip(0..).collect()).get(name).copied();
        position
            .map(|position| self.values[position].clone())
            .ok_or_else(|| Error::unknown("family", name, self.family_names()))
    }
}
