//! Doing what is due on a thread, for nobody who waits: `wake`, and what follows a `send`.

use std::rc::Rc;

use super::{
    index::DueThread,
    nearby::Nearby,
    upcoming::{Next, Upcoming, has_dropped_input},
};
use crate::{
    error::{Code, Error, Result},
    graph::{Run, RunOptions, Status, Threads, event::Wanted, log::Log},
    host::Signal,
    json::Json,
};

/// How long a queued input is left to its own caller, who may have died.
const CALLERS_TURN_MS: u64 = 1000;
const LOOK_AGAIN_MS: u64 = 50;

/// Who does the jobs.
#[derive(Clone, Default)]
pub struct Attendant {
    /// The user of the graph's hub. A job of anyone else would run with the wrong logins and rules.
    pub user: Option<String>,
    /// A graph with no hub is the same for all users.
    pub serves_all: bool,
    /// The process is shutting down. A run is left for the next waker.
    pub abort: Signal,
}

#[derive(Default)]
pub struct Attended {
    /// How each run ended, or why it could not begin.
    pub runs: Vec<Json>,
    /// What is due next needs the graph of this user.
    pub needs_user: Option<Option<String>>,
    /// What is due could not begin, and will not before something is mended.
    pub is_stuck: bool,
}

impl Attendant {
    pub(super) fn may_do(&self, upcoming: &Upcoming) -> bool {
        self.serves_all || upcoming.user() == self.user.as_ref()
    }

    pub(super) fn run_options(&self, id: &str) -> RunOptions {
        RunOptions {
            thread: Some(id.into()),
            events: Wanted::none(),
            abort: self.abort.clone(),
            is_unattended: true,
            ..RunOptions::default()
        }
    }
}

/// What stands for a run's result where its failure cannot be thrown.
pub fn failed_run(id: &str, error: &Error) -> Json {
    let status = match error.code {
        Code::Aborted => Status::Aborted,
        _ => Status::Failed,
    };
    object! { "status": Json::encode(&status), "thread": id, "error": error }.end()
}

impl Attended {
    fn add_obstacle(&mut self, id: &str, error: &Error) {
        self.runs.push(failed_run(id, error));
        // A store that failed may work at the next try, and a refused input is gone.
        self.is_stuck = error.code != Code::StoreFailed && !has_dropped_input(error);
    }
}

impl Upcoming {
    /// `None` if another run was quicker.
    pub(super) async fn claim(self, options: RunOptions) -> Result<Option<Rc<Run>>> {
        let claimed = async {
            let run = self.open(options).await?;
            run.claim().await.map(|()| run)
        };
        match claimed.await {
            Err(error) if error.code == Code::ThreadBusy => Ok(None),
            claimed => claimed.map(Some),
        }
    }
}

impl Threads {
    /// As [`Threads::next`], but an input other than `own` is first left to the caller who queued
    /// it, for a while.
    pub(super) async fn next_in_turn(
        &self,
        id: &str,
        own: Option<&str>,
        schedules_until: u64,
    ) -> Result<Next> {
        let address = self.inbox(id)?;
        let (nearby, mut looks) = (Nearby::of(&address), 0);
        loop {
            let mailbox = address.open().await?;
            let first = mailbox.inbox().inputs.first();
            if !first.is_some_and(|first| first.awaited && Some(&*first.parcel.ticket) != own) {
                break;
            }
            let (head, now) = (Log::open(&self.store, id).await?.head, self.host.now());
            if head.is_held(now) {
                return Ok(Next::Busy);
            }
            // The looks are counted too, since the clock that wrote the head may be ahead of this
            // one.
            if now
                .saturating_sub(head.updated_at)
                .max(looks * LOOK_AGAIN_MS)
                >= CALLERS_TURN_MS
            {
                break;
            }
            looks += 1;
            nearby.news(Some(LOOK_AGAIN_MS)).await;
        }
        self.next(id, schedules_until).await
    }

    /// For an entry of the index that is due.
    pub async fn wake(&self, due: &DueThread, attendant: &Attendant) -> Attended {
        let mut attended = Attended::default();
        if due.owner.as_deref() != self.store.owner() {
            attended.needs_user = Some(due.owner.clone());
            return attended;
        }
        let checked = async { self.inbox(&due.thread)?.check_entry(&due.key).await };
        match checked.await {
            Ok(true) => return self.attend(&due.thread, attendant, self.host.now()).await,
            Ok(false) => {}
            Err(error) => attended.add_obstacle(&due.thread, &error),
        }
        attended
    }

    /// Runs the thread's jobs one after another, until none is due or someone else has the thread.
    pub async fn attend(&self, id: &str, attendant: &Attendant, schedules_until: u64) -> Attended {
        let mut attended = Attended::default();
        let done = self.do_jobs(id, attendant, schedules_until, &mut attended);
        if let Err(error) = done.await {
            attended.add_obstacle(id, &error);
        }
        attended
    }

    async fn do_jobs(
        &self,
        id: &str,
        attendant: &Attendant,
        schedules_until: u64,
        attended: &mut Attended,
    ) -> Result<()> {
        while !attendant.abort.is_raised()
            && let Next::Due(upcoming) = self.next_in_turn(id, None, schedules_until).await?
        {
            if upcoming.is_of_another_graph() {
                attended.is_stuck = true;
                break;
            }
            if !attendant.may_do(&upcoming) {
                attended.needs_user = Some(upcoming.user().cloned());
                break;
            }
            let Some(run) = upcoming.claim(attendant.run_options(id)).await? else {
                continue;
            };
            let outcome = run.finish().await;
            attended
                .runs
                .push(outcome.unwrap_or_else(|error| failed_run(id, &error)));
            // A run that could not store its end is left for later, or it would be tried for ever.
            if run.stored_end().is_none() || !run.has_sequel(schedules_until) {
                break;
            }
        }
        Ok(())
    }
}
