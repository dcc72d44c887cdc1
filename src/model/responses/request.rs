//! Writing a request to the Responses API.

use crate::{
    json::{Fields, Json, Object},
    model::{
        lists::non_empty,
        part::{Part, PartKind},
        prompt::ToolChoice,
        provider::{ProviderRequest, RequestInput},
        transcript::Conversation,
        turns::{CallResult, Turn},
    },
};

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let RequestInput { prompt, turns, .. } = *input;
    for turn in turns {
        match turn {
            Turn::User(parts) | Turn::AfterResults(parts) => {
                conversation.push(object! { "role": "user", "content": content(parts) })
            }
            Turn::Assistant { parts, .. } => add_output(conversation, parts),
            Turn::Results(results) => conversation.extend(results.iter().map(call_output)),
        }
    }
    // Strict mode, the default, refuses most schemas that servers have.
    let tool =
        |tool: Fields| object! { "type": "function", "strict": false }.and(&tool.without(&[]));
    let format = |schema| object! { "type": "json_schema", "name": "answer", "schema": schema, "strict": false };
    ProviderRequest {
        path: "/responses".into(),
        body: object! {
            "model": input.model,
            "instructions": prompt.system,
            "tools": non_empty(prompt.tools.iter().map(Json::fields).map(tool).collect()),
            "stream": true,
        },
        conversation_key: "input",
        defaults: object! {
            "store": false,
            "max_output_tokens": input.max_output_tokens,
            "text": prompt.output.map(|schema| object! { "format": format(schema) }),
        },
        tool_choice: object! { "tool_choice": prompt.tool_choice.map(tool_choice) },
    }
}

fn tool_choice(choice: &ToolChoice) -> Json {
    match choice.tool() {
        Some(name) => object! { "type": "function", "name": name }.end(),
        None => Json::of(choice.word()),
    }
}

fn call_output(result: &CallResult) -> Object {
    let text = result.flagged_text();
    let output = match result.media.is_empty() {
        true => Json::of(&text),
        false => Json::of(&content(&[&[Part::text(text)], &result.media[..]].concat())),
    };
    object! { "type": "function_call_output", "call_id": result.call.id, "output": output }
}

fn content(parts: &[Part]) -> Vec<Object> {
    let block = |part: &Part| match part.kind {
        PartKind::Image => {
            object! { "type": "input_image", "image_url": part.data_url(), "detail": "auto" }
        }
        PartKind::File => {
            object! { "type": "input_file", "filename": part.id, "file_data": part.data_url() }
        }
        _ => object! { "type": "input_text", "text": part.text },
    };
    parts.iter().map(block).collect()
}

fn add_output(items: &mut Conversation, parts: &[Part]) {
    // Reasoning is refused if it is not encrypted or nothing follows it. The ids that point to it
    // are then refused too, so they are left out with it.
    let is_lost =
        |part: &Part| part.kind == PartKind::Reasoning && !part.extra.has("encrypted_content");
    let is_linked = !parts.iter().any(is_lost)
        && parts
            .last()
            .is_some_and(|last| last.kind != PartKind::Reasoning);
    for part in parts {
        let kept = part.extra.without(if is_linked { &[] } else { &["id"] });
        items.push(match part.kind {
            PartKind::Call => {
                object! { "type": "function_call", "call_id": part.id, "name": part.name, "arguments": part.text }
                    .and(&kept)
            }
            PartKind::Text if is_linked && part.extra.has("id") => {
                let text = object! { "type": "output_text", "text": part.text, "annotations": [0_u64; 0] };
                object! { "type": "message", "role": "assistant", "status": "completed", "content": [text] }.and(&kept)
            }
            PartKind::Text => object! { "role": "assistant", "content": part.text }.and(&kept),
            _ if is_linked => kept,
            _ => continue,
        });
    }
}
