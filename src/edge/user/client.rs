//! How any isolate reaches a user's object.

use worker::Env;

use super::{LISTED, entries_of, object_of};
use crate::{
    edge::storage,
    error::{Error, Result},
    host::{Change, Store, Work, form},
    json::{Json, Object},
};

#[derive(Clone)]
pub struct User {
    pub env: Env,
    pub id: String,
}

impl User {
    pub fn new(env: &Env, id: &str) -> Self {
        Self { env: env.clone(), id: id.into() }
    }

    fn ask<T: 'static>(&self, operation: Object, read: fn(Json) -> T) -> Work<'static, T> {
        let user = self.clone();
        Box::pin(async move {
            let mut response = storage::post(&user.env, "USERS", &user.id, "", operation.end().text()).await?;
            let reply = Json::trusted(response.text().await?).fields();
            let failure = || Error::from_json(&reply.get("error").unwrap_or_else(Json::null));
            reply.exact("value").map(read).ok_or_else(failure)
        })
    }

    /// Counts a request against the user's rate.
    pub async fn admit(&self, per_minute: u64) -> Result<()> {
        let wait = self.ask(object! { "admit": per_minute }, |wait| wait.count()).await?.filter(|wait| *wait > 0);
        wait.map_or(Ok(()), |wait| {
            let mut error =
                error!(RateLimited, "more than {per_minute} requests a minute (worker.limits.requestsPerMinute)");
            error.retry_after = Some(wait);
            Err(error)
        })
    }

    /// Puts a thread in the user's list, or with no `entry` takes it out. Refuses a run beyond `limit`.
    pub async fn note(&self, thread: &str, entry: Option<&Object>, limit: Option<u64>) -> Result<()> {
        match self.ask(object! { "note": thread, "entry": entry, "limit": limit }, |is_noted| is_noted.bool()).await? {
            Some(true) => Ok(()),
            _ => {
                Err(error!(RateLimited, "{} runs are going on already (worker.limits.runsAtOnce)", limit.unwrap_or(0)))
            }
        }
    }

    /// In order of id. `next` is what to ask after, if there are more.
    pub async fn threads(&self, after: Option<&str>, limit: usize) -> Result<Json> {
        let after = after.map(|id| format!("{LISTED}{}", form::escape(id)));
        let found = self.list(LISTED, after.as_deref(), Some(limit + 1)).await?;
        let threads: Vec<_> = found.iter().take(limit).map(|(_, entry)| Json::trusted(entry.clone())).collect();
        let next = threads.last().filter(|_| found.len() > limit).and_then(|last| last.fields().get("thread"));
        Ok(object! { "threads": threads, "next": next }.end())
    }
}

impl Store for User {
    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        self.ask(object! { "get": key }, |value| value.string())
    }

    fn list(&self, prefix: &str, after: Option<&str>, limit: Option<usize>) -> Work<'static, Vec<(String, String)>> {
        self.ask(object! { "list": prefix, "after": after, "limit": limit }, |entries| entries_of(entries.fields()))
    }

    fn commit(&self, change: Change) -> Work<'static, bool> {
        let expect = change.expect.iter().fold(Object::new(), |all, (key, value)| all.with(key, &Json::of(value)));
        let operation = object! { "expect": expect, "put": object_of(&change.put), "delete": change.delete };
        self.ask(operation, |applied| applied.bool() == Some(true))
    }
}
