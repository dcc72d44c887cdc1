//! The events that the engine itself makes. A node can emit others, by implementing [`Event`].

use serde::Serialize;

use super::{
    question::Interrupt,
    record::Record,
    state::{PRIVATE, State},
    thread::Thread,
};
use crate::{
    error::Error,
    json::{Json, Object},
};

/// Something that a run's reader is told of. It serializes to an object with a `type`.
pub trait Event: Serialize {
    /// Its `type`, by which a reader chooses it. Only an event that was chosen is serialized.
    fn name(&self) -> &'static str;
}

/// What happens to one task. `seq` is the place in the thread's log of the record that an event
/// tells of.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "TaskEvent<State, Interrupt>"))]
pub enum TaskEvent<'a> {
    NodeStart,
    Custom {
        data: &'a Json,
    },
    Retry {
        attempt: u64,
        error: &'a Error,
    },
    Update {
        seq: u64,
        step: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "Partial<State>", optional))]
        update: Option<Json>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[cfg_attr(test, ts(type = "ErrorData", optional))]
        error: Option<&'a Json>,
    },
    Interrupt {
        seq: u64,
        #[cfg_attr(test, ts(type = "Interrupt"))]
        interrupt: &'a Interrupt,
    },
}

/// What happens to the run as a whole. The state, and for `end` the run's result, are joined to it
/// as text.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunEvent {
    Values {
        seq: u64,
        step: u64,
    },
    /// The reader fell so far behind that some events were dropped.
    Lagged {
        dropped: u64,
    },
    /// The state and the pending messages, for a reader who has come in mid-run.
    Snapshot,
    End {
        seq: u64,
    },
    /// Only a replay has this. A live run rejects instead.
    Error {
        seq: u64,
        error: Json,
    },
}

pub const UPDATE: &str = "update";
pub const INTERRUPT: &str = "interrupt";
pub const VALUES: &str = "values";
pub const END: &str = "end";
pub const ERROR: &str = "error";
pub const SNAPSHOT: &str = "snapshot";
pub const TOOL_INPUT: &str = "tool_input";

/// The types of event that a reader takes.
#[derive(Clone, Default)]
pub enum Wanted {
    /// All but those that repeat what others tell, which a reader has to name.
    #[default]
    Usual,
    /// For passing them on to readers who choose.
    All,
    Only(Vec<String>),
}

impl Wanted {
    pub fn none() -> Self {
        Self::Only(Vec::new())
    }

    pub fn has(&self, name: &str) -> bool {
        match self {
            Self::Usual => !matches!(name, SNAPSHOT | TOOL_INPUT),
            Self::All => true,
            Self::Only(names) => names.iter().any(|each| each == name),
        }
    }
}

impl Event for TaskEvent<'_> {
    fn name(&self) -> &'static str {
        match self {
            Self::NodeStart => "node_start",
            Self::Custom { .. } => "custom",
            Self::Retry { .. } => "retry",
            Self::Update { .. } => UPDATE,
            Self::Interrupt { .. } => INTERRUPT,
        }
    }
}

/// The events that tell of `record`, which is the last that `thread` has taken in. A live run and a
/// reader who comes later get the same ones. `state` gives the members that hold a state.
pub(super) fn of_record(
    thread: &Thread,
    record: &Record,
    is_wanted: &dyn Fn(&str) -> bool,
    state: &dyn Fn(&State) -> Object,
) -> Vec<Object> {
    let (seq, step) = (thread.length, thread.root.step);
    match record {
        Record::Done { at, outcome } if is_wanted(UPDATE) => {
            let update = outcome.update.as_ref().map(without_private);
            let event = TaskEvent::Update {
                seq,
                step: step + 1,
                update,
                error: outcome.error.as_ref(),
            };
            vec![Object::of(&event).and(&thread.place_of_event(at))]
        }
        Record::Step { at, .. } if at.is_empty() && is_wanted(VALUES) => {
            vec![Object::of(&RunEvent::Values { seq, step }).and(&state(&thread.root.state))]
        }
        Record::Pause { at, interrupts } if is_wanted(INTERRUPT) => {
            let told = |interrupt| {
                Object::of(&TaskEvent::Interrupt { seq, interrupt }).and(&thread.place_of_event(at))
            };
            interrupts.iter().map(told).collect()
        }
        _ => Vec::new(),
    }
}

fn without_private(update: &Json) -> Json {
    // Most updates have no such key, and a search of the text is cheaper than taking them apart.
    match update.text().contains(PRIVATE) {
        true => update.fields().without(&[PRIVATE]).end(),
        false => update.clone(),
    }
}
