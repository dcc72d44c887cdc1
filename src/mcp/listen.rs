//! Listening for a server's notifications: by `subscriptions/listen` in 2026, and on the GET stream
//! in earlier revisions.

use std::rc::Rc;

use futures::FutureExt;

use super::{
    client::Client,
    link::Bookmark,
    protocol::{Capability, Method},
    session::{Health, Request, Session},
    side_stream::{OPENING_MS, REOPEN_MS, offers_no_stream},
    transport::Transport,
};
use crate::{
    error::{Error, Result},
    host::{backoff, race, timeout},
    json::Object,
};

/// A stream that lasted this long was healthy, so the backoff starts over.
const HEALTHY_MS: u64 = 10_000;

impl Client {
    /// Starts listening if the config asks for it, and waits a moment for the stream to open.
    pub(super) async fn listen(self: &Rc<Self>) {
        let subscriptions = &self.subscriptions;
        if !self.context.listens() {
            return;
        }
        if !subscriptions.is_listening.replace(true) {
            let client = self.clone();
            let task = async move {
                _ = client
                    .context
                    .closed
                    .unless_raised(client.keep_listening())
                    .await
            };
            self.context.host.spawn_shared(task.boxed_local());
        }
        let settled = || subscriptions.is_settled();
        timeout(
            &*self.context.host,
            OPENING_MS,
            subscriptions.changed.until(&settled),
        )
        .await;
    }

    /// Tells the server whether a resource's changes are wanted.
    pub(super) async fn set_subscribed(self: &Rc<Self>, uri: &str, on: bool) -> Result<()> {
        let method = if on {
            Method::Subscribe
        } else {
            Method::Unsubscribe
        };
        if !self.context.listens() {
            let error = error!(
                Unsupported,
                "subscriptions need `listen`, which is off, and always is in a Worker"
            );
            return Err(self.attribute(error.hint("Set \"listen\": true in the config."), method));
        }
        self.require(Capability::ResourcesSubscribe, method).await?;
        let subscriptions = &self.subscriptions;
        if self.session().await?.is_modern() {
            subscriptions.revision.set(subscriptions.revision.get() + 1);
        } else {
            self.request(
                &Request::named(method, "uri", uri),
                self.options().timeouts.call_ms,
            )
            .await?;
        }
        subscriptions.uris.borrow_mut().retain(|known| known != uri);
        subscriptions
            .uris
            .borrow_mut()
            .extend(on.then(|| uri.into()));
        subscriptions.changed.wake();
        self.listen().await;
        Ok(())
    }

    async fn keep_listening(self: &Rc<Self>) {
        let (host, subscriptions) = (&*self.context.host, &self.subscriptions);
        let (mut failures, mut bookmark) = (0, Bookmark::default());
        let mut listened_to = std::rc::Weak::new();
        loop {
            let (started, revision) = (host.now(), subscriptions.revision.get());
            if let Ok(session) = self.session().await {
                if !listened_to.ptr_eq(&Rc::downgrade(&session)) {
                    (listened_to, bookmark) = (Rc::downgrade(&session), Bookmark::default());
                    self.resubscribe(&session).await;
                }
                let superseded =
                    || subscriptions.revision.get() != revision || !self.is_current(&session);
                let stream = self
                    .watching_login(self.hold_stream(
                        &session,
                        &mut bookmark,
                        revision,
                        failures > 0,
                    ))
                    .map(Some);
                match race(
                    subscriptions.changed.until(&superseded).map(|()| None),
                    stream,
                )
                .await
                {
                    None => continue,
                    // Servers without a GET route say 404 too, so only one that had a stream has
                    // lost its session.
                    Some(error)
                        if offers_no_stream(&error) && (failures == 0 || session.is_modern()) =>
                    {
                        subscriptions.settle(revision);
                        subscriptions.changed.until(&superseded).await;
                        continue;
                    }
                    Some(error) if session.health_after(&error) != Health::Sound => {
                        self.forget(&session)
                    }
                    Some(_) => {}
                }
            }
            subscriptions.settle(revision);
            failures = if host.now() > started + HEALTHY_MS {
                1
            } else {
                failures + 1
            };
            host.sleep(backoff(host, REOPEN_MS, failures).max(bookmark.retry_ms.unwrap_or(0)))
                .await;
        }
    }

    /// Before 2026 subscriptions belong to the session, and end with it.
    async fn resubscribe(&self, session: &Session) {
        let uris = self.subscriptions.uris.borrow().clone();
        for uri in uris.iter().filter(|_| !session.is_modern()) {
            let request = Request::named(Method::Subscribe, "uri", uri);
            if let Err(error) = self
                .request(&request, self.options().timeouts.call_ms)
                .await
            {
                self.warn(&error.message);
            }
        }
    }

    /// Reads one stream, and gives the reason that it ended. Changes may have been missed
    /// `after_gap`, so then all that was cached is dropped.
    async fn hold_stream(
        self: &Rc<Self>,
        session: &Session,
        bookmark: &mut Bookmark,
        revision: u64,
        after_gap: bool,
    ) -> Error {
        let client = self.clone();
        let opened = move || {
            if after_gap {
                client.context.invalidate();
            }
            client.subscriptions.settle(revision);
        };
        let ended = || error!(ConnectionLost, "the stream ended");
        if session.is_modern() {
            let Some(filter) = self.notification_filter(session) else {
                return error!(Unsupported, "the server announces nothing");
            };
            let mut request = Request::new(Method::Listen, object! { "notifications": filter });
            request.progress = Some(Rc::new(move |_| opened()));
            session.request(&request).await.err().unwrap_or_else(ended)
        } else if let Transport::Streamable(endpoint) = &session.link.transport {
            session
                .link
                .read_standalone(endpoint, bookmark, &opened)
                .await
        } else {
            opened();
            session.link.ended.raised().await;
            ended()
        }
    }

    /// What to ask `subscriptions/listen` for, or `None` if there is nothing.
    fn notification_filter(&self, session: &Session) -> Option<Object> {
        let uris = self.subscriptions.uris.borrow();
        let if_offered = |capability| session.offers(capability).then_some(true);
        let filter = object! {
            "toolsListChanged": if_offered(Capability::ToolsListChanged),
            "promptsListChanged": if_offered(Capability::PromptsListChanged),
            "resourcesListChanged": if_offered(Capability::ResourcesListChanged),
            "resourceSubscriptions": (!uris.is_empty()).then_some(&*uris),
        };
        filter.non_empty()
    }
}
