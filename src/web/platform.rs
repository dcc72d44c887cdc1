//! The imports from `js/platform`, and how exceptions cross the boundary.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;

pub use super::awaited::Job;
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
    #[wasm_bindgen(method, js_name = keepAlive)]
    pub fn keep_alive(this: &Runtime, task: &Promise);
    #[wasm_bindgen(method, catch)]
    pub fn spawn(this: &Runtime, command: &str) -> Result<Child, JsValue>;

    pub fn bound(runtime: &Runtime, name: &str, is_ai: bool) -> Option<Runtime>;

    /// The app's OpenTelemetry tracer.
    pub type Spans;
    #[wasm_bindgen(method, getter)]
    pub fn spans(this: &Runtime) -> Option<Spans>;
    #[wasm_bindgen(method)]
    pub fn begin(this: &Spans, parent: &str, details: &str) -> Option<String>;
    #[wasm_bindgen(method)]
    pub fn end(this: &Spans, traceparent: &str, error: Option<&str>);

    /// Bytes that arrive in pieces.
    #[derive(Clone)]
    pub type Source;
    /// `None` if it is known to have ended.
    #[wasm_bindgen(method)]
    pub fn read(this: &Source) -> Option<Job>;
    #[wasm_bindgen(method)]
    pub fn close(this: &Source);

    #[wasm_bindgen(extends = Source)]
    pub type Exchange;
    pub fn exchange(runtime: &Runtime, request: &str, body: Option<&str>) -> Exchange;
    #[wasm_bindgen(method, getter)]
    pub fn head(this: &Exchange) -> Job;

    #[wasm_bindgen(extends = Source)]
    pub type Child;
    #[wasm_bindgen(method)]
    pub fn write(this: &Child, text: &str);
    /// Closes it, and resolves when the process is gone.
    #[wasm_bindgen(method, js_name = close)]
    pub fn stop(this: &Child) -> Job;

    pub fn timer(ms: f64) -> Job;
    #[wasm_bindgen(js_name = fillRandom)]
    pub fn fill_random(bytes: &mut [u8]);
    #[wasm_bindgen(js_name = generateKey)]
    pub fn generate_key() -> Job;
    #[wasm_bindgen(js_name = signJwt)]
    pub fn sign_jwt(key: &str, header: &str, claims: &str) -> Job;
    #[wasm_bindgen(js_name = parseUrl)]
    pub fn parse_url(url: &str, base: Option<&str>) -> Option<String>;
    pub fn validate(schema: &str, value: &str, trusted: bool) -> Option<String>;
    #[wasm_bindgen(js_name = describeError)]
    fn describe_error(thrown: &JsValue, code: &str) -> String;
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
