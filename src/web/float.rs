//! Floats to and from text, by the platform. Rust's own routines would add their tables to the download.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn number(text: &str) -> f64;
    #[wasm_bindgen(js_name = String)]
    pub fn print(number: f64) -> String;
}

pub fn parse(text: &str) -> Option<f64> {
    Some(number(text)).filter(|number| !text.is_empty() && !number.is_nan())
}
