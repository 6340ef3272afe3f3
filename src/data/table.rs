//! Named columns of equal length.

use std::hash::{BuildHasherDefault, Hasher};

use foldhash::{HashMap, HashSet};
use indexmap::{Equivalent, IndexMap};
use smallvec::SmallVec;

use super::vector::{Key, Vector, group_positions};
use crate::base::{Error, Result, limits, words};

#[derive(Clone, Debug, Default)]
pub struct Table {
    columns: IndexMap<String, Vector, BuildHasherDefault<Caseless>>,
}

/// Hashes a name alike in any letter case, so that a name that is there in none is known at once.
#[derive(Default)]
struct Caseless(u64);

impl Hasher for Caseless {
    fn write(&mut self, bytes: &[u8]) {
        for byte in bytes.iter().filter(|byte| byte.is_ascii()) {
            self.0 =
                (self.0 ^ u64::from(byte.to_ascii_lowercase())).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(26);
        }
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Hash)]
struct InAnyCase<'a>(&'a str);

impl Equivalent<String> for InAnyCase<'_> {
    fn equivalent(&self, name: &String) -> bool {
        self.0.to_lowercase() == name.to_lowercase()
    }
}

/// Which rows without a partner a join keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    Inner,
    Left,
    Full,
}

type RowKey<'a> = SmallVec<[Key<'a>; 2]>;

fn row_key<'a>(columns: &[&'a Vector], row: usize) -> RowKey<'a> {
    columns.iter().map(|column| column.key(row)).collect()
}

impl Table {
    pub fn new<S: Into<String>>(columns: impl IntoIterator<Item = (S, Vector)>) -> Result<Self> {
        let mut table = Self::default();
        for (name, column) in columns {
            let name = name.into();
            if table.columns.contains_key(&name) {
                bail!("two columns are named `{name}`"; "rename one of them");
            }
            table.check_length(&name, &column)?;
            table.columns.insert(name, column);
        }
        Ok(table)
    }

    fn check_length(&self, name: &str, column: &Vector) -> Result<()> {
        if !self.columns.is_empty() && column.len() != self.height() {
            bail!(
                "column `{name}` has {}, but the table has {}",
                words::count(column.len(), "value"), words::count(self.height(), "row");
                "every column needs one value for each row; write NA for a missing one"
            );
        }
        Ok(())
    }

    pub fn height(&self) -> usize {
        self.columns.first().map_or(0, |(_, column)| column.len())
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    pub fn columns(&self) -> impl Iterator<Item = (&str, &Vector)> {
        self.columns.iter().map(|(name, column)| (name.as_str(), column))
    }

    /// The column with exactly this name or, failing that, the only one that differs from it in letter case.
    fn position(&self, name: &str) -> Option<usize> {
        self.columns.get_index_of(name).or_else(|| {
            self.columns.contains_key(&InAnyCase(name)).then(|| words::position_ignoring_case(name, self.names()))?
        })
    }

    fn required_position(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| Error::unknown("column", name, self.names()))
    }

    pub fn find(&self, name: &str) -> Option<&Vector> {
        self.position(name).map(|position| &self.columns[position])
    }

    pub fn column(&self, name: &str) -> Result<&Vector> {
        Ok(&self.columns[self.required_position(name)?])
    }

    /// The column, to be changed in place. Its length must stay the same.
    pub fn column_mut(&mut self, name: &str) -> Result<&mut Vector> {
        let position = self.required_position(name)?;
        Ok(&mut self.columns[position])
    }

    fn named(&self, names: &[String]) -> Result<Vec<&Vector>> {
        names.iter().map(|name| self.column(name)).collect()
    }

    /// Adds a column, or replaces the one that the name finds. Names as short as `Aa` and `aa` are told apart.
    pub fn set_column(&mut self, name: &str, column: Vector) -> Result<()> {
        self.check_length(name, &column)?;
        match self.position(name).filter(|_| name.chars().count() > 2) {
            Some(position) => self.columns[position] = column,
            None => drop(self.columns.insert(name.to_owned(), column)),
        }
        Ok(())
    }

    pub fn select(&self, names: &[String]) -> Result<Self> {
        Self::new(names.iter().zip(self.named(names)?.into_iter().cloned()))
    }

    pub fn without(&self, names: &[String]) -> Result<Self> {
        let dropped = names.iter().map(|name| self.required_position(name)).collect::<Result<HashSet<_>>>()?;
        let kept = self.columns().enumerate().filter(|(position, _)| !dropped.contains(position));
        Self::new(kept.map(|(_, (name, column))| (name, column.clone())))
    }

    pub fn renamed(&self, changes: &[(String, String)]) -> Result<Self> {
        let mut names: Vec<&str> = self.names().collect();
        for (old, new) in changes {
            names[self.required_position(old)?] = new;
        }
        Self::new(names.into_iter().zip(self.columns.values().cloned()))
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        Self { columns: self.columns.iter().map(|(name, column)| (name.clone(), column.take(rows))).collect() }
    }

    /// The rows in order of each `(column, descending)` in turn, keeping ties in their order.
    pub fn sorted_rows(&self, by: &[(String, bool)]) -> Result<Vec<usize>> {
        let mut order: Vec<usize> = (0..self.height()).collect();
        for (name, descending) in by.iter().rev() {
            order = self.column(name)?.take(&order).order(*descending).into_iter().map(|i| order[i]).collect();
        }
        Ok(order)
    }

    /// The rows of each combination of values in these columns, in order of first appearance.
    pub fn groups(&self, by: &[String]) -> Result<Vec<Vec<usize>>> {
        let columns = self.named(by)?;
        Ok(group_positions((0..self.height()).map(|row| row_key(&columns, row))))
    }

    /// Adds the rows of `other`, which must have the same columns. On an error the table is unchanged.
    pub fn append(&mut self, other: &Self) -> Result<()> {
        if self.columns.is_empty() {
            self.clone_from(other);
            return Ok(());
        }
        other.names().try_for_each(|name| self.column(name).map(drop))?;
        let mut additions = Vec::new();
        for (name, column) in self.columns() {
            let more = other.find(name).ok_or_else(|| error!("the added rows have no column `{name}`"))?;
            if !column.is_like(more) {
                bail!(
                    "column `{name}` holds {}, but the added rows have {}",
                    column.element_type(),
                    more.element_type()
                );
            }
            additions.push(more);
        }
        limits::reserve::<Key>(other.height() * other.width())?;
        self.columns.values_mut().zip(additions).try_for_each(|(column, more)| column.extend(more))
    }

    /// Pairs the rows that agree in the columns `by`, and counts the rows of `self` that found no partner.
    /// A missing key matches nothing. A name that both tables use gets `_right` after it in the second.
    pub fn join(&self, right: &Self, by: &[String], how: Join) -> Result<(Self, usize)> {
        let (left_keys, right_keys) = (self.named(by)?, right.named(by)?);
        for ((name, left), right) in by.iter().zip(&left_keys).zip(&right_keys) {
            if !left.is_like(right) {
                bail!(
                    "column `{name}` holds {} in the first table and {} in the second",
                    left.element_type(), right.element_type();
                    "read both as text with `read_table(path, #{{ text: [{name:?}] }})`, or convert with `to_string`"
                );
            }
        }
        let mut partners = HashMap::<RowKey, SmallVec<[usize; 1]>>::default();
        for row in 0..right.height() {
            let key = row_key(&right_keys, row);
            if !key.contains(&Key::Missing) {
                partners.entry(key).or_default().push(row);
            }
        }
        let found: Vec<&[usize]> = (0..self.height())
            .map(|row| partners.get(&row_key(&left_keys, row)).map_or(&[][..], |rows| rows))
            .collect();
        let size: usize = found.iter().map(|rows| rows.len()).sum();
        limits::reserve::<Key>(size.saturating_mul(self.width() + right.width()))?;

        let mut pairs = Vec::with_capacity(size);
        let mut used = vec![false; right.height()];
        for (row, rows) in found.iter().enumerate() {
            if rows.is_empty() && how != Join::Inner {
                pairs.push((row, None));
            }
            for &partner in *rows {
                used[partner] = true;
                pairs.push((row, Some(partner)));
            }
        }
        let spare: Vec<usize> = (0..right.height()).filter(|&row| how == Join::Full && !used[row]).collect();
        let key_positions = by.iter().map(|name| self.required_position(name)).collect::<Result<Vec<_>>>()?;

        let mut columns = Vec::new();
        for (position, (name, column)) in self.columns().enumerate() {
            let mut joined = column.gather(pairs.iter().map(|pair| Some(pair.0)));
            joined.extend(&match key_positions.iter().position(|&key| key == position) {
                Some(key) => right_keys[key].take(&spare),
                None => column.gather(spare.iter().map(|_| None)),
            })?;
            columns.push((name.to_owned(), joined));
        }
        for (name, column) in right.without(by)?.columns() {
            let name = if self.find(name).is_some() { format!("{name}_right") } else { name.to_owned() };
            columns.push((name, column.gather(pairs.iter().map(|pair| pair.1).chain(spare.iter().copied().map(Some)))));
        }
        Ok((Self::new(columns)?, found.iter().filter(|rows| rows.is_empty()).count()))
    }
}
