//! Input that goes back to an earlier message. The log only grows: a record says what is dropped.

use super::{
    activity::Past, definition::Graph, invocation::Invocation, log::Log, record::Record,
    state::State,
};
use crate::{error::Result, json::Json};

pub struct Rewind {
    /// How many messages stay.
    pub keep: usize,
    /// Applied once the others have gone.
    pub update: Json,
}

/// Finds the message that the caller named, in the thread's present state.
pub(super) type Rewinder = fn(&Json, &State, &Past) -> Result<Rewind>;

/// The record that goes back as `invocation` asks, if it does.
pub(super) async fn record_for(
    graph: &Graph,
    log: &Log,
    state: &State,
    invocation: &Invocation,
) -> Result<Option<Record>> {
    let Some(target) = &invocation.rewind else {
        return Ok(None);
    };
    let Some(rewinder) = graph.rewinder.filter(|_| graph.has_messages()) else {
        return Err(error!(
            InvalidInput,
            "only a graph with `messages` takes `rewind`"
        ));
    };
    let Rewind { keep, update } = rewinder(target, state, &Past::read(graph, log).await?)?;
    Ok(Some(Record::Rewind { keep, update }))
}
