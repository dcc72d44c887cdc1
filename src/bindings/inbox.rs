//! What the package asks of threads' inboxes: `send`, schedules, and the steps of `wake`.

use futures::FutureExt;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::{
    convert::{json_promise, options},
    graph::CoreGraph,
    runs::RunAbort,
};
use crate::{
    error::Result,
    graph::{Attendant, Attended, Invocation, NewSchedule, Threads},
    json::Json,
    settings::Setting,
    web::platform::Runtime,
};

/// `js/graph/wake.ts` uses the last three.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum InboxMethod {
    Send = "send",
    Schedule = "schedule",
    Schedules = "schedules",
    Unschedule = "unschedule",
    Index = "index",
    Wake = "wake",
    Attend = "attend",
}

/// One request, whose runs can be told to give way.
#[wasm_bindgen]
pub struct CoreErrand {
    done: Promise,
    abort: RunAbort,
}

#[wasm_bindgen]
impl CoreErrand {
    pub fn done(&self) -> Promise {
        self.done.clone()
    }

    pub fn abort(&self) {
        self.abort.signal.raise();
    }
}

#[wasm_bindgen]
impl CoreGraph {
    #[wasm_bindgen(js_name = useInbox)]
    pub fn use_inbox(
        &self,
        runtime: Runtime,
        store: JsValue,
        method: InboxMethod,
        request: String,
    ) -> Result<CoreErrand> {
        let (threads, abort) = (self.threads(runtime, store)?, RunAbort::default());
        let (attendant, registrations) = (self.attendant(&abort.signal), self.register(&abort)?);
        let work = async move {
            let _registrations = registrations;
            perform(threads, attendant, method, options("", request)).await
        };
        let done = json_promise(work.boxed_local());
        Ok(CoreErrand { done, abort })
    }
}

async fn perform(
    threads: Threads,
    attendant: Attendant,
    method: InboxMethod,
    request: Setting,
) -> Result<Json> {
    let thread = || request.get("thread").text();
    Ok(match method {
        InboxMethod::Send => {
            let (name, key) = (
                request.get("name").text()?,
                request.get("idempotencyKey").string()?,
            );
            let payload = request.get("payload").json().unwrap_or_else(Json::null);
            let inbox = threads.inbox(&thread()?)?;
            Json::of(&inbox.send(&name, &payload, key.as_deref()).await?)
        }
        InboxMethod::Schedule => {
            let invocation = Invocation {
                context: request.get("context").json(),
                user: attendant.user,
                ..Invocation::default()
            };
            let given = Setting::new("schedule", request.get("schedule").json());
            let new = NewSchedule::read(&*threads.host, &given, invocation)?;
            Json::encode(&threads.schedule(&thread()?, new).await?)
        }
        InboxMethod::Schedules => Json::encode(&threads.inbox(&thread()?)?.schedules().await?),
        InboxMethod::Unschedule => {
            let (inbox, id) = (threads.inbox(&thread()?)?, request.get("id").text()?);
            let was_there = inbox.unschedule(&id).await?;
            // This sets the alarm right, and a waker would do the same.
            _ = threads.next(&inbox.thread, 0).await;
            Json::of(&was_there)
        }
        InboxMethod::Index => {
            let (after, limit) = (
                request.get("after").string()?,
                request.get("limit").count()?,
            );
            let limit = limit.unwrap_or(1) as usize;
            Json::encode(&threads.index(after.as_deref(), limit).await?)
        }
        InboxMethod::Wake => told(threads.wake(&request.decode()?, &attendant).await),
        InboxMethod::Attend => told(threads.attend(&thread()?, &attendant, 0).await),
        // wasm-bindgen adds this variant, for a string that is none of the others.
        InboxMethod::__Invalid => return Err(error!(InvalidInput, "a graph has no such method")),
    })
}

fn told(attended: Attended) -> Json {
    let needs = attended.needs_user.map(|user| object! { "user": user });
    object! { "runs": attended.runs, "needs": needs, "isStuck": attended.is_stuck }.end()
}
