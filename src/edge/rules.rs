//! The config's `worker` part. It is read apart from the rest, so that an unknown caller is refused
//! before they can learn of a mistake there.

use std::rc::Rc;

use js_sys::{JSON, Reflect};
use wasm_bindgen::prelude::*;

use super::{
    access::Access,
    authenticate::{Authenticator, Jwt},
    code::{AppCode, Hook},
    log,
};
use crate::{
    error::{Code, Result},
    gateway::{self, Gateway},
    host::{Host, Url, url_setting},
    hub::code_tool::RUN_CODE,
    settings::{
        Lazy, Positive, Setting, Variables,
        worker::{GatewayConfig, RelaySettings, UserServerSettings, WorkerConfig},
    },
    web::{
        WebHost,
        platform::{caught, string_member},
    },
};

pub struct Rules {
    pub code: Rc<AppCode>,
    pub config: Setting,
    pub host: Rc<dyn Host>,
    pub variables: Variables,
    token: Option<String>,
    pub jwt: Option<Jwt>,
    pub access: Option<Access>,
    pub authorize: Option<Hook>,
    pub origins: Vec<String>,
    pub relay_targets: Vec<Url>,
    pub is_relay_public: bool,
    /// What users' own servers may be, besides public https addresses.
    pub allowed_servers: Vec<Url>,
    pub body_bytes: usize,
    pub runs_at_once: u64,
    pub requests_per_minute: u64,
    pub subrequests: u64,
    pub thread_ttl_ms: Option<u64>,
    pub gateway: Option<Rc<Gateway>>,
}

/// The app's own, or else the variable's.
fn read_config(code: &AppCode, env: &JsValue) -> Result<Setting> {
    if let Some(text) = code
        .config()
        .map_err(|thrown| caught(thrown, Code::InvalidConfig))?
    {
        return Setting::parse(&text);
    }
    let value = Reflect::get(env, &"WAYPOST_CONFIG".into()).unwrap_or_default();
    let text = value
        .as_string()
        .or_else(|| JSON::stringify(&value).ok()?.as_string());
    let text = text.ok_or_else(|| {
        error!(InvalidConfig, "the variable WAYPOST_CONFIG is not set")
            .hint("Set it, or pass createWorker() a `config`.")
    })?;
    Setting::parse(&text).map_err(|error| error.within("WAYPOST_CONFIG"))
}

impl Rules {
    pub fn read(code: &Rc<AppCode>, env: JsValue) -> Result<Self> {
        let config = read_config(code, &env)?;
        let host = WebHost::create(code.runtime(), &config)?;
        let token = string_member(&env, "WAYPOST_TOKEN").map(|token| token.trim().to_owned());
        let variables = Variables::new(move |name| string_member(&env, name));
        let worker: WorkerConfig = config.get("worker").decode()?;
        let (limits, relay) = (&worker.limits, worker.relay.decode::<RelaySettings>()?);
        let urls = |list: &Setting| -> Result<Vec<Url>> {
            list.list()?
                .iter()
                .map(|url| url_setting(url, &variables, &*host))
                .collect()
        };
        // It must not be 0, but unlike a `Positive` it may be longer than a timer can wait.
        worker.thread_ttl_ms.positive()?;
        if config.get("access").is_set() {
            return Err(config
                .get("access")
                .mistake("would restrict nothing there")
                .hint("Move it into `worker`."));
        }
        let mut rules = Self {
            code: code.clone(),
            token: token.filter(|token| !token.is_empty()),
            jwt: Jwt::read(&worker.jwt, &variables, &*host)?,
            access: Access::read(&worker.access, &config.get("routing"))?,
            authorize: code.hook("authorize"),
            origins: urls(&worker.origins)?
                .into_iter()
                .map(|url| url.origin)
                .collect(),
            relay_targets: urls(&relay.targets)?,
            is_relay_public: relay.public == Some(true),
            allowed_servers: urls(&worker.user_servers.decode::<UserServerSettings>()?.allow)?,
            body_bytes: limits.body_bytes.map_or(8 << 20, Positive::get) as usize,
            runs_at_once: limits.runs_at_once.map_or(250, Positive::get),
            requests_per_minute: limits.requests_per_minute.map_or(6000, Positive::get),
            subrequests: limits.subrequests.map_or(50, Positive::get),
            thread_ttl_ms: worker.thread_ttl_ms.read()?,
            gateway: None,
            config,
            host,
            variables,
        };
        rules.gateway = rules.read_gateway(&worker.gateway)?;
        rules.warn_if_open();
        Ok(rules)
    }

    /// Whether `graph` is the one that runs the gateway's scripts.
    pub fn is_for_scripts(&self, graph: &str) -> bool {
        graph == RUN_CODE
            && self
                .gateway
                .as_ref()
                .is_some_and(|gateway| gateway.options.code)
    }

    /// Who is let in, from which pages and with how large a body is the same as for the API.
    fn read_gateway(&self, setting: &Lazy<GatewayConfig>) -> Result<Option<Rc<Gateway>>> {
        match setting.switch() {
            Some(true) => {}
            None if setting.read()?.is_some() => {}
            _ => return Ok(None),
        }
        let mut options = gateway::Options::read(setting, &self.variables, &*self.host)?;
        options.has_sign_in = true;
        options.origins = self.origins.clone();
        options.limits.body_bytes = self.body_bytes;
        if options.authorization_servers.is_empty() {
            let issuer = self.jwt.as_ref().map(|jwt| jwt.issuer.clone());
            options.authorization_servers.extend(issuer);
        }
        Ok(Some(Gateway::new(self.host.clone(), options)))
    }

    fn warn_if_open(&self) {
        let has_users = self.jwt.is_some() || self.code.hook("authenticate").is_some();
        if has_users && self.access.is_none() && self.authorize.is_none() {
            log::warning(
                "there is no worker.access and no `authorize`, so any user who is signed in may run any graph and call any tool",
            );
        }
    }

    pub fn authenticator(&self) -> Authenticator<'_> {
        Authenticator {
            code: &self.code,
            host: &*self.host,
            token: self.token.as_deref(),
            jwt: self.jwt.as_ref(),
            origins: &self.origins,
        }
    }
}
