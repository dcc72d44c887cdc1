//! A JSON Schema as a TypeScript type, for a model to read. What has no such type is `unknown`.

use crate::json::{Fields, Json};

const UNKNOWN: &str = "unknown";
const MAX_DEPTH: usize = 16;
/// References can make a type far longer than its schema. This many times the schema's text is
/// looked at, and what lies beyond is `unknown`.
const MAX_READINGS: usize = 32;
/// What TypeScript cannot say, and a model should know.
const NOTED: [&str; 5] = ["format", "pattern", "minimum", "maximum", "default"];

pub fn type_of(schema: &Json) -> String {
    let mut writer = Writer {
        root: schema,
        room: schema.text().len().saturating_mul(MAX_READINGS),
        following: Vec::new(),
    };
    writer.write(Some(schema.clone()), 0)
}

/// `text` as a comment on one line, which nothing in it can end early.
pub fn comment(text: &str) -> Option<String> {
    let words: Vec<_> = text.split_ascii_whitespace().collect();
    (!words.is_empty()).then(|| format!("/** {} */", words.join(" ").replace("*/", "* /")))
}

/// Quoted, unless it can follow a dot.
pub fn member_name(name: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    match name.as_bytes() {
        [first, ..] if !first.is_ascii_digit() && name.bytes().all(is_plain) => name.into(),
        _ => Json::of(name).text().into(),
    }
}

struct Writer<'a> {
    root: &'a Json,
    /// How many more bytes may be looked at.
    room: usize,
    /// The references that led here.
    following: Vec<String>,
}

impl Writer<'_> {
    fn write(&mut self, schema: Option<Json>, depth: usize) -> String {
        let schema = schema.filter(|schema| depth < MAX_DEPTH && self.spend(schema.text().len()));
        let Some(schema) = schema.as_ref().and_then(Json::object) else {
            return UNKNOWN.into();
        };
        let mut parts = vec![self.own_type(&schema, depth + 1)];
        parts.extend(schema.string("$ref").map(|to| self.follow(to, depth + 1)));
        parts.extend(self.write_each(schema.items("allOf"), depth + 1));
        for keyword in ["anyOf", "oneOf"] {
            parts.push(union(self.write_each(schema.items(keyword), depth + 1)));
        }
        parts.retain(|part| part != UNKNOWN);
        let whole = match &parts[..] {
            [] => return UNKNOWN.into(),
            [only] => only.clone(),
            _ => format!("({})", parts.join(") & (")),
        };
        match schema.flag("nullable") {
            true => whole + " | null",
            false => whole,
        }
    }

    fn write_each(&mut self, schemas: Vec<Json>, depth: usize) -> Vec<String> {
        let write = |schema| self.write(Some(schema), depth);
        schemas.into_iter().map(write).collect()
    }

    fn spend(&mut self, bytes: usize) -> bool {
        self.room = self.room.saturating_sub(bytes);
        self.room > 0
    }

    fn own_type(&mut self, schema: &Fields, depth: usize) -> String {
        let literals = schema.exact("const").map(|only| vec![only]);
        if let Some(literals) = literals.or_else(|| schema.get("enum")?.items()) {
            return union(literals.iter().map(Json::line).collect());
        }
        let names = match schema.string("type") {
            Some(name) => vec![name],
            None if schema.has("type") => schema.strings("type"),
            None if schema.has("properties") => vec!["object".into()],
            None => Vec::new(),
        };
        let write = |name: String| match name.as_str() {
            "string" | "number" | "boolean" | "null" => name,
            "integer" => "number".into(),
            "array" => self.array(schema, depth),
            "object" => self.object(schema, depth),
            _ => UNKNOWN.into(),
        };
        // There are seven types, and a longer list only repeats them.
        union(names.into_iter().take(7).map(write).collect())
    }

    fn array(&mut self, schema: &Fields, depth: usize) -> String {
        let tuple = schema.get("prefixItems").or_else(|| schema.get("items"));
        match tuple.and_then(|tuple| tuple.items()) {
            Some(items) => format!("[{}]", self.write_each(items, depth).join(", ")),
            None => format!("Array<{}>", self.write(schema.get("items"), depth)),
        }
    }

    fn object(&mut self, schema: &Fields, depth: usize) -> String {
        let required: std::collections::HashSet<_> =
            schema.strings("required").into_iter().collect();
        let mut members = Vec::new();
        for (name, property) in schema.fields("properties").entries() {
            let mark = if required.contains(&name) { "" } else { "?" };
            let note = note_on(&property.fields()).map_or_else(String::new, |note| note + " ");
            let own = self.write(Some(property), depth);
            members.push(format!("{note}{}{mark}: {own}", member_name(&name)));
        }
        let others = schema.get("additionalProperties");
        let is_open = match &others {
            Some(others) => others.bool() != Some(false),
            None => !schema.has("properties"),
        };
        if is_open {
            members.push(format!("[key: string]: {}", self.write(others, depth)));
        }
        match members.is_empty() {
            true => "{}".into(),
            false => format!("{{ {} }}", members.join("; ")),
        }
    }

    fn follow(&mut self, reference: String, depth: usize) -> String {
        if self.following.contains(&reference) {
            return UNKNOWN.into();
        }
        let target = self.target_of(&reference);
        self.following.push(reference);
        let written = self.write(target, depth);
        self.following.pop();
        written
    }

    fn target_of(&mut self, reference: &str) -> Option<Json> {
        let mut target = self.root.clone();
        for token in reference.strip_prefix("#/")?.split('/').take(MAX_DEPTH) {
            // Passing over a member costs far less than writing it.
            self.spend(target.text().len() / MAX_READINGS)
                .then_some(())?;
            target = match target.items() {
                Some(items) => items.get(token.parse::<usize>().ok()?)?.clone(),
                None => (target.fields()).get(&token.replace("~1", "/").replace("~0", "~"))?,
            };
        }
        Some(target)
    }
}

fn union(mut choices: Vec<String>) -> String {
    choices.dedup();
    match choices.is_empty() || choices.iter().any(|choice| choice == UNKNOWN) {
        true => UNKNOWN.into(),
        false => choices.join(" | "),
    }
}

fn note_on(property: &Fields) -> Option<String> {
    let tag = |keyword| Some(format!("@{keyword} {}", property.get(keyword)?.plain()));
    let notes = property.string("description").into_iter();
    comment(&Vec::from_iter(notes.chain(NOTED.into_iter().filter_map(tag))).join(" "))
}
