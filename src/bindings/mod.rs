//! What the wasm exports to the npm package. JSON crosses as text, and `js/` gives it types.
//!
//! Start at [`hub::CoreHub`], which `connect()` makes. Each of the hub's methods arrives there as a
//! [`hub_request::HubRequest`]. With the feature `graphs`, `graph` does the same for graphs and
//! their threads, and `node` and `supplied` let the core call the app's functions, which call back
//! through `context`. `gateway` serves a hub to MCP clients.

#[cfg(feature = "graphs")]
mod context;
mod convert;
#[cfg(feature = "graphs")]
mod gateway;
#[cfg(feature = "graphs")]
mod graph;
#[cfg(feature = "graphs")]
mod graph_request;
mod hub;
mod hub_request;
#[cfg(feature = "graphs")]
mod inbox;
mod live;
#[cfg(feature = "graphs")]
mod node;
#[cfg(feature = "graphs")]
mod run;
mod runs;
#[cfg(feature = "graphs")]
mod sandbox;
#[cfg(feature = "graphs")]
mod supplied;
#[cfg(feature = "graphs")]
mod user_threads;

use wasm_bindgen::prelude::*;

#[cfg(feature = "worker")]
pub use self::{convert::promise, gateway::AgentRun, graph::CoreGraph, hub::CoreHub, live::Live};

#[wasm_bindgen(start, private)]
fn start() {
    crate::web::set_panic_hook();
}
