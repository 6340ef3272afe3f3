//! The values of the language, and what each operation on them means. Every value is cheap to copy.

pub mod access;
mod containers;
mod json;
mod object;
pub mod operators;
mod show;
pub mod traced;

use std::any::Any;
use std::rc::Rc;

pub(super) use containers::drop_deep;
pub use containers::{Array, Map, Range};
pub use object::{Object, PlotRequest, Record};

pub use super::run::Function;
use crate::base::{Result, limits};
use crate::data::{Cell, Label, Matrix, NA, Table, Vector, is_na, number};
use crate::numeric::autodiff;
use traced::Traced;

/// How deep arrays and maps may nest and still be printed, compared or written as JSON.
pub const DEEPEST_VALUE: usize = 100;

/// A whole word for the tag makes values quicker to test and to move.
#[derive(Clone, Default)]
#[repr(u64)]
pub enum Value {
    #[default]
    Unit,
    Bool(bool),
    Int(i64),
    /// Also NA, the missing value of every type.
    Float(f64),
    Text(Label),
    Array(Array),
    Map(Map),
    Range(Range),
    Vector(Vector),
    Table(Rc<Table>),
    Matrix(Rc<Matrix>),
    Function(Function),
    Object(Rc<dyn Object>),
    Traced(Traced),
}

impl Value {
    pub const NA: Self = Self::Float(NA);

    pub fn object(object: impl Object) -> Self {
        Self::Object(Rc::new(object))
    }

    pub fn downcast<T: Object>(&self) -> Option<Rc<T>> {
        let Self::Object(object) = self else { return None };
        (object.clone() as Rc<dyn Any>).downcast().ok()
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Unit => "()",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) | Self::Traced(Traced { is_vector: false, .. }) => "float",
            Self::Text(_) => "string",
            Self::Array(_) => "array",
            Self::Map(_) => "map",
            Self::Range(_) => "range",
            Self::Vector(_) | Self::Traced(_) => "vector",
            Self::Table(_) => "table",
            Self::Matrix(_) => "matrix",
            Self::Function(_) => "function",
            Self::Object(object) => object.kind(),
        }
    }

    pub fn is_na(&self) -> bool {
        matches!(self, Self::Float(x) if is_na(*x))
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Self::Array(_) | Self::Vector(_) | Self::Range(_) | Self::Traced(Traced { is_vector: true, .. }))
    }

    /// A vector of one element stands for that element, since R users write `rnorm(1)` for a number.
    #[inline]
    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Int(n) => Some(*n as f64),
            Self::Float(x) => Some(*x),
            Self::Vector(Vector::Numbers(values)) if values.len() == 1 => Some(values[0]),
            Self::Traced(_) => {
                autodiff::spoil(traced::LOOKED_AT);
                None
            }
            _ => None,
        }
    }

    #[inline]
    pub fn as_whole(&self) -> Option<i64> {
        match self {
            Self::Int(n) => Some(*n),
            _ => self.as_number().and_then(number::whole),
        }
    }

    pub fn as_cell(&self) -> Option<Cell> {
        match self {
            Self::Bool(flag) => Some(Cell::Boolean(*flag)),
            Self::Text(text) => Some(Cell::Text(text.clone())),
            Self::Vector(vector) if vector.len() == 1 => Some(vector.get(0)),
            _ => self.as_number().map(Cell::number),
        }
    }

    /// An array of like scalars, a range, a matrix column by column, or a lone scalar, as a vector.
    pub fn to_vector(&self) -> Result<Vector> {
        match self {
            Self::Vector(vector) => Ok(vector.clone()),
            Self::Range(range) => {
                limits::reserve::<f64>(range.len())?;
                Ok((range.start..range.end).map(|n| n as f64).collect())
            }
            Self::Matrix(matrix) => Ok(matrix.values.as_slice().to_vec().into()),
            Self::Array(items) => match items.iter().map(Self::as_number).collect::<Option<Vec<f64>>>() {
                Some(numbers) => Ok(numbers.into()),
                None => {
                    let cell = |(index, item): (usize, &Self)| {
                        item.as_cell().ok_or_else(|| {
                            error!(
                                "expected single values, but element {index} of the array is {}", item.describe();
                                "`concat` joins sequences, `matrix` stacks them, and `map` takes a part of each"
                            )
                        })
                    };
                    Vector::from_cells(items.iter().enumerate().map(cell).collect::<Result<Vec<_>>>()?)
                }
            },
            Self::Map(map) => {
                let key = map.keys().next().unwrap_or("name");
                bail!("expected a vector, found a map"; "take one entry, as in `x.{key}`, or all of them with `values(x)`")
            }
            Self::Table(_) => bail!("expected a vector, found a table"; "take one column, as in `people[\"age\"]`"),
            _ => Vector::from_cells([self
                .as_cell()
                .ok_or_else(|| error!("expected a vector, found {}", self.describe()))?]),
        }
    }

    /// A vector if the items are scalars of one type, and an array otherwise.
    pub fn collect(items: Vec<Self>) -> Self {
        let array = Self::from(items);
        if traced::is_in(&array) {
            return array;
        }
        array.to_vector().map_or(array, Self::Vector)
    }

    /// The number of items that `for` would visit.
    pub fn len(&self) -> Option<usize> {
        match self {
            Self::Text(text) => Some(text.chars().count()),
            Self::Array(items) => Some(items.len()),
            Self::Map(map) => Some(map.len()),
            Self::Range(range) => (range.end != Range::OPEN).then(|| range.len()),
            Self::Vector(vector) => Some(vector.len()),
            Self::Traced(Traced { var, is_vector: true }) => Some(var.length()),
            Self::Table(table) => Some(table.height()),
            Self::Matrix(matrix) => Some(matrix.shape().0),
            Self::Object(object) => object.items().map(<[Self]>::len),
            _ => None,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == Some(0)
    }

    /// The item at a position below [`Value::len`]: an element, a row, a character or a key.
    #[inline]
    pub fn item(&self, position: usize) -> Self {
        match self {
            Self::Range(range) => Self::Int(range.start.wrapping_add(position as i64)),
            _ => self.stored_item(position),
        }
    }

    fn stored_item(&self, position: usize) -> Self {
        match self {
            Self::Array(items) => items[position].clone(),
            Self::Vector(vector) => vector.get(position).into(),
            Self::Traced(Traced { var, .. }) => traced::scalar(var.element(position)),
            Self::Table(table) => Map::row(table, position).into(),
            Self::Matrix(matrix) => matrix.row(position).into(),
            Self::Map(map) => map.key_at(position).into(),
            Self::Text(text) => text.chars().skip(position).take(1).collect::<String>().into(),
            Self::Object(object) => object.items().map_or(Self::Unit, |items| items[position].clone()),
            _ => Self::Unit,
        }
    }

    /// The items, to be kept. A range too long to hold is refused.
    pub fn items(&self) -> Result<impl ExactSizeIterator<Item = Self> + use<>> {
        if let Self::Range(range) = self {
            limits::reserve::<Self>(range.len())?;
        }
        self.visit()
    }

    /// The items, one at a time.
    pub fn visit(&self) -> Result<impl ExactSizeIterator<Item = Self> + use<>> {
        let source = match self {
            Self::Text(text) => Vector::texts(text.chars().map(String::from)).into(),
            _ => self.clone(),
        };
        let length = source
            .len()
            .ok_or_else(|| error!("{} has no elements to go through", self.describe(); "to count, write `0..n`"))?;
        Ok((0..length).map(move |position| source.item(position)))
    }
}

macro_rules! conversions {
    ($($source:ty => |$value:pat_param| $converted:expr;)*) => {
        $(impl From<$source> for Value {
            #[inline]
            fn from($value: $source) -> Self {
                $converted
            }
        })*
    };
}

conversions! {
    () => |()| Self::Unit;
    bool => |flag| Self::Bool(flag);
    i32 => |n| Self::Int(n.into());
    i64 => |n| Self::Int(n);
    usize => |n| Self::Int(n as i64);
    f64 => |x| Self::Float(x);
    &str => |text| Self::Text(text.into());
    String => |text| Self::Text(text.into());
    Label => |text| Self::Text(text);
    Vec<Value> => |items| Self::Array(items.into());
    Vec<f64> => |numbers| Self::Vector(numbers.into());
    [f64; 2] => |pair| pair.to_vec().into();
    Vec<String> => |texts| Self::Vector(Vector::texts(texts));
    Map => |map| Self::Map(map);
    Vector => |vector| Self::Vector(vector);
    Table => |table| Self::Table(Rc::new(table));
    Matrix => |matrix| Self::Matrix(Rc::new(matrix));
    Function => |function| Self::Function(function);
    Record => |record| Self::object(record);
    crate::display::Figure => |figure| Self::object(figure);
    Cell => |cell| match cell {
        Cell::Missing => Self::NA,
        Cell::Number(x) => Self::Float(x),
        Cell::Boolean(flag) => Self::Bool(flag),
        Cell::Text(text) => Self::Text(text),
    };
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::NA, Into::into)
    }
}
