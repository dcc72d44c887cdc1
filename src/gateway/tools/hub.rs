//! The hub's tools, as a caller sees and calls them.

use std::rc::Rc;

use super::approval;
use crate::{
    error::{Error, Result, excerpt},
    gateway::{
        caller::Use,
        exchange::Exchange,
        failure::text_result,
        request::Era,
        rounds::{Resume, Round, Step},
    },
    hub::{Approval, CatalogTool},
    json::{Json, Object},
    mcp::{Continuation, Pending, Stage},
};

/// Clients check a whole list at once, so what they would refuse in one tool is mended or left out.
pub fn describe(tool: &CatalogTool, era: Era) -> Object {
    let definition = &tool.definition;
    let (rest, input) = (
        definition.rest.clone().fields(),
        definition.input_schema.fields(),
    );
    let input_schema = match input.is("type", "object") {
        true => definition.input_schema.clone(),
        false => object! { "type": "object" }
            .and(&input.without(&["type"]))
            .end(),
    };
    // Before 2026 a result's structure had to be an object.
    let fits_era = |schema: &&Json| era == Era::Modern || schema.fields().is("type", "object");
    let annotations = match tool.trusts_annotations() {
        true => rest.get("annotations").filter(Json::is_object),
        false => Some(tool.annotations()),
    };
    let known = object! {
        "name": tool.name,
        "description": definition.description,
        "inputSchema": input_schema,
        "outputSchema": definition.output_schema.as_ref().filter(fits_era),
        "annotations": annotations,
    };
    // The hub follows a task itself, so to the caller this is a call like any other.
    known.and(&rest.without(&["outputSchema", "annotations", "execution"]))
}

/// Before 2026, structured content that is no object can be given only as text.
fn for_era(result: Json, era: Era) -> Json {
    let fields = result.fields();
    match fields.get("structuredContent") {
        Some(value) if era == Era::Legacy && !value.is_object() => {
            if fields.items("content").is_empty() {
                text_result(value.text())
                    .and(&fields.without(&["content", "structuredContent"]))
                    .end()
            } else {
                fields.without(&["structuredContent"]).end()
            }
        }
        _ => result,
    }
}

pub fn unknown_tool(name: &str) -> Error {
    error!(UnknownTool, "there is no tool \"{}\"", excerpt(name))
}

impl Exchange {
    /// A caller who may not use everything learns nothing of what else there is.
    pub(super) async fn find_tool(&self, name: &str) -> Result<Rc<CatalogTool>> {
        let caller = &self.caller;
        match caller.hub.resolve(name, &caller.filter()).await {
            Ok(tool) if caller.may(Use::Tool(&tool)).await => Ok(tool),
            Ok(_) => Err(unknown_tool(name)),
            Err(error) if self.may_learn_of(&error).await => Err(error),
            Err(_) => Err(unknown_tool(name)),
        }
    }

    /// An error about a server may say where that is, or that it is there at all.
    async fn may_learn_of(&self, error: &Error) -> bool {
        let caller = &self.caller;
        match &error.server {
            Some(server) => {
                caller.hub.touches_route(server, caller.route.as_deref())
                    && (caller.may(Use::Server(server)).await
                        || caller.may(Use::Login(server)).await)
            }
            None => !caller.delegate.restricts(),
        }
    }

    pub(super) async fn call_on_hub(
        &self,
        tool: &Rc<CatalogTool>,
        arguments: &Json,
        round: Round,
    ) -> Result<Step> {
        let pending = round.pending();
        let needs_approval = tool.needs_approval(Approval::Never, Some(arguments));
        let (is_approved, answers) = match round.resume {
            Some(Resume::Approval) => (approval::is_given(tool, &round.answers)?, Vec::new()),
            Some(Resume::Upstream { is_approved, .. }) => (is_approved, round.answers),
            _ => (false, round.answers),
        };
        // A task has begun, and a new approval would begin it again.
        if needs_approval && !pending.is_underway() {
            self.check_may_approve(tool).await?;
            if !is_approved {
                return self.ask_for_approval(tool, arguments);
            }
        }
        match self.advance(tool, arguments, pending, &answers).await? {
            Stage::Done(result) => Ok(Step::Done(for_era(result, self.request.era))),
            Stage::Pending(pending) => Ok(Step::Ask {
                questions: self.questions_of(&pending)?,
                resume: Resume::Upstream {
                    pending: Json::encode(&pending),
                    is_approved,
                    is_repeatable: tool.is_repeatable(),
                },
            }),
        }
    }

    /// Takes the call on until it ends, or has a question for the caller.
    async fn advance(
        &self,
        tool: &Rc<CatalogTool>,
        arguments: &Json,
        mut pending: Pending,
        mut answers: &[(String, Json)],
    ) -> Result<Stage> {
        let (hub, options) = (&self.caller.hub, self.call_options());
        loop {
            let from = Continuation {
                pending: &pending,
                answers,
            };
            match hub.advance(tool, arguments, from, &options).await? {
                Stage::Pending(next) if self.questions_of(&next)?.is_empty() => {
                    (pending, answers) = (next, &[])
                }
                stage => return Ok(stage),
            }
        }
    }
}
