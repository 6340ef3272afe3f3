//! The lessons run, and reproduce the worked examples of the literature.

use punnett::frontend::examples::FILES;

use crate::support::{Folder, assert_close, files_under, flatten, project};

/// Runs a lesson, and then each expression, which must give its numbers to within the tolerance.
#[track_caller]
fn reproduces(lesson: &str, rows: &[(&str, &[f64], f64)]) {
    let folder = Folder::new();
    folder.succeeds(&["examples", "."]);
    let expressions: Vec<&str> = rows.iter().map(|row| row.0).collect();
    folder.write(
        "checked.rhai",
        format!("{}\n// %%\nprint(to_json([{}]))", folder.read(&format!("{lesson}.rhai")), expressions.join(", ")),
    );
    let output = folder.succeeds(&["run", "checked.rhai"]);
    let found: Vec<serde_json::Value> = serde_json::from_str(output.lines().last().unwrap()).unwrap();
    for ((code, expected, tolerance), found) in rows.iter().zip(&found) {
        assert_close(&flatten(found), expected, *tolerance, code);
    }
}

#[test]
fn every_lesson_is_built_in_and_makes_a_report() {
    let folder = Folder::new();
    folder.succeeds(&["examples", "."]);
    for lesson in files_under(&project("scripts/lessons"), "rhai") {
        let name = lesson.file_name().unwrap().to_str().unwrap();
        assert!(FILES.iter().any(|file| file.0 == name), "{name} is not built in");
        folder.succeeds(&["run", name, "--html", "report.html"]);
        let report = folder.read("report.html");
        assert!(report.contains("<img") && !report.contains("class=\"unread\""), "{name}");
    }
}

#[test]
fn gene_counting() {
    reproduces(
        "03-gene-counting",
        &[
            ("[equal.iterations, smart.iterations, poor.iterations]", &[7.0, 4.0, 8.0], 0.0),
            ("abo_em(counts).estimate", &[0.209130655, 0.080801008, 0.710068337], 1e-9),
            ("[equal.loglik, equal.se]", &[-2303.550481, 0.006629, 0.004267, 0.007366], 1e-6),
            ("[p, q]", &[0.209130655, 0.080801008], 1e-6),
            ("ulcer.estimate", &[0.213590939, 0.050145329, 0.736263732], 1e-9),
            ("ulcer.goodness_of_fit.statistic", &[0.391757], 1e-6),
        ],
    );
}

#[test]
fn hardy_weinberg() {
    reproduces(
        "02-hardy-weinberg",
        &[
            (
                "[by_hand, pearson.statistic, pearson.p_value, ratio.statistic]",
                &[0.221489588, 0.221489588, 0.637907264, 0.221466253],
                1e-9,
            ),
            ("[exact.p_value, exact.mid_p]", &[0.655663489, 0.633096533], 1e-9),
            ("[x_pearson.statistic, x_pearson.df, x_exact.p_value]", &[7.624174679, 2.0, 0.020857982], 1e-9),
        ],
    );
}

#[test]
fn counting_recombinants() {
    reproduces(
        "05-counting-recombinants",
        &[
            ("[link.lod, link.p_value, link.support]", &[1.429400004, 0.005148931, 0.163323733, 0.466309173], 1e-9),
            ("link.odds", &[26.878189], 1e-6),
            ("[unknown.theta, unknown.lod]", &[0.2, 2.210209536], 1e-9),
            ("[small.theta, small.lod]", &[0.211325, 0.5, 0.124939, 0.0], 1e-6),
        ],
    );
}

#[test]
fn kinship() {
    reproduces("04-pedigrees", &[("[autosomal, inbred_sibs]", &[0.25, 0.125, 0.0625, 0.125, 0.375], 1e-15)]);
}

#[test]
fn penetrance() {
    reproduces(
        "06-likelihood",
        &[
            ("[best.estimate, best.se, wald[1] > 1]", &[0.75, 0.1, 0.153093109, 0.09486833, 1.0], 1e-8),
            (r#"[by_profile, confint(best, "c")]"#, &[0.408708525, 0.9534212, 0.00599112, 0.371635809], 1e-8),
        ],
    );
}

#[test]
fn optimizers() {
    let estimates = [0.209130655, 0.080801008, 0.710068337].repeat(12);
    reproduces(
        "07-optimizers",
        &[
            ("map(races, |fits| map(fits, |result| result.estimate))", &estimates, 1e-6),
            ("rates.long.converged", &[0.0], 0.0),
        ],
    );
}

#[test]
fn failures_of_em() {
    reproduces(
        "08-when-em-fails",
        &[
            ("map(on_ridge, |r| [r.estimate.s * r.estimate.f, len(r.unidentified)])", &[0.09, 2.0].repeat(3), 1e-9),
            ("[trapped.loglik < freed.loglik - 10, searched.loglik - freed.loglik]", &[1.0, 0.0], 1e-8),
            ("[collapsed.converged, last(collapsed.trace.sd), pooled.goodness_of_fit.p_value]", &[0.0; 3], 1e-8),
        ],
    );
}

#[test]
fn segregation() {
    reproduces(
        "10-segregation",
        &[
            (
                "map(ratios, |ratio| ratio.estimate)",
                // The last two are the root of the two score equations, by SciPy.
                &[0.460966543, 0.339646142, 0.232804233, 0.2679493103017, 0.3593815749055],
                1e-8,
            ),
            ("[ratios.estimated.se, quarter.statistic]", &[0.034711, 0.081404, 0.275302], 1e-6),
            (
                "[mean(studies.corrected), mean(studies.uncorrected) > 0.15, len(flat.unidentified), flat.se]",
                &[0.05, 1.0, 3.0, f64::NAN, f64::NAN, f64::NAN],
                0.005,
            ),
            ("mean(studies.covers)", &[0.95], 0.09),
        ],
    );
}

#[test]
fn family_risks() {
    reproduces(
        "11-family-risks",
        &[
            (
                "[next_child, risks(model, rare).table.carrier[9], evidence.bayes_factor, likelihood]",
                &[0.25, 2.0 / 3.0, 7.732161225, 0.1856],
                1e-9,
            ),
            ("sharing", &[9.0 / 16.0, 3.0 / 8.0, 1.0 / 16.0], 0.0),
            ("states", &[0.0625, 0.03125, 0.125, 0.03125, 0.125, 0.03125, 0.21875, 0.3125, 0.0625], 0.0),
        ],
    );
}

#[test]
fn unknown_phase() {
    reproduces(
        "12-unknown-phase",
        &[
            ("[by_hand, result.peak.lod, lab.lod]", &[2.210209536; 3], 1e-8),
            ("[result.peak.theta, climbed.estimate.theta, lab.theta]", &[0.2; 3], 1e-6),
        ],
    );
}

#[test]
fn the_genome_scan_finds_its_locus() {
    let found = r#"[scan.peak.chromosome == "3", scan.support[0] < 62, 62 < scan.support[1], scan.peak.lod > 3, chance.threshold < 3]"#;
    reproduces("13-genome-scan", &[(found, &[1.0; 5], 0.0)]);
}

#[test]
fn disequilibrium() {
    reproduces(
        "14-disequilibrium",
        &[
            ("[known.d, known.d_prime, known.r2]", &[0.140870454, 0.805820637, 0.377363134], 1e-9),
            ("[p, unphased.d_prime]", &[0.828941555, 0.107643811, 0.058863323, 0.004551311, -0.360304844], 1e-8),
            ("rare.d_prime", &[-1.0], 0.0),
        ],
    );
}

#[test]
fn association_at_one_variant() {
    reproduces(
        "15-association",
        &[("[hits.top.beta[0] - single.estimate.g, len(failed), failed.id[0] == \"rs10\"]", &[0.0, 1.0, 1.0], 1e-10)],
    );
}

#[test]
fn components_remove_false_hits() {
    reproduces(
        "16-genome-wide-study",
        &[
            ("[naive.inflation > 3, sum(naive.table.p_value < 5e-8, #{ drop_missing: true }) > 50]", &[1.0, 1.0], 0.0),
            ("[hits.inflation, mixed.inflation]", &[1.0, 1.0], 0.1),
            ("causal.map(|id| id in hits.top.id[0..3])", &[1.0, 1.0], 0.0),
        ],
    );
}
