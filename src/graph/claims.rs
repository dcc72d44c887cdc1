//! Which record belongs to which of an attempt's effects.
//!
//! An effect's key is its identity and how many like it came before in the attempt. A finished
//! step's function does not run again, so the keys that it took must be passed over, or later
//! effects would be handed its records.
//!
//! A step's record lists those keys if the runtime could tell. If not (in a browser, after the
//! function's first `await`; and in older logs), the order of the log stands in: what ended before
//! the step did, and has not been claimed by the time that the step's value is given, is presumed
//! to be the step's.

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::IndexMap;

use super::{
    question::{InputQuestion, Interrupt},
    task_state::TaskState,
};

#[derive(Default)]
pub struct Claims {
    /// By identity, the last occurrence that was claimed or passed over.
    occurrences: HashMap<String, u64>,
    /// The keys that finished steps list as their own.
    taken_by_steps: HashSet<String>,
    /// The writes of earlier attempts that this one has not asked for, each with the number of the
    /// record that ended it if a step may be presumed to have made it.
    missing_writes: IndexMap<String, Option<u64>>,
    /// The numbers of the records that ended an effect which this attempt has neither claimed nor
    /// passed over.
    unclaimed: BTreeSet<u64>,
    /// What ended before the record with this number, and was not claimed, is presumed to be a
    /// step's.
    presumed_until: u64,
    /// Since that presumption, code has gone on that was waiting for something else. It may be
    /// late, not new.
    is_order_uncertain: bool,
}

impl Claims {
    pub fn of(task: &TaskState, path: &str) -> Self {
        let mut claims = Self::default();
        for (key, effect) in &task.effects {
            let ended_at = task.ended_at(path, key);
            claims.unclaimed.extend(ended_at);
            if effect.may_have_written() || effect.holds_write {
                // One from before an edit may be missing because of that edit, so no presumption
                // excuses it.
                claims.missing_writes.insert(
                    key.into(),
                    ended_at.filter(|_| effect.intended_at > task.edited_at),
                );
            }
            claims
                .taken_by_steps
                .extend(effect.inner.iter().flatten().cloned());
        }
        let inputs = task.answers.values().filter(|answer| {
            answer
                .question
                .as_ref()
                .is_some_and(Interrupt::is::<InputQuestion>)
        });
        claims.unclaimed.extend(inputs.map(|answer| answer.number));
        claims
    }

    /// The key of the next effect with this identity.
    pub fn claim(&mut self, identity: &str, task: &TaskState, path: &str) -> String {
        loop {
            let occurrence = self.occurrences.entry(identity.into()).or_default();
            *occurrence += 1;
            let key = format!("{identity}.{occurrence}");
            let next_key = format!("{identity}.{}", *occurrence + 1);
            if self.taken_by_steps.contains(&key) {
                continue;
            }
            let ended_at = task.ended_at(path, &key);
            let is_presumed_taken = ended_at.is_some_and(|number| number < self.presumed_until);
            if !is_presumed_taken || self.is_late_for_own_record(task, path, &next_key) {
                self.account_for(&key, task, path);
                return key;
            }
            if self.is_order_uncertain
                && task
                    .effects
                    .get(&key)
                    .is_some_and(|effect| effect.may_have_written())
            {
                // This may be that very write, so a person is asked before anything new is sent.
                self.missing_writes.insert(key, None);
            }
        }
    }

    /// The replay has yet to reach the end of the log, so an earlier attempt came this far and
    /// asked for the same. If no later key has a record of that, the presumption was wrong.
    fn is_late_for_own_record(&self, task: &TaskState, path: &str, next_key: &str) -> bool {
        self.is_order_uncertain
            && !self.unclaimed.is_empty()
            && !task.effects.contains_key(next_key)
            && task.ended_at(path, next_key).is_none()
    }

    /// For an effect that was claimed, or that a finished step made.
    pub fn account_for(&mut self, key: &str, task: &TaskState, path: &str) {
        self.missing_writes.swap_remove(key);
        if !self.unclaimed.is_empty()
            && let Some(number) = task.ended_at(path, key)
        {
            self.unclaimed.remove(&number);
        }
    }

    /// Whether a finished step made the effect, or is presumed to have.
    pub fn is_a_steps(&self, key: &str, ended_at: Option<u64>) -> bool {
        self.taken_by_steps.contains(key) || ended_at.is_some_and(|at| at < self.presumed_until)
    }

    pub fn has_unclaimed_before(&self, number: u64) -> bool {
        self.unclaimed.first().is_some_and(|first| *first < number)
    }

    /// Takes all that ended before the record `number`, and is still unclaimed, for the work of a
    /// finished step.
    pub fn presume_until(&mut self, number: u64) {
        self.presumed_until = self.presumed_until.max(number);
        self.unclaimed = self.unclaimed.split_off(&number);
        self.missing_writes
            .retain(|_, ended_at| ended_at.is_none_or(|ended_at| ended_at >= number));
    }

    /// Some code of the node runs at a pace that the log does not set.
    pub fn note_unrecorded_wait(&mut self) {
        self.is_order_uncertain |= self.presumed_until > 0;
    }

    pub fn distrust_order(&mut self) {
        self.is_order_uncertain = true;
    }

    pub fn missing_writes(&self) -> impl Iterator<Item = &String> {
        self.missing_writes.keys()
    }
}
