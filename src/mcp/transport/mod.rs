//! Moving text to a server and back. A transport knows nothing of what the text says.

mod http;
mod sse;
mod stdio;

use futures::stream::LocalBoxStream;

pub use http::HttpEndpoint;
pub use sse::open_sse;
pub use stdio::open_stdio;

use crate::{error::Result, host::Process};

pub enum Transport {
    /// Each request has a reply of its own.
    Streamable(HttpEndpoint),
    /// Requests are posted here, and all answers come on one stream.
    Sse(HttpEndpoint),
    Stdio(Box<dyn Process>),
}

/// The one stream of a transport that has one. It ends with an error that says why.
pub type Inbound = LocalBoxStream<'static, Result<String>>;
