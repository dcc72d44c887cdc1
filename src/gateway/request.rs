//! A caller's request, and what its revision has it say of itself.

use super::{
    failure::{Failure, Outcome},
    message::is_id,
};
use crate::{
    error::excerpt,
    json::{Fields, Json},
    mcp::{Method, ProtocolVersion, VERSIONS, rpc},
};

pub const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
/// A session keeps them, and each call passes them on.
const MAX_CAPABILITIES_BYTES: usize = 16 << 10;

#[derive(Clone, Copy, PartialEq)]
pub enum Era {
    /// 2026-07-28, in which each request stands alone.
    Modern,
    /// The revisions that begin with `initialize`.
    Legacy,
}

/// The least severe first.
const LOG_LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct LogLevel(usize);

impl LogLevel {
    pub const INFO: Self = Self(1);

    pub fn read(level: Option<Json>) -> Outcome<Self> {
        let name = level.and_then(|level| level.string()).unwrap_or_default();
        let place = LOG_LEVELS.iter().position(|known| *known == name);
        place.map(Self).ok_or_else(|| {
            Failure::invalid_params(format!("a log level is one of {}", LOG_LEVELS.join(", ")))
        })
    }

    pub fn name(self) -> &'static str {
        LOG_LEVELS[self.0]
    }
}

pub struct Request {
    pub id: Json,
    pub era: Era,
    pub method: Method,
    pub params: Fields,
    /// This and `log_level` are empty before 2026, where the session has them.
    pub capabilities: Fields,
    pub log_level: Option<LogLevel>,
    pub progress_token: Option<Json>,
    pub traceparent: Option<String>,
}

impl Era {
    /// `announced` is the revision that a header names.
    pub fn of(method: &str, params: &Fields, announced: Option<&str>) -> Self {
        let is_legacy = |name: &str| {
            ProtocolVersion::named(name).is_some_and(|version| version != ProtocolVersion::MODERN)
        };
        let stated = params.fields("_meta").string(VERSION_KEY);
        let is_modern = match (Method::named(method), stated) {
            (Some(Method::Discover | Method::Listen), _) => true,
            (_, Some(stated)) if !is_legacy(&stated) => true,
            // Nothing has been agreed yet, so a header counts for nothing.
            (Some(Method::Initialize), _) => false,
            _ => announced.is_some_and(|name| !is_legacy(name)),
        };
        if is_modern {
            Self::Modern
        } else {
            Self::Legacy
        }
    }

    fn has(self, method: Method) -> bool {
        use Method::*;
        match method {
            Initialize | Ping | SetLogLevel | Subscribe | Unsubscribe => self == Self::Legacy,
            Discover | Listen => self == Self::Modern,
            _ => true,
        }
    }
}

pub fn unsupported_version(requested: &str) -> Failure {
    let requested = excerpt(requested);
    let message = format!("the protocol version {requested} is not supported");
    Failure::malformed(rpc::UNSUPPORTED_VERSION, message)
        .with_data(object! { "supported": VERSIONS, "requested": requested })
}

pub fn unknown_method(method: &str) -> Failure {
    let message = format!("there is no method {}", excerpt(method));
    Failure::new(rpc::METHOD_NOT_FOUND, message)
}

pub fn read_capabilities(capabilities: Option<Json>, name: &str) -> Outcome<Fields> {
    let small = capabilities.filter(|json| json.text().len() <= MAX_CAPABILITIES_BYTES);
    small
        .and_then(|json| json.detached().object())
        .ok_or_else(|| {
            let message = format!("{name} must be an object of at most 16 KB");
            Failure::malformed(rpc::INVALID_PARAMS, message)
        })
}

impl Request {
    pub fn read(id: Json, method: &str, params: Fields, era: Era) -> Outcome<Self> {
        let meta = params.fields("_meta");
        let (mut capabilities, mut log_level) = (Fields::default(), None);
        if era == Era::Modern {
            check_version(&meta)?;
            capabilities = read_capabilities(meta.get(CAPABILITIES_KEY), CAPABILITIES_KEY)?;
            let wanted = meta.get(LOG_LEVEL_KEY);
            log_level = wanted
                .map(|level| LogLevel::read(Some(level)))
                .transpose()?;
        }
        let known = Method::named(method).filter(|method| era.has(*method));
        Ok(Self {
            id,
            era,
            method: known.ok_or_else(|| unknown_method(method))?,
            params,
            capabilities,
            log_level,
            progress_token: meta.get("progressToken").filter(is_id),
            traceparent: meta.string("traceparent"),
        })
    }

    pub fn text(&self, key: &str) -> Outcome<String> {
        let missing = || Failure::invalid_params(format!("`{key}` must be a string"));
        self.params.string(key).ok_or_else(missing)
    }

    /// `None` if it is absent.
    pub fn object(&self, key: &str) -> Outcome<Option<Json>> {
        match self.params.get(key) {
            Some(value) if !value.is_object() => Err(Failure::invalid_params(format!(
                "`{key}` must be an object"
            ))),
            value => Ok(value),
        }
    }
}

fn check_version(meta: &Fields) -> Outcome<()> {
    match meta.string(VERSION_KEY) {
        Some(version) if version == ProtocolVersion::MODERN.name() => Ok(()),
        Some(version) => Err(unsupported_version(&version)),
        None => Err(Failure::malformed(
            rpc::INVALID_PARAMS,
            format!("`_meta` has no {VERSION_KEY}"),
        )),
    }
}
