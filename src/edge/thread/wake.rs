//! Starting the run that a thread's inbox or one of its waits calls for.

use std::rc::Rc;

use super::{
    active_run::ActiveRun, listing::Expiry, metadata::Metadata, object::ThreadObject,
    supervisor::run_log_line,
};
use crate::{
    error::{Code, Error, Result},
    graph::{Next, has_dropped_input},
};

/// The user has as many runs as they may, and one of those will end soon.
const CROWDED_RETRY_MS: u64 = 2000;
/// The code has changed, or one of the app's functions fails. A deploy may mend that.
const OBSTACLE_RETRY_MS: u64 = 60_000;

impl ThreadObject {
    /// Launches the job that is due, or else sets the alarm for the next. One that cannot begin is
    /// tried again later. Call it with the lock, while no run is going on.
    pub async fn start_due_job(self: &Rc<Self>) -> Result<()> {
        let Some(metadata) = self.storage.metadata().await? else {
            return Ok(());
        };
        let obstacle = match self.launch_due_job(&metadata).await {
            Ok(true) => return Ok(()),
            Ok(false) => None,
            Err(obstacle) => Some(obstacle),
        };
        self.settle(Expiry::Keep).await?;
        if let Some(obstacle) = obstacle {
            self.postpone(&obstacle).await?;
        }
        self.note_change();
        Ok(())
    }

    async fn launch_due_job(self: &Rc<Self>, metadata: &Metadata) -> Result<bool> {
        let Some(graph) = self.storage.graph_name(&metadata.thread).await? else {
            return Ok(false);
        };
        let threads = self.threads_of_owner(metadata, &graph).await?;
        let Next::Due(job) = threads.next(&metadata.thread, u64::MAX).await? else {
            return Ok(false);
        };
        let active = ActiveRun::of_job(*job, &metadata.thread).await?;
        let traceparent = Some(active.run.traceparent().into());
        self.save_metadata(Metadata {
            unsettled: true,
            is_run: Some(true),
            traceparent: traceparent.clone(),
            ..metadata.clone()
        })
        .await?;
        let max_running = Some(self.service.rules()?.runs_at_once);
        self.list_as_running(&metadata.user, &active.run, Some(graph), max_running)
            .await?;
        let line = run_log_line(&*threads.host, &metadata.user, traceparent);
        self.launch(&active, &threads, line);
        Ok(true)
    }

    async fn postpone(&self, obstacle: &Error) -> Result<()> {
        let Some(mut metadata) = self.storage.metadata().await? else {
            return Ok(());
        };
        let host = self.service.rules()?.host.clone();
        let mut line = run_log_line(&*host, &metadata.user, None);
        line.set_error(obstacle);
        line.print(&*host);
        let wait_ms = match obstacle.code {
            Code::RateLimited => CROWDED_RETRY_MS,
            _ if has_dropped_input(obstacle) => 0,
            _ => OBSTACLE_RETRY_MS,
        };
        metadata.wakes_at = metadata.wakes_at.map(|at| at.max(host.now() + wait_ms));
        self.save_metadata(metadata).await
    }
}
