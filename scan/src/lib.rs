//! Checks JSON and walks over it as text.
//!
//! Every payload passes through these loops, so they are a crate of their own, which is compiled
//! for speed while the rest is compiled for size. The one pass that checks a text also notes where
//! its long values end and how deep it nests, so that nothing has to read it again. The tests hold
//! all of it to `serde_json`.

mod check;
mod parts;
mod strings;

use std::{cell::OnceCell, rc::Rc};

pub use check::Mistake;
pub use parts::Parts;
pub use strings::{begin_member, copy_member, quote, separate, string_length, unquote};

#[derive(Clone, Copy)]
struct Span {
    start: usize,
    end: usize,
}

/// What checking a text has shown.
struct Notes {
    /// Long values near the top, by their start.
    long: Vec<Span>,
    /// No value in it nests deeper.
    depth: usize,
}

struct Buffer {
    text: String,
    notes: OnceCell<Notes>,
}

impl Buffer {
    /// A trusted text is read for them when it is first looked into, unless it is too short for
    /// that to pay.
    #[inline(never)]
    fn notes(&self) -> &Notes {
        const SHORT: usize = 200;
        self.notes.get_or_init(|| {
            let checked = (self.text.len() > SHORT)
                .then(|| check::check(&self.text).ok())
                .flatten();
            checked.map_or(
                Notes {
                    long: Vec::new(),
                    depth: usize::MAX,
                },
                |(_, notes)| notes,
            )
        })
    }

    fn text(&self, span: Span) -> &str {
        self.text.get(span.start..span.end).unwrap_or_default()
    }
}

/// The text of one valid value, in a buffer that it shares with the values around it.
#[derive(Clone)]
pub struct Value(Rc<Slice>);

struct Slice {
    buffer: Rc<Buffer>,
    span: Span,
    /// A result or a stored message is looked into again and again.
    parts: OnceCell<Parts>,
}

impl Value {
    pub fn checked(text: String) -> Result<Self, Mistake> {
        let (span, notes) = check::check(&text)?;
        Ok(Self::at(
            Rc::new(Buffer {
                text,
                notes: notes.into(),
            }),
            span,
        ))
    }

    /// For text that a serializer wrote. If it is not JSON after all, its parts make no sense, but
    /// nothing panics.
    pub fn trusted(text: String) -> Self {
        let span = Span {
            start: 0,
            end: text.len(),
        };
        Self::at(
            Rc::new(Buffer {
                text,
                notes: OnceCell::new(),
            }),
            span,
        )
    }

    #[inline(never)]
    fn at(buffer: Rc<Buffer>, span: Span) -> Self {
        Self(Rc::new(Slice {
            buffer,
            span,
            parts: OnceCell::new(),
        }))
    }

    #[inline(never)]
    pub fn text(&self) -> &str {
        self.0.buffer.text(self.0.span)
    }

    pub fn is_clone_of(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    pub fn parts(&self) -> Parts {
        self.0
            .parts
            .get_or_init(|| Parts::of(&self.0.buffer, self.0.span))
            .clone()
    }

    pub fn nests_deeper_than(&self, limit: usize) -> bool {
        let bytes = self.text().as_bytes();
        bytes.len() > limit * 2
            && self.0.buffer.notes().depth > limit
            && parts::measure(bytes, 0).1 > limit
    }
}
