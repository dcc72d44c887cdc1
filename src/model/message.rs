//! A message in Waypost's own form, which is what threads store.
//!
//! Apps write messages too, with members of their own and in any shape. So a message is read
//! leniently, and what is stored is always the JSON that was given, never a [`Message`].

use std::{fmt, ops::AddAssign, rc::Rc};

use serde::Serialize;

use super::{content::parts_of, part::Part};
use crate::json::{Fields, Json, Object, ToJson};

typescript!("model.ts", [Usage, FinishReason, super::ToolChoice]);

/// What Waypost understands of one stored message.
#[derive(Clone)]
pub struct Message {
    pub role: Role,
    /// A string, or MCP content blocks.
    pub content: Json,
    pub tool_calls: Vec<ToolCall>,
    /// The call that this is the result of. Only a tool's message has one.
    pub tool_call_id: Option<String>,
    pub is_error: bool,
    /// The arguments that a person approved in place of the model's.
    pub edited_arguments: Option<Json>,
    /// What the reply cost or, on a tool's message, what its sub-agent spent. Zero if unknown.
    pub usage: Usage,
    /// What the summary that was made for this reply cost.
    pub summary_usage: Usage,
    pub finish_reason: Option<FinishReason>,
    /// The JSON of a final answer that fits the agent's `outputSchema`.
    pub output: Option<Json>,
    /// The name by which the model knows a large result.
    pub handle: Option<String>,
    /// The content blocks that the model is shown in place of a large result.
    pub preview: Option<Json>,
    /// The agent itself wrote this, to ask again after a reply that was no answer.
    pub is_reminder: bool,
    /// A string, left as JSON because few readers need it.
    pub(super) reasoning: Option<Json>,
    /// Left as JSON for the same reason. See [`Native`](super::native::Native).
    pub(super) native: Option<Json>,
    /// All members as they are stored, with the app's own. This is for copying the message.
    pub fields: Fields,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    User,
    Assistant,
    Tool,
    /// Whatever else an app wrote, or empty if it wrote none. A model sees it as the user's.
    Other(String),
}

/// Why a model did not get to end its reply by itself.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum FinishReason {
    /// It ran out of tokens.
    Length,
    /// It or its provider refused to go on.
    Refusal,
}

#[derive(Clone, Serialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object; or a string, when what the model wrote was not one.
    pub arguments: Json,
}

/// Tokens, as the provider counted them.
#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Usage {
    /// With those that were cached.
    pub input_tokens: u64,
    /// With those spent on reasoning.
    pub output_tokens: u64,
    /// Read from the provider's cache.
    #[serde(skip_serializing_if = "is_zero")]
    #[cfg_attr(test, ts(as = "Option<u64>", optional))]
    pub cached_tokens: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Message {
    pub fn user(text: &str) -> Rc<Self> {
        Self::from_json(&object! { "role": "user", "content": text }.end()).into()
    }

    /// The start of a tool's message, to which the caller may add members.
    pub fn tool_result(call_id: &str, content: &Json, is_error: bool) -> Object {
        let is_error = is_error.then_some(true);
        object! { "role": "tool", "content": content, "toolCallId": call_id, "isError": is_error }
    }

    pub fn from_json(json: &Json) -> Self {
        let fields = json.fields();
        let role = Role::read(&fields);
        Self {
            content: fields.get("content").unwrap_or_else(|| Json::of("")),
            tool_calls: fields
                .items("toolCalls")
                .iter()
                .filter_map(ToolCall::read)
                .collect(),
            tool_call_id: if role == Role::Tool {
                fields.string("toolCallId")
            } else {
                None
            },
            is_error: fields.flag("isError"),
            edited_arguments: fields.get("editedArguments"),
            usage: Usage::read(&fields.fields("usage")),
            summary_usage: Usage::read(&fields.fields("summaryUsage")),
            finish_reason: fields
                .string("finishReason")
                .as_deref()
                .and_then(FinishReason::named),
            output: fields.get("output"),
            handle: fields.string("handle"),
            preview: fields.get("preview"),
            is_reminder: fields.flag("isReminder"),
            reasoning: fields.get("reasoning"),
            native: fields.get("native"),
            role,
            fields,
        }
    }

    /// The message as the app's functions are given it: with the content that a model is shown, and
    /// nothing that is only a provider's.
    pub fn as_shown(&self) -> Object {
        object! { "content": self.content }
            .and(&self.fields.without(&["content", "preview", "native"]))
    }

    pub fn text(&self) -> String {
        text_of(&self.content)
    }

    /// The id of the call that this message answers.
    pub fn answers(&self) -> Option<String> {
        self.tool_call_id.clone()
    }
}

/// Content as text, with a remark in place of each block that has none.
pub fn text_of(content: &Json) -> String {
    let mut texts = parts_of(content, false).into_iter().map(Part::into_words);
    let first = texts.next().unwrap_or_default();
    texts.fold(first, |all, text| all + "\n" + &text)
}

impl Role {
    /// The role of a stored message, for callers who need nothing else of it.
    pub fn read(message: &Fields) -> Self {
        let known = [Self::User, Self::Assistant, Self::Tool];
        let role = known
            .into_iter()
            .find(|role| message.is("role", role.name()));
        role.unwrap_or_else(|| Self::Other(message.string("role").unwrap_or_default()))
    }

    pub fn name(&self) -> &str {
        match self {
            Self::User => "user",
            Self::Assistant => "assistant",
            Self::Tool => "tool",
            Self::Other(name) => name,
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FinishReason {
    pub(super) fn named(name: &str) -> Option<Self> {
        match name {
            "length" => Some(Self::Length),
            "refusal" => Some(Self::Refusal),
            _ => None,
        }
    }
}

impl ToolCall {
    fn read(call: &Json) -> Option<Self> {
        let call = call.fields();
        let arguments = call.get("arguments").unwrap_or_else(|| Object::new().end());
        Some(Self {
            id: call.string("id")?,
            name: call.string("name")?,
            arguments,
        })
    }
}

impl Usage {
    pub fn read(usage: &Fields) -> Self {
        if usage.is_empty() {
            return Self::default();
        }
        let count = |key| usage.count(key).unwrap_or(0);
        Self {
            input_tokens: count("inputTokens"),
            output_tokens: count("outputTokens"),
            cached_tokens: count("cachedTokens"),
        }
    }

    pub fn total(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
    }
}

impl ToJson for FinishReason {
    fn write_json(&self, out: &mut String) {
        Json::encode(self).write_json(out);
    }
}

impl ToJson for ToolCall {
    fn write_json(&self, out: &mut String) {
        Json::encode(self).write_json(out);
    }
}

impl ToJson for Usage {
    fn write_json(&self, out: &mut String) {
        Json::encode(self).write_json(out);
    }
}
