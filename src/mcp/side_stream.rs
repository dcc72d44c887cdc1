//! Holding the GET stream open for the length of one call.
//!
//! A pre-2026 server may send its questions on that stream and not in the call's own reply. They
//! would be missed if the app has handlers for them, but `listen` is off.

use futures::{FutureExt, future};

use super::{
    link::Bookmark,
    protocol::Method,
    rpc,
    session::{Request, Session},
    transport::{HttpEndpoint, Transport},
};
use crate::{
    error::{Code, Error, Result},
    host::{Signal, race, timeout},
    json::Json,
};

/// The shortest wait before a stream that has ended is opened again.
pub const REOPEN_MS: u64 = 250;
/// The longest wait for a stream to open. Some servers send no headers until they have an event.
pub const OPENING_MS: u64 = 1000;
const SHORTEST_OPENING_MS: u64 = 100;

/// Whether the failure to open a stream means that the server has none.
pub fn offers_no_stream(error: &Error) -> bool {
    matches!(error.code, Code::Unsupported | Code::ProtocolError)
        || matches!(error.status, Some(404 | 405 | 501))
        || rpc::code_of(error) == Some(rpc::METHOD_NOT_FOUND)
}

/// Runs `call`, with the stream open beside it if `request` needs that.
pub async fn with_side_stream(
    session: &Session,
    request: &Request,
    call: impl Future<Output = Result<Json>>,
) -> Result<Json> {
    let Transport::Streamable(endpoint) = &session.link.transport else {
        return call.await;
    };
    if !is_needed(session, request) {
        return call.await;
    }
    let opened = Signal::default();
    let call_once_open = async {
        // The server may hold its headers back, but the GET will not take longer to reach it than
        // the whole handshake did.
        let patience = session.handshake_ms.clamp(SHORTEST_OPENING_MS, OPENING_MS);
        timeout(&*session.link.context.host, patience, opened.raised()).await;
        call.await
    };
    race(
        call_once_open,
        hold_stream(session, endpoint, &opened).boxed_local(),
    )
    .await
}

fn is_needed(session: &Session, request: &Request) -> bool {
    let context = &session.link.context;
    let handlers = &context.handlers;
    let is_answerable = match &request.requester {
        Some(requester) => handlers.has_requesters.get() && requester.can_be_asked(),
        None => handlers.elicit.is_some() || handlers.sample.is_some(),
    };
    (is_answerable || handlers.roots.is_some())
        && matches!(request.method, Method::CallTool | Method::GetTaskResult)
        && !(session.is_modern() || session.lacks_standalone_stream.get())
        && !context.listens()
}

/// Never ends. It raises `opened` as soon as the call has nothing more to wait for.
async fn hold_stream(session: &Session, endpoint: &HttpEndpoint, opened: &Signal) -> Result<Json> {
    let mut bookmark = Bookmark::default();
    // A 409 means that another call holds the stream. That call may end first, so this goes on
    // trying.
    while !offers_no_stream(
        &session
            .link
            .read_standalone(endpoint, &mut bookmark, &|| opened.raise())
            .await,
    ) {
        opened.raise();
        session
            .link
            .context
            .host
            .sleep(bookmark.retry_ms.unwrap_or(0).max(REOPEN_MS))
            .await;
    }
    session.lacks_standalone_stream.set(true);
    opened.raise();
    future::pending().await
}
