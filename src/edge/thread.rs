//! The Durable Object that stores one thread and runs its graph.

use std::rc::Rc;

use futures::{FutureExt, StreamExt, channel::oneshot, stream};

use worker::{DurableObject, Env, Method, Request, RequestInit, Response, State, durable_object};

use super::{
    app::{AGENT, App, TOKEN_USER},
    http, storage,
};
use crate::{
    error::Result,
    graph::{Run, RunOptions, Start, Threads, graph_name},
    host::{OnDrop, Store},
    json::Json,
};

/// Hands a request to its thread's object, which finds the id in the query.
pub async fn forward(request: &mut Request, env: &Env, id: &str) -> Result<Response> {
    let mut url = request.url()?;
    url.query_pairs_mut().clear().append_pair("thread", id);
    let mut init = RequestInit::new();
    init.with_method(request.method());
    init.headers.set("accept", &request.headers().get("accept")?.unwrap_or_default())?;
    if request.method() == Method::Post {
        init.with_body(Some(http::body_text(request).await?.into()));
    }
    let object = storage::object(env, "THREADS", &format!("{TOKEN_USER}/{id}"))?;
    Ok(object.fetch_with_request(Request::new_with_init(url.as_str(), &init)?).await?)
}

#[durable_object(fetch)]
pub struct WaypostThread {
    env: Env,
    store: Rc<dyn Store>,
}

impl DurableObject for WaypostThread {
    fn new(state: State, env: Env) -> Self {
        Self { env, store: storage::store_of(&state) }
    }

    async fn fetch(&self, request: Request) -> worker::Result<Response> {
        self.serve(request).await.or_else(|error| http::error_response(&error))
    }
}

impl WaypostThread {
    async fn serve(&self, mut request: Request) -> Result<Response> {
        let (app, id) = (App::of(&self.env)?, http::query(&request, "thread").unwrap_or_default());
        let (host, store) = (app.hub.host.clone(), self.store.clone());
        let known = graph_name(&store, &id).await?;
        let unknown = || error!(UnknownThread, "there is no thread \"{id}\"");
        if request.method() == Method::Get {
            let graph = app.graph(&known.ok_or_else(unknown)?)?;
            return Ok(http::json_response(&Threads { host, store, graph }.state(&id).await?)?);
        }
        let (start, named) = read_run(&mut request).await.map_err(http::blame_caller)?;
        if known.is_none() && matches!(start, Start::Resume(_)) {
            return Err(unknown());
        }
        let graph = app.graph(named.or(known).as_deref().unwrap_or(AGENT))?;
        app.hub.connect().await?;
        let streams = request.headers().get("accept")?.is_some_and(|accept| accept.contains("text/event-stream"));
        let options = RunOptions { thread: Some(id), events: (!streams).then(Vec::new), ..RunOptions::default() };
        let run = Run::open(&host, &store, &graph, start, options).await?;

        // A task of its own, so that the run goes on when the client has gone.
        let (sender, finished) = oneshot::channel();
        let running = run.clone();
        host.spawn(async move { _ = sender.send(running.finish().await) }.boxed_local());
        let finished = finished.map(|outcome| outcome.unwrap_or_else(|_| Err(error!(Internal, "the run vanished"))));
        Ok(if streams { event_stream(run, finished)? } else { http::json_response(&finished.await?)? })
    }
}

async fn read_run(request: &mut Request) -> Result<(Start, Option<String>)> {
    let body = http::json_body(request).await?;
    body.only("input graph resume discardPending")?;
    let start = match (body.get("input").is_set(), body.get("resume")) {
        (true, answers) if answers.is_set() => return Err(body.mistake("has both `input` and `resume`")),
        (_, answers) if answers.is_set() => Start::resume(&answers)?,
        _ => Start::input(&body)?,
    };
    Ok((start, body.get("graph").string()?))
}

/// The run's events, ending in `end` or, since the status has been sent by then, in `error`.
fn event_stream(run: Rc<Run>, finished: impl Future<Output = Result<Json>> + 'static) -> worker::Result<Response> {
    let reader_left = OnDrop::new({
        let run = run.clone();
        move || run.discard_events()
    });
    let batches = stream::unfold((run, reader_left), |(run, reader_left)| async move {
        let events = run.events().await;
        (!events.is_empty()).then_some((events, (run, reader_left)))
    });
    let failure =
        finished.map(|outcome| outcome.err().map(|error| vec![object! { "type": "error", "error": error }.end()]));
    let frames = batches.chain(stream::once(failure).filter_map(std::future::ready)).map(|events| {
        let frames = events.iter().map(|event| ["data: ", &event.line(), "\n\n"].concat());
        Ok::<_, worker::Error>(frames.collect::<String>())
    });
    http::typed(Response::from_stream(frames)?, "text/event-stream")
}
