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
    let mut digits = vec![0; bytes.len() * 2];
    let written = digits.as_mut_slice();
    for at in 0..written.len() {
        written[at] = b"0123456789abcdef"[usize::from(bytes[at / 2] >> (4 - at % 2 * 4) & 15)];
    }
    String::from_utf8(digits).unwrap_or_default()
}

pub fn sha256(text: &str) -> [u8; 32] {
    Sha256::digest(text).into()
}
