//! Values, to and from CBOR.

use crate::{Error, ErrorKind, Result};
use ciborium::{Value, de};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::type_name;

const TAG_INSTANT: u64 = 0;

pub const NULL: &[u8] = &[0xF6];

pub fn encode(value: impl Serialize) -> Result<Vec<u8>> {
    let mut cbor = Vec::new();
    ciborium::into_writer(&value, &mut cbor)
        .map_err(|error| Error::new(ErrorKind::Value, error))?;
    Ok(cbor)
}

/// Takes the first value off `sequence`.
pub fn decode<T: DeserializeOwned>(sequence: &mut &[u8]) -> Result<T> {
    let whole = *sequence;
    let mut value: Value = read(sequence)?;
    // A type that describes itself, such as JSON's value, would take a tag for an enum.
    exactly(&whole[..whole.len() - sequence.len()]).or_else(|_| {
        untag_instants(&mut value);
        exactly(&encode(value)?)
    })
}

/// ciborium leaves what a tuple or an array has no room for.
fn exactly<T: DeserializeOwned>(mut cbor: &[u8]) -> Result<T> {
    let value = read(&mut cbor)?;
    if cbor.is_empty() { Ok(value) } else { Err(misfit::<T>("a list in it is too long")) }
}

fn read<T: DeserializeOwned>(cbor: &mut &[u8]) -> Result<T> {
    ciborium::from_reader(cbor).map_err(|error| match error {
        de::Error::Semantic(_, reason) => misfit::<T>(&reason),
        other => misfit::<T>(&other.to_string()),
    })
}

fn misfit<T>(reason: &str) -> Error {
    Error::new(ErrorKind::Value, format!("an item does not fit {}: {reason}", type_name::<T>()))
}

fn untag_instants(value: &mut Value) {
    match value {
        Value::Tag(TAG_INSTANT, text) => *value = std::mem::replace(text, Value::Null),
        Value::Array(items) => items.iter_mut().for_each(untag_instants),
        Value::Map(pairs) => {
            pairs.iter_mut().flat_map(|(key, each)| [key, each]).for_each(untag_instants);
        }
        _ => {}
    }
}
