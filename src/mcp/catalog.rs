//! A server's tools as plain data, with all that another process needs to call them without asking first.

use std::rc::Rc;

use super::{Client, Listing, Tool, negotiate, options::MODERN, session::Session, transport::Transport};
use crate::{
    digest::digest,
    error::{Result, excerpt},
    json::{Fields, Json, Object},
};

impl Client {
    /// The tools, and of them: the `session` that listed them, the server's `ttlMs`, and if anyone may see them, `public`.
    pub async fn catalog(self: &Rc<Self>) -> Result<(Vec<Json>, Object)> {
        // A list must not come before the stream that tells of its changes, nor before a process has named its era.
        let may_go_ahead = !self.options().listen && self.options().endpoint.url().is_some() && self.is_unopened();
        let _ahead = may_go_ahead.then(|| self.context.ahead.want());
        let session = self.session().await?;
        // First, so that no change falls between the list and the stream.
        self.listen().await;
        let (pages, context) = (self.all_pages(Listing::Tools).await?, &self.context);
        // Servers mislabel, so a list that was fetched with one user's credentials stays that user's.
        let is_anonymous =
            context.handlers.headers.is_none() && !context.auth.as_ref().is_some_and(|auth| auth.has_token());
        let is_home = matches!(&session.link.transport,
            Transport::Streamable(endpoint) if Some(&endpoint.url()) == self.options().endpoint.url());
        let about = object! {
            "session": self.description(), "stateless": session.is_modern() && is_home, "ttlMs": pages.ttl_ms,
            "public": pages.is_public && is_anonymous,
        };
        Ok((pages.items, about))
    }

    /// Changes when the headers or the pinned revision do, since the server may then show other tools.
    pub async fn fingerprint(&self) -> Result<String> {
        let headers = self.context.own_headers().await?;
        let mut parts = vec![self.options().pinned_version.unwrap_or_default()];
        for (name, value) in &headers {
            parts.extend([name.as_str(), value]);
        }
        Ok(digest(&parts, 16))
    }

    /// The usable tools of a catalog. If its server needs no handshake, there will be none before a call.
    pub fn take_up(&self, tools: &[Json], catalog: &Fields) -> Vec<Tool> {
        let session = catalog.fields("session");
        if catalog.flag("stateless")
            && !self.has_connected()
            && self.options().endpoint.url().is_some()
            && let Ok(link) = negotiate::open(&self.context)
        {
            self.adopt(Session::new(link, MODERN).described_by(&session));
        }
        let mirrors_headers = session.is("protocolVersion", MODERN) && session.is("transport", "http");
        let parse = |item: &Json| {
            let warn = |why| {
                let name = item.fields().string("name").unwrap_or_default();
                self.warn(&format!("left out the tool \"{}\": {why}", excerpt(&name)));
            };
            Tool::parse(item, mirrors_headers).map_err(warn).ok()
        };
        tools.iter().filter_map(parse).collect()
    }
}
