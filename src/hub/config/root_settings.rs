//! The settings at the top of the config.

use serde::Deserialize;

use super::shared_settings::SharedSettings;
use crate::{
    error::Result,
    settings::{Lazy, Named, Setting, names_of},
};

typescript!(
    "config.ts",
    imports: r#"import type { AgentSettings } from "./config-agent.ts";
        import type { GraphDeclaration } from "./config-graph.ts";
        import type { ModelConfig } from "./config-model.ts";
        import type { ServerConfig } from "./config-server.ts";
        import type {
            AlertSettings, BreakerSettings, ClientInfo, HealthSettings, LimitSettings, LogLevel,
            TimeoutSettings,
        } from "./config-shared.ts";
        import type { WorkerConfig } from "./config-worker.ts";"#,
    [RootConfig]
);

/// Plain JSON, the same in every runtime. See `docs/config.md`.
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Config"))]
pub struct RootConfig {
    #[cfg_attr(test, ts(flatten))]
    pub own: RootSettings,
    #[cfg_attr(test, ts(flatten))]
    pub shared: SharedSettings,
}

impl RootConfig {
    pub(super) fn read(root: &Setting) -> Result<Self> {
        Ok(Self {
            own: root.decode_part()?,
            shared: root.decode_part()?,
        })
    }

    pub(super) fn keys() -> Vec<&'static str> {
        [names_of::<RootSettings>(), names_of::<SharedSettings>()].concat()
    }
}

/// What can be set only at the top. The parts that belong to other modules are left as a
/// [`Setting`], which each module reads when it needs it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct RootSettings {
    #[serde(rename = "$schema")]
    pub schema: Lazy<String>,
    #[cfg_attr(test, ts(optional, type = "Record<string, ServerConfig>"))]
    pub mcp_servers: Setting,
    /// In place of `mcpServers`: as VS Code has it, or as a list.
    #[cfg_attr(
        test,
        ts(
            optional,
            type = "Record<string, ServerConfig> | (ServerConfig & { name: string })[]"
        )
    )]
    pub servers: Setting,
    /// Where several other clients have their servers.
    #[cfg_attr(test, ts(skip))]
    pub mcp: Setting,
    /// VS Code's. The `default` of each is used if its variable is not set.
    pub inputs: Lazy<Vec<Setting>>,
    /// Named groups of tools: servers, prefixes, or globs over full names.
    pub routing: Lazy<Named<Vec<String>>>,
    /// What `waypost lock` writes: by server, the definition of each tool that is trusted. Those
    /// servers have no other tools.
    #[cfg_attr(test, ts(optional, type = "Record<string, Record<string, object>>"))]
    pub pins: Setting,
    /// The address of a Worker's `/relay`, for servers that CORS keeps a page from.
    pub relay: Lazy<String>,
    /// The model of any agent that names none.
    #[cfg_attr(test, ts(optional, type = "ModelConfig | ModelConfig[]"))]
    pub model: Setting,
    /// The Worker's agent.
    #[cfg_attr(test, ts(optional, type = "AgentSettings"))]
    pub agent: Setting,
    #[cfg_attr(test, ts(optional, type = "Record<string, GraphDeclaration>"))]
    pub graphs: Setting,
    #[cfg_attr(test, ts(optional, type = "WorkerConfig"))]
    pub worker: Setting,
    /// Gives each view of `hub.as` thread ids of its own. Default: all users of a store share them.
    pub threads_per_user: Lazy<bool>,
    /// Puts prompts, replies, arguments and results into the spans of runs. Default: `false`.
    pub trace_content: Option<bool>,
}
