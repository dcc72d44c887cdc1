//! Work on text that needs large tables, for native builds. Wasm builds use `web/text.rs`.

use base64::{Engine, engine::general_purpose::STANDARD};

pub fn base64(bytes: &[u8]) -> String {
    STANDARD.encode(bytes)
}

pub fn parse_float(text: &str) -> Option<f64> {
    text.parse().ok()
}

pub fn print_float(number: f64) -> String {
    number.to_string()
}

pub fn lower_case(text: &str) -> String {
    text.to_lowercase()
}
