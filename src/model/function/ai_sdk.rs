//! Writing the options of `doStream`, for version 4 of the AI SDK's language models.

use super::METADATA;
use crate::{
    json::{Json, Object},
    model::{
        lists::non_empty,
        part::{Part, PartKind},
        prompt::{ToolChoice, described},
        provider::{ProviderRequest, RequestInput},
        transcript::Conversation,
        turns::{CallResult, Turn},
    },
};

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let RequestInput { prompt, turns, .. } = *input;
    let tool = |tool| object! { "type": "function" }.and(&described(tool));
    let tools = non_empty(prompt.tools.iter().map(tool).collect());
    if conversation.is_empty() {
        let system = prompt
            .system
            .map(|text| object! { "role": "system", "content": text });
        conversation.extend(system.clone());
        // Claude's thinking is signed with all before it, and is refused once any of that has changed.
        if input.model.contains("claude") {
            conversation.hash_from(&object! { "system": system, "tools": tools });
        }
    }
    for turn in turns {
        conversation.push(message(turn, conversation.hash()));
    }
    let choice = |choice: &ToolChoice| object! { "type": choice.word(), "toolName": choice.tool() };
    // Some providers hold all output to the format, and so would keep the model from calling a tool.
    let schema = prompt.output.filter(|_| prompt.tools.is_empty());
    ProviderRequest {
        body: object! { "tools": tools },
        conversation_key: "prompt",
        defaults: object! {
            "maxOutputTokens": input.max_output_tokens,
            "responseFormat": schema.map(|schema| object! { "type": "json", "schema": schema }),
        },
        tool_choice: object! { "toolChoice": prompt.tool_choice.map(choice) },
        ..ProviderRequest::default()
    }
}

/// `sent` is the hash of all before this turn, if its reasoning holds only after the same.
fn message(turn: &Turn, sent: Option<String>) -> Object {
    let (role, content): (_, Vec<_>) = match turn {
        Turn::User(parts) | Turn::AfterResults(parts) => ("user", parts.iter().map(part).collect()),
        Turn::Assistant { parts, prefix_hash } => {
            let holds = |part: &&Part| part.kind != PartKind::Reasoning || *prefix_hash == sent;
            ("assistant", parts.iter().filter(holds).map(part).collect())
        }
        Turn::Results(results) => ("tool", results.iter().map(result).collect()),
    };
    object! { "role": role, "content": content }
}

fn part(part: &Part) -> Object {
    let metadata = part.extra.get(METADATA);
    let own = match part.kind {
        PartKind::Text => object! { "type": "text", "text": part.text },
        PartKind::Reasoning => object! { "type": "reasoning", "text": part.text },
        PartKind::Call => object! {
            "type": "tool-call", "toolCallId": part.id, "toolName": part.name, "input": part.arguments(),
        },
        PartKind::Image | PartKind::File => object! {
            "type": "file",
            "mediaType": part.name,
            "filename": (part.kind == PartKind::File).then_some(&part.id),
            "data": object! { "type": "data", "data": part.text },
        },
        // The adapter keeps a `custom` part whole.
        PartKind::Opaque => {
            return metadata
                .as_ref()
                .map(Json::fields)
                .unwrap_or_default()
                .without(&[]);
        }
    };
    own.with("providerOptions", &metadata)
}

fn result(result: &CallResult) -> Object {
    let output = if result.media.is_empty() {
        object! { "type": if result.is_error { "error-text" } else { "text" }, "value": result.text }
    } else {
        let text = Part::text(result.flagged_text());
        let parts: Vec<_> = [&text].into_iter().chain(&result.media).map(part).collect();
        object! { "type": "content", "value": parts }
    };
    object! {
        "type": "tool-result", "toolCallId": result.call.id, "toolName": result.call.name, "output": output,
    }
}
