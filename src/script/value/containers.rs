//! Arrays, maps and ranges. Copies share their storage until one of them is changed.

use std::ops::Deref;
use std::rc::Rc;

use indexmap::IndexMap;

use super::Value;
use crate::base::{Error, Result, words};
use crate::data::{Label, Table};

/// Drops something that may hold a chain of containers longer than the stack is deep.
pub fn drop_deep<T>(contents: T) {
    stacker::maybe_grow(64 << 10, 4 << 20, || drop(contents));
}

#[derive(Clone, Default)]
pub struct Array(Rc<Items>);

#[derive(Clone, Default)]
struct Items(Vec<Value>);

impl Drop for Items {
    fn drop(&mut self) {
        drop_deep(std::mem::take(&mut self.0));
    }
}

impl Array {
    pub fn to_mut(&mut self) -> &mut Vec<Value> {
        &mut Rc::make_mut(&mut self.0).0
    }
}

impl From<Vec<Value>> for Array {
    fn from(items: Vec<Value>) -> Self {
        Self(Rc::new(Items(items)))
    }
}

impl Deref for Array {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.0.0
    }
}

/// Keeps its keys in the order in which they were written.
#[derive(Clone, Default)]
pub struct Map(Rc<Entries>);

#[derive(Clone, Default)]
struct Entries {
    values: IndexMap<Label, Value, foldhash::fast::FixedState>,
    /// A table's row finds its keys in any letter case, as the table finds its columns.
    is_row: bool,
}

impl Drop for Entries {
    fn drop(&mut self) {
        drop_deep(std::mem::take(&mut self.values));
    }
}

impl Map {
    pub fn row(table: &Table, row: usize) -> Self {
        let values = table.columns().map(|(name, column)| (name.into(), column.get(row).into())).collect();
        Self(Rc::new(Entries { values, is_row: true }))
    }

    pub fn zip<K: Into<Label>, V: Into<Value>>(
        keys: impl IntoIterator<Item = K>,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        keys.into_iter().zip(values).collect()
    }

    pub fn len(&self) -> usize {
        self.0.values.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.values.is_empty()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.values.keys().map(|key| &**key)
    }

    pub fn key_at(&self, position: usize) -> Option<Label> {
        self.0.values.get_index(position).map(|(key, _)| key.clone())
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.values.values()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.keys().zip(self.values())
    }

    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        // Comparing a few short keys is quicker than hashing one.
        let exact =
            if self.len() <= 6 { self.keys().position(|known| known == key) } else { self.0.values.get_index_of(key) };
        exact.or_else(|| self.0.is_row.then(|| words::position_ignoring_case(key, self.keys()))?)
    }

    fn unknown(&self, key: &str) -> Error {
        Error::unknown(if self.0.is_row { "column" } else { "property" }, key, self.keys())
            .or_hint(|| "the map is empty; `map[key] ?? 0` gives a default".to_owned())
    }

    #[inline]
    pub fn find(&self, key: &str) -> Option<&Value> {
        self.position(key).map(|position| &self.0.values[position])
    }

    #[inline]
    pub fn get(&self, key: &str) -> Result<&Value> {
        self.find(key).ok_or_else(|| self.unknown(key))
    }

    pub fn get_mut(&mut self, key: &str) -> Result<&mut Value> {
        let position = self.position(key).ok_or_else(|| self.unknown(key))?;
        Ok(&mut Rc::make_mut(&mut self.0).values[position])
    }

    pub fn insert(&mut self, key: Label, value: Value) {
        match self.position(&key) {
            Some(position) => Rc::make_mut(&mut self.0).values[position] = value,
            None => drop(Rc::make_mut(&mut self.0).values.insert(key, value)),
        }
    }
}

impl<K: Into<Label>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let values = entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect();
        Self(Rc::new(Entries { values, is_row: false }))
    }
}

/// The whole numbers from `start` up to, but not including, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: i64,
    pub end: i64,
}

impl Range {
    /// The end of `3..`.
    pub const OPEN: i64 = i64::MAX;

    pub fn len(&self) -> usize {
        self.end.saturating_sub(self.start).max(0) as usize
    }

    pub fn is_empty(&self) -> bool {
        self.end <= self.start
    }
}
