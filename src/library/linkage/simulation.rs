//! Gene dropping, and the thresholds and power that come from it.

use std::sync::Arc;

use super::disease::check_against;
use super::multipoint::pooled;
use super::scan::{Along, Genome};
use crate::base::{Error, Result};
use crate::data::number::brief;
use crate::data::{Vector, summary};
use crate::display::Block;
use crate::genetics::linkage::disease::Disease;
use crate::genetics::linkage::multipoint::gene_drop::{Dropper, Locus};
use crate::genetics::study::{Marker, Study};
use crate::script::{Count, Probability, Record, Runtime};

options! {
    /// Where the disease locus is, and `alpha`, the chance that a family is linked to it.
    pub struct Site { chromosome: Option<Vector>, position: Option<f64>, alpha: Probability = 1.0 }
}

functions! {
    /// The study with new genotypes, dropped down its families. They are unlinked to the disease, unless it is given with
    /// its `position`. Genotypes that were missing stay so; in a study with none at all, everyone is typed.
    /// > set_seed(1);
    /// > let design = study(annotate(nuclear(3), #{ affected: [true, false, true, true, false] }), #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }, #{ frequencies: [0.5, 0.5] });
    /// > gene_drop(design, disease_model(#{ frequency: 0.001, penetrance: [0, 1, 1] }), #{ position: 5 }).table
    #[returns_copy]
    fn gene_drop(study: Arc<Study>, disease: Option<Disease>; site: Site) using runtime {
        let genome = Genome::at_markers(typed(study), Probability(0.0))?;
        let dropper = Dropper::new(&genome.study, &genome.segments, locus(&genome, disease.as_ref(), &site)?)?;
        dropper.draw(&mut runtime.stream())?
    }

    /// The LOD that the highest peak of a multipoint scan passes with chance `alpha` when nothing is linked, by gene
    /// dropping. Properties: `threshold`, `maxima` (one for each replicate).
    /// > set_seed(1);
    /// > let design = study(annotate(nuclear(3), #{ affected: [true, false, true, true, false] }), #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }, #{ frequencies: [0.5, 0.5] });
    /// > lod_threshold(design, disease_model(#{ frequency: 0.001, penetrance: [0.01, 0.9, 0.9] }), #{ replicates: 100 })
    fn lod_threshold(study: Arc<Study>, disease: Disease; alpha: Probability = 0.05, replicates: Count = 1000, along: Along) using runtime {
        // The real study counts as one more replicate.
        let beyond = (alpha.0 * (replicates.0 + 1) as f64 + 1e-9) as usize;
        if !(1..=replicates.0).contains(&beyond) {
            bail!("{} replicates cannot give a threshold at an `alpha` of {}", replicates.0, brief(alpha.0); "use at least 1 / alpha of them");
        }
        let maxima = maxima(runtime, &Genome::new(typed(study), &along)?, &disease, None, replicates.0)?;
        let threshold = maxima[Vector::from(maxima.clone()).order(true)[beyond - 1]];
        Record::new("threshold", format!("Threshold from {} unlinked scans", replicates.0))
            .show(Block::fields([("LOD", brief(threshold)), ("alpha", brief(alpha.0))]))
            .field("threshold", threshold)
            .field("maxima", maxima)
    }

    /// How often the highest peak of a multipoint scan reaches `threshold` when the disease locus is at `position`, by
    /// gene dropping given the phenotypes. Properties: `power`, `se`, `expected_lod` (the peak's mean), `maxima`.
    /// > set_seed(1);
    /// > let design = study(annotate(nuclear(3), #{ affected: [true, false, true, true, false] }), #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }, #{ frequencies: [0.5, 0.5] });
    /// > linkage_power(design, disease_model(#{ frequency: 0.001, penetrance: [0.01, 0.9, 0.9] }), #{ position: 5, threshold: 0.3 })
    fn linkage_power(study: Arc<Study>, disease: Disease; threshold: f64 = 3.0, replicates: Count = 200, site: Site, along: Along) using runtime {
        let genome = Genome::new(typed(study), &along)?;
        let maxima = maxima(runtime, &genome, &disease, locus(&genome, Some(&disease), &site)?, replicates.0)?;
        let power = maxima.iter().filter(|&&lod| lod >= threshold).count() as f64 / maxima.len() as f64;
        let (se, expected) = ((power * (1.0 - power) / maxima.len() as f64).sqrt(), summary::mean(&maxima));
        Record::new("power", format!("Power from {} linked scans", replicates.0))
            .show(Block::fields([("power", format!("{power:.3} (SE {se:.3}) to reach a LOD of {}", brief(threshold))), ("expected LOD", brief(expected))]))
            .field("power", power)
            .field("se", se)
            .field("expected_lod", expected)
            .field("maxima", maxima)
    }
}

/// A study with no genotypes gets stand-ins, since only those that are there are drawn again.
fn typed(study: Arc<Study>) -> Arc<Study> {
    if study.families.iter().any(|family| family.typed().contains(&true)) {
        return study;
    }
    let mut full = (*study).clone();
    full.families.iter_mut().for_each(|family| Arc::make_mut(&mut family.genotypes).fill([0; 2]));
    full.into()
}

fn locus<'a>(genome: &Genome, disease: Option<&'a Disease>, site: &Site) -> Result<Option<Locus<'a>>> {
    let (disease, position) = match (disease, site.position.filter(|position| position.is_finite())) {
        (None, None) if site.chromosome.is_none() => return Ok(None),
        (Some(disease), Some(position)) => (disease, position),
        _ => bail!("a linked locus needs both a disease model and a `position`"),
    };
    let names = || genome.segments.iter().map(|segment| &segment.name);
    let segment = match site.chromosome.as_ref().map(Vector::labels).as_deref() {
        None if genome.segments.len() == 1 => 0,
        Some([name]) => names()
            .position(|known| *known == Marker::chromosome_name(name))
            .ok_or_else(|| Error::unknown("chromosome", name, names()))?,
        _ => bail!("give the one `chromosome` that the locus is on"),
    };
    Ok(Some(Locus { disease, segment, position, alpha: site.alpha.0 }))
}

/// The highest LOD of each replicate's scan.
fn maxima(
    runtime: &Runtime,
    genome: &Genome,
    disease: &Disease,
    locus: Option<Locus>,
    replicates: usize,
) -> Result<Vec<f64>> {
    check_against(runtime, disease, &genome.study)?;
    if replicates == 0 {
        bail!("`replicates` must be at least 1");
    }
    let (dropper, mut ticker, mut drawn) = (
        Dropper::new(&genome.study, &genome.segments, locus)?,
        runtime.ticker("replicates", replicates),
        genome.clone(),
    );
    let mut highest = |replicate: usize| {
        ticker.reach(replicate);
        drawn.study = dropper.draw(&mut runtime.stream())?.into();
        let each = drawn.scan().lods(std::slice::from_ref(disease))?;
        Ok(pooled(genome, &each, 0)?[0].iter().copied().fold(f64::NEG_INFINITY, f64::max))
    };
    (0..replicates).map(&mut highest).collect()
}
