//! Sending a call to the best of a server and its replicas, and to the next if that one fails.

use std::{cell::RefCell, rc::Rc};

use super::{breaker::is_fault, server::Server, setup::Setup, tool::ToolCall};
use crate::{
    error::{Code, Delivery, Error, Result},
    host::Trace,
    hub_event::HubEvent,
    mcp::{CallOptions, Stage, ToolResult},
};

/// How often one call may be sent, to all replicas together.
const MAX_TRIES: u64 = 3;

/// A write goes on to another replica only if it is known not to have run.
pub(super) async fn send(
    setup: &Setup,
    servers: &RefCell<Vec<Rc<Server>>>,
    call: ToolCall<'_>,
    options: &CallOptions,
) -> Result<Stage<ToolResult>> {
    let (host, pending) = (&setup.host, call.from.pending);
    // A task has begun its work, even if the request that polls it is never sent.
    let if_not_sent = if pending.is_task() {
        Delivery::Unknown
    } else {
        Delivery::NotRun
    };
    let candidates = candidates(
        &servers.borrow(),
        call.tool.server(),
        pending.server.as_deref(),
    );
    // A primary that is passed over gets no calls, so this is how it is found to be well again.
    for server in candidates
        .iter()
        .skip(1)
        .filter(|server| !server.is_available())
    {
        server.refresh_in_background();
    }
    let deadline = options.timeout_ms.map(|ms| host.now() + ms);
    let (mut failure, mut tries) = (None, 0);
    for (place, server) in candidates.iter().enumerate() {
        let next = candidates.get(place + 1);
        let own_options = CallOptions {
            timeout_ms: deadline.map(|deadline| deadline.saturating_sub(host.now()).max(1)),
            // Going to a replica that seems well is better than trying the same server again.
            tries_elsewhere: if next.is_some_and(|next| next.is_available()) {
                MAX_TRIES
            } else {
                tries
            },
            ..options.clone()
        };
        let error = match server.call(call, own_options).await {
            Ok(Stage::Pending(mut pending)) => {
                pending.server = Some(server.name().into());
                return Ok(Stage::Pending(pending));
            }
            Err(error) if error.delivery == Delivery::NotRun => error.delivery(if_not_sent),
            Err(error) => error,
            done => return done,
        };
        if !is_worth_another(&error)
            || !call.tool.is_repeatable() && error.delivery != Delivery::NotRun
        {
            return Err(error);
        }
        // The caller learns more from a server that was tried than from one that was skipped.
        let was_tried = !matches!(
            error.code,
            Code::CircuitOpen | Code::UnknownTool | Code::ToolChanged
        );
        if was_tried || failure.is_none() {
            failure = Some(error.clone());
        }
        tries += u64::from(was_tried && !error.while_connecting && error.code != Code::Unreachable);
        let may_go_on =
            || tries < MAX_TRIES && deadline.is_none_or(|deadline| host.now() < deadline);
        let Some(next) = next.filter(|_| may_go_on()) else {
            break;
        };
        let trace_id = options.trace.as_ref().map(Trace::id);
        server.client.emit(&HubEvent::Failover {
            to: next.name(),
            tool: &call.tool.name,
            trace_id,
            error: &error,
        });
    }
    // With no failure there was no candidate, because the server has been removed.
    let wanted = pending.server.as_deref().unwrap_or(call.tool.server());
    Err(failure.unwrap_or_else(|| setup.config.unknown_server(wanted).delivery(if_not_sent)))
}

/// The servers of `group`, or `only` the one that a call must stay on. Those that seem well come
/// first. After that it goes by priority, and then a primary comes before its replicas.
pub(super) fn candidates(
    servers: &[Rc<Server>],
    group: &str,
    only: Option<&str>,
) -> Vec<Rc<Server>> {
    let rank = |server: &Server| {
        (
            server.is_available(),
            server.shared.priority,
            server.name() == group,
        )
    };
    let mut candidates: Vec<Rc<Server>> = Vec::new();
    for server in servers {
        if server.shared.group == group && only.is_none_or(|name| name == server.name()) {
            let place = candidates
                .iter()
                .take_while(|other| rank(other) >= rank(server))
                .count();
            candidates.insert(place, server.clone());
        }
    }
    candidates
}

/// Whether another server could do better. A replica must not allow what a server has refused.
fn is_worth_another(error: &Error) -> bool {
    is_fault(error)
        || matches!(error.status, Some(404 | 429))
        || matches!(
            error.code,
            Code::CircuitOpen
                | Code::UnknownTool
                | Code::ToolChanged
                | Code::SessionExpired
                | Code::ProtocolError
        )
        || error.while_connecting && error.code != Code::HubClosed
}
