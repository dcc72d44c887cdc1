//! What a server offers besides calls: its lists, resources, prompts and completions.

use std::{cell::Cell, collections::HashSet};

use super::{
    client::Client,
    pending::{CallOptions, Continuation, Stage},
    protocol::{Capability, Method, ProtocolVersion},
    results::Page,
    session::Request,
};
use crate::{
    error::{Code, Result, excerpt},
    json::{Json, Object},
};

#[derive(Clone, Copy)]
pub enum Listing {
    Tools,
    Resources,
    ResourceTemplates,
    Prompts,
}

impl Listing {
    fn capability(self) -> Capability {
        match self {
            Self::Tools => Capability::Tools,
            Self::Resources | Self::ResourceTemplates => Capability::Resources,
            Self::Prompts => Capability::Prompts,
        }
    }

    fn method(self) -> Method {
        match self {
            Self::Tools => Method::ListTools,
            Self::Resources => Method::ListResources,
            Self::ResourceTemplates => Method::ListResourceTemplates,
            Self::Prompts => Method::ListPrompts,
        }
    }

    /// The member of a page that holds its items.
    pub fn items_key(self) -> &'static str {
        match self {
            Self::Tools => "tools",
            Self::Resources => "resources",
            Self::ResourceTemplates => "resourceTemplates",
            Self::Prompts => "prompts",
        }
    }

    /// The member of an item that tells it from the others.
    pub fn id_key(self) -> &'static str {
        match self {
            Self::Tools | Self::Prompts => "name",
            Self::Resources => "uri",
            Self::ResourceTemplates => "uriTemplate",
        }
    }
}

/// What a server gives besides the results of tools.
pub enum Document {
    Resource {
        uri: String,
    },
    Prompt {
        name: String,
        arguments: Option<Json>,
    },
}

impl Document {
    fn request(&self) -> Request {
        match self {
            Self::Resource { uri } => Request::named(Method::ReadResource, "uri", uri),
            Self::Prompt { name, arguments } => {
                let mut request = Request::named(Method::GetPrompt, "name", name);
                request.params.set("arguments", arguments);
                request
            }
        }
    }

    fn capability(&self) -> Capability {
        match self {
            Self::Resource { .. } => Capability::Resources,
            Self::Prompt { .. } => Capability::Prompts,
        }
    }
}

fn resource_key(uri: &str) -> String {
    format!("{} {uri}", Method::ReadResource.name())
}

/// The pages of a list, put together.
#[derive(Default)]
pub(super) struct WholeList {
    pub items: Vec<Json>,
    /// The shortest that any page gave.
    pub ttl_ms: Option<u64>,
    /// Every page said that it is the same for all users.
    pub is_public: bool,
    ids: HashSet<String>,
}

/// A result, and how long it may be cached.
struct Cacheable {
    result: Json,
    ttl_ms: u64,
}

impl Client {
    pub async fn list(&self, listing: Listing) -> Result<Vec<Json>> {
        let fetch = async {
            let list = self.all_pages(listing).await?;
            Ok(Cacheable {
                result: Json::of(&list.items),
                ttl_ms: list.ttl_ms.unwrap_or(0),
            })
        };
        Ok(self
            .cached(listing.method().name().into(), fetch)
            .await?
            .items()
            .unwrap_or_default())
    }

    pub(super) async fn all_pages(&self, listing: Listing) -> Result<WholeList> {
        if !self.session().await?.offers(listing.capability()) {
            return Ok(WholeList::default());
        }
        let (host, limits, method) = (&self.context.host, self.options().limits, listing.method());
        let deadline = host.now() + self.options().timeouts.list_ms;
        let mut list = WholeList {
            is_public: true,
            ..WholeList::default()
        };
        let (mut cursor, mut seen_cursors, mut bytes) = (None, HashSet::new(), 0);
        for _ in 0..limits.pages {
            let request = Request::new(method, object! { "cursor": cursor });
            let result = match self
                .request(&request, deadline.saturating_sub(host.now()).max(1))
                .await
            {
                // An empty cursor is legal, but some servers mean "no more" by it, and refuse it
                // when it is sent back.
                Err(error) if error.code == Code::ServerError && cursor == Some(Json::of("")) => {
                    return Ok(list);
                }
                result => result?,
            };
            bytes += result.text().len();
            if bytes > limits.reply_bytes {
                let error = error!(
                    LimitExceeded,
                    "the pages are larger than limits.replyBytes ({} bytes)", limits.reply_bytes
                );
                return Err(self.attribute(error, method));
            }
            let page = Page::read(&result, listing.items_key())
                .map_err(|error| self.attribute(error, method))?;
            cursor = page.next_cursor.clone();
            let is_repeat = cursor
                .as_ref()
                .is_some_and(|next| !seen_cursors.insert(next.plain()));
            self.add_page(&mut list, page, listing, is_repeat);
            if is_repeat {
                self.warn(&format!(
                    "{} gave a cursor for the second time, so the list ends there",
                    method.name()
                ));
            }
            if is_repeat || cursor.is_none() {
                return Ok(list);
            }
        }
        let error = error!(
            LimitExceeded,
            "the list has more than limits.pages ({}) pages", limits.pages
        );
        Err(self.attribute(error, method))
    }

    /// An item that cannot be used is left out with a warning. Duplicates are to be expected on a
    /// page that `is_repeat`, so there they get none.
    fn add_page(&self, list: &mut WholeList, page: Page, listing: Listing, is_repeat: bool) {
        let (method, id_key) = (listing.method().name(), listing.id_key());
        for item in page.items {
            let why = match (
                item.fields().string(id_key),
                self.context.check_nesting(&item),
            ) {
                (None, _) => format!("it has no {id_key}"),
                (_, Err(error)) => error.message.clone(),
                (Some(id), _) if list.ids.insert(id.clone()) => {
                    list.items.push(item);
                    continue;
                }
                _ if is_repeat => continue,
                _ => format!("its {id_key} is taken"),
            };
            self.warn(&format!(
                "left out an item of {method}, since {why}: {}",
                excerpt(item.text())
            ));
        }
        list.ttl_ms = list.ttl_ms.into_iter().chain(page.ttl_ms).min();
        list.is_public &= page.is_public;
    }

    async fn cached(
        &self,
        key: String,
        fetch: impl Future<Output = Result<Cacheable>>,
    ) -> Result<Json> {
        let (host, cache) = (&self.context.host, &self.context.cache);
        self.check_login().await?;
        if let Some(fresh) = cache.borrow().get(&key, host.now()) {
            return Ok(fresh);
        }
        let revision = cache.borrow().revision;
        let Cacheable { result, ttl_ms } = fetch.await?;
        if cache.borrow().revision == revision {
            cache.borrow_mut().put(
                key,
                result.clone(),
                host.now().saturating_add(ttl_ms),
                host.now(),
            );
        }
        Ok(result)
    }

    /// The cheapest request that the revision has.
    pub async fn ping(&self) -> Result<Json> {
        let method = if self.session().await?.is_modern() {
            Method::Discover
        } else {
            Method::Ping
        };
        self.request(
            &Request::new(method, Object::new()),
            self.options().timeouts.connect_ms,
        )
        .await
    }

    pub(super) async fn require(&self, capability: Capability, method: Method) -> Result<()> {
        let session = self.session().await?;
        // 2024-11-05 had completion before it had a capability for it.
        if session.offers(capability)
            || capability == Capability::Completions
                && session.version == ProtocolVersion::V2024_11_05
        {
            return Ok(());
        }
        let error = error!(
            Unsupported,
            "the server did not declare the capability `{}`",
            capability.path()
        );
        Err(self.attribute(error, method))
    }

    pub async fn read_resource(&self, uri: &str, options: &CallOptions) -> Result<Json> {
        let request = Document::Resource { uri: uri.into() }.request();
        let fetch = async {
            self.require(Capability::Resources, request.method).await?;
            let finished = self.run_to_end(&request, options).await?;
            // A result that depends on a person's answers is not cached.
            let ttl_ms = finished
                .result
                .fields()
                .count("ttlMs")
                .filter(|_| !finished.needed_input)
                .unwrap_or(0);
            Ok(Cacheable {
                result: finished.result,
                ttl_ms,
            })
        };
        self.cached(resource_key(uri), fetch).await
    }

    /// Takes a request for `document` one round further, for a caller who answers the questions.
    pub async fn fetch_round(
        &self,
        document: &Document,
        from: Continuation<'_>,
        options: &CallOptions,
    ) -> Result<Stage> {
        let (request, pending) = (document.request(), Cell::new(None));
        let fetch = async {
            self.require(document.capability(), request.method).await?;
            let stage = Box::pin(self.advance(request.clone(), from, options)).await;
            let result = match stage.map_err(|error| self.attribute(error, request.method))? {
                Stage::Done(result) => result,
                Stage::Pending(next) => {
                    pending.set(Some(next));
                    Json::null()
                }
            };
            let ttl_ms = result.fields().count("ttlMs").unwrap_or(0);
            Ok(Cacheable { result, ttl_ms })
        };
        let result = match document {
            // A result that depends on a person's answers is not cached.
            Document::Resource { uri } if from.pending.round == 0 && from.answers.is_empty() => {
                self.cached(resource_key(uri), fetch).await?
            }
            _ => fetch.await?.result,
        };
        Ok(pending.take().map_or(Stage::Done(result), Stage::Pending))
    }

    pub async fn get_prompt(
        &self,
        name: &str,
        arguments: Option<Json>,
        options: &CallOptions,
    ) -> Result<Json> {
        let name = name.into();
        let request = Document::Prompt { name, arguments }.request();
        self.require(Capability::Prompts, request.method).await?;
        Ok(self.run_to_end(&request, options).await?.result)
    }

    /// The `completion` member of the result: `values`, and perhaps `total` and `hasMore`.
    pub async fn completions(&self, params: Object, options: &CallOptions) -> Result<Json> {
        let request = Request::new(Method::Complete, params);
        self.require(Capability::Completions, request.method)
            .await?;
        let completion = self
            .run_to_end(&request, options)
            .await?
            .result
            .fields()
            .fields("completion");
        let completion = object! {
            "values": completion.items("values"),
            "total": completion.get("total"),
            "hasMore": completion.get("hasMore"),
        };
        Ok(completion.end())
    }
}
