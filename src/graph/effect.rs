//! Things a node does that are recorded, so that running it again does not do them again.

use std::cell::Cell;

use futures::future;

use super::{Context, record::Record};
use crate::{
    digest::digest,
    error::{Delivery, Result},
    host::{OnDrop, Work},
    json::{Json, Object},
};

pub struct Effect {
    context: Context,
    key: String,
    within_step: bool,
}

/// What earlier attempts left of an effect.
pub enum Recalled {
    Finished(Result<Json>),
    /// Sent, for the given time, with no word of how it ended.
    Unsettled(u64),
    /// Safe to go on with, from the given progress if there is any.
    Open(Option<Json>),
}

impl Effect {
    pub(super) fn new(context: &Context, key: String) -> Self {
        Self { context: context.clone(), key, within_step: context.0.steps_in_flight.get() > 0 }
    }

    pub fn key(&self) -> &str {
        &self.key
    }

    pub fn recall(&self) -> Recalled {
        let state = self.context.with_task(|task| task.effects.get(&self.key).cloned()).unwrap_or_default();
        match state.outcome {
            Some(outcome) => Recalled::Finished(outcome),
            None if state.unsettled => Recalled::Unsettled(state.intents),
            None => Recalled::Open(state.progress),
        }
    }

    /// Keeps the task from pausing until the guard is dropped, so that a question does not cut a call short.
    pub fn in_flight(&self) -> impl Sized {
        self.counted(&self.context.0.calls_in_flight)
    }

    fn counted<'a>(&'a self, count: &'a Cell<usize>) -> impl Sized {
        count.set(count.get() + 1);
        OnDrop::new(|| {
            count.set(count.get() - 1);
            self.context.0.changed.wake();
        })
    }

    async fn record(&self, record: Record) {
        let attempt = &self.context.0;
        if attempt.closed.is_raised() {
            return future::pending().await;
        }
        attempt.run.journal.append(record);
        attempt.run.journal.flush().await;
    }

    /// Resolves when the store knows that the effect is about to happen.
    pub async fn intend(&self) {
        self.record(Record::Intent { at: self.context.0.at.clone(), key: self.key.clone() }).await;
    }

    pub async fn progress(&self, value: Json) {
        self.record(Record::Progress { at: self.context.0.at.clone(), key: self.key.clone(), value }).await;
    }

    /// A failure settles an intent only if it shows that nothing ran.
    pub async fn finish(&self, outcome: &Result<Json>) {
        let unsettled = matches!(self.recall(), Recalled::Unsettled(_))
            && outcome.as_ref().is_err_and(|error| error.delivery != Delivery::NotRun);
        let (at, key) = (self.context.0.at.clone(), self.key.clone());
        self.record(Record::Result { at, key, outcome: outcome.clone(), unsettled }).await;
    }

    /// Runs `work` unless its value is recorded. A crash in mid-work runs it again.
    pub async fn step(&self, work: impl FnOnce() -> Work<'static, Json>) -> Result<Json> {
        if let Recalled::Finished(outcome) = self.recall() {
            return outcome;
        }
        let _running = self.counted(&self.context.0.steps_in_flight);
        let outcome = Ok(work().await?);
        self.finish(&outcome).await;
        outcome
    }

    fn question_id(&self, topic: &str, kind: &str) -> String {
        digest(&[&self.context.0.path, &self.key, kind, topic], 8)
    }

    /// The answer to a question about this effect. `topic` tells several of one kind apart.
    pub fn answered(&self, topic: &str, kind: &str) -> Option<Json> {
        self.context.with_task(|task| {
            // Spares most calls the hashing.
            task.answers.values().first()?;
            task.answers.get(&self.question_id(topic, kind))?.clone()
        })
    }

    /// With no answer yet, the question is put, and the task will pause.
    pub fn answer_or_ask(&self, topic: &str, kind: &str, details: &Object) -> Option<Json> {
        // The log may have come from elsewhere, and shown the person another call under this one's id.
        let is_this_call =
            |shown: &Json| {
                details.clone().fields().entries().iter().all(|(key, value)| {
                    shown.fields().get(key).is_some_and(|shown| shown.canonical() == value.canonical())
                })
            };
        let was_shown =
            || self.context.with_task(|task| task.shown.get(&self.question_id(topic, kind)).map(is_this_call));
        let attempt = &self.context.0;
        let answer = self.answered(topic, kind).filter(|_| kind != "approval" || was_shown() == Some(true));
        if answer.is_none() {
            let question = object! { "id": self.question_id(topic, kind), "kind": kind };
            attempt.questions.borrow_mut().push(question.and(self.context.names()).and(details).end());
            attempt.asked_within_step.set(attempt.asked_within_step.get() || self.within_step);
            attempt.changed.wake();
        }
        answer
    }

    /// Puts a question that earlier answers did not settle, as a new one. The task will pause.
    pub fn ask_anew(&self, kind: &str, details: &Object) {
        _ = (0_u64..).find(|asked| self.answer_or_ask(&asked.to_string(), kind, details).is_none());
    }

    /// Never resolves if there is no answer yet.
    pub async fn ask(&self, topic: &str, kind: &str, details: &Object) -> Json {
        match self.answer_or_ask(topic, kind, details) {
            Some(answer) => answer,
            None => future::pending().await,
        }
    }

    /// A node's own question. The effect must have been made with `value` as its arguments.
    pub async fn interrupt(&self, value: &Json) -> Json {
        self.ask("", "input", &object! { "value": value }).await
    }
}
