//! Taking a request through its questions, for a caller of either era (2026-07-28, "Multi Round-Trip
//! Requests").

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use serde::{Deserialize, Serialize};

use super::{
    exchange::Exchange,
    failure::{Failure, Outcome},
    parking::Ongoing,
    request::Era,
    state::Seal,
    tools::Asked,
};
use crate::{
    error::Result,
    hub::Provider,
    json::{Json, Object},
    mcp::{Answers, Continuation, Document, InputKind, Pending, Question, Requester, Stage, rpc},
};

/// Where a request stands while its caller is asked. It is plain data, since a 2026 caller holds it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Resume {
    /// Nothing has been sent.
    Approval,
    /// A server's round has ended in this [`Pending`].
    Upstream {
        pending: Json,
        is_approved: bool,
        is_repeatable: bool,
    },
    /// The call goes on in memory, under this id.
    Parked(String),
    Agent {
        thread: String,
        asked: Vec<Asked>,
    },
}

impl Resume {
    /// A parked call can be taken up only once anyway.
    pub fn is_single_use(&self) -> bool {
        match self {
            Self::Approval | Self::Agent { .. } => true,
            Self::Upstream {
                is_approved,
                is_repeatable,
                ..
            } => *is_approved || !is_repeatable,
            Self::Parked(_) => false,
        }
    }
}

/// How a round ends.
pub enum Step {
    Done(Json),
    Ask {
        questions: Vec<Question>,
        resume: Resume,
    },
}

/// What a round begins from. The default is the first.
#[derive(Default)]
pub struct Round {
    pub resume: Option<Resume>,
    pub answers: Answers,
}

impl Round {
    pub fn pending(&self) -> Pending {
        match &self.resume {
            Some(Resume::Upstream { pending, .. }) => Pending::from_json(pending),
            _ => Pending::default(),
        }
    }
}

/// Takes one round of the exchange's request.
pub type TakeRound = fn(Rc<Exchange>, Round) -> LocalBoxFuture<'static, Outcome<Step>>;

/// How a request ends, as far as a caller of this era is concerned.
pub enum Ending {
    Complete(Json),
    /// The members of a 2026 result that asks.
    InputRequired(Object),
}

impl Exchange {
    pub async fn in_rounds(self: &Rc<Self>, take: TakeRound) -> Outcome<Ending> {
        match self.request.era {
            Era::Modern => self.take_one_round(take).await,
            Era::Legacy => self.take_all_rounds(take).await.map(Ending::Complete),
        }
    }

    async fn take_all_rounds(self: &Rc<Self>, take: TakeRound) -> Outcome {
        let mut round = Round::default();
        loop {
            let (questions, resume) = match take(self.clone(), round).await? {
                Step::Done(result) => return Ok(result),
                Step::Ask { questions, resume } => (questions, Some(resume)),
            };
            let mut answers = Answers::new();
            for Question { key, kind, params } in questions {
                answers.push((key, self.line.ask(kind, params).await?));
            }
            round = Round { resume, answers };
        }
    }

    async fn take_one_round(self: &Rc<Self>, take: TakeRound) -> Outcome<Ending> {
        let answers = self.request.object("inputResponses")?;
        let answers = answers.map_or_else(Vec::new, |answers| answers.fields().entries());
        let resume = match self.request.params.has("requestState") {
            true => Some(
                self.seal()
                    .open(&self.request.text("requestState")?)
                    .await?,
            ),
            false => None,
        };
        let call = match resume {
            Some(Resume::Parked(id)) => self.gateway.parking.take_up(&id, &self.line, &answers)?,
            resume => Ongoing {
                line: self.line.clone(),
                work: take(self.clone(), Round { resume, answers }),
            },
        };
        match call.until_asked(&self.gateway).await? {
            Step::Done(result) => Ok(Ending::Complete(result)),
            Step::Ask { questions, resume } => Ok(Ending::InputRequired(object! {
                "inputRequests": self.input_requests(&questions)?,
                "requestState": self.seal().close(resume).await?,
            })),
        }
    }

    fn seal(&self) -> Seal<'_> {
        let (request, params) = (&self.request, &self.request.params);
        let subject = object! {
            "method": request.method.name(),
            "route": self.caller.route,
            "name": params.string("name"),
            "uri": params.string("uri"),
            "arguments": params.fields("arguments").without(&[]).end().canonical(),
        };
        Seal {
            host: &*self.gateway.host,
            account: self.caller.hub.account(),
            request: subject.end(),
        }
    }

    fn input_requests(&self, questions: &[Question]) -> Outcome<Object> {
        let mut requests = Object::new();
        for Question { key, kind, params } in questions {
            let method = kind.method();
            if let Some(lacking) = self.line.lacks(*kind, params) {
                let message =
                    format!("the request needs {method}, which the client has not declared");
                return Err(Failure::malformed(rpc::MISSING_CAPABILITY, message)
                    .with_data(object! { "requiredCapabilities": lacking }));
            }
            requests.set(key, &object! { "method": method, "params": params });
        }
        Ok(requests)
    }

    /// The questions of a round that are the caller's to answer. With none, the next round follows
    /// at once.
    pub fn questions_of(&self, pending: &Pending) -> Result<Vec<Question>> {
        let mut questions = pending.questions()?;
        if self.caller.hub.has_roots() {
            questions.retain(|question| question.kind != InputKind::Roots);
        }
        Ok(questions)
    }

    /// Asks a server for a prompt or a resource, until it gives that or has a question.
    pub async fn fetch(
        &self,
        provider: &Provider,
        document: &Document,
        round: Round,
    ) -> Result<Step> {
        let (mut pending, options) = (round.pending(), self.call_options());
        let mut answers = round.answers;
        // Only the replica that asked knows what its state means.
        let server = pending
            .server
            .clone()
            .unwrap_or_else(|| provider.client.options().name.clone());
        let client = self.caller.hub.client(&server)?;
        loop {
            let from = Continuation {
                pending: &pending,
                answers: &answers,
            };
            pending = match client.fetch_round(document, from, &options).await? {
                Stage::Done(result) => return Ok(Step::Done(result)),
                Stage::Pending(pending) => pending,
            };
            pending.server = Some(server.clone());
            let questions = self.questions_of(&pending)?;
            if !questions.is_empty() {
                let resume = Resume::Upstream {
                    pending: Json::encode(&pending),
                    is_approved: false,
                    is_repeatable: true,
                };
                return Ok(Step::Ask { questions, resume });
            }
            answers.clear();
        }
    }
}
