//! Keeping a server's list of tools fresh.

use std::rc::Rc;

use super::{FIRST_RETRY_MS, Server, State};
use crate::{
    error::{Code, Result, excerpt, quoted},
    host::{Work, backoff},
    hub::{Entry, breaker::is_fault},
    json::{Fields, Json},
    map::Set,
};

/// How long a list counts as fresh when its server gives no `ttlMs`.
const DEFAULT_TTL_MS: u64 = 30_000;

impl Server {
    pub fn is_due(&self) -> bool {
        self.host.now() >= self.due_at.get() || self.listed_revision.get() != self.client.tools_revision()
    }

    /// Gets a list if there has never been one.
    pub fn ensure_listed(&self) -> Work<'_, ()> {
        Box::pin(async { if self.listed.borrow().is_some() { Ok(()) } else { self.refresh().await } })
    }

    /// Refreshes in the background, if it is time to.
    pub fn refresh_later(self: &Rc<Self>) -> bool {
        let (server, is_due) = (self.clone(), self.is_due() && !self.spec.breaker.is_open(&*self.host));
        if is_due && !self.refreshing.is_under_way(&*self.host) {
            self.host.spawn(Box::pin(async move { _ = server.refresh().await }));
        }
        is_due
    }

    /// Resolves when a refresh that was just started in the background has ended.
    pub async fn settled(&self) -> Result<()> {
        self.host.sleep(0).await;
        self.refreshing.landed(&*self.host).await;
        Ok(())
    }

    /// Swaps the list whole, or keeps the old one if that fails. Callers that overlap share one attempt.
    pub fn refresh(&self) -> Work<'_, ()> {
        Box::pin(async {
            if self.refreshing.is_under_way(&*self.host) {
                self.refreshing.landed(&*self.host).await;
                if !self.is_untried() {
                    return self.failure().map_or(Ok(()), Err);
                }
            }
            let timeouts = self.client.options().timeouts;
            let _claim = self.refreshing.claim(&*self.host, timeouts.connect_ms + timeouts.list_ms);
            let revision = self.client.tools_revision();
            let outcome = self.list().await;
            self.listed_revision.set(revision);
            self.failures.set(if outcome.is_ok() { 0 } else { self.failures.get() + 1 });
            let retry_at = |_| self.host.now() + backoff(&*self.host, FIRST_RETRY_MS, self.failures.get());
            self.due_at.set(outcome.clone().unwrap_or_else(retry_at));
            if outcome.as_ref().is_err_and(is_fault) {
                self.tell_breaker(true);
            }
            self.enter(outcome.clone().map_or_else(State::Down, |_| State::Ready));
            outcome.map(|_| ())
        })
    }

    /// Gives the time at which the list is due again.
    async fn list(&self) -> Result<u64> {
        let fingerprint = self.client.fingerprint().await.map_err(|error| self.client.attribute(error, "connect"))?;
        let kept = if self.is_untried() { self.kept_catalog(&fingerprint).await } else { Fields::default() };
        let stale_at = kept.count("staleAt").unwrap_or(0);
        let must_connect = self.spec.required && self.account.user.is_empty() || self.client.options().listen;
        if self.host.now() < stale_at && !must_connect {
            self.take_up(&kept.items("tools"), &kept);
            return Ok(stale_at);
        }
        let fetched = async { self.check_breaker().map(|()| self.client.catalog())?.await };
        let (tools, about) = match fetched.await {
            Ok(catalog) => catalog,
            Err(error) => {
                if kept.has("tools") && !matches!(error.code, Code::LoginRequired | Code::Unauthorized) {
                    self.take_up(&kept.items("tools"), &object! { "session": kept.get("session") }.fields());
                }
                return Err(error);
            }
        };
        let fields = about.clone().fields();
        let ttl_ms = self.spec.catalog_ttl_ms.or(fields.count("ttlMs")).unwrap_or(DEFAULT_TTL_MS);
        let stale_at = self.host.now().saturating_add(ttl_ms);
        self.take_up(&tools, &fields);
        self.keep_catalog(
            &|| about.clone().and(&object! { "tools": tools, "staleAt": stale_at, "fingerprint": fingerprint }),
            fields.flag("public"),
        )
        .await;
        // SDKs say 0 unless told otherwise, and listing before each use would double the requests.
        Ok(if ttl_ms == 0 && self.spec.catalog_ttl_ms.is_none() { stale_at + DEFAULT_TTL_MS } else { stale_at })
    }

    fn take_up(&self, tools: &[Json], catalog: &Fields) {
        let listed = Some((catalog.fields("session").get("protocolVersion"), tools.to_vec()));
        if *self.listed.borrow() != listed {
            self.listed.replace(listed);
            let entries = self.client.take_up(tools, catalog).into_iter().map(|tool| Entry::new(&self.spec, tool));
            self.entries.replace(entries.collect());
            self.changed.set(true);
            self.compare_with_config();
        }
    }

    fn compare_with_config(&self) {
        let entries = self.entries.borrow().clone();
        let complain = |what: &str, names: Vec<&str>| {
            if !names.is_empty() {
                self.client.warn(&format!("{what}: {}", excerpt(&quoted(names))));
            }
        };
        let idle = self.spec.policy.idle_rules(&entries);
        complain("`allow`, `deny` and `tools` go by the server's own tool names, and it has none of these", idle);
        let Some(expected) = &self.spec.expected_tools else { return };
        let (mut found, mut more) = (Set::default(), Vec::new());
        for entry in &entries {
            found.insert(&entry.tool.name, ());
            if !entry.is_denied && !expected.contains(&entry.tool.name) {
                more.push(entry.tool.name.as_str());
            }
        }
        complain("the server has tools that were not expected", more);
        complain(
            "the server lacks expected tools",
            expected.iter().map(String::as_str).filter(|name| found.get(name).is_none()).collect(),
        );
    }

    /// After a login or a logout, when the old list may be someone else's.
    pub async fn relist(&self) {
        self.refreshing.landed(&*self.host).await;
        self.listed.take();
        self.entries.take();
        self.changed.set(true);
        self.discard_catalog().await;
        _ = self.refresh().await;
    }
}
