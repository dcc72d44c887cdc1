//! What all tasks of one run share. It holds nothing of the graph's definition, which in turn
//! refers to it.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashSet,
    rc::Rc,
};

use super::{
    chat::PartialReply,
    event::{self, Event},
    event_queue::EventQueue,
    inbox::{InboxAddress, contents::SentEvent},
    journal::Journal,
    record::Record,
    state::State,
    status::{Stop, StopReason},
    thread::Scope,
};
use crate::{
    host::{Host, Notify, OnDrop, Signal, Trace},
    json::Object,
};

pub(super) struct RunState {
    pub host: Rc<dyn Host>,
    pub thread_id: String,
    /// The thread is deleted once it is done.
    pub is_temporary: bool,
    pub inbox: InboxAddress,
    /// The tickets of the events that its waits have taken, which the store may still have.
    pub taken: RefCell<HashSet<String>>,
    pub journal: Journal,
    pub events: EventQueue,
    pub partial: PartialReply,
    pub abort: Signal,
    /// It is about to be dropped, and begins no further write.
    pub is_giving_way: Cell<bool>,
    pub trace: Trace,
    /// How many records the thread had before this run.
    pub began_after: u64,
    /// Set by a node that wants the run to stop after this step.
    pub stop_reason: Cell<Option<StopReason>>,
    /// The first that the app's code gave.
    pub stop: OnceCell<Stop>,
    pub turns: Turns,
    /// Whether `values` events hold [changes](State::changes), and not whole states.
    pub gives_changes: bool,
    pub has_given_state: Cell<bool>,
}

/// Holds a whole run, subgraphs included, to its limit on nodes at once.
pub(super) struct Turns {
    limit: usize,
    taken: Cell<usize>,
    given_back: Notify,
}

impl Turns {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            taken: Cell::default(),
            given_back: Notify::default(),
        }
    }

    /// The turn lasts until the guard is dropped.
    pub async fn take(&self) -> OnDrop<impl FnOnce()> {
        self.given_back
            .until(&|| self.taken.get() < self.limit)
            .await;
        self.taken.set(self.taken.get() + 1);
        OnDrop::new(|| {
            self.taken.set(self.taken.get() - 1);
            self.given_back.wake();
        })
    }
}

impl RunState {
    pub fn with_scope<T>(&self, at: &[usize], read: impl FnOnce(&Scope) -> T) -> T {
        match self.journal.thread().scope(at) {
            Some(scope) => read(scope),
            None => read(&Scope::default()),
        }
    }

    /// The state as the step of the task at `at` began.
    pub fn state_of_task(&self, at: &[usize]) -> Rc<State> {
        self.with_scope(&at[..at.len() - 1], |scope| scope.state.clone())
    }

    /// Those that no wait has taken, oldest first.
    pub async fn events_sent(&self) -> Vec<SentEvent> {
        let mailbox = self.journal.needs(self.inbox.open()).await;
        let events = mailbox.inbox().events.iter();
        events
            .filter(|each| !self.has_taken(each))
            .cloned()
            .collect()
    }

    pub fn has_taken(&self, event: &SentEvent) -> bool {
        self.taken.borrow().contains(&event.parcel.ticket)
    }

    /// Appends a record, and tells the reader of it.
    pub fn record(&self, record: Record) {
        if let Record::Done { at, .. } = &record {
            self.partial.forget(at);
        }
        self.journal.append(record.clone());
        let is_wanted = |name: &str| self.events.wants(name);
        for event in event::of_record(&self.journal.thread(), &record, &is_wanted, &|state| {
            self.state_members(state)
        }) {
            self.events.push(&self.journal, event);
        }
    }

    fn state_members(&self, state: &State) -> Object {
        match self.gives_changes {
            true => state.changes(!self.has_given_state.replace(true)),
            false => state.as_member(),
        }
    }

    /// Tells the reader of something that happened to the task at `at`, and is not recorded.
    pub fn emit(&self, at: &[usize], event: &impl Event) {
        if self.events.wants(event.name()) {
            self.events.push(
                &self.journal,
                Object::of(event).and(&self.journal.thread().place_of_event(at)),
            );
        }
    }
}
