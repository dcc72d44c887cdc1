//! Reading the hub's part of the config.

use super::{
    Approval, names,
    policy::{Route, ServerPolicy, ToolPolicy},
};
use crate::{
    auth,
    error::{Error, Result},
    host::{Command, Host, headers_setting, url_setting},
    mcp::{Endpoint, Limits, Options, Timeouts, VERSIONS},
    settings::{Setting, Variables},
};

const ROOT_KEYS: &str =
    "$schema mcpServers routing relay timeouts limits listen logLevel clientInfo model agent graphs worker";
const SERVER_KEYS: &str = "url headers oauth type transport command args env cwd disabled required prefix protocolVersion \
                           allow deny approval trustAnnotations tools timeouts limits listen logLevel clientInfo";
/// A slip in one of these would quietly lift a restriction, so it is an error and not a warning.
const POLICY_KEYS: [&str; 7] = ["allow", "deny", "approval", "trustAnnotations", "tools", "repeatable", "disabled"];
const LOG_LEVELS: [&str; 8] = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"];

pub struct Config {
    pub(super) servers: Vec<(Options, ServerPolicy)>,
    pub(super) routes: Vec<(String, Route)>,
    pub warnings: Vec<Error>,
}

impl Config {
    pub fn read(root: &Setting, variables: &Variables, host: &dyn Host) -> Result<Self> {
        let mut reader = Reader { root, variables, host, warnings: Vec::new() };
        reader.check_keys(root, ROOT_KEYS)?;
        let listed = root.get("mcpServers");
        if !listed.is_set() {
            return Err(listed
                .mistake("is missing")
                .hint(r#"Write { "mcpServers": { "name": { "url": "https://…" } } }."#));
        }
        let mut servers = Vec::new();
        for (name, server) in listed.entries()? {
            if !server.get("disabled").flag()? {
                reader.check_keys(&server, SERVER_KEYS)?;
                servers.push((reader.options(&name, &server)?, reader.policy(&name, &server)?));
            }
        }
        let route = |(name, items): (String, Setting)| Ok((name, Route(items.strings()?)));
        let routes = root.get("routing").entries()?.into_iter().map(route).collect::<Result<_>>()?;
        Ok(Self { servers, routes, warnings: reader.warnings })
    }
}

struct Reader<'a> {
    root: &'a Setting,
    variables: &'a Variables,
    host: &'a dyn Host,
    warnings: Vec<Error>,
}

impl Reader<'_> {
    fn check_keys(&mut self, setting: &Setting, known: &str) -> Result<()> {
        let is_known = |key: &str| known.split(' ').any(|name| name == key);
        for (key, value) in setting.entries()?.iter().filter(|(key, _)| !is_known(key)) {
            let near = |policy: &&&str| names::distance(key.as_bytes(), policy.as_bytes()) <= 2;
            if let Some(meant) = POLICY_KEYS.iter().find(near) {
                let hint = if is_known(meant) { "Did you mean" } else { "Inside a server's entry, write" };
                return Err(value.mistake("is not a setting").hint(&format!("{hint} `{meant}`?")));
            }
        }
        for warning in setting.strangers(known)? {
            if !self.warnings.iter().any(|known| known.message == warning.message) {
                self.warnings.push(warning);
            }
        }
        Ok(())
    }

    /// A server's own value, or else the one given for all.
    fn inherited(&self, server: &Setting, path: &[&str]) -> Setting {
        let at = |start: &Setting| path.iter().fold(start.clone(), |setting, key| setting.get(key));
        Some(at(server)).filter(Setting::is_set).unwrap_or_else(|| at(self.root))
    }

    fn options(&mut self, name: &str, server: &Setting) -> Result<Options> {
        for owner in [self.root, server] {
            self.check_keys(&owner.get("timeouts"), "connectMs listMs callMs taskMs")?;
            self.check_keys(&owner.get("limits"), "replyBytes nesting pages inputRounds sharedReplyBytes")?;
        }
        let (timeouts, limits) = (Timeouts::default(), Limits::defaults(self.host.is_request_scoped()));
        let ms =
            |key, default| Ok::<_, Error>(self.inherited(server, &["timeouts", key]).positive()?.unwrap_or(default));
        let cap = |key, default| {
            Ok::<_, Error>(self.inherited(server, &["limits", key]).positive()?.map_or(default, |n| n as usize))
        };
        let client_info = self.inherited(server, &["clientInfo"]);
        let own_info = object! { "name": "waypost", "version": env!("CARGO_PKG_VERSION") };
        if client_info.is_set() {
            client_info.get("name").text()?;
            client_info.get("version").text()?;
        }
        let (headers, oauth, relay) =
            (headers_setting(&server.get("headers"), self.variables)?, server.get("oauth"), self.root.get("relay"));
        let switch = oauth.json().and_then(|oauth| oauth.bool());
        let oauth = if switch.is_some() { Setting::new("", None) } else { oauth };
        let client_name = client_info.get("name").string()?.unwrap_or_else(|| "Waypost".into());
        let oauth =
            switch.unwrap_or(true).then(|| auth::Options::read(&oauth, &client_name, self.variables, self.host));
        Ok(Options {
            name: name.into(),
            endpoint: self.endpoint(server)?,
            headers,
            oauth: oauth.transpose()?,
            relay: relay.is_set().then(|| url_setting(&relay, self.variables, self.host)).transpose()?,
            pinned_version: server.get("protocolVersion").choice(&VERSIONS.map(|version| (version, version)))?,
            client_info: client_info.json().unwrap_or_else(|| own_info.end()),
            listen: self.inherited(server, &["listen"]).flag()?,
            log_level: self.inherited(server, &["logLevel"]).choice(&LOG_LEVELS.map(|level| (level, level)))?,
            timeouts: Timeouts {
                connect_ms: ms("connectMs", timeouts.connect_ms)?,
                list_ms: ms("listMs", timeouts.list_ms)?,
                call_ms: ms("callMs", timeouts.call_ms)?,
                task_ms: ms("taskMs", timeouts.task_ms)?,
            },
            limits: Limits {
                reply_bytes: cap("replyBytes", limits.reply_bytes)?,
                nesting: cap("nesting", limits.nesting)?.min(Limits::DEEPEST),
                pages: cap("pages", limits.pages)?,
                input_rounds: cap("inputRounds", limits.input_rounds)?,
            },
            secrets: self.variables.secrets.clone(),
        })
    }

    fn endpoint(&self, server: &Setting) -> Result<Endpoint> {
        let kind = Some(server.get("type")).filter(Setting::is_set).unwrap_or_else(|| server.get("transport"));
        let http = ["http", "streamable-http", "streamable_http", "streamableHttp"].map(|name| (name, "http"));
        let kind = kind.choice(&[&http[..], &[("sse", "sse"), ("stdio", "stdio")]].concat())?;
        let (url, command) = (server.get("url"), server.get("command"));
        match (kind, url.is_set(), command.is_set()) {
            (None, true, true) => Err(server.mistake("has both a `url` and a `command`").hint("Keep one of them.")),
            (None, false, false) => Err(server.mistake("needs a `url` or a `command`")),
            (Some("stdio"), ..) | (None, _, true) => self.command(server).map(Endpoint::Stdio),
            (Some("sse"), ..) => url_setting(&url, self.variables, self.host).map(Endpoint::Sse),
            _ => url_setting(&url, self.variables, self.host).map(Endpoint::Http),
        }
    }

    fn command(&self, server: &Setting) -> Result<Command> {
        let text = |setting: &Setting| setting.required(setting.expanded(self.variables)?);
        let mut env = Vec::new();
        for (name, setting) in server.get("env").entries()? {
            let value = text(&setting)?;
            self.variables.secrets.add_if_credential(&name, &value);
            env.push((name, value));
        }
        Ok(Command {
            program: text(&server.get("command"))?,
            args: server.get("args").list()?.iter().map(text).collect::<Result<_>>()?,
            env,
            cwd: server.get("cwd").expanded(self.variables)?,
        })
    }

    fn policy(&mut self, name: &str, server: &Setting) -> Result<ServerPolicy> {
        let mut tools = Vec::new();
        for (name, tool) in server.get("tools").entries()? {
            self.check_keys(&tool, "timeoutMs approval repeatable")?;
            let policy = ToolPolicy {
                timeout_ms: tool.get("timeoutMs").positive()?,
                approval: Approval::read(&tool.get("approval"))?,
                repeatable: tool.get("repeatable").bool()?,
            };
            tools.push((name, policy));
        }
        let allow = server.get("allow");
        Ok(ServerPolicy {
            prefix: server.get("prefix").string()?.unwrap_or_else(|| name.into()),
            required: server.get("required").flag()?,
            allow: allow.is_set().then(|| allow.strings()).transpose()?,
            deny: server.get("deny").strings()?,
            trust_annotations: server.get("trustAnnotations").bool()?.unwrap_or(true),
            approval: Approval::read(&server.get("approval"))?,
            tools,
        })
    }
}
