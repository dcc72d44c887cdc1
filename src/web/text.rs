//! Work on text by the platform. Rust's own routines would add their tables to the download.

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = Number)]
    fn number(text: &str) -> f64;
    #[wasm_bindgen(js_name = String)]
    pub fn print_float(number: f64) -> String;
    fn btoa(bytes: &str) -> String;
}

pub fn base64(bytes: &[u8]) -> String {
    btoa(&bytes.iter().copied().map(char::from).collect::<String>())
}

pub fn parse_float(text: &str) -> Option<f64> {
    Some(number(text)).filter(|number| !text.is_empty() && !number.is_nan())
}

pub fn lower_case(text: &str) -> String {
    js_sys::JsString::from(text).to_lower_case().into()
}
