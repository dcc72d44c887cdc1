//! The `openai-compatible` provider: Chat Completions, as OpenAI and its many imitators speak it.

use super::{Message, Model, OnToken, Prompt, ToolCall, ToolSpec, Usage, request::MAX_REPLY_BYTES};
use crate::{
    error::{Result, excerpt},
    host::{Reading, random_id},
    json::{Fields, Json, Object},
};

const MAX_TOOL_CALLS: usize = 1000;

pub async fn complete(model: &Model, prompt: &Prompt<'_>, on_token: OnToken<'_>) -> Result<Message> {
    let response = model.post("/chat/completions", &body(model, prompt)).await?;
    let is_stream = response.is_event_stream();
    let reading = Reading::new(&model.host, response.body, MAX_REPLY_BYTES);
    let mut reply = Reply::default();
    if is_stream {
        let mut events = reading.events();
        while let Some(event) = model.in_time(events.next()).await? {
            match event.data.trim() {
                "[DONE]" => return Ok(reply.into_message(model)),
                "" => {}
                data => reply.add(model, data, on_token).await?,
            }
        }
    } else {
        reply.add(model, &model.in_time(reading.text()).await?, on_token).await?;
    }
    if reply.finished {
        Ok(reply.into_message(model))
    } else {
        Err(error!(ModelError, "the reply ended before it was complete"))
    }
}

fn body(model: &Model, prompt: &Prompt) -> Json {
    let system = prompt.system.map(|system| object! { "role": "system", "content": system });
    let messages: Vec<_> = system.into_iter().chain(prompt.messages.iter().map(wire_message)).collect();
    let tools: Vec<_> = prompt.tools.iter().map(wire_tool).collect();
    let usage = model.parameters.exact("stream_options").is_none().then(|| object! { "include_usage": true });
    let body = object! {
        "model": model.name, "messages": messages, "tools": (!tools.is_empty()).then_some(tools),
        "stream": true, "stream_options": usage,
    };
    body.and(&model.parameters.without(&["model", "messages", "tools", "stream"])).end()
}

fn wire_tool(tool: &ToolSpec) -> Object {
    let function = object! { "name": tool.name, "description": tool.description, "parameters": tool.schema };
    object! { "type": "function", "function": function }
}

fn wire_message(message: &Message) -> Object {
    let call = |call: &ToolCall| {
        // Some servers parse earlier arguments, and refuse the whole request over one that is not an object.
        let arguments = if call.arguments.is_object() { call.arguments.text() } else { "{}" };
        object! { "id": call.id, "type": "function", "function": object! { "name": call.name, "arguments": arguments } }
    };
    let calls: Vec<_> = message.tool_calls.iter().map(call).collect();
    let content = if message.content.is_string() { message.content.clone() } else { Json::of(&message.text()) };
    object! {
        "role": message.role, "content": content, "tool_calls": (!calls.is_empty()).then_some(calls),
        "tool_call_id": message.tool_call_id,
    }
}

#[derive(Default)]
struct Reply {
    text: String,
    calls: Vec<PartialCall>,
    usage: Option<Usage>,
    finished: bool,
}

#[derive(Default)]
struct PartialCall {
    index: Option<u64>,
    id: Option<String>,
    name: String,
    arguments: String,
}

impl Reply {
    async fn add(&mut self, model: &Model, data: &str, on_token: OnToken<'_>) -> Result<()> {
        let chunk =
            Json::parse(data).map_err(|_| error!(ModelError, "the reply is not JSON: {}", excerpt(data)))?.fields();
        if let Some(error) = chunk.get("error") {
            return Err(model.reported(&error));
        }
        if let Some(usage) = chunk.get("usage").map(|usage| usage.fields()) {
            let count = |key| usage.count(key).unwrap_or(0);
            self.usage =
                Some(Usage { input_tokens: count("prompt_tokens"), output_tokens: count("completion_tokens") });
        }
        let choice = chunk.items("choices").first().map(Json::fields).unwrap_or_default();
        self.finished |= choice.has("finish_reason") || choice.has("message");
        let delta = choice.fields(if choice.has("delta") { "delta" } else { "message" });
        for fragment in delta.items("tool_calls") {
            self.add_to_call(&fragment.fields());
            if self.calls.len() > MAX_TOOL_CALLS {
                return Err(error!(LimitExceeded, "the reply holds more than {MAX_TOOL_CALLS} tool calls"));
            }
        }
        if let Some(text) = delta.string("content").or(delta.string("refusal")).filter(|text| !text.is_empty()) {
            self.text += &text;
            on_token(text).await;
        }
        Ok(())
    }

    /// Servers leave indexes out or use one for every call, so a new id also begins a new call.
    fn add_to_call(&mut self, fragment: &Fields) {
        let (index, id) = (fragment.count("index"), fragment.string("id").filter(|id| !id.is_empty()));
        let function = fragment.fields("function");
        let name = function.string("name").unwrap_or_default();
        let continues =
            |call: &PartialCall| (index.is_none() || call.index == index) && (id.is_none() || call.id == id);
        // With no id to go by, a name that comes after whole arguments is the next call's.
        let is_over =
            |call: &PartialCall| id.is_none() && !name.is_empty() && Json::parse(call.arguments.as_str()).is_ok();
        let place = self.calls.iter().rposition(continues).filter(|place| !is_over(&self.calls[*place]));
        let place = place.unwrap_or_else(|| {
            self.calls.push(PartialCall { index, id: id.clone(), ..PartialCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[place];
        if call.name != name {
            call.name += &name;
        }
        call.arguments += &function.get("arguments").map(|arguments| arguments.plain()).unwrap_or_default();
    }

    fn into_message(self, model: &Model) -> Message {
        let mut message = Message { usage: self.usage, ..Message::new("assistant", Json::of(&self.text)) };
        for call in self.calls {
            let text = if call.arguments.trim().is_empty() { "{}" } else { &call.arguments };
            let arguments = Json::parse(text).ok().filter(Json::is_object).unwrap_or_else(|| Json::of(text));
            let id = call.id.filter(|id| !message.tool_calls.iter().any(|other| other.id == *id));
            let id = id.unwrap_or_else(|| format!("call_{}", random_id(&*model.host)));
            message.tool_calls.push(ToolCall { id, name: call.name, arguments });
        }
        message
    }
}
