//! HTTP, time, randomness, URLs, schemas and processes, from the JavaScript runtime.

use std::rc::Rc;

use futures::{
    FutureExt,
    future::{self, LocalBoxFuture},
};
use js_sys::Date;
use wasm_bindgen::prelude::*;

#[cfg(feature = "worker")]
use super::meter::Meter;
use super::{
    fetch::{Chunks, send},
    platform::{self, Child, Job, Runtime, Source, Spans, caught},
};
use crate::host::Caller;
use crate::{
    error::{Code, Result},
    host::{
        Binding, Budget, Bytes, Clock, Command, Folders, Host, Http, Pipes, Process, Random,
        Request, Response, Schemas, Signing, Tasks, Tracing, Url, Urls, Verdict, Work,
    },
    json::{Json, Object},
    settings::Setting,
};

/// A reply is copied a few times on its way to the caller, and the isolate has 128 MB.
const WORKER_SHARED_REPLY_BYTES: u64 = 24 << 20;

thread_local! {
    static REPLIES_IN_FLIGHT: Budget = Budget::new(usize::MAX);
}

pub struct WebHost {
    runtime: Runtime,
    request_scoped: bool,
    page_origin: Option<String>,
    budget: Option<Budget>,
    spans: Option<Spans>,
    /// The async context that it was created in. For a hub's host, that is the caller of `connect`.
    creator: Caller,
}

impl WebHost {
    pub fn create(runtime: Runtime, config: &Setting) -> Result<Rc<dyn Host>> {
        let request_scoped = runtime.request_scoped();
        let total = config.get("limits").get("sharedReplyBytes").positive()?;
        let total = total.or(request_scoped.then_some(WORKER_SHARED_REPLY_BYTES));
        let budget =
            total.map(|total| REPLIES_IN_FLIGHT.with(|shared| shared.with_total(total as usize)));
        Ok(Rc::new(Self {
            page_origin: runtime.page_origin(),
            spans: runtime.spans(),
            runtime,
            request_scoped,
            budget,
            creator: super::caller::current(),
        }))
    }
}

impl Http for WebHost {
    fn fetch(&self, request: &Request) -> Work<'static, Response> {
        #[cfg(feature = "worker")]
        if let Some(meter) = Meter::current() {
            let (runtime, request) = (self.runtime.clone(), request.clone());
            return Box::pin(async move {
                let _place = meter.place().await;
                send(&runtime, &request).await
            });
        }
        send(&self.runtime, request)
    }

    #[cfg(feature = "worker")]
    fn turn(&self) -> Option<LocalBoxFuture<'static, Caller>> {
        Some(Meter::current()?.turn().boxed_local())
    }

    fn bound(&self, name: &str, kind: Binding) -> Option<Rc<dyn Host>> {
        let runtime = platform::bound(&self.runtime, name, matches!(kind, Binding::Ai)).ok()??;
        Some(Rc::new(Self {
            spans: runtime.spans(),
            runtime,
            request_scoped: self.request_scoped,
            page_origin: None,
            budget: self.budget(),
            creator: self.creator.clone(),
        }))
    }

    fn budget(&self) -> Option<Budget> {
        self.budget.clone()
    }

    fn page_origin(&self) -> Option<String> {
        self.page_origin.clone()
    }
}

impl Urls for WebHost {
    fn parse_url(&self, url: &str, base: Option<&Url>) -> Option<Url> {
        let parsed = platform::parse_url(url, base.map(|base| base.href.as_str())).ok()??;
        Json::trusted(parsed).decode().ok()
    }
}

impl Clock for WebHost {
    fn now(&self) -> u64 {
        Date::now() as u64
    }

    fn parse_date(&self, date: &str) -> Option<u64> {
        Some(Date::parse(date))
            .filter(|ms| !ms.is_nan())
            .map(|ms| ms as u64)
    }

    fn sleep(&self, ms: u64) -> LocalBoxFuture<'static, ()> {
        match platform::timer(ms.min(crate::settings::MAX_MS) as f64) {
            Ok(timer) => timer.finished().map(|_| ()).boxed_local(),
            // A Worker has no timers outside a request. Ending at once would make every loop that
            // waits spin.
            Err(_) => future::pending().boxed_local(),
        }
    }

    #[cfg(feature = "graphs")]
    fn next_cron_time(&self, line: &str, timezone: &str, after: u64) -> Work<'static, Option<u64>> {
        let found = platform::next_cron_time(line, timezone, after as f64).finished();
        Box::pin(async move {
            let time = found
                .await
                .map_err(|thrown| caught(thrown, Code::Internal))?;
            Ok(time.as_f64().map(|ms| ms as u64))
        })
    }
}

impl Random for WebHost {
    fn fill(&self, bytes: &mut [u8]) {
        platform::fill_random(bytes);
    }
}

fn signed(job: Job) -> Work<'static, String> {
    let failed = |thrown| caught(thrown, Code::OauthFailed).within("signing failed");
    Box::pin(async move {
        Ok(job
            .finished()
            .await
            .map_err(failed)?
            .as_string()
            .unwrap_or_default())
    })
}

impl Signing for WebHost {
    fn generate_key(&self) -> Work<'static, Json> {
        Box::pin(async { signed(platform::generate_key()).await.map(Json::trusted) })
    }

    fn sign_jwt(&self, key: &str, header: Object, claims: Object) -> Work<'static, String> {
        signed(platform::sign_jwt(
            key,
            header.end().text(),
            claims.end().text(),
        ))
    }
}

impl Tasks for WebHost {
    fn spawn(&self, task: LocalBoxFuture<'static, ()>) {
        let task = self.caller().over(super::caller::metered().over(task));
        let promise = super::promise(Box::pin(task.map(|()| Ok(JsValue::UNDEFINED))));
        // Outside a request there is nothing to keep alive.
        _ = self.runtime.keep_alive(&promise);
    }

    fn spawn_shared(&self, task: LocalBoxFuture<'static, ()>) {
        // Where a stream dies with its request, it has only that one caller.
        self.spawn(if self.request_scoped {
            task
        } else {
            self.creator.over(task)
        });
    }

    fn caller(&self) -> Caller {
        super::caller::current()
    }

    fn is_request_scoped(&self) -> bool {
        self.request_scoped
    }
}

impl Schemas for WebHost {
    fn validate(&self, schema: &Json, value: &Json, trusted: bool) -> Verdict {
        let verdict = Json::trusted(platform::validate(schema.text(), value.text(), trusted));
        verdict
            .decode()
            .unwrap_or_else(|error| Verdict::Unusable(error.to_string()))
    }
}

impl Tracing for WebHost {
    fn begin_span(&self, parent: &str, details: &dyn Fn() -> Object) -> Option<String> {
        self.spans
            .as_ref()?
            .begin(parent, details().end().text())
            .ok()?
    }

    fn annotate_span(&self, traceparent: &str, attributes: Object) {
        if let Some(spans) = &self.spans {
            _ = spans.annotate(traceparent, attributes.end().text());
        }
    }

    fn end_span(&self, traceparent: &str, error: Option<Json>) {
        if let Some(spans) = &self.spans {
            _ = spans.end(traceparent, error.as_ref().map(Json::text));
        }
    }
}

impl Pipes for WebHost {
    fn start(&self, command: &Command) -> Result<Box<dyn Process>> {
        let child = self
            .runtime
            .spawn(command.describe().text())
            .map_err(|thrown| caught(thrown, Code::Unreachable))?;
        Ok(Box::new(WebProcess(child)))
    }

    fn folders(&self) -> Option<Folders> {
        Json::trusted(self.runtime.folders().ok()??).decode().ok()
    }

    fn read_env_file(&self, folder: &str, path: &str) -> Result<Json> {
        let variables = self.runtime.read_env_file(folder, path);
        variables
            .map(Json::trusted)
            .map_err(|thrown| caught(thrown, Code::InvalidConfig))
    }
}

struct WebProcess(Child);

impl Process for WebProcess {
    fn write(&self, text: &str) {
        // A broken pipe shows as the process ending.
        _ = self.0.write(text);
    }

    fn output(&self) -> Bytes {
        Chunks::of(Source::clone(&self.0))
    }

    fn stop(&self) -> LocalBoxFuture<'static, ()> {
        self.0.stop().finished().map(|_| ()).boxed_local()
    }
}

impl Drop for WebProcess {
    fn drop(&mut self) {
        _ = self.0.close();
    }
}
