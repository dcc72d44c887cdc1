//! The `tools` node: one call that the model chose, and its result as a message.

use std::rc::Rc;

use super::{
    call::{Call, Chooser, Chosen},
    conversation,
    event::AgentEvent,
    handoff::Roster,
    large,
    options::Agent,
    tools::{self, Body},
};
use crate::{
    error::{Code, Delivery, Error, Result, excerpt},
    graph::{Context, Output, PRIVATE},
    hub::code_tool::RUN_CODE,
    json::{Fields, Json, Object},
    model::{Message, ToolCall},
};

/// What came of a model's call.
struct Answered {
    message: Object,
    /// The tool ran, and neither it nor the middleware made that an error.
    has_succeeded: bool,
}

pub async fn call_tool(roster: Rc<Roster>, context: Context) -> Result<Output> {
    let state = context.state();
    let Some(mut call) = conversation::open_call(&state, context.input().as_ref()) else {
        return Ok(Output::default());
    };
    context.serve_call(&call.id);
    let agent = roster.active(&state);
    let Answered {
        message,
        has_succeeded,
    } = agent.answer(&context, &mut call).await?;
    let handing = match agent.local(&call.name).map(|tool| &tool.body) {
        Some(Body::Transfer(to)) if has_succeeded => Some(roster.handing_to(to)),
        _ => None,
    };
    Ok(Output {
        update: Some(
            object! { "messages": [message] }
                .with(PRIVATE, &handing)
                .end(),
        ),
        goto: Vec::new(),
    })
}

impl Agent {
    async fn answer(self: &Rc<Self>, context: &Context, call: &mut ToolCall) -> Result<Answered> {
        let is_wrapped = call.name == tools::CALL;
        let (mut edited_arguments, mut has_run) = (None, false);
        let run_tools = self.run_tools(context)?;
        let outcome = match self.begin(context, call, &run_tools) {
            Ok(begun) => {
                let outcome = begun.run_to_end().await;
                (edited_arguments, has_run) = (begun.edited_arguments(), begun.has_run());
                outcome
            }
            Err(error) => {
                context.emit(&AgentEvent::ToolEnd {
                    id: &call.id,
                    tool: &call.name,
                    result: None,
                    error: Some(&error),
                });
                Err(error)
            }
        };
        let (content, is_error) = match outcome.map(|result| result.fields()) {
            Ok(result) => (content_of(&result), result.flag("isError")),
            Err(error) if error.code == Code::HubClosed => return Err(error),
            // An error would have the model try again.
            Err(error) if error.delivery == Delivery::Ran => {
                (Json::of(&ran_without_result(&error)), false)
            }
            // The model can often mend its own mistake, or take another way.
            Err(error) => (
                Json::of(&format!("Error ({}): {}", error.code.name(), error.message)),
                true,
            ),
        };
        let preview = match self.large.excess(&call.name, &content) {
            Some(text) => self.preview(&call.name, &content, &text, self.trim(call, &text).await),
            None => Object::new(),
        };
        // They take the place of the arguments in the model's message, so they must have the same
        // form.
        let edited_arguments = edited_arguments.map(|edited| match is_wrapped {
            true => object! { "name": call.name, "arguments": edited }.end(),
            false => edited,
        });
        let message = Message::tool_result(&call.id, &content, is_error)
            .with("editedArguments", &edited_arguments)
            .and(&preview);
        Ok(Answered {
            message,
            has_succeeded: has_run && !is_error,
        })
    }

    /// Leaves `call` as the real one, if it came wrapped.
    fn begin(
        self: &Rc<Self>,
        context: &Context,
        call: &mut ToolCall,
        run_tools: &[Rc<tools::Local>],
    ) -> Result<Call> {
        if call.name == tools::CALL && call.arguments.is_object() {
            tools::unwrap(call)?;
        }
        if !call.arguments.is_object() {
            let written = excerpt(&call.arguments.plain());
            return Err(error!(
                InvalidInput,
                "the arguments are not a whole JSON object: {written}"
            ));
        }
        let local = self
            .local(&call.name)
            .or_else(|| run_tools.iter().find(|tool| tool.name == call.name))
            .cloned()
            .or_else(|| self.search_tool(&call.name));
        if local.is_none() && self.filter.is_none() {
            return Err(error!(
                UnknownTool,
                "there is no tool \"{}\"",
                excerpt(&call.name)
            ));
        }
        // A server's text that was pasted into a script would run as code.
        let arguments = match self.code.is_some() && call.name == RUN_CODE {
            true => call.arguments.clone(),
            false => large::fill_in(&context.state(), &call.arguments)?,
        };
        let route = self.filter.as_ref().and_then(|filter| filter.route.clone());
        let chosen = Chosen {
            by: Chooser::Model {
                id: call.id.clone(),
                written_arguments: call.arguments.clone(),
            },
            approval: self.approval.clone(),
            route,
            local,
        };
        Call::chosen(
            &self.app_context(context.clone()),
            &call.name,
            arguments,
            chosen,
        )
    }
}

/// A result's content, with its structured content if it says nothing else.
fn content_of(result: &Fields) -> Json {
    let content = result.get("content").unwrap_or_else(|| Json::of(""));
    let Some(mut blocks) = content.items() else {
        return content;
    };
    let structured = result.get("structuredContent");
    if blocks.is_empty() {
        return Json::of(structured.as_ref().map_or("", Json::text));
    }
    let has_words = |block: &Json| {
        let block = block.fields();
        block.has("resource")
            || block
                .string("text")
                .is_some_and(|text| !text.trim().is_empty())
    };
    match structured {
        Some(structured) if !blocks.iter().any(has_words) => {
            blocks.push(object! { "type": "text", "text": structured.text() }.end());
            Json::of(&blocks)
        }
        _ => content,
    }
}

fn ran_without_result(error: &Error) -> String {
    let (code, message) = (error.code.name(), &error.message);
    format!(
        "The call ran and took effect. Do not repeat it. Its result cannot be shown ({code}): {message}"
    )
}
