//! Routing a call to its server.

use std::rc::Rc;

use super::{Approval, Entry, Hub, names};
use crate::{
    error::{Delivery, Error, Result},
    json::Json,
    mcp::{Answers, CallOptions, Pending, Stage},
};

impl Hub {
    /// Calls a tool to its end. `approved` is the caller's word that a person agreed.
    pub async fn call(&self, name: &str, arguments: &Json, approved: bool, options: &CallOptions) -> Result<Json> {
        let entry = self.resolve(name, None).await?;
        if !approved && entry.needs_approval(Approval::Never) {
            return Err(about(name, error!(ApprovalRequired, "the config demands approval for \"{name}\"")));
        }
        let mut pending = Pending::default();
        loop {
            match self.advance(&entry, arguments, (&pending, &Answers::new()), options).await? {
                Stage::Done(result) => return Ok(result),
                Stage::Pending(next) => pending = next,
            }
        }
    }

    /// Finds a tool, within `route` if one is given. An unknown name costs no request while the lists are fresh.
    pub async fn resolve(&self, name: &str, route: Option<&str>) -> Result<Rc<Entry>> {
        let found = async {
            let entry = match self.table().find(name)? {
                Some(entry) => entry,
                None => self.search_servers(name).await?,
            };
            match route {
                Some(route) if !self.route(route)?.covers(&entry) => {
                    Err(error!(ToolDenied, "the tool \"{name}\" is not in the route \"{route}\""))
                }
                _ => Ok(entry),
            }
        };
        found.await.map_err(|error| about(name, error.delivery(Delivery::NotRun)))
    }

    /// The name may belong to a server that was down, or whose list has changed.
    async fn search_servers(&self, name: &str) -> Result<Rc<Entry>> {
        let mut failure = None;
        for server in self.servers.iter().filter(|server| names::could_own(&server.policy.prefix, name)) {
            let listed = if server.is_due() { server.refresh().await } else { server.ensure_listed().await };
            failure = failure.or(listed.err());
        }
        let table = self.table();
        table.find(name)?.ok_or_else(|| failure.unwrap_or_else(|| table.unknown(name)))
    }

    /// Takes a call one round further. The caller has seen to approval.
    pub(crate) async fn advance(
        &self,
        entry: &Entry,
        arguments: &Json,
        from: (&Pending, &Answers),
        options: &CallOptions,
    ) -> Result<Stage> {
        let (name, server) = (&entry.name, self.server(&entry.server)?);
        if !arguments.is_object() {
            return Err(about(name, error!(InvalidInput, "the arguments of \"{name}\" must be an object")));
        }
        let options = CallOptions { timeout_ms: options.timeout_ms.or(entry.policy.timeout_ms), ..options.clone() };
        let outcome = server.client.call_tool(&entry.tool, arguments, entry.is_repeatable(), from, &options).await;
        server.observe(outcome.as_ref().err());
        outcome.map_err(|error| match error.delivery {
            Delivery::Unknown if !entry.is_repeatable() => outcome_unknown(name, error),
            _ => about(name, error),
        })
    }
}

/// For a write that may or may not have run.
pub fn outcome_unknown(tool: &str, cause: Error) -> Error {
    let mut error =
        error!(OutcomeUnknown, "\"{tool}\" may or may not have run, and was not sent again: {}", cause.message);
    (error.server, error.step) = (cause.server.clone(), cause.step.clone());
    error.cause = Some(cause);
    about(tool, error.delivery(Delivery::Unknown))
}

fn about(tool: &str, mut error: Error) -> Error {
    error.tool = Some(tool.into());
    error
}
