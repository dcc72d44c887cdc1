//! Chat Completions, as OpenAI's many imitators speak it. Workers AI and the app's own function speak it too.

use super::{
    Model, Outgoing, Prompt, Provider, any,
    part::{Kind, Part},
    reply::Reply,
    text_of,
    turns::{Turn, joined},
};
use crate::{
    error::Result,
    json::{Fields, Json, Object},
};

pub const COMPATIBLE: Provider =
    Provider { name: "openai-compatible", base_url: "", max_tools: 128, has_strict_ids: false, write, read };
pub const WORKERS_AI: Provider = Provider { name: "workers-ai", write: write_for_workers_ai, ..COMPATIBLE };
pub const FUNCTION: Provider = Provider { name: "function", write: write_for_function, ..COMPATIBLE };

/// Workers AI would otherwise stop after 256.
const WORKERS_AI_OUTPUT_TOKENS: u64 = 4096;

fn write(model: &Model, prompt: &Prompt, turns: &[Turn]) -> Outgoing {
    // OpenAI's reasoning models take only the new name, and many other servers only the old.
    let is_openai = model.base_url.origin.contains("openai.");
    let limit = if is_openai { "max_completion_tokens" } else { "max_tokens" };
    let format = answer_format(prompt).map(|schema| object! { "name": "answer", "schema": schema });
    let defaults = object! {
        "stream_options": object! { "include_usage": true },
        "response_format": format.map(|format| object! { "type": "json_schema", "json_schema": format }),
    };
    Outgoing {
        path: "/chat/completions".into(),
        body: object! { "model": model.name }.and(&conversation(prompt, turns)),
        defaults: defaults.with(limit, &model.max_output_tokens),
        prefix: None,
    }
}

fn write_for_workers_ai(model: &Model, prompt: &Prompt, turns: &[Turn]) -> Outgoing {
    Outgoing {
        path: format!("/run/{}", model.name),
        body: conversation(prompt, turns),
        defaults: object! { "max_tokens": model.max_output_tokens.unwrap_or(WORKERS_AI_OUTPUT_TOKENS) },
        prefix: None,
    }
}

/// The function is given Waypost's own messages.
fn write_for_function(_: &Model, prompt: &Prompt, _: &[Turn]) -> Outgoing {
    let message = |message: &super::Message| {
        object! { "content": message.content }.and(&message.fields.without(&["content", "preview", "native"]))
    };
    let tool = |tool: Fields| tool.without(&["parameters"]).with("inputSchema", &tool.get("parameters"));
    let body = object! {
        "system": prompt.system, "messages": prompt.messages.iter().map(message).collect::<Vec<_>>(),
        "tools": prompt.tools.iter().map(Json::fields).map(tool).collect::<Vec<_>>(), "outputSchema": prompt.output,
    };
    Outgoing { body, ..Outgoing::default() }
}

/// Many servers hold all output to the format, and so would keep the model from calling a tool.
fn answer_format<'a>(prompt: &Prompt<'a>) -> Option<&'a Json> {
    prompt.output.filter(|_| prompt.tools.is_empty())
}

fn conversation(prompt: &Prompt, turns: &[Turn]) -> Object {
    let mut messages = Vec::from_iter(prompt.system.map(|system| object! { "role": "system", "content": system }));
    for turn in turns {
        match turn {
            Turn::User(parts) => messages.push(user(parts)),
            Turn::Assistant { parts, .. } => messages.push(assistant(parts)),
            Turn::Results(outcomes) => {
                // A result can hold only text, so its images follow in a message of the user's.
                let mut images = Vec::new();
                for outcome in outcomes {
                    let id = &outcome.call.id;
                    messages.push(object! { "role": "tool", "content": outcome.flagged_text(), "tool_call_id": id });
                    for image in &outcome.images {
                        images.extend([Part::text(format!("An image from the result of {id}:")), image.clone()]);
                    }
                }
                messages.extend(any(images).map(|parts| user(&parts)));
            }
        }
    }
    let tool = |tool| object! { "type": "function", "function": tool };
    object! { "messages": messages, "tools": any(prompt.tools.iter().map(tool).collect()), "stream": true }
}

fn user(parts: &[Part]) -> Object {
    if parts.iter().all(|part| part.kind == Kind::Text) {
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        return object! { "role": "user", "content": texts.join("\n") };
    }
    let block = |part: &Part| match part.kind {
        Kind::Image => object! { "type": "image_url", "image_url": object! { "url": part.data_url() } },
        _ => object! { "type": "text", "text": part.text },
    };
    object! { "role": "user", "content": parts.iter().map(block).collect::<Vec<_>>() }
}

fn assistant(parts: &[Part]) -> Object {
    let (mut message, mut calls) = (object! { "role": "assistant", "content": joined(parts, Kind::Text) }, Vec::new());
    for part in parts {
        match (part.kind, part.with.string("member")) {
            (Kind::Call, _) => {
                let function = object! { "name": part.name, "arguments": part.text };
                calls.push(object! { "id": part.id, "type": "function", "function": function }.and(&part.kept()));
            }
            (Kind::Reasoning, Some(member)) => message.set(&member, &part.text),
            (Kind::Opaque, _) => {
                let details: Vec<_> =
                    part.with.entries().into_iter().filter(|(key, _)| key.is_empty()).map(|each| each.1).collect();
                message = message.and(&part.with.without(&[""])).with("reasoning_details", &any(details));
            }
            _ => {}
        }
    }
    message.with("tool_calls", &any(calls))
}

fn read(reply: &mut Reply, chunk: &Fields) -> Result<()> {
    // Workers AI wraps a reply that is not streamed, and its older models have no choices.
    let wrapped = chunk.get("result").map(|result| result.fields());
    let chunk = wrapped.as_ref().unwrap_or(chunk);
    reply.count(&chunk.fields("usage"), ["prompt_tokens", "completion_tokens", "prompt_tokens_details.cached_tokens"]);
    let choice = chunk.items("choices").first().map(Json::fields);
    let own = choice.as_ref().map(|choice| choice.fields(if choice.has("delta") { "delta" } else { "message" }));
    let delta = own.as_ref().unwrap_or(chunk);
    if let Some(member) = ["reasoning_content", "reasoning"].into_iter().find(|key| delta.string(key).is_some()) {
        reply.write(Kind::Reasoning, None, delta.string(member));
        reply.part(Kind::Reasoning, None).with = object! { "member": member }.fields();
    }
    for detail in delta.items("reasoning_details") {
        reply.part(Kind::Opaque, None).details.push(detail);
    }
    if delta.has("extra_content") {
        reply.part(Kind::Opaque, None).keep(delta, "extra_content");
    }
    let content = delta.get("content").or_else(|| delta.get("response"));
    reply.write(Kind::Text, None, content.map(|content| content.string().unwrap_or_else(|| text_of(&content))));
    if let Some(refusal) = delta.string("refusal").filter(|refusal| !refusal.is_empty()) {
        reply.finish_reason = Some("refusal");
        reply.write(Kind::Text, None, Some(refusal));
    }
    for fragment in delta.items("tool_calls").iter().take(super::request::MAX_PARTS + 1) {
        add_to_call(reply, &fragment.fields());
    }
    let choice = choice.as_ref().unwrap_or(chunk);
    let finish = choice.string("finish_reason").unwrap_or_default();
    reply.is_whole |= !finish.is_empty() || choice.has("message");
    match &*finish {
        "length" | "model_length" => reply.finish_reason = Some("length"),
        "content_filter" => reply.finish_reason = Some("refusal"),
        "error" => return Err(error!(ModelError, "the reply ended with an error").transient()),
        _ => {}
    }
    Ok(())
}

/// Servers leave indexes out or use one for every call, and some give each fragment an id of its own.
fn add_to_call(reply: &mut Reply, fragment: &Fields) {
    let (index, id) = (fragment.count("index"), fragment.string("id").unwrap_or_default());
    let nested = fragment.get("function").map(|function| function.fields());
    let function = nested.as_ref().unwrap_or(fragment);
    let name = function.string("name").unwrap_or_default();
    let arguments = function.get("arguments").map(|arguments| arguments.plain()).unwrap_or_default();
    if id.is_empty() && name.is_empty() && arguments.is_empty() && !fragment.has("extra_content") {
        return;
    }
    let last =
        |is_it: &dyn Fn(&Part) -> bool| reply.parts.iter().rposition(|part| part.kind == Kind::Call && is_it(part));
    let is_here = |call: &Part| index.is_none() || call.index == index;
    let by_id = last(&|call| !id.is_empty() && call.id == id && (name.is_empty() || is_here(call)));
    let by_index = || last(&|call| is_here(call) && (name.is_empty() || id.is_empty() || call.name.is_empty()));
    // A name that comes after whole arguments is the next call's, unless it only repeats the name and the id.
    let is_over = |call: &Part| {
        let repeats = by_id.is_some() && call.name == name && arguments.is_empty();
        !name.is_empty() && !call.name.is_empty() && !repeats && Json::parse(call.text.as_str()).is_ok()
    };
    let call = match by_id.or_else(by_index).filter(|place| !is_over(&reply.parts[*place])) {
        Some(place) => &mut reply.parts[place],
        None => reply.begin(Kind::Call, index),
    };
    if call.id.is_empty() {
        call.id = id;
    }
    if call.name != name {
        call.name += &name;
    }
    // Some open with `{}` as a placeholder.
    if call.text == "{}" && arguments.starts_with('{') {
        call.text.clear();
    }
    call.text += &arguments;
    call.keep(fragment, "extra_content");
}
