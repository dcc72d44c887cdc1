//! What a running node can see and do.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::{BTreeSet, HashSet},
    rc::Rc,
};

use super::{
    claims::Claims,
    doubt::{self, Doubt},
    event::Event,
    inbox::InboxAddress,
    inherited::{Inherited, Lifetime},
    invocation::Invocation,
    question::Interrupt,
    record::{Address, Record},
    run_state::RunState,
    running_steps::{RunningSteps, Within},
    state::State,
    status::{Halt, Stop, StopReason},
    task_state::WAS_WAITING,
    thread::Task,
    waiting::Waits,
};
use crate::{
    error::{Error, Result},
    host::{Handler, Host, Notify, OnDrop, Signal, Trace, timeout},
    json::{Json, Object},
};

/// How long the engine waits for what it cannot see into: a step's function, a branch of a node, or
/// a server that a node has stopped waiting for. Past it, a person is asked.
pub(super) const GRACE_MS: u64 = 1000;

/// One attempt of one task, as some part of its code sees it. Once it is closed, it starts and
/// records nothing more.
#[derive(Clone)]
pub struct Context {
    pub(super) attempt: Rc<Attempt>,
    pub(super) origin: Origin,
    trace: Trace,
}

/// What is known of the code that makes an effect.
#[derive(Clone, Default)]
pub struct Origin {
    pub within: Within,
    /// It was last waiting for something other than an effect, such as a timer.
    pub follows_unrecorded_wait: bool,
}

pub(super) struct Attempt {
    pub run: Rc<RunState>,
    pub at: Address,
    pub inherited: Inherited,
    pub lifetime: Lifetime,
    path: OnceCell<String>,
    place: OnceCell<Object>,
    place_of_events: OnceCell<Object>,
    pub claims: RefCell<Claims>,
    pub effects_made: Cell<u64>,
    /// The keys of writes whose outcomes go into the task's update, and so have no record of their
    /// own.
    pub concluded: RefCell<HashSet<String>>,
    /// The interrupts that have no answer yet.
    pub questions: RefCell<Vec<Interrupt>>,
    /// How it ends once nothing is in flight, without its function having returned.
    pub early_end: RefCell<Option<Result<Halt>>>,
    /// The model's call that the task serves, which all its questions name.
    pub tool_call_id: OnceCell<String>,
    /// See [`Effect::finish_if_built_on`](super::Effect::finish_if_built_on).
    pub provisional: RefCell<Vec<Record>>,
    /// See [`Effect::running_own_code`](super::Effect::running_own_code).
    pub own_code: RefCell<Option<String>>,
    /// A question came while a step's function was running, which may be waiting for the answer.
    pub asked_during_step: Cell<bool>,
    pub calls_in_flight: Cell<usize>,
    pub steps: RefCell<RunningSteps>,
    /// Finished steps whose values are being held back, by the numbers of their records.
    pub held_steps: RefCell<BTreeSet<u64>>,
    /// Writes that wait to see whether the replay has diverged.
    pub held_writes: Cell<usize>,
    pub waits: RefCell<Waits>,
    pub changed: Notify,
}

impl Attempt {
    /// A nested run is dropped a moment after its caller, and must do nothing in between.
    fn lifetimes(&self) -> impl Iterator<Item = &Lifetime> {
        self.inherited.callers.iter().chain([&self.lifetime])
    }

    pub fn is_closed(&self) -> bool {
        self.lifetimes().any(|each| each.closed.is_raised())
    }

    pub fn has_ended(&self) -> bool {
        self.lifetimes().any(|each| each.ended.is_raised())
    }

    pub fn keep_provisional(&self) {
        for record in self.provisional.take() {
            if !self.is_closed() {
                self.run.journal.append(record);
            }
        }
    }
}

impl Context {
    pub(super) fn new(run: &Rc<RunState>, at: &[usize], inherited: &Inherited) -> Self {
        let attempt = Attempt {
            run: run.clone(),
            at: at.to_vec(),
            inherited: inherited.clone(),
            lifetime: Lifetime::default(),
            early_end: RefCell::default(),
            tool_call_id: OnceCell::new(),
            provisional: RefCell::default(),
            own_code: RefCell::default(),
            path: OnceCell::new(),
            place: OnceCell::new(),
            place_of_events: OnceCell::new(),
            claims: RefCell::default(),
            effects_made: Cell::default(),
            concluded: RefCell::default(),
            questions: RefCell::default(),
            asked_during_step: Cell::default(),
            calls_in_flight: Cell::default(),
            steps: RefCell::default(),
            held_steps: RefCell::default(),
            held_writes: Cell::default(),
            waits: RefCell::default(),
            changed: Notify::default(),
        };
        Self {
            attempt: Rc::new(attempt),
            origin: Origin::default(),
            trace: inherited.trace.clone(),
        }
    }

    /// The same attempt, for code of another origin.
    pub fn with_origin(&self, origin: Origin) -> Self {
        Self {
            origin,
            ..self.clone()
        }
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The same attempt, for work under another span.
    pub fn with_trace(&self, trace: Trace) -> Self {
        Self {
            trace,
            ..self.clone()
        }
    }

    pub(super) fn with_task<T>(&self, read: impl FnOnce(&Task) -> Option<T>) -> Option<T> {
        self.attempt
            .run
            .journal
            .thread()
            .task(&self.attempt.at)
            .filter(|_| !self.attempt.is_closed())
            .and_then(read)
    }

    /// See [`Thread::path`](super::thread::Thread::path).
    pub(super) fn path(&self) -> &str {
        self.attempt
            .path
            .get_or_init(|| self.attempt.run.journal.thread().path(&self.attempt.at))
    }

    /// The state as the step began.
    pub fn state(&self) -> Rc<State> {
        self.attempt.run.state_of_task(&self.attempt.at)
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
        &self.attempt.run.thread_id
    }

    /// The thread's inbox, for a node of the thread's own graph. A thread that is deleted once it
    /// is done has none.
    pub fn inbox(&self) -> Option<&InboxAddress> {
        let Attempt { run, at, .. } = &*self.attempt;
        (at.len() == 1 && !run.is_temporary).then_some(&run.inbox)
    }

    /// Names the task, among all that the thread has had.
    pub fn task_name(&self) -> &str {
        self.path()
    }

    /// Changes when the thread is brought in from elsewhere, to a value that its log cannot have
    /// foreseen.
    pub fn arrival(&self) -> Option<Json> {
        self.attempt.run.journal.thread().arrival.clone()
    }

    pub fn invocation(&self) -> Invocation {
        self.attempt.run.journal.thread().invocation.clone()
    }

    /// What the effects since the thread's last input have spent.
    pub fn costs(&self) -> Vec<Json> {
        self.attempt.run.journal.thread().costs.clone()
    }

    /// The listener that the nearest nested run above it was given.
    pub fn cost_listener(&self) -> Option<Handler> {
        self.attempt.inherited.on_cost.clone()
    }

    /// Whether it is in a graph that a node's function runs.
    pub fn is_nested(&self) -> bool {
        self.attempt.inherited.is_nested()
    }

    /// Has each of the attempt's questions name this call of a model's.
    pub fn serve_call(&self, tool_call_id: &str) {
        _ = self.attempt.tool_call_id.set(tool_call_id.into());
    }

    pub fn tool_call_id(&self) -> Option<&String> {
        self.attempt.tool_call_id.get()
    }

    pub fn shared_host(&self) -> &Rc<dyn Host> {
        &self.attempt.run.host
    }

    pub fn host(&self) -> &dyn Host {
        &*self.attempt.run.host
    }

    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Raised when the attempt has ended, been cancelled or paused.
    pub fn closed(&self) -> &Signal {
        &self.attempt.lifetime.closed
    }

    /// The `node` and `path` that its questions carry.
    pub(super) fn place(&self) -> &Object {
        let attempt = &self.attempt;
        attempt
            .place
            .get_or_init(|| attempt.run.journal.thread().place(&attempt.at))
    }

    /// A source of many events awaits [`Context::wait_for_room`] after each.
    pub fn emit(&self, event: &impl Event) {
        let Attempt {
            run,
            at,
            place_of_events,
            ..
        } = &*self.attempt;
        if run.events.wants(event.name()) {
            let place = place_of_events.get_or_init(|| run.journal.thread().place_of_event(at));
            run.events.push(&run.journal, Object::of(event).and(place));
        }
    }

    /// For sources that cannot wait. If the reader is far behind, the event is dropped and counted.
    pub fn emit_or_drop(&self, event: &impl Event) {
        if !self.attempt.is_closed() && !self.attempt.run.events.drops(event.name()) {
            self.emit(event);
        }
    }

    pub fn is_reader_behind(&self) -> bool {
        !self.attempt.run.events.has_room()
    }

    /// Waits if the reader has fallen behind.
    pub async fn wait_for_room(&self) {
        self.attempt.run.events.wait_for_room().await;
    }

    /// Whether the reader wants events of this type.
    pub fn is_heard(&self, name: &str) -> bool {
        self.attempt.run.events.wants(name)
    }

    /// Stops the run, resumably, when this step is over.
    pub fn stop(&self, reason: StopReason) {
        self.attempt.run.stop_reason.set(Some(reason));
    }

    /// Stops the run, and leaves this task to be run again by a resume. The caller must go no
    /// further.
    pub fn stop_here(&self, stop: Stop) {
        if !self.attempt.is_closed() {
            _ = self.attempt.run.stop.set(stop);
            self.stop(StopReason::Requested);
            self.end_early(Ok(Halt::Stopped(StopReason::Requested)));
        }
    }

    /// Fails the task in a way that no code of the app's can catch. The caller must go no further.
    pub fn fail_here(&self, error: Error) {
        self.end_early(Err(error));
    }

    /// A failure outranks a pause, and a pause a stop.
    pub(super) fn end_early(&self, ending: Result<Halt>) {
        let attempt = &self.attempt;
        attempt.keep_provisional();
        let ending = match (attempt.early_end.take(), ending) {
            (Some(Err(first)), _) => Err(first),
            (Some(Ok(Halt::Paused)), Ok(_)) => Ok(Halt::Paused),
            (_, ending) => ending,
        };
        attempt.early_end.replace(Some(ending));
        self.go_no_further();
    }

    /// Notes that this code waits for what will not come in this attempt.
    pub(super) fn go_no_further(&self) {
        self.attempt.steps.borrow_mut().pause(&self.origin.within);
        self.attempt.changed.wake();
    }

    /// Settles the intent of the app's own code, if some is running. It is waiting for an effect,
    /// so it is not in the middle of a write of its own.
    pub(super) fn leave_waiting(&self) {
        if let Some(key) = self.attempt.own_code.take() {
            self.attempt.run.journal.append(Record::Progress {
                at: self.attempt.at.clone(),
                key,
                value: Json::trusted(WAS_WAITING.into()),
                is_underway: false,
            });
        }
    }

    /// Keeps the task from pausing until the guard is dropped, so that a question does not cut a
    /// call short.
    pub fn in_flight(&self) -> impl Sized {
        self.counted(&self.attempt.calls_in_flight)
    }

    pub(super) fn counted<'a>(&'a self, count: &'a Cell<usize>) -> impl Sized {
        count.set(count.get() + 1);
        OnDrop::new(|| {
            count.set(count.get() - 1);
            self.attempt.changed.wake();
        })
    }

    pub(super) fn close(&self) {
        self.attempt.lifetime.closed.raise();
    }

    /// For when the node's function has ended. Gives the writes in flight a moment to end, and
    /// gives those that did not.
    pub(super) async fn wind_down(&self) -> Vec<Doubt> {
        let attempt = &self.attempt;
        attempt.lifetime.ended.raise();
        let is_over = || attempt.calls_in_flight.get() == 0 || self.doubts().is_empty();
        timeout(
            &*attempt.run.host,
            GRACE_MS,
            attempt.changed.until(&is_over),
        )
        .await;
        self.doubts()
    }

    /// Resolves when no call is in flight, and no write lacks its outcome.
    pub async fn until_quiet(&self) {
        let is_quiet = || self.attempt.calls_in_flight.get() == 0 && self.doubts().is_empty();
        self.attempt.changed.until(&is_quiet).await;
    }

    pub(super) fn doubts(&self) -> Vec<Doubt> {
        let mut doubts = doubt::within_task(&self.attempt.run.journal.thread(), &self.attempt.at);
        let Attempt { at, concluded, .. } = &*self.attempt;
        doubts.retain(|doubt| !concluded.borrow().iter().any(|key| doubt.is_of(at, key)));
        doubts
    }

    /// Resolves, with the open questions, when the node has some or is to end early, and nothing of
    /// its own is still in flight.
    pub(super) async fn paused(&self) -> Vec<Interrupt> {
        let attempt = &self.attempt;
        let no_calls = || {
            attempt.calls_in_flight.get() == 0
                && attempt.held_writes.get() == 0
                && attempt.held_steps.borrow().is_empty()
                && attempt.waits.borrow().are_settled()
        };
        let no_steps = || attempt.steps.borrow().are_all_paused();
        let ends_early = || attempt.early_end.borrow().is_some();
        attempt
            .changed
            .until(&|| !attempt.questions.borrow().is_empty() || ends_early())
            .await;
        loop {
            attempt
                .changed
                .until(&|| {
                    no_calls() && (no_steps() || attempt.asked_during_step.get() || ends_early())
                })
                .await;
            let gave_up = timeout(
                &*attempt.run.host,
                GRACE_MS,
                attempt.changed.until(&no_steps),
            )
            .await
            .is_none();
            // One turn of the event loop, for code that was waiting on the last result to ask what
            // it wants next.
            attempt.run.host.sleep(0).await;
            if no_calls() && (no_steps() || gave_up) {
                return attempt.questions.take();
            }
        }
    }
}
