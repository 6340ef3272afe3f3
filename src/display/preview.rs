//! A scene sketched in a terminal: lines as Braille dots, labels as real text.

use super::scene::{Align, Color, Label, Point, Scene, Shape};

/// The pixels that one character stands for. It has two by four dots.
pub const CELL: Point = (8.0, 16.0);
const DOTS: [[u8; 2]; 4] = [[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]];

#[derive(Clone, Copy, Default)]
struct Cell {
    dots: u8,
    letter: Option<char>,
    color: Option<[u8; 3]>,
}

struct Canvas {
    cells: Vec<Vec<Cell>>,
    /// Dots per pixel.
    scale: f64,
}

pub fn render(scene: &Scene, columns: usize) -> String {
    let scale = (2.0 * columns as f64 / scene.width).min(240.0 / scene.height).min(0.4);
    let rows = (scene.height * scale / 4.0).ceil() as usize;
    let mut canvas = Canvas { cells: vec![vec![Cell::default(); columns]; rows], scale };
    for shape in &scene.shapes {
        match shape {
            Shape::Line(_, stroke) if stroke.color == Color::GRID => {}
            Shape::Line(points, stroke) => {
                points.windows(2).for_each(|ends| canvas.segment(ends[0], ends[1], stroke.color))
            }
            Shape::Polygon(points, color) => {
                points.windows(2).for_each(|ends| canvas.segment(ends[0], ends[1], *color))
            }
            Shape::Rectangle(_, color) if color.opacity < 0.2 => {}
            Shape::Rectangle([a, b], color) => canvas.fill(*a, *b, *color, |_| true),
            Shape::Disc(at, radius, color) if *radius < 6.0 => canvas.dot(*at, *color),
            Shape::Disc((x, y), radius, color) => {
                canvas.fill((x - radius, y - radius), (x + radius, y + radius), *color, |p| {
                    (p.0 - x).hypot(p.1 - y) <= *radius
                });
            }
            Shape::Ring((x, y), radius, stroke) => {
                let angles = (0..63).map(|i| f64::from(i) / 10.0);
                angles.for_each(|angle| canvas.dot((x + radius * angle.cos(), y + radius * angle.sin()), stroke.color));
            }
            Shape::Text(label) => canvas.write(label),
        }
    }
    let lines: Vec<String> =
        canvas.cells.iter().map(|row| row.iter().map(Cell::text).collect::<String>().trim_end().to_owned()).collect();
    lines.join("\n").trim_matches('\n').to_owned()
}

impl Cell {
    fn text(&self) -> String {
        let braille = char::from_u32(0x2800 + u32::from(self.dots)).filter(|_| self.dots != 0);
        match (self.letter, braille, self.color) {
            (None, Some(dots), Some([r, g, b])) => {
                nu_ansi_term::Color::Rgb(r, g, b).paint(dots.to_string()).to_string()
            }
            (letter, dots, _) => letter.or(dots).unwrap_or(' ').to_string(),
        }
    }
}

impl Canvas {
    fn dot(&mut self, (x, y): Point, color: Color) {
        let (x, y) = ((x * self.scale) as usize, (y * self.scale) as usize);
        let Some(cell) = self.cells.get_mut(y / 4).and_then(|row| row.get_mut(x / 2)) else { return };
        if color == Color::PAPER {
            cell.dots &= !DOTS[y % 4][x % 2];
        } else {
            cell.dots |= DOTS[y % 4][x % 2];
            // Greys take the terminal's own colour, which shows on any background.
            cell.color = Some(color.rgb).filter(|[r, g, b]| r != g || g != b).or(cell.color);
        }
    }

    fn segment(&mut self, from: Point, to: Point, color: Color) {
        let steps = ((to.0 - from.0).abs().max((to.1 - from.1).abs()) * self.scale).ceil().max(1.0);
        for share in (0..=steps as usize).map(|step| step as f64 / steps) {
            self.dot((from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1)), color);
        }
    }

    fn fill(&mut self, a: Point, b: Point, color: Color, inside: impl Fn(Point) -> bool) {
        let scale = self.scale;
        let along = move |a: f64, b: f64| {
            ((a.min(b) * scale) as usize..=(a.max(b) * scale) as usize).map(move |dot| (dot as f64 + 0.5) / scale)
        };
        let points = along(a.0, b.0).flat_map(|x| along(a.1, b.1).map(move |y| (x, y)));
        points.filter(|&point| inside(point)).for_each(|point| self.dot(point, color));
    }

    fn write(&mut self, label: &Label) {
        let length = label.text.chars().count();
        let (column, row) = (label.at.0 * self.scale / 2.0, label.at.1 * self.scale / 4.0);
        let before = match label.align {
            Align::Left => 0.0,
            Align::Centre => (length as f64 - 1.0) / 2.0,
            Align::Right => length as f64,
        };
        for (i, letter) in label.text.chars().enumerate() {
            let (column, row) = if label.upright {
                (column as usize - (column >= 1.0) as usize, (row - before) as usize + i)
            } else {
                ((column - before) as usize + i, row as usize)
            };
            if let Some(cell) = self.cells.get_mut(row).and_then(|row| row.get_mut(column)) {
                cell.letter = Some(letter);
            }
        }
    }
}
