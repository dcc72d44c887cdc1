//! The Worker: an HTTP API over the hub, with a Durable Object for each thread. `docs/worker.md` has the routes.

mod app;
mod caller;
mod http;
mod login;
mod relay;
mod storage;
mod thread;
mod user;

use percent_encoding::percent_decode_str;
use worker::{Context, Env, Method, Request, Response, event};

use self::app::App;
use crate::{
    error::Result,
    host::Trace,
    hub::{Direct, Filter},
    json::{Json, Object},
    mcp::CallOptions,
};

#[event(start)]
fn start() {
    console_error_panic_hook::set_once();
}

#[event(fetch)]
async fn fetch(request: Request, env: Env, _: Context) -> worker::Result<Response> {
    route(request, &env).await.or_else(|error| http::error_response(&error))
}

async fn route(mut request: Request, env: &Env) -> Result<Response> {
    let path = request.path();
    match path.as_str() {
        "/relay" => return relay::serve(&request, env).await,
        "/oauth/callback" => return login::callback_page(),
        "/oauth/client.json" => return login::client_document(&request),
        _ => {}
    }
    let not_found = || error!(NotFound, "there is no such route");
    let route = path.strip_prefix("/api/v1/").ok_or_else(not_found)?;
    if let Err(refusal) = caller::authenticate(&request, "authorization", env) {
        return http::challenge(&refusal);
    }
    let parts: Vec<_> = route.split('/').map(|part| percent_decode_str(part).decode_utf8_lossy()).collect();
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    let allowed = match parts[..] {
        ["servers" | "tools" | "graphs"] | ["threads", _] => Method::Get,
        ["tools", _] | ["threads", _, "runs"] | ["servers", _, "login" | "logout"] | ["login", "finish"] => {
            Method::Post
        }
        _ => return Err(not_found()),
    };
    if request.method() != allowed {
        return http::wrong_method(&allowed);
    }
    let app = App::of(env)?;
    let hub = &app.hub;
    let reply = match parts[..] {
        ["threads", id, ..] => return thread::forward(&mut request, env, id).await,
        ["servers", name, "login"] => {
            object! { "url": hub.client(name)?.login(Some(login::callback_url(&request)?)).await? }.end()
        }
        ["servers", name, "logout"] => hub.logout(name).await.map(|()| Object::new().end())?,
        ["login", "finish"] => {
            let url = http::json_body(&mut request).await?.get("url").text().map_err(http::blame_caller)?;
            object! { "server": hub.finish_login(&url).await? }.end()
        }
        ["graphs"] => Json::of(&app.graph_names()?),
        ["tools", name] => {
            let body = http::json_body(&mut request).await?;
            body.only("arguments approved").map_err(http::blame_caller)?;
            let arguments = body.get("arguments").json().unwrap_or_else(|| Object::new().end());
            let approved = body.get("approved").flag().map_err(http::blame_caller)?;
            let trace = Some(Trace::of(&*hub.host, request.headers().get("traceparent")?));
            let direct = Direct { approved, route: None, options: CallOptions { trace, ..CallOptions::default() } };
            hub.call(name, &arguments, direct).await?
        }
        ["tools"] => {
            hub.connect().await?;
            let [route, server] = ["route", "server"].map(|name| http::query(&request, name));
            hub.describe(&hub.tools(&Filter { route, server, includes_app_only: false }).await?)
        }
        _ => {
            // A required server that is down is the very thing that this route should show.
            _ = hub.connect().await;
            hub.tools(&Filter::default()).await?;
            hub.status()
        }
    };
    Ok(http::json_response(&reply)?)
}
