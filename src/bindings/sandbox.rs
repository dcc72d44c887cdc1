//! The sandbox of `waypost/code`, as the core uses it.

use wasm_bindgen::prelude::*;

use super::convert::json_of;
use crate::{
    error::Code,
    host::{Advance, Cue, Sandbox, Script, ScriptEnd, Work},
    web::platform::{Job, caught},
};

#[wasm_bindgen]
extern "C" {
    /// What `codeMode()` gives.
    pub type WebSandbox;
    /// Resolves to a [`WebScript`].
    #[wasm_bindgen(method, js_name = "~load")]
    fn load_script(this: &WebSandbox, code: &str, seed: u32) -> Job;

    /// `Script` in `js/code/script.ts`. Each method gives the JSON of an [`Advance`].
    type WebScript;
    #[wasm_bindgen(method, catch)]
    fn begin(this: &WebScript, now: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn resolve(this: &WebScript, now: f64, call: usize, value: &str) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn reject(this: &WebScript, now: f64, call: usize, error: &str) -> Result<JsValue, JsValue>;
}

impl Sandbox for WebSandbox {
    fn load(&self, code: &str, seed: u32) -> Work<'static, Box<dyn Script>> {
        let loading = self.load_script(code, seed).finished();
        Box::pin(async {
            let script = loading
                .await
                .map_err(|thrown| caught(thrown, Code::Internal))?;
            Ok(Box::new(script.unchecked_into::<WebScript>()) as Box<dyn Script>)
        })
    }
}

impl Script for WebScript {
    fn advance(&self, cue: Cue, now: u64) -> Advance {
        let advance = match cue {
            Cue::Begin => self.begin(now as f64),
            Cue::Resolve { call, value } => self.resolve(now as f64, call, value.text()),
            Cue::Reject { call, error } => self.reject(now as f64, call, error.text()),
        };
        let advance = advance.ok().and_then(|text| json_of(&text).decode().ok());
        advance.unwrap_or_else(|| Advance {
            calls: Vec::new(),
            logs: Vec::new(),
            end: Some(ScriptEnd::Failed("Its sandbox broke down.".into())),
        })
    }
}
