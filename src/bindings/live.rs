//! What a hub is given that JSON cannot hold: the store, the environment and the app's functions.

use std::rc::Rc;

use js_sys::{Function, Reflect};
use wasm_bindgen::prelude::*;

use super::convert::{handler, listener};
use crate::{
    auth::Account,
    error::Code,
    host::Handler,
    hub::Hooks,
    mcp::Handlers,
    settings::Variables,
    web::{WebStore, platform::string_member},
};

/// What `liveOptions` in `js/live.ts` gives.
pub struct Live(pub JsValue);

impl Live {
    fn member(&self, name: &str) -> JsValue {
        Reflect::get(&self.0, &name.into()).unwrap_or_default()
    }

    fn function(&self, name: &str) -> Option<Function> {
        self.member(name).dyn_into().ok()
    }

    fn handler(&self, name: &str) -> Option<Handler> {
        Some(handler(self.function(name)?, Code::InputRequired))
    }

    pub fn variables(&self) -> Variables {
        let env = self.member("env");
        Variables::new(move |name| string_member(&env, name))
    }

    pub fn handlers(&self) -> Handlers {
        Handlers {
            event: self.function("event").map(listener),
            elicit: self.handler("elicit"),
            sample: self.handler("sample"),
            roots: self.handler("roots"),
            headers: self.handler("headers"),
            relay_token: self.handler("relayToken"),
            ..Handlers::default()
        }
    }

    pub fn hooks(&self) -> Hooks {
        let hook = |name| Some(handler(self.function(name)?, Code::HookFailed));
        Hooks {
            before_call: hook("beforeCall"),
            after_call: hook("afterCall"),
            similarity: hook("similarity"),
            rerank: hook("rerank"),
            #[cfg(feature = "graphs")]
            sandbox: Some(self.member("code"))
                .filter(JsValue::is_object)
                .map(|given| Rc::new(given.unchecked_into::<super::sandbox::WebSandbox>()) as _),
        }
    }

    /// That of the hub's own user.
    pub fn account(&self) -> Account {
        Account {
            store: Rc::new(WebStore(self.member("store"))),
            user: String::new(),
            stored_as: None,
            keeps_catalogs: self.member("keepsCatalogs").is_truthy(),
            redirect_url: self.member("redirectUrl").as_string(),
            assertion: self.handler("assertion"),
        }
    }
}
