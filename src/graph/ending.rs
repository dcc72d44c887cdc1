//! What ends a run from outside, and how its end is recorded.

use super::{
    context::GRACE_MS,
    doubt,
    inbox::nearby::Nearby,
    record::Ending,
    run_state::RunState,
    status::{Halt, Status, StopReason},
};
use crate::{
    error::{Code, Error, Result},
    host::timeout,
    json::Json,
};

/// How often a run looks whether another process wants it replaced.
const POLL_MS: u64 = 1000;
/// How long a run that is to give way waits for its writes in flight.
const WRITES_GRACE_MS: u64 = 3 * GRACE_MS;

pub(super) fn replaced() -> Error {
    error!(Aborted, "the run was replaced by new input").hint("The thread goes on with that input.")
}

/// Resolves when the inbox has a replacement that is not among `known`.
pub(super) async fn replacement(run: &RunState, nearby: &Nearby, known: &[String]) {
    let poll_ms = (!run.inbox.store.is_exclusive()).then_some(POLL_MS);
    loop {
        nearby.news(poll_ms).await;
        // A store that fails for good ends the run at its next commit.
        if let Ok(mailbox) = run.inbox.open().await
            && mailbox
                .inbox()
                .replacements()
                .any(|each| !known.contains(each))
        {
            return;
        }
    }
}

/// Lets no further write begin, and gives those in flight a moment to be recorded.
pub(super) async fn give_way(run: &RunState) {
    run.is_giving_way.set(true);
    let has_none_in_flight = || {
        let doubts = doubt::in_thread(&run.journal.thread());
        doubts.iter().all(|doubt| doubt.is_older_than(run))
    };
    let settled = run.journal.advanced.until(&has_none_in_flight);
    timeout(&*run.host, WRITES_GRACE_MS, settled).await;
}

pub(super) fn of(outcome: &Result<Halt>, run: &RunState) -> Ending {
    let plainly = |status| Ending {
        status,
        reason: None,
        stop: None,
        error: None,
        partial: run.partial.message(),
    };
    match outcome {
        Ok(Halt::Done) => plainly(Status::Done),
        Ok(Halt::Paused) => plainly(Status::Interrupted),
        Ok(Halt::Stopped(reason)) => Ending {
            reason: Some(*reason),
            stop: run
                .stop
                .get()
                .filter(|_| *reason == StopReason::Requested)
                .cloned(),
            ..plainly(Status::Stopped)
        },
        Err(error) if error.code == Code::Aborted => plainly(Status::Aborted),
        Err(error) => Ending {
            error: Some(Json::encode(error)),
            ..plainly(Status::Failed)
        },
    }
}
