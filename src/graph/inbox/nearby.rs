//! What the callers in one process share about a thread, so that they go in the order of their
//! calls and hear of each other at once. Nothing depends on it but order and speed.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeSet, HashMap},
    rc::{Rc, Weak},
};

use super::address::InboxAddress;
use crate::host::{Host, Notify, timeout};

/// Workers may abandon a request without running its destructors, and its place would block the
/// line.
const PATIENCE_MS: u64 = 2000;
const POLL_MS: u64 = 5;

/// A store's id and a thread's.
type Key = (usize, String);

thread_local! {
    static THREADS: RefCell<HashMap<Key, Weak<Shared>>> = RefCell::default();
}

#[derive(Default)]
struct Shared {
    key: Option<Key>,
    line: RefCell<BTreeSet<u64>>,
    last_place: Cell<u64>,
    announcements: Cell<u64>,
    changed: Notify,
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(key) = &self.key {
            THREADS.with_borrow_mut(|threads| threads.remove(key));
        }
    }
}

#[derive(Clone)]
pub struct Nearby {
    shared: Rc<Shared>,
    host: Rc<dyn Host>,
    /// One request of a Worker must not wake another.
    must_poll: bool,
    heard: Cell<u64>,
}

/// A caller's place in the line, until it is dropped.
pub struct Place {
    nearby: Nearby,
    number: u64,
}

impl Nearby {
    pub fn of(address: &InboxAddress) -> Self {
        let join = |store| {
            let key = (store, address.thread.clone());
            THREADS.with_borrow_mut(|threads| {
                threads
                    .get(&key)
                    .and_then(Weak::upgrade)
                    .unwrap_or_else(|| {
                        let mut shared = Shared::default();
                        shared.key = Some(key.clone());
                        let shared = Rc::new(shared);
                        threads.insert(key, Rc::downgrade(&shared));
                        shared
                    })
            })
        };
        let shared = address.store.id().map(join).unwrap_or_default();
        Self {
            heard: shared.announcements.clone(),
            shared,
            host: address.host.clone(),
            must_poll: address.host.is_request_scoped() && !address.store.is_exclusive(),
        }
    }

    /// Says that the inbox has changed, or that the thread is free.
    pub fn announce(&self) {
        let announcements = &self.shared.announcements;
        announcements.set(announcements.get() + 1);
        self.shared.changed.wake();
    }

    /// Resolves once there is an announcement that this caller has not heard, or after `poll_ms`,
    /// since another process makes none.
    pub async fn news(&self, poll_ms: Option<u64>) {
        let has_news = || self.shared.announcements.get() != self.heard.get();
        let news = self.shared.changed.until(&has_news);
        match poll_ms {
            Some(ms) if self.must_poll => self.host.sleep(ms).await,
            Some(ms) => _ = timeout(&*self.host, ms, news).await,
            None => news.await,
        }
        self.heard.set(self.shared.announcements.get());
    }

    pub fn join_line(&self) -> Place {
        let number = self.shared.last_place.get() + 1;
        self.shared.last_place.set(number);
        self.shared.line.borrow_mut().insert(number);
        Place {
            nearby: self.clone(),
            number,
        }
    }
}

impl Place {
    /// Resolves when those who came before have left.
    pub async fn reached(&self) {
        let Nearby { shared, host, .. } = &self.nearby;
        let is_first = || shared.line.borrow().first() == Some(&self.number);
        if !self.nearby.must_poll {
            return shared.changed.until(&is_first).await;
        }
        let gives_up_at = host.now() + PATIENCE_MS;
        while !is_first() && host.now() < gives_up_at {
            host.sleep(POLL_MS).await;
        }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let shared = &self.nearby.shared;
        shared.line.borrow_mut().remove(&self.number);
        shared.changed.wake();
    }
}
