//! Writes that were sent with no word of how they ended.
//!
//! Such a [`Doubt`] belongs to the thread, not to the code that sent the write. Its task cannot
//! end, by success or by a failure that is let pass, and the thread takes no new input, until a
//! person has said what became of it.

use super::{
    question::{CallSummary, Interrupt, OutcomeUnknownQuestion},
    record::{Address, Record},
    run_state::RunState,
    status::Halt,
    thread::{Task, Thread},
};
use crate::{
    error::{Code, Error, Result, excerpt},
    json::Object,
};

pub struct Doubt {
    at: Address,
    key: String,
    question_id: String,
    about: CallSummary,
    intended_at: u64,
}

impl Doubt {
    pub fn tool(&self) -> &str {
        &self.about.tool
    }

    pub fn is_of(&self, at: &[usize], key: &str) -> bool {
        self.at == at && self.key == key
    }

    /// Whether one of `interrupts` asks about it.
    pub fn is_among(&self, interrupts: &[Interrupt]) -> bool {
        interrupts.iter().any(|each| each.id == self.question_id)
    }

    pub fn is_older_than(&self, run: &RunState) -> bool {
        self.intended_at <= run.began_after
    }
}

fn gather(thread: &Thread, at: &[usize], task: &Task, doubts: &mut Vec<Doubt>) {
    for (key, effect) in &task.recorded.effects {
        if !effect.may_have_written() || effect.ended_at.is_some() {
            continue;
        }
        let question_id = effect.doubt_id(&thread.path(at), key);
        if task
            .recorded
            .answer::<OutcomeUnknownQuestion>(&question_id)
            .is_none()
        {
            let unrecorded = || CallSummary::new("(not recorded)", Object::new().end());
            let about = effect.about.clone().unwrap_or_else(unrecorded);
            doubts.push(Doubt {
                at: at.to_vec(),
                key: key.into(),
                question_id,
                about,
                intended_at: effect.intended_at,
            });
        }
    }
}

pub fn in_thread(thread: &Thread) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    thread
        .root
        .each_open_task(&[], &mut |at, task| gather(thread, at, task, &mut doubts));
    doubts
}

/// Those of the task at `at`, and of the tasks in its subgraph.
pub fn within_task(thread: &Thread, at: &[usize]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    if let Some(task) = thread.task(at) {
        gather(thread, at, task, &mut doubts);
        if let Some(child) = &task.child {
            child.each_open_task(at, &mut |at, task| gather(thread, at, task, &mut doubts));
        }
    }
    doubts
}

/// Pauses the tasks of `doubts` on the very questions that their calls ask when the tasks run
/// again.
pub fn ask(run: &RunState, doubts: Vec<Doubt>, cause: &str) {
    for of_one_task in doubts.chunk_by(|a, b| a.at == b.at) {
        let at = of_one_task[0].at.clone();
        let interrupts = with_questions(&run.journal.thread(), &at, of_one_task, cause);
        run.record(Record::Pause { at, interrupts });
    }
}

/// The task's open questions, and one for each of `doubts` that is not among them.
fn with_questions(thread: &Thread, at: &[usize], doubts: &[Doubt], cause: &str) -> Vec<Interrupt> {
    let open = thread
        .task(at)
        .map(|task| task.recorded.interrupts.clone())
        .unwrap_or_default();
    let mut interrupts = open.clone();
    for Doubt {
        question_id, about, ..
    } in doubts
    {
        if !open.iter().any(|interrupt| interrupt.id == *question_id) {
            let CallSummary {
                tool,
                arguments,
                tool_call_id,
            } = about.clone();
            let question = OutcomeUnknownQuestion {
                tool,
                arguments,
                cause: Some(cause.into()),
            };
            interrupts.push(Interrupt::new(
                question_id.clone(),
                &question,
                &thread.place(at).with("toolCallId", &tool_call_id),
            ));
        }
    }
    interrupts
}

/// How a run ends that has met `error`. If that leaves a write in doubt, the error says so.
///
/// A doubt that an earlier run left pauses this one instead. A failure that comes before the call,
/// every time, would otherwise keep the question from ever being put.
pub fn after_failure(run: &RunState, mut error: Error) -> Result<Halt> {
    let doubts = in_thread(&run.journal.thread());
    let Some(first) = doubts.first() else {
        return Err(error);
    };
    let was_stopped = matches!(error.code, Code::Aborted | Code::HubClosed);
    if !was_stopped && doubts.iter().any(|doubt| doubt.is_older_than(run)) {
        ask(run, doubts, &error.message);
        return Ok(Halt::Paused);
    }
    let tool = excerpt(&first.about.tool);
    error.message += &format!("; a call of \"{tool}\" was in flight, and may or may not have run");
    Err(error)
}
