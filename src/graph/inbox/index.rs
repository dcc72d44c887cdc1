//! The threads that are to be woken, in order of time, so that a waker reads only those that are
//! due.
//!
//! No commit spans a thread and this index. So an entry is put before the commit that needs it, and
//! deleted after the one that does not. A crash leaves an entry too many, and never one too few.

use serde::{Deserialize, Serialize};

use super::address::InboxAddress;
use crate::{
    error::Result,
    graph::Threads,
    host::{Change, form, random_id},
    json::encode_to_string,
};

pub const DUE_PREFIX: &str = "due/";

/// Enough for any time that JavaScript has.
const TIME_DIGITS: usize = 16;

/// An entry's value.
#[derive(Serialize, Deserialize)]
struct Entry {
    thread: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<String>,
}

/// An entry, as a waker has read it.
#[derive(Serialize, Deserialize)]
pub struct DueThread {
    pub key: String,
    pub at: u64,
    pub thread: String,
    /// The user in whose part of the store the thread is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
}

/// Each graph has an index of its own, since no other can run its threads.
pub(super) fn prefix(graph: Option<&str>) -> String {
    format!("{DUE_PREFIX}{}/", form::escape(graph.unwrap_or_default()))
}

impl InboxAddress {
    /// Gives the entry's key, which no other entry has had.
    pub(super) async fn add_to_index(&self, at: u64) -> Result<String> {
        let (prefix, unique) = (prefix(self.graph.as_deref()), random_id(&*self.host));
        let key = format!("{prefix}{at:0TIME_DIGITS$}/{unique}");
        let entry = Entry {
            thread: self.thread.clone(),
            owner: self.store.owner().map(Into::into),
        };
        self.store
            .commit(Change {
                put: vec![(key.clone(), encode_to_string(&entry))],
                ..Change::default()
            })
            .await?;
        Ok(key)
    }

    /// If this fails, the waker that meets the entry deletes it.
    pub(super) async fn remove_from_index(&self, key: String) {
        let change = Change {
            delete: vec![key],
            ..Change::default()
        };
        _ = self.store.commit(change).await;
    }

    /// Deletes an entry unless the inbox names it. False if it is gone.
    pub(super) async fn check_entry(&self, key: &str) -> Result<bool> {
        let mut mailbox = self.open().await?;
        if mailbox.index_key() == Some(key) {
            return Ok(true);
        }
        if self.store.get(key).await?.is_none() {
            return Ok(false);
        }
        // Whoever put it may be about to name it. With the inbox changed they must begin again.
        if mailbox.fence().await? {
            self.remove_from_index(key.into()).await;
        }
        Ok(false)
    }
}

impl Threads {
    /// A page of this graph's index. An entry that cannot be read names no thread.
    pub async fn index(&self, after: Option<&str>, limit: usize) -> Result<Vec<DueThread>> {
        let prefix = prefix(self.graph.settings.name.as_deref());
        let read = |(key, value): (String, String)| {
            let Entry { thread, owner } = serde_json::from_str(&value).ok()?;
            let at = key.get(prefix.len()..)?.get(..TIME_DIGITS)?.parse().ok()?;
            Some(DueThread {
                key,
                at,
                thread,
                owner,
            })
        };
        let entries = self.store.list(&prefix, after, Some(limit)).await?;
        Ok(entries.into_iter().filter_map(read).collect())
    }
}
