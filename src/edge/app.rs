//! The Worker's settings, and the one hub that all requests of an isolate share.

use std::{cell::RefCell, rc::Rc};

use js_sys::{JSON, Reflect};
use wasm_bindgen::prelude::*;
use worker::{Env, console_warn};

use super::{relay, user::UserStore};
use crate::{
    agent::{Supplied, agent_graph, declared_graph},
    auth::Account,
    error::Result,
    graph::Graph,
    hub::{Config, Hooks, Hub, Setup},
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
/// Threads and logins are per user, and the holder of `WAYPOST_TOKEN` is one.
pub const TOKEN_USER: &str = "token";

#[wasm_bindgen(raw_module = "../../js/platform/workerd.ts")]
extern "C" {
    #[wasm_bindgen(js_name = workerRuntime)]
    fn worker_runtime(env: &JsValue) -> Runtime;
}

thread_local! {
    static APP: RefCell<Option<Rc<App>>> = RefCell::default();
}

pub struct App {
    pub hub: Rc<Hub>,
    pub relay: relay::Rules,
    config: Setting,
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
        let config = Setting::parse(&text).map_err(|error| error.within("WAYPOST_CONFIG"))?;
        let account = Account {
            store: Rc::new(UserStore::new(env, TOKEN_USER)),
            user: TOKEN_USER.into(),
            is_lasting: true,
            redirect_url: None,
            assertion: None,
        };
        let env = JsValue::from(env.clone());
        let host = WebHost::create(worker_runtime(&env), &config)?;
        let variables = Variables::new(move |name| string_member(&env, name));
        let log_trouble = |event: Json| {
            let fields = event.fields();
            if ["warning", "alert", "breaker"].iter().any(|kind| fields.is("type", kind)) || fields.is("state", "down")
            {
                console_warn!("{}", event.line());
            }
        };
        let handlers = Handlers { event: Some(Rc::new(log_trouble)), ..Handlers::default() };
        let config = Config::read(&config, variables, &host)?;
        let (root, relay) =
            (config.root.clone(), relay::Rules::read(&config.root.get("worker"), &config.variables, &*host)?);
        let hub = Hub::new(Setup { host, config, handlers, hooks: Hooks::default() }, account)?;
        let app = Self { hub, relay, config: root };
        // A mistake in any graph shows on the first request, not on the first run of that graph.
        app.graph_names()?.iter().try_for_each(|name| app.graph(name).map(|_| ()))?;
        Ok(app)
    }

    pub fn graph_names(&self) -> Result<Vec<String>> {
        let declared = self.config.get("graphs").entries()?.into_iter().map(|(name, _)| name);
        let has_agent = self.config.any("model agent").is_set() && !self.config.get("graphs").get(AGENT).is_set();
        Ok(has_agent.then(|| AGENT.into()).into_iter().chain(declared).collect())
    }

    pub fn graph(&self, name: &str) -> Result<Rc<Graph>> {
        let graphs = self.config.get("graphs");
        if name != AGENT || graphs.get(AGENT).is_set() {
            return declared_graph(&self.hub, name);
        }
        let options = self.config.get("agent");
        // A thread's graph is found by its name, so that is not the user's to set here.
        if options.get("name").is_set() {
            return Err(options.get("name").mistake("cannot be set").hint("Declare a named agent under `graphs`."));
        }
        agent_graph(&self.hub, &Supplied::default(), &options)
    }
}
