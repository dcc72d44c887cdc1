//! Gathering the servers' lists, and cutting a list into pages.

use futures::future::join_all;

use super::{
    exchange::Exchange,
    failure::{Failure, Outcome},
};
use crate::{
    hub::Provider,
    json::{Fields, Json, Object},
    mcp::Listing,
};

/// A prompt, a resource or a template, as its server wrote it.
pub struct Item<'a> {
    pub provider: &'a Provider,
    /// Its name, URI or URI template.
    pub id: String,
    pub fields: Fields,
}

/// A server that fails costs only its own items, and a warning to the app.
pub async fn gather(providers: &[Provider], listing: Listing) -> Vec<Item<'_>> {
    let available = providers.iter().filter(|provider| provider.is_available);
    let lists = join_all(available.map(|provider| items_of(provider, listing))).await;
    lists.into_iter().flatten().collect()
}

async fn items_of(provider: &Provider, listing: Listing) -> Vec<Item<'_>> {
    let listed = provider.client.list(listing).await;
    let listed = listed.inspect_err(|error| provider.client.warn(&error.message));
    let read = |json: Json| {
        let fields = json.fields();
        let id = fields.string(listing.id_key())?;
        Some(Item {
            provider,
            id,
            fields,
        })
    };
    listed.into_iter().flatten().filter_map(read).collect()
}

impl Exchange {
    /// The page of `items` that the request's cursor names. Only that much is written out.
    pub fn page<T>(
        &self,
        listing: Listing,
        items: &[T],
        describe: impl Fn(&T) -> Object,
    ) -> Outcome<Object> {
        let start = match self.request.params.has("cursor") {
            true => (self.request.text("cursor")?.parse::<usize>())
                .map_err(|_| Failure::invalid_params("the cursor is not one of this list's"))?,
            false => 0,
        };
        // The list may have shrunk since the page before.
        let rest = items.get(start..).unwrap_or_default();
        let size = self.gateway.options.limits.page_size;
        let page: Vec<_> = rest.iter().take(size).map(describe).collect();
        let next = (rest.len() > size).then(|| (start + size).to_string());
        Ok(Object::new()
            .with(listing.items_key(), &page)
            .with("nextCursor", &next))
    }
}
