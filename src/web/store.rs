//! A store written in JavaScript.

use futures::FutureExt;
use js_sys::{Array, Promise};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;

use super::platform::{self, caught};
use crate::{
    error::Code,
    host::{Change, Store, Work},
};

pub struct WebStore(pub JsValue);

fn settled<T: 'static>(promise: Promise, read: fn(JsValue) -> T) -> Work<'static, T> {
    let failed = |thrown| caught(thrown, Code::StoreFailed).within("the store failed");
    JsFuture::from(promise).map(move |outcome| outcome.map(read).map_err(failed)).boxed_local()
}

impl Store for WebStore {
    fn get(&self, key: &str) -> Work<'static, Option<String>> {
        settled(platform::store_get(&self.0, key), |value| value.as_string())
    }

    fn list(&self, prefix: &str, after: Option<&str>, limit: Option<usize>) -> Work<'static, Vec<(String, String)>> {
        settled(platform::store_list(&self.0, prefix, after, limit.map(|limit| limit as u32)), |flat| {
            let flat: Array = flat.unchecked_into();
            let text = |index| flat.get(index).as_string().unwrap_or_default();
            (0..flat.length() / 2).map(|pair| (text(pair * 2), text(pair * 2 + 1))).collect()
        })
    }

    fn commit(&self, change: Change) -> Work<'static, bool> {
        let pair =
            |key: &str, value: Option<&str>| Array::of2(&key.into(), &value.map_or(JsValue::NULL, JsValue::from));
        let expect = change.expect.iter().map(|(key, value)| pair(key, value.as_deref())).collect();
        let put = change.put.iter().map(|(key, value)| pair(key, Some(value))).collect();
        let delete = change.delete.iter().map(JsValue::from).collect();
        settled(platform::store_commit(&self.0, &expect, &put, &delete), |applied| applied.is_truthy())
    }
}
