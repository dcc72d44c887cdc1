//! Who is calling, and what the runtime round the gateway decides for them.

use std::rc::Rc;

use futures::{future::LocalBoxFuture, stream::LocalBoxStream};

use crate::{
    error::Result,
    host::Work,
    hub::{CatalogTool, Filter, Hub, Provider},
    json::{Json, Object},
};

/// One thing that a caller wants to use.
#[derive(Clone, Copy)]
pub enum Use<'a> {
    Tool(&'a CatalogTool),
    /// A call of a tool that needs approval, which the caller would give.
    Approval(&'a CatalogTool),
    /// A server's prompts and resources.
    Server(&'a str),
    Login(&'a str),
    Agent(&'a str),
    /// A person's word on one of this agent's calls: its approval, or what became of it.
    AgentApproval(&'a str),
}

/// The app's side of a caller: `createGateway`'s options, or the Worker's rules.
pub trait Delegate {
    /// Whether there is anything that the caller might not be allowed.
    fn restricts(&self) -> bool;

    /// One verdict for each. What has none is refused.
    fn allows<'a>(&'a self, uses: &'a [Use<'a>]) -> LocalBoxFuture<'a, Vec<bool>>;

    /// The events of one run, of which the last is `end`. `request` has the `agent`, and an `input` or
    /// else a `thread` and the `answers` for it. Dropping the stream cancels the run.
    fn run_agent(&self, request: Object) -> LocalBoxStream<'static, Result<Json>>;

    /// Begins a login and gives its link, if the runtime has a way of its own to finish one.
    fn begin_login<'a>(&'a self, server: &'a str) -> Option<Work<'a, String>>;
}

#[derive(Clone)]
pub struct Caller {
    /// Their own view.
    pub hub: Rc<Hub>,
    pub route: Option<String>,
    pub delegate: Rc<dyn Delegate>,
}

impl Caller {
    pub(super) fn filter(&self) -> Filter {
        Filter {
            route: self.route.clone(),
            ..Filter::default()
        }
    }

    pub(super) async fn may(&self, wanted: Use<'_>) -> bool {
        !self.delegate.restricts() || self.delegate.allows(&[wanted]).await == [true]
    }

    /// Those of `items` that they may use.
    pub(super) async fn allowed<T>(&self, mut items: Vec<T>, use_of: fn(&T) -> Use<'_>) -> Vec<T> {
        if self.delegate.restricts() && !items.is_empty() {
            let uses: Vec<_> = items.iter().map(use_of).collect();
            let mut verdicts = self.delegate.allows(&uses).await.into_iter();
            items.retain(|_| verdicts.next() == Some(true));
        }
        items
    }

    pub(super) async fn allowed_tools(&self, tools: Vec<Rc<CatalogTool>>) -> Vec<Rc<CatalogTool>> {
        self.allowed(tools, |tool| Use::Tool(tool)).await
    }

    pub(super) async fn allowed_providers(&self, providers: Vec<Provider>) -> Vec<Provider> {
        self.allowed(providers, |provider| Use::Server(&provider.name))
            .await
    }

    /// The servers whose prompts and resources are theirs to use.
    pub(super) async fn providers(&self) -> Result<Vec<Provider>> {
        let providers = self.hub.providers(self.route.as_deref()).await?;
        Ok(self.allowed_providers(providers).await)
    }
}
