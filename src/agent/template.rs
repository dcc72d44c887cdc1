//! JSON with `{{path}}` references to the state.

use crate::{
    error::{Result, excerpt},
    graph::State,
    json::{Json, Object},
};

/// A string that is one reference takes the value as it is; inside a longer string the value becomes text.
/// The template's nesting must have been checked.
pub fn render(template: &Json, lookup: &dyn Fn(&str) -> Result<Json>) -> Result<Json> {
    if !template.text().contains("{{") {
        return Ok(template.clone());
    }
    if let Some(items) = template.items() {
        return Ok(Json::of(&items.iter().map(|item| render(item, lookup)).collect::<Result<Vec<_>>>()?));
    }
    let Some(text) = template.string() else {
        let member = |all: Object, (key, value): &(String, Json)| Ok(all.with(key, &render(value, lookup)?));
        return template.fields().0.iter().try_fold(Object::new(), member).map(Object::end);
    };
    let (mut rendered, mut rest) = (String::new(), text.as_str());
    while let Some((before, (path, after))) = rest.split_once("{{").and_then(|(a, b)| Some((a, b.split_once("}}")?))) {
        let value = lookup(path.trim())?;
        if rest.len() == text.len() && before.is_empty() && after.is_empty() {
            return Ok(value);
        }
        rendered.extend([before, &value.plain()]);
        rest = after;
    }
    Ok(Json::of(&(rendered + rest)))
}

/// The value at a dotted path, such as `orders.content.0.text`.
pub fn lookup(state: &State, path: &str) -> Result<Json> {
    let mut parts = path.split('.');
    let root = parts.next().and_then(|key| state.get(key));
    let child = |value: Json, part: &str| match value.items() {
        Some(items) => items.get(part.parse::<usize>().ok()?).cloned(),
        None => value.fields().exact(part),
    };
    root.and_then(|root| parts.try_fold(root, child))
        .ok_or_else(|| error!(InvalidInput, "the state has no value at \"{}\"", excerpt(path)))
}
