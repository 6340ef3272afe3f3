//! Lays a chart out: margins, axes, title and legend.

use super::axis::{Extent, Scale, labelled};
use super::marks::{self, Canvas};
use super::{Chart, Layer, Mark, round_steps};
use crate::base::{Result, limits, words};
use crate::display::image::{text_width, viridis};
use crate::display::scene::{Align, Color, Label, Scene, Shape, Stroke};

const TICK_SIZE: f64 = 13.0;
const LABEL_SIZE: f64 = 15.0;
const TITLE_SIZE: f64 = 16.0;
const LEGEND_STEP: f64 = 21.0;
const AXIS: Stroke = Stroke::solid(Color::MUTED, 1.0);

fn widest<'a>(texts: impl Iterator<Item = &'a str>) -> f64 {
    texts.map(|text| text_width(text, TICK_SIZE)).fold(0.0, f64::max)
}

impl Chart {
    pub(in crate::display) fn scene(&self, size: (f64, f64)) -> Result<Scene> {
        let (width, height) = (self.width.unwrap_or(size.0), self.height.unwrap_or(size.1));
        let (mut x_extent, mut y_extent) = (Extent::new(&self.x), Extent::new(&self.y));
        self.layers.iter().for_each(|layer| marks::measure(&layer.mark, &mut x_extent, &mut y_extent));
        let (mut x, mut y) = (Scale::new(&self.x, &x_extent)?, Scale::new(&self.y, &y_extent)?);
        let colors = self.colors();
        let legend = self.legend(&colors);
        let heights = self.layers.iter().find_map(|layer| marks::color_range(&layer.mark));
        let color_ticks = heights.map_or(Vec::new(), |[low, high]| labelled(round_steps(low, high, 5.0)));

        let y_ticks = y.ticks(height / 70.0);
        let left =
            22.0 + widest(y_ticks.iter().map(|tick| tick.1.as_str())) + if self.y.label.is_some() { 24.0 } else { 0.0 };
        let bar_width =
            if heights.is_some() { 36.0 + widest(color_ticks.iter().map(|tick| tick.1.as_str())) } else { 0.0 };
        let legend_width =
            if legend.is_empty() { 0.0 } else { 36.0 + widest(legend.iter().map(|entry| entry.0.as_str())) };
        let right = (width - 22.0 - bar_width - legend_width).max(left + 60.0);
        let mut x_ticks = x.ticks((right - left) / 85.0);
        let crowding = |ticks: &[(f64, String)]| {
            (widest(ticks.iter().map(|tick| tick.1.as_str())) + 8.0) * ticks.len() as f64 / (right - left)
        };
        if crowding(&x_ticks) > 1.0 && !x.is_categorical() && self.x.ticks.is_none() {
            x_ticks = x.ticks((right - left) / 170.0);
        }
        let upright = x.is_categorical() && crowding(&x_ticks) > 1.0;
        let tick_depth = if upright { widest(x_ticks.iter().map(|tick| tick.1.as_str())) } else { 14.0 };
        let top = if self.title.is_some() { 44.0 } else { 18.0 };
        let bottom = (height - 18.0 - tick_depth - if self.x.label.is_some() { 26.0 } else { 0.0 }).max(top + 40.0);
        x.pixels = [left, right];
        y.pixels = if y.is_categorical() { [top, bottom] } else { [bottom, top] };

        let mut scene = Scene::new(width, height);
        for (pixel, text) in x_ticks.iter().map(|(value, text)| (x.pixel(*value), text)).filter(|tick| x.shows(tick.0))
        {
            if !x.is_categorical() && self.x.ticks.is_none() {
                scene.line([(pixel, top), (pixel, bottom)], Stroke::solid(Color::GRID, 1.0));
            }
            scene.line([(pixel, bottom), (pixel, bottom + 4.0)], AXIS);
            let (depth, align) = if upright { (8.0, Align::Right) } else { (17.0, Align::Centre) };
            scene.text(Label { upright, ..Label::new(text, (pixel, bottom + depth), TICK_SIZE, align) });
        }
        for (pixel, text) in y_ticks.iter().map(|(value, text)| (y.pixel(*value), text)).filter(|tick| y.shows(tick.0))
        {
            scene.line([(left, pixel), (right, pixel)], Stroke::solid(Color::GRID, 1.0));
            scene.line([(left - 4.0, pixel), (left, pixel)], AXIS);
            scene.text(Label::new(text, (left - 8.0, pixel + 1.0), TICK_SIZE, Align::Right));
        }
        let overlapping_bars =
            self.layers.iter().filter(|layer| matches!(layer.mark, Mark::Bars(_))).count() > 1 && !x.is_categorical();
        let mut canvas = Canvas { scene: &mut scene, x: &x, y: &y, overlapping_bars, on_cells: heights.is_some() };
        for (layer, &color) in self.layers.iter().zip(&colors) {
            limits::check()?;
            canvas.draw(layer, color);
        }
        scene.line([(left, top), (left, bottom), (right, bottom)], AXIS);
        self.write_labels(&mut scene, [left, right, top, bottom]);
        if let Some(heights) = heights {
            draw_color_bar(&mut scene, heights, &color_ticks, [right + 14.0, top, bottom]);
        }
        draw_legend(&mut scene, &legend, [right + bar_width + 14.0, top, bottom]);
        Ok(scene)
    }

    fn write_labels(&self, scene: &mut Scene, [left, right, top, bottom]: [f64; 4]) {
        // Text too long for its place is set smaller. Bold is about an eighth wider.
        let fitted = |text: &str, size: f64, room: f64| size.min(size * room / text_width(text, size)).max(8.0);
        if let Some(title) = &self.title {
            let size = fitted(title, TITLE_SIZE, (scene.width - left - 10.0) / 1.15);
            scene.text(Label { bold: true, ..Label::new(title, (left, 23.0), size, Align::Left) });
        }
        if let Some(text) = &self.x.label {
            let at = ((left + right) / 2.0, scene.height - 16.0);
            scene.text(Label::new(text, at, fitted(text, LABEL_SIZE, right - left + 30.0), Align::Centre));
        }
        if let Some(text) = &self.y.label {
            let size = fitted(text, LABEL_SIZE, bottom - top + 20.0);
            scene.text(Label { upright: true, ..Label::new(text, (19.0, (top + bottom) / 2.0), size, Align::Centre) });
        }
    }

    fn colors(&self) -> Vec<Color> {
        let mut labelled = foldhash::HashMap::default();
        let taken: Vec<Color> = self.layers.iter().filter_map(|layer| layer.color).collect();
        let mut unused = (0..).map(Color::series).enumerate().filter(|(i, color)| *i > 10 || !taken.contains(color));
        let mut next = move || unused.next().map_or(Color::INK, |entry| entry.1);
        let color = |layer: &'_ Layer| match (layer.color, &layer.label, &layer.mark) {
            (Some(color), ..) => color,
            (_, _, Mark::Text { .. } | Mark::Cells(_)) => Color::INK,
            (_, _, Mark::Contours { .. } | Mark::Band(_)) => Color::MUTED,
            (_, None, mark) if mark.is_guide() => Color::MUTED,
            (_, Some(label), _) => *labelled.entry(label.clone()).or_insert_with(&mut next),
            _ => next(),
        };
        self.layers.iter().map(color).collect()
    }

    fn legend(&self, colors: &[Color]) -> Vec<(String, &Layer, Color)> {
        let mut seen = foldhash::HashSet::default();
        let entries =
            self.layers.iter().zip(colors).filter_map(|(layer, &color)| Some((layer.label.as_ref()?, layer, color)));
        entries
            .filter(|entry| seen.insert(entry.0))
            .map(|(label, layer, color)| (words::shorten(label, 30), layer, color))
            .collect()
    }
}

fn draw_legend(scene: &mut Scene, entries: &[(String, &Layer, Color)], [left, top, bottom]: [f64; 3]) {
    let room = ((bottom - top) / LEGEND_STEP) as usize;
    for (index, (text, layer, color)) in entries.iter().enumerate() {
        let y = top + 10.0 + LEGEND_STEP * index as f64;
        if index == room && entries.len() > room + 1 {
            return scene.text(Label::new(&format!("+{}", entries.len() - room), (left, y), TICK_SIZE, Align::Left));
        }
        let swatch = |opacity| Shape::Rectangle([(left + 4.0, y - 7.0), (left + 18.0, y + 7.0)], color.faded(opacity));
        scene.shapes.push(match layer.mark {
            Mark::Points { .. } | Mark::ErrorBars { .. } => Shape::Disc((left + 11.0, y), 4.0, *color),
            Mark::Bars(_) => swatch(0.8),
            Mark::Band(_) => swatch(0.2),
            _ => Shape::Line(
                vec![(left, y), (left + 22.0, y)],
                Stroke { color: *color, width: 2.2, dashed: layer.dashed },
            ),
        });
        scene.text(Label::new(text, (left + 29.0, y + 1.0), TICK_SIZE, Align::Left));
    }
}

fn draw_color_bar(scene: &mut Scene, [low, high]: [f64; 2], ticks: &[(f64, String)], [left, top, bottom]: [f64; 3]) {
    const SLICES: usize = 100;
    let pixel = |share: f64| bottom - share * (bottom - top);
    for share in (0..SLICES).map(|slice| slice as f64 / SLICES as f64) {
        scene.shapes.push(Shape::Rectangle([(left, top), (left + 14.0, pixel(share))], viridis(share)));
    }
    for (value, text) in ticks {
        scene.text(Label::new(text, (left + 20.0, pixel((value - low) / (high - low))), TICK_SIZE, Align::Left));
    }
}
