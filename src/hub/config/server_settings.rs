//! The settings of one server, and of one of its tools.
//!
//! A server's are all [`Lazy`], since a disabled server may have any mistake.

use serde::Deserialize;

use super::shared_settings::SharedSettings;
use crate::{
    error::Result,
    json::Json,
    settings::{Lazy, Named, Positive, Setting, names_of},
};

typescript!(
    "config-server.ts",
    imports: r#"import type { Approval, ProtocolVersion } from "../names.ts";
        import type { Condition } from "./config-condition.ts";
        import type { OAuthConfig } from "./config-oauth.ts";
        import type {
            AlertSettings, BreakerSettings, ClientInfo, HealthSettings, LimitSettings, LogLevel,
            TimeoutSettings,
        } from "./config-shared.ts";"#,
    [ServerConfig, Transport, Warmup, ToolConfig]
);

/// One server: a `url`, a `command` or a `binding`, and its policy.
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ServerConfig {
    #[cfg_attr(test, ts(skip))]
    pub whole: Setting,
    #[cfg_attr(test, ts(flatten))]
    pub connection: ConnectionSettings,
    #[cfg_attr(test, ts(flatten))]
    pub usage: UsageSettings,
    #[cfg_attr(test, ts(flatten))]
    pub policy: PolicySettings,
    #[cfg_attr(test, ts(flatten))]
    pub shared: SharedSettings,
}

impl ServerConfig {
    pub fn read(server: &Setting) -> Result<Self> {
        Ok(Self {
            whole: server.clone(),
            connection: server.decode_part()?,
            usage: server.decode_part()?,
            policy: server.decode_part()?,
            shared: server.decode_part()?,
        })
    }

    pub fn keys() -> Vec<&'static str> {
        let parts = [
            names_of::<ConnectionSettings>(),
            names_of::<UsageSettings>(),
            names_of::<PolicySettings>(),
            names_of::<SharedSettings>(),
        ];
        parts.concat()
    }
}

/// How to reach a server. The fields that TypeScript skips are other clients' spellings.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ConnectionSettings {
    /// Of a server in a list, which has no key to go by.
    #[cfg_attr(test, ts(skip))]
    pub name: Lazy<String>,
    /// For people, and ignored.
    #[expect(dead_code, reason = "it is for people")]
    pub description: Lazy<String>,
    /// In a Worker: the service binding that takes this server's requests. `url` then gives only
    /// the path.
    pub binding: Lazy<String>,
    pub url: Lazy<String>,
    #[cfg_attr(test, ts(skip))]
    pub server_url: Lazy<String>,
    #[cfg_attr(test, ts(skip))]
    pub http_url: Lazy<String>,
    /// Sent to the URL's origin only.
    pub headers: Lazy<Named<String>>,
    /// Needed only to change the defaults. `false` turns OAuth off.
    #[cfg_attr(test, ts(optional, type = "OAuthConfig | boolean"))]
    pub oauth: Setting,
    /// Found by itself when left out.
    pub r#type: Lazy<Transport>,
    /// The same as `type`.
    pub transport: Lazy<Transport>,
    /// A program to start, in Node.
    pub command: Lazy<String>,
    pub args: Lazy<Vec<String>>,
    pub env: Lazy<Named<String>>,
    /// A `.env` file with more variables for the program. Those of `env` come first.
    pub env_file: Lazy<String>,
    pub cwd: Lazy<String>,
}

impl ConnectionSettings {
    /// The `url`, under any of its spellings.
    pub fn address(&self) -> &Setting {
        [&self.url, &self.server_url, &self.http_url]
            .into_iter()
            .find(|url| url.is_set())
            .unwrap_or(&self.url)
    }
}

/// All spellings of `http` mean Streamable HTTP. `sse` is the older HTTP+SSE.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(
    test,
    derive(ts_rs::TS),
    ts(
        type = r#""http" | "streamable-http" | "streamable_http" | "streamableHttp" | "sse" | "stdio""#
    )
)]
pub enum Transport {
    #[serde(rename = "http")]
    Http,
    #[serde(rename = "streamable-http")]
    StreamableHttp,
    #[serde(rename = "streamable")]
    Streamable,
    #[serde(rename = "remote")]
    Remote,
    #[serde(rename = "sse")]
    Sse,
    #[serde(rename = "stdio")]
    Stdio,
    #[serde(rename = "local")]
    Local,
}

/// Whether a server is used, when, and for which tools.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct UsageSettings {
    pub disabled: Lazy<bool>,
    #[cfg_attr(test, ts(skip))]
    pub enabled: Lazy<bool>,
    /// `connect` rejects if this server is down.
    pub required: Lazy<bool>,
    /// Speak this revision and no other.
    #[cfg_attr(test, ts(optional, type = "ProtocolVersion"))]
    pub protocol_version: Setting,
    /// Serves another server's names, under its policy.
    pub replica_of: Lazy<String>,
    /// Of a server and its replicas, the highest is tried first. Default: 0.
    pub priority: Lazy<f64>,
    /// Globs over the server's own tool names.
    pub allow: Lazy<Vec<String>>,
    /// Wins over `allow`. A near miss of a name, such as one in another case, denies the tool too.
    pub deny: Lazy<Vec<String>>,
    /// Warns if the server's tools are not these.
    pub expect_tools: Lazy<Vec<String>>,
    /// A call to make in the background on connecting, by the server's own tool name.
    pub warmup: Lazy<Warmup>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
#[expect(
    dead_code,
    reason = "the hub is given the setting as JSON, once this has checked it"
)]
pub struct Warmup {
    pub tool: String,
    pub arguments: Lazy<Named<Json>>,
}

/// What a replica takes from its primary.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct PolicySettings {
    /// Defaults to the server's key.
    pub prefix: Lazy<String>,
    #[cfg_attr(test, ts(optional, type = "Approval"))]
    pub approval: Setting,
    /// `false` makes every tool count as a destructive write.
    pub trust_annotations: Lazy<bool>,
    /// Records each tool when it is first seen. One that is new or has changed since is withheld.
    pub pin: Lazy<bool>,
    /// How long the results of read-only tools are kept, for each user.
    pub cache_ms: Lazy<u64>,
    /// By the server's own tool names. A list means the same as `expectTools`.
    #[cfg_attr(test, ts(optional, type = "Record<string, ToolConfig> | string[]"))]
    pub tools: Lazy<Named<ToolConfig>>,
}

/// Settings for one tool, which come before its server's.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolConfig {
    pub timeout_ms: Option<Positive>,
    /// With `when`, a call waits if all those conditions hold of its arguments.
    #[cfg_attr(
        test,
        ts(optional, type = "Approval | { when: Condition | Condition[] }")
    )]
    pub approval: Setting,
    /// Whether a call may be sent again when it is not known to have run. Default: by its
    /// annotations.
    pub repeatable: Option<bool>,
    /// A JSON Schema that arguments must fit, besides the tool's own.
    pub schema: Lazy<Named<Json>>,
    /// Takes the place of the tool's own name, after the prefix.
    pub rename: Lazy<String>,
    pub description: Option<String>,
    pub cache_ms: Lazy<u64>,
}
