//! Many MCP servers as one set of tools.
//!
//! A [`Hub`] acts for one user, and [`Hub::view`] gives the hub of another.
//!
//! - [`Setup`] is what all of those hubs share: the host, the [`Config`] and the app's functions.
//! - A [`SharedServer`](shared::SharedServer) is what all users of one server share: its policy,
//!   breaker, queue and metrics.
//! - A [`Server`] is one user's side of it, with their session, tokens and list of tools.
//! - A [`CatalogTool`] is a tool under its full name, which the user's [`ToolTable`] looks up.
//!
//! Start reading at [`Hub::call`]. It finds the tool, and takes each round of the call through
//! [`round`] (events, hooks and the cache), [`failover`] (the choice of a replica) and
//! [`Server::call`] (the breaker and the queue) to the [`Client`].

mod arguments;
mod bm25;
mod breaker;
mod call;
mod changes;
#[cfg(feature = "graphs")]
pub mod code_tool;
mod config;
mod failover;
mod hooks;
mod list_queue;
mod listing;
mod logins;
mod meaning;
mod membership;
mod memory;
mod metrics;
mod names;
mod near_miss;
#[cfg(feature = "worker")]
mod own_servers;
mod pins;
mod policy;
#[cfg(feature = "graphs")]
mod providers;
mod restrictions;
mod round;
mod search;
#[cfg(feature = "graphs")]
pub mod search_tools;
mod server;
mod setup;
mod shared;
mod slots;
mod status;
mod table;
mod terms;
mod tool;

use std::{cell::RefCell, rc::Rc};

pub use call::CallRequest;
pub use changes::{Notice, Watch};
pub use config::Config;
pub use hooks::Hooks;
pub use listing::Filter;
pub use membership::MAX_USER_BYTES;
pub use memory::MemoryRequest;
pub use names::{could_own, full_name, is_valid_name};
pub use pins::Acceptance;
pub use policy::{Approval, glob};
#[cfg(feature = "graphs")]
pub use providers::Provider;
pub use search::DEFAULT_FOUND;
pub use setup::Setup;
pub use tool::CatalogTool;

use self::{changes::Changes, server::Server, table::ToolTable};
use crate::{
    auth::Account,
    error::Result,
    host::{Host, Work, side_by_side},
    hub_event::WarningCode,
    json::{Json, Object},
    mcp::{Cache, Client},
};

typescript!(
    "hub.ts",
    imports: r#"import type { ErrorCode, ErrorData } from "./error.ts";
        import type { BreakerState, ServerState } from "./hub-event.ts";
        import type { ProtocolVersion, TransportKind } from "./mcp.ts";"#,
    [
        Approval, status::ServerStatus, metrics::ServerMetrics, metrics::Tally, pins::ToolChange,
        pins::ToolChangeKind
    ]
);

pub struct Hub {
    host: Rc<dyn Host>,
    setup: Rc<Setup>,
    account: Account,
    servers: RefCell<Vec<Rc<Server>>>,
    table: RefCell<Rc<ToolTable>>,
    changes: Rc<Changes>,
    /// The results of tools that have `cacheMs`.
    results: Rc<RefCell<Cache>>,
    /// Other users' hubs, the one least recently used first.
    views: RefCell<Vec<Rc<Hub>>>,
    #[cfg(feature = "worker")]
    own_servers: RefCell<Vec<own_servers::OwnServer>>,
}

impl Hub {
    /// Makes no request yet.
    pub fn new(setup: Rc<Setup>, account: Account) -> Result<Rc<Self>> {
        let hub = Self::empty(setup, account);
        for shared in hub.setup.config.shared_servers()? {
            hub.attach_server(&shared);
        }
        hub.setup.report_warnings();
        Ok(hub)
    }

    fn empty(setup: Rc<Setup>, account: Account) -> Rc<Self> {
        let (servers, table, changes, results, views) = Default::default();
        Rc::new(Self {
            host: setup.host.clone(),
            setup,
            account,
            servers,
            table,
            changes,
            results,
            views,
            #[cfg(feature = "worker")]
            own_servers: RefCell::default(),
        })
    }

    /// `None` for a hub that is no view.
    pub fn user(&self) -> Option<&str> {
        Some(self.account.user.as_str()).filter(|user| !user.is_empty())
    }

    /// A [`ServerStatus`](status::ServerStatus) for each server, by name.
    pub fn status(&self) -> Json {
        self.check_logins_later();
        self.by_server(|server| Json::encode(&server.status()))
    }

    /// The [`ServerMetrics`](metrics::ServerMetrics) of each server, by name.
    pub fn metrics(&self) -> Json {
        self.by_server(|server| Json::encode(&server.shared.metrics.report()))
    }

    fn by_server(&self, describe: fn(&Server) -> Json) -> Json {
        self.servers
            .borrow()
            .iter()
            .fold(Object::new(), |all, server| {
                all.with(server.name(), &describe(server))
            })
            .end()
    }

    pub fn client(&self, server: &str) -> Result<Rc<Client>> {
        Ok(self.server(server)?.client.clone())
    }

    fn table(&self) -> Rc<ToolTable> {
        if self.changes.take_stale() {
            let mut tools = Vec::new();
            for server in self.servers.borrow().iter() {
                tools.extend_from_slice(&server.tools.borrow());
            }
            let table = Rc::new(ToolTable::new(&tools));
            self.table.replace(table.clone());
            for (name, conflict) in table.conflicts() {
                self.setup.warn_of_unusable_tool(
                    WarningCode::NameConflict,
                    name,
                    &conflict.message,
                );
            }
        }
        self.table.borrow().clone()
    }

    /// A copy, since servers may come and go while it is in use.
    fn servers(&self) -> Vec<Rc<Server>> {
        self.servers.borrow().clone()
    }

    fn server(&self, name: &str) -> Result<Rc<Server>> {
        let found = self
            .servers
            .borrow()
            .iter()
            .find(|server| server.name() == name)
            .cloned();
        found.ok_or_else(|| self.setup.config.unknown_server(name))
    }

    /// Works on the servers that are `wanted`, side by side.
    async fn each_server(
        &self,
        wanted: &dyn Fn(&Rc<Server>) -> bool,
        work: &dyn for<'a> Fn(&'a Rc<Server>) -> Work<'a, ()>,
    ) -> Result<()> {
        let mut servers = self.servers();
        servers.retain(wanted);
        side_by_side(servers.iter().map(work).collect(), usize::MAX).await
    }
}
