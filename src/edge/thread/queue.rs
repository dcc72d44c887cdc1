//! A caller whose input is queued. The alarm runs that, and the caller then follows its run.

use std::rc::Rc;

use super::{
    follow::Follower, idempotency::IdempotencyKey, object::ThreadObject, request::ThreadRequest,
    start::RunHandle, supervisor::UnfinishedRun,
};
use crate::{
    error::Result,
    graph::{Progress, Threads},
};

pub struct QueuedRun {
    pub threads: Threads,
    pub ticket: String,
}

impl QueuedRun {
    /// Resolves when the run has begun, or the thread has paused with the input still queued.
    pub async fn reached(
        &self,
        object: &Rc<ThreadObject>,
        request: &ThreadRequest,
    ) -> Result<RunHandle> {
        loop {
            let look = async { Ok((self.look(object, request).await?, object.changes.get())) };
            let (handle, seen) = object
                .exclusively(UnfinishedRun::Continue, Box::pin(look))
                .await?;
            if let Some(handle) = handle {
                return Ok(handle);
            }
            object
                .run_changed
                .until(&|| object.changes.get() != seen)
                .await;
        }
    }

    async fn look(
        &self,
        object: &ThreadObject,
        request: &ThreadRequest,
    ) -> Result<Option<RunHandle>> {
        let (Self { threads, ticket }, id) = (self, &request.thread);
        let active = object.active_run();
        let own = active
            .as_ref()
            .filter(|active| active.ticket.as_ref() == Some(ticket));
        let began_after = match own {
            Some(own) => own.run.began_after(),
            None => match threads.progress_of(id, ticket).await? {
                Progress::Begun { after, .. } => after,
                Progress::Queued if active.is_none() && threads.is_queue_held_up(id).await? => {
                    let (_, result) = threads.held_up(id).await?;
                    return Ok(Some(RunHandle::HeldUp(result)));
                }
                Progress::Queued => return Ok(None),
            },
        };
        let trace_id = own.map(|own| own.run.trace_id().into());
        let follower = Follower::catching_up(active, threads, request, Some(began_after)).await?;
        Ok(Some(RunHandle::Events(Box::new(
            follower.ending_with(trace_id, false),
        ))))
    }
}

/// For a cancel that names a run by its key: takes that out of the queue if it is there. Gives
/// whether the run that is going on is that one.
pub async fn withdraw(
    object: &Rc<ThreadObject>,
    request: &ThreadRequest,
    key: &str,
) -> Result<bool> {
    let earlier = IdempotencyKey::find(&request.own_key(key), &*object.storage.store()).await?;
    let (Some(earlier), active) = (earlier, object.active_run()) else {
        return Ok(false);
    };
    let Some(ticket) = &earlier.ticket else {
        return Ok(
            active.is_some_and(|active| Some(active.run.trace_id()) == earlier.trace_id.as_deref())
        );
    };
    if active.is_some_and(|active| active.ticket.as_ref() == Some(ticket)) {
        return Ok(true);
    }
    let inbox = object.inbox(&request.thread)?;
    object
        .change_inbox(request, None, Box::pin(inbox.withdraw(ticket)))
        .await?;
    object.note_change();
    Ok(false)
}
