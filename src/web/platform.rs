//! The imports from `js/platform`, and how exceptions cross the boundary.
//!
//! An exception that unwinds through Rust runs no destructor, and so ends the instance and every
//! hub in it. An import must have `catch` if it can reach a value of the app's, or an API that may
//! refuse. The rest only read the package's own objects, are `async`, or catch for themselves.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

pub use super::job::{Awaited, Job};
use crate::{
    error::{Code, Error},
    json::Json,
};

// Both builds write their bindings two folders below the root.
#[wasm_bindgen(raw_module = "../../js/platform/index.ts")]
extern "C" {
    /// What differs between Node, browsers and Workers.
    #[derive(Clone)]
    pub type Runtime;
    #[wasm_bindgen(method, getter, js_name = requestScoped)]
    pub fn request_scoped(this: &Runtime) -> bool;
    #[wasm_bindgen(method, getter, js_name = pageOrigin)]
    pub fn page_origin(this: &Runtime) -> Option<String>;
    #[wasm_bindgen(method, catch, js_name = keepAlive)]
    pub fn keep_alive(this: &Runtime, task: &Promise) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn spawn(this: &Runtime, command: &str) -> Result<Child, JsValue>;
    /// Gives the JSON of [`Folders`](crate::host::Folders).
    #[wasm_bindgen(method, catch)]
    pub fn folders(this: &Runtime) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = readEnvFile)]
    pub fn read_env_file(this: &Runtime, folder: &str, path: &str) -> Result<String, JsValue>;

    #[wasm_bindgen(catch)]
    pub fn bound(runtime: &Runtime, name: &str, is_ai: bool) -> Result<Option<Runtime>, JsValue>;

    /// The app's OpenTelemetry tracer.
    pub type Spans;
    #[wasm_bindgen(method, getter)]
    pub fn spans(this: &Runtime) -> Option<Spans>;
    #[wasm_bindgen(method, catch)]
    pub fn begin(this: &Spans, parent: &str, details: &str) -> Result<Option<String>, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn annotate(this: &Spans, traceparent: &str, attributes: &str) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn end(this: &Spans, traceparent: &str, error: Option<&str>) -> Result<(), JsValue>;

    /// Bytes that arrive in pieces.
    #[derive(Clone)]
    pub type Source;
    /// `None` if it is known to have ended.
    #[wasm_bindgen(method, catch)]
    pub fn read(this: &Source) -> Result<Option<Job>, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub fn close(this: &Source) -> Result<(), JsValue>;

    #[wasm_bindgen(extends = Source)]
    pub type Exchange;
    #[wasm_bindgen(catch)]
    pub fn exchange(
        runtime: &Runtime,
        request: &str,
        body: Option<&str>,
    ) -> Result<Exchange, JsValue>;
    #[wasm_bindgen(method, getter)]
    pub fn head(this: &Exchange) -> Job;

    #[wasm_bindgen(extends = Source)]
    pub type Child;
    #[wasm_bindgen(method, catch)]
    pub fn write(this: &Child, text: &str) -> Result<(), JsValue>;
    /// Closes it, and resolves when the process is gone.
    #[wasm_bindgen(method, js_name = close)]
    pub fn stop(this: &Child) -> Job;

    #[wasm_bindgen(catch)]
    pub fn timer(ms: f64) -> Result<Job, JsValue>;
    /// Nothing can stand in for randomness, so the package checks that there is some before it
    /// begins work.
    #[wasm_bindgen(js_name = fillRandom)]
    pub fn fill_random(bytes: &mut [u8]);
    #[wasm_bindgen(js_name = generateKey)]
    pub fn generate_key() -> Job;
    #[wasm_bindgen(js_name = signJwt)]
    pub fn sign_jwt(key: &str, header: &str, claims: &str) -> Job;
    /// Gives the JSON of a [`Url`](crate::host::Url).
    #[wasm_bindgen(catch, js_name = parseUrl)]
    pub fn parse_url(url: &str, base: Option<&str>) -> Result<Option<String>, JsValue>;
    /// Gives the JSON of a [`Verdict`](crate::host::Verdict).
    pub fn validate(schema: &str, value: &str, trusted: bool) -> String;
    #[wasm_bindgen(js_name = describeError)]
    fn describe_error(thrown: &JsValue, code: &str) -> String;
}

// A module of its own, since all of the one above is bundled with `waypost/hub` too.
#[cfg(feature = "graphs")]
#[wasm_bindgen(raw_module = "../../js/platform/cron.ts")]
extern "C" {
    /// Resolves to a number, or to `undefined` if there is no such time.
    #[wasm_bindgen(js_name = nextCronTime)]
    pub fn next_cron_time(line: &str, timezone: &str, after: f64) -> Job;
}

/// A `WaypostError` keeps its code; any other exception gets `code`.
pub fn caught(thrown: JsValue, code: Code) -> Error {
    let mut error = Error::from_json(&Json::trusted(describe_error(&thrown, code.name())));
    error.thrown = Some(Rc::new(thrown));
    error
}

/// A string member of an object, such as a Worker's `env` or `process.env`.
pub fn string_member(object: &JsValue, name: &str) -> Option<String> {
    js_sys::Reflect::get(object, &name.into()).ok()?.as_string()
}
