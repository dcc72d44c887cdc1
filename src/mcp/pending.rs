//! Where a call stands between two rounds (2026-07-28, "Multi Round-Trip Requests").
//!
//! A [`Pending`] is plain data, so a paused run can store it and any process can go on with the
//! call. Users have these in their threads: see `docs/storage.md` before changing the format.

use std::rc::Rc;

use serde::{Serialize, Serializer};

use super::{context::Listener, protocol::InputKind, requester::Requester};
use crate::{
    host::Trace,
    json::{Fields, Json},
};

const DEFAULT_POLL_MS: u64 = 1000;
const FASTEST_POLL_MS: u64 = 20;

/// Answers to a round's elicitations, each under the key that the server gave its request.
pub type Answers = Vec<(String, Json)>;

#[derive(Clone, Default)]
pub struct CallOptions {
    pub timeout_ms: Option<u64>,
    pub progress: Option<Listener>,
    /// The caller is a run, which answers elicitations by pausing.
    pub can_pause: bool,
    pub trace: Option<Trace>,
    /// That of the run which makes the call, for the app's hooks and its `headers` function.
    pub context: Option<Json>,
    /// How many of the call's tries belong to other replicas. This server gets only the rest.
    pub tries_elsewhere: u64,
    /// The caller is a model, which can use a result that does not fit the tool's `outputSchema`.
    pub takes_any_output: bool,
    /// Set if the call is made for another MCP client, who answers the server's questions.
    pub requester: Option<Rc<dyn Requester>>,
}

/// How a round ended.
pub enum Stage<T = Json> {
    Done(T),
    Pending(Pending),
}

/// What a round begins from: where the call stands, and what a person has answered since.
#[derive(Clone, Copy)]
pub struct Continuation<'a> {
    pub pending: &'a Pending,
    pub answers: &'a [(String, Json)],
}

impl<'a> Continuation<'a> {
    /// Leaves all of the server's questions to the app's handlers.
    pub fn without_answers(pending: &'a Pending) -> Self {
        Self {
            pending,
            answers: &[],
        }
    }
}

/// A call that has not ended. The default is one that has not begun.
#[derive(Clone, Default, Serialize)]
pub struct Pending {
    /// How many rounds have ended.
    pub round: usize,
    /// The replica that the call began on, which alone knows its state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(
        skip_serializing_if = "Vec::is_empty",
        serialize_with = "serialize_by_key"
    )]
    pub(super) requests: Vec<InputRequest>,
    /// The server's `requestState`, which the next round hands back to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) state: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) task: Option<Task>,
    /// The server's result, if all that is left is for the app's `afterCall` to see it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub result: Option<Json>,
}

impl Pending {
    /// A call that has not begun, and that only this replica may take.
    pub fn on_server(name: &str) -> Self {
        Self {
            server: Some(name.into()),
            ..Self::default()
        }
    }

    /// What a person must answer before the next round: each key with its request's params.
    pub fn elicitations(&self) -> Vec<(String, Json)> {
        let elicitations = self
            .requests
            .iter()
            .filter(|request| request.method == InputKind::Elicitation.method());
        elicitations
            .filter_map(|request| Some((request.key.clone(), request.params.clone()?)))
            .collect()
    }

    /// Going on with a task only polls it, which is safe to repeat even for a write.
    pub fn is_task(&self) -> bool {
        self.task.is_some()
    }

    /// Whether the tool has begun its work, so that going on sends it nothing again.
    pub fn is_underway(&self) -> bool {
        self.is_task() || self.result.is_some()
    }

    /// The same call, once the server has given its result.
    pub fn ended_with(&self, result: Json) -> Self {
        Self {
            round: self.round,
            result: Some(result),
            ..Self::default()
        }
    }

    /// Reads what [`Json::encode`] wrote. Each member is read by itself, because one that is
    /// damaged must not make a task that is under way look like a call that has yet to be sent.
    pub fn from_json(json: &Json) -> Self {
        let fields = json.fields();
        let stored_task = |task: Json| {
            let task = task.fields();
            Task {
                asked: task.strings("asked"),
                ..Task::with_id(task.string("taskId").unwrap_or_default(), &task)
            }
        };
        Self {
            round: fields.count("round").unwrap_or_default() as usize,
            server: fields.string("server"),
            requests: InputRequest::read_all(fields.fields("requests").entries()),
            state: fields.get("state"),
            task: fields.get("task").map(stored_task),
            result: fields.get("result"),
        }
    }
}

/// One member of a server's `inputRequests`.
#[derive(Clone)]
pub(super) struct InputRequest {
    pub key: String,
    pub method: String,
    pub params: Option<Json>,
    /// The request as the server wrote it, which is how it is stored.
    json: Json,
}

impl InputRequest {
    pub fn read(key: String, json: Json) -> Self {
        let fields = json.fields();
        Self {
            key,
            method: fields.string("method").unwrap_or_default(),
            params: fields.get("params"),
            json,
        }
    }

    pub fn read_all(members: Vec<(String, Json)>) -> Vec<Self> {
        members
            .into_iter()
            .map(|(key, json)| Self::read(key, json))
            .collect()
    }
}

fn serialize_by_key<S: Serializer>(
    requests: &[InputRequest],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_map(requests.iter().map(|request| (&request.key, &request.json)))
}

/// A call that the server runs in the background, and that the client polls.
#[derive(Clone, Serialize)]
pub(super) struct Task {
    #[serde(rename = "taskId")]
    pub id: String,
    #[serde(rename = "pollIntervalMs")]
    pub poll_ms: u64,
    /// The keys of the requests that the user has been asked already. The server may go on
    /// listing them for a while after they are answered.
    pub asked: Vec<String>,
}

impl Task {
    /// Reads a task that a server has just created. It is of no use without an id.
    pub fn read(fields: &Fields) -> Option<Self> {
        Some(Self::with_id(fields.string("taskId")?, fields))
    }

    fn with_id(id: String, fields: &Fields) -> Self {
        Self {
            id,
            poll_ms: Self::read_poll_ms(fields).unwrap_or(DEFAULT_POLL_MS),
            asked: Vec::new(),
        }
    }

    /// 2025-11-25 calls it `pollInterval`.
    pub fn read_poll_ms(fields: &Fields) -> Option<u64> {
        fields
            .count("pollIntervalMs")
            .or(fields.count("pollInterval"))
            .map(|ms| ms.max(FASTEST_POLL_MS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_call_is_written_as_it_was_read() {
        for stored in [
            r#"{"round":0}"#,
            r#"{"round":1,"server":"b","requests":{"q":{"method":"roots/list", "x":1.50}},"state":"s"}"#,
            r#"{"round":2,"task":{"taskId":"t","pollIntervalMs":50,"asked":["q"]}}"#,
            r#"{"round":1,"result":{"content":[]}}"#,
        ] {
            assert_eq!(
                Json::encode(&Pending::from_json(&Json::parse(stored).unwrap())).text(),
                stored
            );
        }
    }
}
