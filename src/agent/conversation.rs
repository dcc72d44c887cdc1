//! The agent's `messages`: what a run's input adds to them, and what its result says of them.

pub use crate::graph::MESSAGES;
use crate::{
    error::{Result, excerpt},
    graph::{Abandoned, PRIVATE, State, on_one_line},
    json::{Json, Object},
    model::{Message, Role, ToolCall, Usage},
};

const TITLE_CHARS: usize = 60;
/// In the private state: how many messages there had been when new tools were last asked for.
pub const REFRESHED_AT: &str = "refreshedAt";

/// Not a reminder of the agent's own, which has the same role.
pub fn is_request(message: &Message) -> bool {
    message.role == Role::User && !message.is_reminder
}

/// The messages since the user last spoke, newest first.
pub fn this_turn(state: &State) -> impl Iterator<Item = Message> {
    state
        .items(MESSAGES)
        .rev()
        .map(Message::from_json)
        .take_while(|message| !is_request(message))
}

/// The start of the first text that the user wrote.
pub fn title(state: &State) -> Option<String> {
    let request = state
        .items(MESSAGES)
        .map(Message::from_json)
        .find(is_request)?;
    let text = match request.content.items() {
        Some(blocks) => blocks
            .iter()
            .find_map(|block| block.fields().string("text")),
        None => request.content.string(),
    };
    Some(on_one_line(&text?, TITLE_CHARS)).filter(|title| !title.is_empty())
}

/// The calls of the last assistant message that have no result.
fn open_calls(state: &State) -> Vec<ToolCall> {
    let mut answered = Vec::new();
    for mut message in this_turn(state) {
        if message.role == Role::Assistant {
            message
                .tool_calls
                .retain(|call| !answered.contains(&call.id));
            return message.tool_calls;
        }
        answered.extend(message.answers());
    }
    Vec::new()
}

/// The call that a task was sent the id of, as the model meant it. `None` if an edit of the state
/// has answered or removed it.
pub fn open_call(state: &State, id: Option<&Json>) -> Option<ToolCall> {
    let id = id?.plain();
    // An edit may have put other messages after the call, so the search does not end with this
    // turn.
    for message in state.items(MESSAGES).rev().map(Message::from_json) {
        if message.answers().as_ref() == Some(&id) {
            return None;
        }
        if let Some(call) = message.tool_calls.into_iter().find(|call| call.id == id) {
            return Some(call.mended());
        }
    }
    None
}

/// A call that is left with no result, and whether it may have taken effect.
struct Unanswered {
    id: String,
    may_have_run: bool,
}

fn unanswered_calls(state: &State, tasks: &[Abandoned]) -> Vec<Unanswered> {
    let of_task = |task: &Abandoned| {
        let call = open_call(state, task.input.as_ref())?;
        Some(Unanswered {
            id: call.id,
            may_have_run: task.may_have_run,
        })
    };
    let mut calls: Vec<_> = tasks.iter().filter_map(of_task).collect();
    for call in open_calls(state) {
        if !calls.iter().any(|known| known.id == call.id) {
            calls.push(Unanswered {
                id: call.id,
                may_have_run: true,
            });
        }
    }
    calls
}

impl Unanswered {
    fn result(&self) -> Json {
        let note = match self.may_have_run {
            true => {
                "The run ended before this call had a result. It may or may not have taken effect."
            }
            false => "This call did not run: the conversation went on without it.",
        };
        Message::tool_result(&self.id, &Json::of(note), true).end()
    }
}

/// Takes text, content blocks, a message or messages.
pub fn given_messages(given: &Json) -> Result<Vec<Json>> {
    let is_block = |item: &Json| item.fields().has("type") && !item.fields().has("role");
    let given = match given.items() {
        Some(messages) if !messages.first().is_some_and(is_block) => messages,
        None if given.fields().has("role") => vec![given.clone()],
        _ if given.is_string() || given.is_array() => {
            vec![object! { "role": "user", "content": given }.end()]
        }
        _ => {
            return Err(error!(
                InvalidInput,
                "an agent's input is text or messages, not {}",
                excerpt(given.text())
            ));
        }
    };
    for role in given.iter().map(|message| Role::read(&message.fields())) {
        if matches!(&role, Role::Other(name) if !name.is_empty()) {
            let error = error!(
                InvalidInput,
                "a message has the role \"{}\"",
                excerpt(role.name())
            );
            return Err(error.hint(
                "The roles are user, assistant and tool. A system prompt is the agent's `system`.",
            ));
        }
    }
    Ok(given)
}

/// Takes what [`given_messages`] does, or `{ messages }`. Providers refuse a call with no result,
/// so any that an abandoned run left open is given one first.
pub fn prepare(state: &State, input: &Json, tasks: &[Abandoned]) -> Result<Json> {
    let fields = input.fields();
    let (given, others) = match fields.get(MESSAGES) {
        Some(given) => (given, fields.without(&[MESSAGES, "refreshTools"])),
        None => (input.clone(), Object::new()),
    };
    let given = given_messages(&given)?;
    let mut abandoned = unanswered_calls(state, tasks);
    for message in given.iter().map(Message::from_json) {
        abandoned.retain(|call| message.answers().as_ref() != Some(&call.id));
    }
    let closed = abandoned.iter().map(Unanswered::result);
    let refreshed = fields
        .flag("refreshTools")
        .then(|| Object::new().with(REFRESHED_AT, &state.count_ever(MESSAGES)));
    Ok(others
        .with(MESSAGES, &closed.chain(given).collect::<Vec<_>>())
        .with(PRIVATE, &refreshed)
        .end())
}

pub fn spent(messages: &mut dyn Iterator<Item = Message>) -> Usage {
    let mut total = Usage::default();
    for message in messages {
        total += message.usage;
        total += message.summary_usage;
    }
    total
}

/// What `ctx.model` and `ctx.run` have spent.
pub fn sum_of(costs: &[Json]) -> Usage {
    let mut total = Usage::default();
    costs
        .iter()
        .for_each(|cost| total += Usage::read(&cost.fields()));
    total
}

/// What a nested agent has spent. Any other graph's effects have each recorded their own cost.
pub fn cost_of_run(state: &State) -> Option<Json> {
    state
        .has_key(PRIVATE)
        .then(|| Json::of(&spent(&mut this_turn(state))))
}

/// The last thing that the model said, and the tokens spent, since the user last spoke.
pub fn summarize(state: &State, costs: &[Json]) -> Object {
    let mut usage = spent(&mut this_turn(state));
    usage += sum_of(costs);
    let last = this_turn(state).find(|message| message.role == Role::Assistant);
    let output = last.as_ref().and_then(|last| last.output.as_ref());
    let finish_reason = last.as_ref().and_then(|last| last.finish_reason);
    object! {
        "text": last.as_ref().map(Message::text).unwrap_or_default(), "output": output,
        "finishReason": finish_reason, "usage": usage,
    }
}
