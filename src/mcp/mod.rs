//! A client for one MCP server and one user, in any revision from 2024-11-05 to 2026-07-28.
//!
//! The layers, from the bottom up:
//!
//! - A [`Transport`](transport::Transport) moves text.
//! - A [`Link`](link::Link) pairs requests with their responses.
//! - A [`Session`](session::Session) speaks one revision over a link. [`negotiate`] makes one.
//! - The [`Client`] keeps a session alive, and decides whether a request may be sent again.
//!
//! All of them share a [`Context`](context::Context), which holds the [`Options`] and the app's
//! [`Handlers`]. What a server sends is read leniently into plain types: by [`rpc`],
//! [`notification`], [`description`], [`results`] and [`tool`].
//!
//! Start reading at [`Client::call_tool`], and follow it to [`Client::request`]. Take care over
//! an error's [`Delivery`](crate::error::Delivery), which decides whether a write is sent again.

mod access;
mod cache;
mod call;
mod catalog;
mod client;
mod context;
mod cors;
mod description;
mod early_list;
mod features;
pub(crate) mod headers;
mod input;
mod link;
mod listen;
mod logout;
mod negotiate;
mod notification;
mod options;
mod pending;
mod progress;
mod protocol;
mod requester;
mod results;
pub(crate) mod rpc;
mod session;
mod side_stream;
mod subscriptions;
mod task;
mod tool;
mod transport;
mod wire_log;

pub(crate) use cache::Cache;
pub use catalog::Catalog;
pub use client::{Client, Step};
pub use context::{Announcement, Handlers, Listener};
pub use description::{ServerDescription, TransportKind};
pub use features::{Document, Listing};
pub use options::{Endpoint, Limits, Options, Timeouts};
pub use pending::{Answers, CallOptions, Continuation, Pending, Stage};
pub use protocol::{Capability, InputKind, Method, ProtocolVersion, VERSIONS};
pub use requester::{Party, Question, Requester};
pub use results::ToolResult;
pub use subscriptions::Subscription;
pub use tool::Tool;

typescript!(
    "mcp.ts",
    [ProtocolVersion, TransportKind, cors::Finding, cors::Problem]
);
