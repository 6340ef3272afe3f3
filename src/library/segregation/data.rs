//! From the families' columns to what a segregation model observes. Each result has a value for everyone in turn.

use super::Design;
use crate::base::{Error, Result};
use crate::data::{Cell, NA, Vector};
use crate::genetics::alleles::{is_untyped, split_genotype};
use crate::genetics::pedigree::Chromosome;
use crate::genetics::pedigree::coding::{self, StatusCoding};
use crate::genetics::segregation::Observation;
use crate::library::pedigrees::Families;

/// 0 and 1 for a disease, or measurements, with NaN for unknown; and whether they are measurements.
pub fn phenotypes(families: &Families, design: &Design) -> Result<(Vec<f64>, bool)> {
    let (name, column) = (&design.r#trait, families.column(&design.r#trait)?);
    let values = match &column {
        Vector::Texts(_) if design.quantitative != Some(true) => {
            column.cells().map(|cell| Ok(StatusCoding::OneTwo.read(&cell)?.map_or(NA, f64::from))).collect()
        }
        _ => column.numbers().map(|values| values.to_vec()),
    };
    let values = values.map_err(|error| error.within(format_args!("`{name}`")))?;
    let is_within = |codes: &[f64]| values.iter().all(|value| value.is_nan() || codes.contains(value));
    let is_measured = design.quantitative.unwrap_or(!is_within(&[0.0, 1.0]));
    if values.iter().all(|value| value.is_nan()) || values.iter().any(|value| value.is_infinite()) {
        bail!("`{name}` has no known values, or an infinite one"; "name the phenotype's column with `trait`");
    } else if design.quantitative != Some(true)
        && !is_within(&[0.0, 1.0])
        && (!is_measured || is_within(&[-9.0, 0.0, 1.0, 2.0]))
    {
        bail!("`{name}` is neither 0 and 1 nor plainly a measurement"; "make a 1/2 status true and false with `annotate`, or add `quantitative: true`");
    }
    Ok((values, is_measured))
}

/// A bit for each number of copies that is allowed, and how each number is written.
pub fn genotypes(
    families: &Families,
    design: &Design,
    chromosome: Chromosome,
) -> Result<(Vec<u8>, Option<[String; 3]>)> {
    let is_man: Vec<bool> = families
        .pedigrees
        .iter()
        .flat_map(|family| (0..family.people().len()).map(|person| family.is_hemizygous(person, chromosome)))
        .collect();
    let Some(locus) = &design.locus else {
        return design
            .allele
            .as_ref()
            .map_or(Ok((vec![Observation::UNTYPED; is_man.len()], None)), |_| Err(error!("`allele` needs a `locus`")));
    };
    let column = families.column(locus)?;
    let Vector::Texts(_) = column else {
        let allowed = |(&copies, &is_man): (&f64, &bool)| match copies {
            _ if copies.is_nan() => Ok(Observation::UNTYPED),
            1.0 if is_man => Ok(0b100),
            0.0 | 1.0 | 2.0 => Ok(1 << copies as u8),
            _ => Err(error!("`{locus}` has {copies} copies of the allele")),
        };
        return Ok((column.numbers()?.iter().zip(&is_man).map(allowed).collect::<Result<_>>()?, None));
    };
    let groups: Vec<(String, Vec<usize>)> = column
        .groups()
        .into_iter()
        .filter(|rows| !column.is_missing(rows[0]))
        .map(|rows| (column.get(rows[0]).to_string(), rows))
        .collect();
    let pairs = groups.iter().map(|group| split_genotype(&group.0)).collect::<Result<Vec<_>>>()?;
    let all: Vec<&str> = pairs
        .iter()
        .flat_map(|&(a, b)| [a].into_iter().chain(b))
        .collect::<indexmap::IndexSet<_>>()
        .into_iter()
        .collect();
    let is_absent =
        |allele: &str| is_untyped(allele, &all) || (chromosome == Chromosome::X && matches!(allele, "Y" | "-"));
    let alleles: Vec<&str> = all.iter().copied().filter(|allele| !is_absent(allele)).collect();
    let wanted = design.allele.as_ref().ok_or_else(|| error!("say which `allele` of `{locus}` the model is about"; "they are {}", crate::base::words::quoted_list(&alleles)))?.to_text()?;
    if !alleles.contains(&&*wanted) {
        return Err(Error::unknown("allele", &wanted, &alleles));
    }
    let mut allowed = vec![Observation::UNTYPED; is_man.len()];
    for ((text, rows), (a, b)) in groups.iter().zip(pairs) {
        let known: Vec<bool> =
            [a].into_iter().chain(b).filter(|allele| !is_absent(allele)).map(|allele| allele == wanted).collect();
        for &row in rows {
            allowed[row] = match known[..] {
                [] => Observation::UNTYPED,
                [has] if is_man[row] => 1 << (2 * u8::from(has)),
                [_] if b.is_none() => {
                    bail!("`{text}` in `{locus}` is one allele"; "write two, as in \"A/a\", or \"A/?\" if one is unknown")
                }
                [has] => 0b011 << u8::from(has),
                _ => 1 << known.iter().filter(|&&has| has).count(),
            };
        }
    }
    let other = alleles.iter().find(|allele| **allele != wanted).unwrap_or(&"+");
    Ok((allowed, Some([format!("{other}/{other}"), format!("{wanted}/{other}"), format!("{wanted}/{wanted}")])))
}

/// By family. Someone whose phenotype is unknown cannot have brought a family in, so is outside the frame.
pub fn observations(
    families: &Families,
    design: &Design,
    classes: &[Option<usize>],
    is_affected: &[bool],
    genotypes: &[u8],
) -> Result<Vec<Vec<Observation>>> {
    let people = || families.pedigrees.iter().flat_map(|family| family.people());
    let frame: Vec<bool> = match &*design.frame.to_lowercase().replace(['-', '_'], "") {
        "everyone" | "all" => vec![true; classes.len()],
        "nonfounders" => people().map(|person| person.parents.is_some()).collect(),
        _ => {
            let column = families.column(&design.frame).map_err(|error| {
                error.with_hint("`frame` is \"everyone\", \"nonfounders\", or a column of yes and no")
            })?;
            column.cells().map(|cell: Cell| coding::mark(&cell, &design.frame)).collect::<Result<_>>()?
        }
    };
    let observe = |(row, person): (usize, &crate::genetics::pedigree::Person)| {
        let is_known = classes[row].is_some();
        Observation {
            class: classes[row],
            affected: is_known && is_affected[row],
            genotypes: genotypes[row],
            in_frame: is_known && frame[row],
            proband: person.proband,
        }
    };
    let mut all = people().enumerate().map(observe);
    Ok(families.pedigrees.iter().map(|family| all.by_ref().take(family.people().len()).collect()).collect())
}
