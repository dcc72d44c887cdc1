//! What an inbox holds. Users have this on disk: see `docs/storage.md` before a change.

use std::ops::Not;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Inbox {
    /// Those that no wait has taken, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<SentEvent>,
    /// Those that have yet to run, oldest first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<QueuedInput>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub schedules: Vec<Schedule>,
}

/// A payload or an input. It may be large, so it lies under keys of its own.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Parcel {
    /// Random. It also names what the parcel belongs to.
    pub ticket: String,
    pub segments: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct SentEvent {
    pub parcel: Parcel,
    pub name: String,
    /// When it was sent.
    pub at: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct QueuedInput {
    pub parcel: Parcel,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The runs before it are to stop.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub replaces: bool,
    #[serde(default, skip_serializing_if = "Not::not")]
    pub discard_pending: bool,
    /// Its caller means to run it, and so to see its events.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub awaited: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub parcel: Parcel,
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// Without one, it runs once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub repeat: Option<Repeat>,
    /// The first time that it has not run for.
    pub next: u64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Repeat {
    pub cron: String,
    pub timezone: String,
}

/// What a run uses up, in the commit that records the use.
#[derive(Clone)]
pub struct Taking {
    pub ticket: String,
    /// Of a schedule that stays, its next time.
    pub next: Option<u64>,
}

impl Inbox {
    pub fn parcels(&self) -> impl Iterator<Item = &Parcel> {
        let events = self.events.iter().map(|event| &event.parcel);
        let inputs = self.inputs.iter().map(|input| &input.parcel);
        let schedules = self.schedules.iter().map(|schedule| &schedule.parcel);
        events.chain(inputs).chain(schedules)
    }

    pub fn holds(&self, ticket: &str) -> bool {
        self.parcels().any(|parcel| parcel.ticket == ticket)
    }

    /// Whether a run will begin without anyone asking for it again.
    pub fn has_runs_ahead(&self) -> bool {
        !self.inputs.is_empty() || !self.schedules.is_empty()
    }

    /// The tickets of the inputs that want the runs before them stopped.
    pub fn replacements(&self) -> impl Iterator<Item = &String> {
        let replacing = self.inputs.iter().filter(|input| input.replaces);
        replacing.map(|input| &input.parcel.ticket)
    }

    pub fn is_replacing(&self) -> bool {
        self.replacements().next().is_some()
    }

    /// False if it is not there.
    pub fn take(&mut self, Taking { ticket, next }: &Taking) -> bool {
        let was_held = self.holds(ticket);
        self.events.retain(|event| event.parcel.ticket != *ticket);
        self.inputs.retain(|input| input.parcel.ticket != *ticket);
        self.schedules.retain_mut(|schedule| {
            schedule.parcel.ticket != *ticket || next.inspect(|at| schedule.next = *at).is_some()
        });
        was_held
    }
}

impl Taking {
    pub fn of(ticket: &str) -> Self {
        Self {
            ticket: ticket.into(),
            next: None,
        }
    }
}
