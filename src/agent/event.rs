//! The events of models and tool calls, as a run's reader gets them.

use serde::Serialize;

use crate::{
    error::Error,
    graph::event::{Event, TOOL_INPUT},
    json::Json,
};

pub const TOOL_PROGRESS: &str = "tool_progress";

/// What a model or a tool call does. These are live only, so a replay of the thread has none.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AgentEvent<'a> {
    Token {
        text: &'a str,
    },
    Reasoning {
        text: &'a str,
    },
    Summary {
        text: &'a str,
        covers: usize,
    },
    Fallback {
        model: &'a str,
        error: &'a Error,
    },
    /// The next piece of the arguments of a call that the model is writing. Only a reader who names
    /// this type gets it.
    ToolInput {
        id: &'a str,
        tool: &'a str,
        text: &'a str,
    },
    ToolStart {
        id: &'a str,
        tool: &'a str,
        #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
        arguments: &'a Json,
        /// The model's call that it serves, if a script, a tool or a hook makes it.
        #[serde(rename = "toolCallId", skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        tool_call_id: Option<&'a String>,
    },
    ToolProgress {
        id: &'a str,
        tool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "number"))]
        progress: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "number", optional))]
        total: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "string", optional))]
        message: Option<Json>,
    },
    ToolEnd {
        id: &'a str,
        tool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "ToolResult", optional))]
        result: Option<&'a Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional))]
        error: Option<&'a Error>,
    },
}

impl Event for AgentEvent<'_> {
    fn name(&self) -> &'static str {
        match self {
            Self::Token { .. } => "token",
            Self::Reasoning { .. } => "reasoning",
            Self::Summary { .. } => "summary",
            Self::Fallback { .. } => "fallback",
            Self::ToolInput { .. } => TOOL_INPUT,
            Self::ToolStart { .. } => "tool_start",
            Self::ToolProgress { .. } => TOOL_PROGRESS,
            Self::ToolEnd { .. } => "tool_end",
        }
    }
}
