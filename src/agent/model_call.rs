//! Every call of a model passes through here: the middleware, its span and `onUsage`.

use serde::Serialize;

use super::{
    app::{AppContext, AppFunction},
    listener::RunListener,
    model_request::{ModelReply, ModelRequest, NarrowedTools, Purpose, names_of_tools},
};
use crate::{
    error::Result,
    graph::Recalled,
    json::{Json, Object},
    model::{Completion, Lessons, Listener, Message, TextKind, ToolChoice, Usage},
    settings::Setting,
};

/// What `onUsage` is told of one reply of a model.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct UsageReport<'a> {
    /// The name of the one that answered. A function has none, unless its settings give it one.
    model: &'a str,
    usage: Usage,
    purpose: Purpose,
    thread: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    agent: Option<&'a str>,
}

impl AppContext {
    /// Asks a model, after `beforeModel`. Do that inside [`AppContext::reviewed`].
    pub(super) async fn ask(
        &self,
        mut request: ModelRequest<'_>,
        lessons: &mut Lessons,
    ) -> Result<ModelReply> {
        let would_stream = request.streams;
        let narrowed = self.before_model(&mut request).await?;
        let completion = self.complete(&request, lessons).await?;
        Ok(ModelReply {
            message: completion.message,
            has_unclear_call: completion.has_unclear_call,
            is_held_back: would_stream && !request.streams,
            narrowed,
            private: None,
        })
    }

    async fn before_model(&self, request: &mut ModelRequest<'_>) -> Result<Option<NarrowedTools>> {
        let hooks = self.hooks(|layer| &layer.before_model);
        if hooks.is_empty() {
            return Ok(None);
        }
        let offered = names_of_tools(&request.tools);
        for hook in hooks {
            let app = self.for_hook();
            let changed = hook(request.shown(self.agent_name()), app.clone()).await;
            let changed = changed.map_err(|error| error.within("beforeModel"))?;
            if let Err(mistake) = request.apply(&Setting::new("beforeModel()", Some(changed))) {
                return self.fail_for_hook(mistake).await;
            }
            if let Some(models) = app.chosen_models.and_then(|chosen| chosen.take()) {
                request.models = models;
            }
        }
        let kept = match request.tool_choice {
            Some(ToolChoice::None) => Vec::new(),
            _ => names_of_tools(&request.tools),
        };
        let withheld: Vec<_> = offered
            .into_iter()
            .filter(|name| !kept.contains(name))
            .collect();
        Ok((!withheld.is_empty()).then_some(NarrowedTools { kept, withheld }))
    }

    async fn complete(
        &self,
        request: &ModelRequest<'_>,
        lessons: &mut Lessons,
    ) -> Result<Completion> {
        let _in_flight = self.context.in_flight();
        let (prompt, listener) = (
            request.prompt(),
            RunListener {
                app: self,
                streams: request.streams,
                is_reply: request.is_reply,
            },
        );
        let span = self.begin_model_span(&request.models, &prompt);
        let outcome = request.models.complete(&prompt, &listener, lessons).await;
        self.end_model_span(span, &outcome);
        let completion = outcome?;
        self.report_usage(&completion, request.purpose).await;
        Ok(completion)
    }

    /// The tokens are spent by now, so a failure here must not lose the reply.
    async fn report_usage(&self, completion: &Completion, purpose: Purpose) {
        let own = self.agent.as_ref().and_then(|agent| agent.on_usage.clone());
        let Some(on_usage) = own.or_else(|| self.context.cost_listener()) else {
            return;
        };
        let report = UsageReport {
            model: &completion.model,
            usage: Message::from_json(&completion.message).usage,
            purpose,
            thread: self.context.thread(),
            user: self.user(),
            agent: self.agent_name(),
        };
        if let Err(error) = on_usage(Object::new(), Json::encode(&report)).await {
            self.warn(&format!("onUsage: {}", error.message));
        }
    }

    /// The reply that `ask` gets, after `afterModel`. If a hook pauses the run, the same reply is
    /// found again on resuming, by the `subject` that it answers.
    pub(super) async fn reviewed<F: Future<Output = Result<ModelReply>>>(
        &self,
        subject: Option<&Json>,
        ask: impl FnOnce(AppContext) -> F,
    ) -> Result<ModelReply> {
        let hooks = self.hooks(|layer| &layer.after_model);
        let effect = (!hooks.is_empty()).then(|| self.context.effect("reply", "", subject));
        let recorded = effect.as_ref().and_then(|effect| match effect.recall() {
            Recalled::Finished(Ok(reply)) => Some((effect, reply.decode().ok()?)),
            _ => None,
        });
        let mut reply = match recorded {
            Some((effect, reply)) => {
                effect.pass_over_if_finished().await;
                reply
            }
            None => match &effect {
                Some(effect) => {
                    effect
                        .enclosing(|inside| ask(self.with_context(inside)))
                        .await?
                }
                None => ask(self.clone()).await?,
            },
        };
        if let Some(effect) = &effect {
            let _provisional = effect.finish_if_built_on(&Ok(Json::encode(&reply)));
            self.after_model(&hooks, &mut reply).await?;
        }
        if reply.is_held_back {
            self.stream_whole(&reply.message);
        }
        Ok(reply)
    }

    async fn after_model(&self, hooks: &[AppFunction], reply: &mut ModelReply) -> Result<()> {
        for hook in hooks.iter().rev() {
            let other = hook(reply.shown(), self.for_hook()).await;
            let other = other.map_err(|error| error.within("afterModel"))?;
            if let Err(mistake) =
                reply.replace(&Setting::new("afterModel()", Some(other)), &**self.host())
            {
                return self.fail_for_hook(mistake).await;
            }
        }
        Ok(())
    }

    fn stream_whole(&self, message: &Json) {
        let (listener, message) = (
            RunListener {
                app: self,
                streams: true,
                is_reply: false,
            },
            message.fields(),
        );
        for (kind, member) in [
            (TextKind::Reasoning, "reasoning"),
            (TextKind::Answer, "content"),
        ] {
            if let Some(text) = message.string(member).filter(|text| !text.is_empty()) {
                listener.hear(kind, &text);
            }
        }
    }
}
