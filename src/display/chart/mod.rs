//! Charts as data: layers of marks inside a frame.

mod axis;
mod contour;
mod frame;
mod marks;

use std::sync::Arc;

use super::Color;
use crate::base::Result;

pub type Values = Arc<Vec<f64>>;

#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub layers: Vec<Layer>,
    pub title: Option<String>,
    pub x: Axis,
    pub y: Axis,
    pub width: Option<f64>,
    pub height: Option<f64>,
}

#[derive(Clone, Debug, Default)]
pub struct Axis {
    pub label: Option<String>,
    pub log: bool,
    pub range: Option<[f64; 2]>,
    /// Names for the positions 0, 1, 2 and so on. On the vertical axis they run downwards.
    pub categories: Option<Vec<String>>,
    /// Labelled places, instead of round numbers.
    pub ticks: Option<Vec<(f64, String)>>,
}

#[derive(Clone, Debug)]
pub struct Layer {
    pub mark: Mark,
    /// Its entry in the legend. Layers with the same label share a colour.
    pub label: Option<String>,
    pub color: Option<Color>,
    pub dashed: bool,
}

/// Heights over a rectangular grid: `z[row * x.len() + column]` is at `x[column]`, `y[row]`.
#[derive(Clone, Debug)]
pub struct Surface {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    pub z: Vec<f64>,
}

/// A point with a missing coordinate is left out, and breaks a line.
#[derive(Clone, Debug)]
pub enum Mark {
    Line {
        x: Values,
        y: Values,
        dotted: bool,
    },
    Points {
        x: Values,
        y: Values,
    },
    /// Each bar's left edge, right edge and height.
    Bars(Vec<[f64; 3]>),
    ErrorBars {
        x: Values,
        y: Values,
        lower: Values,
        upper: Values,
    },
    Cells(Arc<Surface>),
    Contours {
        surface: Arc<Surface>,
        levels: Vec<f64>,
        /// What to write on each, if not its level.
        names: Vec<&'static str>,
    },
    Horizontal(f64),
    Vertical(f64),
    Sloped {
        intercept: f64,
        slope: f64,
    },
    /// A shaded stretch of the horizontal axis.
    Band([f64; 2]),
    Text {
        x: f64,
        y: f64,
        text: String,
    },
}

impl Mark {
    pub fn line(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self::Line { x: x.into(), y: y.into(), dotted: false }
    }

    /// A line with a dot at each point, while there are few enough to tell apart.
    pub fn path(x: Vec<f64>, y: Vec<f64>) -> Self {
        Self::Line { dotted: x.len() <= 60, x: x.into(), y: y.into() }
    }

    pub fn point(x: f64, y: f64) -> Self {
        Self::Points { x: vec![x].into(), y: vec![y].into() }
    }

    pub fn labelled(self, label: impl Into<String>) -> Layer {
        Layer { label: Some(label.into()), ..self.into() }
    }

    pub fn colored(self, color: Color) -> Layer {
        Layer { color: Some(color), ..self.into() }
    }

    fn is_guide(&self) -> bool {
        matches!(self, Self::Horizontal(_) | Self::Vertical(_) | Self::Sloped { .. })
    }
}

impl From<Mark> for Layer {
    fn from(mark: Mark) -> Self {
        Self { dashed: mark.is_guide(), mark, label: None, color: None }
    }
}

impl Axis {
    pub fn named(label: &str) -> Self {
        Self { label: Some(label.to_owned()), ..Self::default() }
    }

    fn merge(&mut self, other: &Self) -> Result<()> {
        if self.categories.is_some() && other.categories.is_some() && self.categories != other.categories {
            bail!("these plots have different categories on one axis"; "draw them in one call with `group`, or use `panels`");
        }
        self.label = self.label.take().or_else(|| other.label.clone());
        self.categories = self.categories.take().or_else(|| other.categories.clone());
        self.ticks = self.ticks.take().or_else(|| other.ticks.clone());
        self.range = self.range.or(other.range);
        self.log |= other.log;
        Ok(())
    }
}

impl Chart {
    pub const SIZE: (f64, f64) = (680.0, 420.0);

    pub fn new(title: impl Into<String>, x_label: &str, y_label: &str) -> Self {
        Self { title: Some(title.into()), x: Axis::named(x_label), y: Axis::named(y_label), ..Self::default() }
    }

    pub fn with(mut self, layer: impl Into<Layer>) -> Self {
        self.layers.push(layer.into());
        self
    }

    /// `other` drawn on top. Where both set something, the first wins.
    pub fn overlaid(mut self, other: &Self) -> Result<Self> {
        self.x.merge(&other.x)?;
        self.y.merge(&other.y)?;
        self.title = self.title.or_else(|| other.title.clone());
        (self.width, self.height) = (self.width.or(other.width), self.height.or(other.height));
        self.layers.extend(other.layers.iter().cloned());
        Ok(self)
    }

    pub fn describe(&self) -> String {
        match (&self.title, &self.x.label, &self.y.label) {
            (Some(title), ..) => format!("plot: {title}"),
            (None, Some(x), Some(y)) => format!("plot of {y} against {x}"),
            _ => "plot".to_owned(),
        }
    }

    pub fn has_only_guides(&self) -> bool {
        !self.layers.is_empty() && self.layers.iter().all(|layer| layer.mark.is_guide())
    }

    /// How many points have no place on the chart: missing, infinite, or not positive on a log axis. One that is NaN both
    /// ways is a break in a line.
    pub fn unplaceable(&self) -> usize {
        let placed = |axis: &Axis, value: f64| value.is_finite() && (!axis.log || value > 0.0);
        let count = |layer: &Layer| match &layer.mark {
            Mark::Line { x, y, .. } | Mark::Points { x, y } | Mark::ErrorBars { x, y, .. } => {
                let is_break = |value: f64| {
                    value.is_nan() && !crate::data::is_na(value) && matches!(layer.mark, Mark::Line { .. })
                };
                let points = x.iter().zip(y.iter()).filter(|&(&x, &y)| !is_break(x) || !is_break(y));
                points.filter(|&(&x, &y)| !placed(&self.x, x) || !placed(&self.y, y)).count()
            }
            Mark::Bars(bars) => bars.iter().filter(|bar| !bar[2].is_finite()).count(),
            _ => 0,
        };
        self.layers.iter().map(count).sum()
    }
}

/// Round values that divide `low..high` into about `count` steps.
pub fn round_steps(low: f64, high: f64, count: f64) -> Vec<f64> {
    let step = round_step((high - low) / count);
    let (first, last) = ((low / step - 1e-9).ceil(), (high / step + 1e-9).floor());
    let values = (0..=(last - first).clamp(0.0, 1e5) as usize).map(|i| (first + i as f64) * step + 0.0);
    values.map(|value| crate::data::number::round_significant(value, 15)).collect()
}

/// The nearest of 1, 2, 5, 10, 20 and so on.
pub fn round_step(rough: f64) -> f64 {
    let unit = 10f64.powf(rough.log10().floor());
    unit * [(1.5, 1.0), (3.2, 2.0), (7.1, 5.0)]
        .iter()
        .find(|(below, _)| rough / unit < *below)
        .map_or(10.0, |step| step.1)
}
