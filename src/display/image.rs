//! A scene as SVG, drawn by plotters, and as PNG, rasterised from that by resvg. The font is built in.

use std::sync::Once;

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{Color as _, FontStyle, register_font};
use resvg::{tiny_skia, usvg};

use super::scene::{Align, Color, Label, Point, Scene, Shape, Stroke};
use crate::base::{Result, limits};

const FONT: &str = "DejaVu Sans";
/// Plotters works in whole units, so it is given several to a pixel.
const UNITS_PER_PIXEL: f64 = 10.0;
/// Plotters' font size is the height of a line, and SVG's is the em.
const LINE_HEIGHT: f64 = 1.24;
const MOST_PIXELS: f64 = 6e7;

pub struct Png {
    pub bytes: Vec<u8>,
    /// The size at which to show it. It has up to twice as many pixels each way, for dense screens.
    pub width: u32,
    pub height: u32,
}

impl Png {
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

fn font(size: f64, style: FontStyle) -> FontDesc<'static> {
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| {
        for (style, bytes) in [(FontStyle::Normal, dejavu::sans::regular()), (FontStyle::Bold, dejavu::sans::bold())] {
            assert!(register_font(FONT, style, bytes).is_ok(), "the built-in font is valid");
        }
    });
    FontDesc::new(FontFamily::Name(FONT), size, style)
}

pub fn text_width(text: &str, size: f64) -> f64 {
    // Measured at a size whose em is 100 units.
    font(116.4, FontStyle::Normal).box_size(text).map_or(0.0, |(width, _)| f64::from(width) * size / 100.0)
}

pub fn viridis(share: f64) -> Color {
    let RGBColor(r, g, b) = ViridisRGB::get_color(share.clamp(0.0, 1.0));
    Color { rgb: [r, g, b], opacity: 1.0 }
}

fn units(length: f64) -> i32 {
    (length * UNITS_PER_PIXEL).round() as i32
}

fn place(point: &Point) -> (i32, i32) {
    (units(point.0), units(point.1))
}

fn paint(Color { rgb: [r, g, b], opacity }: Color) -> RGBAColor {
    RGBAColor(r, g, b, opacity)
}

fn pen(stroke: &Stroke) -> ShapeStyle {
    paint(stroke.color).stroke_width(units(stroke.width) as u32)
}

fn text_style(label: &Label) -> TextStyle<'static> {
    let horizontal = match label.align {
        Align::Left => HPos::Left,
        Align::Centre => HPos::Center,
        Align::Right => HPos::Right,
    };
    font(label.size * UNITS_PER_PIXEL * LINE_HEIGHT, if label.bold { FontStyle::Bold } else { FontStyle::Normal })
        .transform(if label.upright { FontTransform::Rotate270 } else { FontTransform::None })
        .color(&paint(label.color))
        .pos(Pos::new(horizontal, VPos::Center))
}

pub fn svg(scene: &Scene) -> Result<String> {
    const PIECE: usize = 256;
    let size = (units(scene.width.ceil()) as u32, units(scene.height.ceil()) as u32);
    let mut document = String::new();
    {
        let page = SVGBackend::with_string(&mut document, size).into_drawing_area();
        let failed = |cause| error!("cannot draw the figure: {cause}");
        page.fill(&WHITE).map_err(failed)?;
        for shape in &scene.shapes {
            limits::check()?;
            let places = |points: &[Point]| points.iter().map(place).collect::<Vec<_>>();
            match shape {
                Shape::Line(points, stroke) if stroke.dashed => {
                    page.draw(&DashedPathElement::new(places(points), units(6.0), units(4.0), pen(stroke)))
                }
                // The time to fill one path grows with the square of how often it crosses itself.
                Shape::Line(points, stroke) => (0..points.len()).step_by(PIECE).try_for_each(|start| {
                    let piece = &points[start.saturating_sub(1)..points.len().min(start + PIECE + 1)];
                    page.draw(&PathElement::new(places(piece), pen(stroke)))
                }),
                Shape::Polygon(points, color) => page.draw(&Polygon::new(places(points), paint(*color).filled())),
                Shape::Rectangle([a, b], color) => {
                    page.draw(&Rectangle::new([place(a), place(b)], paint(*color).filled()))
                }
                Shape::Disc(at, radius, color) => {
                    page.draw(&Circle::new(place(at), units(*radius), paint(*color).filled()))
                }
                Shape::Ring(at, radius, stroke) => page.draw(&Circle::new(place(at), units(*radius), pen(stroke))),
                Shape::Text(label) => page.draw_text(&label.text, &text_style(label), place(&label.at)),
            }
            .map_err(failed)?;
        }
        page.present().map_err(failed)?;
    }
    let drawn_size = format!("width=\"{}\" height=\"{}\"", size.0, size.1);
    let shown_size =
        format!("width=\"{}\" height=\"{}\" stroke-linejoin=\"round\"", scene.width.ceil(), scene.height.ceil());
    Ok(document
        .replacen(&drawn_size, &shown_size, 1)
        .replace("font-family=\"DejaVu Sans\"", "font-family=\"DejaVu Sans, Verdana, sans-serif\""))
}

/// Key 0 is the regular face and key 1 the bold.
struct BuiltInFonts;

impl usvg::FontResolver for BuiltInFonts {
    fn select_font(&self, font: &usvg::Font) -> Option<usvg::FontKey> {
        Some(usvg::FontKey(u64::from(font.weight() >= 600)))
    }

    fn select_fallback(&self, _: char, _: &usvg::Font, _: &[usvg::FontKey]) -> Option<usvg::FontKey> {
        None
    }

    fn load(&self, key: usvg::FontKey) -> Option<usvg::FontData> {
        Some(usvg::FontData::new(if key.0 == 0 { dejavu::sans::regular() } else { dejavu::sans::bold() }, 0))
    }
}

pub fn png(scene: &Scene) -> Result<Png> {
    let resolvers = usvg::Resolvers { font: &BuiltInFonts, ..Default::default() };
    let tree = usvg::Tree::from_str(&svg(scene)?, &usvg::Options::default(), &resolvers)
        .map_err(|cause| error!("cannot draw the figure: {cause}"))?;
    let (width, height) = (scene.width.ceil(), scene.height.ceil());
    // Browsers refuse an image with a side past 32,767 pixels.
    let density = (MOST_PIXELS / (width * height)).sqrt().min(32_000.0 / width.max(height)).min(2.0);
    let mut pixels = tiny_skia::Pixmap::new((width * density) as u32, (height * density) as u32)
        .ok_or_else(|| error!("the figure has no area"))?;
    pixels.fill(tiny_skia::Color::WHITE);
    resvg::render(&tree, tiny_skia::Transform::from_scale(density as f32, density as f32), &mut pixels.as_mut());
    limits::check()?;
    let bytes = pixels.encode_png().map_err(|cause| error!("cannot encode the figure: {cause}"))?;
    Ok(Png { bytes, width: width as u32, height: height as u32 })
}
