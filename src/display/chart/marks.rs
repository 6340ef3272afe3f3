//! Draws each kind of mark. However many points there are, the shapes are bounded by the pixels.

use foldhash::HashSet;

use super::axis::{Extent, Scale};
use super::{Layer, Mark, Surface, contour};
use crate::data::{number, summary};
use crate::display::image::{text_width, viridis};
use crate::display::scene::{Align, Color, Label, Point, Scene, Shape, Stroke};

/// Beyond this many rows or columns, a heat map shows the means of blocks.
const MOST_CELLS: usize = 250;

pub fn measure(mark: &Mark, across: &mut Extent, up: &mut Extent) {
    match mark {
        Mark::Line { x, y, .. } | Mark::Points { x, y } => {
            across.include(x.iter().copied());
            up.include(y.iter().copied());
        }
        Mark::Bars(bars) => {
            across.include(bars.iter().flat_map(|bar| [bar[0], bar[1]]));
            up.include(bars.iter().map(|bar| bar[2]).chain([0.0]));
            up.flush[0] = up.low == 0.0;
        }
        Mark::ErrorBars { x, y, lower, upper } => {
            across.include(x.iter().copied());
            up.include(y.iter().chain(lower.iter()).chain(upper.iter()).copied());
        }
        Mark::Cells(surface) | Mark::Contours { surface, .. } => {
            let ends = |centres: &[f64]| if matches!(mark, Mark::Cells(_)) { edges(centres) } else { centres.to_vec() };
            across.include(ends(&surface.x));
            up.include(ends(&surface.y));
            (across.flush, up.flush) = ([true; 2], [true; 2]);
        }
        Mark::Horizontal(y) => up.include([*y]),
        Mark::Vertical(x) => across.include([*x]),
        Mark::Band(ends) => across.include(*ends),
        Mark::Text { x, y, .. } => {
            across.include([*x]);
            up.include([*y]);
        }
        Mark::Sloped { .. } => {}
    }
}

pub fn color_range(mark: &Mark) -> Option<[f64; 2]> {
    let Mark::Cells(surface) = mark else { return None };
    let finite = || surface.z.iter().copied().filter(|z| z.is_finite());
    let (low, high) = (finite().reduce(f64::min).unwrap_or(0.0), finite().reduce(f64::max).unwrap_or(1.0));
    Some(if high > low { [low, high] } else { [low - 0.5 - low.abs() / 10.0, high + 0.5 + high.abs() / 10.0] })
}

/// The boundaries of cells with these centres.
fn edges(centres: &[f64]) -> Vec<f64> {
    match centres {
        [] => Vec::new(),
        [only] => vec![only - 0.5, only + 0.5],
        [first, second, ..] => {
            let (before_last, last) = (centres[centres.len() - 2], centres[centres.len() - 1]);
            let inner = centres.windows(2).map(|pair| (pair[0] + pair[1]) / 2.0);
            // Kept positive if the centres are, so that a log axis has room for the first cell.
            let start = 1.5 * first - 0.5 * second;
            [if start <= 0.0 && *first > 0.0 && *second > 2.0 * first { first / 2.0 } else { start }]
                .into_iter()
                .chain(inner)
                .chain([1.5 * last - 0.5 * before_last])
                .collect()
        }
    }
}

pub struct Canvas<'a> {
    pub scene: &'a mut Scene,
    pub x: &'a Scale,
    pub y: &'a Scale,
    pub overlapping_bars: bool,
    pub on_cells: bool,
}

impl Canvas<'_> {
    pub fn draw(&mut self, layer: &Layer, color: Color) {
        let stroke = Stroke { color, width: if layer.mark.is_guide() { 1.4 } else { 2.2 }, dashed: layer.dashed };
        let (across, up) = (self.x, self.y);
        match &layer.mark {
            Mark::Line { x, y, dotted } => {
                self.line(x.iter().copied().zip(y.iter().copied()), stroke);
                if *dotted || x.len() == 1 {
                    self.points(x, y, color);
                }
            }
            Mark::Points { x, y } => self.points(x, y, color),
            Mark::Bars(bars) => self.bars(bars, color),
            Mark::ErrorBars { x, y, lower, upper } => {
                (0..x.len()).for_each(|i| self.error_bar(x[i], [lower[i], upper[i]], Stroke::solid(color, 1.6)));
                self.points(x, y, color);
            }
            Mark::Cells(surface) => self.cells(surface, color_range(&layer.mark).unwrap_or_default()),
            Mark::Contours { surface, levels, names } => self.contours(surface, levels, names, layer),
            Mark::Horizontal(y) => self.line([0.0, 1.0].into_iter().map(|share| (across.value(share), *y)), stroke),
            Mark::Vertical(x) => self.line([0.0, 1.0].into_iter().map(|share| (*x, up.value(share))), stroke),
            Mark::Sloped { intercept, slope } => {
                self.line(
                    (0..=100).map(|i| across.value(f64::from(i) / 100.0)).map(|x| (x, intercept + slope * x)),
                    stroke,
                );
            }
            Mark::Band([from, to]) => {
                let corners = [(across.clamped(*from), up.pixels[0]), (across.clamped(*to), up.pixels[1])];
                self.scene.shapes.push(Shape::Rectangle(corners, color.faded(0.13)));
            }
            Mark::Text { x, y, text } => {
                let at = (across.pixel(*x), up.pixel(*y));
                let (align, shift) = if at.0 + text_width(text, 13.0) + 8.0 > across.bounds().1 {
                    (Align::Right, -7.0)
                } else {
                    (Align::Left, 7.0)
                };
                if self.shows(at) {
                    self.scene.text(Label { color, ..Label::new(text, (at.0 + shift, at.1 - 9.0), 13.0, align) });
                }
            }
        }
    }

    fn shows(&self, (x, y): Point) -> bool {
        self.x.shows(x) && self.y.shows(y)
    }

    /// The part of a segment inside the frame (Liang and Barsky).
    fn clip(&self, from: Point, to: Point) -> Option<[Point; 2]> {
        let (mut enter, mut leave) = (0f64, 1f64);
        for (start, end, (low, high)) in [(from.0, to.0, self.x.bounds()), (from.1, to.1, self.y.bounds())] {
            if !(end - start).is_finite() {
                return None;
            }
            let [a, b] = [low - 0.01, high + 0.01].map(|edge| (edge - start) / (end - start));
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
        let along = |share: f64| {
            if share == 1.0 { to } else { (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)) }
        };
        (enter <= leave).then(|| [along(enter), along(leave)])
    }

    fn line(&mut self, points: impl Iterator<Item = Point>, stroke: Stroke) {
        let pixels: Vec<Point> = points.map(|(x, y)| (self.x.pixel(x), self.y.pixel(y))).collect();
        let mut runs: Vec<Vec<Point>> = Vec::new();
        for [from, to] in pixels.windows(2).filter_map(|ends| self.clip(ends[0], ends[1])) {
            match runs.last_mut().filter(|run| run.last() == Some(&from)) {
                Some(run) => run.push(to),
                None => runs.push(vec![from, to]),
            }
        }
        let is_placed = |i: usize| pixels.get(i).is_some_and(|(x, y)| x.is_finite() && y.is_finite());
        for alone in (0..pixels.len()).filter(|&i| is_placed(i) && !is_placed(i + 1) && !is_placed(i.wrapping_sub(1))) {
            if self.shows(pixels[alone]) {
                self.scene.shapes.push(Shape::Disc(pixels[alone], stroke.width, stroke.color));
            }
        }
        let width = if pixels.len() > 2000 { 1.2 } else { stroke.width };
        runs.iter().for_each(|run| self.scene.line(simplified(run), Stroke { width, ..stroke }));
    }

    /// Of the points that would cover each other, one is drawn.
    fn points(&mut self, x: &[f64], y: &[f64], color: Color) {
        let (radius, opacity, grain) = match x.len() {
            0..=100 => (3.8, 1.0, 0.1),
            101..=2000 => (2.8, 0.65, 0.1),
            2001..=20_000 => (1.8, 0.45, 0.7),
            _ => (1.6, 0.6, 1.8),
        };
        let mut covered = HashSet::default();
        for at in x.iter().zip(y).map(|(&x, &y)| (self.x.pixel(x), self.y.pixel(y))) {
            if self.shows(at) && covered.insert(((at.0 / grain) as u32, (at.1 / grain) as u32)) {
                self.scene.shapes.push(Shape::Disc(at, radius, color.faded(opacity)));
            }
        }
    }

    fn bars(&mut self, bars: &[[f64; 3]], color: Color) {
        let color = color.faded(if self.overlapping_bars { 0.55 } else { 0.85 });
        for &[left, right, height] in bars.iter().filter(|bar| bar[2].is_finite()) {
            let (left, right) = (self.x.clamped(left), self.x.clamped(right));
            let gap = if right - left > 4.0 { 0.5 } else { 0.0 };
            self.scene.shapes.push(Shape::Rectangle(
                [(left + gap, self.y.clamped(height)), (right - gap, self.y.clamped(0.0))],
                color,
            ));
        }
    }

    fn error_bar(&mut self, x: f64, ends: [f64; 2], stroke: Stroke) {
        let x = self.x.pixel(x);
        if !self.x.shows(x) || ends.iter().any(|end| end.is_nan()) {
            return;
        }
        self.scene.line(ends.map(|end| (x, self.y.clamped(end))), stroke);
        for y in ends.map(|end| self.y.pixel(end)).into_iter().filter(|&y| self.y.shows(y)) {
            self.scene.line([(x - 4.0, y), (x + 4.0, y)], stroke);
        }
    }

    fn cells(&mut self, surface: &Surface, [low, high]: [f64; 2]) {
        let blocks = |centres: &[f64], scale: &Scale| {
            let (edges, size) = (edges(centres), centres.len().div_ceil(MOST_CELLS).max(1));
            let block = |start: usize| {
                let end = (start + size).min(centres.len());
                // Edges on the pixel grid leave no seams between cells.
                (start..end, [edges[start], edges[end]].map(|edge| (2.0 * scale.clamped(edge)).round() / 2.0))
            };
            (0..centres.len()).step_by(size).map(block).collect::<Vec<_>>()
        };
        let columns = blocks(&surface.x, self.x);
        for (rows, [top, bottom]) in blocks(&surface.y, self.y) {
            for (columns, [left, right]) in &columns {
                let block = rows.clone().flat_map(|row| &surface.z[row * surface.x.len()..][columns.clone()]);
                let z = summary::mean(&block.copied().filter(|z| z.is_finite()).collect::<Vec<_>>());
                if z.is_nan() {
                    continue;
                }
                let color = viridis((z - low) / (high - low));
                self.scene.shapes.push(Shape::Rectangle([(*left, top), (*right, bottom)], color));
                if (right - left).abs() >= 44.0 && (bottom - top).abs() >= 18.0 {
                    let label = Label::new(
                        &number::significant(z, 3),
                        ((left + right) / 2.0, (top + bottom) / 2.0),
                        11.0,
                        Align::Centre,
                    );
                    self.scene.text(Label { color: if color.is_light() { Color::INK } else { Color::PAPER }, ..label });
                }
            }
        }
    }

    fn contours(&mut self, surface: &Surface, levels: &[f64], names: &[&str], layer: &Layer) {
        let mut labels: Vec<Label> = Vec::new();
        for (index, &level) in levels.iter().enumerate() {
            let shade = if self.on_cells { Color::PAPER } else { viridis(0.8 * index as f64 / levels.len() as f64) };
            let color = layer.color.unwrap_or(shade);
            for curve in contour::trace(surface, level) {
                self.line(curve.iter().copied(), Stroke { color, width: 1.3, dashed: layer.dashed });
                let text = names.get(index).map_or_else(|| number::brief(level).replace('-', "−"), ToString::to_string);
                let reach = text_width(&text, 11.0) / 2.0 + 4.0;
                let free = |&(x, y): &Point| {
                    let apart =
                        |other: &Label| (other.at.0 - x).abs() > 2.0 * reach + 4.0 || (other.at.1 - y).abs() > 16.0;
                    self.shows((x - reach, y - 10.0)) && self.shows((x + reach, y + 10.0)) && labels.iter().all(apart)
                };
                let mut spots = curve
                    .iter()
                    .cycle()
                    .skip(curve.len() / 2)
                    .take(curve.len())
                    .map(|&(x, y)| (self.x.pixel(x), self.y.pixel(y)));
                if let Some(at) = spots.find(free).filter(|_| curve.len() > 12) {
                    labels.push(Label::new(&text, at, 11.0, Align::Centre));
                }
            }
        }
        for label in labels {
            let (reach, (x, y)) = (text_width(&label.text, 11.0) / 2.0 + 2.0, label.at);
            self.scene.shapes.push(Shape::Rectangle([(x - reach, y - 7.0), (x + reach, y + 6.0)], Color::PAPER));
            self.scene.text(label);
        }
    }
}

/// Keeps the first, lowest, highest and last of the points in a row that fall in one half-pixel column.
fn simplified(points: &[Point]) -> Vec<Point> {
    let keep = |column: &[Point]| {
        let by_height = |a: &usize, b: &usize| column[*a].1.total_cmp(&column[*b].1);
        let mut kept = vec![0, column.len() - 1];
        kept.extend((0..column.len()).min_by(by_height).into_iter().chain((0..column.len()).max_by(by_height)));
        kept.sort_unstable();
        kept.dedup();
        kept.into_iter().map(|index| column[index]).collect::<Vec<_>>()
    };
    points.chunk_by(|a, b| (2.0 * a.0) as i32 == (2.0 * b.0) as i32).flat_map(keep).collect()
}
