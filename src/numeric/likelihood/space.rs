//! Where the parameters may lie. Every restriction is linear, so optimizers work on the user's own scale.

use std::ops::Range;

use crate::base::{Error, Result};
use crate::data::number::brief;

pub const MOST_PARAMETERS: usize = 1000;

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Scalar,
    Vector,
    Named(Vec<String>),
}

/// A parameter as the user sees it: one number or several.
#[derive(Clone, Debug)]
pub struct Block {
    pub name: String,
    pub shape: Shape,
    pub range: Range<usize>,
}

/// `point[above] - point[below] >= offset`, where a side that is `None` is zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constraint {
    pub above: Option<usize>,
    pub below: Option<usize>,
    pub offset: f64,
}

impl Constraint {
    /// How fast a move in this direction goes inside.
    pub fn along(&self, direction: &[f64]) -> f64 {
        self.above.map_or(0.0, |i| direction[i]) - self.below.map_or(0.0, |i| direction[i])
    }

    pub fn slack(&self, point: &[f64]) -> f64 {
        self.along(point) - self.offset
    }

    pub fn members(&self) -> impl Iterator<Item = usize> + use<> {
        self.above.into_iter().chain(self.below)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Space {
    pub blocks: Vec<Block>,
    /// A name for each number: `f`, `beta[0]`, `p.A`.
    pub names: Vec<String>,
    /// It also holds the values of those that are fixed.
    pub start: Vec<f64>,
    pub bounds: Vec<[f64; 2]>,
    pub fixed: Vec<bool>,
    /// Sets that sum to 1.
    pub simplexes: Vec<Vec<usize>>,
    /// Pairs whose first is at least the second.
    pub orders: Vec<[usize; 2]>,
}

impl Space {
    pub const REAL: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];
    pub const POSITIVE: [f64; 2] = [0.0, f64::INFINITY];
    pub const UNIT: [f64; 2] = [0.0, 1.0];

    /// Separate numbers that sum to 1.
    pub fn frequencies(names: &[String], start: &[f64]) -> Result<Self> {
        let mut space = Self::default();
        names.iter().zip(start).try_for_each(|(name, &start)| space.scalar(name, start, Self::UNIT).map(drop))?;
        space.simplexes.push((0..names.len()).collect());
        Ok(space)
    }

    pub fn len(&self) -> usize {
        self.names.len()
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty()
    }

    pub fn scalar(&mut self, name: &str, start: f64, bounds: [f64; 2]) -> Result<usize> {
        Ok(self.add(name, Shape::Scalar, &[start], bounds)?.start)
    }

    pub fn add(&mut self, name: &str, shape: Shape, start: &[f64], bounds: [f64; 2]) -> Result<Range<usize>> {
        let range = self.len()..self.len() + start.len();
        if range.end > MOST_PARAMETERS {
            bail!("the model has more than {MOST_PARAMETERS} parameters");
        } else if self.blocks.iter().any(|block| block.name == name) {
            bail!("two parameters are named `{name}`");
        }
        self.names.extend((0..start.len()).map(|i| match &shape {
            Shape::Scalar => name.to_owned(),
            Shape::Vector => format!("{name}[{i}]"),
            Shape::Named(keys) => format!("{name}.{}", keys[i]),
        }));
        self.blocks.push(Block { name: name.to_owned(), shape, range: range.clone() });
        self.start.extend(start);
        self.bounds.resize(range.end, bounds);
        self.fixed.resize(range.end, false);
        range.clone().try_for_each(|i| self.check(i, self.start[i]))?;
        Ok(range)
    }

    pub fn check(&self, index: usize, value: f64) -> Result<()> {
        let [low, high] = self.bounds[index];
        if !value.is_finite() || value < low || value > high {
            bail!("`{}` cannot be {}", self.names[index], brief(value); "it is a finite number from {} to {}", brief(low), brief(high));
        }
        Ok(())
    }

    /// A number by its full name or, if that is unambiguous, by its key alone.
    pub fn position(&self, name: &str) -> Result<usize> {
        let by_key: Vec<usize> =
            (0..self.len()).filter(|&i| self.names[i].split_once('.').is_some_and(|parts| parts.1 == name)).collect();
        let found = self.names.iter().position(|known| known == name).or((by_key.len() == 1).then(|| by_key[0]));
        found.ok_or_else(|| Error::unknown("parameter", name, &self.names))
    }

    /// The numbers of a whole block, or one number.
    pub fn positions(&self, name: &str) -> Result<Vec<usize>> {
        self.blocks
            .iter()
            .find(|block| block.name == name)
            .map_or_else(|| Ok(vec![self.position(name)?]), |block| Ok(block.range.clone().collect()))
    }

    pub fn free(&self) -> Vec<usize> {
        (0..self.len()).filter(|&i| !self.fixed[i]).collect()
    }

    /// The number of ways in which the parameters can move.
    pub fn dimension(&self) -> usize {
        self.free().len() - self.simplexes.iter().filter(|simplex| simplex.iter().any(|&i| !self.fixed[i])).count()
    }

    /// "f = 0.7, c = 0.1"
    pub fn describe(&self, point: &[f64]) -> String {
        let pairs: Vec<String> =
            self.names.iter().zip(point).map(|(name, &value)| format!("{name} = {}", brief(value))).collect();
        crate::base::words::shorten(&pairs.join(", "), 200)
    }

    /// With these numbers fixed as well, and the start moved to suit.
    pub fn fixing(&self, values: &[(usize, f64)]) -> Result<Self> {
        let mut space = self.clone();
        for &(index, value) in values {
            self.check(index, value)?;
            (space.start[index], space.fixed[index]) = (value, true);
        }
        let start = space.feasible(&space.start);
        space.start = start.ok_or_else(|| {
            let fixed: Vec<String> =
                values.iter().map(|&(index, value)| format!("{} = {}", self.names[index], brief(value))).collect();
            error!("no point has {} and keeps to the model's constraints", fixed.join(", "))
        })?;
        Ok(space)
    }

    /// The range of one number, given the constraints and the numbers that are fixed.
    pub fn reach(&self, index: usize) -> [f64; 2] {
        match self.simplexes.iter().find(|simplex| simplex.contains(&index)) {
            Some(simplex) => {
                let others = || simplex.iter().filter(|&&i| i != index);
                let left = (1.0 - others().filter(|&&i| self.fixed[i]).map(|&i| self.start[i]).sum::<f64>()).max(0.0);
                [if others().all(|&i| self.fixed[i]) { left } else { 0.0 }, left]
            }
            None => self.tight_bounds()[index],
        }
    }

    /// The bounds, with those that the orders imply.
    fn tight_bounds(&self) -> Vec<[f64; 2]> {
        let mut bounds: Vec<[f64; 2]> =
            (0..self.len()).map(|i| if self.fixed[i] { [self.start[i]; 2] } else { self.bounds[i] }).collect();
        for &[high, low] in self.orders.iter().cycle().take(self.orders.len().pow(2)) {
            (bounds[high][0], bounds[low][1]) =
                (bounds[high][0].max(bounds[low][0]), bounds[low][1].min(bounds[high][1]));
        }
        bounds
    }

    /// A point near this one that keeps to every restriction, if there is any.
    pub fn feasible(&self, point: &[f64]) -> Option<Vec<f64>> {
        let bounds = self.tight_bounds();
        let mut point: Vec<f64> = point
            .iter()
            .zip(&bounds)
            .map(|(x, &[low, high])| (low <= high).then(|| x.clamp(low, high)))
            .collect::<Option<_>>()?;
        for &[high, low] in self.orders.iter().cycle().take(self.orders.len().pow(2)) {
            point[low] = point[low].min(point[high]);
        }
        for simplex in &self.simplexes {
            let (held, free): (Vec<usize>, Vec<usize>) = simplex.iter().partition(|&&i| self.fixed[i]);
            let [left, total] =
                [1.0 - held.iter().map(|&i| point[i]).sum::<f64>(), free.iter().map(|&i| point[i]).sum()];
            if left < -1e-9 || (free.is_empty() && left > 1e-9) {
                return None;
            }
            free.iter().for_each(|&i| {
                point[i] = left.max(0.0) * if total > 0.0 { point[i] / total } else { 1.0 / free.len() as f64 }
            });
        }
        Some(point)
    }

    pub fn constraints(&self) -> Vec<Constraint> {
        let is_share = |i: usize| self.simplexes.iter().any(|simplex| simplex.contains(&i));
        let bounds = self.free().into_iter().flat_map(|i| {
            let [low, high] = self.bounds[i];
            let ceiling =
                Constraint { above: None, below: Some(i), offset: if is_share(i) { f64::NEG_INFINITY } else { -high } };
            [Constraint { above: Some(i), below: None, offset: low }, ceiling]
        });
        let orders =
            self.orders.iter().map(|&[high, low]| Constraint { above: Some(high), below: Some(low), offset: 0.0 });
        bounds
            .chain(orders)
            .filter(|constraint| constraint.offset.is_finite() && constraint.members().any(|i| !self.fixed[i]))
            .collect()
    }

    /// The size of a large move of this number from `value`.
    pub fn scale(&self, index: usize, value: f64) -> f64 {
        let [low, high] = self.bounds[index];
        if (high - low).is_finite() { high - low } else { value.abs().max(self.start[index].abs()).max(1.0) }
    }

    /// The point for a share from 0 to 1 in each number. It is anywhere for a bounded number. Any other is often close to
    /// `centre`, and up to three times its own size away.
    pub fn scatter(&self, centre: &[f64], shares: &[f64]) -> Option<Vec<f64>> {
        let draw = |(i, &[low, high]): (usize, &[f64; 2])| {
            let step = 3.0 * (2.0 * shares[i] - 1.0) * (2.0 * shares[i] - 1.0).abs();
            match (low.is_finite(), high.is_finite()) {
                (true, true) => low + (high - low) * (0.02 + 0.96 * shares[i]),
                (true, false) => low + (centre[i] - low).max(0.01 * self.scale(i, low)) * step.exp(),
                (false, true) => high - (high - centre[i]).max(0.01 * self.scale(i, high)) * step.exp(),
                (false, false) => centre[i] + step * self.scale(i, centre[i]),
            }
        };
        let mut point: Vec<f64> = self.tight_bounds().iter().enumerate().map(draw).collect();
        for simplex in &self.simplexes {
            simplex.iter().for_each(|&i| point[i] = -(0.001 + 0.95 * shares[i]).ln() / 10.0);
        }
        for &[high, low] in &self.orders {
            (point[high], point[low]) = (point[high].max(point[low]), point[high].min(point[low]));
        }
        self.feasible(&point)
    }

    /// The point moved a share of the way to the middle, off any boundary that it is on.
    pub fn inward(&self, point: &[f64], share: f64) -> Vec<f64> {
        let (bounds, mut depth) = (self.tight_bounds(), vec![2.0; self.len()]);
        for &[high, low] in self.orders.iter().cycle().take(self.orders.len().pow(2)) {
            depth[low] = f64::max(depth[low], depth[high] + 1.0);
        }
        let middle = |i: usize| match bounds[i] {
            [low, high] if (high - low).is_finite() => low + (high - low) / depth[i],
            [low, _] if low.is_finite() => point[i] + self.scale(i, point[i]) / depth[i],
            [_, high] => point[i] - self.scale(i, point[i]) * (depth[i] - if high.is_finite() { 1.0 } else { 2.0 }),
        };
        let middle = self.feasible(&(0..self.len()).map(middle).collect::<Vec<_>>()).unwrap_or_else(|| point.to_vec());
        point.iter().zip(middle).map(|(x, middle)| x + share * (middle - x)).collect()
    }

    /// The space of both, and where the other's numbers lie in it.
    pub fn merged(&self, other: &Self) -> Result<(Self, Vec<usize>)> {
        let (mut space, mut positions) = (self.clone(), Vec::new());
        for Block { name, shape, range } in &other.blocks {
            let own = match self.blocks.iter().find(|block| block.name == *name) {
                None => space.add(name, shape.clone(), &other.start[range.clone()], other.bounds[range.start])?,
                Some(block)
                    if block.shape == *shape && self.bounds[block.range.clone()] == other.bounds[range.clone()] =>
                {
                    block.range.clone()
                }
                Some(_) => {
                    bail!("the two models declare `{name}` differently"; "declare it alike to share it, or rename one")
                }
            };
            positions.extend(own);
        }
        for simplex in &other.simplexes {
            let mut members: Vec<usize> = simplex.iter().map(|&i| positions[i]).collect();
            members.sort_unstable();
            if !space.simplexes.contains(&members) {
                if space.simplexes.iter().flatten().any(|i| members.contains(i)) {
                    bail!("`{}` sums to 1 with different parameters in the two models", space.names[members[0]]);
                }
                space.simplexes.push(members);
            }
        }
        space.orders.extend(other.orders.iter().map(|pair| pair.map(|i| positions[i])));
        let fixed: Vec<(usize, f64)> =
            (0..other.len()).filter(|&i| other.fixed[i]).map(|i| (positions[i], other.start[i])).collect();
        if let Some(&(i, _)) = fixed.iter().find(|&&(i, value)| space.fixed[i] && space.start[i] != value) {
            bail!("the two models fix `{}` at different values", space.names[i]);
        }
        Ok((space.fixing(&fixed)?, positions))
    }
}
