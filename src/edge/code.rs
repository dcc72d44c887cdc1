//! What the app gave `createWorker`, as `js/worker/code.ts` offers it.

use js_sys::Function;
use wasm_bindgen::prelude::*;

use crate::{
    bindings::{AgentRun, CoreGraph, CoreHub},
    error::{Code, Result},
    host::{Clock, timeout},
    json::{Json, Object},
    web::platform::{Job, Runtime, caught},
};

/// A thread's object does nothing else while it waits for one of the app's functions.
const PATIENCE_MS: u64 = 10_000;

#[wasm_bindgen]
extern "C" {
    pub type AppCode;
    #[wasm_bindgen(method, getter, js_name = basePath)]
    pub fn base_path(this: &AppCode) -> Option<String>;
    /// The config's text, if the app gives one.
    #[wasm_bindgen(method, catch)]
    pub fn config(this: &AppCode) -> Result<Option<String>, JsValue>;
    /// For the Worker's own requests.
    #[wasm_bindgen(method, getter)]
    pub fn runtime(this: &AppCode) -> Runtime;
    #[wasm_bindgen(method, catch, js_name = hubParts)]
    pub fn hub_parts(this: &AppCode) -> Result<HubParts, JsValue>;
    /// Resolves to the JSON of the token's claims.
    #[wasm_bindgen(method, js_name = verifyJwt)]
    pub fn verify_jwt(this: &AppCode, token: &str, terms: &str) -> Job;
    /// Resolves to the response of a chat route.
    #[wasm_bindgen(method)]
    pub fn chat(this: &AppCode, about: &str, body: &str, request: &JsValue) -> Job;
    /// For the gateway. `caller` is as a chat route is given it.
    #[wasm_bindgen(method, js_name = runAgent)]
    pub fn run_agent(this: &AppCode, about: &str, caller: &str, request: &JsValue) -> AgentRun;
    /// Takes the JSON of an error.
    #[wasm_bindgen(method, js_name = endUserMessage)]
    pub fn end_user_message(this: &AppCode, error: &str) -> String;
    #[wasm_bindgen(method, js_name = hook)]
    fn function(this: &AppCode, name: &str) -> Option<Function>;

    pub type HubParts;
    /// With the app's `fetch` and tracer.
    #[wasm_bindgen(method, getter)]
    pub fn runtime(this: &HubParts) -> Runtime;
    #[wasm_bindgen(method, getter)]
    pub fn live(this: &HubParts) -> JsValue;
    /// Hands over the hub that was made of the parts, for the app's `graphs`.
    #[wasm_bindgen(method, js_name = useCore)]
    pub fn use_core(this: &HubParts, core: CoreHub);

    /// What the app's `graphs` gave for one user.
    pub type AppGraphs;
    #[wasm_bindgen(method, getter)]
    pub fn names(this: &AppGraphs) -> Vec<String>;
    #[wasm_bindgen(method, catch)]
    pub fn build(this: &AppGraphs, name: &str) -> Result<CoreGraph, JsValue>;
}

/// One of the app's functions. JavaScript logs what it throws, which is not for the caller's eyes.
pub struct Hook {
    name: &'static str,
    function: Function,
}

impl AppCode {
    pub fn hook(&self, name: &'static str) -> Option<Hook> {
        Some(Hook {
            name,
            function: self.function(name)?,
        })
    }
}

impl Hook {
    /// `live` is what JSON cannot hold, such as the request.
    pub async fn call(&self, clock: &dyn Clock, about: Object, live: &JsValue) -> Result<JsValue> {
        let failed = |thrown| caught(thrown, Code::HookFailed);
        let job = self
            .function
            .call2(&JsValue::NULL, &about.into_text().into(), live);
        let answer = job.map_err(failed)?.unchecked_into::<Job>().finished();
        let late = || {
            error!(
                HookFailed,
                "the app's `{}` took more than {PATIENCE_MS} ms", self.name
            )
        };
        timeout(clock, PATIENCE_MS, answer)
            .await
            .ok_or_else(late)?
            .map_err(failed)
    }

    pub async fn json(&self, clock: &dyn Clock, about: Object, live: &JsValue) -> Result<Json> {
        let text = self.call(clock, about, live).await?.as_string();
        Ok(text.map_or_else(Json::null, Json::trusted))
    }
}
