//! A message in Waypost's own form, which is what threads store.

use crate::json::{Json, ToJson};

pub struct Message {
    pub role: String,
    /// A string, or MCP content blocks.
    pub content: Json,
    pub tool_calls: Vec<ToolCall>,
    pub tool_call_id: Option<String>,
    pub is_error: bool,
    pub usage: Option<Usage>,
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
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Message {
    pub fn new(role: &str, content: Json) -> Self {
        Self { role: role.into(), content, tool_calls: Vec::new(), tool_call_id: None, is_error: false, usage: None }
    }

    pub fn tool_result(call_id: &str, content: Json, is_error: bool) -> Self {
        Self { tool_call_id: Some(call_id.into()), is_error, ..Self::new("tool", content) }
    }

    pub fn from_json(json: &Json) -> Self {
        let fields = json.fields();
        let call = |call: &Json| {
            let call = call.fields();
            let arguments = call.get("arguments").unwrap_or_else(|| object! {}.end());
            Some(ToolCall { id: call.string("id")?, name: call.string("name")?, arguments })
        };
        let usage = fields.get("usage").map(|usage| usage.fields()).map(|usage| Usage {
            input_tokens: usage.count("inputTokens").unwrap_or(0),
            output_tokens: usage.count("outputTokens").unwrap_or(0),
        });
        Self {
            role: fields.string("role").unwrap_or_default(),
            content: fields.get("content").unwrap_or_else(|| Json::of("")),
            tool_calls: fields.items("toolCalls").iter().filter_map(call).collect(),
            tool_call_id: fields.string("toolCallId"),
            is_error: fields.flag("isError"),
            usage,
        }
    }

    /// The content as text, with a note in place of each block that has none.
    pub fn text(&self) -> String {
        let Some(blocks) = self.content.items() else { return self.content.plain() };
        let text = |block: &Json| {
            let fields = block.fields();
            let kind = fields.string("type").unwrap_or_default();
            fields.string("text").or_else(|| fields.fields("resource").string("text")).unwrap_or_else(|| match &*kind {
                "image" | "audio" | "resource" => format!("[{kind} left out]"),
                _ => block.plain(),
            })
        };
        blocks.iter().map(text).collect::<Vec<_>>().join("\n")
    }
}

impl ToJson for Message {
    fn write_json(&self, out: &mut String) {
        let message = object! {
            "role": self.role, "content": self.content,
            "toolCalls": (!self.tool_calls.is_empty()).then_some(&self.tool_calls),
            "toolCallId": self.tool_call_id, "isError": self.is_error.then_some(true), "usage": self.usage,
        };
        message.write_json(out);
    }
}

impl ToJson for ToolCall {
    fn write_json(&self, out: &mut String) {
        object! { "id": self.id, "name": self.name, "arguments": self.arguments }.write_json(out);
    }
}

impl ToJson for Usage {
    fn write_json(&self, out: &mut String) {
        object! { "inputTokens": self.input_tokens, "outputTokens": self.output_tokens }.write_json(out);
    }
}
