//! An agent's interrupts as elicitations, and the responses to those as its answers.

use serde::{Deserialize, Serialize};

use super::approval::{approval_form, form, is_accepted};
use crate::{
    error::{Error, Result},
    gateway::{caller::Use, exchange::Exchange, failure::text_result},
    json::{Fields, Json, Object},
    mcp::{InputKind, Question},
};

const TOOK_EFFECT: &str = "It took effect";
const SEND_AGAIN: &str = "It did not, so send it again";
/// How long a run waits for a login that the user has agreed to.
const LOGIN_WAIT_MS: u64 = 45_000;
const LOGIN_POLL_MS: u64 = 1500;

/// An interrupt that the caller has been asked about.
#[derive(Serialize, Deserialize)]
pub struct Asked {
    pub id: String,
    topic: Topic,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Topic {
    Approval { tool: String },
    Elicitation,
    Input,
    Tool,
    Login { server: String },
    OutcomeUnknown { tool: String },
}

pub enum Handling {
    Ask(Asked, Question),
    /// The caller cannot be asked, and the run can go on without.
    Refuse {
        id: String,
        answer: Json,
    },
    /// A time or an event ends it.
    Wait,
}

fn text_form(message: &str) -> Json {
    form(message, object! { "answer": object! { "type": "string" } })
}

fn in_doubt(tool: &str) -> Error {
    error!(
        OutcomeUnknown,
        "the agent has paused, since its call of \"{tool}\" may or may not have run"
    )
}

impl Topic {
    /// The answer if the person says no, or cannot be asked. An error leaves the thread paused.
    fn refusal(&self, why: &str) -> Result<Json> {
        match self {
            Self::Approval { .. } => Ok(object! { "approved": false, "reason": why }.end()),
            Self::Elicitation => Ok(object! { "action": "decline" }.end()),
            Self::Tool => Ok(object! { "error": why }.end()),
            Self::Input => Err(error!(InputRequired, "the agent has a question. {why}")),
            Self::OutcomeUnknown { tool } => Err(in_doubt(tool)),
            Self::Login { server } => {
                let mut error = error!(LoginRequired, "the agent needs a login");
                error.server = Some(server.clone());
                Err(error)
            }
        }
    }
}

impl Exchange {
    pub(super) async fn handling_of(&self, agent: &str, interrupt: &Fields) -> Result<Handling> {
        let text = |key| interrupt.string(key).unwrap_or_default();
        let payload = |key| interrupt.get(key).unwrap_or_else(Json::null);
        let (id, tool, arguments) = (text("id"), text("tool"), payload("arguments"));
        let (topic, params) = match text("kind").as_str() {
            "timer" | "event" => return Ok(Handling::Wait),
            "approval" => {
                let params = approval_form(&tool, &arguments);
                (Topic::Approval { tool }, params)
            }
            "elicitation" => (Topic::Elicitation, payload("request")),
            "input" => (Topic::Input, text_form(&payload("value").plain())),
            "tool" => (
                Topic::Tool,
                text_form(&format!("The agent asks for \"{tool}\": {arguments}")),
            ),
            "login" => {
                let server = text("server");
                let message = format!("Log in to \"{server}\", which the agent needs.");
                let params = object! { "mode": "url", "message": message };
                let can_open = self
                    .line
                    .lacks(InputKind::Elicitation, &params.clone().end())
                    .is_none();
                let link = if can_open {
                    Some(self.login_link(&server).await?)
                } else {
                    None
                };
                (Topic::Login { server }, params.with("url", &link).end())
            }
            "outcome_unknown" => {
                let message = format!(
                    "This call of \"{tool}\" may or may not have run. Find out which.\n\n{arguments}"
                );
                let choice = object! { "type": "string", "enum": [TOOK_EFFECT, SEND_AGAIN] };
                (
                    Topic::OutcomeUnknown { tool },
                    form(&message, object! { "answer": choice }),
                )
            }
            // Changed code is for the app's own people to judge.
            _ => return Err(in_doubt(&tool)),
        };
        self.check_may_answer(agent, &topic).await?;
        let kind = InputKind::Elicitation;
        if self.line.lacks(kind, &params).is_some() {
            let answer = topic.refusal("This client cannot ask the user.")?;
            return Ok(Handling::Refuse { id, answer });
        }
        let key = id.clone();
        Ok(Handling::Ask(
            Asked { id, topic },
            Question { key, kind, params },
        ))
    }

    pub(super) async fn answer_to(
        &self,
        agent: &str,
        asked: &Asked,
        response: &Json,
    ) -> Result<Json> {
        self.check_may_answer(agent, &asked.topic).await?;
        let (topic, given) = (
            &asked.topic,
            response.fields().fields("content").string("answer"),
        );
        let answer = match (topic, given.as_deref()) {
            _ if !is_accepted(response) => return topic.refusal("The user declined."),
            (Topic::Approval { .. }, _) => object! { "approved": true },
            (Topic::Elicitation, _) => response.fields().without_nulls_or(&["_meta"]),
            (Topic::Input, Some(text)) => return Ok(Json::of(text)),
            (Topic::Tool, Some(text)) => object! { "result": text },
            (Topic::OutcomeUnknown { .. }, Some(SEND_AGAIN)) => object! { "action": "retry" },
            (Topic::OutcomeUnknown { .. }, Some(TOOK_EFFECT)) => {
                object! { "action": "result", "result": text_result("The user says that the call took effect.") }
            }
            (Topic::Login { server }, _) if self.comes_to_log_in(server).await? => Object::new(),
            _ => return topic.refusal("The user gave no answer."),
        };
        Ok(answer.end())
    }

    /// The thread then stays paused, for someone who may.
    async fn check_may_answer(&self, agent: &str, topic: &Topic) -> Result<()> {
        let (Topic::Approval { tool } | Topic::OutcomeUnknown { tool }) = topic else {
            return Ok(());
        };
        // A script's calls are the caller's own, and so are under the rules for those.
        if self.is_for_scripts(agent) {
            return self.check_may_approve(&*self.find_tool(tool).await?).await;
        }
        if self.caller.may(Use::AgentApproval(agent)).await {
            return Ok(());
        }
        Err(match topic {
            Topic::OutcomeUnknown { tool } => in_doubt(tool),
            _ => error!(
                Forbidden,
                "the agent waits for an approval that this user may not give"
            ),
        })
    }

    /// To accept a link is only to agree to open it.
    async fn comes_to_log_in(&self, server: &str) -> Result<bool> {
        for _ in 0..LOGIN_WAIT_MS / LOGIN_POLL_MS {
            if !self
                .caller
                .hub
                .logged_out()
                .await?
                .iter()
                .any(|(name, _)| name == server)
            {
                return Ok(true);
            }
            self.gateway.host.sleep(LOGIN_POLL_MS).await;
        }
        Ok(false)
    }
}
