//! Reading and writing JSON-RPC messages, and what a JSON-RPC error says about delivery.

use crate::{
    error::{Code, Delivery, Error, Result, excerpt},
    json::{Fields, Json, Object, parse_whole},
};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;
/// These two are not in the specification, but servers use them for a session that they lost.
pub const UNKNOWN_SESSION: i32 = -32001;
pub const GENERIC_SERVER_ERROR: i32 = -32000;
/// Before 2026, which has [`INVALID_PARAMS`] for it.
pub const RESOURCE_NOT_FOUND: i32 = -32002;
pub const HEADER_MISMATCH: i32 = -32020;
pub const MISSING_CAPABILITY: i32 = -32021;
pub const UNSUPPORTED_VERSION: i32 = -32022;
const URL_ELICITATION_REQUIRED: i32 = -32042;

pub enum Incoming {
    Response {
        id: Option<Json>,
        outcome: Result<Json>,
    },
    Request {
        id: Json,
        method: String,
        params: Json,
    },
    Notification {
        method: String,
        params: Json,
    },
}

/// The messages in one body, event or line: several if it is a batch, which 2025-03-26 allowed.
pub fn parse(text: String) -> Result<Vec<Incoming>> {
    // Parsing takes the text, so its start is kept for an error to quote.
    let start = String::from(&text[..text.floor_char_boundary(2000)]);
    let unreadable =
        |what: &str| error!(ProtocolError, "the server sent {what}: {}", excerpt(&start));
    let text = if text.starts_with('\u{feff}') {
        text.trim_start_matches('\u{feff}').into()
    } else {
        text
    };
    let json = Json::parse(text).map_err(|_| unreadable("text that is not JSON"))?;
    let messages: Vec<_> = json
        .items()
        .unwrap_or_else(|| vec![json])
        .iter()
        .filter_map(incoming)
        .collect();
    if messages.is_empty() {
        Err(unreadable("JSON that is not JSON-RPC"))
    } else {
        Ok(messages)
    }
}

fn incoming(json: &Json) -> Option<Incoming> {
    let fields = json.object()?;
    let id = fields.get("id");
    if let Some(method) = fields.string("method") {
        let params = fields.get("params").unwrap_or_else(|| Object::new().end());
        return Some(match id {
            Some(id) => Incoming::Request { id, method, params },
            None => Incoming::Notification { method, params },
        });
    }
    let outcome = match fields.get("error") {
        Some(error) if error.is_object() || fields.has("jsonrpc") => Err(server_error(&error)),
        _ => Ok(fields.exact("result")?),
    };
    Some(Incoming::Response { id, outcome })
}

/// Reads a request id or a progress token that this client made. Some servers echo a number as a
/// string.
pub fn own_id(id: &Json) -> Option<u64> {
    id.count().or_else(|| parse_whole(&id.string()?))
}

pub fn server_error(error: &Json) -> Error {
    const MAX_KEPT_NESTING: usize = 64;
    let message = error
        .fields()
        .string("message")
        .unwrap_or_else(|| error.plain());
    let mut failure = Error::new(Code::ServerError, excerpt(&message));
    failure.data = Some(error.clone()).filter(|error| !error.nests_deeper_than(MAX_KEPT_NESTING));
    let code = code_of(&failure);
    if let Some(code) = code {
        failure.message = format!("{} (JSON-RPC error {code})", failure.message);
    }
    // These codes say that the request was turned away. "Invalid params" is not among them,
    // because handlers also throw it halfway through their work.
    let turned_away = matches!(
        code,
        Some(
            PARSE_ERROR | METHOD_NOT_FOUND | UNSUPPORTED_VERSION
                ..=HEADER_MISMATCH | URL_ELICITATION_REQUIRED
        )
    );
    failure.delivery(if turned_away {
        Delivery::NotRun
    } else {
        Delivery::Answered
    })
}

/// The JSON-RPC code of an error that the server sent.
pub fn code_of(error: &Error) -> Option<i32> {
    error
        .data
        .as_ref()?
        .fields()
        .get("code")?
        .plain()
        .parse()
        .ok()
}

/// The `data` of an error that the server sent.
fn data_of(error: &Error) -> Fields {
    error
        .data
        .as_ref()
        .map(|sent| sent.fields().fields("data"))
        .unwrap_or_default()
}

/// The revisions that a server named when it refused the one that it was sent.
pub fn supported_versions(error: &Error) -> Vec<String> {
    data_of(error).strings("supported")
}

/// The params of each URL elicitation that a 2025-11-25 server asks for by this error.
pub fn url_elicitations(error: &Error) -> Vec<Json> {
    if code_of(error) == Some(URL_ELICITATION_REQUIRED) {
        data_of(error).items("elicitations")
    } else {
        Vec::new()
    }
}

/// Writes a request, or with no `id` a notification.
pub fn message(id: Option<u64>, method: &str, params: Option<Object>) -> String {
    object! { "jsonrpc": "2.0", "id": id, "method": method, "params": params }.into_text()
}

/// The error with which this client answers a request of the server's.
pub struct Refusal {
    pub code: i32,
    pub message: &'static str,
}

pub fn response(id: &Json, outcome: &Result<Json, Refusal>) -> String {
    let error = outcome
        .as_ref()
        .err()
        .map(|refusal| object! { "code": refusal.code, "message": refusal.message });
    object! { "jsonrpc": "2.0", "id": id, "result": outcome.as_ref().ok(), "error": error }
        .into_text()
}
