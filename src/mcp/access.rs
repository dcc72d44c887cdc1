//! What may stand between a client and its server: a login, and in a page, CORS.

use std::rc::Rc;

use serde::Serialize;

use super::{
    client::{Client, Step},
    cors::{self, Finding},
};
use crate::{
    auth::Auth,
    error::{Code, Error, Result},
    host::{Headers, Work},
    json::Json,
};

/// What `hub.diagnose()` gives. `js/insight.ts` puts its TypeScript type together.
#[derive(Serialize)]
struct Diagnosis {
    ok: bool,
    relayed: bool,
    #[serde(flatten)]
    finding: Option<Finding>,
}

impl Client {
    fn auth(&self) -> Result<&Rc<Auth>> {
        let hint = "OAuth is off for a `command`, and with \"oauth\": false.";
        self.context
            .auth
            .as_ref()
            .ok_or_else(|| error!(Unsupported, "it does not use OAuth").hint(hint))
    }

    pub async fn login(&self, redirect_url: Option<String>) -> Result<String> {
        async { self.auth()?.login(redirect_url).await }
            .await
            .map_err(|error| self.attribute(error, Step::Login))
    }

    /// Whether the config or the app says where its logins come back to.
    pub fn has_redirect_url(&self) -> bool {
        let oauth = self.options().oauth.as_ref();
        self.context.account.redirect_url.is_some()
            || oauth.is_some_and(|oauth| oauth.redirect_url.is_some())
    }

    pub async fn finish_login(&self, callback_url: &str) -> Result<()> {
        let finished = async { self.auth()?.finish_login(callback_url).await };
        finished
            .await
            .map_err(|error| self.attribute(error, Step::Login))?;
        self.end_session().await;
        Ok(())
    }

    pub async fn logout(&self) -> Result<()> {
        let auth = self
            .auth()
            .map_err(|error| self.attribute(error, Step::Logout))?;
        self.end_session().await;
        if let Some(failure) = auth
            .logout()
            .await
            .map_err(|error| self.attribute(error, Step::Logout))?
        {
            self.warn(&format!(
                "the tokens are forgotten, but may still be valid: {}",
                failure.message
            ));
        }
        Ok(())
    }

    pub async fn diagnose(&self) -> Result<Json> {
        let url =
            self.options().endpoint.url().ok_or_else(|| {
                error!(Unsupported, "only a server with a `url` can be diagnosed")
            })?;
        let finding = cors::examine(&self.context, url, &Headers::new()).await?;
        Ok(Json::encode(&Diagnosis {
            ok: finding.is_none(),
            relayed: self.context.is_relayed.get(),
            finding,
        }))
    }

    /// If there is a relay, finds out whether CORS would block a request with `headers`, before a
    /// real one is risked. If it would, all requests go through the relay from then on.
    pub(super) fn choose_relay_or_direct<'a>(&'a self, headers: &'a Headers) -> Work<'a, ()> {
        Box::pin(async move {
            let context = &self.context;
            let is_undecided = context.relay.is_some() && !context.is_relayed.get();
            let Some(url) = self.options().endpoint.url().filter(|_| is_undecided) else {
                return Ok(());
            };
            let names: String = headers.iter().flat_map(|(name, _)| [name, " "]).collect();
            if !context.cleared_headers.borrow().contains(&names) {
                match cors::examine(context, url, headers).await? {
                    None => _ = context.cleared_headers.borrow_mut().insert(names),
                    Some(finding) => context.is_relayed.set(!finding.is_unreachable()),
                }
            }
            Ok(())
        })
    }

    /// In a page, looks into a failure that CORS could have caused. With a relay, later requests go
    /// round it.
    pub(super) async fn with_cors_finding(&self, error: Error, headers: &Headers) -> Error {
        let context = &self.context;
        let is_suspect = match error.code {
            Code::LoginRequired => !context
                .auth
                .as_ref()
                .is_some_and(|auth| auth.has_seen_challenge()),
            code => code == Code::Unreachable || matches!(error.status, Some(400 | 403 | 404)),
        };
        let in_page = context.host.page_origin().is_some() && !context.is_relayed.get();
        let Some(url) = self
            .options()
            .endpoint
            .url()
            .filter(|_| is_suspect && in_page && error.server.is_none())
        else {
            return error;
        };
        let Ok(Some(finding)) = cors::examine(context, url, headers).await else {
            return error;
        };
        context
            .is_relayed
            .set(context.relay.is_some() && !finding.is_unreachable());
        finding.explain(error)
    }
}
