//! The calls that a script has asked for and not yet been told the end of.

use std::collections::BTreeMap;

use futures::{FutureExt, StreamExt, future::LocalBoxFuture, stream::FuturesUnordered};

use crate::{agent::call::Call, error::Result, json::Json};

/// A call that waits for a person counts too, so this many can be approved at once.
const MAX_RUNNING: usize = 64;

#[derive(Default)]
pub struct Queue {
    /// By number. One that could not be begun has its error here.
    waiting: BTreeMap<usize, Result<Call>>,
    asked: usize,
    running: FuturesUnordered<LocalBoxFuture<'static, (usize, Result<Json>)>>,
    has_local_running: bool,
}

impl Queue {
    pub fn push(&mut self, call: Result<Call>) {
        self.waiting.insert(self.asked, call);
        self.asked += 1;
    }

    /// For a replay, which runs no call but the one that ended next.
    pub fn take(&mut self, number: usize) -> Option<Result<Call>> {
        self.waiting.remove(&number)
    }

    /// Starts what may start, in order, and gives the number and outcome of the next to end.
    pub async fn next(&mut self) -> Option<(usize, Result<Json>)> {
        while self.has_room_for_first() {
            let (number, call) = self.waiting.pop_first()?;
            self.has_local_running = call.as_ref().is_ok_and(Call::is_local);
            let outcome = async move { call?.run_to_end().await };
            let numbered = outcome.map(move |outcome| (number, outcome));
            self.running.push(numbered.boxed_local());
        }
        self.running.next().await
    }

    /// A local tool runs alone. Another call's question would cut its code short, and the engine
    /// could not tell whose effects were whose.
    fn has_room_for_first(&self) -> bool {
        let Some((_, first)) = self.waiting.first_key_value() else {
            return false;
        };
        let is_exclusive = self.has_local_running || first.as_ref().is_ok_and(Call::is_local);
        self.running.is_empty() || !is_exclusive && self.running.len() < MAX_RUNNING
    }

    /// Resolves when those that have been started have ended.
    pub async fn drain(&mut self) {
        while self.running.next().await.is_some() {}
    }
}
