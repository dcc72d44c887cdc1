//! Keeping the user's list of threads, and the thread's expiry, in step with the thread.
//!
//! The list is in another object, so no commit can change both. The thread is therefore marked as
//! unsettled before it changes, and settled once the list has been told. If the object dies in
//! between, the next alarm or request finds the mark and finishes the job.

use worker::Date;

use super::{
    metadata::Metadata,
    object::ThreadObject,
    request::{Action, ThreadRequest},
};
use crate::{
    error::Result,
    graph::{Run, Status, ThreadInfo, given_title, stored_thread},
};

/// How long a temporary thread outlives its run, and so how long that run's idempotency key holds.
const TEMPORARY_TTL_MS: u64 = 24 * 60 * 60 * 1000;

/// How long events wait for their thread to begin, unless `threadTtlMs` says.
const EARLY_EVENTS_TTL_MS: u64 = 30 * TEMPORARY_TTL_MS;

/// What settling does to the time at which the thread is deleted.
#[derive(Clone, Copy)]
pub enum Expiry {
    /// The thread was used, so its time to live begins again.
    Renew,
    Keep,
}

impl ThreadObject {
    /// `graph` is taken only by a thread that has none yet.
    pub async fn mark_unsettled(
        &self,
        request: &ThreadRequest,
        graph: Option<&str>,
        temporary: bool,
    ) -> Result<()> {
        if self.active_run().is_some() {
            return Err(request.busy());
        }
        let metadata = Metadata {
            user: request.owner.key.clone(),
            owner: Some(request.owner.clone()),
            graph: self
                .storage
                .graph_name(&request.thread)
                .await?
                .or(graph.map(Into::into)),
            thread: request.thread.clone(),
            temporary,
            unsettled: true,
            is_run: Some(matches!(request.action, Action::Run)),
            traceparent: Some(request.traceparent.clone()),
            expires_at: self
                .storage
                .metadata()
                .await?
                .and_then(|earlier| earlier.expires_at),
            ..Metadata::default()
        };
        self.save_metadata(metadata).await
    }

    /// Counts the run against its user. Fails if they have `max_running` other runs.
    pub async fn list_as_running(
        &self,
        user: &str,
        run: &Run,
        graph: Option<String>,
        max_running: Option<u64>,
    ) -> Result<()> {
        let now = Date::now().as_millis();
        self.listed_at.set(now);
        let given = given_title(&*self.storage.store(), run.thread_id()).await?;
        let info = ThreadInfo {
            thread: run.thread_id().into(),
            graph,
            title: given.or(run.title.clone()),
            status: Status::Running,
            updated_at: Some(now),
            sealed: Some(false),
            waiting: None,
        };
        self.service
            .user(user)
            .list_thread(&info, None, max_running)
            .await
    }

    /// Tells the user's list how the thread stands. Does nothing while a run is going on.
    pub async fn settle(&self, expiry: Expiry) -> Result<()> {
        let (Some(metadata), None) = (self.storage.metadata().await?, self.active_run()) else {
            return Ok(());
        };
        let rules = self.service.rules()?;
        let inbox = self.inbox(&metadata.thread)?;
        let Some(mut info) = stored_thread(&self.storage.store(), &metadata.thread).await? else {
            return match inbox.exists().await? {
                true => self.settle_early_events(metadata).await,
                false => self.delete().await,
            };
        };
        let wakes_at = inbox.wakes_at().await?;
        info.graph = metadata.graph.clone().or(info.graph);
        // A temporary thread that waits for someone is kept like any other.
        let is_disposable = metadata.temporary
            && wakes_at.is_none()
            && !matches!(info.status, Status::Interrupted | Status::Stopped);
        let ttl_ms = rules
            .thread_ttl_ms
            .into_iter()
            .chain(is_disposable.then_some(TEMPORARY_TTL_MS))
            .min();
        let renewed = ttl_ms.map(|ttl_ms| rules.host.now().saturating_add(ttl_ms));
        let expires_at = match expiry {
            // Its time to live begins when it has nothing more to be woken for.
            _ if wakes_at.is_some() => None,
            Expiry::Renew => renewed,
            Expiry::Keep => metadata.expires_at.or(renewed),
        };
        let user = self.service.user(&metadata.user);
        if is_disposable && info.status == Status::Done {
            user.unlist_thread(&metadata.thread, true).await?;
        } else {
            user.list_thread(&info, expires_at, None).await?;
        }
        self.save_metadata(metadata.settled(expires_at, wakes_at))
            .await
    }

    /// Events for a thread that has not begun are not listed. They expire, and go with their user.
    async fn settle_early_events(&self, metadata: Metadata) -> Result<()> {
        let rules = self.service.rules()?;
        let expires_at = rules
            .host
            .now()
            .saturating_add(rules.thread_ttl_ms.unwrap_or(EARLY_EVENTS_TTL_MS));
        let user = self.service.user(&metadata.user);
        user.unlist_thread(&metadata.thread, true).await?;
        let metadata = Metadata {
            graph: None,
            ..metadata.settled(Some(expires_at), None)
        };
        self.save_metadata(metadata).await
    }

    /// Takes the thread out of its user's list, and then empties the object.
    pub async fn delete(&self) -> Result<()> {
        if let Some(metadata) = self.storage.metadata().await? {
            self.service
                .user(&metadata.user)
                .unlist_thread(&metadata.thread, false)
                .await?;
        }
        self.storage.clear().await?;
        self.schedule_alarm().await
    }
}
