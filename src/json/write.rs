//! Writing JSON around payloads that are already text, without parsing them again.

use std::{fmt::Write, rc::Rc};

use waypost_scan::{begin_member, copy_member, quote, separate};

use super::{Fields, Json, well_formed};

/// Begins an [`Object`]. Members whose value is `None` are left out.
#[macro_export]
macro_rules! object {
    ($($key:literal: $value:expr),* $(,)?) => {
        $crate::json::Object::new()$(.with($key, &$value))*
    };
}

pub trait ToJson {
    fn write_json(&self, out: &mut String);

    fn is_absent(&self) -> bool {
        false
    }
}

/// Reserves a little more than a long text needs. With exactly enough, the bracket that follows it
/// would make the buffer double.
fn make_room(out: &mut String, bytes: usize) {
    const LONG: usize = 64 << 10;
    if bytes > LONG.max(out.len()) {
        out.reserve_exact(bytes + bytes / 16);
    }
}

fn append(out: &mut String, text: &str) {
    make_room(out, text.len());
    out.push_str(text);
}

/// An object that is still being written.
#[derive(Clone, Default)]
#[expect(clippy::box_collection, reason = "one pointer, as `Json` is")]
pub struct Object {
    members: Box<String>,
}

impl Object {
    pub fn new() -> Self {
        Self::default()
    }

    /// `text` must be an object with no white space round it.
    pub(super) fn reopened(mut text: String) -> Self {
        text.truncate(if text == "{}" { 0 } else { text.len() - 1 });
        Self {
            members: text.into(),
        }
    }

    #[must_use]
    pub fn with(mut self, key: &str, value: &dyn ToJson) -> Self {
        self.set(key, value);
        self
    }

    pub fn set(&mut self, key: &str, value: &dyn ToJson) {
        if !value.is_absent() {
            begin_member(&mut self.members, key);
            value.write_json(&mut self.members);
        }
    }

    /// Both are JSON already.
    pub(super) fn set_text(&mut self, key: &str, value: &str) {
        make_room(&mut self.members, value.len());
        copy_member(&mut self.members, key, value);
    }

    /// Adds all members of `other`.
    #[must_use]
    pub fn and(mut self, other: &Object) -> Self {
        if let Some(members) = other.members.get(1..) {
            separate(&mut self.members);
            append(&mut self.members, members);
        }
        self
    }

    /// See [`well_formed`].
    #[must_use]
    pub fn well_formed(self) -> Self {
        Self {
            members: well_formed(*self.members).into(),
        }
    }

    pub fn non_empty(self) -> Option<Self> {
        (!self.members.is_empty()).then_some(self)
    }

    pub fn fields(self) -> Fields {
        self.end().fields()
    }

    pub fn end(self) -> Json {
        Json::trusted(self.into_text())
    }

    pub fn into_text(mut self) -> String {
        self.members
            .push_str(if self.members.is_empty() { "{}" } else { "}" });
        *self.members
    }
}

impl ToJson for Object {
    fn write_json(&self, out: &mut String) {
        append(
            out,
            if self.members.is_empty() {
                "{"
            } else {
                &self.members
            },
        );
        out.push('}');
    }
}

impl ToJson for Json {
    fn write_json(&self, out: &mut String) {
        append(out, self.text());
    }
}

impl ToJson for str {
    fn write_json(&self, out: &mut String) {
        quote(out, self);
    }
}

impl ToJson for String {
    fn write_json(&self, out: &mut String) {
        self.as_str().write_json(out);
    }
}

impl ToJson for f64 {
    fn write_json(&self, out: &mut String) {
        out.push_str(&crate::text::print_float(*self));
    }
}

macro_rules! written_as_displayed {
    ($($type:ty),*) => {$(
        impl ToJson for $type {
            fn write_json(&self, out: &mut String) {
                _ = write!(out, "{self}");
            }
        }
    )*};
}
written_as_displayed!(bool, u16, i32, u64, usize);

impl<T: ToJson> ToJson for Option<T> {
    fn write_json(&self, out: &mut String) {
        match self {
            Some(value) => value.write_json(out),
            None => out.push_str("null"),
        }
    }

    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T: ToJson> ToJson for [T] {
    fn write_json(&self, out: &mut String) {
        out.push('[');
        for (index, item) in self.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            item.write_json(out);
        }
        out.push(']');
    }
}

impl<T: ToJson, const N: usize> ToJson for [T; N] {
    fn write_json(&self, out: &mut String) {
        self[..].write_json(out);
    }
}

impl<T: ToJson> ToJson for Vec<T> {
    fn write_json(&self, out: &mut String) {
        self[..].write_json(out);
    }
}

impl<T: ToJson + ?Sized> ToJson for &T {
    fn write_json(&self, out: &mut String) {
        (**self).write_json(out);
    }

    fn is_absent(&self) -> bool {
        (**self).is_absent()
    }
}

impl<T: ToJson + ?Sized> ToJson for Rc<T> {
    fn write_json(&self, out: &mut String) {
        (**self).write_json(out);
    }
}
