//! An inbox in the store, with the time at which its thread is to be woken.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{
    address::InboxAddress,
    contents::{Inbox, Parcel},
    index,
};
use crate::{
    error::Result,
    graph::{
        head::{self, Head, damaged},
        line::{self, FORMAT_VERSION},
        log::Log,
    },
    host::{Change, form, random_id},
    json::{Json, encode_to_string},
};

pub const INBOX_PREFIX: &str = "inbox/";

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    version: u64,
    /// Random, so that the text is never again what a stalled writer expects.
    revision: String,
    updated_at: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    alarm: Option<Alarm>,
    #[serde(default)]
    holds: Inbox,
}

/// The thread has nothing to do before this time.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Alarm {
    at: u64,
    /// Of its entry in the [index]. A store with one holder has none, since that sets a timer.
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

/// A thread's inbox, as last seen.
#[derive(Clone)]
pub struct Mailbox {
    pub address: InboxAddress,
    record: Record,
    /// The record's text in the store, or `None` if it is not there.
    stored: Option<String>,
}

/// What a commit is to make of an inbox.
pub struct Draft {
    pub inbox: Inbox,
    pub wakes_at: Option<u64>,
    pub change: Change,
    address: InboxAddress,
}

/// What the same commit adds to the thread's log.
pub struct Addition<'a> {
    pub log: &'a mut Log,
    pub text: &'a str,
    pub head: Head,
}

impl Draft {
    pub fn wake_by(&mut self, at: u64) {
        self.wakes_at = Some(self.wakes_at.map_or(at, |earlier| earlier.min(at)));
    }

    pub fn pack(&mut self, ticket: &str, contents: &Json) -> Parcel {
        let prefix = self.address.parcel_prefix(ticket);
        Parcel {
            ticket: ticket.into(),
            segments: self.change.put_segments(&prefix, 0, contents.text()),
        }
    }
}

impl InboxAddress {
    fn key(&self) -> String {
        format!("{INBOX_PREFIX}{}", form::escape(&self.thread))
    }

    /// Of all that belongs to the inbox and has a key of its own.
    pub(super) fn prefix(&self) -> String {
        format!("mail/{}/", form::escape(&self.thread))
    }

    fn parcel_prefix(&self, ticket: &str) -> String {
        format!("{}{ticket}/", self.prefix())
    }

    /// An inbox that is taken not to exist. A commit checks that.
    pub(in crate::graph) fn presume_empty(&self) -> Mailbox {
        Mailbox {
            address: self.clone(),
            record: Record::default(),
            stored: None,
        }
    }

    /// Reads the text and makes nothing of it, which is enough to delete even a damaged inbox.
    pub(in crate::graph) async fn locate(&self) -> Result<Mailbox> {
        Ok(Mailbox {
            stored: self.store.get(&self.key()).await?,
            ..self.presume_empty()
        })
    }

    pub(in crate::graph) async fn open(&self) -> Result<Mailbox> {
        let mut mailbox = self.locate().await?;
        mailbox.parse()?;
        Ok(mailbox)
    }

    /// `None` if someone has taken it since the inbox was read.
    pub(in crate::graph) async fn unpack(&self, parcel: &Parcel) -> Result<Option<Json>> {
        let prefix = self.parcel_prefix(&parcel.ticket);
        let segments = self.store.list(&prefix, None, None).await?;
        let is_whole = segments.len() as u64 == parcel.segments;
        let text: String = segments.into_iter().map(|(_, text)| text).collect();
        match Json::parse(text) {
            Ok(contents) if is_whole => Ok(Some(contents)),
            _ if !self.open().await?.inbox().holds(&parcel.ticket) => Ok(None),
            _ => Err(damaged(&self.thread, "a part of its inbox is missing")),
        }
    }
}

impl Mailbox {
    pub fn parse(&mut self) -> Result<()> {
        let (id, Some(text)) = (&self.address.thread, &self.stored) else {
            return Ok(());
        };
        line::check_version(text).map_err(|newer| head::too_new(id, newer))?;
        self.record =
            serde_json::from_str(text).map_err(|_| damaged(id, "its inbox cannot be read"))?;
        Ok(())
    }

    pub fn exists(&self) -> bool {
        self.stored.is_some()
    }

    pub fn inbox(&self) -> &Inbox {
        &self.record.holds
    }

    pub fn updated_at(&self) -> u64 {
        self.record.updated_at
    }

    pub fn wakes_at(&self) -> Option<u64> {
        Some(self.record.alarm.as_ref()?.at)
    }

    pub(super) fn index_key(&self) -> Option<&str> {
        self.record.alarm.as_ref()?.key.as_deref()
    }

    pub fn draft(&self) -> Draft {
        Draft {
            inbox: self.inbox().clone(),
            wakes_at: self.wakes_at(),
            change: Change::default(),
            address: self.address.clone(),
        }
    }

    /// Whether it had changed.
    async fn reload(&mut self) -> Result<bool> {
        let fresh = self.address.open().await?;
        let has_changed = fresh.stored != self.stored;
        *self = fresh;
        Ok(has_changed)
    }

    /// Stores the record under a new revision. False if someone else has changed it.
    pub(super) async fn renew(&mut self) -> Result<bool> {
        self.store(self.record.clone(), Change::default(), None, true)
            .await
    }

    /// Fails any commit that is being prepared. One that has put an entry in the index expects an
    /// inbox that exists, so an absent one stops it already.
    pub(super) async fn fence(&mut self) -> Result<bool> {
        Ok(!self.exists() || self.renew().await?)
    }

    /// Commits to the log and to the inbox at once. `edit` is given each state that the inbox turns
    /// out to have. False if the head has changed, or `edit` gives false.
    pub async fn commit_with_log(
        &mut self,
        Addition { log, text, head }: Addition<'_>,
        edit: &dyn Fn(&mut Draft) -> Result<bool>,
    ) -> Result<bool> {
        loop {
            let (mut draft, head) = (self.draft(), head.clone());
            if edit(&mut draft)?
                && self
                    .commit(draft, Some(Addition { log, text, head }))
                    .await?
            {
                return Ok(true);
            }
            if !self.reload().await? {
                return Ok(false);
            }
        }
    }

    /// False, with nothing changed, if the inbox or anything else that is expected has changed.
    pub async fn commit(&mut self, draft: Draft, addition: Option<Addition<'_>>) -> Result<bool> {
        let Draft {
            inbox,
            wakes_at,
            mut change,
            address,
        } = draft;
        let old_alarm = self.record.alarm.clone();
        let alarm = match wakes_at {
            None => None,
            Some(at) if self.is_set_for(at) => old_alarm.clone(),
            Some(at) => {
                let mut key = None;
                if !address.store.is_exclusive() {
                    // See `Mailbox::fence`.
                    if !self.exists() && !self.renew().await? {
                        return Ok(false);
                    }
                    key = Some(address.add_to_index(at).await?);
                }
                Some(Alarm { at, key })
            }
        };
        change.delete.extend(self.keys_left_behind(&inbox));
        let has_changed = alarm != old_alarm || inbox != *self.inbox();
        let record = Record {
            alarm: alarm.clone(),
            holds: inbox,
            ..Record::default()
        };
        // A sender has checked that the thread is not sealed, and must look again if it is now.
        let seals = self.exists() && addition.as_ref().is_some_and(|each| each.head.sealed);
        let is_applied = self
            .store(record, change, addition, has_changed || seals)
            .await?;
        if alarm != old_alarm
            && let Some(Alarm { key: Some(key), .. }) = if is_applied { old_alarm } else { alarm }
        {
            address.remove_from_index(key).await;
        }
        Ok(is_applied)
    }

    /// Any time in the past is as good as another.
    fn is_set_for(&self, at: u64) -> bool {
        let Some(alarm) = &self.record.alarm else {
            return false;
        };
        let prefix = index::prefix(self.address.graph.as_deref());
        (alarm.at == at || alarm.at.max(at) <= self.address.host.now())
            && alarm
                .key
                .as_ref()
                .is_none_or(|key| key.starts_with(&prefix))
    }

    /// Those of the parcels that `inbox` no longer has.
    fn keys_left_behind(&self, inbox: &Inbox) -> Vec<String> {
        let kept: HashSet<_> = inbox.parcels().map(|parcel| &parcel.ticket).collect();
        let keys_of = |parcel: &Parcel| {
            let prefix = self.address.parcel_prefix(&parcel.ticket);
            (0..parcel.segments).map(move |number| Change::segment_key(&prefix, number))
        };
        self.inbox()
            .parcels()
            .filter(|parcel| !kept.contains(&parcel.ticket))
            .flat_map(keys_of)
            .collect()
    }

    /// Without `writes_record`, the record is only expected to be as it was.
    async fn store(
        &mut self,
        record: Record,
        mut change: Change,
        addition: Option<Addition<'_>>,
        writes_record: bool,
    ) -> Result<bool> {
        let (InboxAddress { host, store, .. }, key) = (&self.address, self.address.key());
        change.expect.push((key.clone(), self.stored.clone()));
        let written = writes_record.then(|| {
            let record = Record {
                version: FORMAT_VERSION,
                revision: random_id(&**host),
                updated_at: host.now(),
                ..record
            };
            (encode_to_string(&record), record)
        });
        if let Some((text, _)) = &written {
            change.put.push((key, text.clone()));
        }
        let is_applied = match addition {
            Some(Addition {
                log,
                text,
                mut head,
            }) => {
                head.has_inbox = writes_record || self.exists();
                log.commit_beside(text, head, change).await?
            }
            None => store.commit(change).await?,
        };
        if is_applied && let Some((text, record)) = written {
            (self.stored, self.record) = (Some(text), record);
        }
        Ok(is_applied)
    }

    /// Deletes the thread, and its inbox with it. False if someone else has changed either.
    pub async fn delete_with(&self, log: &Log) -> Result<bool> {
        let (address, key) = (&self.address, self.address.key());
        let mut change = Change {
            expect: vec![(key.clone(), self.stored.clone())],
            ..Change::default()
        };
        if self.exists() {
            let parts = address.store.list(&address.prefix(), None, None).await?;
            change.delete = parts.into_iter().map(|(key, _)| key).chain([key]).collect();
        }
        let is_deleted = log.delete(change).await?;
        if is_deleted && let Some(key) = self.index_key() {
            address.remove_from_index(key.into()).await;
        }
        Ok(is_deleted)
    }
}
