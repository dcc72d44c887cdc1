//! Running one of the agent's own tools.

use super::{Call, Sent, Target};
use crate::{
    agent::{
        app::{AppContext, AppFunction},
        question::{ToolQuestion, text_result},
        team,
        tools::{Body, Local},
    },
    error::{Error, Result, excerpt},
    graph::{Context, SentWrite},
    host::{OnDrop, Trace},
    hub_event::{HubEvent, Subject},
    json::Json,
};

impl Call {
    pub(super) async fn run_local(&self, local: &Local, arguments: Json, trace: &Trace) -> Sent {
        if !local.is_repeatable {
            self.record_intent().await?;
        }
        let began = self.services.setup.host.now();
        self.tell_app(&HubEvent::CallStart {
            tool: &self.tool,
            trace_id: Some(trace.id()),
        });
        let cut_short = OnDrop::new(|| {
            self.tell_end(
                began,
                trace,
                &Err(error!(Aborted, "the call was paused or cancelled")),
            )
        });
        let run = |inside: Context| {
            self.run_body(
                local,
                arguments,
                self.app.with_context(inside.with_trace(trace.clone())),
            )
        };
        let outcome = self.effect.enclosing(run).await;
        cut_short.disarm();
        self.tell_end(began, trace, &outcome);
        Ok(outcome)
    }

    async fn run_body(&self, local: &Local, arguments: Json, app: AppContext) -> Result<Json> {
        match &local.body {
            Body::Function(function) => self.run_function(function, local, arguments, app).await,
            Body::Caller => {
                let question = ToolQuestion {
                    tool: self.tool.clone(),
                    arguments,
                };
                Ok(app
                    .context
                    .effect("tool", self.effect.key(), None)
                    .ask("", &question)
                    .await)
            }
            Body::Agent(graph) => Ok(text_result(
                &team::run_as_tool(&app, graph, &arguments).await,
            )),
            Body::Transfer(to) => Ok(text_result(&format!(
                "The agent \"{to}\" has the conversation from here on."
            ))),
        }
    }

    async fn run_function(
        &self,
        function: &AppFunction,
        local: &Local,
        arguments: Json,
        app: AppContext,
    ) -> Result<Json> {
        let _own_code = (!local.is_repeatable).then(|| self.effect.running_own_code());
        function(arguments, app)
            .await
            .map_err(|error| self.with_inner_writes(error))
    }

    /// A model that reads only of a failure would call the tool again, and so repeat these. A
    /// script's own report lists those of its calls.
    pub(super) fn with_inner_writes(&self, mut error: Error) -> Error {
        if !self.is_a_models() {
            return error;
        }
        let writes = self.app.context.sent_writes(Some(&self.effect));
        let writes: Vec<_> = writes
            .iter()
            .map(|SentWrite { about, .. }| {
                format!("{} {}", about.tool, excerpt(about.arguments.text()))
            })
            .collect();
        if !writes.is_empty() {
            error.message += &format!(
                ". Before that it had made these calls, which must not be repeated: {}",
                writes.join("; ")
            );
        }
        error
    }

    /// Whether a local tool has passed on the error of one of its own calls. A person has been
    /// asked about that one already.
    pub(super) fn is_about_inner_write(&self, error: &Error) -> bool {
        let is_its_subject = |write: &SentWrite| error.tool.as_ref() == Some(&write.about.tool);
        matches!(self.target.get(), Some(Target::Local(_)))
            && self
                .app
                .context
                .sent_writes(Some(&self.effect))
                .iter()
                .any(is_its_subject)
    }

    fn tell_end(&self, began: u64, trace: &Trace, outcome: &Result<Json>) {
        self.tell_app(&HubEvent::CallEnd {
            tool: &self.tool,
            trace_id: Some(trace.id()),
            duration_ms: self.services.setup.host.now().saturating_sub(began),
            is_error: outcome
                .as_ref()
                .ok()
                .map(|result| result.fields().flag("isError")),
            error: outcome.as_ref().err(),
        });
    }

    /// Every event of a call has a `server`, so a local tool's is empty.
    fn tell_app(&self, event: &HubEvent) {
        let user = self.services.hub.user().unwrap_or_default();
        self.services.setup.emit(
            event,
            Subject {
                server: Some(""),
                user,
            },
        );
    }
}
