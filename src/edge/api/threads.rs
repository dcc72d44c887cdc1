//! The routes for a user's threads. Most are passed on to a thread's own object.

use futures::future::try_join_all;
use serde::Serialize;
use worker::Response;

use super::{ApiRequest, MAX_PAGE};
use crate::{
    edge::{
        body::{self, ForkBody, RunBody, ScheduleBody},
        gate::Deed,
        http::{self, json_response},
        identity::Caller,
        thread::{Action, GRAPH_HEADER, ThreadRequest},
        user::ListedThread,
    },
    error::Result,
    graph::{DEFAULT_THREADS, Start, ThreadOrder},
    host::{form, random_id},
    json::Json,
    settings::{Setting, worker::AccessAction},
};

/// The most threads that one page of `/interrupts` asks, each with a request.
const MAX_WAITING: usize = 25;

#[derive(Serialize)]
struct ThreadsReply<'a> {
    threads: Vec<&'a Json>,
    /// The `after` of the next page, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

#[derive(Serialize)]
struct InterruptsReply {
    interrupts: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next: Option<String>,
}

fn reading(listed: &ListedThread) -> Deed<'_> {
    Deed::on_graph(AccessAction::Read, listed.graph.as_deref())
}

impl ApiRequest<'_> {
    pub(super) async fn list_threads(&self) -> Result<Response> {
        let limit = http::query_count(&self.request, "limit")?
            .unwrap_or(DEFAULT_THREADS)
            .clamp(1, MAX_PAGE);
        let user = self.service.user(&self.gate.owner.key);
        let order = self.query("order").map(|order| Json::of(&order));
        let order =
            ThreadOrder::read(&Setting::new("order", order)).map_err(body::as_invalid_input)?;
        let page = user
            .threads(order, self.query("after").as_deref(), limit as usize)
            .await?;
        let readable = self.gate.filter(&page.threads, reading).await?;
        let threads = readable.into_iter().map(|listed| &listed.json).collect();
        Ok(json_response(&ThreadsReply {
            threads,
            next: page.next,
        })?)
    }

    pub(super) async fn list_interrupts(&self) -> Result<Response> {
        let user = self.service.user(&self.gate.owner.key);
        let mut page = user
            .threads(
                ThreadOrder::Id,
                self.query("after").as_deref(),
                MAX_PAGE as usize,
            )
            .await?;
        page.threads.retain(|listed| listed.has_questions);
        if page.threads.len() > MAX_WAITING {
            page.threads.truncate(MAX_WAITING);
            page.next = page.threads.last().map(|last| last.thread.clone());
        }
        let readable = self.gate.filter(&page.threads, reading).await?;
        let lists = try_join_all(
            readable
                .into_iter()
                .map(|listed| self.interrupts_of(listed)),
        )
        .await?;
        Ok(json_response(&InterruptsReply {
            interrupts: lists.concat(),
            next: page.next,
        })?)
    }

    /// A thread that has gone since it was listed, or that cannot be read, has none.
    async fn interrupts_of(&self, listed: &ListedThread) -> Result<Vec<Json>> {
        let request = self.thread_request(Action::Interrupts, &listed.thread)?;
        let text = request.send(&self.service.env, "").await?.text().await?;
        let placed = |interrupt: Json| {
            let place = object! { "thread": listed.thread, "graph": listed.graph };
            place.and(&interrupt.fields().without(&[])).end()
        };
        Ok(Json::trusted(text)
            .items()
            .unwrap_or_default()
            .into_iter()
            .map(placed)
            .collect())
    }

    pub(super) async fn pass_to_thread(&mut self, action: Action) -> Result<Response> {
        let text = self.body_text().await?;
        let mut request = self.thread_request(action, self.parameter(0))?;
        request.subject = self.parameter(1).into();
        request.context = match action {
            Action::Run if self.service.code.hook("context").is_some() => match body::parse(&text)?
            {
                RunBody {
                    start: Start::Resume(_),
                    ..
                } => None,
                RunBody { invocation, .. } => self.context(invocation.context).await,
            },
            Action::Schedule => {
                self.context(body::parse::<ScheduleBody>(&text)?.context)
                    .await
            }
            Action::Import => self.context(None).await,
            _ => None,
        };
        request.send(&self.service.env, &text).await
    }

    /// What the app's `context` gives, if there is one and it has the last word.
    async fn context(&self, given: Option<Json>) -> Option<Result<Json>> {
        let is_apps_own = matches!(self.gate.caller, Caller::App(_)) && given.is_some();
        let hook = self
            .service
            .code
            .hook("context")
            .filter(|_| !is_apps_own && self.gate.is_own())?;
        let about = object! { "user": self.gate.owner.shown(), "given": given };
        let request = self.chat_request.as_ref().unwrap_or(self.request.inner());
        Some(hook.json(&*self.gate.rules.host, about, request).await)
    }

    /// The copy lives in another object than the original, so the log passes through here.
    pub(super) async fn fork(&mut self) -> Result<Response> {
        let ForkBody { to, step } = self.body().await?;
        let to = to.unwrap_or_else(|| random_id(&*self.gate.rules.host));
        let mut import = self.thread_request(Action::ImportFork, &to)?;
        let export = self.thread_request(Action::ExportFork { step }, self.parameter(0))?;
        let mut exported = export.send(&self.service.env, "").await?;
        if exported.status_code() != 200 {
            return Ok(exported);
        }
        import.options.graph = exported
            .headers()
            .get(GRAPH_HEADER)?
            .map(|name| form::unescape(&name));
        import
            .send(&self.service.env, &exported.text().await?)
            .await
    }

    pub(super) fn thread_request(&self, action: Action, thread: &str) -> Result<ThreadRequest> {
        Ok(ThreadRequest {
            is_for_chat: self.chat_request.is_some(),
            ..ThreadRequest::new(action, self.gate, thread, &self.request, &self.trace)?
        })
    }
}
