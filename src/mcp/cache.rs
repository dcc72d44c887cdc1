//! Results that are fresh for a while, by a server's `ttlMs` or the config's `cacheMs`.
//!
//! A cache belongs to one user and so to one set of credentials, which satisfies either `cacheScope`.

use crate::json::Json;

const MAX_ENTRIES: usize = 256;
const MAX_BYTES: usize = 4 << 20;

#[derive(Default)]
pub struct Cache {
    entries: Vec<Entry>,
    /// Goes up on each removal, so that an answer overtaken by a notification is not kept.
    pub revision: u64,
}

struct Entry {
    key: String,
    value: Json,
    stale_at: u64,
}

impl Cache {
    pub fn get(&self, key: &str, now: u64) -> Option<Json> {
        self.entries.iter().find(|entry| entry.key == key && now < entry.stale_at).map(|entry| entry.value.clone())
    }

    pub fn put(&mut self, key: String, value: Json, stale_at: u64, now: u64) {
        self.entries.retain(|entry| entry.key != key && now < entry.stale_at);
        if now < stale_at && value.text().len() <= MAX_BYTES {
            self.entries.push(Entry { key, value, stale_at });
        }
        while self.entries.len() > MAX_ENTRIES
            || self.entries.iter().map(|entry| entry.value.text().len()).sum::<usize>() > MAX_BYTES
        {
            self.entries.remove(0);
        }
    }

    /// Keys begin with the method, so a prefix such as `resources` names a family.
    pub fn remove(&mut self, prefix: &str) {
        self.entries.retain(|entry| !entry.key.starts_with(prefix));
        self.revision += 1;
    }
}
