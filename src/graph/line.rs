//! A [`Record`] as a line of the log. Users have these on disk: see `docs/storage.md` before a
//! change.
//!
//! One struct has the members of every type of record, so a line is read in one pass whatever its
//! type.

use serde::{Deserialize, Serialize};

use super::{
    invocation::Invocation,
    question::{CallSummary, Interrupt},
    record::{Address, Arrival, Ending, Outcome, Record, Target},
    state::{Keys, Reduced},
    status::{Status, Stop, StopReason},
    wait::Wait,
};
use crate::{
    error::Error,
    json::{Json, encode_to_string, keeping_null},
};

pub const FORMAT_VERSION: u64 = 1;
/// Marks a line that has deltas, a wait, a rewind or events, so that a release which would pass over them
/// refuses the thread instead.
pub const EXTENDED_VERSION: u64 = 2;

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordType {
    Graph,
    Input,
    Rewind,
    #[default]
    Resume,
    Edit,
    Plan,
    Step,
    Enter,
    Nest,
    Done,
    Fail,
    Intent,
    Progress,
    Result,
    Wait,
    Pause,
    Answer,
    Arrive,
    End,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line {
    r#type: RecordType,
    #[serde(skip_serializing_if = "Option::is_none")]
    version: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nodes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<Address>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keys: Option<Keys>,
    #[serde(skip_serializing_if = "Option::is_none")]
    state: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    update: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    goto: Option<Vec<Target>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reduced: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    deltas: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tasks: Option<Vec<Target>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    arrivals: Option<Vec<Arrival>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    about: Option<CallSummary>,
    #[serde(
        skip_serializing_if = "Option::is_none",
        default,
        deserialize_with = "keeping_null"
    )]
    value: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    underway: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<StopReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unsettled: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inner: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interrupts: Option<Vec<Interrupt>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mark: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    context: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stands_for_node: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cost: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stop: Option<Stop>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticket: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chat: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    doubted: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partial: Option<Json>,
    /// When this line, and those after it that have no time, were stored.
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<u64>,
}

/// Why a line gave no record.
pub enum Unreadable {
    TooNew(TooNew),
    Damaged,
}

pub struct TooNew {
    pub version: u64,
    pub newest_known: u64,
}

/// Looks at nothing but the version, since a newer format may have changed all else.
pub fn check_version(text: &str) -> Result<(), TooNew> {
    let fields = Json::parse(text)
        .map(|json| json.fields())
        .unwrap_or_default();
    let is_extended = ["deltas", "events"].iter().any(|key| fields.has(key))
        || ["wait", "rewind"]
            .iter()
            .any(|name| fields.is("type", name));
    let newest_known = match is_extended {
        true => EXTENDED_VERSION,
        false => FORMAT_VERSION,
    };
    match fields.count("version") {
        Some(version) if version > newest_known => Err(TooNew {
            version,
            newest_known,
        }),
        _ => Ok(()),
    }
}

pub fn read(text: &str) -> Result<Record, Unreadable> {
    let line = serde_json::from_str::<Line>(text).ok();
    if line.as_ref().is_none_or(|line| line.version.is_some()) {
        check_version(text).map_err(Unreadable::TooNew)?;
    }
    line.and_then(Line::into_record).ok_or(Unreadable::Damaged)
}

pub fn time_of(text: &str) -> Option<u64> {
    Json::parse(text).ok()?.fields().count("time")
}

/// With its line break.
pub fn write(record: Record) -> String {
    write_with_time(record, None)
}

pub fn write_with_time(record: Record, time: Option<u64>) -> String {
    let mut line = Line::from(record);
    line.time = time;
    // A payload may have come with line breaks, which in JSON can only be white space.
    Json::trusted(encode_to_string(&line)).line() + "\n"
}

fn unless_empty<T>(items: Vec<T>) -> Option<Vec<T>> {
    (!items.is_empty()).then_some(items)
}

impl Line {
    fn of(r#type: RecordType) -> Self {
        Self {
            r#type,
            ..Self::default()
        }
    }

    fn about_task(r#type: RecordType, at: Address) -> Self {
        Self {
            at: Some(at),
            ..Self::of(r#type)
        }
    }

    fn with_reduced(r#type: RecordType, Reduced { values, deltas }: Reduced) -> Self {
        let version = deltas.is_some().then_some(EXTENDED_VERSION);
        Self {
            reduced: values,
            deltas,
            version,
            ..Self::of(r#type)
        }
    }

    /// `None` if a member that its type needs is missing.
    fn into_record(self) -> Option<Record> {
        let at = self.at.unwrap_or_default();
        let reduced = Reduced {
            values: self.reduced,
            deltas: self.deltas,
        };
        Some(match self.r#type {
            RecordType::Graph => Record::Graph {
                name: self.name,
                nodes: self.nodes.unwrap_or_default(),
                keys: self.keys.unwrap_or_default(),
            },
            RecordType::Input => Record::Input {
                update: self.update?,
                reduced,
                invocation: Invocation {
                    context: self.context,
                    tools: self.tools,
                    user: self.user,
                    is_chat: self.chat == Some(true),
                    rewind: None,
                },
                ticket: self.ticket,
                doubted: self.doubted.unwrap_or_default(),
            },
            RecordType::Rewind => Record::Rewind {
                keep: self.keep?,
                update: self.update?,
            },
            RecordType::Resume => Record::Resume,
            RecordType::Edit => Record::Edit {
                update: self.update?,
                reduced,
            },
            RecordType::Plan => Record::Plan {
                at,
                tasks: self.tasks.unwrap_or_default(),
                arrivals: self.arrivals.unwrap_or_default(),
            },
            RecordType::Step => Record::Step { at, reduced },
            RecordType::Enter => Record::Enter {
                at,
                keys: self.keys.unwrap_or_default(),
                state: self.state,
            },
            RecordType::Nest => Record::Nest {
                at,
                key: self.key?,
                name: self.name?,
                keys: self.keys.unwrap_or_default(),
                state: self.state?,
                stands_for_node: self.stands_for_node == Some(true),
            },
            RecordType::Done => {
                let outcome = Outcome {
                    update: self.update,
                    goto: self.goto.unwrap_or_default(),
                    error: self.error,
                };
                Record::Done { at, outcome }
            }
            RecordType::Fail => Record::Fail { at },
            RecordType::Intent => Record::Intent {
                at,
                key: self.key?,
                about: self.about,
            },
            RecordType::Progress => {
                let value = self.value?;
                // The first release did not say, and there only a task is under way.
                let is_underway = self.underway.unwrap_or_else(|| value.fields().has("task"));
                Record::Progress {
                    at,
                    key: self.key?,
                    value,
                    is_underway,
                }
            }
            RecordType::Result => {
                let outcome = match self.value {
                    Some(value) => Ok(value),
                    None => Err(Error::from_json(&self.error?)),
                };
                Record::Result {
                    at,
                    key: self.key?,
                    outcome,
                    unsettled: self.unsettled == Some(true),
                    inner: self.inner,
                    about: self.about,
                    cost: self.cost,
                }
            }
            RecordType::Wait => Record::Wait {
                at,
                key: self.key?,
                wait: Wait {
                    event: self.name,
                    until: self.until,
                },
            },
            RecordType::Pause => Record::Pause {
                at,
                interrupts: self.interrupts.unwrap_or_default(),
            },
            RecordType::Answer => Record::Answer {
                at,
                id: self.id?,
                value: self.value?,
                user: self.user,
            },
            RecordType::Arrive => Record::Arrive {
                mark: self.mark?,
                context: self.context,
                user: self.user,
            },
            RecordType::End => Record::End(Ending {
                status: self.status?,
                reason: self.reason,
                stop: self.stop,
                error: self.error,
                partial: self.partial,
            }),
        })
    }
}

impl From<Record> for Line {
    fn from(record: Record) -> Self {
        match record {
            Record::Graph { name, nodes, keys } => Self {
                version: Some(FORMAT_VERSION),
                name,
                nodes: Some(nodes),
                keys: Some(keys),
                ..Self::of(RecordType::Graph)
            },
            Record::Input {
                update,
                reduced,
                invocation,
                ticket,
                doubted,
            } => Self {
                ticket,
                chat: invocation.is_chat.then_some(true),
                doubted: unless_empty(doubted),
                update: Some(update),
                context: invocation.context,
                tools: invocation.tools,
                user: invocation.user,
                ..Self::with_reduced(RecordType::Input, reduced)
            },
            Record::Rewind { keep, update } => Self {
                version: Some(EXTENDED_VERSION),
                keep: Some(keep),
                update: Some(update),
                ..Self::of(RecordType::Rewind)
            },
            Record::Resume => Self::of(RecordType::Resume),
            Record::Edit { update, reduced } => Self {
                update: Some(update),
                ..Self::with_reduced(RecordType::Edit, reduced)
            },
            Record::Plan {
                at,
                tasks,
                arrivals,
            } => Self {
                at: unless_empty(at),
                tasks: Some(tasks),
                arrivals: unless_empty(arrivals),
                ..Self::of(RecordType::Plan)
            },
            Record::Step { at, reduced } => Self {
                at: unless_empty(at),
                ..Self::with_reduced(RecordType::Step, reduced)
            },
            Record::Enter { at, keys, state } => Self {
                keys: Some(keys),
                state,
                ..Self::about_task(RecordType::Enter, at)
            },
            Record::Nest {
                at,
                key,
                name,
                keys,
                state,
                stands_for_node,
            } => Self {
                key: Some(key),
                name: Some(name),
                keys: Some(keys),
                state: Some(state),
                stands_for_node: stands_for_node.then_some(true),
                ..Self::about_task(RecordType::Nest, at)
            },
            Record::Done {
                at,
                outcome:
                    Outcome {
                        update,
                        goto,
                        error,
                    },
            } => Self {
                update,
                goto: unless_empty(goto),
                error,
                ..Self::about_task(RecordType::Done, at)
            },
            Record::Fail { at } => Self::about_task(RecordType::Fail, at),
            Record::Intent { at, key, about } => Self {
                key: Some(key),
                about,
                ..Self::about_task(RecordType::Intent, at)
            },
            Record::Progress {
                at,
                key,
                value,
                is_underway,
            } => Self {
                key: Some(key),
                value: Some(value),
                underway: Some(is_underway),
                ..Self::about_task(RecordType::Progress, at)
            },
            Record::Result {
                at,
                key,
                outcome,
                unsettled,
                inner,
                about,
                cost,
            } => Self {
                key: Some(key),
                error: outcome.as_ref().err().map(Json::encode),
                value: outcome.ok(),
                unsettled: unsettled.then_some(true),
                inner,
                about,
                cost,
                ..Self::about_task(RecordType::Result, at)
            },
            Record::Wait { at, key, wait } => Self {
                version: Some(EXTENDED_VERSION),
                key: Some(key),
                name: wait.event,
                until: wait.until,
                ..Self::about_task(RecordType::Wait, at)
            },
            Record::Pause { at, interrupts } => Self {
                interrupts: Some(interrupts),
                ..Self::about_task(RecordType::Pause, at)
            },
            Record::Answer {
                at,
                id,
                value,
                user,
            } => Self {
                user,
                id: Some(id),
                value: Some(value),
                ..Self::about_task(RecordType::Answer, at)
            },
            Record::Arrive {
                mark,
                context,
                user,
            } => Self {
                mark: Some(mark),
                context,
                user,
                ..Self::of(RecordType::Arrive)
            },
            Record::End(Ending {
                status,
                reason,
                stop,
                error,
                partial,
            }) => Self {
                status: Some(status),
                reason,
                stop,
                error,
                partial,
                ..Self::of(RecordType::End)
            },
        }
    }
}
