//! What `js/worker` calls: the fetch handler, and the two kinds of Durable Object.

use std::rc::Rc;

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use worker::{Env, Response, State, web_sys, worker_sys::DurableObjectState};

use super::{
    api::chat,
    code::AppCode,
    front, http,
    service::Service,
    thread::{self, ThreadObject},
    user::UserObject,
};
use crate::{bindings::promise, error::Result, json::Json};

fn respond(work: impl Future<Output = Result<Response>> + 'static) -> Promise {
    promise(Box::pin(async {
        let response = work.await.or_else(|error| http::error_response(&error))?;
        Ok(web_sys::Response::from(response).into())
    }))
}

#[wasm_bindgen]
pub struct CoreService(Rc<Service>);

#[wasm_bindgen]
impl CoreService {
    #[wasm_bindgen(constructor)]
    pub fn new(code: AppCode, env: Env) -> Self {
        Self(Rc::new(Service::new(code, env)))
    }

    /// `acting_for` is set if the app's own code is the caller. It is the JSON of a user, or `null`.
    pub fn fetch(&self, request: web_sys::Request, acting_for: Option<String>) -> Promise {
        let service = self.0.clone();
        respond(async move {
            front::serve(&service, request.into(), acting_for.map(Json::trusted)).await
        })
    }

    /// For a request that a chat route makes. `caller` is as that route was given it.
    #[wasm_bindgen(js_name = fetchForChat)]
    pub fn fetch_for_chat(
        &self,
        request: web_sys::Request,
        chat_request: web_sys::Request,
        caller: String,
    ) -> Promise {
        let service = self.0.clone();
        respond(
            async move { chat::serve_own(&service, request.into(), chat_request, caller).await },
        )
    }

    #[wasm_bindgen(js_name = hasMessages)]
    pub fn has_messages(&self, graph: Option<String>, caller: String) -> Promise {
        let service = self.0.clone();
        promise(Box::pin(async move {
            Ok(chat::has_messages(&service, graph, caller).await?.into())
        }))
    }

    pub fn thread(&self, state: DurableObjectState) -> CoreThread {
        CoreThread(ThreadObject::new(
            State::from(state).storage(),
            self.0.clone(),
        ))
    }

    pub fn user(&self, state: DurableObjectState) -> CoreUser {
        CoreUser(Rc::new(UserObject::new(&State::from(state).storage())))
    }
}

#[wasm_bindgen]
pub struct CoreThread(Rc<ThreadObject>);

#[wasm_bindgen]
impl CoreThread {
    pub fn fetch(&self, request: web_sys::Request) -> Promise {
        respond(thread::serve(self.0.clone(), request.into()))
    }

    pub fn alarm(&self) -> Promise {
        let object = self.0.clone();
        promise(Box::pin(async move {
            object.on_alarm().await.map(|()| JsValue::UNDEFINED)
        }))
    }
}

#[wasm_bindgen]
pub struct CoreUser(Rc<UserObject>);

#[wasm_bindgen]
impl CoreUser {
    pub fn fetch(&self, request: web_sys::Request) -> Promise {
        let object = self.0.clone();
        respond(async move { object.serve(request.into()).await })
    }
}
