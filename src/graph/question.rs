//! Questions for a person. A node that puts one pauses, and the thread shows it as an
//! [`Interrupt`].
//!
//! The engine has three kinds of its own, and two [waits](super::wait). Any other module can add
//! one by implementing [`Question`].

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};

use super::wait::{EventQuestion, TimerQuestion};
use crate::{
    digest::digest,
    json::{Json, Object},
};

/// What it serializes to are the members that its interrupt has besides `id`, `kind` and its place.
pub trait Question: Serialize {
    /// It is part of each question's id, and so of the stored format.
    const KIND: &'static str;
    /// What the error says that a malformed answer should have been.
    const ANSWER_SHAPE: &'static str;
    /// Whether an answer counts only if the person was shown these very members.
    const MUST_HAVE_BEEN_SHOWN: bool = false;

    type Answer;

    /// `None` if the answer is malformed.
    fn read_answer(answer: &Json) -> Option<Self::Answer>;

    /// Whether the answer lets something be done. Such an answer is not taken from a log that came
    /// from outside.
    fn gives_consent(_answer: &Self::Answer) -> bool {
        false
    }
}

/// Refuses a malformed answer to one kind of question before it is stored, since it could never be
/// taken back.
#[derive(Clone, Copy)]
pub struct AnswerCheck {
    pub(super) kind: &'static str,
    pub(super) shape: &'static str,
    pub(super) accepts: fn(&Json) -> bool,
}

impl AnswerCheck {
    pub const fn of<Q: Question>() -> Self {
        Self {
            kind: Q::KIND,
            shape: Q::ANSWER_SHAPE,
            accepts: |answer| Q::read_answer(answer).is_some(),
        }
    }

    /// For a kind that only the engine answers.
    const fn refusing<Q: Question>() -> Self {
        Self {
            accepts: |_| false,
            ..Self::of::<Q>()
        }
    }
}

/// Reads an answer that must be an object.
pub fn answer_object<T: DeserializeOwned>(answer: &Json) -> Option<T> {
    answer.decode().ok().filter(|_| answer.is_object())
}

/// The id of a question about the effect `key` of the task at `path`. `topic` tells several of one
/// kind apart.
pub(super) fn question_id(path: &str, key: &str, kind: &str, topic: &str) -> String {
    digest(&[path, key, kind, topic], 8)
}

/// A question as the thread holds it. The engine need not know its kind, so it is kept as it was
/// written.
#[derive(Clone)]
pub struct Interrupt {
    pub id: String,
    kind: String,
    pub(super) whole: Json,
}

impl Interrupt {
    pub(super) fn new<Q: Question>(id: String, question: &Q, place: &Object) -> Self {
        let whole = Object::new()
            .with("id", &id)
            .with("kind", &Q::KIND)
            .and(place)
            .and(&Object::of(question))
            .end();
        Self {
            id,
            kind: Q::KIND.into(),
            whole,
        }
    }

    fn from_json(whole: Json) -> Self {
        let fields = whole.fields();
        Self {
            id: fields.string("id").unwrap_or_default(),
            kind: fields.string("kind").unwrap_or_default(),
            whole,
        }
    }

    pub(super) fn is<Q: Question>(&self) -> bool {
        self.kind == Q::KIND
    }

    pub(super) fn is_checked_by(&self, check: &AnswerCheck) -> bool {
        self.kind == check.kind
    }
}

impl Serialize for Interrupt {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.whole.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Interrupt {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Json::deserialize(deserializer).map(Self::from_json)
    }
}

/// A call, as a person is shown it.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CallSummary {
    pub tool: String,
    pub arguments: Json,
    /// The model's call that it is, or that it serves.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_call_id: Option<String>,
}

impl CallSummary {
    pub fn new(tool: &str, arguments: Json) -> Self {
        Self {
            tool: tool.into(),
            arguments,
            tool_call_id: None,
        }
    }
}

/// A node's own question, from `ctx.interrupt`. Any JSON answers it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct InputQuestion {
    pub value: Json,
}

impl Question for InputQuestion {
    const KIND: &'static str = "input";
    const ANSWER_SHAPE: &'static str = "any JSON";

    type Answer = Json;

    fn read_answer(answer: &Json) -> Option<Json> {
        Some(answer.clone())
    }

    /// The engine cannot know what an app's answers mean, so it goes by the words that its own
    /// answers use.
    fn gives_consent(answer: &Json) -> bool {
        let answer = answer.fields();
        answer.flag("approved") || answer.is("action", "retry") || answer.is("action", "send")
    }
}

/// What a person wants done about a write.
pub enum Decision {
    Send,
    Fail,
    /// It is not sent, and the call gives this result.
    Result(Json),
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Action {
    Retry,
    Send,
    Fail,
    Result,
}

#[derive(Deserialize)]
struct DecisionAnswer {
    action: Action,
    result: Option<Json>,
}

impl Decision {
    /// Each kind of question has one word for sending, so that an answer meant for the other kind
    /// sends nothing.
    fn read(answer: &Json, sends: Action) -> Option<Self> {
        let DecisionAnswer { action, result } = answer_object(answer)?;
        match action {
            Action::Fail => Some(Self::Fail),
            Action::Result => result.filter(Json::is_object).map(Self::Result),
            action => (action == sends).then_some(Self::Send),
        }
    }
}

/// A write may or may not have run.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct OutcomeUnknownQuestion {
    pub tool: String,
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub arguments: Json,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<String>,
}

impl Question for OutcomeUnknownQuestion {
    const KIND: &'static str = "outcome_unknown";
    const ANSWER_SHAPE: &'static str =
        r#"{ action: "retry" }, { action: "fail" } or { action: "result", result: object }"#;

    type Answer = Decision;

    fn read_answer(answer: &Json) -> Option<Decision> {
        Decision::read(answer, Action::Retry)
    }

    fn gives_consent(answer: &Decision) -> bool {
        matches!(answer, Decision::Send)
    }
}

/// The node has run again, and asks for this write but no longer for those in `earlier`, which it
/// had sent.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct DivergedQuestion {
    pub tool: String,
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub arguments: Json,
    pub earlier: Vec<EarlierWrite>,
}

/// The first release recorded no `tool` or `arguments`.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct EarlierWrite {
    pub id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "Record<string, unknown>", optional))]
    pub arguments: Option<Json>,
}

impl Question for DivergedQuestion {
    const KIND: &'static str = "diverged";
    const ANSWER_SHAPE: &'static str =
        r#"{ action: "send" }, { action: "fail" } or { action: "result", result: object }"#;

    type Answer = Decision;

    fn read_answer(answer: &Json) -> Option<Decision> {
        Decision::read(answer, Action::Send)
    }

    fn gives_consent(answer: &Decision) -> bool {
        matches!(answer, Decision::Send)
    }
}

pub(super) const OWN_ANSWER_CHECKS: [AnswerCheck; 4] = [
    AnswerCheck::of::<OutcomeUnknownQuestion>(),
    AnswerCheck::of::<DivergedQuestion>(),
    AnswerCheck::refusing::<TimerQuestion>(),
    AnswerCheck::refusing::<EventQuestion>(),
];
