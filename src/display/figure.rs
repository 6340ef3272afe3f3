//! Anything that can be shown as a picture.

use std::path::Path;

use super::chart::Chart;
use super::scene::{Align, Label, Scene};
use super::{Png, image, preview};
use crate::base::{Result, files};

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "figures are few, and most are charts")]
pub enum Figure {
    Chart(Chart),
    Drawing { scene: Scene, description: String },
    Panels { figures: Vec<Figure>, columns: usize },
    Titled(String, Box<Figure>),
}

impl From<Chart> for Figure {
    fn from(chart: Chart) -> Self {
        Self::Chart(chart)
    }
}

impl Figure {
    /// For a reader who cannot see it.
    pub fn describe(&self) -> String {
        match self {
            Self::Chart(chart) => chart.describe(),
            Self::Drawing { description, .. } => description.clone(),
            Self::Titled(title, _) => format!("plot: {title}"),
            Self::Panels { figures, .. } => format!("figure of {} panels", figures.len()),
        }
    }

    /// `size` is that of a chart that has none of its own.
    fn scene(&self, size: (f64, f64)) -> Result<Scene> {
        match self {
            Self::Chart(chart) => chart.scene(size),
            Self::Drawing { scene, .. } => Ok(scene.clone()),
            Self::Titled(title, figure) => {
                let scene = figure.scene(size)?;
                let mut page = Scene::new(scene.width.max(image::text_width(title, 18.0) + 24.0), 1.0);
                page.text(Label { bold: true, ..Label::new(title, (page.width / 2.0, 20.0), 15.0, Align::Centre) });
                let left = (page.width - scene.width) / 2.0;
                page.place(scene, (left, 32.0));
                Ok(page)
            }
            Self::Panels { figures, columns } => {
                let size = if *columns > 1 { (size.0 * 0.72, size.1 * 0.8) } else { size };
                let scenes = figures.iter().map(|figure| figure.scene(size)).collect::<Result<Vec<_>>>()?;
                let width =
                    |column| scenes.iter().skip(column).step_by(*columns).map(|scene| scene.width).fold(0.0, f64::max);
                let widths: Vec<f64> = (0..*columns).map(width).collect();
                let (mut page, mut top) = (Scene::new(1.0, 1.0), 0.0);
                for (index, scene) in scenes.into_iter().enumerate() {
                    let column = index % columns;
                    top = if column == 0 && index > 0 { page.height } else { top };
                    let left = widths[..column].iter().sum::<f64>() + (widths[column] - scene.width) / 2.0;
                    page.place(scene, (left, top));
                }
                Ok(page)
            }
        }
    }

    pub fn svg(&self) -> Result<String> {
        image::svg(&self.scene(Chart::SIZE)?)
    }

    pub fn png(&self) -> Result<Png> {
        image::png(&self.scene(Chart::SIZE)?)
    }

    /// A sketch in Braille dots, at most this many characters wide.
    pub fn preview(&self, columns: usize) -> Result<String> {
        let columns = columns.clamp(40, 100);
        Ok(preview::render(&self.scene((columns as f64 * preview::CELL.0, 22.0 * preview::CELL.1))?, columns))
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        match files::extension(path).as_str() {
            "png" => files::write(path, &self.png()?.bytes),
            "svg" => files::write(path, self.svg()?.as_bytes()),
            _ => bail!("cannot save a plot as {}", path.display(); "end the name in .png or .svg"),
        }
    }
}
