//! Making a call on the hub, round by round, with each round's end recorded.

use std::rc::Rc;

use super::{Call, Sent, Unfinished};
use crate::{
    agent::{
        event::{AgentEvent, TOOL_PROGRESS},
        question::ElicitationQuestion,
    },
    error::{Code, Delivery, Error},
    host::Trace,
    hub::CatalogTool,
    json::Json,
    mcp::{Answers, CallOptions, Continuation, Listener, Pending, Stage},
};

impl Call {
    pub(super) async fn run_on_hub(
        &self,
        entry: &Rc<CatalogTool>,
        arguments: &Json,
        mut pending: Pending,
        trace: &Trace,
    ) -> Sent {
        let options = CallOptions {
            timeout_ms: self.timeout_ms,
            progress: self.progress_listener(),
            can_pause: true,
            trace: Some(trace.clone()),
            context: self.app.context.invocation().context,
            tries_elsewhere: 0,
            takes_any_output: self.chosen.is_some(),
            requester: None,
        };
        loop {
            let answers = self.elicit(entry, &pending).await;
            if !entry.is_repeatable() && !pending.is_underway() {
                self.record_intent().await?;
            }
            let _in_flight = self.effect.in_flight();
            match self
                .services
                .hub
                .advance(
                    entry,
                    arguments,
                    Continuation {
                        pending: &pending,
                        answers: &answers,
                    },
                    &options,
                )
                .await
            {
                Ok(Stage::Done(result)) => return Ok(Ok(result)),
                Ok(Stage::Pending(next)) => pending = next,
                Err(error) => return self.failed_round(&pending, error).await,
            }
            self.record_progress(&pending).await;
        }
    }

    /// Where a login is all that is missing, records how to go on after it without sending anything
    /// twice.
    async fn failed_round(&self, pending: &Pending, error: Error) -> Sent {
        let wants_login = |error: &Error| error.code == Code::LoginRequired;
        if wants_login(&error) && error.delivery == Delivery::NotRun {
            self.record_progress(pending).await;
        } else if let (Some(result), Some(cause)) = (&error.withheld_result, &error.cause)
            && wants_login(cause)
        {
            self.record_progress(&pending.ended_with(result.clone()))
                .await;
            return Err(Unfinished::NeedsLogin(cause.clone()));
        }
        Ok(Err(error))
    }

    async fn record_progress(&self, pending: &Pending) {
        self.effect
            .progress(Json::encode(pending), pending.is_underway())
            .await;
    }

    /// All of a round's questions are put at once.
    async fn elicit(&self, entry: &CatalogTool, pending: &Pending) -> Answers {
        let asked = pending.elicitations();
        let answer = |(key, request): &(String, Json)| {
            let question = ElicitationQuestion {
                server: entry.server().into(),
                tool: self.tool.clone(),
                request: request.clone(),
            };
            let topic = format!("{} {key} {request}", pending.round);
            self.effect
                .answer_or_ask(&topic, &question)
                .map(|answer| (key.clone(), answer))
        };
        let answers: Answers = asked.iter().filter_map(answer).collect();
        if answers.len() == asked.len() {
            answers
        } else {
            futures::future::pending().await
        }
    }

    fn progress_listener(&self) -> Option<Listener> {
        if !self.app.context.is_heard(TOOL_PROGRESS) {
            return None;
        }
        let (context, id, tool) = (
            self.app.context.clone(),
            self.id().to_owned(),
            self.tool.clone(),
        );
        Some(Rc::new(move |notification: Json| {
            let [progress, total, message] =
                ["progress", "total", "message"].map(|key| notification.fields().get(key));
            context.emit_or_drop(&AgentEvent::ToolProgress {
                id: &id,
                tool: &tool,
                progress,
                total,
                message,
            });
        }))
    }
}
