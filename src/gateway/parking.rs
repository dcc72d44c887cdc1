//! A 2026 caller before a pre-2026 server.
//!
//! The server asks in the middle of a call, and the caller can be asked only by the end of its
//! request. So the call is parked: it goes on in memory, and the caller's next request takes it up.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::{channel::oneshot, future::LocalBoxFuture};

use super::{
    ANSWER_MS, Gateway,
    failure::{Failure, Outcome},
    line::{Asking, Line},
    rounds::{Resume, Step},
};
use crate::{
    error::Result,
    host::{Notify, OnDrop, Signal, race, random_id},
    json::Json,
    mcp::{InputKind, Question, rpc},
};

/// The questions that a server has asked about one call, and that have no answer yet.
#[derive(Default)]
pub struct HeldQuestions {
    open: RefCell<Vec<(Question, oneshot::Sender<Json>)>>,
    asked: Cell<u64>,
    changed: Notify,
}

impl HeldQuestions {
    pub async fn ask(&self, kind: InputKind, params: Json) -> Result<Json> {
        self.asked.update(|asked| asked + 1);
        let (key, (sender, answer)) = (self.asked.get().to_string(), oneshot::channel());
        let question = Question { key, kind, params };
        self.open.borrow_mut().push((question, sender));
        self.changed.wake();
        answer
            .await
            .map_err(|_| error!(Aborted, "the call has ended"))
    }

    /// Resolves when there are any that the server still waits on.
    async fn next(&self) -> Vec<Question> {
        let are_open = || {
            let mut open = self.open.borrow_mut();
            open.retain(|(_, sender)| !sender.is_canceled());
            !open.is_empty()
        };
        self.changed.until(&are_open).await;
        let open = self.open.borrow();
        open.iter().map(|(question, _)| question.clone()).collect()
    }

    fn answer(&self, answers: &[(String, Json)]) {
        let mut open = self.open.borrow_mut();
        for (key, answer) in answers {
            if let Some(place) = open.iter().position(|(question, _)| question.key == *key) {
                _ = open.remove(place).1.send(answer.clone());
            }
        }
    }
}

/// A call on its way, with the line that its server's questions come by.
pub struct Ongoing {
    pub line: Rc<Line>,
    pub work: LocalBoxFuture<'static, Outcome<Step>>,
}

struct Parked {
    line: Rc<Line>,
    outcome: oneshot::Receiver<Outcome<Step>>,
    cancel: OnDrop<Box<dyn FnOnce()>>,
    expires_at: u64,
}

#[derive(Default)]
pub struct Parking(RefCell<HashMap<String, Parked>>);

impl Ongoing {
    /// Waits for the call's step, or parks it if its server asks first.
    pub async fn until_asked(mut self, gateway: &Gateway) -> Outcome<Step> {
        let line = self.line.clone();
        let Asking::ByParking(held) = &line.asking else {
            return self.work.await;
        };
        let ended = async { Err((&mut self.work).await) };
        match race(ended, async { Ok(held.next().await) }).await {
            Err(outcome) => outcome,
            Ok(questions) => Ok(Step::Ask {
                questions,
                resume: Resume::Parked(gateway.parking.park(gateway, self)?),
            }),
        }
    }
}

impl Parking {
    fn park(&self, gateway: &Gateway, call: Ongoing) -> Outcome<String> {
        let (host, now) = (&gateway.host, gateway.host.now());
        let mut calls = self.0.borrow_mut();
        calls.retain(|_, parked| now < parked.expires_at);
        if calls.len() >= gateway.options.limits.requests {
            let message =
                "too many calls wait for answers, so this one was cancelled after it began";
            return Err(Failure::new(rpc::INTERNAL_ERROR, message));
        }
        let ((sender, outcome), cancel) = (oneshot::channel(), Signal::default());
        let (cancelled, closed) = (cancel.clone(), gateway.closed.clone());
        host.spawn(Box::pin(async move {
            if let Some(Some(step)) = closed
                .unless_raised(cancelled.unless_raised(call.work))
                .await
            {
                _ = sender.send(step);
            }
        }));
        let parked = Parked {
            line: call.line,
            outcome,
            cancel: OnDrop::new(Box::new(move || cancel.raise())),
            expires_at: now + ANSWER_MS,
        };
        let id = random_id(&**host);
        calls.insert(id.clone(), parked);
        Ok(id)
    }

    /// Gives a parked call its answers. From now on `line` hears of it.
    pub fn take_up(&self, id: &str, line: &Line, answers: &[(String, Json)]) -> Outcome<Ongoing> {
        let gone = || {
            Failure::invalid_params(
                "the call that asked this is not waiting here any more, and may have run",
            )
        };
        let parked = self.0.borrow_mut().remove(id).ok_or_else(gone)?;
        parked.line.audience.replace(line.audience.borrow().clone());
        if let Asking::ByParking(held) = &parked.line.asking {
            held.answer(answers);
        }
        let (outcome, cancel) = (parked.outcome, parked.cancel);
        let work = async move {
            let _cancel = cancel;
            outcome.await.unwrap_or_else(|_| Err(gone()))
        };
        Ok(Ongoing {
            line: parked.line,
            work: Box::pin(work),
        })
    }
}
