//! The JSON-RPC messages of a caller, which are read strictly, and those that are sent to it.

use super::failure::{Failure, Outcome};
use crate::{
    error::Result,
    json::{Fields, Json, Object, ToJson},
    mcp::rpc,
};

pub const MAX_NESTING: usize = 128;
/// Ids and tokens are echoed and kept.
const MAX_ID_BYTES: usize = 256;

pub enum Message {
    Request {
        id: Json,
        method: String,
        params: Fields,
    },
    Notification {
        method: String,
        params: Fields,
    },
    Response {
        id: Option<Json>,
        outcome: Result<Json>,
    },
}

/// Why a text is no message, and the id that it had if one could be read.
pub struct Unreadable {
    pub id: Option<Json>,
    pub failure: Failure,
}

pub fn is_id(id: &Json) -> bool {
    id.text().len() <= MAX_ID_BYTES && (id.is_string() || id.number().is_some())
}

impl Message {
    pub fn parse(text: String) -> Result<Self, Unreadable> {
        let json = Json::parse(text).map_err(|why| Unreadable {
            id: None,
            failure: Failure::malformed(rpc::PARSE_ERROR, format!("this is not JSON: {why}")),
        })?;
        Self::read(&json).map_err(|why| Unreadable {
            id: json.fields().get("id").filter(is_id),
            failure: Failure::malformed(rpc::INVALID_REQUEST, why),
        })
    }

    fn read(json: &Json) -> Result<Self, &'static str> {
        let fields = json
            .object()
            .ok_or("a message is one object, and batches are not taken")?;
        if !fields.is("jsonrpc", "2.0") {
            return Err("`jsonrpc` must be \"2.0\"");
        }
        if json.nests_deeper_than(MAX_NESTING) {
            return Err("the message nests too deeply");
        }
        let Some(method) = fields.exact("method") else {
            let failure = fields.get("error").map(|error| rpc::server_error(&error));
            let outcome = failure.map(Err).or(fields.get("result").map(Ok));
            return Ok(Self::Response {
                id: fields.get("id"),
                outcome: outcome.ok_or("the message has no `method`, `result` or `error`")?,
            });
        };
        let method = method.string().ok_or("`method` must be a string")?;
        let params = match fields.get("params") {
            Some(params) => params.object().ok_or("`params` must be an object")?,
            None => Fields::default(),
        };
        match fields.exact("id") {
            None => Ok(Self::Notification { method, params }),
            Some(id) if is_id(&id) => Ok(Self::Request {
                id: id.detached(),
                method,
                params,
            }),
            Some(_) => Err("`id` must be a number or a short string"),
        }
    }
}

pub fn response(id: Option<&Json>, outcome: &Outcome<impl ToJson>) -> Json {
    let head = object! { "jsonrpc": "2.0", "id": id.cloned().unwrap_or_else(Json::null) };
    match outcome {
        Ok(result) => head.with("result", result).end(),
        Err(failure) => head.with("error", &failure.to_object()).end(),
    }
}

pub fn refusal(id: Option<&Json>, failure: Failure) -> Json {
    response(id, &Outcome::<Json>::Err(failure))
}

/// `name` is what follows `notifications/`.
pub fn notification(name: &str, params: Option<Object>) -> Json {
    Json::trusted(rpc::message(None, &format!("notifications/{name}"), params))
}
