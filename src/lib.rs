//! Waypost's core: many MCP servers as one set of tools ([`hub`]), and a durable graph loop over
//! them ([`graph`], [`agent`]). The [`gateway`] offers a hub as one MCP server.
//!
//! The core does no I/O of its own. It asks a [`host::Host`] for HTTP, time and randomness, so the
//! same code runs on web APIs and, in tests, on a simulated host. Users reach it through the npm
//! package or the Worker; what is `pub` here is so for the integration tests.
//!
//! One crate makes three wasm files:
//!
//! | For           | Features                              | Its outermost module |
//! | ------------- | ------------------------------------- | -------------------- |
//! | `waypost`     | `--features js`                       | `bindings`           |
//! | `waypost/hub` | `--features js --no-default-features` | `bindings`           |
//! | workerd       | `--features worker`                   | `edge`               |

// These docs are for those who change the crate, and are built with `--document-private-items`.
#![allow(rustdoc::private_intra_doc_links)]
// Shared modules have helpers that only graphs use. The default build still finds what nothing
// uses.
#![cfg_attr(not(feature = "graphs"), allow(dead_code, unused_imports))]

#[macro_use]
mod typescript;
#[macro_use]
pub mod json;
#[macro_use]
pub mod error;
mod condition;
mod digest;
pub mod hub_event;
mod schema;
pub mod settings;
mod spelling;
#[cfg_attr(feature = "js", path = "web/text.rs")]
mod text;

#[cfg(feature = "graphs")]
pub mod agent;
pub mod auth;
#[cfg(feature = "graphs")]
pub mod gateway;
#[cfg(feature = "graphs")]
pub mod graph;
pub mod host;
pub mod hub;
pub mod mcp;
#[cfg(feature = "graphs")]
pub mod model;

#[cfg(feature = "js")]
mod bindings;
#[cfg(feature = "worker")]
mod edge;
#[cfg(feature = "js")]
mod web;
