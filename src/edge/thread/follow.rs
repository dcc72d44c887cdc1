//! One client's events: first those in the log that it has yet to see, and then the live ones.

use std::{collections::VecDeque, mem, ops::Not, rc::Rc};

use futures::{Stream, StreamExt, stream};
use serde::Serialize;
use worker::Response;

use super::{
    active_run::{ActiveRun, Feed},
    event::{self, Event, EventId, NumberedEvent, ends_run, error_event},
    request::{Options, ThreadRequest},
};
use crate::{
    edge::http,
    error::{Error, Result},
    graph::{
        Replay, Run, Snapshot, StateForm, Threads,
        event::{END, ERROR, SNAPSHOT, VALUES, Wanted},
    },
    json::{Json, Object},
};

pub struct Follower {
    /// The source of stored events, until the log has been read to its end.
    replay: Option<Box<Replay>>,
    /// The source of live events, if a run is going on.
    feed: Option<Rc<Feed>>,
    /// The last event that the client has.
    seen: EventId,
    /// If set, only the run that began after this many records is followed.
    run_from: Option<u64>,
    filter: TypeFilter,
    /// The live events before its snapshot tell of nothing that the snapshot does not.
    awaits_snapshot: bool,
    /// Live events that have been taken from the feed and not yet passed on.
    waiting: VecDeque<Event>,
    states: LiveStates,
    /// This and `is_temporary` are added to the run's `end` event, since the log has neither.
    trace_id: Option<String>,
    is_temporary: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EndAdditions<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    trace_id: Option<&'a str>,
    #[serde(skip_serializing_if = "Not::not")]
    temporary: bool,
}

/// The types of event that a follower takes. Each gets the last event of a run.
struct TypeFilter(Wanted);

impl TypeFilter {
    /// Reads the query's `events`.
    fn parse(names: Option<&str>) -> Self {
        let only = |names: &str| Wanted::Only(names.split(',').map(String::from).collect());
        Self(names.map_or(Wanted::Usual, only))
    }

    fn allows(&self, kind: &str) -> bool {
        ends_run(kind) || self.0.has(kind)
    }
}

/// Turns the `values` events of a feed into the form that this follower asked for.
struct LiveStates {
    form: StateForm,
    snapshot: Snapshot,
    /// Whether the follower was sent the state that `snapshot` holds.
    is_known: bool,
}

impl LiveStates {
    /// Must be given every `values` event of the feed, even one that is not to be sent.
    fn convert(&mut self, event: Event, is_sent: bool) -> Option<Event> {
        let changes = self.snapshot.update(&event.fields);
        let was_known = mem::replace(&mut self.is_known, is_sent);
        if !is_sent {
            return None;
        }
        let rest = event.fields.without(&["state", "grown"]);
        let converted = match self.form {
            StateForm::Changes if was_known => rest.with("changes", &changes),
            _ => rest.with("state", &self.snapshot),
        };
        Some(Event {
            fields: converted.fields(),
            ..event
        })
    }
}

impl Follower {
    fn new(options: &Options, feed: Option<Rc<Feed>>, run_from: Option<u64>) -> Result<Self> {
        let start = EventId::after(run_from.unwrap_or(0));
        let last_event_id = options.last_event_id.as_deref().filter(|id| !id.is_empty());
        let seen = last_event_id
            .map(EventId::parse)
            .transpose()?
            .filter(|seen| *seen > start);
        let form = if options.changes {
            StateForm::Changes
        } else {
            StateForm::Whole
        };
        Ok(Self {
            replay: None,
            feed,
            seen: seen.unwrap_or(start),
            run_from,
            filter: TypeFilter::parse(options.events.as_deref()),
            awaits_snapshot: false,
            waiting: VecDeque::new(),
            states: LiveStates {
                form,
                snapshot: Snapshot::default(),
                is_known: false,
            },
            trace_id: None,
            is_temporary: false,
        })
    }

    /// Follows a run that has yet to be launched, and so needs nothing from the log.
    pub fn of_new_run(active: &ActiveRun, request: &ThreadRequest) -> Result<Self> {
        let from = active.run.began_after();
        Ok(Self {
            seen: EventId::after(from),
            ..Self::new(&request.options, Some(active.feed()), Some(from))?
        })
    }

    /// Follows the thread from the request's `Last-Event-ID`, or with `run_from` only that one run.
    /// A follower who takes a `snapshot` gets that in place of the events that it has missed.
    pub async fn catching_up(
        active: Option<Rc<ActiveRun>>,
        threads: &Threads,
        request: &ThreadRequest,
        run_from: Option<u64>,
    ) -> Result<Self> {
        let mut follower = Self::new(
            &request.options,
            active.as_ref().map(|active| active.feed()),
            run_from,
        )?;
        if follower.filter.allows(SNAPSHOT) {
            let is_followed =
                |run: &&Rc<Run>| run_from.is_none_or(|from| from == run.began_after());
            match active
                .as_ref()
                .map(|active| &active.run)
                .filter(is_followed)
            {
                Some(run) => {
                    run.give_snapshot();
                    follower.awaits_snapshot = true;
                    return Ok(follower);
                }
                None if run_from.is_none() => return Ok(follower),
                // The run's end has its whole state.
                None => follower.filter = TypeFilter(Wanted::none()),
            }
        }
        let seen = follower.seen.records;
        // The log has nothing to add for a follower who has seen all of it, unless the follower
        // waits for the end of an earlier run.
        let is_up_to_date = match &active {
            Some(active) => {
                seen >= active.run.length()
                    && run_from.is_none_or(|from| from == active.run.began_after())
            }
            None => {
                run_from.is_none() && seen > 0 && seen >= threads.length(&request.thread).await?
            }
        };
        if is_up_to_date {
            return Ok(follower);
        }
        if let Some(active) = active {
            active.run.stored().await;
        }
        let replay = Replay::open(threads, &request.thread, follower.states.form, run_from).await?;
        Ok(Self {
            replay: Some(Box::new(replay)),
            ..follower
        })
    }

    /// Has the run's `end` event name its trace even when it comes from the log, and say whether
    /// the thread is temporary.
    pub fn ending_with(self, trace_id: Option<String>, is_temporary: bool) -> Self {
        Self {
            trace_id,
            is_temporary,
            ..self
        }
    }

    pub fn into_response(self) -> Result<Response> {
        // This gives the client a place to come back to even before the first stored event.
        let opening = format!("id: {}\n\n", self.seen);
        http::event_stream(stream::iter([opening]).chain(self.batches().map(event::frames)))
    }

    fn batches(self) -> impl Stream<Item = Vec<NumberedEvent>> {
        stream::unfold(self, |mut follower| async move {
            Some((follower.next().await?, follower))
        })
    }

    /// Waits for the run's last event, and gives the result or the error in it.
    pub async fn outcome(mut self) -> Result<Json> {
        self.filter = TypeFilter(Wanted::none());
        self.seen = EventId::after(self.run_from.unwrap_or(0));
        while let Some(mut batch) = self.next().await {
            let Some(NumberedEvent { event, .. }) = batch.pop() else {
                continue;
            };
            return match event.fields.get("error").filter(|_| event.kind == ERROR) {
                Some(error) => Err(Error::from_json(&error)),
                None => Ok(event.fields.without(&["type", "seq", "temporary"]).end()),
            };
        }
        Err(error!(Internal, "the run's events had no end"))
    }

    /// The next events that the client wants and has not seen. `None` at the end.
    async fn next(&mut self) -> Option<Vec<NumberedEvent>> {
        let batch = self.next_batch().await.unwrap_or_else(|error| {
            self.stop();
            Some(vec![Event::read(&error_event(None, &error))])
        })?;
        let mut unseen = Vec::new();
        for NumberedEvent { id, event } in event::number(batch) {
            if ends_run(&event.kind) && self.run_from.is_some() {
                self.stop();
            }
            if id.is_none_or(|id| id > self.seen) && self.filter.allows(&event.kind) {
                self.seen = id.unwrap_or(self.seen);
                unseen.push(NumberedEvent {
                    id,
                    event: self.complete_end(event),
                });
            }
        }
        Some(unseen)
    }

    async fn next_batch(&mut self) -> Result<Option<Vec<Event>>> {
        if let Some(events) = self.next_stored().await? {
            return Ok(Some(events));
        }
        match self.feed.clone() {
            Some(feed) => Ok(self.next_live(&feed).await),
            // The run that is followed has no end in the log, and is not going on.
            None if self.run_from.is_some() => {
                Err(error!(Aborted, "the run died, and was not picked up again"))
            }
            None => Ok(None),
        }
    }

    /// The wanted events of the next record in the log that has any. `None` once there are no more.
    async fn next_stored(&mut self) -> Result<Option<Vec<Event>>> {
        while let Some(replay) = &mut self.replay {
            let is_wanted = |kind: &str, seq: u64| {
                // The end of the followed run counts even if it has been seen, since it stops the
                // follower.
                let is_awaited_end = ends_run(kind) && self.run_from.is_some_and(|from| seq > from);
                (seq > self.seen.records || is_awaited_end) && self.filter.allows(kind)
            };
            match replay.advance(&is_wanted).await? {
                Some(events) if events.is_empty() => {}
                Some(events) => return Ok(Some(events.iter().map(Event::read).collect())),
                None => self.replay = None,
            }
        }
        Ok(None)
    }

    /// The next live events. Only the last may hold a state, since many might not fit in memory.
    async fn next_live(&mut self, feed: &Feed) -> Option<Vec<Event>> {
        if self.waiting.is_empty() {
            self.waiting
                .extend(feed.next().await?.iter().map(Event::read));
        }
        let mut events = Vec::new();
        while let Some(event) = self.waiting.pop_front() {
            if event.kind == SNAPSHOT {
                // Each newcomer's goes to all followers.
                events.extend(mem::take(&mut self.awaits_snapshot).then_some(event));
            } else if self.awaits_snapshot && event.kind != VALUES && !ends_run(&event.kind) {
                continue;
            } else if event.kind != VALUES {
                events.push(event);
            } else if self.filter.allows(&event.kind) {
                let is_unseen = event.seq.is_some_and(|seq| seq > self.seen.records);
                events.extend(self.states.convert(event, is_unseen));
                break;
            }
        }
        Some(events)
    }

    fn stop(&mut self) {
        self.replay = None;
        self.feed = None;
        self.run_from = None;
    }

    /// Adds to an `end` event what [`Follower::ending_with`] was given. Other events pass
    /// unchanged.
    fn complete_end(&self, event: Event) -> Event {
        if event.kind != END {
            return event;
        }
        let trace_id = self
            .trace_id
            .as_deref()
            .filter(|_| !event.fields.has("traceId"));
        match Object::of(&EndAdditions {
            trace_id,
            temporary: self.is_temporary,
        })
        .non_empty()
        {
            Some(additions) => Event {
                fields: event.fields.without(&[]).and(&additions).fields(),
                ..event
            },
            None => event,
        }
    }
}
