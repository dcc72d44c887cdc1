//! What the front asks of a thread's object.
//!
//! Only the front can reach the object, so the object trusts the request. It is the body's
//! first line, and the caller's own body follows.

use serde::{Deserialize, Serialize};
use worker::{Env, Request, Response};

use crate::{
    edge::{
        durable_object::Address,
        gate::Gate,
        http,
        identity::{Caller, Identity},
    },
    error::{Error, Result},
    graph::check_thread_id,
    host::Trace,
    json::Json,
};

const MAX_KEY_BYTES: usize = 256;
/// Names the graph of a fork's first half, percent-encoded.
pub const GRAPH_HEADER: &str = "waypost-graph";

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Action {
    Run,
    Follow,
    Cancel,
    State,
    SetTitle,
    History,
    Audit,
    Activity,
    Interrupts,
    Send,
    Schedule,
    Schedules,
    Unschedule,
    Delete,
    Export,
    Import,
    /// The first half of a fork: gives the log up to `step`, and leaves the thread as it is.
    ExportFork {
        step: Option<u64>,
    },
    /// The second half of a fork. Unlike an import's, this log is trusted.
    ImportFork,
}

#[derive(Serialize, Deserialize)]
pub struct ThreadRequest {
    pub action: Action,
    pub caller: Caller,
    /// Whose thread it is.
    pub owner: Identity,
    /// What the app's `context` gave. Its failure counts only if a context turns out to be needed.
    pub context: Option<Result<Json>>,
    pub thread: String,
    /// The event or the schedule that the path names.
    #[serde(default)]
    pub subject: String,
    /// A chat route makes it, in the caller's name.
    #[serde(default)]
    pub is_for_chat: bool,
    pub traceparent: String,
    pub options: Options,
}

/// What the caller's headers and query said. Each action uses a few of these.
#[derive(Serialize, Deserialize)]
pub struct Options {
    pub idempotency_key: Option<String>,
    pub last_event_id: Option<String>,
    /// `Accept: text/event-stream`: answer with the run's events.
    pub wants_stream: bool,
    /// `Prefer: respond-async`: answer once the run has begun.
    pub respond_async: bool,
    /// The types of event to send, with commas between them.
    pub events: Option<String>,
    /// The graph of an import.
    pub graph: Option<String>,
    /// Export without sealing the thread.
    pub keep: bool,
    /// Send each state after the first as changes to the one before.
    pub changes: bool,
    /// `state=false`: leave the state out of a run's JSON reply.
    pub omits_state: bool,
    /// The client made up the thread's id, because its own caller named no thread.
    pub temporary: bool,
    /// With `limit`, this picks a page of history.
    pub before: Option<u64>,
    pub limit: Option<u64>,
    /// The time from which activity is wanted.
    pub since: Option<u64>,
}

impl Options {
    fn read(request: &Request) -> Result<Self> {
        let header_has =
            |name, word| http::header(request, name).is_some_and(|value| value.contains(word));
        let idempotency_key = http::header(request, "idempotency-key");
        if idempotency_key
            .as_ref()
            .is_some_and(|key| key.is_empty() || key.len() > MAX_KEY_BYTES)
        {
            return Err(error!(
                InvalidInput,
                "an Idempotency-Key must have 1 to {MAX_KEY_BYTES} bytes"
            ));
        }
        Ok(Self {
            idempotency_key,
            last_event_id: http::header(request, "last-event-id"),
            wants_stream: header_has("accept", "text/event-stream"),
            respond_async: header_has("prefer", "respond-async"),
            events: http::query(request, "events"),
            graph: http::query(request, "graph"),
            keep: http::query_flag(request, "keep")?,
            changes: http::query_flag(request, "changes")?,
            omits_state: http::query(request, "state").is_some()
                && !http::query_flag(request, "state")?,
            temporary: http::query_flag(request, "temporary")?,
            before: http::query_count(request, "before")?,
            limit: http::query_count(request, "limit")?,
            since: http::query_count(request, "since")?,
        })
    }
}

impl ThreadRequest {
    /// `request` is the caller's own, which has the options.
    pub fn new(
        action: Action,
        gate: &Gate,
        thread: &str,
        request: &Request,
        trace: &Trace,
    ) -> Result<Self> {
        check_thread_id(thread)?;
        Ok(Self {
            action,
            caller: gate.caller.clone(),
            owner: gate.owner.clone(),
            context: None,
            thread: thread.into(),
            subject: String::new(),
            is_for_chat: false,
            traceparent: trace.parent().into(),
            options: Options::read(request)?,
        })
    }

    /// The object's name begins with its owner's key, so threads of one id are kept apart.
    pub async fn send(&self, env: &Env, body: &str) -> Result<Response> {
        let name = format!("{}/{}", self.owner.key, self.thread);
        let whole = Json::encode(self).line() + "\n" + body;
        Address {
            env,
            binding: "THREADS",
            name: &name,
        }
        .post(&whole, self.is_repeatable())
        .await
    }

    /// Reads what [`ThreadRequest::send`] wrote, and gives the caller's body too.
    pub fn receive(whole: &str) -> Result<(Self, &str)> {
        let read = whole
            .split_once('\n')
            .and_then(|(own, body)| Some((Json::trusted(own.into()).decode().ok()?, body)));
        read.ok_or_else(|| error!(Internal, "a thread's object could not read its request"))
    }

    fn is_repeatable(&self) -> bool {
        use Action::*;
        match self.action {
            Follow
            | State
            | History
            | Audit
            | Activity
            | Interrupts
            | Schedules
            | SetTitle
            | ExportFork { .. } => true,
            Run | Send => self.options.idempotency_key.is_some(),
            Export => self.options.keep,
            Cancel | Schedule | Unschedule | Delete | Import | ImportFork => false,
        }
    }

    pub fn unknown_thread(&self) -> Error {
        error!(UnknownThread, "there is no thread \"{}\"", self.thread)
    }

    pub fn busy(&self) -> Error {
        error!(
            ThreadBusy,
            "the thread \"{}\" is in use by another run", self.thread
        )
    }

    /// Another user's keys are kept apart from the owner's.
    pub fn own_key(&self, key: &str) -> String {
        match &self.caller.identity().key {
            caller if *caller == self.owner.key => key.into(),
            caller => format!("{caller}\n{key}"),
        }
    }
}
