//! A segregation model's penetrance: its parameters, and the class of each person.

use std::rc::Rc;

use indexmap::IndexSet;

use super::{Design, Mode};
use crate::base::Result;
use crate::data::{Table, Vector, summary};
use crate::genetics::segregation::penetrance::{Chances, Penetrance, Profile, Standard};
use crate::library::models::declare::space_of;
use crate::library::models::scripted::{Callback, traced_point};
use crate::library::models::shaped;
use crate::library::pedigrees::Families;
use crate::numeric::autodiff::{Real, Var};
use crate::numeric::likelihood::{Block, Shape, Space};
use crate::script::value::traced;
use crate::script::{Argument, Function, Map, Probability, Runtime, Value};

type Built = (Rc<dyn Penetrance>, Vec<Option<usize>>);

struct Classes {
    /// A row that has each distinct set of covariates.
    profiles: Vec<usize>,
    /// Each class's profile and phenotype.
    classes: Vec<(usize, f64)>,
    of_people: Vec<Option<usize>>,
}

/// With `complete`, a person who lacks a covariate has no class.
fn classify(covariates: &Table, phenotypes: &[f64], complete: bool) -> Result<Classes> {
    let groups = if covariates.width() == 0 {
        vec![(0..phenotypes.len()).collect()]
    } else {
        covariates.groups(&covariates.names().map(String::from).collect::<Vec<_>>())?
    };
    let (mut known, mut profiles, mut of_people) =
        (IndexSet::<_, foldhash::fast::RandomState>::default(), Vec::new(), vec![None; phenotypes.len()]);
    for rows in
        groups.iter().filter(|rows| !complete || covariates.columns().all(|(_, column)| !column.is_missing(rows[0])))
    {
        for &row in rows.iter().filter(|&&row| !phenotypes[row].is_nan()) {
            of_people[row] = Some(known.insert_full((profiles.len(), phenotypes[row].to_bits())).0);
        }
        profiles.push(rows[0]);
    }
    Ok(Classes {
        profiles,
        classes: known.into_iter().map(|(profile, bits)| (profile, f64::from_bits(bits))).collect(),
        of_people,
    })
}

fn columns<'a>(families: &Families, names: impl IntoIterator<Item = &'a String>) -> Result<Table> {
    Table::new(
        names
            .into_iter()
            .collect::<IndexSet<_>>()
            .into_iter()
            .map(|name| Ok((name.clone(), families.column(name)?)))
            .collect::<Result<Vec<_>>>()?,
    )
}

/// For each liability class, the position of the parameter for 0, 1 and 2 copies.
fn add_levels(
    space: &mut Space,
    mode: Mode,
    labels: Option<Vec<String>>,
    measured: Option<[f64; 2]>,
    ordered: bool,
) -> Result<Vec<[usize; 3]>> {
    let (names, by_copies): (&[&str], [usize; 3]) = match (mode, measured.is_some()) {
        (Mode::Sporadic, false) => (&["c"], [0; 3]),
        (Mode::Sporadic, true) => (&["mean"], [0; 3]),
        (Mode::Dominant, false) => (&["f", "c"], [1, 0, 0]),
        (Mode::Dominant, true) => (&["mean1", "mean0"], [1, 0, 0]),
        (Mode::Recessive, false) => (&["f", "c"], [1, 1, 0]),
        (Mode::Recessive, true) => (&["mean2", "mean0"], [1, 1, 0]),
        (Mode::Codominant, false) => (&["f2", "f1", "f0"], [2, 1, 0]),
        (Mode::Codominant, true) => (&["mean2", "mean1", "mean0"], [2, 1, 0]),
    };
    let (count, mut firsts) = (labels.as_ref().map_or(1, Vec::len), Vec::new());
    for (rank, name) in names.iter().enumerate() {
        let height = 1.0 - rank as f64 / (names.len().max(2) - 1) as f64;
        let (start, bounds) = measured
            .map_or((0.1 + 0.5 * height, Space::UNIT), |[mean, sd]| (mean + sd * (1.3 * height - 0.3), Space::REAL));
        firsts.push(
            space.add(name, labels.clone().map_or(Shape::Scalar, Shape::Named), &vec![start; count], bounds)?.start,
        );
    }
    space.orders.extend(
        firsts
            .windows(2)
            .filter(|_| ordered)
            .flat_map(|pair| (0..count).map(|class| [pair[0] + class, pair[1] + class])),
    );
    Ok((0..count).map(|class| by_copies.map(|rank| firsts[rank] + class)).collect())
}

pub fn standard(
    families: &Families,
    design: &Design,
    phenotypes: &[f64],
    is_measured: bool,
    mode: Mode,
    space: &mut Space,
) -> Result<Built> {
    let covariates = design.covariates.clone().unwrap_or_default().0;
    let table = columns(families, design.liability.iter().chain(&covariates).chain(&design.age))?;
    let Classes { profiles, classes, of_people } = classify(&table, phenotypes, true)?;
    let known = |values: &[f64]| {
        values.iter().zip(&of_people).filter(|pair| pair.1.is_some()).map(|pair| *pair.0).collect::<Vec<_>>()
    };
    let moments = |values: &[f64]| {
        [
            summary::mean(&known(values)),
            Some(summary::variance(&known(values)).sqrt()).filter(|sd| *sd > 0.0).unwrap_or(1.0),
        ]
    };
    if classes.is_empty() || (is_measured && design.age.is_some()) {
        bail!("someone must have a phenotype and every covariate, and `age` is for a disease"; "for a measurement, list age among the `covariates`");
    }
    let liability = design.liability.as_ref().map(|name| table.column(name)).transpose()?;
    let labels = liability.map(|column| {
        column
            .take(&classes.iter().map(|class| profiles[class.0]).collect::<Vec<_>>())
            .sorted(false)
            .labels()
            .into_iter()
            .collect::<IndexSet<_>>()
    });
    let measured = is_measured.then(|| moments(phenotypes));
    let levels =
        add_levels(space, mode, labels.clone().map(|labels| labels.into_iter().collect()), measured, design.ordered)?;
    let measurement = measured
        .map(|[_, sd]| {
            space
                .scalar("sd", 0.8 * sd, Space::POSITIVE)
                .map(|position| (position, design.threshold.unwrap_or(f64::NAN)))
        })
        .transpose()?;
    let (mut effects, mut centred) = (Vec::new(), Vec::new());
    for name in &covariates {
        for (name, values) in numeric(name, table.column(name)?)? {
            effects.push(space.scalar(&name, 0.0, Space::REAL)?);
            let mean = moments(&values)[0];
            centred.push(values.iter().map(|value| value - mean).collect::<Vec<_>>());
        }
    }
    let ages = design.age.as_ref().map(|name| table.column(name)?.numbers()).transpose()?;
    let add_onset = |[mean, sd]: [f64; 2]| {
        Ok([space.scalar("onset_mean", mean, Space::REAL)?, space.scalar("onset_sd", sd, Space::POSITIVE)?])
    };
    let onset: Option<Result<[usize; 2]>> = ages.as_ref().map(|ages| moments(ages)).map(add_onset);
    let profile = |&row: &usize| Profile {
        liability: liability
            .zip(labels.as_ref())
            .and_then(|(column, labels)| labels.get_index_of(&column.get(row).to_string()))
            .unwrap_or(0),
        covariates: centred.iter().map(|values| values[row]).collect(),
        age: ages.as_ref().map_or(f64::INFINITY, |ages| ages[row]),
    };
    Ok((
        Rc::new(Standard {
            levels,
            effects,
            onset: onset.transpose()?,
            measurement,
            profiles: profiles.iter().map(profile).collect(),
            classes,
        }),
        of_people,
    ))
}

/// A covariate as numbers: itself, or an indicator for each level of text after the first.
fn numeric(name: &str, column: &Vector) -> Result<Vec<(String, Vec<f64>)>> {
    let Vector::Texts(_) = column else { return Ok(vec![(name.to_owned(), column.numbers()?.to_vec())]) };
    let (labels, levels) =
        (column.labels(), column.without_missing().sorted(false).labels().into_iter().collect::<IndexSet<_>>());
    if levels.len() > 30 {
        return Err(column
            .numbers()
            .err()
            .unwrap_or_else(|| error!("it has too many levels"))
            .within(format_args!("`{name}`")));
    }
    Ok(levels
        .iter()
        .skip(1)
        .map(|level| (format!("{name}_{level}"), labels.iter().map(|label| f64::from(label == level)).collect()))
        .collect())
}

struct Scripted {
    callback: Callback,
    blocks: Vec<Block>,
    /// What the function is told of a person, for each profile.
    people: Vec<Value>,
    classes: Vec<(usize, f64)>,
}

pub fn scripted(
    runtime: &Runtime,
    families: &Families,
    design: &Design,
    phenotypes: &[f64],
    function: &Function,
    parameters: Option<&Map>,
    space: &mut Space,
) -> Result<Built> {
    if design.liability.is_some() || design.age.is_some() {
        bail!("your own `penetrance` replaces `liability` and `age`"; "read them from its third argument, the person");
    }
    if let Some(parameters) = parameters {
        *space = space.merged(&space_of(parameters)?)?.0;
    }
    let table = match (function.arity(), &design.covariates) {
        (Some(2), _) => Table::default(),
        (_, Some(names)) => columns(families, &names.0)?,
        (_, None) => families.table()?,
    };
    let Classes { profiles, classes, of_people } = classify(&table, phenotypes, design.covariates.is_some())?;
    let people = profiles.iter().map(|&row| Map::row(&table, row).into()).collect();
    Ok((
        Rc::new(Scripted {
            callback: Callback::new(runtime, function.clone()),
            blocks: space.blocks.clone(),
            people,
            classes,
        }),
        of_people,
    ))
}

impl Scripted {
    fn chances<R: Real>(&self, point: &Value, read: fn(&Value) -> Result<R>) -> Result<Vec<Chances<R>>> {
        let class = |&(profile, phenotype): &(usize, f64)| {
            let risk = |copies: usize| {
                let arguments = [point.clone(), copies.into(), self.people[profile].clone()];
                read(&self.callback.call(&arguments[..self.callback.function.arity().unwrap_or(3).min(3)])?)
                    .map_err(|error| error.within("the penetrance"))
            };
            Ok(Chances::binary([risk(0)?, risk(1)?, risk(2)?], phenotype == 1.0))
        };
        self.classes.iter().map(class).collect()
    }
}

impl Penetrance for Scripted {
    fn recorded(&self, parameters: Var) -> Result<Vec<Chances<Var>>> {
        self.callback.runtime()?.begin_recording();
        let read = |value: &Value| {
            let risk = traced::lift(value)?;
            // Outside 0 to 1 the plain version refuses, and so must every replay.
            let is_inside = (risk * risk.complement())
                .compare(crate::numeric::arithmetic::Comparison::GreaterOrEqual, 0.0.into())
                == [Some(true)];
            if is_inside { Ok(risk) } else { Err(error!("it is not a probability")) }
        };
        self.chances(&traced_point(&self.blocks, parameters), read)
    }

    fn plain(&self, point: &[f64]) -> Result<Vec<Chances<f64>>> {
        let read = |value: &Value| {
            Probability::cast(value).map(|risk| risk.0).map_err(|error| error.with_kind(crate::base::ErrorKind::Domain))
        };
        self.chances(&shaped(&self.blocks, |i| point[i].into(), |range| point[range].to_vec().into()), read)
    }

    fn risk_class(&self, class: usize) -> usize {
        self.classes[class].0
    }

    fn is_scripted(&self) -> bool {
        true
    }
}
