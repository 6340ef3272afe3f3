//! The options that plots share.

use crate::base::{Result, words};
use crate::data::Vector;
use crate::display::chart::{Axis, Layer, Mark};
use crate::display::{Color, Figure};
use crate::script::{Positive, Runtime};

const MOST_GROUPS: usize = 200;

options! {
    /// How the marks look.
    #[derive(Default)]
    pub struct Style { label: Option<String>, color: Option<String>, dashed: Option<bool>, group: Option<Vector> }
}

options! {
    /// What surrounds the marks.
    pub struct Frame {
        title: Option<String>,
        x_label: Option<String>,
        y_label: Option<String>,
        log_x: Option<bool>,
        log_y: Option<bool>,
        x_range: Option<[f64; 2]>,
        y_range: Option<[f64; 2]>,
        width: Option<Positive>,
        height: Option<Positive>,
    }
}

impl Style {
    pub fn layer(&self, mark: Mark) -> Result<Layer> {
        if self.group.is_some() {
            bail!("this plot has no points to group"; "name it in the legend with `label`");
        }
        self.named(mark, &None)
    }

    pub fn named(&self, mark: Mark, label: &Option<String>) -> Result<Layer> {
        let plain = Layer::from(mark);
        let color = self.color.as_deref().map(Color::parse).transpose()?;
        Ok(Layer {
            label: label.clone().or(self.label.clone()),
            color,
            dashed: self.dashed.unwrap_or(plain.dashed),
            ..plain
        })
    }

    /// Each group's name and points. Without `group`, all the points have no name.
    pub fn groups(&self, points: usize) -> Result<Vec<(Option<String>, Vec<usize>)>> {
        let Some(group) = &self.group else { return Ok(vec![(None, (0..points).collect())]) };
        if group.len() != points {
            bail!("`group` has {} for {}", words::count(group.len(), "value"), words::count(points, "point"); "give a vector, such as `people.sex`");
        }
        let mut groups = group.groups();
        if groups.len() > MOST_GROUPS {
            bail!("there are {} groups, and the limit is {MOST_GROUPS}", groups.len(); "turn a measurement into classes with `bin`");
        } else if !matches!(group, Vector::Texts(_)) {
            groups.sort_by(|a, b| group.compare(a[0], b[0], false));
        }
        Ok(groups.into_iter().map(|rows| (Some(group.get(rows[0]).to_string()), rows)).collect())
    }

    /// Applies the style to the main series of a result's own picture.
    pub fn restyle(&self, mut figure: Figure) -> Result<Figure> {
        if self.label.is_none() && self.color.is_none() && self.dashed.is_none() && self.group.is_none() {
            return Ok(figure);
        }
        let Figure::Chart(chart) = &mut figure else { bail!("`label`, `color`, `dashed` and `group` are for charts") };
        let main = chart
            .layers
            .iter_mut()
            .find(|layer| matches!(layer.mark, Mark::Line { .. } | Mark::Points { .. } | Mark::Bars(_)));
        if let Some(main) = main {
            *main = self.layer(main.mark.clone())?;
        }
        Ok(figure)
    }
}

impl Frame {
    pub fn apply(self, mut figure: Figure) -> Result<Figure> {
        let Self { title, x_label, y_label, log_x, log_y, x_range, y_range, width, height } = self;
        let Figure::Chart(chart) = &mut figure else {
            if x_label.or(y_label).is_some()
                || log_x.or(log_y).is_some()
                || x_range.or(y_range).is_some()
                || width.or(height).is_some()
            {
                bail!("this picture has no axes, and takes its own size"; "only `title` applies to it");
            }
            return Ok(title.map_or(figure.clone(), |title| Figure::Titled(title, Box::new(figure))));
        };
        let set = |axis: &mut Axis, label: Option<String>, log: Option<bool>, range: Option<[f64; 2]>| {
            if range.is_some_and(|[low, high]| low == high || !(high - low).is_finite()) {
                bail!("an axis needs two different, finite ends");
            }
            (axis.label, axis.log, axis.range) =
                (label.or(axis.label.take()), log.unwrap_or(axis.log), range.or(axis.range));
            Ok(())
        };
        set(&mut chart.x, x_label, log_x, x_range)?;
        set(&mut chart.y, y_label, log_y, y_range)?;
        let size = |pixels: Option<Positive>| match pixels {
            Some(Positive(pixels)) if !(150.0..=5000.0).contains(&pixels) => {
                Err(error!("`width` and `height` are in pixels, from 150 to 5000"))
            }
            _ => Ok(pixels.map(|pixels| pixels.0)),
        };
        (chart.title, chart.width, chart.height) =
            (title.or(chart.title.take()), size(width)?.or(chart.width), size(height)?.or(chart.height));
        Ok(figure)
    }

    /// [`Frame::apply`] for a plot of the user's data, which says if any of it could not be drawn.
    pub fn finish(self, runtime: &Runtime, figure: Figure) -> Result<Figure> {
        let figure = self.apply(figure)?;
        if let Figure::Chart(chart) = &figure
            && let lost @ 1.. = chart.unplaceable()
        {
            runtime.note(format!(
                "the plot leaves out {}: missing, infinite, or not positive on a log axis",
                words::count(lost, "point")
            ));
        }
        Ok(figure)
    }
}
