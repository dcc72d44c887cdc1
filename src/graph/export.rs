//! Copying a thread, and moving it between stores. An export is the thread's log, and then a
//! [`Trailer`].

use serde::{Deserialize, Serialize};

use super::{
    head::{self, Head, checksum, damaged},
    inbox::{
        agenda::next_job,
        events::MovedEvents,
        mailbox::{Addition, Draft},
    },
    invocation::Invocation,
    line::{self, EXTENDED_VERSION, FORMAT_VERSION},
    log::Log,
    opening::check_identity,
    reader::fold,
    record::{Ending, Record},
    status::{Status, StopReason},
    threads::Threads,
    title::{self, given_title, title_key},
    wait::{self, Waiting},
};
use crate::{
    error::Result,
    host::random_id,
    json::{Json, encode_to_string},
};

/// The last line of an export, which shows that it is whole.
#[derive(Serialize, Deserialize)]
struct Trailer {
    r#type: TrailerType,
    version: Option<u64>,
    thread: Option<String>,
    checksum: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<MovedEvents>,
    /// One that the thread has been given.
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum TrailerType {
    Export,
}

fn with_trailer(
    id: &str,
    text: String,
    events: Option<MovedEvents>,
    title: Option<String>,
) -> String {
    let trailer = Trailer {
        r#type: TrailerType::Export,
        version: Some(events.as_ref().map_or(FORMAT_VERSION, |_| EXTENDED_VERSION)),
        thread: Some(id.into()),
        checksum: Some(checksum(None, &text).to_string()),
        events,
        title,
    };
    text + &encode_to_string(&trailer) + "\n"
}

/// An editor or a checkout may have added a byte order mark, carriage returns or empty lines.
fn lines_of(export: &str) -> impl Iterator<Item = &str> {
    export
        .trim_start_matches('\u{feff}')
        .lines()
        .map(str::trim_ascii)
        .filter(|line| !line.is_empty())
}

/// The name of the graph that an export says it belongs to. Nothing else of it is checked yet.
pub fn exported_graph(export: &str) -> Option<String> {
    Json::parse(lines_of(export).next()?)
        .ok()?
        .fields()
        .string("name")
}

impl Threads {
    async fn read(&self, id: &str) -> Result<(Log, String)> {
        let log = Log::open(&self.store, id).await?.require()?;
        let text = log.text().await?;
        Ok((log, text))
    }

    /// Copies a thread up to `step`, or whole, into a new one, and gives that one's id.
    pub async fn fork(&self, id: &str, step: Option<u64>, to: Option<String>) -> Result<String> {
        self.import(
            &self.branch(id, step).await?,
            Some(to.unwrap_or_else(|| random_id(&*self.host))),
            None,
        )
        .await
    }

    /// A thread up to `step`, or whole, in the form of an export.
    pub async fn branch(&self, id: &str, step: Option<u64>) -> Result<String> {
        let (log, text) = self.read(id).await?;
        log.check_unsealed()?;
        let (mut length, mut found) = (0, step.is_none());
        let thread = fold(id, &text, &mut |thread, record, line| {
            length += line.len() + 1;
            let here = record.is_checkpoint() && Some(thread.root.step) == step;
            found |= here;
            !here
        })?;
        check_identity(&self.graph, id, &thread)?;
        if !found {
            let error = error!(
                InvalidInput,
                "the thread \"{id}\" has no step {}",
                step.unwrap_or_default()
            );
            return Err(error.hint("Use a step from history()."));
        }
        let mut text = text.get(..length).unwrap_or(&text).to_owned();
        // A copy that woke by itself would send the same writes as its source.
        if thread.status() == Status::Running || !wait::open_waits(&thread).is_empty() {
            let ending = Ending {
                status: Status::Stopped,
                reason: Some(StopReason::Forked),
                stop: None,
                error: None,
                partial: None,
            };
            text += &line::write(Record::End(ending));
        }
        Ok(with_trailer(id, text, None, None))
    }

    /// The log as JSON Lines. Seals the thread first, unless `keep`, which only a finished thread
    /// allows.
    pub async fn export(&self, id: &str, keep: bool) -> Result<String> {
        let (mut log, text) = self.read(id).await?;
        log.check_idle(self.host.now())?;
        let thread = fold(id, &text, &mut |_, _, _| true)?;
        if keep && !thread.is_finished() {
            let error = error!(
                ThreadInterrupted,
                "the thread \"{id}\" has work left, which two copies would both do"
            );
            return Err(error.hint("Finish it first, or move it by exporting without `keep`."));
        }
        let title = given_title(&*self.store, id).await?;
        if keep {
            return Ok(with_trailer(id, text, None, title));
        }
        let mut mailbox = self.inbox(id)?.open().await?;
        if mailbox.inbox().has_runs_ahead() {
            let error = error!(
                ThreadBusy,
                "the thread \"{id}\" has schedules or queued input, which do not move with it"
            );
            return Err(error.hint("Remove its schedules, and let its queued input run."));
        }
        let events = MovedEvents::of(&mailbox).await?;
        let mut draft = mailbox.draft();
        draft.wakes_at = None;
        let head = Head {
            sealed: true,
            waiting: None,
            lease: None,
            ..log.head.clone()
        };
        let sealing = Addition {
            log: &mut log,
            text: "",
            head,
        };
        match mailbox.commit(draft, Some(sealing)).await? {
            true => Ok(with_trailer(id, text, events, title)),
            false => Err(log.busy()),
        }
    }

    /// Stores an export under `id`, or under the id that it had, and gives the id.
    ///
    /// With `importer`, the log is not trusted. Its run becomes that user's, with that context if
    /// there is one.
    pub async fn import(
        &self,
        export: &str,
        id: Option<String>,
        importer: Option<Invocation>,
    ) -> Result<String> {
        let mut lines: Vec<_> = lines_of(export).collect();
        let last_line = lines.pop().unwrap_or_default();
        let trailer = serde_json::from_str::<Trailer>(last_line).ok();
        let id = id.or_else(|| trailer.as_ref()?.thread.clone());
        let name = id.as_deref().unwrap_or("to import");
        line::check_version(last_line).map_err(|newer| head::too_new(name, newer))?;
        // A file cut short could lack the intent of a write that was sent.
        let Some(trailer) = trailer.filter(|_| !lines.is_empty()) else {
            return Err(damaged(
                name,
                "it is cut short, or is not an export: its last line is not the trailer",
            ));
        };
        let mut text: String = lines.iter().flat_map(|line| [line, "\n"]).collect();
        let thread = fold(name, &text, &mut |_, _, _| true)?;
        if trailer.checksum != Some(checksum(None, &text).to_string()) {
            return Err(damaged(name, "it was changed after it was exported"));
        }
        check_identity(&self.graph, name, &thread)?;
        if let Some(importer) = importer {
            let invocation = Invocation {
                context: importer.context.or(thread.invocation.context.clone()),
                user: importer.user,
                ..thread.invocation.clone()
            };
            invocation.check(&self.graph)?;
            text += &line::write(Record::Arrive {
                mark: Json::of(&random_id(&*self.host)),
                context: invocation.context,
                user: invocation.user,
            });
        }
        let mut log = Log::absent(&self.store, &id.unwrap_or_else(|| random_id(&*self.host)))?;
        let (address, now, status) = (self.inbox(&log.id)?, self.host.now(), thread.status());
        let title = title::checked(trailer.title.as_deref().unwrap_or_default())?;
        let title = title.map(|title| (title_key(&log.id), title));
        let head = Head {
            graph: thread.name.clone(),
            title: self.graph.title_of(&thread.root.state),
            status,
            updated_at: now,
            waiting: Waiting::of(&thread).filter(|_| status == Status::Interrupted),
            ..log.head.clone()
        };
        let settle_in = |draft: &mut Draft| {
            if let Some(events) = &trailer.events {
                events.restore(&address, draft)?;
            }
            draft.change.put.extend(title.clone());
            let planned = next_job(&thread, &draft.inbox, false);
            draft.wakes_at = planned.map(|planned| planned.at.max(now));
            Ok(true)
        };
        let addition = Addition {
            log: &mut log,
            text: &text,
            head,
        };
        match address
            .presume_empty()
            .commit_with_log(addition, &settle_in)
            .await?
        {
            true => Ok(log.id),
            false => Err(error!(
                ThreadExists,
                "there is a thread \"{}\" already", log.id
            )),
        }
    }
}
