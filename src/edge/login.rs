//! The two documents that providers and browsers fetch with no credential.

use worker::{Request, Response};

use super::http;
use crate::error::Result;

fn origin_of(request: &Request) -> Result<String> {
    Ok(request.url()?.origin().ascii_serialization())
}

pub fn callback_url(request: &Request) -> Result<String> {
    Ok(origin_of(request)? + "/oauth/callback")
}

pub fn callback_page() -> Result<Response> {
    let mut response = http::typed(Response::ok(include_str!("../../js/callback.html"))?, "text/html; charset=utf-8")?;
    let policy = "default-src 'none'; script-src 'unsafe-inline'; frame-ancestors 'none'";
    response.headers_mut().set("content-security-policy", policy)?;
    Ok(response)
}

/// For `oauth.clientMetadataUrl`.
pub fn client_document(request: &Request) -> Result<Response> {
    let document = object! {
        "client_id": origin_of(request)? + "/oauth/client.json",
        "client_name": "Waypost",
        "redirect_uris": [callback_url(request)?],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    };
    Ok(http::json_response(&document.end())?)
}
