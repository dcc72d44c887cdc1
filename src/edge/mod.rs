//! The Cloudflare Worker: an HTTP API over the hub, for many users. See `docs/worker.md`.
//!
//! It has three parts, which may run in different isolates:
//!
//! - The [`front`] takes every request. It checks who is calling ([`authenticate`]) and how often,
//!   finds the route ([`routes`]), reads the [`body`], and answers for the hub itself ([`api`]).
//!   It serves MCP clients too ([`mcp`]).
//! - Each [`thread`] is a Durable Object, which stores the thread's log and runs its graph.
//! - Each [`user`] is a Durable Object, which keeps their logins, memory, threads' ids and quotas.
//!
//! Each `createWorker` has a [`service::Service`] in each isolate, with the app's [`code`], and
//! the config as [`rules`] and as an [`app`]. All that a caller does passes a [`gate::Gate`].
//! JavaScript comes in at [`entry`]. Start reading at [`api::serve`].

mod access;
mod activity;
mod api;
mod app;
mod authenticate;
mod body;
mod code;
mod cors;
mod durable_object;
mod entry;
mod front;
mod gate;
mod graphs;
mod http;
mod identity;
mod log;
mod login;
mod mcp;
mod mirror;
mod relay;
mod routes;
mod rules;
mod service;
mod thread;
mod user;
