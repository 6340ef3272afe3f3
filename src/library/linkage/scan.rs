//! What the multipoint functions share: their options, and results along a chromosome.

use std::sync::Arc;

use crate::base::Result;
use crate::data::number::brief;
use crate::data::{Label, Table, Vector};
use crate::display::chart::{Chart, Mark};
use crate::display::{Block, Color};
use crate::genetics::linkage::multipoint::Scan;
use crate::genetics::linkage::multipoint::map::{Places, Segment, disequilibrium_warning};
use crate::genetics::study::Study;
use crate::script::{Map, Numbers, Positive, Probability, Record, Runtime};

options! {
    /// Results are at the markers, unless `grid` gives a step or `positions` a list, in centimorgans.
    pub struct Along { grid: Option<Positive>, positions: Option<Numbers>, error_rate: Probability = 0.0 }
}

#[derive(Clone)]
pub struct Genome {
    pub study: Arc<Study>,
    pub segments: Arc<Vec<Segment>>,
    error_rate: f64,
}

impl Genome {
    pub fn new(study: Arc<Study>, along: &Along) -> Result<Self> {
        let places = match (&along.grid, &along.positions) {
            (Some(_), Some(_)) => bail!("give `grid` or `positions`, and not both"),
            (Some(step), None) => Places::Grid(step.0),
            (None, Some(positions)) => Places::Given(positions.to_vec()),
            (None, None) => Places::Markers,
        };
        if along.error_rate.0 >= 0.5 {
            bail!("`error_rate` must be below 0.5");
        }
        Ok(Self { segments: Segment::all(&study, &places)?.into(), study, error_rate: along.error_rate.0 })
    }

    pub fn at_markers(study: Arc<Study>, error_rate: Probability) -> Result<Self> {
        Self::new(study, &Along { grid: None, positions: None, error_rate })
    }

    pub fn scan(&self) -> Scan<'_> {
        Scan { study: &self.study, segments: &self.segments, error_rate: self.error_rate }
    }

    pub fn run<T: Send>(&self, runtime: &Runtime, work: impl FnOnce(&Scan) -> Result<T> + Send) -> Result<T> {
        runtime.watch(|| work(&self.scan()))
    }

    pub fn warn_of_disequilibrium(&self, runtime: &Runtime) {
        disequilibrium_warning(&self.study, &self.segments).iter().for_each(|warning| runtime.note(warning));
    }

    /// Each row's chromosome, and its place on that.
    pub fn rows(&self) -> Vec<(usize, usize)> {
        let places = |(index, segment): (usize, &Segment)| (0..segment.places.len()).map(move |place| (index, place));
        self.segments.iter().enumerate().flat_map(places).collect()
    }

    pub fn chromosomes(&self, segments: impl IntoIterator<Item = usize>) -> Vector {
        let names: Vec<Label> = self.segments.iter().map(|segment| segment.name.as_str().into()).collect();
        segments.into_iter().map(|segment| Some(names[segment].clone())).collect()
    }

    /// The columns that say where the rows are, for so many curves end to end.
    pub fn columns(&self, curves: usize) -> [(&'static str, Vector); 2] {
        let rows = self.rows().repeat(curves);
        [
            ("chromosome", self.chromosomes(rows.iter().map(|row| row.0))),
            ("position", rows.iter().map(|&(segment, place)| self.segments[segment].places[place][0]).collect()),
        ]
    }

    /// The outermost points on the peak's chromosome at which the curve is 1 below it.
    fn support(&self, lods: &[f64], peak: usize) -> [f64; 2] {
        let (segment, place) = self.rows()[peak];
        let (places, level) = (&self.segments[segment].places, lods[peak] - 1.0);
        let lods = &lods[peak - place..][..places.len()];
        let [first, last] = [lods.iter().position(|&lod| lod >= level), lods.iter().rposition(|&lod| lod >= level)]
            .map(|end| end.unwrap_or(place));
        [(first, first.saturating_sub(1)), (last, (last + 1).min(places.len() - 1))].map(|(inside, outside)| {
            let share = if inside != outside && lods[outside].is_finite() {
                (lods[inside] - level) / (lods[inside] - lods[outside])
            } else {
                1.0
            };
            places[inside][0] + share * (places[outside][0] - places[inside][0])
        })
    }

    /// Chromosomes go end to end, with every other one shaded. Values below `floor` are drawn on it.
    pub fn chart(&self, title: &str, y_label: &str, curves: &[(String, Vec<f64>)], floor: f64) -> Chart {
        let is_one = self.segments.len() == 1;
        let x_label = if is_one {
            format!("position on chromosome {} (cM)", self.segments[0].name)
        } else {
            "chromosome".to_owned()
        };
        let (mut chart, mut x, mut end) = (Chart::new(title, &x_label, y_label), Vec::new(), 0.0);
        for (index, segment) in self.segments.iter().enumerate() {
            let [first, last] = [0, segment.places.len() - 1].map(|place| segment.places[place][0]);
            let shift = if is_one { 0.0 } else { end - first };
            x.extend(segment.places.iter().map(|place| place[0] + shift).chain([f64::NAN]));
            if index % 2 == 1 {
                chart = chart.with(Mark::Band([first + shift, last + shift]).colored(Color::MUTED));
            }
            if !is_one {
                chart.x.ticks.get_or_insert_default().push((0.5 * (first + last) + shift, segment.name.clone()));
            }
            end = last + shift + 4.0;
        }
        for (label, values) in curves {
            let mut values = values.iter().map(|value| value.max(floor));
            let y =
                x.iter().map(|x: &f64| if x.is_nan() { f64::NAN } else { values.next().unwrap_or(f64::NAN) }).collect();
            chart = chart.with(Mark::path(x.clone(), y).labelled(label.clone()));
        }
        chart
    }

    /// A scan's result. The first curve gives the peak, and is that of the table's first rows.
    pub fn record(&self, title: &'static str, table: Table, curves: Vec<(String, Vec<f64>)>) -> Result<Record> {
        let (lods, rows) = (&curves[0].1, self.rows());
        let highest =
            |range: std::ops::Range<usize>| range.reduce(|best, row| if lods[row] > lods[best] { row } else { best });
        let starts = (0..rows.len()).filter(|&row| rows[row].1 == 0);
        let peaks: Vec<usize> =
            starts.filter_map(|row| highest(row..row + self.segments[rows[row].0].places.len())).collect();
        let peak = highest(0..rows.len()).unwrap_or(0);
        let (support, segment) = (self.support(lods, peak), &self.segments[rows[peak].0]);
        let summary = Block::fields([
            (
                "peak",
                format!(
                    "LOD {:.2} at {} cM on chromosome {}",
                    lods[peak],
                    brief(segment.places[rows[peak].1][0]),
                    segment.name
                ),
            ),
            ("1-LOD interval", format!("{:.1} to {:.1} cM", support[0], support[1])),
        ]);
        let (genome, peaks) = (self.clone(), table.take(&peaks));
        Ok(Record::new("linkage scan", title)
            .field("peak", Map::row(&table, peak))
            .field("support", support.to_vec())
            .field("peaks", peaks.clone())
            .field("table", table)
            .show(summary)
            .show(Block::Table(peaks))
            .picture("lod", move |_| {
                let mut chart = genome
                    .chart(title, "LOD (cut off at -4)", &curves, -4.0)
                    .with(Mark::Horizontal(0.0))
                    .with(Mark::Horizontal(3.0));
                if genome.segments.len() == 1 {
                    chart.layers.insert(0, Mark::Band(support).labelled("1-LOD interval"));
                }
                Ok(chart.into())
            }))
    }
}
