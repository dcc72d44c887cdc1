//! What the gateway says of itself, in `initialize` and `server/discover`.

use super::{
    Gateway,
    exchange::Exchange,
    failure::Outcome,
    request::{Era, read_capabilities},
};
use crate::{
    host::{Signal, timeout},
    json::Object,
    mcp::{Capability, ProtocolVersion, VERSIONS},
};

/// How long the servers get to say what they are, if this user has not reached them yet.
const PATIENCE_MS: u64 = 1000;
const MAX_INSTRUCTIONS_BYTES: usize = 4 << 10;

impl Gateway {
    pub(super) fn server_info(&self) -> Object {
        object! { "name": self.options.name, "version": env!("CARGO_PKG_VERSION") }
    }
}

impl Exchange {
    pub async fn initialize(&self) -> Outcome<Object> {
        let wanted = ProtocolVersion::named(&self.request.text("protocolVersion")?);
        let version = wanted.filter(|version| *version != ProtocolVersion::MODERN);
        let capabilities =
            read_capabilities(self.request.params.get("capabilities"), "`capabilities`")?;
        if let Some(session) = &self.session {
            session.capabilities.replace(capabilities);
        }
        let version = version.unwrap_or(ProtocolVersion::NEWEST_LEGACY).name();
        let own = object! { "protocolVersion": version, "serverInfo": self.gateway.server_info() };
        Ok(own.and(&self.description().await))
    }

    pub async fn discover(&self) -> Object {
        object! { "supportedVersions": VERSIONS }.and(&self.description().await)
    }

    async fn description(&self) -> Object {
        self.warm_up().await;
        object! { "capabilities": self.capabilities(), "instructions": self.instructions().await }
    }

    /// Begins to connect the caller's view, and waits a moment for that.
    pub async fn warm_up(&self) {
        let (hub, filter, done) = (
            self.caller.hub.clone(),
            self.caller.filter(),
            Signal::default(),
        );
        let (host, listed) = (&self.gateway.host, done.clone());
        host.spawn(Box::pin(async move {
            _ = hub.tools(&filter).await;
            listed.raise();
        }));
        timeout(&**host, PATIENCE_MS, done.raised()).await;
    }

    /// Whether this caller can be told of changes.
    pub fn can_notify(&self) -> bool {
        match self.request.era {
            Era::Modern => self.gateway.remembers(),
            Era::Legacy => self.session.is_some(),
        }
    }

    /// Each list is declared even while it is empty, since a server may yet come.
    fn capabilities(&self) -> Object {
        let (notifies, empty) = (self.can_notify(), Object::new());
        let providers = self
            .caller
            .hub
            .known_providers(self.caller.route.as_deref());
        let subscribes = providers.iter().any(|provider| {
            let theirs = provider.client.description().capabilities;
            provider.client.options().listen
                && Capability::ResourcesSubscribe.is_among(theirs.as_ref())
        });
        let list = object! { "listChanged": notifies.then_some(true) };
        object! {
            "tools": list,
            "prompts": list,
            "resources": list.clone().with("subscribe", &(notifies && subscribes).then_some(true)),
            "completions": empty,
            // Without a session, a pre-2026 caller's level would be forgotten.
            "logging": (notifies || self.request.era == Era::Modern).then_some(&empty),
        }
    }

    /// The app's own, or else those of each server under its name.
    async fn instructions(&self) -> Option<String> {
        if let Some(own) = &self.gateway.options.instructions {
            return Some(own.clone()).filter(|own| !own.is_empty());
        }
        let mut providers = self
            .caller
            .hub
            .known_providers(self.caller.route.as_deref());
        // Instructions are not pinned, and could say what a changed tool is kept from saying.
        providers.retain(|provider| !provider.is_pinned);
        let providers = self.caller.allowed_providers(providers).await;
        let parts = providers.iter().filter_map(|provider| {
            let text = provider.client.description().instructions?;
            let text = text[..text.floor_char_boundary(MAX_INSTRUCTIONS_BYTES)].trim();
            (!text.is_empty()).then(|| format!("# {}\n\n{text}", provider.name))
        });
        Some(parts.collect::<Vec<_>>().join("\n\n")).filter(|all| !all.is_empty())
    }
}
