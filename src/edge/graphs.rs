//! The graphs that a Worker serves, by name: the app's own, and those of the config.

use std::rc::Rc;

use wasm_bindgen::prelude::*;

use super::{app::App, code::AppGraphs, identity::Identity};
use crate::{
    agent::{Services, Supplied, agent_graph, declared_graph},
    error::{Code, Error, Result, excerpt, quoted},
    graph::Graph,
    hub::code_tool::RUN_CODE,
    json::encode_to_string,
    web::platform::caught,
};

/// The name of the config's own agent, and the default.
const AGENT: &str = "agent";

/// All are built over one user's hub.
pub struct Graphs {
    services: Services,
    own: Option<AppGraphs>,
    /// Whether the gateway offers `run_code`, whose graph is not among the [names](Self::names).
    runs_scripts: bool,
}

impl Graphs {
    pub async fn of(app: &App, user: &Identity) -> Result<Self> {
        let mut graphs = Self::of_config(app, user)?;
        if let Some(hook) = app.rules.code.hook("graphs") {
            let view = encode_to_string(&Identity {
                claims: None,
                ..user.clone()
            });
            let about = object! { "user": user.shown(), "view": view };
            graphs.own = Some(
                hook.call(&*app.rules.host, about, &JsValue::UNDEFINED)
                    .await?
                    .unchecked_into(),
            );
        }
        Ok(graphs)
    }

    pub fn of_config(app: &App, user: &Identity) -> Result<Self> {
        Ok(Self {
            services: app.services(user)?,
            own: None,
            runs_scripts: app.rules.is_for_scripts(RUN_CODE),
        })
    }

    /// Those that a new thread can have. An app with graphs of its own has a `model` for those, and
    /// does not mean by it to offer an agent with every tool.
    pub fn names(&self) -> Result<Vec<String>> {
        let settings = &self.services.setup.config.settings.own;
        let has_agent = settings.agent.is_set() || settings.model.is_set() && self.own.is_none();
        let declared = settings.graphs.entries()?.into_iter().map(|(name, _)| name);
        let own = self.own.iter().flat_map(AppGraphs::names);
        let all: indexmap::IndexSet<_> = own
            .chain(has_agent.then(|| AGENT.into()))
            .chain(declared)
            .collect();
        Ok(all.into_iter().collect())
    }

    /// For a new thread whose caller names no graph.
    pub fn default_name(&self) -> Result<String> {
        Ok(match &self.names()?[..] {
            [only] if self.own.is_some() => only.clone(),
            _ => AGENT.into(),
        })
    }

    /// The graph of a thread that exists, which may be the config's agent though that is not offered.
    pub fn of_thread(&self, name: &str) -> Result<Rc<Graph>> {
        if name == RUN_CODE && self.services.setup.hooks.sandbox.is_some() {
            return declared_graph(&self.services, name);
        }
        if let Some(own) = self
            .own
            .as_ref()
            .filter(|own| own.names().iter().any(|each| each == name))
        {
            return Ok(own
                .build(name)
                .map_err(|thrown| caught(thrown, Code::InvalidGraph))?
                .graph);
        }
        let settings = &self.services.setup.config.settings.own;
        if settings.graphs.get(name).is_set() || name != AGENT && self.own.is_none() {
            return declared_graph(&self.services, name);
        }
        if name != AGENT || self.own.is_some() && !settings.model.is_set() {
            return Err(self.unknown(name));
        }
        // A thread's graph is found by its name, so that is not the user's to set here.
        let own_name = settings.agent.get("name");
        if own_name.is_set() {
            return Err(own_name
                .mistake("cannot be set")
                .hint("Declare a named agent under `graphs`."));
        }
        agent_graph(&self.services, &Supplied::default(), &settings.agent)
    }

    pub fn offered(&self, name: &str) -> Result<Rc<Graph>> {
        let is_offered = match name {
            RUN_CODE if self.services.setup.hooks.sandbox.is_some() => self.runs_scripts,
            _ => self.own.is_none() || self.names()?.iter().any(|each| each == name),
        };
        if !is_offered {
            return Err(self.unknown(name));
        }
        self.of_thread(name)
    }

    /// The name here of the graph that a log calls `own_name`, which the app's key need not be.
    pub fn name_for_import(
        &self,
        own_name: Option<String>,
        asked: Option<&String>,
    ) -> Result<String> {
        let mut fitting = self.own.as_ref().map(AppGraphs::names).unwrap_or_default();
        fitting.retain(|name| {
            self.of_thread(name)
                .is_ok_and(|graph| graph.settings.name == own_name)
        });
        if let Some(asked) = asked.filter(|asked| fitting.contains(asked)) {
            return Ok(asked.clone());
        }
        let is_offered = |name: &String| self.names().is_ok_and(|names| names.contains(name));
        match (&fitting[..], own_name) {
            (_, Some(name)) if fitting.is_empty() || is_offered(&name) => Ok(name),
            ([only], _) => Ok(only.clone()),
            ([], None) => Err(error!(
                InvalidInput,
                "the body is not the export of one of the Worker's graphs"
            )),
            _ => Err(error!(InvalidInput, "the export would fit several graphs")
                .hint("Name one with `graph`.")),
        }
    }

    fn unknown(&self, name: &str) -> Error {
        let names = self.names().unwrap_or_default();
        let known = quoted(names.iter().map(String::as_str));
        error!(UnknownGraph, "there is no graph \"{}\"; the Worker has {known}", excerpt(name))
            .hint("Use a name from GET /graphs. A thread whose graph has gone stays whole until that is back.")
    }
}
