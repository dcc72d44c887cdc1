//! The records of a thread's log. [`line`](super::line) has the form in which they are stored.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    invocation::Invocation,
    question::{CallSummary, Interrupt},
    state::{Keys, Reduced},
    status::{Status, Stop, StopReason},
    wait::Wait,
};
use crate::{error::Error, json::Json};

pub const START: &str = "__start__";
pub const END: &str = "__end__";

/// Where a task is: its place in the current step, then in the current step of each subgraph on the
/// way.
pub type Address = Vec<usize>;

/// A node to run, perhaps with an input of its own, or with the error that led to it.
#[derive(Clone)]
pub struct Target {
    pub node: String,
    pub input: Option<Json>,
    pub error: Option<Json>,
}

/// A target that is more than a node's name.
#[derive(Serialize)]
struct FullTarget<'a> {
    node: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    input: Option<&'a Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a Json>,
}

impl Target {
    pub fn node(node: &str) -> Self {
        Self {
            node: node.into(),
            input: None,
            error: None,
        }
    }

    pub fn send(node: &str, input: Json) -> Self {
        Self {
            input: Some(input),
            ..Self::node(node)
        }
    }

    /// It may be what an app's node chose, which can be any value.
    pub fn from_json(json: &Json) -> Option<Self> {
        if let Some(node) = json.string() {
            return Some(Self::node(&node));
        }
        let fields = json.object()?;
        Some(Self {
            node: fields.string("node")?,
            input: fields.exact("input"),
            error: fields.get("error"),
        })
    }
}

impl Serialize for Target {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match (self.input.as_ref(), self.error.as_ref()) {
            (None, None) => self.node.serialize(serializer),
            (input, error) => FullTarget {
                node: &self.node,
                input,
                error,
            }
            .serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Target {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(&Json::deserialize(deserializer)?)
            .ok_or_else(|| de::Error::custom("it names no node"))
    }
}

/// How a task ended. With an `error`, it was optional or had an edge to take on failure.
#[derive(Clone, Default)]
pub struct Outcome {
    pub update: Option<Json>,
    pub goto: Vec<Target>,
    pub error: Option<Json>,
}

/// A branch that has reached a join. It is stored as the pair of both names.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "[String; 2]", into = "[String; 2]")]
pub struct Arrival {
    pub join: String,
    pub branch: String,
}

impl From<[String; 2]> for Arrival {
    fn from([join, branch]: [String; 2]) -> Self {
        Self { join, branch }
    }
}

impl From<Arrival> for [String; 2] {
    fn from(arrival: Arrival) -> Self {
        [arrival.join, arrival.branch]
    }
}

/// How a run ended.
#[derive(Clone)]
pub struct Ending {
    pub status: Status,
    pub reason: Option<StopReason>,
    pub stop: Option<Stop>,
    pub error: Option<Json>,
    /// The reply that a model was in the middle of, as a message.
    pub partial: Option<Json>,
}

#[derive(Clone)]
pub enum Record {
    /// The first record, and again whenever the graph has gained keys or nodes.
    Graph {
        name: Option<String>,
        nodes: Vec<String>,
        keys: Keys,
    },
    /// Begins a run from the start, and drops tasks that are left.
    Input {
        update: Json,
        reduced: Reduced,
        invocation: Invocation,
        /// Of the queued or scheduled input that it was.
        ticket: Option<String>,
        /// The tools whose writes in doubt it drops, if it is a chat's.
        doubted: Vec<String>,
    },
    /// Drops all messages but the first `keep`, and then applies `update`. An input follows.
    Rewind {
        keep: usize,
        update: Json,
    },
    Resume,
    /// `updateState`.
    Edit {
        update: Json,
        reduced: Reduced,
    },
    Plan {
        at: Address,
        tasks: Vec<Target>,
        arrivals: Vec<Arrival>,
    },
    /// Applies the writes of the tasks that are done.
    Step {
        at: Address,
        reduced: Reduced,
    },
    /// A task begins its subgraph, perhaps with a state of its own.
    Enter {
        at: Address,
        keys: Keys,
        state: Option<Json>,
    },
    /// The effect `key` of a task begins a [nested run](super::nested).
    Nest {
        at: Address,
        key: String,
        name: String,
        keys: Keys,
        state: Json,
        stands_for_node: bool,
    },
    Done {
        at: Address,
        outcome: Outcome,
    },
    /// An attempt failed, so the errors that it met are not replayed to the next.
    Fail {
        at: Address,
    },
    /// Something that must not happen twice is about to be sent. The first release recorded no
    /// `about`.
    Intent {
        at: Address,
        key: String,
        about: Option<CallSummary>,
    },
    /// It came back unfinished, with the data to go on from.
    Progress {
        at: Address,
        key: String,
        value: Json,
        /// The work has begun on the other side, and goes on whether or not anyone waits for it.
        is_underway: bool,
    },
    Result {
        at: Address,
        key: String,
        outcome: Result<Json, Error>,
        /// It failed, but may have run.
        unsettled: bool,
        /// Of a step, the keys of the effects that its function made, if they are known.
        inner: Option<Vec<String>>,
        /// Of a call that no intent has described.
        about: Option<CallSummary>,
        /// What the effect has spent, such as a model's tokens.
        cost: Option<Json>,
    },
    /// The effect `key` has begun to wait, which fixes its deadline.
    Wait {
        at: Address,
        key: String,
        wait: Wait,
    },
    Pause {
        at: Address,
        interrupts: Vec<Interrupt>,
    },
    Answer {
        at: Address,
        id: String,
        value: Json,
        /// Who gave it.
        user: Option<String>,
    },
    /// The records before came from a place that is not trusted. `mark` is random.
    Arrive {
        mark: Json,
        /// These take the place of what the last input came with.
        context: Option<Json>,
        user: Option<String>,
    },
    End(Ending),
}

impl Record {
    /// Whether the thread has just come to rest between steps, where history shows it and a fork
    /// may start.
    pub fn is_checkpoint(&self) -> bool {
        matches!(self, Self::Edit { .. }) || matches!(self, Self::Plan { at, .. } if at.is_empty())
    }
}
