//! The way back to the caller of one request: for progress, logs and a server's questions.

use std::{cell::RefCell, rc::Rc};

use super::{
    ANSWER_MS, message::notification, parking::HeldQuestions, request::LogLevel, session::Session,
};
use crate::{
    host::{Host, Signal, Work, timeout},
    json::{Fields, Json, Object},
    mcp::{InputKind, Listener, Party, Requester},
};

/// Where a transport takes the messages for a caller.
pub trait Outlet {
    /// Says whether the caller may get it.
    fn send(&self, message: Json) -> bool;

    /// For what can be done without, if the caller is slow to read.
    fn offer(&self, message: Json) {
        self.send(message);
    }
}

/// Who hears of a call as it goes on. For a call that was parked, the request that took it up.
#[derive(Clone)]
pub struct Audience {
    pub outlet: Rc<dyn Outlet>,
    pub progress_token: Option<Json>,
    pub log_level: Option<LogLevel>,
}

/// How a question gets to the caller in the middle of a call.
pub enum Asking {
    /// As a request of the gateway's, before 2026.
    Over(Rc<Session>),
    /// As the result of the caller's request, while the call is parked.
    ByParking(HeldQuestions),
    Never,
}

pub struct Line {
    pub host: Rc<dyn Host>,
    pub party: Party,
    pub capabilities: Fields,
    pub audience: RefCell<Audience>,
    pub asking: Asking,
    /// Raised when the call has ended.
    pub ended: Signal,
}

impl Line {
    /// The capabilities that the caller lacks for a question, if it lacks any.
    pub fn lacks(&self, kind: InputKind, params: &Json) -> Option<Object> {
        let (params, empty) = (params.fields(), Object::new());
        let (name, part) = match kind {
            InputKind::Elicitation if params.is("mode", "url") => ("elicitation", Some("url")),
            InputKind::Elicitation => ("elicitation", Some("form")),
            InputKind::Sampling => ("sampling", params.has("tools").then_some("tools")),
            InputKind::Roots => ("roots", None),
        };
        let declared = self.capabilities.get(name).and_then(|json| json.object());
        // A client that names no mode takes forms.
        let has =
            |declared: &Fields, part| declared.has(part) || part == "form" && !declared.has("url");
        if declared.is_some_and(|declared| part.is_none_or(|part| has(&declared, part))) {
            return None;
        }
        let needed = part.map_or(Object::new(), |part| Object::new().with(part, &empty));
        Some(Object::new().with(name, &needed))
    }

    pub fn report_progress(&self, report: &Json) {
        let audience = self.audience.borrow().clone();
        if let Some(token) = audience.progress_token {
            let params = object! { "progressToken": token }.and(&report.fields().without(&[]));
            audience
                .outlet
                .offer(notification("progress", Some(params)));
        }
    }

    pub fn progress_listener(self: &Rc<Self>) -> Option<Listener> {
        self.audience.borrow().progress_token.as_ref()?;
        let line = self.clone();
        Some(Rc::new(move |report| line.report_progress(&report)))
    }
}

impl Requester for Line {
    fn party(&self) -> Party {
        self.party
    }

    fn capabilities(&self) -> &Fields {
        &self.capabilities
    }

    fn log_level(&self) -> Option<&'static str> {
        self.audience.borrow().log_level.map(LogLevel::name)
    }

    fn log(&self, params: &Json) {
        let (audience, params) = (self.audience.borrow().clone(), params.fields());
        let levels = audience
            .log_level
            .zip(LogLevel::read(params.get("level")).ok());
        if levels.is_some_and(|(wanted, level)| level >= wanted) {
            let params = params.without(&["_meta"]);
            audience.outlet.offer(notification("message", Some(params)));
        }
    }

    fn ask(&self, kind: InputKind, params: Json) -> Work<'_, Json> {
        Box::pin(async move {
            let outlet = self.audience.borrow().outlet.clone();
            let method = kind.method();
            let is_able = self.lacks(kind, &params).is_none();
            // The tasks are the hub's own, and the caller knows of none.
            let params = params.fields().without(&["_meta", "task"]);
            let answer: Work<'_, Json> = match &self.asking {
                Asking::Over(session) if is_able => Box::pin(session.ask(&*outlet, kind, params)),
                Asking::ByParking(held) if is_able => Box::pin(held.ask(kind, params.end())),
                _ => {
                    return Err(error!(
                        InputRequired,
                        "the caller cannot be asked for {method}"
                    ));
                }
            };
            let answer = timeout(&*self.host, ANSWER_MS, self.ended.unless_raised(answer)).await;
            let unanswered = || error!(Timeout, "the caller gave no answer to {method}");
            answer.flatten().ok_or_else(unanswered)?
        })
    }
}
