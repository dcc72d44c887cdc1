//! A tool call inside a run: recorded, approved if need be, and never sent twice if it is a write.

use std::rc::Rc;

use futures::FutureExt;

use crate::{
    error::{Code, Error, Result},
    graph::{Context, Effect, Recalled},
    host::Work,
    hub::{Approval, Entry, Filter, Hub},
    json::{Json, Object},
    mcp::{Answers, CallOptions, Listener, Pending, Stage},
};

pub struct Call {
    hub: Rc<Hub>,
    context: Context,
    effect: Effect,
    tool: String,
    arguments: Json,
    pub timeout_ms: Option<u64>,
    /// Set when a model chose the call.
    chosen: Option<Chosen>,
}

struct Chosen {
    id: String,
    approval: Approval,
    route: Option<String>,
}

impl Call {
    /// Fixes the call's identity at once, so calls are told apart by the order in which the code makes them.
    pub fn new(hub: &Rc<Hub>, context: &Context, tool: &str, arguments: Json) -> Self {
        let effect = context.effect("call", tool, Some(&arguments));
        Self {
            hub: hub.clone(),
            context: context.clone(),
            effect,
            tool: tool.into(),
            arguments,
            timeout_ms: None,
            chosen: None,
        }
    }

    /// Its node stores the result as a message, so the call does not store it as well.
    pub(super) fn chosen_by_model(self, id: &str, approval: Approval, route: Option<String>) -> Self {
        Self { chosen: Some(Chosen { id: id.into(), approval, route }), ..self }
    }

    pub fn run(self) -> Work<'static, Json> {
        async move {
            let mut cause = None;
            loop {
                let progress = match (self.effect.recall(), cause) {
                    (Recalled::Finished(outcome), _) => return outcome,
                    (Recalled::Open(progress), None) => progress,
                    // A task whose polling failed: its id is stored, so resuming polls it again.
                    (Recalled::Open(_), Some(cause)) => return Err(cause),
                    (Recalled::Unsettled(intents), cause) => match self.ask_about_outcome(intents, cause).await {
                        Some(outcome) => return outcome,
                        None => None,
                    },
                };
                match self.send(progress).await {
                    Err(error) if error.code == Code::OutcomeUnknown => cause = Some(error),
                    Err(error) if error.code == Code::LoginRequired => return self.ask_for_login(&error).await,
                    outcome => return outcome,
                }
            }
        }
        .boxed_local()
    }

    /// Pauses. An earlier answer did not help, so this is a new question.
    async fn ask_for_login(&self, error: &Error) -> Result<Json> {
        let details = object! { "server": error.server, "tool": self.tool };
        _ = (0_u64..).find(|asked| self.effect.answer_or_ask(&asked.to_string(), "login", &details).is_none());
        futures::future::pending().await
    }

    /// What a person says became of a write, or `None` if they want it sent again.
    async fn ask_about_outcome(&self, intents: u64, cause: Option<Error>) -> Option<Result<Json>> {
        let arguments = self.effect.answered("", "approval").and_then(|answer| answer.fields().get("arguments"));
        let cause = cause.map(|cause| cause.message.clone());
        let details =
            object! { "tool": self.tool, "arguments": arguments.as_ref().unwrap_or(&self.arguments), "cause": cause };
        let answer = self.effect.ask(&intents.to_string(), "outcome_unknown", &details).await.fields();
        if answer.is("action", "retry") {
            return None;
        }
        let failed = || {
            let mut error = error!(
                OutcomeUnknown,
                "\"{}\" may or may not have run, and a person chose to count it as failed", self.tool
            );
            error.tool = Some(self.tool.clone());
            error
        };
        Some(answer.get("result").filter(|_| answer.is("action", "result")).ok_or_else(failed))
    }

    async fn send(&self, progress: Option<Json>) -> Result<Json> {
        let outcome = match self.prepare().await {
            Ok((entry, arguments)) => self.rounds(&entry, &arguments, progress).await,
            Err(error) => Err(error),
        };
        let _in_flight = self.effect.in_flight();
        match &outcome {
            Err(error) if matches!(error.code, Code::OutcomeUnknown | Code::LoginRequired) => return outcome,
            _ if self.chosen.is_none() => self.effect.finish(&outcome).await,
            _ => {}
        }
        let ended = || self.names().and(&object! { "result": outcome.as_ref().ok(), "error": outcome.as_ref().err() });
        self.context.emit("tool_end", &ended);
        outcome
    }

    /// Finds the tool and has the call approved, perhaps with other arguments.
    async fn prepare(&self) -> Result<(Rc<Entry>, Json)> {
        let in_flight = self.effect.in_flight();
        let route = self.chosen.as_ref().and_then(|chosen| chosen.route.clone());
        let filter = Filter { route, server: None, includes_app_only: self.chosen.is_none() };
        let entry = self.hub.resolve(&self.tool, &filter).await?;
        drop(in_flight);
        let asked_before = self.effect.answered("", "approval").is_some();
        if !asked_before
            && !entry.needs_approval(self.chosen.as_ref().map_or(Approval::Never, |chosen| chosen.approval))
        {
            return Ok((entry, self.arguments.clone()));
        }
        if !asked_before {
            self.hub.precheck(&entry, &self.arguments)?;
        }
        let details = object! { "tool": self.tool, "arguments": self.arguments };
        let answer = self.effect.ask("", "approval", &details).await.fields();
        if answer.flag("approved") {
            return Ok((entry, answer.get("arguments").unwrap_or_else(|| self.arguments.clone())));
        }
        let reason = answer.string("reason").map(|reason| format!(": {reason}")).unwrap_or_default();
        Err(error!(ApprovalRefused, "the user refused the call of \"{}\"{reason}", self.tool))
    }

    async fn rounds(&self, entry: &Rc<Entry>, arguments: &Json, progress: Option<Json>) -> Result<Json> {
        let options = CallOptions {
            timeout_ms: self.timeout_ms,
            progress: self.progress_listener(),
            can_pause: true,
            trace: Some(self.context.trace().clone()),
            tries_elsewhere: 0,
        };
        let mut pending = progress.map(|progress| Pending::from_json(&progress)).unwrap_or_default();
        self.context.emit("tool_start", &|| self.names().with("arguments", arguments));
        loop {
            let answers = self.elicit(entry, &pending).await;
            let _in_flight = self.effect.in_flight();
            if !entry.is_repeatable() && !pending.is_task() {
                self.effect.intend().await;
            }
            match self.hub.advance(entry, arguments, (&pending, &answers), &options).await {
                Ok(Stage::Done(result)) => return Ok(result),
                Ok(Stage::Pending(next)) => pending = next,
                Err(error) if error.code == Code::LoginRequired => {
                    // It was turned away, which settles the intent; this round can be sent after the login.
                    self.effect.progress(Json::of(&pending)).await;
                    return Err(error);
                }
                Err(error) => return Err(error),
            }
            self.effect.progress(Json::of(&pending)).await;
        }
    }

    /// All of a round's questions are put at once.
    async fn elicit(&self, entry: &Entry, pending: &Pending) -> Answers {
        let asked = pending.elicitations();
        let answer = |(key, request): &(String, Json)| {
            let details = object! { "server": entry.server(), "tool": self.tool, "request": request };
            let topic = format!("{} {key} {request}", pending.round);
            self.effect.answer_or_ask(&topic, "elicitation", &details).map(|answer| (key.clone(), answer))
        };
        let answers: Answers = asked.iter().filter_map(answer).collect();
        if answers.len() == asked.len() { answers } else { futures::future::pending().await }
    }

    fn progress_listener(&self) -> Option<Listener> {
        let (context, names) = (self.context.clone(), self.names());
        let listener = move |progress: Json| {
            let progress = progress.fields();
            let told = object! { "progress": progress.get("progress"), "total": progress.get("total"), "message": progress.get("message") };
            context.emit_or_drop("tool_progress", &|| names.clone().and(&told));
        };
        self.context.is_heard("tool_progress").then(|| Rc::new(listener) as Listener)
    }

    fn names(&self) -> Object {
        object! { "id": self.chosen.as_ref().map_or(self.effect.key(), |chosen| &chosen.id), "tool": self.tool }
    }
}
