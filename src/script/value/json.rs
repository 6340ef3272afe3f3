//! Values as JSON, at full precision.

use serde::ser::{Error as _, Serialize, Serializer};

use super::{DEEPEST_VALUE, Value};
use crate::base::{Error, Result, limits};
use crate::data::{is_na, number};

struct Nested(Value, usize);

impl Serialize for Nested {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(value, depth) = self;
        limits::check().map_err(S::Error::custom)?;
        if *depth > DEEPEST_VALUE {
            return Err(S::Error::custom(format!("the value is nested more than {DEEPEST_VALUE} deep")));
        }
        let inner = |value: Value| Self(value, depth + 1);
        match value {
            Value::Traced(_) => value.as_number().serialize(serializer),
            Value::Unit => serializer.serialize_none(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(n) => serializer.serialize_i64(*n),
            Value::Float(x) => match number::whole(*x) {
                Some(n) => serializer.serialize_i64(n),
                None if is_na(*x) => serializer.serialize_none(),
                None if x.is_finite() || !serializer.is_human_readable() => serializer.serialize_f64(*x),
                None => serializer.serialize_str(&number::exact(*x).to_lowercase()),
            },
            Value::Text(text) => serializer.serialize_str(text),
            Value::Function(function) => serializer.serialize_str(&function.signature()),
            Value::Map(map) => serializer.collect_map(map.iter().map(|(key, value)| (key, inner(value.clone())))),
            Value::Object(object) if object.items().is_none() => {
                let property = |name: String| {
                    let value = object.property(&name).and_then(Result::ok).unwrap_or_default();
                    (name, inner(value))
                };
                serializer.collect_map(object.names().into_iter().map(property))
            }
            _ => serializer.collect_seq(value.items().map_err(S::Error::custom)?.map(inner)),
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Nested(self.clone(), 0).serialize(serializer)
    }
}

impl Value {
    pub fn to_json(&self) -> Result<String> {
        serde_json::to_string(self)
            .map_err(|cause| limits::check().err().unwrap_or_else(|| Error::new(cause.to_string())))
    }

    /// The reverse of [`Value::to_json`] for plain data: `null` is NA.
    pub fn from_json(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::NA,
            serde_json::Value::Bool(flag) => Self::Bool(*flag),
            serde_json::Value::Number(n) => n.as_i64().map_or_else(|| n.as_f64().into(), Self::Int),
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Array(items) => items.iter().map(Self::from_json).collect::<Vec<_>>().into(),
            serde_json::Value::Object(map) => {
                Self::Map(map.iter().map(|(key, value)| (key.as_str(), Self::from_json(value))).collect())
            }
        }
    }
}
