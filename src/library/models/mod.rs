//! Models and fits as script values.

pub mod comparison;
pub mod declare;
pub mod em;
pub mod fitting;
pub mod intervals;
pub mod pictures;
pub mod scalar;
pub mod scripted;

use std::rc::Rc;

use nalgebra::DMatrix;

use super::regression::Regression;
use crate::base::{Result, words};
use crate::data::{Table, Vector};
use crate::display::{Block, Figure};
use crate::numeric::inference::{Fit, Plan};
use crate::numeric::likelihood::{self, Model, Shape, Space};
use crate::script::{Argument, Map, Numbers, Object, PlotRequest, Record, Runtime, Value, mismatch};

/// A fit, with the covariance that its standard errors come from.
pub struct Fitted {
    pub fit: Fit,
    pub covariance: DMatrix<f64>,
    /// For a linear model, whose Wald intervals are exact with the t distribution.
    pub residual_df: Option<f64>,
    /// For any other regression whose estimates are all finite, which has a quicker way to its profile intervals.
    pub regression: Option<crate::numeric::regression::Problem>,
}

impl From<Fit> for Fitted {
    fn from(fit: Fit) -> Self {
        Self { covariance: fit.covariance(), fit, residual_df: None, regression: None }
    }
}

impl Argument for Rc<Fitted> {
    fn describe() -> String {
        "a fit".to_owned()
    }

    /// A model, or a result that has one, is fitted first.
    fn cast(value: &Value) -> Result<Self> {
        match (Record::held_by(value), Record::held_by::<Regression>(value)) {
            (Some(fitted), _) => Ok(fitted),
            (_, Some(regression)) => regression.as_fit(),
            _ => {
                let model = Rc::<Model>::cast(value).map_err(|_| mismatch::<Self>(value))?;
                Ok(Rc::new(Fit::new(&model, &Plan::safe(Plan::STARTS))?.into()))
            }
        }
    }
}

impl Argument for Rc<Model> {
    fn describe() -> String {
        "a model".to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        let own = || if let Value::Object(object) = value { object.property("model")?.ok()?.downcast() } else { None };
        value.downcast().or_else(own).ok_or_else(|| mismatch::<Self>(value).with_hint("make one with `log_likelihood`"))
    }
}

impl From<Model> for Value {
    fn from(model: Model) -> Self {
        Self::object(model)
    }
}

impl Object for Model {
    fn kind(&self) -> &'static str {
        "model"
    }

    fn names(&self) -> Vec<String> {
        ["parameters", "start", "df"].map(String::from).into()
    }

    fn property(&self, name: &str) -> Option<Result<Value>> {
        Some(Ok(match name {
            "parameters" => self.space.names.clone().into(),
            "start" => point_value(&self.space, &self.space.start),
            "df" => self.space.dimension().into(),
            _ => return None,
        }))
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let space = &self.space;
        let table = Table::new([
            ("parameter", Vector::texts(&space.names)),
            ("start", space.start.clone().into()),
            ("lower", space.bounds.iter().map(|bounds| bounds[0]).collect()),
            ("upper", space.bounds.iter().map(|bounds| bounds[1]).collect()),
            ("fixed", space.fixed.iter().copied().collect()),
        ])?;
        let sums = space
            .simplexes
            .iter()
            .map(|set| format!("{} = 1", set.iter().map(|&i| &*space.names[i]).collect::<Vec<_>>().join(" + ")));
        let orders = space.orders.iter().map(|&[high, low]| format!("{} >= {}", space.names[high], space.names[low]));
        let heading = Block::Heading(format!(
            "{} with {}",
            self.title.as_deref().unwrap_or("Log-likelihood"),
            words::count(space.dimension(), "free parameter")
        ));
        Ok([heading, Block::Table(table)].into_iter().chain(sums.chain(orders).map(Block::Text)).collect())
    }

    fn figure(&self, _: &Runtime, _: &PlotRequest) -> Result<Figure> {
        pictures::of_model(self)
    }

    fn plus(&self, other: &Value) -> Option<Result<Value>> {
        Some(Rc::<Self>::cast(other).and_then(|other| Self::plus(self, &other)).map(Value::from))
    }
}

/// A map with an entry for each block. `number` gives one of its numbers, and `vector` a run of them.
pub fn shaped(
    blocks: &[likelihood::Block],
    number: impl Fn(usize) -> Value,
    vector: impl Fn(std::ops::Range<usize>) -> Value,
) -> Value {
    let value = |block: &likelihood::Block| match &block.shape {
        Shape::Scalar => number(block.range.start),
        Shape::Vector => vector(block.range.clone()),
        Shape::Named(keys) => Map::zip(keys.iter().map(String::as_str), block.range.clone().map(&number)).into(),
    };
    Value::Map(blocks.iter().map(|block| (block.name.as_str(), value(block))).collect())
}

pub fn point_value(space: &Space, point: &[f64]) -> Value {
    shaped(&space.blocks, |i| point[i].into(), |range| point[range].to_vec().into())
}

/// The numbers that a map gives, with their positions.
pub fn assignments(space: &Space, values: &Map) -> Result<Vec<(usize, f64)>> {
    let mut found = Vec::new();
    for (name, value) in values.iter() {
        if let Value::Map(members) = value {
            found.extend(assignments(
                space,
                &members.iter().map(|(key, value)| (format!("{name}.{key}"), value.clone())).collect(),
            )?);
            continue;
        }
        let (positions, numbers) =
            (space.positions(name)?, Numbers::cast(value).map_err(|error| error.within(format_args!("`{name}`")))?);
        if numbers.len() != positions.len() {
            bail!("`{name}` has {}, but is given {}", words::count(positions.len(), "number"), numbers.len());
        }
        found.extend(positions.into_iter().zip(numbers.iter().copied()));
    }
    Ok(found)
}

/// A point of the space. Numbers that the map leaves out are those of `base`, if there is one; otherwise they must be
/// fixed, or be the one share that completes a simplex.
pub fn point_in(space: &Space, values: &Map, base: Option<&[f64]>) -> Result<Vec<f64>> {
    let given = assignments(space, values)?;
    let is_open = |i: &usize| !space.fixed[*i] && !given.iter().any(|pair| pair.0 == *i);
    let is_implied = |i: usize| {
        space.simplexes.iter().any(|set| set.contains(&i) && set.iter().copied().filter(is_open).count() == 1)
    };
    if base.is_none()
        && let Some(i) = (0..space.len()).filter(is_open).find(|&i| !is_implied(i))
    {
        bail!("there is no value for `{}`", space.names[i]; "give one for each of {}", words::quoted_list(&space.names));
    }
    Ok(Space { start: base.unwrap_or(&space.start).to_vec(), ..space.clone() }.fixing(&given)?.start)
}
