//! The `openai` provider: the Responses API, with nothing stored on OpenAI's side.

use super::{
    Model, Outgoing, Prompt, Provider, any,
    part::{Kind, Part},
    reply::Reply,
    turns::Turn,
};
use crate::{
    error::Result,
    json::{Fields, Json, Object},
};

pub const OPENAI: Provider = Provider {
    name: "openai",
    base_url: "https://api.openai.com/v1",
    max_tools: 128,
    has_strict_ids: true,
    write,
    read,
};

fn write(model: &Model, prompt: &Prompt, turns: &[Turn]) -> Outgoing {
    let mut input = Vec::new();
    for turn in turns {
        match turn {
            Turn::User(parts) => input.push(object! { "role": "user", "content": content(parts) }),
            Turn::Assistant { parts, .. } => add_output(&mut input, parts),
            Turn::Results(outcomes) => input.extend(outcomes.iter().map(|outcome| {
                let text = outcome.flagged_text();
                let output = match outcome.images.is_empty() {
                    true => Json::of(&text),
                    false => Json::of(&content(&[&[Part::text(text)], &outcome.images[..]].concat())),
                };
                object! { "type": "function_call_output", "call_id": outcome.call.id, "output": output }
            })),
        }
    }
    // Strict mode, the default, refuses most schemas that servers have.
    let tool = |tool: Fields| object! { "type": "function", "strict": false }.and(&tool.without(&[]));
    let format = |schema| object! { "type": "json_schema", "name": "answer", "schema": schema, "strict": false };
    Outgoing {
        path: "/responses".into(),
        body: object! {
            "model": model.name, "instructions": prompt.system, "tools": any(prompt.tools.iter().map(Json::fields).map(tool).collect()),
            "input": input, "stream": true,
        },
        defaults: object! {
            "store": false, "max_output_tokens": model.max_output_tokens,
            "text": prompt.output.map(|schema| object! { "format": format(schema) }),
        },
        prefix: None,
    }
}

fn content(parts: &[Part]) -> Vec<Object> {
    let block = |part: &Part| match part.kind {
        Kind::Image => object! { "type": "input_image", "image_url": part.data_url(), "detail": "auto" },
        _ => object! { "type": "input_text", "text": part.text },
    };
    parts.iter().map(block).collect()
}

fn add_output(input: &mut Vec<Object>, parts: &[Part]) {
    // Reasoning is refused if it is not encrypted or nothing follows it; and then so are the ids that point to it.
    let is_lost = |part: &Part| part.kind == Kind::Reasoning && !part.with.has("encrypted_content");
    let is_linked = !parts.iter().any(is_lost) && parts.last().is_some_and(|last| last.kind != Kind::Reasoning);
    for part in parts {
        let kept = part.with.without(if is_linked { &[] } else { &["id"] });
        input.push(match part.kind {
            Kind::Call => {
                object! { "type": "function_call", "call_id": part.id, "name": part.name, "arguments": part.text }
                    .and(&kept)
            }
            Kind::Text if is_linked && part.with.has("id") => {
                let text = object! { "type": "output_text", "text": part.text, "annotations": [0_u64; 0] };
                object! { "type": "message", "role": "assistant", "status": "completed", "content": [text] }.and(&kept)
            }
            Kind::Text => object! { "role": "assistant", "content": part.text }.and(&kept),
            _ if is_linked => kept,
            _ => continue,
        });
    }
}

fn read(reply: &mut Reply, event: &Fields) -> Result<()> {
    let (kind, index) = (event.string("type").unwrap_or_default(), event.count("output_index"));
    match kind.strip_prefix("response.").unwrap_or(&kind) {
        "output_text.delta" => reply.write(Kind::Text, index, event.string("delta")),
        "refusal.delta" => {
            reply.finish_reason = Some("refusal");
            reply.write(Kind::Text, index, event.string("delta"));
        }
        "reasoning_summary_text.delta" | "reasoning_text.delta" => {
            reply.write(Kind::Reasoning, index, event.string("delta"));
        }
        "function_call_arguments.delta" => reply.write(Kind::Call, index, event.string("delta")),
        "output_item.added" if event.fields("item").is("type", "function_call") => {
            reply.begin(Kind::Call, index);
            take_item(reply, index, event.fields("item"));
        }
        "output_item.done" => take_item(reply, index, event.fields("item")),
        "completed" | "incomplete" => finish(reply, &event.fields("response")),
        "" if event.has("output") => finish(reply, event),
        _ => {}
    }
    Ok(())
}

/// A whole item, of which the text may have come in pieces already.
fn take_item(reply: &mut Reply, index: Option<u64>, item: Fields) {
    let mut catch_up = |kind, list| {
        if reply.part(kind, index).text.is_empty() {
            for block in item.items(list).iter().map(Json::fields) {
                reply.write(kind, index, block.string("text").or_else(|| block.string("refusal")));
            }
        }
    };
    match &*item.string("type").unwrap_or_default() {
        "message" => {
            catch_up(Kind::Text, "content");
            reply.part(Kind::Text, index).keep(&item, "id phase");
        }
        "reasoning" => {
            catch_up(Kind::Reasoning, "summary");
            reply.part(Kind::Reasoning, index).with = item;
        }
        "function_call" => {
            let call = reply.part(Kind::Call, index);
            (call.id, call.name) =
                (item.string("call_id").unwrap_or_default(), item.string("name").unwrap_or_default());
            if let Some(arguments) = item.string("arguments").filter(|arguments| !arguments.is_empty()) {
                call.text = arguments;
            }
            call.keep(&item, "id namespace caller");
        }
        _ => reply.part(Kind::Opaque, index).with = item,
    }
}

fn finish(reply: &mut Reply, response: &Fields) {
    if reply.parts.is_empty() {
        for (index, item) in (0..=super::request::MAX_PARTS as u64).zip(response.items("output")) {
            take_item(reply, Some(index), item.fields());
        }
    }
    reply.count(&response.fields("usage"), ["input_tokens", "output_tokens", "input_tokens_details.cached_tokens"]);
    if response.is("status", "incomplete") {
        let is_filtered = response.fields("incomplete_details").is("reason", "content_filter");
        reply.finish_reason = Some(if is_filtered { "refusal" } else { "length" });
    }
    reply.is_whole = true;
}
