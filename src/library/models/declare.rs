//! Declaring a model, and looking at it at one point.

use std::rc::Rc;

use super::scripted::Scripted;
use super::{assignments, point_in, point_value};
use crate::base::Result;
use crate::data::Matrix;
use crate::data::number::brief;
use crate::display::Block;
use crate::numeric::likelihood::{Evaluator, Local, Model, Shape, Space};
use crate::script::{Argument, Counts, Function, Map, Names, Numbers, Object, Value};

#[derive(Clone)]
struct Parameter {
    shape: Shape,
    start: Vec<f64>,
    bounds: [f64; 2],
    sums_to_one: bool,
}

impl Parameter {
    fn new(start: &Value, bounds: [f64; 2]) -> Result<Self> {
        let (shape, start) = match start {
            Value::Map(_) => {
                let (keys, values) = Counts::cast(start)?.0.into_iter().unzip();
                (Shape::Named(keys), values)
            }
            _ => (if start.is_sequence() { Shape::Vector } else { Shape::Scalar }, Numbers::cast(start)?.to_vec()),
        };
        if start.is_empty() {
            bail!("there is no starting value");
        } else if let Some(&bad) = start.iter().find(|x| !x.is_finite() || !(bounds[0]..=bounds[1]).contains(*x)) {
            bail!("the start {} is not a finite number from {} to {}", brief(bad), brief(bounds[0]), brief(bounds[1]));
        }
        Ok(Self { shape, start, bounds, sums_to_one: false })
    }
}

impl Object for Parameter {
    fn kind(&self) -> &'static str {
        "parameter"
    }

    fn blocks(&self) -> Result<Vec<Block>> {
        let [low, high] = self.bounds.map(brief);
        Ok(vec![Block::Text(format!(
            "a parameter from {low} to {high}, starting at {}",
            Value::from(self.start.clone()).sketch()
        ))])
    }
}

functions! {
    /// A parameter that can be any number. Like the other kinds, it takes one start, a vector of them, or a map.
    /// > real([0, 0])
    fn real(start: Value) { Value::object(Parameter::new(&start, Space::REAL)?) }

    /// A parameter that is 0 or more.
    /// > positive(1)
    fn positive(start: Value) { Value::object(Parameter::new(&start, Space::POSITIVE)?) }

    /// A parameter from 0 to 1.
    /// > probability(0.5)
    fn probability(start: Value) { Value::object(Parameter::new(&start, Space::UNIT)?) }

    /// A parameter from `low` to `high`, either of which may be infinite.
    /// > between(0, 0.5, 0.25)
    fn between(low: f64, high: f64, start: Value) {
        if low >= high {
            bail!("`low` must be below `high`"; "to hold a parameter at one value, use `fixed`");
        }
        Value::object(Parameter::new(&start, [low, high])?)
    }

    /// Shares that sum to 1, as a vector or a map. The start is scaled to do so.
    /// > simplex(#{ A: 1, B: 1, O: 1 })
    fn simplex(start: Value) {
        let Parameter { shape, start, .. } = Parameter::new(&start, Space::POSITIVE)?;
        let total: f64 = start.iter().sum();
        if start.len() < 2 || total == 0.0 {
            bail!("a simplex needs two shares or more, not all zero");
        }
        Value::object(Parameter { shape, start: start.iter().map(|share| share / total).collect(), bounds: Space::UNIT, sums_to_one: true })
    }

    /// A model, from its parameters and a function of them. The function gives the log-likelihood, or a vector with a
    /// term for each observation, which SGD, scoring, the bootstrap and robust errors need. With `counts`, each term is
    /// the log probability of a class, and is counted so many times. `constraints` are like "f >= c". A plain number
    /// declares a real parameter. `a + b` is the model for the data of both. Properties: `parameters`, `start`, `df`.
    /// > let model = log_likelihood(#{ f: probability(0.5) }, |p| 6 * log(p.f) + 2 * log(1 - p.f));
    /// > model.at(#{ f: 0.7 })
    fn log_likelihood(parameters: Map, f: Function; constraints: Option<Names>, fixed: Option<Map>, counts: Option<Value>) using runtime {
        let mut space = space_of(&parameters)?;
        constraints.unwrap_or_default().0.iter().try_for_each(|text| add_order(&mut space, text))?;
        let space = space.fixing(&assignments(&space, &fixed.unwrap_or_default())?)?;
        let counts = counts.map(|counts| if let Value::Map(map) = counts { map.values().cloned().collect::<Vec<_>>().into() } else { counts });
        let counts = counts.as_ref().map(Numbers::cast).transpose()?.map(|counts| counts.to_vec());
        if counts.iter().flatten().any(|count| !(0.0..f64::INFINITY).contains(count)) {
            bail!("`counts` must be finite and not negative");
        }
        Model { counts, ..Model::new(space.clone(), Scripted::new(runtime, &space, f)) }
    }

    /// A model's log-likelihood at a point, which is a map with a value for each parameter that is not fixed.
    /// > let model = lod_counts(12, 28).model;
    /// > (model.at(#{ theta: 0.3 }) - model.at(#{ theta: 0.5 })) / log(10)
    fn at(model: Rc<Model>, point: Map) {
        let point = point_in(&model.space, &point, None)?;
        let total = model.total(&point)?;
        if total.is_nan() { Some(Evaluator::new(&model, &point)?.value(&point)?).filter(|limit| limit.is_finite()).unwrap_or(total) } else { total }
    }

    /// The gradient of the log-likelihood at a point. The shares of a simplex are each varied alone.
    /// > score(lod_counts(12, 28), #{ theta: 0.5 })
    fn score(model: Rc<Model>, point: Map) { point_value(&model.space, local(&model, &point, false)?.gradient.as_slice()) }

    /// Minus the Hessian of the log-likelihood at a point, or with `expected` its mean, for a model with `counts` of all
    /// its classes.
    /// > information(lod_counts(12, 28), #{ theta: 0.3 })
    fn information(model: Rc<Model>, point: Map; expected: bool = false) {
        let matrix = if expected {
            let point = point_in(&model.space, &point, None)?;
            let found = Evaluator::new(&model, &point)?.expected_information(&released(&model.space), &point)?;
            found.ok_or_else(|| error!("this model has no expected information"; "give `counts`, and a term for every class"))?
        } else {
            local(&model, &point, true)?.information
        };
        Matrix::labelled(matrix, model.space.names.clone())
    }
}

pub fn released(space: &Space) -> Space {
    Space { fixed: vec![false; space.len()], ..space.clone() }
}

fn local(model: &Model, point: &Map, with_information: bool) -> Result<Local> {
    let point = point_in(&model.space, point, None)?;
    let mut evaluator = Evaluator::new(model, &point)?;
    evaluator.require_finite(&point)?;
    evaluator.local(&released(&model.space), &point, with_information)
}

pub fn space_of(parameters: &Map) -> Result<Space> {
    let mut space = Space::default();
    for (name, value) in parameters.iter() {
        let declared = value
            .downcast::<Parameter>()
            .map_or_else(|| Parameter::new(value, Space::REAL), |parameter| Ok((*parameter).clone()));
        let Parameter { shape, start, bounds, sums_to_one } =
            declared.map_err(|error| error.within(format_args!("`{name}`")))?;
        let range = space.add(name, shape, &start, bounds)?;
        space.simplexes.extend(sums_to_one.then(|| range.collect()));
    }
    if space.is_empty() {
        bail!("there are no parameters"; "declare them as in `#{{ p: probability(0.5) }}`");
    }
    Ok(space)
}

/// Reads a chain such as "a >= b >= c" or "c <= f".
fn add_order(space: &mut Space, text: &str) -> Result<()> {
    let mut chain = text
        .split(['<', '>'])
        .map(|name| space.position(name.trim_start_matches('=').trim()))
        .collect::<Result<Vec<_>>>();
    if text.contains('<') == text.contains('>') {
        chain = Err(error!("it has no single direction"));
    }
    let chain = chain.map_err(|error| {
        error
            .within(format_args!("the constraint {text:?}"))
            .or_hint(|| "write it as \"f >= c\"; a bound belongs in `between`".to_owned())
    })?;
    if let Some(&share) = chain.iter().find(|i| space.simplexes.iter().any(|set| set.contains(i))) {
        bail!("`{}` is part of a simplex, which cannot also be ordered", space.names[share]);
    }
    space
        .orders
        .extend(chain.windows(2).map(|pair| if text.contains('>') { [pair[0], pair[1]] } else { [pair[1], pair[0]] }));
    // A start on the wrong side is put in order, and not squeezed onto the constraint.
    for &[high, low] in space.orders.iter().cycle().take(space.orders.len().pow(2)) {
        if space.start[high] < space.start[low] && space.bounds[high] == space.bounds[low] {
            space.start.swap(high, low);
        }
    }
    Ok(())
}
