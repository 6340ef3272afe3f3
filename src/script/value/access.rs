//! Reading and changing a part of a value: `x[i]`, `x.name` and `x.push(item)`.

use std::rc::Rc;

use super::operators::Operator;
use super::{Map, Range, Value, traced};
use crate::base::{Error, Result, limits, words};
use crate::data::{Cell, Label, Table, Vector};

/// Which items an index picks out.
pub enum Selection {
    One(usize),
    Many(Vec<usize>),
}

#[inline]
pub fn position(index: &Value, length: usize) -> Result<usize> {
    match index.as_whole() {
        Some(n) if (n as u64) < length as u64 => Ok(n as usize),
        _ => Err(bad_position(index, length)),
    }
}

#[cold]
fn bad_position(index: &Value, length: usize) -> Error {
    match index.as_whole() {
        Some(n @ ..0) => error!(
            "the index {n} is negative";
            "R and Python disagree on what that means: use `last(x)` or `tail(x, n)` for the end, and `x[1..]` to drop the first"
        ),
        Some(n) if length == 0 => {
            error!("there is no position {n}, since there are no elements"; "add elements with `push`")
        }
        Some(n) => {
            error!("there is no position {n} among {}", words::count(length, "element"); "positions run from 0 to {}", length - 1)
        }
        None if index.as_number().is_some() => {
            error!("an index must be a whole number, found {}", index.describe(); "use `div` or `floor`")
        }
        None => error!("an index must be a position, a range or a mask, found {}", index.describe()),
    }
}

impl Selection {
    pub fn new(index: &Value, length: usize) -> Result<Self> {
        Ok(match index {
            Value::Range(Range { start, end }) => {
                let end = if *end == Range::OPEN { length as i64 } else { *end };
                if end < 0 || *start < end {
                    position(&Value::Int(*start), length)?;
                    position(&Value::Int(if end < 0 { end } else { end - 1 }), length)?;
                }
                limits::reserve::<[usize; 4]>(end.saturating_sub(*start).max(0) as usize)?;
                Self::Many((*start..end).map(|n| n as usize).collect())
            }
            Value::Array(_) | Value::Vector(_) => match index.to_vector()? {
                mask @ Vector::Booleans(_) if mask.len() == length => Self::Many(mask.true_positions()?),
                Vector::Booleans(mask) => {
                    bail!("the mask has {}, for {}", words::count(mask.len(), "value"), words::count(length, "element"))
                }
                positions => Self::Many(
                    positions.numbers()?.iter().map(|&n| position(&n.into(), length)).collect::<Result<_>>()?,
                ),
            },
            _ => Self::One(position(index, length)?),
        })
    }

    pub fn positions(self) -> Vec<usize> {
        match self {
            Self::One(position) => vec![position],
            Self::Many(positions) => positions,
        }
    }
}

/// A map's key. Numbers and booleans stand for their text.
pub fn key(value: &Value) -> Result<Label> {
    match (value, value.as_cell()) {
        (_, Some(Cell::Text(text))) => Ok(text),
        _ if let Some(key) = with_key(value, |key| Some(key.into())) => Ok(key),
        (_, Some(cell)) => Ok(cell.to_string().into()),
        (_, None) => bail!("a map's key must be text or a number, found {}", value.describe()),
    }
}

/// Looks with the commonest kinds of [`key`], which need no memory.
#[inline(always)]
pub fn with_key<T>(value: &Value, look: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    match value {
        Value::Text(text) => look(text),
        Value::Int(n) => look(itoa::Buffer::new().format(*n)),
        _ => None,
    }
}

/// The items at these positions, in a container of the same kind.
pub fn take(value: &Value, positions: &[usize]) -> Result<Value> {
    Ok(match value {
        Value::Vector(vector) => vector.take(positions).into(),
        Value::Traced(source) => traced::vector(source.var.take(positions)),
        Value::Table(table) => {
            limits::reserve::<Label>(positions.len().saturating_mul(table.width()))?;
            table.take(positions).into()
        }
        Value::Matrix(matrix) => {
            limits::reserve::<f64>(positions.len().saturating_mul(matrix.shape().1))?;
            matrix.take_rows(positions).into()
        }
        Value::Text(text) => {
            let letters: Vec<char> = text.chars().collect();
            positions.iter().map(|&position| letters[position]).collect::<String>().into()
        }
        Value::Range(_) => Value::collect(positions.iter().map(|&position| value.item(position)).collect()),
        Value::Map(map) => {
            let keys = positions.iter().filter_map(|&position| map.key_at(position));
            Value::Map(keys.map(|key| Ok((key.clone(), map.get(&key)?.clone()))).collect::<Result<_>>()?)
        }
        _ => positions.iter().map(|&position| value.item(position)).collect::<Vec<_>>().into(),
    })
}

/// A row or column of a matrix, by position or by name.
pub fn named_position(index: &Value, names: Option<&Vec<String>>, length: usize) -> Result<usize> {
    match (index, names) {
        (Value::Text(name), Some(names)) => {
            names.iter().position(|known| **known == **name).ok_or_else(|| Error::unknown("name", name, names))
        }
        _ => position(index, length),
    }
}

#[inline]
pub fn index(value: &Value, index: &Value) -> Result<Value> {
    match (value, index) {
        (Value::Array(items), Value::Int(_) | Value::Float(_)) => Ok(items[position(index, items.len())?].clone()),
        (Value::Vector(Vector::Numbers(values)), Value::Int(_) | Value::Float(_)) => {
            Ok(values[position(index, values.len())?].into())
        }
        _ => general_index(value, index),
    }
}

fn general_index(value: &Value, index: &Value) -> Result<Value> {
    match (value, index) {
        (Value::Map(map), _) => map.get(&key(index)?).cloned(),
        (Value::Table(table), Value::Text(name)) => Ok(table.column(name)?.clone().into()),
        (Value::Table(table), _)
            if index.is_sequence() && !index.is_empty() && matches!(index.item(0), Value::Text(_)) =>
        {
            Ok(table.select(&index.to_vector()?.labels())?.into())
        }
        (Value::Matrix(matrix), Value::Text(_)) => {
            Ok(value.item(named_position(index, matrix.row_names.as_ref(), matrix.shape().0)?))
        }
        (Value::Object(object), Value::Text(name)) => object.lookup(name),
        _ => match Selection::new(index, value.len().ok_or_else(|| error!("{} cannot be indexed", value.describe()))?)?
        {
            Selection::One(position) => Ok(value.item(position)),
            Selection::Many(positions) => take(value, &positions),
        },
    }
}

/// `value[first][second]`, without building the row in between.
#[inline]
pub fn index_twice(value: &Value, first: &Value, second: &Value) -> Option<Result<Value>> {
    let single = |index: &Value| matches!(index, Value::Int(_) | Value::Float(_) | Value::Text(_));
    match value {
        Value::Matrix(matrix) if single(first) && single(second) => {
            Some(matrix_place(matrix, first, second).map(|at| matrix.values[at].into()))
        }
        _ => None,
    }
}

fn matrix_place(matrix: &crate::data::Matrix, row: &Value, column: &Value) -> Result<(usize, usize)> {
    let (rows, columns) = matrix.shape();
    Ok((
        named_position(row, matrix.row_names.as_ref(), rows)?,
        named_position(column, matrix.column_names.as_ref(), columns)?,
    ))
}

#[inline]
pub fn property(value: &Value, name: &str) -> Result<Value> {
    let own = match value {
        Value::Map(map) => map.get(name).cloned(),
        Value::Table(table) => table.column(name).map(|column| column.clone().into()),
        Value::Object(object) => {
            object.property(name).unwrap_or_else(|| Err(Error::unknown("property", name, object.names())))
        }
        _ => Err(
            error!("{} has no property `{name}`", value.describe(); "if `{name}` is a function, call it: `x.{name}()`"),
        ),
    };
    own.or_else(|error| {
        value.len().filter(|_| name == "len" && !matches!(value, Value::Map(_))).map(Value::from).ok_or(error)
    })
}

/// Whether `value?[index]` has nothing to give.
pub fn is_absent(value: &Value, index: &Value) -> bool {
    match (value, index) {
        (Value::Unit, _) => true,
        (Value::Map(map), _) => key(index).is_ok_and(|key| map.find(&key).is_none()),
        _ => false,
    }
}

/// What an assignment does to the part that it reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    Set,
    Update(Operator),
    Push,
}

/// Changes the part of `target` at the end of `path`. On an error, `target` is as it was.
#[inline]
pub fn change(target: &mut Value, path: &[Value], how: Change, value: Value) -> Result<()> {
    let Some((step, rest)) = path.split_first() else {
        match how {
            Change::Set => *target = value,
            Change::Update(operator) => *target = operator.apply(target, &value)?,
            Change::Push => push(target, value)?,
        }
        return Ok(());
    };
    change_inside(target, step, rest, how, value)
}

fn change_inside(target: &mut Value, step: &Value, rest: &[Value], how: Change, value: Value) -> Result<()> {
    make_room_for(&value, target)?;
    match (&mut *target, step, rest) {
        (Value::Vector(Vector::Numbers(numbers)), Value::Int(_) | Value::Float(_), [])
            if let Value::Float(new) = value
                && how == Change::Set =>
        {
            let position = position(step, numbers.len())?;
            std::sync::Arc::make_mut(numbers)[position] = new;
        }
        (Value::Map(map), _, []) if how == Change::Set => map.insert(key(step)?, value),
        (Value::Map(map), Value::Text(key), _) => return change(map.get_mut(key)?, rest, how, value),
        (Value::Map(map), ..) => return change(map.get_mut(&key(step)?)?, rest, how, value),
        (Value::Array(items), ..) if !step.is_sequence() || step.as_whole().is_some() => {
            let position = position(step, items.len())?;
            return change(&mut items.to_mut()[position], rest, how, value);
        }
        (Value::Table(table), Value::Text(name), [row]) if how != Change::Push => {
            return change_cells(table, name, row, how, value);
        }
        (Value::Table(table), row, [Value::Text(name)]) if how != Change::Push => {
            return change_cells(table, name, row, how, value);
        }
        (Value::Table(table), Value::Text(name), []) if matches!(how, Change::Update(_)) => {
            let mut column = table.column(name)?.clone().into();
            change(&mut column, &[], how, value)?;

            let column = column_of(&column, table)?;
            if column.len() != table.height() {
                bail!(
                    "the column would have {}, for {}",
                    words::count(column.len(), "value"),
                    words::count(table.height(), "row")
                );
            }
            *Rc::make_mut(table).column_mut(name)? = column;
        }
        (Value::Matrix(matrix), row, [column]) if !row.is_sequence() && !column.is_sequence() => {
            let place = matrix_place(matrix, row, column)?;
            let mut element = Value::Float(matrix.values[place]);
            change(&mut element, &[], how, value)?;
            Rc::make_mut(matrix).values[place] =
                element.as_number().ok_or_else(|| error!("a matrix holds numbers, not {}", element.describe()))?;
        }
        (_, _, []) if how == Change::Set => return set(target, step, value),
        _ => {
            let mut part = index(target, step)?;
            change(&mut part, rest, how, value)?;
            return set(target, step, part);
        }
    }
    Ok(())
}

fn change_cells(table: &mut Rc<Table>, column: &str, rows: &Value, how: Change, value: Value) -> Result<()> {
    let mut cells = index(&table.column(column)?.clone().into(), rows)?;
    change(&mut cells, &[], how, value)?;
    set_elements(Rc::make_mut(table).column_mut(column)?, rows, &cells)
}

fn set(target: &mut Value, index: &Value, value: Value) -> Result<()> {
    match (&mut *target, index) {
        (Value::Vector(vector), _) => set_elements(vector, index, &value)?,
        (Value::Array(items), _) => {
            let positions = Selection::new(index, items.len())?.positions();
            check_fit(&value, positions.len())?;
            for (i, position) in positions.into_iter().enumerate() {
                items.to_mut()[position] = if value.is_sequence() { value.item(i) } else { value.clone() };
            }
        }
        (Value::Table(table), Value::Text(name)) => {
            let column = column_of(&value, table)?;
            Rc::make_mut(table).set_column(name, column)?;
        }
        (Value::Matrix(matrix), _) => {
            let row = named_position(index, matrix.row_names.as_ref(), matrix.shape().0)?;
            check_fit(&value, matrix.shape().1)?;
            let numbers = value.to_vector()?.numbers()?;
            Rc::make_mut(matrix)
                .values
                .row_mut(row)
                .iter_mut()
                .zip(numbers.iter().cycle())
                .for_each(|(slot, &x)| *slot = x);
        }
        (Value::Range(_), _) => {
            let mut vector = target.to_vector()?;
            set_elements(&mut vector, index, &value)?;
            *target = vector.into();
        }
        (Value::Table(_), _) => {
            bail!("cannot assign a whole row of a table"; "assign one cell, as in `people[0].age = 40`")
        }
        _ => {
            bail!("cannot assign into {}", target.describe(); "arrays, vectors, matrices, maps and tables can be changed")
        }
    }
    Ok(())
}

/// A value as a column for `table`. A single value is repeated.
pub fn column_of(value: &Value, table: &Table) -> Result<Vector> {
    let column = value.to_vector()?;
    Ok(if value.is_sequence() || table.width() == 0 { column } else { column.take(&vec![0; table.height()]) })
}

fn check_fit(value: &Value, places: usize) -> Result<()> {
    match value.len().filter(|_| value.is_sequence()) {
        Some(length) if length != places => {
            bail!("cannot put {} in {}", words::count(length, "value"), words::count(places, "place"))
        }
        _ => Ok(()),
    }
}

fn set_elements(vector: &mut Vector, index: &Value, value: &Value) -> Result<()> {
    let selection = Selection::new(index, vector.len())?;
    if let (Selection::One(position), Some(cell)) = (&selection, value.as_cell()) {
        return vector.set(*position, cell);
    }
    let (positions, cells) = (selection.positions(), value.to_vector()?);
    check_fit(value, positions.len())?;
    let mut changed = vector.clone();
    positions.iter().enumerate().try_for_each(|(i, &position)| changed.set(position, cells.get(i % cells.len())))?;
    *vector = changed;
    Ok(())
}

/// A map of single values as a table of one row.
pub fn table_row(row: &Map) -> Result<Table> {
    let cell = |(name, value): (&str, &Value)| {
        let cell =
            value.as_cell().ok_or_else(|| error!("`{name}` is {}, but a cell holds one value", value.describe()))?;
        Ok((name.to_owned(), Vector::from_cells([cell])?))
    };
    Table::new(row.iter().map(cell).collect::<Result<Vec<_>>>()?)
}

/// Only an array can hold traced numbers one by one.
#[inline]
fn make_room_for(value: &Value, target: &mut Value) -> Result<()> {
    if matches!(target, Value::Traced(_)) || (matches!(target, Value::Vector(_)) && traced::is_in(value)) {
        *target = target.items()?.collect::<Vec<_>>().into();
    }
    Ok(())
}

fn push(target: &mut Value, item: Value) -> Result<()> {
    make_room_for(&item, target)?;
    match (&mut *target, &item) {
        (Value::Array(items), _) => {
            limits::reserve::<Value>(if items.len().is_power_of_two() { items.len() } else { 0 })?;
            items.to_mut().push(item);
        }
        (Value::Vector(vector), _) => {
            vector.push(item.as_cell().ok_or_else(
                || error!("cannot push {} onto a vector", item.describe(); "`concat` joins sequences"),
            )?)?;
        }
        (Value::Table(table), Value::Map(row)) => Rc::make_mut(table).append(&table_row(row)?)?,
        _ => {
            bail!("cannot push {} onto {}", item.describe(), target.describe(); "`push` adds to an array or a vector, or a map to a table")
        }
    }
    Ok(())
}
