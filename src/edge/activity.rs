//! The latest retries, failovers and wire messages of the operator's own view, for the console.
//!
//! They are only in the memory of the isolate where they happened, so a thread's are asked of its
//! object. No other user's are kept, since a server's messages show more than their rules allow.

use std::{cell::RefCell, collections::VecDeque};

use super::{gate::Gate, identity::OPERATOR};
use crate::{
    error::Result,
    host::{Host, random_id},
    json::Json,
};

const KINDS: [&str; 3] = ["retry", "failover", "wire"];
const MAX_ENTRIES: usize = 200;
/// A longer message is kept as the start of its text.
const MAX_MESSAGE_BYTES: usize = 20_000;

#[derive(Default)]
pub struct Activity(RefCell<VecDeque<(u64, Json)>>);

impl Activity {
    pub fn note(&self, event: &Json, host: &dyn Host) {
        let event = event.fields();
        if !event.is("user", OPERATOR) || !KINDS.iter().any(|kind| event.is("type", kind)) {
            return;
        }
        let message = event.get("message").map(|message| match message.text() {
            text if text.len() <= MAX_MESSAGE_BYTES => message.clone(),
            text => Json::of(&text[..text.floor_char_boundary(MAX_MESSAGE_BYTES)]),
        });
        let at = host.now();
        let entry = object! { "id": random_id(host), "at": at, "message": message };
        let mut entries = self.0.borrow_mut();
        if entries.len() == MAX_ENTRIES {
            entries.pop_front();
        }
        entries.push_back((at, entry.and(&event.without(&["message", "user"])).end()));
    }

    /// Those from the time `since` on, oldest first.
    pub fn read(&self, gate: &Gate, since: Option<u64>) -> Result<Json> {
        if !gate.is_own() || !gate.owner.is_operator() {
            return Err(error!(
                Forbidden,
                "only the holder of WAYPOST_TOKEN has an activity log"
            ));
        }
        let entries = self.0.borrow();
        let wanted = entries.iter().filter(|(at, _)| Some(*at) >= since);
        Ok(Json::of(
            &wanted.map(|(_, entry)| entry).collect::<Vec<_>>(),
        ))
    }
}
