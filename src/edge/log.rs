//! The Worker's log: one JSON object a line. It has no bodies, arguments or credentials.

use js_sys::WebAssembly::Memory;
use wasm_bindgen::JsCast;
use worker::web_sys::console;

use crate::{
    error::{Code, Error},
    host::{Clock, Trace},
    json::{Json, Object, ToJson},
};

pub struct Line {
    members: Object,
    began: u64,
}

impl Line {
    pub fn begin(kind: &str, trace: &Trace, clock: &dyn Clock) -> Self {
        Self { members: object! { "type": kind, "traceId": trace.id() }, began: clock.now() }
    }

    pub fn add(&mut self, key: &str, value: &dyn ToJson) {
        self.members.set(key, value);
    }

    /// Other messages may quote what a user or a server said.
    pub fn add_failure(&mut self, error: &Error) {
        let is_ours = matches!(error.code, Code::Internal | Code::InvalidConfig | Code::StoreFailed);
        let details =
            object! { "code": error.code.name(), "server": error.server, "message": is_ours.then_some(&error.message) };
        self.add("error", &details);
    }

    pub fn end(self, clock: &dyn Clock) {
        let memory = js_sys::ArrayBuffer::from(wasm_bindgen::memory().unchecked_into::<Memory>().buffer());
        let more = object! { "durationMs": clock.now().saturating_sub(self.began), "wasmBytes": u64::from(memory.byte_length()) };
        console::log_1(&self.members.and(&more).into_text().into());
    }
}

/// The hub's events that someone should look into.
pub fn trouble(event: Json) {
    let fields = event.fields();
    if ["warning", "alert", "breaker", "failover"].iter().any(|kind| fields.is("type", kind))
        || fields.is("state", "down")
    {
        console::warn_1(&event.line().into());
    }
}
