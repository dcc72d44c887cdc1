//! Input that a thread is given at set times.

use serde::Serialize;

use super::{
    address::InboxAddress,
    contents::{Repeat, Schedule},
    mailbox::Draft,
    upcoming::packed_input,
};
use crate::{
    error::{Code, Error, Result, excerpt},
    graph::{
        Invocation, Threads,
        head::Head,
        line,
        log::Log,
        opening::{check_identity, graph_record},
        wait::MAX_WAIT_MS,
    },
    host::{Host, random_id},
    json::Json,
    settings::Setting,
};

const MAX_SCHEDULES: usize = 100;
const MAX_TEXT_BYTES: usize = 256;
/// An earlier time was most likely given in seconds.
const YEAR_2001: u64 = 978_307_200_000;

#[derive(Clone)]
pub enum Timing {
    Once(u64),
    Cron { line: String, timezone: String },
}

pub struct NewSchedule {
    /// One with the same id is replaced.
    pub id: Option<String>,
    pub timing: Timing,
    pub input: Json,
    pub invocation: Invocation,
}

/// A schedule, as it is listed.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields, rename = "Schedule"))]
pub struct ScheduleInfo {
    pub id: String,
    /// Without one, it runs once.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cron: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timezone: Option<String>,
    /// When it runs next, in milliseconds since 1970. It is in the past while it waits for the
    /// thread or for a waker.
    pub next: u64,
    pub input: Json,
}

impl ScheduleInfo {
    fn of(schedule: Schedule, input: Json) -> Self {
        let repeat = schedule.repeat.map(|each| (each.cron, each.timezone));
        let (cron, timezone) = repeat.unzip();
        Self {
            id: schedule.id,
            cron,
            timezone,
            next: schedule.next,
            input,
        }
    }
}

fn short_text(setting: &Setting) -> Result<Option<String>> {
    match setting.string()? {
        Some(text) if text.trim().is_empty() || text.len() > MAX_TEXT_BYTES => {
            Err(setting.mistake(&format!("must have 1 to {MAX_TEXT_BYTES} bytes")))
        }
        text => Ok(text),
    }
}

/// Without an offset, a date would be read in the zone of whichever machine got it.
fn has_offset(date: &str) -> bool {
    let time = date.split_once(['T', ' ']).map_or("", |(_, time)| time);
    time.ends_with('Z') || time.contains(['+', '-'])
}

impl Timing {
    /// From the members `cron`, `timezone` and `at`.
    pub fn read(host: &dyn Host, given: &Setting) -> Result<Self> {
        let (at, timezone) = (given.get("at"), given.get("timezone"));
        match (short_text(&given.get("cron"))?, at.json()) {
            (Some(line), None) => Ok(Self::Cron {
                line: line.trim().into(),
                timezone: short_text(&timezone)?.unwrap_or_else(|| "UTC".into()),
            }),
            (None, Some(_)) if timezone.is_set() => Err(timezone
                .mistake("goes with `cron`")
                .hint("Put the offset in `at`, as in 2030-01-31T09:00:00+01:00.")),
            (None, Some(time)) => {
                let time = match time.string() {
                    Some(date) => host.parse_date(&date).filter(|_| has_offset(&date)),
                    None => time.count().filter(|ms| *ms >= YEAR_2001),
                };
                let time = time.filter(|time| *time <= host.now() + MAX_WAIT_MS);
                time.map(Self::Once).ok_or_else(|| {
                    at.mistake("is not a time within the next 100 years").hint(
                        "Give milliseconds since 1970, or a date with its offset, as in 2030-01-31T09:00:00Z.",
                    )
                })
            }
            _ => Err(given.mistake("needs either `cron` or `at`")),
        }
    }
}

impl NewSchedule {
    pub fn read(host: &dyn Host, given: &Setting, invocation: Invocation) -> Result<Self> {
        // A schedule is a value that a caller gives, and no part of the config.
        let as_input = |mut mistake: Error| {
            mistake.code = Code::InvalidInput;
            mistake
        };
        Ok(Self {
            id: short_text(&given.get("id")).map_err(as_input)?,
            timing: Timing::read(host, given).map_err(as_input)?,
            input: given.get("input").json().unwrap_or_else(Json::null),
            invocation,
        })
    }
}

impl Threads {
    /// Makes the thread if there is none, so that it can be found in lists.
    pub async fn schedule(&self, id: &str, new: NewSchedule) -> Result<ScheduleInfo> {
        let address = self.inbox(id)?;
        self.graph.check_input(&new.input, &new.invocation)?;
        address.first_time(&new.timing).await?;
        let mut log = Log::open(&self.store, id).await?;
        if log.exists() {
            log.with_thread(|thread| check_identity(&self.graph, id, thread))
                .await??;
        } else {
            let head = Head {
                graph: address.graph.clone(),
                updated_at: self.host.now(),
                ..log.head.clone()
            };
            // If someone else has made it meanwhile, that is as good.
            log.commit(&line::write(graph_record(&self.graph)), head)
                .await?;
        }
        address.schedule(new).await
    }
}

impl InboxAddress {
    async fn first_time(&self, timing: &Timing) -> Result<u64> {
        match timing {
            Timing::Once(at) => Ok(*at),
            Timing::Cron { line, timezone } => {
                let first = self.host.next_cron_time(line, timezone, self.host.now());
                first.await?.ok_or_else(|| {
                    error!(
                        InvalidInput,
                        "the cron line \"{}\" has no next time",
                        excerpt(line)
                    )
                })
            }
        }
    }

    /// Counting from now is what makes one run of all the times that were missed.
    pub(super) async fn time_after_now(&self, schedule: &Schedule) -> Result<Option<u64>> {
        let Some(Repeat { cron, timezone }) = &schedule.repeat else {
            return Ok(None);
        };
        let now = self.host.now();
        self.host.next_cron_time(cron, timezone, now).await
    }

    /// For a thread that exists.
    pub async fn schedule(&self, new: NewSchedule) -> Result<ScheduleInfo> {
        let ticket = random_id(&*self.host);
        let (id, first) = (
            new.id.unwrap_or(ticket.clone()),
            self.first_time(&new.timing).await?,
        );
        let repeat = match new.timing {
            Timing::Once(_) => None,
            Timing::Cron { line, timezone } => Some(Repeat {
                cron: line,
                timezone,
            }),
        };
        let (packed, saved) = (
            packed_input(&new.input, &new.invocation),
            std::cell::Cell::new(None),
        );
        let save = |draft: &mut Draft| {
            let schedules = &mut draft.inbox.schedules;
            let old = schedules.extract_if(.., |each| each.id == id).last();
            if schedules.len() >= MAX_SCHEDULES {
                let error = error!(LimitExceeded, "the thread has {MAX_SCHEDULES} schedules");
                return Err(error.hint("Remove one, or use another thread."));
            }
            // An app may save its schedules each time that it starts, and must not skip a run.
            let unchanged = old.filter(|old| old.repeat.is_some() && old.repeat == repeat);
            let schedule = Schedule {
                parcel: draft.pack(&ticket, &packed),
                id: id.clone(),
                user: new.invocation.user.clone(),
                repeat: repeat.clone(),
                next: unchanged.map_or(first, |old| old.next),
            };
            draft.wake_by(schedule.next);
            draft.inbox.schedules.push(schedule.clone());
            saved.set(Some(schedule));
            Ok(true)
        };
        self.update(None, &save).await?;
        let saved = saved
            .take()
            .ok_or_else(|| error!(Internal, "the schedule was not saved"))?;
        Ok(ScheduleInfo::of(saved, new.input))
    }

    /// The one that runs next comes first.
    pub async fn schedules(&self) -> Result<Vec<ScheduleInfo>> {
        let mut listed = Vec::<ScheduleInfo>::new();
        for schedule in self.open().await?.inbox().schedules.iter().cloned() {
            if let Some(packed) = self.unpack(&schedule.parcel).await? {
                let input = packed.fields().get("input").unwrap_or_else(Json::null);
                let place = listed.partition_point(|each| each.next <= schedule.next);
                listed.insert(place, ScheduleInfo::of(schedule, input));
            }
        }
        Ok(listed)
    }

    /// False if there was no such schedule. A run that it has begun goes on.
    pub async fn unschedule(&self, id: &str) -> Result<bool> {
        let remove = |draft: &mut Draft| {
            let removed = draft.inbox.schedules.extract_if(.., |each| each.id == id);
            let is_removed = removed.count() > 0;
            // The alarm may have been for this schedule alone, which a look at the thread shows.
            draft.wake_by(self.host.now());
            Ok(is_removed)
        };
        self.update(None, &remove).await
    }
}
