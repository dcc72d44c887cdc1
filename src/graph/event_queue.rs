//! A run's events on their way to a reader who may be slow.

use std::cell::{Cell, RefCell};

use super::{
    event::{RunEvent, Wanted},
    journal::Journal,
};
use crate::{
    host::{Notify, race},
    json::{Json, Object},
};

/// Past this many unread bytes, the run waits for its reader.
const WAIT_BYTES: usize = 256 << 10;
/// Past this many, events from sources that cannot be made to wait are dropped, and counted.
const DROP_BYTES: usize = 8 << 20;

struct Queued {
    event: Json,
    /// How many records must be stored before it may be seen.
    records: u64,
}

#[derive(Default)]
pub struct EventQueue {
    wanted: Wanted,
    queue: RefCell<Vec<Queued>>,
    bytes: Cell<usize>,
    dropped: Cell<u64>,
    /// Nobody is reading for now, so none are made.
    pub is_muted: Cell<bool>,
    ended: Cell<bool>,
    changed: Notify,
}

impl EventQueue {
    pub fn new(wanted: Wanted) -> Self {
        Self {
            wanted,
            ..Self::default()
        }
    }

    pub fn wants(&self, name: &str) -> bool {
        !self.ended.get() && !self.is_muted.get() && self.wanted.has(name)
    }

    /// Whether an event from a source that cannot wait must be dropped. If so, it is counted.
    pub fn drops(&self, name: &str) -> bool {
        let is_full = self.bytes.get() >= DROP_BYTES;
        if is_full && self.wants(name) {
            self.dropped.set(self.dropped.get() + 1);
        }
        is_full
    }

    /// For an event that the reader [wants](EventQueue::wants).
    pub fn push(&self, journal: &Journal, event: Object) {
        let add = |event: Object| {
            let event = event.end();
            self.bytes.set(self.bytes.get() + event.text().len());
            self.queue.borrow_mut().push(Queued {
                event,
                records: journal.thread().length,
            });
        };
        if self.dropped.get() > 0 {
            add(Object::of(&RunEvent::Lagged {
                dropped: self.dropped.take(),
            }));
        }
        add(event);
        self.changed.wake();
    }

    pub fn has_room(&self) -> bool {
        self.bytes.get() < WAIT_BYTES
    }

    pub async fn wait_for_room(&self) {
        self.changed.until(&|| self.has_room()).await;
    }

    /// No more will come. Events whose records were never stored did not happen.
    pub fn end(&self, journal: &Journal, last: Option<Object>) {
        self.queue
            .borrow_mut()
            .retain(|queued| journal.is_stored(queued.records));
        if let Some(last) = last {
            self.push(journal, last);
        }
        self.ended.set(true);
        self.changed.wake();
    }

    pub async fn ended(&self) {
        self.changed.until(&|| self.ended.get()).await;
    }

    /// All events that may be seen, once there are any. Empty only at the end.
    pub async fn take(&self, journal: &Journal) -> Vec<Json> {
        let is_visible = |queued: &Queued| journal.is_stored(queued.records);
        let ready = || self.ended.get() || self.queue.borrow().first().is_some_and(is_visible);
        race(self.changed.until(&ready), journal.advanced.until(&ready)).await;
        let count = self.queue.borrow().partition_point(is_visible);
        let events: Vec<_> = self
            .queue
            .borrow_mut()
            .drain(..count)
            .map(|queued| queued.event)
            .collect();
        self.bytes
            .set(self.bytes.get() - events.iter().map(|event| event.text().len()).sum::<usize>());
        self.changed.wake();
        events
    }
}
