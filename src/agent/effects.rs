//! `ctx.model`, `ctx.run` and `ctx.memory`.
//!
//! Each fixes its effect's identity before it returns, so that effects are told apart by the order
//! in which the code makes them.

use std::rc::Rc;

use futures::FutureExt;
use serde::Deserialize;

use super::{
    app::AppContext,
    conversation::{self, given_messages},
    model_request::{ModelRequest, Purpose},
    output::{MAX_CORRECTIONS, OutputSchema},
    supplied::Supplied,
};
use crate::{
    error::Result,
    graph::{Graph, NestedRun, Recalled},
    host::Work,
    hub::MemoryRequest,
    json::Json,
    model::{Lessons, Message, Models, Usage},
    settings::{Setting, Variables},
};

/// What `ctx.model` takes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ModelCallSettings {
    prompt: Setting,
    messages: Setting,
    system: Option<String>,
    output_schema: Setting,
    model: Setting,
    stream: Option<bool>,
}

struct ModelCall {
    models: Rc<Models>,
    system: Option<String>,
    messages: Vec<Rc<Message>>,
    output: Option<OutputSchema>,
    streams: bool,
    spent: Usage,
}

impl AppContext {
    /// `setting`'s models, or else the agent's, or else the config's.
    fn read_models(&self, setting: &Setting, supplied: &Supplied) -> Result<Rc<Models>> {
        if let (Some(agent), false) = (&self.agent, setting.is_set()) {
            return Ok(agent.models.clone());
        }
        let models = match self
            .services
            .as_ref()
            .map(|services| &services.setup.config)
        {
            Some(config) => {
                let setting = setting.clone().or(&config.settings.own.model);
                Models::read(self.host(), &supplied.models, &setting, &config.variables)
            }
            None => Models::read(
                self.host(),
                &supplied.models,
                setting,
                &Variables::new(|_| None),
            ),
        };
        models.map(Rc::new)
    }

    /// For a `beforeModel` that gave a `model`.
    pub fn choose_models(&self, setting: &Setting, supplied: &Supplied) -> Result<()> {
        if let Some(chosen) = &self.chosen_models {
            chosen.replace(Some(self.read_models(setting, supplied)?));
        }
        Ok(())
    }

    pub fn call_model(
        &self,
        request: &Setting,
        supplied: &Supplied,
    ) -> Result<Work<'static, Json>> {
        let mut call = ModelCall::read(self, request, supplied)?;
        // Another model is no reason to ask again what has been answered.
        let identity = request.members().without(&["model", "stream"]).end();
        let (app, effect) = (
            self.clone(),
            self.context.effect("model", "", Some(&identity)),
        );
        Ok(Box::pin(async move {
            if let Recalled::Finished(outcome) = effect.recall() {
                effect.pass_over_if_finished().await;
                return outcome;
            }
            let outcome = effect
                .enclosing(|inside| call.answer(app.with_context(inside)))
                .await;
            effect.set_cost(Some(Json::of(&call.spent)));
            let _in_flight = effect.in_flight();
            effect.finish(&outcome).await;
            outcome
        }))
    }

    /// If the run `stands_for_node`, its events name it in the node's place.
    pub fn run_graph(
        &self,
        graph: Rc<Graph>,
        input: Json,
        stands_for_node: bool,
    ) -> Work<'static, Json> {
        let nested = NestedRun {
            graph,
            input,
            stands_for_node,
            on_cost: self.agent.as_ref().and_then(|agent| agent.on_usage.clone()),
            cost: conversation::cost_of_run,
        };
        let effect = self
            .context
            .effect("run", nested.name(), Some(&nested.input));
        async move { effect.run_nested(&nested).await }.boxed_local()
    }

    /// A change of the memory can be made twice with no harm, so it is a step and not a write.
    pub fn use_memory(&self, setting: &Setting) -> Result<Work<'static, Json>> {
        let memory = self.require_services("ctx.memory")?.hub.memory(self.user());
        let request = MemoryRequest::read(setting)?;
        let effect = self.context.effect("memory", "", setting.json().as_ref());
        Ok(
            async move { effect.step(|_| memory.perform(request).boxed_local()).await }
                .boxed_local(),
        )
    }
}

impl ModelCall {
    fn read(app: &AppContext, request: &Setting, supplied: &Supplied) -> Result<Self> {
        let settings: ModelCallSettings = request.decode()?;
        let given = match (settings.prompt.json(), settings.messages.json()) {
            (Some(given), None) | (None, Some(given)) => given,
            _ => {
                return Err(error!(
                    InvalidInput,
                    "ctx.model takes either `prompt` or `messages`"
                ));
            }
        };
        let output = OutputSchema::read(&settings.output_schema, supplied, &**app.host())?;
        let system: Vec<_> = settings
            .system
            .into_iter()
            .chain(output.as_ref().map(OutputSchema::instruction))
            .collect();
        Ok(Self {
            models: app.read_models(&settings.model, supplied)?,
            system: (!system.is_empty()).then(|| system.join("\n\n")),
            messages: given_messages(&given)?
                .iter()
                .map(Message::from_json)
                .map(Rc::new)
                .collect(),
            output,
            // A hook's tokens would be taken for the agent's answer.
            streams: settings.stream.unwrap_or(!app.is_hook()),
            spent: Usage::default(),
        })
    }

    async fn answer(&mut self, app: AppContext) -> Result<Json> {
        let (mut lessons, mut corrections) = (Lessons::default(), 0);
        loop {
            let reply = self.ask(&app, &mut lessons).await?;
            self.spent += reply.usage;
            let text = reply.text();
            let answer =
                object! { "text": text, "finishReason": reply.finish_reason, "usage": self.spent };
            let Some(schema) = &self.output else {
                return Ok(answer.end());
            };
            match schema.answer_in(&text, &**app.host()).await {
                Ok(output) => return Ok(answer.with("output", &output).end()),
                Err(misfit) if corrections == MAX_CORRECTIONS => return Err(misfit.error(&reply)),
                Err(misfit) => self
                    .messages
                    .extend([reply.into(), Message::user(&misfit.correction())]),
            }
            corrections += 1;
        }
    }

    async fn ask(&self, app: &AppContext, lessons: &mut Lessons) -> Result<Message> {
        let request = ModelRequest {
            system: self.system.as_deref().map(Into::into),
            output: self.output.as_ref().map(|schema| &schema.portable),
            streams: self.streams,
            ..ModelRequest::new(Purpose::Call, &self.models, &self.messages)
        };
        let subject = self.messages.last().map(|last| &last.content);
        let reply = app
            .reviewed(
                subject,
                |app| async move { app.ask(request, lessons).await },
            )
            .await?;
        Ok(Message::from_json(&reply.message))
    }
}
