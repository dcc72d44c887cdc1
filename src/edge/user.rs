//! The Durable Object that stores one user's logins, and the store by which any isolate reaches it.

use std::rc::Rc;

use worker::{DurableObject, Env, Method, Request, RequestInit, Response, State, durable_object};

use super::{http, storage};
use crate::{
    error::{Error, Result},
    host::{Change, Store, Work},
    json::{Fields, Json, Object},
};

#[durable_object(fetch)]
pub struct WaypostUser {
    store: Rc<dyn Store>,
}

impl DurableObject for WaypostUser {
    fn new(state: State, _: Env) -> Self {
        Self { store: storage::store_of(&state) }
    }

    async fn fetch(&self, mut request: Request) -> worker::Result<Response> {
        let reply = match self.perform(Json::trusted(request.text().await?).fields()).await {
            Ok(value) => object! { "value": value },
            Err(error) => object! { "error": error },
        };
        http::json_response(&reply.end())
    }
}

impl WaypostUser {
    async fn perform(&self, operation: Fields) -> Result<Json> {
        if let Some(key) = operation.string("get") {
            return Ok(Json::of(&self.store.get(&key).await?));
        }
        if let Some(prefix) = operation.string("list") {
            let limit = operation.count("limit").map(|limit| limit as usize);
            let entries = self.store.list(&prefix, operation.string("after").as_deref(), limit).await?;
            return Ok(object_of(&entries).end());
        }
        let expect = operation.fields("expect").0.into_iter().map(|(key, value)| (key, value.string())).collect();
        let change = Change { expect, put: entries_of(operation.fields("put")), delete: operation.strings("delete") };
        Ok(Json::of(&self.store.commit(change).await?))
    }
}

fn object_of(entries: &[(String, String)]) -> Object {
    entries.iter().fold(Object::new(), |all, (key, value)| all.with(key, value))
}

fn entries_of(fields: Fields) -> Vec<(String, String)> {
    fields.0.into_iter().map(|(key, value)| (key, value.plain())).collect()
}

pub struct UserStore {
    env: Env,
    user: String,
}

impl UserStore {
    pub fn new(env: &Env, user: &str) -> Self {
        Self { env: env.clone(), user: user.into() }
    }

    fn ask<T: 'static>(&self, operation: Object, read: fn(Json) -> T) -> Work<'static, T> {
        let object = storage::object(&self.env, "USERS", &self.user);
        Box::pin(async move {
            let mut init = RequestInit::new();
            init.with_method(Method::Post).with_body(Some(operation.end().text().into()));
            let mut response = object?.fetch_with_request(Request::new_with_init("http://user/", &init)?).await?;
            let reply = Json::trusted(response.text().await?).fields();
            reply
                .exact("value")
                .map(read)
                .ok_or_else(|| Error::from_json(&reply.get("error").unwrap_or_else(Json::null)))
        })
    }
}

impl Store for UserStore {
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
