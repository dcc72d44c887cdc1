//! A link on which a revision has been agreed, and what that revision adds to each request.

use std::{cell::Cell, rc::Rc};

use super::{
    context::Listener,
    description::ServerDescription,
    headers, input,
    link::{Link, Outgoing},
    progress::Extension,
    protocol::{Capability, Method, ProtocolVersion},
    requester::Requester,
    rpc,
    transport::Transport,
};
use crate::{
    error::{Code, Delivery, Error, Result},
    host::{Headers, Trace, Work},
    json::{Json, Object},
};

#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub params: Object,
    /// The tool, prompt, resource or task that `Mcp-Name` repeats.
    pub name: Option<String>,
    /// `Mcp-Param-*` headers.
    pub headers: Headers,
    pub repeatable: bool,
    pub progress: Option<Listener>,
    /// Set if progress gives the request more time.
    pub extension: Option<Extension>,
    /// The caller can answer an elicitation even with no handler, by pausing.
    pub can_pause: bool,
    /// A 2025-11-25 server will run this call only as a task.
    pub needs_task: bool,
    pub trace: Option<Trace>,
    /// For the app's `headers` function.
    pub run_context: Option<Json>,
    /// How many of the call's tries belong to other replicas. This server gets only the rest.
    pub tries_elsewhere: u64,
    pub requester: Option<Rc<dyn Requester>>,
}

impl Request {
    /// A request that is safe to send again.
    pub fn new(method: Method, params: Object) -> Self {
        Self {
            method,
            params,
            name: None,
            headers: Headers::new(),
            repeatable: true,
            progress: None,
            extension: None,
            can_pause: false,
            needs_task: false,
            trace: None,
            run_context: None,
            tries_elsewhere: 0,
            requester: None,
        }
    }

    /// A request about one thing, whose `name` goes in the parameter `key`.
    pub fn named(method: Method, key: &str, name: &str) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::new(method, Object::new().with(key, &name))
        }
    }
}

pub struct Session {
    pub link: Rc<Link>,
    pub version: ProtocolVersion,
    /// `None` if the server left them out, and then anything may be tried.
    pub capabilities: Option<Json>,
    pub server_info: Option<Json>,
    pub instructions: Option<String>,
    pub lacks_standalone_stream: Cell<bool>,
    pub handshake_ms: u64,
}

/// What a failed request says about its session.
#[derive(PartialEq)]
pub enum Health {
    Sound,
    Lost,
    /// Perhaps the server was replaced by one of another era.
    Doubtful,
}

impl Session {
    pub fn new(link: Rc<Link>, version: ProtocolVersion) -> Self {
        let lacks_standalone_stream = Cell::new(false);
        Self {
            link,
            version,
            capabilities: None,
            server_info: None,
            instructions: None,
            lacks_standalone_stream,
            handshake_ms: 0,
        }
    }

    /// Keeps what `initialize` or `server/discover` told.
    pub fn described_by(mut self, server: ServerDescription) -> Self {
        self.capabilities = server.capabilities;
        self.server_info = server.server_info;
        self.instructions = server.instructions;
        self
    }

    pub fn is_modern(&self) -> bool {
        self.version == ProtocolVersion::MODERN
    }

    pub fn is_streamable(&self) -> bool {
        matches!(self.link.transport, Transport::Streamable(_))
    }

    pub fn offers(&self, capability: Capability) -> bool {
        capability.is_among(self.capabilities.as_ref())
    }

    pub fn request<'a>(&'a self, request: &'a Request) -> Work<'a, Json> {
        let sent_early = if request.method == Method::ListTools {
            self.link.context.early_list.take()
        } else {
            None
        };
        sent_early.unwrap_or_else(|| Box::pin(self.send(request)))
    }

    async fn send(&self, request: &Request) -> Result<Json> {
        let (id, context) = (self.link.next_id(), &self.link.context);
        let endless = request.method == Method::Listen;
        let progress_token = (request.progress.is_some() && !endless).then_some(id);
        let mut meta = object! { "progressToken": progress_token, "traceparent": request.trace };
        let mut params = request.params.clone();
        let mut headers = Headers::with_capacity(8);
        // In a page one more header could fail the preflight, and `_meta` says the same.
        if let (Some(trace), None) = (&request.trace, context.host.page_origin()) {
            headers.push(("traceparent".into(), trace.parent().into()));
        }
        if self.is_modern() {
            meta = match &request.requester {
                Some(requester) => meta.and(&self.requesters_meta(&**requester)),
                None => meta.and(self.client_meta(request.can_pause)),
            };
            headers.push(("mcp-protocol-version".into(), self.version.name().into()));
            headers.push(("mcp-method".into(), request.method.name().into()));
            headers.extend(
                request
                    .name
                    .as_deref()
                    .map(|name| ("mcp-name".into(), headers::encode(name))),
            );
            headers.extend(request.headers.iter().cloned());
        } else if request.needs_task && self.offers(Capability::ToolCallsAsTasks) {
            params.set("task", &Object::new());
        }
        params.set("_meta", &meta.non_empty());
        let outgoing = Outgoing {
            id,
            body: rpc::message(Some(id), request.method.name(), Some(params)),
            headers,
            repeatable: request.repeatable,
            run_context: request.run_context.clone(),
            progress: request.progress.clone(),
            requester: request.requester.clone(),
            may_ask: request.method.may_ask(),
            endless,
            resumable: !self.is_modern(),
            // In 2026 closing the reply's stream is the signal, and a task is cancelled by
            // `tasks/cancel`.
            announce_cancel: !(request.method.opens_session()
                || request.method.is_about_task()
                || self.is_modern() && self.is_streamable()),
        };
        self.link.exchange(outgoing).await
    }

    /// What every 2026 request says of the client, since there is no handshake to say it in.
    fn client_meta(&self, can_pause: bool) -> &Object {
        let context = &self.link.context;
        context.client_meta[usize::from(can_pause)].get_or_init(|| {
            let capabilities = input::capabilities(context, true, can_pause);
            self.meta_with(&capabilities, context.options.log_level)
        })
    }

    fn requesters_meta(&self, requester: &dyn Requester) -> Object {
        let context = &self.link.context;
        let capabilities = input::requesters_capabilities(context, requester);
        self.meta_with(
            &capabilities,
            requester.log_level().or(context.options.log_level),
        )
    }

    fn meta_with(&self, capabilities: &Object, log_level: Option<&str>) -> Object {
        object! {
            "io.modelcontextprotocol/protocolVersion": ProtocolVersion::MODERN.name(),
            "io.modelcontextprotocol/clientInfo": self.link.context.options.client_info,
            "io.modelcontextprotocol/clientCapabilities": capabilities,
            "io.modelcontextprotocol/logLevel": log_level,
        }
    }

    /// Servers have no agreed way to say that a session is gone, so this goes by their words too.
    pub fn health_after(&self, error: &Error) -> Health {
        let code = rpc::code_of(error);
        let text = error.message.to_ascii_lowercase();
        let has_session = match &self.link.transport {
            Transport::Streamable(endpoint) => endpoint.has_session(),
            Transport::Sse(_) => true,
            Transport::Stdio(_) => false,
        };
        // The specification says 404 for an unknown session, but many servers say 400 or use a
        // JSON-RPC error.
        let names_session = text.contains("session") || text.contains("not initialized");
        let lost = match error.status {
            Some(404) => code != Some(rpc::METHOD_NOT_FOUND),
            Some(status) => status < 500 && names_session,
            None => {
                matches!(
                    code,
                    Some(rpc::UNKNOWN_SESSION | rpc::GENERIC_SERVER_ERROR | rpc::INVALID_REQUEST)
                ) && names_session
            }
        };
        if has_session && lost || code == Some(rpc::UNSUPPORTED_VERSION) {
            Health::Lost
        } else if error.delivery == Delivery::NotRun
            && matches!(error.status, Some(400 | 404 | 405))
            && (error.code == Code::HttpError || names_session || text.contains("version"))
        {
            Health::Doubtful
        } else {
            Health::Sound
        }
    }
}
