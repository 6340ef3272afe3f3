//! Output, conversions and checks.

use std::sync::LazyLock;
use std::time::Instant;

use crate::base::{Result, words};
use crate::data::{Cell, Label, NA, Table, Vector, number};
use crate::display::Figure;
use crate::script::value::operators::{self, Shape};
use crate::script::{Function, Rest, Runtime, Value};

functions! {
    /// Writes the values on one line of standard output, with a space between them. A table is written whole.
    /// > print("theta =", 12 / 40);
    fn print(values: Rest) using runtime { print(runtime, &values.0)? }

    /// Displays a value as the last line of a cell would: a table as a table, a plot as a picture.
    /// > show(table(#{ allele: ["A", "B"], count: [30, 70] }));
    fn show(value: Value) using runtime { runtime.show(&value)? }

    /// Writes a remark to standard error.
    /// > note("two samples were left out");
    fn note(text: Value) using runtime { runtime.note(text.to_text()?) }

    /// Asks the person at the notebook or terminal for a line of text.
    /// > let ask = || to_float(input("Sample size: "));
    fn input(prompt: String = "") using runtime { runtime.sink().input(&prompt)? }

    /// Stops with an error unless the condition is true.
    /// > assert(abs(0.1 + 0.2 - 0.3) < 1e-12, "the sum is off");
    fn assert(condition: Value, message: String = "the condition is false") {
        if !operators::truth(&condition)? {
            bail!("{message}");
        }
    }

    /// Whether two values hold the same data. Unlike `==`, it gives one answer for whole vectors, and NA equals NA.
    /// > identical([1, NA], [1.0, NA])
    fn identical(a: Value, b: Value) { operators::identical(&a, &b)? }

    /// The name of a value's type.
    /// > type_of(1 / 2)
    fn type_of(value: Value) { value.type_name() }

    /// Calls a function that an expression gives.
    /// > call([sqrt, exp][0], 16)
    fn call(f: Function, arguments: Rest) using runtime { runtime.call(&f, &arguments.0)? }

    /// A value as text. A vector gives a vector of text, in which NA stays missing.
    /// > to_string(0.25)
    fn to_string(value: Value) {
        match &value {
            Value::Vector(vector) => Value::from(vector.cells().map(as_label).collect::<Vector>()),
            _ => value.to_text()?.into(),
        }
    }

    /// Text, booleans or integers as numbers. Text that is not a number is an error.
    /// > to_float(["1.5", "NA", "2e3"])
    fn to_float(value: Value) { to_float(&value)? }

    /// A number without its fraction, as an integer.
    /// > to_int(7.9)
    fn to_int(value: Value) { to_int(&value)? }

    /// The same as `to_float`, under Rhai's name.
    /// > parse_float("0.05")
    fn parse_float(text: Value) { to_float(&text)? }

    /// Text that holds a whole number, as an integer.
    /// > parse_int("42")
    fn parse_int(text: String) {
        text.trim().parse::<i64>().map_err(|_| error!("{:?} is not a whole number", words::shorten(&text, 40)))?
    }

    /// Any value as JSON, at full precision. A table is an array of row objects, NA is `null`, and infinities and
    /// NaN are the strings "inf", "-inf" and "nan".
    /// > to_json(#{ theta: 12 / 40, lod: NA })
    fn to_json(value: Value) { value.to_json()? }

    /// The value that JSON text describes. `null` becomes NA.
    /// > from_json(`{"n": [1, 2]}`).n
    fn from_json(text: String) {
        Value::from_json(&serde_json::from_str(&text).map_err(|cause| error!("this is not JSON: {cause}"))?)
    }

    /// A table of the variables and functions that have been defined.
    /// > let theta = 0.3;
    /// > variables()
    fn variables() using runtime {
        let all = runtime.definitions();
        Table::new([
            ("name", Vector::texts(all.iter().map(|entry| &entry.0))),
            ("type", Vector::texts(all.iter().map(|entry| entry.1.type_name()))),
            ("value", Vector::texts(all.iter().map(|entry| entry.1.sketch()))),
        ])?
    }

    /// The statements of a function that are not compiled, and so run several times more slowly: each `try`, and each
    /// `switch` that has an `if`, with all that is inside it. To ask about a loop, put it in a closure.
    /// > slow_parts(|x| switch x { 0 if x < 1 => "aa", _ => "A-" })
    fn slow_parts(f: crate::script::Function) using runtime {
        let parts = f.interpreted_parts().iter().map(|(span, keyword)| format!("`{keyword}` at {}", runtime.locate(*span)));
        parts.collect::<Vec<String>>()
    }

    /// Seconds on a steady clock. Subtract two readings to time something.
    /// > let start = clock();
    /// > clock() - start >= 0
    fn clock() {
        static START: LazyLock<Instant> = LazyLock::new(Instant::now);
        START.elapsed().as_secs_f64()
    }
}

fn print(runtime: &Runtime, values: &[Value]) -> Result<()> {
    if let [only] = values
        && only.downcast::<Figure>().is_some()
    {
        return runtime.show(only);
    }
    let mut line = values.iter().map(Value::to_text).collect::<Result<Vec<_>>>()?.join(" ");
    line.push('\n');
    runtime.sink().print(&line)
}

fn as_label(cell: Cell) -> Option<Label> {
    (cell != Cell::Missing).then(|| cell.to_string().into())
}

fn to_float(value: &Value) -> Result<Value> {
    let parse = |text: &Option<Label>| match text.as_deref().map(str::trim) {
        None | Some("NA" | "") => Ok(NA),
        Some(text) => text.parse().map_err(|_| error!("{:?} is not a number", words::shorten(text, 40))),
    };
    Shape::common([value])?.fill(match value.to_vector()? {
        Vector::Texts(texts) => texts.iter().map(parse).collect::<Result<_>>()?,
        other => Vector::Numbers(other.numbers()?),
    })
}

fn to_int(value: &Value) -> Result<Value> {
    if let Value::Int(_) = value {
        return Ok(value.clone());
    }
    match operators::map_numbers(&to_float(value)?, f64::trunc)? {
        Value::Float(x) => {
            Ok(number::whole(x).ok_or_else(|| error!("{} has no integer value", number::exact(x)))?.into())
        }
        many => Ok(many),
    }
}
