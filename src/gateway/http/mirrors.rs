//! Checking that a 2026 request's headers say what its body does (Streamable HTTP, "Server
//! Validation"). A proxy in front may have gone by the headers.

use base64::{Engine, engine::general_purpose::STANDARD};

use super::Head;
use crate::{
    gateway::{
        exchange::Exchange,
        failure::{Failure, Outcome},
        request::{Era, VERSION_KEY, unsupported_version},
    },
    hub::CatalogTool,
    json::{Fields, Json},
    mcp::{Method, ProtocolVersion, headers, rpc},
    text::parse_float,
};

pub const VERSION_HEADER: &str = "mcp-protocol-version";

fn decode(value: &str) -> Option<String> {
    match value
        .strip_prefix("=?base64?")
        .and_then(|rest| rest.strip_suffix("?="))
    {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => value.is_ascii().then(|| value.into()),
    }
}

fn check(name: &str, given: Option<&str>, wanted: Option<Json>) -> Outcome<()> {
    let is_same = |given: String, wanted: &Json| {
        given == wanted.plain()
            || wanted
                .number()
                .is_some_and(|number| parse_float(&given) == Some(number))
    };
    let problem = match (given, wanted) {
        (None, None) => return Ok(()),
        (Some(given), Some(wanted))
            if decode(given).is_some_and(|given| is_same(given, &wanted)) =>
        {
            return Ok(());
        }
        (None, Some(_)) => "is missing",
        (Some(_), _) => "does not match the body",
    };
    Err(Failure::malformed(
        rpc::HEADER_MISMATCH,
        format!("the header {name} {problem}"),
    ))
}

pub fn check_standard_headers(head: &Head, method: &str, params: &Fields) -> Outcome<()> {
    let check = |name, wanted| check(name, head.header(name), wanted);
    match (
        params.fields("_meta").get(VERSION_KEY),
        head.header(VERSION_HEADER),
    ) {
        (Some(stated), _) => check(VERSION_HEADER, Some(stated))?,
        (None, Some(announced)) if ProtocolVersion::named(announced).is_none() => {
            return Err(unsupported_version(announced));
        }
        // That the body lacks its version is the first thing to say.
        (None, _) => return Ok(()),
    }
    check("mcp-method", Some(Json::of(method)))?;
    match Method::named(method) {
        Some(Method::CallTool | Method::GetPrompt) => check("mcp-name", params.get("name")),
        Some(Method::ReadResource) => check("mcp-name", params.get("uri")),
        _ => Ok(()),
    }
}

impl Exchange {
    pub fn check_mirrored_arguments(&self, tool: &CatalogTool, arguments: &Json) -> Outcome<()> {
        if self.http.is_none() || self.request.era == Era::Legacy {
            return Ok(());
        }
        // Clients leave out a tool whose annotations are wrong, so none of them sends its headers.
        let mirrors = headers::mirrors(&tool.definition.input_schema).unwrap_or_default();
        mirrors.iter().try_for_each(|mirror| {
            check(
                &mirror.header,
                self.header(&mirror.header),
                mirror.value_in(arguments),
            )
        })
    }
}
