//! From a table of traits and a formula to the people, response and covariates of an analysis.

use std::rc::Rc;

use super::matching::Matching;
use super::relatives::Components;
use crate::base::{Result, words};
use crate::data::{Cell, NA, Table, Vector};
use crate::genetics::pedigree::Role;
use crate::genetics::pedigree::coding::StatusCoding;
use crate::genetics::population::Genotypes;
use crate::library::regression::formula::{self, Formula};
use crate::library::regression::{Posed, aliased, pose};
use crate::numeric::regression::{Link, Problem, independent_columns};
use crate::script::{Map, Numbers, Record, Runtime, Value};

pub struct Family(pub Link);

choices!(Family: "gaussian" => Family(Link::Identity), "binomial" => Family(Link::Logit));

const SENTINEL: f64 = -9.0;

options! {
    pub struct Traits { pcs: Option<Value>, id: Option<String>, missing: Option<Numbers>, status_coding: Option<StatusCoding>, reference: Option<Map> }
}

options! {
    /// Who is a case: a column of `traits` or of the genotypes' own `samples`, by default a .fam file's phenotype.
    pub struct Status { traits: Option<Rc<Table>>, status: Option<String>, id: Option<String>, status_coding: Option<StatusCoding> }
}

/// Digits are read only when they can mean one thing.
fn read_statuses(
    name: &str,
    values: &Vector,
    given: Option<StatusCoding>,
    from_fam: bool,
) -> Result<Vec<Option<bool>>> {
    let has = |digit: &str| values.cells().any(|cell| cell.to_string() == digit);
    let coding = match (given, has("0"), has("2")) {
        (Some(coding), ..) => coding,
        (None, true, false) if from_fam => {
            bail!("the phenotype holds only 0 and 1, and in a .fam file 0 means unknown and 1 a control"; "if 1 is a case, say `status_coding: \"0/1\"`")
        }
        (None, true, true) if !from_fam => {
            bail!("`{name}` has 0, 1 and 2"; "if 0 is unknown, say `status_coding: \"1/2\"`; if it is a score, use `family: \"gaussian\"`")
        }
        (None, _, true) => StatusCoding::OneTwo,
        (None, _, false) => StatusCoding::ZeroOne,
    };
    values
        .cells()
        .map(|cell| coding.read(&cell))
        .collect::<Result<_>>()
        .map_err(|error| error.within(format_args!("`{name}`")))
}

/// There must be both cases and controls, and a note says how many.
fn statuses(
    runtime: &Runtime,
    name: &str,
    values: &Vector,
    given: Option<StatusCoding>,
    from_fam: bool,
) -> Result<Vec<Option<bool>>> {
    let (read, has) = (read_statuses(name, values, given, from_fam)?, |digit: &str| {
        values.cells().any(|cell| cell.to_string() == digit)
    });
    let [controls, cases] = [false, true].map(|status| read.iter().filter(|&&own| own == Some(status)).count());
    if controls == 0 || cases == 0 {
        bail!("`{name}` has {} and {}", words::count(cases, "case"), words::count(controls, "control"); "both are needed; check its coding");
    }
    let blanked = values.cells().zip(&read).filter(|(cell, status)| status.is_none() && *cell != Cell::Missing).count();
    let marker = if has("2") {
        " (coded 2)"
    } else if has("1") {
        " (coded 1)"
    } else {
        ""
    };
    let unknown = if blanked > 0 { format!(", and {blanked} coded as unknown") } else { String::new() };
    runtime.note(format!(
        "`{name}` has {}{marker} and {}{unknown}",
        words::count(cases, "case"),
        words::count(controls, "control")
    ));
    Ok(read)
}

impl Status {
    /// The column's name, each person's value, and whether it came from a .fam file.
    fn column(&self, runtime: &Runtime, genotypes: &Genotypes) -> Result<(&str, Vector, bool)> {
        let name = self.status.as_deref().unwrap_or("phenotype");
        match &self.traits {
            Some(_) if self.status.is_none() => bail!("say which column of `traits` is the `status`"),
            Some(table) => Ok((
                name,
                table
                    .column(name)?
                    .gather(Matching::new(runtime, genotypes, table, self.id.as_deref())?.rows.into_iter()),
                false,
            )),
            None if self.status.is_none() && genotypes.data.find(name).is_none() => {
                bail!("the genotypes do not say who is a case"; "give `#{{ traits: table, status: \"column\" }}`")
            }
            None => Ok((name, genotypes.data.column(name)?.clone(), name == "phenotype")),
        }
    }

    pub fn require(&self, runtime: &Runtime, genotypes: &Genotypes) -> Result<Vec<Option<bool>>> {
        let (name, values, from_fam) = self.column(runtime, genotypes)?;
        statuses(runtime, name, &values, self.status_coding, from_fam)
    }

    /// As [`Status::require`], but there need be no controls.
    pub fn affected(&self, runtime: &Runtime, genotypes: &Genotypes) -> Result<Vec<Option<bool>>> {
        let (name, values, from_fam) = self.column(runtime, genotypes)?;
        read_statuses(name, &values, self.status_coding.or(from_fam.then_some(StatusCoding::OneTwo)), from_fam)
    }

    /// `None` if nothing names a status, and the genotypes' own phenotype is not one with two classes.
    pub fn find(&self, runtime: &Runtime, genotypes: &Genotypes) -> Result<Option<Vec<Option<bool>>>> {
        let is_status = |column: &Vector| {
            let codes = column.cells().map(|cell| StatusCoding::OneTwo.read(&cell)).collect::<Result<Vec<_>>>();
            codes.is_ok_and(|codes| codes.contains(&Some(false)) && column.without_missing().groups().len() > 1)
        };
        let is_given =
            self.traits.is_some() || self.status.is_some() || genotypes.data.find("phenotype").is_some_and(is_status);
        is_given.then(|| self.require(runtime, genotypes)).transpose()
    }
}

pub struct Analysis {
    /// The positions among the genotyped of those who are in it.
    pub people: Vec<usize>,
    pub problem: Problem,
    pub names: Vec<String>,
    /// The id of each one who is not, and why.
    pub excluded: Table,
}

impl Traits {
    /// PLINK's -9 is missing if it stands apart from the real values. Among them it could be either.
    fn without_sentinels(&self, runtime: &Runtime, name: &str, column: &Vector) -> Result<Vector> {
        let mut codes = self.missing.as_ref().map_or(vec![SENTINEL], |codes| codes.to_vec());
        let has = |code: f64| column.cells().any(|cell| cell == Cell::Number(code));
        if Role::of(name) == Some(Role::Sex) && [0.0, 1.0, 2.0].into_iter().all(has) {
            codes.push(0.0);
        } else if has(SENTINEL) && !codes.is_empty() && !codes.contains(&SENTINEL) {
            runtime.note(format!("`{name}` has -9, which is not in `missing`, and was kept as a value"));
        }
        let is_code =
            |cell: &Cell| matches!(cell, Cell::Text(text) if text.parse().is_ok_and(|number| codes.contains(&number)));
        let Vector::Numbers(values) = column else {
            return Vector::from_cells(column.cells().map(|cell| if is_code(&cell) { Cell::Missing } else { cell }));
        };
        let count = values.iter().filter(|value| codes.contains(value)).count();
        if count > 0
            && self.missing.is_none()
            && values.iter().any(|&value| value != SENTINEL && value <= 0.6 * SENTINEL)
        {
            bail!("`{name}` has -9 in {}, among values that are as low", words::count(count, "row"); "say `missing: [-9]` if it marks a missing value, or `missing: []` if it is real");
        } else if count > 0 {
            runtime.note(format!(
                "`{name}` has a code for missing ({}) in {}",
                Vector::from(codes.to_vec()).labels().join(", "),
                words::count(count, "row")
            ));
        }
        Ok(values.iter().map(|&value| if codes.contains(&value) { NA } else { value }).collect())
    }

    /// A row for each person who matched. A name that the table lacks is looked for among the genotypes' `samples`.
    fn table(
        &self,
        runtime: &Runtime,
        genotypes: &Genotypes,
        traits: &Table,
        text: &str,
        matched: &[usize],
        rows: &[usize],
    ) -> Result<Table> {
        let (mut table, own) = (Table::default(), super::sample_table(genotypes)?.take(matched));
        let is_wanted = |name: &str| {
            formula::mentions(text, name)
                || text.contains(&format!("`{name}`"))
                || (text.contains(name) && !name.chars().all(char::is_alphanumeric))
        };
        let has_dot = text.split(['~', '+']).any(|term| term.trim() == ".");
        let is_identifier =
            |name: &str| Role::of(name).is_some_and(|role| role.is_identifier()) || self.id.as_deref() == Some(name);
        for (name, column) in
            traits.columns().filter(|column| is_wanted(column.0) || (has_dot && !is_identifier(column.0)))
        {
            table.set_column(name, self.without_sentinels(runtime, name, &column.take(rows))?)?;
        }
        own.columns()
            .filter(|column| is_wanted(column.0) && traits.find(column.0).is_none())
            .try_for_each(|(name, column)| table.set_column(name, self.without_sentinels(runtime, name, column)?))?;
        // Without the unused columns, a slip in the formula would get no hint.
        traits.columns().filter(|column| !has_dot && !is_wanted(column.0)).try_for_each(|(name, column)| {
            if table.find(name).is_none() { table.set_column(name, column.take(rows)) } else { Ok(()) }
        })?;
        Ok(table)
    }

    pub fn analysis(
        &self,
        runtime: &Runtime,
        genotypes: &Genotypes,
        traits: &Table,
        text: &str,
        link: Link,
    ) -> Result<Analysis> {
        let matching = Matching::new(runtime, genotypes, traits, self.id.as_deref())?;
        let (matched, rows): (Vec<usize>, Vec<usize>) =
            matching.rows.iter().enumerate().filter_map(|(person, row)| Some((person, (*row)?))).unzip();
        let (mut table, mut text) = (self.table(runtime, genotypes, traits, text, &matched, &rows)?, text.to_owned());
        if let Some(pcs) = &self.pcs {
            let scores =
                &Record::held_by::<Components>(pcs).ok_or_else(|| error!("`pcs` must be the result of `pca`"))?.0;
            let places = Matching::new(runtime, &genotypes.with_samples(&matched), scores, Some("id"))?.rows;
            for (name, column) in scores.columns().filter(|column| column.0.starts_with("PC")) {
                if traits.find(name).is_some() && formula::mentions(&text, name) {
                    bail!("the formula has its own `{name}`, and `pcs` would add another"; "use one or the other");
                }
                table.set_column(name, column.gather(places.iter().copied()))?;
                text += &format!(" + {name}");
            }
        }
        let formula = Formula::parse(&text, &table)?;
        if !formula.has_intercept() {
            bail!("the formula must keep its intercept");
        }
        let (name, mut outcome) = (&formula.response, formula::evaluate(runtime, &table, &formula.response)?);
        if link == Link::Logit {
            let from_fam = name == "phenotype"
                && genotypes.data.find(name).is_some()
                && traits.find(name).is_none_or(|_| traits.find("father").is_some());
            outcome = statuses(runtime, name, &outcome, self.status_coding, from_fam)?.into_iter().collect();
        } else if self.status_coding.is_some() {
            bail!("`status_coding` is for the binomial family");
        } else if outcome.without_missing().groups().len() == 2 {
            runtime.note(format!("`{name}` has just two values; for cases and controls use `family: \"binomial\"`"));
        }
        let Posed { problem, names, rows, .. } =
            pose(runtime, &table, &formula, outcome, link, None, &self.reference.clone().unwrap_or_default())?;
        let independent = independent_columns(&problem.design);
        if let Some(column) = (0..names.len()).find(|column| !independent.contains(column)) {
            return Err(aliased(&names[column]));
        } else if problem.response.iter().all(|&y| y == problem.response[0]) {
            bail!("`{name}` is the same in all {} who have no value missing", rows.len());
        }
        let (people, ids): (Vec<usize>, _) = (rows.iter().map(|&row| matched[row]).collect(), genotypes.sample_names());
        let why = |person: usize| {
            (&ids[person], if matching.rows[person].is_some() { "a missing value" } else { "not in the table" })
        };
        let lost = (0..ids.len()).filter(|person| people.binary_search(person).is_err()).map(why);
        let (ids, reasons): (Vec<_>, Vec<_>) =
            lost.chain(matching.strangers.iter().map(|id| (id, "not genotyped"))).unzip();
        Ok(Analysis {
            people,
            problem,
            names,
            excluded: Table::new([("id", Vector::texts(ids)), ("reason", Vector::texts(reasons))])?,
        })
    }
}
