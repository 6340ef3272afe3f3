//! A linkage study as a script value.

pub mod files;
pub mod markers;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use super::pedigrees::Families;
use crate::base::{Result, limits, words};
use crate::data::{Label, Table, Vector};
use crate::display::{Block, Figure};
use crate::genetics::linkage::disease::Disease;
use crate::genetics::study::{Marker, Study};
use crate::script::{Argument, Object, PlotRequest, Runtime, Value, mismatch};

pub struct StudyValue {
    pub study: Arc<Study>,
    /// The model that came with the files, if one did.
    pub disease: Option<Disease>,
    families: OnceCell<Value>,
}

impl From<Study> for StudyValue {
    fn from(study: Study) -> Self {
        Self { study: Arc::new(study), disease: None, families: OnceCell::new() }
    }
}

impl From<Study> for Value {
    fn from(study: Study) -> Self {
        Self::object(StudyValue::from(study))
    }
}

impl Argument for Arc<Study> {
    fn describe() -> String {
        "a study".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let own = value.downcast::<StudyValue>().ok_or_else(|| {
            mismatch::<Self>(value).with_hint("make one with `read_merlin`, `read_linkage` or `study`")
        })?;
        Ok(own.study.clone())
    }
}

pub fn marker_names(study: &Study, markers: impl IntoIterator<Item = usize>) -> Vector {
    let names: Vec<Label> = study.markers.iter().map(|marker| marker.name.as_str().into()).collect();
    markers.into_iter().map(|marker| Some(names[marker].clone())).collect()
}

pub fn family_names(study: &Study, families: impl IntoIterator<Item = usize>) -> Vector {
    let names: Vec<Label> = study.families.iter().map(|family| family.name().into()).collect();
    families.into_iter().map(|family| Some(names[family].clone())).collect()
}

pub fn map_table(markers: &[Marker]) -> Result<Table> {
    let position = |kind: usize| markers.iter().map(|marker| marker.position[kind]).collect();
    let table = Table::new([
        ("marker", Vector::texts(markers.iter().map(|marker| &marker.name))),
        ("chromosome", Vector::texts(markers.iter().map(|marker| &marker.chromosome))),
        ("position", position(0)),
        ("male", position(1)),
        ("female", position(2)),
    ])?;
    if markers.iter().any(|marker| (marker.position[1] - marker.position[2]).abs() > 0.0) {
        Ok(table)
    } else {
        table.without(&["male".into(), "female".into()])
    }
}

impl StudyValue {
    pub fn families(&self) -> Value {
        self.families
            .get_or_init(|| {
                Families::new(self.study.families.iter().map(|family| Rc::new((*family.pedigree).clone())).collect())
                    .into()
            })
            .clone()
    }

    fn frequencies(&self) -> Result<Table> {
        let markers = &self.study.markers;
        Table::new([
            (
                "marker",
                marker_names(
                    &self.study,
                    (0..markers.len()).flat_map(|marker| std::iter::repeat_n(marker, markers[marker].alleles.len())),
                ),
            ),
            ("allele", Vector::texts(markers.iter().flat_map(|marker| &marker.alleles))),
            ("frequency", markers.iter().flat_map(|marker| marker.frequencies.iter().copied()).collect()),
        ])
    }

    /// The families' table, with a column for each marker.
    fn table(&self) -> Result<Table> {
        let mut table = Families::cast(&self.families())?.table()?;
        limits::reserve::<[Label; 3]>(table.height() * self.study.markers.len())?;
        for (index, marker) in self.study.markers.iter().enumerate() {
            table.set_column(
                &marker.name,
                self.study
                    .families
                    .iter()
                    .flat_map(|family| family.at(index))
                    .map(|&genotype| marker.label(genotype).map(Label::from))
                    .collect(),
            )?;
        }
        Ok(table)
    }
}

impl Object for StudyValue {
    fn kind(&self) -> &'static str {
        "study"
    }

    fn names(&self) -> Vec<String> {
        ["families", "map", "frequencies", "table"]
            .into_iter()
            .chain(self.disease.as_ref().map(|_| "disease"))
            .map(String::from)
            .collect()
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        Some(match name {
            "families" => Ok(self.families()),
            "map" | "markers" => map_table(&self.study.markers).map(Value::from),
            "frequencies" => self.frequencies().map(Value::from),
            "table" => self.table().map(Value::from),
            "disease" => Ok(Value::object(self.disease.clone()?)),
            _ => return None,
        })
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let Study { families, markers } = &*self.study;
        let people = || families.iter().flat_map(|family| family.pedigree.people());
        let chromosomes: indexmap::IndexSet<&str> = markers.iter().map(|marker| marker.chromosome.as_str()).collect();
        Ok(vec![
            Block::Heading(format!(
                "Study of {} and {}",
                words::count(families.len(), "family"),
                words::count(markers.len(), "marker")
            )),
            Block::fields([
                ("people", people().count().to_string()),
                ("affected", people().filter(|person| person.affected == Some(true)).count().to_string()),
                ("typed", families.iter().flat_map(|family| family.typed()).filter(|&typed| typed).count().to_string()),
                ("chromosomes", chromosomes.into_iter().collect::<Vec<_>>().join(", ")),
            ]),
        ])
    }

    fn figure(&self, _: &Runtime, request: &PlotRequest) -> Result<Figure> {
        Families::cast(&self.families())?.draw(request)
    }
}
