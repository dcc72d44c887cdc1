//! The routes that the user's view of the hub answers.

use std::rc::Rc;

use serde::Serialize;
use worker::Response;

use super::{ApiRequest, MAX_PAGE};
use crate::{
    edge::{
        body::{
            AcceptToolsBody, CallBody, FinishLoginBody, GetPromptBody, LoginBody, ReadResourceBody,
        },
        gate::Deed,
        http::{self, EmptyReply, json_response},
        login,
        routes::HubRoute,
    },
    error::Result,
    hub::{CallRequest, DEFAULT_FOUND, Filter, Hub, MemoryRequest},
    json::Json,
    mcp::{CallOptions, Listing},
    settings::worker::AccessAction,
};

#[derive(Serialize)]
struct LoginReply {
    /// Where to send the user.
    url: String,
}

#[derive(Serialize)]
struct FinishLoginReply {
    server: String,
}

impl ApiRequest<'_> {
    pub(super) async fn answer_from_hub(
        &mut self,
        hub: &Rc<Hub>,
        route: HubRoute,
    ) -> Result<Response> {
        let (gate, name) = (self.gate, &self.parameter(0).to_owned());
        let reply = match route {
            HubRoute::Servers => {
                gate.check(Deed::of(AccessAction::Read)).await?;
                // A required server that is down is the very thing that `/servers` should show.
                _ = hub.connect().await;
                hub.tools(&Filter::default()).await?;
                hub.status_with_own()
            }
            HubRoute::Refresh => {
                gate.check(Deed::of(AccessAction::Read)).await?;
                hub.refresh().await?;
                Json::encode(&EmptyReply {})
            }
            HubRoute::Memory => {
                gate.check(Deed::of(AccessAction::Read)).await?;
                hub.memory(None).perform(MemoryRequest::List).await?
            }
            HubRoute::Forget => {
                gate.check(Deed::of(AccessAction::Delete)).await?;
                let request = MemoryRequest::Delete { key: name.clone() };
                object! { "deleted": hub.memory(None).perform(request).await? }.end()
            }
            HubRoute::Login => {
                gate.check(Deed::login(Some(name))).await?;
                let body: LoginBody = self.body().await?;
                let redirect_url = login::redirect_url(
                    &self.request,
                    self.address,
                    body.redirect_url,
                    gate.rules,
                )?;
                Json::encode(&LoginReply {
                    url: hub.client(name)?.login(Some(redirect_url)).await?,
                })
            }
            HubRoute::FinishLogin => {
                gate.check(Deed::login(None)).await?;
                let body: FinishLoginBody = self.body().await?;
                Json::encode(&FinishLoginReply {
                    server: hub.finish_login(&body.url).await?,
                })
            }
            HubRoute::Logout => {
                gate.check(Deed::login(Some(name))).await?;
                hub.logout(name).await?;
                Json::encode(&EmptyReply {})
            }
            HubRoute::ToolChanges => {
                gate.check(Deed::using_server(hub, name)).await?;
                Json::encode(&hub.tool_changes(name).await?)
            }
            HubRoute::AcceptTools => {
                gate.check(Deed::using_server(hub, name).approved(true))
                    .await?;
                let body: AcceptToolsBody = self.body().await?;
                hub.accept_tools(name, body.accepted).await?;
                Json::encode(&EmptyReply {})
            }
            HubRoute::Tools => self.list_tools(hub).await?,
            HubRoute::Call => self.call(hub, name).await?,
            HubRoute::List(listing) => self.list(hub, listing).await?,
            HubRoute::ReadResource => {
                gate.check(Deed::using_server(hub, name)).await?;
                let body: ReadResourceBody = self.body().await?;
                hub.client(name)?
                    .read_resource(&body.uri, &self.call_options())
                    .await?
            }
            HubRoute::GetPrompt => {
                gate.check(Deed::using_server(hub, name)).await?;
                let body: GetPromptBody = self.body().await?;
                hub.client(name)?
                    .get_prompt(self.parameter(1), body.arguments, &self.call_options())
                    .await?
            }
        };
        Ok(json_response(&reply)?)
    }

    fn call_options(&self) -> CallOptions {
        CallOptions {
            trace: Some(self.trace.clone()),
            ..CallOptions::default()
        }
    }

    async fn call(&mut self, hub: &Rc<Hub>, name: &str) -> Result<Json> {
        let CallBody {
            arguments,
            approved,
        } = self.body().await?;
        if self.gate.restricts() {
            let any = Filter {
                includes_app_only: true,
                ..Filter::default()
            };
            let found = hub.resolve(name, &any).await;
            let deed = match &found {
                Ok(tool) => Deed::using_tool(hub, tool),
                Err(_) => Deed::call(None, Some(name), |_| false),
            };
            self.gate.check(deed.approved(approved)).await?;
            found?;
        }
        let call = CallRequest {
            approved,
            route: None,
            options: self.call_options(),
        };
        hub.call(name, &arguments, call).await
    }

    async fn list_tools(&self, hub: &Rc<Hub>) -> Result<Json> {
        let filter = Filter {
            route: self.query("route"),
            server: self.query("server"),
            includes_app_only: false,
        };
        let limit = http::query_count(&self.request, "limit")?
            .unwrap_or(DEFAULT_FOUND)
            .min(MAX_PAGE) as usize;
        hub.connect().await?;
        let (tools, limit) = match self.query("query") {
            // Some of the best may be tools that the caller is not to see.
            Some(query) if self.gate.restricts() => {
                (hub.search(&query, &filter, MAX_PAGE as usize).await?, limit)
            }
            Some(query) => (hub.search(&query, &filter, limit).await?, limit),
            None => (hub.tools(&filter).await?, usize::MAX),
        };
        let usable = self
            .gate
            .filter(&tools, |tool| Deed::using_tool(hub, tool))
            .await?;
        Ok(hub.describe(&usable.into_iter().take(limit).cloned().collect::<Vec<_>>()))
    }

    async fn list(&self, hub: &Rc<Hub>, listing: Listing) -> Result<Json> {
        let server = self.query("server");
        if let Some(server) = &server {
            self.gate.check(Deed::using_server(hub, server)).await?;
        }
        let items = hub.list(listing, server.as_deref()).await?;
        let with_server = |item: Json| (item.fields().string("server").unwrap_or_default(), item);
        let items: Vec<_> = items.into_iter().map(with_server).collect();
        let usable = self
            .gate
            .filter(&items, |(server, _)| Deed::using_server(hub, server))
            .await?;
        Ok(Json::encode(
            &usable.iter().map(|(_, item)| item).collect::<Vec<_>>(),
        ))
    }
}
