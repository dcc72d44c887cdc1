//! How a request fails: as a JSON-RPC error, or for a tool as a result that a model can read.

use crate::{
    error::{Code, Error},
    json::{Json, Object},
    mcp::rpc,
};

pub type Outcome<T = Json> = Result<T, Failure>;

/// A JSON-RPC error.
pub struct Failure {
    pub code: i32,
    pub message: String,
    pub data: Option<Json>,
    /// The request itself breaks the protocol, which over HTTP is a 400.
    pub is_malformed: bool,
}

impl Failure {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            data: None,
            is_malformed: false,
        }
    }

    pub fn malformed(code: i32, message: impl Into<String>) -> Self {
        Self {
            is_malformed: true,
            ..Self::new(code, message)
        }
    }

    pub fn invalid_params(message: impl Into<String>) -> Self {
        Self::new(rpc::INVALID_PARAMS, message)
    }

    pub fn with_data(self, data: Object) -> Self {
        Self {
            data: Some(data.end()),
            ..self
        }
    }

    pub fn to_object(&self) -> Object {
        object! { "code": self.code, "message": self.message, "data": self.data }
    }

    /// A server's own error, unless its code is about the hub's connection. The caller would take
    /// that for a fault of its own connection, and might send a write again.
    pub fn of_server(error: &Error) -> Option<Self> {
        let sent = error.data.as_ref()?.fields();
        let code = rpc::code_of(error).filter(|_| error.code == Code::ServerError)?;
        let is_about_connection = matches!(
            code,
            rpc::PARSE_ERROR
                | rpc::INVALID_REQUEST
                | rpc::METHOD_NOT_FOUND
                | rpc::HEADER_MISMATCH
                | rpc::UNSUPPORTED_VERSION
                | rpc::UNKNOWN_SESSION
                | rpc::GENERIC_SERVER_ERROR
        );
        (!is_about_connection).then(|| Self {
            code,
            message: sent.string("message").unwrap_or_default(),
            data: sent.get("data"),
            is_malformed: code == rpc::MISSING_CAPABILITY,
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::of_server(&error).unwrap_or_else(|| {
            let code = match error.code {
                Code::UnknownTool | Code::ToolDenied | Code::NameConflict | Code::InvalidInput => {
                    rpc::INVALID_PARAMS
                }
                _ => rpc::INTERNAL_ERROR,
            };
            Self::new(code, words_for(&error)).with_data(object! { "code": error.code.name() })
        })
    }
}

/// An error's hint is for the app's programmer, and some messages are only for the operator.
pub fn words_for(error: &Error) -> String {
    match error.code {
        Code::Internal | Code::StoreFailed | Code::InvalidConfig => "the gateway failed".into(),
        Code::OutcomeUnknown => format!(
            "{}. Find out whether it took effect before calling it again.",
            error.message
        ),
        _ => error.message.clone(),
    }
}

pub fn text_result(text: &str) -> Object {
    object! { "content": [object! { "type": "text", "text": text }] }
}

pub fn error_result(error: &Error) -> Json {
    let code = error.code.name();
    text_result(&format!("{code}: {}", words_for(error)))
        .with("isError", &true)
        .with("_meta", &object! { "waypost/error": code })
        .end()
}
