//! What a thread's object holds in memory, which its requests, its alarms and its run share.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use futures::lock::Mutex;
use wasm_bindgen::JsValue;
use worker::{Date, Storage};

use super::{active_run::ActiveRun, metadata::Metadata, storage::ThreadStorage};
use crate::{
    edge::{graphs::Graphs, identity::Identity, service::Service},
    error::Result,
    graph::{Graph, InboxAddress, Threads},
    host::Notify,
    web::{self, meter::Meter},
};

/// How often the alarm fires while work is unfinished. Each alarm is billed as a row and a request,
/// so a run that has lasted a while beats less often.
const HEARTBEAT_MS: u64 = 5000;
const SLOW_HEARTBEAT_MS: u64 = 15_000;
const SLOW_AFTER_MS: u64 = 60_000;

pub struct ThreadObject {
    pub service: Rc<Service>,
    pub storage: ThreadStorage,
    /// Counts subrequests, of which the platform allows each invocation only so many.
    pub meter: Rc<Meter>,
    pub active_run: RefCell<Option<Rc<ActiveRun>>>,
    /// Requests and alarms hold this while they work. The run takes it only to end.
    pub lock: Mutex<()>,
    /// When the user's object was last told that the run is going on.
    pub listed_at: Cell<u64>,
    pub launched_at: Cell<u64>,
    /// Woken when the run has begun or ended, or has used up its subrequests, and when queued input
    /// has gone or is held up.
    pub run_changed: Notify,
    /// Counts the same, but for the subrequests.
    pub changes: Cell<u64>,
}

impl ThreadObject {
    pub fn new(storage: Storage, service: Rc<Service>) -> Rc<Self> {
        Rc::new_cyclic(|object: &Weak<Self>| {
            let object = object.clone();
            Self {
                service,
                storage: ThreadStorage::new(storage),
                meter: Meter::new(move || Self::ask_for_invocation(&object)),
                active_run: RefCell::default(),
                lock: Mutex::default(),
                listed_at: Cell::default(),
                launched_at: Cell::default(),
                run_changed: Notify::default(),
                changes: Cell::default(),
            }
        })
    }

    pub fn active_run(&self) -> Option<Rc<ActiveRun>> {
        self.active_run.borrow().clone()
    }

    pub async fn graphs(&self, owner: &Identity) -> Result<Graphs> {
        Graphs::of(self.service.app()?, owner).await
    }

    /// The engine's view of this object's store.
    pub fn threads(&self, graph: Rc<Graph>) -> Result<Threads> {
        Ok(Threads {
            host: self.service.rules()?.host.clone(),
            store: self.storage.store(),
            graph,
        })
    }

    /// It needs no graph, since this store has one thread.
    pub fn inbox(&self, thread: &str) -> Result<InboxAddress> {
        Ok(InboxAddress {
            host: self.service.rules()?.host.clone(),
            store: self.storage.store(),
            graph: None,
            thread: thread.into(),
        })
    }

    pub fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
        self.run_changed.wake();
    }

    pub fn heartbeat_ms(&self) -> u64 {
        let age_ms = Date::now()
            .as_millis()
            .saturating_sub(self.launched_at.get());
        match self.active_run() {
            Some(_) if age_ms > SLOW_AFTER_MS => SLOW_HEARTBEAT_MS,
            _ => HEARTBEAT_MS,
        }
    }

    /// Gives the run the subrequests of a new invocation. A tenth is kept back for redirects, which
    /// the platform counts and the host may not see.
    pub fn refill_subrequests(&self) -> Result<()> {
        let budget = self.service.rules()?.subrequests;
        self.meter.refill(budget - budget / 10);
        Ok(())
    }

    /// An alarm is a new invocation, so one that fires at once renews the subrequests.
    fn ask_for_invocation(object: &Weak<Self>) {
        let Some(object) = object.upgrade() else {
            return;
        };
        object.run_changed.wake();
        _ = web::promise(Box::pin(async move {
            _ = object.storage.set_alarm(Some(0)).await;
            Ok(JsValue::UNDEFINED)
        }));
    }

    /// Stores the metadata, and sets the alarm that it calls for.
    pub async fn save_metadata(&self, metadata: Metadata) -> Result<()> {
        self.storage.put_metadata(metadata).await?;
        self.schedule_alarm().await
    }

    /// Sets the one alarm for the most urgent of its uses, or removes it.
    pub async fn schedule_alarm(&self) -> Result<()> {
        // Reading from storage that was just cleared would create its table again.
        let stored = if self.storage.is_open() {
            self.storage.metadata().await?
        } else {
            None
        };
        let metadata = stored.unwrap_or_default();
        let wait_ms = if self.meter.is_starved() {
            Some(0)
        } else if metadata.unsettled {
            Some(self.heartbeat_ms())
        } else {
            let first = metadata
                .expires_at
                .into_iter()
                .chain(metadata.wakes_at)
                .min();
            first.map(|at| at.saturating_sub(Date::now().as_millis()))
        };
        self.storage.set_alarm(wait_ms).await
    }
}
