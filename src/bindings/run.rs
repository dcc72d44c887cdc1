//! A run that the app has asked for.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use futures::FutureExt;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::{
    convert::{json_promise, options, promise},
    graph::CoreGraph,
    graph_request::RunRequest,
    runs::{Registration, RunAbort},
};
use crate::{
    error::Result,
    graph::{IfBusy, NewInput, Run, RunOptions, Start, Threads, Turn, event::RunEvent},
    host::{Signal, Work},
    json::{Json, Object},
    web::platform::Runtime,
};

#[wasm_bindgen]
impl CoreGraph {
    /// Resolves to a `CoreRun`.
    pub fn open(&self, runtime: Runtime, store: JsValue, request: String) -> Result<Promise> {
        let threads = self.threads(runtime, store)?;
        let RunRequest {
            start,
            if_busy,
            events,
            thread,
            traceparent,
            mut invocation,
        } = RunRequest::read(&options("", request))?;
        invocation.user = invocation.user.or_else(|| self.user());
        let abort = RunAbort::default();
        let options = RunOptions {
            thread,
            events,
            gives_changes: true,
            abort: abort.signal.clone(),
            is_unattended: false,
            traceparent,
            invocation,
        };
        let registrations = self.register(&abort)?;
        let turn: Work<Work<Turn>> = match (start, options.thread.clone()) {
            (
                Start::Input {
                    input,
                    discard_pending,
                },
                Some(id),
            ) if if_busy != IfBusy::Refuse => {
                let new = NewInput {
                    input,
                    discard_pending,
                    if_busy,
                    invocation: options.invocation.clone(),
                };
                let turn = threads.take_turn(id, new, options, self.attendant(&abort.closing));
                // The wait is a part of the run, so that it can be aborted.
                Box::pin(async { Ok(turn.boxed_local()) })
            }
            (start, _) => open_now(threads, start, options).boxed_local(),
        };
        let opened = async move {
            let run = CoreRun {
                turn: Cell::new(Some(turn.await?)),
                registrations: Cell::new(registrations),
                begun: Rc::default(),
                abort,
            };
            Ok(run.into())
        };
        Ok(promise(opened.boxed_local()))
    }
}

async fn open_now(
    threads: Threads,
    start: Start,
    options: RunOptions,
) -> Result<Work<'static, Turn>> {
    let (Threads { host, store, graph }, abort) = (&threads, options.abort.clone());
    let run = abort
        .unless_raised(Run::open(host, store, graph, start, options))
        .await;
    let run = run.ok_or_else(|| error!(HubClosed, "the hub was closed before the run began"))??;
    Ok(Box::pin(async { Ok(Turn::Own(run)) }))
}

#[wasm_bindgen]
pub struct CoreRun {
    turn: Cell<Option<Work<'static, Turn>>>,
    begun: Rc<Begun>,
    abort: RunAbort,
    /// These are dropped when the run ends, even if nobody reads its events.
    registrations: Cell<Vec<Registration>>,
}

/// What came of the run's turn, for the reader of its events.
#[derive(Default)]
struct Begun {
    is_known: Signal,
    run: OnceCell<Rc<Run>>,
    /// The one event of a run that did not take place here.
    end: Cell<Option<Json>>,
}

impl Begun {
    async fn finish(&self, turn: Option<Work<'static, Turn>>) -> Result<Json> {
        let turn = turn.ok_or_else(|| error!(Internal, "the run was finished twice"))?;
        let turn = turn.await;
        self.is_known.raise();
        match turn? {
            Turn::Own(run) => self.run.get_or_init(|| run).finish().await,
            Turn::Over(seq, result) => {
                let end = Object::of(&RunEvent::End { seq }).and(&result.fields().without(&[]));
                self.end.set(Some(end.end()));
                Ok(result)
            }
        }
    }
}

#[wasm_bindgen]
impl CoreRun {
    pub fn finish(&self) -> Promise {
        let (begun, abort) = (self.begun.clone(), self.abort.clone());
        let (turn, registrations) = (self.turn.take(), self.registrations.take());
        json_promise(Box::pin(async move {
            let outcome = begun.finish(turn).await;
            drop(registrations);
            outcome.map_err(|error| abort.explain(error))
        }))
    }

    pub fn events(&self) -> Promise {
        let begun = self.begun.clone();
        json_promise(Box::pin(async move {
            begun.is_known.raised().await;
            Ok(Json::of(&match begun.run.get() {
                Some(run) => run.events().await,
                None => Vec::from_iter(begun.end.take()),
            }))
        }))
    }

    /// Adds a `snapshot` to its events.
    #[wasm_bindgen(js_name = giveSnapshot)]
    pub fn give_snapshot(&self) {
        if let Some(run) = self.begun.run.get() {
            run.give_snapshot();
        }
    }

    pub fn abort(&self) {
        self.abort.signal.raise();
    }

    /// The thread's id, if the run has ended and an event or queued input has more for it to do.
    pub fn sequel(&self) -> Option<String> {
        let run = self.begun.run.get()?;
        run.has_sequel(0).then(|| run.thread_id().into())
    }
}
