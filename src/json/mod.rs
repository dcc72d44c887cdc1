//! JSON that stays text until something must look inside.
//!
//! Payloads pass through Waypost untouched, which keeps unknown fields, key order and big integers, and costs
//! far less than building a tree. A [`Json`] is read one level at a time, and its parts share its buffer.

#[macro_use]
mod write;
mod integer;
mod lenient;
mod read;
mod scan;

use std::{fmt, ops::Range, rc::Rc};

use serde::de::IgnoredAny;

pub(crate) use integer::{exact_sum, parse_whole};
pub use read::Fields;
pub use write::{Object, ToJson};

/// The text of one valid JSON value. Cloning is cheap.
///
/// Like the other types that are passed about most, it is one pointer: wasm moves that in a register, and anything
/// wider through memory, in several times the code.
#[derive(Clone)]
pub struct Json(Rc<Slice>);

struct Slice {
    buffer: Rc<String>,
    range: Range<usize>,
}

impl Json {
    pub fn parse(text: impl Into<String>) -> Result<Self, serde_json::Error> {
        let whole = Self::trusted(text.into());
        serde_json::from_str::<IgnoredAny>(whole.text())?;
        Ok(whole.part(whole.text().trim_ascii()))
    }

    /// For text that a serializer wrote.
    pub(crate) fn trusted(text: String) -> Self {
        Self(Rc::new(Slice { range: 0..text.len(), buffer: Rc::new(text) }))
    }

    pub fn of(value: &(impl ToJson + ?Sized)) -> Self {
        let mut text = String::new();
        value.write_json(&mut text);
        Self::trusted(text)
    }

    pub fn null() -> Self {
        Self::trusted("null".into())
    }

    pub fn text(&self) -> &str {
        &self.0.buffer[self.0.range.clone()]
    }

    /// The text for a line-based format. Line breaks in JSON can only be white space.
    pub fn line(&self) -> String {
        let text = self.text();
        if text.contains('\n') || text.contains('\r') { text.replace(['\n', '\r'], " ") } else { text.into() }
    }

    /// `slice` must lie inside this value's text.
    fn part(&self, slice: &str) -> Self {
        let start = slice.as_ptr() as usize - self.0.buffer.as_ptr() as usize;
        Self(Rc::new(Slice { buffer: self.0.buffer.clone(), range: start..start + slice.len() }))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.text() == other.text()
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
