//! What outlives a session: the options, the app's handlers, and what the server's notifications
//! change.

use std::{
    cell::{Cell, OnceCell, RefCell},
    collections::HashSet,
    rc::Rc,
};

use super::{cache::Cache, early_list::EarlyList, options::Options, protocol::Method};
use crate::{
    auth::{Account, Auth, Dependencies},
    error::{Delivery, Error, Result},
    host::{
        Bytes, Handler, Headers, Host, OnDrop, Reading, Relay, Request, Response, Signal, Work,
        read_headers,
    },
    hub_event::{ChangedList, HubEvent, Subject},
    json::{Json, Object},
    settings::{Secrets, Setting},
};

pub type Listener = Rc<dyn Fn(Json)>;
type HandshakeListener = Rc<dyn Fn(u64, Option<&Error>)>;

/// A change that a server tells of.
pub enum Announcement<'a> {
    ListChanged(ChangedList),
    ResourceUpdated(&'a str),
}

type AnnouncementListener = Rc<dyn Fn(Announcement)>;

/// The app's functions that a client calls.
#[derive(Clone, Default)]
pub struct Handlers {
    pub elicit: Option<Handler>,
    pub sample: Option<Handler>,
    pub roots: Option<Handler>,
    /// Gives headers for each request, for apps that hold their users' tokens.
    pub headers: Option<Handler>,
    pub relay_token: Option<Handler>,
    pub event: Option<Listener>,
    /// Told how long each handshake took, and why it failed.
    pub handshake: Option<HandshakeListener>,
    pub announcement: Option<AnnouncementListener>,
    /// Set once requests may be made for a [`Requester`](super::Requester).
    pub has_requesters: Rc<Cell<bool>>,
}

pub struct Context {
    pub host: Rc<dyn Host>,
    pub options: Options,
    pub handlers: Handlers,
    pub account: Account,
    pub auth: Option<Rc<Auth>>,
    /// Set only in a page.
    pub relay: Option<Relay>,
    pub is_relayed: Cell<bool>,
    /// The sets of header names that CORS is known to let through.
    pub cleared_headers: RefCell<HashSet<String>>,
    pub cache: RefCell<Cache>,
    /// Goes up whenever the server's tools may have changed.
    pub tools_revision: Cell<u64>,
    pub closed: Signal,
    pub early_list: EarlyList,
    /// What each 2026 request says of the client in `_meta`, written once. The first is for callers
    /// that cannot pause, and the second for those that can.
    pub client_meta: [OnceCell<Object>; 2],
    questions: Questions,
}

/// The requests of a pre-2026 server that wait for a person or a model.
#[derive(Default)]
struct Questions {
    asked: Cell<usize>,
    open: Cell<usize>,
    last_answered_at: Cell<u64>,
}

impl Context {
    pub fn new(
        host: Rc<dyn Host>,
        mut options: Options,
        handlers: Handlers,
        account: Account,
    ) -> Self {
        options.secrets = Secrets::passing(&options.secrets);
        let relay = options
            .relay
            .clone()
            .filter(|_| host.page_origin().is_some());
        let relay = relay.map(|url| Relay {
            url,
            token: handlers.relay_token.clone(),
        });
        let auth = options
            .oauth
            .clone()
            .zip(options.endpoint.url())
            .map(|(oauth, server)| {
                let (name, secrets) = (&options.name, &options.secrets);
                Auth::new(
                    oauth,
                    Dependencies {
                        host: &host,
                        name,
                        server,
                        account: &account,
                        secrets,
                        relay: relay.clone(),
                    },
                )
            });
        Self {
            account,
            auth,
            relay,
            is_relayed: Cell::default(),
            cleared_headers: RefCell::default(),
            host,
            options,
            handlers,
            cache: RefCell::default(),
            tools_revision: Cell::default(),
            closed: Signal::default(),
            early_list: EarlyList::default(),
            client_meta: Default::default(),
            questions: Questions::default(),
        }
    }

    /// Tells a handler on whose behalf it is called.
    pub fn server_and_user(&self) -> Object {
        self.account.about().with("server", &self.options.name)
    }

    pub fn emit(&self, event: &HubEvent) {
        if let Some(listener) = &self.handlers.event {
            let subject = Subject {
                server: Some(&self.options.name),
                user: &self.account.user,
            };
            listener(self.options.secrets.hide_in_json(&event.to_json(subject)));
        }
    }

    pub fn warn(&self, message: &str) {
        self.emit(&HubEvent::warning(message));
    }

    /// Whether a stream is kept open for notifications. In a Worker none can outlive its request.
    pub fn listens(&self) -> bool {
        self.options.listen && !self.host.is_request_scoped()
    }

    /// The headers of the config, overridden by those that the app's function gives.
    pub fn own_headers(&self, run_context: Option<Json>) -> Work<'_, Headers> {
        Box::pin(async move {
            let mut headers = self.options.headers.clone();
            if let Some(handler) = &self.handlers.headers {
                let about = self.server_and_user().with("context", &run_context);
                let given = handler(about, Json::null()).await?;
                let given = Setting::new(
                    "the headers function's result",
                    Some(given).filter(|given| !given.is_null()),
                );
                let given = read_headers(&given, &self.options.secrets, &Setting::string)?;
                headers.retain(|(name, _)| !given.iter().any(|(taken, _)| taken == name));
                headers.extend(given);
            }
            Ok(headers)
        })
    }

    pub fn fetch(&self, request: &Request) -> Work<'_, Response> {
        match self.relay.as_ref().filter(|_| self.is_relayed.get()) {
            Some(relay) => relay.fetch(&self.host, request),
            None => self.host.fetch(request),
        }
    }

    pub fn read(&self, body: Bytes) -> Reading {
        Reading::new(&self.host, body, self.options.limits.reply_bytes)
    }

    pub fn check_nesting(&self, json: &Json) -> Result<()> {
        let limit = self.options.limits.nesting;
        if json.nests_deeper_than(limit) {
            let error = error!(
                LimitExceeded,
                "the JSON nests deeper than limits.nesting ({limit} levels)"
            );
            return Err(error.delivery(Delivery::Answered));
        }
        Ok(())
    }

    /// Forgets all that was learned from the server, when a change may have gone unseen.
    pub fn invalidate(&self) {
        self.cache.borrow_mut().clear();
        self.tools_revision.set(self.tools_revision.get() + 1);
    }

    /// Forgets what a server has said is out of date, and tells the app.
    pub fn list_changed(&self, list: ChangedList) {
        self.cache.borrow_mut().remove(match list {
            ChangedList::Tools => "tools",
            ChangedList::Prompts => "prompts",
            ChangedList::Resources => "resources",
        });
        if list == ChangedList::Tools {
            self.tools_revision.set(self.tools_revision.get() + 1);
        }
        self.emit(&HubEvent::ListChanged { list });
        self.announce(Announcement::ListChanged(list));
    }

    /// The `uri` may be only a part of a resource that was read, so all of them are forgotten.
    pub fn resource_updated(&self, uri: Option<&str>) {
        self.cache.borrow_mut().remove(Method::ReadResource.name());
        self.emit(&HubEvent::ResourceUpdated { uri });
        if let Some(uri) = uri {
            self.announce(Announcement::ResourceUpdated(uri));
        }
    }

    fn announce(&self, announcement: Announcement) {
        if let Some(listener) = &self.handlers.announcement {
            listener(announcement);
        }
    }

    /// Stops the clock of [`Context::deadline`] until the guard is dropped.
    pub fn while_asking(&self) -> OnDrop<impl FnOnce()> {
        let questions = &self.questions;
        questions.asked.set(questions.asked.get() + 1);
        questions.open.set(questions.open.get() + 1);
        OnDrop::new(move || {
            questions.open.set(questions.open.get() - 1);
            questions.last_answered_at.set(self.host.now());
        })
    }

    /// Resolves after `ms`. The time starts again whenever the server has waited for an answer from
    /// this side, since that wait is not the server's fault.
    pub async fn deadline(&self, ms: u64) {
        let questions = &self.questions;
        let asked_before = questions.asked.get() - questions.open.get();
        let mut remaining = ms;
        while remaining > 0 {
            self.host.sleep(remaining).await;
            remaining = match questions.asked.get() - asked_before {
                asked if asked == 0 || asked > self.options.limits.input_rounds => 0,
                _ if questions.open.get() > 0 => ms,
                _ => (questions.last_answered_at.get() + ms).saturating_sub(self.host.now()),
            };
        }
    }
}
