//! Making genotypes from numbers, taking parts of them, and getting the numbers back.

use std::rc::Rc;
use std::sync::Arc;

use super::matching::{Matching, role_column};
use crate::base::{Error, Result, limits};
use crate::data::{Label, Matrix, Table, Vector};
use crate::genetics::pedigree::{Role, coding};
use crate::genetics::population::row::{MISSING, pack};
use crate::genetics::population::{Genotypes, Sample, Store, Variants, chromosome_name};
use crate::library::study::markers::chosen;
use crate::library::tables;
use crate::script::{Argument, Labels, Value};

options! {
    pub struct Part { samples: Option<Value>, variants: Option<Value>, range: Option<[f64; 2]> }
}

functions! {
    /// Genotypes from a table or map with a column of 0, 1, 2 or NA for each variant, and perhaps `id`. Each variant counts
    /// the allele "A" against "a", and they lie a kilobase apart on chromosome 1, unless the options say otherwise.
    /// > genotypes(#{ id: ["ann", "bo", "cy"], rs1: [0, 1, 2], rs2: [1, NA, 2] })
    fn genotypes(copies: Value; chromosome: Option<Labels>, position: Option<Vector>, allele: Option<Vector>, other: Option<Vector>) {
        from_copies(&tables::build(&copies)?, [chromosome.map(|names| Vector::texts(names.0)), position, allele, other])?
    }

    /// A matrix with a row for each person and a column for each variant: the copies of the counted allele. A man's one X
    /// counts as 0 or 2.
    /// > dosages(simulate_genotypes(3, 4))
    fn dosages(genotypes: Rc<Genotypes>, variants: Option<Value>) {
        let (kept, people) = (chosen_variants(&genotypes, variants.as_ref())?, genotypes.samples.len());
        limits::reserve::<f64>(people * kept.len())?;
        let values = nalgebra::DMatrix::from_vec(people, kept.len(), kept.iter().flat_map(|&variant| super::dosages(&genotypes, variant)).collect());
        Matrix { values, row_names: Some(genotypes.sample_names()), column_names: Some(kept.iter().map(|&variant| genotypes.variants.name(variant)).collect()) }
    }

    /// The genotypes with more said of their people, from a table that is matched by id. Its `sex`, `father` and `mother`
    /// replace theirs, and its other columns join `samples`. Those who are not in it stay as they were.
    /// > set_samples(genotypes(#{ id: ["ann", "bo"], rs1: [0, 2] }), #{ id: ["bo", "ann"], sex: ["M", "F"] }).samples
    #[returns_copy]
    fn set_samples(genotypes: Rc<Genotypes>, table: Value; id: Option<String>) using runtime {
        let table = tables::build(&table)?;
        let changed = described(&genotypes, &table, &Matching::new(runtime, &genotypes, &table, id.as_deref())?)?;
        let lost = missing_on_x(&changed)?.saturating_sub(missing_on_x(&genotypes)?);
        (lost > 0).then(|| runtime.note(format!("{lost} heterozygous calls of men on the X now count as missing; see `sex_check`")));
        changed
    }

    /// The genotypes with their variants in order along the genome.
    /// > sort_variants(genotypes(#{ rs1: [0, 1], rs2: [1, 2] }, #{ position: [900, 100] })).variants
    #[returns_copy]
    fn sort_variants(genotypes: Rc<Genotypes>) {
        let mut order: Vec<usize> = (0..genotypes.calls.variants()).collect();
        order.sort_by(|&a, &b| genotypes.variants.compare(a, b));
        genotypes.with_variants(&order)
    }
}

/// By ids or positions in the list, in the order given, or by a condition. The default is all.
pub fn chosen_variants(genotypes: &Genotypes, choice: Option<&Value>) -> Result<Vec<usize>> {
    let count = genotypes.calls.variants();
    match choice.map(Vector::cast).transpose()? {
        None => Ok((0..count).collect()),
        Some(mask @ Vector::Booleans(_)) => {
            crate::library::summaries::check_paired(mask.len(), count).and_then(|()| mask.true_positions())
        }
        Some(Vector::Numbers(places)) => {
            let place = |&place: &f64| {
                Some(place as usize)
                    .filter(|&whole| whole as f64 == place && whole < count)
                    .ok_or_else(|| error!("there is no variant at {place} in a list of {count}"))
            };
            places.iter().map(place).collect()
        }
        Some(ids) => genotypes.variants.find(&ids.labels()),
    }
}

impl Part {
    pub fn is_given(&self) -> bool {
        self.samples.is_some() || self.variants.is_some() || self.range.is_some()
    }

    /// People and variants keep their order.
    pub fn of(&self, genotypes: &Genotypes, families: Option<Value>, chromosomes: Option<Labels>) -> Result<Genotypes> {
        let (mut kept, variants) = (chosen_variants(genotypes, self.variants.as_ref())?, &genotypes.variants);
        kept.sort_unstable();
        kept.dedup();
        match chromosomes
            .map(|names| names.0.iter().flat_map(|name| [chromosome_name(name), name.clone()]).collect::<Vec<_>>())
        {
            Some(wanted) => kept.retain(|&variant| wanted.iter().any(|name| name == variants.chromosome(variant))),
            None if self.range.is_some() && variants.chromosomes.windows(2).any(|pair| pair[0] != pair[1]) => {
                bail!("a `range` needs a `chromosome`")
            }
            None => {}
        }
        kept.retain(|&variant| {
            self.range.is_none_or(|[first, last]| (first..=last).contains(&variants.positions[variant]))
        });
        let names = genotypes.sample_names();
        let mut people = chosen("person", &names.iter().map(String::as_str).collect::<Vec<_>>(), self.samples.clone())?;
        if let Some(wanted) = families.as_ref().map(Vector::cast).transpose()? {
            let (wanted, known): (foldhash::HashSet<String>, foldhash::HashSet<&str>) = (
                wanted.labels().into_iter().collect(),
                genotypes.samples.iter().map(|sample| &*sample.family).collect(),
            );
            wanted
                .iter()
                .find(|name| !known.contains(name.as_str()))
                .map_or(Ok(()), |name| Err(Error::unknown("family", name, &known)))?;
            people.retain(|&person| wanted.contains(&*genotypes.samples[person].family));
        }
        if kept.is_empty() || people.is_empty() {
            bail!("that leaves no {}", if kept.is_empty() { "variants" } else { "people" });
        }
        let part = genotypes.with_samples(&people);
        Ok(if kept.len() == genotypes.calls.variants() { part } else { part.with_variants(&kept) })
    }
}

fn from_copies(table: &Table, details: [Option<Vector>; 4]) -> Result<Genotypes> {
    let ids = table
        .find("id")
        .map_or_else(|| (1..=table.height()).map(|number| number.to_string()).collect(), Vector::labels);
    let (columns, mut bytes): (Vec<(&str, &Vector)>, _) =
        (table.columns().filter(|column| !column.0.eq_ignore_ascii_case("id")).collect(), Vec::new());
    for (name, column) in &columns {
        let call = |&copies: &f64| match copies {
            0.0 | 1.0 | 2.0 => Ok(copies as u8),
            _ if copies.is_nan() => Ok(MISSING),
            _ => bail!("it has {copies}"; "a genotype is 0, 1, 2 or NA"),
        };
        pack(
            &mut bytes,
            &column
                .numbers()
                .and_then(|copies| copies.iter().map(call).collect::<Result<Vec<_>>>())
                .map_err(|error| error.within(format_args!("`{name}`")))?,
        );
    }
    let count = columns.len();
    let defaults = [
        Vector::texts(["1"]),
        Vector::counts((1..=count).map(|number| 1000 * number)),
        Vector::texts(["A"]),
        Vector::texts(["a"]),
    ];
    let full = |(given, default): (Option<Vector>, Vector)| match given.unwrap_or(default) {
        values if values.len() == 1 => Ok(values.take(&vec![0; count])),
        values => crate::library::summaries::check_paired(values.len(), count).map(|()| values),
    };
    let details = details.into_iter().zip(defaults).map(full).collect::<Result<Vec<_>>>()?;
    let labels = |names: Vec<String>| Arc::new(names.into_iter().map(|name| Some(Label::from(name))).collect());
    let variants = Variants {
        ids: labels(columns.iter().map(|column| column.0.to_owned()).collect()),
        chromosomes: labels(details[0].labels().iter().map(|name| chromosome_name(name)).collect()),
        positions: Some(details[1].numbers()?)
            .filter(|positions| positions.iter().all(|position| position.fract() == 0.0))
            .ok_or_else(|| error!("positions are whole numbers of base pairs"))?,
        alleles: labels(details[2].labels()),
        others: labels(details[3].labels()),
        extra: Table::default(),
    };
    Genotypes::new(
        Store::owned(bytes, None),
        ids.iter().map(|id| Sample::named(id)).collect(),
        Table::default(),
        variants,
    )
}

fn missing_on_x(genotypes: &Genotypes) -> Result<usize> {
    let on_x = genotypes.calls.with_variants(&genotypes.calls.of_ploidy(crate::genetics::population::Ploidy::X));
    Ok(on_x.each(|_, row| Ok(row.missing().count()))?.into_iter().sum())
}

fn described(genotypes: &Genotypes, table: &Table, matching: &Matching) -> Result<Genotypes> {
    let (mut samples, mut data) = (genotypes.samples.to_vec(), genotypes.data.clone());
    let roles = [Role::Sex, Role::Father, Role::Mother, Role::Family].map(|role| role_column(table, role));
    for (sample, row) in samples.iter_mut().zip(&matching.rows).filter_map(|(sample, row)| Some((sample, (*row)?))) {
        let cell = |role: usize| roles[role].map(|(_, column)| column.get(row));
        let label = |role: usize| {
            cell(role).map(|cell| Some(Label::from(cell.to_string())).filter(|id| !["0", "NA", "."].contains(&&**id)))
        };
        sample.sex = cell(0)
            .map_or(Ok(sample.sex), |sex| coding::sex(&sex))
            .map_err(|error| error.within(format_args!("person {}", sample.id)))?;
        sample.parents = [0, 1].map(|side| label(1 + side).unwrap_or_else(|| sample.parents[side].clone()));
        sample.family = label(3).flatten().unwrap_or_else(|| sample.family.clone());
    }
    if roles[0].is_some_and(|(_, sex)| coding::StatusCoding::shown_by(sex) == Some(coding::StatusCoding::ZeroOne)) {
        bail!("sex holds only 0 and 1, which does not say who is male"; "write M and F, or 1 for male and 2 for female");
    }
    let is_data = |name: &str| {
        name != matching.id_column
            && !name.eq_ignore_ascii_case("id")
            && roles.iter().flatten().all(|role| role.0 != name)
    };
    table.columns().filter(|column| is_data(column.0)).try_for_each(|(name, column)| {
        let (new, old) = (column.gather(matching.rows.iter().copied()), genotypes.data.find(name));
        let value = |person: usize| old.filter(|_| matching.rows[person].is_none()).unwrap_or(&new).get(person);
        data.set_column(
            name,
            Vector::from_cells((0..new.len()).map(value)).map_err(|error| error.within(format_args!("`{name}`")))?,
        )
    })?;
    Ok(genotypes.described(samples, data))
}
