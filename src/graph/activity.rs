//! What a thread's log says was called, asked and answered, for those who keep an account of it.

use super::{
    definition::Graph, line, log::Log, opening::check_identity, question::CallSummary,
    reader::fold, record::Record, state::State, thread::Thread, threads::Threads,
};
use crate::{
    error::Result,
    json::{Json, Object},
};

/// `key` tells one task's effects apart.
pub enum Activity<'a> {
    /// A write is about to be sent.
    Intent {
        key: &'a str,
        about: &'a CallSummary,
    },
    /// It came back unfinished, so the next intent goes on with the same call.
    Progress { key: &'a str },
    /// `about` is set for a call that had no intent.
    Result {
        key: &'a str,
        about: Option<&'a CallSummary>,
        outcome: &'a Result<Json>,
    },
    /// An interrupt. It comes again for each attempt that puts it.
    Question(&'a Json),
    Answer {
        question: &'a Json,
        value: &'a Json,
        user: Option<&'a str>,
    },
    /// The task has ended with this update.
    Update(&'a Json),
    /// All messages but so many have been dropped.
    Rewind { keep: usize },
}

/// Where and when an [`Activity`] happened.
pub struct Moment<'a> {
    thread: &'a Thread,
    at: &'a [usize],
    /// When it was stored. The first release did not say.
    pub time: Option<u64>,
}

impl Moment<'_> {
    /// Names the task, among all that the thread has had.
    pub fn task(&self) -> String {
        self.thread.path(self.at)
    }

    /// Names the graph that the task is in.
    pub fn scope(&self) -> String {
        self.thread.path(&self.at[..self.at.len() - 1])
    }

    /// The task's `node` and `path`.
    pub fn place(&self) -> Object {
        self.thread.place(self.at)
    }

    /// The thread's own state.
    pub fn state(&self) -> &State {
        &self.thread.root.state
    }

    /// Who began the run.
    pub fn user(&self) -> Option<&str> {
        self.thread.invocation.user.as_deref()
    }
}

/// A thread's whole log.
pub struct Past<'a> {
    pub graph: &'a Graph,
    id: String,
    text: String,
}

impl<'a> Past<'a> {
    pub(super) async fn read(graph: &'a Graph, log: &Log) -> Result<Self> {
        Ok(Self {
            graph,
            id: log.id.clone(),
            text: log.text().await?,
        })
    }

    /// Shows `visit` the thread's activity, oldest first.
    pub fn each_activity(&self, visit: &mut dyn FnMut(Activity, &Moment)) -> Result<()> {
        let mut time = None;
        let thread = fold(&self.id, &self.text, &mut |thread, record, text| {
            time = line::time_of(text).or(time);
            if let Some((at, activities)) = activities_of(thread, record) {
                for activity in activities {
                    visit(activity, &Moment { thread, at, time });
                }
            }
            true
        })?;
        check_identity(self.graph, &self.id, &thread)
    }
}

impl Threads {
    pub async fn past(&self, id: &str) -> Result<Past<'_>> {
        Past::read(&self.graph, &Log::open(&self.store, id).await?.require()?).await
    }
}

/// `thread` has taken `record` in.
fn activities_of<'a>(
    thread: &'a Thread,
    record: &'a Record,
) -> Option<(&'a [usize], Vec<Activity<'a>>)> {
    let (at, activity) = match record {
        Record::Intent { at, key, about } => {
            let about = about.as_ref()?;
            (at, Activity::Intent { key, about })
        }
        Record::Progress { at, key, .. } => (at, Activity::Progress { key }),
        Record::Result {
            at,
            key,
            outcome,
            about,
            ..
        } => {
            let about = about.as_ref();
            (
                at,
                Activity::Result {
                    key,
                    about,
                    outcome,
                },
            )
        }
        Record::Pause { at, interrupts } => {
            let questions = interrupts
                .iter()
                .map(|each| Activity::Question(&each.whole));
            return Some((at, questions.collect()));
        }
        Record::Answer {
            at,
            id,
            value,
            user,
        } => {
            let answer = thread.task(at)?.recorded.answers.get(id)?;
            let (question, user) = (&answer.question.as_ref()?.whole, user.as_deref());
            (
                at,
                Activity::Answer {
                    question,
                    value,
                    user,
                },
            )
        }
        Record::Done { at, outcome } => (at, Activity::Update(outcome.update.as_ref()?)),
        Record::Rewind { keep, .. } => return Some((&[], vec![Activity::Rewind { keep: *keep }])),
        _ => return None,
    };
    Some((at, vec![activity]))
}
