//! A thread's head: the one value that every commit to the thread must match and replace.

use std::hash::Hasher;

use fnv::FnvHasher;
use serde::{Deserialize, Serialize};

use super::{
    line::{self, FORMAT_VERSION, TooNew},
    report::ThreadInfo,
    status::Status,
    wait::Waiting,
};
use crate::{
    error::{Error, Result},
    json::encode_to_string,
};

#[derive(Clone)]
pub struct Head {
    /// The name of the thread's graph.
    pub graph: Option<String>,
    /// From its first message. One that it has been given lies [beside the log](super::title).
    pub title: Option<String>,
    pub segments: u64,
    pub checksum: u64,
    pub status: Status,
    pub updated_at: u64,
    pub lease: Option<Lease>,
    /// Exported, and never to run again from this store.
    pub sealed: bool,
    /// Begun with no thread id, and deleted once it is done.
    pub temporary: bool,
    /// Its inbox existed when a run last looked.
    pub has_inbox: bool,
    pub waiting: Option<Waiting>,
}

#[derive(Clone)]
pub struct Lease {
    pub holder: String,
    pub until: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct StoredHead {
    version: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    graph: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
    segments: u64,
    /// In decimal, since JavaScript would round it as a number.
    checksum: String,
    status: Status,
    updated_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    holder: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    sealed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    temporary: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    inbox: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    waiting: Option<Waiting>,
}

/// Goes on from the checksum of the text before, or from `None` at the start.
pub fn checksum(before: Option<u64>, text: &str) -> u64 {
    let mut hasher = before.map_or_else(FnvHasher::default, FnvHasher::with_key);
    hasher.write(text.as_bytes());
    hasher.finish()
}

pub fn damaged(id: &str, why: &str) -> Error {
    error!(ThreadDamaged, "the thread \"{id}\" is damaged: {why}")
}

pub fn too_new(
    id: &str,
    TooNew {
        version,
        newest_known,
    }: TooNew,
) -> Error {
    error!(
        ThreadTooNew,
        "the thread \"{id}\" has format version {version}, and this release reads up to {newest_known}"
    )
}

impl Head {
    /// That of a thread with no records.
    pub fn empty() -> Self {
        Self {
            graph: None,
            title: None,
            segments: 0,
            checksum: checksum(None, ""),
            status: Status::Done,
            updated_at: 0,
            lease: None,
            sealed: false,
            temporary: false,
            has_inbox: false,
            waiting: None,
        }
    }

    pub fn parse(id: &str, text: &str) -> Result<Self> {
        let stored = serde_json::from_str::<StoredHead>(text).ok();
        if stored
            .as_ref()
            .is_none_or(|stored| stored.version != FORMAT_VERSION)
        {
            line::check_version(text).map_err(|newer| too_new(id, newer))?;
        }
        stored
            .and_then(Self::from_stored)
            .ok_or_else(|| damaged(id, "its head cannot be read"))
    }

    fn from_stored(stored: StoredHead) -> Option<Self> {
        Some(Self {
            graph: stored.graph,
            title: stored.title,
            segments: stored.segments,
            checksum: stored.checksum.parse().ok()?,
            status: stored.status,
            updated_at: stored.updated_at,
            lease: stored
                .holder
                .zip(stored.until)
                .map(|(holder, until)| Lease { holder, until }),
            sealed: stored.sealed,
            temporary: stored.temporary,
            has_inbox: stored.inbox,
            waiting: stored.waiting,
        })
    }

    pub fn text(&self) -> String {
        encode_to_string(&StoredHead {
            version: FORMAT_VERSION,
            graph: self.graph.clone(),
            title: self.title.clone(),
            segments: self.segments,
            checksum: self.checksum.to_string(),
            status: self.status,
            updated_at: self.updated_at,
            holder: self.lease.as_ref().map(|lease| lease.holder.clone()),
            until: self.lease.as_ref().map(|lease| lease.until),
            sealed: self.sealed,
            temporary: self.temporary,
            inbox: self.has_inbox,
            waiting: self.waiting.clone(),
        })
    }

    pub fn is_held(&self, now: u64) -> bool {
        self.lease.as_ref().is_some_and(|lease| now < lease.until)
    }

    /// If not, no input is queued, and most runs are spared a read.
    pub fn may_have_inbox(&self) -> bool {
        self.has_inbox || self.status != Status::Done || self.lease.is_some()
    }

    pub fn describe(&self, id: &str, now: u64) -> ThreadInfo {
        let status = match self.status {
            _ if self.is_held(now) => Status::Running,
            Status::Running => Status::Crashed,
            status => status,
        };
        ThreadInfo {
            thread: id.into(),
            graph: self.graph.clone(),
            title: self.title.clone(),
            status,
            updated_at: Some(self.updated_at),
            sealed: Some(self.sealed),
            waiting: self.waiting.clone(),
        }
    }
}
