//! What `createGateway`, or the config's `worker.gateway`, says of a gateway.

use crate::{
    error::Result,
    host::{Host, Url, url_setting},
    hub::is_valid_name,
    settings::{Setting, Variables},
};

pub struct Options {
    pub name: String,
    pub instructions: Option<String>,
    pub search: bool,
    /// Lists `run_code`, with a search for the tools behind it.
    pub code: bool,
    pub agents: Vec<AgentOffer>,
    /// The address that callers use, if a proxy in front may have changed it.
    pub url: Option<Url>,
    /// The names that it may be reached by, besides loopback ones and that of `url`.
    pub hosts: Vec<String>,
    /// The pages that may use it.
    pub origins: Vec<String>,
    /// Callers must sign in.
    pub has_sign_in: bool,
    /// The issuers of callers' tokens, as they were written, since clients compare them so.
    pub authorization_servers: Vec<String>,
    pub scopes: Vec<String>,
    pub limits: Limits,
}

pub struct AgentOffer {
    pub name: String,
    pub description: Option<String>,
}

pub struct Limits {
    pub body_bytes: usize,
    /// Of pre-2026 callers. With 0 there are none.
    pub sessions: usize,
    /// At once, open streams among them.
    pub requests: usize,
    pub page_size: usize,
}

impl Options {
    /// The caller has checked that there are no other keys.
    pub fn read(options: &Setting, variables: &Variables, host: &dyn Host) -> Result<Self> {
        let url = |setting: &Setting| url_setting(setting, variables, host);
        let issuer = |setting: &Setting| {
            url(setting)?;
            setting.required(setting.expanded(variables)?)
        };
        let origin = |setting: &Setting| Ok(url(setting)?.origin);
        let each = |key, read: &dyn Fn(&Setting) -> Result<String>| -> Result<Vec<_>> {
            options.get(key).one_or_list()?.iter().map(read).collect()
        };
        let address = options.get("url");
        Ok(Self {
            name: (options.get("name").string()?).unwrap_or_else(|| "waypost".into()),
            instructions: options.get("instructions").string()?,
            search: options.get("search").flag()?,
            code: options.get("code").flag()?,
            agents: read_agents(&options.get("agents"))?,
            url: address.is_set().then(|| url(&address)).transpose()?,
            hosts: each("hosts", &|setting| read_host(setting, host))?,
            origins: each("origins", &origin)?,
            has_sign_in: options.get("hasSignIn").flag()?,
            authorization_servers: each("authorizationServers", &issuer)?,
            scopes: each("scopes", &read_scope)?,
            limits: Limits::read(&options.get("limits"))?,
        })
    }
}

impl Limits {
    fn read(limits: &Setting) -> Result<Self> {
        limits.only("bodyBytes sessions requests pageSize")?;
        let positive = |key, default| -> Result<usize> {
            Ok(limits.get(key).positive()?.unwrap_or(default) as usize)
        };
        Ok(Self {
            body_bytes: positive("bodyBytes", 8 << 20)?,
            sessions: limits.get("sessions").count()?.unwrap_or(10_000) as usize,
            requests: positive("requests", 10_000)?,
            page_size: positive("pageSize", 1000)?,
        })
    }
}

/// A list of names, or an object that has the settings of each.
fn read_agents(agents: &Setting) -> Result<Vec<AgentOffer>> {
    let named = match agents.is_list() {
        true => (agents.strings()?.into_iter())
            .map(|name| (agents.absent(&name), name))
            .collect::<Vec<_>>(),
        false => (agents.entries()?.into_iter())
            .map(|(name, agent)| (agent, name))
            .collect(),
    };
    let read = |(agent, name): (Setting, String)| {
        if !is_valid_name(&name) || super::tools::is_built_in(&name) {
            return Err(agent.mistake("cannot be the name of a tool").hint(
                "Use at most 64 letters, digits, _ and -, and no name of the gateway's own tools.",
            ));
        }
        agent.only("description")?;
        let description = agent.get("description").string()?;
        Ok(AgentOffer { name, description })
    };
    named.into_iter().map(read).collect()
}

fn read_host(setting: &Setting, host: &dyn Host) -> Result<String> {
    let text = setting.text()?;
    let url = host.parse_url(&format!("http://{text}"), None);
    let url = url.filter(|_| !text.contains(['/', '*']));
    url.map(|url| url.hostname().into()).ok_or_else(|| {
        setting
            .mistake("is not a host's name")
            .hint("Write it as \"mcp.example.com\".")
    })
}

/// A scope is quoted in a header (RFC 6749, 3.3).
fn read_scope(setting: &Setting) -> Result<String> {
    let scope = setting.text()?;
    let is_allowed = |byte: u8| byte.is_ascii_graphic() && !b"\"\\".contains(&byte);
    if scope.is_empty() || !scope.bytes().all(is_allowed) {
        return Err(setting.mistake("is not one scope"));
    }
    Ok(scope)
}
