//! The agent's `messages`: what a run's input adds to them, and what its result says of them.

use crate::{
    error::{Result, excerpt},
    graph::State,
    json::{Json, Object},
    model::{Message, ToolCall, Usage},
};

pub const MESSAGES: &str = "messages";

/// The messages since the user last spoke, newest first.
pub fn this_turn(state: &State) -> impl Iterator<Item = Message> {
    state.items(MESSAGES).rev().map(Message::from_json).take_while(|message| message.role != "user")
}

/// The calls of the last assistant message that have no result.
pub fn open_calls(state: &State) -> Vec<ToolCall> {
    let mut answered = Vec::new();
    for mut message in this_turn(state) {
        if message.role == "assistant" {
            message.tool_calls.retain(|call| !answered.contains(&call.id));
            return message.tool_calls;
        }
        answered.extend(message.tool_call_id);
    }
    Vec::new()
}

/// Takes text, a message, messages or `{ messages }`. Providers refuse a call with no result, so any that an
/// abandoned run left open is given one first.
pub fn prepare(state: &State, input: &Json) -> Result<Json> {
    let given = input.fields().get(MESSAGES).unwrap_or_else(|| input.clone());
    let given = match given.items() {
        Some(messages) => messages,
        None if given.is_string() => vec![Json::of(&Message::new("user", given))],
        None if given.fields().has("role") => vec![given],
        None => {
            return Err(error!(InvalidInput, "an agent's input is text or messages, not {}", excerpt(given.text())));
        }
    };
    let supplied: Vec<_> = given.iter().filter_map(|message| message.fields().string("toolCallId")).collect();
    let note = Json::of("The run ended before this call had a result. It may or may not have taken effect.");
    let abandoned = open_calls(state).into_iter().filter(|call| !supplied.contains(&call.id));
    let closed = abandoned.map(|call| Json::of(&Message::tool_result(&call.id, note.clone(), true)));
    Ok(object! { "messages": closed.chain(given).collect::<Vec<_>>() }.end())
}

/// The last thing that the model said, and the tokens spent, since the user last spoke.
pub fn summarize(state: &State) -> Object {
    let (mut text, mut total) = (None, Usage::default());
    for message in this_turn(state).filter(|message| message.role == "assistant") {
        text.get_or_insert_with(|| message.text());
        let usage = message.usage.unwrap_or_default();
        total.input_tokens = total.input_tokens.saturating_add(usage.input_tokens);
        total.output_tokens = total.output_tokens.saturating_add(usage.output_tokens);
    }
    object! { "text": text.unwrap_or_default(), "usage": total }
}
