//! What works on anything with elements: arrays, vectors, ranges, maps, text, the rows of a table, a set of families.

use super::vectors::concat;
use crate::base::{Result, limits};
use crate::data::Vector;
use crate::script::value::access::{self, Change, Selection, take};
use crate::script::value::operators::{self, identical, truth};
use crate::script::{Argument, Count, Function, Map, Names, Primitive, Runtime, Value};

functions! {
    /// The number of elements, characters, keys, or rows.
    /// > len([4, 5, 6])
    #[primitive(Primitive::Length)]
    fn len(x: Value) { length(&x)? }

    /// Whether there are no elements.
    /// > is_empty([])
    fn is_empty(x: Value) { length(&x)? == 0 }

    /// Adds an element to the end of an array or vector, or a row to a table, in place. No other function changes
    /// its argument.
    /// > let trace = [];
    /// > trace.push(0.25);
    /// > trace
    fn push(collection: Value, item: Value) {
        drop((collection, item));
        Err::<(), _>(error!("it must be called on a variable, as in `trace.push(x)`"; "`append` gives a longer copy"))?
    }

    /// A copy with one more element at the end.
    /// > append([1, 2], 3)
    #[returns_copy]
    fn append(x: Value, item: Value) {
        let mut longer = x;
        if item.is_sequence() && longer.to_vector().is_ok_and(|flat| !flat.is_empty()) {
            concat(&[longer, item])?
        } else {
            access::change(&mut longer, &[], Change::Push, item)?;
            longer
        }
    }

    /// The first element.
    /// > first([4, 5, 6])
    fn first(x: Value) { access::index(&x, &0.into())? }

    /// The last element.
    /// > last([4, 5, 6])
    fn last(x: Value) { access::index(&x, &length(&x)?.saturating_sub(1).into())? }

    /// The first `n` elements or rows.
    /// > head(1..100, 3)
    fn head(x: Value, n: Count = 6) { stretch(&x, 0..n.0.min(length(&x)?))? }

    /// The last `n` elements or rows.
    /// > tail(1..100, 3)
    fn tail(x: Value, n: Count = 6) { stretch(&x, length(&x)?.saturating_sub(n.0)..length(&x)?)? }

    /// The elements in the opposite order.
    /// > reverse([1, 2, 3])
    #[returns_copy]
    fn reverse(x: Value) { stretch(&x, (0..length(&x)?).rev())? }

    /// A sorted copy, with ties in their order and missing values last. `by` is a column or several for a table, or
    /// a function that gives each element's key. `descending` may have one value for each column.
    /// > sort([0.3, 0.01, 0.2])
    /// > sort(table(#{ snp: ["a", "b"], p: [0.3, 0.01] }), "p")
    #[returns_copy]
    fn sort(x: Value, by: Option<Value>; descending: Value = false) using runtime { sort(runtime, &x, by, &descending)? }

    /// The results of `f` on each element, row or map entry. A function of two arguments also gets the position or key.
    /// > map(1..=3, |n| 0.5^n)
    #[returns_copy]
    fn map(x: Value, f: Function) using runtime {
        let results = apply(runtime, &x, &f)?;
        match &x {
            Value::Map(map) => Map::zip(map.keys(), results).into(),
            Value::Array(_) => results.into(),
            _ => Value::collect(results),
        }
    }

    /// The elements or rows for which `keep` is true. It is a function, or a condition with one value for each.
    /// > filter([1, 5, 9], |x| x > 3)
    /// > filter(table(#{ age: [34, 51] }), |row| row.age > 40)
    #[returns_copy]
    fn filter(x: Value, keep: Value) using runtime {
        let mask = if let Value::Function(f) = &keep { Value::from(apply(runtime, &x, f)?) } else { keep };
        mask.to_vector()?.booleans()?;
        take(&x, &Selection::new(&mask.to_vector()?.into(), length(&x)?)?.positions())?
    }

    /// Combines the elements from the left: `f(so_far, element)`. Without `start`, the first element is the start.
    /// > reduce([1, 2, 3], |total, x| total + x^2, 0)
    fn reduce(x: Value, f: Function, start: Option<Value>) using runtime {
        let mut items = x.items()?;
        let start = start.or_else(|| items.next()).ok_or_else(|| error!("there are no elements"; "give a start"))?;
        items.try_fold(start, |so_far, item| limits::check().and_then(|()| runtime.call(&f, &[so_far, item])))?
    }

    /// Pairs of elements from two sequences of one length, or the results of `f` on each pair.
    /// > zip([1, 2], [10, 20], |a, b| a + b)
    fn zip(a: Value, b: Value, f: Option<Function>) using runtime {
        super::summaries::check_paired(length(&a)?, length(&b)?)?;
        limits::reserve::<[Value; 4]>(length(&a)?)?;
        let join = |(a, b)| match &f {
            Some(f) => runtime.call(f, &[a, b]),
            None => Ok(vec![a, b].into()),
        };
        a.items()?.zip(b.items()?).map(join).collect::<Result<Vec<_>>>()?
    }

    /// Whether `item` is in `x`: the same as `item in x`.
    /// > contains(["A", "B"], "B")
    #[primitive(Primitive::Contains)]
    fn contains(x: Value, item: Value) { operators::contains(&x, &item)? }

    /// The position, from 0, of the first element that equals `item`, or NA if none does.
    /// > index_of(["A", "B"], "B")
    fn index_of(x: Value, item: Value) {
        if let (Value::Text(text), Value::Text(part)) = (&x, &item) {
            return Ok(text.find(&**part).map(|at| text[..at].chars().count()).into());
        }
        let matching = |(position, member)| identical(&member, &item).map(|same| same.then_some(position)).transpose();
        x.items()?.enumerate().find_map(matching).transpose()?
    }

    /// The keys of a map, the columns of a table, or the properties of a result.
    /// > keys(#{ A: 725, B: 258 })
    fn keys(x: Value) { names(&x)? }

    /// The same as `keys`.
    /// > names(lod_counts(12, 28))
    fn names(x: Value) { names(&x)? }

    /// The values of a map, in order.
    /// > sum(values(#{ A: 725, B: 258 }))
    fn values(map: Map) { map.values().cloned().collect::<Vec<_>>() }

    /// A map from each key to the value at the same position.
    /// > to_map(["A", "B"], [0.3, 0.7])
    fn to_map(keys: Value, values: Value) {
        super::summaries::check_paired(length(&keys)?, length(&values)?)?;
        let map = Map::zip(keys.items()?.map(|key| access::key(&key)).collect::<Result<Vec<_>>>()?, values.items()?);
        if map.len() < length(&keys)? {
            bail!("a key is repeated");
        }
        map
    }

    /// The elements as an array, which can hold values of any type. A table gives its rows, as maps.
    /// > to_array(1..4)
    fn to_array(x: Value) {
        limits::reserve::<Value>(length(&x)?)?;
        x.items()?.collect::<Vec<_>>()
    }
}

pub fn length(x: &Value) -> Result<usize> {
    x.len().ok_or_else(|| error!("{} has no elements", x.describe()))
}

fn stretch(x: &Value, positions: impl ExactSizeIterator<Item = usize>) -> Result<Value> {
    limits::reserve::<[Value; 2]>(positions.len())?;
    take(x, &positions.collect::<Vec<_>>())
}

/// `f` of each element, or of each of a map's values.
pub fn apply(runtime: &Runtime, x: &Value, f: &Function) -> Result<Vec<Value>> {
    let mut items = x.items()?;
    limits::reserve::<Value>(items.len())?;
    let mut ticker = runtime.ticker("map", items.len());
    let (mut results, given) = (Vec::with_capacity(items.len()), if f.arity() == Some(2) { 2 } else { 1 });
    for position in 0..items.len() {
        ticker.reach(position);
        limits::check()?;
        results.push(match x {
            Value::Array(items) => runtime.call(f, &[items[position].clone(), position.into()][..given]),
            Value::Vector(Vector::Numbers(numbers)) => {
                runtime.call(f, &[numbers[position].into(), position.into()][..given])
            }
            _ => {
                let item = items.next().unwrap_or_default();
                let arguments =
                    if let Value::Map(_) = x { [access::index(x, &item)?, item] } else { [item, position.into()] };
                runtime.call(f, &arguments[..given])
            }
        }?);
    }
    Ok(results)
}

fn sort(runtime: &Runtime, x: &Value, by: Option<Value>, descending: &Value) -> Result<Value> {
    let order = match (x, by) {
        (_, Some(Value::Function(key))) if key.arity() == Some(2) => {
            bail!("the function should give one element's key, not compare two"; "write `sort(x, |item| item.key)`")
        }
        (_, Some(Value::Function(key))) => Value::from(apply(runtime, x, &key)?).to_vector()?.order(truth(descending)?),
        (Value::Table(table), Some(columns)) => {
            let (Names(columns), flags) = (Names::cast(&columns)?, descending.to_vector()?);
            if flags.len() != 1 {
                super::summaries::check_paired(columns.len(), flags.len())?;
            }
            let direction = |(i, name)| Ok((name, truth(&flags.get(i % flags.len()).into())?));
            table.sorted_rows(&columns.into_iter().enumerate().map(direction).collect::<Result<Vec<_>>>()?)?
        }
        (Value::Table(_), None) => bail!("say which column to sort by, as in `sort(people, \"age\")`"),
        (_, Some(other)) => {
            bail!("`by` is {}", other.describe(); "give a function, or write `#{{ descending: true }}`")
        }
        (Value::Array(_), None) => x.to_vector()?.order(truth(descending)?),
        (_, None) => return Ok(x.to_vector()?.sorted(truth(descending)?).into()),
    };
    take(x, &order)
}

pub fn names(x: &Value) -> Result<Vec<String>> {
    Ok(match x {
        Value::Map(map) => map.keys().map(String::from).collect(),
        Value::Table(table) => table.names().map(String::from).collect(),
        Value::Matrix(matrix) => matrix.column_labels(),
        Value::Object(object) => object.names(),
        _ => bail!("{} has no names", x.describe()),
    })
}
