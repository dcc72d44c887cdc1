//! Runs over the AG-UI protocol.
//!
//! [`input`] turns the client's request into the start of a run, and [`translate`] turns that run's
//! events into AG-UI's, which are in [`event`]. Start reading at [`respond`].

mod event;
mod input;
mod translate;

use std::rc::Rc;

use futures::{StreamExt, stream};
use worker::Response;

use self::{input::RunAgentInput, translate::Translator};
use super::{
    idempotency::IdempotencyKey,
    object::ThreadObject,
    request::ThreadRequest,
    start::{RunHandle, RunInput, RunRequest, StartedRun, start_run},
};
use crate::{
    edge::{body, gate::Gate, http},
    error::Result,
    graph::{IfBusy, Invocation},
};

/// Answers `POST /ag-ui`.
pub async fn respond(
    object: &Rc<ThreadObject>,
    gate: &Gate<'_>,
    request: &ThreadRequest,
    body: &str,
) -> Result<Response> {
    let input: RunAgentInput = body::parse(body)?;
    let run = RunRequest {
        graph: input
            .graph
            .clone()
            .or_else(|| request.options.graph.clone()),
        // A client that sends the same `runId` again is retrying.
        key: Some(IdempotencyKey::new(
            &format!("ag-ui {}", input.run_id),
            &input.json,
        )),
        wants_stream: true,
        if_busy: IfBusy::Refuse,
        invocation: Invocation::default(),
        input: RunInput::FromState(&|graph, thread| input.to_start(graph, thread)),
    };
    let StartedRun {
        is_agent,
        handle: RunHandle::Events(follower),
    } = start_run(object, gate, request, run).await?
    else {
        return Err(error!(Internal, "the run has no events"));
    };
    // The agents of a flow are its nodes, and so lie one level down.
    let agent_depth = usize::from(!is_agent);
    let mut translator = Translator::new(request.thread.clone(), input.run_id.clone(), agent_depth);
    let opening = translator.take_frames();
    let frames = follower
        .only(&translate::EVENT_TYPES)
        .batches()
        .map(move |batch| {
            batch
                .iter()
                .for_each(|numbered| translator.translate(&numbered.event));
            translator.take_frames()
        });
    http::event_stream(stream::iter([opening]).chain(frames))
}
