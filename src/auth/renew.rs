//! Replacing a token once, however many calls, tabs or isolates find it stale.

use std::rc::Rc;

use futures::channel::oneshot;

use super::{
    Auth,
    http::{TIMEOUT_MS, says},
    options::Flow,
    records::text_of,
};
use crate::{
    error::Result,
    host::Work,
    json::{Fields, Object},
};

/// Outlasts a refresh and its one repeat for a nonce, so only a dead holder loses it.
const LEASE_MS: u64 = 3 * TIMEOUT_MS;
const LONGEST_POLL_MS: u64 = 100;

impl Auth {
    /// The grant that takes the place of the one with the token `stale`. It has no token if a login is needed.
    pub(super) fn renew(self: &Rc<Self>, stale: Option<String>, more_scope: Option<String>) -> Work<'_, Fields> {
        Box::pin(async move {
            let mut pause = 2;
            loop {
                let ((stored, grant), now) = (self.load_grant().await?, self.host.now());
                if grant.has("accessToken") && grant.string("accessToken") != stale {
                    return Ok(grant);
                }
                if self.options.flow == Flow::Code && !grant.has("refreshToken") {
                    return Ok(Fields::default());
                }
                let leased = grant.without(&["leaseUntil"]).with("leaseUntil", &(now + LEASE_MS));
                if grant.count("leaseUntil").is_none_or(|until| until <= now)
                    && self.account.swap(&self.grant_key(), stored, Some(leased.clone())).await?
                {
                    // A task of its own: if the caller gave up in mid-refresh, a rotated token would be lost.
                    let (auth, (sender, outcome)) = (self.clone(), oneshot::channel());
                    self.host.spawn(Box::pin(async move {
                        _ = sender.send(auth.renew_under_lease(leased, more_scope).await)
                    }));
                    outcome.await.unwrap_or(Ok(()))?;
                    return Ok(self.load_grant().await?.1);
                }
                self.host.sleep(pause).await;
                pause = (pause * 2).min(LONGEST_POLL_MS);
            }
        })
    }

    async fn renew_under_lease(&self, leased: Object, more_scope: Option<String>) -> Result<()> {
        let old = leased.clone().fields();
        let renewed = match self.options.flow {
            Flow::Code => {
                self.exchange(&old, object! { "grant_type": "refresh_token", "refresh_token": old.get("refreshToken") })
                    .await
            }
            _ => self.obtain(&old, more_scope).await,
        };
        // Providers differ in their word for a refresh token that is no good; only these say "try later".
        let is_final =
            |error| !["server_error", "temporarily_unavailable", "slow_down"].iter().any(|code| says(error, code));
        let (next, outcome) = match &renewed {
            Ok(grant) => (grant.clone(), Ok(())),
            Err(error) if self.options.flow == Flow::Code && error.data.is_some() && is_final(error) => {
                (object! { "scope": old.get("scope") }, Ok(()))
            }
            Err(error) => (old.without(&["leaseUntil"]), Err(error.clone())),
        };
        let (key, mut stored) = (self.grant_key(), Some(text_of(leased)));
        while !self.account.swap(&key, stored, Some(next.clone())).await? {
            // A login or a logout in the meantime stands. Any other change must not cost the new tokens.
            let (text, current) = self.account.load(&key).await?;
            if current.get("leaseUntil") != old.get("leaseUntil") {
                break;
            }
            stored = text;
        }
        outcome
    }
}
