//! Floats to and from text, natively. The wasm builds have `web/float.rs` in this file's place.

pub fn parse(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| !number.is_nan())
}

pub fn print(number: f64) -> String {
    number.to_string()
}
