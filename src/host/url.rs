//! URLs that the host has parsed, and so written in one way only.

use serde::Deserialize;

use crate::{
    error::Result,
    settings::{Setting, Variables},
};

#[derive(Clone, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Url {
    /// Without a fragment.
    pub href: String,
    /// Safe to show, unlike a path or query, which may hold a key.
    pub origin: String,
    pub has_credentials: bool,
}

pub trait Urls {
    /// Parses as the host's own `fetch` would. `None` unless the result is an http or https URL.
    fn parse_url(&self, url: &str, base: Option<&Url>) -> Option<Url>;
}

/// Who can reach an address, as far as its text tells.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Loopback,
    Private,
    Public,
}

impl Url {
    pub fn is_https(&self) -> bool {
        self.origin.starts_with("https:")
    }

    /// Without the port.
    pub fn hostname(&self) -> &str {
        let authority = self.origin.rsplit('/').next().unwrap_or_default();
        match authority.rsplit_once(':') {
            Some((name, _)) if !authority.ends_with(']') => name,
            _ => authority,
        }
    }

    /// Without the query or a last slash, so the root's is empty.
    pub fn path(&self) -> &str {
        self.without_query()
            .get(self.origin.len()..)
            .unwrap_or_default()
            .trim_end_matches('/')
    }

    pub fn without_query(&self) -> &str {
        self.href.split('?').next().unwrap_or_default()
    }

    /// Whether `other` is this address or lies below it.
    pub fn covers(&self, other: &Url) -> bool {
        let rest = other.path().strip_prefix(self.path());
        self.origin == other.origin
            && rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    pub fn reach(&self) -> Reach {
        let authority = self.origin.rsplit('/').next().unwrap_or_default();
        let host = authority
            .split(':')
            .next()
            .unwrap_or_default()
            .trim_end_matches('.');
        if let Some(first_group) = host.strip_prefix('[') {
            return match u16::from_str_radix(first_group, 16) {
                _ if authority.starts_with("[::1]") => Reach::Loopback,
                // Global unicast, less 6to4, which can wrap any IPv4 address.
                Ok(group @ 0x2000..0x4000) if group != 0x2002 => Reach::Public,
                _ => Reach::Private,
            };
        }
        let mut octets = host.split('.').map(|part| part.parse::<u16>().ok());
        let is_numeric = host
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.');
        match octets
            .next()
            .flatten()
            .zip(octets.next().flatten())
            .filter(|_| is_numeric)
        {
            Some((127, _)) => Reach::Loopback,
            Some(
                (0 | 10 | 224.., _)
                | (100, 64..128)
                | (169, 254)
                | (172, 16..32)
                | (192, 168)
                | (198, 18..20),
            ) => Reach::Private,
            _ if host.rsplit('.').next() == Some("localhost") => Reach::Loopback,
            _ => Reach::Public,
        }
    }
}

pub fn url_setting(setting: &Setting, variables: &Variables, urls: &dyn Urls) -> Result<Url> {
    let text = setting.required(setting.expanded(variables)?)?;
    match urls.parse_url(&text, None) {
        Some(url) if url.has_credentials => Err(setting
            .mistake("holds a user name or password")
            .hint("Send credentials in `headers` instead.")),
        Some(url) => Ok(url),
        None => Err(setting
            .mistake("is not a valid URL")
            .hint("Write it whole, starting with https:// or http://.")),
    }
}
