//! Looking inside a [`Json`]. Every reader gives `None` for a value of another type.

use super::{
    Json, Object, parse_whole,
    scan::{self, Parts},
};
use crate::text;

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
        scan::unquote(self.text())
    }

    /// A string's content, or any other value's text.
    pub fn plain(&self) -> String {
        self.string().unwrap_or_else(|| self.text().into())
    }

    pub fn bool(&self) -> Option<bool> {
        self.text().parse().ok()
    }

    pub fn number(&self) -> Option<f64> {
        text::parse_float(self.text())
    }

    /// A number that is not negative, without its fraction.
    pub fn count(&self) -> Option<u64> {
        parse_whole(self.text()).or_else(|| self.number().filter(|n| *n >= 0.0).map(|n| n as u64))
    }

    pub fn items(&self) -> Option<Vec<Json>> {
        self.is_array().then(|| Parts::of(self.text()).map(|item| self.part(item)).collect())
    }

    pub fn object(&self) -> Option<Fields> {
        let (mut parts, mut fields) = (self.is_object().then(|| Parts::of(self.text()))?, Fields::default());
        while let Some(key) = parts.next() {
            fields.0.push((scan::unquote(key)?, self.part(parts.next()?)));
        }
        Some(fields)
    }

    /// Like [`Json::object`], but anything else reads as an empty object.
    pub fn fields(&self) -> Fields {
        self.object().unwrap_or_default()
    }

    /// Whether arrays and objects nest more than `limit` deep.
    pub fn nests_deeper_than(&self, limit: usize) -> bool {
        let bytes = self.text().as_bytes();
        bytes.len() > limit * 2 && scan::measure(bytes).1 > limit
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
pub struct Fields(pub Box<Vec<(String, Json)>>);

impl FromIterator<(String, Json)> for Fields {
    fn from_iter<T: IntoIterator<Item = (String, Json)>>(members: T) -> Self {
        Self(Box::new(Vec::from_iter(members)))
    }
}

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
