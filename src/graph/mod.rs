//! A durable graph loop. It knows nothing of MCP or models.
//!
//! A [`Graph`] is made by a [`Builder`], and a [`Run`] takes it through one thread. A run goes in
//! steps: each runs its tasks side by side, applies their writes to the [`State`] in a fixed order,
//! and plans the next. A node's function sees its [`Context`], and makes an [`Effect`] for whatever
//! must not happen again when the node does.
//!
//! All that happens is a [record](record::Record) appended to the thread's [log](log::Log). A
//! [thread](thread::Thread) is those records folded, the same way in a live run and after a crash.
//! [`Threads`] reads, copies and deletes them. What comes from outside a run, such as an event that
//! a node [waits](wait) for, lies in the thread's [inbox].
//!
//! Start reading at [`Run::finish`], and then [`steps`] and [`task`]. `docs/storage.md` has the
//! stored format.

mod activity;
mod asking;
mod channel;
mod chat;
mod claims;
mod context;
mod definition;
mod delta;
mod divergence;
mod doubt;
mod effect;
mod ending;
pub mod event;
mod event_queue;
mod export;
mod fold;
mod head;
mod history;
mod inbox;
mod inherited;
mod invocation;
mod journal;
mod line;
mod list;
mod log;
mod nested;
mod opening;
mod options;
mod plan;
mod question;
mod reader;
mod recent;
mod record;
mod recorded_step;
mod replay;
mod report;
mod rewind;
mod run;
mod run_state;
mod running_steps;
mod snapshot;
mod state;
mod status;
mod steps;
mod task;
mod task_state;
mod thread;
mod threads;
mod title;
mod wait;
mod waiting;
mod writer;

pub use activity::{Activity, Moment, Past};
pub use channel::Reducer;
pub use context::{Context, Origin};
pub use definition::{
    Abandoned, Body, Builder, Entering, Graph, Mapping, NodeOptions, Output, Settings,
};
pub use effect::{Effect, Recalled, SentWrite};
pub use export::exported_graph;
pub use history::{DEFAULT_HISTORY, HistoryPage};
pub use inbox::{
    Attendant, Attended, DUE_PREFIX, DueThread, IfBusy, InboxAddress, NewInput, NewSchedule, Next,
    OnlyOnce, Progress, ScheduleInfo, Turn, Upcoming, failed_run, has_dropped_input,
};
pub use invocation::Invocation;
pub use list::{DEFAULT_THREADS, ThreadOrder, most_recent};
pub use log::{LOG_PREFIX, check_thread_id, graph_name};
pub use nested::NestedRun;
pub use opening::Start;
pub use options::{FailureSettings, RunLimits};
pub use question::{
    AnswerCheck, CallSummary, Decision, DivergedQuestion, OutcomeUnknownQuestion, Question,
    answer_object,
};
pub use recent::forget_threads_of;
pub use record::{END, START, Target};
pub use replay::{Replay, StateForm};
pub use report::ThreadInfo;
pub use rewind::Rewind;
pub use run::{Run, RunOptions};
pub use running_steps::Within;
pub use snapshot::Snapshot;
pub use state::{MESSAGES, PRIVATE, State};
pub use status::{Status, Stop, StopReason};
pub use threads::{Threads, release, stored_interrupts, stored_thread};
pub use title::{given_title, on_one_line};

typescript!(
    "graph.ts",
    imports: r#"import type { ErrorData } from "./error.ts";"#,
    [
        Reducer,
        Status,
        StopReason,
        Stop,
        report::Place,
        report::Failure,
        report::Position,
        report::RunInfo,
        ThreadInfo,
        report::StepSource,
        report::StepInfo,
        event::TaskEvent,
        question::InputQuestion,
        OutcomeUnknownQuestion,
        DivergedQuestion,
        question::EarlierWrite,
        wait::TimerQuestion,
        wait::EventQuestion,
        wait::Waiting,
        ScheduleInfo,
    ]
);
