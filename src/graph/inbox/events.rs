//! `send`: events for a thread's waits.

use serde::{Deserialize, Serialize};

use super::{
    address::{InboxAddress, OnlyOnce},
    contents::SentEvent,
    mailbox::{Draft, Mailbox},
    nearby::Nearby,
};
use crate::{
    digest::digest,
    error::Result,
    graph::wait::check_event_name,
    host::{Host, random_id},
    json::{Json, keeping_null},
};

/// Of the events that no wait has taken.
const MAX_EVENTS: usize = 1000;
const MAX_PAYLOAD_BYTES: usize = 256 << 10;
const MAX_KEY_BYTES: usize = 256;

/// What an export takes along of an inbox.
#[derive(Serialize, Deserialize)]
pub struct MovedEvents {
    untaken: Vec<MovedEvent>,
    /// The digests of the idempotency keys.
    keys: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct MovedEvent {
    name: String,
    at: u64,
    #[serde(default, deserialize_with = "keeping_null")]
    payload: Option<Json>,
}

fn add_event(
    draft: &mut Draft,
    host: &dyn Host,
    name: &str,
    at: u64,
    payload: &Json,
) -> Result<()> {
    check_event_name(name)?;
    if payload.text().len() > MAX_PAYLOAD_BYTES {
        let error = error!(
            LimitExceeded,
            "the event's payload has more than {MAX_PAYLOAD_BYTES} bytes"
        );
        return Err(error.hint("Send an id, and let the node fetch the rest."));
    }
    if draft.inbox.events.len() >= MAX_EVENTS {
        let error = error!(
            LimitExceeded,
            "the thread has {MAX_EVENTS} events that no wait has taken"
        );
        return Err(error.hint("Check that the event's name is the one that the thread waits for."));
    }
    let parcel = draft.pack(&random_id(host), payload);
    let name = name.into();
    draft.inbox.events.push(SentEvent { parcel, name, at });
    Ok(())
}

impl InboxAddress {
    fn keys_prefix(&self) -> String {
        format!("{}key/", self.prefix())
    }

    /// Stores an event, and has the thread looked at. False if an event of this name came with
    /// this `key` before, whatever its payload was: a webhook's repeats are seldom alike.
    pub async fn send(&self, name: &str, payload: &Json, key: Option<&str>) -> Result<bool> {
        if key.is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES) {
            return Err(error!(
                InvalidInput,
                "an idempotency key must have 1 to {MAX_KEY_BYTES} bytes"
            ));
        }
        let once = key.map(|key| OnlyOnce {
            key: self.keys_prefix() + &digest(&[name, key], 16),
            value: String::new(),
        });
        let place = Nearby::of(self).join_line();
        place.reached().await;
        let add = |draft: &mut Draft| {
            let now = self.host.now();
            add_event(draft, &*self.host, name, now, payload)?;
            draft.wake_by(now);
            Ok(true)
        };
        self.update(once.as_ref(), &add).await
    }
}

impl MovedEvents {
    /// `None` if there is nothing to move.
    pub async fn of(mailbox: &Mailbox) -> Result<Option<Self>> {
        if !mailbox.exists() {
            return Ok(None);
        }
        let (address, mut untaken) = (&mailbox.address, Vec::new());
        for SentEvent { parcel, name, at } in mailbox.inbox().events.iter().cloned() {
            let payload = address.unpack(&parcel).await?;
            untaken.push(MovedEvent { name, at, payload });
        }
        let prefix = address.keys_prefix();
        let keys = address.store.list(&prefix, None, None).await?;
        let digest_in = |(key, _): (String, String)| Some(key.strip_prefix(&prefix)?.to_owned());
        let keys: Vec<_> = keys.into_iter().filter_map(digest_in).collect();
        Ok((!untaken.is_empty() || !keys.is_empty()).then_some(Self { untaken, keys }))
    }

    /// They were sent before any that the inbox has, and so go in front.
    pub fn restore(&self, address: &InboxAddress, draft: &mut Draft) -> Result<()> {
        for MovedEvent { name, at, payload } in &self.untaken {
            let payload = payload.clone().unwrap_or_else(Json::null);
            add_event(draft, &*address.host, name, *at, &payload)?;
        }
        draft.inbox.events.rotate_right(self.untaken.len());
        for key in &self.keys {
            if key.len() > MAX_KEY_BYTES || !key.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
                return Err(error!(InvalidInput, "the export has a malformed event key"));
            }
            let key = address.keys_prefix() + key;
            draft.change.put.push((key, String::new()));
        }
        Ok(())
    }
}
