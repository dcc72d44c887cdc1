//! Telling a caller of changes: on `subscriptions/listen` in 2026, and on its session's stream before.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use super::{
    caller::Caller,
    exchange::Exchange,
    failure::{Failure, Outcome},
    line::Outlet,
    message::notification,
    request::unknown_method,
    resources::qualified,
};
use crate::{
    host::{Signal, race},
    hub::{Notice, Watch},
    hub_event::ChangedList,
    json::{Json, Object},
    mcp::Subscription,
};

const SUBSCRIPTION_KEY: &str = "io.modelcontextprotocol/subscriptionId";
const MAX_SUBSCRIPTIONS: usize = 1000;
const MAX_URI_BYTES: usize = 8 << 10;

/// Each list, with its key in a filter and the name of its notification.
const LISTS: [(ChangedList, &str, &str); 3] = [
    (ChangedList::Tools, "toolsListChanged", "tools/list_changed"),
    (
        ChangedList::Prompts,
        "promptsListChanged",
        "prompts/list_changed",
    ),
    (
        ChangedList::Resources,
        "resourcesListChanged",
        "resources/list_changed",
    ),
];

struct WatchedResource {
    server: String,
    /// The server's own.
    uri: String,
    _subscription: Subscription,
}

impl WatchedResource {
    /// A server may tell of a part of what was subscribed to.
    fn covers(&self, server: &str, uri: &str) -> bool {
        let is_part = |rest: &str| {
            rest.is_empty() || rest.starts_with(['/', '#', '?']) || self.uri.ends_with('/')
        };
        self.server == server && uri.strip_prefix(&self.uri).is_some_and(is_part)
    }
}

/// What a caller wants to hear of.
#[derive(Default)]
pub struct Interests {
    lists: Vec<ChangedList>,
    /// By the caller's URI for each.
    resources: RefCell<BTreeMap<String, WatchedResource>>,
}

impl Interests {
    pub fn in_all_lists() -> Self {
        Self {
            lists: LISTS.map(|(list, ..)| list).into(),
            ..Self::default()
        }
    }

    pub fn clear(&self) {
        self.resources.take();
    }

    /// The name and the params of the notification that `notice` calls for, if it calls for one.
    fn notification_of(&self, notice: &Notice) -> Option<(&'static str, Object)> {
        match *notice {
            Notice::ListChanged(changed) if self.lists.contains(&changed) => {
                let (.., name) = LISTS.iter().find(|(list, ..)| *list == changed)?;
                Some((name, Object::new()))
            }
            Notice::ResourceUpdated { server, uri } => {
                let resources = self.resources.borrow();
                let (asked, watched) = resources
                    .iter()
                    .find(|(_, watched)| watched.covers(server, uri))?;
                let uri = if *asked == watched.uri {
                    uri.into()
                } else {
                    qualified(server, uri)
                };
                Some(("resources/updated", object! { "uri": uri }))
            }
            _ => None,
        }
    }

    /// Sends the notifications, each with `meta`, until the watch is dropped. `closed` is raised if
    /// the caller's hub closes.
    pub fn watch(
        self: &Rc<Self>,
        caller: &Caller,
        outlet: Rc<dyn Outlet>,
        meta: Option<Json>,
        closed: Signal,
    ) -> Watch {
        let interests = self.clone();
        caller.hub.watch(move |notice| {
            if let Notice::Closed = notice {
                closed.raise();
            } else if let Some((name, params)) = interests.notification_of(notice) {
                outlet.offer(notification(name, params.with("_meta", &meta).non_empty()));
            }
        })
    }
}

impl Exchange {
    async fn watch_resource(&self, interests: &Interests, asked: String) -> Outcome<()> {
        if interests.resources.borrow().len() >= MAX_SUBSCRIPTIONS || asked.len() > MAX_URI_BYTES {
            return Err(Failure::invalid_params(format!(
                "a caller may subscribe to {MAX_SUBSCRIPTIONS} URIs, of {MAX_URI_BYTES} bytes each"
            )));
        }
        let (provider, uri) = self.find_resource(&asked).await?;
        let watched = WatchedResource {
            _subscription: provider.client.hold_subscription(&uri).await?,
            server: provider.name,
            uri,
        };
        interests.resources.borrow_mut().insert(asked, watched);
        Ok(())
    }

    pub async fn subscribe(&self) -> Outcome<()> {
        let interests = &self.required_session()?.interests;
        self.watch_resource(interests, self.request.text("uri")?)
            .await
    }

    pub fn unsubscribe(&self) -> Outcome<()> {
        let resources = &self.required_session()?.interests.resources;
        resources.borrow_mut().remove(&self.request.text("uri")?);
        Ok(())
    }

    /// Ends only when the hub or the gateway closes.
    pub async fn listen(&self) -> Outcome<Object> {
        if !self.can_notify() {
            return Err(unknown_method(self.request.method.name()));
        }
        let wanted = self.request.object("notifications")?;
        let wanted = wanted.map(|wanted| wanted.fields()).unwrap_or_default();
        let (mut interests, mut granted) = (Interests::default(), Object::new());
        for (list, key, _) in LISTS.into_iter().filter(|(_, key, _)| wanted.flag(key)) {
            interests.lists.push(list);
            granted.set(key, &true);
        }
        // A server tells of its changes only once it has been reached.
        self.warm_up().await;
        for uri in wanted
            .strings("resourceSubscriptions")
            .into_iter()
            .take(MAX_SUBSCRIPTIONS)
        {
            // The acknowledgement leaves out what cannot be had.
            _ = self.watch_resource(&interests, uri).await;
        }
        let uris: Vec<_> = interests.resources.borrow().keys().cloned().collect();
        granted.set(
            "resourceSubscriptions",
            &Some(uris).filter(|uris| !uris.is_empty()),
        );

        let meta = Object::new().with(SUBSCRIPTION_KEY, &self.request.id).end();
        let (outlet, closed) = (
            self.line.audience.borrow().outlet.clone(),
            Signal::default(),
        );
        let acknowledgement = object! { "notifications": granted, "_meta": meta };
        outlet.send(notification(
            "subscriptions/acknowledged",
            Some(acknowledgement),
        ));
        let _watch =
            Rc::new(interests).watch(&self.caller, outlet, Some(meta.clone()), closed.clone());
        race(closed.raised(), self.gateway.closed.raised()).await;
        Ok(object! { "_meta": meta })
    }
}
