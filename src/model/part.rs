//! The pieces that every provider's messages are made of.

use serde::Serialize;

use crate::json::{Fields, Json, Object};

/// The key under which each of a part's `details` is stored among its `extra` members. It is
/// empty, so that it cannot be the name of one of the provider's own.
pub const DETAIL: &str = "";

/// Threads store these names.
#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum PartKind {
    #[default]
    Text,
    Reasoning,
    Call,
    /// Means something to its provider only.
    Opaque,
    /// Only ever sent, so never stored as a part.
    Image,
    /// The same. Only a PDF has its base64, since no other kind can be sent.
    File,
}

#[derive(Clone, Default)]
pub struct Part {
    pub kind: PartKind,
    /// Of a call, its arguments; of an image or a file, its base64.
    pub text: String,
    /// Of a file, its name.
    pub id: String,
    /// Of a call, its tool; of an image or a file, its media type.
    pub name: String,
    /// The members that the provider sent along and wants back, such as a signature.
    pub extra: Fields,
    /// More that it wants back, which a stream brings piece by piece. See [`DETAIL`].
    pub details: Vec<Json>,
    /// Its place in a stream.
    pub index: Option<u64>,
    pub stream: StreamedCall,
}

/// How a call's fragments have come.
#[derive(Clone, Default)]
pub struct StreamedCall {
    pub is_in_pieces: bool,
    /// The place in its text of the last fragment that may have been all of the arguments so far.
    pub last_start: usize,
    /// How much of its text the listener has been given.
    pub heard: usize,
}

/// Members of a provider's event that a part is to [`keep`](Part::keep).
pub struct Extra(Vec<(&'static str, Json)>);

impl Extra {
    /// Those of `keys` that `source` has.
    pub fn pick(source: &Fields, keys: &[&'static str]) -> Self {
        Self(
            keys.iter()
                .filter_map(|key| Some((*key, source.get(key)?)))
                .collect(),
        )
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn is_media(&self) -> bool {
        matches!(self.kind, PartKind::Image | PartKind::File)
    }

    /// Its text, or a remark in place of an image or a file.
    pub fn into_words(self) -> String {
        if self.is_media() {
            format!("[{} left out]", self.name)
        } else {
            self.text
        }
    }

    /// Adds to `extra`, in place of any members with the same names.
    pub fn keep(&mut self, members: Extra) {
        for (key, value) in members.0 {
            self.extra = self.extra.without(&[key]).with(key, &value).fields();
        }
    }

    pub fn has_extra(&self) -> bool {
        !self.extra.is_empty() || !self.details.is_empty()
    }

    /// `extra` and `details` as one object.
    pub fn all_extra(&self) -> Object {
        self.details
            .iter()
            .fold(self.extra.without(&[]), |all, detail| {
                all.with(DETAIL, detail)
            })
    }

    pub fn text_since_last_start(&self) -> &str {
        &self.text[self.stream.last_start..]
    }

    /// A call's arguments: all its fragments together, unless only the last reading of them is JSON.
    pub fn streamed_text(&self) -> &str {
        if self.stream.last_start == 0 || Json::parse(self.text.as_str()).is_ok() {
            &self.text
        } else {
            self.text_since_last_start()
        }
    }

    /// Only for the parts of a turn, whose calls always have an object's text.
    pub fn arguments(&self) -> Json {
        Json::trusted(self.text.clone())
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.name, self.text)
    }
}

/// The text of all parts of one kind.
pub fn joined(parts: &[Part], kind: PartKind) -> String {
    parts
        .iter()
        .filter(|part| part.kind == kind)
        .map(|part| part.text.as_str())
        .collect()
}
