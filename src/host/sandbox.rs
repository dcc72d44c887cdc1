//! Running a model's script where it can reach nothing but the one who runs it.

use serde::Deserialize;

use super::Work;
use crate::json::Json;

/// The same code, seed and cues must lead to the same calls in any process.
pub trait Sandbox {
    /// Runs none of `code` yet. `seed` is that of `Math.random`.
    fn load(&self, code: &str, seed: u32) -> Work<'static, Box<dyn Script>>;
}

pub trait Script {
    /// Runs the script until it has nothing to do but wait. Meanwhile its clock stands at `now`.
    fn advance(&self, cue: Cue, now: u64) -> Advance;
}

/// What a script goes on from. Its calls are numbered from 0, in the order that it asked for them.
pub enum Cue<'a> {
    Begin,
    Resolve {
        call: usize,
        value: &'a Json,
    },
    /// `error` has a `code` and a `message`.
    Reject {
        call: usize,
        error: &'a Json,
    },
}

/// What a script did in one go.
#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "ScriptAdvance"))]
pub struct Advance {
    pub calls: Vec<ScriptCall>,
    /// The lines that it logged.
    pub logs: Vec<String>,
    pub end: Option<ScriptEnd>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct ScriptCall {
    pub tool: String,
    /// Meant to be JSON, but the script may have tampered with what writes that.
    pub arguments: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum ScriptEnd {
    /// It has returned this text, if any, and has no call open.
    Returned(Option<String>),
    /// Why, and on which line.
    Failed(String),
}
