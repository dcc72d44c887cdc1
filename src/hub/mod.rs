//! Many servers as one set of tools.

mod call;
mod catalog;
mod config;
mod names;
mod policy;
mod server;

use std::{cell::RefCell, rc::Rc};

use futures::FutureExt;

pub use call::outcome_unknown;
pub use catalog::Entry;
pub use config::Config;
pub use policy::Approval;

use self::{catalog::Table, policy::Route, server::Server};
use crate::{
    auth::{Account, server_of_callback},
    error::{Code, Result, excerpt, quoted},
    host::{Host, Work, side_by_side, timeout},
    json::{Json, Object},
    mcp::{Client, Handlers, Listing},
};

/// How long listing tools waits for a refresh before it answers with what it has.
const REFRESH_PATIENCE_MS: u64 = 1000;

pub struct Hub {
    pub host: Rc<dyn Host>,
    account: Account,
    servers: Vec<Rc<Server>>,
    routes: Vec<(String, Route)>,
    /// Emptied when a server's tools change, and built again on the next use.
    table: Rc<RefCell<Option<Rc<Table>>>>,
}

/// Which tools are meant.
#[derive(Clone, Default)]
pub struct Filter {
    pub route: Option<String>,
    pub server: Option<String>,
}

impl Hub {
    /// Makes no request yet.
    pub fn new(host: Rc<dyn Host>, config: Config, handlers: &Handlers, account: Account) -> Rc<Self> {
        if let Some(listener) = &handlers.event {
            for warning in &config.warnings {
                listener(
                    object! { "type": "warning", "message": format!("{}. {}", warning.message, warning.hint) }.end(),
                );
            }
        }
        let table: Rc<RefCell<_>> = Rc::default();
        let server = |(options, policy)| {
            let client = Client::new(host.clone(), options, handlers.clone(), account.clone());
            Server::new(host.clone(), client, policy, table.clone())
        };
        let servers = config.servers.into_iter().map(server).collect();
        Rc::new(Self { host, account, servers, routes: config.routes, table })
    }

    /// Tries, side by side, each server that has not been tried. Fails only for a `required` one.
    pub async fn connect(&self) -> Result<()> {
        let wanted = self.servers.iter().filter(|server| server.is_untried() || server.policy.required);
        let connect = |server: &Rc<Server>| -> Work<'static, ()> {
            let server = server.clone();
            async move {
                // Without a hub there would be no way to log in.
                let outcome = server.ensure_listed().await;
                outcome.or_else(|error| {
                    if server.policy.required && error.code != Code::LoginRequired { Err(error) } else { Ok(()) }
                })
            }
            .boxed_local()
        };
        side_by_side(wanted.map(connect).collect(), usize::MAX).await
    }

    pub fn status(&self) -> Json {
        self.servers.iter().fold(Object::new(), |all, server| all.with(server.name(), &server.status())).end()
    }

    /// Lists that have gone stale are fetched again first, and servers that were down are tried again.
    pub async fn tools(&self, filter: &Filter) -> Result<Vec<Rc<Entry>>> {
        let route = filter.route.as_deref().map(|name| self.route(name)).transpose()?;
        let servers = self.chosen(filter.server.as_deref())?;
        let due: Vec<_> = servers.iter().filter(|server| server.is_due()).collect();
        for server in &due {
            let server = Rc::clone(server);
            self.host.spawn(async move { _ = server.refresh().await }.boxed_local());
        }
        let refreshed = async {
            for server in &due {
                server.settled().await;
            }
        };
        timeout(&*self.host, REFRESH_PATIENCE_MS, refreshed).await;
        let wanted = |entry: &&Rc<Entry>| {
            filter.server.as_ref().is_none_or(|name| *name == entry.server)
                && route.is_none_or(|route| route.covers(entry))
        };
        Ok(self.table().listed.iter().filter(wanted).cloned().collect())
    }

    /// Resources, templates or prompts, each marked with its server. Of all servers, one that fails is left out.
    pub async fn list(&self, listing: Listing, server: Option<&str>) -> Result<Vec<Json>> {
        let servers = self.chosen(server)?;
        let lists = RefCell::new(vec![Vec::new(); servers.len()]);
        let asked = servers.iter().enumerate().filter(|(_, each)| server.is_some() || !each.is_down());
        let works = asked.map(|(index, each)| {
            let lists = &lists;
            let mark = |item: &Json| object! { "server": each.name() }.and(&item.fields().without(&["server"])).end();
            async move {
                match each.client.list(listing).await {
                    Ok(items) => lists.borrow_mut()[index] = items.iter().map(mark).collect(),
                    Err(error) if server.is_some() => return Err(error),
                    Err(error) => each.client.warn(&error.message),
                }
                Ok(())
            }
            .boxed_local()
        });
        side_by_side(works.collect(), usize::MAX).await?;
        Ok(lists.take().concat())
    }

    pub fn client(&self, server: &str) -> Result<&Rc<Client>> {
        Ok(&self.server(server)?.client)
    }

    /// Gives the name of the server that the login was for.
    pub async fn finish_login(&self, callback_url: &str) -> Result<String> {
        let server = self.server(&server_of_callback(&self.account, callback_url).await?)?;
        server.client.finish_login(callback_url).await?;
        server.relist().await;
        Ok(server.name().into())
    }

    pub async fn logout(&self, server: &str) -> Result<()> {
        let server = self.server(server)?;
        server.client.logout().await?;
        server.relist().await;
        Ok(())
    }

    pub fn check_route(&self, name: &str) -> Result<()> {
        self.route(name).map(|_| ())
    }

    pub async fn close(&self) {
        let closing = self.servers.iter().map(|server| server.close().map(Ok).boxed_local());
        _ = side_by_side(closing.collect(), usize::MAX).await;
    }

    fn table(&self) -> Rc<Table> {
        let known = self.table.borrow().clone();
        known.unwrap_or_else(|| {
            let table = Rc::new(Table::new(self.servers.iter().flat_map(|server| server.entries()).collect()));
            self.table.replace(Some(table.clone()));
            for entries in table.conflicts() {
                if let Ok(server) = self.server(&entries[0].server) {
                    server.client.warn(&catalog::conflict(&entries[0].name, entries).message);
                }
            }
            table
        })
    }

    fn server(&self, name: &str) -> Result<&Rc<Server>> {
        self.servers.iter().find(|server| server.name() == name).ok_or_else(|| {
            let known = quoted(self.servers.iter().map(|server| server.name()));
            error!(UnknownServer, "there is no server \"{}\"; the servers are {known}", excerpt(name))
        })
    }

    fn chosen(&self, server: Option<&str>) -> Result<&[Rc<Server>]> {
        server.map_or(Ok(&self.servers), |name| self.server(name).map(std::slice::from_ref))
    }

    fn route(&self, name: &str) -> Result<&Route> {
        self.routes.iter().find(|route| route.0 == name).map(|route| &route.1).ok_or_else(|| {
            let known = quoted(self.routes.iter().map(|route| route.0.as_str()));
            error!(InvalidInput, "there is no route \"{}\" in `routing`; the routes are {known}", excerpt(name))
        })
    }
}
