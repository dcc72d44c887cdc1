//! Tokens that are bound to a key (RFC 9449).

use super::{Auth, discovery::Provider, sha256};
use crate::{
    error::Result,
    host::{Headers, Response, Url, Work, random_id},
    json::Json,
};

impl Auth {
    /// A new private JWK, if the config or the server wants DPoP.
    pub(super) async fn dpop_key(&self, provider: &Provider) -> Result<Option<Json>> {
        let wanted = self.options.values.bool("dpop").unwrap_or(provider.demands_dpop);
        Ok(if wanted { Some(self.host.generate_key().await?) } else { None })
    }

    /// With a `key`, adds the proof for one request.
    pub(super) fn prove<'a>(
        &'a self,
        key: Option<Json>,
        method: &'a str,
        url: &'a Url,
        token: Option<&'a str>,
        headers: &'a mut Headers,
    ) -> Work<'a, ()> {
        Box::pin(async move {
            let Some(key) = key else { return Ok(()) };
            let header = object! { "typ": "dpop+jwt", "alg": "ES256", "jwk": key.fields().without(&["d"]) };
            let claims = object! {
                "jti": random_id(&*self.host),
                "htm": method,
                "htu": url.without_query(),
                "iat": self.host.now() / 1000,
                "ath": token.map(sha256),
                "nonce": self.nonces.borrow().get(&url.origin),
            };
            headers.push(("dpop".into(), self.host.sign_jwt(key.text(), header, claims).await?));
            Ok(())
        })
    }

    pub(super) fn note_nonce(&self, url: &Url, response: &Response) {
        if let Some(nonce) = response.header("dpop-nonce") {
            self.nonces.borrow_mut().insert(&url.origin, nonce.into());
        }
    }
}
