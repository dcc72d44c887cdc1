//! Finding the job that is due on a thread, and making a run of it.

use std::rc::Rc;

use super::{
    agenda::{Job, Planned, next_job},
    contents::{Parcel, Taking},
    mailbox::{Draft, Mailbox},
};
use crate::{
    error::{Code, Error, Result},
    graph::{
        Invocation, Run, RunOptions, Start, Threads,
        log::Log,
        opening::check_identity,
        run::{Beginning, Purpose},
        thread::Thread,
    },
    json::{Fields, Json},
};

pub enum Next {
    /// A run holds the thread, and plans what follows when it ends.
    Busy,
    /// Nothing is due, and the thread's alarm is set for when something is.
    Idle,
    Due(Box<Upcoming>),
}

/// A job, with the thread as it was when that was found.
pub struct Upcoming {
    threads: Threads,
    log: Log,
    thread: Thread,
    mailbox: Mailbox,
    job: Job,
}

/// What the parcel of a queued or a scheduled input holds.
pub(super) fn packed_input(input: &Json, invocation: &Invocation) -> Json {
    let packed = object! {
        "input": input, "context": invocation.context, "tools": invocation.tools,
        "chat": invocation.is_chat.then_some(true), "rewind": invocation.rewind,
    };
    packed.end()
}

impl Threads {
    /// Schedules count only up to `schedules_until`, so that a caller need not go on for ever.
    pub async fn next(&self, id: &str, schedules_until: u64) -> Result<Next> {
        let address = self.inbox(id)?;
        loop {
            let mut mailbox = address.open().await?;
            let (log, now) = (Log::open(&self.store, id).await?, self.host.now());
            if log.head.is_held(now) {
                return Ok(Next::Busy);
            }
            let thread = log.take_thread().await?;
            // The one holder of a store decides for itself how often a run that died is resumed.
            let planned = next_job(&thread, mailbox.inbox(), !self.store.is_exclusive())
                .filter(|_| !log.head.sealed);
            let wakes_at = match planned {
                Some(Planned {
                    at,
                    job: Job::Scheduled(_),
                }) if at > schedules_until => Some(at),
                Some(Planned { at, job }) if at <= now => {
                    return Ok(Next::Due(Box::new(Upcoming {
                        threads: self.clone(),
                        log,
                        thread,
                        mailbox,
                        job,
                    })));
                }
                planned => planned.map(|planned| planned.at.max(now)),
            };
            log.remember(thread);
            if wakes_at == mailbox.wakes_at() {
                return Ok(Next::Idle);
            }
            let mut draft = mailbox.draft();
            draft.wakes_at = wakes_at;
            draft.change.expect.push(log.expectation());
            if mailbox.commit(draft, None).await? {
                return Ok(Next::Idle);
            }
        }
    }
}

impl Upcoming {
    /// Whose run it would be.
    pub fn user(&self) -> Option<&String> {
        match &self.job {
            Job::Resume | Job::AskAboutDoubts => self.thread.invocation.user.as_ref(),
            Job::Input(input) => input.user.as_ref(),
            Job::Scheduled(schedule) => schedule.user.as_ref(),
        }
    }

    /// That of the queued input which it is.
    pub fn ticket(&self) -> Option<&str> {
        match &self.job {
            Job::Input(input) => Some(&input.parcel.ticket),
            _ => None,
        }
    }

    /// Graphs with no name share an index, so each meets the threads of the others.
    pub(super) fn is_of_another_graph(&self) -> bool {
        let graph = &self.threads.graph;
        graph.settings.name.is_none() && check_identity(graph, &self.log.id, &self.thread).is_err()
    }

    /// Writes nothing, unless the graph refuses the job's input. That is then given back in the
    /// error and dropped, so that it does not block those behind it.
    pub async fn open(self, options: RunOptions) -> Result<Rc<Run>> {
        let (address, user) = (self.mailbox.address.clone(), self.user().cloned());
        let (parcel, next, discard_pending) = match &self.job {
            Job::Resume => return self.resume(Purpose::Steps, options).await,
            Job::AskAboutDoubts => return self.resume(Purpose::AskAboutDoubts, options).await,
            Job::Input(input) => {
                let discards = input.discard_pending || self.mailbox.inbox().is_replacing();
                (&input.parcel, None, discards)
            }
            Job::Scheduled(schedule) => (
                &schedule.parcel,
                address.time_after_now(schedule).await?,
                false,
            ),
        };
        let packed = self.unpack(parcel).await?;
        let taking = Taking {
            ticket: parcel.ticket.clone(),
            next,
        };
        let input = packed.get("input").unwrap_or_else(Json::null);
        let start = Start::Input {
            input: input.clone(),
            discard_pending,
        };
        let invocation = Invocation {
            context: packed.get("context"),
            tools: packed.get("tools"),
            user,
            is_chat: packed.flag("chat"),
            rewind: packed.get("rewind"),
        };
        let options = RunOptions {
            invocation,
            ..options
        };
        match self
            .begin(start, Purpose::Steps, Some(taking.clone()), options)
            .await
        {
            Err(mut refusal) if is_about_input(&refusal) => {
                let drop_it = |draft: &mut Draft| Ok(draft.inbox.take(&taking));
                address.update(None, &drop_it).await?;
                refusal.data = Some(object! { "input": input }.end());
                Err(refusal)
            }
            opened => opened,
        }
    }

    async fn unpack(&self, parcel: &Parcel) -> Result<Fields> {
        let packed = self.mailbox.address.unpack(parcel).await?;
        Ok(packed.ok_or_else(|| self.log.busy())?.fields())
    }

    async fn resume(self, purpose: Purpose, options: RunOptions) -> Result<Rc<Run>> {
        self.begin(Start::Resume(Fields::default()), purpose, None, options)
            .await
    }

    async fn begin(
        self,
        start: Start,
        purpose: Purpose,
        taking: Option<Taking>,
        options: RunOptions,
    ) -> Result<Rc<Run>> {
        let beginning = Beginning {
            log: self.log,
            thread: self.thread,
            mailbox: self.mailbox,
            purpose,
            taking,
        };
        Run::begin(&self.threads.graph, beginning, &start, options).await
    }
}

/// Any other refusal is about the thread or the code, and may pass.
fn is_about_input(refusal: &Error) -> bool {
    use Code::*;
    !matches!(
        refusal.code,
        ThreadMismatch | ThreadInterrupted | ThreadDamaged | ThreadTooNew | StoreFailed
    )
}

/// Whether [`Upcoming::open`] failed over an input, which is then out of the way.
pub fn has_dropped_input(error: &Error) -> bool {
    let data = error.data.as_ref().map(Json::fields);
    data.is_some_and(|data| data.exact("input").is_some())
}
