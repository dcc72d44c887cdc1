//! A message in Waypost's own form, which is what threads store.

use super::part::parts_of;
use crate::json::{Fields, Json, Object, ToJson};

#[derive(Clone)]
pub struct Message {
    pub role: String,
    /// A string, or MCP content blocks.
    pub content: Json,
    pub tool_calls: Vec<ToolCall>,
    /// All members, those above too.
    pub fields: Fields,
}

#[derive(Clone)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object; or a string, when what the model wrote was not one.
    pub arguments: Json,
}

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// With those that were cached.
    pub input_tokens: u64,
    /// With those spent on reasoning.
    pub output_tokens: u64,
    pub cached_tokens: u64,
}

impl Message {
    pub fn user(text: &str) -> Self {
        Self::from_json(&object! { "role": "user", "content": text }.end())
    }

    pub fn tool_result(call_id: &str, content: &Json, is_error: bool) -> Object {
        object! { "role": "tool", "content": content, "toolCallId": call_id, "isError": is_error.then_some(true) }
    }

    pub fn from_json(json: &Json) -> Self {
        let fields = json.fields();
        let call = |call: &Json| {
            let call = call.fields();
            let arguments = call.get("arguments").unwrap_or_else(|| object! {}.end());
            Some(ToolCall { id: call.string("id")?, name: call.string("name")?, arguments })
        };
        Self {
            role: fields.string("role").unwrap_or_default(),
            content: fields.get("content").unwrap_or_else(|| Json::of("")),
            tool_calls: fields.items("toolCalls").iter().filter_map(call).collect(),
            fields,
        }
    }

    pub fn text(&self) -> String {
        text_of(&self.content)
    }

    pub fn answers(&self) -> Option<String> {
        self.fields.string("toolCallId").filter(|_| self.role == "tool")
    }
}

/// Content as text, with a note in place of each block that has none.
pub fn text_of(content: &Json) -> String {
    let mut texts = parts_of(content, false).into_iter();
    let first = texts.next().map(|part| part.text).unwrap_or_default();
    texts.fold(first, |all, part| all + "\n" + &part.text)
}

impl Usage {
    pub fn add(&mut self, usage: &Fields) {
        let add = |total: &mut u64, key| *total = total.saturating_add(usage.count(key).unwrap_or(0));
        add(&mut self.input_tokens, "inputTokens");
        add(&mut self.output_tokens, "outputTokens");
        add(&mut self.cached_tokens, "cachedTokens");
    }

    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl ToJson for ToolCall {
    fn write_json(&self, out: &mut String) {
        object! { "id": self.id, "name": self.name, "arguments": self.arguments }.write_json(out);
    }
}

impl ToJson for Usage {
    fn write_json(&self, out: &mut String) {
        let cached = Some(self.cached_tokens).filter(|count| *count > 0);
        object! { "inputTokens": self.input_tokens, "outputTokens": self.output_tokens, "cachedTokens": cached }
            .write_json(out);
    }
}
