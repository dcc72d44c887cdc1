//! The names that the specification gives to revisions, methods and capabilities.

use serde::Serialize;

use crate::json::Json;

/// The revisions of MCP, newest first.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ProtocolVersion {
    #[serde(rename = "2026-07-28")]
    V2026_07_28,
    #[serde(rename = "2025-11-25")]
    V2025_11_25,
    #[serde(rename = "2025-06-18")]
    V2025_06_18,
    #[serde(rename = "2025-03-26")]
    V2025_03_26,
    #[serde(rename = "2024-11-05")]
    V2024_11_05,
}

/// The name of each [`ProtocolVersion`], in the same order.
pub const VERSIONS: [&str; 5] = [
    "2026-07-28",
    "2025-11-25",
    "2025-06-18",
    "2025-03-26",
    "2024-11-05",
];

impl ProtocolVersion {
    /// The revision that is stateless, and so has no handshake.
    pub const MODERN: Self = Self::V2026_07_28;
    /// The revisions that begin with `initialize`, newest first.
    pub const LEGACY: [Self; 4] = [
        Self::V2025_11_25,
        Self::V2025_06_18,
        Self::V2025_03_26,
        Self::V2024_11_05,
    ];
    pub const NEWEST_LEGACY: Self = Self::LEGACY[0];

    pub fn name(self) -> &'static str {
        VERSIONS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::MODERN]
            .into_iter()
            .chain(Self::LEGACY)
            .find(|version| version.name() == name)
    }
}

/// The requests that a client sends.
#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Initialize,
    Discover,
    Ping,
    SetLogLevel,
    ListTools,
    CallTool,
    ListResources,
    ListResourceTemplates,
    ReadResource,
    Subscribe,
    Unsubscribe,
    Listen,
    ListPrompts,
    GetPrompt,
    Complete,
    GetTask,
    GetTaskResult,
    UpdateTask,
    CancelTask,
}

impl Method {
    /// Of those that are not about a task.
    pub fn named(name: &str) -> Option<Self> {
        use Method::*;
        let all = [
            CallTool,
            ListTools,
            Initialize,
            Discover,
            Ping,
            SetLogLevel,
            ListResources,
            ListResourceTemplates,
            ReadResource,
            Subscribe,
            Unsubscribe,
            Listen,
            ListPrompts,
            GetPrompt,
            Complete,
        ];
        all.into_iter().find(|method| method.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Initialize => "initialize",
            Self::Discover => "server/discover",
            Self::Ping => "ping",
            Self::SetLogLevel => "logging/setLevel",
            Self::ListTools => "tools/list",
            Self::CallTool => "tools/call",
            Self::ListResources => "resources/list",
            Self::ListResourceTemplates => "resources/templates/list",
            Self::ReadResource => "resources/read",
            Self::Subscribe => "resources/subscribe",
            Self::Unsubscribe => "resources/unsubscribe",
            Self::Listen => "subscriptions/listen",
            Self::ListPrompts => "prompts/list",
            Self::GetPrompt => "prompts/get",
            Self::Complete => "completion/complete",
            Self::GetTask => "tasks/get",
            Self::GetTaskResult => "tasks/result",
            Self::UpdateTask => "tasks/update",
            Self::CancelTask => "tasks/cancel",
        }
    }

    pub fn opens_session(self) -> bool {
        matches!(self, Self::Initialize | Self::Discover)
    }

    /// Whether a server may ask something of the user's side while it works on this.
    pub fn may_ask(self) -> bool {
        matches!(
            self,
            Self::CallTool | Self::GetPrompt | Self::ReadResource | Self::GetTaskResult
        )
    }

    pub fn is_about_task(self) -> bool {
        matches!(
            self,
            Self::GetTask | Self::GetTaskResult | Self::UpdateTask | Self::CancelTask
        )
    }
}

/// What a server may declare in its `capabilities`.
#[derive(Clone, Copy, PartialEq)]
pub enum Capability {
    Tools,
    ToolsListChanged,
    ToolCallsAsTasks,
    Resources,
    ResourcesListChanged,
    ResourcesSubscribe,
    Prompts,
    PromptsListChanged,
    Completions,
    Logging,
}

impl Capability {
    /// A server that declares no `capabilities` at all may have any.
    pub fn is_among(self, capabilities: Option<&Json>) -> bool {
        capabilities.is_none_or(|capabilities| {
            let mut keys = self.path().split('.');
            let found = keys.try_fold(capabilities.clone(), |value, key| value.fields().get(key));
            found.is_some_and(|value| value.bool() != Some(false))
        })
    }

    /// Where it is declared, as keys joined by dots.
    pub fn path(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::ToolsListChanged => "tools.listChanged",
            Self::ToolCallsAsTasks => "tasks.requests.tools.call",
            Self::Resources => "resources",
            Self::ResourcesListChanged => "resources.listChanged",
            Self::ResourcesSubscribe => "resources.subscribe",
            Self::Prompts => "prompts",
            Self::PromptsListChanged => "prompts.listChanged",
            Self::Completions => "completions",
            Self::Logging => "logging",
        }
    }
}

/// What a server may ask of the user's side.
#[derive(Clone, Copy, PartialEq)]
pub enum InputKind {
    Elicitation,
    Sampling,
    Roots,
}

impl InputKind {
    pub fn method(self) -> &'static str {
        match self {
            Self::Elicitation => "elicitation/create",
            Self::Sampling => "sampling/createMessage",
            Self::Roots => "roots/list",
        }
    }

    pub fn of_method(method: &str) -> Option<Self> {
        [Self::Elicitation, Self::Sampling, Self::Roots]
            .into_iter()
            .find(|kind| kind.method() == method)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_revision_has_the_same_name_everywhere() {
        for name in VERSIONS {
            assert_eq!(Json::encode(&ProtocolVersion::named(name)).plain(), name);
        }
    }
}
