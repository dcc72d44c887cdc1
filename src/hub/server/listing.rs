//! Keeping a server's list of tools fresh.

use std::rc::Rc;

use super::{
    FIRST_RETRY_MS, Server, State,
    stored_catalog::{FetchedWith, StoredCatalog},
};
use crate::{
    error::{Code, Error, Result},
    host::{Work, backoff},
    hub::breaker::is_fault,
    mcp::{Catalog, Method, Step},
};

/// How long a list counts as fresh when its server gives no `ttlMs`.
const DEFAULT_TTL_MS: u64 = 30_000;

impl Server {
    pub fn is_due(&self) -> bool {
        self.host.now() >= self.due_at.get()
            || self.listed_revision.get() != self.client.tools_revision()
    }

    /// Gets a list if there has never been one.
    pub fn ensure_listed(&self) -> Work<'_, ()> {
        Box::pin(async {
            if self.last_list.borrow().is_some() {
                Ok(())
            } else {
                self.refresh().await
            }
        })
    }

    pub fn refresh_if_due(&self) -> Work<'_, ()> {
        if self.is_due() {
            self.refresh()
        } else {
            self.ensure_listed()
        }
    }

    /// Starts a refresh if one is due, and says whether it was.
    pub fn refresh_in_background(self: &Rc<Self>) -> bool {
        let (server, is_due) = (
            self.clone(),
            self.is_due() && !self.shared.breaker.is_open(&*self.host),
        );
        if is_due && !self.refreshing.is_under_way(&*self.host) {
            self.host
                .spawn(Box::pin(async move { _ = server.refresh().await }));
        }
        is_due
    }

    /// Resolves when a refresh that was just started in the background has ended.
    pub async fn settled(&self) -> Result<()> {
        self.host.sleep(0).await;
        self.refreshing.finished(&*self.host).await;
        Ok(())
    }

    /// Swaps the list whole, or keeps the old one if that fails. Callers that overlap share one
    /// attempt.
    pub fn refresh(&self) -> Work<'_, ()> {
        Box::pin(self.refresh_or_wait())
    }

    async fn refresh_or_wait(&self) -> Result<()> {
        let host = &*self.host;
        if self.refreshing.is_under_way(host) {
            self.refreshing.finished(host).await;
            if !self.is_untried() {
                return self.failure().map_or(Ok(()), Err);
            }
        }
        let timeouts = self.client.options().timeouts;
        let _claim = self
            .refreshing
            .claim(host, timeouts.connect_ms + 2 * timeouts.list_ms);
        let revision = self.client.tools_revision();
        let outcome = self
            .shared
            .list_queue
            .in_turn(host, timeouts.list_ms, Box::pin(self.load_or_fetch()))
            .await;
        self.listed_revision.set(revision);
        self.is_forgotten.set(false);
        match &outcome {
            Ok(due_at) => {
                self.failures.set(0);
                self.due_at.set(*due_at);
                self.enter(State::Ready);
            }
            Err(error) => self.record_failed_listing(error),
        }
        outcome.map(|_| ())
    }

    fn record_failed_listing(&self, error: &Error) {
        self.failures.set(self.failures.get() + 1);
        self.due_at
            .set(self.host.now() + backoff(&*self.host, FIRST_RETRY_MS, self.failures.get()));
        if is_fault(error) {
            self.tell_breaker(true);
        }
        self.enter(State::Down(error.clone()));
    }

    /// Sets the tools from a stored catalog that is still fresh, or else from the server. Gives the
    /// time at which the list is due again.
    async fn load_or_fetch(&self) -> Result<u64> {
        let fingerprint = self
            .client
            .fingerprint()
            .await
            .map_err(|error| self.client.attribute(error, Step::Connect))?;
        let stored = if self.is_untried() {
            self.load_catalog(&fingerprint).await
        } else {
            None
        };
        let must_connect =
            self.shared.required && self.account.user.is_empty() || self.client.options().listen;
        if let Some(stored) = stored
            .as_ref()
            .filter(|stored| self.host.now() < stored.stale_at && !must_connect)
        {
            self.use_catalog(&stored.catalog).await?;
            return Ok(stored.stale_at);
        }
        let logins_ended = self.client.logins_ended();
        let error = match self.fetch_catalog().await {
            Ok(catalog) => return self.use_and_save(catalog, fingerprint).await,
            Err(error) => error,
        };
        // A stale list is better than none while the server is down, but not for a user whom it
        // has turned away. The next call must still connect, so no session is restored from it.
        let is_refused = matches!(error.code, Code::LoginRequired | Code::Unauthorized);
        if let Some(stored) =
            stored.filter(|_| !is_refused && logins_ended == self.client.logins_ended())
        {
            let stale = Catalog {
                is_stateless: false,
                ..stored.catalog
            };
            self.use_catalog(&stale).await?;
        }
        Err(error)
    }

    /// Gives the time at which the list is due again.
    async fn use_and_save(&self, catalog: Catalog, fingerprint: String) -> Result<u64> {
        let login = Some(FetchedWith(self.client.known_login()));
        let ttl_ms = self
            .shared
            .catalog_ttl_ms
            .or(catalog.ttl_ms)
            .unwrap_or(DEFAULT_TTL_MS);
        let stale_at = self.host.now().saturating_add(ttl_ms);
        self.use_catalog(&catalog).await?;
        self.save_catalog(StoredCatalog {
            catalog,
            stale_at,
            fingerprint,
            login,
        })
        .await;
        // SDKs say 0 unless told otherwise, and listing before each use would double the requests.
        if ttl_ms == 0 && self.shared.catalog_ttl_ms.is_none() {
            Ok(stale_at + DEFAULT_TTL_MS)
        } else {
            Ok(stale_at)
        }
    }

    /// If the login ends while the list is being fetched, the list is the old login's. It is then
    /// fetched again, so that it cannot pass for anyone else's.
    async fn fetch_catalog(&self) -> Result<Catalog> {
        const MAX_TRIES: usize = 3;
        for _ in 0..MAX_TRIES {
            self.check_breaker()?;
            let logins_ended = self.client.logins_ended();
            let catalog = self.client.fetch_catalog().await?;
            if logins_ended == self.client.logins_ended() {
                return Ok(catalog);
            }
        }
        let error = error!(
            LoginRequired,
            "the login kept changing while the tools were listed"
        );
        Err(self.client.attribute(error, Method::ListTools))
    }

    /// Drops the list and fetches another. After a login or a logout it may be someone else's.
    pub async fn relist(&self) {
        self.refreshing.finished(&*self.host).await;
        self.forget_list();
        self.delete_catalog().await;
        _ = self.refresh().await;
    }

    pub fn has_outlived_login(&self) -> bool {
        self.logins_ended_seen.get() != self.client.logins_ended()
    }

    /// Drops the list, so that the next use of the server asks for one as the first did.
    pub fn become_untried(&self) {
        self.forget_list();
        self.is_forgotten.set(true);
    }

    fn forget_list(&self) {
        self.logins_ended_seen.set(self.client.logins_ended());
        self.last_list.take();
        self.tools.take();
        self.changes.servers_changed();
    }
}
