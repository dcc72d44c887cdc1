//! What a gateway needs of a hub besides its tools.

use std::rc::Rc;

use super::{Hub, failover::candidates, listing::Filter, server::Server};
use crate::{
    auth::{Account, server_of_callback},
    error::{Code, Error, Result},
    mcp::Client,
};

/// A server as the source of prompts and resources: itself, or the best of its replicas.
#[derive(Clone)]
pub struct Provider {
    /// The primary's.
    pub name: String,
    pub prefix: String,
    pub client: Rc<Client>,
    /// It is not known to be down.
    pub is_available: bool,
    pub failure: Option<Error>,
    pub is_pinned: bool,
}

impl Hub {
    /// Those that `route` has as a whole, in the config's order. This makes no request.
    pub fn known_providers(&self, route: Option<&str>) -> Vec<Provider> {
        let (servers, mut providers) = (self.servers(), Vec::<Provider>::new());
        for server in &servers {
            let group = &server.shared.group;
            if providers.iter().any(|known| known.name == *group)
                || !self.is_in_route(server.name(), route)
            {
                continue;
            }
            let best = candidates(&servers, group, None).into_iter().next();
            providers.extend(best.map(|best| Provider {
                name: group.clone(),
                prefix: best.shared.policy.prefix.clone(),
                client: best.client.clone(),
                is_available: best.is_available(),
                failure: best.failure(),
                is_pinned: best.is_pinned(),
            }));
        }
        providers
    }

    /// The same, once each server has been tried.
    pub async fn providers(&self, route: Option<&str>) -> Result<Vec<Provider>> {
        self.refresh_stale_lists(&Filter::default()).await?;
        Ok(self.known_providers(route))
    }

    /// Whether `route` has the server, or may have some of its tools.
    pub fn touches_route(&self, server: &str, route: Option<&str>) -> bool {
        let names_tools = |server: Rc<Server>| {
            let route = route.and_then(|name| self.setup.config.route(name).ok());
            route.is_some_and(|route| route.may_have_tools_of(&server.shared.policy.prefix))
        };
        self.is_in_route(server, route) || self.server(server).is_ok_and(names_tools)
    }

    /// The servers that `route` touches, and that wanted a login when they were last tried.
    pub fn known_logged_out(&self, route: Option<&str>) -> Vec<String> {
        let wants_login = |server: &Rc<Server>| {
            let is_out = server
                .failure()
                .is_some_and(|error| error.code == Code::LoginRequired);
            is_out && self.touches_route(server.name(), route)
        };
        let servers = self.servers().into_iter().filter(wants_login);
        servers.map(|server| server.name().into()).collect()
    }

    /// The server whose login a provider sent the user back from.
    pub async fn server_of_login(&self, callback_url: &str) -> Result<String> {
        server_of_callback(&self.account, callback_url).await
    }

    /// From now on, pre-2026 servers are told that they may ask. They hear of that only when a session
    /// opens, and some list other tools for it, so those that are open are opened again.
    pub fn expect_requesters(self: &Rc<Self>) {
        let handlers = &self.setup.handlers;
        // There a question could not wait for the request that brings its answer.
        if self.host.is_request_scoped() || handlers.has_requesters.replace(true) {
            return;
        }
        if handlers.elicit.is_none() || handlers.sample.is_none() {
            let servers = self.with_views().into_iter().flat_map(|hub| hub.servers());
            servers
                .filter(|server| server.client.give_up_legacy_session())
                .for_each(|server| server.become_untried());
        }
    }

    /// Whether the app answers for roots itself.
    pub fn has_roots(&self) -> bool {
        self.setup.handlers.roots.is_some()
    }

    pub fn account(&self) -> &Account {
        &self.account
    }

    pub fn check_route(&self, route: &str) -> Result<()> {
        self.setup.config.route(route).map(drop)
    }
}
