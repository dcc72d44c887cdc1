//! What a tool call may have to ask a person.

use serde::{Deserialize, Serialize};

use super::{
    conversation::{self, sum_of},
    rewind,
};
use crate::{
    graph::{
        AnswerCheck, Builder, DivergedQuestion, OutcomeUnknownQuestion, Question, answer_object,
    },
    json::Json,
};

/// Begins a graph whose nodes may call tools, and which therefore knows how their questions are
/// answered.
pub fn graph_builder() -> Builder {
    let mut builder = Builder::default();
    builder.questions(&[
        AnswerCheck::of::<ApprovalQuestion>(),
        AnswerCheck::of::<ElicitationQuestion>(),
        AnswerCheck::of::<ToolQuestion>(),
    ]);
    builder.messages(conversation::title, rewind::rewind);
    builder.summary(|_, costs| object! { "usage": (!costs.is_empty()).then(|| sum_of(costs)) });
    builder
}

/// A call waits for a person's consent.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ApprovalQuestion {
    pub tool: String,
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub arguments: Json,
}

#[derive(Deserialize)]
pub struct ApprovalAnswer {
    pub approved: bool,
    /// To be used in place of those that were asked for.
    pub arguments: Option<Json>,
    /// Passed on to the model if it is text.
    pub reason: Option<Json>,
    /// The thread itself keeps such an answer, so this is only checked here.
    #[serde(rename = "remember")]
    _remember: Option<Remember>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Remember {
    Thread,
}

impl Question for ApprovalQuestion {
    const KIND: &'static str = "approval";
    const ANSWER_SHAPE: &'static str =
        r#"{ approved: true or false, arguments?: object, reason?, remember?: "thread" }"#;
    const MUST_HAVE_BEEN_SHOWN: bool = true;

    type Answer = ApprovalAnswer;

    fn read_answer(answer: &Json) -> Option<ApprovalAnswer> {
        answer_object(answer)
            .filter(|answer: &ApprovalAnswer| answer.arguments.as_ref().is_none_or(Json::is_object))
    }

    fn gives_consent(answer: &ApprovalAnswer) -> bool {
        answer.approved
    }
}

/// The model has called a tool that the caller answers.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ToolQuestion {
    pub tool: String,
    #[cfg_attr(test, ts(type = "Record<string, unknown>"))]
    pub arguments: Json,
}

impl Question for ToolQuestion {
    const KIND: &'static str = "tool";
    const ANSWER_SHAPE: &'static str = "{ result } or { error }";

    /// An MCP result.
    type Answer = Json;

    fn read_answer(answer: &Json) -> Option<Json> {
        let answer = answer.object()?;
        match (answer.exact("result"), answer.get("error")) {
            (Some(result), None) => Some(as_result(&result)),
            (None, Some(error)) => {
                let message = error.fields().get("message").unwrap_or(error);
                Some(
                    text_result(&message.plain())
                        .fields()
                        .without(&[])
                        .with("isError", &true)
                        .end(),
                )
            }
            _ => None,
        }
    }
}

pub fn text_result(text: &str) -> Json {
    object! { "content": [object! { "type": "text", "text": text }] }.end()
}

/// An MCP result stays as it is, and anything else becomes its text.
fn as_result(value: &Json) -> Json {
    let is_block = |block: &Json| block.fields().string("type").is_some();
    match value
        .fields()
        .get("content")
        .and_then(|content| content.items())
    {
        Some(blocks) if blocks.iter().all(is_block) => value.clone(),
        _ => text_result(&value.plain()),
    }
}

/// A server's own question, in the middle of a call.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ElicitationQuestion {
    pub server: String,
    pub tool: String,
    #[cfg_attr(test, ts(type = "ElicitRequest"))]
    pub request: Json,
}

#[derive(Deserialize)]
struct ElicitResult {
    #[serde(rename = "action")]
    _action: ElicitAction,
    content: Option<Json>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum ElicitAction {
    Accept,
    Decline,
    Cancel,
}

impl Question for ElicitationQuestion {
    const KIND: &'static str = "elicitation";
    const ANSWER_SHAPE: &'static str =
        r#"{ action: "accept", "decline" or "cancel", content?: object }"#;

    /// It goes to the server as it was given.
    type Answer = Json;

    fn read_answer(answer: &Json) -> Option<Json> {
        let ElicitResult { content, .. } = answer_object(answer)?;
        content
            .as_ref()
            .is_none_or(Json::is_object)
            .then(|| answer.clone())
    }
}

/// A server wants the user to log in. Any answer says that they have.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct LoginQuestion {
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "string"))]
    pub server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

impl Question for LoginQuestion {
    const KIND: &'static str = "login";
    const ANSWER_SHAPE: &'static str = "{}";

    type Answer = ();

    fn read_answer(_: &Json) -> Option<()> {
        Some(())
    }
}

/// Whether the answer to this interrupt decides if a call is sent.
pub fn is_about_a_call(interrupt: &Json) -> bool {
    let interrupt = interrupt.fields();
    [
        ApprovalQuestion::KIND,
        OutcomeUnknownQuestion::KIND,
        DivergedQuestion::KIND,
    ]
    .iter()
    .any(|kind| interrupt.is("kind", kind))
}
