//! The pair of tools that stands in for a list too long to send, in an agent or a gateway.

use std::rc::Rc;

use indexmap::IndexMap;

use super::{search::DEFAULT_FOUND, tool::CatalogTool};
use crate::{
    error::Result,
    json::{Json, Object},
};

pub const CALL: &str = "call_tool";
pub const SEARCH: &str = "search_tools";

const MAX_FOUND: u64 = 20;
const MAX_SERVERS_NAMED: usize = 50;

const SEARCH_SCHEMA: &str = r#"{"type":"object","properties":{"query":{"type":"string","description":"What the tool should do, in a few words."},"limit":{"type":"integer"}},"required":["query"]}"#;
const CALL_SCHEMA: &str = r#"{"type":"object","properties":{"name":{"type":"string"},"arguments":{"type":"object","properties":{},"additionalProperties":true,"description":"As the tool's inputSchema says."}},"required":["name"]}"#;

pub struct Definition {
    pub name: &'static str,
    pub description: String,
    pub input_schema: Json,
}

pub fn is_for_search(name: &str) -> bool {
    name == SEARCH || name == CALL
}

/// Each server once, with how many of `tools` are its own.
pub fn servers_of(tools: &[Rc<CatalogTool>]) -> Vec<(String, u64)> {
    let mut counts = IndexMap::<&str, u64>::new();
    tools
        .iter()
        .for_each(|tool| *counts.entry(tool.server()).or_default() += 1);
    counts
        .into_iter()
        .map(|(server, count)| (server.into(), count))
        .collect()
}

pub fn search_schema() -> Json {
    Json::trusted(SEARCH_SCHEMA.into())
}

/// The pair that stands in for `tools`.
pub fn definitions(tools: &[Rc<CatalogTool>]) -> [Definition; 2] {
    let named: Vec<_> = servers_of(tools)
        .iter()
        .take(MAX_SERVERS_NAMED)
        .map(|(server, count)| format!("{server} ({count})"))
        .collect();
    let (count, servers) = (tools.len(), named.join(", "));
    [
        Definition {
            name: SEARCH,
            description: format!(
                "Finds tools to use with {CALL}. There are {count}, from: {servers}."
            ),
            input_schema: search_schema(),
        },
        Definition {
            name: CALL,
            description: format!("Calls a tool that {SEARCH} found."),
            input_schema: Json::trusted(CALL_SCHEMA.into()),
        },
    ]
}

/// The arguments of [`SEARCH`].
pub struct Search {
    pub query: String,
    pub limit: usize,
}

impl Search {
    pub fn read(arguments: &Json) -> Self {
        let asked = arguments.fields();
        let limit = asked.count("limit").unwrap_or(DEFAULT_FOUND);
        Self {
            query: asked.string("query").unwrap_or_default(),
            limit: limit.clamp(1, MAX_FOUND) as usize,
        }
    }
}

/// What [`SEARCH`] gives. `instructions` are those of the servers that the tools belong to.
pub fn report(found: &[Rc<CatalogTool>], instructions: Option<Json>) -> Object {
    let describe = |tool: &Rc<CatalogTool>| {
        let definition = &tool.definition;
        object! {
            "name": tool.name,
            "description": definition.description,
            "inputSchema": definition.input_schema,
        }
    };
    let tools: Vec<_> = found.iter().map(describe).collect();
    let advice = found.is_empty().then_some("Try other words.");
    object! { "tools": tools, "instructions": instructions, "advice": advice }
}

/// The name and the arguments of the call that a call of [`CALL`] holds.
pub fn inner_call(arguments: &Json) -> Result<(String, Json)> {
    let fields = arguments.fields();
    let is_stray = |(key, _): &(String, Json)| key != "name" && key != "arguments";
    if let Some((stray, _)) = fields.entries().into_iter().find(is_stray) {
        let stray = Json::of(&stray);
        return Err(error!(
            InvalidArguments,
            "{stray} belongs inside \"arguments\""
        ));
    }
    let name = fields
        .string("name")
        .ok_or_else(|| error!(InvalidArguments, "{CALL} needs the tool's \"name\""))?;
    let arguments = fields.get("arguments");
    Ok((name, arguments.unwrap_or_else(|| Object::new().end())))
}
