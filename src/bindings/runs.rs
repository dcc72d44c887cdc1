//! The runs that are active on a hub, so that closing it can end them.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use slab::Slab;

use crate::{
    error::{Code, Error, Result},
    host::{Clock, Notify, Signal, timeout},
};

/// How long closing waits for runs to give back their leases. A store that hangs must not hold it
/// for ever.
const RELEASE_MS: u64 = 5000;

/// The active runs of one hub and all of its views.
#[derive(Default)]
pub struct Runs {
    active: RefCell<Slab<ActiveRun>>,
    is_closed: Cell<bool>,
    ended: Notify,
}

struct ActiveRun {
    user: Option<String>,
    abort: RunAbort,
}

/// A hub or a view, as a graph uses it.
#[derive(Clone)]
pub struct HubUse {
    pub runs: Rc<Runs>,
    pub user: Option<String>,
}

/// Aborts one run, and remembers whether a hub's closing was why.
#[derive(Clone, Default)]
pub struct RunAbort {
    pub signal: Signal,
    /// Raised before `signal`, if that is the reason.
    pub closing: Signal,
}

/// A run counts as active until this is dropped.
pub struct Registration {
    runs: Rc<Runs>,
    slot: usize,
}

impl HubUse {
    pub fn register(&self, abort: &RunAbort) -> Result<Registration> {
        if self.runs.is_closed.get() {
            return Err(error!(HubClosed, "the hub is closed"));
        }
        let slot = self.runs.active.borrow_mut().insert(ActiveRun {
            user: self.user.clone(),
            abort: abort.clone(),
        });
        Ok(Registration {
            runs: self.runs.clone(),
            slot,
        })
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.runs.active.borrow_mut().remove(self.slot);
        self.runs.ended.wake();
    }
}

impl Runs {
    /// Aborts the runs of one user. With `None` it aborts all, and refuses new ones.
    pub fn stop(&self, user: Option<&str>) {
        if user.is_none() {
            self.is_closed.set(true);
        }
        for (_, run) in self.active.borrow().iter() {
            if user.is_none() || run.user.as_deref() == user {
                run.abort.closing.raise();
                run.abort.signal.raise();
            }
        }
    }

    /// Resolves when the runs that [`Runs::stop`] aborted have stored their ends.
    pub async fn stopped(&self, clock: &dyn Clock) {
        let have_ended = || {
            self.active
                .borrow()
                .iter()
                .all(|(_, run)| !run.abort.closing.is_raised())
        };
        timeout(clock, RELEASE_MS, self.ended.until(&have_ended)).await;
    }
}

impl RunAbort {
    /// To its thread, such a run was aborted like any other. Only its caller is told the reason.
    pub fn explain(&self, error: Error) -> Error {
        if error.code != Code::Aborted || !self.closing.is_raised() {
            return error;
        }
        let mut closed = error!(
            HubClosed,
            "the hub was closed during the run; a write in flight may have run"
        );
        if error
            .data
            .as_ref()
            .is_some_and(|data| data.fields().flag("queued"))
        {
            closed.message = "the hub was closed; the input is still queued".into();
            closed.data = error.data.clone();
        }
        closed.thread = error.thread.clone();
        closed.hint("Call connect() again. A stored thread can then be resumed.")
    }
}
