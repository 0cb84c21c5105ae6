//! Values, to and from CBOR.

use crate::{Error, ErrorKind, Result};
use ciborium::de;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::any::type_name;

pub const NULL: &[u8] = &[0xF6];

pub fn encode(value: impl Serialize) -> Result<Vec<u8>> {
    let mut cbor = Vec::new();
    ciborium::into_writer(&value, &mut cbor)
        .map_err(|error| Error::new(ErrorKind::Value, error))?;
    Ok(cbor)
}

/// Takes the first value off `sequence`.
pub fn decode<T: DeserializeOwned>(sequence: &mut &[u8]) -> Result<T> {
    ciborium::from_reader(sequence).map_err(|error| {
        let reason = match error {
            de::Error::Semantic(_, reason) => reason,
            other => other.to_string(),
        };
        Error::new(ErrorKind::Value, format!("an item is no {}: {reason}", type_name::<T>()))
    })
}
