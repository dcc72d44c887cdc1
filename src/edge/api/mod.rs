//! Answering a request under `/api`.
//!
//! [`serve`] does what all routes share: CORS, identifying the caller, their limits, and the log.
//! An [`ApiRequest`] then answers from the [`hub`], or turns to the user's [`threads`], perhaps by
//! way of a [`chat`] protocol. Each route passes the [`Gate`]: here, or in the thread's object, which
//! knows the thread's graph.

pub mod chat;
mod erase;
mod hub;
mod threads;

use worker::{Method, Request, Response, web_sys};

use super::{
    body::{self, Body},
    cors,
    gate::{Deed, Gate},
    graphs::Graphs,
    http::{self, json_response},
    identity::{Caller, Identity, OPERATOR},
    log::{LogLine, LoggedStatus, Subject},
    routes::{self, Lookup, Route},
    rules::Rules,
    service::Service,
};
use crate::{
    error::{Code, Error, Result},
    host::Trace,
    json::Json,
    settings::worker::AccessAction,
};

/// The most threads or tools that a `limit` can ask for.
const MAX_PAGE: u64 = 1000;

pub struct Incoming<'a> {
    pub request: Request,
    /// From `/api` on.
    pub path: &'a str,
    /// The Worker's own, up to that.
    pub address: &'a str,
    /// Set if the app's own code is the caller: the user that it names, or `null` for the operator.
    pub acting_for: Option<Json>,
}

pub async fn serve(service: &Service, incoming: Incoming<'_>) -> Result<Response> {
    let (rules, request) = (service.rules()?, &incoming.request);
    let origin = http::header(request, "origin").filter(|origin| rules.origins.contains(origin));
    if request.method() == Method::Options {
        return cors::preflight(request, origin.as_deref());
    }
    let trace = Trace::of(&*rules.host, http::header(request, "traceparent"));
    let mut line = LogLine::begin(Subject::Request, &trace, &*rules.host);
    line.method = Some(request.method().to_string());
    let lookup = routes::find(&request.method(), incoming.path);
    let chat_route = lookup.chat_route();
    let shown = |error: &Error| match chat_route {
        Some(_) => chat::for_end_user(service, error),
        None => error.clone(),
    };
    let outcome = match identify(rules, &incoming).await {
        Ok(caller) => serve_caller(service, incoming, lookup, caller, trace, &mut line).await,
        Err(refusal) if refusal.code == Code::Unauthorized => http::challenge(&shown(&refusal)),
        Err(error) => Err(error),
    };
    let response = outcome.or_else(|error| {
        line.set_error(&error);
        match chat_route {
            Some(route) => chat::error_response(route, &shown(&error)),
            None => http::error_response(&error),
        }
    })?;
    line.status = Some(LoggedStatus::Http(response.status_code()));
    line.print(&*rules.host);
    cors::allow(response, origin.as_deref())
}

async fn identify(rules: &Rules, incoming: &Incoming<'_>) -> Result<Caller> {
    let authenticator = rules.authenticator();
    let Some(user) = incoming.acting_for.as_ref().map(Json::fields) else {
        return Ok(Caller::User(
            authenticator
                .identify(&incoming.request, "authorization")
                .await?,
        ));
    };
    Ok(Caller::App(match user.string("id") {
        Some(id) => authenticator.named(id, user.get("claims"))?,
        None => Identity::of_key(OPERATOR),
    }))
}

async fn serve_caller(
    service: &Service,
    Incoming {
        request, address, ..
    }: Incoming<'_>,
    lookup: Lookup<'_>,
    caller: Caller,
    trace: Trace,
    line: &mut LogLine,
) -> Result<Response> {
    let (rules, own) = (service.rules()?, caller.identity());
    line.user = Some(own.key.clone());
    let matched = match lookup {
        Lookup::Found(matched) => matched,
        Lookup::WrongMethod(allowed) => return http::wrong_method(&allowed.join(", ")),
        Lookup::NotFound => return Err(error!(NotFound, "there is no such route")),
    };
    line.route = Some(matched.pattern);
    let parameters = matched.decoded_parameters()?;
    http::check_length(&request, rules.body_bytes)?;
    service
        .user(&own.key)
        .count_request(rules.requests_per_minute)
        .await?;
    let named = http::query(&request, "user").map(|id| rules.authenticator().named(id, None));
    let owner = named.transpose()?.filter(|named| named.key != own.key);
    let gate = Gate {
        rules,
        caller: &caller,
        owner: owner.as_ref().unwrap_or(own),
    };
    let request = ApiRequest {
        service,
        gate: &gate,
        request,
        address,
        trace,
        parameters,
        chat_request: None,
    };
    request
        .answer(matched.route)
        .await
        .map_err(|error| gate.without_suggestions(error))
}

/// A request of a known caller, who is within their limits.
struct ApiRequest<'a> {
    service: &'a Service,
    gate: &'a Gate<'a>,
    request: Request,
    address: &'a str,
    trace: Trace,
    /// What the path has in place of its pattern's braces.
    parameters: Vec<String>,
    /// Set if a chat route makes this request: the one that the caller sent.
    chat_request: Option<web_sys::Request>,
}

impl ApiRequest<'_> {
    async fn answer(mut self, route: Route) -> Result<Response> {
        let app = self.service.app()?;
        match route {
            Route::Threads => self.list_threads().await,
            Route::Interrupts => self.list_interrupts().await,
            Route::Thread(action) => self.pass_to_thread(action).await,
            Route::Erase => self.erase().await,
            _ if !self.gate.is_own() => Err(error!(
                Forbidden,
                "this route cannot be used for another user"
            )),
            Route::Chat(route) => self.pass_to_chat(route).await,
            Route::Activity => {
                let since = http::query_count(&self.request, "since")?;
                Ok(json_response(&app.activity.read(self.gate, since)?)?)
            }
            Route::Fork => self.fork().await,
            Route::Hub(route) => {
                self.answer_from_hub(&app.hub_of(self.gate.owner).await?, route)
                    .await
            }
            Route::Graphs => {
                let names = Graphs::of(app, self.gate.owner).await?.names()?;
                let usable = self
                    .gate
                    .filter(&names, |name| Deed::on_graph(AccessAction::Run, Some(name)));
                Ok(json_response(&usable.await?)?)
            }
            Route::Outline => {
                let name = self.parameter(0);
                self.gate
                    .check(Deed::on_graph(AccessAction::Run, Some(name)))
                    .await?;
                let graph = Graphs::of(app, self.gate.owner).await?.offered(name)?;
                Ok(json_response(&graph.outline())?)
            }
        }
    }

    fn parameter(&self, index: usize) -> &str {
        self.parameters.get(index).map_or("", String::as_str)
    }

    fn query(&self, name: &str) -> Option<String> {
        http::query(&self.request, name)
    }

    async fn body_text(&mut self) -> Result<String> {
        http::body_text(&mut self.request, self.gate.rules.body_bytes).await
    }

    async fn body<T: Body>(&mut self) -> Result<T> {
        body::parse(&self.body_text().await?)
    }
}
