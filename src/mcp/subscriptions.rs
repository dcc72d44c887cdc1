//! Who wants to hear of which resources, and the state that a client shares with its task that listens
//! for notifications.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::{Rc, Weak},
};

use super::client::Client;
use crate::{error::Result, host::Notify};

#[derive(Default)]
pub struct Subscriptions {
    /// The resources whose changes the server has been asked for.
    pub uris: RefCell<Vec<String>>,
    /// Those that the app has subscribed to.
    own: RefCell<Vec<String>>,
    /// Those that others have, with how many hold each.
    held: RefCell<BTreeMap<String, usize>>,
    pub is_listening: Cell<bool>,
    /// Goes up when `uris` changes in such a way that the stream must be opened again.
    pub revision: Cell<u64>,
    /// The `revision` that the latest stream was for, once that stream has opened or failed.
    settled_revision: Cell<Option<u64>>,
    /// Woken when any of the above changes, or the client's session does.
    pub changed: Notify,
}

/// One of several who want a resource's changes. The last that is dropped unsubscribes.
pub struct Subscription {
    client: Weak<Client>,
    uri: String,
}

impl Client {
    /// Subscribes the app to a resource's changes, or unsubscribes it if `on` is false.
    pub async fn subscribe(self: &Rc<Self>, uri: &str, on: bool) -> Result<()> {
        let Subscriptions { own, held, .. } = &self.subscriptions;
        if on || !held.borrow().contains_key(uri) {
            self.set_subscribed(uri, on).await?;
        }
        own.borrow_mut().retain(|known| known != uri);
        own.borrow_mut().extend(on.then(|| uri.into()));
        Ok(())
    }

    pub async fn hold_subscription(self: &Rc<Self>, uri: &str) -> Result<Subscription> {
        let subscriptions = &self.subscriptions;
        *(subscriptions.held.borrow_mut().entry(uri.into())).or_default() += 1;
        let subscription = Subscription {
            client: Rc::downgrade(self),
            uri: uri.into(),
        };
        if !subscriptions.is_subscribed(uri) {
            self.set_subscribed(uri, true).await?;
        }
        Ok(subscription)
    }

    /// Someone may come to want it again while the server is being told.
    async fn unsubscribe_unless_wanted(self: Rc<Self>, uri: String) {
        let subscriptions = &self.subscriptions;
        if subscriptions.is_subscribed(&uri) && !subscriptions.is_wanted(&uri) {
            _ = self.set_subscribed(&uri, false).await;
            if subscriptions.is_wanted(&uri) {
                _ = self.set_subscribed(&uri, true).await;
            }
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let Some(client) = self.client.upgrade() else {
            return;
        };
        let holders = client.subscriptions.held.borrow_mut().remove(&self.uri);
        let uri = std::mem::take(&mut self.uri);
        match holders {
            Some(count @ 2..) => {
                _ = client
                    .subscriptions
                    .held
                    .borrow_mut()
                    .insert(uri, count - 1)
            }
            _ => {
                let host = client.context.host.clone();
                host.spawn_shared(Box::pin(client.unsubscribe_unless_wanted(uri)));
            }
        }
    }
}

impl Subscriptions {
    fn is_subscribed(&self, uri: &str) -> bool {
        self.uris.borrow().iter().any(|known| known == uri)
    }

    fn is_wanted(&self, uri: &str) -> bool {
        self.held.borrow().contains_key(uri) || self.own.borrow().iter().any(|known| known == uri)
    }

    /// Records that the stream for `revision` has opened or failed.
    pub fn settle(&self, revision: u64) {
        self.settled_revision.set(Some(revision));
        self.changed.wake();
    }

    pub fn is_settled(&self) -> bool {
        self.settled_revision.get() == Some(self.revision.get())
    }
}
