//! What the attempts of one task have recorded: its effects, its questions and their answers.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{
    question::{
        CallSummary, DivergedQuestion, InputQuestion, Interrupt, OutcomeUnknownQuestion, Question,
        question_id,
    },
    record::Record,
    wait::Wait,
};
use crate::{error::Result, json::Json};

#[derive(Default)]
pub struct TaskState {
    /// By key.
    pub effects: IndexMap<String, EffectState>,
    /// The questions that have no answer yet.
    pub interrupts: Vec<Interrupt>,
    /// By the question's id.
    pub answers: HashMap<String, Answer>,
    /// The number of the last record that edited the state which it sees, or 0.
    pub edited_at: u64,
    /// Paused, with no new answer since, so running it again would change nothing.
    pub is_waiting: bool,
}

pub struct Answer {
    /// The question, as the person saw it.
    pub question: Option<Interrupt>,
    value: Json,
    /// It came with a log from outside, so it may not have been given by anyone here.
    is_foreign: bool,
    /// The number of its record.
    pub number: u64,
}

#[derive(Clone, Default)]
pub struct EffectState {
    /// How often it was about to be sent. Only a write has any.
    pub intents: u64,
    /// The number of the record of the last intent.
    pub intended_at: u64,
    /// What a person is shown of the write.
    pub about: Option<CallSummary>,
    /// Nothing shows that the last intent succeeded, or that it was turned away.
    pub is_unsettled: bool,
    /// The write has begun on the other side, and `progress` says how to wait for it.
    pub is_underway: bool,
    pub progress: Option<Json>,
    pub outcome: Option<Result<Json>>,
    /// The number of the record with its outcome, if there has been one since the last intent.
    pub ended_at: Option<u64>,
    /// Of a finished step, the keys of the effects that its function made, if they are known.
    pub inner: Option<Vec<String>>,
    /// Of a nested run, its place among those of the task.
    pub nested_at: Option<usize>,
    /// It is a nested run in which a write was about to be sent. `about` and `intended_at` are
    /// those of the last.
    pub holds_write: bool,
    /// Set if it is a wait.
    pub wait: Option<Wait>,
}

/// The progress of the app's own code, when it was left waiting for an effect.
pub const WAS_WAITING: &str = "\"waiting\"";

impl EffectState {
    /// Whether it is code of the app's that may have done some of its work.
    pub fn was_left_waiting(&self) -> bool {
        self.progress
            .as_ref()
            .is_some_and(|progress| progress.text() == WAS_WAITING)
    }

    /// Whether it is a write that was sent, and has not been shown to have done nothing.
    pub fn may_have_written(&self) -> bool {
        self.intents > 0
            && (self.is_unsettled || self.is_underway || matches!(self.outcome, Some(Ok(_))))
    }

    /// The id of the question of what became of its last intent.
    pub fn doubt_id(&self, path: &str, key: &str) -> String {
        question_id(
            path,
            key,
            OutcomeUnknownQuestion::KIND,
            &self.intents.to_string(),
        )
    }
}

impl TaskState {
    /// Takes in a record that is about this task, and is the thread's `number`th.
    pub fn apply(&mut self, record: &Record, number: u64) {
        match record {
            Record::Fail { .. } => {
                for effect in self.effects.values_mut() {
                    effect.outcome.take_if(|outcome| outcome.is_err());
                }
            }
            Record::Intent { key, about, .. } => {
                let effect = self.effects.entry(key.clone()).or_default();
                effect.intents += 1;
                effect.intended_at = number;
                effect.about = about.clone();
                effect.is_unsettled = true;
                effect.is_underway = false;
                effect.ended_at = None;
            }
            Record::Progress {
                key,
                value,
                is_underway,
                ..
            } => {
                let effect = self.effects.entry(key.clone()).or_default();
                effect.progress = Some(value.clone());
                effect.is_unsettled = false;
                effect.is_underway = *is_underway;
            }
            Record::Result {
                key,
                outcome,
                unsettled,
                inner,
                ..
            } => {
                let effect = self.effects.entry(key.clone()).or_default();
                effect.outcome = Some(outcome.clone());
                effect.is_unsettled = *unsettled;
                effect.progress.take_if(|_| *unsettled);
                effect.ended_at = Some(number);
                effect.inner = inner.clone();
            }
            Record::Wait { key, wait, .. } => {
                self.effects.entry(key.clone()).or_default().wait = Some(wait.clone());
            }
            Record::Pause { interrupts, .. } => self.pause(interrupts),
            Record::Answer { id, value, .. } => {
                let place = self
                    .interrupts
                    .iter()
                    .position(|interrupt| interrupt.id == *id);
                let question = place.map(|place| self.interrupts.remove(place));
                self.answers.insert(
                    id.clone(),
                    Answer {
                        question,
                        value: value.clone(),
                        is_foreign: false,
                        number,
                    },
                );
                self.is_waiting = false;
            }
            _ => {}
        }
    }

    fn pause(&mut self, interrupts: &[Interrupt]) {
        self.interrupts = interrupts.to_vec();
        // Two questions can be settled without an answer: a divergence by undoing it, and a doubt
        // about work that is under way by waiting for it again.
        let has_diverged = interrupts.iter().any(Interrupt::is::<DivergedQuestion>);
        let has_doubt = interrupts
            .iter()
            .any(Interrupt::is::<OutcomeUnknownQuestion>);
        let is_underway = || {
            self.effects
                .values()
                .any(|effect| effect.is_underway && effect.ended_at.is_none())
        };
        self.is_waiting = !(interrupts.is_empty() || has_diverged || has_doubt && is_underway());
    }

    pub fn answer<Q: Question>(&self, id: &str) -> Option<Q::Answer> {
        let Answer {
            value, is_foreign, ..
        } = self.answers.get(id)?;
        Q::read_answer(value).filter(|answer| !(*is_foreign && Q::gives_consent(answer)))
    }

    pub fn may_have_written(&self) -> bool {
        self.effects
            .values()
            .any(|effect| effect.may_have_written() || effect.was_left_waiting())
    }

    /// The number of the record that gave the effect `key` its outcome, which may be a person's
    /// answer.
    pub fn ended_at(&self, path: &str, key: &str) -> Option<u64> {
        let answered_at = |id: String| Some(self.answers.get(&id)?.number);
        match self.effects.get(key) {
            Some(effect) => effect
                .ended_at
                .or_else(|| answered_at(effect.doubt_id(path, key))),
            None if self.answers.is_empty() => None,
            None => answered_at(question_id(path, key, InputQuestion::KIND, "")),
        }
    }

    pub fn distrust_answers(&mut self) {
        self.answers
            .values_mut()
            .for_each(|answer| answer.is_foreign = true);
    }
}
