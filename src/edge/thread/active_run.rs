//! The run that is going on in this object, and the feeds of those who follow it.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use futures::future::join;

use super::event::{end_event, error_event};
use crate::{
    error::Result,
    graph::{
        Invocation, Run, RunOptions, Start, Threads, Upcoming,
        event::{END, Wanted},
    },
    host::{Notify, Signal},
    json::Json,
};

/// A follower who is further behind is dropped, and catches up from the log when it comes back.
const MAX_UNREAD_BYTES: usize = 8 << 20;

pub struct ActiveRun {
    pub run: Rc<Run>,
    pub abort: Signal,
    /// Of the queued input that it runs.
    pub ticket: Option<String>,
    /// Raised once the thread is ready for the next run.
    pub ended: Signal,
    outcome: RefCell<Option<Result<Json>>>,
    feeds: RefCell<Vec<Weak<Feed>>>,
}

/// The live events that one follower has yet to read.
///
/// An empty batch only shows that the connection is alive. The `values` events are as the run makes
/// them, and need a [`Snapshot`](crate::graph::Snapshot) to be put together.
#[derive(Default)]
pub struct Feed {
    batches: RefCell<Vec<Vec<Json>>>,
    unread_bytes: Cell<usize>,
    is_closed: Cell<bool>,
    changed: Notify,
}

impl Feed {
    /// `None` when there will be no more.
    pub async fn next(&self) -> Option<Vec<Json>> {
        self.changed
            .until(&|| self.is_closed.get() || !self.batches.borrow().is_empty())
            .await;
        self.unread_bytes.take();
        Some(self.batches.take())
            .filter(|batches| !batches.is_empty())
            .map(|batches| batches.concat())
    }

    fn push(&self, events: &[Json]) {
        if self.unread_bytes.get() > MAX_UNREAD_BYTES {
            return self.close();
        }
        let bytes: usize = events.iter().map(|event| event.text().len()).sum();
        self.unread_bytes.set(self.unread_bytes.get() + bytes);
        self.batches.borrow_mut().push(events.to_vec());
        self.changed.wake();
    }

    fn close(&self) {
        self.is_closed.set(true);
        self.changed.wake();
    }
}

fn run_options(thread: &str) -> RunOptions {
    RunOptions {
        thread: Some(thread.into()),
        events: Wanted::All,
        gives_changes: true,
        ..RunOptions::default()
    }
}

impl ActiveRun {
    /// Checks that the thread can take `start`. Nothing is stored until the run is launched.
    pub async fn open(
        threads: &Threads,
        thread: &str,
        start: Start,
        traceparent: Option<String>,
        invocation: Invocation,
    ) -> Result<Rc<Self>> {
        let options = RunOptions {
            traceparent,
            invocation,
            ..run_options(thread)
        };
        let (Threads { host, store, graph }, abort) = (threads, options.abort.clone());
        let run = Run::open(host, store, graph, start, options).await?;
        Ok(Self::new(run, abort, None))
    }

    /// The same for a job that has come due.
    pub async fn of_job(job: Upcoming, thread: &str) -> Result<Rc<Self>> {
        let (options, ticket) = (run_options(thread), job.ticket().map(String::from));
        let abort = options.abort.clone();
        Ok(Self::new(job.open(options).await?, abort, ticket))
    }

    fn new(run: Rc<Run>, abort: Signal, ticket: Option<String>) -> Rc<Self> {
        run.mute(true);
        Rc::new(Self {
            run,
            abort,
            ticket,
            ended: Signal::default(),
            outcome: RefCell::default(),
            feeds: RefCell::default(),
        })
    }

    /// Gets the events from now on. Those before are in the log once [`Run::stored`] has resolved.
    pub fn feed(&self) -> Rc<Feed> {
        let feed = Rc::<Feed>::default();
        self.feeds.borrow_mut().push(Rc::downgrade(&feed));
        self.run.mute(false);
        self.run.restate();
        feed
    }

    /// Keeps the followers' connections from looking idle.
    pub fn ping(&self) {
        self.broadcast(&[]);
    }

    /// Runs the graph, and passes on all its events but the last.
    pub async fn finish(&self) -> Result<Json> {
        let (outcome, ()) = join(self.run.finish(), self.forward_events()).await;
        outcome
    }

    /// Tells everyone how the run ended. Call it once the thread is free for the next run, because
    /// a client may start one as soon as it has the last event.
    pub fn end(&self, outcome: Result<Json>) {
        // The event has a copy of the whole state, so it is made only for a reader.
        if !self.feeds.borrow().is_empty() {
            self.broadcast(&[match &outcome {
                Ok(result) => end_event(self.run.stored_end(), result),
                Err(error) => error_event(self.run.stored_end(), error),
            }]);
        }
        self.feeds
            .take()
            .iter()
            .filter_map(Weak::upgrade)
            .for_each(|feed| feed.close());
        self.outcome.replace(Some(outcome));
        self.ended.raise();
    }

    pub async fn outcome(&self) -> Result<Json> {
        self.ended.raised().await;
        self.outcome
            .borrow()
            .clone()
            .unwrap_or_else(|| Err(error!(Internal, "the run vanished")))
    }

    async fn forward_events(&self) {
        loop {
            let mut events = self.run.events().await;
            if events.is_empty() {
                break;
            }
            // `ActiveRun::end` sends the last event, once the thread is free.
            events.pop_if(|last| self.run.has_ended() && last.fields().is("type", END));
            self.broadcast(&events);
        }
    }

    /// Forgets the feeds that are gone or closed. With none left, the run need not make events.
    fn broadcast(&self, events: &[Json]) {
        let mut feeds = self.feeds.borrow_mut();
        feeds.retain(|feed| {
            let Some(feed) = feed.upgrade() else {
                return false;
            };
            feed.push(events);
            !feed.is_closed.get()
        });
        self.run.mute(feeds.is_empty());
    }
}
