//! Markers one at a time: likelihoods, frequencies and Mendelian errors.

use std::rc::Rc;
use std::sync::Arc;

use super::{family_names, marker_names};
use crate::base::{Error, Result, words};
use crate::data::{Table, Vector};
use crate::genetics::population::Genotypes;
use crate::genetics::study::Study;
use crate::library::population::{self, views::Part};
use crate::numeric::inference::{Fit, Plan};
use crate::script::{Argument, Labels, Value};

functions! {
    /// The natural log of the probability of each family's genotypes at each marker, taken alone.
    /// > let family = annotate(nuclear(1), #{ m1: ["1/2", "1/1", "1/2"] });
    /// > marker_loglik(study(family, #{ marker: "m1", chromosome: 1, position: 0 }, #{ frequencies: [0.5, 0.5] }))
    fn marker_loglik(study: Arc<Study>) {
        let (logs, markers) = (study.marker_ln_likelihoods()?.concat(), study.markers.len());
        Table::new([
            ("family", family_names(&study, (0..logs.len()).map(|row| row / markers))),
            ("marker", marker_names(&study, (0..logs.len()).map(|row| row % markers))),
            ("loglik", logs.into()),
        ])?
    }

    /// The model of one marker's allele frequencies, which allows for the relationships.
    /// > let family = annotate(nuclear(3), #{ m1: [NA, "1/1", "1/2", "1/2", "1/1"] });
    /// > fit(frequency_model(study(family, #{ marker: "m1", chromosome: 1, position: 0 }), "m1"))
    fn frequency_model(study: Arc<Study>, marker: String) { study.frequency_model(study.marker(&marker)?)? }

    /// The study with every marker's allele frequencies at their maximum-likelihood values.
    /// > let family = annotate(nuclear(3), #{ m1: [NA, "1/1", "1/2", "1/2", "1/1"] });
    /// > estimate_frequencies(study(family, #{ marker: "m1", chromosome: 1, position: 0 })).frequencies
    #[returns_copy]
    fn estimate_frequencies(study: Arc<Study>) using runtime {
        let (mut estimated, mut ticker) = ((*study).clone(), runtime.ticker("markers", study.markers.len()));
        for (index, marker) in estimated.markers.iter_mut().enumerate().filter(|(_, marker)| marker.alleles.len() > 1) {
            ticker.reach(index);
            let fit = Fit::new(&study.frequency_model(index)?, &Plan::safe(1))?;
            fit.failure.clone().map_or(Ok(()), |failure| Err(failure.within(format_args!("marker {}", marker.name))))?;
            marker.frequencies = fit.point().to_vec();
        }
        estimated
    }

    /// A row for each person involved in a breach of Mendel's laws. Those with one `error` number cannot all be right,
    /// though any fewer of them could. For genotypes from `read_plink` or `read_vcf`, it counts the errors in trios, and
    /// has the properties `total`, `trios` and `variants`.
    /// > let family = annotate(nuclear(2), #{ m1: ["1/1", "1/2", "2/2", "1/2"] });
    /// > mendel_errors(study(family, #{ marker: "m1", chromosome: 1, position: 0 }))
    fn mendel_errors(study: Value) using runtime {
        if study.downcast::<Genotypes>().is_some() {
            return population::checks::mendel_errors(runtime, &*Rc::<Genotypes>::cast(&study)?).map(Value::from);
        }
        let study = Arc::<Study>::cast(&study)?;
        let rows: Vec<[usize; 4]> = (1..).zip(study.conflicts(&study.all_markers())?).flat_map(|(number, c)| c.people.into_iter().map(move |person| [c.family, c.marker, person, number])).collect();
        let mut table = genotype_table(&study, &rows.iter().map(|&[family, marker, person, _]| [family, marker, person]).collect::<Vec<_>>())?;
        table.set_column("error", Vector::counts(rows.iter().map(|row| row[3])))?;
        table
    }

    /// The study without the genotypes in a table of family, marker and id. The default is that of `mendel_errors`.
    /// > let family = annotate(nuclear(2), #{ m1: ["1/1", "1/2", "2/2", "1/2"] });
    /// > blank_errors(study(family, #{ marker: "m1", chromosome: 1, position: 0 })).table.m1
    #[returns_copy]
    fn blank_errors(study: Arc<Study>, genotypes: Option<Rc<Table>>) using runtime {
        let genotypes = match genotypes {
            Some(table) => listed(&study, &table)?,
            None => study.conflicts(&study.all_markers())?.into_iter().flat_map(|c| c.people.into_iter().map(move |person| [c.family, c.marker, person])).collect(),
        };
        runtime.note(format!("blanked {}", words::count(genotypes.len(), "genotype")));
        study.blanked(genotypes)
    }

    /// Part of a study, or a view of part of some genotypes. A study's `families` and `markers`, and genotypes' `samples`
    /// and `variants`, are names, or a condition with a value for each. `variants` may be positions in the list too, and
    /// `range` has the first and last base pair on the `chromosome`.
    /// > let family = annotate(nuclear(1), #{ m1: "1/2", m2: "1/1" });
    /// > subset(study(family, #{ marker: ["m1", "m2"], chromosome: [1, 2], position: 0 }), #{ chromosome: 2 })
    #[returns_copy]
    fn subset(data: Value; families: Option<Value>, markers: Option<Value>, chromosome: Option<Labels>, part: Part) {
        if data.downcast::<Genotypes>().is_some() && markers.is_none() {
            return part.of(&*Rc::<Genotypes>::cast(&data)?, families, chromosome).map(Value::from);
        } else if part.is_given() || data.downcast::<Genotypes>().is_some() {
            bail!("a study has `markers`, and genotypes have `variants`, `samples` and `range`");
        }
        let study = Arc::<Study>::cast(&data)?;
        let mut kept = chosen("marker", &study.markers.iter().map(|marker| &*marker.name).collect::<Vec<_>>(), markers)?;
        if let Some(wanted) = chromosome.map(|names| names.0.iter().map(|name| crate::genetics::study::Marker::chromosome_name(name)).collect::<Vec<_>>()) {
            kept.retain(|&marker| wanted.contains(&study.markers[marker].chromosome));
        }
        let families = chosen("family", &study.families.iter().map(|family| family.name()).collect::<Vec<_>>(), families)?;
        if kept.is_empty() || families.is_empty() {
            bail!("that leaves no markers, or no families");
        }
        Study { families: families.iter().map(|&family| study.families[family].clone()).collect(), markers: study.markers.clone() }.with_markers(&kept)
    }
}

/// The positions that names or a mask pick out, in their own order. The default is all.
pub fn chosen(what: &str, names: &[&str], choice: Option<Value>) -> Result<Vec<usize>> {
    let mut positions = match choice.as_ref().map(Vector::cast).transpose()? {
        None => (0..names.len()).collect(),
        Some(mask @ Vector::Booleans(_)) => {
            crate::library::summaries::check_paired(mask.len(), names.len()).and_then(|()| mask.true_positions())?
        }
        Some(wanted) => {
            let known: foldhash::HashMap<&str, usize> = names.iter().copied().zip(0..).collect();
            wanted
                .labels()
                .iter()
                .map(|name| known.get(&**name).copied().ok_or_else(|| Error::unknown(what, name, names)))
                .collect::<Result<Vec<_>>>()?
        }
    };
    positions.sort_unstable();
    positions.dedup();
    Ok(positions)
}

/// Each genotype is a family, a marker and a person.
pub fn genotype_table(study: &Study, genotypes: &[[usize; 3]]) -> Result<Table> {
    Table::new([
        ("family", family_names(study, genotypes.iter().map(|row| row[0]))),
        ("marker", marker_names(study, genotypes.iter().map(|row| row[1]))),
        (
            "id",
            Vector::texts(
                genotypes.iter().map(|&[family, _, person]| &study.families[family].pedigree.people()[person].id),
            ),
        ),
        (
            "genotype",
            Vector::texts(genotypes.iter().map(|&[family, marker, person]| {
                study.markers[marker].label(study.families[family].at(marker)[person]).unwrap_or_default()
            })),
        ),
    ])
}

fn listed(study: &Study, table: &Table) -> Result<Vec<[usize; 3]>> {
    let families: foldhash::HashMap<&str, usize> = study.families.iter().map(|family| family.name()).zip(0..).collect();
    let markers: foldhash::HashMap<&str, usize> = study.markers.iter().map(|marker| &*marker.name).zip(0..).collect();
    let rows = table
        .column("family")?
        .labels()
        .into_iter()
        .zip(table.column("marker")?.labels())
        .zip(table.column("id")?.labels());
    let place = |((family, marker), id): ((String, String), String)| {
        let family = *families.get(&*family).ok_or_else(|| Error::unknown("family", &family, families.keys()))?;
        Ok([
            family,
            markers.get(&*marker).copied().map_or_else(|| study.marker(&marker), Ok)?,
            study.families[family].pedigree.position(&id)?,
        ])
    };
    rows.map(place).collect()
}
