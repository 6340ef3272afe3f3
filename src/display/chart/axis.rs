//! From data to pixels along one axis, with its ticks.

use super::{Axis, round_step, round_steps};
use crate::base::{Result, words};
use crate::data::number;

/// What the marks need from an axis.
pub struct Extent {
    log: bool,
    pub low: f64,
    pub high: f64,
    all_whole: bool,
    /// Whether to leave no margin below and above, as under bars and around a heat map.
    pub flush: [bool; 2],
}

impl Extent {
    pub fn new(axis: &Axis) -> Self {
        Self { log: axis.log, low: f64::INFINITY, high: f64::NEG_INFINITY, all_whole: true, flush: [false; 2] }
    }

    pub fn include(&mut self, values: impl IntoIterator<Item = f64>) {
        for value in values {
            if value.is_finite() && (!self.log || value > 0.0) {
                (self.low, self.high) = (self.low.min(value), self.high.max(value));
                self.all_whole &= value as i64 as f64 == value;
            }
        }
    }
}

pub struct Scale {
    log: bool,
    /// The ends, as logs on a log axis.
    domain: [f64; 2],
    pub pixels: [f64; 2],
    whole: bool,
    categories: Option<Vec<String>>,
    ticks: Option<Vec<(f64, String)>>,
}

impl Scale {
    pub fn new(axis: &Axis, extent: &Extent) -> Result<Self> {
        let transform = |value: f64| if axis.log { value.log10() } else { value.clamp(-1e300, 1e300) };
        let domain = match (axis.range, &axis.categories) {
            (Some([low, high]), _) if axis.log && low.min(high) <= 0.0 => {
                bail!("a log axis cannot reach {}", low.min(high); "give a positive range")
            }
            (Some(range), _) => range.map(transform),
            (None, Some(names)) => [-0.5, names.len() as f64 - 0.5],
            _ if extent.low > extent.high => [0.0, 1.0],
            _ => {
                let (low, high) = (transform(extent.low), transform(extent.high));
                let point = high - low <= 1e-13 * high.abs() + 1e-300;
                let margin =
                    if point { 0.1 * high.abs() + f64::from(high.abs() < 1e-290) } else { 0.04 * (high - low) };
                let [below, above] = extent.flush.map(|flush| if flush && !point { 0.0 } else { margin });
                [low - below, high + above]
            }
        };
        let whole = extent.all_whole && extent.high - extent.low >= 2.0 && axis.range.is_none();
        Ok(Self {
            log: axis.log,
            domain,
            pixels: [0.0, 1.0],
            whole,
            categories: axis.categories.clone(),
            ticks: axis.ticks.clone(),
        })
    }

    /// Not finite for a value that has no place.
    pub fn pixel(&self, value: f64) -> f64 {
        let share = (if self.log { value.log10() } else { value } - self.domain[0]) / (self.domain[1] - self.domain[0]);
        self.pixels[0] + share * (self.pixels[1] - self.pixels[0])
    }

    /// The pixel, or the nearest end of the axis. Zero lies below a log axis.
    pub fn clamped(&self, value: f64) -> f64 {
        let (low, high) = self.bounds();
        self.pixel(if self.log { value.max(0.0) } else { value }).clamp(low, high)
    }

    pub fn bounds(&self) -> (f64, f64) {
        (self.pixels[0].min(self.pixels[1]), self.pixels[0].max(self.pixels[1]))
    }

    pub fn shows(&self, pixel: f64) -> bool {
        let (low, high) = self.bounds();
        (low - 0.01..=high + 0.01).contains(&pixel)
    }

    /// The value this share of the way along.
    pub fn value(&self, share: f64) -> f64 {
        let position = self.domain[0] + share * (self.domain[1] - self.domain[0]);
        if self.log { 10f64.powf(position) } else { position }
    }

    pub fn is_categorical(&self) -> bool {
        self.categories.is_some()
    }

    /// About `room` ticks; for categories, as many as fit at three to each.
    pub fn ticks(&self, room: f64) -> Vec<(f64, String)> {
        if let Some(ticks) = &self.ticks {
            let (mut kept, gap) = (ticks.clone(), (self.domain[1] - self.domain[0]).abs() / (4.0 * room));
            kept.dedup_by(|next, last| next.0 - last.0 < gap);
            return kept;
        } else if let Some(names) = &self.categories {
            let every = (names.len() as f64 / (4.0 * room)).ceil().max(1.0) as usize;
            return names
                .iter()
                .enumerate()
                .step_by(every)
                .map(|(i, name)| (i as f64, words::shorten(name, 24)))
                .collect();
        }
        let (low, high) = (self.domain[0].min(self.domain[1]), self.domain[0].max(self.domain[1]));
        if !self.log {
            return labelled(round_steps(low, high, if self.whole { room.min(high - low) } else { room }));
        } else if high - low < 0.8 {
            return labelled(round_steps(10f64.powf(low), 10f64.powf(high), room * 0.8));
        }
        let every = round_step(((high - low) / room).max(1.0)) as i32;
        let multiples: &[i32] = if high - low < 2.5 { &[1, 2, 5] } else { &[1] };
        let powers = (low.floor() as i32..=high.ceil() as i32).filter(|power| power % every == 0);
        let plain = low > -4.5 && high < 5.5;
        let tick = |power: i32, multiple: i32| {
            let value = number::round_significant(f64::from(multiple) * 10f64.powi(power), 1);
            (value, if plain { number::exact(value) } else { power_of_ten(&multiple.to_string(), power) })
        };
        let ticks = powers.flat_map(|power| multiples.iter().map(move |&multiple| tick(power, multiple)));
        ticks.filter(|tick| (low - 1e-9..=high + 1e-9).contains(&tick.0.log10())).collect()
    }
}

fn power_of_ten(mantissa: &str, power: i32) -> String {
    let raise = |c: char| c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or('⁻');
    let raised: String = power.to_string().chars().map(raise).collect();
    if mantissa == "1" { format!("10{raised}") } else { format!("{mantissa}×10{raised}") }
}

/// Labels that share their decimal places.
pub fn labelled(values: Vec<f64>) -> Vec<(f64, String)> {
    let largest = values.iter().fold(0.0, |largest: f64, value| largest.max(value.abs()));
    let decimals = (0..18).find(|&d| values.iter().all(|&x| number::round_decimals(x, d) == x)).unwrap_or(18);
    // Positions along a stretch of chromosome differ only in their last digits.
    let is_narrow = values.iter().any(|&x| number::round_significant(x, 3) != x);
    let label = |value: f64| match format!("{value:e}").split_once('e') {
        Some((mantissa, power)) if value != 0.0 && !(1e-4..if is_narrow { 1e15 } else { 1e7 }).contains(&largest) => {
            power_of_ten(mantissa, power.parse().unwrap_or(0))
        }
        _ if largest < 1e-4 => "0".to_owned(),
        _ => number::fixed(value, decimals as usize),
    };
    values.into_iter().map(|value| (value, label(value).replace('-', "−"))).collect()
}
