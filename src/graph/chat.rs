//! What the engine does for a conversation whose user may stop a run, reload, or speak again.
//!
//! A state holds only whole steps, but a chat has shown more than that: the results of the calls
//! that have ended, and the start of a reply. Those are a thread's pending messages. New input
//! keeps what a chat's run has left of them.

use std::cell::RefCell;

use super::{
    channel::one_or_many,
    context::Context,
    record::Address,
    state::{MESSAGES, State},
    thread::{Scope, Thread, Writes},
};
use crate::{
    error::Result,
    json::{Json, Object},
};

/// The reply that a model is in the middle of. Of several at once, the first is kept.
#[derive(Default)]
pub(super) struct PartialReply(RefCell<Option<Written>>);

struct Written {
    at: Address,
    text: String,
    reasoning: String,
}

impl PartialReply {
    /// For when the task at `at` has ended, or begins its reply anew.
    pub fn forget(&self, at: &[usize]) {
        self.0.borrow_mut().take_if(|written| written.at == at);
    }

    pub fn message(&self) -> Option<Json> {
        let written = self.0.borrow();
        let Written {
            text, reasoning, ..
        } = written.as_ref()?;
        let reasoning = Some(reasoning).filter(|reasoning| !reasoning.is_empty());
        let message = object! { "role": "assistant", "content": text, "reasoning": reasoning, "isPartial": true };
        Some(message.end())
    }
}

impl Context {
    /// Adds to the reply that this task is writing, if the run is a chat's.
    pub fn add_to_reply(&self, text: &str, reasoning: &str) {
        let (run, at) = (&self.attempt.run, &self.attempt.at);
        if !run.journal.thread().invocation.is_chat {
            return;
        }
        let mut partial = run.partial.0.borrow_mut();
        let written = partial.get_or_insert_with(|| Written {
            at: at.clone(),
            text: String::new(),
            reasoning: String::new(),
        });
        if written.at == *at {
            written.text += text;
            written.reasoning += reasoning;
        }
    }

    pub fn begin_reply(&self) {
        self.attempt.run.partial.forget(&self.attempt.at);
    }

    /// Whether a chat went on from a write of this tool that may have run. A person must then agree
    /// to its next call, which could be that write again.
    pub fn is_doubted(&self, tool: &str) -> bool {
        let thread = self.attempt.run.journal.thread();
        thread.doubted.iter().any(|each| each.name == tool)
    }
}

/// Two requests with one message may both have found the thread without it. The second must not
/// begin the turn again, however late it comes.
pub(super) fn check_is_new(state: &State, input: &Json) -> Result<()> {
    let messages = input.fields().items(MESSAGES);
    let mut ids = messages
        .iter()
        .filter_map(|each| each.fields().string("id"));
    match ids.any(|id| state.member(MESSAGES, &id).is_some()) {
        true => Err(error!(ThreadBusy, "another run has taken this message")),
        false => Ok(()),
    }
}

fn messages_in(writes: Writes) -> impl Iterator<Item = Json> {
    let lists = writes.into_iter().filter(|(key, _)| key == MESSAGES);
    let messages = lists.flat_map(|(_, list)| one_or_many(&list));
    messages.filter(|message| !message.fields().flag("remove"))
}

/// What the tasks of the open step that have ended will add.
fn finished_messages(scope: &Scope) -> impl Iterator<Item = Json> {
    let writes = scope.tasks.iter().map(|task| task.writes(&scope.state));
    writes.flat_map(messages_in)
}

/// What its unfinished subgraphs have added to the same conversation so far.
pub(super) fn unfinished_messages(scope: &Scope) -> Vec<Json> {
    let open = scope.tasks.iter().filter(|task| task.outcome.is_none());
    let mut messages = Vec::new();
    for child in open.filter_map(|task| task.child.as_deref()) {
        if child.shares_state && child.state.has_messages() {
            messages.extend(messages_in(child.writes_to(&scope.state)));
            messages.extend(finished_messages(child));
            messages.extend(unfinished_messages(child));
        }
    }
    messages
}

/// The member `pendingMessages`, if there are any.
pub(super) fn pending_member(thread: &Thread, partial: Option<Json>) -> Object {
    if !thread.root.state.has_messages() {
        return Object::new();
    }
    let pending: Vec<_> = finished_messages(&thread.root)
        .chain(unfinished_messages(&thread.root))
        .chain(partial)
        .collect();
    object! { "pendingMessages": (!pending.is_empty()).then_some(pending) }
}

/// The messages that new input is to keep, beside those of the tasks that have ended.
pub(super) fn left_messages(thread: &Thread) -> Vec<Json> {
    if !thread.invocation.is_chat || !thread.root.state.has_messages() {
        return Vec::new();
    }
    let mut messages = unfinished_messages(&thread.root);
    messages.extend(thread.end.as_ref().and_then(|end| end.partial.clone()));
    messages
}
