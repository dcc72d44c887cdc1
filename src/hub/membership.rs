//! Servers and users coming and going.

use std::rc::Rc;

use super::{
    Hub, changes::Notice, listing::Filter, names, policy::Approval, server::Server,
    shared::SharedServer,
};
use crate::{
    auth::Account,
    error::{Code, Result},
    host::{Work, side_by_side},
    mcp::{CallOptions, Continuation, Pending},
    settings::Setting,
};

pub const MAX_USER_BYTES: usize = 256;

impl Hub {
    pub(super) fn attach_server(&self, shared: &Rc<SharedServer>) {
        self.servers.borrow_mut().push(Server::new(
            &self.setup,
            shared,
            &self.account,
            &self.changes,
        ));
    }

    /// Tries, side by side, each server that has not been tried. Fails only for a `required` one.
    pub async fn connect(self: &Rc<Self>) -> Result<()> {
        let mut untried = self.servers();
        untried.retain(|server| server.is_untried());
        self.each_server(
            &|server| server.is_untried() || server.shared.required && server.failure().is_some(),
            &|server| Box::pin(async { server.refresh().await.or(Ok(())) }),
        )
        .await?;
        untried
            .iter()
            .for_each(|server| self.start_background_work(server));
        self.servers()
            .iter()
            .try_for_each(|server| self.check_required(server))
    }

    fn check_required(&self, server: &Server) -> Result<()> {
        let is_working_replica = |other: &Rc<Server>| {
            other.shared.group == server.shared.group && other.failure().is_none()
        };
        // A missing login is no failure, since without a hub there would be no way to log in.
        let failure = server
            .failure()
            .filter(|error| server.shared.required && error.code != Code::LoginRequired);
        failure
            .filter(|_| !self.servers.borrow().iter().any(is_working_replica))
            .map_or(Ok(()), Err)
    }

    /// Begins a server's warm-up and health checks.
    fn start_background_work(self: &Rc<Self>, server: &Rc<Server>) {
        if server.shared.has_background_work.replace(true) {
            return;
        }
        let health_ms = server
            .shared
            .health_ms
            .filter(|_| !self.host.is_request_scoped());
        if health_ms.is_some() || server.shared.warmup.is_some() {
            self.host.spawn(Box::pin(
                self.clone().warm_up_and_watch(server.clone(), health_ms),
            ));
        }
    }

    async fn warm_up_and_watch(self: Rc<Self>, server: Rc<Server>, health_ms: Option<u64>) {
        if let Err(error) = self.warm_up(&server).await {
            server
                .client
                .warn(&format!("the warm-up failed: {}", error.message));
        }
        if let Some(ms) = health_ms {
            _ = server
                .client
                .until_closed(Box::pin(server.check_health(ms)))
                .await;
        }
    }

    async fn warm_up(&self, server: &Server) -> Result<()> {
        let Some(warmup) = server.shared.warmup.as_ref().map(|warmup| warmup.fields()) else {
            return Ok(());
        };
        let (policy, own_name) = (
            &server.shared.policy,
            warmup.string("tool").unwrap_or_default(),
        );
        let name = names::full_name(
            &policy.prefix,
            policy
                .for_tool(&own_name)
                .rename
                .as_ref()
                .unwrap_or(&own_name),
        );
        let tool = self.resolve(&name, &Filter::default()).await?;
        if !tool.is_repeatable() || tool.needs_approval(Approval::Never, None) {
            return Err(error!(
                ToolDenied,
                "\"{name}\" is not safe to repeat, or needs approval"
            ));
        }
        let (pending, arguments) = (
            Pending::on_server(server.name()),
            warmup.fields("arguments").without(&[]).end(),
        );
        self.advance(
            &tool,
            &arguments,
            Continuation::without_answers(&pending),
            &CallOptions::default(),
        )
        .await
        .map(|_| ())
    }

    /// Adds a server for all users. Like [`Hub::connect`], it fails only for a mistake in the
    /// config or for a `required` server, and then it adds nothing.
    pub async fn add_server(self: &Rc<Self>, name: &str, server: &Setting) -> Result<()> {
        let shared = self.setup.config.add(name, server);
        self.setup.report_warnings();
        let Some(shared) = shared? else { return Ok(()) };
        for hub in self.with_views() {
            hub.attach_server(&shared);
            hub.changes.servers_changed();
        }
        let server = self.server(name)?;
        _ = server.refresh().await;
        if let Err(error) = self.check_required(&server) {
            return self.remove_server(name).await.and(Err(error));
        }
        self.start_background_work(&server);
        Ok(())
    }

    /// Removes a server for all users. Calls in flight on it fail.
    pub fn remove_server<'a>(self: &'a Rc<Self>, name: &'a str) -> Work<'a, ()> {
        Box::pin(async move {
            self.setup.config.remove(name)?;
            let mut leaving = Vec::new();
            for hub in self.with_views() {
                leaving.extend(hub.server(name));
                hub.servers
                    .borrow_mut()
                    .retain(|server| server.name() != name);
                hub.results.borrow_mut().clear();
                hub.changes.servers_changed();
            }
            close_all(leaving).await
        })
    }

    pub(super) fn with_views(self: &Rc<Self>) -> Vec<Rc<Hub>> {
        let mut hubs = self.views.borrow().clone();
        hubs.push(self.clone());
        hubs
    }

    /// The hub of another user. It asks a server for nothing until that user does.
    pub fn view(&self, account: Account) -> Result<Rc<Hub>> {
        if account.user.is_empty() || account.user.len() > MAX_USER_BYTES {
            return Err(error!(
                InvalidInput,
                "a user's id must have 1 to {MAX_USER_BYTES} bytes"
            ));
        }
        let view = self
            .take_view(&|view| view.account.is_same_user(&account))
            .unwrap_or_else(|| {
                let view = Self::empty(self.setup.clone(), account);
                self.servers
                    .borrow()
                    .iter()
                    .filter(|server| !server.shared.options.is_users_own)
                    .for_each(|server| view.attach_server(&server.shared));
                view
            });
        self.views.borrow_mut().push(view.clone());
        let limit = self.setup.config.max_users()?;
        if self.views.borrow().len() as u64 > limit
            && let Some(idle) = self.take_view(&|view| Rc::strong_count(view) == 1)
        {
            self.host
                .spawn(Box::pin(async move { _ = close_all(idle.servers()).await }));
        }
        Ok(view)
    }

    /// Forgets a user's view, and leaves it open for whoever is still using it.
    pub fn drop_view(&self, account: &Account) {
        self.take_view(&|view| view.account.is_same_user(account));
    }

    fn take_view(&self, is_it: &dyn Fn(&Rc<Hub>) -> bool) -> Option<Rc<Hub>> {
        let place = self.views.borrow().iter().position(is_it)?;
        Some(self.views.borrow_mut().remove(place))
    }

    /// Ends the sessions of one other user, or with `None` of all.
    pub async fn close(self: &Rc<Self>, user: Option<&str>) -> Result<()> {
        let hubs = match user {
            Some(user) => self
                .take_view(&|view| view.account.user == user)
                .into_iter()
                .collect(),
            None => self.with_views(),
        };
        hubs.iter()
            .for_each(|hub| hub.changes.tell(&Notice::Closed));
        close_all(hubs.iter().flat_map(|hub| hub.servers()).collect()).await
    }
}

fn close_all(servers: Vec<Rc<Server>>) -> Work<'static, ()> {
    const AT_ONCE: usize = 100;
    let close =
        |server: Rc<Server>| -> Work<'static, ()> { Box::pin(async move { server.close().await }) };
    Box::pin(side_by_side(
        servers.into_iter().map(close).collect(),
        AT_ONCE,
    ))
}
