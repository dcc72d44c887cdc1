//! What a thread that no run holds is to do next without being asked, and when.

use super::contents::{Inbox, QueuedInput, Schedule};
use crate::graph::{
    doubt,
    question::{DivergedQuestion, Interrupt},
    status::Status,
    thread::Thread,
    wait,
};

/// The time of a job that need not wait.
const AT_ONCE: u64 = 0;

#[derive(Clone)]
pub enum Job {
    /// A wait is over, or the last run died.
    Resume,
    /// An input is held up by a write in doubt, about which nobody has been asked yet.
    AskAboutDoubts,
    Input(QueuedInput),
    Scheduled(Schedule),
}

pub struct Planned {
    pub at: u64,
    pub job: Job,
}

/// A thread that was aborted, stopped or has failed is not resumed, whatever it waits for. One
/// whose run died is, if `resumes_crashed`.
pub fn next_job(thread: &Thread, inbox: &Inbox, resumes_crashed: bool) -> Option<Planned> {
    let resume_at = match thread.status() {
        Status::Running if resumes_crashed && !inbox.is_replacing() => Some(AT_ONCE),
        Status::Interrupted => wait::first_end(thread, &inbox.events),
        _ => None,
    };
    let resume = resume_at.map(|at| Planned {
        at,
        job: Job::Resume,
    });
    resume
        .into_iter()
        .chain(next_input(thread, inbox))
        .min_by_key(|planned| planned.at)
}

/// Queued input comes before schedules. Both wait while the thread is paused, which is why one
/// scheduled run never overlaps the last.
fn next_input(thread: &Thread, inbox: &Inbox) -> Option<Planned> {
    let (at, job) = match inbox.inputs.first() {
        Some(input) => (AT_ONCE, Job::Input(input.clone())),
        None => {
            let first = inbox.schedules.iter().min_by_key(|each| each.next)?;
            (first.next, Job::Scheduled(first.clone()))
        }
    };
    if matches!(&job, Job::Input(input) if input.discard_pending) {
        return Some(Planned { at, job });
    }
    let (doubts, interrupts) = (doubt::in_thread(thread), thread.interrupts());
    if doubts.iter().any(|doubt| !doubt.is_among(&interrupts)) {
        let job = Job::AskAboutDoubts;
        return Some(Planned { at, job });
    }
    // A replacement drops the questions about what has not been done, but none about a write that
    // was sent.
    let is_held_up = match inbox.is_replacing() {
        true => !doubts.is_empty() || interrupts.iter().any(Interrupt::is::<DivergedQuestion>),
        false => !interrupts.is_empty(),
    };
    (!is_held_up).then_some(Planned { at, job })
}
