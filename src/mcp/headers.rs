//! Arguments that 2026-07-28 repeats in headers (Streamable HTTP, "Custom Headers from Tool
//! Parameters").

use crate::{
    error::excerpt,
    host::{Headers, is_token},
    json::Json,
};

const KEYWORD: &str = "x-mcp-header";
const MAX_MIRRORS: usize = 100;

/// A property whose value is repeated in a header.
pub struct Mirror {
    pub header: String,
    path: Vec<String>,
}

impl Mirror {
    pub fn value_in(&self, arguments: &Json) -> Option<Json> {
        let mut keys = self.path.iter();
        keys.try_fold(arguments.clone(), |value, key| value.fields().get(key))
    }
}

pub fn encode(value: &str) -> String {
    let plain = value.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        && value.trim() == value
        && !(value.starts_with("=?base64?") && value.ends_with("?="));
    if plain {
        value.into()
    } else {
        format!("=?base64?{}?=", crate::text::base64(value.as_bytes()))
    }
}

pub fn mirrored(mirrors: &[Mirror], arguments: &Json) -> Headers {
    let header = |mirror: &Mirror| {
        let value = mirror.value_in(arguments)?;
        Some((mirror.header.clone(), encode(&value.plain())))
    };
    mirrors.iter().filter_map(header).collect()
}

/// The schema's mirrors, or why the tool must be left out. The schema's nesting must have been
/// checked.
pub fn mirrors(schema: &Json) -> Result<Vec<Mirror>, String> {
    let mut found = Vec::new();
    visit(schema, Some(&[]), &mut found)?;
    Ok(found)
}

/// `path` is `None` once the way from the root has led through anything but `properties`.
fn visit(schema: &Json, path: Option<&[String]>, found: &mut Vec<Mirror>) -> Result<(), String> {
    if !schema.text().contains(KEYWORD) {
        return Ok(());
    }
    for item in schema.items().unwrap_or_default() {
        visit(&item, None, found)?;
    }
    let fields = schema.fields();
    for (keyword, value) in fields.entries().iter() {
        match keyword.as_str() {
            KEYWORD if !value.is_null() => {
                found.push(mirror(value, fields.get("type"), path, found)?)
            }
            "const" | "default" | "enum" | "examples" => {}
            "properties" | "patternProperties" | "$defs" | "definitions" | "dependentSchemas" => {
                for (name, property) in value.fields().entries() {
                    let path = path
                        .filter(|_| keyword == "properties")
                        .map(|path| [path, &[name]].concat());
                    visit(&property, path.as_deref(), found)?;
                }
            }
            _ => visit(value, None, found)?,
        }
    }
    Ok(())
}

fn mirror(
    name: &Json,
    types: Option<Json>,
    path: Option<&[String]>,
    found: &[Mirror],
) -> Result<Mirror, String> {
    let problem = |what: &str| format!("its {KEYWORD} {} {what}", excerpt(name.text()));
    let name = name
        .string()
        .filter(|name| is_token(name))
        .ok_or_else(|| problem("is not a header name"))?;
    let path = path
        .filter(|path| !path.is_empty())
        .ok_or_else(|| problem("is not on a plain property"))?;
    let mut types = types
        .map(|types| types.items().unwrap_or_else(|| vec![types]))
        .unwrap_or_default();
    // A nullable string is fine: a null argument has no header.
    types.retain(|name| name.plain() != "null");
    let primitive = |name: &Json| ["string", "integer", "boolean"].contains(&name.plain().as_str());
    if types.is_empty() || !types.iter().all(primitive) {
        return Err(problem("is not on a string, integer or boolean"));
    }
    let header = format!("mcp-param-{}", name.to_ascii_lowercase());
    if found.iter().any(|other| other.header == header) {
        return Err(problem("is used twice"));
    }
    if found.len() == MAX_MIRRORS {
        return Err(problem(&format!("is past the limit of {MAX_MIRRORS}")));
    }
    Ok(Mirror {
        header,
        path: path.to_vec(),
    })
}
