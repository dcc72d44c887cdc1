//! The record that a thread's object stores beside the thread's log.
//!
//! Users have this record on disk. Read `docs/storage.md` before changing it.

use std::ops::Not;

use serde::{Deserialize, Serialize};

use crate::edge::identity::Identity;

pub const METADATA_KEY: &str = "worker/note";
/// The version of the Worker's own records: this one, and that of an idempotency key.
pub const FORMAT_VERSION: u64 = 1;

/// What an alarm needs to know, since it comes with no request. An object without it has no thread.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Metadata {
    pub version: u64,
    /// The owner's key.
    pub user: String,
    /// The owner as they last signed in. The first release did not store this.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<Identity>,
    pub thread: String,
    /// The Worker's name for the thread's graph. Without it, that is the name in the log.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph: Option<String>,
    /// The thread was made for a run whose caller named none.
    #[serde(skip_serializing_if = "Not::not")]
    pub temporary: bool,
    /// A run or an import has begun, and the user's list has not yet been told how it ended.
    #[serde(skip_serializing_if = "Not::not")]
    pub unsettled: bool,
    /// While `unsettled`, whether the work is a run. An import is not resumed.
    #[serde(rename = "runs", skip_serializing_if = "Option::is_none")]
    pub is_run: Option<bool>,
    /// While `unsettled`, the trace that a resumed run goes on with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub traceparent: Option<String>,
    /// When the thread is to be deleted, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<u64>,
    /// When the thread has something to do: a wait ends, or queued or scheduled input is to run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wakes_at: Option<u64>,
    /// While `unsettled`, how often the run has been resumed after its object died.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recoveries: Option<u64>,
}

impl Metadata {
    pub fn owner(&self) -> Identity {
        self.owner
            .clone()
            .unwrap_or_else(|| Identity::of_key(&self.user))
    }

    /// The record once no work is unfinished.
    pub fn settled(self, expires_at: Option<u64>, wakes_at: Option<u64>) -> Self {
        Self {
            unsettled: false,
            is_run: None,
            traceparent: None,
            recoveries: None,
            expires_at,
            wakes_at,
            ..self
        }
    }
}
