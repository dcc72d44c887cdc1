//! The Durable Object that stores one thread and runs its graph.
//!
//! The front sends it a [`ThreadRequest`], which [`serve()`] answers. Start reading there, and then
//! follow a run:
//!
//! 1. [`start`] opens it, once for each [`idempotency`] key.
//! 2. [`supervisor`] runs it as an [`active_run::ActiveRun`], and resumes it if the object dies.
//! 3. [`follow`] gives each client its [`event`]s, from the log and then live.
//! 4. [`alarm`] keeps it going when no request does, and later deletes the expired thread.
//! 5. [`listing`] keeps the user's list of threads in step with it.
//!
//! [`inbox`] takes events and schedules, [`queue`] input for a thread that is busy, and [`wake`]
//! starts their runs.
//!
//! They all work on one [`ThreadObject`]. Besides the thread's log, its [`storage`] holds
//! the [`metadata`] that lets an alarm carry on with no request to go by.

mod active_run;
mod alarm;
mod event;
mod follow;
mod history;
mod idempotency;
mod inbox;
mod listing;
mod metadata;
mod object;
mod queue;
mod request;
mod serve;
mod start;
mod storage;
mod supervisor;
mod wake;

pub use object::ThreadObject;
pub use request::{Action, GRAPH_HEADER, ThreadRequest};
pub use serve::serve;
