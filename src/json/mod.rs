//! JSON that stays text until something must look inside.
//!
//! Payloads pass through Waypost untouched, which keeps unknown fields, key order and big integers,
//! and costs far less than building a tree. A [`Json`] is read one level at a time, and its parts
//! share its buffer.
//!
//! Start at [`Json`]. There are two ways into and out of it:
//! - A type that Waypost defines goes through serde, with [`Json::encode`] and [`Json::decode`].
//! - A peer's message is read leniently through [`Fields`], and a payload is amended with [`Object`].

#[macro_use]
mod write;
mod equality;
mod fields;
mod integer;
mod lenient;
mod read;
mod surrogates;
mod typed;

use std::fmt;

use waypost_scan::{Mistake, Value};

pub use fields::Fields;
pub(crate) use integer::{exact_sum, parse_whole};
pub use surrogates::well_formed;
pub use typed::{encode_to_string, keeping_null, pairs_as_object};
pub use write::{Object, ToJson};

/// The text of one valid JSON value. Cloning is cheap.
///
/// It is one pointer wide. Wasm passes a pointer in a register, and anything wider through memory,
/// which takes several times as much code.
#[derive(Clone)]
pub struct Json(Value);

impl Json {
    pub fn parse(text: impl Into<String>) -> Result<Self, Mistake> {
        Value::checked(text.into()).map(Self)
    }

    /// For text that a serializer wrote.
    pub(crate) fn trusted(text: String) -> Self {
        Self(Value::trusted(text))
    }

    pub fn of(value: &(impl ToJson + ?Sized)) -> Self {
        let mut text = String::new();
        value.write_json(&mut text);
        Self::trusted(text)
    }

    pub fn null() -> Self {
        Self::trusted("null".into())
    }

    /// A copy that does not keep the text around it alive.
    pub fn detached(&self) -> Self {
        Self::trusted(self.text().into())
    }

    pub fn text(&self) -> &str {
        self.0.text()
    }

    /// The text for a line-based format. Line breaks in JSON can only be white space.
    pub fn line(&self) -> String {
        let text = self.text();
        if text.contains('\n') || text.contains('\r') {
            text.replace(['\n', '\r'], " ")
        } else {
            text.into()
        }
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_clone_of(&other.0) || self.text() == other.text()
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}
