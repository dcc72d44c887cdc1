//! What a thread's object does when its alarm fires.
//!
//! An object has only one alarm. It serves as the heartbeat of a run, as the next invocation of a
//! run that has used up its subrequests, as the time of a wait or a schedule, and as the expiry of
//! an idle thread. [`ThreadObject::schedule_alarm`] chooses among them.

use std::rc::Rc;

use super::{object::ThreadObject, supervisor::UnfinishedRun};
use crate::{
    edge::user::RUN_LAPSES_MS,
    error::Result,
    host::{Clock, timeout},
};

impl ThreadObject {
    pub async fn on_alarm(self: &Rc<Self>) -> Result<()> {
        self.refill_subrequests()?;
        let host = self.service.rules()?.host.clone();
        self.exclusively(
            UnfinishedRun::Continue,
            Box::pin(self.beat_wake_or_expire(&*host)),
        )
        .await?;
        // The run's subrequests count against this invocation, so it stays open while it is of use.
        let is_of_no_use = || self.meter.is_starved() || self.active_run().is_none();
        timeout(
            &*host,
            self.heartbeat_ms(),
            self.run_changed.until(&is_of_no_use),
        )
        .await;
        Ok(())
    }

    /// Shows the followers and the user's object that a run is alive, starts one that is due, or
    /// deletes an expired thread.
    async fn beat_wake_or_expire(self: &Rc<Self>, clock: &dyn Clock) -> Result<()> {
        let Some(metadata) = self.storage.metadata().await? else {
            return Ok(());
        };
        if let Some(active) = self.active_run() {
            active.ping();
            if clock.now() > self.listed_at.get() + RUN_LAPSES_MS / 3 {
                let graph = self.storage.graph_name(&metadata.thread).await?;
                self.list_as_running(&metadata.user, &active.run, graph, None)
                    .await?;
            }
        } else if metadata.wakes_at.is_some_and(|at| at <= clock.now()) {
            self.start_due_job().await?;
        } else if metadata.expires_at.is_some_and(|at| at <= clock.now()) {
            return self.delete().await;
        }
        self.schedule_alarm().await
    }
}
