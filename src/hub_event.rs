//! The events that a hub gives to the app's `onEvent`.
//!
//! Each kind of event is one variant of [`HubEvent`], from which its TypeScript type is generated.
//! Both [`mcp`](crate::mcp) and [`hub`](crate::hub) emit them, so they are defined below both.

use serde::Serialize;

use crate::{error::Error, json::Json};

typescript!(
    "hub-event.ts",
    imports: r#"import type { ErrorData } from "./error.ts";"#,
    [HubEvent, WarningCode, ServerState, BreakerState, AlertMetric, Direction, ChangedList]
);

/// What happened. The hub adds the `server` and the `user` that it concerns.
#[derive(Serialize)]
#[serde(
    tag = "type",
    rename_all = "snake_case",
    rename_all_fields = "camelCase"
)]
#[cfg_attr(
    test,
    derive(ts_rs::TS),
    ts(rename = "HubEventDetails", optional_fields)
)]
pub enum HubEvent<'a> {
    /// Something went wrong, and the hub carried on.
    Warning {
        message: &'a str,
        /// Set, with `tool`, if the warning means that a tool cannot be used.
        #[serde(skip_serializing_if = "Option::is_none")]
        code: Option<WarningCode>,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool: Option<&'a str>,
    },
    State {
        state: ServerState,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a Error>,
    },
    Breaker {
        state: BreakerState,
    },
    CallStart {
        tool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        trace_id: Option<&'a str>,
    },
    /// It has `is_error` if the call gave a result, and otherwise `error`.
    CallEnd {
        tool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        trace_id: Option<&'a str>,
        duration_ms: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        is_error: Option<bool>,
        #[serde(skip_serializing_if = "Option::is_none")]
        error: Option<&'a Error>,
    },
    /// A request will be sent to the same server again.
    Retry {
        step: &'a str,
        attempt: u64,
        delay_ms: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        trace_id: Option<&'a str>,
        error: &'a Error,
    },
    /// A call goes on to the replica named by `to`.
    Failover {
        to: &'a str,
        tool: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        trace_id: Option<&'a str>,
        error: &'a Error,
    },
    /// A metric has crossed its threshold, in either direction.
    Alert {
        metric: AlertMetric,
        raised: bool,
        value: f64,
        threshold: f64,
    },
    /// With `wireLog`: either a message, or the head of an HTTP request or response.
    Wire {
        direction: Direction,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        method: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        status: Option<u16>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(optional, type = "Record<string, string>"))]
        headers: Option<Json>,
    },
    // The rest pass on a server's notifications. A member that the specification requires is
    // required in TypeScript too, but a server that leaves it out is still heard.
    Log {
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "string"))]
        level: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        logger: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "unknown"))]
        data: Option<&'a Json>,
    },
    ListChanged {
        list: ChangedList,
    },
    ResourceUpdated {
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "string"))]
        uri: Option<&'a str>,
    },
    ElicitationComplete {
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "string"))]
        elicitation_id: Option<&'a str>,
    },
}

/// The server and the user that an event concerns.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Subject<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<&'a str>,
    /// Empty for the hub's own user, and for what concerns all users.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub user: &'a str,
}

impl HubEvent<'_> {
    /// The event as the app receives it, except that secrets are not hidden yet.
    pub fn to_json(&self, subject: Subject) -> Json {
        #[derive(Serialize)]
        struct Whole<'a> {
            #[serde(flatten)]
            event: &'a HubEvent<'a>,
            #[serde(flatten)]
            subject: Subject<'a>,
        }
        Json::encode(&Whole {
            event: self,
            subject,
        })
    }
}

/// How a server stands for one user.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ServerState {
    Connecting,
    Ready,
    LoginRequired,
    Down,
    Closed,
}

impl<'a> HubEvent<'a> {
    /// A warning that is only for people to read.
    pub fn warning(message: &'a str) -> Self {
        Self::Warning {
            message,
            code: None,
            tool: None,
        }
    }
}

/// Why a tool cannot be used: several servers claim its name, it differs from its pin, or the model
/// cannot be given it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum WarningCode {
    NameConflict,
    ToolChanged,
    ToolLeftOut,
}

/// A closed breaker lets calls through, an open one refuses them, and a half-open one allows a
/// single call as a trial.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum BreakerState {
    Closed,
    Open,
    HalfOpen,
}

/// The thresholds of the `alerts` setting.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum AlertMetric {
    ErrorRate,
    HandshakeErrorRate,
    P95Ms,
}

/// To the server, or from it.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Direction {
    Out,
    In,
}

/// The lists whose changes a server can announce.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ChangedList {
    Tools,
    Prompts,
    Resources,
}
