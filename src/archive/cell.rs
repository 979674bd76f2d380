//! Turns the values of SQLite into JSON and back, without losing a byte.
//!
//! A value is plain JSON where that is exact. Otherwise it is an object with one key that names its type: `blob` for a
//! blob and `text` for a text that is not UTF-8, both in base64, and `real` for an infinite number.

use anyhow::{Result, bail};
use base64::prelude::{BASE64_STANDARD, Engine};
use rusqlite::types::ValueRef;
use serde::ser::{SerializeMap, Serializer};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::sqlite::rows::Columns;

/// A row that is written as an object, with a key for each column.
pub(super) struct Cells<'a>(pub &'a Columns<'a>);

impl Serialize for Cells<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, Cell(*value))))
    }
}

/// A value that is written to the archive.
pub(super) struct Cell<'a>(pub ValueRef<'a>);

impl Serialize for Cell<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            ValueRef::Null => serializer.serialize_none(),
            ValueRef::Integer(integer) => serializer.serialize_i64(integer),
            ValueRef::Real(real) if real.is_finite() => serializer.serialize_f64(real),
            ValueRef::Real(infinite) => serialize_tagged(serializer, "real", &infinite.to_string()),
            ValueRef::Text(bytes) => match str::from_utf8(bytes) {
                Ok(text) => serializer.serialize_str(text),
                Err(_) => serialize_tagged(serializer, "text", &BASE64_STANDARD.encode(bytes)),
            },
            ValueRef::Blob(bytes) => serialize_tagged(serializer, "blob", &BASE64_STANDARD.encode(bytes)),
        }
    }
}

fn serialize_tagged<S: Serializer>(serializer: S, tag: &str, encoded: &str) -> Result<S::Ok, S::Error> {
    let mut object = serializer.serialize_map(Some(1))?;
    object.serialize_entry(tag, encoded)?;
    object.end()
}

/// A value that has been read from the archive.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(super) enum StoredCell {
    Null,
    Integer(i64),
    Real(f64),
    Text(Vec<u8>),
    Blob(Vec<u8>),
}

const NOT_A_VALUE: &str = "not a value of a column";

impl TryFrom<Value> for StoredCell {
    type Error = anyhow::Error;

    fn try_from(value: Value) -> Result<Self> {
        match value {
            Value::Null => Ok(Self::Null),
            Value::String(text) => Ok(Self::Text(text.into_bytes())),
            Value::Number(number) => Self::from_number(&number),
            Value::Object(object) => Self::from_tagged(&object),
            Value::Bool(_) | Value::Array(_) => bail!(NOT_A_VALUE),
        }
    }
}

impl StoredCell {
    fn from_number(number: &serde_json::Number) -> Result<Self> {
        if let Some(integer) = number.as_i64() {
            return Ok(Self::Integer(integer));
        }
        match number.as_f64() {
            Some(real) => Ok(Self::Real(real)),
            None => bail!(NOT_A_VALUE),
        }
    }

    fn from_tagged(object: &serde_json::Map<String, Value>) -> Result<Self> {
        let Some((tag, Value::String(encoded))) = object.iter().next() else {
            bail!(NOT_A_VALUE);
        };
        match tag.as_str() {
            "real" => Ok(Self::Real(encoded.parse()?)),
            "text" => Ok(Self::Text(BASE64_STANDARD.decode(encoded)?)),
            "blob" => Ok(Self::Blob(BASE64_STANDARD.decode(encoded)?)),
            _ => bail!(NOT_A_VALUE),
        }
    }

    pub fn value(&self) -> ValueRef<'_> {
        match self {
            Self::Null => ValueRef::Null,
            Self::Integer(integer) => ValueRef::Integer(*integer),
            Self::Real(real) => ValueRef::Real(*real),
            Self::Text(bytes) => ValueRef::Text(bytes),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        }
    }
}
