//! What a thread records of a script, besides its calls. Users have these on disk: see
//! `docs/storage.md` before a change.

use serde::{Deserialize, Serialize};

use crate::{
    digest::digest,
    graph::{Context, Effect, Recalled},
    host::ScriptCall,
    json::Json,
};

/// One go of a script: from its start, or from the end of one call, until it waits again.
#[derive(Serialize, Deserialize)]
pub struct Turn {
    /// What `Date.now()` gave.
    pub now: u64,
    #[serde(flatten)]
    pub cause: Cause,
    /// The [`fingerprint`] of the calls that it asked for.
    pub asked: String,
}

/// All that a turn depends on, but for a call's result, which that call has recorded.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Begun {
        seed: u32,
    },
    Resolved {
        call: usize,
    },
    /// A failed attempt of the task forgets its calls' errors, so the turn keeps this one.
    Rejected {
        call: usize,
        code: String,
        message: String,
    },
}

pub fn fingerprint(calls: &[ScriptCall]) -> String {
    let parts = calls
        .iter()
        .flat_map(|call| [&*call.tool, &*call.arguments]);
    digest(&parts.collect::<Vec<_>>(), 8)
}

/// The turns of one task, which runs one script.
pub struct Turns {
    context: Context,
    next: Effect,
}

impl Turns {
    /// Also gives those that earlier attempts took.
    pub fn open(context: &Context) -> (Self, Vec<Turn>) {
        let mut earlier = Vec::new();
        loop {
            let next = next_effect(context);
            let Recalled::Finished(Ok(turn)) = next.recall() else {
                let context = context.clone();
                return (Self { context, next }, earlier);
            };
            // Those after a damaged one then fail to match, which ends the script.
            earlier.extend(turn.decode().ok());
        }
    }

    /// It reaches the store no later than the intent of any write that the turn asked for.
    pub fn record(&mut self, turn: &Turn) {
        self.next.note(Json::encode(turn));
        self.next = next_effect(&self.context);
    }
}

fn next_effect(context: &Context) -> Effect {
    context.effect("script turn", "", None)
}
