//! What a model is told of `run_code`, in an agent or a gateway.

use super::{search_tools::SEARCH, tool::CatalogTool};
use crate::{
    json::Json,
    schema::typescript::{comment, member_name, type_of},
};

pub const RUN_CODE: &str = "run_code";

const SCHEMA: &str = r#"{"type":"object","properties":{"code":{"type":"string","description":"The body of an async function."}},"required":["code"]}"#;

pub fn schema() -> Json {
    Json::trusted(SCHEMA.into())
}

pub fn description(must_search: bool) -> String {
    let source = match must_search {
        true => format!("Find the tools' signatures with {SEARCH} first."),
        false => "The system prompt declares `tools`.".into(),
    };
    format!(
        "Runs JavaScript that calls tools, as in `const rows = await tools.db__query({{ sql }}); return rows.length;`. \
         {source} A call gives the tool's structured result, else its text parsed as JSON, else its text, and throws if \
         the tool fails. You see only what the script returns or logs with console.log, so filter and join data in the \
         script, and return little. Promise.all makes calls side by side. There is no network, timer or import, and \
         nothing is kept from one script to the next."
    )
}

/// A tool as a method of `tools`.
pub fn signature(
    name: &str,
    description: Option<&str>,
    input: &Json,
    output: Option<&Json>,
) -> String {
    let about = description.and_then(comment).map(|about| about + "\n");
    format!(
        "{}{}(args: {}): Promise<{}>;",
        about.unwrap_or_default(),
        member_name(name),
        type_of(input),
        output.map_or_else(|| "any".into(), type_of)
    )
}

pub fn signature_of(tool: &CatalogTool) -> String {
    let definition = &tool.definition;
    signature(
        &tool.name,
        definition.description.as_deref(),
        &definition.input_schema,
        definition.output_schema.as_ref(),
    )
}

pub fn declaration(signatures: &[String]) -> String {
    format!("declare const tools: {{\n{}\n}};", signatures.join("\n"))
}
