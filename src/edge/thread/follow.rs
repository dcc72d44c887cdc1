//! A client's events: those in the log that it has yet to see, and then the live ones.

use std::rc::Rc;

use futures::{Stream, StreamExt, stream};
use worker::Response;

use super::{
    Order,
    live::{Feed, Live},
};
use crate::{
    edge::http,
    error::{Error, Result, excerpt},
    graph::{Replay, Threads},
    json::{Fields, Json},
};

/// An event's id: all of so many records, and so many events of the next. A pause is one record with many events.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Position(u64, usize);

impl Position {
    fn of(order: &Order) -> Result<Option<Self>> {
        let parse = |id: &str| {
            let (records, events) = id.trim().split_once('.').unwrap_or((id.trim(), "0"));
            Some(Self(records.parse().ok()?, events.parse().ok()?))
        };
        let id = order.details.string("lastEventId").filter(|id| !id.is_empty());
        id.map(|id| {
            parse(&id).ok_or_else(|| error!(InvalidInput, "the Last-Event-ID {} is not one of ours", excerpt(&id)))
        })
        .transpose()
    }

    fn id(self) -> String {
        if self.1 == 0 { self.0.to_string() } else { format!("{}.{}", self.0, self.1) }
    }
}

pub struct Following {
    replay: Option<Box<Replay>>,
    feed: Option<Rc<Feed>>,
    seen: Position,
    /// If set, it follows only the run that began after so many records.
    run_from: Option<u64>,
    /// The types asked for, besides the last event of a run.
    wanted: Option<Vec<String>>,
}

fn is_last(kind: &str) -> bool {
    kind == "end" || kind == "error"
}

impl Following {
    fn new(order: &Order, feed: Option<Rc<Feed>>, run_from: Option<u64>) -> Result<Self> {
        let wanted = order.details.string("events").map(|kinds| kinds.split(',').map(String::from).collect());
        let start = Position(run_from.unwrap_or(0), 0);
        let seen = Position::of(order)?.filter(|seen| *seen > start).unwrap_or(start);
        Ok(Self { replay: None, feed, seen, run_from, wanted })
    }

    /// Of a run that has yet to begin.
    pub fn of_new_run(live: &Live, order: &Order) -> Result<Self> {
        let from = live.run.began_after();
        Ok(Self { seen: Position(from, 0), ..Self::new(order, Some(live.feed()), Some(from))? })
    }

    pub async fn catching_up(
        live: Option<Rc<Live>>,
        threads: &Threads,
        order: &Order,
        from: Option<u64>,
    ) -> Result<Self> {
        let following = Self::new(order, live.as_ref().map(|live| live.feed()), from)?;
        if let Some(live) = live {
            live.run.stored().await;
        }
        Ok(Self { replay: Some(Box::new(Replay::open(threads, &order.thread).await?)), ..following })
    }

    fn wants(wanted: Option<&Vec<String>>, kind: &str) -> bool {
        is_last(kind) || wanted.is_none_or(|wanted| wanted.iter().any(|each| each == kind))
    }

    async fn next_batch(&mut self) -> Result<Option<Vec<Json>>> {
        while let Some(replay) = &mut self.replay {
            // A run's end counts even if it has been seen, since nothing may come after it.
            let is_news =
                |kind: &str, seq| seq > self.seen.0 || is_last(kind) && self.run_from.is_some_and(|from| seq > from);
            match replay.advance(&|kind, seq| is_news(kind, seq) && Self::wants(self.wanted.as_ref(), kind))? {
                Some(events) if events.is_empty() => {}
                Some(events) => return Ok(Some(events)),
                None => self.replay = None,
            }
        }
        Ok(match &self.feed {
            Some(feed) => feed.next().await,
            // The one run has no end in the log, and is not going on.
            None => self.run_from.take().map(|_| {
                vec![
                    object! { "type": "error", "error": error!(Aborted, "the run died, and was not picked up again") }
                        .end(),
                ]
            }),
        })
    }

    /// The next events, each with its position if it is stored. `None` at the end.
    pub async fn next(&mut self) -> Option<Vec<(Option<Position>, Fields)>> {
        let batch = self.next_batch().await.unwrap_or_else(|error| {
            (self.replay, self.feed, self.run_from) = (None, None, None);
            Some(vec![object! { "type": "error", "error": error }.end()])
        });
        let (batch, mut news): (Vec<_>, _) = (batch?.iter().map(Json::fields).collect(), Vec::new());
        for record in batch.chunk_by(|a, b| a.count("seq") == b.count("seq")) {
            for (place, event) in (1..).zip(record) {
                let kind = event.string("type").unwrap_or_default();
                let position = event
                    .count("seq")
                    .map(|seq| if place == record.len() { Position(seq, 0) } else { Position(seq - 1, place) });
                if position.is_none_or(|position| position > self.seen) && Self::wants(self.wanted.as_ref(), &kind) {
                    self.seen = position.unwrap_or(self.seen);
                    news.push((position, event.clone()));
                }
                if is_last(&kind) && self.run_from.take().is_some() {
                    (self.replay, self.feed) = (None, None);
                }
            }
        }
        Some(news)
    }

    /// How the run ends.
    pub async fn outcome(mut self) -> Result<Json> {
        (self.wanted, self.seen) = (Some(Vec::new()), Position(self.run_from.unwrap_or(0), 0));
        while let Some(mut events) = self.next().await {
            if let Some((_, last)) = events.pop() {
                let failure = last.get("error").filter(|_| last.is("type", "error"));
                return failure
                    .map_or_else(|| Ok(last.without(&["type", "seq"]).end()), |error| Err(Error::from_json(&error)));
            }
        }
        Err(error!(Internal, "the run's events had no end"))
    }

    pub fn batches(self) -> impl Stream<Item = Vec<(Option<Position>, Fields)>> {
        stream::unfold(self, |mut following| async move { Some((following.next().await?, following)) })
    }

    pub fn into_response(self) -> Result<Response> {
        // So that a client has a place to come back to even before the first stored event.
        let opening = format!("id: {}\n\n", self.seen.id());
        let frame = |(position, event): &(Option<Position>, Fields)| {
            let id = position.map(|position| format!("id: {}\n", position.id())).unwrap_or_default();
            format!("{id}data: {}\n\n", event.without(&[]).end().line())
        };
        let frames = self.batches().map(move |events| events.iter().map(frame).collect());
        http::event_stream(stream::iter([opening]).chain(frames))
    }
}
