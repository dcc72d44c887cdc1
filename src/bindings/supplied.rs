//! The live things among an agent's options, or those of a `ctx.model`.

use std::rc::Rc;

use futures::{StreamExt, stream};
use js_sys::{Function, Promise};
use wasm_bindgen::prelude::*;

use super::{
    context::CoreContext,
    convert::{handler, json_of, options, returned},
    sandbox::WebSandbox,
};
use crate::{
    agent::{Supplied, SuppliedFunction},
    error::{Code, Result},
    host::OnDrop,
    model::{ModelFunction, Pieces, SuppliedModels},
    settings::Setting,
    web::{
        WebHost,
        platform::{Job, Runtime, caught},
    },
};

#[wasm_bindgen]
extern "C" {
    /// `Supply` in `js/model/supply.ts`.
    pub type Supply;
    #[wasm_bindgen(method, getter)]
    fn handlers(this: &Supply) -> Vec<Function>;
    #[wasm_bindgen(method, getter)]
    fn functions(this: &Supply) -> Vec<Function>;
    #[wasm_bindgen(method, getter)]
    fn bindings(this: &Supply) -> Vec<Runtime>;
    #[wasm_bindgen(method, getter)]
    fn models(this: &Supply) -> Vec<FunctionModel>;
    #[wasm_bindgen(method, getter)]
    fn sandboxes(this: &Supply) -> Vec<WebSandbox>;

    /// `FunctionModel` in `js/model/function.ts`.
    #[derive(Clone)]
    type FunctionModel;
    #[wasm_bindgen(method, getter, js_name = aiSdkProvider)]
    fn ai_sdk_provider(this: &FunctionModel) -> Option<String>;
    #[wasm_bindgen(method)]
    fn ask(this: &FunctionModel, request: &str) -> Reply;

    #[derive(Clone)]
    type Reply;
    /// Resolves to a piece's JSON, or to `undefined` at the end.
    #[wasm_bindgen(method)]
    fn next(this: &Reply) -> Job;
    #[wasm_bindgen(method, catch)]
    fn close(this: &Reply) -> Result<(), JsValue>;
}

impl Supply {
    /// `config` has the limits that hold for a binding's replies.
    pub fn read(&self, config: &Setting) -> Result<Supplied> {
        let bindings = self
            .bindings()
            .into_iter()
            .map(|runtime| WebHost::create(runtime, config));
        Ok(Supplied {
            handlers: self
                .handlers()
                .into_iter()
                .map(|function| handler(function, Code::ToolFailed))
                .collect(),
            functions: self.functions().into_iter().map(with_context).collect(),
            models: SuppliedModels {
                functions: self.models().into_iter().map(model_function).collect(),
                bindings: bindings.collect::<Result<_>>()?,
            },
            sandboxes: (self.sandboxes().into_iter())
                .map(|sandbox| Rc::new(sandbox) as _)
                .collect(),
            only_checks: false,
        })
    }
}

fn with_context(function: Function) -> SuppliedFunction {
    Rc::new(move |input, app, code| {
        let context = JsValue::from(CoreContext::new(app));
        let given = returned(
            function.call2(&JsValue::NULL, &input.text().into(), &context),
            code,
        );
        Box::pin(async move {
            given
                .await
                .map_err(|error| error.within("the app's function failed"))
        })
    })
}

fn model_function(model: FunctionModel) -> ModelFunction {
    ModelFunction {
        ai_sdk_provider: model.ai_sdk_provider(),
        call: Rc::new(move |request| ask(&model, request)),
    }
}

fn ask(model: &FunctionModel, request: &str) -> Pieces {
    // The app's own `fetch` cannot be seen, so a call of its model counts as one request.
    #[cfg(feature = "worker")]
    if let Some(meter) = crate::web::meter::Meter::current() {
        let (model, request) = (model.clone(), request.to_owned());
        let counted = stream::once(meter.place());
        return counted
            .flat_map(move |_| pieces(model.ask(&request)))
            .boxed_local();
    }
    pieces(model.ask(request))
}

fn pieces(reply: Reply) -> Pieces {
    let unwanted = reply.clone();
    let close = OnDrop::new(move || _ = unwanted.close());
    let next = |(reply, close): (Reply, _)| async move {
        let piece = match reply.next().finished().await {
            Ok(end) if end.is_undefined() => return None,
            piece => piece
                .map(|piece| json_of(&piece))
                .map_err(|thrown| caught(thrown, Code::ModelError)),
        };
        Some((piece, (reply, close)))
    };
    stream::unfold((reply, close), next).boxed_local()
}

#[wasm_bindgen]
impl CoreContext {
    pub fn model(&self, request: String, supply: &Supply) -> Result<Promise> {
        let supplied = supply.read(&Setting::new("", None))?;
        Ok(self.while_open(self.app.call_model(&options("", request), &supplied)?))
    }

    #[wasm_bindgen(js_name = chooseModel)]
    pub fn choose_model(&self, setting: String, supply: &Supply) -> Result<()> {
        let supplied = supply.read(&Setting::new("", None))?;
        self.app
            .choose_models(&options("model", setting), &supplied)
    }
}
