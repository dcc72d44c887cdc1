//! Who is calling.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use worker::{Env, Request};

use crate::{error::Result, web::platform::string_member};

pub fn authenticate(request: &Request, header_name: &str, env: &Env) -> Result<()> {
    let expected = string_member(env, "WAYPOST_TOKEN").filter(|token| !token.trim().is_empty()).ok_or_else(|| {
        error!(Unauthorized, "the secret WAYPOST_TOKEN is not set, so everyone is refused")
            .hint("Set it with `wrangler secret put WAYPOST_TOKEN`.")
    })?;
    let header = request.headers().get(header_name).ok().flatten().unwrap_or_default();
    let hint = &format!("Send the Worker's WAYPOST_TOKEN as `{header_name}: Bearer <token>`.");
    let given = header.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    let (_, given) = given.ok_or_else(|| error!(Unauthorized, "the request has no bearer token").hint(hint))?;
    // Hashing first keeps the token's length out of the timing too.
    let matches = Sha256::digest(given.trim())[..].ct_eq(&Sha256::digest(expected.trim())[..]);
    if matches.into() { Ok(()) } else { Err(error!(Unauthorized, "the bearer token is wrong").hint(hint)) }
}
