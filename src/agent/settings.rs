//! An agent's settings, as users write them.
//!
//! The fields that TypeScript skips hold functions, or belong to `createAgent` alone, and so are
//! declared in `js/agent/options.ts`. In place of a function the core is given an index: see
//! `Supplied`.

use serde::Deserialize;

use crate::settings::{Count, Lazy, Named, Positive, Setting};

typescript!(
    "config-agent.ts",
    imports: r#"import type { Approval } from "../names.ts";
        import type { ModelConfig } from "./config-model.ts";"#,
    [AgentSettings, LargeResultSettings, LargeResultRule]
);

/// See `docs/agents.md`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentSettings {
    #[cfg_attr(test, ts(skip))]
    pub name: Option<String>,
    /// What a supervisor is told of this agent.
    pub description: Option<String>,
    /// In a list, each stands in for those before it. Default: the supervisor's, or the config's.
    #[cfg_attr(test, ts(optional, type = "ModelConfig | ModelConfig[]"))]
    pub model: Setting,
    /// `{{context.key}}` in it is filled from the run's context.
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub system: Setting,
    /// Limits the agent to one group of the config's `routing`.
    #[cfg_attr(test, ts(optional, type = "string"))]
    pub route: Setting,
    #[cfg_attr(test, ts(skip))]
    pub tools: Lazy<Vec<LocalToolSettings>>,
    /// Sub-agents to hand work to. With these and no `route`, the agent has none of the hub's
    /// tools itself.
    pub agents: Lazy<Named<AgentSettings>>,
    /// Agents that can take the conversation over, and keep it until they hand it back.
    pub handoffs: Lazy<Named<AgentSettings>>,
    /// Gives the model the tools `remember` and `recall`, for what it learns of the user.
    pub memory: Option<bool>,
    /// Gives the model tools to schedule, list and cancel follow-ups on its own thread.
    pub follow_ups: Option<bool>,
    /// The model calls its tools from scripts. The hub must have been given `code`.
    #[cfg_attr(test, ts(optional, type = "boolean"))]
    pub code: Setting,
    #[cfg_attr(test, ts(skip))]
    pub middleware: Setting,
    /// That of the agents above it, from the outermost in.
    #[serde(skip)]
    #[cfg_attr(test, ts(skip))]
    pub outer_middleware: Vec<Setting>,
    #[cfg_attr(test, ts(skip))]
    pub on_usage: Setting,
    /// Default: `"destructive"`. A server's or a tool's own setting comes first.
    #[cfg_attr(test, ts(optional, type = "Approval"))]
    pub approval: Setting,
    /// Calls of the model in one run. Default: 25.
    pub max_steps: Option<Positive>,
    /// The run stops when the model asks for the same calls more often than this in a row.
    /// Default: 3.
    pub max_repeats: Option<Positive>,
    /// The run stops once it has spent this many tokens since the user last spoke.
    pub max_tokens: Option<Positive>,
    /// With more tools than this, the model searches for them. Default: 64.
    pub search_above: Option<Count>,
    #[cfg_attr(test, ts(optional, type = "LargeResultSettings | boolean"))]
    pub large_results: Setting,
    /// The final answer is JSON of this shape, and is the run's `output`.
    #[cfg_attr(test, ts(optional, type = "Record<string, unknown>"))]
    pub output_schema: Setting,
    /// `false` keeps the servers' own instructions from the model.
    pub instructions: Option<bool>,
    /// Gives the model tools to list and read the servers' resources.
    pub resources: Option<bool>,
    pub lease_ms: Option<Positive>,
    /// Tool calls at once.
    pub concurrency: Option<Positive>,
}

impl AgentSettings {
    /// Fills in what a sub-agent may leave to its supervisor.
    pub fn under(self, supervisor: &Self) -> Self {
        Self {
            model: self.model.or(&supervisor.model),
            approval: self.approval.or(&supervisor.approval),
            code: self.code.or(&supervisor.code),
            max_steps: self.max_steps.or(supervisor.max_steps),
            max_repeats: self.max_repeats.or(supervisor.max_repeats),
            max_tokens: self.max_tokens.or(supervisor.max_tokens),
            search_above: self.search_above.or(supervisor.search_above),
            large_results: self.large_results.or(&supervisor.large_results),
            instructions: self.instructions.or(supervisor.instructions),
            outer_middleware: [
                &supervisor.outer_middleware[..],
                std::slice::from_ref(&supervisor.middleware),
            ]
            .concat(),
            on_usage: self.on_usage.or(&supervisor.on_usage),
            ..self
        }
    }

    /// The same for an agent that is handed the conversation, and so answers in the other's place.
    pub fn in_place_of(self, other: &Self) -> Self {
        Self {
            route: self.route.or(&other.route),
            output_schema: self.output_schema.or(&other.output_schema),
            memory: self.memory.or(other.memory),
            follow_ups: self.follow_ups.or(other.follow_ups),
            ..self
        }
        .under(other)
    }
}

/// When a result is shown to the model as a preview and a handle. See `docs/agents.md`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LargeResultSettings {
    /// A result with more text than this is shown as a preview. Default: 32,000.
    pub max_bytes: Option<Positive>,
    #[cfg_attr(test, ts(skip))]
    pub trim: Setting,
    /// By full name.
    pub tools: Lazy<Named<LargeResultRule>>,
}

/// For the results of one tool.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LargeResultRule {
    pub max_bytes: Option<Positive>,
    #[cfg_attr(test, ts(skip))]
    pub trim: Setting,
}

/// One item of `middleware`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MiddlewareSettings {
    pub before_model: Setting,
    pub after_model: Setting,
    pub before_call: Setting,
    pub after_call: Setting,
}

/// A function of the app's that the model may call.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LocalToolSettings {
    pub name: String,
    pub description: Option<String>,
    pub input_schema: Setting,
    pub annotations: Lazy<Annotations>,
    pub approval: Setting,
    pub repeatable: Option<bool>,
    pub run: Setting,
}

/// Those of MCP's tool annotations that the agent acts on. Others may stand beside them.
#[derive(Deserialize)]
pub struct Annotations {
    #[serde(rename = "idempotentHint")]
    pub idempotent: Option<bool>,
    #[serde(rename = "readOnlyHint")]
    pub read_only: Option<bool>,
    #[serde(rename = "destructiveHint")]
    pub destructive: Option<bool>,
}
