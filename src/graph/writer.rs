//! Storing a run's [journal](super::journal) under a lease. One commit is in flight at a time, and
//! takes all that has gathered since the last.

use std::rc::Rc;

use super::{
    head::{Head, Lease},
    inbox::{
        agenda::{Job, Planned, next_job},
        contents::Taking,
        mailbox::{Addition, Draft, Mailbox},
    },
    journal::{Batch, Journal},
    line,
    log::{Log, lease_lost},
    record::Record,
    status::Status,
    wait::Waiting,
};
use crate::{
    error::{Code, Error, Result},
    host::{Host, race, random_id},
};

/// The one holder of a store knows when its run has died, and need not pay to keep renewing a
/// lease.
const EXCLUSIVE_LEASE_MS: u64 = 24 * 60 * 60 * 1000;

pub struct Writer {
    host: Rc<dyn Host>,
    pub log: Log,
    mailbox: Mailbox,
    lease_ms: u64,
    /// Set once the lease has been taken.
    holder: Option<String>,
}

impl Writer {
    pub fn new(log: Log, mailbox: Mailbox, lease_ms: u64) -> Self {
        Self {
            host: mailbox.address.host.clone(),
            lease_ms: match log.store.is_exclusive() {
                true => EXCLUSIVE_LEASE_MS,
                false => lease_ms,
            },
            log,
            mailbox,
            holder: None,
        }
    }

    /// Stores records as they come, and renews the lease even when none do.
    pub async fn write_all(&mut self, journal: &Journal, on_stored: &dyn Fn()) -> Result<()> {
        if journal.deferred {
            journal.has_work().await;
            journal.check()?;
            let status = journal.thread().status();
            if !matches!(status, Status::Interrupted | Status::Stopped) {
                return Ok(());
            }
        }
        let mut renewal = None;
        loop {
            // One timer outlasts many commits.
            let is_due = async {
                renewal
                    .get_or_insert_with(|| self.host.sleep((self.lease_ms / 3).max(1)))
                    .await;
                renewal = None;
            };
            race(journal.has_work(), is_due).await;
            let is_last = journal.is_closing();
            self.commit(journal).await?;
            on_stored();
            if is_last {
                self.save_fold(journal).await;
                return Ok(());
            }
        }
    }

    /// A fold only spares reading, so the run does not fail with it.
    async fn save_fold(&self, journal: &Journal) {
        let is_all_stored = journal.is_stored(journal.thread().length);
        let change = is_all_stored.then(|| self.log.fold_to_save(&journal.thread()));
        if let Some(change) = change.flatten() {
            _ = self.log.store.commit(change).await;
        }
    }

    /// What the thread is to do next, once the run has ended.
    pub fn sequel(&self, journal: &Journal) -> Option<Planned> {
        self.mailbox.wakes_at()?;
        let planned = next_job(&journal.thread(), self.mailbox.inbox(), false)?;
        // A timer that has only just run out is a waker's business.
        (!matches!(planned.job, Job::Resume) || planned.at == 0).then_some(planned)
    }

    pub async fn commit(&mut self, journal: &Journal) -> Result<()> {
        let holder = self.holder.clone();
        let holder = holder.unwrap_or_else(|| random_id(&*self.host));
        match self.try_commit(journal, &holder).await {
            Ok(true) => {
                self.holder = Some(holder);
                Ok(())
            }
            Ok(false) if self.holder.is_some() => Err(lease_lost(&self.log.id)),
            Ok(false) => Err(self.log.busy()),
            Err(error) => Err(self.release(error).await),
        }
    }

    async fn try_commit(&mut self, journal: &Journal, holder: &str) -> Result<bool> {
        journal.check()?;
        let (closing, length, now) = (
            journal.is_closing(),
            journal.thread().length,
            self.host.now(),
        );
        let Batch { records, takings } = journal.take_batch();
        // If the run dies, its thread is woken all the same for its waits and for what its inbox
        // has.
        let has_more = self.holder.is_none() && self.mailbox.inbox().parcels().next().is_some();
        let deadlines = records.iter().filter_map(deadline_of);
        let deadline = deadlines.chain(has_more.then_some(now)).min();
        let mut time = Some(now);
        let write = |record| line::write_with_time(record, time.take());
        let text: String = records.into_iter().map(write).collect();
        let status = journal.thread().status();
        let head = Head {
            status,
            updated_at: now,
            lease: (!closing).then(|| Lease {
                holder: holder.into(),
                until: now + self.lease_ms,
            }),
            waiting: (closing && status == Status::Interrupted)
                .then(|| Waiting::of(&journal.thread()))
                .flatten(),
            ..self.log.head.clone()
        };
        if closing && head.temporary && status == Status::Done && self.drop_thread().await? {
            journal.note_stored(length, 0);
            return Ok(true);
        }
        let is_applied = if closing || deadline.is_some() || !takings.is_empty() {
            let edit = |draft: &mut Draft| {
                let has_all = takings.iter().all(|each: &Taking| draft.inbox.take(each));
                match closing {
                    true => plan_ahead(draft, journal, now),
                    false => deadline.into_iter().for_each(|at| draft.wake_by(at)),
                }
                Ok(has_all)
            };
            let (log, text) = (&mut self.log, &text);
            let addition = Addition { log, text, head };
            self.mailbox.commit_with_log(addition, &edit).await?
        } else {
            self.log.commit(&text, head).await?
        };
        if is_applied {
            journal.note_stored(length, text.len());
        }
        if is_applied && closing {
            journal.note_written(&self.log);
        }
        Ok(is_applied)
    }

    /// False if the thread must stay for what it has been given to run, or has changed.
    async fn drop_thread(&mut self) -> Result<bool> {
        self.mailbox = self.mailbox.address.open().await?;
        Ok(!self.mailbox.inbox().has_runs_ahead() && self.mailbox.delete_with(&self.log).await?)
    }

    /// A store that is too full for a record may still take a shorter head, and then nobody waits
    /// out the lease.
    async fn release(&mut self, error: Error) -> Error {
        if self.holder.is_some() && error.code == Code::StoreFailed {
            let head = Head {
                lease: None,
                ..self.log.head.clone()
            };
            _ = self.log.commit("", head).await;
        }
        error
    }
}

fn deadline_of(record: &Record) -> Option<u64> {
    match record {
        Record::Wait { wait, .. } => wait.until,
        _ => None,
    }
}

/// A run that ends with no end in the log was left for a waker, if one was to come at all.
fn plan_ahead(draft: &mut Draft, journal: &Journal, now: u64) {
    let planned = next_job(&journal.thread(), &draft.inbox, draft.wakes_at.is_some());
    draft.wakes_at = planned.map(|planned| planned.at.max(now));
}
