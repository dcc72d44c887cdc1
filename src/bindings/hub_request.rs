//! What the package asks of a hub.
//!
//! Most values here are the app's own, so they are read as settings are, and a wrong one is named.

use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    hub::{Acceptance, DEFAULT_FOUND, Filter, MemoryRequest},
    json::Json,
    mcp::Listing,
    settings::Setting,
};

/// The asynchronous methods of `Hub` in `js/hub.ts`.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum HubMethod {
    Connect = "connect",
    AddServer = "addServer",
    RemoveServer = "removeServer",
    Refresh = "refresh",
    Tools = "tools",
    SearchTools = "searchTools",
    Call = "call",
    Resources = "resources",
    ResourceTemplates = "resourceTemplates",
    Prompts = "prompts",
    ReadResource = "readResource",
    Subscribe = "subscribe",
    Unsubscribe = "unsubscribe",
    GetPrompt = "getPrompt",
    Complete = "complete",
    Login = "login",
    FinishLogin = "finishLogin",
    Logout = "logout",
    Diagnose = "diagnose",
    Memory = "memory",
    ToolChanges = "toolChanges",
    AcceptTools = "acceptTools",
}

pub struct HubRequest {
    pub operation: HubOperation,
    pub timeout_ms: Option<u64>,
    pub traceparent: Option<String>,
}

pub enum HubOperation {
    Connect,
    AddServer {
        name: String,
        config: Setting,
    },
    RemoveServer {
        name: String,
    },
    Refresh,
    Tools(Filter),
    SearchTools {
        query: String,
        filter: Filter,
        limit: usize,
    },
    Call {
        name: String,
        arguments: Json,
        approved: bool,
        route: Option<String>,
    },
    List {
        listing: Listing,
        server: Option<String>,
    },
    ReadResource {
        server: String,
        uri: String,
    },
    Subscribe {
        server: String,
        uri: String,
    },
    Unsubscribe {
        server: String,
        uri: String,
    },
    GetPrompt {
        server: String,
        name: String,
        arguments: Option<Json>,
    },
    Complete {
        server: String,
        reference: Option<Json>,
        argument: Option<Json>,
        context: Option<Json>,
    },
    Login {
        server: String,
        redirect_url: Option<String>,
    },
    FinishLogin {
        url: String,
    },
    Logout {
        server: String,
    },
    Diagnose {
        server: String,
    },
    Memory(MemoryRequest),
    ToolChanges {
        server: String,
    },
    AcceptTools {
        server: String,
        accepted: Option<Vec<Acceptance>>,
    },
}

impl HubRequest {
    pub fn read(method: HubMethod, request: &Setting) -> Result<Self> {
        Ok(Self {
            traceparent: request.get("traceparent").string()?,
            timeout_ms: request.get("timeoutMs").positive()?,
            operation: HubOperation::read(method, request)?,
        })
    }
}

impl HubOperation {
    fn read(method: HubMethod, request: &Setting) -> Result<Self> {
        let text = |key| request.get(key).text();
        let optional_text = |key| request.get(key).string();
        let payload = |key| request.get(key).json();
        let list = |listing| optional_text("server").map(|server| Self::List { listing, server });
        Ok(match method {
            HubMethod::Connect => Self::Connect,
            HubMethod::AddServer => {
                let name = text("name")?;
                Self::AddServer {
                    config: Setting::new(&name, payload("config")),
                    name,
                }
            }
            HubMethod::RemoveServer => Self::RemoveServer {
                name: text("name")?,
            },
            HubMethod::Refresh => Self::Refresh,
            HubMethod::Tools => Self::Tools(Filter::read(request)?),
            HubMethod::SearchTools => Self::SearchTools {
                limit: request.get("limit").count()?.unwrap_or(DEFAULT_FOUND) as usize,
                query: text("query")?,
                filter: Filter::read(request)?,
            },
            HubMethod::Call => Self::Call {
                approved: request.get("approved").flag()?,
                route: optional_text("route")?,
                name: text("name")?,
                arguments: payload("arguments").unwrap_or_else(|| object! {}.end()),
            },
            HubMethod::Resources => list(Listing::Resources)?,
            HubMethod::ResourceTemplates => list(Listing::ResourceTemplates)?,
            HubMethod::Prompts => list(Listing::Prompts)?,
            HubMethod::ReadResource => Self::ReadResource {
                server: text("server")?,
                uri: text("uri")?,
            },
            HubMethod::Subscribe => Self::Subscribe {
                server: text("server")?,
                uri: text("uri")?,
            },
            HubMethod::Unsubscribe => Self::Unsubscribe {
                server: text("server")?,
                uri: text("uri")?,
            },
            HubMethod::GetPrompt => Self::GetPrompt {
                server: text("server")?,
                name: text("name")?,
                arguments: payload("arguments"),
            },
            HubMethod::Complete => Self::Complete {
                server: text("server")?,
                reference: payload("ref"),
                argument: payload("argument"),
                context: payload("context"),
            },
            HubMethod::Login => Self::Login {
                server: text("server")?,
                redirect_url: optional_text("redirectUrl")?,
            },
            HubMethod::FinishLogin => Self::FinishLogin { url: text("url")? },
            HubMethod::Logout => Self::Logout {
                server: text("server")?,
            },
            HubMethod::Diagnose => Self::Diagnose {
                server: text("server")?,
            },
            HubMethod::Memory => Self::Memory(MemoryRequest::read(request)?),
            HubMethod::ToolChanges => Self::ToolChanges {
                server: text("server")?,
            },
            HubMethod::AcceptTools => Self::AcceptTools {
                server: text("server")?,
                accepted: Acceptance::read_all(&request.get("changes"))?,
            },
            // wasm-bindgen adds this variant, for a string that is none of the others.
            HubMethod::__Invalid => return Err(error!(InvalidInput, "the hub has no such method")),
        })
    }
}
