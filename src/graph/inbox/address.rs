//! Changing a thread's inbox from outside its run.

use std::rc::Rc;

use super::{
    mailbox::{Draft, Mailbox},
    nearby::Nearby,
};
use crate::{
    error::{Result, quoted},
    graph::{Threads, check_thread_id, log::Log},
    host::{Host, Store, backoff},
};

/// Callers who collide wait about this long at first, and never over 64 times as long.
const RETRY_MS: u64 = 2;
const MAX_DOUBLINGS: u64 = 7;

/// Where one thread's inbox is. Neither need exist.
#[derive(Clone)]
pub struct InboxAddress {
    pub host: Rc<dyn Host>,
    pub store: Rc<dyn Store>,
    /// The name of the thread's graph.
    pub graph: Option<String>,
    pub thread: String,
}

/// A record that is stored with a change, and whose presence keeps that from being made again.
pub struct OnlyOnce {
    pub key: String,
    pub value: String,
}

impl Threads {
    pub fn inbox(&self, id: &str) -> Result<InboxAddress> {
        check_thread_id(id)?;
        Ok(InboxAddress {
            host: self.host.clone(),
            store: self.store.clone(),
            graph: self.graph.settings.name.clone(),
            thread: id.into(),
        })
    }
}

impl InboxAddress {
    /// When the thread next has something to do.
    pub async fn wakes_at(&self) -> Result<Option<u64>> {
        Ok(self.open().await?.wakes_at())
    }

    pub async fn exists(&self) -> Result<bool> {
        Ok(self.locate().await?.exists())
    }

    /// Commits what `edit` makes of the inbox, however often others come between. False if `edit`
    /// gives false, or the change has been made before.
    pub(super) async fn update(
        &self,
        once: Option<&OnlyOnce>,
        edit: &dyn Fn(&mut Draft) -> Result<bool>,
    ) -> Result<bool> {
        let mut collisions = 0;
        loop {
            let mut mailbox = self.open().await?;
            let mut draft = mailbox.draft();
            if let Some(OnlyOnce { key, value }) = once {
                if self.store.get(key).await?.is_some() {
                    return Ok(false);
                }
                draft.change.put.push((key.clone(), value.clone()));
            }
            if !edit(&mut draft)? {
                return Ok(false);
            }
            if self.commit_if_open(&mut mailbox, draft).await? {
                Nearby::of(self).announce();
                return Ok(true);
            }
            collisions = MAX_DOUBLINGS.min(collisions + 1);
            let pause = backoff(&*self.host, RETRY_MS, collisions);
            self.host.sleep(pause).await;
        }
    }

    /// Sealing changes an inbox that exists. So if the thread is open once the inbox is there, it
    /// is open when the commit succeeds.
    async fn commit_if_open(&self, mailbox: &mut Mailbox, draft: Draft) -> Result<bool> {
        self.check_thread().await?;
        if !mailbox.exists() {
            if !mailbox.renew().await? {
                return Ok(false);
            }
            self.check_thread().await?;
        }
        mailbox.commit(draft, None).await
    }

    async fn check_thread(&self) -> Result<()> {
        let log = Log::open(&self.store, &self.thread).await?;
        // A store with one holder has one thread, and its holder knows the graph.
        if log.exists() && log.head.graph != self.graph && !self.store.is_exclusive() {
            return Err(error!(
                ThreadMismatch,
                "the thread \"{}\" belongs to another graph: that one's name is {}, and this one's {}",
                self.thread,
                quoted(log.head.graph.as_deref()),
                quoted(self.graph.as_deref())
            ));
        }
        log.check_unsealed()
    }
}
