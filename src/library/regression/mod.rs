//! `lm` and `glm`.

pub mod formula;

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::models::Fitted;
use crate::base::{Error, Result, words};
use crate::data::number::brief;
use crate::data::{Matrix, NA, Table, Vector};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::pedigree::coding::StatusCoding;
use crate::numeric::distributions::Distribution;
use crate::numeric::inference::{Fit, Plan};
use crate::numeric::likelihood::{Model, Space};
use crate::numeric::regression::{Link, Outcome, Problem, Solution};
use crate::script::{Map, Record, Runtime, Value};
use formula::{Formula, Levels};

#[derive(Clone, Copy, PartialEq)]
pub struct Family(pub Link);

#[derive(Clone, Copy)]
enum Scale {
    Response,
    Link,
}

choices!(Family: "gaussian" => Family(Link::Identity), "binomial" => Family(Link::Logit), "poisson" => Family(Link::Log));
choices!(Link: "identity" => Link::Identity, "logit" => Link::Logit, "probit" => Link::Probit, "log" => Link::Log);
choices!(Scale: "response" => Scale::Response, "link" => Scale::Link);

pub struct Regression {
    formula: Formula,
    levels: Levels,
    names: Vec<String>,
    problem: Problem,
    solution: Solution,
    as_fit: OnceCell<Result<Rc<Fitted>>>,
}

functions! {
    /// Least squares. The formula is as in R: `a + b`, `a:b`, `a * b`, `- 1`, `.`, `factor(g)`, `offset(x)`, `log(x)`
    /// and `I(x^2)`. A text column is a factor, whose first level in the alphabet is the baseline unless `reference`
    /// names another. Rows with a missing value are left out, with a note. `weights` names a column of precisions.
    /// Properties: `estimate`, `se`, `p_value`, `table`, `covariance`, `fitted`, `residuals`, `sigma`, `r_squared`,
    /// `loglik`, `aic`, `n`, `df_residual`, `model`. It works with `confint`, `lrt` and `compare`.
    /// > let people = table(#{ height: [160, 166, 171, 175, 183], g: [0, 1, 0, 1, 2], sex: ["F", "F", "M", "M", "M"] });
    /// > lm(people, "height ~ g + sex")
    fn lm(data: Rc<Table>, formula: String; weights: Option<String>, reference: Option<Map>) using runtime {
        regress(runtime, &data, &formula, Link::Identity, weights, &reference.unwrap_or_default(), false)?
    }

    /// A logistic, probit or Poisson regression, with the formulas of `lm`. A binomial response is 0 and 1, true and
    /// false, yes and no, or case and control; with `trials`, which names a column, it counts successes. A coefficient
    /// that separation drives to infinity is NA, and is named in `separated`; `firth` gives a penalised fit that is
    /// always finite. The other properties are those of `lm`, with `deviance` in place of `sigma` and `r_squared`.
    /// > let people = table(#{ case: [0, 0, 1, 0, 1, 1, 0, 1], genotype: [0, 0, 0, 1, 1, 1, 2, 2] });
    /// > glm(people, "case ~ genotype", #{ family: "binomial" }).estimate.genotype
    fn glm(data: Rc<Table>, formula: String; family: Family, link: Option<Link>, trials: Option<String>, reference: Option<Map>, firth: bool = false) using runtime {
        let link = match (family.0, link.unwrap_or(family.0)) {
            (usual, link) if usual != link && (usual, link) != (Link::Logit, Link::Probit) => bail!("this family does not take that link"),
            (usual, _) if usual != Link::Logit && trials.is_some() => bail!("`trials` is for the binomial family"),
            (_, link) if firth && link != Link::Logit => bail!("`firth` is for logistic regression"),
            (_, link) => link,
        };
        regress(runtime, &data, &formula, link, trials, &reference.unwrap_or_default(), firth)?
    }

    /// What a regression predicts for the rows of a table, or of a map of columns. With `se`, a table of `fit` and `se`.
    /// > let line = lm(table(#{ x: [1, 2, 3, 4], y: [2.1, 3.9, 6.2, 7.8] }), "y ~ x");
    /// > predict(line, #{ x: [0, 10] })
    fn predict(regression: Value, data: Value; scale: Scale = "response", se: bool = false) using runtime {
        let regression = Record::held_by::<Regression>(&regression).ok_or_else(|| error!("expected the result of `lm` or `glm`"))?;
        let table = regression.predict(runtime, &super::tables::build(&data)?, scale)?;
        if se { Value::from(table) } else { table.column("fit")?.clone().into() }
    }
}

/// A binomial response as shares of its trials, and any other as numbers that suit the link.
pub fn response(name: &str, values: &Vector, link: Link, trials: Option<&[f64]>) -> Result<Vec<f64>> {
    let is_binomial = matches!(link, Link::Logit | Link::Probit);
    let numbers = match values {
        Vector::Texts(_) if is_binomial => {
            values.cells().map(|cell| Ok(StatusCoding::ZeroOne.read(&cell)?.map_or(NA, f64::from))).collect()
        }
        _ => values.numbers().map(|numbers| numbers.to_vec()),
    };
    let numbers = numbers.map_err(|error| error.within(format_args!("`{name}`")))?;
    let most = |row: usize| if is_binomial { trials.map_or(1.0, |trials| trials[row]) } else { f64::INFINITY };
    let is_bad = |&row: &usize| {
        !numbers[row].is_finite()
            || (link != Link::Identity && (numbers[row].fract() != 0.0 || !(0.0..=most(row)).contains(&numbers[row])))
    };
    if let Some(row) = (0..numbers.len()).find(is_bad) {
        let hint = if is_binomial {
            format!("it must be 0 or 1, or a count of `trials`; for 1/2 coding write \"{name} == 2 ~ ..\"")
        } else {
            "it must be finite, and for a Poisson model a count".to_owned()
        };
        bail!("the response `{name}` has the value {}", values.get(row); "{hint}");
    }
    Ok(numbers.iter().enumerate().map(|(row, y)| if is_binomial { y / most(row) } else { *y }).collect())
}

/// A formula's problem on the rows that are complete.
pub struct Posed {
    pub problem: Problem,
    pub names: Vec<String>,
    pub rows: Vec<usize>,
    levels: Levels,
}

pub fn aliased(name: &str) -> Error {
    error!("`{name}` is constant, or a combination of the terms before it"; "drop it from the formula")
}

pub fn regress(
    runtime: &Runtime,
    data: &Table,
    text: &str,
    link: Link,
    weights: Option<String>,
    reference: &Map,
    firth: bool,
) -> Result<Record> {
    let formula = Formula::parse(text, data)?;
    let outcome = formula::evaluate(runtime, data, &formula.response)?;
    let Posed { problem, names, rows, levels } = pose(runtime, data, &formula, outcome, link, weights, reference)?;
    match if firth { problem.solve_penalised() } else { problem.solve() }? {
        Outcome::Aliased(column) => Err(aliased(&names[column])),
        Outcome::Solved(solution) => {
            let as_fit = if firth {
                OnceCell::from(Err(
                    error!("a Firth fit has only its Wald tests and SEs"; "fit without `firth` for a profile or an LRT"),
                ))
            } else {
                OnceCell::new()
            };
            Regression { formula, levels, names, problem, solution, as_fit }.record(runtime, text, &rows, data.height())
        }
    }
}

pub fn pose(
    runtime: &Runtime,
    data: &Table,
    formula: &Formula,
    outcome: Vector,
    link: Link,
    weights: Option<String>,
    reference: &Map,
) -> Result<Posed> {
    let mut columns = formula.evaluate(runtime, data)?;
    columns.push(outcome);
    columns.push(
        weights.map_or_else(|| Ok(vec![1.0; data.height()].into()), |name| formula::evaluate(runtime, data, &name))?,
    );
    let rows: Vec<usize> =
        (0..data.height()).filter(|&row| columns.iter().all(|column| !column.is_missing(row))).collect();
    if rows.len() < data.height() {
        runtime.note(format!(
            "the regression leaves out {} of {}, for missing values",
            data.height() - rows.len(),
            words::count(data.height(), "row")
        ));
        columns.iter_mut().for_each(|column| *column = column.take(&rows));
    }
    let [.., offset, outcome, weights] = &columns[..] else { unreachable!("three were added") };
    let (weights, offset, predictors) = (weights.numbers()?, offset.numbers()?, &columns[..columns.len() - 2]);
    if !weights
        .iter()
        .all(|&weight| weight > 0.0 && weight.is_finite() && (link == Link::Identity || weight.fract() == 0.0))
    {
        bail!("weights must be positive, and trials whole numbers too");
    }
    let levels = formula.levels(predictors, reference)?;
    let (names, design) = formula.design(predictors, &levels)?;
    if names.is_empty() || rows.len() < names.len() + usize::from(link == Link::Identity) {
        bail!(
            "there are {} for {}",
            words::count(rows.len(), "complete row"),
            words::count(names.len(), "coefficient")
        );
    } else if let Some(column) = design
        .column_iter()
        .position(|column| !column.iter().all(|x| x.is_finite()))
        .map(|j| &*names[j])
        .or(offset.iter().any(|x| x.is_infinite()).then_some("offset"))
    {
        bail!("`{column}` has an infinite value");
    }
    let response = response(&formula.response, outcome, link, Some(&weights))?.into();
    Ok(Posed { problem: Problem { link, design: Arc::new(design), response, weights, offset }, names, rows, levels })
}

impl Regression {
    fn residual_df(&self) -> f64 {
        (self.problem.response.len() - self.names.len()) as f64
    }

    fn model(&self) -> Result<Model> {
        let (mut space, problem) = (Space::default(), self.problem.clone());
        // Starting from nothing lets a separated fit see which way it runs.
        let is_separated = self.solution.diverging.contains(&true);
        self.names.iter().zip(&self.solution.coefficients).try_for_each(|(name, &start)| {
            space.scalar(name, if is_separated { 0.0 } else { start }, Space::REAL).map(drop)
        })?;
        if problem.link == Link::Identity {
            space.scalar(
                "(sigma)",
                (self.solution.deviance / problem.response.len() as f64).sqrt(),
                Space::POSITIVE,
            )?;
        }
        Ok(Model::new(space, move |parameters| Ok(problem.terms(parameters))))
    }

    /// The same fit as a general one, made when a profile or test first asks for it.
    pub fn as_fit(&self) -> Result<Rc<Fitted>> {
        let make = || {
            let mut fitted = Fitted::from(Fit::new(&self.model()?, &Plan::safe(1))?);
            if self.problem.link == Link::Identity {
                fitted
                    .covariance
                    .view_mut((0, 0), self.solution.covariance.shape())
                    .copy_from(&self.solution.covariance);
                fitted.residual_df = Some(self.residual_df());
            } else if !self.solution.diverging.contains(&true) {
                fitted.regression = Some(self.problem.clone());
            }
            Ok(Rc::new(fitted))
        };
        self.as_fit.get_or_init(make).clone()
    }

    fn predict(&self, runtime: &Runtime, data: &Table, scale: Scale) -> Result<Table> {
        if self.solution.diverging.contains(&true) {
            bail!("this fit has separation, so its predictions are not defined");
        }
        let columns = self.formula.evaluate(runtime, data)?;
        let (design, offset, link) =
            (self.formula.design(&columns, &self.levels)?.1, columns[columns.len() - 1].numbers()?, self.problem.link);
        let (eta, spread) = (
            &design * &self.solution.coefficients,
            (&design * &self.solution.covariance).component_mul(&design).column_sum(),
        );
        let row = |i: usize| match (scale, link, eta[i] + offset[i]) {
            (Scale::Link, _, eta) | (_, Link::Identity, eta) => (eta, spread[i].sqrt()),
            (_, Link::Logit, eta) => (link.mean(eta), spread[i].sqrt() * link.mean(eta) * link.mean(-eta)),
            (_, Link::Probit, eta) => (link.mean(eta), spread[i].sqrt() * Distribution::STANDARD_NORMAL.density(eta)),
            (_, Link::Log, eta) => (eta.exp(), spread[i].sqrt() * eta.exp()),
        };
        let (fit, se): (Vec<f64>, Vec<f64>) = (0..data.height()).map(row).unzip();
        Table::new([("fit", fit.into()), ("se", se.into())])
    }

    /// `fitted` and `residuals` have a place for every row of the data, with NA in those left out.
    fn record(self, runtime: &Runtime, formula: &str, rows: &[usize], height: usize) -> Result<Record> {
        let (Solution { diverging, deviance, ln_likelihood, .. }, link) = (&self.solution, self.problem.link);
        let (names, is_linear, size) = (&self.names, link == Link::Identity, self.names.len());
        let covariance = DMatrix::from_fn(size, size, |i, j| {
            if diverging[i] || diverging[j] { NA } else { self.solution.covariance[(i, j)] }
        });
        let estimate: Vec<f64> =
            (0..size).map(|j| if diverging[j] { NA } else { self.solution.coefficients[j] }).collect();
        let se: Vec<f64> = (0..size).map(|j| covariance[(j, j)].sqrt()).collect();
        let statistic: Vec<f64> = estimate.iter().zip(&se).map(|(estimate, se)| estimate / se).collect();
        let law =
            if is_linear { Distribution::StudentT { df: self.residual_df() } } else { Distribution::STANDARD_NORMAL };
        let p_value: Vec<f64> = statistic.iter().map(|statistic| 2.0 * law.tail(statistic.abs(), true)).collect();
        let numbers = [("estimate", &estimate), ("se", &se), ("statistic", &statistic), ("p_value", &p_value)];
        let table = Table::new(
            [("term", Vector::texts(names))]
                .into_iter()
                .chain(numbers.map(|(name, values)| (name, values.clone().into()))),
        )?;
        let (mut fitted, mut residuals) = (vec![NA; height], vec![NA; height]);
        for ((&row, &eta), y) in rows.iter().zip(&self.solution.predictor).zip(self.problem.response.iter()) {
            fitted[row] = link.mean(eta);
            residuals[row] = y - fitted[row];
        }
        let separated: Vec<String> =
            names.iter().zip(diverging).filter(|pair| *pair.1).map(|pair| pair.0.clone()).collect();
        let warning = (!separated.is_empty()).then(|| {
            format!("separation: {} would be infinite; `confint` and `lrt` still apply", words::quoted_list(&separated))
        });
        warning.iter().for_each(|warning| runtime.note(warning));
        let (aic, by_name) =
            (2.0 * ((size + usize::from(is_linear)) as f64 - ln_likelihood), |values| Map::zip(names.clone(), values));
        let measures = if is_linear {
            vec![("sigma", (deviance / self.residual_df()).sqrt()), ("r_squared", self.r_squared())]
        } else {
            vec![("deviance", *deviance)]
        };
        let measures = [measures, vec![("loglik", *ln_likelihood), ("aic", aic), ("n", rows.len() as f64)]].concat();
        let title = ["Linear", "Logistic", "Probit", "Poisson"][link as usize];
        let (fitted, residuals) = (Arc::new(fitted), Arc::new(residuals));
        let chart = Chart::new("Residuals", "fitted", "observed - fitted")
            .with(Mark::Points { x: fitted.clone(), y: residuals.clone() })
            .with(Mark::Horizontal(0.0));
        let record = Record::new("regression", format!("{title} regression: {formula}"))
            .field("estimate", by_name(estimate))
            .field("se", by_name(se))
            .field("p_value", by_name(p_value))
            .field("table", table.clone())
            .field("covariance", Matrix::labelled(covariance, names.clone()))
            .field("fitted", Vector::Numbers(fitted))
            .field("residuals", Vector::Numbers(residuals))
            .field("df_residual", self.residual_df())
            .field("iterations", self.solution.iterations)
            .field("separated", separated)
            .field("model", self.model().map_or(Value::NA, Value::from))
            .show(Block::Table(table))
            .show(Block::fields(measures.iter().map(|&(name, value)| (name, brief(value)))))
            .notes(warning)
            .picture("residuals", move |_| Ok(chart.clone().into()));
        Ok(measures.into_iter().fold(record, |record, (name, value)| record.field(name, value)).holding(Rc::new(self)))
    }

    fn r_squared(&self) -> f64 {
        let Problem { response, weights, offset, .. } = &self.problem;
        let pairs = || response.iter().zip(offset.iter()).map(|(y, offset)| y - offset).zip(weights.iter());
        let centre = if self.formula.has_intercept() {
            pairs().map(|(y, weight)| y * weight).sum::<f64>() / weights.iter().sum::<f64>()
        } else {
            0.0
        };
        1.0 - self.solution.deviance / pairs().map(|(y, weight)| weight * (y - centre).powi(2)).sum::<f64>()
    }
}
