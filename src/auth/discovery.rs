//! Finding a server's authorization server (RFC 9728, RFC 8414 and OpenID Connect Discovery).

use super::{Auth, join_scopes, options::Flow};
use crate::{
    error::{Error, Result, excerpt},
    host::{Headers, Url, Work},
    json::{Fields, Object},
};

pub struct Provider {
    pub metadata: Fields,
    /// What a grant keeps of it: `issuer`, `tokenUrl`, `revocationUrl` and `resource`.
    pub terms: Object,
    pub scope: Option<String>,
    pub demands_dpop: bool,
    /// The addresses that had no metadata, if there was none to be found.
    pub guessed_after: Option<String>,
}

impl Auth {
    pub(super) fn discover(&self) -> Work<'_, Provider> {
        Box::pin(async {
            let (challenge, values) = (self.challenge.borrow().clone(), &self.options.values);
            let mut tried = String::new();
            let mut places = Vec::from_iter(challenge.resource_metadata());
            for path in [self.server.path(), ""] {
                places.push(format!("{}/.well-known/oauth-protected-resource{path}", self.server.origin));
            }
            let published = self.first_document(&places, "resource", &mut tried).await?;
            let issuer = self.choose_issuer(published.as_ref())?;
            let url = self.guard(&issuer)?;
            let found = self.first_document(&metadata_places(&url), "issuer", &mut tried).await?;
            let is_guess = found.is_none() && published.is_none() && challenge.resource_metadata().is_none();
            let metadata = match found {
                Some(metadata) => metadata,
                None if is_guess => default_endpoints(&url),
                None => {
                    return Err(error!(OauthFailed, "found no metadata of the authorization server. Tried:{tried}"));
                }
            };
            let claimed = metadata.string("issuer").unwrap_or_default();
            if !is_same_issuer(&claimed, &issuer) {
                return Err(error!(
                    OauthFailed,
                    "the metadata of {} names another issuer, {}",
                    excerpt(&issuer),
                    excerpt(&claimed)
                ));
            }
            self.check_pkce(&metadata, published.is_some())?;
            let published = published.unwrap_or_default();
            let own = || format!("{}{}", self.server.origin, self.server.path());
            let resource = match values.get("resource") {
                Some(configured) => configured.string(),
                None => published.string("resource").or_else(|| Some(own())),
            };
            let (token_url, revocation_url) =
                (metadata.string("token_endpoint"), metadata.string("revocation_endpoint"));
            self.guard(token_url.as_deref().unwrap_or("of the token endpoint"))?;
            let asked = join_scopes(&[self.options.scope.clone(), challenge.scope()]);
            Ok(Provider {
                terms: object! { "issuer": claimed, "tokenUrl": token_url, "revocationUrl": revocation_url, "resource": resource },
                metadata,
                scope: asked
                    .or_else(|| self.options.scope.is_none().then(|| published.strings("scopes_supported").join(" "))),
                demands_dpop: challenge.demands_dpop() || published.flag("dpop_bound_access_tokens_required"),
                guessed_after: is_guess.then_some(tried),
            })
        })
    }

    /// The first of `places` with a JSON object that has the member `key`.
    async fn first_document(&self, places: &[String], key: &str, tried: &mut String) -> Result<Option<Fields>> {
        for (index, place) in places.iter().enumerate() {
            if !places[..index].contains(place) {
                self.guard(place)?;
                let outcome = match self.request(place, Headers::new(), None).await {
                    Ok(reply) if reply.is_ok() && reply.fields.has(key) => return Ok(Some(reply.fields)),
                    Ok(reply) if reply.is_ok() => format!("no `{key}` in the reply"),
                    Ok(reply) => format!("HTTP {}", reply.status),
                    Err(error) => error.message.clone(),
                };
                *tried += &format!("\n- {}: {outcome}", excerpt(place));
            }
        }
        Ok(None)
    }

    fn choose_issuer(&self, published: Option<&Fields>) -> Result<String> {
        let (values, configured) = (&self.options.values, self.options.values.string("issuer"));
        // In 2025-03-26 a server had no such metadata, and was its own authorization server.
        let Some(published) = published else { return Ok(configured.unwrap_or_else(|| self.server.origin.clone())) };
        let resource = published.string("resource").unwrap_or_default();
        let is_this_server = self.host.parse_url(&resource, None).is_some_and(|url| url.covers(&self.server));
        if !is_this_server && !values.is("resource", &resource) {
            let error = error!(OauthFailed, "the server's metadata is for another resource, {}", excerpt(&resource));
            return Err(error.hint("If that really is this server's name, set oauth.resource to it."));
        }
        let listed = published.strings("authorization_servers");
        let chosen = listed.iter().find(|issuer| configured.as_ref().is_none_or(|own| is_same_issuer(own, issuer)));
        chosen.cloned().ok_or_else(|| -> Error {
            let listed = excerpt(&listed.join(", "));
            error!(OauthFailed, "the server names the issuers [{listed}], and none fits oauth.issuer")
        })
    }

    fn check_pkce(&self, metadata: &Fields, must_say: bool) -> Result<()> {
        let methods = metadata.strings("code_challenge_methods_supported");
        let assumed = methods.is_empty() && (!must_say || self.options.values.flag("assumePkce"));
        if assumed || self.options.flow != Flow::Code || methods.iter().any(|method| method == "S256") {
            return Ok(());
        }
        Err(error!(OauthFailed, "the authorization server does not say that it supports PKCE with S256")
            .hint("If it does all the same, set oauth.assumePkce."))
    }
}

fn metadata_places(issuer: &Url) -> [String; 3] {
    let (origin, path) = (&issuer.origin, issuer.path());
    [
        format!("{origin}/.well-known/oauth-authorization-server{path}"),
        format!("{origin}/.well-known/openid-configuration{path}"),
        format!("{origin}{path}/.well-known/openid-configuration"),
    ]
}

/// 2025-03-26, "Fallbacks for Servers without Metadata Discovery".
fn default_endpoints(issuer: &Url) -> Fields {
    let at = |path| format!("{}{}{path}", issuer.origin, issuer.path());
    let endpoints = object! {
        "issuer": at(""),
        "authorization_endpoint": at("/authorize"),
        "token_endpoint": at("/token"),
        "registration_endpoint": at("/register"),
    };
    endpoints.fields()
}

/// Exactly the same, but for the last slash of an issuer with no path, which URL libraries add.
fn is_same_issuer(a: &str, b: &str) -> bool {
    let bare =
        |issuer: &str| issuer.strip_suffix('/').filter(|bare| bare.matches('/').count() == 2).unwrap_or(issuer).len();
    a[..bare(a)] == b[..bare(b)]
}
