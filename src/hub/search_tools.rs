//! The pair of tools that stands in for a list too long to send, in an agent or a gateway.

use std::rc::Rc;

use indexmap::IndexMap;

use super::{code_tool, search::DEFAULT_FOUND, tool::CatalogTool};
use crate::{
    error::Result,
    json::{Json, Object},
};

pub const CALL: &str = "call_tool";
pub const SEARCH: &str = "search_tools";

const MAX_QUERIES: usize = 10;
const MAX_FOUND: u64 = 20;
const MAX_SERVERS_NAMED: usize = 50;

const SEARCH_SCHEMA: &str = r#"{"type":"object","properties":{"queries":{"type":"array","items":{"type":"string"},"description":"One for each tool that the task needs: what that tool should do, in a few words."},"limit":{"type":"integer","description":"Of tools for each query."}},"required":["queries"]}"#;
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

/// The search among `tools`, which are then called by way of the tool `caller`.
pub fn search_tool(tools: &[Rc<CatalogTool>], caller: &str) -> Definition {
    let named: Vec<_> = servers_of(tools)
        .iter()
        .take(MAX_SERVERS_NAMED)
        .map(|(server, count)| format!("{server} ({count})"))
        .collect();
    let (count, servers) = (tools.len(), named.join(", "));
    Definition {
        name: SEARCH,
        description: format!(
            "Finds tools to use with {caller}. There are {count}, from: {servers}."
        ),
        input_schema: Json::trusted(SEARCH_SCHEMA.into()),
    }
}

pub fn call_tool() -> Definition {
    Definition {
        name: CALL,
        description: format!("Calls a tool that {SEARCH} found."),
        input_schema: Json::trusted(CALL_SCHEMA.into()),
    }
}

/// The arguments of [`SEARCH`].
pub struct Search {
    pub queries: Vec<String>,
    /// For each query.
    pub limit: usize,
}

impl Search {
    /// A thread keeps its tools' schemas, and those of the first release have one `query`.
    pub fn read(arguments: &Json) -> Result<Self> {
        let asked = arguments.fields();
        let mut queries = asked.strings("queries");
        queries.extend(asked.string("queries"));
        queries.extend(asked.string("query"));
        if !(1..=MAX_QUERIES).contains(&queries.len()) {
            return Err(error!(
                InvalidArguments,
                "\"queries\" must be a list of 1 to {MAX_QUERIES} strings"
            ));
        }
        let limit = asked.count("limit").unwrap_or(DEFAULT_FOUND);
        Ok(Self {
            queries,
            limit: limit.clamp(1, MAX_FOUND) as usize,
        })
    }
}

/// Each tool once: the best of each list, then the second best, and so on.
pub fn merged(lists: &[Vec<Rc<CatalogTool>>]) -> Vec<Rc<CatalogTool>> {
    let mut all = IndexMap::new();
    for place in 0..MAX_FOUND as usize {
        for tool in lists.iter().filter_map(|list| list.get(place)) {
            all.entry(&tool.name).or_insert_with(|| tool.clone());
        }
    }
    all.into_values().collect()
}

/// How the tools that were found are shown.
#[derive(Clone, Copy)]
pub enum Form {
    Schemas,
    /// As TypeScript, for a model that will call them from a script.
    Signatures,
}

/// What [`SEARCH`] gives. `instructions` are those of the servers that the tools belong to.
pub fn report(found: &[Rc<CatalogTool>], form: Form, instructions: &[String]) -> String {
    if matches!(form, Form::Signatures) && !found.is_empty() {
        let signatures: Vec<_> = found
            .iter()
            .map(|tool| code_tool::signature_of(tool))
            .collect();
        return [&[code_tool::declaration(&signatures)], instructions]
            .concat()
            .join("\n\n");
    }
    let describe = |tool: &Rc<CatalogTool>| {
        let definition = &tool.definition;
        object! {
            "name": tool.name,
            "description": definition.description,
            "inputSchema": definition.input_schema,
        }
    };
    let tools: Vec<_> = found.iter().map(describe).collect();
    let instructions = Some(instructions.to_vec()).filter(|all| !all.is_empty());
    let advice = found.is_empty().then_some("Try other words.");
    object! { "tools": tools, "instructions": instructions, "advice": advice }.into_text()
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
