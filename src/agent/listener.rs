//! Passing what a model says on to a run's reader, and its warnings to the app.

use futures::{FutureExt, future::LocalBoxFuture};

use super::{app::AppContext, event::AgentEvent, tools};
use crate::{
    error::Error,
    graph::event::{Event, TOOL_INPUT},
    model::{Listener, TextKind},
};

pub struct RunListener<'a> {
    pub app: &'a AppContext,
    /// False if the reader is not to see the text, or not yet.
    pub streams: bool,
    /// Whether it is the next message of the thread's own conversation.
    pub is_reply: bool,
}

impl Listener for RunListener<'_> {
    fn hear(&self, kind: TextKind, text: &str) -> bool {
        if !self.streams {
            return false;
        }
        let (event, answer, reasoning) = match kind {
            TextKind::Answer => (AgentEvent::Token { text }, text, ""),
            TextKind::Reasoning => (AgentEvent::Reasoning { text }, "", text),
        };
        if self.is_reply {
            self.app.context.add_to_reply(answer, reasoning);
        }
        self.app.context.emit(&event);
        self.app.context.is_heard(event.name())
    }

    fn hears_calls(&self) -> bool {
        self.streams && self.app.context.is_heard(TOOL_INPUT)
    }

    fn hear_call(&self, id: &str, tool: &str, text: &str) {
        // Events name the tool behind such a call, which is known only once it is whole.
        if tool != tools::CALL {
            let event = AgentEvent::ToolInput { id, tool, text };
            self.app.context.emit(&event);
        }
    }

    fn catching_up(&self) -> Option<LocalBoxFuture<'_, ()>> {
        let context = &self.app.context;
        (self.streams && context.is_reader_behind()).then(|| context.wait_for_room().boxed_local())
    }

    fn falls_back(&self, to: &str, error: &Error) {
        self.app
            .context
            .emit(&AgentEvent::Fallback { model: to, error });
    }

    fn warn(&self, message: &str) {
        self.app.warn(message);
    }
}
