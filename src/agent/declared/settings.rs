//! A declared graph, as users write it.

use serde::Deserialize;

use crate::{
    agent::settings::AgentSettings,
    condition::ConditionSettings,
    error::Result,
    graph::{FailureSettings, RunLimits},
    json::Json,
    settings::{Lazy, Named, OneOrMany, Setting, names_of},
};

typescript!(
    "config-graph.ts",
    imports: r#"import type { BuiltInReducer } from "../names.ts";
        import type { AgentSettings } from "./config-agent.ts";
        import type { Condition } from "./config-condition.ts";
        import type { RetrySettings } from "./config-node.ts";"#,
    [GraphDeclaration, DeclaredNode, BranchSettings]
);

/// A graph that needs no code: an agent, or a flow of nodes. See `docs/graphs.md`.
#[cfg_attr(test, derive(ts_rs::TS), ts(untagged))]
pub enum GraphDeclaration {
    Agent(#[cfg_attr(test, ts(inline))] AgentGraphSettings),
    Flow {
        #[cfg_attr(test, ts(flatten))]
        flow: FlowSettings,
        #[cfg_attr(test, ts(flatten))]
        limits: RunLimits,
    },
}

impl GraphDeclaration {
    pub fn read(graph: &Setting) -> Result<Self> {
        if graph.decode_part::<AgentGraphSettings>()?.agent.is_set() {
            return graph.decode().map(Self::Agent);
        }
        graph.only_keys(&[names_of::<FlowSettings>(), names_of::<RunLimits>()].concat())?;
        Ok(Self::Flow {
            flow: graph.decode_part()?,
            limits: graph.decode_part()?,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentGraphSettings {
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
    #[cfg_attr(test, ts(optional = false))]
    pub agent: Lazy<AgentSettings>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct FlowSettings {
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
    #[cfg_attr(test, ts(optional, type = "Record<string, BuiltInReducer>"))]
    pub state: Setting,
    #[cfg_attr(test, ts(optional = false))]
    pub nodes: Lazy<Named<DeclaredNode>>,
    /// `"START"` and `"END"` are the ends. A list on the left is a join.
    #[cfg_attr(test, ts(type = "[from: string | string[], to: string | string[]][]"))]
    pub edges: Setting,
}

/// Strings in `arguments` and `input` may hold `{{key.path}}` references to the state, or to the
/// run's `context`.
#[cfg_attr(test, derive(ts_rs::TS), ts(untagged))]
pub enum DeclaredNode {
    Tool {
        #[cfg_attr(test, ts(flatten))]
        call: ToolNodeSettings,
        #[cfg_attr(test, ts(flatten))]
        work: WorkSettings,
        #[cfg_attr(test, ts(flatten))]
        failure: FailureSettings,
    },
    Agent {
        #[cfg_attr(test, ts(flatten))]
        call: Box<AgentNodeSettings>,
        #[cfg_attr(test, ts(flatten))]
        work: WorkSettings,
        #[cfg_attr(test, ts(flatten))]
        failure: FailureSettings,
    },
    Router(#[cfg_attr(test, ts(inline))] RouterNodeSettings),
    Sleep(#[cfg_attr(test, ts(inline))] SleepNodeSettings),
    WaitFor(#[cfg_attr(test, ts(inline))] WaitForNodeSettings),
}

impl DeclaredNode {
    pub fn read(node: &Setting) -> Result<Self> {
        let call: ToolNodeSettings = node.decode_part()?;
        if call.router.is_set() {
            return node.decode().map(Self::Router);
        }
        if call.sleep.is_set() {
            return node.decode().map(Self::Sleep);
        }
        if call.wait_for.is_set() {
            return node.decode().map(Self::WaitFor);
        }
        let own_keys = match call.agent.is_set() {
            true => names_of::<AgentNodeSettings>(),
            false => names_of::<ToolNodeSettings>(),
        };
        node.only_keys(
            &[
                own_keys,
                names_of::<WorkSettings>(),
                names_of::<FailureSettings>(),
            ]
            .concat(),
        )?;
        let (work, failure) = (node.decode_part()?, node.decode_part()?);
        Ok(match call.agent.is_set() {
            true => Self::Agent {
                call: node.decode_part()?,
                work,
                failure,
            },
            false => Self::Tool {
                call,
                work,
                failure,
            },
        })
    }
}

/// A node is read as this first. It has the keys that make a node of another kind, so that a
/// misspelling of one of those gets its suggestion too.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ToolNodeSettings {
    #[cfg_attr(test, ts(optional = false))]
    pub tool: Lazy<String>,
    #[cfg_attr(test, ts(skip))]
    agent: Setting,
    #[cfg_attr(test, ts(skip))]
    router: Setting,
    #[cfg_attr(test, ts(skip))]
    sleep: Setting,
    #[cfg_attr(test, ts(skip))]
    wait_for: Setting,
    pub arguments: Lazy<Named<Json>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct AgentNodeSettings {
    pub agent: AgentSettings,
    /// With no `input`, the agent works on the state's `messages`.
    pub input: Setting,
}

/// What the nodes that call a tool and those that run an agent have in common.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct WorkSettings {
    /// The key of the state that takes the result.
    pub output: Lazy<String>,
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct RouterNodeSettings {
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
    /// The first branch whose conditions hold is taken. The last has none.
    #[cfg_attr(test, ts(optional = false))]
    pub router: Lazy<Vec<BranchSettings>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct BranchSettings {
    pub when: Lazy<OneOrMany<ConditionSettings>>,
    #[cfg_attr(test, ts(optional = false))]
    pub to: Lazy<OneOrMany<String>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct SleepNodeSettings {
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
    /// In milliseconds, or a reference to that.
    #[cfg_attr(test, ts(type = "number | string"))]
    pub sleep: Setting,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct WaitForNodeSettings {
    #[expect(dead_code, reason = "it is for people")]
    description: Lazy<String>,
    /// The event's name. It may hold references.
    #[cfg_attr(test, ts(optional = false))]
    pub wait_for: Lazy<String>,
    /// A number, or a reference to one. Without it, the node waits for ever.
    #[cfg_attr(test, ts(optional, type = "number | string"))]
    pub timeout_ms: Setting,
    /// The key of the state that takes the event's payload, or `null` after the timeout.
    pub output: Lazy<String>,
}
