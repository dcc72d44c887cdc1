//! What a running node can see and do.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use super::{Effect, Run, State, record::Address, thread::Task};
use crate::{
    digest::digest,
    host::{Notify, Signal, Trace, timeout},
    json::{Json, Object},
    map::Map,
};

/// How long a pause waits for a `step` that may itself be waiting for the answer.
const NESTED_STEP_GRACE_MS: u64 = 1000;

/// One attempt of one task. Once it is closed, it starts and records nothing more.
#[derive(Clone)]
pub struct Context(pub(super) Rc<Attempt>);

pub(super) struct Attempt {
    pub run: Rc<Run>,
    pub at: Address,
    pub path: String,
    pub closed: Signal,
    names: OnceCell<Object>,
    occurrences: RefCell<Map<u64>>,
    /// The interrupts that have no answer yet.
    pub questions: RefCell<Vec<Json>>,
    /// A question came while a step's function was running, and so perhaps from inside it.
    pub asked_within_step: Cell<bool>,
    pub calls_in_flight: Cell<usize>,
    pub steps_in_flight: Cell<usize>,
    pub changed: Notify,
}

impl Context {
    pub(super) fn new(run: &Rc<Run>, at: &[usize], path: &str) -> Self {
        Self(Rc::new(Attempt {
            run: run.clone(),
            at: at.to_vec(),
            path: path.into(),
            closed: Signal::default(),
            names: OnceCell::new(),
            occurrences: RefCell::default(),
            questions: RefCell::default(),
            asked_within_step: Cell::default(),
            calls_in_flight: Cell::default(),
            steps_in_flight: Cell::default(),
            changed: Notify::default(),
        }))
    }

    pub(super) fn with_task<T>(&self, read: impl FnOnce(&Task) -> Option<T>) -> Option<T> {
        self.0.run.journal.thread().task(&self.0.at).filter(|_| !self.0.closed.is_raised()).and_then(read)
    }

    /// The state as the step began.
    pub fn state(&self) -> Rc<State> {
        self.0.run.with_scope(&self.0.at[..self.0.at.len() - 1], |scope| scope.state.clone())
    }

    /// What a `Send` gave the task.
    pub fn input(&self) -> Option<Json> {
        self.with_task(|task| task.target.input.clone())
    }

    /// The failure that led here, on an `onError` edge.
    pub fn error(&self) -> Option<Json> {
        self.with_task(|task| task.target.error.clone())
    }

    pub fn thread(&self) -> &str {
        &self.0.run.thread_id
    }

    /// Changes when the thread is brought in from elsewhere, to a value that its log cannot have foreseen.
    pub fn arrival(&self) -> Option<Json> {
        self.0.run.journal.thread().arrival.clone()
    }

    pub fn trace(&self) -> &Trace {
        &self.0.run.trace
    }

    /// Raised when the attempt has ended, been cancelled or paused.
    pub fn closed(&self) -> &Signal {
        &self.0.closed
    }

    /// Something to be recorded, known by what it is and how many like it came before in this attempt. So neither
    /// the order in which things finish nor changed code can hand it another's result.
    pub fn effect(&self, kind: &str, name: &str, arguments: Option<&Json>) -> Effect {
        let arguments = arguments.map(Json::canonical);
        let identity = digest(&[kind, name, arguments.as_ref().map_or("", Json::text)], 12);
        let mut occurrences = self.0.occurrences.borrow_mut();
        let occurrence = occurrences.or_default(&identity);
        *occurrence += 1;
        Effect::new(self, format!("{identity}.{occurrence}"))
    }

    /// The `node` and `path` that its events and questions carry.
    pub(super) fn names(&self) -> &Object {
        let attempt = &self.0;
        attempt.names.get_or_init(|| attempt.run.journal.thread().names(&attempt.at))
    }

    /// A source of many events awaits [`Context::room`] after each.
    pub fn emit(&self, kind: &str, details: &dyn Fn() -> Object) {
        let run = &self.0.run;
        run.events.push(&run.journal, kind, &|| details().and(self.names()));
    }

    /// For sources that cannot wait. If the reader is far behind, the event is dropped and counted.
    pub fn emit_or_drop(&self, kind: &str, details: &dyn Fn() -> Object) {
        let run = &self.0.run;
        if !self.0.closed.is_raised() {
            run.events.push_or_drop(&run.journal, kind, &|| details().and(self.names()));
        }
    }

    /// Whether the reader has fallen behind.
    pub fn is_ahead(&self) -> bool {
        !self.0.run.events.has_room()
    }

    /// Waits if the reader has fallen behind.
    pub async fn room(&self) {
        self.0.run.events.room().await;
    }

    pub fn is_heard(&self, kind: &str) -> bool {
        self.0.run.events.wants(kind)
    }

    /// Stops the run, resumably, when this step is over.
    pub fn stop(&self, reason: &str) {
        self.0.run.stop_reason.replace(Some(reason.into()));
    }

    pub(super) fn close(&self) {
        self.0.closed.raise();
    }

    /// Resolves, with the open questions, when the node has some and nothing of its own is still in flight.
    pub(super) async fn paused(&self) -> Vec<Json> {
        let attempt = &self.0;
        let no_calls = || attempt.calls_in_flight.get() == 0;
        let no_steps = || attempt.steps_in_flight.get() == 0;
        attempt.changed.until(&|| !attempt.questions.borrow().is_empty()).await;
        loop {
            attempt.changed.until(&|| no_calls() && (no_steps() || attempt.asked_within_step.get())).await;
            let gave_up =
                timeout(&*attempt.run.host, NESTED_STEP_GRACE_MS, attempt.changed.until(&no_steps)).await.is_none();
            // One turn of the event loop, for code that was waiting on the last result to ask what it wants next.
            attempt.run.host.sleep(0).await;
            if no_calls() && (no_steps() || gave_up) {
                return attempt.questions.take();
            }
        }
    }
}
