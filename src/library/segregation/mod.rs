//! Segregation models, and their comparison.

mod data;
pub mod families;
mod penetrance;

use std::rc::Rc;

use super::models::comparison::comparison_table;
use super::models::{assignments, fitting};
use super::pedigrees::Families;
use crate::base::Result;
use crate::display::Block;
use crate::genetics::pedigree::Chromosome;
use crate::genetics::segregation::ratio::{self, Sibship};
use crate::genetics::segregation::{Ascertainment, Proband, Sample, Segregation, Transmission};
use crate::numeric::inference::{Fit, Plan, hypotheses};
use crate::numeric::likelihood::{Model, Space};
use crate::script::{Argument, Count, Function, Map, Names, Numbers, Probability, Record, Runtime, Value};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Dominant,
    Recessive,
    Codominant,
    Sporadic,
}

#[derive(Clone, Copy)]
pub struct Inheritance(Mode, Chromosome);

#[derive(Clone, Copy, PartialEq)]
pub struct Given;

choices!(Inheritance:
    "dominant" => Inheritance(Mode::Dominant, Chromosome::Autosome), "recessive" => Inheritance(Mode::Recessive, Chromosome::Autosome),
    "codominant" => Inheritance(Mode::Codominant, Chromosome::Autosome), "sporadic" => Inheritance(Mode::Sporadic, Chromosome::Autosome),
    "x_dominant" => Inheritance(Mode::Dominant, Chromosome::X), "x_recessive" => Inheritance(Mode::Recessive, Chromosome::X),
);
choices!(Transmission: "mendelian" => Transmission::Mendelian, "environmental" => Transmission::Environmental, "general" => Transmission::General(0));
choices!(Given: "genotypes" => Given);

/// An ascertainment rule as a script gives it.
pub struct Rule(Value);

impl Argument for Rule {
    fn describe() -> String {
        r#""none", "complete", "single", "proband", "phenotypes", #{ at_least: k }, #{ pi: p }, #{ pi: "estimate" }, or a function of the number affected"#.to_owned()
    }

    fn cast(value: &Value) -> Result<Self> {
        Ok(Self(value.clone()))
    }
}

impl Rule {
    /// `largest` is the most that can be affected in one frame. An estimated pi is added to `space`.
    fn resolve(&self, runtime: &Runtime, largest: usize, space: &mut Space) -> Result<Ascertainment> {
        let entry = if let Value::Map(map) = &self.0 { map.iter().next().filter(|_| map.len() == 1) } else { None };
        Ok(match (&self.0, entry) {
            (Value::Text(word), _) if let Some(rule) = Self::named(word) => rule,
            (_, Some(("at_least", least))) => Some(Count::cast(least)?.0)
                .filter(|&least| least > 0)
                .map_or(Ascertainment::None, Ascertainment::AtLeast),
            (_, Some(("pi", Value::Text(word)))) if &**word == "estimate" => {
                Ascertainment::Each(Proband::Estimated(space.scalar("pi", 0.5, Space::UNIT)?))
            }
            (_, Some(("pi", pi))) => match Probability::cast(pi)?.0 {
                0.0 => bail!("with pi = 0 no family is selected"; "its limit is \"single\""),
                pi => Ascertainment::Each(Proband::Known(pi)),
            },
            (Value::Function(chance), _) => {
                let chance = |affected: usize| match runtime.call(chance, &[affected.into()])? {
                    Value::Bool(selected) => Ok(selected.into()),
                    value => Probability::cast(&value).map(|chance| chance.0).map_err(|error| {
                        error.within(format_args!("the chance of selection with {affected} affected"))
                    }),
                };
                let mut chances = (0..=largest.max(1)).map(chance).collect::<Result<Vec<f64>>>()?;
                while chances.len() > 2 && chances[chances.len() - 1] == chances[chances.len() - 2] {
                    chances.pop();
                }
                Ascertainment::ByCount(chances)
            }
            (other, _) => bail!("`ascertainment` is {}", other.describe(); "it is {}", Self::describe()),
        })
    }

    fn named(word: &str) -> Option<Ascertainment> {
        Some(match &*word.to_lowercase() {
            "none" => Ascertainment::None,
            "complete" => Ascertainment::AtLeast(1),
            "single" => Ascertainment::Single,
            "proband" | "probands" => Ascertainment::Probands,
            "phenotypes" => Ascertainment::Phenotypes,
            _ => return None,
        })
    }
}

options! {
    /// What was observed, and how it came to be.
    pub struct Design {
        ascertainment: Rule,
        frame: String = "everyone",
        r#trait: String = "affected",
        locus: Option<String>,
        allele: Option<Value>,
        given: Option<Given>,
        liability: Option<String>,
        covariates: Option<Names>,
        age: Option<String>,
        quantitative: Option<bool>,
        threshold: Option<f64>,
        ordered: bool = true,
    }
}

options! {
    #[derive(Default)]
    pub struct Custom { penetrance: Option<Function>, parameters: Option<Map> }
}

functions! {
    /// A model of one locus with two alleles, for `fit`, `profile`, `confint` and `lrt`. Its parameters are the allele's
    /// frequency `q`, and for a dominant or recessive allele the penetrance `f` and the phenocopy rate `c`, with
    /// f >= c unless `ordered` is false. `ascertainment` is required, and `frame` is "everyone", "nonfounders" or a
    /// column that marks those who could have brought the family in. `locus` names a column of genotypes, and `allele`
    /// the one in question. `penetrance` is your own function of `(p, copies)` or `(p, copies, person)`, with its
    /// `parameters`. See the manual's page on segregation for the rest.
    /// > let family = annotate(nuclear(3), #{ affected: [true, false, true, true, false] });
    /// > let model = segregation(family, #{ inheritance: "dominant", ascertainment: "complete", frame: "nonfounders" });
    /// > model.at(#{ q: 0.05, f: 0.8, c: 0.03 })
    fn segregation(
        families: Families;
        inheritance: Option<Inheritance>, design: Design, chromosome: Option<Chromosome>, transmission: Transmission = "mendelian", custom: Custom, fixed: Option<Map>
    ) using runtime {
        let Inheritance(mode, usual) = match (inheritance, &custom.penetrance) {
            (Some(inheritance), None) => inheritance,
            (None, Some(_)) => Inheritance(Mode::Codominant, Chromosome::Autosome),
            _ => bail!("give `inheritance`, or else your own `penetrance`"; "the first is {}", Inheritance::describe()),
        };
        let mut model = build(runtime, &families, &design, Inheritance(mode, chromosome.unwrap_or(usual)), transmission, &custom)?;
        model.space = model.space.fixing(&assignments(&model.space, &fixed.unwrap_or_default())?)?;
        model
    }

    /// Fits the sporadic, dominant, recessive and codominant models, then the codominant one with environmental and with
    /// free transmission, and tests each against the last. A remark says where the chi-square does not apply. It takes
    /// the options of `segregation`. Properties: `table`, `fits`, `best` (by AIC).
    /// > set_seed(1);
    /// > let design = #{ ascertainment: "complete", frame: "nonfounders" };
    /// > let template = segregation(annotate(nuclear(3), #{ affected: true }), design + #{ inheritance: "dominant" });
    /// > compare_inheritance(simulate(template, #{ q: 0.05, f: 0.8, c: 0.03 }, 100), design)
    fn compare_inheritance(families: Families; design: Design) using runtime { compare(runtime, &families, &design)? }

    /// The chance `p` that a sib is affected, from counts of sibs and of those affected, as a fit. `families` is how
    /// many sibships are like each row. With `#{ pi: "estimate" }`, `probands` counts them, and `pi` is fitted too.
    /// > segregation_ratio([2, 2, 3, 3], [1, 2, 1, 2], #{ families: [18, 6, 10, 6], ascertainment: "complete" })
    fn segregation_ratio(sibs: Numbers, affected: Numbers; ascertainment: Rule, probands: Option<Numbers>, families: Option<Numbers>) using runtime {
        let whole = |values: Option<&Numbers>, row: usize| values.map_or(Ok(1), |values| Count::cast(&values[row].into()).map(|count| count.0));
        [Some(&affected), probands.as_ref(), families.as_ref()].into_iter().flatten().try_for_each(|values| super::summaries::check_paired(sibs.len(), values.len()))?;
        let row = |row| Ok(Sibship { size: whole(Some(&sibs), row)?, affected: whole(Some(&affected), row)?, probands: whole(probands.as_ref(), row)?, families: whole(families.as_ref(), row)? as f64 });
        let (sibships, mut space) = ((0..sibs.len()).map(row).collect::<Result<Vec<_>>>()?, Space::default());
        let largest = sibships.iter().map(|sibship| sibship.size).max().filter(|&size| size <= 1000).ok_or_else(|| error!("there must be sibships, of at most 1000"))?;
        space.scalar("p", 0.25, Space::UNIT)?;
        let rule = ascertainment.resolve(runtime, largest, &mut space)?;
        if probands.is_none() && space.len() > 1 {
            bail!("to estimate pi, give the `probands` of each sibship");
        }
        fitting::record(runtime, Fit::new(&ratio::model(sibships, rule)?, &Plan::safe(Plan::STARTS))?.into())?
    }
}

/// The model, and the columns that `simulate` writes into.
pub struct Source {
    pub model: Segregation,
    pub trait_column: String,
    /// The column of genotypes, and the text for 0, 1 and 2 copies. Without that, it counts copies.
    pub locus: Option<(String, Option<[String; 3]>)>,
}

impl crate::numeric::likelihood::Formula for Source {
    fn record(&self, parameters: crate::numeric::autodiff::Var) -> Result<crate::numeric::autodiff::Var> {
        self.model.record(parameters)
    }

    fn interpret(&self, point: &[f64]) -> Option<Result<Vec<f64>>> {
        self.model.interpret(point)
    }

    fn explain(&self, point: &[f64]) -> Option<crate::base::Error> {
        self.model.explain(point)
    }
}

fn build(
    runtime: &Runtime,
    families: &Families,
    design: &Design,
    Inheritance(mode, chromosome): Inheritance,
    transmission: Transmission,
    custom: &Custom,
) -> Result<Model> {
    if families.pedigrees.is_empty() || (chromosome == Chromosome::X && transmission != Transmission::Mendelian) {
        bail!("there must be families, and transmission on the X must be Mendelian");
    }
    let (phenotypes, is_measured) = data::phenotypes(families, design)?;
    let (genotypes, labels) = data::genotypes(families, design, chromosome)?;
    let (mut space, given_genotypes) = (Space::default(), design.given.is_some());
    let is_typed = |wanted: bool| {
        genotypes.iter().any(|&allowed| (allowed != crate::genetics::segregation::Observation::UNTYPED) == wanted)
    };
    // With every genotype given, or no effect and none seen, the frequency drops out.
    let needs_frequency = if given_genotypes {
        is_typed(false) && mode != Mode::Sporadic
    } else {
        is_typed(true) || mode != Mode::Sporadic
    };
    let frequency = needs_frequency.then(|| space.scalar("q", 0.1, Space::UNIT)).transpose()?;
    let (penetrance, classes) = match &custom.penetrance {
        Some(_) if is_measured => bail!("your own `penetrance` is for a trait that is present or absent"),
        Some(function) => penetrance::scripted(
            runtime,
            families,
            design,
            &phenotypes,
            function,
            custom.parameters.as_ref(),
            &mut space,
        )?,
        None if custom.parameters.is_some() => bail!("`parameters` belong to your own `penetrance`"),
        None => penetrance::standard(families, design, &phenotypes, is_measured, mode, &mut space)?,
    };
    let lost =
        phenotypes.iter().zip(&classes).filter(|(phenotype, class)| !phenotype.is_nan() && class.is_none()).count();
    if lost > 0 {
        runtime.note(format!(
            "the phenotypes of {} count as unknown, since a covariate is missing",
            crate::base::words::count(lost, "person")
        ));
    }
    let transmission = match transmission {
        Transmission::General(_) => Transmission::General(
            [("tau0", 0.05), ("tau1", 0.5), ("tau2", 0.95)].map(|(name, start)| space.scalar(name, start, Space::UNIT))
                [0]
            .clone()?,
        ),
        other => other,
    };
    let is_affected: Vec<bool> = phenotypes
        .iter()
        .map(
            |&value| {
                if is_measured { design.threshold.is_some_and(|threshold| value > threshold) } else { value == 1.0 }
            },
        )
        .collect();
    let observations = data::observations(families, design, &classes, &is_affected, &genotypes)?;
    let largest =
        observations.iter().map(|family| family.iter().filter(|seen| seen.in_frame).count()).max().unwrap_or(0);
    let ascertainment = design.ascertainment.resolve(runtime, largest, &mut space)?;
    if is_measured && ascertainment.counts_affected() && design.threshold.is_none() {
        bail!("this rule counts the affected, and the trait is a measurement"; "give the `threshold` above which a person is affected, or choose \"proband\"");
    } else if given_genotypes && (ascertainment == Ascertainment::Phenotypes || !is_typed(true)) {
        bail!("`given: \"genotypes\"` needs a `locus` with genotypes, and phenotypes that are not also given");
    }
    let sample = Sample::new(families.pedigrees.clone(), observations, chromosome)?;
    let counts = sample.groups.iter().map(|group| group.count as f64).collect();
    let frame = if ascertainment.counts_affected() { format!(" among {}", design.frame) } else { String::new() };
    let title = format!(
        "Segregation in {}, ascertainment {}{frame}",
        crate::base::words::count(families.pedigrees.len(), "family"),
        design.ascertainment.0.sketch()
    );
    let model = Segregation { sample, frequency, transmission, penetrance, ascertainment, given_genotypes };
    model.check()?;
    let source = Source {
        model,
        trait_column: design.r#trait.clone(),
        locus: design.locus.clone().map(|locus| (locus, labels)),
    };
    Ok(Model { title: Some(title), ..Model::new(space, source).with_counts(counts) })
}

fn compare(runtime: &Runtime, families: &Families, design: &Design) -> Result<Record> {
    let hypotheses = [
        ("sporadic", Mode::Sporadic, Transmission::Mendelian),
        ("dominant", Mode::Dominant, Transmission::Mendelian),
        ("recessive", Mode::Recessive, Transmission::Mendelian),
        ("codominant", Mode::Codominant, Transmission::Mendelian),
        ("environmental", Mode::Codominant, Transmission::Environmental),
        ("general", Mode::Codominant, Transmission::General(0)),
    ];
    let (mut fits, mut ticker) = (Vec::<Fit>::new(), runtime.ticker("models", hypotheses.len()));
    for (done, (_, mode, transmission)) in hypotheses.into_iter().enumerate() {
        ticker.reach(done);
        let mut model = build(
            runtime,
            families,
            design,
            Inheritance(mode, Chromosome::Autosome),
            transmission,
            &Custom::default(),
        )?;
        let mut best = Fit::new(&model, &Plan::safe(Plan::STARTS))?;
        // The general model must do at least as well as the two that it holds.
        for (nested, taus) in fits.iter().skip(3).filter(|_| done == 5).zip([Some([0.0, 0.5, 1.0]), None]) {
            let value = |name: &String| match name.strip_prefix("tau").and_then(|copies| copies.parse::<usize>().ok()) {
                Some(copies) => Ok(taus.map_or(nested.point()[0], |taus| taus[copies])),
                None => Ok(nested.point()[nested.model.space.position(name)?]),
            };
            model.space.start = model.space.names.iter().map(value).collect::<Result<_>>()?;
            let other = Fit::new(&model, &Plan::safe(1))?;
            best = if other.failure.is_none()
                && (best.failure.is_some() || other.ln_likelihood() > best.ln_likelihood() + 1e-7)
            {
                other
            } else {
                best
            };
        }
        fits.push(best);
    }
    let test = |(index, (fit, (_, mode, transmission))): (usize, (&Fit, (&str, Mode, Transmission)))| {
        let remark = match (mode, transmission) {
            (Mode::Sporadic, _) | (_, Transmission::Environmental) => {
                "no chi-square: the null cannot identify the locus"
            }
            _ => "conservative: tau0 and tau2 are on their boundaries",
        };
        (index < 5).then(|| {
            hypotheses::likelihood_ratio(fit, &fits[5], Some(false))
                .map(|test| hypotheses::Test { caveats: vec![remark.to_owned()], ..test })
        })
    };
    let named: Vec<(&str, &Fit)> = hypotheses.iter().map(|hypothesis| hypothesis.0).zip(&fits).collect();
    let table = comparison_table(&named, fits.iter().zip(hypotheses).enumerate().map(test).collect())?;
    let best = hypotheses[table.column("aic")?.order(false)[0]].0;
    let fits = fits.into_iter().map(|fit| fitting::quiet_record(fit.into())).collect::<Result<Vec<_>>>()?;
    Ok(Record::new("comparison", "Models of inheritance, each tested against the general one")
        .field("table", table.clone())
        .field("fits", Map::zip(hypotheses.map(|hypothesis| hypothesis.0), fits))
        .field("best", best)
        .show(Block::Table(table)))
}

/// The segregation model behind a model.
pub fn source(model: &Model) -> Result<Rc<Source>> {
    (model.formula.clone() as Rc<dyn std::any::Any>)
        .downcast()
        .map_err(|_| error!("this is not a model from `segregation`"))
}
