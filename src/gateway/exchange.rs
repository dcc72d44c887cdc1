//! One request of a caller's, from its method to its response.

use std::{cell::RefCell, rc::Rc};

use super::{
    Gateway,
    caller::Caller,
    failure::{Failure, Outcome},
    line::{Asking, Audience, Line, Outlet},
    parking::HeldQuestions,
    prompts,
    request::{Era, LogLevel, Request, unknown_method},
    resources,
    rounds::Ending,
    session::Session,
    tools,
};
use crate::{
    host::{Headers, Signal, Trace, header, race},
    json::{Json, Object},
    mcp::{CallOptions, Listing, Method, rpc},
};

const SERVER_INFO_KEY: &str = "io.modelcontextprotocol/serverInfo";

/// How a request came.
pub struct Arrival {
    pub caller: Caller,
    pub session: Option<Rc<Session>>,
    pub outlet: Rc<dyn Outlet>,
    pub http: Option<OverHttp>,
}

pub struct OverHttp {
    pub headers: Headers,
    /// The gateway's address, as the caller has it.
    pub endpoint: String,
}

pub struct Exchange {
    pub gateway: Rc<Gateway>,
    pub caller: Caller,
    pub session: Option<Rc<Session>>,
    pub http: Option<OverHttp>,
    pub request: Request,
    pub line: Rc<Line>,
}

impl Exchange {
    pub fn new(gateway: &Rc<Gateway>, arrival: Arrival, request: Request) -> Rc<Self> {
        let Arrival {
            caller,
            session,
            outlet,
            http,
        } = arrival;
        let (capabilities, log_level, asking) = match (request.era, &session) {
            (Era::Legacy, Some(session)) => (
                session.capabilities.borrow().clone(),
                Some(session.log_level.get()),
                Asking::Over(session.clone()),
            ),
            (Era::Modern, _) if gateway.remembers() => (
                request.capabilities.clone(),
                request.log_level,
                Asking::ByParking(HeldQuestions::default()),
            ),
            _ => (
                request.capabilities.clone(),
                request.log_level,
                Asking::Never,
            ),
        };
        let line = Line {
            host: gateway.host.clone(),
            party: (session.as_ref()).map_or_else(|| gateway.new_party(), |session| session.party),
            capabilities,
            audience: RefCell::new(Audience {
                outlet,
                progress_token: request.progress_token.clone(),
                log_level,
            }),
            asking,
            ended: Signal::default(),
        };
        Rc::new(Self {
            gateway: gateway.clone(),
            caller,
            session,
            http,
            request,
            line: Rc::new(line),
        })
    }

    /// Gives the request's result, in the form of the caller's era. Dropping the future cancels it.
    pub async fn answer(self: Rc<Self>) -> Outcome<Object> {
        let closed = async {
            self.gateway.closed.raised().await;
            let message = "the gateway has closed, and a call that was under way may have run";
            Err(Failure::new(rpc::INTERNAL_ERROR, message))
        };
        Ok(match race(Box::pin(self.perform()), closed).await? {
            Ending::Complete(result) => self.complete(&result),
            Ending::InputRequired(members) => members
                .with("resultType", &"input_required")
                .with("_meta", &self.signed(Object::new())),
        })
    }

    async fn perform(self: &Rc<Self>) -> Outcome<Ending> {
        let empty = |()| Object::new();
        let result = match self.request.method {
            Method::CallTool => return self.in_rounds(tools::call).await,
            Method::GetPrompt => return self.in_rounds(prompts::get).await,
            Method::ReadResource => return self.in_rounds(resources::read).await,
            Method::Initialize => self.initialize().await?,
            Method::Discover => self.discover().await,
            Method::Ping => Object::new(),
            Method::SetLogLevel => self.set_log_level().map(empty)?,
            Method::ListTools => self.list_tools().await?,
            Method::ListPrompts => self.list_prompts().await?,
            Method::ListResources => self.list_resources(Listing::Resources).await?,
            Method::ListResourceTemplates => {
                self.list_resources(Listing::ResourceTemplates).await?
            }
            Method::Complete => self.complete_argument().await?,
            Method::Subscribe => self.subscribe().await.map(empty)?,
            Method::Unsubscribe => self.unsubscribe().map(empty)?,
            Method::Listen => self.listen().await?,
            method => return Err(unknown_method(method.name())),
        };
        Ok(Ending::Complete(result.end()))
    }

    /// The session, for a method that is of no use without one.
    pub fn required_session(&self) -> Outcome<&Session> {
        let lacking = || unknown_method(self.request.method.name());
        self.session.as_deref().ok_or_else(lacking)
    }

    fn set_log_level(&self) -> Outcome<()> {
        let level = LogLevel::read(self.request.params.get("level"))?;
        self.required_session()?.log_level.set(level);
        Ok(())
    }

    /// A server's result has the marks of its own era, which need not be the caller's.
    fn complete(&self, result: &Json) -> Object {
        let given = result.fields();
        let meta = given.fields("_meta").without(&[SERVER_INFO_KEY]);
        let members = given.without(&["resultType", "ttlMs", "cacheScope", "_meta"]);
        if self.request.era == Era::Legacy {
            return members.with("_meta", &meta.non_empty());
        }
        let members = members
            .with("resultType", &"complete")
            .with("_meta", &self.signed(meta));
        match self.request.method {
            Method::CallTool | Method::GetPrompt | Method::Complete | Method::Listen => members,
            // What one user may see, another may not.
            _ => members
                .with("ttlMs", &given.count("ttlMs").unwrap_or(0))
                .with("cacheScope", &"private"),
        }
    }

    fn signed(&self, meta: Object) -> Object {
        meta.with(SERVER_INFO_KEY, &self.gateway.server_info())
    }

    /// Nothing else of the request goes upstream, and above all not its credential.
    pub fn call_options(&self) -> CallOptions {
        let in_header = || self.header("traceparent").map(String::from);
        let parent = self.request.traceparent.clone().or_else(in_header);
        CallOptions {
            progress: self.line.progress_listener(),
            trace: Some(Trace::of(&*self.gateway.host, parent)),
            takes_any_output: true,
            requester: Some(self.line.clone()),
            ..CallOptions::default()
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        header(&self.http.as_ref()?.headers, name)
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.line.ended.raise();
    }
}
