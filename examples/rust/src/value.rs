//! Items and errors, as Rust values.

use crate::abi::*;
use std::ffi::{CStr, CString, c_char};
use std::slice;

/// An item, or the message of the error that ended its stream.
pub type Outcome = Result<Value, String>;

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Int(i64),
    Float(f64),
    Text(String),
    Bytes(Vec<u8>),
}

impl Value {
    /// Safety: `item` came from a take, and is still valid.
    pub(crate) unsafe fn copy_of(item: &Item) -> Outcome {
        let data = || unsafe { slice::from_raw_parts(item.data, item.size) }.to_vec();
        match item.kind {
            INT => Ok(Self::Int(item.integer)),
            FLOAT => Ok(Self::Float(item.real)),
            TEXT => String::from_utf8(data())
                .map(Self::Text)
                .map_err(|e| e.to_string()),
            BYTES => Ok(Self::Bytes(data())),
            kind => Err(format!("this example cannot read items of kind {kind}")),
        }
    }

    /// The result points into `self`.
    pub(crate) fn as_item(&self) -> Item {
        let (kind, integer, real, data): (_, _, _, &[u8]) = match self {
            Self::Int(integer) => (INT, *integer, 0.0, &[]),
            Self::Float(real) => (FLOAT, 0, *real, &[]),
            Self::Text(text) => (TEXT, 0, 0.0, text.as_bytes()),
            Self::Bytes(bytes) => (BYTES, 0, 0.0, bytes),
        };
        let mut item = Item {
            kind,
            integer,
            real,
            ..Item::default()
        };
        if !data.is_empty() {
            (item.data, item.size) = (data.as_ptr(), data.len());
        }
        item
    }
}

pub(crate) fn to_c(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("no NUL is left")
}

/// Safety: `text` is a C string.
pub(crate) unsafe fn from_c(text: *const c_char) -> String {
    unsafe { CStr::from_ptr(text) }
        .to_string_lossy()
        .into_owned()
}
