//! `createGateway`: see `js/gateway`.

use std::rc::Rc;

use futures::{
    FutureExt, StreamExt,
    future::LocalBoxFuture,
    lock::Mutex,
    stream::{self, LocalBoxStream},
};
use js_sys::{Array, Function, Promise};
use wasm_bindgen::prelude::*;

use super::{
    convert::{json_of, options, promise},
    hub::{CoreHub, FindView},
};
use crate::{
    error::{Code, Result},
    gateway::{
        Caller, Connection, Delegate, Gateway, Options, Use,
        http::{Body, Head, Reply, Visit},
    },
    host::{Host, OnDrop, Signal, Work, race},
    hub::Hub,
    json::{Json, Object},
    settings::Variables,
    web::platform::{Job, caught},
};

#[wasm_bindgen]
extern "C" {
    /// The app's side of one caller.
    #[derive(Clone)]
    pub type AppCaller;
    /// Resolves to the id of the user, or to nothing for the hub's own.
    #[wasm_bindgen(method)]
    fn identify(this: &AppCaller) -> Job;
    #[wasm_bindgen(method)]
    fn body(this: &AppCaller, limit: usize) -> Job;
    #[wasm_bindgen(method, getter)]
    fn restricts(this: &AppCaller) -> bool;
    /// Takes the JSON of a list of deeds, and resolves to that of their verdicts.
    #[wasm_bindgen(method)]
    fn allows(this: &AppCaller, deeds: &str) -> Job;
    #[wasm_bindgen(method, js_name = runAgent)]
    fn run_agent(this: &AppCaller, request: &str) -> AgentRun;
    #[wasm_bindgen(method, js_name = beginLogin)]
    fn begin_login(this: &AppCaller, server: &str) -> Option<Job>;

    /// What `agentRun` in `js/gateway/agent-run.ts` gives.
    pub type AgentRun;
    /// Resolves to the JSON of an event, or to nothing after the last.
    #[wasm_bindgen(method)]
    fn next(this: &AgentRun) -> Job;
    #[wasm_bindgen(method)]
    fn close(this: &AgentRun);
}

impl AgentRun {
    pub fn into_events(self) -> LocalBoxStream<'static, Result<Json>> {
        let run = Rc::new(self);
        let closing = run.clone();
        let events = stream::unfold(OnDrop::new(move || closing.close()), move |close| {
            run.next().finished().map(|event| match event {
                Ok(event) if event.is_undefined() => None,
                Ok(event) => Some((Ok(json_of(&event)), close)),
                Err(thrown) => Some((Err(caught(thrown, Code::Internal)), close)),
            })
        });
        events.boxed_local()
    }
}

async fn text_of(job: Job) -> Result<Option<String>> {
    let given = job.finished().await;
    Ok(given
        .map_err(|thrown| caught(thrown, Code::Internal))?
        .as_string())
}

/// As the Worker's `authorize` is asked.
fn deed_of(wanted: &Use) -> Object {
    match *wanted {
        Use::Tool(tool) => object! { "action": "call", "server": tool.server(), "tool": tool.name },
        Use::Approval(tool) => deed_of(&Use::Tool(tool)).with("approved", &true),
        Use::Server(server) => object! { "action": "call", "server": server },
        Use::Login(server) => object! { "action": "login", "server": server },
        Use::Agent(name) => object! { "action": "run", "graph": name },
        Use::AgentApproval(name) => deed_of(&Use::Agent(name)).with("approved", &true),
    }
}

impl Delegate for AppCaller {
    fn restricts(&self) -> bool {
        self.restricts()
    }

    fn allows<'a>(&'a self, uses: &'a [Use<'a>]) -> LocalBoxFuture<'a, Vec<bool>> {
        let deeds = Json::of(&uses.iter().map(deed_of).collect::<Vec<_>>());
        let read = |verdicts: Result<JsValue, JsValue>| json_of(&verdicts.ok()?).decode().ok();
        let verdicts = self.allows(deeds.text()).finished().map(read);
        verdicts.map(Option::unwrap_or_default).boxed_local()
    }

    fn run_agent(&self, request: Object) -> LocalBoxStream<'static, Result<Json>> {
        self.run_agent(&request.into_text()).into_events()
    }

    fn begin_login<'a>(&'a self, server: &'a str) -> Option<Work<'a, String>> {
        let link = text_of(self.begin_login(server)?);
        Some(Box::pin(async { Ok(link.await?.unwrap_or_default()) }))
    }
}

/// Whose hub a caller gets.
struct Views {
    /// For a caller who is nobody in particular.
    own: Rc<Hub>,
    find: FindView,
    route: Option<String>,
}

impl Views {
    fn caller(&self, user: Option<String>, app: &AppCaller) -> Result<Caller> {
        Ok(Caller {
            hub: user.map_or_else(|| Ok(self.own.clone()), &*self.find)?,
            route: self.route.clone(),
            delegate: Rc::new(app.clone()),
        })
    }
}

struct AppVisit {
    views: Rc<Views>,
    app: AppCaller,
}

impl Visit for AppVisit {
    fn identify(&self) -> Work<'_, Caller> {
        Box::pin(async {
            self.views
                .caller(text_of(self.app.identify()).await?, &self.app)
        })
    }

    fn body(&self, limit: usize) -> Work<'_, String> {
        Box::pin(async move { Ok(text_of(self.app.body(limit)).await?.unwrap_or_default()) })
    }
}

#[wasm_bindgen]
pub struct CoreGateway {
    gateway: Rc<Gateway>,
    host: Rc<dyn Host>,
    views: Rc<Views>,
}

#[wasm_bindgen]
impl CoreGateway {
    #[wasm_bindgen(constructor)]
    pub fn new(hub: &CoreHub, settings: String) -> Result<CoreGateway> {
        let (settings, host) = (options("", settings), hub.setup.host.clone());
        let options = Options::read(&settings, &Variables::new(|_| None), &*host)?;
        if options.code {
            hub.setup.sandbox(&settings.get("code"))?;
        }
        let (own, route) = (hub.for_user(None)?, settings.get("route").string()?);
        route.iter().try_for_each(|route| own.check_route(route))?;
        own.expect_requesters();
        let find = hub.find_view.clone();
        Ok(Self {
            gateway: Gateway::new(host.clone(), options),
            host,
            views: Rc::new(Views { own, find, route }),
        })
    }

    /// `headers` is the JSON of a list of pairs. Resolves to the reply's status, the JSON of its
    /// headers and its body, or to nothing if `aborted` comes first.
    pub fn serve(
        &self,
        method: String,
        url: &str,
        headers: String,
        app: AppCaller,
        aborted: Job,
    ) -> Promise {
        let (gateway, views) = (self.gateway.clone(), self.views.clone());
        let (url, headers) = (
            self.host.parse_url(url, None),
            Json::trusted(headers).decode(),
        );
        let serving = async move {
            let unreadable = || error!(InvalidInput, "the request's URL is not http or https");
            let (url, headers) = url.zip(headers.ok()).ok_or_else(unreadable)?;
            let head = Head {
                method,
                url,
                headers,
            };
            Ok(gateway.serve(head, &AppVisit { views, app }).await.into())
        };
        let aborted = aborted.finished().map(|_| Ok(JsValue::UNDEFINED));
        promise(race(aborted, serving).boxed_local())
    }

    /// `write` takes each line for the caller.
    pub fn connect(
        &self,
        user: Option<String>,
        app: &AppCaller,
        write: Function,
    ) -> Result<CoreConnection> {
        let write = Box::new(move |line: String| _ = write.call1(&JsValue::NULL, &line.into()));
        let caller = self.views.caller(user, app)?;
        Ok(CoreConnection(Connection::new(
            self.gateway.clone(),
            caller,
            write,
        )))
    }

    pub fn close(&self) {
        self.gateway.close();
    }
}

#[wasm_bindgen]
pub struct CoreConnection(Connection);

#[wasm_bindgen]
impl CoreConnection {
    pub fn receive(&self, line: String) {
        self.0.receive(line);
    }
}

impl From<Reply> for JsValue {
    fn from(mut reply: Reply) -> Self {
        // With its length, Node sends a reply in one write.
        if let Body::Json(json) = &reply.body {
            reply
                .headers
                .push(("content-length".into(), json.text().len().to_string()));
        }
        let body = match reply.body {
            Body::Empty => JsValue::NULL,
            Body::Json(json) => json.text().into(),
            Body::Text(text) => text.into(),
            Body::Events(pieces) => CoreEvents {
                pieces: Rc::new(Mutex::new(pieces)),
                freed: Signal::default(),
            }
            .into(),
        };
        let headers = Json::encode(&reply.headers);
        Array::of3(&reply.status.into(), &headers.text().into(), &body).into()
    }
}

/// The body of a streamed reply. Freeing it says that the caller has gone.
#[wasm_bindgen]
pub struct CoreEvents {
    pieces: Rc<Mutex<LocalBoxStream<'static, String>>>,
    freed: Signal,
}

#[wasm_bindgen]
impl CoreEvents {
    /// Resolves to text, or to nothing at the end.
    pub fn next(&self) -> Promise {
        let (pieces, freed) = (self.pieces.clone(), self.freed.clone());
        promise(Box::pin(async move {
            let next = async { pieces.lock().await.next().await };
            Ok(freed.unless_raised(next).await.flatten().into())
        }))
    }
}

impl Drop for CoreEvents {
    fn drop(&mut self) {
        self.freed.raise();
    }
}
