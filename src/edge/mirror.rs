//! A copy in memory of what a Durable Object has stored, so that a warm object reads nothing again.
//!
//! Only the object can write to its storage, so a copy that follows its commits is never out of
//! date. Commits still go to the storage, which checks what they expect. The copies of an isolate
//! share one budget, because nothing tells the wasm when an object has gone. An object whose copy
//! was evicted reads the storage.
//!
//! A thread's log can be years long, and a run needs only its end. So it is left out of the copy
//! until someone reads it from its start.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    ops::Bound,
    rc::{Rc, Weak},
};

use crate::{
    error::Result,
    graph::LOG_PREFIX,
    host::{Change, OnDrop, Store, Work},
};

/// The most that all copies of an isolate may take together.
pub const MAX_BYTES: usize = 16 << 20;
const MAX_COPIES: usize = 128;
/// What an entry costs besides its text.
const ENTRY_BYTES: usize = 64;
/// A value may have 480 KB, so a copy is loaded a few at a time.
const PAGE_ENTRIES: usize = 8;

thread_local! {
    /// The mirrors that hold a copy. The one that was used longest ago comes first.
    static HOLDERS: RefCell<Vec<Weak<Shared>>> = const { RefCell::new(Vec::new()) };
}

pub struct Mirror(Rc<Shared>);

struct Shared {
    store: Rc<dyn Store>,
    /// Only the keys that begin with this are copied.
    prefix: &'static str,
    max_bytes: usize,
    contents: RefCell<Contents>,
    /// Counts the commits that have ended, so that loading can tell if one came between its pages.
    commits: Cell<u64>,
}

enum Contents {
    Unread,
    Held(Entries),
    /// Loaded again only when a list is read from its start, which costs about as much.
    Evicted,
    TooLarge,
    /// The storage was emptied, and may by now hold another thread of the same name.
    Closed,
}

#[derive(Default)]
struct Entries {
    values: BTreeMap<String, String>,
    bytes: usize,
    lacks_log: bool,
}

/// `key` may be the prefix of a list.
fn concerns_log(key: &str) -> bool {
    key.starts_with(LOG_PREFIX) || LOG_PREFIX.starts_with(key)
}

impl Entries {
    fn lacks(&self, key: &str) -> bool {
        self.lacks_log && concerns_log(key)
    }

    /// Gives a key that sorts after all of the log.
    fn leave_out_log(&mut self) -> String {
        let read = self.list(LOG_PREFIX, None, None);
        read.iter().for_each(|(key, _)| self.delete(key));
        self.lacks_log = true;
        format!("{LOG_PREFIX}{}", char::MAX)
    }

    fn put(&mut self, key: String, value: String) {
        self.delete(&key);
        self.bytes += key.len() + value.len() + ENTRY_BYTES;
        self.values.insert(key, value);
    }

    fn delete(&mut self, key: &str) {
        if let Some(value) = self.values.remove(key) {
            self.bytes -= key.len() + value.len() + ENTRY_BYTES;
        }
    }

    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Vec<(String, String)> {
        let first = after
            .filter(|after| *after >= prefix)
            .map_or(Bound::Included(prefix), Bound::Excluded);
        let found = self
            .values
            .range::<str, _>((first, Bound::Unbounded))
            .take_while(|(key, _)| key.starts_with(prefix));
        found
            .take(limit.unwrap_or(usize::MAX))
            .map(|(key, value)| (key.clone(), value.clone()))
            .collect()
    }
}

impl Mirror {
    /// Copies the keys under `prefix`, as long as they take no more than `max_bytes`.
    pub fn new(store: Rc<dyn Store>, prefix: &'static str, max_bytes: usize) -> Self {
        Self(Rc::new(Shared {
            store,
            prefix,
            max_bytes,
            contents: RefCell::new(Contents::Unread),
            commits: Cell::new(0),
        }))
    }

    /// For when the storage has been emptied. Whoever is still reading gets an error.
    pub fn close(&self) {
        self.0.contents.replace(Contents::Closed);
    }
}

impl Shared {
    fn held_bytes(&self) -> Option<usize> {
        match &*self.contents.borrow() {
            Contents::Held(entries) => Some(entries.bytes),
            _ => None,
        }
    }

    fn evict(&self) {
        if self.held_bytes().is_some() {
            self.contents.replace(Contents::Evicted);
        }
    }

    /// Marks this copy as the one used last, and evicts the oldest while there are too many.
    fn touch(self: &Rc<Self>) {
        HOLDERS.with_borrow_mut(|holders| {
            let own = Rc::downgrade(self);
            let bytes_of = |holder: &Weak<Self>| holder.upgrade()?.held_bytes();
            holders.retain(|holder| !holder.ptr_eq(&own) && bytes_of(holder).is_some());
            holders.push(own);
            while holders.len() > MAX_COPIES
                || holders.iter().filter_map(bytes_of).sum::<usize>() > MAX_BYTES
            {
                if let Some(oldest) = holders.remove(0).upgrade() {
                    oldest.evict();
                }
            }
        });
    }

    async fn read_all(&self, with_log: bool) -> Result<Contents> {
        let (mut entries, mut after) = (Entries::default(), None);
        loop {
            let page = self
                .store
                .list(self.prefix, after.as_deref(), Some(PAGE_ENTRIES))
                .await?;
            let is_last = page.len() < PAGE_ENTRIES;
            after = page.last().map(|(key, _)| key.clone());
            page.into_iter()
                .for_each(|(key, value)| entries.put(key, value));
            if entries.bytes > self.max_bytes {
                return Ok(Contents::TooLarge);
            }
            if is_last {
                return Ok(Contents::Held(entries));
            }
            if !with_log && after.as_deref().is_some_and(concerns_log) {
                after = Some(entries.leave_out_log());
            }
        }
    }

    async fn load(&self, with_log: bool) -> Result<()> {
        let commits = self.commits.get();
        let loaded = self.read_all(with_log).await?;
        let mut contents = self.contents.borrow_mut();
        if !matches!(*contents, Contents::Closed) && commits == self.commits.get() {
            *contents = loaded;
        }
        Ok(())
    }

    /// What `look` finds in the copy, or `None` if the storage must be asked. `key` may be the
    /// prefix of a list.
    async fn read<T>(
        self: &Rc<Self>,
        key: &str,
        begins_list: bool,
        look: impl FnOnce(&Entries) -> T,
    ) -> Result<Option<T>> {
        if !key.starts_with(self.prefix) {
            return Ok(None);
        }
        let should_load = match &*self.contents.borrow() {
            Contents::Unread => true,
            Contents::Held(entries) => begins_list && entries.lacks(key),
            Contents::Evicted => begins_list,
            _ => false,
        };
        if should_load {
            self.load(begins_list && concerns_log(key)).await?;
        }
        let found = match &*self.contents.borrow() {
            Contents::Held(entries) if !entries.lacks(key) => look(entries),
            Contents::Closed => {
                return Err(error!(
                    UnknownThread,
                    "the thread was deleted while it was being read"
                ));
            }
            _ => return Ok(None),
        };
        self.touch();
        Ok(Some(found))
    }

    /// Follows a commit that the storage has applied.
    fn apply(self: &Rc<Self>, change: Change) {
        if let Contents::Held(entries) = &mut *self.contents.borrow_mut() {
            for (key, value) in change.put {
                if key.starts_with(self.prefix) && !entries.lacks(&key) {
                    entries.put(key, value);
                }
            }
            change.delete.iter().for_each(|key| entries.delete(key));
        }
        match self.held_bytes() {
            Some(bytes) if bytes > self.max_bytes => _ = self.contents.replace(Contents::TooLarge),
            Some(_) => self.touch(),
            None => {}
        }
    }
}

impl Store for Mirror {
    fn id(&self) -> Option<usize> {
        self.0.store.id()
    }

    fn is_exclusive(&self) -> bool {
        true
    }

    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        let (shared, key) = (self.0.clone(), key.to_owned());
        Box::pin(async move {
            match shared
                .read(&key, false, |entries| entries.values.get(&key).cloned())
                .await?
            {
                Some(value) => Ok(value),
                None => shared.store.get(&key).await,
            }
        })
    }

    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Work<'static, Vec<(String, String)>> {
        let (shared, prefix, after) = (self.0.clone(), prefix.to_owned(), after.map(String::from));
        Box::pin(async move {
            let after = after.as_deref();
            match shared
                .read(&prefix, after.is_none(), |entries| {
                    entries.list(&prefix, after, limit)
                })
                .await?
            {
                Some(entries) => Ok(entries),
                None => shared.store.list(&prefix, after, limit).await,
            }
        })
    }

    fn commit(&self, change: Change) -> Work<'static, bool> {
        let shared = self.0.clone();
        Box::pin(async move {
            let _count = OnDrop::new(|| shared.commits.set(shared.commits.get() + 1));
            // A commit that fails, or that nobody waits for any more, may have been applied all the
            // same. The copy could then be wrong.
            let in_doubt = OnDrop::new(|| shared.evict());
            let is_applied = shared.store.commit(change.clone()).await?;
            in_doubt.disarm();
            if is_applied {
                shared.apply(change);
            }
            Ok(is_applied)
        })
    }
}
