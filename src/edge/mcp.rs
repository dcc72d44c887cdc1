//! The gateway at `/mcp`, for the Worker's users and under its rules.

use std::{cell::RefCell, rc::Rc};

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};
use worker::{Request, Response, web_sys};

use super::{
    gate::{Deed, Gate},
    http,
    identity::Caller,
    log::{LogLine, LoggedStatus, Subject},
    rules::Rules,
    service::Service,
};
use crate::{
    error::Result,
    gateway::{
        self, Delegate, Use,
        http::{Body, CALLBACK_PATH, Head, Reply, Visit},
    },
    host::{Trace, Work},
    hub::Hub,
    json::{Json, Object, encode_to_string},
    settings::worker::AccessAction,
};

pub const PATH: &str = "/mcp";

/// Whether a path of the Worker's own is the gateway's.
pub fn owns(path: &str) -> bool {
    path.strip_prefix(PATH)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `address` is the Worker's own, with the path that it is mounted under.
pub fn callback_url(address: &str) -> String {
    [address, PATH, CALLBACK_PATH].concat()
}

pub async fn serve(
    service: &Service,
    request: Request,
    path: &str,
    address: &str,
) -> Result<Response> {
    let rules = service.rules()?;
    let off = || {
        error!(NotFound, "there is no such route")
            .hint("For /mcp, set worker.gateway in the config.")
    };
    let gateway = rules.gateway.as_ref().ok_or_else(off)?;
    let url = rules.host.parse_url(&request.inner().url(), None);
    let head = Head {
        method: request.method().to_string(),
        url: url.ok_or_else(|| error!(InvalidInput, "the request's URL is not http or https"))?,
        headers: request.headers().entries().collect(),
    };
    let trace = Trace::of(&*rules.host, http::header(&request, "traceparent"));
    let mut line = LogLine::begin(Subject::Request, &trace, &*rules.host);
    (line.method, line.route) = (Some(head.method.clone()), Some(PATH));
    let visit = WorkerVisit {
        service,
        request: Clone::clone(request.inner()),
        path,
        address,
        line: RefCell::new(line),
    };
    let reply = gateway.serve(head, &visit).await;
    let mut line = visit.line.into_inner();
    line.status = Some(LoggedStatus::Http(reply.status));
    line.print(&*rules.host);
    response_of(reply)
}

fn response_of(
    Reply {
        status,
        headers,
        body,
    }: Reply,
) -> Result<Response> {
    let mut response = match body {
        Body::Empty => Response::empty()?,
        Body::Json(json) => Response::ok(json.text())?,
        Body::Text(text) => Response::ok(text)?,
        Body::Events(pieces) => http::event_stream(pieces)?,
    };
    for (name, value) in &headers {
        response.headers_mut().set(name, value)?;
    }
    Ok(response.with_status(status))
}

struct WorkerVisit<'a> {
    service: &'a Service,
    request: web_sys::Request,
    /// From `/mcp` on.
    path: &'a str,
    address: &'a str,
    line: RefCell<LogLine>,
}

impl WorkerVisit<'_> {
    fn request(&self) -> Request {
        Clone::clone(&self.request).into()
    }

    /// The group of `routing` that the path names.
    fn route(&self, hub: &Hub) -> Result<Option<String>> {
        let rest = self
            .path
            .strip_prefix(PATH)
            .unwrap_or_default()
            .trim_end_matches('/');
        let Some(name) = rest.strip_prefix('/').filter(|_| rest != CALLBACK_PATH) else {
            return Ok(None);
        };
        let name = http::path_parameter(name)?;
        let unknown = |_| error!(NotFound, "the config's `routing` has no such group");
        hub.check_route(&name).map_err(unknown)?;
        Ok(Some(name))
    }

    async fn find_caller(&self) -> Result<gateway::Caller> {
        let (service, rules) = (self.service, self.service.rules()?);
        let user = rules
            .authenticator()
            .identify(&self.request(), "authorization")
            .await?;
        self.line.borrow_mut().user = Some(user.key.clone());
        service
            .user(&user.key)
            .count_request(rules.requests_per_minute)
            .await?;
        let hub = service.app()?.hub_of(&user).await?;
        let delegate = WorkerDelegate {
            rules: rules.clone(),
            caller: Caller::User(user),
            hub: hub.clone(),
            request: Clone::clone(&self.request),
            callback_url: callback_url(self.address),
        };
        Ok(gateway::Caller {
            route: self.route(&hub)?,
            hub,
            delegate: Rc::new(delegate),
        })
    }
}

impl Visit for WorkerVisit<'_> {
    fn identify(&self) -> Work<'_, gateway::Caller> {
        Box::pin(async {
            let caller = self.find_caller().await;
            caller.inspect_err(|error| self.line.borrow_mut().set_error(error))
        })
    }

    fn body(&self, limit: usize) -> Work<'_, String> {
        Box::pin(async move {
            http::check_length(&self.request(), limit)?;
            http::body_text(&mut self.request(), limit).await
        })
    }
}

struct WorkerDelegate {
    rules: Rc<Rules>,
    caller: Caller,
    hub: Rc<Hub>,
    /// For the app's `context`.
    request: web_sys::Request,
    callback_url: String,
}

impl WorkerDelegate {
    fn gate(&self) -> Gate<'_> {
        Gate {
            rules: &self.rules,
            caller: &self.caller,
            owner: self.caller.identity(),
        }
    }
}

impl Delegate for WorkerDelegate {
    fn restricts(&self) -> bool {
        self.gate().restricts()
    }

    fn allows<'a>(&'a self, uses: &'a [Use<'a>]) -> LocalBoxFuture<'a, Vec<bool>> {
        let deed_of = |wanted: &Use<'a>| match *wanted {
            Use::Tool(tool) => Deed::using_tool(&self.hub, tool),
            Use::Approval(tool) => Deed::using_tool(&self.hub, tool).approved(true),
            Use::Server(server) => Deed::using_server(&self.hub, server),
            Use::Login(server) => Deed::login(Some(server)),
            Use::Agent(name) => Deed::on_graph(AccessAction::Run, Some(name)),
            Use::AgentApproval(name) => {
                Deed::on_graph(AccessAction::Run, Some(name)).approved(true)
            }
        };
        let deeds: Vec<_> = uses.iter().map(deed_of).collect();
        Box::pin(async move { self.gate().verdicts(&deeds).await })
    }

    /// The run is a thread's object's like any other, and passes the gate there. A script does
    /// not, since the gateway has put each of its tools to the gate already.
    fn run_agent(&self, request: Object) -> LocalBoxStream<'static, Result<Json>> {
        let graph = request.clone().fields().string("agent").unwrap_or_default();
        let caller = match self.rules.is_for_scripts(&graph) {
            true => Caller::App(self.caller.identity().clone()),
            false => self.caller.clone(),
        };
        let (code, caller) = (&self.rules.code, encode_to_string(&caller));
        code.run_agent(&request.into_text(), &caller, &self.request)
            .into_events()
    }

    /// All routes come back to one address, so that a provider need know of only that.
    fn begin_login<'a>(&'a self, server: &'a str) -> Option<Work<'a, String>> {
        Some(Box::pin(async move {
            let client = self.hub.client(server)?;
            let own = (!client.has_redirect_url()).then(|| self.callback_url.clone());
            client.login(own).await
        }))
    }
}
