//! Things a node does that are recorded, so that running it again does not do them again.

use std::cell::RefCell;

use futures::future;

use super::{
    claims::Claims,
    context::Context,
    doubt::Doubt,
    question::{CallSummary, OutcomeUnknownQuestion},
    record::Record,
    task_state::{EffectState, TaskState, WAS_WAITING},
};
use crate::{
    digest::digest,
    error::{Delivery, Result},
    host::OnDrop,
    json::Json,
};

/// One call, step or question of a node. [`asking`](super::asking),
/// [`recorded_step`](super::recorded_step), [`nested`](super::nested), [`waiting`](super::waiting)
/// and [`divergence`](super::divergence) have more of its methods.
pub struct Effect {
    pub(super) context: Context,
    pub(super) key: String,
    pub(super) began_during_step: bool,
    /// These three go into the record of its outcome.
    pub(super) inner: RefCell<Option<Vec<String>>>,
    about: RefCell<Option<CallSummary>>,
    cost: RefCell<Option<Json>>,
}

/// What earlier attempts left of an effect.
pub enum Recalled {
    Finished(Result<Json>),
    /// Sent, for the given time, with no word of how it ended.
    Unsettled(u64),
    /// Safe to go on with, from the given progress if there is any.
    Open(Option<Json>),
}

/// A write that a task has sent, and that has not been shown to have done nothing.
pub struct SentWrite {
    pub about: CallSummary,
    /// `None` if the log has no word of it.
    pub outcome: Option<Result<Json>>,
}

impl Context {
    /// Something to be recorded, known by what it is and how many like it came before in this
    /// attempt. So neither the order in which things finish nor changed code can hand it another's
    /// result.
    pub fn effect(&self, kind: &str, name: &str, arguments: Option<&Json>) -> Effect {
        let arguments = arguments.map(Json::canonical);
        let identity = digest(&[kind, name, arguments.as_ref().map_or("", Json::text)], 12);
        self.attempt.keep_provisional();
        self.made(self.claim(&identity))
    }

    /// The effect of an earlier attempt that has this key, for code that would have made another.
    pub(super) fn adopt(&self, key: String) -> Effect {
        self.with_task(|task| {
            let mut claims = self.attempt.claims.borrow_mut();
            claims.account_for(&key, &task.recorded, self.path());
            Some(())
        });
        self.made(key)
    }

    fn made(&self, key: String) -> Effect {
        self.attempt
            .steps
            .borrow_mut()
            .add_inner(&self.origin.within, Some(std::slice::from_ref(&key)));
        self.attempt.changed.wake();
        Effect::new(self, key)
    }

    /// The writes that the task has sent, but for the effect `except`.
    pub fn sent_writes(&self, except: Option<&Effect>) -> Vec<SentWrite> {
        let sent = |(key, effect): (&String, &EffectState)| {
            let is_sent = effect.may_have_written() || effect.holds_write;
            let is_wanted = is_sent && except.is_none_or(|except| except.key != *key);
            Some(SentWrite {
                about: effect.about.clone().filter(|_| is_wanted)?,
                outcome: effect.outcome.clone(),
            })
        };
        self.with_task(|task| Some(task.recorded.effects.iter().filter_map(sent).collect()))
            .unwrap_or_default()
    }

    fn claim(&self, identity: &str) -> String {
        let attempt = &self.attempt;
        let (thread, nothing) = (attempt.run.journal.thread(), TaskState::default());
        let recorded = thread
            .task(&attempt.at)
            .map_or(&nothing, |task| &task.recorded);
        let mut claims = attempt.claims.borrow_mut();
        if attempt.effects_made.replace(attempt.effects_made.get() + 1) == 0 {
            *claims = Claims::of(recorded, self.path());
        }
        if self.origin.follows_unrecorded_wait {
            claims.note_unrecorded_wait();
        }
        claims.claim(identity, recorded, self.path())
    }

    /// An effect for what a guard of the app's decides. A log from outside has no record of it,
    /// whatever that log says.
    pub fn guard(&self, kind: &str, name: &str) -> Effect {
        self.effect(kind, name, self.arrival().as_ref())
    }
}

impl Effect {
    fn new(context: &Context, key: String) -> Self {
        Self {
            context: context.clone(),
            key,
            began_during_step: !context.attempt.steps.borrow().is_empty(),
            inner: RefCell::default(),
            about: RefCell::default(),
            cost: RefCell::default(),
        }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub(super) fn recorded(&self) -> EffectState {
        self.context
            .with_task(|task| task.recorded.effects.get(&self.key).cloned())
            .unwrap_or_default()
    }

    /// Whether it has ever been sent as a write that must not be repeated.
    pub fn is_write(&self) -> bool {
        self.recorded().intents > 0
    }

    pub fn recall(&self) -> Recalled {
        let state = self.recorded();
        // Work that is under way is waited for again, unless it was given up and a person has
        // spoken for it.
        let was_given_up = state.is_underway
            && self
                .answered::<OutcomeUnknownQuestion>(&state.intents.to_string())
                .is_some();
        match state.outcome {
            Some(outcome) => Recalled::Finished(outcome),
            None if state.is_unsettled || was_given_up => Recalled::Unsettled(state.intents),
            None => Recalled::Open(state.progress),
        }
    }

    /// See [`Context::in_flight`].
    pub fn in_flight(&self) -> impl Sized {
        self.context.in_flight()
    }

    /// For while the effect, whose intent is recorded, is code of the app's that makes effects of
    /// its own. If the task halts on one of those, the intent is settled, so that the code can run
    /// again.
    pub fn running_own_code(&self) -> impl Sized {
        let own_code = &self.context.attempt.own_code;
        own_code.replace(Some(self.key.clone()));
        OnDrop::new(|| _ = own_code.take())
    }

    /// Settles the intent of such code if it was cut off while a write that it had asked for was in
    /// flight. The person is then asked about that write alone.
    pub async fn settle_if_was_waiting(&self) {
        if !self.recorded().is_unsettled {
            return;
        }
        let doubts = self.context.doubts();
        let is_own = |doubt: &Doubt| doubt.is_of(&self.context.attempt.at, &self.key);
        if doubts.iter().any(is_own) && !doubts.iter().all(is_own) {
            self.progress(Json::trusted(WAS_WAITING.into()), false)
                .await;
        }
    }

    /// Describes a call for the thread's account, in case no intent does.
    pub fn set_about(&self, about: CallSummary) {
        self.about.replace(Some(about));
    }

    pub fn set_cost(&self, cost: Option<Json>) {
        self.cost.replace(cost);
    }

    pub(super) async fn record(&self, record: Record) {
        let attempt = &self.context.attempt;
        if attempt.is_closed() {
            return future::pending().await;
        }
        attempt.run.journal.append(record);
        attempt.run.journal.flush().await;
    }

    /// Resolves when the store knows that the write, which `about` shows to a person, is about to
    /// be sent.
    pub async fn intend(&self, about: CallSummary) {
        let attempt = &self.context.attempt;
        if attempt.has_ended() || attempt.run.is_giving_way.get() {
            return future::pending().await;
        }
        let about = Some(about);
        self.record(Record::Intent {
            at: self.context.attempt.at.clone(),
            key: self.key.clone(),
            about,
        })
        .await;
    }

    /// Settles the intent, and records where to go on from. Unless the work `is_underway`, it has
    /// had no effect yet.
    pub async fn progress(&self, value: Json, is_underway: bool) {
        let (at, key) = (self.context.attempt.at.clone(), self.key.clone());
        self.record(Record::Progress {
            at,
            key,
            value,
            is_underway,
        })
        .await;
    }

    pub async fn finish(&self, outcome: &Result<Json>) {
        self.record(self.result_record(outcome)).await;
    }

    /// Like [`Effect::finish`], but with no wait. Records are stored in order, so this one is safe
    /// before any later write is sent.
    pub fn note(&self, value: Json) {
        let attempt = &self.context.attempt;
        if !attempt.is_closed() {
            attempt.run.journal.append(self.result_record(&Ok(value)));
        }
    }

    /// For while a hook looks at the outcome. It is recorded only if the task makes another effect
    /// or ends early before the guard is dropped, since that must find the same outcome next time.
    /// So what a hook merely takes out of an outcome never reaches the log.
    pub fn finish_if_built_on(&self, outcome: &Result<Json>) -> impl Sized + use<'_> {
        let provisional = &self.context.attempt.provisional;
        if self.recorded().outcome.is_none() {
            provisional.borrow_mut().push(self.result_record(outcome));
        }
        let is_own =
            |record: &Record| matches!(record, Record::Result { key, .. } if *key == self.key);
        OnDrop::new(move || provisional.borrow_mut().retain(|record| !is_own(record)))
    }

    /// In place of [`Effect::finish`], when the task is about to end with the outcome in its
    /// update.
    pub fn conclude(&self) {
        self.context
            .attempt
            .concluded
            .borrow_mut()
            .insert(self.key.clone());
    }

    /// A failure settles an intent only if it shows that nothing ran.
    fn result_record(&self, outcome: &Result<Json>) -> Record {
        let may_have_run = outcome
            .as_ref()
            .is_err_and(|error| error.delivery != Delivery::NotRun);
        let recorded = self.recorded();
        Record::Result {
            at: self.context.attempt.at.clone(),
            key: self.key.clone(),
            outcome: outcome.clone(),
            unsettled: may_have_run && recorded.is_unsettled,
            inner: self.inner.borrow().clone(),
            about: self
                .about
                .borrow()
                .clone()
                .filter(|_| recorded.intents == 0),
            cost: self.cost.take(),
        }
    }
}
