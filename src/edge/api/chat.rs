//! The chat routes. `waypost/chat` translates their protocols, over a remote agent whose requests
//! come back to [`serve_own`]. Those pass the gate like any other, so a chat can do only what its
//! caller could.

use worker::{Request, Response, web_sys};

use super::ApiRequest;
use crate::{
    edge::{
        gate::Gate,
        graphs::Graphs,
        http,
        identity::Caller,
        routes::{self, ChatRoute, Lookup},
        service::Service,
    },
    error::{Code, Error, Result},
    host::Trace,
    json::Json,
    web::platform::caught,
};

/// Every error of the API has a hint, and a chat's client may show the whole of one.
const END_USER_HINT: &str = "If this goes on, tell the people who run this app.";

impl ApiRequest<'_> {
    pub(super) async fn pass_to_chat(&mut self, route: ChatRoute) -> Result<Response> {
        let detach = self
            .query("detach")
            .map(|_| http::query_flag(&self.request, "detach"));
        let about = object! {
            "route": Json::encode(&route), "thread": self.parameter(0), "graph": self.query("graph"),
            "detach": detach.transpose()?, "traceparent": self.trace.parent(),
            "caller": Json::encode(self.gate.caller).text(),
        };
        let body = self.body_text().await?;
        let job = self
            .service
            .code
            .chat(&about.into_text(), &body, self.request.inner());
        let response = job.finished().await;
        let response = response.map_err(|thrown| caught(thrown, Code::Internal))?;
        Ok(web_sys::Response::from(response).into())
    }
}

fn read_caller(text: String) -> Result<Caller> {
    let unreadable = |_| error!(Internal, "a chat's caller could not be read");
    Json::trusted(text).decode().map_err(unreadable)
}

/// Answers a request that a chat route makes for `chat_request`, whose caller has been identified,
/// counted and logged.
pub async fn serve_own(
    service: &Service,
    request: Request,
    chat_request: web_sys::Request,
    caller: String,
) -> Result<Response> {
    let (rules, caller, path) = (service.rules()?, read_caller(caller)?, request.path());
    let Lookup::Found(matched) = routes::find(&request.method(), &path) else {
        return Err(error!(NotFound, "there is no such route"));
    };
    let gate = Gate {
        rules,
        caller: &caller,
        owner: caller.identity(),
    };
    let own = ApiRequest {
        service,
        gate: &gate,
        address: "",
        trace: Trace::of(&*rules.host, http::header(&request, "traceparent")),
        parameters: matched.decoded_parameters()?,
        chat_request: Some(chat_request),
        request,
    };
    own.answer(matched.route).await
}

/// Whether a new thread of this graph would hold a conversation. Its run reports a graph that is
/// not there, to a caller who may know.
pub async fn has_messages(
    service: &Service,
    graph: Option<String>,
    caller: String,
) -> Result<bool> {
    let graphs = Graphs::of(service.app()?, read_caller(caller)?.identity()).await?;
    let name = graph.map_or_else(|| graphs.default_name(), Ok)?;
    Ok(graphs
        .offered(&name)
        .map_or(true, |graph| graph.has_messages()))
}

/// The same code, in the words of `waypost/chat` and with nothing else.
pub(super) fn for_end_user(service: &Service, error: &Error) -> Error {
    let message = service.code.end_user_message(Json::encode(error).text());
    let mut shown = Error::new(error.code, message).hint(END_USER_HINT);
    shown.retry_after = error.retry_after;
    shown
}

/// `useChat` shows the body of a failure. A refusal of access is JSON all the same, since it is the
/// app that must act on that.
pub(super) fn error_response(route: ChatRoute, error: &Error) -> worker::Result<Response> {
    match (route, error.code) {
        (ChatRoute::AgUi, _) | (_, Code::Forbidden) => http::error_response(error),
        _ => http::plain_error_response(error),
    }
}
