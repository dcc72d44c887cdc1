//! Writing a request for Chat Completions or for Workers AI.

use super::stream::{IN_CONTENT, REASONING};
use crate::{
    json::{Json, Object},
    model::{
        details::joined_details,
        lists::non_empty,
        part::{DETAIL, Part, PartKind, joined},
        profile::{ContentBesideCalls, OutputLimit, Profile, SendReasoning},
        prompt::Prompt,
        provider::{ProviderRequest, RequestInput},
        transcript::Conversation,
        turns::{CallResult, Turn, is_blank},
    },
};

/// Workers AI would otherwise stop after 256.
const WORKERS_AI_OUTPUT_TOKENS: u64 = 4096;

pub fn write(input: &RequestInput, conversation: &mut Conversation) -> ProviderRequest {
    let RequestInput {
        prompt, profile, ..
    } = *input;
    add_turns(input, conversation);
    let limit = match profile.output_limit {
        OutputLimit::MaxTokens => "max_tokens",
        OutputLimit::MaxCompletionTokens => "max_completion_tokens",
    };
    let format = answer_format(prompt).map(|schema| object! { "name": "answer", "schema": schema });
    let format = format.map(|format| object! { "type": "json_schema", "json_schema": format });
    let defaults = object! {
        "stream_options": profile.stream_options.then(|| object! { "include_usage": true }),
        "response_format": format,
    };
    ProviderRequest {
        path: "/chat/completions".into(),
        body: object! { "model": input.model }.and(&tools_and_stream(prompt)),
        conversation_key: "messages",
        defaults: defaults.with(limit, &input.max_output_tokens),
        tool_choice: tool_choice(input.prompt),
    }
}

pub fn write_for_workers_ai(
    input: &RequestInput,
    conversation: &mut Conversation,
) -> ProviderRequest {
    add_turns(input, conversation);
    ProviderRequest {
        path: format!("/run/{}", input.model),
        body: tools_and_stream(input.prompt),
        conversation_key: "messages",
        defaults: object! { "max_tokens": input.max_output_tokens.unwrap_or(WORKERS_AI_OUTPUT_TOKENS) },
        tool_choice: tool_choice(input.prompt),
    }
}

fn tool_choice(prompt: &Prompt) -> Object {
    let choice = prompt.tool_choice.map(|choice| match choice.tool() {
        Some(name) => object! { "type": "function", "function": object! { "name": name } }.end(),
        None => Json::of(choice.word()),
    });
    object! { "tool_choice": choice }
}

/// Many servers hold all output to the format, and so would keep the model from calling a tool.
fn answer_format<'a>(prompt: &Prompt<'a>) -> Option<&'a Json> {
    prompt.output.filter(|_| prompt.tools.is_empty())
}

fn add_turns(input: &RequestInput, messages: &mut Conversation) {
    let RequestInput {
        prompt,
        turns,
        profile,
        ..
    } = *input;
    if let Some(system) = prompt.system.filter(|_| messages.is_empty()) {
        messages.push(object! { "role": "system", "content": system });
    }
    for turn in turns {
        match turn {
            Turn::User(parts) | Turn::AfterResults(parts) => messages.push(user(parts)),
            Turn::Assistant { parts, .. } => messages.push(assistant(parts, profile)),
            Turn::Results(results) => messages.extend(results.iter().map(result)),
        }
    }
}

fn tools_and_stream(prompt: &Prompt) -> Object {
    let tool = |tool| object! { "type": "function", "function": tool };
    let tools = non_empty(prompt.tools.iter().map(tool).collect());
    object! { "tools": tools, "stream": true }
}

fn result(result: &CallResult) -> Object {
    object! { "role": "tool", "content": result.flagged_text(), "tool_call_id": result.call.id }
}

fn user(parts: &[Part]) -> Object {
    if parts.iter().all(|part| part.kind == PartKind::Text) {
        let texts: Vec<_> = parts.iter().map(|part| part.text.as_str()).collect();
        return object! { "role": "user", "content": texts.join("\n") };
    }
    let block = |part: &Part| match part.kind {
        PartKind::Image => {
            object! { "type": "image_url", "image_url": object! { "url": part.data_url() } }
        }
        PartKind::File => {
            let file = object! { "filename": part.id, "file_data": part.data_url() };
            object! { "type": "file", "file": file }
        }
        _ => object! { "type": "text", "text": part.text },
    };
    object! { "role": "user", "content": parts.iter().map(block).collect::<Vec<_>>() }
}

fn assistant(parts: &[Part], profile: &Profile) -> Object {
    let sends_extras = profile.send_reasoning != SendReasoning::Never;
    let (mut calls, mut extras, mut thinking) = (Vec::new(), Object::new(), None);
    for part in parts {
        match (part.kind, part.extra.string("member")) {
            (PartKind::Call, _) => {
                let function = object! { "name": part.name, "arguments": part.text };
                let call = object! { "id": part.id, "type": "function", "function": function };
                calls.push(call.and(&part.all_extra()));
            }
            _ if !sends_extras => {}
            (PartKind::Reasoning, Some(member)) if member == IN_CONTENT => {
                thinking = Some(&part.text)
            }
            (PartKind::Reasoning, Some(member)) => extras.set(&member, &part.text),
            (PartKind::Opaque, _) => extras = extras.and(&opaque_members(part)),
            _ => {}
        }
    }
    if profile.send_reasoning == SendReasoning::Always && !extras.clone().fields().has(REASONING) {
        extras.set(REASONING, &"");
    }
    let text = joined(parts, PartKind::Text);
    let content = match thinking {
        Some(thinking) => Json::of(&thinking_and_text(thinking, &text)),
        None if !is_blank(&text) => Json::of(&text),
        None if profile.content_beside_calls == ContentBesideCalls::Null => Json::null(),
        None => Json::of(""),
    };
    object! { "role": "assistant", "content": content }
        .and(&extras)
        .with("tool_calls", &non_empty(calls))
}

/// Mistral's form of a reply with reasoning.
fn thinking_and_text(thinking: &str, text: &str) -> Vec<Object> {
    let block = |text| object! { "type": "text", "text": text };
    let mut blocks = vec![object! { "type": "thinking", "thinking": [block(thinking)] }];
    blocks.extend((!is_blank(text)).then(|| block(text)));
    blocks
}

/// The details are joined here as well, since the first release stored their fragments.
fn opaque_members(part: &Part) -> Object {
    let entries = part.extra.entries().into_iter();
    let details: Vec<_> = entries
        .filter(|(key, _)| key == DETAIL)
        .map(|(_, detail)| detail)
        .collect();
    part.extra
        .without(&[DETAIL])
        .with("reasoning_details", &non_empty(joined_details(&details)))
}
