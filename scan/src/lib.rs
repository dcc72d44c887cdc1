//! Checks JSON and walks over it as text.
//!
//! Every payload passes through these loops, so they are a crate of their own, which is compiled for speed while the
//! rest is compiled for size. The one pass that checks a text also notes where its long values end and how deep it
//! nests, so that nothing has to read it again. The tests hold all of it to `serde_json`.

#![forbid(unsafe_code)]

mod check;
mod parts;
mod strings;

use std::rc::Rc;

pub use check::Mistake;
pub use parts::Parts;
pub use strings::{begin_member, quote, string_length, unquote};

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
}

struct Buffer {
    text: String,
    /// Long values near the top, by their start. Empty unless the text was checked.
    long: Vec<Span>,
    /// No value in it nests deeper.
    depth: usize,
}

impl Buffer {
    fn text(&self, span: Span) -> &str {
        self.text.get(span.start..span.end).unwrap_or_default()
    }
}

/// The text of one valid value, in a buffer that it shares with the values around it.
#[derive(Clone)]
pub struct Value(Rc<(Rc<Buffer>, Span)>);

impl Value {
    pub fn checked(text: String) -> Result<Self, Mistake> {
        let (span, long, depth) = check::check(&text)?;
        Ok(Self::at(Rc::new(Buffer { text, long, depth }), span))
    }

    /// For text that a serializer wrote. If it is not JSON after all, its parts make no sense, but nothing panics.
    pub fn trusted(text: String) -> Self {
        let span = Span { start: 0, end: text.len() };
        Self::at(Rc::new(Buffer { text, long: Vec::new(), depth: usize::MAX }), span)
    }

    #[inline(never)]
    fn at(buffer: Rc<Buffer>, span: Span) -> Self {
        Self(Rc::new((buffer, span)))
    }

    #[inline(never)]
    pub fn text(&self) -> &str {
        self.0.0.text(self.0.1)
    }

    pub fn parts(&self) -> Parts {
        Parts::of(&self.0.0, self.0.1)
    }

    pub fn nests_deeper_than(&self, limit: usize) -> bool {
        let bytes = self.text().as_bytes();
        self.0.0.depth > limit && bytes.len() > limit * 2 && parts::measure(bytes, 0).1 > limit
    }
}
