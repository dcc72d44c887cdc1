//! Listing a store's threads, by id or by last use.

use std::{cmp::Reverse, collections::HashMap};

use super::{
    head::Head,
    log::{self, HEAD_PREFIX},
    report::ThreadInfo,
    status::Status,
    threads::Threads,
    title::{TITLE_PREFIX, title_key},
};
use crate::{error::Result, settings::Setting};

pub const DEFAULT_THREADS: u64 = 100;
/// How many heads are read at a time, when all are needed.
const SCANNED_HEADS: usize = 1000;

#[derive(Clone, Copy)]
pub enum ThreadOrder {
    Id,
    /// The thread that was used last comes first.
    Recent,
}

impl ThreadOrder {
    pub fn read(setting: &Setting) -> Result<Self> {
        let choices = [("id", Self::Id), ("recent", Self::Recent)];
        Ok(setting.choice(&choices)?.unwrap_or(Self::Id))
    }
}

/// Sorts `threads`, which are in order of id, by last use, and drops those up to `after`. `read`
/// gives a thread's id and time.
pub fn most_recent<T>(
    mut threads: Vec<T>,
    after: Option<&str>,
    read: fn(&T) -> (&str, Option<u64>),
) -> Result<Vec<T>> {
    threads.sort_by_key(|thread| Reverse(read(thread).1));
    if let Some(after) = after {
        let place = threads.iter().position(|thread| read(thread).0 == after);
        let gone = || {
            error!(
                UnknownThread,
                "there is no thread \"{after}\" to list after"
            )
        };
        threads.drain(..=place.ok_or_else(gone)?);
    }
    Ok(threads)
}

impl Threads {
    /// The store's threads, of whatever graph.
    pub async fn list(
        &self,
        order: ThreadOrder,
        after: Option<&str>,
        limit: usize,
    ) -> Result<Vec<ThreadInfo>> {
        if let ThreadOrder::Id = order {
            return self.page(after, limit).await;
        }
        let mut all: Vec<ThreadInfo> = Vec::new();
        loop {
            let last = all.last().map(|last| last.thread.as_str());
            let page = self.page(last, SCANNED_HEADS).await?;
            let is_last = page.len() < SCANNED_HEADS;
            all.extend(page);
            if is_last {
                break;
            }
        }
        let mut threads = most_recent(all, after, |info| (&info.thread, info.updated_at))?;
        threads.truncate(limit);
        Ok(threads)
    }

    /// In order of id.
    async fn page(&self, after: Option<&str>, limit: usize) -> Result<Vec<ThreadInfo>> {
        let (head, title) = (after.map(log::head_key), after.map(title_key));
        let heads = self.store.list(HEAD_PREFIX, head.as_deref(), Some(limit));
        let heads = heads.await?;
        // Only threads have titles, so as many titles reach at least as far.
        let titles = self.store.list(TITLE_PREFIX, title.as_deref(), Some(limit));
        let mut titles: HashMap<_, _> = titles.await?.into_iter().collect();
        let describe = |(key, head): &(String, String)| {
            let id = log::id_of(key);
            let mut info = match Head::parse(&id, head) {
                Ok(head) => head.describe(&id, self.host.now()),
                Err(_) => unreadable(&id),
            };
            info.title = titles.remove(&title_key(&id)).or(info.title);
            info
        };
        Ok(heads.iter().map(describe).collect())
    }
}

fn unreadable(id: &str) -> ThreadInfo {
    ThreadInfo {
        thread: id.into(),
        graph: None,
        title: None,
        status: Status::Unreadable,
        updated_at: None,
        sealed: None,
        waiting: None,
    }
}
