//! Asking for the tools beside `server/discover`, and not after it, which saves a round trip on connecting.
//!
//! 2026-07-28 needs no handshake, so the list may go first. An older server refuses it, and that answer is dropped.

use std::{cell::Cell, rc::Rc};

use futures::future;

use super::{
    link::Link,
    options::MODERN,
    session::{Request, Session},
};
use crate::{
    error::Result,
    host::{OnDrop, Work, race},
    json::{Json, Object},
};

const LIST: &str = "tools/list";

#[derive(Default)]
pub struct Ahead {
    is_wanted: Cell<bool>,
    first_page: Cell<Option<Work<'static, Json>>>,
}

impl Ahead {
    /// Holds until the guard is dropped, since in a Worker no other request could wait for the answer.
    pub fn want(&self) -> impl Sized {
        self.is_wanted.set(true);
        OnDrop::new(|| {
            self.is_wanted.set(false);
            self.first_page.take();
        })
    }

    pub async fn beside(&self, link: &Rc<Link>, discovery: Work<'_, Session>) -> Result<Session> {
        if !self.is_wanted.take() {
            return discovery.await;
        }
        let session = Session::new(link.clone(), MODERN);
        let mut page: Work<'static, Json> =
            Box::pin(async move { session.request(&Request::new(LIST, Object::new())).await });
        let meanwhile = async {
            page = Box::pin(future::ready((&mut page).await));
            future::pending().await
        };
        let discovered = race(discovery, meanwhile).await?;
        self.first_page.set(Some(page));
        Ok(discovered)
    }

    /// What stands for the first try of `request`, if that has been sent already.
    pub fn take(&self, request: &Request) -> Option<Work<'static, Json>> {
        (request.method == LIST).then(|| self.first_page.take())?
    }
}
