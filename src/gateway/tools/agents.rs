//! The app's agents as tools. Each call is a thread of its own.

use futures::StreamExt;

use super::{
    hub::unknown_tool,
    interrupts::{Asked, Handling},
};
use crate::{
    error::{Code, Error, Result},
    gateway::{
        caller::Use,
        exchange::Exchange,
        failure::text_result,
        options::AgentOffer,
        rounds::{Resume, Round, Step},
    },
    json::{Fields, Json, Object},
};

const TASK_SCHEMA: &str = r#"{"type":"object","properties":{"task":{"type":"string","description":"What to do, with all that is needed for it. The agent sees nothing else."}},"required":["task"]}"#;
/// How often a run is refused something and goes on, within one request.
const MAX_REFUSALS: usize = 16;

impl Exchange {
    pub(super) fn has_agent(&self, name: &str) -> bool {
        let agents = &self.gateway.options.agents;
        agents.iter().any(|agent| agent.name == name)
    }

    pub(super) async fn agent_tools(&self) -> Vec<Object> {
        let describe = |AgentOffer { name, description }: &AgentOffer| {
            let default = format!("Hands a task to the agent \"{name}\", and gives its answer.");
            object! {
                "name": name,
                "description": description.as_ref().unwrap_or(&default),
                "inputSchema": Json::trusted(TASK_SCHEMA.into()),
            }
        };
        let agents = self.gateway.options.agents.iter().collect();
        let allowed = self
            .caller
            .allowed(agents, |agent: &&AgentOffer| Use::Agent(&agent.name));
        allowed.await.into_iter().map(describe).collect()
    }

    pub(super) async fn call_agent(
        &self,
        name: &str,
        arguments: &Json,
        round: Round,
    ) -> Result<Step> {
        let is_script = self.is_for_scripts(name);
        if !is_script && !self.caller.may(Use::Agent(name)).await {
            return Err(unknown_tool(name));
        }
        let mut opening = match round.resume {
            Some(Resume::Agent { thread, asked }) => {
                let answers = self.answers_to(name, &asked, &round.answers).await?;
                object! { "thread": thread, "answers": answers }
            }
            _ if is_script => object! { "input": self.script_input(arguments).await? },
            _ => {
                let missing = || error!(InvalidArguments, "\"task\" must be a string");
                let task = arguments.fields().string("task").ok_or_else(missing)?;
                let message = object! { "role": "user", "content": task };
                object! { "input": object! { "messages": [message] } }
            }
        };
        for _ in 0..MAX_REFUSALS {
            let run = self.run_agent(opening.with("agent", &name)).await?;
            let thread = run.string("thread").unwrap_or_default();
            if !run.is("status", "interrupted") {
                let of_script = run.get("result").filter(|_| is_script);
                return Ok(Step::Done(of_script.unwrap_or_else(|| result_of(&run))));
            }
            let (mut refusals, mut asked, mut questions) = (Object::new(), Vec::new(), Vec::new());
            for interrupt in run.items("interrupts") {
                match self.handling_of(name, &interrupt.fields()).await? {
                    Handling::Refuse { id, answer } => refusals.set(&id, &answer),
                    Handling::Ask(each, question) => {
                        asked.push(each);
                        questions.push(question);
                    }
                    Handling::Wait => {}
                }
            }
            opening = match refusals.non_empty() {
                Some(answers) => object! { "thread": thread, "answers": answers },
                None if asked.is_empty() => return Ok(Step::Done(waiting_result(&thread))),
                None => {
                    return Ok(Step::Ask {
                        questions,
                        resume: Resume::Agent { thread, asked },
                    });
                }
            };
        }
        Err(error!(
            ApprovalRequired,
            "the agent kept asking what this client cannot be asked"
        ))
    }

    async fn answers_to(
        &self,
        agent: &str,
        asked: &[Asked],
        responses: &[(String, Json)],
    ) -> Result<Object> {
        let mut answers = Object::new();
        for each in asked {
            // One that has no response stays open, and is asked again.
            if let Some((_, response)) = responses.iter().find(|(key, _)| *key == each.id) {
                answers.set(&each.id, &self.answer_to(agent, each, response).await?);
            }
        }
        Ok(answers)
    }

    /// Gives the run's `end`, and reports each call of a tool as progress.
    async fn run_agent(&self, request: Object) -> Result<Fields> {
        let request = request.with("traceparent", &self.call_options().trace);
        let (mut events, mut calls) = (self.caller.delegate.run_agent(request), 0_u64);
        while let Some(event) = events.next().await {
            let event = event.map_err(as_failed_run)?.fields();
            if event.is("type", "end") {
                return Ok(event);
            }
            calls += 1;
            let report = object! { "progress": calls, "message": event.string("tool") };
            self.line.report_progress(&report.end());
        }
        Err(as_failed_run(error!(Aborted, "the run was stopped")))
    }
}

/// A model's or a node's own words may hold what is the app's alone.
fn as_failed_run(error: Error) -> Error {
    match error.code {
        Code::Forbidden | Code::RateLimited => error,
        code => Error::new(
            code,
            "the agent's run failed, and may have done some of its work".into(),
        ),
    }
}

fn result_of(run: &Fields) -> Json {
    let output = run.get("output");
    let text = output
        .as_ref()
        .map(Json::plain)
        .or(run.string("text"))
        .unwrap_or_default();
    if run.is("status", "done") {
        let structured = output.filter(Json::is_object);
        return text_result(&text)
            .with("structuredContent", &structured)
            .end();
    }
    let text = format!("The agent stopped before it was done. {text}");
    text_result(text.trim()).with("isError", &true).end()
}

fn waiting_result(thread: &str) -> Json {
    let text = format!(
        "The agent waits for a time or an event, and will go on by itself in the thread \"{thread}\". Do not call it again for this task."
    );
    text_result(&text).end()
}
