//! Bodies in, and replies and errors out.

use futures::StreamExt;
use worker::{Method, Request, Response};

use crate::{
    error::{Code, Error, Result},
    json::Json,
    settings::Setting,
};

const MAX_BODY_BYTES: usize = 8 << 20;
const MAX_BODY_NESTING: usize = 128;

impl From<worker::Error> for Error {
    fn from(error: worker::Error) -> Self {
        error!(Internal, "the Workers runtime failed: {error}")
    }
}

pub async fn body_text(request: &mut Request) -> Result<String> {
    let mut bytes = Vec::new();
    if let Ok(mut body) = request.stream() {
        while let Some(chunk) = body.next().await {
            bytes.extend(chunk?);
            if bytes.len() > MAX_BODY_BYTES {
                return Err(error!(BodyTooLarge, "the body is larger than {MAX_BODY_BYTES} bytes"));
            }
        }
    }
    String::from_utf8(bytes).map_err(|_| error!(InvalidInput, "the body is not UTF-8"))
}

/// An empty body reads as `{}`.
pub async fn json_body(request: &mut Request) -> Result<Setting> {
    let text = body_text(request).await?;
    let text = Some(text.trim_start_matches('\u{feff}').trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
    let json = Json::parse(text).map_err(|why| error!(InvalidInput, "the body is not JSON: {why}"))?;
    if json.nests_deeper_than(MAX_BODY_NESTING) {
        return Err(error!(InvalidInput, "the body nests deeper than {MAX_BODY_NESTING} levels"));
    }
    Ok(Setting::new("body", Some(json)))
}

/// For a mistake in a request, which the reader of settings takes for one in the config.
pub fn blame_caller(mut error: Error) -> Error {
    error.code = Code::InvalidInput;
    error
}

pub fn query(request: &Request, name: &str) -> Option<String> {
    request.url().ok()?.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
}

pub fn typed(mut response: Response, content_type: &str) -> worker::Result<Response> {
    let headers = response.headers_mut();
    headers.set("content-type", content_type)?;
    headers.set("cache-control", "no-store")?;
    headers.set("x-content-type-options", "nosniff")?;
    Ok(response)
}

pub fn json_response(json: &Json) -> worker::Result<Response> {
    typed(Response::ok(json.text())?, "application/json")
}

pub fn error_response(error: &Error) -> worker::Result<Response> {
    Ok(json_response(&object! { "error": error }.end())?.with_status(status_of(error.code)))
}

/// The caller's own 401. One that an MCP server gave the Worker is a 502, like its other failures.
pub fn challenge(error: &Error) -> Result<Response> {
    let mut response = error_response(error)?.with_status(401);
    response.headers_mut().set("www-authenticate", "Bearer")?;
    Ok(response)
}

pub fn wrong_method(allowed: &Method) -> Result<Response> {
    let mut response = error_response(&error!(MethodNotAllowed, "this route takes {}", allowed.as_ref()))?;
    response.headers_mut().set("allow", allowed.as_ref())?;
    Ok(response)
}

fn status_of(code: Code) -> u16 {
    use Code::*;
    match code {
        InvalidInput | InvalidArguments | InvalidUpdate | UnknownInterrupt => 400,
        ToolDenied | LoginRequired | RelayRefused | ApprovalRequired | ApprovalRefused => 403,
        NotFound | UnknownTool | UnknownServer | UnknownThread | UnknownGraph => 404,
        MethodNotAllowed => 405,
        ThreadBusy | ThreadInterrupted | ThreadExists | ThreadSealed | ThreadMismatch | LeaseLost | Aborted => 409,
        BodyTooLarge => 413,
        InvalidConfig | InvalidGraph | NameConflict | WriteConflict | NodeFailed | ThreadDamaged | ThreadTooNew
        | StoreFailed | HookFailed | ToolFailed | HubClosed | Internal => 500,
        Unreachable | OauthFailed | CorsBlocked | ConnectionLost | HttpError | Unauthorized | RedirectRefused
        | ProtocolError | UnsupportedVersion | SessionExpired | ServerError | Unsupported | InputRequired
        | InvalidOutput | TaskCancelled | LimitExceeded | OutcomeUnknown | ModelError | ContextExceeded => 502,
        CircuitOpen => 503,
        Timeout => 504,
    }
}
