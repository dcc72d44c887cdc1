//! `ctx.sleep` and `ctx.waitFor`. [`wait`](super::wait) says how a paused thread goes on.
//!
//! A wait's first record has its deadline, and its result is `{ payload }` or `{}`.

use std::collections::{BTreeSet, HashSet};

use futures::future;

use super::{
    context::Context,
    effect::Effect,
    inbox::contents::SentEvent,
    log::lease_lost,
    record::Record,
    wait::{EventQuestion, MAX_WAIT_MS, TimerQuestion, Wait, check_event_name},
};
use crate::{
    error::Result,
    host::{OnDrop, Work},
    json::{Json, Object},
};

/// The waits of one attempt.
#[derive(Default)]
pub(super) struct Waits {
    /// Those that may yet end in this attempt. Each ends only as the first of these, so a race
    /// between waits has the same winner each time that the node runs.
    line: BTreeSet<(Stage, u64)>,
    /// The keys of the sleeps that the attempt has made its own.
    sleeps: HashSet<String>,
}

impl Waits {
    pub fn are_settled(&self) -> bool {
        self.line.is_empty()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Stage {
    /// It ended with the record of this number.
    Recorded(u64),
    Looking,
    /// It was over at this time.
    Over(u64),
}

/// One wait's place in the line, until it is dropped.
struct Place {
    context: Context,
    entry: (Stage, u64),
}

impl Place {
    fn of(effect: &Effect) -> Self {
        let context = effect.context.clone();
        let entry = (Stage::Looking, context.attempt.effects_made.get());
        let mut place = Self { context, entry };
        place.follow_record(effect);
        place
    }

    fn follow_record(&mut self, effect: &Effect) {
        let ended_at = effect.recorded().ended_at;
        self.move_to(ended_at.map_or(Stage::Looking, Stage::Recorded));
    }

    fn move_to(&mut self, stage: Stage) {
        let attempt = &self.context.attempt;
        let line = &mut attempt.waits.borrow_mut().line;
        line.remove(&self.entry);
        self.entry.0 = stage;
        line.insert(self.entry);
        attempt.changed.wake();
    }

    async fn reached(&self) {
        let attempt = &self.context.attempt;
        let is_first = || attempt.waits.borrow().line.first() == Some(&self.entry);
        attempt.changed.until(&is_first).await;
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let attempt = &self.context.attempt;
        attempt.waits.borrow_mut().line.remove(&self.entry);
        attempt.changed.wake();
    }
}

fn check_length(ms: u64) -> Result<u64> {
    if ms > MAX_WAIT_MS {
        let error = error!(InvalidInput, "a wait of {ms} ms is over 100 years long");
        return Err(error.hint("Give a length of time in milliseconds, and not a date."));
    }
    Ok(ms)
}

impl Context {
    /// Never resolves if the time has yet to come.
    pub fn sleep(&self, ms: u64) -> Result<Work<'static, Json>> {
        let length = Json::of(&check_length(ms)?);
        // The length tells the sleeps of parallel code apart, in whatever order they come.
        let mut effect = self.effect("sleep", "", Some(&length));
        while !self.own_sleep(&effect.key) {
            effect = self.effect("sleep", "", Some(&length));
        }
        let (context, mut place) = (self.clone(), Place::of(&effect));
        Ok(Box::pin(async move {
            if effect.recorded().wait.is_none()
                && let Some(earlier) = context.sleep_left_behind().await
            {
                effect = earlier;
                place.follow_record(&effect);
            }
            effect.wait(place, None, Some(ms)).await
        }))
    }

    /// Never resolves if neither the event nor the timeout has come.
    pub fn wait_for(&self, name: &str, timeout_ms: Option<u64>) -> Result<Work<'static, Json>> {
        check_event_name(name)?;
        timeout_ms.map(check_length).transpose()?;
        let (effect, name) = (self.effect("waitFor", name, None), name.to_owned());
        let place = Place::of(&effect);
        Ok(Box::pin(async move {
            effect.wait(place, Some(name), timeout_ms).await
        }))
    }

    /// False if another sleep of the attempt has this key.
    fn own_sleep(&self, key: &str) -> bool {
        self.attempt.waits.borrow_mut().sleeps.insert(key.into())
    }

    /// The first sleep of an earlier attempt that this one has not asked for. A length may be
    /// worked out from the clock, or changed in the code, and the deadline holds all the same.
    async fn sleep_left_behind(&self) -> Option<Effect> {
        let attempt = &self.attempt;
        let find = || {
            self.with_task(|task| {
                let (waits, claims) = (attempt.waits.borrow(), attempt.claims.borrow());
                let left = task.recorded.effects.iter().find(|(key, effect)| {
                    effect
                        .wait
                        .as_ref()
                        .is_some_and(|wait| wait.event.is_none())
                        && !waits.sleeps.contains(*key)
                        && !claims.is_a_steps(key, effect.ended_at)
                });
                left.map(|(key, _)| key.clone())
            })
        };
        find()?;
        // The code beside this may be about to ask for it.
        let mut effects_before = None;
        while effects_before.replace(attempt.effects_made.get()) != Some(attempt.effects_made.get())
        {
            self.host().sleep(0).await;
        }
        let key = find()?;
        self.own_sleep(&key);
        Some(self.adopt(key))
    }
}

impl Effect {
    async fn wait(&self, mut place: Place, event: Option<String>, ms: Option<u64>) -> Result<Json> {
        let (attempt, recorded) = (&self.context.attempt, self.recorded());
        if let Some(outcome) = recorded.outcome {
            place.reached().await;
            return outcome;
        }
        if attempt.is_closed() {
            return future::pending().await;
        }
        let wait = recorded.wait.unwrap_or_else(|| {
            let until = ms.map(|ms| attempt.run.host.now() + ms);
            let wait = Wait { event, until };
            attempt.run.journal.append(Record::Wait {
                at: attempt.at.clone(),
                key: self.key.clone(),
                wait: wait.clone(),
            });
            wait
        });
        // The time comes first, so that no event from before a deadline that has passed is missed.
        let now = attempt.run.host.now();
        let events = match wait.event {
            Some(_) => attempt.run.events_sent().await,
            None => Vec::new(),
        };
        loop {
            let untaken = |event: &&SentEvent| wait.takes(event) && !attempt.run.has_taken(event);
            let event = events.iter().find(untaken);
            let timed_out = wait.until.filter(|until| *until <= now);
            let Some(over_at) = event.map(|event| event.at).or(timed_out) else {
                drop(place);
                return self.pause_at(wait).await;
            };
            place.move_to(Stage::Over(over_at));
            place.reached().await;
            match event {
                Some(event) if attempt.run.has_taken(event) => {}
                Some(event) => return self.take(event).await,
                None => {
                    let outcome = Ok(Object::new().end());
                    self.finish(&outcome).await;
                    return outcome;
                }
            }
        }
    }

    async fn pause_at<T>(&self, wait: Wait) -> T {
        match wait {
            Wait {
                event: Some(name),
                until,
            } => self.ask_anew(&EventQuestion { name, until }),
            Wait { until, .. } => self.ask_anew(&TimerQuestion {
                until: until.unwrap_or_default(),
            }),
        }
        future::pending().await
    }

    /// Records the event as the result, in the commit that takes it out of the inbox.
    async fn take(&self, event: &SentEvent) -> Result<Json> {
        let (attempt, ticket) = (&self.context.attempt, &event.parcel.ticket);
        let run = &attempt.run;
        run.taken.borrow_mut().insert(ticket.clone());
        let reserved = OnDrop::new(|| _ = run.taken.borrow_mut().remove(ticket));
        let payload = run.journal.needs(run.inbox.unpack(&event.parcel)).await;
        // It is gone only if another run has the thread. Code that has ended would never see it.
        if payload.is_none() {
            run.journal.fail(lease_lost(&run.thread_id));
        }
        if payload.is_none() || attempt.has_ended() || attempt.is_closed() {
            drop(reserved);
            return future::pending().await;
        }
        reserved.disarm();
        let outcome = Ok(object! { "payload": payload }.end());
        run.journal.take_from_inbox(ticket);
        self.finish(&outcome).await;
        outcome
    }
}
