//! Short names for long things.

use std::fmt::Write;

use sha2::{Digest, Sha256};

/// The first `bytes` of SHA-256 over `parts`, in hex. Stored threads and tool names depend on it.
pub fn digest(parts: &[&str], bytes: usize) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    hex(&hasher.finalize()[..bytes])
}

pub fn hex(bytes: &[u8]) -> String {
    let mut text = String::new();
    for byte in bytes {
        _ = write!(text, "{byte:02x}");
    }
    text
}

pub fn sha256(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}
