//! Writing a request to `streamGenerateContent`.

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

pub const SIGNATURE: &str = "thoughtSignature";
/// What Google accepts in place of a signature, on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let RequestInput { prompt, turns, .. } = *input;
    let joined = turns.chunk_by(|_, next| matches!(next, Turn::AfterResults(_)));
    conversation.extend(joined.map(content));
    let system = prompt
        .system
        .map(|text| object! { "parts": [object! { "text": text }] });
    let declare = |tool: Fields| {
        tool.without(&["parameters"])
            .with("parametersJsonSchema", &tool.get("parameters"))
    };
    let tools = non_empty(prompt.tools.iter().map(Json::fields).map(declare).collect());
    // Only the newest models take a schema together with tools.
    let schema = prompt.output.filter(|_| tools.is_none());
    let generation = object! {
        "maxOutputTokens": input.max_output_tokens,
        "responseMimeType": schema.map(|_| "application/json"),
        "responseJsonSchema": schema,
    };
    ProviderRequest {
        path: format!(
            "/v1beta/models/{}:streamGenerateContent?alt=sse",
            input.model.strip_prefix("models/").unwrap_or(input.model)
        ),
        body: object! {
            "systemInstruction": system,
            "tools": tools.map(|tools| [object! { "functionDeclarations": tools }]),
        },
        conversation_key: "contents",
        defaults: object! { "generationConfig": generation.non_empty() },
        tool_choice: object! { "toolConfig": prompt.tool_choice.map(tool_config) },
    }
}

fn tool_config(choice: &ToolChoice) -> Object {
    let mode = match choice {
        ToolChoice::Auto => "AUTO",
        ToolChoice::None => "NONE",
        ToolChoice::Required | ToolChoice::Tool(_) => "ANY",
    };
    let names = choice.tool().map(|name| [name]);
    object! { "functionCallingConfig": object! { "mode": mode, "allowedFunctionNames": names } }
}

fn content(turns: &[Turn]) -> Object {
    let role = if matches!(turns[0], Turn::Assistant { .. }) {
        "model"
    } else {
        "user"
    };
    object! { "role": role, "parts": turns.iter().flat_map(wire_parts).collect::<Vec<_>>() }
}

fn wire_parts(turn: &Turn) -> Vec<Object> {
    match turn {
        Turn::User(parts) | Turn::AfterResults(parts) => parts.iter().map(wire_part).collect(),
        Turn::Results(results) => results.iter().map(result_block).collect(),
        Turn::Assistant { parts, .. } => signed_parts(parts),
    }
}

/// Google demands a signature on the first call of each turn.
fn signed_parts(parts: &[Part]) -> Vec<Object> {
    let mut written: Vec<_> = parts.iter().map(wire_part).collect();
    let first_call = parts.iter().position(|part| part.kind == PartKind::Call);
    if let Some(place) = first_call.filter(|place| !parts[*place].extra.has(SIGNATURE)) {
        written[place].set(SIGNATURE, &NO_SIGNATURE);
    }
    written
}

fn wire_part(part: &Part) -> Object {
    let own = match part.kind {
        PartKind::Text => object! { "text": part.text },
        PartKind::Reasoning => object! { "text": part.text, "thought": true },
        PartKind::Call => {
            let id = part.extra.get("id");
            let call = object! { "id": id, "name": part.name, "args": part.arguments() };
            object! { "functionCall": call }
        }
        PartKind::Opaque => Object::new(),
        PartKind::Image | PartKind::File => {
            object! { "inlineData": object! { "mimeType": part.name, "data": part.text } }
        }
    };
    own.and(&part.extra.without(&["id"]))
}

fn result_block(result: &CallResult) -> Object {
    let member = if result.is_error { "error" } else { "output" };
    let response = object! {
        "id": result.call.extra.get("id"),
        "name": result.call.name,
        "response": Object::new().with(member, &result.text),
        "parts": non_empty(result.media.iter().map(wire_part).collect()),
    };
    object! { "functionResponse": response }
}
