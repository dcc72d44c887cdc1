//! The middleware's `beforeCall` and `afterCall`. What they decide is recorded.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use super::{Call, Target};
use crate::{
    agent::app::AppContext,
    error::{Delivery, Error, Result},
    graph::{Effect, Recalled},
    json::{Json, Object},
    settings::Setting,
};

/// The members of the call that a hook was shown. It may give them back, to no effect.
const SHOWN: &str = "tool server annotations toolCallId agent";

/// The steps in which one call's hooks run.
pub(super) struct HookSteps {
    pub before: BeforeCall,
    /// `beforeCall` runs once more if a person changes the arguments.
    pub after_edit: BeforeCall,
    after: Effect,
}

pub(super) struct BeforeCall {
    step: Effect,
    /// Set once the hooks have given other arguments.
    pub arguments: OnceCell<Json>,
}

/// What a step of hooks came to.
#[derive(Default, Serialize, Deserialize)]
struct Decided {
    #[serde(skip_serializing_if = "Option::is_none")]
    arguments: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    result: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl HookSteps {
    pub fn of(app: &AppContext, call: &Effect) -> Option<Self> {
        let has_none = app.hooks(|layer| &layer.before_call).is_empty()
            && app.hooks(|layer| &layer.after_call).is_empty();
        let before = |kind| BeforeCall {
            step: app.context.guard(kind, call.key()),
            arguments: OnceCell::new(),
        };
        (!has_none).then(|| Self {
            before: before("beforeCall"),
            after_edit: before("beforeEditedCall"),
            after: app.context.effect("afterCall", call.key(), None),
        })
    }
}

async fn recalled(step: &Effect) -> Option<Decided> {
    let Recalled::Finished(Ok(decided)) = step.recall() else {
        return None;
    };
    step.pass_over_if_finished().await;
    decided.decode().ok()
}

fn read_result(given: &Setting) -> Result<Option<Json>> {
    let result = given.get("result");
    match result.json() {
        Some(_) if !result.get("content").is_list() => Err(result
            .mistake("has no list of `content`")
            .hint(r#"Give { content: [{ type: "text", text }] }."#)),
        result => Ok(result),
    }
}

fn read_before_call(given: &Setting) -> Result<Decided> {
    given.only(&format!("arguments result {SHOWN}"))?;
    let arguments = given.get("arguments");
    if !arguments
        .json()
        .is_some_and(|arguments| arguments.is_object())
    {
        return Err(arguments.mistake("must be an object"));
    }
    Ok(Decided {
        arguments: arguments.json(),
        result: read_result(given)?,
        error: None,
    })
}

fn read_after_call(given: &Setting) -> Result<Option<Json>> {
    given.only(&format!("result arguments error {SHOWN}"))?;
    read_result(given)
}

impl Call {
    /// What a hook or an approval function is told of the call.
    pub(super) fn shown(&self, arguments: &Json) -> Object {
        let local = self
            .chosen
            .as_ref()
            .and_then(|chosen| chosen.local.as_ref());
        let (server, annotations) = match self.target.get() {
            Some(Target::Hub(entry)) => (Some(entry.server()), entry.annotations()),
            _ => (
                None,
                local.map_or_else(|| Object::new().end(), |local| local.annotations()),
            ),
        };
        object! {
            "tool": self.tool, "server": server, "arguments": arguments, "annotations": annotations,
            "toolCallId": self.app.context.tool_call_id(), "agent": self.app.agent_name(),
        }
    }

    /// Takes in what the hooks decided in earlier attempts. Gives the outcome if they have ended.
    pub(super) async fn recall_hooks(&self) -> Option<Result<Json>> {
        let hooks = self.hooks.as_ref()?;
        for before in [&hooks.before, &hooks.after_edit] {
            if let Some(decided) = recalled(&before.step).await {
                self.take_in(before, decided);
            }
        }
        let Decided { result, error, .. } = recalled(&hooks.after).await?;
        let outcome = result.map(Ok).or(error.map(Err))?;
        // The process may have ended between the two records.
        if !self.has_recorded_outcome() {
            self.effect.set_about(self.summary());
            self.effect.finish(&outcome).await;
        }
        Some(outcome)
    }

    fn take_in(&self, before: &BeforeCall, decided: Decided) -> Option<Json> {
        if let Some(arguments) = decided.arguments {
            _ = before.arguments.set(arguments);
        }
        self.is_answered_by_hook
            .set(self.is_answered_by_hook.get() || decided.result.is_some());
        decided.result
    }

    /// Gives a result if a hook answers in place of the tool. One that throws refuses the call.
    pub(super) async fn before_call(
        &self,
        before: &BeforeCall,
        asked: Json,
    ) -> Result<Option<Json>> {
        let hooks = self.app.hooks(|layer| &layer.before_call);
        if hooks.is_empty() {
            return Ok(None);
        }
        let decide = async |inside| {
            let (app, mut decided) = (self.app.with_context(inside).for_hook(), Decided::default());
            for hook in &hooks {
                let shown = self.shown(decided.arguments.as_ref().unwrap_or(&asked));
                let given = hook(shown.end(), app.clone())
                    .await
                    .map_err(|error| error.within("beforeCall"))?;
                decided = match read_before_call(&Setting::new("beforeCall()", Some(given))) {
                    Ok(decided) => decided,
                    Err(mistake) => app.fail_for_hook(mistake).await,
                };
                if decided.result.is_some() {
                    break;
                }
            }
            decided
                .arguments
                .take_if(|arguments| arguments.canonical() == asked.canonical());
            Ok(Json::encode(&decided))
        };
        let decided = before.step.step(|inside| Box::pin(decide(inside))).await?;
        Ok(self.take_in(before, decided.decode().unwrap_or_default()))
    }

    pub(super) fn has_after_call(&self) -> bool {
        self.hooks.is_some() && !self.app.hooks(|layer| &layer.after_call).is_empty()
    }

    pub(super) async fn after_call(&self, outcome: Result<Json>) -> Result<Json> {
        let Some(HookSteps { after, .. }) = self.hooks.as_ref().filter(|_| self.has_after_call())
        else {
            return outcome;
        };
        let outcome = after
            .enclosing(|inside| self.review(self.app.with_context(inside).for_hook(), outcome))
            .await;
        // A model's call ends with its task, whose update has the outcome.
        if !self.is_a_models() {
            let (result, error) = (outcome.clone().ok(), outcome.clone().err());
            let _in_flight = after.in_flight();
            after
                .finish(&Ok(Json::encode(&Decided {
                    result,
                    error,
                    arguments: None,
                })))
                .await;
        }
        outcome
    }

    async fn review(&self, app: AppContext, mut outcome: Result<Json>) -> Result<Json> {
        for hook in self.app.hooks(|layer| &layer.after_call).iter().rev() {
            let ending =
                object! { "result": outcome.as_ref().ok(), "error": outcome.as_ref().err() };
            let shown = self.shown(&self.final_arguments()).and(&ending);
            outcome = match hook(shown.end(), app.clone()).await {
                Ok(given) => match read_after_call(&Setting::new("afterCall()", Some(given))) {
                    Ok(result) => result.map_or(outcome, Ok),
                    Err(mistake) => app.fail_for_hook(mistake).await,
                },
                // The call's own error says whether it ran, so a hook's failure must not replace it.
                Err(thrown) => outcome.and_then(|result| Err(self.withheld(&result, &thrown))),
            };
        }
        outcome
    }

    /// The hook may be there to redact the result, so that is not shown.
    fn withheld(&self, result: &Json, thrown: &Error) -> Error {
        let has_written = self.effect.is_write() && !result.fields().flag("isError");
        let ending = if has_written {
            "ran, and must not be repeated"
        } else {
            "gave a result"
        };
        let mut error = error!(
            HookFailed,
            "\"{}\" {ending}; after that, afterCall: {}", self.tool, thrown.message
        );
        (error.tool, error.thrown) = (Some(self.tool.clone()), thrown.thrown.clone());
        error.delivery(if has_written {
            Delivery::Ran
        } else {
            Delivery::Answered
        })
    }
}
