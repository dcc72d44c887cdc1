//! One run of a graph on a thread, from taking the thread to giving it back.

use std::{
    cell::{Cell, OnceCell, RefCell},
    rc::Rc,
};

use futures::{future, lock::Mutex};

use super::{
    chat::{self, PartialReply},
    definition::Graph,
    doubt, ending,
    event::{self, RunEvent, Wanted},
    event_queue::EventQueue,
    inbox::{
        InboxAddress,
        contents::Taking,
        mailbox::Mailbox,
        nearby::{Nearby, Place},
    },
    inherited::Inherited,
    invocation::Invocation,
    journal::{Batch, Journal},
    log::Log,
    opening::{self, Start},
    record::Record,
    report::RunInfo,
    rewind,
    run_state::{RunState, Turns},
    status::{Halt, Status, aborted},
    steps,
    thread::Thread,
    wait,
    writer::Writer,
};
use crate::{
    error::{Code, Error, Result},
    host::{Host, Signal, Store, Trace, race, random_id},
    json::{Json, Object},
};

#[derive(Clone, Default)]
pub struct RunOptions {
    /// Without one, the run keeps nothing unless it pauses or stops.
    pub thread: Option<String>,
    /// The types of event to keep for [`Run::events`].
    pub events: Wanted,
    /// `values` events are to hold only what has changed, which spares a long list being read again
    /// at each step.
    pub gives_changes: bool,
    /// Raise it to cancel the work in flight.
    pub abort: Signal,
    /// No caller would resume it. So `abort` leaves it as a crash would, for the next waker.
    pub is_unattended: bool,
    /// The trace to go on with.
    pub traceparent: Option<String>,
    pub invocation: Invocation,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Steps,
    /// It stores its opening records, and runs nothing.
    Edit,
    /// It pauses the thread at its writes in doubt, and runs nothing.
    AskAboutDoubts,
}

/// A thread that no run holds, as it has just been read.
pub(super) struct Beginning {
    pub log: Log,
    pub thread: Thread,
    pub mailbox: Mailbox,
    pub purpose: Purpose,
    /// The queued or scheduled input that the run is of.
    pub taking: Option<Taking>,
}

pub struct Run {
    pub(super) state: Rc<RunState>,
    graph: Rc<Graph>,
    /// The thread's, unless it has been given one.
    pub title: Option<String>,
    writer: Mutex<Writer>,
    purpose: Purpose,
    is_unattended: bool,
    nearby: Nearby,
    /// Keeps this process's later callers from overtaking it, until it has the thread.
    place: Cell<Option<Place>>,
    /// The tickets of the inputs that do not replace it. `None` if one has already.
    outranks: Option<Vec<String>>,
    /// When what follows it is due.
    sequel_at: Cell<Option<u64>>,
}

impl Run {
    /// Reads the thread and checks that it can take `start`. Writes nothing.
    pub async fn open(
        host: &Rc<dyn Host>,
        store: &Rc<dyn Store>,
        graph: &Rc<Graph>,
        start: Start,
        options: RunOptions,
    ) -> Result<Rc<Self>> {
        let address = InboxAddress {
            host: host.clone(),
            store: store.clone(),
            graph: graph.settings.name.clone(),
            thread: options.thread.clone().unwrap_or_else(|| random_id(&**host)),
        };
        let (id, place) = (&address.thread, Nearby::of(&address).join_line());
        let mut log = match (&options.thread, &start) {
            (Some(_), Start::Resume(_)) => Log::open(store, id).await?.require()?,
            (Some(_), _) => Log::open(store, id).await?,
            (None, Start::Input { .. }) => Log::absent(store, id)?,
            (None, _) => return Err(error!(InvalidInput, "the option `thread` is missing")),
        };
        log.head.temporary |= options.thread.is_none();
        log.check_unsealed()?;
        log.check_idle(host.now())?;
        let mailbox = match log.head.may_have_inbox() {
            true => address.open().await?,
            false => address.presume_empty(),
        };
        let thread = log.take_thread().await?;
        // Queued input that waits for a person is no reason to refuse what may free it.
        if matches!(start, Start::Input { .. })
            && !mailbox.inbox().inputs.is_empty()
            && thread.interrupts().is_empty()
        {
            let error = error!(
                ThreadBusy,
                "the thread \"{id}\" has queued input to run first"
            );
            return Err(error.hint("Pass { ifBusy: \"queue\" }, or call wake()."));
        }
        let beginning = Beginning {
            log,
            thread,
            mailbox,
            purpose: match start {
                Start::Edit(_) => Purpose::Edit,
                _ => Purpose::Steps,
            },
            taking: None,
        };
        let run = Self::begin(graph, beginning, &start, options).await?;
        run.place.set(Some(place));
        Ok(run)
    }

    pub(super) async fn begin(
        graph: &Rc<Graph>,
        beginning: Beginning,
        start: &Start,
        options: RunOptions,
    ) -> Result<Rc<Self>> {
        let Beginning {
            mut log,
            mut thread,
            mailbox,
            purpose,
            taking,
        } = beginning;
        let (began_after, ticket) = (thread.length, taking.as_ref().map(|each| &each.ticket));
        let rewind =
            rewind::record_for(graph, &log, &thread.root.state, &options.invocation).await?;
        let needs_title = log.head.title.is_none() || rewind.is_some();
        let opened = opening::open(
            graph,
            &log.id,
            &mut thread,
            start,
            options.invocation,
            ticket,
            rewind,
        );
        let records = match opened {
            Ok(records) => records,
            Err(refusal) => {
                if thread.length == began_after {
                    log.remember(thread);
                }
                return Err(refusal);
            }
        };
        log.head.graph = thread.name.clone();
        if needs_title {
            log.head.title = graph.title_of(&thread.root.state);
        }
        // A replacement that a person's answer was needed for lets that answer take effect.
        let replacements: Vec<_> = mailbox.inbox().replacements().cloned().collect();
        let is_replaced = ticket.is_some_and(|own| replacements.iter().any(|each| each != own));
        let opening = Batch {
            records,
            takings: Vec::from_iter(taking),
        };
        let host = &mailbox.address.host;
        let state = Rc::new(RunState {
            host: host.clone(),
            inbox: mailbox.address.clone(),
            thread_id: log.id.clone(),
            is_temporary: log.head.temporary,
            journal: Journal::new(thread, opening, options.thread.is_none()),
            events: EventQueue::new(options.events),
            partial: PartialReply::default(),
            abort: options.abort,
            is_giving_way: Cell::default(),
            taken: RefCell::default(),
            trace: Trace::of(&**host, options.traceparent),
            began_after,
            stop_reason: Cell::default(),
            stop: OnceCell::new(),
            turns: Turns::new(graph.settings.concurrency),
            gives_changes: options.gives_changes,
            has_given_state: Cell::default(),
        });
        Ok(Rc::new(Self {
            nearby: Nearby::of(&mailbox.address),
            title: log.head.title.clone(),
            state,
            graph: graph.clone(),
            writer: Mutex::new(Writer::new(log, mailbox, graph.settings.lease_ms)),
            purpose,
            is_unattended: options.is_unattended,
            place: Cell::default(),
            outranks: (!is_replaced).then_some(replacements),
            sequel_at: Cell::default(),
        }))
    }

    /// Takes the thread now, which [`Run::finish`] otherwise does. Fails if another run has.
    pub async fn claim(&self) -> Result<()> {
        let claimed = self.writer.lock().await.commit(&self.state.journal).await;
        self.place.take();
        claimed
    }

    /// Runs until the graph is done, pauses, stops or fails. Call it once.
    pub async fn finish(&self) -> Result<Json> {
        let RunState {
            journal,
            events,
            thread_id,
            ..
        } = &*self.state;
        let failure = RefCell::new(None);
        let work = async {
            if self.purpose != Purpose::Edit {
                failure.replace(self.run_graph().await.err());
            }
            journal.close();
            future::pending().await
        };
        let mut writer = self.writer.lock().await;
        // If the writer fails, the work is dropped: nothing may go on that cannot be recorded.
        let written = race(work, writer.write_all(journal, &|| _ = self.place.take())).await;
        self.place.take();
        self.nearby.announce();
        if written.is_ok() {
            self.sequel_at
                .set(writer.sequel(journal).map(|each| each.at));
        }
        if let Some(mut error) = written.err().or(failure.take()) {
            events.end(journal, None);
            error.thread =
                (writer.log.exists() || !writer.log.head.temporary).then(|| thread_id.clone());
            return Err(error);
        }
        let thread = journal.thread();
        let info = RunInfo {
            status: thread.status(),
            thread: thread_id,
            trace_id: Some(self.trace_id()),
        };
        let result = Object::of(&info).and(&self.graph.summary(&thread));
        let last = events
            .wants(event::END)
            .then(|| Object::of(&RunEvent::End { seq: thread.length }).and(&result));
        events.end(journal, last);
        Ok(result.end())
    }

    /// Whether the thread has another job, now that the run has ended. Schedules count up to
    /// `schedules_until`.
    pub fn has_sequel(&self, schedules_until: u64) -> bool {
        self.sequel_at.get().is_some_and(|at| at <= schedules_until)
    }

    /// Takes the steps, and records how they ended.
    async fn run_graph(&self) -> Result<()> {
        let run = &self.state;
        let cut_short = async { Err(self.cut_short().await) };
        let outcome = race(cut_short, self.take_steps()).await;
        let outcome = outcome.or_else(|error| doubt::after_failure(run, error));
        let is_left = |error: &Error| {
            self.is_unattended && run.abort.is_raised() && error.code == Code::Aborted
        };
        if !outcome.as_ref().is_err_and(is_left) {
            let ending = ending::of(&outcome, run);
            run.journal.append(Record::End(ending));
        }
        outcome.map(|_| ())
    }

    /// Resolves when the steps are to be dropped.
    async fn cut_short(&self) -> Error {
        let run = &self.state;
        let is_aborted = async {
            run.abort.raised().await;
            if self.is_unattended {
                ending::give_way(run).await;
            }
            aborted()
        };
        let is_replaced = async {
            match &self.outranks {
                _ if run.journal.deferred => future::pending().await,
                Some(known) => ending::replacement(run, &self.nearby, known).await,
                None => {}
            }
            ending::give_way(run).await;
            ending::replaced()
        };
        race(is_aborted, is_replaced).await
    }

    async fn take_steps(&self) -> Result<Halt> {
        let run = &self.state;
        // No code of the app's runs until the thread is ours.
        run.journal.flush().await;
        if self.purpose == Purpose::AskAboutDoubts {
            let doubts = doubt::in_thread(&run.journal.thread());
            doubt::ask(run, doubts, "its run ended before it did");
            return Ok(Halt::Paused);
        }
        let inherited = Inherited::at_root(run.trace.clone());
        self.end_waits().await;
        loop {
            let halt = steps::run_scope(run, &self.graph, &[], &inherited).await?;
            // A wait may have ended while the rest of its step was running.
            if halt != Halt::Paused || run.stop_reason.get().is_some() || !self.end_waits().await {
                return Ok(halt);
            }
        }
    }

    /// Has the tasks run again whose waits are over. False if there are none.
    async fn end_waits(&self) -> bool {
        let run = &self.state;
        let waits = wait::open_waits(&run.journal.thread());
        let events = match waits.iter().any(|each| each.wait.event.is_some()) {
            true => run.events_sent().await,
            false => Vec::new(),
        };
        let answers = wait::answers(waits, &events, run.host.now());
        let has_any = !answers.is_empty();
        answers
            .into_iter()
            .for_each(|each| run.journal.append(each));
        has_any
    }

    /// For while nobody reads, and the run goes on.
    pub fn mute(&self, is_muted: bool) {
        self.state.events.is_muted.set(is_muted);
    }

    /// Has the next `values` event hold the whole state, for a reader who has not seen those
    /// before.
    pub fn restate(&self) {
        self.state.has_given_state.set(false);
    }

    /// Adds a `snapshot` to the events, from which a reader who has just come can go on.
    pub fn give_snapshot(&self) {
        let RunState {
            journal,
            events,
            partial,
            ..
        } = &*self.state;
        if events.wants(event::SNAPSHOT) {
            let thread = journal.thread();
            let snapshot = Object::of(&RunEvent::Snapshot)
                .and(&thread.root.state.as_member())
                .and(&chat::pending_member(&thread, partial.message()));
            events.push(journal, snapshot);
        }
    }

    /// How many records the thread has now.
    pub fn length(&self) -> u64 {
        self.state.journal.thread().length
    }

    pub fn thread_id(&self) -> &str {
        &self.state.thread_id
    }

    pub fn traceparent(&self) -> &str {
        self.state.trace.parent()
    }

    pub fn trace_id(&self) -> &str {
        self.state.trace.id()
    }

    /// How many records the thread had before this run.
    pub fn began_after(&self) -> u64 {
        self.state.began_after
    }

    /// Resolves when the records so far are in the store, or never will be.
    pub async fn stored(&self) {
        race(self.state.journal.flush(), self.state.events.ended()).await;
    }

    pub fn status(&self) -> Status {
        self.state.journal.thread().status()
    }

    pub fn has_ended(&self) -> bool {
        self.state.journal.thread().end.is_some()
    }

    /// The number of the run's last record, if that has been stored.
    pub fn stored_end(&self) -> Option<u64> {
        Some(self.length())
            .filter(|length| self.has_ended() && self.state.journal.is_stored(*length))
    }

    /// The next events, once there are any. Empty when the run has ended and all have been taken.
    pub async fn events(&self) -> Vec<Json> {
        self.state.events.take(&self.state.journal).await
    }
}
