//! A sequence of one type, any element of which may be missing.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use super::number::{self, NA, is_na};
use crate::base::{Result, limits, parallel, words};

pub type Label = Arc<str>;

#[derive(Clone, Debug)]
pub enum Vector {
    Numbers(Arc<Vec<f64>>),
    Booleans(Arc<Vec<Option<bool>>>),
    Texts(Arc<Vec<Option<Label>>>),
}

/// One element of a vector.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Missing,
    Number(f64),
    Boolean(bool),
    Text(Label),
}

/// An element in a form that can be hashed and ordered. Missing values come last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key<'a> {
    Number(i64),
    Boolean(bool),
    Text(&'a str),
    Missing,
}

/// Maps floats to integers in the same order. It is its own inverse, bit for bit.
fn flip(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

impl Cell {
    pub fn number(x: f64) -> Self {
        if is_na(x) { Self::Missing } else { Self::Number(x) }
    }

    fn describe(&self) -> String {
        match self {
            Self::Missing => "NA".to_owned(),
            Self::Number(_) => format!("the number {self}"),
            Self::Boolean(_) => format!("the boolean {self}"),
            Self::Text(text) => format!("the text {:?}", words::shorten(text, 40)),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("NA"),
            Self::Number(x) => f.write_str(&number::exact(*x)),
            Self::Boolean(flag) => flag.fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl Vector {
    /// The vector of these cells, which must all be of one type or missing.
    pub fn from_cells(cells: impl IntoIterator<Item = Cell>) -> Result<Self> {
        let mut vector = Self::from(Vec::<f64>::new());
        cells.into_iter().try_for_each(|cell| vector.push(cell))?;
        Ok(vector)
    }

    pub fn texts<S: AsRef<str>>(texts: impl IntoIterator<Item = S>) -> Self {
        texts.into_iter().map(|text| Some(Label::from(text.as_ref()))).collect()
    }

    pub fn counts(counts: impl IntoIterator<Item = usize>) -> Self {
        counts.into_iter().map(|count| count as f64).collect()
    }

    pub fn len(&self) -> usize {
        match self {
            Self::Numbers(values) => values.len(),
            Self::Booleans(values) => values.len(),
            Self::Texts(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn element_type(&self) -> &'static str {
        match self {
            Self::Numbers(_) => "numbers",
            Self::Booleans(_) => "booleans",
            Self::Texts(_) => "text",
        }
    }

    pub fn get(&self, index: usize) -> Cell {
        match self {
            Self::Numbers(values) => Cell::number(values[index]),
            Self::Booleans(values) => values[index].map_or(Cell::Missing, Cell::Boolean),
            Self::Texts(values) => values[index].clone().map_or(Cell::Missing, Cell::Text),
        }
    }

    pub fn cells(&self) -> impl ExactSizeIterator<Item = Cell> + '_ {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn key(&self, index: usize) -> Key<'_> {
        match self {
            Self::Numbers(values) if values[index].is_nan() => Key::Missing,
            // Adding zero turns -0 into 0.
            Self::Numbers(values) => Key::Number(flip((values[index] + 0.0).to_bits() as i64)),
            Self::Booleans(values) => values[index].map_or(Key::Missing, Key::Boolean),
            Self::Texts(values) => values[index].as_deref().map_or(Key::Missing, Key::Text),
        }
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<'_>> {
        (0..self.len()).map(|index| self.key(index))
    }

    /// True for NaN as well as for NA.
    pub fn is_missing(&self, index: usize) -> bool {
        self.key(index) == Key::Missing
    }

    pub fn is_all_missing(&self) -> bool {
        self.cells().all(|cell| cell == Cell::Missing)
    }

    /// Whether elements of the two can be compared. A vector with nothing but NA goes with any type.
    pub fn is_like(&self, other: &Self) -> bool {
        self.element_type() == other.element_type() || self.is_all_missing() || other.is_all_missing()
    }

    /// The elements as numbers, with booleans as 0 and 1.
    pub fn numbers(&self) -> Result<Arc<Vec<f64>>> {
        match self {
            Self::Numbers(values) => Ok(values.clone()),
            Self::Booleans(values) => Ok(Arc::new(values.iter().map(|flag| flag.map_or(NA, f64::from)).collect())),
            Self::Texts(values) => {
                let odd = |text: &Option<Label>| text.as_ref().is_some_and(|text| text.parse::<f64>().is_err());
                match values.iter().position(odd).or_else(|| values.iter().position(Option::is_some)) {
                    None => Ok(Arc::new(vec![NA; values.len()])),
                    Some(index) => bail!(
                        "expected numbers, but element {index} is {}", self.get(index).describe();
                        "correct the data, name missing codes with `read_table(path, #{{ missing: [..] }})`, \
                         or convert with `to_float`"
                    ),
                }
            }
        }
    }

    pub fn booleans(&self) -> Result<Cow<'_, [Option<bool>]>> {
        match self {
            Self::Booleans(values) => Ok(Cow::Borrowed(values)),
            _ if self.is_all_missing() => Ok(Cow::Owned(vec![None; self.len()])),
            _ => bail!("expected booleans, found {}", self.element_type(); "compare first, as in `x > 0`"),
        }
    }

    /// Each element as text, with "NA" for a missing one.
    pub fn labels(&self) -> Vec<String> {
        self.cells().map(|cell| cell.to_string()).collect()
    }

    /// The positions that hold true. A missing value is an error, since neither keeping nor dropping it is safe.
    pub fn true_positions(&self) -> Result<Vec<usize>> {
        let flags = self.booleans()?;
        if let Some(index) = flags.iter().position(Option::is_none) {
            bail!(
                "the condition is NA at position {index}, so it neither keeps nor drops that element";
                "say which you want, as in `!is_missing(x) & x > 0` or `fill_missing(x > 0, false)`"
            );
        }
        Ok((0..flags.len()).filter(|&index| flags[index] == Some(true)).collect())
    }

    pub fn set(&mut self, index: usize, cell: Cell) -> Result<()> {
        match (&mut *self, cell) {
            (Self::Numbers(values), Cell::Number(x)) => Arc::make_mut(values)[index] = x,
            (Self::Numbers(values), Cell::Missing) => Arc::make_mut(values)[index] = NA,
            (Self::Booleans(values), Cell::Boolean(flag)) => Arc::make_mut(values)[index] = Some(flag),
            (Self::Booleans(values), Cell::Missing) => Arc::make_mut(values)[index] = None,
            (Self::Texts(values), Cell::Text(text)) => Arc::make_mut(values)[index] = Some(text),
            (Self::Texts(values), Cell::Missing) => Arc::make_mut(values)[index] = None,
            (_, cell) => {
                if !self.is_all_missing() {
                    bail!(
                        "cannot put {} among {}", cell.describe(), self.element_type();
                        "a vector holds one type; convert with `to_float` or `to_string`, or use an array"
                    );
                }
                *self = match cell {
                    Cell::Boolean(_) => vec![None::<bool>; self.len()].into_iter().collect(),
                    Cell::Text(_) => vec![None::<Label>; self.len()].into_iter().collect(),
                    _ => vec![NA; self.len()].into(),
                };
                self.set(index, cell)?;
            }
        }
        Ok(())
    }

    pub fn push(&mut self, cell: Cell) -> Result<()> {
        let length = self.len();
        self.resize(length + 1);
        self.set(length, cell).inspect_err(|_| self.resize(length))
    }

    fn resize(&mut self, length: usize) {
        match self {
            Self::Numbers(values) => Arc::make_mut(values).resize(length, NA),
            Self::Booleans(values) => Arc::make_mut(values).resize(length, None),
            Self::Texts(values) => Arc::make_mut(values).resize(length, None),
        }
    }

    pub fn extend(&mut self, other: &Self) -> Result<()> {
        limits::reserve::<Label>(self.len() / 2 + other.len())?;
        match (&mut *self, other) {
            (Self::Numbers(values), Self::Numbers(more)) => Arc::make_mut(values).extend_from_slice(more),
            (Self::Booleans(values), Self::Booleans(more)) => Arc::make_mut(values).extend_from_slice(more),
            (Self::Texts(values), Self::Texts(more)) => Arc::make_mut(values).extend_from_slice(more),
            _ => other.cells().try_for_each(|cell| self.push(cell))?,
        }
        Ok(())
    }

    pub fn take(&self, indices: &[usize]) -> Self {
        self.gather(indices.iter().copied().map(Some))
    }

    /// The elements at these positions, with a missing value for each `None`.
    pub fn gather(&self, indices: impl Iterator<Item = Option<usize>>) -> Self {
        match self {
            Self::Numbers(values) => indices.map(|index| index.map_or(NA, |index| values[index])).collect(),
            Self::Booleans(values) => indices.map(|index| values[index?]).collect(),
            Self::Texts(values) => indices.map(|index| values[index?].clone()).collect(),
        }
    }

    /// Compares two elements. Missing values come last in either direction.
    pub fn compare(&self, a: usize, b: usize, descending: bool) -> Ordering {
        let (a, b) = (self.key(a), self.key(b));
        if descending && a != Key::Missing && b != Key::Missing { b.cmp(&a) } else { a.cmp(&b) }
    }

    /// The positions that sort the vector, keeping ties in their order.
    pub fn order(&self, descending: bool) -> Vec<usize> {
        if let Self::Numbers(_) = self {
            let rank = |key| match key {
                Key::Number(rank) if descending => -rank,
                Key::Number(rank) => rank,
                _ => i64::MAX,
            };
            let mut ranked: Vec<(i64, usize)> = self.keys().map(rank).zip(0..).collect();
            parallel::sort(&mut ranked);
            return ranked.into_iter().map(|(_, index)| index).collect();
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_by(|&a, &b| self.compare(a, b, descending));
        order
    }

    pub fn sorted(&self, descending: bool) -> Self {
        match self {
            Self::Numbers(values) if !values.iter().any(|x| x.is_nan()) => {
                let mut ranks: Vec<i64> = values.iter().map(|x| flip(x.to_bits() as i64)).collect();
                parallel::sort(&mut ranks);
                if descending {
                    ranks.reverse();
                }
                ranks.into_iter().map(|rank| f64::from_bits(flip(rank) as u64)).collect()
            }
            _ => self.take(&self.order(descending)),
        }
    }

    pub fn without_missing(&self) -> Self {
        self.gather((0..self.len()).filter(|&index| !self.is_missing(index)).map(Some))
    }

    /// The positions of each distinct value, in order of first appearance.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        group_positions(self.keys())
    }
}

pub(super) fn group_positions<K: std::hash::Hash + Eq>(keys: impl Iterator<Item = K>) -> Vec<Vec<usize>> {
    let mut groups = indexmap::IndexMap::<K, Vec<usize>, foldhash::fast::RandomState>::default();
    keys.enumerate().for_each(|(index, key)| groups.entry(key).or_default().push(index));
    groups.into_values().collect()
}

impl From<Vec<f64>> for Vector {
    fn from(values: Vec<f64>) -> Self {
        Self::Numbers(Arc::new(values))
    }
}

impl FromIterator<f64> for Vector {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        Self::Numbers(Arc::new(values.into_iter().collect()))
    }
}

impl FromIterator<bool> for Vector {
    fn from_iter<I: IntoIterator<Item = bool>>(values: I) -> Self {
        values.into_iter().map(Some).collect()
    }
}

impl FromIterator<Option<bool>> for Vector {
    fn from_iter<I: IntoIterator<Item = Option<bool>>>(values: I) -> Self {
        Self::Booleans(Arc::new(values.into_iter().collect()))
    }
}

impl FromIterator<Option<Label>> for Vector {
    fn from_iter<I: IntoIterator<Item = Option<Label>>>(values: I) -> Self {
        Self::Texts(Arc::new(values.into_iter().collect()))
    }
}
