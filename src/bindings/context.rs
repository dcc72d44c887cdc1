//! What a `ctx` of the package's asks of the core.

use futures::FutureExt;
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::convert::{options, promise, returned};
use crate::{
    agent::{AppContext, Call},
    error::{Code, Result},
    graph::{Origin, Stop, Within, event::TaskEvent},
    host::{Caller, Work},
    json::Json,
    web::caller,
};

#[wasm_bindgen]
pub struct CoreContext {
    pub(super) app: AppContext,
    /// Where the function itself runs, which for a tool or a hook is inside an effect.
    outside_steps: Within,
    /// What the function asks for counts against the run that called it.
    metered: Caller,
}

impl CoreContext {
    pub fn new(app: AppContext) -> Self {
        Self {
            outside_steps: app.context.origin().within.clone(),
            metered: caller::metered(),
            app,
        }
    }
}

#[wasm_bindgen]
impl CoreContext {
    /// Resolves to `undefined` if the attempt is over first.
    pub(super) fn while_open(&self, work: Work<'static, Json>) -> Promise {
        let closed = self.app.context.closed().clone();
        let outcome = async move {
            Ok(closed
                .unless_raised(work)
                .await
                .transpose()?
                .map(|json| json.text().to_owned())
                .into())
        };
        promise(self.metered.over(outcome.boxed_local()))
    }

    /// Says where the next effect comes from: see `js/graph/origin.ts`.
    #[wasm_bindgen(js_name = setOrigin)]
    pub fn set_origin(
        &mut self,
        step: Option<String>,
        is_known: bool,
        follows_unrecorded_wait: bool,
    ) {
        let within = match step {
            Some(key) => Within::Step(key),
            None if is_known => self.outside_steps.clone(),
            None => Within::Unknown,
        };
        self.app.context = self.app.context.with_origin(Origin {
            within,
            follows_unrecorded_wait,
        });
    }

    /// The members of `ctx` that are plain data.
    pub fn about(&self) -> String {
        let context = &self.app.context;
        object! {
            "thread": context.thread(), "error": context.error(), "user": self.app.user(),
            "context": context.invocation().context, "toolCallId": context.tool_call_id(),
        }
        .into_text()
    }

    pub fn memory(&self, request: String) -> Result<Promise> {
        Ok(self.while_open(self.app.use_memory(&options("", request))?))
    }

    pub fn stop(&self, request: String) -> Result<()> {
        let request = options("", request);
        self.app.context.stop_here(Stop {
            code: request.get("code").text()?,
            data: request.get("data").json(),
        });
        Ok(())
    }

    pub fn call(&self, request: String) -> Result<Promise> {
        let request = options("", request);
        let arguments = request
            .get("arguments")
            .json()
            .unwrap_or_else(|| object! {}.end());
        let mut call = Call::new(&self.app, &request.get("name").text()?, arguments)?;
        call.timeout_ms = request.get("timeoutMs").positive()?;
        Ok(self.while_open(call.run()))
    }

    /// `work` is given the step's key.
    pub fn step(&self, name: &str, work: Function) -> Promise {
        let effect = self.app.context.effect("step", name, None);
        let key = JsValue::from(effect.key());
        self.while_open(
            async move {
                effect
                    .step(|_| returned(work.call1(&JsValue::NULL, &key), Code::NodeFailed))
                    .await
            }
            .boxed_local(),
        )
    }

    pub fn interrupt(&self, value: String) -> Promise {
        let value = Json::trusted(value);
        let effect = self.app.context.effect("interrupt", "", Some(&value));
        self.while_open(async move { Ok(effect.interrupt(&value).await) }.boxed_local())
    }

    pub fn sleep(&self, ms: f64) -> Result<Promise> {
        Ok(self.while_open(self.app.context.sleep(ms as u64)?))
    }

    #[wasm_bindgen(js_name = waitFor)]
    pub fn wait_for(&self, name: &str, timeout_ms: Option<f64>) -> Result<Promise> {
        let timeout_ms = timeout_ms.map(|ms| ms as u64);
        Ok(self.while_open(self.app.context.wait_for(name, timeout_ms)?))
    }

    /// Gives a promise only if the reader has fallen behind.
    pub fn emit(&self, data: String) -> Option<Promise> {
        let (context, data) = (self.app.context.clone(), Json::trusted(data));
        context.emit_or_drop(&TaskEvent::Custom { data: &data });
        let is_behind = context.is_reader_behind();
        is_behind.then(|| {
            self.while_open(
                async move { context.wait_for_room().map(|()| Ok(Json::null())).await }
                    .boxed_local(),
            )
        })
    }
}
