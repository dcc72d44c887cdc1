//! What reaches a thread from outside its run: events, queued input and schedules.
//!
//! Only a run may add to the log, so these wait in the thread's [`Inbox`](contents::Inbox), which
//! anyone may change through its [`InboxAddress`]. A run takes one out in the commit that records
//! it, so it is delivered once.
//!
//! [`agenda`] says what a thread is to do next, and when. The [`mailbox`] stores that time with the
//! inbox, and keeps an entry for it in the [`index`] that wakers read. [`attend`] does what is due,
//! and [`queue`] waits for an input's turn.
//!
//! Start reading at [`agenda::next_job`], and then [`mailbox::Mailbox::commit`].

mod address;
pub(super) mod agenda;
mod attend;
pub(super) mod contents;
pub(super) mod events;
mod index;
pub(super) mod mailbox;
pub(super) mod nearby;
mod queue;
mod schedules;
mod upcoming;

pub use address::{InboxAddress, OnlyOnce};
pub use attend::{Attendant, Attended, failed_run};
pub use index::{DUE_PREFIX, DueThread};
pub use queue::{IfBusy, NewInput, Progress, Turn};
pub use schedules::{NewSchedule, ScheduleInfo};
pub use upcoming::{Next, Upcoming, has_dropped_input};
