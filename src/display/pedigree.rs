//! A pedigree in the standard symbols (Bennett and others 2008).

use super::Figure;
use super::image::text_width;
use super::scene::{Align, Color, Label, Point, Scene, Shape, Stroke};
use crate::base::{Result, words};
use crate::genetics::pedigree::layout::{Layout, Mating};
use crate::genetics::pedigree::{Chromosome, Pedigree, Person, Sex};

const RADIUS: f64 = 14.0;
const TEXT_SIZE: f64 = 12.0;
const LINE_STEP: f64 = 14.0;
const LANE_STEP: f64 = 9.0;
/// Longer haplotypes are squeezed to this many lines, and lose their alleles.
const MOST_BANDS: usize = 20;
const MARGIN: f64 = 18.0;
const PEN: Stroke = Stroke::solid(Color::INK, 1.4);

#[derive(Clone, Debug, Default)]
pub struct Annotations {
    pub title: Option<String>,
    /// For each person, the lines to write under the id.
    pub captions: Vec<Vec<String>>,
    /// For each person, how darkly to fill the symbol, from 0 to 1. NaN is unknown. The default is disease status.
    pub shading: Option<Vec<f64>>,
    /// By person, marker and parent.
    pub haplotypes: Vec<Vec<[Option<Band>; 2]>>,
}

/// One chromosome at one marker.
#[derive(Clone, Debug)]
pub struct Band {
    pub allele: String,
    /// Which founder's, and which of the two.
    pub origin: (usize, usize),
    pub crossover: bool,
}

struct Drawer<'a> {
    pedigree: &'a Pedigree,
    layout: &'a Layout,
    scene: Scene,
    left: f64,
    unit: f64,
    /// The centre of each row of symbols, and the first lane below it.
    rows: Vec<(f64, f64)>,
}

pub fn draw(pedigree: &Pedigree, annotations: &Annotations) -> Result<Figure> {
    let layout = Layout::new(pedigree)?;
    let people = pedigree.people();
    let caption = |person: usize| {
        let lines = [&people[person].id].into_iter().chain(annotations.captions.get(person).into_iter().flatten());
        lines.map(|line| words::shorten(line, 20)).collect::<Vec<_>>()
    };
    let captions: Vec<Vec<String>> = (0..people.len()).map(caption).collect();
    let widest = captions.iter().flatten().map(|line| text_width(line, TEXT_SIZE)).fold(0.0, f64::max);
    let unit = (widest + 14.0).max(if people.len() > 40 { 48.0 } else { 64.0 });
    let lines = captions.iter().map(Vec::len).max().unwrap_or(1);
    let bands = annotations.haplotypes.first().map_or(0, Vec::len).min(MOST_BANDS);
    let depth = RADIUS + 14.0 + LINE_STEP * (lines + bands) as f64;
    let mut top = MARGIN + RADIUS + if annotations.title.is_some() { 30.0 } else { 0.0 };
    let mut rows = Vec::new();
    for &lanes in &layout.lanes {
        rows.push((top, top + depth));
        top += depth + LANE_STEP * (lanes - 1) as f64 + 18.0 + RADIUS;
    }
    let span = unit * layout.symbols.iter().map(|symbol| symbol.x).fold(0.0, f64::max);
    let title_width = annotations.title.as_ref().map_or(0.0, |title| 1.15 * text_width(title, 15.0));
    let repeats = layout.symbols.len() > people.len();
    let width = (span + unit).max(title_width).max(if repeats { 250.0 } else { 0.0 }) + 2.0 * MARGIN;
    let height = rows.last().map_or(0.0, |row| row.1) + if repeats { 24.0 } else { 4.0 };
    let mut drawer =
        Drawer { pedigree, layout: &layout, scene: Scene::new(width, height), left: (width - span) / 2.0, unit, rows };

    layout.matings.iter().try_for_each(|mating| drawer.mating(mating))?;
    let any_known = people.iter().any(|person| person.affected.is_some());
    let repeated: foldhash::HashSet<usize> =
        layout.symbols[people.len()..].iter().map(|symbol| symbol.person).collect();
    for (index, symbol) in layout.symbols.iter().enumerate() {
        let (person, (x, y)) = (&people[symbol.person], drawer.centre(index));
        let status = person.affected.map_or(if any_known { f64::NAN } else { 0.0 }, f64::from);
        drawer.symbol(person, (x, y), annotations.shading.as_ref().map_or(status, |shading| shading[symbol.person]));
        for (line, text) in captions[symbol.person].iter().enumerate() {
            let label = Label::new(text, (x, y + RADIUS + 11.0 + LINE_STEP * line as f64), TEXT_SIZE, Align::Centre);
            drawer.scene.text(Label { color: if line == 0 { Color::INK } else { Color::series(0) }, ..label });
        }
        if let Some(bands) = annotations.haplotypes.get(symbol.person) {
            drawer.haplotypes(bands, (x, y + RADIUS + 6.0 + LINE_STEP * lines as f64));
        }
        if repeated.contains(&symbol.person) {
            drawer.scene.text(Label {
                color: Color::series(1),
                bold: true,
                ..Label::new("*", (x - RADIUS - 6.0, y - RADIUS + 2.0), 16.0, Align::Centre)
            });
        }
    }
    let mut scene = drawer.scene;
    if repeats {
        let label =
            Label::new("* the same person, drawn more than once", (MARGIN, height - 14.0), TEXT_SIZE, Align::Left);
        scene.text(Label { color: Color::series(1), ..label });
    }
    if let Some(title) = &annotations.title {
        scene.text(Label { bold: true, ..Label::new(title, (width / 2.0, MARGIN + 4.0), 15.0, Align::Centre) });
    }
    Ok(Figure::Drawing {
        scene,
        description: format!("pedigree of family {}, {}", pedigree.name(), words::count(people.len(), "person")),
    })
}

impl Drawer<'_> {
    fn across(&self, x: f64) -> f64 {
        self.left + self.unit * x
    }

    fn centre(&self, symbol: usize) -> Point {
        let symbol = &self.layout.symbols[symbol];
        (self.across(symbol.x), self.rows[symbol.row].0)
    }

    fn lane(&self, mating: &Mating) -> f64 {
        self.rows[self.layout.row_of(mating)].1 + LANE_STEP * mating.lane as f64
    }

    /// A vertical line, broken where it passes another sibship's bar.
    fn vertical(&mut self, x: f64, [mut top, bottom]: [f64; 2]) {
        let passes = |mating: &&Mating| {
            let (left, right) = self.layout.bar(mating);
            self.across(left) < x
                && x < self.across(right)
                && top + 1.0 < self.lane(mating)
                && self.lane(mating) < bottom - 1.0
        };
        let mut breaks: Vec<f64> = self.layout.matings.iter().filter(passes).map(|mating| self.lane(mating)).collect();
        breaks.sort_by(f64::total_cmp);
        for y in breaks {
            self.scene.line([(x, top), (x, y - 3.0)], PEN);
            top = y + 3.0;
        }
        self.scene.line([(x, top), (x, bottom)], PEN);
    }

    fn mating(&mut self, mating: &Mating) -> Result<()> {
        let [a, b] = mating.partners.map(|partner| self.centre(partner));
        let [father, mother] = mating.partners.map(|partner| self.layout.symbols[partner].person);
        let related = self.pedigree.kinship(father, mother, Chromosome::Autosome)? > 0.0;
        let offsets: &[f64] = if related { &[-2.2, 2.2] } else { &[0.0] };
        offsets.iter().for_each(|offset| self.scene.line([(a.0, a.1 + offset), (b.0, b.1 + offset)], PEN));
        let (lane, drop) = (self.lane(mating), self.across(mating.drop_x));
        self.vertical(drop, [a.1 + offsets[offsets.len() - 1], lane]);

        let mut births = indexmap::IndexMap::<usize, Vec<Point>>::new();
        for &child in &mating.children {
            births.entry(self.pedigree.people()[child].twin_of.unwrap_or(child)).or_default().push(self.centre(child));
        }
        let (mut left, mut right) = (drop, drop);
        for twins in births.values() {
            let (x, y) = (twins.iter().map(|twin| twin.0).sum::<f64>() / twins.len() as f64, twins[0].1 - RADIUS);
            (left, right) = (left.min(x), right.max(x));
            if twins.len() == 1 {
                self.vertical(x, [lane, y]);
                continue;
            }
            self.vertical(x, [lane, y - 18.0]);
            twins.iter().for_each(|twin| self.scene.line([(x, y - 18.0), (twin.0, y)], PEN));
            self.scene.line(twins.iter().map(|twin| (x + 0.6 * (twin.0 - x), y - 7.2)).collect::<Vec<_>>(), PEN);
        }
        self.scene.line([(left - 0.7, lane), (right + 0.7, lane)], PEN);
        Ok(())
    }

    /// Two bars, in a dark and a light shade of each founder's colour, with a cross beside each crossover.
    fn haplotypes(&mut self, bands: &[[Option<Band>; 2]], (x, top): Point) {
        let step = LINE_STEP * (MOST_BANDS as f64 / bands.len() as f64).min(1.0);
        for (row, pair) in bands.iter().enumerate() {
            for (band, side) in pair.iter().zip([-1.0, 1.0]).filter_map(|(band, side)| Some((band.as_ref()?, side))) {
                let (centre, y) = (x + 10.0 * side, top + step * row as f64);
                let fill = Color { opacity: [0.7, 0.25][band.origin.1], ..Color::series(band.origin.0) };
                self.scene.shapes.push(Shape::Rectangle([(centre - 9.0, y), (centre + 9.0, y + step)], fill));
                if bands.len() <= MOST_BANDS {
                    let size = 11.0 * (17.0 / text_width(&band.allele, 11.0)).min(1.0);
                    self.scene.text(Label::new(&band.allele, (centre, y + 0.5 * step), size, Align::Centre));
                }
                if band.crossover {
                    self.scene
                        .text(Label { bold: true, ..Label::new("×", (centre + 14.0 * side, y), 13.0, Align::Centre) });
                }
            }
        }
    }

    fn symbol(&mut self, person: &Person, (x, y): Point, shade: f64) {
        let level = (255.0 - 190.0 * shade.clamp(0.0, 1.0)) as u8;
        let fill = if shade > 0.0 { Color { rgb: [level; 3], opacity: 1.0 } } else { Color::PAPER };
        let outline = |corners: [Point; 4], size: f64| {
            corners.iter().cycle().take(6).map(|(dx, dy)| (x + size * dx, y + size * dy)).collect::<Vec<_>>()
        };
        let square = outline([(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)], RADIUS - 0.5);
        let diamond = outline([(0.0, -1.0), (1.0, 0.0), (0.0, 1.0), (-1.0, 0.0)], RADIUS + 1.5);
        self.scene.shapes.extend(match person.sex {
            Some(Sex::Female) => [Shape::Disc((x, y), RADIUS, fill), Shape::Ring((x, y), RADIUS, PEN)],
            Some(Sex::Male) => [Shape::Rectangle([square[0], square[2]], fill), Shape::Line(square, PEN)],
            None => [Shape::Polygon(diamond.clone(), fill), Shape::Line(diamond, PEN)],
        });
        if shade.is_nan() {
            self.scene.text(Label { color: Color::MUTED, ..Label::new("?", (x, y + 1.0), 14.0, Align::Centre) });
        }
        if person.deceased {
            let reach = RADIUS + 4.0;
            self.scene.line([(x - reach, y + reach), (x + reach, y - reach)], PEN);
        }
        if person.proband {
            let tip = (x - RADIUS - 2.0, y + RADIUS - 6.0);
            self.scene.line([(tip.0 - 14.0, tip.1 + 10.0), (tip.0 - 4.0, tip.1 + 2.9)], PEN);
            self.scene
                .shapes
                .push(Shape::Polygon(vec![tip, (tip.0 - 9.0, tip.1 + 2.0), (tip.0 - 4.8, tip.1 + 7.9)], Color::INK));
        }
    }
}
