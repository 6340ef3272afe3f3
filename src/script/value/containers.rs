//! Arrays, maps and ranges. Copies share their storage until one of them is changed.

use std::cell::RefCell;
use std::ops::Deref;
use std::rc::Rc;

use indexmap::IndexSet;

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
        if self
            .0
            .iter()
            .any(|item| matches!(item, Value::Array(_) | Value::Map(_) | Value::Function(_) | Value::Object(_)))
        {
            drop_deep(std::mem::take(&mut self.0));
        }
    }
}

impl Array {
    #[inline]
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
    keys: Rc<Keys>,
    values: Items,
}

/// Maps that come from one literal, or from one table, share these.
#[derive(Clone, Default)]
struct Keys {
    names: IndexSet<Label, foldhash::fast::FixedState>,
    /// A table's row finds its keys in any letter case, as the table finds its columns.
    is_row: bool,
}

impl Keys {
    #[inline]
    fn position(&self, key: &str) -> Option<usize> {
        // Comparing a few short keys, with no call, is quicker than hashing one.
        let is_key = |known: &Label| known.len() == key.len() && known.bytes().zip(key.bytes()).all(|(a, b)| a == b);
        let exact =
            if self.names.len() <= 6 { self.names.iter().position(is_key) } else { self.names.get_index_of(key) };
        exact.or_else(|| {
            self.is_row.then(|| words::position_ignoring_case(key, self.names.iter().map(|name| &**name)))?
        })
    }
}

impl Map {
    pub fn row(table: &Table, row: usize) -> Self {
        thread_local! {
            /// The keys of the last row, since the next is most often from the same table.
            static LAST: RefCell<Rc<Keys>> = RefCell::default();
        }
        let names = || table.columns().map(|(name, _)| name);
        let keys = LAST.with_borrow_mut(|last| {
            if !last.is_row || !names().eq(last.names.iter().map(|name| &**name)) {
                *last = Rc::new(Keys { names: names().map(Label::from).collect(), is_row: true });
            }
            last.clone()
        });
        let values = Items(table.columns().map(|(_, column)| column.get(row).into()).collect());
        Self(Rc::new(Entries { keys, values }))
    }

    pub fn zip<K: Into<Label>, V: Into<Value>>(
        keys: impl IntoIterator<Item = K>,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        keys.into_iter().zip(values).collect()
    }

    /// The same keys, with one new value for each.
    pub fn with_values(&self, values: Vec<Value>) -> Self {
        debug_assert_eq!(values.len(), self.len());
        Self(Rc::new(Entries { keys: self.0.keys.clone(), values: Items(values) }))
    }

    pub fn len(&self) -> usize {
        self.0.values.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.0.keys.names.iter().map(|key| &**key)
    }

    pub fn key_at(&self, position: usize) -> Option<Label> {
        self.0.keys.names.get_index(position).cloned()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.values.0.iter()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.keys().zip(self.values())
    }

    fn unknown(&self, key: &str) -> Error {
        Error::unknown(if self.0.keys.is_row { "column" } else { "property" }, key, self.keys())
            .or_hint(|| "the map is empty; `map[key] ?? 0` gives a default".to_owned())
    }

    #[inline]
    pub fn find(&self, key: &str) -> Option<&Value> {
        self.0.values.0.get(self.0.keys.position(key)?)
    }

    #[inline]
    pub fn find_mut(&mut self, key: &str) -> Option<&mut Value> {
        let position = self.0.keys.position(key)?;
        Rc::make_mut(&mut self.0).values.0.get_mut(position)
    }

    #[inline]
    pub fn get(&self, key: &str) -> Result<&Value> {
        self.find(key).ok_or_else(|| self.unknown(key))
    }

    pub fn get_mut(&mut self, key: &str) -> Result<&mut Value> {
        let position = self.0.keys.position(key).ok_or_else(|| self.unknown(key))?;
        Ok(&mut Rc::make_mut(&mut self.0).values.0[position])
    }

    pub fn insert(&mut self, key: Label, value: Value) {
        let Entries { keys, values: Items(values) } = Rc::make_mut(&mut self.0);
        if let Some(position) = keys.position(&key) {
            values[position] = value;
        } else {
            Rc::make_mut(keys).names.insert(key);
            values.push(value);
        }
    }
}

impl<K: Into<Label>, V: Into<Value>> FromIterator<(K, V)> for Map {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        entries.into_iter().for_each(|(key, value)| map.insert(key.into(), value.into()));
        map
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
