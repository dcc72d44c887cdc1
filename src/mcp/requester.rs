//! Requests that are made for another MCP client, as a gateway's are. What the server asks or logs
//! meanwhile goes to that client, and not to the app's handlers.

use super::{context::Context, pending::Pending, protocol::InputKind};
use crate::{
    error::{Result, excerpt},
    host::Work,
    json::{Fields, Json, Object},
};

/// Tells one client from another.
#[derive(Clone, Copy, PartialEq)]
pub struct Party(pub u64);

/// The client for whom a request is made.
pub trait Requester {
    fn party(&self) -> Party;
    /// What it has declared.
    fn capabilities(&self) -> &Fields;
    /// The least severe logs that it wants, if it wants any.
    fn log_level(&self) -> Option<&'static str>;
    /// Takes the params of a `notifications/message`.
    fn log(&self, params: &Json);
    /// For a pre-2026 server, which asks in the middle of a request.
    fn ask(&self, kind: InputKind, params: Json) -> Work<'_, Json>;

    fn can_be_asked(&self) -> bool {
        self.capabilities().has("elicitation") || self.capabilities().has("sampling")
    }
}

/// One thing that a server asks before the next round.
#[derive(Clone)]
pub struct Question {
    pub key: String,
    pub kind: InputKind,
    pub params: Json,
}

impl Pending {
    pub fn questions(&self) -> Result<Vec<Question>> {
        let mut questions = Vec::new();
        for request in &self.requests {
            let unknown = || {
                let method = excerpt(&request.method);
                error!(
                    InputRequired,
                    "the server asks for {method}, which is not known"
                )
            };
            questions.push(Question {
                key: request.key.clone(),
                kind: InputKind::of_method(&request.method).ok_or_else(unknown)?,
                params: (request.params.clone()).unwrap_or_else(|| Object::new().end()),
            });
        }
        Ok(questions)
    }
}

impl Context {
    /// The app's roots come first. And a process would take a requester's for folders of this
    /// machine, which are not theirs to open.
    pub(super) fn takes_requesters_roots(&self) -> bool {
        self.handlers.roots.is_none() && self.options.endpoint.url().is_some()
    }
}
