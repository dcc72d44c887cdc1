//! The settings of a server that came from a user, and so may reach nothing of the operator's.

use std::rc::Rc;

use super::Config;
use crate::{
    error::Result,
    host::{Reach, Url, url_setting},
    hub::shared::SharedServer,
    json::{Json, Object},
    settings::{Setting, Variables},
};

/// No command, binding or limit is among them, and nothing that takes another server's names.
const SERVER_KEYS: &str = "url headers type transport description oauth disabled allow deny approval trustAnnotations pin";
const OAUTH_KEYS: &str = "issuer clientId clientSecret scope";
/// What it takes from the top of the config.
const INHERITED_KEYS: [&str; 6] = [
    "timeouts",
    "limits",
    "concurrency",
    "breaker",
    "catalogTtlMs",
    "clientInfo",
];
/// The endings of names that only a private network resolves.
const PRIVATE_DOMAINS: [&str; 3] = [".internal", ".local", ".home.arpa"];
const MAX_BYTES: usize = 32 << 10;

fn is_public_https(url: &Url) -> bool {
    let authority = url.origin.strip_prefix("https://").unwrap_or_default();
    let host = authority
        .split(':')
        .next()
        .unwrap_or_default()
        .trim_end_matches('.');
    (host.contains('.') || host.starts_with('['))
        && url.reach() == Reach::Public
        && !PRIVATE_DOMAINS.iter().any(|end| host.ends_with(end))
}

impl Config {
    /// `None` if the server is disabled.
    pub(in crate::hub) fn users_own(
        &self,
        name: &str,
        server: &Setting,
        allowed: &[Url],
    ) -> Result<Option<Rc<SharedServer>>> {
        if self.declaration(name).is_some() {
            return Err(server
                .mistake("has the name of one of the config's servers")
                .hint("Rename it."));
        }
        server.only(SERVER_KEYS)?;
        let written = server.required(server.json())?;
        if written.text().len() > MAX_BYTES {
            return Err(server.mistake(&format!("has more than {MAX_BYTES} bytes")));
        }
        // `JSON.stringify` wrote the text, and it escapes neither of these characters.
        if written.text().contains("${") {
            let mistake = server.mistake("has a ${…}, which a user's own server is not given");
            return Err(mistake.hint("Write the value itself."));
        }
        self.check_address(&server.get("url"), allowed)?;
        let oauth = server.get("oauth");
        if oauth.switch().is_none() {
            oauth.only(OAUTH_KEYS)?;
            if oauth.get("issuer").is_set() {
                self.check_address(&oauth.get("issuer"), allowed)?;
            }
        }
        let mut shared = self.only_of(name, &written)?.shared_servers()?.pop();
        if let Some(shared) = shared.as_mut().and_then(Rc::get_mut) {
            shared.options.is_users_own = true;
        }
        Ok(shared)
    }

    /// A config with this one server and no variables. The secrets in its headers are its own too.
    fn only_of(&self, name: &str, server: &Json) -> Result<Self> {
        let mut whole = object! { "mcpServers": Object::new().with(name, server) };
        for key in INHERITED_KEYS {
            whole.set(key, &self.root.get(key).json());
        }
        Self::read(
            &Setting::new("", Some(whole.end())),
            Variables::new(|_| None),
            &self.host,
        )
    }

    fn check_address(&self, setting: &Setting, allowed: &[Url]) -> Result<()> {
        let url = url_setting(setting, &self.variables, &*self.host)?;
        if is_public_https(&url) || allowed.iter().any(|each| each.covers(&url)) {
            return Ok(());
        }
        Err(setting
            .mistake("is not a public https address")
            .hint("Give one that is, or add it to worker.userServers.allow."))
    }
}
