//! What a segregation model says of particular families, and new families drawn from it.

use std::rc::Rc;

use super::{Source, source};
use crate::base::{Error, Result, limits};
use crate::data::{Cell, NA, Table, Vector};
use crate::display::{Block, Figure};
use crate::genetics::pedigree::{Chromosome, Origin, Repairs, Role, Sex, from_table};
use crate::genetics::segregation::Observation;
use crate::library::models::{Fitted, point_in};
use crate::library::pedigrees::{Families, Id, drawing};
use crate::numeric::likelihood::Model;
use crate::script::{Argument, Count, Map, PlotRequest, Record, Runtime, Value};

/// A segregation model with values for its parameters.
struct Placed {
    source: Rc<Source>,
    point: Vec<f64>,
}

impl Placed {
    /// A fit's estimate, with any changes that `point` makes; or a model at `point`.
    fn new(model: &Value, point: Option<Map>) -> Result<Self> {
        let (fitted, model) = (Record::held_by::<Fitted>(model), Rc::<Model>::cast(model)?);
        fitted.iter().try_for_each(|fitted| fitted.fit.failure.clone().map_or(Ok(()), Err))?;
        Ok(Self {
            source: source(&model)?,
            point: point_in(
                &model.space,
                &point.unwrap_or_default(),
                fitted.as_ref().map(|fitted| fitted.fit.point()),
            )?,
        })
    }

    fn families(&self) -> Families {
        Families::new(self.source.model.sample.families.clone())
    }

    fn family(&self, name: Option<Id>) -> Result<usize> {
        let names = self.families().family_names();
        match name {
            None if names.len() == 1 => Ok(0),
            None => bail!("the model has {} families", names.len(); "say which with `family`"),
            Some(Id(name)) => {
                names.iter().position(|known| *known == name).ok_or_else(|| Error::unknown("family", &name, &names))
            }
        }
    }
}

functions! {
    /// Each family's share of the log-likelihood. Like the next few functions, it takes a segregation fit, or a model and
    /// a point.
    /// > let family = annotate(nuclear(2), #{ affected: [true, false, true, false] });
    /// > family_loglik(segregation(family, #{ inheritance: "dominant", ascertainment: "none" }), #{ q: 0.05, f: 0.8, c: 0 })
    fn family_loglik(model: Value, point: Option<Map>) {
        let placed = Placed::new(&model, point)?;
        Table::new([("family", Vector::texts(placed.families().family_names())), ("loglik", placed.source.model.by_family(&placed.point)?.into())])?
    }

    /// Each person's chances of 0, 1 and 2 copies of the allele given the whole family, the chance of being a `carrier`,
    /// and the `risk` of disease for someone with those chances. `family` keeps to one. Its plot writes both under each person.
    /// Property: `table`.
    /// > let family = annotate(nuclear(2).add_children(3, "wife", 2), #{ affected: #{ "1": true, "3": false, "5": true, "6": false } });
    /// > plot(risks(segregation(family, #{ inheritance: "dominant", ascertainment: "none" }), #{ q: 0.01, f: 0.8, c: 0.01 }))
    fn risks(model: Value, point: Option<Map>; family: Option<Id>) { risks(&Placed::new(&model, point)?, family)? }

    /// The chance that another child of these parents will be affected. If the penetrance depends on the person, `like`
    /// names a member whose class, covariates and age the child is to have.
    /// > let family = annotate(nuclear(1), #{ affected: [false, false, true] });
    /// > let model = segregation(family, #{ inheritance: "recessive", ascertainment: "none" });
    /// > recurrence_risk(model, 1, 2, #{ q: 0.02, f: 1, c: 0 })
    fn recurrence_risk(model: Value, father: Id, mother: Id, point: Option<Map>; family: Option<Id>, sex: Option<Sex>, like: Option<Id>) {
        recurrence_risk(&Placed::new(&model, point)?, [father, mother], family, sex, like)?
    }

    /// The full-likelihood Bayes factor that the typed variant causes the disease, against its being neutral. Each
    /// family needs a proband who carries it. Properties: `bayes_factor`, `log10`, `table`.
    /// > let family = annotate(nuclear(2), #{ affected: [NA, NA, true, true], proband: #{ "3": true }, copies: [NA, NA, 1, 1] });
    /// > let model = segregation(family, #{ inheritance: "dominant", locus: "copies", ascertainment: "proband" });
    /// > cosegregation(model, #{ q: 1e-4, f: 0.9, c: 0.01 })
    fn cosegregation(model: Value, point: Option<Map>) {
        let placed = Placed::new(&model, point)?;
        let logs = placed.source.model.ln_bayes_factors(&placed.point)?;
        let total: f64 = logs.iter().sum();
        let table = Table::new([("family", Vector::texts(placed.families().family_names())), ("bayes_factor", logs.iter().map(|ln| ln.exp()).collect())])?;
        crate::library::statistics::test("Cosegregation", &[("bayes_factor", total.exp()), ("log10", total / std::f64::consts::LN_10)], None).field("table", table)
    }

    /// New families from a segregation model, selected by its rule. Each has the shape, the covariates and the missing
    /// values of one of the model's own, taken in turn until there are `count`.
    /// > let template = annotate(nuclear(3), #{ affected: true });
    /// > let model = segregation(template, #{ inheritance: "recessive", ascertainment: "complete", frame: "nonfounders" });
    /// > simulate(model, #{ q: 0.1, f: 1, c: 0 }, 5)
    fn simulate(model: Value, point: Option<Map>, count: Option<Count>) using runtime { simulate(runtime, &Placed::new(&model, point)?, count)? }
}

/// The class that says how a person's risk depends on genotype. One with no phenotype has one only if all are alike.
fn risk_class(placed: &Placed, seen: Option<&Observation>) -> Option<usize> {
    let model = &placed.source.model;
    let classes = || model.sample.groups.iter().flat_map(|group| &group.people).filter_map(|seen| seen.class);
    seen.and_then(|seen| seen.class)
        .or_else(|| classes().next().filter(|_| classes().all(|class| model.penetrance.risk_class(class) == 0)))
}

fn dot(chances: [f64; 3], risk: [f64; 3]) -> f64 {
    (0..3).map(|copies| chances[copies] * risk[copies]).sum()
}

fn risks(placed: &Placed, family: Option<Id>) -> Result<Record> {
    let (model, everyone) = (&placed.source.model, placed.families().pedigrees);
    let chosen: Vec<usize> =
        if family.is_some() { vec![placed.family(family)?] } else { (0..everyone.len()).collect() };
    let (all, classes, usual) =
        (model.genotype_chances(&placed.point)?, model.penetrance.plain(&placed.point)?, risk_class(placed, None));
    let people: Vec<([f64; 3], Option<usize>)> = chosen
        .iter()
        .flat_map(|&family| {
            all[family]
                .iter()
                .zip(&model.sample.membership[family].observations)
                .map(|(chances, seen)| (*chances, seen.class.or(usual)))
        })
        .collect();
    let families = Families::new(chosen.iter().map(|&family| everyone[family].clone()).collect());
    let carriers: Vec<f64> = people.iter().map(|(chances, _)| (chances[1] + chances[2]).min(1.0)).collect();
    let risk: Vec<f64> =
        people.iter().map(|(chances, class)| class.map_or(NA, |class| dot(*chances, classes[class].risk))).collect();
    let column = |copies: usize| people.iter().map(|person| person.0[copies]).collect();
    let table = Table::new([
        ("family", families.column("family")?),
        ("id", families.column("id")?),
        ("p0", column(0)),
        ("p1", column(1)),
        ("p2", column(2)),
        ("carrier", carriers.clone().into()),
        ("risk", risk.clone().into()),
    ])?;
    let draw = move |_: &Runtime| -> Result<Figure> {
        let mut rows = 0..0;
        let figure = families.panels(&mut |family| {
            rows = rows.end..rows.end + family.people().len();
            let caption = |word: &str, values: &[f64]| {
                Value::from(
                    values[rows.clone()]
                        .iter()
                        .map(|x| if x.is_nan() { String::new() } else { format!("{word} {x:.2}") })
                        .collect::<Vec<_>>(),
                )
            };
            let labels = Some(vec![caption("carrier", &carriers), caption("risk", &risk)].into());
            drawing::draw(
                family,
                &PlotRequest { labels, shade: None, kind: None },
                Some(format!("Family {}", family.name())),
            )
        })?;
        Ok(figure)
    };
    Ok(Record::new("risks", "Genotype probabilities and risks")
        .field("table", table.clone())
        .show(Block::Table(table))
        .picture("pedigree", draw))
}

fn recurrence_risk(
    placed: &Placed,
    parents: [Id; 2],
    family: Option<Id>,
    sex: Option<Sex>,
    like: Option<Id>,
) -> Result<f64> {
    let (model, family) = (&placed.source.model, placed.family(family)?);
    let pedigree = &model.sample.families[family];
    let parents = [pedigree.position(&parents[0].0)?, pedigree.position(&parents[1].0)?];
    if parents[0] == parents[1]
        || pedigree.people()[parents[0]].sex == Some(Sex::Female)
        || pedigree.people()[parents[1]].sex == Some(Sex::Male)
    {
        bail!("give the father first, and then the mother");
    }
    let like = like
        .map(|id| pedigree.position(&id.0))
        .transpose()?
        .map(|person| &model.sample.membership[family].observations[person]);
    let class = risk_class(placed, like).ok_or_else(|| error!("the risk depends on the child's covariates"; "name a member with a known phenotype whom the child is `like`"))?;
    let risk = model.penetrance.plain(&placed.point)?[class].risk;
    let sons: &[bool] = match sex.filter(|_| model.sample.chromosome == Chromosome::X) {
        Some(sex) => &[sex == Sex::Male],
        None => &[true, false],
    };
    sons.iter()
        .map(|&is_son| Ok(dot(model.child_chances(&placed.point, family, parents, is_son)?, risk) / sons.len() as f64))
        .sum()
}

fn simulate(runtime: &Runtime, placed: &Placed, count: Option<Count>) -> Result<Families> {
    let (Source { model, trait_column, locus }, originals) = (&*placed.source, placed.families());
    let (kinds, mut table) = (originals.pedigrees.len(), originals.table()?);
    let count = count.map_or(kinds, |count| count.0);
    limits::reserve::<[u8; 1000]>(count.saturating_mul(table.height()) / kinds)?;
    let templates: Vec<usize> = (0..count).map(|index| index % kinds).collect();
    let mut stream = runtime.stream().clone();
    let people = model.simulate(&placed.point, &templates, &mut stream)?.concat();
    *runtime.stream() = stream;
    let seen: Vec<&Observation> =
        templates.iter().flat_map(|&template| &model.sample.membership[template].observations).collect();
    table = table.take(&(0..people.len()).map(|row| row % table.height()).collect::<Vec<_>>());
    let names = (1..).zip(&templates).flat_map(|(number, &template)| {
        std::iter::repeat_n(number.to_string(), originals.pedigrees[template].people().len())
    });
    table.set_column("family", Vector::texts(names))?;
    table.set_column("proband", people.iter().map(|person| person.proband).collect())?;
    let column = |cell: &dyn Fn(usize) -> Option<Cell>| {
        Vector::from_cells((0..people.len()).map(|row| cell(row).unwrap_or(Cell::Missing)))
    };
    table.set_column(
        "affected",
        column(&|row| {
            seen[row].class.filter(|_| model.penetrance.is_binary()).map(|_| Cell::Boolean(people[row].affected))
        })?,
    )?;
    if Role::of(trait_column) != Some(Role::Affected) {
        *table.column_mut(trait_column)? = column(&|row| {
            seen[row].class.map(|_| people[row].measurement.map_or(Cell::Boolean(people[row].affected), Cell::Number))
        })?;
    }
    if let Some((name, labels)) = locus {
        let written = |copies: usize| {
            labels.as_ref().map_or(Cell::Number(copies as f64), |labels| Cell::Text(labels[copies].as_str().into()))
        };
        *table.column_mut(name)? =
            column(&|row| (seen[row].genotypes != Observation::UNTYPED).then(|| written(people[row].copies)))?;
    }
    Ok(Families::new(
        from_table(&table, Origin::default(), Repairs::default())?.families.into_iter().map(Rc::new).collect(),
    ))
}
