//! A finished thread as its log folded, saved beside that log, so that opening a long thread reads
//! only the records that came after.
//!
//! The log stays the truth. A fold is used only if the log's checksum, carried on from the fold's,
//! comes to the head's. One that is missing, damaged or of another log is passed over. A finished
//! thread has no tasks, so whether a write was sent is never taken from a fold.

use std::{cell::Cell, rc::Rc};

use serde::{Deserialize, Serialize};

use super::{
    channel::SavedChannel,
    head::checksum,
    invocation::Invocation,
    line,
    log::Log,
    record::{Arrival, Record},
    report::Failure,
    state::{Keys, State},
    thread::{DoubtedTool, Extent, Remembered, Scope, Thread},
};
use crate::{
    error::Result,
    host::Change,
    json::{Json, encode_to_string},
};

const VERSION: u64 = 1;
/// The least number of segments between two folds. A shorter log is not worth one more request.
const SEGMENTS_APART: u64 = 64;
/// A fold must spare this many times its own size of the log. So all folds together take less
/// writing than the log does, and a state that grows with its log gets none.
const LEAST_GAIN: usize = 4;
/// It is one value of the store.
const MAX_BYTES: usize = 480_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fold {
    version: u64,
    covers: Extent,
    /// Of the log that it covers.
    checksum: u64,
    length: u64,
    name: Option<String>,
    nodes: Vec<String>,
    keys: Keys,
    channels: Vec<SavedChannel>,
    step: u64,
    planned_at: u64,
    arrivals: Vec<Arrival>,
    /// The last run's `end`, as a line of the log.
    end: String,
    failures: Vec<Failure>,
    arrival: Option<Json>,
    context: Option<Json>,
    tools: Option<Json>,
    user: Option<String>,
    is_chat: bool,
    costs: Vec<Json>,
    remembered: Vec<Remembered>,
    doubted: Vec<DoubtedTool>,
}

impl Fold {
    /// `None` unless the thread has finished. The patterns name every field, so that a new one
    /// cannot be forgotten here.
    fn of(thread: &Thread, log: &Log) -> Option<Self> {
        let Thread {
            name,
            nodes,
            keys,
            root,
            end,
            failures,
            arrival,
            invocation,
            costs,
            remembered,
            doubted,
            length,
            bytes,
            folded: _,
        } = thread;
        let Invocation {
            context,
            tools,
            user,
            is_chat,
            rewind: _,
        } = invocation.clone();
        Some(Self {
            version: VERSION,
            covers: Extent {
                segments: log.head.segments,
                bytes: *bytes,
            },
            checksum: log.head.checksum,
            length: *length,
            name: name.clone(),
            nodes: nodes.clone(),
            keys: keys.clone(),
            channels: root.state.save(),
            step: root.step,
            planned_at: root.planned_at,
            arrivals: root.arrivals.clone(),
            end: line::write(Record::End(end.clone().filter(|_| thread.is_finished())?)),
            failures: failures.clone(),
            arrival: arrival.clone(),
            context,
            tools,
            user,
            is_chat,
            costs: costs.clone(),
            remembered: remembered.clone(),
            doubted: doubted.clone(),
        })
    }

    fn into_thread(self) -> Option<Thread> {
        let Ok(Record::End(end)) = line::read(&self.end) else {
            return None;
        };
        let mut root = Scope::default();
        root.state = Rc::new(State::restore(self.channels));
        (root.step, root.planned_at, root.arrivals) = (self.step, self.planned_at, self.arrivals);
        Some(Thread {
            name: self.name,
            nodes: self.nodes,
            keys: self.keys,
            root,
            end: Some(end),
            failures: self.failures,
            arrival: self.arrival,
            invocation: Invocation {
                context: self.context,
                tools: self.tools,
                user: self.user,
                is_chat: self.is_chat,
                rewind: None,
            },
            costs: self.costs,
            remembered: self.remembered,
            doubted: self.doubted,
            length: self.length,
            bytes: self.covers.bytes,
            folded: Cell::new(self.covers),
        })
    }

    /// A line with the checksum of the rest, and then the JSON.
    fn text(&self) -> String {
        let json = encode_to_string(self);
        format!("{}\n{json}", checksum(None, &json))
    }

    fn parse(text: &str) -> Option<Self> {
        let (sum, json) = text.split_once('\n')?;
        let fold: Self = serde_json::from_str(json).ok()?;
        (sum.parse() == Ok(checksum(None, json)) && fold.version == VERSION).then_some(fold)
    }
}

impl Log {
    /// It sorts after the segments, and whatever deletes those deletes it too.
    fn fold_key(&self) -> String {
        format!("{}fold", self.prefix())
    }

    /// The thread as of its saved fold, and the checksum of the log up to there.
    pub(super) async fn saved_fold(&self) -> Result<Option<(Thread, u64)>> {
        if self.head.segments < SEGMENTS_APART {
            return Ok(None);
        }
        let text = self.store.get(&self.fold_key()).await?;
        let fold = text
            .and_then(|text| Fold::parse(&text))
            .filter(|fold| (1..=self.head.segments).contains(&fold.covers.segments));
        Ok(fold.and_then(|fold| {
            let checksum = fold.checksum;
            Some((fold.into_thread()?, checksum))
        }))
    }

    /// The commit that saves `thread`, if a fold is due. `thread` must be what this log gives.
    pub(super) fn fold_to_save(&self, thread: &Thread) -> Option<Change> {
        let last = thread.folded.get();
        if !thread.is_finished() || self.head.segments < last.segments + SEGMENTS_APART {
            return None;
        }
        let most = (thread.bytes.saturating_sub(last.bytes) / LEAST_GAIN).min(MAX_BYTES);
        if thread.root.state.size() > most {
            return None;
        }
        let fold = Fold::of(thread, self)?;
        thread.folded.set(fold.covers);
        let text = Some(fold.text()).filter(|text| text.len() <= MAX_BYTES)?;
        Some(Change {
            // Or it could outlive a thread that was deleted meanwhile.
            expect: vec![self.expectation()],
            put: vec![(self.fold_key(), text)],
            delete: Vec::new(),
        })
    }
}
