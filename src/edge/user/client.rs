//! How any isolate reaches a user's object.

use serde::{Serialize, de::DeserializeOwned};
use worker::Env;

use super::message::{LISTED, UserRequest, listed_key};
use crate::{
    edge::durable_object::Address,
    error::{Error, Result},
    graph::{Status, ThreadInfo, ThreadOrder, most_recent},
    host::{Change, Store, Work, form},
    json::{Json, encode_to_string},
};

#[derive(Clone)]
pub struct User {
    env: Env,
    key: String,
}

/// A thread in its user's list. It is stored just as `GET /threads` shows it.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListEntry<'a> {
    #[serde(flatten)]
    info: &'a ThreadInfo,
    #[serde(skip_serializing_if = "Option::is_none")]
    expires_at: Option<u64>,
}

/// An entry as it is read back.
pub struct ListedThread {
    pub thread: String,
    pub graph: Option<String>,
    updated_at: Option<u64>,
    pub has_questions: bool,
    pub json: Json,
}

pub struct ThreadPage {
    pub threads: Vec<ListedThread>,
    /// The `after` of the next page, if there is one.
    pub next: Option<String>,
}

impl User {
    pub fn new(env: &Env, key: &str) -> Self {
        Self {
            env: env.clone(),
            key: key.into(),
        }
    }

    /// Counts a request against the user's rate, and fails if it is one too many.
    pub async fn count_request(&self, per_minute: u64) -> Result<()> {
        let wait_ms: u64 = self.send(UserRequest::CountRequest { per_minute }).await?;
        if wait_ms == 0 {
            return Ok(());
        }
        let mut error = error!(
            RateLimited,
            "more than {per_minute} requests a minute (worker.limits.requestsPerMinute)"
        );
        error.retry_after = Some(wait_ms);
        Err(error)
    }

    /// Puts a thread in the user's list. Fails if `max_running` other threads are running.
    pub async fn list_thread(
        &self,
        info: &ThreadInfo,
        expires_at: Option<u64>,
        max_running: Option<u64>,
    ) -> Result<()> {
        let request = UserRequest::ListThread {
            thread: info.thread.clone(),
            entry: Json::encode(&ListEntry { info, expires_at }),
            is_running: info.status == Status::Running,
            max_running,
        };
        if self.send(request).await? {
            return Ok(());
        }
        let limit = max_running.unwrap_or(0);
        Err(error!(
            RateLimited,
            "{limit} runs are going on already (worker.limits.runsAtOnce)"
        ))
    }

    pub async fn unlist_thread(&self, thread: &str, is_kept: bool) -> Result<()> {
        let thread = thread.into();
        self.send::<bool>(UserRequest::UnlistThread { thread, is_kept })
            .await?;
        Ok(())
    }

    /// Gives threads that must be deleted first. With none, all of the user is gone.
    pub async fn erase(&self) -> Result<Vec<String>> {
        self.send(UserRequest::Erase).await
    }

    pub async fn threads(
        &self,
        order: ThreadOrder,
        after: Option<&str>,
        limit: usize,
    ) -> Result<ThreadPage> {
        let mut threads = match order {
            ThreadOrder::Id => self.listed(after, Some(limit + 1)).await?,
            ThreadOrder::Recent => most_recent(self.listed(None, None).await?, after, |listed| {
                (&listed.thread, listed.updated_at)
            })?,
        };
        let has_more = threads.len() > limit;
        threads.truncate(limit);
        let next = threads
            .last()
            .filter(|_| has_more)
            .map(|last| last.thread.clone());
        Ok(ThreadPage { threads, next })
    }

    /// In order of id.
    async fn listed(&self, after: Option<&str>, limit: Option<usize>) -> Result<Vec<ListedThread>> {
        let entries = self
            .list(LISTED, after.map(listed_key).as_deref(), limit)
            .await?;
        let read = |(key, entry): (String, String)| {
            let json = Json::trusted(entry);
            let fields = json.fields();
            ListedThread {
                thread: form::unescape(&key[LISTED.len()..]),
                graph: fields.string("graph"),
                updated_at: fields.count("updatedAt"),
                has_questions: fields.is("status", "interrupted") && !fields.has("waiting"),
                json,
            }
        };
        Ok(entries.into_iter().map(read).collect())
    }

    fn send<T: DeserializeOwned + 'static>(&self, request: UserRequest) -> Work<'static, T> {
        let user = self.clone();
        Box::pin(async move {
            let reply = user.post(&request).await?;
            reply.decode::<Result<T>>().map_err(unreadable_reply)?
        })
    }

    async fn post(&self, request: &UserRequest) -> Result<Json> {
        let object = Address {
            env: &self.env,
            binding: "USERS",
            name: &self.key,
        };
        let mut response = object
            .post(&encode_to_string(request), request.is_repeatable())
            .await?;
        Ok(Json::trusted(response.text().await?))
    }
}

/// serde's own message is left out, since it may quote a stored token.
fn unreadable_reply(_: serde_json::Error) -> Error {
    error!(Internal, "the reply of a user's object could not be read")
}

impl Store for User {
    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        self.send(UserRequest::Get { key: key.into() })
    }

    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Work<'static, Vec<(String, String)>> {
        self.send(UserRequest::List {
            prefix: prefix.into(),
            after: after.map(String::from),
            limit,
        })
    }

    fn commit(&self, change: Change) -> Work<'static, bool> {
        let Change {
            expect,
            put,
            delete,
        } = change;
        self.send(UserRequest::Commit {
            expect,
            put,
            delete,
        })
    }
}
