//! All that stands between asking for a call and making it.

use super::{Call, Target};
use crate::{
    agent::{app::AppFunction, question::ApprovalQuestion},
    error::{Result, excerpt},
    hub::{Approval, Filter},
    json::{Fields, Json},
    schema,
};

pub(super) enum Admission {
    Granted(Target),
    /// The middleware gave this result in place of the call.
    Answered(Json),
}

impl Call {
    pub(super) async fn admit(&self) -> Result<Admission> {
        let target = self.find().await?;
        _ = self.target.set(target.clone());
        self.mend_arguments(&target);
        let hooks = self.hooks.as_ref();
        if let Some(hooks) = hooks
            && let Some(result) = self
                .before_call(&hooks.before, self.asked_arguments().clone())
                .await?
        {
            return Ok(Admission::Answered(result));
        }
        self.await_approval(&target).await?;
        // A person's arguments must pass the middleware as the model's did.
        if let (Some(hooks), Some(edited)) = (hooks, self.edited_arguments())
            && let Some(result) = self.before_call(&hooks.after_edit, edited).await?
        {
            return Ok(Admission::Answered(result));
        }
        // The hub checks the arguments of its own tools.
        if let Target::Local(local) = &target {
            local
                .check(self.app.context.host(), &self.final_arguments())
                .await?;
        }
        Ok(Admission::Granted(target))
    }

    async fn find(&self) -> Result<Target> {
        if let Some(local) = self.chosen.as_ref().and_then(|chosen| chosen.local.clone()) {
            return Ok(Target::Local(local));
        }
        let _in_flight = self.effect.in_flight();
        let filter = Filter {
            route: self.chosen.as_ref().and_then(|chosen| chosen.route.clone()),
            server: None,
            includes_app_only: self.chosen.is_none(),
        };
        self.services
            .hub
            .resolve(&self.tool, &filter)
            .await
            .map(Target::Hub)
    }

    /// Reads a model's arguments by the tool's schema. The call's identity stays that of the
    /// written ones, since the schema may be another when the run is resumed.
    fn mend_arguments(&self, target: &Target) {
        let input_schema = match target {
            _ if self.chosen.is_none() => return,
            Target::Local(local) => &local.schema.json,
            Target::Hub(entry) if entry.validates_arguments() => &entry.definition.input_schema,
            Target::Hub(_) => return,
        };
        let Some(mended) = schema::mend(input_schema, &self.arguments) else {
            return;
        };
        if self.mended_arguments.set(mended).is_ok() && !self.has_approval_answer() {
            self.app.warn(&format!(
                "the model gave \"{}\" a string for another type, or null for an optional argument, which is mended",
                excerpt(&self.tool)
            ));
        }
    }

    fn has_approval_answer(&self) -> bool {
        self.effect.answered::<ApprovalQuestion>("").is_some()
    }

    /// Fails if a person has refused the call, and never resolves if one has yet to answer.
    async fn await_approval(&self, target: &Target) -> Result<()> {
        if !self.has_approval_answer() && !self.needs_approval(target).await? {
            return Ok(());
        }
        let question = ApprovalQuestion {
            tool: self.tool.clone(),
            arguments: self.asked_arguments().clone(),
        };
        let answer = self.effect.ask("", &question).await;
        if answer.approved {
            return Ok(());
        }
        let reason = answer.reason.and_then(|reason| reason.string());
        let reason = reason
            .map(|reason| format!(": {reason}"))
            .unwrap_or_default();
        Err(error!(
            ApprovalRefused,
            "the user refused the call of \"{}\"{reason}", self.tool
        ))
    }

    /// Fails for arguments that would be refused anyway, so that nobody is asked about those.
    async fn needs_approval(&self, target: &Target) -> Result<bool> {
        let arguments = self.asked_arguments();
        let (is_demanded, is_usual, functions) = match target {
            Target::Local(local) => (
                false,
                local.needs_approval,
                local.approval_functions.as_slice(),
            ),
            Target::Hub(entry) => {
                let rule = self.chosen.as_ref().map(|chosen| &chosen.approval);
                (
                    entry.needs_approval(Approval::Never, Some(arguments)),
                    rule.is_some_and(|rule| entry.needs_approval(rule.word, Some(arguments))),
                    rule.map(|rule| rule.function.as_slice())
                        .unwrap_or_default(),
                )
            }
        };
        let is_demanded = is_demanded || self.app.context.is_doubted(&self.tool);
        if !is_demanded && (!is_usual && functions.is_empty() || self.is_allowed_for_thread(target))
        {
            return Ok(false);
        }
        match target {
            Target::Local(local) => local.check(self.app.context.host(), arguments).await?,
            Target::Hub(entry) => self.services.hub.precheck(entry, arguments)?,
        }
        Ok(is_demanded || is_usual || self.ask_functions(functions).await?)
    }

    /// Another agent's local tool of the same name is another tool.
    fn is_allowed_for_thread(&self, target: &Target) -> bool {
        self.app.context.has_lasting_consent::<ApprovalQuestion>(
            &|question: &Fields, is_same_graph| {
                question.is("tool", &self.tool)
                    && (is_same_graph || matches!(target, Target::Hub(_)))
            },
        )
    }

    /// Whether any of the app's functions wants a person asked. That is recorded.
    async fn ask_functions(&self, functions: &[AppFunction]) -> Result<bool> {
        let call = self.shown(self.asked_arguments()).end();
        let effect = self.app.context.guard("approval", self.effect.key());
        let decide = async |inside| {
            let app = self.app.with_context(inside).for_hook();
            for function in functions {
                let problem = match function(call.clone(), app.clone()).await {
                    Ok(given) => match given.bool() {
                        Some(true) => return Ok(Json::of(&true)),
                        Some(false) => continue,
                        None => format!("it gave {}, and not true or false", excerpt(given.text())),
                    },
                    Err(error) => error.message.clone(),
                };
                app.warn(&format!(
                    "the `approval` of \"{}\" counts as true: {problem}",
                    self.tool
                ));
                return Ok(Json::of(&true));
            }
            Ok(Json::of(&false))
        };
        Ok(effect.step(|inside| Box::pin(decide(inside))).await?.bool() != Some(false))
    }
}
