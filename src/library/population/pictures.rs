//! The result of a scan of variants, and its Manhattan, QQ and regional plots.

use std::rc::Rc;

use super::views::chosen_variants;
use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Table, Vector};
use crate::display::chart::{Chart, Mark};
use crate::display::{Block, Color};
use crate::genetics::population::association::inflation;
use crate::genetics::population::disequilibrium::Joint;
use crate::genetics::population::{Genotypes, Ploidy, chromosome_rank};
use crate::library::plots::Frame;
use crate::numeric::distributions::Distribution;
use crate::script::{Argument, Numbers, Positive, Record, Value};

const GENOME_WIDE: f64 = 5e-8;
const Y_LABEL: &str = "−log10 p";

pub struct Scan {
    genotypes: Genotypes,
    /// Minus log10 of each variant's p-value.
    heights: Numbers,
    inflation: f64,
}

functions! {
    /// The p-values of a scan, or a vector of them, against those expected by chance, with a pointwise 95% band.
    /// > qq_plot(runif(1000))
    fn qq_plot(scan: Value; frame: Frame) {
        let chart = match Record::held_by::<Scan>(&scan) {
            Some(scan) => qq(&scan.heights, scan.inflation)?,
            None => {
                let heights: Vec<f64> = Numbers::cast(&scan)?.iter().map(|p| if p.is_nan() || (0.0..=1.0).contains(p) { Ok(-p.log10()) } else { Err(error!("{p} is not a p-value")) }).collect::<Result<_>>()?;
                qq(&heights, inflation(&heights, 1.0))?
            }
        };
        frame.apply(chart.into())?
    }

    /// A scan within `kb` kilobases of a variant, by default the best. Colours show r squared with that variant.
    /// > let g = simulate_genotypes(300, 100, #{ chromosome: 1 });
    /// > regional_plot(association(g, simulate_trait(g, #{ effects: #{ rs50: 0.7 } }), "trait ~ 1", #{ family: "gaussian" }))
    fn regional_plot(scan: Value, variant: Option<Value>; kb: Positive = 250, frame: Frame) {
        let scan = Record::held_by::<Scan>(&scan).ok_or_else(|| error!("expected the result of `association`, `case_control` or `tdt`"))?;
        let lead = match variant.map(|variant| chosen_variants(&scan.genotypes, Some(&variant))).transpose()?.as_deref() {
            None => *best(&scan.heights, 1).first().ok_or_else(|| error!("no variant has a p-value"))?,
            Some(&[only]) => only,
            Some(_) => bail!("name one variant"),
        };
        frame.apply(scan.region(lead, 1000.0 * kb.0)?.into())?
    }

    /// The genomic inflation factor of p-values on 1 df: their median chi-square over that expected by chance.
    /// > genomic_inflation(runif(1000))
    fn genomic_inflation(p_values: Numbers) { inflation(&p_values.iter().map(|p| -p.log10()).collect::<Vec<_>>(), 1.0) }
}

/// The positions of the highest, in order.
fn best(heights: &[f64], count: usize) -> Vec<usize> {
    let mut kept = Vec::<usize>::new();
    for variant in (0..heights.len()).filter(|&variant| !heights[variant].is_nan()) {
        if kept.len() == count && kept.last().is_none_or(|&lowest| heights[lowest] >= heights[variant]) {
            continue;
        }
        kept.insert(kept.partition_point(|&other: &usize| heights[other] >= heights[variant]), variant);
        kept.truncate(count);
    }
    kept
}

/// A crowd is drawn faintly, so the highest few of its points are drawn again.
fn points(chart: Chart, x: Vec<f64>, y: Numbers, color: Color) -> Chart {
    let top = best(&y, if y.len() > 2000 { 40 } else { 0 });
    let again = Mark::Points {
        x: top.iter().map(|&point| x[point]).collect::<Vec<_>>().into(),
        y: top.iter().map(|&point| y[point]).collect::<Vec<_>>().into(),
    };
    chart.with(Mark::Points { x: x.into(), y }.colored(color)).with(again.colored(color))
}

fn qq(heights: &[f64], inflation: f64) -> Result<Chart> {
    let observed = Vector::from(heights.to_vec()).without_missing().sorted(true).numbers()?;
    let count = observed.len() as f64;
    if observed.is_empty() {
        bail!("there are no p-values");
    }
    let expected = |rank: f64| -((rank - 0.5) / count).log10();
    let ranks: Vec<f64> = (0..=60).map(|step| count.powf(f64::from(step) / 60.0)).collect();
    let edge = |upper: bool| {
        let limits = ranks
            .iter()
            .map(|&rank| -Distribution::Beta { a: rank, b: count + 1.0 - rank }.quantile(0.025, upper).log10());
        Mark::line(ranks.iter().map(|&rank| expected(rank)).collect(), limits.collect()).colored(Color::hex(0xbbbbbb))
    };
    let chart = Chart::new(format!("QQ plot, inflation {inflation:.3}"), "expected −log10 p", "observed −log10 p");
    let chart = chart.with(edge(false)).with(edge(true)).with(Mark::Sloped { intercept: 0.0, slope: 1.0 });
    Ok(points(chart, (1..=observed.len()).map(|rank| expected(rank as f64)).collect(), observed, Color::series(0)))
}

impl Scan {
    /// Inflation is measured on the autosomes, if there are any.
    pub fn record(genotypes: &Genotypes, title: String, table: Table, df: f64, notes: Vec<String>) -> Result<Record> {
        let heights = table.column("minus_log10_p")?.numbers()?;
        let autosomal: Vec<f64> = heights
            .iter()
            .zip(genotypes.calls.ploidy.iter())
            .filter(|pair| *pair.1 == Ploidy::Autosome)
            .map(|pair| *pair.0)
            .collect();
        let inflation = inflation(if autosomal.is_empty() { &heights } else { &autosomal }, df);
        let (top, passed) =
            (table.take(&best(&heights, 10)), heights.iter().filter(|&&height| height > -GENOME_WIDE.log10()).count());
        let scan = Rc::new(Self { genotypes: genotypes.clone(), heights, inflation });
        let (for_manhattan, for_qq) = (scan.clone(), scan.clone());
        let unused: Vec<String> =
            top.columns().filter(|column| column.1.is_all_missing()).map(|column| column.0.to_owned()).collect();
        Ok(Record::new("association scan", title)
            .show(Block::fields([
                ("variants", table.height().to_string()),
                ("p below 5e-8", passed.to_string()),
                ("inflation", brief(inflation)),
            ]))
            .show(Block::Table(top.without(&unused)?))
            .notes(notes)
            .field("table", table)
            .field("top", top)
            .field("inflation", inflation)
            .picture("manhattan", move |_| Ok(for_manhattan.manhattan().into()))
            .picture("qq", move |_| Ok(qq(&for_qq.heights, inflation)?.into()))
            .holding(scan))
    }

    fn manhattan(&self) -> Chart {
        let variants = &self.genotypes.variants;
        let chromosome =
            |variant: usize| Some(variants.chromosome(variant)).filter(|&name| name != "XY").unwrap_or("X");
        let mut spans = indexmap::IndexMap::<&str, [f64; 2], foldhash::fast::RandomState>::default();
        for (variant, &position) in variants.positions.iter().enumerate() {
            let span = spans.entry(chromosome(variant)).or_insert([position; 2]);
            *span = [span[0].min(position), span[1].max(position)];
        }
        spans.sort_by(|a, _, b, _| chromosome_rank(a).cmp(&chromosome_rank(b)));
        let (gap, mut end) = (0.004 * spans.values().map(|span| span[1] - span[0]).sum::<f64>() + 1.0, 0.0);
        let shifts: Vec<f64> = spans.values().map(|span| (end - span[0], end += span[1] - span[0] + gap).0).collect();
        let (mut chart, mut sides) =
            (Chart::new("Manhattan plot", "chromosome", Y_LABEL), [const { (Vec::new(), Vec::new()) }; 2]);
        for (variant, &height) in self.heights.iter().enumerate().filter(|entry| !entry.1.is_nan()) {
            let index = spans.get_index_of(chromosome(variant)).unwrap_or(0);
            sides[index % 2].0.push(if spans.len() == 1 {
                variants.positions[variant] / 1e6
            } else {
                variants.positions[variant] + shifts[index]
            });
            sides[index % 2].1.push(height);
        }
        match spans.first().filter(|_| spans.len() == 1) {
            Some((name, _)) => chart.x.label = Some(format!("position on chromosome {name} (Mb)")),
            None => {
                chart.x.ticks = Some(
                    spans
                        .iter()
                        .zip(&shifts)
                        .map(|((name, span), shift)| (0.5 * (span[0] + span[1]) + shift, (*name).to_owned()))
                        .collect(),
                )
            }
        }
        chart.width = Some(860.0);
        let chart = sides
            .into_iter()
            .zip([0, 5])
            .fold(chart, |chart, ((x, y), color)| points(chart, x, y.into(), Color::series(color)));
        chart.with(Mark::Horizontal(-GENOME_WIDE.log10()))
    }

    fn region(&self, lead: usize, reach: f64) -> Result<Chart> {
        let (variants, calls) =
            (&self.genotypes.variants, self.genotypes.calls.with_samples(&self.genotypes.founders()));
        calls.verify()?;
        let is_near = |&variant: &usize| {
            variants.chromosomes[variant] == variants.chromosomes[lead]
                && (variants.positions[variant] - variants.positions[lead]).abs() <= reach
        };
        let (lead_row, mut bands) = (calls.row(lead), [const { (Vec::new(), Vec::new()) }; 5]);
        for variant in (0..calls.variants()).filter(is_near).filter(|&variant| !self.heights[variant].is_nan()) {
            let band = &mut bands[((5.0
                * Joint::new(&calls, lead, [&lead_row, &calls.row(variant)]).gametes().r().powi(2))
                as usize)
                .min(4)];
            band.0.push(variants.positions[variant] / 1e6);
            band.1.push(self.heights[variant]);
        }
        let mut chart = Chart::new(
            format!("Around {}", variants.name(lead)),
            &format!("position on chromosome {} (Mb)", variants.chromosome(lead)),
            Y_LABEL,
        );
        for (index, ((x, y), color)) in
            bands.into_iter().zip([8, 5, 2, 4, 1]).enumerate().filter(|band| !band.1.0.0.is_empty())
        {
            let label = format!("r² {:.1} to {:.1}", 0.2 * index as f64, 0.2 * (index + 1) as f64);
            chart = chart.with(crate::display::chart::Layer {
                color: Some(Color::series(color)),
                ..Mark::Points { x: x.into(), y: y.into() }.labelled(label)
            });
        }
        Ok(chart.with(Mark::Text {
            x: variants.positions[lead] / 1e6,
            y: self.heights[lead],
            text: variants.name(lead),
        }))
    }
}
