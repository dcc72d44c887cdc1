//! Graphs and their threads. [`run`](super::run) and [`inbox`](super::inbox) have more methods.
//!
//! The package makes a `CoreGraph` for each operation and frees it after. One that lived on would
//! hold the app's functions, which hold the graph, in a cycle that the garbage collector cannot see
//! through.

use std::rc::Rc;

use futures::FutureExt;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

use super::{
    context::CoreContext,
    convert::{json_promise, options},
    graph_request::{Edge, ThreadMethod, ThreadRequest},
    hub::CoreHub,
    node::{self, Callbacks},
    runs::{HubUse, Registration, RunAbort},
    supplied::Supply,
    user_threads::UserThreads,
};
use crate::{
    agent::{Services, agent_graph, audit, declared_graph, graph_builder},
    error::Result,
    graph::{Attendant, Body, Graph, NodeOptions, Reducer, Settings, Threads},
    host::{Signal, Store},
    json::Json,
    settings::Setting,
    web::{WebHost, WebStore, platform::Runtime},
};

/// Which hubs end a graph's runs when they close, and which user its threads belong to.
#[derive(Default)]
struct Scope {
    hubs: Vec<HubUse>,
    /// Set if the graph's hub is a view, and users have threads of their own.
    owner: Option<String>,
}

impl Scope {
    fn of_hub(hub: &CoreHub, view: &Services) -> Self {
        let user = view.hub.user().map(String::from);
        Self {
            owner: user.clone().filter(|_| hub.has_threads_per_user),
            hubs: vec![hub.used_by(user)],
        }
    }

    /// A subgraph's state is kept in its parent's thread. So a graph around the graphs of one user
    /// is that user's too.
    fn including(mut self, subgraphs: &[CoreGraph]) -> Self {
        self.hubs.extend(
            subgraphs
                .iter()
                .flat_map(|subgraph| subgraph.scope.hubs.iter().cloned()),
        );
        let mut owners = subgraphs
            .iter()
            .filter_map(|subgraph| subgraph.scope.owner.as_ref());
        let only_owner = owners
            .next()
            .filter(|first| owners.all(|other| other == *first));
        self.owner = self.owner.or(only_owner.cloned());
        self
    }
}

fn services(hub: &CoreHub, user: Option<String>) -> Result<Services> {
    Ok(Services {
        hub: hub.for_user(user)?,
        setup: hub.setup.clone(),
    })
}

#[wasm_bindgen]
#[derive(Default)]
pub struct CoreBuilder {
    services: Option<Services>,
    scope: Scope,
    subgraphs: Vec<CoreGraph>,
}

#[wasm_bindgen]
impl CoreBuilder {
    #[wasm_bindgen(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    #[wasm_bindgen(js_name = useHub)]
    pub fn use_hub(&mut self, hub: &CoreHub, user: Option<String>) -> Result<()> {
        let services = self.services.insert(services(hub, user)?);
        self.scope = Scope::of_hub(hub, services);
        Ok(())
    }

    /// Call it once for each node that is a subgraph, in the order of those nodes.
    #[wasm_bindgen(js_name = addSubgraph)]
    pub fn add_subgraph(&mut self, subgraph: CoreGraph) {
        self.subgraphs.push(subgraph);
    }

    pub fn build(self, shape: String, callbacks: Callbacks) -> Result<CoreGraph> {
        let shape = options("", shape);
        let scope = self.scope.including(&self.subgraphs);
        let (mut builder, mut subgraphs) = (graph_builder(), self.subgraphs.into_iter());
        for (key, setting) in shape.get("state").entries()? {
            match setting.required(setting.choice(&Reducer::NAMED)?)? {
                Reducer::Custom => {
                    builder.custom_key(&key, node::reducer(callbacks.clone(), key.clone()))
                }
                reducer => builder.key(&key, reducer),
            };
        }
        for (index, node) in shape.get("nodes").list()?.iter().enumerate() {
            let name = node.get("name").text()?;
            let settings = Setting::new(
                &format!("the options of node \"{name}\""),
                node.get("options").json(),
            );
            let body = match node
                .get("subgraph")
                .flag()?
                .then(|| subgraphs.next())
                .flatten()
            {
                Some(subgraph) => Body::Subgraph(subgraph.graph),
                None => node::body(callbacks.clone(), index, self.services.clone()),
            };
            builder.node(&name, NodeOptions::read(&settings)?, body);
        }
        for (index, edge) in shape.get("edges").list()?.iter().enumerate() {
            match Edge::read(edge)? {
                Edge::Plain { from, to } => builder.edge(&from, &to),
                Edge::Join { branches, to } => builder.join(&branches, &to),
                Edge::Conditional { from, targets } => {
                    builder.router(&from, targets, node::router(callbacks.clone(), index))
                }
            };
        }
        let settings = shape.get("options");
        settings.only("name maxSteps leaseMs concurrency")?;
        Ok(CoreGraph {
            graph: builder.build(Settings::read(&settings)?)?,
            scope,
        })
    }
}

#[wasm_bindgen]
pub struct CoreGraph {
    pub(crate) graph: Rc<Graph>,
    scope: Scope,
}

#[wasm_bindgen]
impl CoreGraph {
    pub fn agent(
        hub: &CoreHub,
        user: Option<String>,
        settings: String,
        supply: &Supply,
    ) -> Result<CoreGraph> {
        let supplied = supply.read(&hub.setup.config.root)?;
        let services = services(hub, user)?;
        Ok(Self {
            graph: agent_graph(&services, &supplied, &options("", settings))?,
            scope: Scope::of_hub(hub, &services),
        })
    }

    pub fn declared(hub: &CoreHub, user: Option<String>, name: &str) -> Result<CoreGraph> {
        let services = services(hub, user)?;
        Ok(Self {
            graph: declared_graph(&services, name)?,
            scope: Scope::of_hub(hub, &services),
        })
    }

    /// For `ctx.run`.
    #[wasm_bindgen(js_name = runInside)]
    pub fn run_inside(&self, context: &CoreContext, input: String) -> Promise {
        context.while_open(
            context
                .app
                .run_graph(self.graph.clone(), Json::trusted(input), false),
        )
    }

    /// The user of the graph's hub.
    pub(super) fn user(&self) -> Option<String> {
        self.scope.hubs.first()?.user.clone()
    }

    /// Until the registrations are dropped, closing one of the graph's hubs raises `abort`.
    pub(super) fn register(&self, abort: &RunAbort) -> Result<Vec<Registration>> {
        self.scope
            .hubs
            .iter()
            .map(|hub| hub.register(abort))
            .collect()
    }

    pub(super) fn attendant(&self, abort: &Signal) -> Attendant {
        Attendant {
            user: self.user(),
            serves_all: self.scope.hubs.is_empty(),
            abort: abort.clone(),
        }
    }

    /// The user whose part of the store has its threads.
    pub fn owner(&self) -> Option<String> {
        self.scope.owner.clone()
    }

    #[wasm_bindgen(js_name = hasMessages)]
    pub fn has_messages(&self) -> bool {
        self.graph.has_messages()
    }

    pub fn outline(&self) -> String {
        self.graph.outline().text().into()
    }

    pub(super) fn threads(&self, runtime: Runtime, store: JsValue) -> Result<Threads> {
        let host = WebHost::create(runtime, &Setting::new("", None))?;
        let store: Rc<dyn Store> = match &self.scope.owner {
            Some(user) => Rc::new(UserThreads::new(WebStore(store), user)),
            None => Rc::new(WebStore(store)),
        };
        Ok(Threads {
            host,
            store,
            graph: self.graph.clone(),
        })
    }

    pub fn perform(
        &self,
        runtime: Runtime,
        store: JsValue,
        method: ThreadMethod,
        request: String,
    ) -> Result<Promise> {
        let threads = self.threads(runtime, store)?;
        let request = ThreadRequest::read(method, &options("", request))?;
        Ok(json_promise(perform(threads, request).boxed_local()))
    }
}

async fn perform(threads: Threads, request: ThreadRequest) -> Result<Json> {
    Ok(match request {
        ThreadRequest::GetState { thread } => threads.state(&thread).await?,
        ThreadRequest::Audit { thread } => audit(&threads, &thread).await?,
        ThreadRequest::History { thread, page } => threads.history(&thread, &page).await?,
        ThreadRequest::Fork { thread, step, to } => {
            Json::of(&threads.fork(&thread, step, to).await?)
        }
        ThreadRequest::Export { thread, keep } => Json::of(&threads.export(&thread, keep).await?),
        ThreadRequest::Import { log, thread } => {
            Json::of(&threads.import(&log, thread, None).await?)
        }
        ThreadRequest::List {
            order,
            after,
            limit,
        } => Json::encode(&threads.list(order, after.as_deref(), limit).await?),
        ThreadRequest::SetTitle { thread, title } => {
            threads.set_title(&thread, &title).await?;
            Json::null()
        }
        ThreadRequest::Delete { thread } => Json::of(&threads.delete(&thread).await?),
        ThreadRequest::Prune {
            idle_ms,
            unfinished,
        } => Json::of(&threads.prune(idle_ms, unfinished).await?),
    })
}
