//! `ifBusy`: input that waits for its turn on a thread.

use std::rc::Rc;

use super::{
    address::{InboxAddress, OnlyOnce},
    attend::Attendant,
    contents::{QueuedInput, Taking},
    mailbox::Draft,
    nearby::Nearby,
    upcoming::{Next, has_dropped_input, packed_input},
};
use crate::{
    error::{Code, Error, Result},
    graph::{
        Invocation, Run, RunOptions, Start, Status, Threads, log::Log, opening::check_identity,
        reader::Reader, record::Record, report::RunInfo, status::aborted, thread::Thread,
    },
    host::{race, random_id},
    json::{Json, Object},
    settings::Setting,
};

const MAX_QUEUED: usize = 100;
/// How often a caller looks whether a run in another process has ended.
const POLL_MS: u64 = 250;

/// What becomes of new input while the thread has a run.
#[derive(Clone, Copy, PartialEq)]
pub enum IfBusy {
    Refuse,
    Queue,
    Replace,
}

impl IfBusy {
    pub fn read(setting: &Setting) -> Result<Self> {
        let choices = [
            ("refuse", Self::Refuse),
            ("queue", Self::Queue),
            ("replace", Self::Replace),
        ];
        Ok(setting.choice(&choices)?.unwrap_or(Self::Refuse))
    }

    /// Whether input that was refused like this is to be queued instead.
    pub fn outwaits(self, refusal: &Error) -> bool {
        self != Self::Refuse && matches!(refusal.code, Code::ThreadBusy | Code::ThreadInterrupted)
    }
}

pub struct NewInput {
    pub input: Json,
    pub discard_pending: bool,
    pub if_busy: IfBusy,
    pub invocation: Invocation,
}

/// What came of waiting.
pub enum Turn {
    /// It holds the thread, and has yet to take a step.
    Own(Rc<Run>),
    /// The `seq` and the result of a run that someone else took up, or of the one that has paused
    /// the thread with the input still queued.
    Over(u64, Json),
}

/// How far a queued input has come.
pub enum Progress {
    Queued,
    /// Its run began after so many records. `end` is its `seq` and outcome, once it has one.
    Begun {
        after: u64,
        end: Option<(u64, Result<Json>)>,
    },
}

impl InboxAddress {
    /// False if it has begun to run.
    pub async fn withdraw(&self, ticket: &str) -> Result<bool> {
        let remove = |draft: &mut Draft| Ok(draft.inbox.take(&Taking::of(ticket)));
        self.update(None, &remove).await
    }

    /// From now on, whoever frees the thread runs it at once.
    async fn leave_queued(&self, ticket: &str) -> Result<bool> {
        let leave = |draft: &mut Draft| {
            let mut inputs = draft.inbox.inputs.iter_mut();
            let own = inputs.find(|input| input.parcel.ticket == ticket);
            Ok(own.map(|input| input.awaited = false).is_some())
        };
        self.update(None, &leave).await
    }
}

impl Threads {
    /// Stores input under `ticket`, behind any that is there.
    pub async fn enqueue(
        &self,
        id: &str,
        ticket: &str,
        new: &NewInput,
        awaited: bool,
        once: Option<&OnlyOnce>,
    ) -> Result<()> {
        self.graph.check_input(&new.input, &new.invocation)?;
        let packed = packed_input(&new.input, &new.invocation);
        let add = |draft: &mut Draft| {
            if draft.inbox.inputs.len() >= MAX_QUEUED {
                let error = error!(
                    LimitExceeded,
                    "the thread \"{id}\" has {MAX_QUEUED} queued inputs"
                );
                return Err(error.hint("Wait until some have run, or answer what holds them up."));
            }
            let input = QueuedInput {
                parcel: draft.pack(ticket, &packed),
                user: new.invocation.user.clone(),
                replaces: new.if_busy == IfBusy::Replace,
                discard_pending: new.discard_pending,
                awaited,
            };
            draft.inbox.inputs.push(input);
            draft.wake_by(self.host.now());
            Ok(true)
        };
        self.inbox(id)?.update(once, &add).await.map(|_| ())
    }

    /// Waits for the input's turn. Aborting takes it out of the queue, unless the `attendant` is
    /// shutting down.
    pub async fn take_turn(
        self,
        id: String,
        new: NewInput,
        options: RunOptions,
        attendant: Attendant,
    ) -> Result<Turn> {
        let address = self.inbox(&id)?;
        let waiter = Waiter {
            ticket: random_id(&*self.host),
            nearby: Nearby::of(&address),
            threads: self,
            address,
            options,
            attendant,
        };
        waiter.wait(new).await
    }

    /// Fails if the input is neither queued nor in the log.
    pub async fn progress_of(&self, id: &str, ticket: &str) -> Result<Progress> {
        if self.inbox(id)?.open().await?.inbox().holds(ticket) {
            return Ok(Progress::Queued);
        }
        let log = Log::open(&self.store, id).await?;
        let (mut reader, mut thread, mut began) = (Reader::new(&log), Thread::default(), None);
        while let Some(record) = reader.advance(&mut thread).await? {
            let outcome = match (record, began) {
                (Record::Input { ticket: its, .. }, None) if its.as_deref() == Some(ticket) => {
                    began = Some(thread.length - 1);
                    continue;
                }
                // The run died, and new input took its place.
                (Record::Input { .. }, Some(_)) => Err(aborted()),
                (Record::End(ending), Some(_)) => match (ending.error, ending.status) {
                    (Some(error), _) => Err(Error::from_json(&error)),
                    (None, Status::Aborted) => Err(aborted()),
                    (None, status) => Ok(self.result_of(id, &thread, status).end()),
                },
                _ => continue,
            };
            let (after, end) = (began.unwrap_or_default(), Some((thread.length, outcome)));
            return Ok(Progress::Begun { after, end });
        }
        let gone = || {
            error!(
                Aborted,
                "the queued input was withdrawn, refused or deleted"
            )
        };
        let after = began.ok_or_else(gone)?;
        // A run that died after its last step has no end in the log, and needs none.
        let is_done = thread.is_finished() && !log.head.is_held(self.host.now());
        let result = || Ok(self.result_of(id, &thread, Status::Done).end());
        let end = is_done.then(|| (thread.length, result()));
        Ok(Progress::Begun { after, end })
    }

    /// Whether a question or a wait keeps the queue from moving. For a thread that no run holds.
    pub async fn is_queue_held_up(&self, id: &str) -> Result<bool> {
        let wakes_at = self.inbox(id)?.wakes_at().await?;
        Ok(wakes_at.is_none_or(|at| at > self.host.now()))
    }

    /// What a caller is told whose input stays queued behind a question or a wait.
    pub async fn held_up(&self, id: &str) -> Result<(u64, Json)> {
        let queued = self.inbox(id)?.open().await?.inbox().inputs.len();
        let describe = |thread: &Thread| {
            check_identity(&self.graph, id, thread)?;
            let result = self.result_of(id, thread, Status::Interrupted);
            Ok((thread.length, result.with("queued", &queued).end()))
        };
        Log::open(&self.store, id)
            .await?
            .with_thread(describe)
            .await?
    }

    fn result_of(&self, id: &str, thread: &Thread, status: Status) -> Object {
        let info = RunInfo {
            status,
            thread: id,
            trace_id: None,
        };
        Object::of(&info).and(&self.graph.summary(thread))
    }
}

/// The caller of one input.
struct Waiter {
    threads: Threads,
    address: InboxAddress,
    nearby: Nearby,
    ticket: String,
    options: RunOptions,
    attendant: Attendant,
}

impl Waiter {
    async fn wait(self, new: NewInput) -> Result<Turn> {
        let place = self.nearby.join_line();
        let (id, abort) = (&self.address.thread, &self.options.abort);
        let reached = abort.unless_raised(place.reached()).await;
        reached.ok_or_else(aborted)?;
        match self.begin_at_once(&new).await {
            Err(refusal) if new.if_busy.outwaits(&refusal) => {}
            begun => return begun.map(Turn::Own),
        }
        self.threads
            .enqueue(id, &self.ticket, &new, true, None)
            .await?;
        drop((place, new));
        match self.wait_in_queue().await {
            Err(error) => Err(self.leave(error).await),
            turn => turn,
        }
    }

    async fn wait_in_queue(&self) -> Result<Turn> {
        while !self.options.abort.is_raised() {
            if let Some(turn) = self.look().await? {
                return Ok(turn);
            }
        }
        Err(aborted())
    }

    /// A caller who gets an error may give the input again, so that is withdrawn, or the error says
    /// that it was not.
    async fn leave(&self, mut error: Error) -> Error {
        let is_still_queued = match self.attendant.abort.is_raised() {
            true => self
                .address
                .leave_queued(&self.ticket)
                .await
                .unwrap_or(true),
            false => self.address.withdraw(&self.ticket).await.is_err(),
        };
        if is_still_queued {
            error.message += "; the input is still queued";
            error.data = Some(object! { "queued": true }.end());
        }
        error
    }

    async fn begin_at_once(&self, new: &NewInput) -> Result<Rc<Run>> {
        let Threads { host, store, graph } = &self.threads;
        // Other input would drop what a run that died has left to do.
        if new.if_busy == IfBusy::Queue && !new.discard_pending {
            let log = Log::open(store, &self.address.thread).await?;
            if log.head.status == Status::Running {
                return Err(log.busy());
            }
        }
        let start = Start::Input {
            input: new.input.clone(),
            discard_pending: new.discard_pending,
        };
        let run = Run::open(host, store, graph, start, self.options.clone()).await?;
        run.claim().await.map(|()| run)
    }

    /// `None` if the input must wait on.
    async fn look(&self) -> Result<Option<Turn>> {
        let (threads, id) = (&self.threads, &self.address.thread);
        if let Progress::Begun {
            end: Some((seq, outcome)),
            ..
        } = threads.progress_of(id, &self.ticket).await?
        {
            return Ok(Some(Turn::Over(seq, outcome?)));
        }
        match threads.next_in_turn(id, Some(&self.ticket), 0).await? {
            Next::Due(upcoming) if upcoming.ticket() == Some(&self.ticket) => {
                return Ok(upcoming.claim(self.options.clone()).await?.map(Turn::Own));
            }
            // What is ahead may have nobody else to run it.
            Next::Due(upcoming) if self.attendant.may_do(&upcoming) => {
                match upcoming.claim(self.attendant.run_options(id)).await {
                    Ok(Some(run)) => _ = run.finish().await,
                    Err(obstacle) if !has_dropped_input(&obstacle) => return Err(obstacle),
                    _ => {}
                }
            }
            Next::Idle if self.address.leave_queued(&self.ticket).await? => {
                let (seq, result) = threads.held_up(id).await?;
                return Ok(Some(Turn::Over(seq, result)));
            }
            _ => race(self.options.abort.raised(), self.nearby.news(Some(POLL_MS))).await,
        }
        Ok(None)
    }
}
