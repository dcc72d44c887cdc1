//! Seeing a run through to its end: launching it, stopping it, and resuming it after a crash.

use std::rc::Rc;

use futures::lock::MutexGuard;

use super::{active_run::ActiveRun, listing::Expiry, metadata::Metadata, object::ThreadObject};
use crate::{
    edge::log::{LogLine, LoggedStatus, Subject},
    error::{Code, Result},
    graph::{Invocation, Start, Status, Threads, release, stored_thread},
    host::{Host, Trace, Work},
};

/// A run that takes its object down each time is left for a person to resume.
const MAX_RECOVERIES: u64 = 10;

/// What a request wants done with a run that is going on, or that died with its object.
#[derive(Clone, Copy, PartialEq)]
pub enum UnfinishedRun {
    Continue,
    Stop,
}

/// The line that the Worker's log gets when the run ends.
pub fn run_log_line(host: &dyn Host, user: &str, traceparent: Option<String>) -> LogLine {
    let mut line = LogLine::begin(Subject::Run, &Trace::of(host, traceparent), host);
    line.user = Some(user.into());
    line
}

impl ThreadObject {
    /// Does `work` while no other request or alarm is at work, after dealing with any unfinished
    /// run.
    pub async fn exclusively<T>(
        self: &Rc<Self>,
        unfinished: UnfinishedRun,
        work: Work<'_, T>,
    ) -> Result<T> {
        let _lock = self.acquire_lock(unfinished).await;
        self.recover(unfinished).await?;
        let outcome = work.await;
        self.clear_if_empty().await?;
        outcome
    }

    /// Asking after a thread that does not exist must leave nothing stored. Call it with the lock.
    pub async fn clear_if_empty(&self) -> Result<()> {
        match self.storage.metadata().await? {
            None => self.delete().await,
            Some(_) => Ok(()),
        }
    }

    /// First waits out a run that is to be stopped, or that has already written its last record.
    async fn acquire_lock(&self, unfinished: UnfinishedRun) -> MutexGuard<'_, ()> {
        loop {
            let lock = self.lock.lock().await;
            let ending = self
                .active_run()
                .filter(|active| unfinished == UnfinishedRun::Stop || active.run.has_ended());
            let Some(ending) = ending else { return lock };
            ending.abort.raise();
            // The run needs the lock to end.
            drop(lock);
            ending.ended.raised().await;
        }
    }

    /// The run is a task of its own, so that it goes on when its client has gone.
    pub fn launch(self: &Rc<Self>, active: &Rc<ActiveRun>, threads: &Threads, line: LogLine) {
        self.launched_at.set(threads.host.now());
        self.active_run.replace(Some(active.clone()));
        self.note_change();
        threads.host.spawn(Box::pin(self.clone().run_to_end(
            active.clone(),
            threads.host.clone(),
            line,
        )));
    }

    async fn run_to_end(
        self: Rc<Self>,
        active: Rc<ActiveRun>,
        host: Rc<dyn Host>,
        mut line: LogLine,
    ) {
        let outcome = self.meter.clone().over(Box::pin(active.finish())).await;
        match &outcome {
            Ok(_) => line.status = Some(LoggedStatus::Run(active.run.status())),
            Err(error) => line.set_error(error),
        }
        let _lock = self.lock.lock().await;
        self.active_run.take();
        // If this fails the thread stays unsettled, and the alarm tries again.
        _ = self.settle(Expiry::Renew).await;
        line.print(&*host);
        active.end(outcome);
        self.note_change();
    }

    /// Resumes or settles the work that was unfinished when the object died, if there was any.
    async fn recover(self: &Rc<Self>, unfinished: UnfinishedRun) -> Result<()> {
        let Some(metadata) = self.storage.metadata().await? else {
            return Ok(());
        };
        if self.active_run().is_some() {
            return Ok(());
        }
        // Only this object can reach its storage, so whoever holds the lease is dead, or has failed
        // to store its end.
        let released = release(&self.storage.store(), &metadata.thread).await;
        if !metadata.unsettled {
            return Ok(());
        }
        let had_lease = released?;
        // An earlier recovery may have released the lease, and died before its run took a new one.
        let was_running =
            metadata.is_run == Some(true) && (had_lease || metadata.recoveries.is_some());
        let may_resume = was_running
            && unfinished == UnfinishedRun::Continue
            && metadata.recoveries.unwrap_or(0) < MAX_RECOVERIES;
        let info = stored_thread(&self.storage.store(), &metadata.thread).await?;
        match info
            .filter(|info| may_resume && info.status == Status::Crashed)
            .and_then(|info| metadata.graph.clone().or(info.graph))
        {
            Some(graph) => self.resume_crashed(metadata, graph).await,
            None => self.settle(Expiry::Renew).await,
        }
    }

    async fn resume_crashed(self: &Rc<Self>, metadata: Metadata, graph: String) -> Result<()> {
        let earlier = metadata.recoveries.unwrap_or(0);
        let counted = |recoveries| Metadata {
            recoveries: Some(recoveries),
            ..metadata.clone()
        };
        // The attempt is counted before it is made, since it may take the object down.
        self.save_metadata(counted(earlier + 1)).await?;
        let (threads, active) = match self.reopen(&metadata, &graph).await {
            Ok(opened) => opened,
            // The code has changed. The thread stays as it is, for a person to resume.
            Err(error) if matches!(error.code, Code::ThreadMismatch | Code::UnknownGraph) => {
                let host = self.service.rules()?.host.clone();
                let mut line = run_log_line(&*host, &metadata.user, metadata.traceparent.clone());
                line.set_error(&error);
                line.print(&*host);
                return self.settle(Expiry::Renew).await;
            }
            // A bad deploy may be mended at any time, so waiting for that uses up no attempts.
            Err(error) => {
                return self
                    .storage
                    .put_metadata(counted(earlier))
                    .await
                    .and(Err(error));
            }
        };
        let mut line = run_log_line(&*threads.host, &metadata.user, metadata.traceparent.clone());
        line.recoveries = Some(earlier + 1);
        self.list_as_running(&metadata.user, &active.run, Some(graph), None)
            .await?;
        self.refill_subrequests()?;
        self.launch(&active, &threads, line);
        Ok(())
    }

    /// For a run that no request asks for.
    pub async fn threads_of_owner(&self, metadata: &Metadata, graph: &str) -> Result<Threads> {
        let owner = metadata.owner();
        let _hub = self.service.app()?.hub_of(&owner).await?;
        self.threads(self.graphs(&owner).await?.of_thread(graph)?)
    }

    async fn reopen(&self, metadata: &Metadata, graph: &str) -> Result<(Threads, Rc<ActiveRun>)> {
        let threads = self.threads_of_owner(metadata, graph).await?;
        let (start, traceparent) = (
            Start::Resume(Default::default()),
            metadata.traceparent.clone(),
        );
        let active = ActiveRun::open(
            &threads,
            &metadata.thread,
            start,
            traceparent,
            Invocation::default(),
        )
        .await?;
        Ok((threads, active))
    }
}
