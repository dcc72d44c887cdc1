//! A run's events on their way to a reader who may be slow.

use std::cell::{Cell, RefCell};

use super::journal::Journal;
use crate::{
    host::{Notify, race},
    json::{Json, Object},
};

/// Past this many unread bytes, the run waits for its reader.
const WAIT_BYTES: usize = 256 << 10;
/// Past this many, events from sources that cannot be made to wait are dropped, and counted.
const DROP_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct Events {
    /// The types that the reader wants; `None` for all.
    wanted: Option<Vec<String>>,
    /// Each event with the number of records that must be stored before it may be seen.
    queue: RefCell<Vec<(u64, Json)>>,
    bytes: Cell<usize>,
    dropped: Cell<u64>,
    /// Nobody is reading for now, so none are made.
    pub is_muted: Cell<bool>,
    ended: Cell<bool>,
    changed: Notify,
}

impl Events {
    pub fn new(wanted: Option<Vec<String>>) -> Self {
        Self { wanted, ..Self::default() }
    }

    pub fn wants(&self, kind: &str) -> bool {
        !self.ended.get()
            && !self.is_muted.get()
            && self.wanted.as_ref().is_none_or(|wanted| wanted.iter().any(|each| each == kind))
    }

    pub fn push(&self, journal: &Journal, kind: &str, details: &dyn Fn() -> Object) {
        if self.wants(kind) {
            self.enqueue(journal, object! { "type": kind }.and(&details()));
        }
    }

    pub fn push_or_drop(&self, journal: &Journal, kind: &str, details: &dyn Fn() -> Object) {
        if self.bytes.get() < DROP_BYTES {
            self.push(journal, kind, details);
        } else if self.wants(kind) {
            self.dropped.set(self.dropped.get() + 1);
        }
    }

    fn enqueue(&self, journal: &Journal, event: Object) {
        let add = |event: Object| {
            let event = event.end();
            self.bytes.set(self.bytes.get() + event.text().len());
            self.queue.borrow_mut().push((journal.thread().length, event));
        };
        if self.dropped.get() > 0 {
            add(object! { "type": "lagged", "dropped": self.dropped.take() });
        }
        add(event);
        self.changed.wake();
    }

    pub fn has_room(&self) -> bool {
        self.bytes.get() < WAIT_BYTES
    }

    pub async fn room(&self) {
        self.changed.until(&|| self.has_room()).await;
    }

    /// No more will come. Events whose records were never stored did not happen.
    pub fn end(&self, journal: &Journal, last: Option<Object>) {
        self.queue.borrow_mut().retain(|(records, _)| journal.is_stored(*records));
        if let Some(last) = last {
            self.enqueue(journal, last);
        }
        self.ended.set(true);
        self.changed.wake();
    }

    pub async fn ended(&self) {
        self.changed.until(&|| self.ended.get()).await;
    }

    /// All events that may be seen, once there are any. Empty only at the end.
    pub async fn take(&self, journal: &Journal) -> Vec<Json> {
        let is_visible = |(records, _): &(u64, Json)| journal.is_stored(*records);
        let ready = || self.ended.get() || self.queue.borrow().first().is_some_and(is_visible);
        race(self.changed.until(&ready), journal.advanced.until(&ready)).await;
        let count = self.queue.borrow().partition_point(is_visible);
        let events: Vec<_> = self.queue.borrow_mut().drain(..count).map(|(_, event)| event).collect();
        self.bytes.set(self.bytes.get() - events.iter().map(|event| event.text().len()).sum::<usize>());
        self.changed.wake();
        events
    }
}
