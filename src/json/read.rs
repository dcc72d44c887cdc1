//! Looking inside a [`Json`]. Every reader gives `None` for a value of another type.

use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::{Json, Object};

impl Json {
    pub fn is_null(&self) -> bool {
        self.text() == "null"
    }

    pub fn is_object(&self) -> bool {
        self.text().starts_with('{')
    }

    pub fn is_array(&self) -> bool {
        self.text().starts_with('[')
    }

    pub fn is_string(&self) -> bool {
        self.text().starts_with('"')
    }

    pub fn string(&self) -> Option<String> {
        self.is_string().then(|| serde_json::from_str::<Text>(self.text()).ok())?.map(|text| text.0)
    }

    /// A string's content, or any other value's text.
    pub fn plain(&self) -> String {
        self.string().unwrap_or_else(|| self.text().into())
    }

    pub fn bool(&self) -> Option<bool> {
        self.text().parse().ok()
    }

    pub fn number(&self) -> Option<f64> {
        self.text().parse().ok()
    }

    /// A number that is not negative, without its fraction.
    pub fn count(&self) -> Option<u64> {
        self.text().parse().ok().or_else(|| self.number().filter(|n| *n >= 0.0).map(|n| n as u64))
    }

    pub fn items(&self) -> Option<Vec<Json>> {
        let items: Vec<&RawValue> = self.is_array().then(|| serde_json::from_str(self.text()).ok())??;
        Some(items.into_iter().map(|item| self.part(item.get())).collect())
    }

    pub fn object(&self) -> Option<Fields> {
        self.is_object().then(|| serde_json::Deserializer::from_str(self.text()).deserialize_map(Entries(self)).ok())?
    }

    /// Like [`Json::object`], but anything else reads as an empty object.
    pub fn fields(&self) -> Fields {
        self.object().unwrap_or_default()
    }

    /// Whether arrays and objects nest more than `limit` deep.
    pub fn nests_deeper_than(&self, limit: usize) -> bool {
        let bytes = self.text().as_bytes();
        if bytes.len() <= limit * 2 {
            return false;
        }
        let (mut depth, mut in_string, mut bytes) = (0, false, bytes.iter());
        while let Some(byte) = bytes.next() {
            match (byte, in_string) {
                (b'"', _) => in_string = !in_string,
                (b'\\', true) => _ = bytes.next(),
                (b'[' | b'{', false) if depth == limit => return true,
                (b'[' | b'{', false) => depth += 1,
                (b']' | b'}', false) => depth -= 1,
                _ => {}
            }
        }
        false
    }

    /// The same value with sorted keys and no white space, so that equal arguments hash alike.
    pub fn canonical(&self) -> Json {
        // Each level is scanned again, so what lies deeper is taken as written.
        const LEVELS: usize = 16;
        self.sorted(LEVELS)
    }

    fn sorted(&self, levels: usize) -> Json {
        if levels == 0 {
            self.clone()
        } else if let Some(Fields(mut entries)) = self.object() {
            entries.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            entries.iter().fold(Object::new(), |object, (key, value)| object.with(key, &value.sorted(levels - 1))).end()
        } else if let Some(items) = self.items() {
            Json::of(&items.iter().map(|item| item.sorted(levels - 1)).collect::<Vec<_>>())
        } else {
            self.clone()
        }
    }
}

/// An object's members, in order. The getters take `null` for absent, as many servers write it.
#[derive(Clone, Default)]
pub struct Fields(pub Vec<(String, Json)>);

impl Fields {
    /// The member even if it is `null`. Of duplicates the last counts, as in `JSON.parse`.
    pub fn exact(&self, key: &str) -> Option<Json> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.clone())
    }

    pub fn get(&self, key: &str) -> Option<Json> {
        self.exact(key).filter(|value| !value.is_null())
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.get(key)?.string()
    }

    pub fn is(&self, key: &str, expected: &str) -> bool {
        self.string(key).is_some_and(|value| value == expected)
    }

    pub fn bool(&self, key: &str) -> Option<bool> {
        self.get(key)?.bool()
    }

    pub fn flag(&self, key: &str) -> bool {
        self.bool(key) == Some(true)
    }

    pub fn count(&self, key: &str) -> Option<u64> {
        self.get(key)?.count()
    }

    pub fn items(&self, key: &str) -> Vec<Json> {
        self.get(key).and_then(|value| value.items()).unwrap_or_default()
    }

    pub fn strings(&self, key: &str) -> Vec<String> {
        self.items(key).iter().filter_map(Json::string).collect()
    }

    pub fn fields(&self, key: &str) -> Fields {
        self.get(key).map(|value| value.fields()).unwrap_or_default()
    }

    /// A copy to add members to, less those named.
    pub fn without(&self, keys: &[&str]) -> Object {
        let kept = self.0.iter().filter(|(key, _)| !keys.contains(&key.as_str()));
        kept.fold(Object::new(), |object, (key, value)| object.with(key, value))
    }
}

struct Entries<'a>(&'a Json);

impl<'a> Visitor<'a> for Entries<'a> {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Text, &RawValue>()? {
            entries.push((key.0, self.0.part(value.get())));
        }
        Ok(Fields(entries))
    }
}

/// A string read as bytes, the one way in which `serde_json` accepts lone surrogates.
struct Text(String);

impl<'a> Deserialize<'a> for Text {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_bytes(Text(String::new()))
    }
}

impl Visitor<'_> for Text {
    type Value = Text;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Text, E> {
        Ok(Text(String::from_utf8_lossy(bytes).into_owned()))
    }
}
