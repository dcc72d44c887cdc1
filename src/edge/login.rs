//! The Worker's side of an OAuth login: the redirect URL, the page at that URL, and the client's
//! metadata. Browsers and providers fetch the last two with no credential.

use serde::Serialize;
use worker::{Request, Response};

use super::{http, mcp, rules::Rules};
use crate::error::Result;

/// `address` is the Worker's own, with the path that it is mounted under.
fn callback_url(address: &str) -> String {
    format!("{address}/oauth/callback")
}

/// An app on another origin needs a callback page of its own, so the caller may choose one. Its
/// origin must be trusted, because the authorization code is sent there.
pub fn redirect_url(
    request: &Request,
    address: &str,
    chosen: Option<String>,
    rules: &Rules,
) -> Result<String> {
    let (Some(chosen), own) = (chosen, http::own_origin(request)?) else {
        return Ok(callback_url(address));
    };
    let url = rules
        .host
        .parse_url(&chosen, None)
        .filter(|url| rules.authenticator().trusts(&url.origin, &own));
    url.map(|url| url.href).ok_or_else(|| {
        error!(
            InvalidInput,
            "the origin of `redirectUrl` is not in worker.origins"
        )
    })
}

pub fn callback_page() -> Result<Response> {
    let mut response = http::with_content_type(
        Response::ok(include_str!("../../js/callback.html"))?,
        "text/html; charset=utf-8",
    )?;
    let policy = "default-src 'none'; script-src 'unsafe-inline'; frame-ancestors 'none'";
    response
        .headers_mut()
        .set("content-security-policy", policy)?;
    Ok(response)
}

/// An OAuth Client ID Metadata Document.
#[derive(Serialize)]
struct ClientMetadata<'a> {
    client_id: String,
    client_name: &'a str,
    redirect_uris: &'a [String],
    grant_types: &'a [&'a str],
    response_types: &'a [&'a str],
    token_endpoint_auth_method: &'a str,
}

/// The document that `oauth.clientMetadataUrl` can point to.
pub fn client_document(address: &str, has_gateway: bool) -> Result<Response> {
    let mut redirect_uris = vec![callback_url(address)];
    redirect_uris.extend(has_gateway.then(|| mcp::callback_url(address)));
    let document = ClientMetadata {
        client_id: format!("{address}/oauth/client.json"),
        client_name: "Waypost",
        redirect_uris: &redirect_uris,
        grant_types: &["authorization_code", "refresh_token"],
        response_types: &["code"],
        token_endpoint_auth_method: "none",
    };
    Ok(http::json_response(&document)?)
}
