//! Tests of association at every variant.

use std::f64::consts::LN_10;
use std::rc::Rc;

use nalgebra::DMatrix;

use super::checks::{by_status, note_unsexed};
use super::pictures::Scan;
use super::traits::Family;
use super::traits::{Analysis, Status, Traits};
use super::{column, or_missing};
use crate::base::{Result, limits, words};
use crate::data::number::brief;
use crate::data::{Label, NA, Table, Vector};
use crate::display::Block;
use crate::genetics::pedigree::Chromosome;
use crate::genetics::population::association::mixed::{Components, Test};
use crate::genetics::population::association::tables::{self, TableTest};
use crate::genetics::population::association::{Coding, Design, Firth, Model, Remark};
use crate::genetics::population::{Genotypes, Ploidy, trios};
use crate::library::iteration::span;
use crate::library::pedigrees::Families;
use crate::numeric::distributions::Distribution;
use crate::numeric::regression::Link;
use crate::script::{Argument, Level, Numbers, Probability, Record, Runtime, Value};

choices!(Coding: "additive" => Coding::Additive, "dominant" => Coding::Dominant, "recessive" => Coding::Recessive, "genotypic" => Coding::Genotypic);
choices!(Test: "wald" => Test::Wald, "lrt" => Test::LikelihoodRatio, "score" => Test::Score);
choices!(TableTest: "trend" => TableTest::Trend, "allelic" => TableTest::Allelic, "genotypic" => TableTest::Genotypic, "fisher" => TableTest::Fisher);

functions! {
    /// Regresses a trait on each variant in turn, with the covariates of a formula such as "height ~ age + sex", or
    /// "height ~ 1" for none. People are matched by id. `family` is "gaussian" or "binomial", and `pcs` adds the components
    /// of a `pca`. The "genotypic" `coding` has 2 df, and adds `beta_het`, `se_het` and `p_dominance`. A logistic fit is by
    /// Firth's method under separation, or as `firth` says. On the X a man's allele counts as `male_x` copies. With
    /// `relationship`, a `relationship_matrix` or pedigrees, it fits a linear mixed model, by the `test` that is named.
    /// Properties: `table` (id, chromosome, position, allele, n, beta, se, p_value, minus_log10_p, note), `top`,
    /// `inflation`, `n`, `excluded`. Its plots are "manhattan" and "qq".
    /// > let g = simulate_genotypes(300, 200);
    /// > association(g, simulate_trait(g, #{ effects: #{ rs50: 0.7 } }), "trait ~ sex", #{ family: "gaussian" })
    fn association(
        genotypes: Rc<Genotypes>, traits: Rc<Table>, formula: String;
        family: Family, coding: Coding = "additive", firth: Option<bool>, male_x: i64 = 2, relationship: Option<Value>, test: Option<Test>, reading: Traits
    ) using runtime {
        match (family.0, &relationship) {
            _ if !(1..=2).contains(&male_x) => bail!("`male_x` is 1 or 2"),
            (Link::Logit, Some(_)) => bail!("the mixed model is linear"; "use `family: \"gaussian\"`, which is a fair test for balanced cases and controls"),
            (Link::Identity, _) if firth.is_some() => bail!("`firth` is for the binomial family"),
            (_, None) if test.is_some() => bail!("`test` is for the mixed model"; "give a `relationship`, or leave `test` out"),
            _ => {}
        }
        let analysis = reading.analysis(runtime, &genotypes, &traits, &formula, family.0)?;
        let relationships = relationship.map(|source| relationships(&genotypes, &analysis.people, &source)).transpose()?;
        let model = match (&relationships, family.0) {
            (Some(matrix), _) => Model::Mixed(matrix, test.unwrap_or(Test::Wald)),
            (None, Link::Logit) => Model::Logistic(firth.map_or(Firth::UnderSeparation, |always| if always { Firth::Always } else { Firth::Never })),
            _ => Model::Linear,
        };
        let design = Design { coding, haploid_dose: male_x as f64, ..design(&genotypes, &analysis) };
        regress(runtime, &genotypes, &design, model, &formula)?.field("covariates", analysis.names[1..].to_vec()).field("excluded", analysis.excluded)
    }

    /// The share of a trait's variance, after the covariates, that is genetic, by restricted maximum likelihood. The
    /// `relationship` is a `relationship_matrix` or pedigrees. Properties: `estimate`, `se`, `interval` (by profile),
    /// `p_value` (against 0), the variances `genetic` and `residual`, `n`.
    /// > let g = simulate_genotypes(200, 300);
    /// > heritability(g, simulate_trait(g, #{ heritability: 0.5 }), "trait ~ 1", relationship_matrix(g))
    fn heritability(genotypes: Rc<Genotypes>, traits: Rc<Table>, formula: String, relationship: Value; level: Level = 0.95, reading: Traits) using runtime {
        let analysis = reading.analysis(runtime, &genotypes, &traits, &formula, Link::Identity)?;
        let (matrix, law) = (relationships(&genotypes, &analysis.people, &relationship)?, Distribution::chi_square(1.0));
        let found = Components::new(&design(&genotypes, &analysis), &matrix)?.0.heritability(0.5 * law.quantile(level.0, false))?;
        let numbers = [("estimate", found.share), ("se", or_missing(found.se)), ("p_value", 0.5 * law.tail(found.statistic, true)), ("genetic", found.genetic), ("residual", found.residual), ("n", analysis.people.len() as f64)];
        let shown = numbers.into_iter().map(|(name, value)| (name, brief(value))).chain([("interval", span(found.interval))]);
        let record = Record::new("heritability", format!("Heritability: {formula}")).show(Block::fields(shown)).field("interval", found.interval).field("excluded", analysis.excluded);
        numbers.into_iter().fold(record, |record, (name, value)| record.field(name, value))
    }

    /// A test on the counts of cases and controls at each variant: "trend", "allelic", "genotypic" or "fisher" (on alleles).
    /// The `status` is a column of `traits`, or else the .fam file's phenotype. It takes no covariates; `association` does.
    /// The table has `odds_ratio`, `statistic`, `p_value`, and the cases and controls with 0, 1 and 2 copies.
    /// > let g = simulate_genotypes(300, 200);
    /// > case_control(g, #{ traits: simulate_trait(g, #{ effects: #{ rs50: 1 }, prevalence: 0.4 }), status: "trait" })
    fn case_control(genotypes: Rc<Genotypes>; test: TableTest = "trend", status: Status) using runtime {
        let found = by_status(runtime, &genotypes, &status, |groups| (*groups, test.of(groups)))?;
        let leading = [("n", column(&found, |(groups, _)| (groups[0].called() + groups[1].called()).into())), ("odds_ratio", column(&found, |row| tables::odds_ratio(&row.0))), ("statistic", column(&found, |row| row.1[0]))];
        let counts = ["case0", "case1", "case2", "control0", "control1", "control2"].into_iter().enumerate().map(|(cell, name)| (name, column(&found, |row| row.0[1 - cell / 3].genotypes()[cell % 3].into())));
        let table = genotypes.variants.table(leading.into_iter().chain(p_values(found.iter().map(|row| row.1[1]).collect())).chain(counts))?;
        Scan::record(&genotypes, format!("{test:?} test"), table, if test == TableTest::Genotypic { 2.0 } else { 1.0 }, Vec::new())?
    }

    /// The transmission disequilibrium test: how often heterozygous parents `transmitted` the counted allele to an affected
    /// child, and how often it went `untransmitted`. A trio counts where all three are called and obey Mendel's laws. With
    /// `exact` the p-value is binomial. The status is as for `case_control`. Properties: `table`, `inflation`, `trios`.
    /// > let g = simulate_genotypes(200, 50, #{ children: 100 });
    /// > tdt(g, #{ traits: simulate_trait(g, #{ effects: #{ rs5: 2 }, prevalence: 0.5 }), status: "trait" })
    fn tdt(genotypes: Rc<Genotypes>; exact: bool = false, status: Status) using runtime {
        let (affected, mut trios, calls) = (status.affected(runtime, &genotypes)?, genotypes.trios(), &genotypes.calls);
        note_unsexed(runtime, calls);
        trios.retain(|trio| affected[trio[0]] == Some(true));
        if trios.is_empty() {
            bail!("no affected person has both parents among the genotyped");
        }
        let passed: Vec<[f64; 2]> = runtime.watch(|| trios::inheritance(calls, &trios))?.passed.into_iter().map(|counts| counts.map(|count| count as f64)).collect();
        let tests: Vec<[f64; 2]> = passed.iter().map(|&counts| tables::transmission(counts, exact)).collect();
        let counts = [("transmitted", column(&passed, |counts| counts[1])), ("untransmitted", column(&passed, |counts| counts[0])), ("statistic", column(&tests, |test| test[0]))];
        let table = genotypes.variants.table(counts.into_iter().chain(p_values(tests.iter().map(|test| test[1]).collect())))?;
        Scan::record(&genotypes, format!("Transmission test in {}", words::count(trios.len(), "trio")), table, 1.0, Vec::new())?.field("trios", trios.len())
    }

    /// The power to find a quantitative trait's variant, which explains this share of its `variance`, by testing `n` people at a
    /// tag whose r squared with it is `r2`. It takes 1 / r2 times as many people to do as well as at the variant itself.
    /// > tag_power([2000, 4000, 8000], 0.01, #{ r2: 0.5 })
    fn tag_power(n: Numbers, variance: Probability; r2: Numbers = 1, alpha: Probability = 5e-8) {
        if n.len() != 1 && r2.len() != 1 {
            crate::library::summaries::check_paired(n.len(), r2.len())?;
        }
        if n.is_empty() || r2.is_empty() || !n.iter().all(|&n| n > 0.0) || !r2.iter().all(|r2| (0.0..=1.0).contains(r2)) {
            bail!("`n` must be positive, and `r2` from 0 to 1");
        }
        let power = |i: usize| (variance.0 * r2[i % r2.len()], n[i % n.len()]);
        let powers: Vec<f64> = (0..n.len().max(r2.len())).map(power).map(|(share, n)| tables::power(n * share / (1.0 - share), alpha.0)).collect();
        if powers.len() == 1 { Value::from(powers[0]) } else { powers.into() }
    }
}

/// A p-value below 1e-308 is 0 as a number, but its logarithm is right.
fn p_values(ln_p: Vec<f64>) -> [(&'static str, Vector); 2] {
    [
        ("p_value", column(&ln_p, |ln| ln.exp())),
        ("minus_log10_p", ln_p.into_iter().map(|ln| or_missing(0.0 - ln / LN_10)).collect()),
    ]
}

fn design(genotypes: &Genotypes, Analysis { people, problem, .. }: &Analysis) -> Design {
    let (response, offset) = (problem.response.to_vec(), problem.offset.to_vec());
    Design {
        calls: genotypes.calls.with_samples(people),
        response,
        covariates: (*problem.design).clone(),
        offset,
        coding: Coding::Additive,
        haploid_dose: 2.0,
    }
}

/// Among these people: from a matrix whose rows are named, or twice the kinship in pedigrees.
fn relationships(genotypes: &Genotypes, people: &[usize], source: &Value) -> Result<DMatrix<f64>> {
    limits::reserve::<[f64; 8]>(people.len().pow(2))?;
    let sample = |row: usize| &genotypes.samples[people[row]];
    let lacking = |row: usize| error!("person {} is not in the `relationship`", sample(row).id; "leave them out with `subset`, or add them");
    if let Value::Matrix(matrix) = source {
        let names = matrix
            .row_names
            .as_ref()
            .filter(|_| matrix.values.is_square())
            .ok_or_else(|| error!("the `relationship` must be square, with ids as the names of its rows"))?;
        let known: foldhash::HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
        let place = |row: usize| {
            known
                .get(&*format!("{}:{}", sample(row).family, sample(row).id))
                .or(known.get(&*sample(row).id))
                .copied()
                .ok_or_else(|| lacking(row))
        };
        let places = (0..people.len()).map(place).collect::<Result<Vec<_>>>()?;
        let values = DMatrix::from_fn(places.len(), places.len(), |i, j| matrix.values[(places[i], places[j])]);
        if !(0..places.len())
            .all(|j| (0..=j).all(|i| (values[(i, j)] - values[(j, i)]).abs() <= 1e-6 * values[(j, j)].abs()))
        {
            bail!("the `relationship` must be symmetric, with no value missing");
        }
        return Ok(values);
    }
    let families = Families::cast(source).map_err(
        |_| error!("the `relationship` must be a matrix or pedigrees"; "make one with `relationship_matrix`"),
    )?;
    let mut known = foldhash::HashMap::<&str, Vec<(usize, usize)>>::default();
    for (family, pedigree) in families.pedigrees.iter().enumerate() {
        pedigree
            .people()
            .iter()
            .enumerate()
            .for_each(|(person, details)| known.entry(&details.id).or_default().push((family, person)));
    }
    let (mut members, mut values) =
        (vec![Vec::new(); families.pedigrees.len()], DMatrix::zeros(people.len(), people.len()));
    for row in 0..people.len() {
        let places = known.get(&*sample(row).id).map_or(&[][..], |places| places);
        let &(family, person) = places
            .iter()
            .find(|place| places.len() == 1 || families.pedigrees[place.0].name() == &*sample(row).family)
            .ok_or_else(|| lacking(row))?;
        members[family].push((row, person));
    }
    for (pedigree, members) in families.pedigrees.iter().zip(members).filter(|pair| !pair.1.is_empty()) {
        let kinship = pedigree.kinship_matrix(Chromosome::Autosome)?.values;
        members.iter().for_each(|&(i, a)| members.iter().for_each(|&(j, b)| values[(i, j)] = 2.0 * kinship[(a, b)]));
    }
    Ok(values)
}

fn regress(runtime: &Runtime, genotypes: &Genotypes, design: &Design, model: Model, formula: &str) -> Result<Record> {
    let (variants, is_genotypic) = (design.calls.variants(), design.coding == Coding::Genotypic);
    limits::reserve::<[f64; 10]>(variants)?;
    let (mut columns, mut remarks) =
        (vec![vec![NA; variants]; if is_genotypic { 7 } else { 4 }], vec![Remark::None; variants]);
    runtime.watch(|| {
        design.scan(model, |variant, found| {
            let values = [
                found.people.into(),
                found.beta[0],
                found.se[0],
                found.ln_p[0],
                found.beta[1],
                found.se[1],
                found.ln_p[1].exp(),
            ];
            columns.iter_mut().zip(values).for_each(|(column, value)| column[variant] = or_missing(value));
            remarks[variant] = found.remark;
        })
    })?;
    let (ln_p, mut columns) = (
        columns.remove(3),
        ["n", "beta", "se", "beta_het", "se_het", "p_dominance"].into_iter().zip(columns.into_iter().map(Vector::from)),
    );
    let (kinds, mut notes) =
        ([Remark::None, Remark::Firth, Remark::Constant, Remark::Separated, Remark::TooFew], Vec::new());
    let labels = kinds.map(|remark| remark.word().map(Label::from));
    let leading: Vec<_> = columns.by_ref().take(3).chain(p_values(ln_p)).collect();
    let table = genotypes.variants.table(
        leading
            .into_iter()
            .chain(columns)
            .chain([("note", remarks.iter().map(|&remark| labels[remark as usize].clone()).collect())]),
    )?;
    for (remark, word) in kinds.into_iter().filter_map(|remark| Some((remark, remark.word()?))) {
        let (count, fate) = (
            remarks.iter().filter(|&&own| own == remark).count(),
            if remark == Remark::Firth {
                "fitted by Firth's method".to_owned()
            } else {
                format!("with no result, for {word}")
            },
        );
        notes.extend((count > 0).then(|| format!("{} {fate}", words::count(count, "variant"))));
    }
    if design.calls.ploidy.contains(&Ploidy::X) {
        notes.push(format!("on the X, men are coded 0/{} and sex is a covariate", design.haploid_dose));
        note_unsexed(runtime, &design.calls);
    }
    let kind = match model {
        Model::Linear => "Linear regression",
        Model::Logistic(_) => "Logistic regression",
        Model::Mixed(..) => "Linear mixed model",
    };
    let title = format!("{kind} in {}: {formula}", words::count(design.response.len(), "person"));
    Ok(Scan::record(genotypes, title, table, if is_genotypic { 2.0 } else { 1.0 }, notes)?
        .field("n", design.response.len()))
}
