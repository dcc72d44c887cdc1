//! The routes for a thread's events and schedules.

use std::rc::Rc;

use worker::Response;

use super::{
    listing::Expiry, object::ThreadObject, request::ThreadRequest, start::choose_graph,
    supervisor::UnfinishedRun,
};
use crate::{
    edge::{
        body::{self, ScheduleBody},
        gate::{Deed, Gate},
        http::{self, EmptyReply},
    },
    error::{Result, excerpt},
    graph::{Invocation, NewSchedule, failed_run},
    host::Work,
    json::Json,
    settings::worker::AccessAction,
};

impl ThreadObject {
    /// Does `work`, which changes the inbox, so that the alarm follows even if the object dies.
    /// Call it with the lock. A run that is going on sets the alarm when it ends.
    pub async fn change_inbox<T>(
        self: &Rc<Self>,
        request: &ThreadRequest,
        graph: Option<&str>,
        work: Work<'_, T>,
    ) -> Result<T> {
        if self.active_run().is_some() {
            return work.await;
        }
        self.mark_unsettled(request, graph, self.storage.is_temporary().await?)
            .await?;
        let outcome = work.await;
        if outcome.is_ok() {
            self.refill_subrequests()?;
            self.start_due_job().await?;
        } else {
            self.settle(Expiry::Keep).await?;
        }
        outcome
    }
}

/// Answers `POST /threads/{thread}/send/{name}`.
pub async fn send(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    graph: Option<&str>,
    body: &str,
) -> Result<Response> {
    gate.check(Deed::send(graph, &request.subject)).await?;
    if graph.is_none() && !gate.is_own() {
        return Err(request.unknown_thread());
    }
    let (payload, options) = (body::payload(body)?, &request.options);
    let key = options
        .idempotency_key
        .as_ref()
        .map(|key| request.own_key(key));
    let store = async {
        let (inbox, was_idle) = (
            object.inbox(&request.thread)?,
            object.active_run().is_none(),
        );
        let sending = inbox.send(&request.subject, &payload, key.as_deref());
        let is_new = object
            .change_inbox(request, None, Box::pin(sending))
            .await?;
        Ok((is_new, object.active_run().filter(|_| was_idle)))
    };
    let (is_new, resumed) = object
        .exclusively(UnfinishedRun::Continue, Box::pin(store))
        .await?;
    let reply = object! { "duplicate": !is_new };
    // A caller who may run a graph and not read it learns nothing of another user's thread.
    let may_see = gate.is_own()
        || gate
            .check(Deed::on_graph(AccessAction::Read, graph))
            .await
            .is_ok();
    let Some(resumed) = resumed.filter(|_| may_see && !options.respond_async) else {
        let status = if options.respond_async { 202 } else { 200 };
        return Ok(http::json_response(&reply.end())?.with_status(status));
    };
    // The event was taken, so a failure of the run must not have the sender try again.
    let run = match resumed.outcome().await {
        Ok(run) if options.omits_state => run.fields().without(&["state"]).end(),
        Ok(run) => run,
        Err(error) => failed_run(&request.thread, &error),
    };
    Ok(http::json_response(&reply.with("run", &run).end())?)
}

/// Answers `POST /threads/{thread}/schedules`.
pub async fn schedule(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    body: &str,
) -> Result<Response> {
    if !gate.is_own() {
        return Err(error!(Forbidden, "another user's thread takes no schedule"));
    }
    let body: ScheduleBody = body::parse(body)?;
    let save = async {
        let (name, graph) = choose_graph(object, gate, request, body.graph).await?;
        gate.check(Deed::schedule(&name)).await?;
        let invocation = Invocation {
            context: request.context.clone().transpose()?.or(body.context),
            user: Some(request.owner.id.clone()),
            ..Invocation::default()
        };
        let threads = object.threads(graph)?;
        let new = NewSchedule::read(&*threads.host, &body.schedule, invocation)?;
        let saving = Box::pin(threads.schedule(&request.thread, new));
        object.change_inbox(request, Some(&name), saving).await
    };
    let saved = object
        .exclusively(UnfinishedRun::Continue, Box::pin(save))
        .await?;
    Ok(http::json_response(&Json::encode(&saved))?.with_status(201))
}

pub async fn schedules(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    let schedules = object.inbox(&request.thread)?.schedules().await?;
    Ok(http::json_response(&Json::encode(&schedules))?)
}

pub async fn unschedule(object: &Rc<ThreadObject>, request: &ThreadRequest) -> Result<Response> {
    let (inbox, id) = (object.inbox(&request.thread)?, &request.subject);
    if !inbox.exists().await?
        || !object
            .change_inbox(request, None, Box::pin(inbox.unschedule(id)))
            .await?
    {
        return Err(error!(NotFound, "there is no schedule \"{}\"", excerpt(id))
            .hint("Use an id from the thread's schedules."));
    }
    Ok(http::json_response(&EmptyReply {})?)
}
