//! What a server offers besides calls: its lists, resources, prompts and completions.

use std::rc::Rc;

use super::{CallOptions, Client, Tool, session::Request};
use crate::{
    error::{Code, Result, excerpt},
    json::{Json, Object},
    map::Set,
};

#[derive(Clone, Copy)]
pub enum Listing {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl Listing {
    /// The capability, the method, the result's member, and the member that tells items apart.
    fn names(self) -> [&'static str; 4] {
        match self {
            Self::Tools => ["tools", "tools/list", "tools", "name"],
            Self::Resources => ["resources", "resources/list", "resources", "uri"],
            Self::ResourceTemplates => ["resources", "resources/templates/list", "resourceTemplates", "uriTemplate"],
            Self::Prompts => ["prompts", "prompts/list", "prompts", "name"],
        }
    }
}

impl Client {
    /// The usable tools, and for how many milliseconds the server calls them fresh.
    pub async fn tools(self: &Rc<Self>) -> Result<(Vec<Tool>, u64)> {
        let session = self.session().await?;
        // First, so that no change falls between the list and the stream.
        self.listen().await;
        let (items, ttl_ms) = self.all_pages(Listing::Tools).await?;
        let parse = |(name, item): &(String, Json)| {
            let parsed = Tool::parse(item, session.is_modern() && session.is_streamable());
            parsed.map_err(|why| self.warn(&format!("left out the tool \"{}\": {why}", excerpt(name)))).ok()
        };
        Ok((items.iter().filter_map(parse).collect(), ttl_ms))
    }

    pub async fn list(&self, listing: Listing) -> Result<Vec<Json>> {
        let fetch = async {
            let (items, ttl_ms) = self.all_pages(listing).await?;
            Ok((Json::of(&items.into_iter().map(|(_, item)| item).collect::<Vec<_>>()), ttl_ms))
        };
        Ok(self.cached(listing.names()[1].into(), fetch).await?.items().unwrap_or_default())
    }

    async fn all_pages(&self, listing: Listing) -> Result<(Vec<(String, Json)>, u64)> {
        let [capability, method, member, identity] = listing.names();
        if !self.session().await?.offers(capability) {
            return Ok((Vec::new(), 0));
        }
        let (host, limits) = (&self.context.host, self.options().limits);
        let deadline = host.now() + self.options().timeouts.list_ms;
        let (mut items, mut ttl_ms, mut bytes) = (Vec::new(), u64::MAX, 0);
        let (mut cursor, mut cursors, mut identities) = (None, Set::default(), Set::default());
        for _ in 0..limits.pages {
            let request = Request::new(method, object! { "cursor": cursor });
            let page = match self.request(&request, deadline.saturating_sub(host.now()).max(1)).await {
                // An empty cursor is legal, but some servers mean "no more" by it and refuse to have it back.
                Err(error) if error.code == Code::ServerError && cursor == Some(Json::of("")) => {
                    return Ok((items, ttl_ms));
                }
                page => page?,
            };
            bytes += page.text().len();
            if bytes > limits.reply_bytes {
                let error =
                    error!(LimitExceeded, "the pages are larger than limits.replyBytes ({} bytes)", limits.reply_bytes);
                return Err(self.attribute(error, method));
            }
            let page = page.object().filter(|page| page.get(member).is_none_or(|list| list.is_array()));
            let page = page.ok_or_else(|| self.attribute(error!(ProtocolError, "`{member}` is not a list"), method))?;
            let repeated = page.get("nextCursor").is_some_and(|next| !cursors.insert(&next.plain(), ()));
            for item in page.items(member) {
                let why = match (item.fields().string(identity), self.context.check_nesting(&item)) {
                    (None, _) => format!("it has no {identity}"),
                    (_, Err(error)) => error.message.clone(),
                    (Some(id), _) if identities.insert(&id, ()) => {
                        items.push((id, item));
                        continue;
                    }
                    _ if repeated => continue,
                    _ => format!("its {identity} is taken"),
                };
                self.warn(&format!("left out an item of {method}, since {why}: {}", excerpt(item.text())));
            }
            ttl_ms = ttl_ms.min(page.count("ttlMs").unwrap_or(0));
            cursor = page.get("nextCursor");
            if repeated {
                self.warn(&format!("{method} gave a cursor for the second time, so the list ends there"));
            }
            if repeated || cursor.is_none() {
                return Ok((items, ttl_ms));
            }
        }
        Err(self
            .attribute(error!(LimitExceeded, "the list has more than limits.pages ({}) pages", limits.pages), method))
    }

    async fn cached(&self, key: String, fetch: impl Future<Output = Result<(Json, u64)>>) -> Result<Json> {
        let (host, cache) = (&self.context.host, &self.context.cache);
        if let Some(fresh) = cache.borrow().get(&key, host.now()) {
            return Ok(fresh);
        }
        let revision = cache.borrow().revision;
        let (value, ttl_ms) = fetch.await?;
        if cache.borrow().revision == revision {
            cache.borrow_mut().put(key, value.clone(), host.now().saturating_add(ttl_ms), host.now());
        }
        Ok(value)
    }

    pub(super) async fn require(&self, capability: &str, method: &str) -> Result<()> {
        let session = self.session().await?;
        // 2024-11-05 had completion before it had a capability for it.
        if session.offers(capability) || capability == "completions" && session.version == "2024-11-05" {
            return Ok(());
        }
        Err(self.attribute(error!(Unsupported, "the server did not declare the capability `{capability}`"), method))
    }

    pub async fn read_resource(&self, uri: &str, options: &CallOptions) -> Result<Json> {
        let request = Request::named("resources/read", "uri", uri);
        let fetch = async {
            self.require("resources", request.method).await?;
            let (result, without_input) = self.complete(&request, options).await?;
            let ttl_ms = result.fields().count("ttlMs").filter(|_| without_input).unwrap_or(0);
            Ok((result, ttl_ms))
        };
        self.cached(format!("resources/read {uri}"), fetch).await
    }

    pub async fn get_prompt(&self, name: &str, arguments: Option<Json>, options: &CallOptions) -> Result<Json> {
        let mut request = Request::named("prompts/get", "name", name);
        request.params.set("arguments", &arguments);
        self.require("prompts", request.method).await?;
        Ok(self.complete(&request, options).await?.0)
    }

    /// The `completion` member of the result: `values`, and perhaps `total` and `hasMore`.
    pub async fn completions(&self, params: Object, options: &CallOptions) -> Result<Json> {
        let request = Request::new("completion/complete", params);
        self.require("completions", request.method).await?;
        let completion = self.complete(&request, options).await?.0.fields().fields("completion");
        Ok(object! { "values": completion.items("values"), "total": completion.get("total"), "hasMore": completion.get("hasMore") }.end())
    }
}
