//! The events that tell of records. A live run and a reader who comes later get the same ones.

use std::rc::Rc;

use super::{
    Graph, PRIVATE, State, Threads,
    log::{self, Log},
    record::Record,
    run::aborted,
    thread::Thread,
};
use crate::{
    error::Result,
    json::{Json, Object},
};

/// Takes an event's type, and a way to make the rest of it if it is wanted.
type Tell<'a> = &'a mut dyn FnMut(&str, &dyn Fn() -> Object);

pub(super) fn whole(state: &State) -> Object {
    object! { "state": state }
}

/// Tells of `record`, which is the last that `thread` has taken in.
pub(super) fn tell_of(thread: &Thread, record: &Record, state: &dyn Fn(&State) -> Object, tell: Tell) {
    let (seq, root) = (thread.length, &thread.root);
    match record {
        Record::Done { at, outcome } => tell("update", &|| {
            let public = |update: &Json| match update.text().contains(PRIVATE) {
                true => update.fields().without(&[PRIVATE]).end(),
                false => update.clone(),
            };
            let update = outcome.update.as_ref().map(public);
            thread
                .names(at)
                .and(&object! { "seq": seq, "update": update, "error": outcome.error, "step": root.step + 1 })
        }),
        Record::Step { at, .. } if at.is_empty() => {
            tell("values", &|| object! { "seq": seq, "step": root.step }.and(&state(&root.state)));
        }
        Record::Pause { at, interrupts } => {
            for interrupt in interrupts {
                tell("interrupt", &|| thread.names(at).and(&object! { "seq": seq, "interrupt": interrupt }));
            }
        }
        _ => {}
    }
}

/// A stored thread's events, made as they are asked for: all states together can be far larger than the log.
pub struct Replay {
    graph: Rc<Graph>,
    id: String,
    text: String,
    read: usize,
    thread: Thread,
}

impl Replay {
    pub async fn open(threads: &Threads, id: &str) -> Result<Self> {
        let text = Log::open(&threads.store, id).await?.text().await?;
        Ok(Self { graph: threads.graph.clone(), id: id.into(), text, read: 0, thread: Thread::default() })
    }

    /// The events of the next record that `wants` takes, by type and number. `None` at the end of the log.
    pub fn advance(&mut self, wants: &dyn Fn(&str, u64) -> bool) -> Result<Option<Vec<Json>>> {
        let Some((line, _)) = self.text[self.read..].split_once('\n') else { return Ok(None) };
        self.read += line.len() + 1;
        let record = log::take_in(&self.id, &mut self.thread, line)?;
        let (thread, mut events) = (&self.thread, Vec::new());
        let mut tell = |kind: &str, details: &dyn Fn() -> Object| {
            if wants(kind, thread.length) {
                events.push(object! { "type": kind }.and(&details()).end());
            }
        };
        let seq = || object! { "seq": thread.length };
        match &record {
            Record::End { status, error, .. } if status == "failed" || status == "aborted" => {
                let error = error.clone().unwrap_or_else(|| Json::of(&aborted()));
                tell("error", &|| seq().with("error", &error));
            }
            Record::End { status, .. } => {
                tell("end", &|| {
                    seq().and(&object! { "status": status, "thread": self.id }).and(&self.graph.summary(thread))
                });
            }
            record => tell_of(thread, record, &whole, &mut tell),
        }
        Ok(Some(events))
    }
}
