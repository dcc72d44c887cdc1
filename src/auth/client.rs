//! Who this client is to an authorization server, and how it proves that.

use super::{Auth, discovery::Provider, http::says};
use crate::{
    digest::digest,
    error::Result,
    host::{Headers, Reach, form, random_id},
    json::{Fields, Object},
};

/// In order of preference for a client that registers itself.
pub const METHODS: [&str; 4] = ["none", BASIC, POST, JWT];
const BASIC: &str = "client_secret_basic";
const POST: &str = "client_secret_post";
const JWT: &str = "private_key_jwt";
const ASSERTION_LIFE_S: u64 = 300;

impl Auth {
    /// `clientId` and `authMethod`; for a registered client also `registration` and perhaps `clientSecret`.
    /// A configured secret is never among them, so it is never stored.
    pub(super) async fn identify(
        &self,
        provider: &Provider,
        redirect_url: &str,
        is_known_good: bool,
    ) -> Result<Object> {
        let (values, metadata) = (&self.options.values, &provider.metadata);
        let supported = metadata.strings("token_endpoint_auth_methods_supported");
        let first_supported = |methods: &[&'static str]| {
            *methods.iter().find(|method| supported.iter().any(|theirs| theirs == *method)).unwrap_or(&methods[0])
        };
        let document =
            values.string("clientMetadataUrl").filter(|_| metadata.flag("client_id_metadata_document_supported"));
        if let Some(id) = values.string("clientId").or(document) {
            let methods: &[_] = match (values.has("privateKey"), values.has("clientSecret")) {
                (true, _) => &[JWT],
                (_, true) => &[BASIC, POST],
                _ => &METHODS[..1],
            };
            let method = values.string("authMethod").unwrap_or_else(|| first_supported(methods).into());
            return Ok(object! { "clientId": id, "authMethod": method });
        }
        let key =
            self.account.key("client", &digest(&[&metadata.string("issuer").unwrap_or_default(), redirect_url], 16));
        let (_, known) = self.account.load(&key).await?;
        let client = known.without(&["version", "expiresAt"]);
        let is_alive = known.has("clientId") && known.count("expiresAt").is_none_or(|end| self.host.now() < end);
        if is_alive && (is_known_good || self.is_remembered(&client.clone().and(&provider.terms).fields()).await) {
            return Ok(client);
        }
        let (client, expires_at) = self.register(provider, redirect_url, first_supported(&METHODS[..3])).await?;
        let client = client.with("registration", &key);
        self.account.put(key, client.clone().with("expiresAt", &expires_at)).await?;
        Ok(client)
    }

    /// A provider that has forgotten a client shows the person an error and never comes back, so ask it first.
    async fn is_remembered(&self, terms: &Fields) -> bool {
        let outcome = self.exchange(terms, object! { "grant_type": "refresh_token", "refresh_token": "none" }).await;
        !outcome.is_err_and(|error| says(&error, "invalid_client"))
    }

    async fn register(&self, provider: &Provider, redirect_url: &str, method: &str) -> Result<(Object, Option<u64>)> {
        let hint = "Register a client with the provider, and set oauth.clientId.";
        let Some(endpoint) = provider.metadata.string("registration_endpoint") else {
            return Err(
                error!(OauthFailed, "the authorization server does not let clients register themselves").hint(hint)
            );
        };
        let is_web = self.host.parse_url(redirect_url, None).is_some_and(|url| url.reach() != Reach::Loopback);
        let description = object! {
            "client_name": self.options.values.get("clientName"),
            "redirect_uris": [redirect_url],
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
            "token_endpoint_auth_method": method,
            "application_type": if is_web { "web" } else { "native" },
        };
        let headers = vec![("content-type".into(), "application/json".into())];
        let reply = self.request(&endpoint, headers, Some(description.end().line())).await?;
        let (id, secret) = (reply.fields.string("client_id"), reply.fields.string("client_secret"));
        if !reply.is_ok() || id.is_none() {
            let mut error = self.refusal("Client registration", &reply).hint(hint);
            if let Some(tried) = &provider.guessed_after {
                error.message += &format!(". Its address was a guess, since no metadata was found. Tried:{tried}");
            }
            return Err(error);
        }
        let unsaid = if secret.is_some() && method == "none" { BASIC } else { method };
        let method = reply.fields.string("token_endpoint_auth_method").unwrap_or_else(|| unsaid.into());
        let expires_at = reply.fields.count("client_secret_expires_at").filter(|seconds| *seconds > 0);
        let client = object! { "clientId": id, "clientSecret": secret, "authMethod": method };
        Ok((client, expires_at.map(|seconds| seconds.min(u64::MAX / 1000) * 1000)))
    }

    /// Adds the client's credentials to a request, by exactly one method.
    pub(super) async fn authenticate(&self, terms: &Fields, form: &mut Object, headers: &mut Headers) -> Result<()> {
        let (values, id) = (&self.options.values, terms.string("clientId").unwrap_or_default());
        self.hide(terms, "clientSecret");
        match (
            terms.string("authMethod").unwrap_or_default().as_str(),
            terms.string("clientSecret").or(values.string("clientSecret")),
        ) {
            (BASIC, Some(secret)) => {
                let credentials =
                    crate::text::base64(format!("{}:{}", form::escape(&id), form::escape(&secret)).as_bytes());
                self.secrets.add(&credentials);
                headers.push(("authorization".into(), format!("Basic {credentials}")));
                return Ok(());
            }
            (POST, secret) => form.set("client_secret", &secret),
            (JWT, _) => {
                let (now, algorithm) = (self.host.now() / 1000, values.string("signingAlgorithm"));
                let header = object! { "alg": algorithm.as_deref().unwrap_or("ES256"), "kid": values.get("keyId") };
                let claims = object! {
                    "iss": id,
                    "sub": id,
                    "aud": terms.get("issuer"),
                    "iat": now,
                    "exp": now + ASSERTION_LIFE_S,
                    "jti": random_id(&*self.host),
                };
                let assertion =
                    self.host.sign_jwt(&values.string("privateKey").unwrap_or_default(), header, claims).await?;
                self.secrets.add(&assertion);
                form.set("client_assertion_type", &"urn:ietf:params:oauth:client-assertion-type:jwt-bearer");
                form.set("client_assertion", &assertion);
            }
            _ => {}
        }
        form.set("client_id", &id);
        Ok(())
    }
}
