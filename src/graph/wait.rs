//! Waiting for a time or an event, as a paused thread shows it. [`waiting`](super::waiting) has the
//! node's side.
//!
//! A wait is an interrupt that no person answers. The engine does, once it is over, and that only
//! makes its node run again. The node then looks for itself.

use std::collections::{HashMap, VecDeque};

use serde::{Deserialize, Serialize};

use super::{
    inbox::contents::SentEvent,
    question::{Interrupt, Question},
    record::{Address, Record},
    thread::Thread,
};
use crate::{
    error::{Result, excerpt},
    json::{Json, Object},
};

/// 100 years. A longer wait is more likely a date that was taken for a length of time.
pub const MAX_WAIT_MS: u64 = 100 * 365 * 24 * 60 * 60 * 1000;

const MAX_NAME_BYTES: usize = 128;
const MAX_LISTED_EVENTS: usize = 8;

pub fn check_event_name(name: &str) -> Result<()> {
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(error!(
            InvalidInput,
            "an event's name must have 1 to {MAX_NAME_BYTES} bytes and no control character, unlike \"{}\"",
            excerpt(name)
        ));
    }
    Ok(())
}

/// It ends with the event, or at the time, whichever comes first.
#[derive(Clone)]
pub struct Wait {
    pub event: Option<String>,
    pub until: Option<u64>,
}

/// `ctx.sleep`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct TimerQuestion {
    /// In milliseconds since 1970.
    pub until: u64,
}

impl Question for TimerQuestion {
    const KIND: &'static str = "timer";
    const ANSWER_SHAPE: &'static str = "nothing: time answers it";

    type Answer = ();

    fn read_answer(_: &Json) -> Option<()> {
        Some(())
    }
}

/// `ctx.waitFor`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct EventQuestion {
    pub name: String,
    /// When it times out, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<u64>,
}

impl Question for EventQuestion {
    const KIND: &'static str = "event";
    const ANSWER_SHAPE: &'static str = "its event, which `send` delivers and `resume` does not";

    type Answer = ();

    fn read_answer(_: &Json) -> Option<()> {
        Some(())
    }
}

/// What a paused thread waits for, if it has no question for a person.
#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct Waiting {
    /// The names of its events, up to eight.
    pub events: Vec<String>,
    /// Its first deadline, in milliseconds since 1970.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<u64>,
}

impl Waiting {
    pub(super) fn of(thread: &Thread) -> Option<Self> {
        let interrupts = thread.interrupts();
        let waits: Vec<_> = interrupts.iter().map(Wait::of).collect::<Option<_>>()?;
        let mut events = Vec::new();
        for name in waits.iter().filter_map(|wait| wait.event.as_ref()) {
            // An imported log may have any name, and the head must stay small.
            let is_new = !events.contains(name) && name.len() <= MAX_NAME_BYTES;
            events.extend((is_new && events.len() < MAX_LISTED_EVENTS).then(|| name.clone()));
        }
        let until = waits.iter().filter_map(|wait| wait.until).min();
        (!waits.is_empty()).then_some(Self { events, until })
    }
}

impl Wait {
    /// `None` for a question to a person.
    pub(super) fn of(interrupt: &Interrupt) -> Option<Self> {
        (interrupt.is::<TimerQuestion>() || interrupt.is::<EventQuestion>()).then(|| {
            let fields = interrupt.whole.fields();
            Self {
                event: fields.string("name"),
                until: fields.count("until"),
            }
        })
    }

    /// An event that was sent after the deadline is left for a later wait, however late the thread
    /// is woken.
    pub(super) fn takes(&self, event: &SentEvent) -> bool {
        self.event.as_ref() == Some(&event.name) && self.until.is_none_or(|until| event.at <= until)
    }
}

/// A wait that a thread is paused at.
pub(super) struct OpenWait {
    at: Address,
    id: String,
    pub wait: Wait,
}

pub(super) fn open_waits(thread: &Thread) -> Vec<OpenWait> {
    let mut waits = Vec::new();
    thread.root.each_open_task(&[], &mut |at, task| {
        for interrupt in &task.recorded.interrupts {
            waits.extend(Wait::of(interrupt).map(|wait| OpenWait {
                at: at.clone(),
                id: interrupt.id.clone(),
                wait,
            }));
        }
    });
    waits
}

/// When each of `waits` is over, as far as is known. An event ends one wait.
fn ends(waits: &[OpenWait], events: &[SentEvent]) -> Vec<Option<u64>> {
    let mut by_name = HashMap::<_, VecDeque<_>>::new();
    for event in events {
        by_name.entry(&event.name).or_default().push_back(event);
    }
    let end_of = |OpenWait { wait, .. }: &OpenWait| {
        let events = wait.event.as_ref().and_then(|name| by_name.get_mut(name));
        let event = events
            .and_then(|events| events.remove(events.iter().position(|event| wait.takes(event))?));
        // The sender's clock may be ahead of this one.
        event.map(|_| 0).or(wait.until)
    };
    waits.iter().map(end_of).collect()
}

pub(super) fn first_end(thread: &Thread, events: &[SentEvent]) -> Option<u64> {
    ends(&open_waits(thread), events)
        .into_iter()
        .flatten()
        .min()
}

/// The answers to those of `waits` that are over.
pub(super) fn answers(waits: Vec<OpenWait>, events: &[SentEvent], now: u64) -> Vec<Record> {
    let ends = ends(&waits, events);
    let answer = |(OpenWait { at, id, .. }, end): (OpenWait, Option<u64>)| {
        (end? <= now).then(|| Record::Answer {
            at,
            id,
            value: Object::new().end(),
            user: None,
        })
    };
    waits.into_iter().zip(ends).filter_map(answer).collect()
}
