//! A picture as shapes on a page, measured in CSS pixels from the top left.

use crate::base::{Error, Result};

pub type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color {
    pub rgb: [u8; 3],
    pub opacity: f64,
}

/// After Okabe and Ito, whose colours stay distinct with any common colour blindness.
const NAMED: [(&str, u32); 12] = [
    ("blue", 0x0072b2),
    ("red", 0xd55e00),
    ("green", 0x009e73),
    ("pink", 0xcc79a7),
    ("orange", 0xe69f00),
    ("sky", 0x56b4e9),
    ("purple", 0x6a3d9a),
    ("brown", 0x8c564b),
    ("grey", 0x777777),
    ("yellow", 0xd4c61a),
    ("black", 0x222222),
    ("gray", 0x777777),
];

impl Color {
    pub const INK: Self = Self::hex(0x222222);
    pub const MUTED: Self = Self::hex(0x666666);
    pub const GRID: Self = Self::hex(0xe8e8e8);
    pub const PAPER: Self = Self::hex(0xffffff);

    pub const fn hex(code: u32) -> Self {
        Self { rgb: [(code >> 16) as u8, (code >> 8) as u8, code as u8], opacity: 1.0 }
    }

    /// The colour of the series at this position.
    pub fn series(index: usize) -> Self {
        Self::hex(NAMED[index % 11].1)
    }

    pub fn parse(text: &str) -> Result<Self> {
        let code = text
            .strip_prefix('#')
            .filter(|digits| digits.len() == 6)
            .and_then(|digits| u32::from_str_radix(digits, 16).ok());
        let named = || NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(text)).map(|named| named.1);
        code.or_else(named).map(Self::hex).ok_or_else(|| Error::unknown("color", text, NAMED.map(|named| named.0)))
    }

    pub fn faded(self, opacity: f64) -> Self {
        Self { opacity, ..self }
    }

    pub fn is_light(self) -> bool {
        let [r, g, b] = self.rgb.map(f64::from);
        0.3 * r + 0.59 * g + 0.11 * b > 140.0
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    pub color: Color,
    pub width: f64,
    pub dashed: bool,
}

impl Stroke {
    pub const fn solid(color: Color, width: f64) -> Self {
        Self { color, width, dashed: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// Centred vertically on its point.
#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub at: Point,
    pub size: f64,
    pub align: Align,
    pub color: Color,
    pub bold: bool,
    /// Reads from bottom to top.
    pub upright: bool,
}

impl Label {
    pub fn new(text: &str, at: Point, size: f64, align: Align) -> Self {
        let text = super::text::printable(&crate::base::words::shorten(text, 200));
        Self { text, at, size, align, color: Color::INK, bold: false, upright: false }
    }
}

#[derive(Clone, Debug)]
pub enum Shape {
    Line(Vec<Point>, Stroke),
    Polygon(Vec<Point>, Color),
    Rectangle([Point; 2], Color),
    Disc(Point, f64, Color),
    Ring(Point, f64, Stroke),
    Text(Label),
}

#[derive(Clone, Debug)]
pub struct Scene {
    pub width: f64,
    pub height: f64,
    pub shapes: Vec<Shape>,
}

impl Scene {
    pub fn new(width: f64, height: f64) -> Self {
        Self { width, height, shapes: Vec::new() }
    }

    pub fn line(&mut self, points: impl Into<Vec<Point>>, stroke: Stroke) {
        self.shapes.push(Shape::Line(points.into(), stroke));
    }

    pub fn text(&mut self, label: Label) {
        self.shapes.push(Shape::Text(label));
    }

    /// Adds another scene with its top left corner here, growing to hold it.
    pub fn place(&mut self, other: Self, (left, top): Point) {
        (self.width, self.height) = (self.width.max(left + other.width), self.height.max(top + other.height));
        for mut shape in other.shapes {
            let points = match &mut shape {
                Shape::Line(points, _) | Shape::Polygon(points, _) => &mut points[..],
                Shape::Rectangle(corners, _) => corners,
                Shape::Disc(at, ..) | Shape::Ring(at, ..) | Shape::Text(Label { at, .. }) => std::slice::from_mut(at),
            };
            points.iter_mut().for_each(|point| *point = (point.0 + left, point.1 + top));
            self.shapes.push(shape);
        }
    }
}
