//! The `gemini` provider: `streamGenerateContent`.

use super::{
    Model, Outgoing, Prompt, Provider, any,
    part::{Kind, Part},
    reply::Reply,
    turns::{Outcome, Turn},
};
use crate::{
    error::{Result, excerpt},
    json::{Fields, Json, Object},
};

pub const GEMINI: Provider = Provider {
    name: "gemini",
    base_url: "https://generativelanguage.googleapis.com",
    max_tools: 512,
    has_strict_ids: false,
    write,
    read,
};

const SIGNATURE: &str = "thoughtSignature";
/// What Google accepts in place of a signature, on a call that another model made.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

fn write(model: &Model, prompt: &Prompt, turns: &[Turn]) -> Outgoing {
    let mut contents = Vec::new();
    for turn in turns {
        let (role, parts): (_, Vec<_>) = match turn {
            Turn::User(parts) => ("user", parts.iter().map(wire_part).collect()),
            Turn::Results(outcomes) => ("user", outcomes.iter().map(result).collect()),
            Turn::Assistant { parts, .. } => {
                let first_call = parts.iter().position(|part| part.kind == Kind::Call);
                let signed = |(place, part): (usize, &Part)| {
                    let lacks = Some(place) == first_call && !part.with.has(SIGNATURE);
                    wire_part(part).with(SIGNATURE, &lacks.then_some(NO_SIGNATURE))
                };
                ("model", parts.iter().enumerate().map(signed).collect())
            }
        };
        contents.push(object! { "role": role, "parts": parts });
    }
    let declare = |tool: Fields| tool.without(&["parameters"]).with("parametersJsonSchema", &tool.get("parameters"));
    let tools = any(prompt.tools.iter().map(Json::fields).map(declare).collect());
    // Only the newest models take a schema together with tools.
    let schema = prompt.output.filter(|_| tools.is_none());
    let generation = object! {
        "maxOutputTokens": model.max_output_tokens, "responseMimeType": schema.map(|_| "application/json"),
        "responseJsonSchema": schema,
    };
    Outgoing {
        path: format!(
            "/v1beta/models/{}:streamGenerateContent?alt=sse",
            model.name.strip_prefix("models/").unwrap_or(&model.name)
        ),
        body: object! {
            "systemInstruction": prompt.system.map(|text| object! { "parts": [object! { "text": text }] }),
            "tools": tools.map(|tools| [object! { "functionDeclarations": tools }]), "contents": contents,
        },
        defaults: object! { "generationConfig": generation.non_empty() },
        prefix: None,
    }
}

fn wire_part(part: &Part) -> Object {
    let own = match part.kind {
        Kind::Text => object! { "text": part.text },
        Kind::Reasoning => object! { "text": part.text, "thought": true },
        Kind::Call => {
            object! { "functionCall": object! { "id": part.with.get("id"), "name": part.name, "args": part.arguments() } }
        }
        Kind::Opaque => Object::new(),
        Kind::Image => object! { "inlineData": object! { "mimeType": part.name, "data": part.text } },
    };
    own.and(&part.with.without(&["id"]))
}

fn result(outcome: &Outcome) -> Object {
    let response = object! {
        "id": outcome.call.with.get("id"), "name": outcome.call.name,
        "response": Object::new().with(if outcome.is_error { "error" } else { "output" }, &outcome.text),
        "parts": any(outcome.images.iter().map(wire_part).collect()),
    };
    object! { "functionResponse": response }
}

fn read(reply: &mut Reply, chunk: &Fields) -> Result<()> {
    let counts = ["promptTokenCount", "candidatesTokenCount thoughtsTokenCount", "cachedContentTokenCount"];
    reply.count(&chunk.fields("usageMetadata"), counts);
    let candidate = chunk.items("candidates").first().map(Json::fields).unwrap_or_default();
    for part in candidate.fields("content").items("parts").iter().take(super::request::MAX_PARTS + 1) {
        add_part(reply, part.fields());
    }
    let blocked = chunk.fields("promptFeedback").string("blockReason");
    let Some(finish) = candidate.string("finishReason").or(blocked) else { return Ok(()) };
    reply.is_whole = true;
    let failure = || {
        let said = candidate.string("finishMessage").unwrap_or_default();
        error!(ModelError, "the reply ended with {}", excerpt(&format!("{finish} {said}")))
    };
    match &*finish {
        "STOP" => {}
        "MAX_TOKENS" => reply.finish_reason = Some("length"),
        // The model slipped, and the call is not given, so all that can be done is to ask again.
        "MALFORMED_FUNCTION_CALL" | "UNEXPECTED_TOOL_CALL" => return Err(failure().transient()),
        "MISSING_THOUGHT_SIGNATURE" => return Err(failure()),
        _ => reply.finish_reason = Some("refusal"),
    }
    Ok(())
}

fn add_part(reply: &mut Reply, fields: Fields) {
    let place = Some(reply.parts.len() as u64);
    if let Some(call) = fields.get("functionCall").map(|call| call.fields()) {
        let part = reply.begin(Kind::Call, place);
        (part.id, part.name) = (call.string("id").unwrap_or_default(), call.string("name").unwrap_or_default());
        part.text = call.get("args").map_or_else(|| "{}".into(), |arguments| arguments.plain());
        part.keep(&call, "id");
        part.keep(&fields, SIGNATURE);
    } else if let Some(text) = fields.string("text") {
        let kind = if fields.flag("thought") { Kind::Reasoning } else { Kind::Text };
        // A signed part must go back by itself.
        let last = reply.parts.last().filter(|last| last.kind == kind && last.with.is_empty());
        let index = last.filter(|_| !fields.has(SIGNATURE)).map_or(place, |last| last.index);
        reply.write(kind, index, Some(text));
        if fields.has(SIGNATURE) {
            reply.part(kind, index).keep(&fields, SIGNATURE);
        }
    } else if !fields.is_empty() {
        reply.begin(Kind::Opaque, place).with = fields;
    }
}
