//! A thread in the store: JSON Lines cut into segments, and a head that every commit must match and
//! replace.

use std::rc::Rc;

use super::{
    head::{Head, checksum},
    recent,
    thread::Thread,
    title::title_key,
};
use crate::{
    error::{Error, Result},
    host::{Change, Store, form},
};

pub const HEAD_PREFIX: &str = "thread/";
pub const LOG_PREFIX: &str = "log/";

const MAX_ID_BYTES: usize = 256;

/// A thread's place in a store, as last seen.
#[derive(Clone)]
pub struct Log {
    pub(super) store: Rc<dyn Store>,
    pub id: String,
    pub head: Head,
    /// The head's text in the store, or `None` if the thread is not there.
    stored: Option<String>,
}

pub fn check_thread_id(id: &str) -> Result<()> {
    if id.is_empty() || id.len() > MAX_ID_BYTES {
        return Err(error!(
            InvalidInput,
            "a thread id must have 1 to {MAX_ID_BYTES} bytes, not {}",
            id.len()
        ));
    }
    Ok(())
}

pub fn head_key(id: &str) -> String {
    format!("{HEAD_PREFIX}{}", form::escape(id))
}

/// The name of the graph that a stored thread belongs to.
pub async fn graph_name(store: &Rc<dyn Store>, id: &str) -> Result<Option<String>> {
    Ok(Log::open(store, id).await?.head.graph)
}

pub fn id_of(head_key: &str) -> String {
    form::unescape(head_key.strip_prefix(HEAD_PREFIX).unwrap_or(head_key))
}

pub fn lease_lost(id: &str) -> Error {
    error!(LeaseLost, "this run no longer holds the thread \"{id}\"")
}

impl Log {
    /// A thread that is taken not to exist. Its first commit checks that.
    pub fn absent(store: &Rc<dyn Store>, id: &str) -> Result<Self> {
        check_thread_id(id)?;
        Ok(Self {
            store: store.clone(),
            id: id.into(),
            head: Head::empty(),
            stored: None,
        })
    }

    /// Reads the head's text and makes nothing of it, which is enough to delete even a damaged
    /// thread.
    pub async fn locate(store: &Rc<dyn Store>, id: &str) -> Result<Self> {
        let log = Self::absent(store, id)?;
        Ok(Self {
            stored: store.get(&head_key(id)).await?,
            ..log
        })
    }

    pub fn parse_head(&mut self) -> Result<()> {
        if let Some(text) = &self.stored {
            self.head = Head::parse(&self.id, text)?;
        }
        Ok(())
    }

    pub async fn open(store: &Rc<dyn Store>, id: &str) -> Result<Self> {
        let mut log = Self::locate(store, id).await?;
        log.parse_head()?;
        Ok(log)
    }

    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    pub fn require(self) -> Result<Self> {
        if self.exists() {
            Ok(self)
        } else {
            Err(error!(UnknownThread, "there is no thread \"{}\"", self.id))
        }
    }

    pub fn busy(&self) -> Error {
        error!(
            ThreadBusy,
            "the thread \"{}\" is in use by another run", self.id
        )
    }

    pub fn check_idle(&self, now: u64) -> Result<()> {
        if self.head.is_held(now) {
            Err(self.busy())
        } else {
            Ok(())
        }
    }

    pub fn check_unsealed(&self) -> Result<()> {
        if self.head.sealed {
            Err(error!(
                ThreadSealed,
                "the thread \"{}\" has been moved away", self.id
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn prefix(&self) -> String {
        format!("{LOG_PREFIX}{}/", form::escape(&self.id))
    }

    /// The thread as this process last had it, if that is how it stands.
    pub(super) fn recall(&self) -> Option<Thread> {
        recent::take(self.store.id()?, &self.id, self.head.checksum)
    }

    /// `thread` must be what this log gives.
    pub fn remember(&self, thread: Thread) {
        // Where others can reach the store, whether a write was sent is always taken from the store
        // itself.
        let may_keep =
            self.store.is_exclusive() || thread.is_finished() && thread.bytes <= recent::MAX_BYTES;
        if let Some(store) = self.store.id().filter(|_| may_keep && self.exists()) {
            recent::keep(store, &self.id, self.head.checksum, thread);
        }
    }

    /// What a commit expects, if the thread must not have changed.
    pub fn expectation(&self) -> (String, Option<String>) {
        (head_key(&self.id), self.stored.clone())
    }

    /// Appends `text` and replaces the head. False, with nothing written, if someone else has
    /// changed the head.
    pub async fn commit(&mut self, text: &str, head: Head) -> Result<bool> {
        self.commit_beside(text, head, Change::default()).await
    }

    /// The same, in one commit with a `change` to other keys of the thread's.
    pub async fn commit_beside(
        &mut self,
        text: &str,
        mut head: Head,
        mut change: Change,
    ) -> Result<bool> {
        let (key, prefix) = (head_key(&self.id), self.prefix());
        change.expect.insert(0, self.expectation());
        head.segments = change.put_segments(&prefix, head.segments, text);
        head.checksum = checksum(Some(head.checksum), text);
        let written = Some(head.text());
        change
            .put
            .extend(written.clone().map(|text| (key.clone(), text)));
        let applied = match self.store.commit(change).await {
            // A commit that threw may have been applied all the same.
            Err(_)
                if self
                    .store
                    .get(&key)
                    .await
                    .is_ok_and(|found| found == written) =>
            {
                true
            }
            outcome => outcome?,
        };
        if applied {
            (self.head, self.stored) = (head, written);
        }
        Ok(applied)
    }

    /// In one commit with `change`. False if someone else has changed the head.
    pub async fn delete(&self, mut change: Change) -> Result<bool> {
        // Taking it out is what forgets it.
        self.recall();
        let segments = self.store.list(&self.prefix(), None, None).await?;
        let keys = segments.into_iter().map(|(key, _)| key);
        change
            .delete
            .extend(keys.chain([head_key(&self.id), title_key(&self.id)]));
        change.expect.insert(0, self.expectation());
        self.store.commit(change).await
    }
}
