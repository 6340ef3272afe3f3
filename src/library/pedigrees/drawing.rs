//! What `plot` writes on a pedigree.

use super::Families;
use crate::base::{Result, words};
use crate::data::{Cell, Vector, number};
use crate::display::Figure;
use crate::display::pedigree::{self, Annotations};
use crate::genetics::pedigree::Pedigree;
use crate::script::{PlotRequest, Value};

const MOST_FAMILIES: usize = 120;
/// With more genotype columns than this, none is written unless asked for.
const MOST_GENOTYPES: usize = 4;

impl Families {
    pub fn draw(&self, request: &PlotRequest) -> Result<Figure> {
        self.panels(&mut |family| draw(family, request, Some(format!("Family {}", family.name()))))
    }

    pub fn panels(&self, draw: &mut dyn FnMut(&Pedigree) -> Result<Figure>) -> Result<Figure> {
        let count = self.pedigrees.len();
        if count > MOST_FAMILIES {
            bail!("{count} families are too many for one picture"; "draw up to {MOST_FAMILIES}, as in `plot(families[0..12])`");
        }
        let figures = self.pedigrees.iter().map(|family| draw(family)).collect::<Result<Vec<_>>>()?;
        let width = |figure: &Figure| if let Figure::Drawing { scene, .. } = figure { scene.width } else { 1.0 };
        let widest = figures.iter().map(width).fold(1.0, f64::max);
        Ok(Figure::Panels { columns: ((1000.0 / widest) as usize).clamp(1, count.max(1)), figures })
    }
}

/// A column by name, or a vector with a value for each person.
fn per_person(family: &Pedigree, value: &Value) -> Result<Vector> {
    let column = if let Value::Text(name) = value { family.column(name)? } else { value.to_vector()? };
    if column.len() != family.people().len() {
        bail!(
            "there are {} for {}",
            words::count(column.len(), "value"),
            words::count(family.people().len(), "person")
        );
    }
    Ok(column)
}

fn caption_columns(family: &Pedigree, labels: Option<&Value>) -> Result<Vec<Vector>> {
    let Some(labels) = labels else {
        let is_genotypes = |(name, column): &(&str, Vector)| {
            let has_two_alleles =
                |cell: Cell| matches!(cell, Cell::Text(text) if text.matches(['/', '|']).count() == 1);
            name.eq_ignore_ascii_case("genotype") || column.cells().any(has_two_alleles)
        };
        let columns = family.data_names().filter_map(|name| Some((name, family.column(name).ok()?)));
        let genotypes: Vec<Vector> =
            columns.filter(is_genotypes).map(|column| column.1).take(MOST_GENOTYPES + 1).collect();
        return Ok(if genotypes.len() > MOST_GENOTYPES { Vec::new() } else { genotypes });
    };
    let is_column =
        |item: Value| item.is_sequence() || matches!(&item, Value::Text(name) if family.column(name).is_ok());
    if labels.is_sequence() && (labels.len() != Some(family.people().len()) || labels.items()?.all(is_column)) {
        labels.items()?.map(|label| per_person(family, &label)).collect()
    } else {
        Ok(vec![per_person(family, labels)?])
    }
}

pub fn draw(family: &Pedigree, request: &PlotRequest, title: Option<String>) -> Result<Figure> {
    if request.kind.is_some() {
        bail!("a pedigree has only one kind of plot");
    }
    let columns = caption_columns(family, request.labels.as_ref())?;
    let caption = |cell| match cell {
        Cell::Missing => String::new(),
        Cell::Number(x) => number::significant(x, 3),
        other => other.to_string(),
    };
    let captions = (0..family.people().len())
        .map(|person| columns.iter().map(|column| caption(column.get(person))).collect())
        .collect();
    let shading = request.shade.as_ref().map(|shade| per_person(family, shade)?.numbers()).transpose()?;
    if shading
        .as_ref()
        .is_some_and(|shades| shades.iter().any(|&shade| !shade.is_nan() && !(0.0..=1.0).contains(&shade)))
    {
        bail!("`shade` must be from 0 to 1, or true and false");
    }
    pedigree::draw(
        family,
        &Annotations { title, captions, shading: shading.map(|shades| shades.to_vec()), ..Annotations::default() },
    )
}
