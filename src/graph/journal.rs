//! A run's records, from when they take effect until the [writer](super::writer) has stored them.

use std::{
    cell::{Cell, Ref, RefCell},
    mem,
};

use futures::future;

use super::{inbox::contents::Taking, line, log::Log, record::Record, thread::Thread};
use crate::{
    error::{Error, Result},
    host::Notify,
};

pub struct Journal {
    thread: RefCell<Thread>,
    unwritten: RefCell<Batch>,
    /// How many records are safe in the store.
    stored: Cell<u64>,
    /// A run with no thread id writes nothing, unless it turns out that it can be resumed.
    pub deferred: bool,
    closing: Cell<bool>,
    failure: RefCell<Option<Error>>,
    /// The log, once all has been written to it.
    written: Cell<Option<Box<Log>>>,
    appended: Notify,
    /// Woken when `stored` grows.
    pub advanced: Notify,
}

/// What goes into one commit.
#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    pub takings: Vec<Taking>,
}

impl Journal {
    /// `thread` has taken in the records of `opening` already, but the store has not.
    pub fn new(thread: Thread, opening: Batch, deferred: bool) -> Self {
        Self {
            stored: Cell::new(thread.length - opening.records.len() as u64),
            thread: RefCell::new(thread),
            unwritten: RefCell::new(opening),
            deferred,
            closing: Cell::default(),
            failure: RefCell::default(),
            written: Cell::default(),
            appended: Notify::default(),
            advanced: Notify::default(),
        }
    }

    pub fn thread(&self) -> Ref<'_, Thread> {
        self.thread.borrow()
    }

    /// Takes effect at once, and reaches the store soon.
    pub fn append(&self, record: Record) {
        let applied = self.thread.borrow_mut().apply(&record);
        debug_assert!(
            applied.is_some(),
            "the engine wrote a record that does not fit: {}",
            line::write(record)
        );
        let records = &mut self.unwritten.borrow_mut().records;
        records.extend(applied.map(|()| record));
        self.appended.wake();
    }

    /// Goes into the same commit as the record that is appended next.
    pub fn take_from_inbox(&self, ticket: &str) {
        self.unwritten.borrow_mut().takings.push(Taking::of(ticket));
    }

    pub fn is_stored(&self, number: u64) -> bool {
        self.deferred || number <= self.stored.get()
    }

    /// Resolves once every record so far is stored. If that fails, the run is dropped instead.
    pub async fn flush(&self) {
        let length = self.thread().length;
        self.advanced.until(&|| self.is_stored(length)).await;
    }

    /// Asks the writer to store what is left, give up the lease and return.
    pub fn close(&self) {
        self.closing.set(true);
        self.appended.wake();
    }

    pub fn is_closing(&self) -> bool {
        self.closing.get()
    }

    /// Drops the run as a failed commit would, with no end in the log.
    pub fn fail(&self, error: Error) {
        self.failure.borrow_mut().get_or_insert(error);
        self.appended.wake();
    }

    /// For a read of the store. Its failure is no node's, and no code of the app's may catch it.
    pub async fn needs<T>(&self, read: impl Future<Output = Result<T>>) -> T {
        match read.await {
            Ok(value) => value,
            Err(error) => {
                self.fail(error);
                future::pending().await
            }
        }
    }

    /// Resolves when the writer has something to do.
    pub async fn has_work(&self) {
        let has_records = || !self.deferred && !self.unwritten.borrow().records.is_empty();
        self.appended
            .until(&|| self.closing.get() || self.failure.borrow().is_some() || has_records())
            .await;
    }

    pub fn check(&self) -> Result<()> {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    pub fn take_batch(&self) -> Batch {
        mem::take(&mut self.unwritten.borrow_mut())
    }

    /// The store now has `length` records, of which the last took `bytes`.
    pub fn note_stored(&self, length: u64, bytes: usize) {
        self.stored.set(length);
        self.thread.borrow_mut().bytes += bytes;
        self.advanced.wake();
    }

    /// For when all is in `log`, whose thread can then be remembered.
    pub fn note_written(&self, log: &Log) {
        self.written.set(Some(Box::new(log.clone())));
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        if let Some(log) = self
            .written
            .take()
            .filter(|_| self.unwritten.get_mut().records.is_empty())
        {
            log.remember(self.thread.take());
        }
    }
}
