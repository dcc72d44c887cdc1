//! The Worker's fetch handler: which of its parts a request is for.

use worker::{Request, Response};

use super::{api, http, login, mcp, relay, service::Service};
use crate::{error::Result, gateway::http::METADATA_PATH, json::Json};

const API: &str = "/api/";
const PAGES: [&str; 3] = ["/relay", "/oauth/callback", "/oauth/client.json"];

/// The part of a path that is the Worker's own. A router in front may or may not have taken off the
/// rest. With no `base_path` to go by, it begins where one of the Worker's routes does.
fn own_path<'a>(path: &'a str, base_path: Option<&str>, has_gateway: bool) -> &'a str {
    let start = match base_path {
        Some(base) => path
            .strip_prefix(base)
            .filter(|rest| rest.starts_with('/'))
            .map(|_| base.len()),
        None => path
            .find("/api/v1/")
            .or_else(|| start_of_gateway(path).filter(|_| has_gateway))
            .or_else(|| {
                PAGES
                    .iter()
                    .find_map(|page| Some(path.strip_suffix(page)?.len()))
            }),
    };
    &path[start.unwrap_or(0)..]
}

fn start_of_gateway(path: &str) -> Option<usize> {
    let mut starts = path.match_indices(mcp::PATH).map(|(start, _)| start);
    starts.find(|start| mcp::owns(&path[*start..]))
}

pub async fn serve(
    service: &Service,
    request: Request,
    acting_for: Option<Json>,
) -> Result<Response> {
    let (whole, base_path) = (request.path(), service.code.base_path());
    // Without a gateway, `/mcp` may be the path that the whole Worker is mounted under.
    let has_gateway = service.rules().is_ok_and(|rules| rules.gateway.is_some());
    let path = own_path(
        &whole,
        base_path.as_deref().filter(|_| acting_for.is_none()),
        has_gateway,
    );
    let base_path = base_path
        .as_deref()
        .unwrap_or(&whole[..whole.len() - path.len()]);
    let address = http::own_origin(&request)? + base_path;
    match path {
        "/relay" => relay::serve(service, &request).await,
        "/oauth/callback" => login::callback_page(),
        "/oauth/client.json" => login::client_document(&address, has_gateway),
        _ if mcp::owns(path) || whole.starts_with(METADATA_PATH) => {
            mcp::serve(service, request, path, &address).await
        }
        _ if path.starts_with(API) => {
            let incoming = api::Incoming {
                request,
                path,
                address: &address,
                acting_for,
            };
            api::serve(service, incoming).await
        }
        _ => Err(error!(NotFound, "there is no such route")),
    }
}
