//! LOD scores from counted recombinants, and map functions.

use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::Block;
use crate::display::chart::{Chart, Mark};
use crate::genetics::linkage::counts::Meioses;
use crate::genetics::linkage::{LodPeak, MapFunction, lod_p_value};
use crate::library::iteration::{Stopping, Trace, span};
use crate::library::vectors::evenly;
use crate::numeric::em;
use crate::script::value::operators::map_numbers;
use crate::script::{Argument, Count, Numbers, Probability, Record, Value};

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Known,
    Unknown,
}

choices!(Phase: "known" => Phase::Known, "unknown" => Phase::Unknown);
choices!(MapFunction: "haldane" => MapFunction::Haldane, "kosambi" => MapFunction::Kosambi);

functions! {
    /// Two-point linkage from counted meioses. If the phase is unknown, `prior` is the probability that the counts are
    /// as labelled, and EM from `start` is traced too. `theta` sets the rows of `table`. Properties: `theta` (from 0 to
    /// 0.5), `lod`, `odds`, `p_value` (half a chi-square), `support` (the 1-LOD interval), `table`, `phase_posterior`,
    /// `trace`, `model`.
    /// > let link = lod_counts(12, 28);
    /// > [link.theta, link.lod, link.p_value]
    /// > lod_counts(6, 24, #{ phase: "unknown" }).lod
    fn lod_counts(
        recombinants: Count, non_recombinants: Count;
        phase: Phase = "known", prior: Option<Probability>, theta: Option<Numbers>, start: Probability = 0.25, stopping: Stopping
    ) {
        let phase_prior = match (phase, prior) {
            (Phase::Known, Some(_)) => bail!("`prior` is for an unknown phase"; "add `phase: \"unknown\"`"),
            (Phase::Known, None) => 1.0,
            (Phase::Unknown, prior) => prior.map_or(0.5, |prior| prior.0),
        };
        let meioses = Meioses { recombinants: recombinants.0 as f64, non_recombinants: non_recombinants.0 as f64, phase_prior };
        lod_counts(meioses, theta, start.0, &stopping)?
    }

    /// The recombination fraction across a distance in centimorgans.
    /// > cm_to_theta(20, #{ map: "kosambi" })
    fn cm_to_theta(cm: Value; map: MapFunction = "haldane") {
        if Numbers::cast(&cm)?.iter().any(|&cm| cm < 0.0) {
            bail!("a distance cannot be negative");
        }
        map_numbers(&cm, |cm| map.theta(cm))?
    }

    /// The distance in centimorgans that gives a recombination fraction.
    /// > theta_to_cm([0.01, 0.1, 0.3])
    fn theta_to_cm(theta: Value; map: MapFunction = "haldane") {
        check_thetas(&Numbers::cast(&theta)?.iter().copied().filter(|theta| !theta.is_nan()).collect::<Vec<_>>())?;
        map_numbers(&theta, |theta| map.distance_cm(theta))?
    }
}

pub fn check_thetas(thetas: &[f64]) -> Result<()> {
    match thetas.iter().find(|theta| !(0.0..=0.5).contains(*theta)) {
        Some(&bad) => bail!("a recombination fraction is from 0 to 0.5, not {}", brief(bad)),
        None => Ok(()),
    }
}

/// Stops 4 below zero, since a curve may plunge without end towards theta = 0.
pub fn lod_chart(title: &str, thetas: Vec<f64>, lods: Vec<f64>, peak: &LodPeak) -> Chart {
    let lowest = lods.iter().copied().fold(0.0, f64::min).max(-4f64.min(peak.lod.max(2.0)));
    let (thetas, lods) = thetas.into_iter().zip(lods).filter(|(_, lod)| lod.is_finite()).unzip();
    let mut chart = Chart::new(title, "recombination fraction θ", "LOD")
        .with(Mark::Band(peak.support).labelled("1-LOD interval"))
        .with(Mark::Horizontal(0.0))
        .with(Mark::line(thetas, lods))
        .with(Mark::point(peak.theta, peak.lod).labelled(format!("LOD {:.2} at θ = {:.3}", peak.lod, peak.theta)));
    let margin = 0.08 * (peak.lod - lowest).max(1.0);
    (chart.x.range, chart.y.range) = (Some([0.0, 0.5]), Some([lowest - margin, peak.lod + 2.0 * margin]));
    chart
}

fn lod_counts(meioses: Meioses, thetas: Option<Numbers>, start: f64, stopping: &Stopping) -> Result<Record> {
    if meioses.total() == 0.0 {
        bail!("there are no meioses");
    } else if start <= 0.0 || start > 0.5 {
        bail!("`start` must be above 0 and at most 0.5");
    }
    let thetas = thetas.unwrap_or_else(|| (0..=50).map(|i| f64::from(i) / 100.0).collect::<Vec<_>>().into());
    check_thetas(&thetas)?;
    let table = Table::new([
        ("theta", Vector::Numbers(thetas.clone())),
        ("lod", thetas.iter().map(|&theta| meioses.lod(theta)).collect()),
    ])?;
    let (peak, phase) = (meioses.peak()?, if meioses.phase_prior == 1.0 { "known" } else { "unknown" });
    let title = format!("{} recombinants in {} meioses, phase {phase}", meioses.recombinants, meioses.total());
    let p_value = lod_p_value(peak.lod);
    let record = Record::new("LOD score", &title)
        .field("theta", peak.theta)
        .field("lod", peak.lod)
        .field("odds", 10f64.powf(peak.lod))
        .field("p_value", p_value)
        .field("support", peak.support)
        .field("phase_posterior", meioses.phase_posterior(peak.theta))
        .field("table", table)
        .field("model", meioses.model(start)?)
        .show(Block::fields([
            ("theta", brief(peak.theta)),
            ("lod", brief(peak.lod)),
            ("p_value", brief(p_value)),
            ("support", span(peak.support)),
        ]))
        .picture("lod", move |_| {
            let thetas = evenly(0.0, 0.5, 501);
            Ok(lod_chart(&title, thetas.clone(), thetas.iter().map(|&theta| meioses.lod(theta)).collect(), &peak)
                .into())
        });
    Trace {
        names: vec!["theta".to_owned()],
        steps: em::run(&meioses, vec![start], &stopping.settings(), stopping.accelerate)?.steps,
    }
    .attach(record)
}
