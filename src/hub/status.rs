//! What `hub.status()` says of a server.

use serde::Serialize;

use crate::{
    error::Error,
    hub_event::{BreakerState, ServerState},
    mcp::ServerDescription,
};

/// How one server stands, for the user of a hub or a view.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct ServerStatus {
    pub state: ServerState,
    /// How many tools it has.
    pub tools: usize,
    /// How many more are withheld because they differ from their pins, if any are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub withheld: Option<usize>,
    pub breaker: BreakerState,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replica_of: Option<String>,
    /// Where its logins come back to, if its config says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub redirect_url: Option<String>,
    /// Why it is down.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
    #[serde(flatten)]
    pub description: ServerDescription,
}
