//! Idempotency keys. A request that repeats a key gets the run that the key started, not a new one.

use std::{cell::RefCell, rc::Rc};

use serde::{Deserialize, Serialize};

use super::metadata::FORMAT_VERSION;
use crate::{
    digest::digest,
    error::Result,
    graph::{OnlyOnce, Run},
    host::{Change, Store, Work},
    json::{Json, encode_to_string},
};

/// A caller's key, and the body that it came with.
pub struct IdempotencyKey {
    store_key: String,
    body_hash: String,
}

/// The run that a key started. Users have this record on disk: see `docs/storage.md`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KeyRecord {
    version: u64,
    #[serde(rename = "request")]
    body_hash: String,
    /// How many records the thread had before the run.
    #[serde(rename = "from")]
    pub began_after: u64,
    /// The first release did not store this.
    pub trace_id: Option<String>,
    /// Set if the input was queued, in place of the two above.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ticket: Option<String>,
}

fn store_key(key: &str) -> String {
    format!("worker/key/{}", digest(&[key], 16))
}

/// A damaged record matches no body, so its key cannot start a second run.
async fn read(store: &dyn Store, store_key: &str) -> Result<Option<KeyRecord>> {
    let text = store.get(store_key).await?;
    Ok(text.map(|text| Json::trusted(text).decode().unwrap_or_default()))
}

impl IdempotencyKey {
    /// The run that `key` has started, whatever its body was.
    pub async fn find(key: &str, store: &dyn Store) -> Result<Option<KeyRecord>> {
        read(store, &store_key(key)).await
    }

    /// What to store with the input that the key has queued.
    pub fn for_queued(self, ticket: &str) -> OnlyOnce {
        let record = KeyRecord {
            version: FORMAT_VERSION,
            body_hash: self.body_hash,
            ticket: Some(ticket.into()),
            ..KeyRecord::default()
        };
        OnlyOnce {
            key: self.store_key,
            value: encode_to_string(&record),
        }
    }

    pub fn new(key: &str, body: &Json) -> Self {
        Self {
            store_key: store_key(key),
            body_hash: digest(&[body.canonical().text()], 16),
        }
    }

    /// The run that this key has started, if any. Fails if that run was asked for with another
    /// body.
    pub async fn earlier_run(&self, store: &dyn Store) -> Result<Option<KeyRecord>> {
        let Some(record) = read(store, &self.store_key).await? else {
            return Ok(None);
        };
        if record.body_hash != self.body_hash {
            return Err(error!(
                KeyReused,
                "this key has started a run with another body"
            ));
        }
        Ok(Some(record))
    }
}

/// A store that commits a key together with its run's first records, so that a crash cannot leave
/// one without the other.
pub struct KeyedStore {
    store: Rc<dyn Store>,
    pending: RefCell<Option<(String, String)>>,
}

impl KeyedStore {
    pub fn new(store: Rc<dyn Store>) -> Self {
        Self {
            store,
            pending: RefCell::default(),
        }
    }

    /// Has the next commit record that `key` started `run`.
    pub fn add_to_next_commit(&self, key: IdempotencyKey, run: &Run) {
        let record = KeyRecord {
            version: FORMAT_VERSION,
            body_hash: key.body_hash,
            began_after: run.began_after(),
            trace_id: Some(run.trace_id().into()),
            ticket: None,
        };
        self.pending
            .replace(Some((key.store_key, encode_to_string(&record))));
    }
}

impl Store for KeyedStore {
    fn id(&self) -> Option<usize> {
        self.store.id()
    }

    fn is_exclusive(&self) -> bool {
        self.store.is_exclusive()
    }

    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        self.store.get(key)
    }

    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Work<'static, Vec<(String, String)>> {
        self.store.list(prefix, after, limit)
    }

    fn commit(&self, mut change: Change) -> Work<'static, bool> {
        change.put.extend(self.pending.take());
        self.store.commit(change)
    }
}
