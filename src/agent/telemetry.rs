//! Spans for agents, models and tools, by OpenTelemetry's conventions for generative AI.

use super::app::{AppContext, Services};
use crate::{
    error::{Error, Result},
    host::{Span, Trace},
    json::{Json, Object},
    model::{Completion, FinishReason, Message, Models, Prompt, Role},
};

fn details(operation: &str, subject: &str, thread: &str, attributes: &Object) -> Object {
    let common = object! { "gen_ai.operation.name": operation, "gen_ai.conversation.id": thread };
    object! {
        "name": format!("{operation} {subject}").trim(),
        "attributes": common.and(attributes),
        "isInternal": operation != "chat",
    }
}

/// An error's message may quote content, so a span gets only its code.
fn failure(error: &Error) -> Json {
    object! { "code": error.code.name() }.end()
}

pub fn agent_span(services: &Services, name: &str, parent: &Trace, thread: &str) -> Span {
    Span::begin(&services.setup.host, parent, &|| {
        details(
            "invoke_agent",
            name,
            thread,
            &object! { "gen_ai.agent.name": name },
        )
    })
}

impl AppContext {
    fn traces_content(&self) -> bool {
        let is_on =
            |services: &Services| services.setup.config.settings.own.trace_content == Some(true);
        self.services.as_ref().is_some_and(is_on)
    }

    fn span(&self, operation: &str, subject: &str, attributes: &dyn Fn() -> Object) -> Span {
        Span::begin(self.host(), self.context.trace(), &|| {
            let attributes = attributes().with("gen_ai.agent.name", &self.agent_name());
            details(operation, subject, self.context.thread(), &attributes)
        })
    }

    pub(super) fn begin_tool_span(&self, tool: &str, id: &str, arguments: &Json) -> Span {
        self.span("execute_tool", tool, &|| {
            object! {
                "gen_ai.tool.name": tool,
                "gen_ai.tool.call.id": id,
                "gen_ai.tool.call.arguments": self.traces_content().then(|| arguments.text()),
            }
        })
    }

    pub(super) fn end_tool_span(&self, span: Span, outcome: Result<&Json, &Error>) {
        if let (true, Ok(result)) = (self.traces_content(), outcome) {
            span.annotate(&|| object! { "gen_ai.tool.call.result": result.text() });
        }
        let failed = match outcome {
            Ok(result) if span.is_recorded() && result.fields().flag("isError") => {
                Some(object! { "code": "tool_error" }.end())
            }
            outcome => outcome.err().map(failure),
        };
        span.end(failed);
    }

    pub(super) fn begin_model_span(&self, models: &Models, prompt: &Prompt) -> Span {
        self.span("chat", models.name(), &|| {
            let name = Some(models.name()).filter(|name| !name.is_empty());
            let attributes =
                object! { "gen_ai.provider.name": models.provider(), "gen_ai.request.model": name };
            if !self.traces_content() {
                return attributes;
            }
            let system = prompt.system.map(|text| Json::of(&[text_part(text)]));
            let messages: Vec<_> = prompt
                .messages
                .iter()
                .map(|message| in_parts(message))
                .collect();
            attributes.and(&object! {
                "gen_ai.system_instructions": system.as_ref().map(Json::text),
                "gen_ai.input.messages": Json::of(&messages).text(),
            })
        })
    }

    pub(super) fn end_model_span(&self, span: Span, outcome: &Result<Completion>) {
        if let Ok(completion) = outcome {
            span.annotate(&|| self.reply_attributes(completion));
        }
        span.end(outcome.as_ref().err().map(failure));
    }

    fn reply_attributes(&self, completion: &Completion) -> Object {
        let reply = Message::from_json(&completion.message);
        let reason = match reply.finish_reason {
            Some(FinishReason::Length) => "length",
            Some(FinishReason::Refusal) => "content_filter",
            None if reply.tool_calls.is_empty() => "stop",
            None => "tool_call",
        };
        let content = self
            .traces_content()
            .then(|| Json::of(&[in_parts(&reply).with("finish_reason", &reason)]));
        let counted = |tokens: u64| (tokens > 0).then_some(tokens);
        object! {
            "gen_ai.response.model": Some(&completion.model).filter(|name| !name.is_empty()),
            "gen_ai.response.finish_reasons": [reason],
            "gen_ai.usage.input_tokens": counted(reply.usage.input_tokens),
            "gen_ai.usage.output_tokens": counted(reply.usage.output_tokens),
            "gen_ai.usage.cache_read.input_tokens": counted(reply.usage.cached_tokens),
            "gen_ai.output.messages": content.as_ref().map(Json::text),
        }
    }
}

fn text_part(text: &str) -> Object {
    object! { "type": "text", "content": text }
}

/// A message in the conventions' form.
fn in_parts(message: &Message) -> Object {
    let (text, mut parts) = (message.text(), Vec::new());
    if message.role == Role::Tool {
        parts.push(
            object! { "type": "tool_call_response", "id": message.tool_call_id, "response": text },
        );
    } else if !text.is_empty() {
        parts.push(text_part(&text));
    }
    for call in &message.tool_calls {
        parts.push(object! { "type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments });
    }
    object! { "role": message.role.name(), "parts": parts }
}
