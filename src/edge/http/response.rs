//! Making responses: JSON, event streams, and errors with their statuses.

use futures::{Stream, StreamExt};
use serde::Serialize;
use worker::{Request, Response};

use super::request::header;
use crate::{
    error::{Code, Error, Result},
    json::encode_to_string,
};

/// The reply `{}`, of a route that has nothing to tell.
#[derive(Serialize)]
pub struct EmptyReply {}

#[derive(Serialize)]
struct ErrorReply<'a> {
    error: &'a Error,
}

impl From<worker::Error> for Error {
    fn from(error: worker::Error) -> Self {
        error!(Internal, "the Workers runtime failed: {error}")
    }
}

/// Sets the content type, and forbids caches to keep the response and browsers to guess its type.
pub fn with_content_type(mut response: Response, content_type: &str) -> worker::Result<Response> {
    let headers = response.headers_mut();
    headers.set("content-type", content_type)?;
    headers.set("cache-control", "no-store")?;
    headers.set("x-content-type-options", "nosniff")?;
    Ok(response)
}

pub fn json_response(reply: &impl Serialize) -> worker::Result<Response> {
    with_content_type(Response::ok(encode_to_string(reply))?, "application/json")
}

pub fn error_response(error: &Error) -> worker::Result<Response> {
    with_status_of(json_response(&ErrorReply { error })?, error)
}

/// For a client that shows a failure's body as it is.
pub fn plain_error_response(error: &Error) -> worker::Result<Response> {
    let response = Response::ok(&error.message)?;
    with_status_of(
        with_content_type(response, "text/plain; charset=utf-8")?,
        error,
    )
}

fn with_status_of(response: Response, error: &Error) -> worker::Result<Response> {
    let mut response = response.with_status(status_of(error.code));
    if matches!(error.code, Code::RateLimited | Code::Overloaded) {
        response.headers_mut().set(
            "retry-after",
            &error.retry_after.unwrap_or(1).div_ceil(1000).to_string(),
        )?;
    }
    Ok(response)
}

/// An empty piece goes as a comment, which keeps proxies from closing a quiet stream.
pub fn event_stream(pieces: impl Stream<Item = String> + 'static) -> Result<Response> {
    let pieces = pieces.map(|piece| {
        Ok::<_, worker::Error>(if piece.is_empty() {
            ":\n\n".into()
        } else {
            piece
        })
    });
    let mut response = with_content_type(Response::from_stream(pieces)?, "text/event-stream")?;
    // Compression would hold events back.
    response.headers_mut().set("content-encoding", "identity")?;
    Ok(response)
}

pub fn preflight(request: &Request, methods: &str) -> Result<Response> {
    let mut response = Response::empty()?.with_status(204);
    let headers = response.headers_mut();
    headers.set("access-control-allow-methods", methods)?;
    headers.set(
        "access-control-allow-headers",
        &header(request, "access-control-request-headers").unwrap_or_default(),
    )?;
    headers.set("access-control-max-age", "600")?;
    Ok(response)
}

/// Answers 401 to a caller who could not be identified.
///
/// [`error_response`] cannot do this. There, `unauthorized` means that an MCP server refused the
/// Worker, which is a 502 like that server's other failures.
pub fn challenge(error: &Error) -> Result<Response> {
    let mut response = error_response(error)?.with_status(401);
    response.headers_mut().set("www-authenticate", "Bearer")?;
    Ok(response)
}

pub fn wrong_method(allowed: &str) -> Result<Response> {
    let mut response = error_response(&error!(MethodNotAllowed, "this route takes {allowed}"))?;
    response.headers_mut().set("allow", allowed)?;
    Ok(response)
}

fn status_of(code: Code) -> u16 {
    use Code::*;
    match code {
        InvalidInput | InvalidArguments | InvalidUpdate | UnknownInterrupt => 400,
        Forbidden | ToolDenied | ToolChanged | LoginRequired | RelayRefused | ApprovalRequired
        | ApprovalRefused => 403,
        NotFound | UnknownTool | UnknownServer | UnknownThread | UnknownGraph => 404,
        MethodNotAllowed => 405,
        ThreadBusy | ThreadInterrupted | ThreadExists | ThreadSealed | ThreadMismatch
        | LeaseLost | Aborted => 409,
        BodyTooLarge => 413,
        KeyReused => 422,
        RateLimited => 429,
        InvalidConfig | InvalidGraph | NameConflict | WriteConflict | NodeFailed
        | ThreadDamaged | ThreadTooNew | StoreFailed | HookFailed | ToolFailed | HubClosed
        | Internal => 500,
        Unreachable | OauthFailed | CorsBlocked | ConnectionLost | HttpError | Unauthorized
        | RedirectRefused | ProtocolError | UnsupportedVersion | SessionExpired | ServerError
        | Unsupported | InputRequired | InvalidOutput | TaskCancelled | LimitExceeded
        | OutcomeUnknown | ModelError | ContextExceeded => 502,
        CircuitOpen | Overloaded => 503,
        Timeout => 504,
    }
}
