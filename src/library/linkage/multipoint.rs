//! Multipoint LOD scores under a disease model.

use std::sync::Arc;

use super::disease::check_against;
use super::scan::{Along, Genome};
use crate::base::Result;
use crate::data::{Table, Vector};
use crate::genetics::linkage::disease::Disease;
use crate::genetics::linkage::multipoint::parametric::{FamilyLods, heterogeneity};
use crate::genetics::study::Study;
use crate::library::study::family_names;
use crate::script::Numbers;

functions! {
    /// LOD scores from all the markers of each chromosome at once, with `hlod` for a share `alpha` of linked families.
    /// `error_rate` is the chance that a genotype is a random one. Properties: `table` (chromosome, position, lod, alpha,
    /// hlod), `peak`, `support` (its 1-LOD interval), `peaks` (one for each chromosome), `by_family`, `marker_loglik`.
    /// > let family = annotate(nuclear(3), #{ affected: [true, false, true, true, false], m1: ["1/2", "1/1", "1/2", "1/2", "1/1"] });
    /// > let data = study(family, #{ marker: "m1", chromosome: 1, position: 0 });
    /// > multipoint(data, disease_model(#{ frequency: 0.001, penetrance: [0, 1, 1] }), #{ positions: [0, 10] }).table
    fn multipoint(study: Arc<Study>, disease: Disease; along: Along) using runtime {
        check_against(runtime, &disease, &study)?;
        let genome = Genome::new(study, &along)?;
        let each = genome.run(runtime, |scan| scan.lods(std::slice::from_ref(&disease)))?;
        genome.warn_of_disequilibrium(runtime);
        let [lod, alpha, hlod] = pooled(&genome, &each, 0)?;
        let mut curves = vec![("LOD".to_owned(), lod.clone())];
        curves.extend((genome.study.families.len() > 1).then(|| ("HLOD".to_owned(), hlod.clone())));
        let table = Table::new(genome.columns(1).into_iter().chain([("lod", lod.into()), ("alpha", alpha.into()), ("hlod", hlod.into())]))?;
        genome
            .record("Multipoint linkage", table, curves)?
            .field("marker_loglik", each.iter().flatten().map(|family| family.marker_ln_likelihood).sum::<f64>())
            .later("by_family", move || by_family(&genome, &each).map(Into::into))
    }

    /// The peak of the multipoint scan for each pair of a penetrance and a phenocopy rate. The heterozygote keeps its
    /// place between the two homozygotes. The best of many models is weaker evidence than its LOD suggests.
    /// > let family = annotate(nuclear(3), #{ affected: [true, false, true, true, false], m1: ["1/2", "1/1", "1/2", "1/2", "1/1"] });
    /// > let data = study(family, #{ marker: "m1", chromosome: 1, position: 0 });
    /// > sensitivity(data, disease_model(#{ frequency: 0.001, penetrance: [0, 1, 1] }))
    fn sensitivity(
        study: Arc<Study>, disease: Disease;
        penetrance: Numbers = vec![0.5, 0.7, 0.9, 0.99], phenocopy: Numbers = vec![0.001, 0.01, 0.05], along: Along
    ) using runtime {
        check_against(runtime, &disease, &study)?;
        let pairs: Vec<[f64; 2]> = penetrance.iter().flat_map(|&f| phenocopy.iter().map(move |&c| [f, c])).collect();
        let (models, genome) = (pairs.iter().map(|&[f, c]| disease.with_risks(f, c)).collect::<Result<Vec<_>>>()?, Genome::new(study, &along)?);
        let (each, rows) = (genome.run(runtime, |scan| scan.lods(&models))?, genome.rows());
        genome.warn_of_disequilibrium(runtime);
        let best = |model: usize| pooled(&genome, &each, model).map(|columns| {
            let row = Vector::from(columns[0].clone()).order(true)[0];
            (rows[row], columns.map(|column| column[row]))
        });
        let peaks = (0..models.len()).map(best).collect::<Result<Vec<_>>>()?;
        let at_peak = |column: usize| peaks.iter().map(|peak| peak.1[column]).collect();
        Table::new([
            ("penetrance", pairs.iter().map(|pair| pair[0]).collect()),
            ("phenocopy", pairs.iter().map(|pair| pair[1]).collect()),
            ("chromosome", genome.chromosomes(peaks.iter().map(|peak| peak.0.0))),
            ("position", peaks.iter().map(|&((segment, place), _)| genome.segments[segment].places[place][0]).collect()),
            ("lod", at_peak(0)),
            ("alpha", at_peak(1)),
            ("hlod", at_peak(2)),
        ])?
    }
}

/// The LOD, alpha and HLOD of each row, under one of the models.
pub fn pooled(genome: &Genome, each: &[Vec<FamilyLods>], model: usize) -> Result<[Vec<f64>; 3]> {
    let mut columns = [const { Vec::new() }; 3];
    for (segment, place) in genome.rows() {
        let lods: Vec<f64> = each[segment].iter().map(|family| family.lods[model][place]).collect();
        let [alpha, hlod] = heterogeneity(&lods)?;
        columns.iter_mut().zip([lods.iter().sum(), alpha, hlod]).for_each(|(column, value)| column.push(value));
    }
    Ok(columns)
}

fn by_family(genome: &Genome, each: &[Vec<FamilyLods>]) -> Result<Table> {
    let (families, rows) = (genome.study.families.len(), genome.rows().len());
    let lods =
        (0..families).flat_map(|family| each.iter().flat_map(move |all| &all[family].lods[0])).copied().collect();
    let names = family_names(&genome.study, (0..families * rows).map(|row| row / rows));
    Table::new([("family", names)].into_iter().chain(genome.columns(families)).chain([("lod", lods)]))
}
