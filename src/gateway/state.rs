//! The `requestState` that passes through a 2026 caller. It is signed, and good for one user, one
//! request and a short time.
//!
//! The key and the marks of used states are in the user's part of the store, so any process on that
//! store can go on with a call. Users have these on disk: see `docs/storage.md` before a change.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::Sha256;

use super::{
    ANSWER_MS,
    failure::{Failure, Outcome},
    rounds::Resume,
};
use crate::{
    auth::Account,
    digest::{digest, hex},
    error::Result,
    host::{Change, Host, random_id},
    json::{Json, encode_to_string},
};

/// How many marks that have expired are deleted with each new one.
const SWEPT_AT_ONCE: usize = 20;
/// Another process's clock may be behind, and would then still take a state whose mark is gone.
const MARK_GRACE_MS: u64 = 3_600_000;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Claims {
    resume: Resume,
    expires_at: u64,
    nonce: String,
}

/// Seals and opens the states of one request.
pub struct Seal<'a> {
    pub host: &'a dyn Host,
    pub account: &'a Account,
    /// All that must be the same when the state comes back.
    pub request: Json,
}

impl Seal<'_> {
    pub async fn close(&self, resume: Resume) -> Result<String> {
        let claims = URL_SAFE_NO_PAD.encode(encode_to_string(&Claims {
            resume,
            expires_at: self.host.now() + ANSWER_MS,
            nonce: random_id(self.host),
        }));
        let signature = self.signer(&claims).await?.finalize().into_bytes();
        Ok(format!("{claims}.{}", URL_SAFE_NO_PAD.encode(signature)))
    }

    pub async fn open(&self, state: &str) -> Outcome<Resume> {
        let refusal = |why| Failure::invalid_params(format!("the requestState {why}"));
        let foreign = || refusal("was not given to this user for this request");
        let (text, signature) = state.split_once('.').ok_or_else(foreign)?;
        let signature = URL_SAFE_NO_PAD.decode(signature).map_err(|_| foreign())?;
        let signer = self.signer(text).await?;
        signer.verify_slice(&signature).map_err(|_| foreign())?;
        let claims = Claims::read(text).ok_or_else(foreign)?;
        if claims.expires_at <= self.host.now() {
            return Err(refusal("has expired"));
        }
        if claims.resume.is_single_use() && !self.mark_used(&claims).await? {
            return Err(refusal("has been used, so the call may have run"));
        }
        Ok(claims.resume)
    }

    async fn signer(&self, claims: &str) -> Result<Hmac<Sha256>> {
        let signer = Hmac::<Sha256>::new_from_slice(self.key().await?.as_bytes());
        let signer = signer.map_err(|_| error!(Internal, "the key cannot sign"))?;
        Ok(signer
            .chain_update(digest(&[self.request.text()], 32))
            .chain_update(claims))
    }

    /// Each user has their own, which is what binds a state to them.
    async fn key(&self) -> Result<String> {
        let (store, name) = (&self.account.store, self.account.key("gateway", "key"));
        if let Some(key) = store.get(&name).await? {
            return Ok(key);
        }
        let mut bytes = [0; 32];
        self.host.fill(&mut bytes);
        let first = Change {
            expect: vec![(name.clone(), None)],
            put: vec![(name.clone(), hex(&bytes))],
            ..Change::default()
        };
        // Another request may have come first, and then its key counts.
        store.commit(first).await?;
        let key = store.get(&name).await?;
        key.ok_or_else(|| error!(StoreFailed, "the store did not keep the gateway's key"))
    }

    /// Says whether this is the state's first use.
    async fn mark_used(&self, claims: &Claims) -> Result<bool> {
        let (store, prefix) = (&self.account.store, self.account.key("gateway", "used/"));
        let at = |time: u64| format!("{prefix}{time:015}");
        let mark = format!("{}-{}", at(claims.expires_at), claims.nonce);
        let oldest = store.list(&prefix, None, Some(SWEPT_AT_ONCE)).await?;
        let horizon = at(self.host.now().saturating_sub(MARK_GRACE_MS));
        let marks = oldest.into_iter().map(|(key, _)| key);
        let change = Change {
            expect: vec![(mark.clone(), None)],
            put: vec![(mark, "1".into())],
            delete: marks.filter(|key| *key < horizon).collect(),
        };
        store.commit(change).await
    }
}

impl Claims {
    fn read(encoded: &str) -> Option<Self> {
        let text = String::from_utf8(URL_SAFE_NO_PAD.decode(encoded).ok()?).ok()?;
        Json::parse(text).ok()?.decode().ok()
    }
}
