//! Building tables and reshaping them. `filter`, `sort`, `head` and `concat` take tables too.

pub mod files;

use std::rc::Rc;

use super::collections::apply;
use crate::base::{Result, limits, words};
use crate::data::{Join, Table, Vector};
use crate::script::value::access::{column_of, table_row};
use crate::script::{Argument, Function, Map, Names, Runtime, Value};

choices!(Join: "inner" => Join::Inner, "left" => Join::Left, "full" => Join::Full);

functions! {
    /// A table from a map of columns, an array of rows, or a matrix. A single value fills its column.
    /// > table(#{ phenotype: ["A", "B"], count: [725, 258] })
    /// > table([#{ step: 1, p: 0.25 }, #{ step: 2, p: 0.21 }])
    fn table(data: Option<Value>) { data.as_ref().map(build).transpose()?.unwrap_or_default() }

    /// The number of rows of a table or matrix.
    /// > nrow(table(#{ x: [1, 2, 3] }))
    fn nrow(x: Value) { shape(&x)?.0 }

    /// The number of columns of a table or matrix.
    /// > ncol(table(#{ x: [1, 2, 3] }))
    fn ncol(x: Value) { shape(&x)?.1 }

    /// Only these columns, in this order.
    /// > select(table(#{ id: [1, 2], age: [34, 51] }), "age")
    #[returns_copy]
    fn select(table: Rc<Table>, columns: Names) { table.select(&columns.0)? }

    /// A table without these columns, or a map without these keys.
    /// > without(table(#{ id: [1, 2], age: [34, 51] }), "id")
    #[returns_copy]
    fn without(x: Value, names: Names) {
        if let Value::Map(map) = &x {
            names.0.iter().try_for_each(|name| map.get(name).map(drop))?;
            let dropped: foldhash::HashSet<&str> = names.0.iter().map(String::as_str).collect();
            let kept = map.iter().filter(|(key, _)| !dropped.contains(key));
            return Ok(Value::Map(kept.map(|(key, value)| (key, value.clone())).collect()));
        }
        Rc::<Table>::cast(&x)?.without(&names.0)?
    }

    /// Changes column names, given as `#{ old: "new" }`.
    /// > rename(table(#{ IID: [1, 2] }), #{ IID: "id" })
    #[returns_copy]
    fn rename(table: Rc<Table>, names: Map) {
        let change = |(old, new): (&str, &Value)| Ok((old.to_owned(), String::cast(new)?));
        table.renamed(&names.iter().map(change).collect::<Result<Vec<_>>>()?)?
    }

    /// Adds or replaces columns. Each is a vector, a single value, or a function of a row, which also sees the
    /// columns made before it.
    /// > let people = table(#{ weight: [70, 82], height: [1.75, 1.8] });
    /// > derive(people, #{ bmi: |row| row.weight / row.height^2, site: "A" })
    #[returns_copy]
    fn derive(table: Rc<Table>, columns: Map) using runtime { derive(runtime, &table, &columns)? }

    /// A map from each value of the columns `by` to the table of its rows. Several values are joined with "/".
    /// > group_by(table(#{ sex: ["F", "M", "F"], age: [34, 51, 40] }), "sex").F
    fn group_by(table: Rc<Table>, by: Names) {
        let (keys, groups) = grouped(&table, &by.0)?;
        let name = |row| keys.columns().map(|(_, column)| column.get(row).to_string()).collect::<Vec<_>>().join("/");
        let map = Map::zip((0..groups.len()).map(name), groups.iter().map(|rows| table.take(rows)));
        if map.len() < groups.len() {
            bail!("two groups would have the same name"; "use `summarise`, which keeps the columns apart");
        }
        map
    }

    /// One row for each value of the columns `by`, in sorted order. `f` gets the table of that group's rows, and
    /// gives a map of results.
    /// > let people = table(#{ sex: ["F", "M", "F"], age: [34, 51, 40] });
    /// > summarise(people, "sex", |group| #{ n: len(group), age: mean(group.age) })
    fn summarise(table: Rc<Table>, by: Names, f: Function) using runtime { summarise(runtime, &table, &by.0, &f)? }

    /// Pairs the rows of two tables that agree in the columns `by`, and says how many rows found no partner. A name
    /// that both use gets `_right` in the second. Given a sequence and a separator, it joins them into text.
    /// > join(table(#{ id: [1, 2], age: [34, 51] }), table(#{ id: [2, 1], g: [0, 2] }), "id")
    /// > join(["A", "a"], "/")
    #[returns_copy]
    fn join(left: Value, right: Value, by: Option<Names>; how: Join = "inner") using runtime {
        match (&left, &right) {
            (Value::Table(left), Value::Table(right)) => join(runtime, left, right, by, how)?.into(),
            (_, Value::Text(separator)) if left.is_sequence() => {
                limits::reserve::<[u8; 2]>(left.len().unwrap_or(0).saturating_mul(separator.len() + 32))?;
                Value::from(left.items()?.map(|item| item.to_text()).collect::<Result<Vec<_>>>()?.join(separator))
            }
            _ => bail!("expected two tables, or a sequence and a separator"; "`concat` joins sequences end to end"),
        }
    }

    /// A table with a row for every combination of the values given. The last column changes fastest.
    /// > combinations(#{ n: [100, 1000], p: [0.1, 0.3] })
    fn combinations(values: Map) {
        let columns = values.values().map(Value::to_vector).collect::<Result<Vec<_>>>()?;
        let height = columns.iter().fold(1, |rows: usize, column| rows.saturating_mul(column.len()));
        limits::reserve::<Value>(height.saturating_mul(columns.len()))?;
        let mut run = height;
        let spread = |column: &Vector| {
            run /= column.len().max(1);
            column.gather((0..height).map(|row| Some(row / run % column.len())))
        };
        Table::new(values.keys().zip(columns.iter().map(spread)))?
    }
}

pub fn build(data: &Value) -> Result<Table> {
    match data {
        Value::Table(table) => Ok((**table).clone()),
        Value::Matrix(matrix) => matrix.to_table(matrix.row_names.as_ref().map(|_| "row")),
        Value::Map(columns) => {
            let height = columns.values().find(|value| value.is_sequence()).and_then(Value::len).unwrap_or(1);
            let column = |(name, value): (&str, &Value)| {
                let column = value.to_vector().map_err(|error| error.within(format_args!("column `{name}`")))?;
                Ok((name.to_owned(), if value.is_sequence() { column } else { column.take(&vec![0; height]) }))
            };
            Table::new(columns.iter().map(column).collect::<Result<Vec<_>>>()?)
        }
        Value::Array(rows) => from_rows(rows),
        _ => {
            bail!("expected a map of columns or an array of rows, found {}", data.describe(); "to count values, use `tally`")
        }
    }
}

pub fn from_rows(rows: &[Value]) -> Result<Table> {
    let mut table = Table::default();
    for (index, row) in rows.iter().enumerate() {
        limits::check()?;
        let added = match row {
            Value::Map(row) => table_row(row).and_then(|row| table.append(&row)),
            Value::Table(rows) => table.append(rows),
            _ => Err(error!("expected a map, found {}", row.describe(); "to count values, use `tally`")),
        };
        added.map_err(|error| error.within(format_args!("row {index}")))?;
    }
    Ok(table)
}

fn shape(x: &Value) -> Result<(usize, usize)> {
    if let Value::Matrix(matrix) = x {
        Ok(matrix.shape())
    } else {
        Rc::<Table>::cast(x).map(|table| (table.height(), table.width()))
    }
}

pub fn derive(runtime: &Runtime, table: &Table, columns: &Map) -> Result<Table> {
    let mut table = table.clone();
    for (name, recipe) in columns.iter() {
        let values = match recipe {
            Value::Function(f) => apply(runtime, &table.clone().into(), f)?.into(),
            other => other.clone(),
        };
        let column = column_of(&values, &table).map_err(|error| error.within(format_args!("column `{name}`")))?;
        table.set_column(name, column)?;
    }
    Ok(table)
}

/// The distinct keys in sorted order, and the rows of each.
fn grouped(table: &Table, by: &[String]) -> Result<(Table, Vec<Vec<usize>>)> {
    let sorted = table.select(by)?.sorted_rows(&by.iter().map(|name| (name.clone(), false)).collect::<Vec<_>>())?;
    let mut groups = table.select(by)?.take(&sorted).groups(by)?;
    groups.iter_mut().flatten().for_each(|row| *row = sorted[*row]);
    Ok((table.select(by)?.take(&groups.iter().map(|rows| rows[0]).collect::<Vec<_>>()), groups))
}

fn summarise(runtime: &Runtime, table: &Table, by: &[String], f: &Function) -> Result<Table> {
    let (keys, groups) = grouped(table, by)?;
    let row = |rows: &Vec<usize>| match runtime.call(f, &[table.take(rows).into()])? {
        row @ Value::Map(_) => Ok(row),
        single => Ok(Map::zip(["value"], [single]).into()),
    };
    let results = from_rows(&groups.iter().map(row).collect::<Result<Vec<_>>>()?)?;
    Table::new(keys.columns().chain(results.columns()).map(|(name, column)| (name, column.clone())))
}

fn join(runtime: &Runtime, left: &Table, right: &Table, by: Option<Names>, how: Join) -> Result<Table> {
    let shared: Vec<&str> = left.names().filter(|name| right.find(name).is_some()).collect();
    let by = match (by, &shared[..]) {
        (Some(Names(by)), _) if !by.is_empty() => by,
        (None, [only]) => vec![(*only).to_owned()],
        _ => {
            bail!("say which columns to match, as in `join(a, b, \"id\")`"; "the tables share [{}]", words::quoted_list(&shared))
        }
    };
    let (joined, unmatched) = left.join(right, &by, how)?;
    if unmatched > 0 && how == Join::Inner {
        let rows = words::count(unmatched, "row");
        runtime.note(format!("`join` left out {rows} of the first table with no partner; `how: \"left\"` keeps them"));
    }
    Ok(joined)
}
