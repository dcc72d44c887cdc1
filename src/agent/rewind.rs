//! Going back to one of the user's messages, to regenerate a reply or to edit the message.
//!
//! Dropping a turn does not undo its writes. So the model is told of them, in a message that takes
//! the place of what was dropped.

use super::{
    audit::Audit,
    conversation::{MESSAGES, is_request},
    handoff::active_key,
};
use crate::{
    error::{Result, excerpt},
    graph::{Activity, PRIVATE, Past, Rewind, State},
    json::{Json, Object},
    model::Message,
};

/// Of more, the model is told the latest.
const MAX_TOLD_WRITES: usize = 100;

pub fn rewind(target: &Json, state: &State, past: &Past) -> Result<Rewind> {
    let keep = place_of(target, state)?;
    let note = note_of(&dropped_writes(keep, past)?)
        .map(|text| vec![object! { "role": "user", "content": text, "isReminder": true }]);
    let update = Object::new()
        .with(MESSAGES, &note)
        .with(PRIVATE, &handing_back(keep, state, past));
    Ok(Rewind {
        keep,
        update: update.end(),
    })
}

/// `target` is a message's id or its place.
fn place_of(target: &Json, state: &State) -> Result<usize> {
    let is_named = |(place, message): &(usize, &Json)| match target.string() {
        Some(id) => message.fields().is("id", &id),
        None => target.count() == Some(*place as u64),
    };
    match state.items(MESSAGES).enumerate().find(is_named) {
        Some((place, message)) if is_request(&Message::from_json(message)) => Ok(place),
        _ => {
            let target = excerpt(target.text());
            let error = error!(
                InvalidInput,
                "`rewind` is {target}, and the thread has no such message of the user's"
            );
            Err(error.hint("Give the message's id, or its index in state.messages."))
        }
    }
}

/// The writes that were made while the conversation had more than `keep` messages.
fn dropped_writes(keep: usize, past: &Past) -> Result<Vec<String>> {
    let (mut audit, mut dropped) = (Audit::default(), Vec::new());
    past.each_activity(&mut |activity, moment| {
        // The note that an earlier rewind left further back stays, and tells of those before it.
        if matches!(activity, Activity::Rewind { keep: earlier } if earlier < keep) {
            dropped.clear();
        }
        let known = audit.entries.len();
        audit.add(activity, moment);
        if moment.state().count(MESSAGES) > keep {
            dropped.extend(known..audit.entries.len());
        }
    })?;
    let writes = dropped.iter().map(|place| audit.entries[*place].as_write());
    Ok(writes.flatten().collect())
}

fn note_of(writes: &[String]) -> Option<String> {
    writes.first()?;
    let untold = writes.len().saturating_sub(MAX_TOLD_WRITES);
    let mut note = "[The user has gone back in this conversation, so an earlier attempt at what follows is no longer \
                    shown. The calls that it made were not undone. Do not make them again, unless the user asks for \
                    that knowing of them."
        .to_owned();
    if untold > 0 {
        note += &format!("\n- {untold} calls that are not listed.");
    }
    for write in &writes[untold..] {
        note.extend(["\n- ", write]);
    }
    Some(note + "]")
}

/// Gives the conversation back to the agent that first answered the dropped message.
fn handing_back(keep: usize, state: &State, past: &Past) -> Option<Object> {
    let key = active_key(past.graph.settings.name.as_deref()?);
    state.member(PRIVATE, &key)?;
    let mut dropped = state.items(MESSAGES).skip(keep);
    let agent = dropped.find_map(|message| message.fields().string("agent"))?;
    Some(Object::new().with(&key, &agent))
}
