//! Keeping other sites' pages out: by `Host` against DNS rebinding, and by `Origin` and CORS.

use super::{Body, Head, METHODS, Reply};
use crate::{
    error::excerpt,
    gateway::Gateway,
    host::{Reach, Url},
};

impl Gateway {
    /// A request that was made in this process has no `Host`, and no page can have sent it.
    pub(super) fn check_host(&self, head: &Head) -> Result<(), Reply> {
        let Some(given) = head.header("host") else {
            return Ok(());
        };
        let options = &self.options;
        let own = options.url.as_ref().map(Url::hostname);
        // A page that has rebound its name still has nobody's credential.
        let takes_any = options.has_sign_in && own.is_none() && options.hosts.is_empty();
        let is_ours = |url: &Url| {
            let name = url.hostname();
            url.reach() == Reach::Loopback
                || own == Some(name)
                || options.hosts.iter().any(|host| host == name)
        };
        // The URL is nearly always made from the header, and has been parsed already.
        let is_allowed = || match head.url.origin.split_once("://") {
            Some((_, authority)) if authority == given => is_ours(&head.url),
            _ => (self.host.parse_url(&format!("http://{given}"), None))
                .is_some_and(|url| is_ours(&url)),
        };
        if takes_any || is_allowed() {
            return Ok(());
        }
        let message = format!(
            "the host {} is not among the gateway's `hosts`",
            excerpt(given)
        );
        Err(Reply::refusal(403, &message))
    }

    /// Gives the origin of a page elsewhere that may use the gateway.
    pub(super) fn check_origin<'a>(&self, head: &'a Head) -> Result<Option<&'a str>, Reply> {
        let Some(origin) = head.header("origin") else {
            return Ok(None);
        };
        if self.options.origins.iter().any(|listed| listed == origin) {
            return Ok(Some(origin));
        }
        if origin == self.options.url.as_ref().unwrap_or(&head.url).origin {
            return Ok(None);
        }
        let message = format!(
            "the origin {} is not among the gateway's `origins`",
            excerpt(origin)
        );
        Err(Reply::refusal(403, &message))
    }
}

/// Any header may be sent, since `Mcp-Param-*` has no fixed names.
pub fn preflight(head: &Head) -> Reply {
    let wanted = head.header("access-control-request-headers");
    Reply::new(204, Body::Empty)
        .with("access-control-allow-methods", METHODS)
        .with("access-control-allow-headers", wanted.unwrap_or_default())
        .with("access-control-max-age", "600")
}

pub fn allowing(reply: Reply, page: Option<String>) -> Reply {
    let Some(origin) = page else { return reply };
    reply
        .with("access-control-allow-origin", &origin)
        .with("access-control-allow-credentials", "true")
        .with(
            "access-control-expose-headers",
            "mcp-session-id, retry-after, www-authenticate",
        )
        .with("vary", "origin")
}
