//! `connect()` and the hub's methods.

use std::rc::Rc;

use futures::FutureExt;
use js_sys::{Function, Promise, Reflect};
use wasm_bindgen::prelude::*;

use super::{json_promise, options, promise, when_aborted};
use crate::{
    auth::Account,
    error::{Code, Result},
    host::{Handler, race},
    hub::{Config, Filter, Hub},
    json::Json,
    mcp::{CallOptions, Handlers, Listener, Listing},
    settings::{Setting, Variables},
    web::{
        WebHost, WebStore,
        platform::{Job, Runtime, caught, json_of, string_member},
    },
};

#[wasm_bindgen]
pub struct CoreHub {
    pub(super) hub: Rc<Hub>,
    pub(super) config: Setting,
    pub(super) variables: Variables,
}

fn listener(function: Function) -> Listener {
    Rc::new(move |json| _ = function.call1(&JsValue::NULL, &json.text().into()))
}

/// `function` takes the server's name and the request, and gives a [`Job`].
fn handler(function: Function) -> Handler {
    Rc::new(move |server, params| {
        let job = function.call2(&JsValue::NULL, &server.into(), &params.text().into());
        let answered = job.map(|job| job.unchecked_into::<Job>().finished());
        let failed = |thrown| caught(thrown, Code::InputRequired).within("the app's handler failed");
        async move { Ok(json_of(&answered.map_err(failed)?.await.map_err(failed)?)) }.boxed_local()
    })
}

#[wasm_bindgen]
impl CoreHub {
    #[wasm_bindgen(constructor)]
    pub fn new(runtime: Runtime, config: String, live: JsValue) -> Result<CoreHub> {
        let config = options("", config);
        let member = |name: &str| Reflect::get(&live, &name.into()).unwrap_or_default();
        let function = |name| member(name).dyn_into::<Function>().ok();
        let env = member("env");
        let variables = Variables::new(move |name| string_member(&env, name));
        let host = WebHost::create(runtime, &config)?;
        let handler = |name| function(name).map(handler);
        let handlers = Handlers {
            event: function("event").map(listener),
            elicit: handler("elicit"),
            sample: handler("sample"),
            roots: handler("roots"),
            headers: handler("headers"),
            relay_token: handler("relayToken"),
        };
        let account = Account {
            store: Rc::new(WebStore(member("store"))),
            user: String::new(),
            redirect_url: member("redirectUrl").as_string(),
            assertion: handler("assertion"),
        };
        let hub = Hub::new(host.clone(), Config::read(&config, &variables, &*host)?, &handlers, account);
        Ok(Self { hub, config, variables })
    }

    pub fn status(&self) -> String {
        self.hub.status().text().into()
    }

    pub fn close(&self) -> Promise {
        let hub = self.hub.clone();
        promise(async move { hub.close().map(|()| Ok(JsValue::UNDEFINED)).await }.boxed_local())
    }

    pub fn perform(&self, method: String, request: String, signal: JsValue, progress: Option<Function>) -> Promise {
        let (hub, request) = (self.hub.clone(), options("", request));
        let work = async move { perform(&hub, &method, &request, progress.map(listener)).await };
        if signal.is_undefined() {
            return json_promise(work.boxed_local());
        }
        let aborted = when_aborted(&signal).finished().map(|reason| {
            let mut error = error!(Aborted, "the request was aborted; if it had been sent, it may still take effect");
            error.thrown = reason.ok().map(|reason| Rc::new(reason) as _);
            Err(error)
        });
        json_promise(race(aborted, work.boxed_local()).boxed_local())
    }
}

async fn perform(hub: &Hub, method: &str, request: &Setting, progress: Option<Listener>) -> Result<Json> {
    let server = request.get("server").string()?;
    let client = || hub.client(&request.get("server").text()?);
    let options = CallOptions { timeout_ms: request.get("timeoutMs").positive()?, progress, can_pause: false };
    let (name, arguments) = (request.get("name"), request.get("arguments").json());
    let listing = match method {
        "call" => {
            let arguments = arguments.unwrap_or_else(|| object! {}.end());
            return hub.call(&name.text()?, &arguments, request.get("approved").flag()?, &options).await;
        }
        "connect" => return hub.connect().await.map(|()| Json::null()),
        "tools" => return Ok(Json::of(&hub.tools(&Filter { route: request.get("route").string()?, server }).await?)),
        "readResource" => return client()?.read_resource(&request.get("uri").text()?, &options).await,
        "getPrompt" => return client()?.get_prompt(&name.text()?, arguments, &options).await,
        "complete" => {
            let [reference, argument, context] = ["ref", "argument", "context"].map(|key| request.get(key).json());
            return client()?
                .completions(object! { "ref": reference, "argument": argument, "context": context }, &options)
                .await;
        }
        "subscribe" | "unsubscribe" => {
            return client()?
                .subscribe(&request.get("uri").text()?, method == "subscribe")
                .await
                .map(|()| Json::null());
        }
        "login" => return Ok(object! { "url": client()?.login(request.get("redirectUrl").string()?).await? }.end()),
        "finishLogin" => return Ok(object! { "server": hub.finish_login(&request.get("url").text()?).await? }.end()),
        "logout" => return hub.logout(&request.get("server").text()?).await.map(|()| Json::null()),
        "diagnose" => return client()?.diagnose().await,
        "resources" => Listing::Resources,
        "resourceTemplates" => Listing::ResourceTemplates,
        "prompts" => Listing::Prompts,
        _ => return Err(error!(InvalidInput, "the hub has no method {method}")),
    };
    Ok(Json::of(&hub.list(listing, server.as_deref()).await?))
}
