//! Looking at stored threads, and deleting them. [`list`](super::list), [`history`](super::history)
//! and [`export`](super::export) have more.

use std::rc::Rc;

use super::{
    definition::Graph,
    head::Head,
    inbox::mailbox::{INBOX_PREFIX, Mailbox},
    log::{HEAD_PREFIX, Log},
    opening::check_identity,
    report::ThreadInfo,
    run::Run,
    status::Status,
    thread::Thread,
    title::given_title,
    wait::Wait,
};
use crate::{
    error::{Code, Result},
    host::{Host, Store, form},
    json::{Json, Object},
};

const PRUNE_PAGE: usize = 100;

#[derive(Clone)]
pub struct Threads {
    pub host: Rc<dyn Host>,
    pub store: Rc<dyn Store>,
    pub graph: Rc<Graph>,
}

/// What a list shows of a thread on which no run is going on.
pub async fn stored_thread(store: &Rc<dyn Store>, id: &str) -> Result<Option<ThreadInfo>> {
    let log = Log::open(store, id).await?;
    match log.exists() {
        true => info_of(&log, u64::MAX).await.map(Some),
        false => Ok(None),
    }
}

async fn info_of(log: &Log, now: u64) -> Result<ThreadInfo> {
    let mut info = log.head.describe(&log.id, now);
    info.title = given_title(&*log.store, &log.id).await?.or(info.title);
    Ok(info)
}

/// The questions that wait for a person's answer. A thread that does not exist has none.
pub async fn stored_interrupts(store: &Rc<dyn Store>, id: &str) -> Result<Vec<Json>> {
    let open = |thread: &Thread| {
        let mut interrupts = thread.interrupts();
        interrupts.retain(|each| Wait::of(each).is_none());
        interrupts.iter().map(Json::encode).collect()
    };
    Log::open(store, id).await?.with_thread(open).await
}

/// Ends the lease of a run that is known to be dead. False if there was none.
pub async fn release(store: &Rc<dyn Store>, id: &str) -> Result<bool> {
    let mut log = Log::open(store, id).await?;
    Ok(log.head.lease.is_some()
        && log
            .commit(
                "",
                Head {
                    lease: None,
                    ..log.head.clone()
                },
            )
            .await?)
}

impl Threads {
    pub async fn state(&self, id: &str) -> Result<Json> {
        let log = Log::open(&self.store, id).await?.require()?;
        let (info, queued) = (
            info_of(&log, self.host.now()).await?,
            self.queued(&log).await?,
        );
        let describe = |thread: &Thread| {
            check_identity(&self.graph, id, thread)?;
            Ok(self.describe(&info, thread, queued))
        };
        log.with_thread(describe).await?
    }

    /// The same for a thread that `run` holds, which has it in memory.
    pub async fn state_during(&self, run: &Run) -> Result<Json> {
        let log = Log::open(&self.store, &run.state.thread_id)
            .await?
            .require()?;
        let (info, queued) = (
            info_of(&log, self.host.now()).await?,
            self.queued(&log).await?,
        );
        // Nobody is told of a record that a crash could lose.
        run.stored().await;
        if !run.state.journal.is_stored(run.length()) || run.has_ended() {
            return self.state(&run.state.thread_id).await;
        }
        Ok(self.describe(&info, &run.state.journal.thread(), queued))
    }

    async fn queued(&self, log: &Log) -> Result<usize> {
        if !log.head.may_have_inbox() {
            return Ok(0);
        }
        Ok(self.inbox(&log.id)?.open().await?.inbox().inputs.len())
    }

    fn describe(&self, info: &ThreadInfo, thread: &Thread, queued: usize) -> Json {
        Object::of(info)
            .and(&self.graph.summary(thread))
            .with("queued", &(queued > 0).then_some(queued))
            .end()
    }

    /// How many records the thread has.
    pub async fn length(&self, id: &str) -> Result<u64> {
        Log::open(&self.store, id)
            .await?
            .with_thread(|thread| thread.length)
            .await
    }

    /// False if there was no such thread. A damaged one can be deleted; one from a newer release
    /// cannot.
    pub async fn delete(&self, id: &str) -> Result<bool> {
        let mut mailbox = self.inbox(id)?.locate().await?;
        let mut log = Log::locate(&self.store, id).await?;
        for parsed in [log.parse_head(), mailbox.parse()] {
            match parsed {
                Err(error) if error.code != Code::ThreadDamaged => return Err(error),
                _ => {}
            }
        }
        log.check_idle(self.host.now())?;
        let exists = log.exists() || mailbox.exists();
        if exists && !mailbox.delete_with(&log).await? {
            return Err(log.busy());
        }
        Ok(exists)
    }

    /// Deletes the threads that have been idle for `idle_ms` and are done or moved away, or with
    /// `unfinished` all, but none that is to be woken. Events for a thread that never came go too.
    pub async fn prune(&self, idle_ms: u64, unfinished: bool) -> Result<Vec<String>> {
        let now = self.host.now();
        let is_old = |updated_at: u64| updated_at.saturating_add(idle_ms) <= now;
        let is_due = |head: &Head| {
            is_old(head.updated_at)
                && !head.is_held(now)
                && (unfinished || head.sealed || head.status == Status::Done)
        };
        let mut pruned = Vec::new();
        let looks_due =
            |id: &str, head: &str| Head::parse(id, head).is_ok_and(|head| is_due(&head));
        for id in self.ids_under(HEAD_PREFIX, &looks_due).await? {
            // A run may have come since the page was read.
            if let Some((log, mailbox)) = self.readable(&id).await?
                && log.exists()
                && is_due(&log.head)
                && mailbox.wakes_at().is_none()
                && mailbox.delete_with(&log).await?
            {
                pruned.push(id);
            }
        }
        for id in self.ids_under(INBOX_PREFIX, &|_, _| true).await? {
            if let Some((log, mailbox)) = self.readable(&id).await?
                && !log.exists()
                && is_old(mailbox.updated_at())
                && mailbox.wakes_at().is_none()
            {
                mailbox.delete_with(&log).await?;
            }
        }
        Ok(pruned)
    }

    /// The threads whose value under `prefix` is `wanted`.
    async fn ids_under(
        &self,
        prefix: &str,
        wanted: &dyn Fn(&str, &str) -> bool,
    ) -> Result<Vec<String>> {
        let (mut ids, mut after) = (Vec::new(), None);
        loop {
            let page = self
                .store
                .list(prefix, after.as_deref(), Some(PRUNE_PAGE))
                .await?;
            for (key, value) in &page {
                let id = form::unescape(key.strip_prefix(prefix).unwrap_or(key));
                ids.extend(wanted(&id, value).then_some(id));
            }
            after = page.last().map(|(key, _)| key.clone());
            if page.len() < PRUNE_PAGE {
                return Ok(ids);
            }
        }
    }

    /// `None` if either is damaged, or from a newer release.
    async fn readable(&self, id: &str) -> Result<Option<(Log, Mailbox)>> {
        let mut mailbox = self.inbox(id)?.locate().await?;
        let mut log = Log::locate(&self.store, id).await?;
        Ok((log.parse_head().is_ok() && mailbox.parse().is_ok()).then_some((log, mailbox)))
    }
}
