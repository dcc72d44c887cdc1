//! The gateway as an OAuth resource server (RFC 9728), and the page that a user's own login to a server
//! comes back to.

use super::{Body, Head, Reply, Visit, guard};
use crate::{
    error::{Code, Error},
    gateway::{Gateway, logins::LOGIN_TOOL},
};

pub const METADATA_PATH: &str = "/.well-known/oauth-protected-resource";

impl Gateway {
    /// It is public, so any page may read it.
    pub(super) fn serve_metadata(&self, head: &Head) -> Reply {
        let options = &self.options;
        let path = head.url.path().strip_prefix(METADATA_PATH);
        let reply = match (head.method.as_str(), path) {
            ("OPTIONS", _) => guard::preflight(head),
            ("GET", Some(path)) if !options.authorization_servers.is_empty() => {
                let resource = match options.url {
                    Some(_) => self.endpoint(head),
                    None => [&head.url.origin, path].concat(),
                };
                let metadata = object! {
                    "resource": resource,
                    "resource_name": options.name,
                    "authorization_servers": options.authorization_servers,
                    "scopes_supported": Some(&options.scopes).filter(|scopes| !scopes.is_empty()),
                    "bearer_methods_supported": ["header"],
                };
                Reply::new(200, Body::Json(metadata.end()))
            }
            _ => Reply::refusal(404, "there is no such document"),
        };
        reply.with("access-control-allow-origin", "*")
    }

    /// Answers someone who could not be let in (RFC 6750, 3).
    pub(super) fn turn_away(&self, head: &Head, error: &Error) -> Reply {
        if error.code != Code::Unauthorized {
            return Reply::of_error(error);
        }
        let (options, mut terms) = (&self.options, Vec::new());
        if head.header("authorization").is_some() {
            terms.push(r#"error="invalid_token""#.into());
        }
        if !options.authorization_servers.is_empty() {
            let url = options.url.as_ref().unwrap_or(&head.url);
            terms.push(format!(
                "resource_metadata=\"{}{METADATA_PATH}{}\"",
                url.origin,
                url.path()
            ));
        }
        if !options.scopes.is_empty() {
            terms.push(format!("scope=\"{}\"", options.scopes.join(" ")));
        }
        let challenge = format!("Bearer {}", terms.join(", "));
        Reply::refusal(401, &error.message).with("www-authenticate", challenge.trim_end())
    }

    /// A browser seldom has the credential that its user's MCP client has. Then the user takes the
    /// address to that client, whose request does show who they are.
    pub(super) async fn serve_callback(&self, head: &Head, visit: &dyn Visit) -> Reply {
        let (status, text) = match visit.identify().await {
            Ok(caller) => match caller.finish_login(&head.url.href).await {
                Ok(server) => (
                    200,
                    format!("You are logged in to \"{server}\". You can close this tab."),
                ),
                // The provider's words come from the address, which anyone could have written.
                Err(_) => (
                    400,
                    "This login was refused, has expired, or is not yours. Ask for a new link."
                        .into(),
                ),
            },
            Err(error) if error.code == Code::Unauthorized => (
                202,
                format!(
                    "One step is left. Copy this page's address, and give it to the assistant that gave you the link. It passes it to the tool {LOGIN_TOOL}.\n\nIf the link came from another person, close this page. The address would give them your account."
                ),
            ),
            Err(error) => return Reply::of_error(&error),
        };
        Reply::new(status, Body::Text(text))
    }
}
