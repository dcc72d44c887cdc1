//! The Durable Object's entry point, and the actions that start no run.

use std::rc::Rc;

use worker::{Request, Response};

use super::{
    follow::Follower,
    history, inbox,
    listing::Expiry,
    object::ThreadObject,
    queue,
    request::{Action, GRAPH_HEADER, ThreadRequest},
    start,
    supervisor::UnfinishedRun,
};
use crate::{
    agent::audit,
    edge::{
        body::{self, TitleBody},
        gate::{Deed, Gate},
        http::{self, EmptyReply},
    },
    error::{Code, Error, Result},
    graph::{Invocation, Threads, exported_graph, stored_interrupts},
    host::{Work, form},
    json::Json,
    settings::worker::AccessAction,
};

pub async fn serve(object: Rc<ThreadObject>, mut received: Request) -> Result<Response> {
    let whole = received.text().await?;
    let (mut request, body) = ThreadRequest::receive(&whole)?;
    let rules = object.service.rules()?;
    let graph = {
        let _lock = object.lock.lock().await;
        // A request from anyone else brings none of the owner's claims.
        if request.owner.claims.is_none()
            && let Some(owner) = object
                .storage
                .metadata()
                .await?
                .and_then(|metadata| metadata.owner)
        {
            request.owner = owner;
        }
        // A thread that is damaged can still be deleted.
        object
            .storage
            .graph_name(&request.thread)
            .await
            .ok()
            .flatten()
    };
    let gate = Gate {
        rules,
        caller: &request.caller,
        owner: &request.owner,
    };
    let outcome = answer(&object, &gate, &request, graph.as_deref(), body).await;
    if outcome.is_err() {
        let _lock = object.lock.lock().await;
        object.clear_if_empty().await?;
    }
    outcome.map_err(|error| gate.without_suggestions(error))
}

async fn answer(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    graph: Option<&str>,
    body: &str,
) -> Result<Response> {
    use AccessAction::{Delete, Read, Run};
    let (needs, work): (_, Work<Response>) = match request.action {
        // These find out what they need only once they have read the body.
        Action::Run => return start::respond(object, gate, request, body).await,
        Action::Import | Action::ImportFork => return import(object, gate, request, body).await,
        Action::Send => return inbox::send(object, gate, request, graph, body).await,
        Action::Schedule => return inbox::schedule(object, gate, request, body).await,
        Action::Activity => {
            let activity = &object.service.app()?.activity;
            return Ok(http::json_response(
                &activity.read(gate, request.options.since)?,
            )?);
        }
        Action::Schedules => (Read, Box::pin(inbox::schedules(object, request))),
        Action::Unschedule => (Run, Box::pin(inbox::unschedule(object, request))),
        Action::State => (Read, Box::pin(state(object, request))),
        Action::SetTitle => (Run, Box::pin(set_title(object, request, body))),
        Action::Cancel => (Run, Box::pin(state(object, request))),
        Action::Follow => (Read, Box::pin(follow(object, request))),
        Action::History => (Read, Box::pin(history(object, request))),
        Action::Audit => (Read, Box::pin(list_activity(object, request))),
        Action::Interrupts => (Read, Box::pin(interrupts(object, request))),
        Action::Delete => (Delete, Box::pin(delete(object, request))),
        Action::Export if !gate.is_own() && !request.options.keep => {
            return Err(error!(Forbidden, "another user's thread cannot be sealed")
                .hint("Export it with `keep`."));
        }
        Action::Export => (Read, Box::pin(export(object, request))),
        Action::ExportFork { step } => (Read, Box::pin(export_fork(object, request, step))),
    };
    match needs {
        Read if request.is_for_chat => check_chat(gate, request, graph).await?,
        _ => gate.check(Deed::on_graph(needs, graph)).await?,
    }
    let unfinished = match request.action {
        Action::Cancel if !cancels_present_run(object, request).await? => UnfinishedRun::Continue,
        Action::Cancel | Action::Delete => UnfinishedRun::Stop,
        _ => UnfinishedRun::Continue,
    };
    object.exclusively(unfinished, work).await
}

/// A chat reads its own thread to know what to run. Whether it may begin one is asked of that run.
async fn check_chat(gate: &Gate<'_>, request: &ThreadRequest, graph: Option<&str>) -> Result<()> {
    gate.check_read_or_run(graph.ok_or_else(|| request.unknown_thread())?)
        .await
}

/// With an `Idempotency-Key`, a cancel is only for the run that the key asked for.
async fn cancels_present_run(object: &Rc<ThreadObject>, request: &ThreadRequest) -> Result<bool> {
    let Some(key) = &request.options.idempotency_key else {
        return Ok(true);
    };
    let withdrawing = Box::pin(queue::withdraw(object, request, key));
    object
        .exclusively(UnfinishedRun::Continue, withdrawing)
        .await
}

/// The Worker's name for the thread's graph. Fails if there is no thread.
async fn graph_name(object: &ThreadObject, request: &ThreadRequest) -> Result<String> {
    object
        .storage
        .graph_name(&request.thread)
        .await?
        .ok_or_else(|| request.unknown_thread())
}

async fn open_existing(object: &ThreadObject, request: &ThreadRequest) -> Result<Threads> {
    let name = graph_name(object, request).await?;
    object.threads(object.graphs(&request.owner).await?.of_thread(&name)?)
}

/// A state has the graph's own name, and a client needs the one that it can ask for.
fn under_name(state: Json, threads: &Threads, name: &str) -> Json {
    match threads.graph.settings.name.as_deref() == Some(name) {
        true => state,
        false => state
            .fields()
            .without(&["graph"])
            .with("graph", &name)
            .end(),
    }
}

async fn state(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    let threads = open_existing(object, request).await?;
    let state = match object.active_run() {
        Some(active) => threads.state_during(&active.run).await?,
        None => threads.state(&request.thread).await?,
    };
    Ok(http::json_response(&under_name(
        state,
        &threads,
        &graph_name(object, request).await?,
    ))?)
}

async fn set_title(object: &ThreadObject, request: &ThreadRequest, body: &str) -> Result<Response> {
    let TitleBody { title } = body::parse(body)?;
    let threads = open_existing(object, request).await?;
    threads.set_title(&request.thread, &title).await?;
    match object.active_run() {
        Some(active) => {
            let graph = Some(graph_name(object, request).await?);
            object
                .list_as_running(&request.owner.key, &active.run, graph, None)
                .await?
        }
        None => object.settle(Expiry::Keep).await?,
    }
    Ok(http::json_response(&EmptyReply {})?)
}

async fn follow(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    let threads = open_existing(object, request).await?;
    Follower::catching_up(object.active_run(), &threads, request, None)
        .await?
        .into_response()
}

async fn history(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    history::respond(&open_existing(object, request).await?, request).await
}

async fn list_activity(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    let threads = open_existing(object, request).await?;
    Ok(http::json_response(
        &audit(&threads, &request.thread).await?,
    )?)
}

async fn interrupts(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    Ok(http::json_response(
        &stored_interrupts(&object.storage.store(), &request.thread).await?,
    )?)
}

async fn delete(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    object
        .storage
        .metadata()
        .await?
        .ok_or_else(|| request.unknown_thread())?;
    object.delete().await?;
    object.note_change();
    Ok(http::json_response(&EmptyReply {})?)
}

async fn export(object: &ThreadObject, request: &ThreadRequest) -> Result<Response> {
    let log = open_existing(object, request)
        .await?
        .export(&request.thread, request.options.keep)
        .await?;
    object.settle(Expiry::Keep).await?;
    Ok(http::with_content_type(
        Response::ok(log)?,
        "application/jsonl",
    )?)
}

async fn export_fork(
    object: &ThreadObject,
    request: &ThreadRequest,
    step: Option<u64>,
) -> Result<Response> {
    let log = open_existing(object, request)
        .await?
        .branch(&request.thread, step)
        .await?;
    let mut response = Response::ok(log)?;
    response.headers_mut().set(
        GRAPH_HEADER,
        &form::escape(&graph_name(object, request).await?),
    )?;
    Ok(response)
}

async fn import(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    log: &str,
) -> Result<Response> {
    if !gate.is_own() {
        return Err(error!(
            Forbidden,
            "a thread cannot be imported for another user"
        ));
    }
    let graphs = object.graphs(&request.owner).await?;
    let name = match (request.action, request.options.graph.as_ref()) {
        (Action::ImportFork, Some(name)) => Ok(name.clone()),
        (_, asked) => graphs.name_for_import(exported_graph(log), asked),
    };
    gate.check(Deed::on_graph(AccessAction::Import, name.as_deref().ok()))
        .await?;
    let name = name?;
    let (graph, importer) = match request.action {
        Action::ImportFork => (graphs.of_thread(&name)?, None),
        _ => {
            let (context, user) = (
                request.context.clone().transpose()?,
                Some(request.owner.id.clone()),
            );
            (
                graphs.offered(&name)?,
                Some(Invocation {
                    context,
                    user,
                    ..Invocation::default()
                }),
            )
        }
    };
    let threads = object.threads(graph)?;
    let store = async {
        // This comes before anything is stored, so that the thread gets listed even if the object dies.
        object
            .mark_unsettled(request, Some(&name), object.storage.is_temporary().await?)
            .await?;
        let imported = threads
            .import(log, Some(request.thread.clone()), importer)
            .await;
        object
            .settle(if imported.is_ok() {
                Expiry::Renew
            } else {
                Expiry::Keep
            })
            .await?;
        imported.map_err(damage_as_invalid_input)?;
        threads.state(&request.thread).await
    };
    let state = object
        .exclusively(UnfinishedRun::Continue, Box::pin(store))
        .await?;
    Ok(http::json_response(&under_name(state, &threads, &name))?.with_status(201))
}

/// A stored log that cannot be read is the Worker's fault, but one that was sent is the caller's.
fn damage_as_invalid_input(error: Error) -> Error {
    match error.code {
        Code::ThreadDamaged | Code::ThreadTooNew => error!(InvalidInput, "{}", error.message),
        _ => error,
    }
}
