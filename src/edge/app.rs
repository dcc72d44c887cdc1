//! The Worker's settings, and the one hub that all requests of an isolate share.

use std::{cell::RefCell, rc::Rc};

use js_sys::{JSON, Reflect};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use wasm_bindgen::prelude::*;
use worker::{Env, Request, console_warn};

use crate::{
    agent::{agent_graph, declared_graph},
    error::Result,
    graph::Graph,
    hub::{Config, Hub},
    json::Json,
    mcp::Handlers,
    settings::{Setting, Variables},
    web::{
        WebHost,
        platform::{Runtime, string_member},
    },
};

/// The name by which a run asks for the agent, and the default.
pub const AGENT: &str = "agent";

#[wasm_bindgen(raw_module = "../../js/platform/workerd.ts")]
extern "C" {
    #[wasm_bindgen(js_name = workerRuntime)]
    fn worker_runtime() -> Runtime;
}

thread_local! {
    static APP: RefCell<Option<Rc<App>>> = RefCell::default();
}

pub struct App {
    pub hub: Rc<Hub>,
    config: Setting,
    variables: Variables,
}

impl App {
    pub fn of(env: &Env) -> Result<Rc<Self>> {
        if let Some(app) = APP.with_borrow(Clone::clone) {
            return Ok(app);
        }
        let app = Rc::new(Self::read(env)?);
        APP.set(Some(app.clone()));
        Ok(app)
    }

    fn read(env: &Env) -> Result<Self> {
        let value = Reflect::get(env, &"WAYPOST_CONFIG".into()).unwrap_or_default();
        let text = value.as_string().or_else(|| JSON::stringify(&value).ok()?.as_string());
        let text = text.ok_or_else(|| error!(InvalidConfig, "the variable WAYPOST_CONFIG is not set"))?;
        let json = Json::parse(text.trim_start_matches('\u{feff}'));
        let config =
            Setting::new("", Some(json.map_err(|why| error!(InvalidConfig, "WAYPOST_CONFIG is not JSON: {why}"))?));
        let env = JsValue::from(env.clone());
        let variables = Variables::new(move |name| string_member(&env, name));
        let host = WebHost::create(worker_runtime(), &config)?;
        let log_trouble = |event: Json| {
            if event.fields().is("type", "warning") || event.fields().has("error") {
                console_warn!("{}", event.line());
            }
        };
        let handlers = Handlers { event: Some(Rc::new(log_trouble)), ..Handlers::default() };
        let hub = Hub::new(host.clone(), Config::read(&config, &variables, &*host)?, &handlers);
        let app = Self { hub, config, variables };
        // A mistake in any graph shows on the first request, not on the first run of that graph.
        app.graph_names()?.iter().try_for_each(|name| app.graph(name).map(|_| ()))?;
        Ok(app)
    }

    pub fn graph_names(&self) -> Result<Vec<String>> {
        let declared = self.config.get("graphs").entries()?.into_iter().map(|(name, _)| name);
        let has_agent = self.config.get("model").is_set() && !self.config.get("graphs").get(AGENT).is_set();
        Ok(has_agent.then(|| AGENT.into()).into_iter().chain(declared).collect())
    }

    pub fn graph(&self, name: &str) -> Result<Rc<Graph>> {
        let graphs = self.config.get("graphs");
        if name != AGENT || graphs.get(AGENT).is_set() {
            return declared_graph(&self.hub, &graphs, name);
        }
        let options = self.config.get("agent");
        // A thread's graph is found by its name, so that is not the user's to set here.
        options.only("system route approval maxSteps maxRepeats leaseMs concurrency")?;
        agent_graph(&self.hub, &options, &self.config.get("model"), &self.variables)
    }
}

pub fn authenticate(request: &Request, env: &Env) -> Result<()> {
    let expected = string_member(env, "WAYPOST_TOKEN").filter(|token| !token.trim().is_empty()).ok_or_else(|| {
        error!(Unauthorized, "the secret WAYPOST_TOKEN is not set, so everyone is refused")
            .hint("Set it with `wrangler secret put WAYPOST_TOKEN`.")
    })?;
    let header = request.headers().get("authorization").ok().flatten().unwrap_or_default();
    let hint = "Send the Worker's WAYPOST_TOKEN as `Authorization: Bearer <token>`.";
    let given = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let (_, given) = given.ok_or_else(|| error!(Unauthorized, "the request has no bearer token").hint(hint))?;
    // Hashing first keeps the token's length out of the timing too.
    let matches = Sha256::digest(given.trim())[..].ct_eq(&Sha256::digest(expected.trim())[..]);
    if matches.into() { Ok(()) } else { Err(error!(Unauthorized, "the bearer token is wrong").hint(hint)) }
}
