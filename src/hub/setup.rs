//! What a hub and its views have in common.

use std::rc::Rc;

use super::{config::Config, hooks::Hooks};
use crate::{
    host::Host,
    hub_event::{HubEvent, Subject, WarningCode},
    mcp::Handlers,
};

pub struct Setup {
    pub host: Rc<dyn Host>,
    pub config: Config,
    pub handlers: Handlers,
    pub hooks: Hooks,
}

impl Setup {
    /// For the hub's own events. Those of one server go by way of its
    /// [`Client`](crate::mcp::Client).
    pub fn emit(&self, event: &HubEvent, subject: Subject) {
        if let Some(listener) = &self.handlers.event {
            listener(
                self.config
                    .variables
                    .secrets
                    .hide_in_json(&event.to_json(subject)),
            );
        }
    }

    /// `setting` is the one that asks for it.
    #[cfg(feature = "graphs")]
    pub fn sandbox(
        &self,
        setting: &crate::settings::Setting,
    ) -> crate::error::Result<Rc<dyn crate::host::Sandbox>> {
        self.hooks.sandbox.clone().ok_or_else(|| {
            setting.mistake("is true, but the hub has nothing to run scripts in").hint(
                r#"Give connect(), or a Worker's hubOptions, `code: codeMode()` from "waypost/code"."#,
            )
        })
    }

    pub fn warn(&self, message: &str) {
        self.emit(&HubEvent::warning(message), Subject::default());
    }

    pub fn warn_of_unusable_tool(&self, code: WarningCode, tool: &str, message: &str) {
        let warning = HubEvent::Warning {
            message,
            code: Some(code),
            tool: Some(tool),
        };
        self.emit(&warning, Subject::default());
    }

    pub(super) fn report_warnings(&self) {
        for warning in self.config.take_warnings() {
            self.warn(&format!("{}. {}", warning.message, warning.hint));
        }
    }
}
