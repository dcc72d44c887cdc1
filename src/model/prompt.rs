//! What a caller gives a model: a [`Prompt`], and a [`Listener`] for the reply.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use super::message::Message;
use crate::{
    error::Error,
    json::{Json, Object},
};

#[derive(Default)]
pub struct Prompt<'a> {
    pub system: Option<&'a str>,
    /// Those that the model's last prompt began with too are not written again.
    pub messages: &'a [Rc<Message>],
    /// Each has a `name`, perhaps a `description`, and [`portable`](super::portable) `parameters`.
    pub tools: &'a [Json],
    /// The [`portable`](super::portable) schema of the final answer.
    pub output: Option<&'a Json>,
    /// With none, the model decides.
    pub tool_choice: Option<&'a ToolChoice>,
}

/// One of a prompt's tools, as the app's functions are given it.
pub fn described(tool: &Json) -> Object {
    let tool = tool.fields();
    tool.without(&["parameters"])
        .with("inputSchema", &tool.get("parameters"))
}

/// Whether a model must call a tool.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ToolChoice {
    Auto,
    None,
    Required,
    Tool(String),
}

impl ToolChoice {
    /// What most APIs call it, unless it names a tool.
    pub(super) fn word(&self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::None => "none",
            Self::Required => "required",
            Self::Tool(_) => "tool",
        }
    }

    pub fn tool(&self) -> Option<&str> {
        match self {
            Self::Tool(name) => Some(name),
            _ => None,
        }
    }
}

/// Which text of a reply a piece belongs to.
#[derive(Clone, Copy, PartialEq)]
pub enum TextKind {
    Answer,
    Reasoning,
}

/// Follows a reply as it is written.
pub trait Listener {
    /// True if anyone saw the text, after which the reply cannot be begun again.
    fn hear(&self, kind: TextKind, text: &str) -> bool;
    fn hears_calls(&self) -> bool;
    /// The next piece of a call's arguments, as they came. The reply may yet be mended or begun
    /// again.
    fn hear_call(&self, id: &str, tool: &str, text: &str);
    /// If the listener has fallen behind, the stream is read no further until this resolves.
    fn catching_up(&self) -> Option<LocalBoxFuture<'_, ()>>;
    fn falls_back(&self, to: &str, error: &Error);
    /// Tells of something that was mended.
    fn warn(&self, message: &str);
}
