//! Writing a request to the Messages API.

use crate::{
    json::{Json, Object},
    model::{
        lists::non_empty,
        part::{Part, PartKind},
        prompt::{Prompt, ToolChoice},
        provider::{ProviderRequest, RequestInput},
        schema,
        transcript::Conversation,
        turns::{CallResult, Turn, is_blank},
    },
};

const DEFAULT_OUTPUT_TOKENS: u64 = 16_000;

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let cache = input
        .parameters
        .exact("cache_control")
        .unwrap_or_else(|| object! { "type": "ephemeral" }.end());
    let cache = Some(cache).filter(|cache| !cache.is_null() && input.profile.cache_control);
    let opening = system_and_tools(input.prompt, cache.as_ref());
    if conversation.is_empty() {
        conversation.hash_from(&opening);
    }
    for turns in input
        .turns
        .chunk_by(|_, next| matches!(next, Turn::AfterResults(_)))
    {
        conversation.push(message(turns, conversation.hash().as_deref()));
    }
    let schema = input.prompt.output.and_then(schema::closed);
    let format = schema.map(|schema| object! { "type": "json_schema", "schema": schema });
    ProviderRequest {
        path: "/v1/messages".into(),
        body: object! { "model": input.model }
            .and(&opening)
            .and(&object! { "stream": true }),
        conversation_key: "messages",
        defaults: object! {
            "max_tokens": input.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS),
            "cache_control": cache,
            "output_config": format.map(|format| object! { "format": format }),
        },
        tool_choice: object! { "tool_choice": input.prompt.tool_choice.map(tool_choice) },
    }
}

fn tool_choice(choice: &ToolChoice) -> Object {
    let kind = if *choice == ToolChoice::Required {
        "any"
    } else {
        choice.word()
    };
    object! { "type": kind, "name": choice.tool() }
}

/// The cache mark on the whole request moves along with a thread. The one that is set here, after
/// the system prompt or else the last tool, lets threads share what they all begin with.
fn system_and_tools(prompt: &Prompt, cache: Option<&Json>) -> Object {
    let mut tools = Vec::new();
    for (place, tool) in prompt.tools.iter().map(Json::fields).enumerate() {
        let mark = cache.filter(|_| prompt.system.is_none() && place + 1 == prompt.tools.len());
        let added = object! { "input_schema": tool.get("parameters"), "cache_control": mark };
        tools.push(tool.without(&["parameters"]).and(&added));
    }
    let system = prompt
        .system
        .map(|text| [object! { "type": "text", "text": text, "cache_control": cache }]);
    object! { "system": system, "tools": non_empty(tools) }
}

/// `sent` is the hash of all that comes before this message in the request.
fn message(turns: &[Turn], sent: Option<&str>) -> Object {
    let role = if matches!(turns[0], Turn::Assistant { .. }) {
        "assistant"
    } else {
        "user"
    };
    let content: Vec<_> = turns.iter().flat_map(|turn| blocks(turn, sent)).collect();
    object! { "role": role, "content": content }
}

fn blocks(turn: &Turn, sent: Option<&str>) -> Vec<Object> {
    match turn {
        Turn::User(parts) | Turn::AfterResults(parts) => parts.iter().filter_map(block).collect(),
        Turn::Results(results) => results.iter().map(result_block).collect(),
        Turn::Assistant { parts, prefix_hash } => {
            // Thinking is signed with all before it, and is refused once any of that has changed.
            let is_intact = prefix_hash.as_deref() == sent;
            let is_valid =
                |part: &&Part| is_intact || matches!(part.kind, PartKind::Text | PartKind::Call);
            parts.iter().filter(is_valid).filter_map(block).collect()
        }
    }
}

fn block(part: &Part) -> Option<Object> {
    let block = match part.kind {
        PartKind::Text if is_blank(&part.text) => return None,
        PartKind::Text => object! { "type": "text", "text": part.text },
        PartKind::Reasoning if !part.extra.has("signature") => return None,
        PartKind::Reasoning => object! { "type": "thinking", "thinking": part.text },
        PartKind::Call => {
            object! { "type": "tool_use", "id": part.id, "name": part.name, "input": part.arguments() }
        }
        PartKind::Opaque => Object::new(),
        PartKind::Image | PartKind::File => {
            let kind = if part.kind == PartKind::File {
                "document"
            } else {
                "image"
            };
            let source = object! { "type": "base64", "media_type": part.name, "data": part.text };
            object! { "type": kind, "source": source }
        }
    };
    Some(block.and(&part.all_extra()))
}

fn result_block(result: &CallResult) -> Object {
    let mut content = vec![object! { "type": "text", "text": result.text }];
    content.extend(result.media.iter().filter_map(block));
    let is_error = result.is_error.then_some(true);
    object! { "type": "tool_result", "tool_use_id": result.call.id, "content": content, "is_error": is_error }
}
