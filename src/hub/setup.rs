//! What a hub and its views have in common.

use std::rc::Rc;

use super::Config;
use crate::{
    host::{Handler, Host},
    json::Object,
    mcp::Handlers,
};

/// The app's functions that the hub itself calls.
#[derive(Default)]
pub struct Hooks {
    /// May give other `arguments`, or a `result` in place of the call.
    pub before_call: Option<Handler>,
    /// May give another `result`.
    pub after_call: Option<Handler>,
    /// Gives the similarity of a `query` to each of some `texts`.
    pub similarity: Option<Handler>,
}

pub struct Setup {
    pub host: Rc<dyn Host>,
    pub config: Config,
    pub handlers: Handlers,
    pub hooks: Hooks,
}

impl Setup {
    pub(super) fn emit(&self, kind: &str, details: &dyn Fn() -> Object) {
        if let Some(listener) = &self.handlers.event {
            listener(self.config.variables.secrets.hide_in_json(&object! { "type": kind }.and(&details()).end()));
        }
    }

    pub fn warn(&self, message: &str) {
        self.emit("warning", &|| object! { "message": message });
    }

    pub(super) fn report_warnings(&self) {
        for warning in self.config.take_warnings() {
            self.warn(&format!("{}. {}", warning.message, warning.hint));
        }
    }
}
