//! What callers are told of runs and threads. A graph's state is joined to these as text, since it
//! may be large.

use serde::{Deserialize, Serialize};

use super::{
    question::Interrupt,
    status::{Status, Stop, StopReason},
    wait::Waiting,
};
use crate::json::Json;

/// Where something happened.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Place<'a> {
    pub node: &'a str,
    /// The subgraph nodes above it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<Vec<&'a str>>,
}

/// The failure of an optional node, or of one with an `onError` edge.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Failure {
    pub node: String,
    #[cfg_attr(test, ts(type = "ErrorData"))]
    pub error: Json,
}

/// How far a thread has come.
#[derive(Serialize)]
#[cfg_attr(
    test,
    derive(ts_rs::TS),
    ts(optional_fields, rename = "Position<Interrupt>")
)]
pub struct Position<'a> {
    #[cfg_attr(test, ts(type = "Interrupt[]"))]
    pub interrupts: Vec<Interrupt>,
    pub step: u64,
    /// The nodes that have yet to finish.
    pub next: Vec<&'a str>,
    pub failures: Vec<&'a Failure>,
    /// Why it stopped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<StopReason>,
    /// Set with the reason `requested`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<&'a Stop>,
    /// Why it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "ErrorData", optional))]
    pub error: Option<&'a Json>,
}

/// What a run's result has besides its position and its state.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct RunInfo<'a> {
    #[cfg_attr(test, ts(type = r#""done" | "interrupted" | "stopped""#))]
    pub status: Status,
    pub thread: &'a str,
    /// The W3C trace that all of the run's requests carry. The log does not keep it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    pub trace_id: Option<&'a str>,
}

/// A thread as it is listed, without its state.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ThreadInfo {
    pub thread: String,
    /// The graph's `name`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub graph: Option<String>,
    /// The one that it was given, or else the start of its first message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// `crashed`: its run's lease ran out. `unreadable`: damaged, or from a newer release.
    pub status: Status,
    /// Milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub updated_at: Option<u64>,
    /// It was exported, and runs here no more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sealed: Option<bool>,
    /// Set if it is `interrupted` only by timers and events, and so needs nobody's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub waiting: Option<Waiting>,
}

/// What led to an entry of a thread's history.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum StepSource {
    Input,
    Step,
    Update,
}

/// An entry of a thread's history, without its state.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct StepInfo<'a> {
    pub step: u64,
    pub source: StepSource,
    /// The nodes that ran in this step.
    pub nodes: Vec<&'a str>,
    pub next: Vec<&'a str>,
}
