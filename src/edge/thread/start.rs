//! Starting a run, or finding the one that the same idempotency key started before.

use std::rc::Rc;

use futures::stream;
use serde::Serialize;
use worker::Response;

use super::{
    active_run::ActiveRun,
    event::{self, Event, end_event},
    follow::Follower,
    idempotency::{IdempotencyKey, KeyedStore},
    listing::Expiry,
    object::ThreadObject,
    queue::QueuedRun,
    request::ThreadRequest,
    supervisor::{UnfinishedRun, run_log_line},
};
use crate::{
    edge::{
        body::{self, RunBody},
        gate::{Deed, Gate},
        http,
        identity::Caller,
    },
    error::Result,
    graph::{Graph, IfBusy, Invocation, NewInput, Start, Threads, stored_interrupts},
    host::random_id,
    json::Json,
    settings::worker::AccessAction,
};

/// The run that a caller asks for.
struct RunRequest {
    /// Without one, the run uses the thread's own graph, or for a new thread the default.
    graph: Option<String>,
    key: Option<IdempotencyKey>,
    if_busy: IfBusy,
    start: Start,
    /// As the caller gave it. Its `user` is someone else in whose name they answer.
    invocation: Invocation,
}

/// How the caller learns what becomes of the run.
pub enum RunHandle {
    /// By its events, because the caller wants a stream, or because the run began earlier.
    Events(Box<Follower>),
    /// By its outcome alone, which spares the run from making events.
    Outcome(Rc<ActiveRun>),
    /// Its input is stored, and has yet to run.
    Queued(QueuedRun),
    /// The thread has paused with the input still queued. This is where it stands.
    HeldUp(Json),
}

/// The reply to a caller who does not wait for the run.
#[derive(Serialize)]
struct AcceptedReply<'a> {
    thread: &'a str,
}

/// Answers `POST /threads/{thread}/runs`.
pub async fn respond(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    body: &str,
) -> Result<Response> {
    let RunBody {
        start,
        if_busy,
        graph,
        invocation,
        json,
    } = body::parse(body)?;
    let options = &request.options;
    let key = options
        .idempotency_key
        .as_ref()
        .map(|key| IdempotencyKey::new(&request.own_key(key), &json));
    let run = RunRequest {
        graph,
        key,
        if_busy,
        start,
        invocation,
    };
    let mut handle = start_run(object, gate, request, run).await?;
    let result = loop {
        match handle {
            RunHandle::Events(follower) if options.wants_stream => return follower.into_response(),
            RunHandle::HeldUp(result) if options.wants_stream => {
                let end = Event::read(&end_event(None, &result));
                return http::event_stream(stream::iter([event::frames(event::number(vec![end]))]));
            }
            _ if options.respond_async && !options.wants_stream => {
                let thread = &request.thread;
                return Ok(http::json_response(&AcceptedReply { thread })?.with_status(202));
            }
            RunHandle::Queued(queued) => handle = queued.reached(object, request).await?,
            RunHandle::Events(follower) => break follower.outcome().await?,
            RunHandle::Outcome(active) => break active.outcome().await?,
            RunHandle::HeldUp(result) => break result,
        }
    };
    Ok(match options.omits_state {
        true => http::json_response(&result.fields().without(&["state"]).end())?,
        false => http::json_response(&result)?,
    })
}

async fn start_run(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    run: RunRequest,
) -> Result<RunHandle> {
    if object.active_run().is_none() {
        object.refill_subrequests()?;
    }
    // Connecting may use up the subrequests and wait for an alarm, so it must not hold the lock.
    // Anyone but the owner has yet to be allowed near the owner's hub.
    let mut connected = Ok(());
    if gate.is_own() {
        let hub = object.service.app()?.hub_of(&request.owner).await?;
        connected = object.meter.clone().over(Box::pin(hub.connect())).await;
    }
    let starter = Starter {
        object,
        gate,
        request,
        connected,
    };
    object
        .exclusively(
            UnfinishedRun::Continue,
            Box::pin(starter.find_or_start(run)),
        )
        .await
}

/// The graph that is `asked` for, or else the thread's own, or else the default.
pub async fn choose_graph(
    object: &ThreadObject,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    asked: Option<String>,
) -> Result<(String, Rc<Graph>)> {
    let stored = object.storage.graph_name(&request.thread).await?;
    let graphs = object.graphs(&request.owner).await?;
    let name = asked
        .or(stored.clone())
        .map_or_else(|| graphs.default_name(), Ok)?;
    let graph = match stored {
        Some(stored) if stored == name => graphs.of_thread(&name),
        // Two of the app's graphs may have one name of their own, so the engine cannot tell.
        Some(stored) => graphs.offered(&name).and(Err(error!(
            ThreadMismatch,
            "the thread \"{}\" belongs to another graph: \"{stored}\"", request.thread
        ))),
        None => graphs.offered(&name),
    };
    if graph.is_err() {
        // A caller who may not run a graph is not to learn whether it exists.
        gate.check(Deed::on_graph(AccessAction::Run, Some(&name)))
            .await?;
    }
    Ok((name, graph?))
}

/// The steps of starting a run that hold the object's lock.
struct Starter<'a> {
    object: &'a Rc<ThreadObject>,
    gate: &'a Gate<'a>,
    request: &'a ThreadRequest,
    /// A failure to connect is reported last. A repeated request needs no server, and a mistake in
    /// a new one is the more useful thing to hear of.
    connected: Result<()>,
}

impl Starter<'_> {
    async fn find_or_start(self, run: RunRequest) -> Result<RunHandle> {
        let thread_exists = self
            .object
            .storage
            .graph_name(&self.request.thread)
            .await?
            .is_some();
        let (name, graph) = choose_graph(self.object, self.gate, self.request, run.graph).await?;
        let threads = self.object.threads(graph)?;
        if let Some(key) = &run.key
            && let Some(handle) = self.follow_earlier_run(&threads, &name, key).await?
        {
            return Ok(handle);
        }
        let start = run.start;
        self.authorize(&name, &start).await?;
        if !self.gate.is_own() {
            self.object
                .service
                .app()?
                .hub_of(&self.request.owner)
                .await?;
        }
        let new_run = NewRun {
            is_temporary: self.is_temporary(thread_exists, &start).await?,
            invocation: self.invocation(&start, run.invocation)?,
            graph: name,
            start,
            key: run.key,
            if_busy: run.if_busy,
        };
        self.launch(threads, new_run).await
    }

    async fn authorize(&self, graph: &str, start: &Start) -> Result<()> {
        let deed = match start {
            _ if !self.gate.restricts() => return Ok(()),
            Start::Resume(answers) => {
                let mut open =
                    stored_interrupts(&self.object.storage.store(), &self.request.thread).await?;
                let is_answered = |id: String| answers.exact(&id).is_some();
                open.retain(|interrupt| interrupt.fields().string("id").is_some_and(is_answered));
                Deed::resume(graph, open)
            }
            _ if self.gate.is_own() => Deed::on_graph(AccessAction::Run, Some(graph)),
            _ => {
                return Err(error!(
                    Forbidden,
                    "another user's thread takes answers, and no new input"
                ));
            }
        };
        self.gate.check(deed).await
    }

    fn invocation(&self, start: &Start, given: Invocation) -> Result<Invocation> {
        let caller = self.gate.caller;
        if given.user.is_some() && !matches!(caller, Caller::App(_)) {
            let error = error!(Forbidden, "`by` is only for the app's own code");
            return Err(error.hint("Leave it out: the audit names the caller."));
        }
        Ok(match start {
            Start::Resume(_) => Invocation {
                user: given.user.or(Some(caller.identity().id.clone())),
                ..Invocation::default()
            },
            _ => Invocation {
                context: self.request.context.clone().transpose()?.or(given.context),
                user: Some(self.request.owner.id.clone()),
                ..given
            },
        })
    }

    async fn follow_earlier_run(
        &self,
        threads: &Threads,
        graph: &str,
        key: &IdempotencyKey,
    ) -> Result<Option<RunHandle>> {
        let Some(earlier) = key.earlier_run(&*threads.store).await? else {
            return Ok(None);
        };
        // This starts nothing, and the interrupts that the first request answered are gone.
        self.gate.check_read_or_run(graph).await?;
        if let Some(ticket) = earlier.ticket {
            let threads = threads.clone();
            return Ok(Some(RunHandle::Queued(QueuedRun { threads, ticket })));
        }
        let active = self.object.active_run();
        let follower =
            Follower::catching_up(active, threads, self.request, Some(earlier.began_after)).await?;
        let follower =
            follower.ending_with(earlier.trace_id, self.object.storage.is_temporary().await?);
        Ok(Some(RunHandle::Events(Box::new(follower))))
    }

    async fn is_temporary(&self, thread_exists: bool, start: &Start) -> Result<bool> {
        let is_asked_for = self.request.options.temporary;
        if !thread_exists {
            return Ok(is_asked_for);
        }
        // A caller who gives new input to a temporary thread by its name means to keep it.
        Ok(self.object.storage.is_temporary().await?
            && (is_asked_for || matches!(start, Start::Resume(_))))
    }

    async fn launch(self, threads: Threads, run: NewRun) -> Result<RunHandle> {
        let Self {
            object,
            request,
            connected,
            ..
        } = self;
        let max_running = Some(object.service.rules()?.runs_at_once);
        let store = Rc::new(KeyedStore::new(threads.store.clone()));
        let threads = Threads {
            store: store.clone(),
            ..threads
        };
        let traceparent = Some(request.traceparent.clone());
        let line = run_log_line(&*threads.host, &request.owner.key, traceparent.clone());
        let queueable = match &run.start {
            Start::Input {
                input,
                discard_pending,
            } => Some(NewInput {
                input: input.clone(),
                discard_pending: *discard_pending,
                if_busy: run.if_busy,
                invocation: run.invocation.clone(),
            }),
            _ => None,
        };
        let opened = match object.active_run() {
            // It may not have stored its lease yet.
            Some(_) => Err(request.busy()),
            None => {
                ActiveRun::open(
                    &threads,
                    &request.thread,
                    run.start,
                    traceparent,
                    run.invocation,
                )
                .await
            }
        };
        let active = match (opened, queueable) {
            (Err(refusal), Some(new)) if new.if_busy.outwaits(&refusal) => {
                let ticket = random_id(&*threads.host);
                let once = run.key.map(|key| key.for_queued(&ticket));
                let storing = threads.enqueue(&request.thread, &ticket, &new, false, once.as_ref());
                object
                    .change_inbox(request, None, Box::pin(storing))
                    .await?;
                return Ok(RunHandle::Queued(QueuedRun { threads, ticket }));
            }
            (opened, _) => opened?,
        };
        connected?;
        if let Some(key) = run.key {
            store.add_to_next_commit(key, &active.run);
        }
        let handle = if request.options.wants_stream {
            let follower =
                Follower::of_new_run(&active, request)?.ending_with(None, run.is_temporary);
            RunHandle::Events(Box::new(follower))
        } else {
            RunHandle::Outcome(active.clone())
        };
        object
            .mark_unsettled(request, Some(&run.graph), run.is_temporary)
            .await?;
        let graph = Some(run.graph);
        if let Err(refusal) = object
            .list_as_running(&request.owner.key, &active.run, graph, max_running)
            .await
        {
            object.settle(Expiry::Keep).await?;
            return Err(refusal);
        }
        object.launch(&active, &threads, line);
        // The caller must not be told of a run that a restart could lose.
        active.run.stored().await;
        Ok(handle)
    }
}

/// A [`RunRequest`] that repeats no earlier one, with what the thread had to say about it.
struct NewRun {
    graph: String,
    start: Start,
    invocation: Invocation,
    key: Option<IdempotencyKey>,
    if_busy: IfBusy,
    is_temporary: bool,
}
