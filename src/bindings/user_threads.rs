//! The part of a store that holds one user's threads, under the setting `threadsPerUser`.

use std::rc::Rc;

use futures::FutureExt;
use wasm_bindgen::prelude::*;

use crate::{
    graph::DUE_PREFIX,
    host::{Change, Store, Work, form},
    web::WebStore,
};

#[wasm_bindgen(raw_module = "../../js/platform/index.ts")]
extern "C" {
    #[wasm_bindgen(js_name = storePartId)]
    fn store_part_id(store: &JsValue, prefix: &str) -> usize;
}

/// A thread's keys begin with `thread/`, `log/`, `title/`, `inbox/` or `mail/`, so none reaches
/// into this prefix from outside, and none is taken for one of the user's other records. The user's
/// id is escaped, so no prefix begins with another.
pub struct UserThreads {
    store: WebStore,
    user: String,
    prefix: Rc<str>,
}

impl UserThreads {
    pub fn new(store: WebStore, user: &str) -> Self {
        Self {
            store,
            user: user.into(),
            prefix: format!("user/{}/", form::escape(user)).into(),
        }
    }

    /// All users share the index of threads that are due, so that one waker can serve them all.
    fn prefix_for(&self, key: &str) -> Rc<str> {
        match key.starts_with(DUE_PREFIX) {
            true => Rc::default(),
            false => self.prefix.clone(),
        }
    }

    fn whole_key(&self, key: &str) -> String {
        [&self.prefix_for(key), key].concat()
    }
}

impl Store for UserThreads {
    fn id(&self) -> Option<usize> {
        Some(store_part_id(&self.store.0, &self.prefix))
    }

    fn owner(&self) -> Option<&str> {
        Some(&self.user)
    }

    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        self.store.get(&self.whole_key(key))
    }

    fn list(
        &self,
        prefix: &str,
        after: Option<&str>,
        limit: Option<usize>,
    ) -> Work<'static, Vec<(String, String)>> {
        let after = after.map(|after| self.whole_key(after));
        let listed = self
            .store
            .list(&self.whole_key(prefix), after.as_deref(), limit);
        let own_prefix = self.prefix_for(prefix);
        let shortened = move |(key, value): (String, String)| match key.strip_prefix(&*own_prefix) {
            Some(key) => Ok((key.to_owned(), value)),
            None => Err(error!(
                StoreFailed,
                "the store failed: list() gave a key that lacks the prefix"
            )),
        };
        async move { listed.await?.into_iter().map(shortened).collect() }.boxed_local()
    }

    fn commit(&self, change: Change) -> Work<'static, bool> {
        self.store.commit(Change {
            expect: change
                .expect
                .into_iter()
                .map(|(key, value)| (self.whole_key(&key), value))
                .collect(),
            put: change
                .put
                .into_iter()
                .map(|(key, value)| (self.whole_key(&key), value))
                .collect(),
            delete: change
                .delete
                .iter()
                .map(|key| self.whole_key(key))
                .collect(),
        })
    }
}
