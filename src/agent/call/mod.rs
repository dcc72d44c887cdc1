//! A tool call inside a run: recorded, approved if need be, and never sent twice if it is a write.
//!
//! [`Call::run_to_end`] goes through these steps, from wherever the thread has left off:
//!
//! 1. [`admit`] finds the tool, and passes the call through `beforeCall` and approval.
//! 2. [`local`] runs it if it is the agent's own, and [`remote`] if it is a server's.
//! 3. [`hooks`] shows the outcome to `afterCall`.

mod admit;
mod hooks;
mod local;
mod remote;

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use futures::FutureExt;

use self::{admit::Admission, hooks::HookSteps};
use super::{
    app::{AppContext, Services},
    approval::ApprovalRule,
    event::AgentEvent,
    question::{ApprovalQuestion, LoginQuestion},
    tools::Local,
};
use crate::{
    error::{Code, Error, Result},
    graph::{CallSummary, Decision, Effect, OutcomeUnknownQuestion, Recalled},
    host::Work,
    hub::CatalogTool,
    json::Json,
    mcp::Pending,
};

pub struct Call {
    app: AppContext,
    services: Services,
    effect: Effect,
    tool: String,
    arguments: Json,
    /// The same as the tool's schema reads them, if a model wrote them in other types.
    mended_arguments: OnceCell<Json>,
    /// Set if there is middleware for calls.
    hooks: Option<HookSteps>,
    /// Set once the tool has been found.
    target: OnceCell<Target>,
    is_answered_by_hook: Cell<bool>,
    has_result: Cell<bool>,
    pub timeout_ms: Option<u64>,
    /// Set when a model, or its script, chose the call.
    chosen: Option<Chosen>,
}

/// How a model came to make a call, and under which of its agent's rules.
pub(super) struct Chosen {
    pub by: Chooser,
    pub approval: ApprovalRule,
    pub route: Option<String>,
    /// Set unless the tool is the hub's.
    pub local: Option<Rc<Local>>,
}

pub(super) enum Chooser {
    /// Its node stores the result as a message, so the call does not store it as well.
    Model {
        id: String,
        /// The arguments before handles were filled in, which can be far shorter.
        written_arguments: Json,
    },
    Script,
}

#[derive(Clone)]
enum Target {
    Local(Rc<Local>),
    Hub(Rc<CatalogTool>),
}

/// Why a call that was begun has no outcome to record.
enum Unfinished {
    /// The write may or may not have run.
    InDoubt(Error),
    NeedsLogin(Error),
    /// A person would not have it sent in place of an earlier write. It ends with this outcome
    /// instead.
    Overruled(Result<Json>),
}

/// The outcome of a call, if it has come to one.
type Sent = Result<Result<Json>, Unfinished>;

/// An outcome, before `afterCall` has seen it.
enum Reached {
    Now(Result<Json>),
    /// The thread had it already, as a record or as a person's answer.
    Earlier(Result<Json>),
}

impl Call {
    /// Fixes the call's identity at once, so calls are told apart by the order in which the code
    /// makes them.
    pub fn new(app: &AppContext, tool: &str, arguments: Json) -> Result<Self> {
        Self::of_kind("call", app, tool, arguments)
    }

    pub(super) fn chosen(
        app: &AppContext,
        tool: &str,
        arguments: Json,
        chosen: Chosen,
    ) -> Result<Self> {
        // A script's calls are counted apart from those that its local tools and hooks make.
        let kind = match chosen.by {
            Chooser::Model { .. } => "call",
            Chooser::Script => "script call",
        };
        Ok(Self {
            chosen: Some(chosen),
            ..Self::of_kind(kind, app, tool, arguments)?
        })
    }

    fn of_kind(kind: &str, app: &AppContext, tool: &str, arguments: Json) -> Result<Self> {
        let services = app.require_services("ctx.call")?.clone();
        let effect = app.context.effect(kind, tool, Some(&arguments));
        Ok(Self {
            hooks: HookSteps::of(app, &effect),
            app: app.clone(),
            services,
            effect,
            tool: tool.into(),
            arguments,
            mended_arguments: OnceCell::new(),
            target: OnceCell::new(),
            is_answered_by_hook: Cell::default(),
            has_result: Cell::default(),
            timeout_ms: None,
            chosen: None,
        })
    }

    fn chooser(&self) -> Option<&Chooser> {
        self.chosen.as_ref().map(|chosen| &chosen.by)
    }

    fn is_a_models(&self) -> bool {
        matches!(self.chooser(), Some(Chooser::Model { .. }))
    }

    pub(super) fn is_local(&self) -> bool {
        (self.chosen.as_ref()).is_some_and(|chosen| chosen.local.is_some())
    }

    pub(super) fn has_recorded_outcome(&self) -> bool {
        matches!(self.effect.recall(), Recalled::Finished(_))
    }

    /// The arguments that a person is asked about: in the types that the tool takes, and as the
    /// middleware has left them.
    fn asked_arguments(&self) -> &Json {
        let hooked = self
            .hooks
            .as_ref()
            .and_then(|hooks| hooks.before.arguments.get());
        hooked
            .or(self.mended_arguments.get())
            .unwrap_or(&self.arguments)
    }

    /// The arguments that a person has approved in place of those asked for.
    pub(super) fn edited_arguments(&self) -> Option<Json> {
        let answer = self
            .effect
            .answered::<ApprovalQuestion>("")
            .filter(|answer| answer.approved)?;
        answer
            .arguments
            .filter(|given| given.canonical() != self.asked_arguments().canonical())
    }

    /// The arguments to send, if a person or the middleware has put them in place of the caller's.
    fn changed_arguments(&self) -> Option<Json> {
        let hooks = self.hooks.as_ref();
        match self.edited_arguments() {
            Some(edited) => Some(
                hooks
                    .and_then(|hooks| hooks.after_edit.arguments.get().cloned())
                    .unwrap_or(edited),
            ),
            None => hooks?.before.arguments.get().cloned(),
        }
    }

    fn final_arguments(&self) -> Json {
        self.changed_arguments()
            .unwrap_or_else(|| self.asked_arguments().clone())
    }

    /// Whether the tool itself gave a result, whatever the middleware made of that.
    pub(super) fn has_run(&self) -> bool {
        self.has_result.get() && !self.is_answered_by_hook.get()
    }

    pub fn run(self) -> Work<'static, Json> {
        async move { self.run_to_end().await }.boxed_local()
    }

    /// Goes on from what the thread has recorded of the call, until it has an outcome or a
    /// question.
    pub(super) async fn run_to_end(&self) -> Result<Json> {
        if let Some(outcome) = self.recall_hooks().await {
            return outcome;
        }
        match self.reach_outcome().await {
            Reached::Earlier(outcome) => self.after_call(outcome).await,
            Reached::Now(outcome) => {
                self.has_result.set(outcome.is_ok());
                self.effect.set_about(self.summary());
                let provisional = self
                    .has_after_call()
                    .then(|| self.effect.finish_if_built_on(&outcome));
                let outcome = self.after_call(outcome).await;
                drop(provisional);
                self.end(outcome).await
            }
        }
    }

    async fn reach_outcome(&self) -> Reached {
        if self.is_local() {
            self.effect.may_enclose();
            self.effect.pass_over_if_finished().await;
            self.effect.settle_if_was_waiting().await;
        }
        let mut cause = None;
        loop {
            let progress = match (self.effect.recall(), cause) {
                (Recalled::Finished(outcome), _) => {
                    // A model's call has a record only if `afterCall` has yet to end.
                    return if self.is_a_models() {
                        Reached::Now(outcome)
                    } else {
                        Reached::Earlier(outcome)
                    };
                }
                (Recalled::Open(progress), None) => progress,
                // This is a task whose polling failed. Its id is stored, so a resume polls it
                // again.
                (Recalled::Open(_), Some(cause)) => return Reached::Earlier(Err(cause)),
                (Recalled::Unsettled(intents), cause) => {
                    match self.ask_about_outcome(intents, cause).await {
                        Some(outcome) => return Reached::Earlier(outcome),
                        None => None,
                    }
                }
            };
            match self.send(progress).await {
                Ok(outcome) => return Reached::Now(outcome),
                Err(Unfinished::InDoubt(error)) => cause = Some(error),
                Err(Unfinished::NeedsLogin(error)) => return self.ask_for_login(&error).await,
                Err(Unfinished::Overruled(outcome)) => return Reached::Earlier(outcome),
            }
        }
    }

    async fn ask_for_login(&self, error: &Error) -> Reached {
        self.effect.ask_anew(&LoginQuestion {
            server: error.server.clone(),
            tool: Some(self.tool.clone()),
        });
        futures::future::pending().await
    }

    /// What a person says became of a write, or `None` if they want it sent again.
    async fn ask_about_outcome(&self, intents: u64, cause: Option<Error>) -> Option<Result<Json>> {
        let question = OutcomeUnknownQuestion {
            tool: self.tool.clone(),
            arguments: self.final_arguments(),
            cause: cause.map(|cause| cause.message.clone()),
        };
        let decision = self.effect.ask(&intents.to_string(), &question).await;
        self.outcome_of(
            decision,
            Code::OutcomeUnknown,
            "may or may not have run, and a person chose to count it as failed",
        )
    }

    /// `None` if the call is to be sent. `code` and `why` make the error, if it is to fail.
    fn outcome_of(&self, decision: Decision, code: Code, why: &str) -> Option<Result<Json>> {
        match decision {
            Decision::Send => None,
            Decision::Result(result) => Some(Ok(result)),
            Decision::Fail => {
                let mut error = Error::new(code, format!("\"{}\" {why}", self.tool));
                error.tool = Some(self.tool.clone());
                Some(Err(error))
            }
        }
    }

    async fn send(&self, progress: Option<Json>) -> Sent {
        let pending = progress
            .map(|progress| Pending::from_json(&progress))
            .unwrap_or_default();
        let outcome = match self.admit().await {
            Ok(Admission::Granted(target)) => self.execute(&target, pending).await?,
            Ok(Admission::Answered(result)) => Ok(result),
            // The tool may be gone for now, but the work that it began is not undone by that.
            Err(error)
                if pending.is_underway()
                    && error.code != Code::LoginRequired
                    && self.effect.is_write() =>
            {
                return Err(Unfinished::InDoubt(error));
            }
            // Changed code may have taken away a tool that was half done.
            Err(gone) if gone.code == Code::UnknownTool => {
                Err(self.with_inner_writes(gone).not_run())
            }
            Err(refusal) => Err(refusal.not_run()),
        };
        match outcome {
            Err(error)
                if error.code == Code::OutcomeUnknown && !self.is_about_inner_write(&error) =>
            {
                Err(Unfinished::InDoubt(error))
            }
            Err(error) if error.code == Code::LoginRequired => Err(Unfinished::NeedsLogin(error)),
            outcome => Ok(outcome),
        }
    }

    async fn execute(&self, target: &Target, pending: Pending) -> Sent {
        let (context, arguments) = (&self.app.context, self.final_arguments());
        let span = self.app.begin_tool_span(&self.tool, self.id(), &arguments);
        context.emit(&AgentEvent::ToolStart {
            id: self.id(),
            tool: &self.tool,
            arguments: &arguments,
            tool_call_id: context.tool_call_id().filter(|_| !self.is_a_models()),
        });
        let sent = match target {
            Target::Local(local) => self.run_local(local, arguments, &span.trace).await,
            Target::Hub(entry) => {
                self.run_on_hub(entry, &arguments, pending, &span.trace)
                    .await
            }
        };
        let outcome = match &sent {
            Ok(outcome) | Err(Unfinished::Overruled(outcome)) => outcome.as_ref(),
            Err(Unfinished::InDoubt(error) | Unfinished::NeedsLogin(error)) => Err(error),
        };
        self.app.end_tool_span(span, outcome);
        sent
    }

    async fn end(&self, outcome: Result<Json>) -> Result<Json> {
        let _in_flight = self.effect.in_flight();
        match self.is_a_models() {
            true => self.effect.conclude(),
            false => self.effect.finish(&outcome).await,
        }
        let (result, error) = (outcome.as_ref().ok(), outcome.as_ref().err());
        self.app.context.emit(&AgentEvent::ToolEnd {
            id: self.id(),
            tool: &self.tool,
            result,
            error,
        });
        outcome
    }

    /// The call as the thread's log describes it.
    fn summary(&self) -> CallSummary {
        let written = match self.chooser() {
            Some(Chooser::Model {
                written_arguments, ..
            }) => written_arguments,
            _ => &self.arguments,
        };
        CallSummary {
            tool: self.tool.clone(),
            arguments: self.changed_arguments().unwrap_or_else(|| written.clone()),
            tool_call_id: self.app.context.tool_call_id().cloned(),
        }
    }

    /// What comes before each sending of a write that must not be repeated.
    async fn record_intent(&self) -> Result<(), Unfinished> {
        let write = self.summary();
        // A local tool that runs again has yet to ask for the writes that it made before.
        let is_run_again =
            matches!(self.target.get(), Some(Target::Local(_))) && self.effect.is_write();
        if !is_run_again {
            let decision = self.effect.check_divergence(&write).await;
            let why =
                "was not sent: it would have taken the place of a write that had been sent before";
            if let Some(outcome) = self.outcome_of(decision, Code::ApprovalRefused, why) {
                return Err(Unfinished::Overruled(outcome));
            }
        }
        let _in_flight = self.effect.in_flight();
        self.effect.intend(write).await;
        Ok(())
    }

    /// What its events know it by: the model's id for it, or else its key in the thread.
    fn id(&self) -> &str {
        match self.chooser() {
            Some(Chooser::Model { id, .. }) => id,
            _ => self.effect.key(),
        }
    }
}
