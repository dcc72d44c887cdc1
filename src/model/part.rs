//! The pieces that every provider's messages are made of.

use crate::json::{Fields, Json, Object};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    #[default]
    Text,
    Reasoning,
    Call,
    /// Means something to its provider only.
    Opaque,
    Image,
}

impl Kind {
    /// As threads store them.
    pub const NAMED: [(&str, Self); 4] =
        [("text", Self::Text), ("reasoning", Self::Reasoning), ("call", Self::Call), ("opaque", Self::Opaque)];
}

#[derive(Clone, Default)]
pub struct Part {
    pub kind: Kind,
    /// Of a call, its arguments; of an image, its base64.
    pub text: String,
    pub id: String,
    /// Of a call, its tool; of an image, its media type.
    pub name: String,
    /// What the provider sent along and wants back, such as a signature.
    pub with: Fields,
    /// More of that, as a stream brings it piece by piece. Once stored, these are the members of `with` with no name.
    pub details: Vec<Json>,
    /// Its place in a stream.
    pub index: Option<u64>,
}

impl Part {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Keeps the members of `source` that are among the space-separated `keys`.
    pub fn keep(&mut self, source: &Fields, keys: &str) {
        for key in keys.split(' ') {
            if let Some(value) = source.get(key) {
                self.with = self.with.without(&[key]).with(key, &value).fields();
            }
        }
    }

    pub fn kept(&self) -> Object {
        self.details.iter().fold(self.with.without(&[]), |kept, detail| kept.with("", detail))
    }

    /// Only for the parts of a turn, whose calls always have an object's text.
    pub fn arguments(&self) -> Json {
        Json::trusted(self.text.clone())
    }

    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.name, self.text)
    }
}

/// The text and the images of MCP content. What cannot be sent becomes a note.
pub fn parts_of(content: &Json, with_images: bool) -> Vec<Part> {
    let part = |block: &Json| {
        let fields = block.fields();
        let resource = fields.fields("resource");
        if let Some(text) = fields.string("text").or_else(|| resource.string("text")) {
            return Part::text(text);
        }
        let media_type = fields.string("mimeType").or_else(|| resource.string("mimeType")).unwrap_or_default();
        let is_shown = with_images && matches!(&*media_type, "image/png" | "image/jpeg" | "image/gif" | "image/webp");
        match fields.get("data").or_else(|| resource.get("blob")).filter(|_| fields.has("type")) {
            Some(data) if is_shown => Part { kind: Kind::Image, name: media_type, ..Part::text(data.plain()) },
            Some(_) => Part::text(format!("[{} left out]", if media_type.is_empty() { "data" } else { &media_type })),
            None => Part::text(block.plain()),
        }
    };
    content.items().unwrap_or_else(|| vec![content.clone()]).iter().map(part).collect()
}
