//! Helpers over the Workers runtime's `Request` and `Response`. They know nothing of the routes.

mod request;
mod response;

pub use request::{
    body_text, check_length, header, own_origin, path_parameter, query, query_count, query_flag,
};
pub use response::{
    EmptyReply, challenge, error_response, event_stream, json_response, plain_error_response,
    preflight, with_content_type, wrong_method,
};
