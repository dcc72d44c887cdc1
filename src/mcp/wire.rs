//! The wire log: what goes to a server and comes back, less the secrets.

use super::context::Context;
use crate::{
    error::excerpt,
    host::Headers,
    json::{Json, Object},
    spelling::{is_among, plain},
};

const SHOWN_HEADERS: &str =
    "accept content-type content-length mcp-protocol-version mcp-method mcp-name retry-after traceparent";
const SECRET_ENDINGS: &str = "password passwd passphrase secret token apikey accesskey privatekey secretkey authorization cookie credential credentials";
const HIDDEN: &str = "[hidden]";
const DEEPEST: usize = 24;

impl Context {
    /// `head` gives an HTTP method or status.
    pub fn log_headers(&self, direction: &str, head: &dyn Fn() -> Object, headers: &Headers) {
        if self.options.wire_log {
            let mut shown = Object::new();
            for (name, value) in headers {
                shown.set(name, &if is_among(name, SHOWN_HEADERS) { value } else { HIDDEN });
            }
            self.emit("wire", &object! { "direction": direction, "headers": shown }.and(&head()));
        }
    }

    pub fn log_message(&self, direction: &str, text: &str) {
        if self.options.wire_log {
            let unreadable = |_| Json::of(&excerpt(&self.options.secrets.hide(text)));
            let message = Json::parse(text).map_or_else(unreadable, |message| masked(&message, DEEPEST));
            self.emit("wire", &object! { "direction": direction, "message": message });
        }
    }
}

/// Hides the members that are named like a secret.
fn masked(json: &Json, levels: usize) -> Json {
    let Some(levels) = levels.checked_sub(1) else { return Json::of(HIDDEN) };
    if let Some(items) = json.items() {
        return Json::of(&items.iter().map(|item| masked(item, levels)).collect::<Vec<_>>());
    }
    let Some(members) = json.object() else { return json.clone() };
    let mut shown = Object::new();
    for (name, value) in members.entries().iter() {
        let word = plain(name);
        let is_secret = SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending)) && name != "progressToken";
        shown.set(name, &if is_secret { Json::of(HIDDEN) } else { masked(value, levels) });
    }
    shown.end()
}
