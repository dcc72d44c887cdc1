//! `connect()` and the hub's methods.

use std::rc::Rc;

use futures::FutureExt;
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::{
    convert::{json_promise, listener, options},
    hub_request::{HubMethod, HubOperation, HubRequest},
    live::Live,
    runs::{HubUse, Runs},
};
use crate::{
    auth::Account,
    error::Result,
    host::{Host, Trace, race},
    hub::{CallRequest, Config, Hub, Setup},
    json::Json,
    mcp::{CallOptions, Listener},
    settings::Setting,
    web::{
        WebHost,
        platform::{Job, Runtime},
    },
};

/// Gives the view that the package knows by this text.
pub type FindView = Rc<dyn Fn(String) -> Result<Rc<Hub>>>;

/// Each method takes the user of a view, so that the package's views hold nothing that must be
/// freed.
#[wasm_bindgen]
pub struct CoreHub {
    hub: Rc<Hub>,
    pub(super) setup: Rc<Setup>,
    pub(super) find_view: FindView,
    runs: Rc<Runs>,
    pub(super) has_threads_per_user: bool,
}

impl CoreHub {
    pub fn over(hub: Rc<Hub>, setup: Rc<Setup>, find_view: FindView) -> Result<Self> {
        let threads_per_user = setup.config.settings.own.threads_per_user.read()?;
        Ok(Self {
            hub,
            setup,
            find_view,
            runs: Rc::default(),
            has_threads_per_user: threads_per_user.unwrap_or(false),
        })
    }
}

#[wasm_bindgen]
impl CoreHub {
    #[wasm_bindgen(constructor)]
    pub fn new(runtime: Runtime, config: String, live: JsValue) -> Result<CoreHub> {
        let (config, live) = (Setting::parse(&config)?, Live(live));
        let host = WebHost::create(runtime, &config)?;
        let setup = Rc::new(Setup {
            config: Config::read(&config, live.variables(), &host)?,
            host,
            handlers: live.handlers(),
            hooks: live.hooks(),
        });
        let account = live.account();
        let hub = Hub::new(setup.clone(), account.clone())?;
        #[cfg(feature = "graphs")]
        crate::agent::check_declarations(&crate::agent::Services {
            hub: hub.clone(),
            setup: setup.clone(),
        })?;
        let own = hub.clone();
        let find_view = move |user| {
            own.view(Account {
                user,
                ..account.clone()
            })
        };
        Self::over(hub, setup, Rc::new(find_view))
    }

    /// The hub itself, or its view for `user`.
    pub(super) fn for_user(&self, user: Option<String>) -> Result<Rc<Hub>> {
        user.map_or_else(|| Ok(self.hub.clone()), &*self.find_view)
    }

    pub(super) fn used_by(&self, user: Option<String>) -> HubUse {
        HubUse {
            runs: self.runs.clone(),
            user,
        }
    }

    /// Ends the runs and the sessions of one user, or with `None` of all.
    pub fn close(&self, user: Option<String>) -> Promise {
        // The runs come first, so that none takes the loss of its servers for a failure to carry on
        // from.
        self.runs.stop(user.as_deref());
        let (hub, host, runs) = (self.hub.clone(), self.setup.host.clone(), self.runs.clone());
        json_promise(Box::pin(async move {
            hub.close(user.as_deref()).await?;
            runs.stopped(&*host).await;
            Ok(Json::null())
        }))
    }

    pub fn status(&self, user: Option<String>) -> Result<String> {
        Ok(self.for_user(user)?.status().text().into())
    }

    pub fn metrics(&self) -> String {
        self.hub.metrics().text().into()
    }

    /// `aborted` resolves to the reason, if the caller gives up.
    pub fn perform(
        &self,
        user: Option<String>,
        method: HubMethod,
        request: String,
        aborted: Option<Job>,
        progress: Option<Function>,
    ) -> Promise {
        let (hub, request) = (self.for_user(user), options("", request));
        let host = self.setup.host.clone();
        let work = async move {
            perform(
                &hub?,
                &*host,
                HubRequest::read(method, &request)?,
                progress.map(listener),
            )
            .await
        };
        match aborted {
            Some(aborted) => {
                json_promise(race(abort_error(aborted), work.boxed_local()).boxed_local())
            }
            None => json_promise(work.boxed_local()),
        }
    }
}

async fn perform(
    hub: &Rc<Hub>,
    host: &dyn Host,
    request: HubRequest,
    progress: Option<Listener>,
) -> Result<Json> {
    let trace = request
        .traceparent
        .map(|parent| Trace::of(host, Some(parent)));
    let options = CallOptions {
        timeout_ms: request.timeout_ms,
        progress,
        trace,
        ..CallOptions::default()
    };
    let done = |()| Json::null();
    match request.operation {
        HubOperation::Connect => hub.connect().await.map(done),
        HubOperation::AddServer { name, config } => hub.add_server(&name, &config).await.map(done),
        HubOperation::RemoveServer { name } => hub.remove_server(&name).await.map(done),
        HubOperation::Refresh => hub.refresh().await.map(done),
        HubOperation::Tools(filter) => Ok(hub.describe(&hub.tools(&filter).await?)),
        HubOperation::SearchTools {
            query,
            filter,
            limit,
        } => Ok(hub.describe(&hub.search(&query, &filter, limit).await?)),
        HubOperation::Call {
            name,
            arguments,
            approved,
            route,
        } => {
            hub.call(
                &name,
                &arguments,
                CallRequest {
                    approved,
                    route,
                    options,
                },
            )
            .await
        }
        HubOperation::List { listing, server } => {
            Ok(Json::of(&hub.list(listing, server.as_deref()).await?))
        }
        HubOperation::ReadResource { server, uri } => {
            hub.client(&server)?.read_resource(&uri, &options).await
        }
        HubOperation::Subscribe { server, uri } => {
            hub.client(&server)?.subscribe(&uri, true).await.map(done)
        }
        HubOperation::Unsubscribe { server, uri } => {
            hub.client(&server)?.subscribe(&uri, false).await.map(done)
        }
        HubOperation::GetPrompt {
            server,
            name,
            arguments,
        } => {
            hub.client(&server)?
                .get_prompt(&name, arguments, &options)
                .await
        }
        HubOperation::Complete {
            server,
            reference,
            argument,
            context,
        } => {
            let params = object! { "ref": reference, "argument": argument, "context": context };
            hub.client(&server)?.completions(params, &options).await
        }
        HubOperation::Login {
            server,
            redirect_url,
        } => Ok(Json::of(&hub.client(&server)?.login(redirect_url).await?)),
        HubOperation::FinishLogin { url } => Ok(Json::of(&hub.finish_login(&url).await?)),
        HubOperation::Logout { server } => hub.logout(&server).await.map(done),
        HubOperation::Diagnose { server } => hub.client(&server)?.diagnose().await,
        HubOperation::ToolChanges { server } => Ok(Json::encode(&hub.tool_changes(&server).await?)),
        HubOperation::AcceptTools { server, accepted } => {
            hub.accept_tools(&server, accepted).await.map(done)
        }
        HubOperation::Memory(request) => hub.memory(None).perform(request).await,
    }
}

/// Ends when the caller aborts, with the signal's reason as the error's cause.
fn abort_error(aborted: Job) -> impl Future<Output = Result<Json>> {
    aborted.finished().map(|reason| {
        let mut error = error!(
            Aborted,
            "the request was aborted; if it had been sent, it may still take effect"
        );
        error.thrown = reason.ok().map(|reason| Rc::new(reason) as _);
        Err(error)
    })
}
