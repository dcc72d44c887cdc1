//! Short names for long things.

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
    let mut text = String::with_capacity(bytes.len() * 2);
    for byte in bytes {
        for digit in [byte / 16, byte % 16] {
            text.push(b"0123456789abcdef"[usize::from(digit)].into());
        }
    }
    text
}

pub fn sha256(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}
