//! What the package asks of a graph: to be built, to run, or to do something with its threads.
//!
//! Most values here are the app's own, so they are read as settings are, and a wrong one is named.

use wasm_bindgen::prelude::*;

use crate::{
    error::Result,
    graph::{
        DEFAULT_HISTORY, DEFAULT_THREADS, HistoryPage, IfBusy, Invocation, Start, ThreadOrder,
        event::Wanted,
    },
    settings::Setting,
};

/// An edge of a `StateGraph`.
pub enum Edge {
    Plain {
        from: String,
        to: String,
    },
    /// `to` runs when all of `branches` have.
    Join {
        branches: Vec<String>,
        to: String,
    },
    /// A function of the app's chooses the way, among `targets` if those are given.
    Conditional {
        from: String,
        targets: Option<Vec<String>>,
    },
}

impl Edge {
    pub fn read(edge: &Setting) -> Result<Self> {
        let from = edge.get("from");
        Ok(match (&from.strings()?[..], edge.get("to").string()?) {
            ([from], Some(to)) => Self::Plain {
                from: from.clone(),
                to,
            },
            (branches, Some(to)) => Self::Join {
                branches: branches.to_vec(),
                to,
            },
            (_, None) => Self::Conditional {
                targets: optional_strings(&edge.get("targets"))?,
                from: from.text()?,
            },
        })
    }
}

/// From `invoke`, `stream`, `resume` or `updateState`.
pub struct RunRequest {
    pub start: Start,
    pub if_busy: IfBusy,
    pub events: Wanted,
    pub thread: Option<String>,
    pub traceparent: Option<String>,
    pub invocation: Invocation,
}

impl RunRequest {
    pub fn read(request: &Setting) -> Result<Self> {
        let start = match (request.get("resume"), request.get("edit").json()) {
            (answers, _) if answers.is_set() => Start::resume(&answers)?,
            (_, Some(update)) => Start::Edit(update),
            _ => Start::input(request)?,
        };
        Ok(Self {
            start,
            if_busy: IfBusy::read(&request.get("ifBusy"))?,
            events: optional_strings(&request.get("events"))?.map_or(Wanted::Usual, Wanted::Only),
            thread: request.get("thread").string()?,
            traceparent: request.get("traceparent").string()?,
            invocation: Invocation::read(request)?,
        })
    }
}

/// The methods of `Graph` in `js/graph/graph.ts` that run nothing.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum ThreadMethod {
    GetState = "getState",
    History = "history",
    Audit = "audit",
    Fork = "fork",
    Export = "exportThread",
    Import = "importThread",
    List = "listThreads",
    SetTitle = "setTitle",
    Delete = "deleteThread",
    Prune = "pruneThreads",
}

pub enum ThreadRequest {
    GetState {
        thread: String,
    },
    Audit {
        thread: String,
    },
    History {
        thread: String,
        page: HistoryPage,
    },
    Fork {
        thread: String,
        step: Option<u64>,
        to: Option<String>,
    },
    Export {
        thread: String,
        keep: bool,
    },
    Import {
        log: String,
        thread: Option<String>,
    },
    List {
        order: ThreadOrder,
        after: Option<String>,
        limit: usize,
    },
    SetTitle {
        thread: String,
        title: String,
    },
    Delete {
        thread: String,
    },
    Prune {
        idle_ms: u64,
        unfinished: bool,
    },
}

impl ThreadRequest {
    pub fn read(method: ThreadMethod, request: &Setting) -> Result<Self> {
        let thread = request.get("thread");
        let limit = |default| {
            request
                .get("limit")
                .positive()
                .map(|limit| limit.unwrap_or(default) as usize)
        };
        Ok(match method {
            ThreadMethod::GetState => Self::GetState {
                thread: thread.text()?,
            },
            ThreadMethod::Audit => Self::Audit {
                thread: thread.text()?,
            },
            ThreadMethod::History => {
                let before = request.get("before").count()?.unwrap_or(u64::MAX);
                let page = HistoryPage {
                    before,
                    limit: limit(DEFAULT_HISTORY)?,
                    log_bytes: usize::MAX,
                };
                Self::History {
                    thread: thread.text()?,
                    page,
                }
            }
            ThreadMethod::Fork => Self::Fork {
                thread: thread.text()?,
                step: request.get("step").count()?,
                to: request.get("to").string()?,
            },
            ThreadMethod::Export => Self::Export {
                thread: thread.text()?,
                keep: request.get("keep").flag()?,
            },
            ThreadMethod::Import => Self::Import {
                log: request.get("log").text()?,
                thread: thread.string()?,
            },
            ThreadMethod::List => Self::List {
                order: ThreadOrder::read(&request.get("order"))?,
                after: request.get("after").string()?,
                limit: limit(DEFAULT_THREADS)?,
            },
            ThreadMethod::SetTitle => Self::SetTitle {
                thread: thread.text()?,
                title: request.get("title").string()?.unwrap_or_default(),
            },
            ThreadMethod::Delete => Self::Delete {
                thread: thread.text()?,
            },
            ThreadMethod::Prune => {
                let idle = request.get("idleMs");
                Self::Prune {
                    idle_ms: idle.required(idle.span()?)?,
                    unfinished: request.get("unfinished").flag()?,
                }
            }
            // wasm-bindgen adds this variant, for a string that is none of the others.
            ThreadMethod::__Invalid => {
                return Err(error!(InvalidInput, "a graph has no such method"));
            }
        })
    }
}

/// Keeps an absent list apart from an empty one.
fn optional_strings(setting: &Setting) -> Result<Option<Vec<String>>> {
    setting.is_set().then(|| setting.strings()).transpose()
}
