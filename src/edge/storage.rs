//! What the two kinds of Durable Object have in common.

use std::rc::Rc;

use wasm_bindgen::prelude::*;
use worker::{Env, State, Stub};

use crate::{error::Result, host::Store, web::WebStore};

#[wasm_bindgen(raw_module = "../../js/stores/durable-object.ts")]
extern "C" {
    #[wasm_bindgen(js_name = durableObjectStore)]
    fn durable_object_store(storage: &JsValue) -> JsValue;
}

pub fn store_of(state: &State) -> Rc<dyn Store> {
    Rc::new(WebStore(durable_object_store(state.storage().as_raw())))
}

/// A stub belongs to the request that made it, so none is kept.
pub fn object(env: &Env, binding: &str, name: &str) -> Result<Stub> {
    let missing = |_| error!(InvalidConfig, "the Durable Object binding {binding} is missing");
    Ok(env.durable_object(binding).map_err(missing)?.id_from_name(name)?.get_stub()?)
}
