//! What the families say of the markers themselves: crossovers, distances and doubtful genotypes.

use std::sync::Arc;

use super::scan::Genome;
use crate::base::words;
use crate::data::Table;
use crate::display::Block;
use crate::genetics::linkage::MapFunction;
use crate::genetics::linkage::multipoint::recombination::{Crossings, MapProblem};
use crate::genetics::study::Study;
use crate::library::study::markers::genotype_table;
use crate::library::study::{family_names, map_table, marker_names};
use crate::numeric::em;
use crate::numeric::optimize::Settings;
use crate::script::{Count, Positive, Probability, Record};

functions! {
    /// The natural log of the probability of each family's genotypes at all the markers of each chromosome.
    /// > let family = annotate(nuclear(2), #{ a: ["1/2", "1/1", "1/1", "1/2"], b: ["1/2", "1/1", "1/1", "1/2"] });
    /// > multipoint_loglik(study(family, #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }))
    fn multipoint_loglik(study: Arc<Study>; error_rate: Probability = 0.0) using runtime {
        let (genome, families) = (Genome::at_markers(study.clone(), error_rate)?, study.families.len());
        let logs = genome.run(runtime, |scan| scan.ln_likelihoods())?.concat();
        Table::new([
            ("family", family_names(&study, (0..logs.len()).map(|row| row % families))),
            ("chromosome", genome.chromosomes((0..logs.len()).map(|row| row / families))),
            ("loglik", logs.into()),
        ])?
    }

    /// For each gap between markers, the recombinations `expected` given the genotypes, in `male` and `female` meioses
    /// too, beside those `predicted` by the map alone. A large excess points to a wrong order or genotype.
    /// > let family = annotate(nuclear(3), #{ a: ["1/2", "1/1", "1/1", "1/1", "1/2"], b: ["1/2", "1/1", "1/1", "1/2", "1/2"] });
    /// > recombinations(study(family, #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }))
    fn recombinations(study: Arc<Study>; error_rate: Probability = 0.0) using runtime {
        let genome = Genome::at_markers(study, error_rate)?;
        let counts = genome.run(runtime, |scan| scan.recombinations())?.concat();
        let gaps: Vec<(usize, usize)> = genome.segments.iter().enumerate().flat_map(|(index, segment)| (1..segment.markers.len()).map(move |right| (index, right))).collect();
        let marker = |back: usize| marker_names(&genome.study, gaps.iter().map(|&(segment, right)| genome.segments[segment].markers[right - back]));
        let predicted = gaps.iter().zip(&counts).map(|(&(segment, right), counts)| {
            let at = &genome.segments[segment].positions;
            (0..2).map(|side| counts.meioses[side] * MapFunction::Haldane.theta(at[right][side + 1] - at[right - 1][side + 1])).sum::<f64>()
        });
        let column = |f: fn(&Crossings) -> f64| counts.iter().map(f).collect();
        Table::new([
            ("chromosome", genome.chromosomes(gaps.iter().map(|gap| gap.0))),
            ("from", marker(1)),
            ("to", marker(0)),
            ("meioses", column(|gap| gap.meioses.iter().sum())),
            ("predicted", predicted.collect()),
            ("expected", column(|gap| gap.recombinations.iter().sum())),
            ("male", column(|gap| gap.recombinations[0])),
            ("female", column(|gap| gap.recombinations[1])),
        ])?
    }

    /// The likeliest distances between the markers in their given order, by EM: each gap's recombination fraction becomes
    /// its expected recombinations over its meioses. Properties: `study` (with the new map), `map`, `loglik`, `trace`.
    /// > let family = annotate(nuclear(5), #{ a: ["1/2", "1/1", "1/1", "1/1", "1/2", "1/2", "1/2"], b: ["1/2", "1/1", "1/1", "1/2", "1/2", "1/2", "1/2"] });
    /// > estimate_map(study(family, #{ marker: ["a", "b"], chromosome: 1, position: [0, 10] }))
    fn estimate_map(study: Arc<Study>; by_sex: bool = false, error_rate: Probability = 0.0, tol: Positive = 1e-6, max_iterations: Count = 2000) using runtime {
        let (genome, settings) = (Genome::at_markers(study, error_rate)?, Settings { tolerance: tol.0, max_iterations: max_iterations.0 });
        let (run, segments) = genome.run(runtime, |scan| {
            let problem = MapProblem { scan, by_sex };
            let run = em::run(&problem, problem.start(), &settings, true)?;
            let segments = problem.segments(&run.last().parameters);
            Ok((run, segments))
        })?;
        let iterations = words::count(run.iterations(), "iteration");
        if !run.converged {
            bail!("the map had not converged after {iterations}"; "raise `max_iterations` or `tol`");
        }
        let mut mapped = (*genome.study).clone();
        for (&marker, &position) in segments.iter().flat_map(|segment| segment.markers.iter().zip(&segment.positions)) {
            mapped.markers[marker].position = position;
        }
        let trace = Table::new([("iteration", (0..run.steps.len()).map(|step| step as f64).collect()), ("loglik", run.steps.iter().map(|step| step.ln_likelihood).collect())])?;
        let map = map_table(&mapped.markers)?;
        Record::new("estimated map", format!("Map, after {iterations} of EM")).field("study", mapped).field("map", map.clone()).field("loglik", run.last().ln_likelihood).field("trace", trace).show(Block::Table(map))
    }

    /// Genotypes that obey Mendel's laws, but whose chance of being wrong, given the markers around them, is at least
    /// `threshold`. `error_rate` is that chance beforehand. `blank_errors` takes the table.
    /// > let family = annotate(nuclear(4), #{ a: ["1/2", "1/1", "1/1", "1/1", "1/2", "1/2"], b: ["1/2", "1/1", "1/1", "1/2", "1/2", "1/2"] });
    /// > unlikely_genotypes(study(annotate(family, #{ c: family.table.a }), #{ marker: ["a", "b", "c"], chromosome: 1, position: [0, 1, 2] }))
    fn unlikely_genotypes(study: Arc<Study>; error_rate: Probability = 0.01, threshold: Probability = 0.5) using runtime {
        if error_rate.0 == 0.0 || error_rate.0 >= 0.5 {
            bail!("`error_rate` must be above 0 and below 0.5");
        }
        let genome = Genome::at_markers(study, Probability(0.0))?;
        let mut suspects = genome.run(runtime, |scan| scan.suspects(error_rate.0, threshold.0))?;
        suspects.sort_by_key(|suspect| [suspect.family, suspect.marker, suspect.person]);
        let mut table = genotype_table(&genome.study, &suspects.iter().map(|suspect| [suspect.family, suspect.marker, suspect.person]).collect::<Vec<_>>())?;
        table.set_column("probability", suspects.iter().map(|suspect| suspect.probability).collect())?;
        table
    }

    /// The study with markers at least `gap` centimorgans apart, preferring the more heterozygous.
    /// > let family = annotate(nuclear(1), #{ a: "1/2", b: "1/2", c: "1/2" });
    /// > thin_markers(study(family, #{ marker: ["a", "b", "c"], chromosome: 1, position: [0, 0.1, 2] }), 1).map
    #[returns_copy]
    fn thin_markers(study: Arc<Study>, gap: Positive) {
        let genome = Genome::at_markers(study.clone(), Probability(0.0))?;
        study.with_markers(&genome.segments.iter().flat_map(|segment| segment.thinned(&study, gap.0)).collect::<Vec<_>>())
    }
}
