//! The `anthropic` provider: the Messages API.

use std::hash::Hasher;

use fnv::FnvHasher;

use super::{
    Model, Outgoing, Prompt, Provider, any,
    part::{Kind, Part},
    reply::Reply,
    schema,
    turns::{Outcome, Turn, is_blank},
};
use crate::{
    error::Result,
    json::{Fields, Json, Object},
};

pub const ANTHROPIC: Provider = Provider {
    name: "anthropic",
    base_url: "https://api.anthropic.com",
    max_tools: 512,
    has_strict_ids: true,
    write,
    read,
};
pub const VERSION: &str = "2026-10-21";

const DEFAULT_OUTPUT_TOKENS: u64 = 16_000;

/// Whether a tool's argument may have this name.
pub fn is_key(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte))
}

fn write(model: &Model, prompt: &Prompt, turns: &[Turn]) -> Outgoing {
    // The mark on the whole request moves along with a thread. This one lets threads share what they all begin with.
    let cache = model.parameters.exact("cache_control").unwrap_or_else(|| object! { "type": "ephemeral" }.end());
    let cache = Some(cache).filter(|cache| !cache.is_null());
    let mut tools = Vec::new();
    for (place, tool) in prompt.tools.iter().map(Json::fields).enumerate() {
        let mark = cache.as_ref().filter(|_| prompt.system.is_none() && place + 1 == prompt.tools.len());
        tools.push(
            tool.without(&["parameters"])
                .and(&object! { "input_schema": tool.get("parameters"), "cache_control": mark }),
        );
    }
    let system = prompt.system.map(|text| [object! { "type": "text", "text": text, "cache_control": cache }]);
    let opening = object! { "system": system, "tools": any(tools) };
    let (mut messages, mut sent) = (Vec::new(), FnvHasher::default());
    sent.write(Json::of(&opening).text().as_bytes());
    for turn in turns {
        let (role, content): (_, Vec<_>) = match turn {
            Turn::User(parts) => ("user", parts.iter().filter_map(block).collect()),
            Turn::Results(outcomes) => ("user", outcomes.iter().map(result).collect()),
            Turn::Assistant { parts, prefix } => {
                // Thinking is signed together with all before it, and refused once any of that has changed.
                let is_intact = *prefix == Some(sent.finish().to_string());
                let is_valid = |part: &&Part| is_intact || matches!(part.kind, Kind::Text | Kind::Call);
                ("assistant", parts.iter().filter(is_valid).filter_map(block).collect())
            }
        };
        let message = object! { "role": role, "content": content }.end();
        sent.write(message.text().as_bytes());
        messages.push(message);
    }
    let format =
        prompt.output.and_then(schema::closed).map(|schema| object! { "type": "json_schema", "schema": schema });
    Outgoing {
        path: "/v1/messages".into(),
        body: object! { "model": model.name }.and(&opening).and(&object! { "messages": messages, "stream": true }),
        defaults: object! {
            "max_tokens": model.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS), "cache_control": cache,
            "output_config": format.map(|format| object! { "format": format }),
        },
        prefix: Some(sent.finish().to_string()),
    }
}

fn block(part: &Part) -> Option<Object> {
    let block = match part.kind {
        Kind::Text if is_blank(&part.text) => return None,
        Kind::Text => object! { "type": "text", "text": part.text },
        Kind::Reasoning if !part.with.has("signature") => return None,
        Kind::Reasoning => object! { "type": "thinking", "thinking": part.text },
        Kind::Call => object! { "type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments() },
        Kind::Opaque => Object::new(),
        Kind::Image => {
            object! { "type": "image", "source": object! { "type": "base64", "media_type": part.name, "data": part.text } }
        }
    };
    Some(block.and(&part.kept()))
}

fn result(outcome: &Outcome) -> Object {
    let mut content = vec![object! { "type": "text", "text": outcome.text }];
    content.extend(outcome.images.iter().filter_map(block));
    let is_error = outcome.is_error.then_some(true);
    object! { "type": "tool_result", "tool_use_id": outcome.call.id, "content": content, "is_error": is_error }
}

fn read(reply: &mut Reply, event: &Fields) -> Result<()> {
    let index = event.count("index");
    match &*event.string("type").unwrap_or_default() {
        "content_block_delta" => {
            let delta = event.fields("delta");
            reply.write(Kind::Text, index, delta.string("text"));
            reply.write(Kind::Reasoning, index, delta.string("thinking"));
            reply.write(Kind::Call, index, delta.string("partial_json"));
            if delta.has("signature") {
                reply.part(Kind::Reasoning, index).keep(&delta, "signature");
            }
        }
        "content_block_start" => begin_block(reply, index, event.fields("content_block")),
        "message_start" => take_totals(reply, &event.fields("message"), event),
        "message_delta" => take_totals(reply, event, &event.fields("delta")),
        "message_stop" => reply.is_whole = true,
        "message" => {
            for (index, block) in (0..=super::request::MAX_PARTS as u64).zip(event.items("content")) {
                begin_block(reply, Some(index), block.fields());
            }
            take_totals(reply, event, event);
            reply.is_whole = true;
        }
        _ => {}
    }
    Ok(())
}

fn begin_block(reply: &mut Reply, index: Option<u64>, block: Fields) {
    match &*block.string("type").unwrap_or_default() {
        "text" => reply.write(Kind::Text, index, block.string("text")),
        "thinking" => {
            let part = reply.begin(Kind::Reasoning, index);
            if !block.is("signature", "") {
                part.keep(&block, "signature");
            }
            reply.write(Kind::Reasoning, index, block.string("thinking"));
        }
        "tool_use" => {
            let call = reply.begin(Kind::Call, index);
            (call.id, call.name) = (block.string("id").unwrap_or_default(), block.string("name").unwrap_or_default());
            call.text =
                block.fields("input").without(&[]).non_empty().map(|input| input.end().plain()).unwrap_or_default();
            call.keep(&block, "caller toolset_name");
        }
        _ => reply.begin(Kind::Opaque, index).with = block,
    }
}

fn take_totals(reply: &mut Reply, counted: &Fields, ended: &Fields) {
    let input = "input_tokens cache_creation_input_tokens cache_read_input_tokens";
    reply.count(&counted.fields("usage"), [input, "output_tokens", "cache_read_input_tokens"]);
    match &*ended.string("stop_reason").unwrap_or_default() {
        "max_tokens" | "model_context_window_exceeded" => reply.finish_reason = Some("length"),
        "refusal" => reply.finish_reason = Some("refusal"),
        _ => {}
    }
}
