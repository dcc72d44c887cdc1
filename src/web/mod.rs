//! The host traits on web-standard APIs, for both wasm builds.

mod host;
pub mod platform;
mod store;

pub use host::WebHost;
pub use store::WebStore;
