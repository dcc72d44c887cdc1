//! Servers that one user has beside the config's. `config/users_own.rs` says what they may be.

use super::{Hub, status::ServerStatus};
use crate::{
    error::{Error, Result},
    host::Url,
    hub_event::{BreakerState, ServerState},
    json::{Json, Object},
    settings::Setting,
};

const MAX_SERVERS: usize = 50;

pub(super) struct OwnServer {
    name: String,
    written: Option<Json>,
    /// Why it is not used. One user's bad address costs only that server.
    mistake: Option<Error>,
}

impl Hub {
    /// Keeps the servers that are as they were, with their sessions. `allowed` has the addresses
    /// that they may have though these are not public.
    pub fn set_own_servers(&self, servers: &Setting, allowed: &[Url]) -> Result<()> {
        let wanted = servers.entries()?;
        if wanted.len() > MAX_SERVERS {
            return Err(servers.mistake(&format!("has more than {MAX_SERVERS} servers")));
        }
        let is_same = |own: &OwnServer, (name, setting): &(String, Setting)| {
            own.name == *name && own.written == setting.json()
        };
        let (mut kept, gone): (Vec<_>, Vec<_>) = self
            .own_servers
            .take()
            .into_iter()
            .partition(|own| wanted.iter().any(|server| is_same(own, server)));
        gone.iter().for_each(|own| self.detach_own(&own.name));
        for server in &wanted {
            if !kept.iter().any(|own| is_same(own, server)) {
                kept.push(self.attach_own(&server.0, &server.1, allowed));
            }
        }
        self.own_servers.replace(kept);
        Ok(())
    }

    fn attach_own(&self, name: &str, setting: &Setting, allowed: &[Url]) -> OwnServer {
        let shared = self.setup.config.users_own(name, setting, allowed);
        match &shared {
            Ok(shared) => shared.iter().for_each(|shared| self.attach_server(shared)),
            Err(mistake) => self
                .setup
                .warn(&format!("{}. {}", mistake.message, mistake.hint)),
        }
        OwnServer {
            name: name.into(),
            written: setting.json(),
            mistake: shared.err(),
        }
    }

    /// It is not closed, since another of the user's runs may have a write in flight on it.
    fn detach_own(&self, name: &str) {
        self.servers
            .borrow_mut()
            .retain(|server| !server.shared.options.is_users_own || server.name() != name);
        self.results.borrow_mut().clear();
        self.changes.servers_changed();
    }

    /// [`Hub::status`], in which the user's servers that were refused are down.
    pub fn status_with_own(&self) -> Json {
        let mut all: Object = self.status().fields().without(&[]);
        for own in self.own_servers.borrow().iter() {
            if own.mistake.is_some() && self.server(&own.name).is_err() {
                let status = ServerStatus {
                    state: ServerState::Down,
                    tools: 0,
                    withheld: None,
                    breaker: BreakerState::Closed,
                    replica_of: None,
                    redirect_url: None,
                    error: own.mistake.clone(),
                    description: Default::default(),
                };
                all.set(&own.name, &Json::encode(&status));
            }
        }
        all.end()
    }
}
