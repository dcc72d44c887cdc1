//! The routes under `/api/v1`. A test holds `www/openapi.json` to this table.

use serde::Serialize;
use worker::Method::{self, Delete, Get, Post, Put};

use super::{http, thread::Action};
use crate::{error::Result, mcp::Listing};

#[derive(Clone, Copy)]
pub enum Route {
    /// Answered by the user's view of the hub.
    Hub(HubRoute),
    Activity,
    Graphs,
    Outline,
    Threads,
    Interrupts,
    Erase,
    Fork,
    /// Translated by `waypost/chat`, which makes requests of its own to the other routes.
    Chat(ChatRoute),
    /// Answered by the thread's own object.
    Thread(Action),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ChatRoute {
    Send,
    Reconnect,
    Stop,
    AgUi,
}

#[derive(Clone, Copy)]
pub enum HubRoute {
    Servers,
    Refresh,
    Login,
    FinishLogin,
    Logout,
    ToolChanges,
    AcceptTools,
    Tools,
    Call,
    List(Listing),
    ReadResource,
    GetPrompt,
    Memory,
    Forget,
}

// The test reads this table from the source, and expects one route on each line.
#[rustfmt::skip]
const ROUTES: [(Method, &str, Route); 42] = [
    (Get, "/servers", Route::Hub(HubRoute::Servers)),
    (Post, "/servers/refresh", Route::Hub(HubRoute::Refresh)),
    (Post, "/servers/{server}/login", Route::Hub(HubRoute::Login)),
    (Post, "/login/finish", Route::Hub(HubRoute::FinishLogin)),
    (Post, "/servers/{server}/logout", Route::Hub(HubRoute::Logout)),
    (Get, "/servers/{server}/tool-changes", Route::Hub(HubRoute::ToolChanges)),
    (Post, "/servers/{server}/tool-changes/accept", Route::Hub(HubRoute::AcceptTools)),
    (Get, "/tools", Route::Hub(HubRoute::Tools)),
    (Post, "/tools/{tool}", Route::Hub(HubRoute::Call)),
    (Get, "/resources", Route::Hub(HubRoute::List(Listing::Resources))),
    (Get, "/resource-templates", Route::Hub(HubRoute::List(Listing::ResourceTemplates))),
    (Post, "/servers/{server}/resources/read", Route::Hub(HubRoute::ReadResource)),
    (Get, "/prompts", Route::Hub(HubRoute::List(Listing::Prompts))),
    (Post, "/servers/{server}/prompts/{prompt}", Route::Hub(HubRoute::GetPrompt)),
    (Get, "/memory", Route::Hub(HubRoute::Memory)),
    (Delete, "/memory/{key}", Route::Hub(HubRoute::Forget)),
    (Get, "/activity", Route::Activity),
    (Get, "/graphs", Route::Graphs),
    (Get, "/graphs/{graph}", Route::Outline),
    (Get, "/threads", Route::Threads),
    (Post, "/threads/{thread}/runs", Route::Thread(Action::Run)),
    (Get, "/threads/{thread}", Route::Thread(Action::State)),
    (Delete, "/threads/{thread}", Route::Thread(Action::Delete)),
    (Put, "/threads/{thread}/title", Route::Thread(Action::SetTitle)),
    (Get, "/threads/{thread}/events", Route::Thread(Action::Follow)),
    (Post, "/threads/{thread}/cancel", Route::Thread(Action::Cancel)),
    (Get, "/threads/{thread}/history", Route::Thread(Action::History)),
    (Post, "/threads/{thread}/fork", Route::Fork),
    (Get, "/threads/{thread}/log", Route::Thread(Action::Export)),
    (Put, "/threads/{thread}/log", Route::Thread(Action::Import)),
    (Get, "/threads/{thread}/audit", Route::Thread(Action::Audit)),
    (Get, "/threads/{thread}/activity", Route::Thread(Action::Activity)),
    (Post, "/threads/{thread}/send/{name}", Route::Thread(Action::Send)),
    (Get, "/threads/{thread}/schedules", Route::Thread(Action::Schedules)),
    (Post, "/threads/{thread}/schedules", Route::Thread(Action::Schedule)),
    (Delete, "/threads/{thread}/schedules/{schedule}", Route::Thread(Action::Unschedule)),
    (Get, "/interrupts", Route::Interrupts),
    (Delete, "/user", Route::Erase),
    (Post, "/chat", Route::Chat(ChatRoute::Send)),
    (Get, "/chat/{thread}/stream", Route::Chat(ChatRoute::Reconnect)),
    (Delete, "/chat/{thread}/stream", Route::Chat(ChatRoute::Stop)),
    (Post, "/ag-ui", Route::Chat(ChatRoute::AgUi)),
];

pub enum Lookup<'a> {
    Found(Matched<'a>),
    /// The path exists, but takes only these methods.
    WrongMethod(Vec<String>),
    NotFound,
}

pub struct Matched<'a> {
    pub route: Route,
    pub pattern: &'static str,
    /// What the path has in place of the pattern's braces, still percent-encoded.
    parameters: Vec<&'a str>,
}

impl Lookup<'_> {
    pub fn chat_route(&self) -> Option<ChatRoute> {
        match self {
            Self::Found(Matched {
                route: Route::Chat(route),
                ..
            }) => Some(*route),
            _ => None,
        }
    }
}

impl Matched<'_> {
    pub fn decoded_parameters(&self) -> Result<Vec<String>> {
        let parameters = self.parameters.iter().copied();
        parameters.map(http::path_parameter).collect()
    }
}

pub fn find<'a>(method: &Method, path: &'a str) -> Lookup<'a> {
    let segments: Vec<_> = path
        .strip_prefix("/api/v1")
        .unwrap_or_default()
        .split('/')
        .collect();
    let mut allowed = Vec::new();
    for (route_method, pattern, route) in ROUTES {
        let Some(parameters) = match_pattern(pattern, &segments) else {
            continue;
        };
        if route_method == *method {
            return Lookup::Found(Matched {
                route,
                pattern,
                parameters,
            });
        }
        allowed.push(route_method.to_string());
    }
    if allowed.is_empty() {
        Lookup::NotFound
    } else {
        Lookup::WrongMethod(allowed)
    }
}

/// The path's parameters, if it fits the pattern.
fn match_pattern<'a>(pattern: &str, segments: &[&'a str]) -> Option<Vec<&'a str>> {
    if pattern.split('/').count() != segments.len() {
        return None;
    }
    let mut parameters = Vec::new();
    for (expected, &segment) in pattern.split('/').zip(segments) {
        if expected.starts_with('{') && !segment.is_empty() {
            parameters.push(segment);
        } else if expected != segment {
            return None;
        }
    }
    Some(parameters)
}
