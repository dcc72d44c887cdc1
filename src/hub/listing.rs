//! What the servers offer, put together.

use std::{cell::RefCell, rc::Rc};

use futures::FutureExt;

use super::{Hub, policy::Route, server::Server, tool::CatalogTool};
use crate::{
    error::{Code, Result},
    host::{Work, side_by_side, timeout},
    json::Json,
    mcp::Listing,
    settings::Setting,
};

/// How long listing tools waits for a refresh before it answers with what it has.
const REFRESH_PATIENCE_MS: u64 = 1000;

/// Which tools are meant.
#[derive(Clone, Default)]
pub struct Filter {
    pub route: Option<String>,
    pub server: Option<String>,
    pub includes_app_only: bool,
}

impl Filter {
    pub fn read(request: &Setting) -> Result<Self> {
        Ok(Self {
            route: request.get("route").string()?,
            server: request.get("server").string()?,
            includes_app_only: request.get("includeAppOnly").flag()?,
        })
    }
}

fn is_in_route(tool: &CatalogTool, route: &Route) -> bool {
    route.has_server(&tool.owner.group, &tool.owner.prefix) || route.has_tool(&tool.name)
}

impl Hub {
    /// Gives the test for `filter`, or fails if that names a route or a server that does not exist.
    pub(super) fn matcher<'a>(
        &'a self,
        filter: &'a Filter,
    ) -> Result<impl Fn(&CatalogTool) -> bool + 'a> {
        let route = filter
            .route
            .as_deref()
            .map(|name| self.setup.config.route(name))
            .transpose()?;
        let server = filter
            .server
            .as_deref()
            .map(|name| self.server(name))
            .transpose()?;
        Ok(move |tool: &CatalogTool| {
            (filter.includes_app_only || !tool.definition.is_app_only)
                && server
                    .as_ref()
                    .is_none_or(|server| server.shared.group == tool.server())
                && route.is_none_or(|route| is_in_route(tool, route))
        })
    }

    /// Lists that have gone stale are fetched again first, and servers that were down are tried
    /// again.
    pub(super) fn refresh_stale_lists<'a>(&'a self, filter: &'a Filter) -> Work<'a, ()> {
        Box::pin(async {
            let group = filter
                .server
                .as_deref()
                .map(|name| self.server(name))
                .transpose()?;
            let is_wanted = |name: &str| {
                group
                    .as_ref()
                    .is_none_or(|server| server.shared.group == name)
            };
            self.list_untried(&|server| is_wanted(&server.shared.group))
                .await?;
            let is_due = |server: &Rc<Server>| {
                is_wanted(&server.shared.group) && server.refresh_in_background()
            };
            timeout(
                &*self.host,
                REFRESH_PATIENCE_MS,
                self.each_server(&is_due, &|server| Box::pin(server.settled())),
            )
            .await;
            Ok(())
        })
    }

    /// Asks the servers that have never been asked for their tools. One whose login has ended
    /// counts among them again.
    pub(super) async fn list_untried(&self, wanted: &dyn Fn(&Server) -> bool) -> Result<()> {
        self.check_logins(wanted).await?;
        self.each_server(&|server| server.is_untried() && wanted(server), &|server| {
            Box::pin(async { server.ensure_listed().await.or(Ok(())) })
        })
        .await
    }

    /// Asks every server for its tools now. One that fails is down, which is no error.
    pub async fn refresh(&self) -> Result<()> {
        self.each_server(&|_| true, &|server| {
            Box::pin(async { server.refresh().await.or(Ok(())) })
        })
        .await
    }

    pub async fn tools(&self, filter: &Filter) -> Result<Vec<Rc<CatalogTool>>> {
        let admits = self.matcher(filter)?;
        self.refresh_stale_lists(filter).await?;
        Ok(self
            .table()
            .listed
            .iter()
            .filter(|tool| admits(tool))
            .cloned()
            .collect())
    }

    /// The servers that need a login, and whether each is `required`. They are tried again first,
    /// since the user may have logged in by way of another process.
    pub async fn logged_out(&self) -> Result<Vec<(String, bool)>> {
        self.check_logins(&|_| true).await?;
        let is_out = |server: &Rc<Server>| {
            server
                .failure()
                .is_some_and(|error| error.code == Code::LoginRequired)
        };
        let is_unsure = |server: &Rc<Server>| {
            let is_worth_a_try = server.shared.required || server.client.logins_ended() > 0;
            is_out(server) || is_worth_a_try && server.is_untried()
        };
        self.each_server(&is_unsure, &|server| {
            Box::pin(async { server.refresh().await.or(Ok(())) })
        })
        .await?;
        let mut servers = self.servers();
        servers.retain(is_out);
        Ok(servers
            .iter()
            .map(|server| (server.name().into(), server.shared.required))
            .collect())
    }

    /// Whether `route` has the server as a whole, and not only some of its tools.
    pub fn is_in_route(&self, server: &str, route: Option<&str>) -> bool {
        let Ok(server) = self.server(server) else {
            return false;
        };
        let has_server =
            |route: &Route| route.has_server(&server.shared.group, &server.shared.policy.prefix);
        route.is_none_or(|route| self.setup.config.route(route).is_ok_and(has_server))
    }

    pub fn has_in_route(&self, tool: &CatalogTool, route: &str) -> bool {
        self.setup
            .config
            .route(route)
            .is_ok_and(|route| is_in_route(tool, route))
    }

    /// Tools as callers see them.
    pub fn describe(&self, tools: &[Rc<CatalogTool>]) -> Json {
        let mut servers = self.servers();
        servers.retain(|server| server.is_available());
        let describe = |tool: &Rc<CatalogTool>| {
            tool.describe(
                servers
                    .iter()
                    .any(|server| server.shared.group == tool.server()),
            )
        };
        Json::of(&tools.iter().map(describe).collect::<Vec<_>>())
    }

    /// Resources, templates or prompts, each marked with its server. Of all servers, one that fails
    /// is left out.
    pub async fn list(&self, listing: Listing, server: Option<&str>) -> Result<Vec<Json>> {
        let mut asked: Vec<Rc<Server>> = server
            .map(|name| self.server(name))
            .transpose()?
            .into_iter()
            .collect();
        for each in self
            .servers()
            .into_iter()
            .filter(|each| server.is_none() && each.is_available())
        {
            // Replicas would list the same again.
            if !asked
                .iter()
                .any(|other| other.shared.group == each.shared.group)
            {
                asked.push(each);
            }
        }
        let lists = vec![RefCell::default(); asked.len()];
        let may_fail = server.is_none();
        let works = asked
            .iter()
            .zip(&lists)
            .map(|(each, list)| list_into(list, each, listing, may_fail).boxed_local());
        side_by_side(works.collect(), usize::MAX).await?;
        Ok(lists.into_iter().flat_map(RefCell::into_inner).collect())
    }
}

/// Marks each item with its server. If the server `may_fail`, its failure is only a warning.
async fn list_into(
    list: &RefCell<Vec<Json>>,
    server: &Server,
    listing: Listing,
    may_fail: bool,
) -> Result<()> {
    let mark = |item: &Json| {
        object! { "server": server.name() }
            .and(&item.fields().without(&["server"]))
            .end()
    };
    match server.client.list(listing).await {
        Ok(items) => *list.borrow_mut() = items.iter().map(mark).collect(),
        Err(error) if may_fail => server.client.warn(&error.message),
        Err(error) => return Err(error),
    }
    Ok(())
}
