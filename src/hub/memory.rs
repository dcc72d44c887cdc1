//! What is remembered of one user across threads: JSON values by key, in the hub's store.
//!
//! A count of the entries stands beside them and changes in the same commit, so the cap holds
//! between processes with no need to list them all.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::{
    Hub,
    bm25::{self, Terms, WeightedText},
    search::{DEFAULT_FOUND, NAME_WEIGHT, Ranking, bounded, rank},
    setup::Setup,
};
use crate::{
    auth::Account,
    error::{Result, excerpt},
    host::{Change, form},
    json::{Json, encode_to_string, keeping_null},
    settings::Setting,
};

const VERSION: u64 = 1;
const MAX_KEY_BYTES: usize = 256;
const MAX_VALUE_BYTES: usize = 16 << 10;
const MAX_ENTRIES: u64 = 2000;

typescript!("memory.ts", [MemoryEntry]);

/// One thing that is remembered.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MemoryEntry {
    pub key: String,
    pub value: Json,
    /// Milliseconds since 1970.
    pub updated_at: u64,
}

/// An entry as it is stored.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    version: u64,
    #[serde(default, deserialize_with = "keeping_null")]
    value: Option<Json>,
    updated_at: u64,
}

pub enum MemoryRequest {
    /// Gives an object with the `value`, if there is one.
    Get {
        key: String,
    },
    Set {
        key: String,
        value: Json,
    },
    /// Gives whether there was such an entry.
    Delete {
        key: String,
    },
    /// With no words in it, a query finds the latest entries.
    Search {
        query: String,
        limit: usize,
    },
    List,
    /// Gives how many entries there were.
    Clear,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Method {
    Get,
    Set,
    Delete,
    Search,
    List,
    Clear,
}

impl MemoryRequest {
    pub fn read(request: &Setting) -> Result<Self> {
        let key = || request.get("key").text();
        Ok(match request.get("method").decode()? {
            Method::Get => Self::Get { key: key()? },
            Method::Set => Self::Set {
                key: key()?,
                value: request
                    .get("value")
                    .required(request.members().exact("value"))?,
            },
            Method::Delete => Self::Delete { key: key()? },
            Method::Search => Self::Search {
                query: request.get("query").text()?,
                limit: request.get("limit").count()?.unwrap_or(DEFAULT_FOUND) as usize,
            },
            Method::List => Self::List,
            Method::Clear => Self::Clear,
        })
    }
}

pub struct Memory {
    setup: Rc<Setup>,
    account: Account,
}

impl Hub {
    /// The memory of `user`, or else of the hub's own.
    pub fn memory(&self, user: Option<String>) -> Memory {
        let mut account = self.account.clone();
        account.user = user.unwrap_or(account.user);
        Memory {
            setup: self.setup.clone(),
            account,
        }
    }
}

impl Memory {
    pub async fn perform(&self, request: MemoryRequest) -> Result<Json> {
        Ok(match request {
            MemoryRequest::Get { key } => {
                let place = self.place_of(&key)?;
                let text = self.account.store.get(&place).await?;
                let entry = text.map(|text| read_entry(key, &text)).transpose()?;
                object! { "value": entry.map(|entry| entry.value) }.end()
            }
            MemoryRequest::Set { key, value } => {
                self.set(&key, value).await?;
                Json::null()
            }
            MemoryRequest::Delete { key } => Json::of(&self.replace(&key, None).await?),
            MemoryRequest::Search { query, limit } => {
                Json::encode(&self.search(&query, limit).await?)
            }
            MemoryRequest::List => Json::encode(&self.list().await?),
            MemoryRequest::Clear => Json::of(&self.clear().await?),
        })
    }

    fn prefix(&self) -> String {
        self.account.key("memory", "")
    }

    fn place_of_count(&self) -> String {
        self.account.key("count", "memory")
    }

    fn place_of(&self, key: &str) -> Result<String> {
        if !(1..=MAX_KEY_BYTES).contains(&key.len()) {
            return Err(error!(
                InvalidInput,
                "a key of the memory must have 1 to {MAX_KEY_BYTES} bytes"
            ));
        }
        Ok(self.prefix() + &form::escape(key))
    }

    async fn set(&self, key: &str, value: Json) -> Result<()> {
        if value.text().len() > MAX_VALUE_BYTES {
            return Err(error!(
                LimitExceeded,
                "the value for \"{}\" has more than the {MAX_VALUE_BYTES} bytes that the memory takes",
                excerpt(key)
            ));
        }
        let stored = Stored {
            version: VERSION,
            value: Some(value),
            updated_at: self.setup.host.now(),
        };
        self.replace(key, Some(encode_to_string(&stored)))
            .await
            .map(|_| ())
    }

    /// Stores `text` as the entry, or with `None` deletes that. Gives whether there was one.
    async fn replace(&self, key: &str, text: Option<String>) -> Result<bool> {
        let (store, place) = (&self.account.store, self.place_of(key)?);
        // A commit fails only because another has succeeded, so this comes to an end.
        loop {
            let old = store.get(&place).await?;
            let existed = old.is_some();
            let mut change = Change::default();
            change.expect.push((place.clone(), old));
            match &text {
                Some(text) => change.put.push((place.clone(), text.clone())),
                None if existed => change.delete.push(place.clone()),
                None => return Ok(false),
            }
            if existed != text.is_some() {
                self.recount(&mut change, !existed).await?;
            }
            if store.commit(change).await? {
                return Ok(existed);
            }
        }
    }

    /// Has `change` count one entry more, or one fewer.
    async fn recount(&self, change: &mut Change, adds: bool) -> Result<()> {
        let place = self.place_of_count();
        let old = self.account.store.get(&place).await?;
        let count: u64 = old.as_ref().and_then(|text| text.parse().ok()).unwrap_or(0);
        if adds && count >= MAX_ENTRIES {
            let error = error!(
                LimitExceeded,
                "the user's memory is full, at {MAX_ENTRIES} entries"
            );
            return Err(error.hint("Delete or replace an entry."));
        }
        change.expect.push((place.clone(), old));
        match if adds {
            count + 1
        } else {
            count.saturating_sub(1)
        } {
            0 => change.delete.push(place),
            count => change.put.push((place, count.to_string())),
        }
        Ok(())
    }

    async fn list(&self) -> Result<Vec<MemoryEntry>> {
        let prefix = self.prefix();
        let rows = self.account.store.list(&prefix, None, None).await?;
        let entry = |(place, text): &(String, String)| {
            read_entry(
                form::unescape(place.strip_prefix(&prefix).unwrap_or(place)),
                text,
            )
        };
        rows.iter().map(entry).collect()
    }

    async fn search(&self, query: &str, limit: usize) -> Result<Vec<MemoryEntry>> {
        let (mut entries, query) = (self.list().await?, bounded(query.trim()));
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.updated_at));
        if !query.is_empty() {
            entries = self.best_first(entries, query).await;
        }
        entries.truncate(limit);
        Ok(entries)
    }

    async fn best_first(&self, entries: Vec<MemoryEntry>, query: &str) -> Vec<MemoryEntry> {
        let terms_of = |entry: &MemoryEntry| {
            Terms::of_document(&[
                WeightedText {
                    text: &entry.key,
                    weight: NAME_WEIGHT,
                },
                WeightedText {
                    text: &entry.value.plain(),
                    weight: 1.0,
                },
            ])
        };
        let terms: Vec<_> = entries.iter().map(terms_of).collect();
        let by_words = bm25::scores(&Vec::from_iter(&terms), query);
        let text_of =
            |entry: &MemoryEntry| format!("{}: {}", entry.key, bounded(&entry.value.plain()));
        let texts = || entries.iter().map(text_of).collect();
        let Ranking { scores, floor } = rank(&self.setup, query, by_words, &texts, None).await;
        let mut found: Vec<_> = scores
            .into_iter()
            .zip(entries)
            .filter(|(score, _)| *score > floor)
            .collect();
        found.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        found.into_iter().map(|(_, entry)| entry).collect()
    }

    /// Erases even the entries that cannot be read.
    async fn clear(&self) -> Result<usize> {
        let (store, place_of_count) = (&self.account.store, self.place_of_count());
        loop {
            let count = store.get(&place_of_count).await?;
            let rows = store.list(&self.prefix(), None, None).await?;
            let places = rows.iter().map(|(place, _)| place.clone());
            let change = Change {
                expect: vec![(place_of_count.clone(), count)],
                put: Vec::new(),
                delete: places.chain([place_of_count.clone()]).collect(),
            };
            if store.commit(change).await? {
                return Ok(rows.len());
            }
        }
    }
}

fn read_entry(key: String, text: &str) -> Result<MemoryEntry> {
    match serde_json::from_str(text) {
        Ok(Stored {
            version: VERSION,
            value: Some(value),
            updated_at,
        }) => Ok(MemoryEntry {
            key,
            value,
            updated_at,
        }),
        _ => {
            let key = excerpt(&key);
            let error = error!(
                StoreFailed,
                "the memory's entry \"{key}\" is damaged, or from a newer release"
            );
            Err(error.hint("Update Waypost, or delete the entry."))
        }
    }
}
